/* Printing rows in order on all threads: those of a pass, and those that a command makes from what it holds. */
#pragma once

#include "engine/pass.h"
#include "output/loops.h"

/* Writes the line's rows now, so that a piece with very many does not fill memory. `ticket` may be NULL. */
GF_MUST_USE int gf_write_early(struct gf_run *, struct gf_line *, struct gf_ticket *, struct gf_error *err);

/* Adds a row to the step's output, in the run's dialect, without ending it. */
GF_MUST_USE int gf_step_print_row(struct gf_step *, uint32_t row, struct gf_error *err);

/* The same, with what `print` adds for each place among the plan's keys in place of that key. */
GF_MUST_USE int gf_step_print_replacing(struct gf_step *, uint32_t row,
    int (*print)(void *context, uint32_t place, struct gf_error *err), void *context, struct gf_error *err);

/* Listing rows first keeps the choice from being a branch that cannot be predicted. NULL with err set. */
GF_MUST_USE const uint32_t *gf_step_list(
    struct gf_step *, enum gf_wanted_rows, uint32_t *count, struct gf_error *err);
/* Prints those rows, unchanged but for --to and --columns. */
GF_MUST_USE int gf_step_print(struct gf_step *, enum gf_wanted_rows, struct gf_error *err);
GF_MUST_USE int gf_step_print_listed(
    struct gf_step *, const uint32_t *rows, uint32_t count, struct gf_error *err);

static inline struct gf_split_rows gf_step_rows(const struct gf_step *step)
{
	return (struct gf_split_rows){*step->chunk, step->batch.rows, step->batch.fields};
}

/* One piece of output that has no input behind it. */
struct gf_page {
	struct gf_line line;
	uint64_t rows;
	struct gf_ticket *ticket;
	max_align_t local[]; /* the command's; starts as zeros */
};

/* As for a gf_pipeline, whose states are pages here. It has a `take` or a `count`. */
struct gf_pages {
	struct gf_run *run;
	void *context;
	size_t local_size;
	uint64_t count;
	int (*take)(void *context, struct gf_page *, struct gf_error *err);
	int (*print)(void *context, struct gf_page *, struct gf_error *err);
	void (*close)(struct gf_page *);
	size_t longest_row; /* if that is known */
};

GF_MUST_USE int gf_print_pages(struct gf_pages, struct gf_error *err);
