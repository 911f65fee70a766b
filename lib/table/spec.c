#include "table/spec.h"

#include "row/parse.h"
#include "schema/paths.h"
#include "schema/zone.h"

/* The fixed part, as ghash(5) gives it. Strings follow. */
struct fixed {
	uint8_t mode, duplicates;
	uint8_t format, delimiter, line_end, thousands;
	uint16_t flags;
	uint32_t space, width, null_count;
};

/* The bytes after the first, of the delimiter and of the mark of --thousands. */
struct long_marks {
	uint64_t delimiter, thousands;
};

enum flag {
	KEYS_ONLY = 1,
	SKIP_EMPTY = 2,
	HEADER = 4,
	RAGGED = 8,
	KEEP_BLANK = 16,
	DECIMAL_COMMA = 32,
	QUOTES = 64,
	ZERO_TERMINATED = 128,
	EACH = 256,
	FIRST_ID = 512,
	BACKSLASH = 1024,
	SKIPS_SPACES = 2048,
	LONG_MARKS = 4096,
	UNKNOWN_FLAG = 8192,
};

const char *gf_mode_name(enum gf_mode mode)
{
	return mode == GF_BASIC ? "basic" : mode == GF_COMPACTING ? "compacting" : "multivalue";
}

/* Whether a reader of format 2 lacks the column's type, or would make other keys of it. It knows only UTC. */
static bool needs_format_3(const struct gf_column_ref *key, const char *zone)
{
	unsigned period = key->period;

	if (!gf_is_time_type(key->type))
		return key->type == GF_NET || key->type == GF_FOLD;
	if (key->type > GF_EPOCH_MS || period > GF_MINUTE || period == GF_QUARTER || period == GF_WEEK)
		return true;
	/* Without a zone, an instant and the periods of an epoch are those of UTC. */
	return *zone ? strcmp(zone, GF_UTC) != 0 : period && key->type < GF_EPOCH;
}

uint32_t gf_format_needed(const struct gf_table_spec *spec, const struct gf_columns *keys)
{
	struct gf_dialect dialect = spec->schema.dialect;
	bool is_rare = gf_is_rare(dialect) || spec->spelling.thousands > UINT8_MAX;

	/* A reader of format 2 splits a log by counting, and takes \b, \f and \v for letters. */
	if (dialect.format == GF_LOG || dialect.backslash)
		return 3;
	for (size_t i = 0; i < keys->refs.count; i++)
		if (keys->refs.items[i].type == GF_NET || needs_format_3(&keys->refs.items[i], spec->zone))
			return 3;
	return spec->each || spec->first_id || gf_is_walked(dialect) || is_rare ? 2 : 1;
}

/* A NUL follows each string, so that it can be used where it lies. */
static int put_bytes(struct gf_buffer *out, const void *bytes, size_t size, struct gf_error *err)
{
	uint32_t stored_size = (uint32_t)size;

	return gf_buffer_append(out, &stored_size, sizeof stored_size, err) ||
	    gf_buffer_append(out, bytes, size, err) || gf_buffer_append(out, "", 1, err);
}

static int put_string(struct gf_buffer *out, const char *text, struct gf_error *err)
{
	return put_bytes(out, text, text ? strlen(text) : 0, err);
}

static int put_columns(struct gf_buffer *out, const struct gf_schema *schema, struct gf_error *err)
{
	struct gf_buffer layout = {0};

	if (!gf_is_binary(schema))
		return put_bytes(
		    out, schema->header.data, gf_has_header_row(schema) ? schema->header.size : 0, err);
	bool failed =
	    gf_schema_describe_layout(schema, &layout, err) || put_bytes(out, layout.data, layout.size, err);

	gf_buffer_free(&layout);
	return failed;
}

/* Other options than the table's may have named paths of JSON. */
static uint32_t fields_in(const struct gf_schema *schema)
{
	return schema->paths.size ? schema->width > 0 : schema->width ? schema->width - schema->hidden.size : 0;
}

