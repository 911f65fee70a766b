/* The body of a Matrix Market array: one value on each line, column after column. */
#pragma once

#include "tools/matrix/banner.h"
#include "tools/matrix/merge.h"

/*
 * Fills the parts, which exist. The reader is open. A triangle is kept in bulk memory until all of it is read.
 * If the input has too few values, that is left for the caller to report.
 */
GF_MUST_USE int gf_split_array(struct gf_split *, const struct gf_banner *, struct gf_error *err);

/* Joins a band of parts, for a gf_joining. */
GF_MUST_USE int gf_join_array(
    struct gf_merge *, struct gf_part_reader *, uint32_t count, unsigned value_words, struct gf_error *err);
