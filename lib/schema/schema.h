/* What rows look like: their dialect, their width, and their columns' names and binary types. */
#pragma once

#include "base/array.h"
#include "row/fields.h"

#define GF_MAX_RECORD_WIDTH (1u << 30)
#define GF_MAX_COLUMNS 10000000

struct gf_column_array GF_ARRAY(struct gf_column);

struct gf_derivation;

/* Starts as zeros. */
struct gf_schema {
	struct gf_dialect dialect;
	uint32_t width; /* columns in the first row; 0 if the input has no row */
	bool has_names;
	bool is_aligned;            /* for a message on a file whose columns have other numbers; not copied */
	struct gf_buffer header;    /* as it was read, without its line end; of JSON, the top of the input */
	uint32_t supplied;          /* how many bytes before that name the column of --row-names */
	enum gf_line_end line_end;  /* of the first row */
	struct gf_buffer comments;  /* above it, with their line ends, if they are to be printed; not copied */
	struct gf_buffer first_row; /* if it is no header, for advice; not copied */
	bool hides_fields;          /* it is a plain line that looks as if it should be split; not copied */
	struct gf_buffer names;
	struct gf_spans name_spans;
	struct gf_span hidden;   /* columns that have names but no numbers, and are printed only by name */
	struct gf_span unlisted; /* derived columns that are so too, and hide others of their names */
	const struct gf_derivation *derivation; /* or NULL; not copied (schema/derivation.h) */
	struct gf_buffer paths;                 /* of JSON: the gf_paths of its first columns */
	/* Binary records only. */
	uint32_t record_size;
	struct gf_column_array layout;
};

static inline bool gf_is_binary(const struct gf_schema *schema)
{
	return schema->dialect.format == GF_BINARY;
}

/* Whether the names came from a row, which `header` then holds. */
static inline bool gf_has_header_row(const struct gf_schema *schema)
{
	return schema->has_names && schema->dialect.format < GF_BINARY;
}

static inline bool gf_is_unlisted(const struct gf_schema *schema, uint32_t index)
{
	return index - schema->unlisted.start < schema->unlisted.size;
}

static inline bool gf_is_hidden(const struct gf_schema *schema, uint32_t index)
{
	return index - schema->hidden.start < schema->hidden.size || gf_is_unlisted(schema, index);
}

/* The number by which users know a column, from 1; and the other way round. */
static inline uint32_t gf_column_number(const struct gf_schema *schema, uint32_t index)
{
	return index + 1 - (index >= schema->hidden.start + schema->hidden.size ? schema->hidden.size : 0);
}

static inline uint32_t gf_column_index(const struct gf_schema *schema, uint32_t number)
{
	return number - 1 + (number > schema->hidden.start ? schema->hidden.size : 0);
}

/* The header, or else the first row of data if that is known. */
static inline const struct gf_buffer *gf_first_row(const struct gf_schema *schema)
{
	return gf_has_header_row(schema) ? &schema->header : &schema->first_row;
}

/* Whether that row is more likely a comment. A header of several columns may start with #, as VCF's does. */
static inline bool gf_starts_with_comment(const struct gf_schema *schema)
{
	const struct gf_buffer *first = gf_first_row(schema);

	return first->size && *first->data == '#' && (!schema->has_names || schema->width == 1);
}

#define GF_IF_COMMENT "the first row starts with #, so add --comment='#' if it is a comment"

bool gf_has_column(const struct gf_column_array *, uint32_t index);

static inline const struct gf_column *gf_layout_column(const struct gf_schema *schema, uint32_t index)
{
	return &schema->layout.items[index];
}

/* Room for the name of a column that has none of its own: c1, c2 and so on. */
struct gf_name_room {
	char text[16];
};

struct gf_text gf_column_name(const struct gf_schema *, uint32_t index, struct gf_name_room *);
/* Ignores ASCII case, and spaces at both ends. */
bool gf_names_alike(struct gf_text, struct gf_text);
bool gf_same_columns(const struct gf_schema *, const struct gf_schema *);

/* For advice: how to have quotes, which are ordinary text in this dialect, read as quoting. */
const char *gf_how_to_quote(struct gf_dialect);
/* Whether a field starts with a space and a quote; and the options that take that for quoting. */
bool gf_has_space_before_quote(struct gf_dialect, struct gf_text field);
const char *gf_space_options(struct gf_dialect);

/* Counts a text row's fields. */
uint32_t gf_count_fields(struct gf_dialect, const uint8_t *row, uint32_t size);
/* Its size without an empty last field and the delimiter before that, if it has more than `width` fields. */
uint32_t gf_size_before_trailing(struct gf_dialect, const uint8_t *row, uint32_t size, uint32_t width);
/* Appends a field without its quoting and escapes. The null of a dump has no text. */
GF_MUST_USE int gf_append_unquoted(
    struct gf_buffer *, struct gf_dialect, const uint8_t *field, size_t size, struct gf_error *err);

/* Takes the names and the width from a header in the schema's dialect. Stops one past GF_MAX_COLUMNS. */
GF_MUST_USE int gf_schema_set_header(
    struct gf_schema *, const uint8_t *row, uint32_t size, struct gf_error *err);
/* The same for a header that lacks the first column, which is named row. */
GF_MUST_USE int gf_schema_set_short_header(
    struct gf_schema *, const uint8_t *row, uint32_t size, struct gf_error *err);
/* Parses a LAYOUT such as id:u32,x4,f32be. A mistake is bad usage. */
GF_MUST_USE int gf_schema_set_layout(struct gf_schema *, const char *layout, struct gf_error *err);
/* Appends a LAYOUT that gf_schema_set_layout reads back as this binary schema. */
GF_MUST_USE int gf_schema_describe_layout(
    const struct gf_schema *, struct gf_buffer *out, struct gf_error *err);
/* Makes it that of an access log with so many fields, or 0 if there is no row. */
GF_MUST_USE int gf_schema_set_log(struct gf_schema *, uint32_t fields, struct gf_error *err);
/* Gives the next column this name. */
GF_MUST_USE int gf_schema_add_name(struct gf_schema *, struct gf_text name, struct gf_error *err);

GF_MUST_USE int gf_schema_copy(struct gf_schema *to, const struct gf_schema *from, struct gf_error *err);
void gf_schema_free(struct gf_schema *);

static inline struct gf_text gf_line_end_text(enum gf_line_end end)
{
	static const uint8_t spellings[][GF_LINE_END_ROOM] = {"\n", "\r\n", "\r", "", "\r\r\n"};

	return (struct gf_text){spellings[end], end == GF_CRCRLF ? 3 : 1 + (end == GF_CRLF)};
}
