/*
 * The matrix formats. A split fills the parts and leaves them to be published; a merge leaves the last of its
 * output to be written. All return 0, or -1 with err set.
 */
#pragma once

#include "tools/matrix/merge.h"

GF_MUST_USE int gf_split_dense(struct gf_split *, struct gf_error *err);
GF_MUST_USE int gf_merge_dense(struct gf_merge *, struct gf_error *err);

/* Without `shaped`, the grid's extents come from the input's .mtd file. */
GF_MUST_USE int gf_split_cells(struct gf_split *, bool shaped, struct gf_error *err);
GF_MUST_USE int gf_merge_cells(struct gf_merge *, struct gf_error *err);

/* Looks for the banner. Returns 1, 0 or -1. */
GF_MUST_USE int gf_is_market(struct gf_stream *, struct gf_error *err);
GF_MUST_USE int gf_split_market(struct gf_split *, struct gf_error *err);
GF_MUST_USE int gf_merge_market(struct gf_merge *, struct gf_error *err);

GF_MUST_USE int gf_split_numpy(struct gf_split *, struct gf_error *err);
GF_MUST_USE int gf_merge_numpy(struct gf_merge *, struct gf_error *err);

/* The grid has its extents. */
GF_MUST_USE int gf_split_raw(struct gf_split *, struct gf_error *err);
GF_MUST_USE int gf_merge_raw(struct gf_merge *, struct gf_error *err);
