/* Adds a column's rows to its sum, minimum and maximum in one loop, so that each record is visited once. */
#include "engine/keymap.h"
#include "totals/exact_sum.h"
#include "totals/extreme.h"
#include "totals/totals.h"

/* One value column of one step. */
struct feed {
	const struct gf_bound_total *sum, *min, *max;
	struct gf_step *step;
	const uint64_t *addends, *words;
	struct gf_error *err;
};

/* Adds any row. */
static __attribute__((noinline)) int add_row(const struct feed *feed, uint8_t *record, uint32_t row)
{
	if ((feed->min && gf_extreme_add(feed->min, record, feed->step, row, feed->words[row], feed->err)) ||
	    (feed->max && gf_extreme_add(feed->max, record, feed->step, row, feed->words[row], feed->err)))
		return -1;
	if (!feed->sum || feed->addends[row] == GF_ADDEND_NULL)
		return 0;
	struct gf_sum *sum = gf_total_state(feed->sum, record, struct gf_sum);

	if (gf_sum_add_word(sum, feed->addends[row]))
		return 0;
	return gf_sum_add(sum, feed->addends[row], &feed->sum->run->plan, feed->sum->column,
	    gf_total_field(feed->sum, feed->step, row), &feed->step->found->arena, feed->err);
}

enum summing { NO_SUM, ANY_DECIMALS, SAME_DECIMALS };

/* Most rows are no new extreme, and have a short addend. The flags are constants, which makes a loop for each
 * case. */
GF_HD int add_rows(
    const struct feed *feed, struct gf_update update, enum summing summing, bool has_min, bool has_max)
{
	const uint64_t *addends = feed->addends, *words = feed->words;
	ptrdiff_t sum_at = summing ? -(ptrdiff_t)feed->sum->distance : 0;
	ptrdiff_t min_at = has_min ? -(ptrdiff_t)feed->min->distance : 0;
	ptrdiff_t max_at = has_max ? -(ptrdiff_t)feed->max->distance : 0;

	for (const uint32_t *row = update.rows, *end = row + update.count; row < end; row++) {
		uint8_t *record = update.records[*row];
		uint64_t word = has_min || has_max ? words[*row] : 0;
		/* The low bit means that the sort key continues, so an equal word may still win. */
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
	if (feed->min)
		return feed->max ? add_rows(feed, update, summing, true, true)
		                 : add_rows(feed, update, summing, true, false);
	return feed->max ? add_rows(feed, update, summing, false, true)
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
	if (!feed->sum)
		return add_with_extremes(feed, update, NO_SUM);
	return have_same_decimals(feed->addends, update) ? add_with_extremes(feed, update, SAME_DECIMALS)
	                                                 : add_with_extremes(feed, update, ANY_DECIMALS);
}

int gf_fused_update(
    const struct gf_totals *totals, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	for (uint32_t i = 0; i < totals->run->plan.value_count; i++) {
		const struct gf_bound_total *const *fused = totals->fused[i];
		struct feed feed = {fused[GF_FUSED_SUM], fused[GF_FUSED_MIN], fused[GF_FUSED_MAX], step,
		    gf_words_of(&step->batch, i, GF_AS_ADDEND), gf_words_of(&step->batch, i, GF_AS_ORDER), err};

		if (update_column(&feed, update))
			return -1;
	}
	return 0;
}
