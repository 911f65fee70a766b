/* Placing the keys of one run of home buckets, with everything already on the card. */
#pragma once

#include "sort.cuh"

struct gf_region_result {
	uint64_t next_slot; /* after the last key */
	unsigned too_far;
};

struct gf_region {
	uint64_t home_buckets;
	uint64_t first_bucket, buckets;
	uint64_t first_free;  /* slot: earlier regions may have spilled into this one */
	gf_radix_sort sorter; /* whose spare pairs start as the keys */
	uint64_t *slots;      /* from those of first_bucket */
	uint64_t *tiles;
	gf_region_result *result;
	gf_memory<GF_ON_CARD> for_sorter, for_slots;
};

/* Makes room for this many keys, at least one. The caller releases the two memories. */
GF_MUST_USE int gf_region_open(gf_queue, gf_region *, size_t count);
GF_MUST_USE int gf_region_place(gf_queue, gf_region *);
