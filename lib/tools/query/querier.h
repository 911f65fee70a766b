/* An open table and what is asked of it, as the files of ghash-query share them. */
#pragma once

#include "advice/join.h"
#include "engine/print.h"
#include "engine/reorder.h"
#include "format/listing.h"
#include "table/compare.h"
#include "tools/build/build.h"
#include "tools/query/query.h"

/* Stand-ins for a column's index. */
#define GF_ID_COLUMN 0xfffffff0u
#define GF_COUNT_COLUMN 0xfffffff1u
/* The origin of the input's end. Those of the table's unmatched rows count from it. */
#define GF_AFTER_INPUT ((uint64_t)1 << 63)

/* A TABLE that is read as rows. All of it lasts until the end, in case it has partitions. */
struct gf_first_file {
	struct gf_job job;
	struct gf_listing listing;
	struct gf_columns chosen, path_names; /* by --columns; and those of them that come from a path */
	struct gf_columns fields;             /* the querier's, borrowed */
	struct gf_table saved;                /* whose rows they are, if tests have to see those */
	struct gf_builder *builder;
	struct gf_partitioned parts;
};

struct gf_querier {
	struct gf_run run;
	const struct gf_query_job *options;
	struct gf_table table;
	struct gf_first_file first;
	struct gf_columns key_refs, field_refs;

	/* What a match adds to a row: these columns of the table, or with `other_values` all but its keys. */
	struct gf_column_array joined;
	bool other_values;

	struct gf_line fill;         /* those columns for a row without a match */
	uint8_t *matched;            /* --join=full and --diff: a bit for every second byte of the entries */
	struct gf_matching matching; /* but for `empty_limit`, which depends on the table's keys */
	bool drops_empty_keys;
	struct gf_buffer first_key; /* of the table */
	/* That are still to be tried in more spellings. It is read and set in the commit's turn. */
	uint32_t early_rows_left;
	uint64_t last_early_origin; /* once the input has gone to partitions */
	struct gf_diff *diff;
};

/* Opens the table, or makes it from rows, and refuses the options that do not go with what it was. */
GF_MUST_USE int gf_open_source(struct gf_querier *, struct gf_error *err);
void gf_close_source(struct gf_querier *);

/* One column of the table, by its index in the table's input or by a stand-in. */
GF_MUST_USE int gf_print_column(const struct gf_querier *, struct gf_line *, const struct gf_entry *,
    const struct gf_unpacked *, uint32_t index, struct gf_error *err);
/* What a match adds to a row. */
GF_MUST_USE int gf_print_joined(const struct gf_querier *, struct gf_line *, const struct gf_entry *,
    const struct gf_stored_row *, struct gf_unpacked *, struct gf_error *err);
/* The name of the joined column at this place, before any prefix or suffix. */
struct gf_text gf_joined_name(const struct gf_querier *, uint32_t place, struct gf_name_room *);
/* Declares the names that the query adds to its input's. */
GF_MUST_USE int gf_declare_joined(struct gf_querier *, struct gf_error *err);
/* Sets the querier's `fill` and, if `header` is not NULL, adds the joined columns' names to it. */
GF_MUST_USE int gf_describe_joined(struct gf_querier *, struct gf_header *, struct gf_error *err);

/* Fails if no row of a table of whole objects has some path of -f. */
GF_MUST_USE int gf_check_joined_paths(struct gf_querier *, struct gf_error *err);
/* After the last row: notes the paths of --columns that only rows of the table which were not printed have. */
GF_MUST_USE int gf_seek_chosen_paths(struct gf_querier *, struct gf_error *err);

GF_MUST_USE int gf_join_input(struct gf_querier *, struct gf_error *err);
/* The pass of that for a table of --each. */
GF_MUST_USE int gf_join_each(struct gf_querier *, struct gf_error *err);
/* For a table of --diff, once the input is open and the plan has its keys. */
GF_MUST_USE int gf_diff_input(struct gf_querier *, struct gf_error *err);

/* One thread's. Starts as zeros. */
struct gf_row_scratch {
	struct gf_comparer comparer;
	struct gf_line line;
};

/* Adds a row of the table, which nothing has matched, to the line. */
typedef int gf_unmatched_printer(struct gf_querier *, struct gf_line *, const struct gf_entry *,
    const struct gf_stored_row *, struct gf_row_scratch *, struct gf_error *err);

