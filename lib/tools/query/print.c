/* Prints a table's columns, in any order and any dialect. */
#include "tools/query/querier.h"

int gf_unpack(const struct gf_table *table, const struct gf_stored_row *row, struct gf_unpacked *into,
    struct gf_error *err)
{
	into->text.size = 0;
	if (gf_append_row(&into->text, row, err))
		return -1;
	into->fields = gf_list_fields(
	    &table->shape.stored, into->text.data, (uint32_t)into->text.size, &into->spans, &into->count, err);
	return into->fields ? 0 : -1;
}

void gf_unpacked_free(struct gf_unpacked *unpacked)
{
	gf_buffer_free(&unpacked->text);
	gf_buffer_free(&unpacked->spans);
}

int gf_blame(const char *subject, struct gf_error *err)
{
	struct gf_error cause = *err;

	err->status = GF_OK;
	return gf_fail(err, "%s: %s", subject, cause.message);
}

int gf_print_fill(
    const struct gf_querier *querier, struct gf_line *line, uint32_t binary_size, struct gf_error *err)
{
	const char *fill = querier->options->fill ? querier->options->fill : "";

	if (line->to.format != GF_BINARY)
		return gf_line_text(line, (struct gf_text){(const uint8_t *)fill, strlen(fill)}, err)
		    ? gf_blame("--fill", err)
		    : 0;
	if (gf_buffer_reserve(&line->out, binary_size, err))
		return -1;
	memset(line->out.data + line->out.size, 0, binary_size);
	line->out.size += binary_size;
	return 0;
}

int gf_print_column(const struct gf_querier *querier, struct gf_line *line, const struct gf_entry *entry,
    const struct gf_unpacked *row, uint32_t index, struct gf_error *err)
{
	const struct gf_table_shape *shape = &querier->table.shape;

	if (index == GF_ID_COLUMN || index == GF_COUNT_COLUMN)
		return gf_line_number(
		    line, index == GF_ID_COLUMN ? entry->id : entry->count, sizeof entry->id, err);
	if (index == GF_WHOLE_ROW)
		return gf_line_row(line, &shape->stored, row->text.data, (uint32_t)row->text.size, err);
	uint32_t place = gf_stored_place(shape, index);

	/* A ragged row may lack the column. */
	if (place >= row->count)
		return gf_print_fill(querier, line, 0, err);
	return gf_line_field(line, &shape->stored, place, row->text.data, row->fields[place], err);
}

int gf_print_joined(const struct gf_querier *querier, struct gf_line *line, const struct gf_entry *entry,
    const struct gf_stored_row *row, struct gf_unpacked *unpacked, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	bool needs_row = table->spec.mode != GF_COMPACTING || querier->options->decode;

	if (needs_row && gf_unpack(table, row, unpacked, err))
		return -1;
	for (uint32_t i = 0; i < gf_count_columns(&querier->joined); i++)
		if (gf_print_column(
		        querier, line, entry, unpacked, gf_column_at(&querier->joined, i)->index, err))
			return -1;
	for (uint32_t index = 0; querier->other_values && index < unpacked->count; index++)
		if (!gf_has_column(&table->shape.keys, index) &&
		    gf_print_column(querier, line, entry, unpacked, index, err))
			return -1;
	return 0;
}

/* A table of no bytes has seen no header, so only the options know its columns' names. */
static const struct gf_columns *refs_that_name(const struct gf_querier *querier)
{
	const struct gf_table_shape *shape = &querier->table.shape;

	if (querier->table.spec.schema.width)
		return NULL;
	if (querier->options->decode)
		return &shape->key_refs;
	return querier->options->fields ? &querier->field_refs : &shape->field_refs;
}

struct gf_text gf_joined_name(const struct gf_querier *querier, uint32_t place, struct gf_name_room *room)
{
	const struct gf_columns *refs = refs_that_name(querier);
	uint32_t index = gf_column_at(&querier->joined, place)->index;

	if (index == GF_ID_COLUMN || index == GF_COUNT_COLUMN) {
		const char *name = index == GF_ID_COLUMN ? "id" : "count";

		return (struct gf_text){(const uint8_t *)name, strlen(name)};
	}
	for (size_t i = 0, start = 0; refs && i < gf_ref_count(refs); i++) {
		const struct gf_column_ref *ref = gf_ref_at(refs, i);

		if (start == place && ref->first == 0)
			return gf_ref_name(refs, ref);
		start += ref->last - ref->first + 1;
	}
	return gf_column_name(&querier->table.spec.schema, index, room);
}

static int describe_by_name(
    struct gf_querier *querier, struct gf_header *header, uint32_t place, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text name = gf_joined_name(querier, place, &room);
	struct gf_buffer text = {0};
	bool failed = gf_print_fill(querier, &querier->fill, sizeof(uint64_t), err) ||
	    (header &&
	        (gf_buffer_printf(&text, err, "%.*s", (int)name.size, name.bytes) ||
	            gf_header_name(header, querier->options->prefix, (char *)text.data, err)));

	gf_buffer_free(&text);
	return failed ? -1 : 0;
}

static int describe_column(
    struct gf_querier *querier, struct gf_header *header, uint32_t index, struct gf_error *err)
{
	const struct gf_schema *schema = &querier->table.spec.schema;
	uint32_t size = gf_is_binary(schema) ? gf_layout_column(schema, index)->size : sizeof(uint64_t);

	if (gf_print_fill(querier, &querier->fill, size, err))
		return -1;
	return header ? gf_header_column(header, querier->options->prefix, schema, index, err) : 0;
}

/* A whole-row key stands for all the columns. */
static int describe_whole_row(struct gf_querier *querier, struct gf_header *header, struct gf_error *err)
{
	const struct gf_schema *schema = &querier->table.spec.schema;

	if (querier->fill.to.format == GF_BINARY)
		return gf_print_fill(querier, &querier->fill, schema->record_size, err);
	for (uint32_t index = 0; index < schema->width || index == 0; index++)
		if (describe_column(querier, header, index, err))
			return -1;
	return 0;
}

int gf_describe_joined(struct gf_querier *querier, struct gf_header *header, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;

	querier->fill.to = querier->run.to;
	for (uint32_t i = 0; i < gf_count_columns(&querier->joined); i++) {
		uint32_t index = gf_column_at(&querier->joined, i)->index;
		bool is_stored = index != GF_ID_COLUMN && index != GF_COUNT_COLUMN && table->spec.schema.width;

		if (index == GF_WHOLE_ROW ? describe_whole_row(querier, header, err)
		        : is_stored       ? describe_column(querier, header, index, err)
		                          : describe_by_name(querier, header, i, err))
			return -1;
	}
	for (uint32_t index = 0; querier->other_values && index < table->spec.schema.width; index++)
		if (!gf_has_column(&table->shape.keys, index) && describe_column(querier, header, index, err))
			return -1;
	return 0;
}
