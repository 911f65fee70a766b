/* Adds rows to the states of totals, and one state to another. */
#include "engine/keymap.h"
#include "tools/topk/totals.h"

static struct gf_text field_of(const struct gf_step *step, const struct gf_total *total, uint32_t row)
{
	struct gf_span field = gf_step_fields(step, row)[gf_first_value(step->pass->task.plan) + total->value_column];

	return (struct gf_text){step->chunk->data + field.start, field.size};
}

static int update_sums(const struct gf_totals *totals, const struct gf_total total, struct gf_step *step,
    struct gf_update update, struct gf_error *err)
{
	const uint64_t *words = gf_words_of(&step->batch, total.value_column, GF_AS_ADDEND);

	for (uint32_t i = 0; i < update.count; i++) {
		uint32_t row = update.rows[i];
		struct gf_sum *sum = gf_total_state(&total, update.records[row], struct gf_sum);
		uint64_t word = words[row];

		if (GF_LIKELY(gf_sum_add_short(sum, (int64_t)word >> GF_SCALE_BITS, word & GF_SCALE_MASK, 1)) ||
		    word == GF_ADDEND_NULL)
			continue;
		if (gf_sum_add(sum, word, &totals->run->plan, gf_total_column(totals, &total), field_of(step, &total, row),
		        &step->found->arena, err))
			return -1;
	}
	return 0;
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

static int update_extremes(const struct gf_totals *totals, const struct gf_total total, struct gf_step *step,
    struct gf_update update, struct gf_error *err)
{
	const uint64_t *words = gf_words_of(&step->batch, total.value_column, GF_AS_ORDER);
	uint64_t sign = total.kind == GF_MIN ? UINT64_MAX : 1;

	for (uint32_t i = 0; i < update.count; i++) {
		uint32_t row = update.rows[i];
		struct gf_extreme *best = gf_total_state(&total, update.records[row], struct gf_extreme);
		uint64_t word = words[row] * sign;

		/* An equal word that is even settles a tie, and a null's is 0. */
		if (GF_LIKELY(word + (word & 1) <= best->word))
			continue;
		struct gf_text field = field_of(step, &total, row);

		if (compare_with_best(totals, &total, word, field, best) > 0 &&
		    replace_best(best, word, field, step->number << 32 | row, &step->found->arena, err))
			return -1;
	}
	return 0;
}

static void update_counts(const struct gf_total total, const uint32_t *weights, struct gf_update update)
{
	for (uint32_t i = 0; i < update.count; i++)
		*gf_total_state(&total, update.records[update.rows[i]], uint64_t) += weights ? weights[update.rows[i]] : 1;
}

int gf_totals_update(const struct gf_totals *totals, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count; total++) {
		if (total->shares_state)
			continue;
		if (total->kind == GF_COUNT)
			update_counts(*total, step->batch.weights, update);
		if ((gf_is_summed(total->kind) && update_sums(totals, *total, step, update, err)) ||
		    (gf_is_extreme(total->kind) && update_extremes(totals, *total, step, update, err)))
			return -1;
	}
	return 0;
}

static void merge_extremes(const struct gf_totals *totals, const struct gf_total *total, struct gf_extreme *best,
    const struct gf_extreme *other)
{
	if (!other->field)
		return;
	int order = compare_with_best(totals, total, other->word, (struct gf_text){other->field->bytes, other->field->size}, best);

	if (order > 0 || (order == 0 && other->field->position < best->field->position))
		*best = *other;
}

int gf_totals_merge(const struct gf_totals *totals, uint8_t *record, const uint8_t *partial, struct gf_arena *arena,
    struct gf_error *err)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count; total++) {
		void *state = gf_total_state(total, record, void);
		const void *other = gf_total_state(total, partial, const void);

		if (total->shares_state)
			continue;
		if (total->kind == GF_COUNT)
			*(uint64_t *)state += *(const uint64_t *)other;
		if (gf_is_extreme(total->kind))
			merge_extremes(totals, total, state, other);
		if (gf_is_summed(total->kind) &&
		    gf_sum_merge(state, other, gf_is_binary(&totals->run->reader.schema), arena, err))
			return -1;
	}
	return 0;
}
