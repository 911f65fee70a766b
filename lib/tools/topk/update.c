/* Adds rows to the states of totals, and one state to another. */
#include "engine/keymap.h"
#include "tools/topk/totals.h"

static struct gf_text field_of(const struct gf_step *step, const struct gf_total *total, uint32_t row)
{
	struct gf_span field =
	    gf_step_fields(step, row)[gf_first_value(step->pass->task.plan) + total->value_column];

	return (struct gf_text){step->chunk->data + field.start, field.size};
}

/* Above 0 if the field is better than the best so far. */
static int compare_with_best(const struct gf_totals *totals, const struct gf_total *total, uint64_t word,
    struct gf_text field, const struct gf_extreme *best)
{
	const struct gf_plan *plan = &totals->run->plan;
	const struct gf_column *column = gf_total_column(totals, total);
	struct gf_value value, best_value;
	uint64_t best_word = best->word;

	if (word != best_word || !(word & 1))
		return (word > best_word) - (word < best_word);
	gf_parse_field(plan, column, field.bytes, (struct gf_span){0, (uint32_t)field.size}, &value);
	gf_parse_field(plan, column, best->field->bytes, (struct gf_span){0, best->field->size}, &best_value);
	while (word == best_word && word & 1) {
		word = gf_order_next(plan, column, &value);
		best_word = gf_order_next(plan, column, &best_value);
	}
	return ((word > best_word) - (word < best_word)) * (total->kind == GF_MIN ? -1 : 1);
}

static int replace_best(struct gf_extreme *best, uint64_t word, struct gf_text field, uint64_t position,
    struct gf_arena *arena, struct gf_error *err)
{
	if (!best->field || best->field->room < field.size) {
		size_t room = gf_min((field.size + (best->field ? field.size / 2 : 0) + 7) / 8 * 8, UINT32_MAX);

		if (!(best->field = gf_arena_alloc(arena, sizeof *best->field + room, err)))
			return -1;
		best->field->room = (uint32_t)room;
	}
	best->word = word;
	best->field->position = position;
	best->field->size = (uint32_t)field.size;
	gf_copy(best->field->bytes, field.bytes, field.size);
	return 0;
}

/* One value column of one step. */
struct feed {
	const struct gf_totals *totals;
	struct gf_column_totals column;
	struct gf_step *step;
	const uint64_t *addends, *words;
	struct gf_error *err;
};

static uint64_t directed(const struct gf_total *total, uint64_t word)
{
	return total->kind == GF_MIN ? 0 - word : word;
}

static int offer_extreme(const struct feed *feed, const struct gf_total *total, uint8_t *record, uint32_t row)
{
	struct gf_extreme *best = gf_total_state(total, record, struct gf_extreme);
	uint64_t word = directed(total, feed->words[row]);
	struct gf_text field = field_of(feed->step, total, row);

	if (compare_with_best(feed->totals, total, word, field, best) <= 0)
		return 0;
	return replace_best(best, word, field, gf_position_of(feed->step->number, feed->step->batch.rows[row]),
	    &feed->step->found->arena, feed->err);
}

/* Adds any row. */
static __attribute__((noinline)) int add_row(const struct feed *feed, uint8_t *record, uint32_t row)
{
	struct gf_column_totals column = feed->column;

	if ((column.min && offer_extreme(feed, column.min, record, row)) ||
	    (column.max && offer_extreme(feed, column.max, record, row)))
		return -1;
	if (!column.sum || feed->addends[row] == GF_ADDEND_NULL)
		return 0;
	struct gf_sum *sum = gf_total_state(column.sum, record, struct gf_sum);

	if (gf_sum_add_word(sum, feed->addends[row]))
		return 0;
	return gf_sum_add(sum, feed->addends[row], &feed->totals->run->plan,
	    gf_total_column(feed->totals, column.sum), field_of(feed->step, column.sum, row),
	    &feed->step->found->arena, feed->err);
}

enum summing { NO_SUM, ANY_DECIMALS, SAME_DECIMALS };

/* Most rows are no new extreme, and have a short addend. The flags are constants, which makes a loop for each
 * case. */