/* What to do with the input's rows once they have been probed. */
struct gf_probing {
	/* Its context is the querier. Its `work` only prints, and calls gf_start_answer for each row that it
	 * does. */
	struct gf_pass pass;
	/* Then sees the whole batch and the work's result, and returns the step's. An earlier row may fail
	 * here. */
	int (*check)(struct gf_querier *, struct gf_step *, int failed, struct gf_error *err);
	/* NULL, or for the rows whose entries are not marked in `matched`. */
	gf_unmatched_printer *print_unmatched;
	void (*forget)(struct gf_querier *); /* NULL, or frees what was kept for one table */
	struct gf_plan key_plan;             /* the run's, before the printer added columns to it */
};

/* Runs the pass and then prints the unmatched rows: for each partition in turn, if the table has any. */
GF_MUST_USE int gf_match_input(struct gf_querier *, const struct gf_probing *, struct gf_error *err);
/* For the work, before it prints anything for a row. A partition's answers have to be told apart. */
GF_MUST_USE int gf_start_spilled_answer(struct gf_step *, uint32_t row, struct gf_error *err);

GF_MUST_USE static inline int gf_start_answer(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	return GF_UNLIKELY(step->pass->source) ? gf_start_spilled_answer(step, row, err) : 0;
}

/* For the work, after a row: takes what the step has printed, so that many matches do not fill memory. */
GF_MUST_USE int gf_take_answers(struct gf_step *, struct gf_error *err);
/* The second step of the match. With `reorder`, rows go there, and one that cannot be printed sets *failed_at.
 */
GF_MUST_USE int gf_print_unmatched(struct gf_querier *, gf_unmatched_printer *, struct gf_reorder *reorder,
    const struct gf_partitioned *, uint64_t *failed_at, struct gf_error *err);
/* That of --join=full: the row's key in the input's layout, and then its values. */
gf_unmatched_printer gf_print_outer_row;

/* The byte of `matched` for the entry at this offset, and the bit in that. */
static inline uint8_t *gf_match_mark(const struct gf_querier *querier, uint64_t offset, uint8_t *bit)
{
	*bit = (uint8_t)(1 << offset / 2 % 8);
	return &querier->matched[offset / 16];
}

/* The commit of a join. No answer is written that may have come from a table that was written over. */
GF_MUST_USE int gf_vet_answers(void *context, struct gf_step *, struct gf_error *err);

/* Whether the types in -k go with a saved table: only :str does, on a column that has that type. */
bool gf_key_types_fit(const struct gf_querier *);
/* Once the input is open: refuses a key that is the whole row where a column was meant. */
GF_MUST_USE int gf_check_whole_row_key(const struct gf_querier *, struct gf_error *err);
/* Sets `matching` and what follows it, once the plan has its keys. */
GF_MUST_USE int gf_choose_matching(struct gf_querier *, struct gf_error *err);

struct gf_near_miss;

/* Says what would make the key match, and returns -1. */
int gf_fail_near_miss(const struct gf_querier *, const struct gf_near_miss *, struct gf_error *err);
/* Ends a step's work, whose result is `failed`. A near miss fails it, in place of any failure in a later row.
 */
GF_MUST_USE int gf_check_misses(struct gf_querier *, struct gf_step *, int failed, struct gf_error *err);
/* The rest of that, for each commit. */
GF_MUST_USE int gf_check_early_rows(struct gf_querier *, struct gf_step *, struct gf_error *err);
/* In the commit's turn, for input that goes to partitions: notes which of its rows are early. */
void gf_note_early_rows(struct gf_querier *, struct gf_step *);

/* Whether --dump and --get print rows as they were read, and nothing else. */
static inline bool gf_shows_whole_rows(const struct gf_querier *querier)
{
	return querier->table.shape.whole_rows && querier->table.spec.mode != GF_COMPACTING &&
	    !querier->options->fields;
}

GF_MUST_USE int gf_dump_table(struct gf_querier *, struct gf_error *err);
/* Returns 1 if some key was not found. */
GF_MUST_USE int gf_get_keys(struct gf_querier *, struct gf_error *err);
GF_MUST_USE int gf_print_info(struct gf_querier *, struct gf_error *err);

static inline struct gf_task gf_probe_task(struct gf_table *table, const struct gf_plan *plan)
{
	return (struct gf_task){
	    .kind = GF_TASK_PROBE, .plan = plan, .index = table->index, .blocks = &table->blocks};
}

static inline struct gf_join_form gf_join_form_of(const struct gf_querier *querier)
{
	const struct gf_query_job *options = querier->options;

	return (struct gf_join_form){options->join == GF_DIFF,
	    options->table_keys && strcmp(options->table_keys, querier->run.job->keys) != 0};
}
