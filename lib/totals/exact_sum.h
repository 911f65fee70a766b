/*
 * Exact sums. One that is ordinary is a machine integer with a number of decimals. Any other grows into limbs,
 * so no order of adding can change a result.
 */
#pragma once

#include "base/bulk.h"
#include "device/totalling.h"
#include "row/arithmetic.h"
#include "totals/exact.h"

#define GF_SCALE_MASK ((1u << GF_SCALE_BITS) - 1)
/* In place of decimals. No addend's word has it. */
#define GF_LONG_SUM (GF_MOST_SCALE + 1)
/* That a mean has beyond those of its addends. */
#define GF_MEAN_DECIMALS 4u
/* Holds any sum or mean as text. */
#define GF_SUM_ROOM 1024

/* Starts as zeros. */
struct gf_sum {
	union {
		int64_t digits;
		struct gf_long_sum *limbs;
	};
	uint64_t tag; /* the number of addends, above its decimals or GF_LONG_SUM, as in an addend's word */
};

/* Adds `count` addends that come to this. Returns false, having added none, if that takes limbs. */
static inline bool gf_sum_add_short(struct gf_sum *sum, int64_t digits, uint32_t scale, uint64_t count)
{
	uint32_t own = sum->tag & GF_SCALE_MASK, common = own > scale ? own : scale;
	int64_t total = sum->digits;

	if (GF_UNLIKELY(common > GF_MOST_SCALE ||
	        __builtin_mul_overflow(total, gf_ten_to(common - own), &total) ||
	        __builtin_mul_overflow(digits, gf_ten_to(common - scale), &digits) ||
	        __builtin_add_overflow(total, digits, &total)))
		return false;
	sum->digits = total;
	sum->tag += (count << GF_SCALE_BITS) + common - own;
	return true;
}

static inline bool gf_sum_add_word(struct gf_sum *sum, uint64_t word)
{
	return gf_sum_add_short(sum, (int64_t)word >> GF_SCALE_BITS, word & GF_SCALE_MASK, 1);
}

/* The same in fewer steps, if the addend has as many decimals as the sum. */
static inline bool gf_sum_add_alike(struct gf_sum *sum, uint64_t word)
{
	int64_t total;

	if ((sum->tag ^ word) & GF_SCALE_MASK ||
	    __builtin_add_overflow(sum->digits, (int64_t)word >> GF_SCALE_BITS, &total))
		return false;
	sum->digits = total;
	sum->tag += 1 << GF_SCALE_BITS;
	return true;
}

/* Adds a good field that those did not take. `word` is its addend's. */
GF_MUST_USE int gf_sum_add(struct gf_sum *, uint64_t word, const struct gf_plan *, const struct gf_column *,
    struct gf_text field, struct gf_arena *, struct gf_error *err);
GF_MUST_USE int gf_sum_merge(
    struct gf_sum *, const struct gf_sum *other, bool is_binary, struct gf_arena *, struct gf_error *err);

/* Adds a number of any size, and leaves it undefined. Only gf_sum_exact can read such a sum. */
GF_MUST_USE int gf_sum_add_exact(struct gf_sum *, struct gf_exact *, struct gf_arena *, struct gf_error *err);
/* Returns false if an addend was infinite. */
bool gf_sum_exact(const struct gf_sum *, bool is_binary, struct gf_exact *);
/* The most that an addend had. */
int gf_sum_decimals(const struct gf_sum *);

/* Sets a sum that has no addends. */
GF_MUST_USE int gf_sum_adopt(
    struct gf_sum *, const struct gf_kept_sum *, bool is_binary, struct gf_arena *, struct gf_error *err);

/* It fits one register. A larger one is put together on the stack, which stalls each call. */
struct gf_rounding {
	int decimals; /* -1 for those of the addends, and four more in a mean */
	bool is_mean;
	uint8_t mark;
};

/* For sums of text. Writes nothing for a null, and returns the size. */
size_t gf_sum_text(const struct gf_sum *, struct gf_rounding, uint8_t out[GF_SUM_ROOM]);
/* The first ordering word of that text. Returns false if only the text can tell. */
bool gf_sum_word(const struct gf_sum *, struct gf_rounding, uint64_t *word);

/* For sums of binary numbers: the nearest double, or NaN for a null; and false if the integer does not fit. */
double gf_sum_double(const struct gf_sum *, bool is_mean);
bool gf_sum_integer(const struct gf_sum *, bool is_signed, uint64_t *bits);

static inline uint64_t gf_addend_count(const struct gf_sum *sum)
{
	return sum->tag >> GF_SCALE_BITS;
}
