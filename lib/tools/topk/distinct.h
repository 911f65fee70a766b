/*
 * --distinct. A second keymap holds each pair of a counter's address and a value, and the counters are set from
 * it at the end. When memory is short, the pairs go to a run that is sorted by hash, so equal ones meet in the
 * merge.
 */
#pragma once

#include "engine/extsort.h"
#include "engine/partials.h"
#include "tools/topk/totals.h"

/* Starts as zeros. */
struct gf_distinct {
	const struct gf_totals *totals;
	struct gf_keymap pairs;
	struct gf_extsort spilled;
};

/* One step's. Starts as zeros. */
struct gf_step_pairs {
	struct gf_buffer bytes;
	struct gf_spans keys;
	struct gf_u64s hashes;
	struct gf_found_keys found;
	struct gf_partials seen;
};

GF_MUST_USE int gf_distinct_open(struct gf_distinct *, const struct gf_totals *, struct gf_error *err);

/* For a group-by's `work`, `commit`, `close` and `spill`. */
GF_MUST_USE int gf_distinct_add(
    struct gf_distinct *, struct gf_step_pairs *, struct gf_step *, struct gf_error *err);
GF_MUST_USE int gf_distinct_commit(struct gf_distinct *, const struct gf_step_pairs *, struct gf_error *err);
void gf_step_pairs_close(struct gf_distinct *, struct gf_step_pairs *);
GF_MUST_USE int gf_distinct_spill(struct gf_distinct *, struct gf_error *err);

/* Sets the counters of the keys in memory, once all their rows are added, and starts afresh. */
GF_MUST_USE int gf_distinct_count(struct gf_distinct *, struct gf_error *err);
void gf_distinct_free(struct gf_distinct *);
