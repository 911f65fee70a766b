/* What every command has while it runs: its input, the plan for reading it, and its outputs. */
#pragma once

#include "engine/job.h"
#include "engine/reader.h"
#include "file/output.h"
#include "format/header.h"
#include "schema/plan.h"

/* Starts as zeros, but for `job`. */
struct gf_run {
	struct gf_job *job;
	struct gf_reader reader;
	struct gf_plan plan;
	struct gf_dialect to; /* of the rows that it prints */
	struct gf_output output, rejects;
};

/* Opens -o, or standard output, for rows. */
GF_MUST_USE int gf_run_open_output(struct gf_run *, struct gf_error *err);
/* Opens the job's input and any --rejects, and starts a plan that has no columns. */
GF_MUST_USE int gf_run_open_input(struct gf_run *, struct gf_error *err);
/* gf_plan_add_list for the run's input. */
GF_MUST_USE int gf_run_add_columns(
    struct gf_run *, const struct gf_columns *, enum gf_role, bool ascending, struct gf_error *err);
/* Sets `to` for rows of this dialect. */
GF_MUST_USE int gf_run_choose_dialect(struct gf_run *, struct gf_dialect from, struct gf_error *err);

/* Whether the input's rows are printed as they were read. */
bool gf_run_copies_rows(const struct gf_run *);
/* Ends the header and writes it. */
GF_MUST_USE int gf_run_put_header(struct gf_run *, struct gf_header *, enum gf_line_end, struct gf_error *err);

/* Puts the outputs in place, and reports any rows that were skipped. */
GF_MUST_USE int gf_run_commit(struct gf_run *, struct gf_error *err);
/* Accepts any state. */
void gf_run_close(struct gf_run *);
