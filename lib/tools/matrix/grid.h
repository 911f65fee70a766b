/* How a matrix is cut: into bands of rows and of columns, whose crossings are the parts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* The step of an axis that is not cut. */
#define GF_UNCUT UINT64_MAX

struct gf_axis {
	uint64_t extent, step;
};

/* Parts are numbered from 0, a band of rows at a time. */
struct gf_grid {
	struct gf_axis rows, columns;
	bool by_columns; /* the values are stored column after column */
};

/* There is always one, so that even a matrix without values leaves a part to merge. */
static inline uint64_t gf_band_count(struct gf_axis axis)
{
	return axis.extent ? (axis.extent - 1) / axis.step + 1 : 1;
}

static inline uint64_t gf_band_size(struct gf_axis axis, uint64_t band)
{
	uint64_t rest = axis.extent - band * axis.step;

	return rest < axis.step ? rest : axis.step;
}

/* A line is a row, or a column if the values are stored by columns. This axis runs along a line. */
static inline struct gf_axis gf_along(const struct gf_grid *grid)
{
	return grid->by_columns ? grid->rows : grid->columns;
}

static inline struct gf_axis gf_across(const struct gf_grid *grid)
{
	return grid->by_columns ? grid->columns : grid->rows;
}

uint32_t gf_part_at(const struct gf_grid *, uint64_t band_across, uint64_t band_along);

/* What a part covers. Its corner counts from 0. */
struct gf_tile {
	uint64_t row, column, rows, columns;
};

struct gf_tile gf_tile_of(const struct gf_grid *, uint32_t part);

/* Values that follow each other both in the matrix and in one part. */
struct gf_stretch {
	uint32_t part;
	uint64_t count;
	bool ends_part;
};

/* The stretch that starts at this place in the order of storage, and has at most `most` values. */
struct gf_stretch gf_stretch_at(const struct gf_grid *, uint64_t place, uint64_t most);

/* Sets the steps from a format such as BLOCK_WISE_M_N,2,3. Returns 0, 1 if no format has that name, or -1. */
GF_MUST_USE int gf_grid_set_format(
    struct gf_grid *, const char *format, uint64_t block_size, struct gf_error *err);
/* Sets the extents from ROWSxCOLUMNS. */
GF_MUST_USE int gf_grid_set_shape(struct gf_grid *, const char *shape, struct gf_error *err);
