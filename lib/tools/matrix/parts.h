/* The part files of a matrix, in their staged directory. */
#pragma once

#include "engine/appender.h"
#include "tools/matrix/grid.h"

#define GF_MATRIX_COLUMNS "\trow0\tcol0\tnrows\tncols"

/* Starts as zeros, and must not move once it is open. */
struct gf_parts {
	struct gf_grid grid;
	uint64_t most;
	const char *extension;
	bool sparse; /* a part's rows in the manifest are its entries */
	struct gf_part_files files;
};

/* Appends some text that belongs to a part. */
struct gf_part_text {
	int (*write)(const void *context, uint32_t part, struct gf_buffer *out, struct gf_error *err);
	const void *context;
};

/* Refuses a grid that has too many parts. The message has no FILE:LINE. */
GF_MUST_USE int gf_parts_check_count(const struct gf_parts *, struct gf_error *err);
/* Creates those that the grid has gained, each with `top` unless that is NULL. Others may be being filled. */
GF_MUST_USE int gf_parts_create(struct gf_parts *, const struct gf_part_text *top, struct gf_error *err);

/* Once all are filled, and on all threads: puts text in front of each part; writes each one's .mtd file. */
GF_MUST_USE int gf_parts_prepend(struct gf_parts *, struct gf_part_text, struct gf_error *err);
GF_MUST_USE int gf_parts_describe(struct gf_parts *, struct gf_part_text, struct gf_error *err);

/* Finishes the files, writes the manifest and puts the directory in place. */
GF_MUST_USE int gf_parts_publish(struct gf_parts *, struct gf_error *err);
