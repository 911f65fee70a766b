/*
 * For a table of networks that has partitions: which length of prefix is each row's longest match in all of
 * them. The input is on disk, and so is a byte for each of its rows.
 */
#pragma once

#include "engine/overflow.h"
#include "table/table.h"

/* Starts as zeros, but for `table`. */
struct gf_narrowest {
	struct gf_table *table;           /* has one partition after another */
	struct gf_overflow input;         /* in one partition */
	struct gf_scratch_block *lengths; /* for each block of that; of size 0 until one of its rows matches */
	size_t block_count;
};

/* Reads the input with this probe of the table, and notes the matches that are longer than those so far. */
GF_MUST_USE int gf_seek_narrower(
    struct gf_narrowest *, struct gf_run *, struct gf_task probe, struct gf_error *err);
/*
 * Once all partitions have had that call, for the step of another such probe, on any thread: gives each row a
 * byte that says whether it has found its longest match, or has none anywhere.
 */
GF_MUST_USE int gf_mark_narrowest(
    const struct gf_narrowest *, const struct gf_step *, struct gf_buffer *marks, struct gf_error *err);
void gf_narrowest_free(struct gf_narrowest *);
