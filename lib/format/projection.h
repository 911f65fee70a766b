/* --columns. A line with a projection holds its fields back until the row ends, and then writes the chosen
 * ones. */
#pragma once

#include "format/format.h"

struct gf_chosen_column {
	uint32_t index; /* among the row's fields, from 0 */
	bool is_added; /* the index counts from the end of the input's fields, since rows may differ in width */
	bool is_open;  /* all later fields follow */
};

struct gf_projection GF_ARRAY(struct gf_chosen_column);

struct gf_held_field {
	enum { GF_HELD_CELL, GF_HELD_TEXT, GF_HELD_NUMBER, GF_HELD_FILL } kind;
	uint32_t size;
	union {
		struct gf_cell cell;
		size_t text_start;
		uint64_t number;
		const char *fill;
	};
};

/* Starts as zeros. */
struct gf_held_row {
	struct GF_ARRAY(struct gf_held_field) fields;
	struct gf_buffer text;
	uint32_t input_width; /* the fields that came before any was added, or 0 if that is not known yet */
};

/*
 * Finds a list's columns in the output that `lookup` describes, of which the first `input_width` are the
 * input's. With `lenient`, a name that is missing stands for an empty field.
 */
GF_MUST_USE int gf_find_projection(struct gf_projection *, const struct gf_columns *, const struct gf_lookup *,
    uint32_t input_width, bool lenient, struct gf_error *err);
/* Writes the chosen fields of the line's row, and forgets the others. */
GF_MUST_USE int gf_project(struct gf_line *, struct gf_error *err);
