/* NumPy's .npy files, versions 1 to 3: their headers, and their arrays as binary records. */
#pragma once

#include "format/format.h"

/* A dtype such as <f8. */
struct gf_dtype {
	char text[32];
	char kind;
	bool big_endian;
	uint32_t size;
};

/* Starts as zeros. */
struct gf_npy_header {
	struct gf_dtype dtype;   /* unless it is structured */
	struct gf_buffer fields; /* if it is: its LAYOUT */
	struct gf_buffer kinds;  /* the letter of each named field */
	bool fortran_order;
	unsigned dimensions; /* 1 or 2 */
	uint64_t rows, columns;
	size_t header_size;
};

/* Looks for the magic bytes. Returns 1, 0 or -1. */
GF_MUST_USE int gf_is_npy(struct gf_stream *, struct gf_error *err);
/* Consumes the header. */
GF_MUST_USE int gf_npy_read_header(struct gf_stream *, struct gf_npy_header *, struct gf_error *err);
/* Appends the header that NumPy writes for an array that is not structured. */
GF_MUST_USE int gf_npy_write_header(const struct gf_npy_header *, struct gf_buffer *out, struct gf_error *err);
void gf_npy_free(struct gf_npy_header *);

/* The members of gf_npy. An array in Fortran order is first read into bulk memory. */
int gf_npy_recognise(const struct gf_opening *, struct gf_error *err);
int gf_npy_read_head(const struct gf_opening *, struct gf_error *err);
int gf_npy_check_size(
    const struct gf_opening *, const char *name, uint64_t bytes, bool ended, struct gf_error *err);
