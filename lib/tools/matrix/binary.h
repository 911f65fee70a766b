/* Matrices whose values all have one size, which is what raw and NumPy files share. */
#pragma once

#include "tools/matrix/merge.h"

struct gf_binary_matrix {
	uint32_t value_size;
	size_t header_size;             /* already consumed */
	const char *shape_source;       /* what messages call it */
	const struct gf_part_text *top; /* or NULL */
};

/* The grid has its extents, and the input a layout of one value. */
GF_MUST_USE int gf_split_binary(struct gf_split *, const struct gf_binary_matrix *, struct gf_error *err);

/* Joins a band of parts, for a gf_joining. */
GF_MUST_USE int gf_join_binary(
    struct gf_merge *, struct gf_part_reader *, uint32_t count, uint64_t value_size, struct gf_error *err);
