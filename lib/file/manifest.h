/* The manifest of a directory of rows, taken apart. */
#pragma once

#include "base/array.h"

struct gf_listed_part {
	const char *path; /* inside the directory */
	uint64_t rows, bytes;
};

/* What the first part's line says of them all. A directory of 0.1 has only NULLs here. */
struct gf_part_layout {
	const char *mode, *key, *format;
};

#define GF_LAYOUT_NAMES "\tmode\tkey\tformat"

/* Starts as zeros. Its strings lie in `text`. */
struct gf_manifest {
	struct gf_buffer text;
	struct GF_ARRAY(struct gf_listed_part) parts;
	struct gf_part_layout layout;
};

/* Refuses the directory of a matrix. */
GF_MUST_USE int gf_manifest_open(struct gf_manifest *, const char *directory, struct gf_error *err);
/* Accepts any state. */
void gf_manifest_free(struct gf_manifest *);

/* Starts as zeros. */
struct gf_path_list {
	struct GF_ARRAY(const char *) paths;
	struct gf_buffer text;
};

/* Has each directory of parts among the paths stand for its parts. If there is one, the result lies in the
 * list. */
GF_MUST_USE int gf_expand_directories(
    const char *const **paths, size_t *count, struct gf_path_list *, struct gf_error *err);
void gf_path_list_free(struct gf_path_list *);

/* Whether the path is a directory of parts. Returns 1, 0 or -1. */
GF_MUST_USE int gf_has_manifest(const char *path, struct gf_error *err);
