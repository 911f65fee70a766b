/* --sum and --mean. Their state is a gf_sum. */
#include <math.h>

#include "totals/exact_sum.h"
#include "totals/total.h"

extern const struct gf_total gf_total_mean;

static int merge(const struct gf_bound_total *total, void *sum, const void *other, struct gf_arena *arena,
    struct gf_error *err)
{
	return gf_sum_merge(sum, other, total->is_binary, arena, err);
}

static int merge_kept(const struct gf_bound_total *total, void *sum, const void *kept, struct gf_arena *arena,
    struct gf_error *err)
{
	struct gf_sum other = {0};

	return gf_sum_adopt(&other, kept, total->is_binary, arena, err) ? -1
	                                                                : merge(total, sum, &other, arena, err);
}

static bool is_mean(const struct gf_bound_total *total)
{
	return total->kind == &gf_total_mean;
}

static struct gf_rounding rounding_of(const struct gf_bound_total *total)
{
	return (struct gf_rounding){total->decimals, is_mean(total), total->run->plan.notation.decimal_mark};
}

static int finish_binary(
    const struct gf_bound_total *total, const struct gf_sum *sum, struct gf_buffer *out, struct gf_error *err)
{
	enum gf_type type = gf_number_type(total);
	bool is_null = gf_addend_count(sum) == 0;
	struct gf_name_room room;
	uint64_t bits;

	if (type == GF_FLOAT) {
		double nearest = gf_sum_double(sum, is_mean(total));

		is_null = isnan(nearest);
		memcpy(&bits, &nearest, sizeof bits);
	} else if (!gf_sum_integer(sum, type == GF_SIGNED, &bits)) {
		struct gf_text name = gf_column_name(&total->run->reader.schema, total->column->index, &room);

		return gf_fail(err,
		    "a sum of column %s does not fit in %s; sums of text do, so pipe the records through gpartition --to=tsv",
		    gf_excerpt(name.bytes, name.size).text, type == GF_SIGNED ? "i64" : "u64");
	}
	return gf_append_result(out, (struct gf_text){(const uint8_t *)&bits, sizeof bits}, is_null, err);
}

static int finish(
    const struct gf_bound_total *total, const void *sum, struct gf_buffer *out, struct gf_error *err)
{
	if (total->is_binary)
		return finish_binary(total, sum, out, err);
	uint8_t *text = gf_start_result(out, GF_SUM_ROOM, err);

	if (text)
		gf_end_result(out, gf_sum_text(sum, rounding_of(total), text));
	return text ? 0 : -1;
}

static bool rank_word(const struct gf_bound_total *total, const void *sum, uint64_t *word)
{
	return gf_sum_word(sum, rounding_of(total), word);
}

static bool offload(const struct gf_bound_total *total, struct gf_offloaded_total *kept)
{
	unsigned decimals = total->decimals < 0 ? GF_MEAN_DECIMALS : (unsigned)total->decimals;

	*kept = (struct gf_offloaded_total){
	    .is_mean = is_mean(total), .rounding = 1 / (double)gf_ten_to(gf_min(decimals, GF_MOST_SCALE))};
	/* A back end would hand back every row with a binary float to add. */
	return total->column->type != GF_FLOAT;
}

static const struct gf_accumulator adder = {.state_size = sizeof(struct gf_sum),
    .use = GF_AS_ADDEND,
    .default_type = GF_NUM,
    .fused = GF_FUSED_SUM,
    .merge = merge,
    .kept_kind = GF_KEPT_SUM,
    .merge_kept = merge_kept};

const struct gf_total gf_total_sum = {.name = "sum",
    .accumulator = &adder,
    .form = GF_RESULT_NUMBER,
    .doubts_total_row = true,
    .keeps_integers = true,
    .finish = finish,
    .rank_word = rank_word,
    .offload = offload};

const struct gf_total gf_total_mean = {.name = "mean",
    .accumulator = &adder,
    .form = GF_RESULT_NUMBER,
    .doubts_total_row = true,
    .finish = finish,
    .rank_word = rank_word,
    .offload = offload};
