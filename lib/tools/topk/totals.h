/* The totals of gtopk: what is kept for each key while its rows are read, and the results that this gives. */
#pragma once

#include "engine/aggregate.h"
#include "tools/topk/sum.h"
#include "tools/topk/topk.h"

struct gf_total {
	enum gf_total_kind kind;
	uint32_t value_column;
	uint32_t distance; /* from its state to the key's record */
	bool shares_state; /* with an earlier total, as a mean does with the sum of its column */
};

/* The totals that one value column's rows update, each of which may be NULL. */
struct gf_column_totals {
	const struct gf_total *sum, *min, *max;
};

/* Starts as zeros. */
struct gf_totals {
	const struct gf_run *run;
	const struct gf_topk_job *options;
	struct gf_columns refs;
	struct gf_u32s ref_ends; /* of each option's */

	struct GF_ARRAY(struct gf_total) list;
	struct gf_column_totals by_column[GF_MAX_KEY_COLUMNS];
	const struct gf_total *count;
	uint32_t state_size;
	bool counts_alone, has_distinct;
	bool is_binary;           /* their columns have the types of a layout, and so do their results */
	struct gf_plan ranking;   /* has the first total's result as its one ordering column */
	struct gf_schema numbers; /* the types that sums of binary numbers have */
};

/* The state of --min or --max: the best field so far. */
struct gf_extreme {
	uint64_t word; /* its first ordering word, negated for --min; 0 until there is one */
	struct gf_best_field {
		uint64_t position; /* of its row, by gf_position_of */
		uint32_t size, room;
		uint8_t bytes[];
	} * field;
};

/* The state of --count and of --distinct is a uint64_t, and that of --sum and --mean a gf_sum. */
#define gf_total_state(total, record, type) ((type *)((record) - (size_t)(total)->distance))

static inline const struct gf_column *gf_total_column(
    const struct gf_totals *totals, const struct gf_total *total)
{
	return &totals->run->plan.columns[gf_first_value(&totals->run->plan) + total->value_column];
}

static inline bool gf_is_summed(enum gf_total_kind kind)
{
	return kind == GF_SUM || kind == GF_MEAN;
}

static inline bool gf_is_extreme(enum gf_total_kind kind)
{
	return kind == GF_MIN || kind == GF_MAX;
}

/* Call before the run's input is opened. */
GF_MUST_USE int gf_totals_parse(
    struct gf_totals *, struct gf_run *, const struct gf_topk_job *, struct gf_error *err);
/* Adds their columns to the run's plan, which has its keys. */
GF_MUST_USE int gf_totals_plan(struct gf_totals *, struct gf_run *, struct gf_error *err);
/* Whether a total may have a column of this name. */
bool gf_is_total_name(const struct gf_totals *, struct gf_text name);
GF_MUST_USE int gf_name_totals(const struct gf_totals *, struct gf_header *, struct gf_error *err);
void gf_totals_free(struct gf_totals *);

/* As for a gf_aggregate. Neither counts distinct values. */
GF_MUST_USE int gf_totals_update(
    const struct gf_totals *, struct gf_step *, struct gf_update, struct gf_error *err);
GF_MUST_USE int gf_totals_merge(
    const struct gf_totals *, uint8_t *record, const uint8_t *partial, struct gf_arena *, struct gf_error *err);

/* What a back end may keep of them, if anything; and adding that to a record. */
struct gf_totalling gf_totalling_for(const struct gf_totals *, uint64_t limit);
GF_MUST_USE int gf_totals_adopt(
    const struct gf_totals *, uint8_t *record, const uint8_t *states, struct gf_arena *, struct gf_error *err);

/* For gf_totals_plan: sets `ranking` and `numbers`. */
GF_MUST_USE int gf_plan_results(struct gf_totals *, struct gf_error *err);
/* Appends the results of a key's totals, which point to nothing. */
GF_MUST_USE int gf_append_results(
    const struct gf_totals *, const uint8_t *record, struct gf_buffer *, struct gf_error *err);
/* The word by which a key ranks. Returns false if only its results can tell. */
bool gf_quick_rank_word(const struct gf_totals *, const uint8_t *record, uint64_t *word);
/* The same from its results. Sets the span in them for the `ranking` plan, and returns false for a null. */
bool gf_rank_word(const struct gf_totals *, const uint8_t *results, struct gf_span *field, uint64_t *word);
/* Returns where the results end. */
const uint8_t *gf_skip_results(const struct gf_totals *, const uint8_t *results);
GF_MUST_USE int gf_print_results(
    const struct gf_totals *, struct gf_line *, const uint8_t *results, struct gf_error *err);
