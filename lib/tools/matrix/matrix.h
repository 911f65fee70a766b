/* gpartition --matrix and --merge. Both return 0, or -1 with err set. */
#pragma once

#include "codec/codec.h"
#include "engine/job.h"

/* The options as they were typed; NULL or 0 if they were not given. */
struct gf_matrix_job {
	const char *format, *shape;
	uint64_t block_size;
	bool lenient, cells;
	bool force;
	struct gf_compression compression;
	uint64_t max_parts; /* from 1 to GF_MAX_PARTS */
};

GF_MUST_USE int gf_split_matrix(struct gf_job *, const struct gf_matrix_job *, struct gf_error *err);

/* Writes the matrix in `directory` to the job's output. */
GF_MUST_USE int gf_merge_matrix(struct gf_job *, const char *directory, struct gf_error *err);
