/*
 * The loop that writes a chunk's rows again with their derived fields. It packs any row. Of those that stay
 * ordinary, it leaves the ones that need a writer to gf_write_derived_row, which defines the result.
 */
#pragma once

#include "row/program.h"
#include "schema/derivation.h"

/*
 * Appends the rows from `*row` up to `end` with their line ends, and sets their spans. It moves `*row` past
 * them, and stops early at one that it leaves, or once the buffer exceeds GF_LONGEST_CELL. Returns 0 or -1.
 */
GF_MUST_USE int gf_widen_rows(struct gf_buffer *, const struct gf_schema *, const struct gf_derived_rows *,
    struct gf_span *spans, uint32_t *row, uint32_t end, struct gf_error *err);
