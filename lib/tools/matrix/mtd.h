/* The JSON file that tells Apache SystemDS how to read the file beside it. */
#pragma once

#include "base/buffer.h"
#include "row/plan.h"

#define GF_MTD_UNKNOWN UINT64_MAX

struct gf_mtd {
	uint64_t rows, columns, nonzeros; /* each may be unknown */
	bool cells;
	/* Dense text only. */
	bool header, cr_ends_lines;
	struct gf_dialect dialect;
};

/* Sets `path` to that of the .mtd beside this input, and returns whether there is one. */
bool gf_mtd_find(const char *input, char *path, size_t size);
/* Reads the file at `path`. What it leaves out is unknown, or as SystemDS presumes. */
GF_MUST_USE int gf_mtd_read(const char *path, struct gf_mtd *, struct gf_error *err);
GF_MUST_USE int gf_mtd_write(const struct gf_mtd *, struct gf_buffer *out, struct gf_error *err);
