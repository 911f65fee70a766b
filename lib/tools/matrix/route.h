/* Finds the parts of sparse entries with the back end's kernel for ranges, as --range does for rows. */
#pragma once

#include "tools/matrix/split.h"

/* Starts as zeros, and must not move once it is open. */
struct gf_routes {
	struct gf_route {
		struct gf_plan plan;
		struct gf_task task;
		struct gf_session *session; /* NULL if the axis is not cut */
		struct gf_u64s words;
		struct gf_u32s starts;
	} axes[2];
};

GF_MUST_USE int gf_routes_open(
    struct gf_routes *, struct gf_backend *, const struct gf_grid *, struct gf_error *err);
/* Sets the bands of the cutter's entries. Any number of threads at once. */
GF_MUST_USE int gf_route_entries(const struct gf_routes *, struct gf_cutter *, struct gf_error *err);
/* Accepts any state. */
void gf_routes_free(struct gf_routes *);
