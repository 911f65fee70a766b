/* What the name given to -o says about the rows in it. */
#pragma once

#include "engine/job.h"
#include "file/output.h"

/*
 * Opens -o or standard output, compressed as its name says. A name of a format that we do not write is refused,
 * unless it is `also_written`, a suffix or NULL.
 */
GF_MUST_USE int gf_open_row_output(
    struct gf_output *, const struct gf_job *, const char *also_written, struct gf_error *err);
GF_MUST_USE int gf_open_rejects(struct gf_output *, const struct gf_job *, struct gf_error *err);

/* Whether the name is that of another format than rows with this extension have. */
bool gf_output_name_misleads(const struct gf_job *, const char *extension);
/* Warns if so. `takes_to` says whether this command could convert them itself. */
void gf_warn_of_output_name(const struct gf_job *, const char *extension, bool takes_to);