int gf_spec_encode(const struct gf_table_spec *spec, const struct gf_columns *keys, struct gf_buffer *out,
    struct gf_error *err)
{
	const struct gf_schema *schema = &spec->schema;
	struct long_marks marks = {schema->dialect.delimiter_rest, spec->spelling.thousands >> 8};
	struct fixed fixed = {(uint8_t)spec->mode, (uint8_t)spec->duplicates, schema->dialect.format,
	    schema->dialect.delimiter, (uint8_t)gf_storable_line_end(schema->line_end),
	    (uint8_t)spec->spelling.thousands,
	    (uint16_t)(spec->keys_only * KEYS_ONLY | spec->skip_empty * SKIP_EMPTY |
	        (spec->header && !gf_is_binary(schema)) * HEADER | spec->ragged * RAGGED |
	        spec->keep_blank * KEEP_BLANK | spec->spelling.decimal_comma * DECIMAL_COMMA |
	        schema->dialect.quotes * QUOTES | schema->dialect.zero_terminated * ZERO_TERMINATED |
	        spec->each * EACH | (spec->first_id != 0) * FIRST_ID | schema->dialect.backslash * BACKSLASH |
	        schema->dialect.skips_spaces * SKIPS_SPACES |
	        (marks.delimiter || marks.thousands) * LONG_MARKS),
	    spec->space, fields_in(schema), spec->spelling.null_count};
	bool failed = gf_buffer_append(out, &fixed, sizeof fixed, err) || put_string(out, spec->keys, err) ||
	    put_string(out, spec->fields, err) || put_columns(out, schema, err);

	for (uint32_t i = 0; !failed && i < fixed.null_count; i++)
		failed = put_string(out, spec->spelling.nulls[i], err);
	failed =
	    failed || (spec->first_id && gf_buffer_append(out, &spec->first_id, sizeof spec->first_id, err));
	failed = failed || (fixed.flags & LONG_MARKS && gf_buffer_append(out, &marks, sizeof marks, err));
	failed = failed ||
	    (gf_has_time(keys) && strcmp(spec->zone, GF_UTC) != 0 && put_string(out, spec->zone, err));
	return failed ? -1 : 0;
}

/* Takes a string off the front of `rest`. Returns NULL if there is none. */
static const char *take_string(struct gf_text *rest, uint32_t *size)
{
	const uint8_t *text = rest->bytes + sizeof *size;

	memcpy(size, rest->bytes, sizeof *size);
	if (rest->size <= sizeof *size + (size_t)*size || text[*size])
		return NULL;
	*rest = (struct gf_text){text + *size + 1, rest->size - sizeof *size - *size - 1};
	return (const char *)text;
}

static bool is_sound(const struct fixed *fixed)
{
	return fixed->mode <= GF_MULTIVALUE && fixed->duplicates <= GF_DUPLICATES_LAST &&
	    fixed->format <= GF_LOG && fixed->line_end <= GF_NUL && fixed->flags < UNKNOWN_FLAG &&
	    (fixed->mode == GF_COMPACTING || !(fixed->flags & (EACH | FIRST_ID))) &&
	    (fixed->format == GF_DELIMITED || !(fixed->flags & (BACKSLASH | SKIPS_SPACES))) &&
	    fixed->space >= GF_LEAST_SPACE && fixed->space <= GF_MOST_SPACE && fixed->width <= GF_MAX_COLUMNS &&
	    fixed->null_count <= GF_MAX_NULLS;
}

static int decode_schema(struct gf_schema *schema, const struct fixed *fixed, const char *columns,
    uint32_t size, struct gf_error *err)
{
	if (fixed->format == GF_BINARY)
		return gf_schema_set_layout(schema, columns, err);
	schema->dialect = (struct gf_dialect){fixed->format, fixed->delimiter, fixed->flags & QUOTES,
	    fixed->flags & ZERO_TERMINATED, fixed->flags & BACKSLASH, fixed->flags & SKIPS_SPACES,
	    .delimiter_rest = schema->dialect.delimiter_rest};
	schema->line_end = fixed->line_end;
	schema->width = fixed->width;
	if (fixed->format == GF_LOG)
		return gf_schema_set_log(schema, fixed->width, err);
	if (fixed->format == GF_JSON)
		return gf_schema_add_paths(schema, &(struct gf_columns){0}, err);
	return fixed->width && (fixed->flags & HEADER)
	    ? gf_schema_set_header(schema, (const uint8_t *)columns, size, err)
	    : 0;
}

