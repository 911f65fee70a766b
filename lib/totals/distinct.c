/*
 * --distinct. A string set holds each pair of a counter and a value, and the counters are set from it at the
 * end. When memory is short, the pairs go to a run that is sorted by hash, so equal ones meet in the merge.
 */
#include <stdatomic.h>

#include "base/prefetch.h"
#include "engine/extsort.h"
#include "engine/string_set.h"
#include "row/key.h"
#include "totals/totals.h"

extern const struct gf_total gf_total_distinct;

enum { PENDING_COUNTERS = 1 << 11, PAIRS_FOR_THREAD = 1 << 16 };

struct distinct {
	const struct gf_totals *totals;
	struct gf_string_set pairs;
	struct gf_extsort spilled;
	_Atomic uintptr_t first_counter; /* that a pair had, or 0 */
};

static int open_pairs(void *store, const struct gf_totals *totals, struct gf_error *err)
{
	struct distinct *distinct = store;

	(void)err;
	distinct->totals = totals;
	distinct->spilled.memory = totals->run->job->memory;
	gf_string_set_open(&distinct->pairs, totals->keys->hasher, GF_SECTION_NUMBER);
	return 0;
}

/* A pair starts with its counter's distance from the first one, as a zigzag varint. Few keys thus take few
 * bytes. */
static inline uint8_t *put_counter(struct distinct *distinct, uint8_t *out, const uint64_t *counter)
{
	uintptr_t first = atomic_load_explicit(&distinct->first_counter, memory_order_relaxed);

	if (GF_UNLIKELY(!first) &&
	    atomic_compare_exchange_strong(&distinct->first_counter, &first, (uintptr_t)counter))
		first = (uintptr_t)counter;
	int64_t distance = (int64_t)((uintptr_t)counter - first);

	return gf_put_varint(out, (uint64_t)(distance ^ distance >> 63) / sizeof *counter * 2 + (distance < 0));
}

static inline uint64_t *counter_of(uintptr_t first_counter, const uint8_t *pair)
{
	uint64_t zigzag;

	gf_get_varint(pair, &zigzag);
	return (uint64_t *)(first_counter + (zigzag / 2 ^ -(zigzag % 2)) * sizeof(uint64_t));
}

static int list_pairs(const struct gf_bound_total *total, struct gf_string_batch *pairs,
    const struct gf_step *step, struct gf_error *err)
{
	const struct gf_bound_total own = *total;
	const struct gf_column column = *total->column;
	const struct gf_plan *plan = step->pass->task.plan;
	const uint64_t *words = gf_words_of(&step->batch, own.value_column, GF_AS_ORDER);
	const struct gf_span *field = step->batch.fields + gf_first_value(plan) + own.value_column;
	const uint8_t *data = step->chunk->data;
	uint8_t *const *records = step->found->records.items;
	size_t stride = gf_column_count(plan), count = step->batch.count, bound = count * GF_VARINT_MAX;
	struct gf_buffer *bytes = &pairs->bytes;

	for (size_t row = 0; row < count; row++)
		bound += gf_key_bound(gf_grown_size(&column, field[row * stride].size));
	if (gf_array_reserve(&pairs->strings, count, err) || gf_buffer_reserve(bytes, bound, err))
		return -1;
	struct gf_span *pair = pairs->strings.items + pairs->strings.count;
	uint8_t *first = bytes->data, *out = first + bytes->size;

	for (size_t row = 0; row < count; row++, field += stride) {
		uint8_t *start = out;
		bool null;

		if (!records[row] || words[row] == GF_ORDER_NULL_LAST ||
		    (!own.is_typed && gf_is_empty_word(&own, words[row])))
			continue;
		out = put_counter(own.store, out, gf_total_state(&own, records[row], uint64_t));
		out = gf_put_key_column(out, plan, &column, data, *field, &null);
		*pair++ = (struct gf_span){(uint32_t)(start - first), (uint32_t)(out - start)};
	}
	pairs->strings.count = (size_t)(pair - pairs->strings.items);
	bytes->size = (size_t)(out - first);
	return bytes->size <= UINT32_MAX
	    ? 0
	    : gf_fail(err, "the fields of --distinct are too long together; give it fewer columns");
}

static int add_pairs(void *store, void *local, struct gf_step *step, struct gf_error *err)
{
	struct distinct *distinct = store;
	struct gf_string_batch *pairs = local;

	pairs->bytes.size = pairs->strings.count = 0;
	for (const struct gf_bound_total *total = distinct->totals->states.items;
	     total < gf_states_end(distinct->totals); total++)
		if (total->kind == &gf_total_distinct && list_pairs(total, pairs, step, err))
			return -1;
	return gf_string_set_add(&distinct->pairs, pairs, step->ticket, err);
}

static void close_pairs(void *store, void *local)
{
	(void)store;
	gf_string_batch_free(local);
}

static int write_partition(struct distinct *distinct, unsigned number, struct gf_error *err)
{
	struct gf_backend *host = distinct->totals->run->job->host;
	const struct gf_string_partition *partition = &distinct->pairs.partitions[number];
	struct gf_string_cursor cursor = {partition->first, 0};
	struct gf_ranked *sorted = gf_bulk_alloc(partition->count, sizeof *sorted, err), *next = sorted;
	struct gf_text pair;

	for (const uint8_t *start; sorted && (start = gf_next_string(&cursor, &pair));)
		*next++ = (struct gf_ranked){gf_hash(distinct->pairs.hasher, pair.bytes, pair.size), start};
	bool failed = !sorted || host->sort(host, sorted, partition->count, err);

	for (size_t i = 0; !failed && i < partition->count; i++)
		failed = gf_extsort_put_bytes(
		    &distinct->spilled, number, sorted[i].word, gf_record_key(sorted[i].item), err);
	gf_bulk_free(sorted);
	return failed ? -1 : 0;
}