GF_HD int add_rows(
    const struct feed *feed, struct gf_update update, enum summing summing, bool has_min, bool has_max)
{
	const uint64_t *addends = feed->addends, *words = feed->words;
	ptrdiff_t sum_at = summing ? -(ptrdiff_t)feed->column.sum->distance : 0;
	ptrdiff_t min_at = has_min ? -(ptrdiff_t)feed->column.min->distance : 0;
	ptrdiff_t max_at = has_max ? -(ptrdiff_t)feed->column.max->distance : 0;

	for (const uint32_t *row = update.rows, *end = row + update.count; row < end; row++) {
		uint8_t *record = update.records[*row];
		uint64_t word = has_min || has_max ? words[*row] : 0;
		/* An equal word settles a tie only if it is even. */
		bool is_ordinary =
		    (!has_min || (word & 1) - word <= ((struct gf_extreme *)(record + min_at))->word) &&
		    (!has_max || (word & 1) + word <= ((struct gf_extreme *)(record + max_at))->word);
		struct gf_sum *sum = (struct gf_sum *)(record + sum_at);

		if (GF_LIKELY(is_ordinary) &&
		    (!summing ||
		        (summing == SAME_DECIMALS && GF_LIKELY(gf_sum_add_alike(sum, addends[*row]))) ||
		        GF_LIKELY(gf_sum_add_word(sum, addends[*row]))))
			continue;
		if (add_row(feed, record, *row))
			return -1;
	}
	return 0;
}

GF_HD int add_with_extremes(const struct feed *feed, struct gf_update update, enum summing summing)
{
	if (feed->column.min)
		return feed->column.max ? add_rows(feed, update, summing, true, true)
		                        : add_rows(feed, update, summing, true, false);
	return feed->column.max ? add_rows(feed, update, summing, false, true)
	                        : add_rows(feed, update, summing, false, false);
}

/* A guess from a few rows, on which only speed depends. */
static bool have_same_decimals(const uint64_t *addends, struct gf_update update)
{
	uint64_t differences = 0;

	for (uint32_t i = 1; i < update.count && i < 8; i++)
		differences |= addends[update.rows[i]] ^ addends[update.rows[0]];
	return (differences & GF_SCALE_MASK) == 0;
}

static int update_column(const struct feed *feed, struct gf_update update)
{
	if (!feed->column.sum)
		return add_with_extremes(feed, update, NO_SUM);
	return have_same_decimals(feed->addends, update) ? add_with_extremes(feed, update, SAME_DECIMALS)
	                                                 : add_with_extremes(feed, update, ANY_DECIMALS);
}

static void update_counts(const struct gf_total total, const uint32_t *weights, struct gf_update update)
{
	for (uint32_t i = 0; i < update.count; i++)
		*gf_total_state(&total, update.records[update.rows[i]], uint64_t) +=
		    weights ? weights[update.rows[i]] : 1;
}

int gf_totals_update(
    const struct gf_totals *totals, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	if (totals->count)
		update_counts(*totals->count, step->batch.weights, update);
	for (uint32_t i = 0; i < totals->run->plan.value_count; i++) {
		struct feed feed = {totals, totals->by_column[i], step,
		    gf_words_of(&step->batch, i, GF_AS_ADDEND), gf_words_of(&step->batch, i, GF_AS_ORDER), err};

		if (update_column(&feed, update))
			return -1;
	}
	return 0;
}

/* Of two that tie, the earlier field wins. */
static bool beats_best(const struct gf_totals *totals, const struct gf_total *total, uint64_t word,
    struct gf_text field, uint64_t position, const struct gf_extreme *best)
{
	int order = compare_with_best(totals, total, word, field, best);

	return order > 0 || (order == 0 && position < best->field->position);
}

static void merge_extremes(const struct gf_totals *totals, const struct gf_total *total,
    struct gf_extreme *best, const struct gf_extreme *other)
{
	const struct gf_best_field *field = other->field;

	if (field &&
	    beats_best(
	        totals, total, other->word, (struct gf_text){field->bytes, field->size}, field->position, best))
		*best = *other;
}

