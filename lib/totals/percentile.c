/*
 * --median and --pN. The state is a list of the key's values, which all the percentiles of a column share. A
 * thread appends to the lists of its own partial states, so frequent keys need no turn. The store has the
 * lists' memory and their scratch file. Its flush selects on all threads, and replaces each list by its
 * results.
 */
#include <math.h>

#include "totals/totals.h"
#include "totals/value_word.h"

/* A percentile's parameter is its share of this. */
enum { WHOLE = 100000, WHOLE_DIGITS = 5 };
/* A key with more values than this gets all threads to itself. */
enum { MANY_VALUES = 256 << 10, MOST_KEYS_AT_ONCE = 256, SHARES_PER_THREAD = 16 };

static const struct gf_accumulator lister;

union state {
	struct gf_value_list list;
	const uint8_t *results; /* of its totals, in their order */
};

struct store {
	const struct gf_totals *totals;
	struct gf_arena values, results;
	struct gf_value_file file;
};

static int update(
    const struct gf_bound_total *total, struct gf_step *step, struct gf_update rows, struct gf_error *err)
{
	const uint64_t *addends = gf_words_of(&step->batch, total->value_column, GF_AS_ADDEND);
	struct gf_arena *arena = gf_store_local(total, step);
	const struct gf_bound_total bound = *total;

	for (const uint32_t *row = rows.rows, *end = row + rows.count; row < end; row++) {
		struct gf_value_list *list = gf_total_state(&bound, rows.records[*row], struct gf_value_list);
		uint64_t addend = addends[*row];

		if (GF_LIKELY((addend & GF_SCALE_MASK) <= GF_MOST_SCALE && !bound.is_binary)
		        ? gf_list_add(list, gf_word_of_addend(addend), arena, err)
		        : addend != GF_ADDEND_NULL &&
		            gf_list_add_field(list, total, gf_total_field(total, step, *row), arena, err))
			return -1;
	}
	return 0;
}

static int merge(const struct gf_bound_total *total, void *list, const void *other, struct gf_arena *arena,
    struct gf_error *err)
{
	(void)total, (void)arena, (void)err;
	gf_list_merge(list, other);
	return 0;
}

static int merge_kept(const struct gf_bound_total *total, void *list, const void *kept, struct gf_arena *arena,
    struct gf_error *err)
{
	const struct gf_kept_values *values = kept;

	(void)total;
	return gf_list_add_sorted(
	    list, (const uint64_t *)kept + values->first, values->end - values->first, arena, err);
}

static bool offload(const struct gf_bound_total *total, struct gf_offloaded_total *kept)
{
	*kept = (struct gf_offloaded_total){.is_unranked = true};
	return !total->is_binary;
}

static int open_store(void *store, const struct gf_totals *totals, struct gf_error *err)
{
	(void)err;
	((struct store *)store)->totals = totals;
	return 0;
}

static void close_step(void *store, void *arena)
{
	gf_arena_adopt(&((struct store *)store)->values, arena);
}

static int spill(void *context, struct gf_error *err)
{
	struct store *store = context;
	const struct gf_totals *totals = store->totals;

	for (const struct gf_bound_total *total = totals->states.items; total < gf_states_end(totals); total++)
		for (size_t i = 0; total->accumulator == &lister && i < totals->keys->count; i++)
			if (gf_list_spill(gf_total_state(total, totals->keys->records[i], struct gf_value_list),
			        &store->file, err))
				return -1;
	gf_arena_free_on(&store->values, totals->run->job->threads);
	gf_arena_free(&store->results);
	return gf_value_file_flush(&store->file, err);
}

/* One column's flush. */
struct selection {
	struct store *store;
	const struct gf_bound_total *owner; /* of the state */
	size_t keys_at_once;
	struct GF_ARRAY(struct gf_bound_total) percentiles; /* that share it */
	struct gf_u64s large_keys;
};

/* One thread's memory for that. */
struct worker {
	struct gf_selector selector;
	struct GF_ARRAY(struct gf_ranked_word) wanted;
	struct gf_buffer results;
	struct gf_arena arena;
	struct gf_u64s large_keys;
};

/* A percentile lies at this rank, and this share of WHOLE on the way to the next. */
struct position {
	uint64_t rank;
	uint32_t fraction;
};

static struct position position_of(const struct gf_bound_total *total, uint64_t count)
{
	uint64_t rest = (count - 1) % WHOLE * total->parameter;