static int spill_pairs(void *store, struct gf_error *err)
{
	struct distinct *distinct = store;
	struct gf_u64s slots = {0};
	bool failed = false;

	if (gf_string_count(&distinct->pairs) == 0)
		return 0;
	for (unsigned i = 0; !failed && i < GF_STRING_PARTITIONS; i++)
		failed = gf_string_set_compact(&distinct->pairs, i, &slots, err) ||
		    write_partition(distinct, i, err);
	gf_array_free(&slots);
	gf_string_set_empty(&distinct->pairs, distinct->totals->run->job->threads);
	return failed ? -1 : gf_extsort_end_run(&distinct->spilled, err);
}

/* `seen` has the pairs with this one's hash so far, which is almost never more than one. */
static int count_if_new(
    const struct distinct *distinct, const struct gf_kept *pair, struct gf_buffer *seen, struct gf_error *err)
{
	for (size_t at = 0; at < seen->size; at += gf_kept_size((const struct gf_kept *)(seen->data + at))) {
		const struct gf_kept *other = (const struct gf_kept *)(seen->data + at);

		if (other->size == pair->size &&
		    memcmp(gf_kept_bytes(other), gf_kept_bytes(pair), pair->size) == 0)
			return 0;
	}
	++*counter_of(distinct->first_counter, gf_kept_bytes(pair));
	return gf_buffer_append(seen, pair, gf_kept_size(pair), err);
}

static int count_spilled(struct distinct *distinct, struct gf_error *err)
{
	struct gf_extsort *spilled = &distinct->spilled;
	struct gf_buffer seen = {0};
	bool failed = gf_extsort_rewind(spilled, err);

	for (uint64_t hash = 0; !failed && spilled->next;) {
		seen.size = spilled->next->row.word == hash ? seen.size : 0;
		hash = spilled->next->row.word;
		failed = count_if_new(distinct, spilled->next->row.item, &seen, err) ||
		    gf_extsort_advance(spilled, err);
	}
	gf_buffer_free(&seen);
	gf_extsort_free(spilled);
	return failed ? -1 : 0;
}

/* Threads share the counters, so each adds to one only when another takes its place here. */
struct pending {
	uint64_t *counter, count;
};

struct counting {
	struct pending pending[PENDING_COUNTERS];
	struct gf_u64s slots;
};

static void add_pending(struct pending pending)
{
	if (pending.count)
		__atomic_fetch_add(pending.counter, pending.count, __ATOMIC_RELAXED);
}

static int count_partition(void *store, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct distinct *distinct = store;
	struct gf_string_cursor cursor = {distinct->pairs.partitions[ticket->number].first, 0};
	struct counting *local = state;
	uintptr_t first_counter = distinct->first_counter;
	struct gf_text pair;

	if (gf_string_set_compact(&distinct->pairs, (unsigned)ticket->number, &local->slots, err))
		return -1;
	while (gf_next_string(&cursor, &pair)) {
		uint64_t *counter = counter_of(first_counter, pair.bytes);
		struct pending *pending =
		    local->pending + gf_scale((uintptr_t)counter * GF_HASH_A, PENDING_COUNTERS);

		if (pending->counter != counter) {
			add_pending(*pending);
			*pending = (struct pending){counter, 0};
			__builtin_prefetch(counter, 1);
		}
		pending->count++;
	}
	return 0;
}

static int add_all_pending(void *store, void *state, struct gf_error *err)
{
	(void)store, (void)err;
	for (size_t i = 0; i < PENDING_COUNTERS; i++)
		add_pending(((struct counting *)state)->pending[i]);
	return 0;
}

static void close_counting(void *store, void *state)
{
	(void)store;
	gf_array_free(&((struct counting *)state)->slots);
}

static int count_pairs(void *store, struct gf_error *err)
{
	struct distinct *distinct = store;
	unsigned threads = (unsigned)gf_min(
	    distinct->totals->run->job->threads, gf_string_count(&distinct->pairs) / PAIRS_FOR_THREAD + 1);
	struct gf_pipeline counting = {distinct, sizeof(struct counting), threads, GF_STRING_PARTITIONS,
	    .work = count_partition, .finish = add_all_pending, .close = close_counting};
	bool failed = distinct->spilled.runs.count ? spill_pairs(distinct, err) || count_spilled(distinct, err)
	                                           : gf_pipeline_run(&counting, err);

	gf_string_set_empty(&distinct->pairs, threads);
	distinct->first_counter = 0;
	return failed ? -1 : 0;
}

static void free_pairs(void *store)
{
	struct distinct *distinct = store;

	gf_string_set_empty(&distinct->pairs, 1);
	gf_extsort_free(&distinct->spilled);
}

static const struct gf_value_store pair_store = {sizeof(struct distinct), sizeof(struct gf_string_batch),
    open_pairs, add_pairs, close_pairs, spill_pairs, count_pairs, free_pairs};

static const struct gf_accumulator pair_counter = {.state_size = sizeof(uint64_t),
    .use = GF_AS_ORDER,
    .default_type = GF_STR,
    .minds_typing = true,
    .store = &pair_store};

const struct gf_total gf_total_distinct = {
    .name = "distinct", .accumulator = &pair_counter, .form = GF_RESULT_COUNT};
