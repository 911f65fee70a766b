/* Finds the parts of sparse entries with the back end's kernel for ranges, as --range does for rows. */
#ifndef GF_TOOLS_MATRIX_ROUTE_H
#define GF_TOOLS_MATRIX_ROUTE_H

#include "tools/matrix/split.h"

/* To the back end, this is a binary record. */
struct gf_nonzero {
	uint64_t index[2];    /* its row and its column, from 0 */
	uint32_t band[2];     /* along each of those; 0 until it is routed */
	struct gf_span value; /* in its chunk */
	uint64_t mirror;      /* the gf_symmetry that made it from the entry before it, if any */
};

/* Starts as zeros, and must not move once it is open. */
struct gf_routes {
	struct gf_backend *backend;
	struct gf_route {
		struct gf_plan plan;
		struct gf_task task;
		struct gf_buffer words, starts;
	} axes[2];
};

GF_MUST_USE int gf_routes_open(
    struct gf_routes *, struct gf_backend *, const struct gf_grid *, struct gf_error *err);
/* Sets the bands of the entries that are the cutter's items. Any number of threads at once. */
GF_MUST_USE int gf_route_entries(const struct gf_routes *, struct gf_cutter *, struct gf_error *err);
/* Accepts any state. */
void gf_routes_free(struct gf_routes *);

#endif