	return (struct position){
	    (count - 1) / WHOLE * total->parameter + rest / WHOLE, (uint32_t)(rest % WHOLE)};
}

/* Keeps the ranks in order. */
static int want_rank(struct worker *worker, uint64_t rank, struct gf_error *err)
{
	if (gf_array_reserve(&worker->wanted, 1, err))
		return -1;
	struct gf_ranked_word *place = worker->wanted.items + worker->wanted.count++;

	for (; place > worker->wanted.items && place[-1].rank > rank; place--)
		*place = place[-1];
	*place = (struct gf_ranked_word){.rank = rank};
	return 0;
}

static int select_ranks(
    const struct selection *job, struct worker *worker, unsigned threads, struct gf_error *err)
{
	worker->wanted.count = 0;
	for (size_t i = 0; i < job->percentiles.count; i++) {
		struct position position = position_of(&job->percentiles.items[i], worker->selector.count);

		if (want_rank(worker, position.rank, err) ||
		    (position.fraction && want_rank(worker, position.rank + 1, err)))
			return -1;
	}
	return gf_select(&worker->selector, threads, worker->wanted.items, worker->wanted.count, err);
}

static int value_at(const struct gf_bound_total *total, struct worker *worker, const struct gf_value_list *list,
    uint64_t rank, struct gf_exact *value, struct gf_error *err)
{
	const struct gf_ranked_word *found = worker->wanted.items;

	while (found->rank != rank)
		found++;
	return gf_value_at(total, &worker->selector, list, *found, value, err);
}

static int append_percentile(const struct gf_bound_total *total, struct worker *worker,
    const struct gf_value_list *list, struct gf_error *err)
{
	struct position position = position_of(total, worker->selector.count);
	struct gf_quotient result;
	struct gf_exact *low = &result.dividend, high;
	int low_is_infinite = value_at(total, worker, list, position.rank, low, err);
	int high_is_infinite = low_is_infinite < 0
	    ? -1
	    : value_at(total, worker, list, position.rank + (position.fraction > 0), &high, err);

	if (high_is_infinite < 0)
		return -1;
	/* Between infinities of both signs lies no number. */
	if (low_is_infinite || high_is_infinite)
		return gf_append_nonfinite(total,
		    (low_is_infinite ? (low->negative ? -INFINITY : INFINITY) : 0) +
		        (high_is_infinite ? (high.negative ? -INFINITY : INFINITY) : 0),
		    &worker->results, err);
	gf_exact_times(low, WHOLE - position.fraction);
	gf_exact_times(&high, position.fraction);
	gf_exact_add(low, &high);
	gf_exact_set(&result.divisor, false, WHOLE, 0, total->is_binary);
	result.is_root = false;
	return gf_append_quotient(
	    total, &result, (low->power < 0 ? -low->power : 0) + WHOLE_DIGITS, true, &worker->results, err);
}

/* With one thread, a key that has many values is only noted. */
static int finish_key(
    const struct selection *job, struct worker *worker, size_t key, unsigned threads, struct gf_error *err)
{
	const struct gf_totals *totals = job->store->totals;
	union state *state = gf_total_state(job->owner, totals->keys->records[key], union state);

	if (gf_selector_start(&worker->selector, &state->list, &job->store->file, err))
		return -1;
	if (worker->selector.count > MANY_VALUES && threads < totals->run->job->threads)
		return gf_array_push(&worker->large_keys, key, err);
	if (worker->selector.count && select_ranks(job, worker, threads, err))
		return -1;
	worker->results.size = 0;
	for (const struct gf_bound_total *total = job->percentiles.items;
	     total < job->percentiles.items + job->percentiles.count; total++)
		if (worker->selector.count ? append_percentile(total, worker, &state->list, err)
		                           : gf_append_nonfinite(total, NAN, &worker->results, err))
			return -1;
	uint8_t *results = gf_arena_alloc(&worker->arena, worker->results.size, err);

	if (results)
		state->results = memcpy(results, worker->results.data, worker->results.size);
	return results ? 0 : -1;
}

static int finish_keys(void *context, void *worker, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct selection *job = context;
	size_t first = ticket->number * job->keys_at_once;

	for (size_t key = first; key < gf_min(first + job->keys_at_once, job->store->totals->keys->count);
	     key++)
		if (finish_key(job, worker, key, 1, err))
			return -1;
	return 0;
}

static int list_large_keys(void *context, void *state, struct gf_error *err)
{
	struct selection *job = context;
	const struct worker *worker = state;

	return gf_array_append(&job->large_keys, worker->large_keys.items, worker->large_keys.count, err);
}

