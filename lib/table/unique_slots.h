/*
 * Gives slots to the entries of a basic table in memory, on the guess that no key comes twice. They are the
 * slots that a back end's `place` gives, but need no list of keys beside the table, which is half again its
 * size.
 */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "row/slot.h"

/* So many slots after the table's own are used as scratch. */
#define GF_SPARE_SLOTS ((size_t)GF_MAX_DISTANCE * GF_BUCKET_SLOTS)

/*
 * `file` is the index's, in which the slots are zeros. `starts` has the offsets of some entries, ascending from
 * the first, for threads to start at. Stops with GF_STOPPED at a repeat, or at keys that crowd a bucket, which
 * are nearly sure to be repeats.
 */
GF_MUST_USE int gf_place_unique_keys(const struct gf_index *, uint8_t *file, const struct gf_u64s *starts,
    unsigned threads, struct gf_error *err);
