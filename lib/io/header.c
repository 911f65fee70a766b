#include "io/header.h"

static int remember(struct gf_header *header, struct gf_text name, struct gf_error *err)
{
	header->so_far.width++;
	return gf_schema_add_name(&header->so_far, name, err);
}

int gf_header_columns(struct gf_header *header, const struct gf_schema *schema, struct gf_error *err)
{
	struct gf_name_room room;
	bool written = schema->has_names && !gf_is_binary(schema);

	for (uint32_t i = 0; i < schema->width; i++) {
		struct gf_text name = gf_column_name(schema, i, &room);

		if (remember(header, name, err) || (!written && gf_line_text(&header->line, name, err)))
			return -1;
	}
	return written
	    ? gf_line_row(&header->line, schema, schema->header.data, (uint32_t)schema->header.size, err)
	    : 0;
}

static bool is_taken(const struct gf_header *header, const struct gf_buffer *name)
{
	struct gf_name_room room;

	for (uint32_t i = 0; i < header->so_far.width; i++)
		if (gf_same_text(
		        gf_column_name(&header->so_far, i, &room), (struct gf_text){name->data, name->size}))
			return true;
	return false;
}

static int make_unique(struct gf_header *header, const char *prefix, struct gf_text stem,
    struct gf_buffer *name, struct gf_error *err)
{
	if (gf_buffer_printf(name, err, "%s", prefix ? prefix : "") ||
	    gf_buffer_append(name, stem.bytes, stem.size, err))
		return -1;
	size_t size = name->size;

	for (unsigned copy = 2; is_taken(header, name); copy++) {
		name->size = size;
		if (gf_buffer_printf(name, err, "_%u", copy))
			return -1;
	}
	return remember(header, (struct gf_text){name->data, name->size}, err);
}

static int add_as_written(
    struct gf_header *header, const struct gf_schema *schema, uint32_t index, struct gf_error *err)
{
	uint32_t count;
	const struct gf_span *fields = gf_list_fields(
	    schema, schema->header.data, (uint32_t)schema->header.size, &header->line.spans, &count, err);

	return fields ? gf_line_field(&header->line, schema, index, schema->header.data, fields[index], err)
	              : -1;
}

int gf_header_column(struct gf_header *header, const char *prefix, const struct gf_schema *schema,
    uint32_t index, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text stem = gf_column_name(schema, index, &room);
	struct gf_buffer name = {0};
	int failed = make_unique(header, prefix, stem, &name, err);

	if (!failed && name.size == stem.size && schema->has_names && !gf_is_binary(schema) &&
	    index < schema->width)
		failed = add_as_written(header, schema, index, err);
	else if (!failed)
		failed = gf_line_text(&header->line, (struct gf_text){name.data, name.size}, err);
	gf_buffer_free(&name);
	return failed;
}

int gf_header_name(struct gf_header *header, const char *prefix, const char *name, struct gf_error *err)
{
	struct gf_buffer unique = {0};
	bool failed =
	    make_unique(header, prefix, (struct gf_text){(const uint8_t *)name, strlen(name)}, &unique, err) ||
	    gf_line_text(&header->line, (struct gf_text){unique.data, unique.size}, err);

	gf_buffer_free(&unique);
	return failed ? -1 : 0;
}

void gf_header_free(struct gf_header *header)
{
	gf_line_free(&header->line);
	gf_schema_free(&header->so_far);
}
