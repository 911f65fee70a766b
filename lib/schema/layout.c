/* The LAYOUT of binary records, to a schema and back. */
#include "schema/schema.h"

static const char letters[] = "iufbx";

/* Reads a TYPE that runs to the next comma. Padding has the type GF_STR. Returns where it ends, or NULL. */
static const char *parse_type(const char *text, struct gf_column *column)
{
	static const uint8_t types[] = {GF_SIGNED, GF_UNSIGNED, GF_FLOAT, GF_BYTES, GF_STR};
	const char *letter = *text ? strchr(letters, *text) : NULL;
	char *end;

	if (!letter || !gf_is_digit((uint8_t)text[1]))
		return NULL;
	unsigned long size = strtoul(text + 1, &end, 10);

	column->type = types[letter - letters];
	if (column->type != GF_BYTES && column->type != GF_STR) {
		if (size != 32 && size != 64 && (column->type == GF_FLOAT || (size != 8 && size != 16)))
			return NULL;
		size /= 8;
		column->big_endian = strncmp(end, "be", 2) == 0;
		end += column->big_endian ? 2 : 0;
	}
	column->size = (uint32_t)size;
	return size && size <= GF_MAX_RECORD_WIDTH && (*end == ',' || !*end) ? end : NULL;
}

/* Reads the NAME and its colon, if there is one. Returns where the type starts, or NULL with err set. */
static const char *parse_name(const char *text, struct gf_buffer *name, struct gf_error *err)
{
	name->size = 0;
	for (const char *at = text; *at && *at != ','; at++) {
		if (*at == ':')
			return at + 1;
		at += at[0] == '\\' && at[1];
		if (gf_buffer_append(name, at, 1, err))
			return NULL;
	}
	name->size = 0;
	return text;
}

static const char *parse_column(
    struct gf_schema *schema, const char *text, struct gf_buffer *name, struct gf_error *err)
{
	struct gf_column column = {.index = schema->width, .offset = schema->record_size};
	const char *type = parse_name(text, name, err), *end = type ? parse_type(type, &column) : NULL;

	if (!end || column.size > GF_MAX_RECORD_WIDTH - schema->record_size) {
		gf_fail_usage(err,
		    "--binary: cannot use %s; a column is [NAME:]TYPE, with a type such as u8, i64, f32be, b16 or x4, "
		    "and a record is at most 1G",
		    gf_excerpt(text, strcspn(text, ",")).text);
		return NULL;
	}
	schema->record_size += column.size;
	if (column.type == GF_STR)
		return end;
	schema->width++;
	if (gf_array_push(&schema->layout, column, err))
		return NULL;
	return gf_schema_add_name(schema, (struct gf_text){name->data, name->size}, err) ? NULL : end;
}

int gf_schema_set_layout(struct gf_schema *schema, const char *layout, struct gf_error *err)
{
	struct gf_buffer name = {0};

	gf_schema_free(schema);
	schema->dialect.format = GF_BINARY;
	while ((layout = parse_column(schema, layout, &name, err)) && *layout)
		layout++;
	gf_buffer_free(&name);
	if (layout && schema->width == 0)
		return gf_fail_usage(err, "--binary: the layout has nothing but padding");
	return layout ? 0 : -1;
}

static int describe_column(
    const struct gf_schema *schema, uint32_t index, struct gf_buffer *out, struct gf_error *err)
{
	const struct gf_column *column = gf_layout_column(schema, index);
	struct gf_span name = schema->name_spans.items[index];

	for (uint32_t i = 0; i < name.size; i++) {
		char byte = (char)schema->names.data[name.start + i];

		if (gf_buffer_printf(out, err, "%s%c", strchr(",:\\", byte) ? "\\" : "", byte))
			return -1;
	}
	return gf_buffer_printf(out, err, "%s%c%u%s", name.size ? ":" : "", letters[column->type - GF_SIGNED],
	    column->type == GF_BYTES ? column->size : column->size * 8, column->big_endian ? "be" : "");
}

int gf_schema_describe_layout(const struct gf_schema *schema, struct gf_buffer *out, struct gf_error *err)
{
	uint32_t end = 0;

	for (uint32_t i = 0; i < schema->width; i++) {
		const struct gf_column *column = gf_layout_column(schema, i);

		if ((i && gf_buffer_printf(out, err, ",")) ||
		    (column->offset > end && gf_buffer_printf(out, err, "x%u,", column->offset - end)) ||
		    describe_column(schema, i, out, err))
			return -1;
		end = column->offset + column->size;
	}
	return end < schema->record_size ? gf_buffer_printf(out, err, ",x%u", schema->record_size - end) : 0;
}
