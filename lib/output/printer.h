/*
 * The printer is compiled once for a pass, from the scope. It is one of a few loops, which print the rows of a
 * chunk without taking them apart again (loops.h), and says what a GPU can print in their place. Any row that
 * its loop cannot print goes through a gf_line, which defines the result.
 */
#pragma once

#include "output/clash.h"
#include "output/declared.h"
#include "output/line.h"
#include "output/scope.h"
#include "row/print.h"

enum gf_loop {
	GF_LOOP_LINE,          /* field by field, through a gf_line */
	GF_LOOP_ROW,           /* the row as it was read */
	GF_LOOP_FIELDS,        /* fields of the row and of the table, as they were read */
	GF_LOOP_PIECES,        /* the same with any text between them, each converted if need be */
	GF_LOOP_VALUES,        /* the row, and the table's row less its key */
	GF_LOOP_SPACED_VALUES, /* the same where the gaps between fields are wider than one byte */
	GF_LOOP_ID,            /* the row, and the table's ID after it or in place of its key */
};

enum gf_piece_source { GF_FROM_INPUT, GF_FROM_TABLE };

/* How a field is copied, if it needs no quoting or escape. Any other goes to the writer. */
enum gf_conversion { GF_AS_STORED, GF_AS_TEXT, GF_AS_STRING, GF_AS_VALUE, GF_BY_WRITER };

/* Literal text, such as a delimiter or a member's name, and then one field. */
struct gf_print_piece {
	struct gf_span literal;
	uint32_t place;        /* among the plan's columns, or in the table's row */
	uint16_t tag_distance; /* of a derived field's entry from the end of a packed row; otherwise 0 */
	uint8_t source, conversion;
	bool has_quotes;
	struct gf_cell cell; /* without its text */
};

/* What a join adds to each row. Its pointers must outlast the printer. */
struct gf_joined_table {
	const struct gf_schema *source, *stored; /* as the scope knows the table, and as its rows are kept */
	const struct gf_u32s *kept;              /* the source's columns that those have, or NULL for all */
	struct gf_span key;      /* the key's places there; of size 0 if rows cannot be cut so */
	bool adds_rest, adds_id; /* all but the key; or only the ID */
	bool replaces;
	const char *fill;
};

/* Starts as zeros. Once it is compiled, any number of threads may use it, each with its own line. */
struct gf_printer {
	enum gf_loop loop;
	struct gf_dialect to;
	const struct gf_plan *plan;
	struct gf_joined_table table;

	struct GF_ARRAY(struct gf_print_piece) pieces;
	struct gf_buffer literals;
	uint32_t table_width;         /* the places of a table's row up to the last that is printed */
	bool has_tags;                /* some piece has a `tag_distance` */
	struct gf_added_names *added; /* NULL unless a join adds members to the row's own object */
	bool extends_object;          /* the pieces are those, and not paths that are chosen from the result */
};

/* What there is to print. */
struct gf_print_job {
	const struct gf_scope *scope;
	const struct gf_projection *projection; /* the line's, or NULL */
	const struct gf_schema *input;
	const struct gf_joined_table *table; /* or NULL */
	struct gf_plan
	    *plan; /* with no value columns. It gets those that are printed, so the task must want fields */
	const struct gf_declared_names *declared;
};

/* Gives a printer that has only its loop for whole rows and `to` a better loop, if one fits. Returns 0 or -1.
 */
GF_MUST_USE int gf_compile_printer(struct gf_printer *, const struct gf_print_job *, struct gf_error *err);
/* The same printer for a back end, which may have no method for it. `fill` is what a miss gets, or NULL. */
struct gf_printing gf_printing_of(const struct gf_printer *, enum gf_wanted_rows, const struct gf_line *fill);
void gf_printer_free(struct gf_printer *);
