/* The rankings of a run, as the files of gtopk share them. */
#ifndef GF_OP_RANKER_H
#define GF_OP_RANKER_H

#include <pthread.h>

#include "op/keymap.h"
#include "op/topk.h"

struct gf_ranker {
	struct gf_run run;
	const struct gf_topk_job *options;
	struct gf_columns key_refs, group_refs;
	uint32_t group_width;
	bool output_may_refuse; /* some value */

	struct gf_store stores[GF_MAX_LANES];
	struct gf_keymap groups;     /* each payload is a gf_ranking */
	struct gf_ranking single;    /* without groups */
	struct gf_arena last_blocks; /* that threads were still filling with its rows */
	struct gf_keymap counted;    /* --count: each payload is a count */

	/* A copy of the single ranking's cutoff, for threads outside the lane. */
	pthread_mutex_t cutoff_lock;
	struct gf_buffer cutoff;
};

/* Each of these reads the input and fills the rankings. */
GF_MUST_USE int gf_rank_rows(struct gf_ranker *, struct gf_error *err);
GF_MUST_USE int gf_rank_counts(struct gf_ranker *, struct gf_error *err);

/* A row of output for what gf_rank_counts kept. */
GF_MUST_USE int gf_print_count(
    const struct gf_ranker *, struct gf_line *, const struct gf_kept *, struct gf_error *err);
GF_MUST_USE int gf_name_count_columns(const struct gf_ranker *, struct gf_header *, struct gf_error *err);

GF_MUST_USE int gf_print_rankings(struct gf_ranker *, struct gf_error *err);

#endif
