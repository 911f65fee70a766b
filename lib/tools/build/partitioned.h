/*
 * A query's own table that has outgrown memory. Its entries so far and its later rows are split by hash on
 * disk, and each partition then becomes a table in turn, which may be split again. No hash parts the rows of
 * one key, so the deepest partitions are a table that has all their keys, and then slices of the other rows.
 * For one thread, but for the calls that take a step.
 */
#pragma once

#include "engine/keymap.h"
#include "engine/overflow.h"
#include "table/table.h"

struct gf_builder;

struct gf_entry_blocks GF_ARRAY(struct gf_scratch_block);

/* Starts as zeros. */
struct gf_partitioned {
	struct gf_overflow rows;
	struct gf_entry_blocks entries[GF_PARTITIONS]; /* each entry has its origin in front */
	enum gf_mode mode;                             /* of those */
	bool has_entries;
	bool has_networks; /* that addresses are looked up in; a diff takes each as it is */
	unsigned depth;    /* 0 for the whole table */
	uint64_t *origins; /* of each entry's first row, in bulk memory; NULL at depth 0 */
	bool is_slice;     /* the table has further rows of keys that an earlier one had */
};

/* Whether the table lacks rows, which have gone to the partitions. */
static inline bool gf_has_partitions(const struct gf_partitioned *parts)
{
	return parts->rows.has_rows;
}

/* Has the builder, whose plan is made, send rows to `parts` once memory is short. Call before it gathers. */
void gf_allow_partitions(struct gf_builder *, struct gf_partitioned *parts, struct gf_aggregate *);
/* Sends the rows of a step that has keys to the partitions of either side. It waits for the commit. */
GF_MUST_USE int gf_partition_rows(
    const struct gf_partitioned *, struct gf_overflow *side, struct gf_step *, struct gf_error *err);
/* Keeps for the slices those rows of a grouped step whose keys have come before, and takes their records away.
 */
GF_MUST_USE int gf_defer_repeats(struct gf_partitioned *, struct gf_step *, struct gf_error *err);

/* Gives the table the entries of each partition in turn. Walks may follow each other. */
struct gf_partition_walk {
	struct gf_builder *builder;
	struct gf_table *table;
	void *context;
	/* NULL, or splits the other side of a join alike: all of it at depth 0, and else `rows`. */
	int (*split)(void *context, const struct gf_partitioned *, struct gf_source *rows,
	    struct gf_overflow *side, struct gf_error *err);
	/* NULL, or sees each table. `rows` are the other side's, or NULL if it has none there. */
	int (*visit)(
	    void *context, const struct gf_partitioned *, struct gf_source *rows, struct gf_error *err);
	bool needs_rows; /* a partition in which the other side has none is passed over */
	bool is_last;    /* no walk follows, so each partition makes room on disk for what comes of it */

	bool has_repeats; /* some partition has had one, so the others are not taken to have none */
	/* The first row of the table that has failed. The walk goes on without visits, and ends with this. */
	uint64_t failed_at;
	struct gf_error failure;
};

/* Leaves the table without entries. */
GF_MUST_USE int gf_walk_partitions(struct gf_partition_walk *, struct gf_partitioned *, struct gf_error *err);
/*
 * After a failure that a whole table would have come before: if it refuses repeats, and a partition has one,
 * that becomes the failure.
 */
void gf_prefer_repeat(struct gf_builder *, struct gf_table *, struct gf_partitioned *, struct gf_error *err);
/* Accepts any state, and leaves zeros. */
void gf_partitioned_free(struct gf_partitioned *);
