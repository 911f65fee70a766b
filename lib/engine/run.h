/* What every command has while it runs: its input, the plan for reading it, and its outputs. */
#pragma once

#include "engine/derive.h"
#include "engine/job.h"
#include "engine/reader.h"
#include "file/output.h"
#include "output/declared.h"
#include "output/header.h"
#include "output/printer.h"
#include "schema/plan.h"

struct gf_unnest_stage;

/* Starts as zeros, but for `job`. */
struct gf_run {
	struct gf_job *job;
	struct gf_reader reader;
	struct gf_plan plan;
	struct gf_unnest_stage *stages; /* of --unnest (engine/stages.h) */
	struct gf_where *where;         /* the job's that follow them */
	size_t stage_count, where_count;
	bool has_unnested_rows;
	struct gf_tests tests;
	struct gf_deriver deriver;
	bool stores_rows; /* or takes them apart by their bytes, so new columns must be ordinary ones. Set
	                     before opening */
	/* For a diff: the groups of --match stay hidden in stored rows; and all are stored, for --columns. */
	bool hides_groups, stores_groups;
	struct gf_dialect to; /* of the rows that it prints */
	struct gf_columns column_refs,
	    input_names; /* of --columns: all, and those names that the input must have */
	struct gf_columns
	    nested_names; /* of --columns too: paths that may lead into the input or an added member */
	const struct gf_columns
	    *stored_names; /* of the input, which the rows of an extended table have; or NULL */
	struct gf_declared_names added;
	struct gf_header header; /* has the scope, once the columns have had to be named */
	bool is_named;
	struct gf_projection projection;
	struct gf_printer printer;
	bool makes_rows; /* that are not the input's, as totals are. Set before the options are parsed */
	bool takes_only_columns; /* the command uses no whole row but to print it. Set before then too */
	bool picks_later;        /* it prints nothing, and calls gf_run_want for what it keeps. The same */
	bool cuts_rows; /* it prints only the columns that it names. Set before the dialect is chosen */
	bool is_stage;  /* of another run (stages.h) */
	struct gf_wanted wanted;
	bool sums_rows;                     /* so that a last row of totals would count twice */
	bool doubts_total_row;              /* at the end of an input (total_row.h) */
	struct gf_seen_paths seen, printed; /* atomic: of the input's paths, and of the projection's */
	struct gf_output output, rejects;
	const struct gf_output *saved_table; /* that is written besides those, or NULL */
	const char
	    *key_advice; /* for a key that does not parse, if the user has not chosen its type; or NULL */
	/* Optional. Called once the schema is known, and before the plan is started. */
	int (*before_plan)(struct gf_run *, struct gf_error *err);
	struct gf_zone *inherited_zone; /* the job's, if a table or a directory gave it */
};

/* Declares a name that the command will add. `prefix` may be NULL, and must outlast the run. */
GF_MUST_USE static inline int gf_run_will_add(
    struct gf_run *run, const char *prefix, struct gf_text stem, enum gf_name_form form, struct gf_error *err)
{
	return run->job->columns
	    ? gf_declare_name(&run->added, (struct gf_declared_name){prefix, stem, form}, err)
	    : 0;
}

/* Call once, before the input is opened, and after the command's own columns are in use or declared. */
GF_MUST_USE int gf_run_parse_options(struct gf_run *, struct gf_error *err);
/* Opens -o, or standard output, for rows. */
GF_MUST_USE int gf_run_open_output(struct gf_run *, struct gf_error *err);
/* Opens the job's input and any --rejects, and starts a plan that has only the tests. */
GF_MUST_USE int gf_run_open_input(struct gf_run *, struct gf_error *err);
/* The last part of that, for a reader that has its schema. */
GF_MUST_USE int gf_run_start_plan(struct gf_run *, struct gf_error *err);
/* gf_plan_add_list for the run's input. */
GF_MUST_USE int gf_run_add_columns(
    struct gf_run *, const struct gf_columns *, enum gf_role, bool ascending, struct gf_error *err);
/* Sets `to` for rows of this dialect. */
GF_MUST_USE int gf_run_choose_dialect(struct gf_run *, struct gf_dialect from, struct gf_error *err);

/* Gives a header all the columns that the output would have without --columns. A run calls it once. */
typedef int gf_column_namer(void *context, struct gf_header *, struct gf_error *err);

/* Finds the columns of --columns, if it is given, once `to` is set. `source` has the rows that are printed. */
GF_MUST_USE int gf_run_choose_columns(struct gf_run *, const struct gf_schema *source, const char *where,
    gf_column_namer *, void *context, struct gf_error *err);

/*
 * Compiles the printer, once the columns are chosen and the plan has its keys. Without this call it has only
 * its loop for whole rows. The plan may get value columns, whose fields the task must want. `table` may be
 * NULL.
 */
GF_MUST_USE int gf_run_compile_printer(
    struct gf_run *, const struct gf_joined_table *table, struct gf_error *err);

/* An empty line for the run's output. */
static inline struct gf_line gf_run_line(const struct gf_run *run)
{
	return gf_line_for(run->to, &run->projection);
}

/* Whether the input's rows are printed as they were read. */
bool gf_run_copies_rows(const struct gf_run *);
/* Whether they are printed under a header. */
static inline bool gf_run_prints_header(const struct gf_run *run)
{
	return gf_prints_header(&run->reader.schema, run->to) && !run->job->omits_header;
}

/* Writes the header, if rows of this schema are printed under one. */
GF_MUST_USE int gf_run_put_header(
    struct gf_run *, const struct gf_schema *, gf_column_namer *, void *context, struct gf_error *err);

/* Once all rows are counted: fails unless the input is fit to replace the outputs (guards.c). */
GF_MUST_USE int gf_run_check_guards(struct gf_run *, struct gf_error *err);

/* The part of that for input with no row and no header: fails if the run would replace anything. */
GF_MUST_USE int gf_run_accept_empty(struct gf_run *, struct gf_error *err);

/* Puts the outputs in place, and reports any rows that were skipped. */
GF_MUST_USE int gf_run_commit(struct gf_run *, struct gf_error *err);
/* Accepts any state. */
void gf_run_close(struct gf_run *);
