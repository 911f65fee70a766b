/*
 * --to=table and --to=bars: a stage of an output that lines up the rows which it is given (cells.h). It holds
 * back the first 1000, which decide the widths, and all rows that have bars, since any may have the longest.
 */
#pragma once

#include "file/output.h"
#include "output/cells.h"

struct gf_table_style {
	struct gf_dialect from; /* GF_CELL_DIALECT, or JSON */
	uint8_t terminator;     /* of JSON */
	bool has_bars;          /* each row starts with one (bar.h) */
	bool omits_header;
	const struct gf_notation *notation; /* must outlast the output */
};

/* Gives an open output the stage, in place of any that it has, before any row. Returns 0 or -1. */
GF_MUST_USE int gf_start_table(struct gf_output *, struct gf_table_style, struct gf_error *err);
/* For such an output, before any row: lines for the top, and a header or no bytes. Returns 0 or -1. */
GF_MUST_USE int gf_set_table_top(
    struct gf_output *, struct gf_text comments, struct gf_text header, struct gf_error *err);
