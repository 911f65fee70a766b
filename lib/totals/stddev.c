/* --stddev, of a sample. The sums of the values and of their squares are exact, so nothing cancels in error. */
#include <math.h>

#include "engine/keymap.h"
#include "totals/exact_sum.h"
#include "totals/total.h"

/* States are aligned to only 8 bytes. */
typedef unsigned __int128 wide __attribute__((aligned(8)));

struct moments {
	struct gf_sum sum;
	wide squares; /* of addends that are written with `scale` decimals */
	uint64_t scale;
	struct gf_sum *other_squares; /* those that did not fit there, or NULL */
};

static int add_other_squares(
    struct moments *moments, struct gf_exact *squares, struct gf_arena *arena, struct gf_error *err)
{
	if (!moments->other_squares) {
		if (!(moments->other_squares = gf_arena_alloc(arena, sizeof(struct gf_sum), err)))
			return -1;
		*moments->other_squares = (struct gf_sum){0};
	}
	return gf_sum_add_exact(moments->other_squares, squares, arena, err);
}

/* Gives squares more decimals. Returns false if they do not fit then. */
static bool rescale(unsigned __int128 *squares, uint64_t more)
{
	unsigned __int128 unit = (uint64_t)gf_ten_to(more);

	return !__builtin_mul_overflow(*squares, unit * unit, squares);
}

static __attribute__((noinline)) int add_squares(const struct gf_bound_total *total, struct moments *moments,
    unsigned __int128 squares, uint64_t scale, struct gf_arena *arena, struct gf_error *err)
{
	uint64_t common = gf_max(scale, moments->scale);
	unsigned __int128 own = moments->squares, added = squares;
	struct gf_exact full;

	if (rescale(&own, common - moments->scale) && rescale(&added, common - scale) &&
	    !__builtin_add_overflow(own, added, &own)) {
		moments->squares = own;
		moments->scale = common;
		return 0;
	}
	gf_exact_set(&full, false, moments->squares, -2 * (int)moments->scale, total->is_binary);
	moments->squares = squares;
	moments->scale = scale;
	return add_other_squares(moments, &full, arena, err);
}

/* Most addends have no more decimals than their key has seen, and leave room for their square. */
static inline int add_square(const struct gf_bound_total *total, struct moments *moments, uint64_t addend,
    struct gf_arena *arena, struct gf_error *err)
{
	int64_t digits = (int64_t)addend >> GF_SCALE_BITS, scaled;
	uint64_t scale = addend & GF_SCALE_MASK;
	unsigned __int128 squares;

	if (GF_UNLIKELY(scale > moments->scale ||
	        __builtin_mul_overflow(digits, gf_ten_to(moments->scale - scale), &scaled) ||
	        __builtin_add_overflow(
	            moments->squares, (unsigned __int128)((__int128)scaled * scaled), &squares)))
		return add_squares(
		    total, moments, (unsigned __int128)((__int128)digits * digits), scale, arena, err);
	moments->squares = squares;
	return 0;
}

static __attribute__((noinline)) int add_field(const struct gf_bound_total *total, struct moments *moments,
    uint64_t addend, struct gf_text field, struct gf_arena *arena, struct gf_error *err)
{
	const struct gf_plan *plan = &total->run->plan;
	struct gf_exact number, square;
	struct gf_value value = {0};

	if (gf_sum_add(&moments->sum, addend, plan, total->column, field, arena, err))
		return -1;
	if (addend != GF_ADDEND_LARGE)
		return add_square(total, moments, addend, arena, err);
	gf_parse_field(plan, total->column, field.bytes, (struct gf_span){0, (uint32_t)field.size}, &value);
	if (!gf_exact_of_value(&number, &value))
		return 0;
	gf_exact_multiply(&square, &number, &number);
	return add_other_squares(moments, &square, arena, err);
}

static int update(
    const struct gf_bound_total *total, struct gf_step *step, struct gf_update rows, struct gf_error *err)
{
	const uint64_t *addends = gf_words_of(&step->batch, total->value_column, GF_AS_ADDEND);
	struct gf_arena *arena = &step->found->arena;
	const struct gf_bound_total bound = *total;

	for (const uint32_t *row = rows.rows, *end = row + rows.count; row < end; row++) {
		struct moments *moments = gf_total_state(&bound, rows.records[*row], struct moments);
		uint64_t addend = addends[*row];

		if (GF_LIKELY(gf_sum_add_word(&moments->sum, addend))
		        ? add_square(total, moments, addend, arena, err)
		        : addend != GF_ADDEND_NULL &&
		            add_field(total, moments, addend, gf_total_field(total, step, *row), arena, err))
			return -1;
	}
	return 0;
}

