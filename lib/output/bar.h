/* The bars of --to=bars. A row starts with the length of its bar, as bytes that only the table reads. */
#pragma once

#include "output/line.h"

/* A number's first 18 digits, and the power of ten that it is below. Zeros stand for no bar. */
struct gf_bar {
	uint64_t zero; /* comes first, since a LF there would pass for the rest of the last row's line end */
	uint64_t digits;
	int64_t exponent;
};

/* Call before a row's first field. Text that is no number of this type above 0 gets no bar. Returns 0 or -1. */
GF_MUST_USE int gf_line_bar(
    struct gf_line *, struct gf_text value, enum gf_type, const struct gf_notation *, struct gf_error *err);

static inline bool gf_is_longer(struct gf_bar a, struct gf_bar b)
{
	return a.digits && b.digits && a.exponent != b.exponent ? a.exponent > b.exponent : a.digits > b.digits;
}

/* How many cells gf_draw_bar fills, wholly or in part. */
size_t gf_bar_cells(struct gf_bar, struct gf_bar longest, size_t cells);
/* Appends a bar, rounded down to an eighth of a cell, where the longest has so many cells. Returns 0 or -1. */
GF_MUST_USE int gf_draw_bar(
    struct gf_buffer *, struct gf_bar, struct gf_bar longest, size_t cells, struct gf_error *err);
