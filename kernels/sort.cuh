/* A stable radix sort of pairs of words on the card, for placing keys, ranking groups and sorting. */
#pragma once

#include "device.cuh"

struct gf_radix_sort {
	size_t count;
	uint64_t *keys, *values;
	/* One array after the other, so that they also hold the pairs as the host has them. */
	uint64_t *spare_keys, *spare_values;
	uint8_t *scratch;
	size_t scratch_size;
};

/* What a sorter takes on the card for each pair, CUB's scratch included. */
constexpr size_t GF_SORT_BYTES = 4 * sizeof(uint64_t) + 2;

/* The memory that a sort may plan to use. The rest is for the driver, which loads kernels when first used. */
GF_MUST_USE int gf_sort_budget(gf_queue, size_t *size);

/* Learns how much scratch this many pairs need, for gf_radix_carve. Its `count` may then be lowered. */
GF_MUST_USE int gf_radix_measure(gf_queue, size_t count, gf_radix_sort *);
void gf_radix_carve(gf_carver *, gf_radix_sort *);
/* Both of those, in memory of its own. */
GF_MUST_USE int gf_radix_open(gf_queue, gf_memory<GF_ON_CARD> *, size_t count, gf_radix_sort *);
/* Sorts by these bits of the keys, the smallest first. The arrays may change places with the spare ones. */
GF_MUST_USE int gf_radix_run(gf_queue, gf_radix_sort *, int first_bit, int end_bit);

/* Sorts the gf_ranked items that lie in the spare pairs, and leaves them there. */
GF_MUST_USE int gf_sort_on_card(gf_queue, gf_radix_sort *);

static inline ulonglong2 *gf_spare_pairs(const gf_radix_sort *sorter)
{
	return (ulonglong2 *)sorter->spare_keys;
}
