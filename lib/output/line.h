/* Builds a row of output from fields of any dialect or binary type. */
#pragma once

#include "output/projection.h"

/* Starts as zeros, but for the first two. Rows are appended to `out`. A failure's message has no FILE:LINE. */
struct gf_line {
	struct gf_dialect to;
	const struct gf_projection
	    *projection; /* or NULL; with one, a cell's bytes must last until its row ends */
	struct gf_held_row held;
	struct gf_buffer out;
	bool quotes_end_mark;
	bool started;         /* the next field needs a delimiter */
	uint32_t unsafe_size; /* of the last field, if it would run into one */
	struct gf_spans fields, replaced_fields;
	struct gf_members members;
	struct gf_buffer value;
	struct gf_buffer shown; /* an object less its hidden members */
};

/* An empty line. It takes the projection if its fields must be chosen or named. */
static inline struct gf_line gf_line_for(struct gf_dialect to, const struct gf_projection *projection)
{
	return (struct gf_line){.to = to,
	    .projection = projection->is_chosen || gf_format_of(to)->has_members ? projection : NULL,
	    .quotes_end_mark = projection->quotes_end_mark};
}

/* Whether fields can be copied as they are stored. */
GF_HD bool gf_dialect_passes(struct gf_dialect from, struct gf_dialect to)
{
	bool tabs_to_lines = from.format == GF_DELIMITED && to.format == GF_LINES;

	return (from.format == to.format || tabs_to_lines) && gf_same_splitting(from, to) &&
	    from.zero_terminated == to.zero_terminated && from.escapes_all_ends == to.escapes_all_ends;
}

/* Whether a new field can be stored as any other: quotes hold any value, and only JSON tells its kind. */
static inline bool gf_converts_whole(struct gf_dialect from, struct gf_dialect to)
{
	return gf_dialect_passes(from, to) ||
	    (gf_quotes_hide_ends(from) && !gf_is_rare(from) && to.format == GF_DELIMITED);
}

/* Whether a long delimiter after this field would be found too early, as :: is after a colon. */
static inline bool gf_runs_into_delimiter(struct gf_dialect dialect, struct gf_text field)
{
	uint64_t delimiter = gf_packed_delimiter(dialect), end = 0;

	for (unsigned size = gf_delimiter_size(dialect), own = 1; own < size && own <= field.size; own++) {
		end = end << 8 | field.bytes[field.size - own];
		if (((end | delimiter << own * 8) ^ delimiter) << (64 - size * 8) == 0)
			return true;
	}
	return false;
}

/* Copies each field of a row in a rare dialect as it is stored, after the delimiter of `to`. Returns the end.
 */
uint8_t *gf_copy_fields(
    uint8_t *out, struct gf_dialect from, struct gf_text row, struct gf_dialect to, uint32_t *count);

/* Puts "" before a row that is nothing but delimiters. Returns its new end. */
static inline uint8_t *gf_mark_empty_row(uint8_t *start, uint8_t *end)
{
	memmove(start + 2, start, (size_t)(end - start));
	start[0] = start[1] = '"';
	return end + 2;
}

/* Whether some value of such rows may be one that this dialect cannot hold. */
bool gf_may_refuse(const struct gf_schema *from, struct gf_dialect to);

/* Whether rows of this schema are printed under a header. */
static inline bool gf_prints_header(const struct gf_schema *from, struct gf_dialect to)
{
	return from->has_names && gf_format_of(to)->is_text && !gf_format_of(to)->names_itself;
}

static inline bool gf_writes_text(struct gf_dialect to)
{
	return gf_format_of(to)->is_text;
}

/* Whether gf_line_number writes plain digits, after one byte or in a field's place. */
static inline bool gf_writes_digits(struct gf_dialect to)
{
	return gf_format_of(to)->is_text && !gf_format_of(to)->names_itself && !gf_is_digit(to.delimiter) &&
	    !to.delimiter_rest;
}

/* Whether a column of the row that is being added is left out. Hidden ones are held only to be chosen by name.
 */
static inline bool gf_line_hides(const struct gf_line *line, const struct gf_schema *schema, uint32_t index)
{
	return gf_is_hidden(schema, index) &&
	    !(line->projection && line->projection->is_chosen && line->held.fields.count == index);
}

