/* Checks one back end's work against another's. */
#pragma once

#include "device/backend.h"

/*
 * Names the first thing that the task gives and that differs between two batches of one chunk, or is NULL.
 * `other` may have had the task's reduction, and `plain` must not.
 */
const char *gf_batch_difference(const struct gf_task *, const struct gf_chunk *, const struct gf_batch *plain,
    const struct gf_batch *other);

/* The same for all the keys that a back end hands over after it has totalled one chunk, as number 0. */
const char *gf_kept_difference(const struct gf_task *, const struct gf_chunk *, const struct gf_batch *plain,
    const struct gf_batch *other, struct gf_text keys);
