/*
 * Takes apart the rows that were printed for a table. Commands print those as they print any others, in a
 * dialect that can hold every value, or as whole objects of JSON. One thread; a failure is -1 with err set.
 */
#pragma once

#include "format/members.h"
#include "output/scope.h"

/* Every line end and delimiter in a field is escaped, so rows can be found without knowing how they end. */
#define GF_CELL_DIALECT                                                                                        \
	((struct gf_dialect){                                                                                  \
	    .format = GF_DELIMITED, .delimiter = 0x1f, .backslash = true, .escapes_all_ends = true})

/* Starts as zeros, but for the first two. */
struct gf_cells {
	bool has_objects;
	uint8_t terminator;      /* of objects, which may have other line ends inside */
	struct gf_scope members; /* the columns, if rows are objects */
	bool name_has_backslash; /* so a name as it is written may look like another column */
	struct gf_buffer text;
	const uint8_t *data;    /* that text, or the row itself. GF_SLACK bytes follow each value */
	struct gf_spans values; /* there, for each column of the last row */
	bool is_visible;        /* they are all printable ASCII, so each byte takes one cell */
	struct gf_members listed;
};

/*
 * Takes the first row off `rows`, and sets the values. With `adds_columns` an object's new names become
 * columns, and otherwise their values are left out.
 */
GF_MUST_USE int gf_take_cells(struct gf_cells *, struct gf_text *rows, bool adds_columns, struct gf_error *err);
/* Sets the values to the names of the members. */
GF_MUST_USE int gf_take_member_names(struct gf_cells *, struct gf_error *err);
void gf_cells_free(struct gf_cells *);

static inline struct gf_text gf_cell_value(const struct gf_cells *cells, size_t column)
{
	struct gf_span value = cells->values.items[column];

	return (struct gf_text){cells->data + value.start, value.size};
}
