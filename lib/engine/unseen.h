/* A path of JSON that no row has is probably misspelled, but that shows only at the end of the input. */
#pragma once

#include "engine/run.h"

/* Adds the paths that a batch has found. Any thread. */
void gf_note_seen(struct gf_run *, const struct gf_batch *);
/* Fails for an unseen key or group, and warns of any other unseen column but those of --columns. */
GF_MUST_USE int gf_report_unseen(struct gf_run *, struct gf_error *err);
/* Warns of those, once all rows are printed, since a member may be one that was added. */
void gf_report_unprinted(const struct gf_run *);
