/* A path of JSON that no row has is probably misspelled, but that shows only at the end of the input. */
#pragma once

#include "engine/run.h"

/* Adds the paths that a batch has found. Any thread. */
void gf_note_seen(struct gf_run *, const struct gf_batch *);
/* Fails for an unseen key or group, and warns of any other unseen column. */
GF_MUST_USE int gf_report_unseen(struct gf_run *, struct gf_error *err);
