/* The top of a Matrix Market file: its banner, its comments and its size line. */
#pragma once

#include "file/stream.h"
#include "tools/matrix/values.h"

struct gf_banner {
	bool is_array;
	const char *field; /* as parts spell it; equal fields have equal pointers */
	unsigned value_words;
	enum gf_symmetry symmetry;
	uint64_t rows, columns;
	uint64_t stored; /* the lines of entries or values that must follow */
	uint64_t lines;  /* the number of the size line */
	size_t size;     /* up to the end of that line */
};

/* Looks at the top, which is at most `most` bytes long, and consumes nothing. */
GF_MUST_USE int gf_banner_read(struct gf_stream *, uint64_t most, struct gf_banner *, struct gf_error *err);
/* Appends the top of a general matrix. */
GF_MUST_USE int gf_banner_write(const struct gf_banner *, struct gf_buffer *out, struct gf_error *err);