static int merge(const struct gf_bound_total *total, void *state, const void *partial, struct gf_arena *arena,
    struct gf_error *err)
{
	struct moments *moments = state;
	const struct moments *other = partial;
	struct gf_exact squares;

	if (gf_sum_merge(&moments->sum, &other->sum, total->is_binary, arena, err) ||
	    add_squares(total, moments, other->squares, other->scale, arena, err))
		return -1;
	return other->other_squares && gf_sum_exact(other->other_squares, total->is_binary, &squares)
	    ? add_other_squares(moments, &squares, arena, err)
	    : 0;
}

/* Of limbs without carries, cut to twice `scale` decimals. Returns false if that does not fit. */
static bool narrow_squares(const uint64_t *limbs, uint64_t scale, unsigned __int128 *squares)
{
	enum { LIMB_DIGITS = 9 };
	int unused = 2 * (GF_MOST_SCALE - (int)scale);

	*squares = 0;
	for (int limb = 2 * GF_KEPT_LIMBS - 1; limb >= unused / LIMB_DIGITS; limb--)
		if (__builtin_mul_overflow(*squares, (unsigned __int128)GF_KEPT_BASE, squares) ||
		    __builtin_add_overflow(*squares, (unsigned __int128)limbs[limb], squares))
			return false;
	*squares /= (uint64_t)gf_ten_to(unused % LIMB_DIGITS);
	return true;
}

static int merge_kept(const struct gf_bound_total *total, void *state, const void *from_gpu,
    struct gf_arena *arena, struct gf_error *err)
{
	enum { TOP = 2 * GF_KEPT_LIMBS - 1 };
	struct gf_kept_moments kept = *(const struct gf_kept_moments *)from_gpu;
	struct moments *moments = state;
	struct gf_sum sum = {0};
	unsigned __int128 squares;
	struct gf_exact exact;

	if (gf_sum_adopt(&sum, &kept.sum, false, arena, err) ||
	    gf_sum_merge(&moments->sum, &sum, false, arena, err))
		return -1;
	for (int limb = 0; limb < TOP; limb++) {
		kept.squares[limb + 1] += kept.squares[limb] / GF_KEPT_BASE;
		kept.squares[limb] %= GF_KEPT_BASE;
	}
	if (narrow_squares(kept.squares, kept.sum.scale, &squares))
		return add_squares(total, moments, squares, kept.sum.scale, arena, err);
	gf_exact_set(&exact, false, kept.squares[TOP], -2 * GF_MOST_SCALE, false);
	for (int limb = TOP - 1; limb >= 0; limb--)
		gf_exact_extend(&exact, GF_KEPT_BASE, (uint32_t)kept.squares[limb]);
	return add_other_squares(moments, &exact, arena, err);
}

static bool offload(const struct gf_bound_total *total, struct gf_offloaded_total *kept)
{
	*kept = (struct gf_offloaded_total){.is_unranked = true};
	return !total->is_binary;
}

/* The variance is (n * squares - sum * sum) / (n * (n - 1)). */
static int finish(
    const struct gf_bound_total *total, const void *state, struct gf_buffer *out, struct gf_error *err)
{
	const struct moments *moments = state;
	uint64_t count = gf_addend_count(&moments->sum);
	struct gf_quotient variance;
	struct gf_exact sum, term;

	if (count < 2 || !gf_sum_exact(&moments->sum, total->is_binary, &sum))
		return gf_append_nonfinite(total, NAN, out, err);
	gf_exact_set(&variance.dividend, false, moments->squares, -2 * (int)moments->scale, total->is_binary);
	if (moments->other_squares && gf_sum_exact(moments->other_squares, total->is_binary, &term))
		gf_exact_add(&variance.dividend, &term);
	gf_exact_times(&variance.dividend, count);
	gf_exact_multiply(&term, &sum, &sum);
	term.negative = true;
	gf_exact_add(&variance.dividend, &term);
	gf_exact_set(&variance.divisor, false, (unsigned __int128)count * (count - 1), 0, total->is_binary);
	variance.is_root = true;
	return gf_append_quotient(
	    total, &variance, gf_sum_decimals(&moments->sum) + (int)GF_MEAN_DECIMALS, false, out, err);
}

static const struct gf_accumulator squarer = {.state_size = sizeof(struct moments),
    .use = GF_AS_ADDEND,
    .default_type = GF_NUM,
    .update = update,
    .merge = merge,
    .kept_kind = GF_KEPT_MOMENTS,
    .merge_kept = merge_kept};

const struct gf_total gf_total_stddev = {
    .name = "stddev", .accumulator = &squarer, .form = GF_RESULT_NUMBER, .finish = finish, .offload = offload};
