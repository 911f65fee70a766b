/*
 * An external merge sort, for one thread at a time. Rows are written in order to one run after another, and
 * all come back merged: by group from the lowest, then from the best, and then by run.
 */
#pragma once

#include "engine/ranking.h"
#include "engine/spill.h"

struct gf_grouped {
	uint64_t group; /* below UINT64_MAX */
	struct gf_ranked row;
};

/* Starts as zeros, but for the first two. */
struct gf_extsort {
	uint64_t memory;
	bool later_run_first;

	struct gf_spill_file file;
	struct GF_ARRAY(struct gf_spill) runs;
	struct gf_spill writing;
	struct gf_buffer block;
	size_t block_size, largest_block; /* 0 until the first row; a longer row is a block alone */

	const struct gf_grouped *next; /* in the merge, or NULL at its end */
	struct gf_run_reader *cursors, **losers;
	size_t cursor_count;
};

GF_MUST_USE int gf_extsort_put_rows(
    struct gf_extsort *, uint64_t group, const struct gf_ranked *rows, size_t count, struct gf_error *err);
/* A row of these bytes, whose whole key is the word. */
GF_MUST_USE int gf_extsort_put_bytes(
    struct gf_extsort *, uint64_t group, uint64_t word, struct gf_text bytes, struct gf_error *err);
GF_MUST_USE int gf_extsort_end_run(struct gf_extsort *, struct gf_error *err);

/* Starts the merge, or starts it over. Nothing more may be written. */
GF_MUST_USE int gf_extsort_rewind(struct gf_extsort *, struct gf_error *err);
/* Moves `next` on. What it pointed to is gone. */
GF_MUST_USE int gf_extsort_advance(struct gf_extsort *, struct gf_error *err);

/* Accepts any state, and leaves it empty. */
void gf_extsort_free(struct gf_extsort *);
