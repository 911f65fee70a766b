/* Merges blocks of answers (engine/reorder.h) on all threads, each of which takes a range of origins. */
#pragma once

#include "engine/reorder.h"

/* Prints the answers of at least one block by origin; or if `into` is not NULL, adds them to that as one run.
 */
GF_MUST_USE int gf_merge_answers(const struct gf_answer_block *, size_t count, struct gf_run *,
    struct gf_reorder *into, struct gf_error *err);
