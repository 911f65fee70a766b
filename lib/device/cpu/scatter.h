/* One stable pass of a radix sort on several threads, for placing keys and for sorting. */
#pragma once

#include "base/error.h"
#include "row/hash.h"

/* The shape of both gf_placement and gf_ranked. */
struct __attribute__((may_alias)) gf_pair {
	uint64_t word, rest;
};

/* Which of `count` bins a word goes in. */
struct gf_binning {
	uint64_t flip, base, factor;
	unsigned shift_up, shift_down;
	uint32_t count;
};

static inline uint32_t gf_bin_of(struct gf_binning bins, uint64_t word)
{
	return (uint32_t)(gf_scale(((word ^ bins.flip) - bins.base) << bins.shift_up, bins.factor) >>
	    bins.shift_down);
}

/* Copies the pairs to `out`, bin by bin. Bin i then runs from starts[i] to starts[i + 1]. */
GF_MUST_USE int gf_scatter(unsigned threads, struct gf_binning, const struct gf_pair *in, size_t count,
    struct gf_pair *out, size_t *starts, struct gf_error *err);