static void close_worker(void *context, void *state)
{
	struct worker *worker = state;

	gf_arena_adopt(&((struct selection *)context)->store->results, &worker->arena);
	gf_selector_free(&worker->selector);
	gf_array_free(&worker->wanted);
	gf_buffer_free(&worker->results);
	gf_array_free(&worker->large_keys);
}

static int list_percentiles(struct selection *job, struct gf_error *err)
{
	const struct gf_totals *totals = job->store->totals;

	for (const struct gf_bound_total *total = totals->list.items; total < gf_list_end(totals); total++)
		if (total->distance == job->owner->distance && gf_array_push(&job->percentiles, *total, err))
			return -1;
	return 0;
}

static int finish_column(struct store *store, const struct gf_bound_total *owner, struct gf_error *err)
{
	size_t keys = store->totals->keys->count;
	unsigned threads = store->totals->run->job->threads;
	struct selection job = {
	    store, owner, .keys_at_once = gf_min(keys / threads / SHARES_PER_THREAD + 1, MOST_KEYS_AT_ONCE)};
	struct gf_pipeline shares = {.context = &job,
	    .state_size = sizeof(struct worker),
	    .threads = threads,
	    .count = (keys + job.keys_at_once - 1) / job.keys_at_once,
	    .work = finish_keys,
	    .finish = list_large_keys,
	    .close = close_worker};
	struct worker worker = {0};
	int failed = list_percentiles(&job, err) ? -1 : gf_pipeline_run(&shares, err);

	for (size_t i = 0; !failed && i < job.large_keys.count; i++)
		failed = finish_key(&job, &worker, job.large_keys.items[i], threads, err);
	close_worker(&job, &worker);
	gf_array_free(&job.percentiles);
	gf_array_free(&job.large_keys);
	return failed;
}

static void drop_values(struct store *store)
{
	gf_arena_free_on(&store->values, store->totals->run->job->threads);
	gf_value_file_free(&store->file);
}

static int flush(void *context, struct gf_error *err)
{
	struct store *store = context;
	const struct gf_totals *totals = store->totals;

	gf_arena_free(&store->results);
	for (const struct gf_bound_total *total = totals->states.items; total < gf_states_end(totals); total++)
		if (total->accumulator == &lister && finish_column(store, total, err))
			return -1;
	drop_values(store);
	return 0;
}

static void free_store(void *store)
{
	drop_values(store);
	gf_arena_free(&((struct store *)store)->results);
}

static int finish(
    const struct gf_bound_total *total, const void *state, struct gf_buffer *out, struct gf_error *err)
{
	const uint8_t *result = ((const union state *)state)->results;

	for (uint32_t i = 0; i < total->earlier_sharers; i++)
		result = gf_result_end(result);
	return gf_buffer_append(out, result, (size_t)(gf_result_end(result) - result), err);
}

/* `median`, or `p` and a number from 0 to 100 with up to three decimals. */
static bool parse_name(const char *name, uint32_t *parameter)
{
	size_t size = strlen(name);
	uint64_t addend = size > 1 && *name == 'p' && gf_is_digit((uint8_t)name[1]) && name[size - 1] != '.'
	    ? gf_plain_addend((const uint8_t *)name + 1, (uint32_t)size - 1, '.')
	    : GF_ADDEND_LARGE;
	uint64_t decimals = addend & GF_SCALE_MASK, digits = addend >> GF_SCALE_BITS;

	*parameter = WHOLE / 2;
	if (decimals > 3 || size > strlen("p100.000"))
		return strcmp(name, "median") == 0;
	digits *= (uint64_t)gf_ten_to(3 - decimals);
	*parameter = (uint32_t)digits;
	return digits <= WHOLE;
}

static const struct gf_value_store list_store = {.size = sizeof(struct store),
    .local_size = sizeof(struct gf_arena),
    .open = open_store,
    .close = close_step,
    .spill = spill,
    .flush = flush,
    .free = free_store};

static const struct gf_accumulator lister = {.state_size = sizeof(union state),
    .use = GF_AS_ADDEND,
    .default_type = GF_NUM,
    .update = update,
    .store = &list_store,
    .merge = merge,
    .kept_kind = GF_KEPT_VALUES,
    .merge_kept = merge_kept};

const struct gf_total gf_total_percentile = {.parse_name = parse_name,
    .accumulator = &lister,
    .form = GF_RESULT_NUMBER,
    .finish = finish,
    .offload = offload};
