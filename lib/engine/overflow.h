/*
 * Rows that a group-by or a join has no room for: they go to partitions on disk by hash, with their origins.
 * Each step sorts its own rows by partition. Once enough steps wait, all threads write a block for each.
 */
#pragma once

#include <pthread.h>

#include "engine/pass.h"
#include "engine/scratch.h"

#define GF_PARTITIONS 64

struct gf_partition_block {
	struct gf_scratch_block place;
	uint64_t round; /* of writing; blocks are listed in that order */
	uint32_t rows;
};

struct gf_spilled_partition GF_ARRAY(struct gf_partition_block);

/* Starts as zeros. */
struct gf_overflow {
	struct gf_source source;           /* first, so that it leads to the rest */
	const struct gf_format *stripping; /* the format, if rows lose the fields that the plan does not use */
	bool lists_rows, keeps_rows;       /* for derived columns, as in engine/listed.h */
	uint32_t partition_count;          /* in use */
	_Atomic bool is_broken;

	/* In the commit's turn. */
	struct gf_round *filling;
	uint64_t round_count;
	bool has_rows;

	pthread_mutex_t lock; /* for the next three */
	struct gf_spilled_partition partitions[GF_PARTITIONS];
	struct gf_round *unwritten; /* a list of those with partitions that no thread has started on */
	struct gf_sorted_rows *spare;

	const struct gf_spilled_partition *reading;
	size_t blocks_read;
};

/* The keymap uses a hash's lowest bits and its upper half, so this takes the 16 bits between. */
static inline uint32_t gf_partition_of(const struct gf_overflow *overflow, uint64_t hash)
{
	return (uint16_t)(hash >> 16) * overflow->partition_count >> 16;
}

/* Sets the plan by which spilled rows are read, given the one by which they came. */
void gf_plan_for_overflow(struct gf_plan *, const struct gf_plan *input, bool reads_only_fields);

void gf_overflow_open(struct gf_overflow *, const struct gf_run *, bool reads_only_fields);
/*
 * Before any row is added: uses no more partitions than the rest of this one needs, given that its rows so far
 * have filled memory. Each becomes a sorted run, and too many of those take several merges.
 */
void gf_overflow_narrow(struct gf_overflow *, const struct gf_source *partition);
/* Spills the step's rows that have no record, or all for NULL, by their values. It waits for the commit. */
GF_MUST_USE int gf_overflow_add(
    struct gf_overflow *, struct gf_step *, uint8_t *const *records, struct gf_error *err);
GF_MUST_USE int gf_overflow_finish(struct gf_overflow *, struct gf_error *err);
/* The rows of a partition from its start, or NULL if it has none. One partition is read at a time. */
struct gf_source *gf_overflow_rows(struct gf_overflow *, uint32_t partition);
/* The bytes of a partition, and this many more for each row. */
uint64_t gf_overflow_size(const struct gf_overflow *, uint32_t partition, size_t for_each_row);
/* Frees the space of a partition that is not read again. */
void gf_overflow_drop(struct gf_overflow *, uint32_t partition);
void gf_overflow_free(struct gf_overflow *);