static inline size_t gf_line_end_size_in(struct gf_dialect to, enum gf_line_end end)
{
	return gf_format_of(to)->is_text ? gf_line_end_text(end).size : 0;
}

/* Makes room for a field, and writes any delimiter before it. Returns where it goes, or NULL with err set. */
GF_MUST_USE uint8_t *gf_line_start_field(struct gf_line *, size_t size, struct gf_error *err);

/* Each of these adds to the current row. */
GF_MUST_USE int gf_line_row(
    struct gf_line *, const struct gf_schema *, struct gf_text row, struct gf_error *err);
/* The same, field by field. */
GF_MUST_USE int gf_line_each_field(
    struct gf_line *, const struct gf_schema *, struct gf_text row, struct gf_error *err);
GF_MUST_USE int gf_line_cell(struct gf_line *, struct gf_cell, struct gf_error *err);
/* The same by way of its value, whatever its dialect. Not with a projection. */
GF_MUST_USE int gf_line_value(struct gf_line *, struct gf_cell, struct gf_error *err);
/* What gf_split_members lists. Only with a projection. `prefix` may be NULL. */
GF_MUST_USE int gf_line_members(struct gf_line *, const struct gf_schema *, struct gf_text row,
    uint32_t left_out, const char *prefix, struct gf_error *err);
/* The unfinished row of another line, whose dialect and projection are the same, and which has only fills. */
GF_MUST_USE int gf_line_extend(struct gf_line *, const struct gf_line *fills, struct gf_error *err);
/* A null: in text a fill without --fill, or in binary this cell. */
GF_MUST_USE int gf_line_null(struct gf_line *, struct gf_cell, struct gf_error *err);
/* Bytes that are already in the output's dialect. Not with a projection. */
GF_MUST_USE int gf_line_raw(struct gf_line *, struct gf_text, struct gf_error *err);
/* A name if there is one and the format has room for it, and otherwise the number that stands for it. */
GF_MUST_USE int gf_line_label(
    struct gf_line *, const char *name, uint64_t number, unsigned size, struct gf_error *err);

/* Text that has no quoting. */
GF_MUST_USE int gf_line_text(struct gf_line *, struct gf_text, struct gf_error *err);
/* Text that is a number, or an infinity. */
GF_MUST_USE int gf_line_decimal(struct gf_line *, struct gf_text, struct gf_error *err);
/* In decimal, or in binary as `size` bytes. */
GF_MUST_USE int gf_line_number(struct gf_line *, uint64_t number, unsigned size, struct gf_error *err);
/* A field without a value: the text of --fill, which may be NULL, or in binary `size` zeros. */
GF_MUST_USE int gf_line_fill(struct gf_line *, const char *fill, uint32_t size, struct gf_error *err);
/* A row of this schema with the keys in these columns, and otherwise filled. A key may lack its bytes. */
GF_MUST_USE int gf_line_keys(struct gf_line *, const struct gf_schema *, const struct gf_column *,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err);

/* Writes "" if the row that starts at this place in `out` was cut down to nothing, and the dialect has quotes.
 */
GF_MUST_USE int gf_line_keep_visible(struct gf_line *, size_t start, struct gf_error *err);
GF_MUST_USE int gf_line_mark_if_empty(struct gf_line *, size_t start, struct gf_error *err);

/* As gf_line_keep_visible, for any number of empty fields, which would be read as a blank line. */
GF_MUST_USE static inline int gf_line_mark_empty_row(struct gf_line *line, size_t start, struct gf_error *error)
{
	if (GF_LIKELY(start < line->out.size && line->out.data[start] != line->to.delimiter))
		return 0;
	return gf_line_mark_if_empty(line, start, error);
}

/* Quotes a row that is only \., which PostgreSQL takes for the end of the data, if the line is to do so. */
GF_MUST_USE int gf_line_quote_end_mark(struct gf_line *, struct gf_error *err);

/* Ends the row. Binary output has no line end. */
GF_MUST_USE int gf_line_finish(struct gf_line *, enum gf_line_end, struct gf_error *err);
void gf_line_free(struct gf_line *);