int gf_totals_merge(const struct gf_totals *totals, uint8_t *record, const uint8_t *partial,
    struct gf_arena *arena, struct gf_error *err)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count;
	     total++) {
		void *state = gf_total_state(total, record, void);
		const void *other = gf_total_state(total, partial, const void);

		if (total->shares_state)
			continue;
		if (total->kind == GF_COUNT)
			*(uint64_t *)state += *(const uint64_t *)other;
		if (gf_is_extreme(total->kind))
			merge_extremes(totals, total, state, other);
		if (gf_is_summed(total->kind) && gf_sum_merge(state, other, totals->is_binary, arena, err))
			return -1;
	}
	return 0;
}

struct gf_totalling gf_totalling_for(const struct gf_totals *totals, uint64_t limit)
{
	static const uint8_t kinds[] = {[GF_COUNT] = GF_KEPT_COUNT,
	    [GF_SUM] = GF_KEPT_SUM,
	    [GF_MEAN] = GF_KEPT_SUM,
	    [GF_MIN] = GF_KEPT_MIN,
	    [GF_MAX] = GF_KEPT_MAX};
	const struct gf_topk_job *options = totals->options;
	enum gf_total_kind first = totals->list.items->kind;
	/* Whether a binary sum fits is checked for every key, so all must come back. */
	struct gf_totalling kept = {GF_KEEPS_SPELLING, .memory = totals->run->job->memory / 4,
	    .limit = totals->is_binary ? 0 : limit, .is_mean = first == GF_MEAN,
	    .ascending = options->ascending, .nulls_first = options->nulls == GF_NULLS_FIRST,
	    .first_wins = first == GF_COUNT && options->ties == GF_TIES_FIRST};

	if (totals->has_distinct || totals->list.count > GF_MOST_KEPT_TOTALS)
		return (struct gf_totalling){0};
	if (gf_is_summed(first))
		kept.rounding = 1 /
		    (double)gf_powers_of_ten[gf_min(
		        options->decimals < 0 ? GF_MEAN_DECIMALS : (unsigned)options->decimals, GF_MOST_SCALE)];
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count;
	     total++) {
		/* A back end would hand back every row with a binary float to add. */
		if (gf_is_summed(total->kind) && gf_total_column(totals, total)->type == GF_FLOAT)
			return (struct gf_totalling){0};
		if (total->shares_state)
			continue;
		kept.totals[kept.count++] = (struct gf_kept_total){
		    kinds[total->kind], (uint16_t)total->value_column, (uint16_t)kept.state_size};
		kept.state_size += (uint32_t)gf_kept_state_size(kinds[total->kind]);
	}
	return kept;
}

static int adopt_sum(const struct gf_totals *totals, struct gf_sum *sum, const struct gf_kept_sum *kept,
    struct gf_arena *arena, struct gf_error *err)
{
	struct gf_sum other = {0};

	if (gf_sum_adopt(&other, kept, totals->is_binary, arena, err))
		return -1;
	return gf_sum_merge(sum, &other, totals->is_binary, arena, err);
}

static int adopt_extreme(const struct gf_totals *totals, const struct gf_total *total, struct gf_extreme *best,
    const struct gf_kept_extreme *kept, struct gf_arena *arena, struct gf_error *err)
{
	struct gf_text field = {kept->bytes, kept->size};
	uint64_t position = gf_claim_for(kept->claim);

	if (!kept->held || !beats_best(totals, total, kept->held, field, position, best))
		return 0;
	return replace_best(best, kept->held, field, position, arena, err);
}

int gf_totals_adopt(const struct gf_totals *totals, uint8_t *record, const uint8_t *states,
    struct gf_arena *arena, struct gf_error *err)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count;
	     total++) {
		void *state = gf_total_state(total, record, void);

		if (total->shares_state)
			continue;
		if (total->kind == GF_COUNT) {
			*(uint64_t *)state += gf_load64(states);
			states += sizeof(uint64_t);
		} else if (gf_is_summed(total->kind)) {
			if (adopt_sum(totals, state, (const struct gf_kept_sum *)states, arena, err))
				return -1;
			states += sizeof(struct gf_kept_sum);
		} else {
			if (adopt_extreme(
			        totals, total, state, (const struct gf_kept_extreme *)states, arena, err))
				return -1;
			states += sizeof(struct gf_kept_extreme);
		}
	}
	return 0;
}
