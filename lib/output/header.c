#include "output/header.h"

#include "row/hash.h"

/* A slot of a hash table of the names so far, without which a million columns would take hours. */
struct gf_taken_name {
	uint32_t column; /* from 1; 0 in a free slot */
	uint32_t copies; /* how many suffixes have been tried for it */
};

/* The name's slot, or the free one where it would go. */
static struct gf_taken_name *slot_for(const struct gf_header *header, struct gf_text name)
{
	struct gf_name_room room;
	size_t at = gf_scale(gf_hash(gf_hasher_for(0), name.bytes, name.size), header->slot_count);

	while (header->taken[at].column &&
	    !gf_same_text(gf_column_name(&header->so_far, header->taken[at].column - 1, &room), name))
		at = (at + 1) % header->slot_count;
	return &header->taken[at];
}

/* Makes sure that one more name fits. */
static int grow_slots(struct gf_header *header, struct gf_error *err)
{
	struct gf_name_room room;
	uint32_t width = header->so_far.width;

	if (width && width < header->slot_count / 2)
		return 0;
	free(header->taken);
	header->slot_count = (size_t)width * 4 + 16;
	if (!(header->taken = gf_alloc(header->slot_count, sizeof *header->taken, err)))
		return -1;
	for (uint32_t i = 0; i < width; i++)
		slot_for(header, gf_column_name(&header->so_far, i, &room))->column = i + 1;
	return 0;
}

static int remember(struct gf_header *header, struct gf_text name, struct gf_error *err)
{
	struct gf_name_room room;

	if (grow_slots(header, err) || gf_schema_add_name(&header->so_far, name, err))
		return -1;
	uint32_t index = header->so_far.width++;

	slot_for(header, gf_column_name(&header->so_far, index, &room))->column = index + 1;
	return 0;
}

/* Its members' names are known only row by row. */
static int add_object(struct gf_header *header, struct gf_error *err)
{
	header->has_object = header->line.held.is_header = true;
	header->object_place = header->so_far.width;
	return remember(header, gf_text_of("c1"), err);
}

int gf_header_columns(struct gf_header *header, const struct gf_schema *schema, struct gf_error *err)
{
	struct gf_name_room room;
	bool written = gf_has_header_row(schema), is_first = header->so_far.width == 0;

	if (gf_format_of(schema->dialect)->has_members)
		return add_object(header, err);
	for (uint32_t i = 0; i < schema->width; i++) {
		struct gf_text name = gf_column_name(schema, i, &room);

		if (gf_line_hides(&header->line, schema, i))
			continue;
		if (gf_is_hidden(schema, i))
			header->so_far.hidden = schema->hidden;
		if (remember(header, name, err) || (!written && gf_line_text(&header->line, name, err)))
			return -1;
	}
	header->input_width = is_first ? header->so_far.width : header->input_width;
	/* Columns that are chosen each need their name. */
	size_t unwritten = header->line.projection ? 0 : schema->supplied;

	if (written &&
	    gf_line_row(&header->line, schema,
	        (struct gf_text){schema->header.data + unwritten, schema->header.size - unwritten}, err))
		return -1;
	header->line.held.input_width = header->input_width;
	return 0;
}

static int make_unique(struct gf_header *header, const char *prefix, struct gf_text stem,
    struct gf_buffer *name, struct gf_error *err)
{
	if (gf_buffer_printf(name, err, "%s", prefix ? prefix : "") ||
	    gf_buffer_append(name, stem.bytes, stem.size, err) || grow_slots(header, err))
		return -1;
	size_t size = name->size;
	struct gf_taken_name *first = slot_for(header, (struct gf_text){name->data, size});

	while (!header->has_object && slot_for(header, (struct gf_text){name->data, name->size})->column) {
		name->size = size;
		if (gf_buffer_printf(name, err, "_%u", ++first->copies + 1))
			return -1;
	}
	return remember(header, (struct gf_text){name->data, name->size}, err);
}

static int add_as_written(
    struct gf_header *header, const struct gf_schema *schema, uint32_t index, struct gf_error *err)
{
	struct gf_text row = {schema->header.data, schema->header.size};
	struct gf_name_room room;

	if (!gf_has_header_row(schema) || index >= schema->width)
		return gf_line_text(&header->line, gf_column_name(schema, index, &room), err);
	if (header->split != schema && gf_list_fields(schema, row, &header->fields, err))
		return -1;
	header->split = schema;
	return gf_line_cell(
	    &header->line, gf_cell_at(schema, index, row.bytes, header->fields.items[index]), err);
}

int gf_header_keep(
    struct gf_header *header, const struct gf_schema *schema, uint32_t index, struct gf_error *err)
{
	struct gf_name_room room;

	return remember(header, gf_column_name(schema, index, &room), err)
	    ? -1
	    : add_as_written(header, schema, index, err);
}

int gf_header_column(struct gf_header *header, const char *prefix, const struct gf_schema *schema,
    uint32_t index, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text stem = gf_column_name(schema, index, &room);
	struct gf_buffer name = {0};
	int failed = make_unique(header, prefix, stem, &name, err);

	if (!failed && name.size == stem.size)
		failed = add_as_written(header, schema, index, err);
	else if (!failed)
		failed = gf_line_text(&header->line, (struct gf_text){name.data, name.size}, err);
	gf_buffer_free(&name);
	return failed;
}

int gf_header_row(struct gf_header *header, const struct gf_schema *schema, struct gf_error *err)
{
	if (gf_format_of(schema->dialect)->has_members)
		return add_object(header, err);
	for (uint32_t index = 0; index < schema->width; index++)
		if (!gf_is_hidden(schema, index) && gf_header_column(header, NULL, schema, index, err))
			return -1;
	return 0;
}

int gf_header_name(struct gf_header *header, const char *prefix, struct gf_text name, struct gf_error *err)
{
	struct gf_buffer unique = {0};
	bool failed = make_unique(header, prefix, name, &unique, err) ||
	    gf_line_text(&header->line, (struct gf_text){unique.data, unique.size}, err);

	gf_buffer_free(&unique);
	return failed ? -1 : 0;
}

void gf_header_free(struct gf_header *header)
{
	gf_line_free(&header->line);
	gf_schema_free(&header->so_far);
	gf_array_free(&header->fields);
	free(header->taken);
	header->taken = NULL;
}
