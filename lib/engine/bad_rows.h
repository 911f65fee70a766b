/*
 * Which row fails a pass, and why; and the rows that are skipped instead. Each function is called by the thread
 * that has the step, and fails with -1 and err set.
 */
#pragma once

#include "base/error.h"
#include "row/bytes.h"

struct gf_pass;
struct gf_step;

/* The batch's first bad row, or if those are skipped its first doubt; or NULL. */
const struct gf_span *gf_first_fatal_row(const struct gf_step *);
/* Copies the bad rows, as they were read, to the step's buffer for --rejects. */
GF_MUST_USE int gf_set_aside_bad_rows(const struct gf_pass *, struct gf_step *, struct gf_error *err);

/* Has this row's or this byte's FILE:LINE put before the failure that has been set. Both return -1. */
int gf_blame_row(struct gf_step *, uint32_t row);
int gf_blame_byte(struct gf_step *, const uint8_t *byte);

/* For the commit. They fail if the run's first row looks like a header, or an input's last like a total. */
GF_MUST_USE int gf_check_first_step_row(struct gf_pass *, struct gf_step *, struct gf_error *err);
GF_MUST_USE int gf_check_last_step_row(struct gf_pass *, struct gf_step *, struct gf_error *err);
/* Fails if a document or --unnest has ended the chunk's rows at a fault. */
GF_MUST_USE int gf_check_conversion(const struct gf_step *, struct gf_error *err);

/* The pipeline's `failed`, for a pass and its step: says what is wrong with the row, and where it is. */
void gf_explain_failure(void *context, void *state, struct gf_error *err);