static bool is_packed(uint64_t text, unsigned most)
{
	return text >> most * 8 == 0 && text >> gf_packed_size(text) * 8 == 0;
}

static bool decode_long_marks(struct gf_table_spec *spec, const struct fixed *fixed, struct gf_text *rest)
{
	struct long_marks marks;

	if (rest->size < sizeof marks)
		return false;
	memcpy(&marks, rest->bytes, sizeof marks);
	*rest = (struct gf_text){rest->bytes + sizeof marks, rest->size - sizeof marks};
	spec->schema.dialect.delimiter_rest = marks.delimiter;
	spec->spelling.thousands |= (uint32_t)marks.thousands << 8;
	return is_packed(marks.delimiter,
	           fixed->format == GF_DELIMITED && fixed->delimiter ? GF_LONGEST_DELIMITER - 1 : 0) &&
	    is_packed(marks.thousands, fixed->thousands ? 3 : 0);
}

static const char *decode_rest(
    struct gf_table_spec *spec, const struct fixed *fixed, struct gf_text rest, uint32_t *columns_size)
{
	size_t id_size = fixed->flags & FIRST_ID ? sizeof spec->first_id : 0;
	uint32_t size;

	if (!(spec->keys = take_string(&rest, &size)) || !(spec->fields = take_string(&rest, &size)))
		return NULL;
	spec->keys = *spec->keys ? spec->keys : NULL;
	spec->fields = *spec->fields ? spec->fields : NULL;
	const char *columns = take_string(&rest, columns_size);

	for (uint32_t i = 0; i < spec->spelling.null_count; i++)
		if (!(spec->spelling.nulls[i] = take_string(&rest, &size)) || size > GF_MAX_NULL_SIZE)
			return NULL;
	if (rest.size < id_size)
		return NULL;
	spec->first_id = id_size ? gf_load64(rest.bytes) : 0;
	rest = (struct gf_text){rest.bytes + id_size, rest.size - id_size};
	if (fixed->flags & LONG_MARKS && !decode_long_marks(spec, fixed, &rest))
		return NULL;
	if (!(spec->zone = rest.size ? take_string(&rest, &size) : GF_UTC))
		return NULL;
	return spec->first_id > GF_LARGEST_FIRST_ID || (spec->each && !spec->keys) ? NULL : columns;
}

int gf_spec_decode(struct gf_table_spec *spec, const uint8_t *bytes, size_t size, struct gf_error *err)
{
	struct fixed fixed;
	const char *columns = NULL;
	uint32_t columns_size;

	memcpy(&fixed, bytes, sizeof fixed);
	*spec = (struct gf_table_spec){.mode = fixed.mode,
	    .duplicates = fixed.duplicates,
	    .space = fixed.space,
	    .keys_only = fixed.flags & KEYS_ONLY,
	    .skip_empty = fixed.flags & SKIP_EMPTY,
	    .each = fixed.flags & EACH,
	    .header = fixed.flags & HEADER,
	    .ragged = fixed.flags & RAGGED,
	    .keep_blank = fixed.flags & KEEP_BLANK,
	    .spelling = {.decimal_comma = fixed.flags & DECIMAL_COMMA,
	        .thousands = fixed.thousands,
	        .null_count = fixed.null_count}};
	if (size >= sizeof fixed && is_sound(&fixed))
		columns = decode_rest(
		    spec, &fixed, (struct gf_text){bytes + sizeof fixed, size - sizeof fixed}, &columns_size);
	if (!columns)
		return gf_fail(err, "its description is not valid");
	return decode_schema(&spec->schema, &fixed, columns, columns_size, err);
}
