#include "format/line.h"

bool gf_dialect_passes(struct gf_dialect from, struct gf_dialect to)
{
	bool tabs_to_lines = from.format == GF_DELIMITED && to.format == GF_LINES;

	return (from.format == to.format || tabs_to_lines) && from.delimiter == to.delimiter &&
	    from.quotes == to.quotes && from.zero_terminated == to.zero_terminated;
}

/* Only a dialect without quotes can refuse a value, and no binary number has a byte that it would. */
bool gf_may_refuse(const struct gf_schema *from, struct gf_dialect to)
{
	bool has_text = !gf_is_binary(from);

	for (uint32_t i = 0; !has_text && i < from->width; i++)
		has_text = gf_layout_column(from, i)->type == GF_BYTES;
	return has_text && !to.quotes && !gf_dialect_passes(from->dialect, to);
}

uint8_t *gf_line_start_field(struct gf_line *line, size_t size, struct gf_error *err)
{
	if (gf_buffer_reserve(&line->out, size + 1, err))
		return NULL;
	line->out.data[line->out.size] = line->to.delimiter;
	line->out.size += line->started ? gf_format_of(line->to)->separator_size : 0;
	line->started = true;
	return line->out.data + line->out.size;
}

int gf_line_raw(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	uint8_t *out = gf_line_start_field(line, text.size, err);

	if (!out)
		return -1;
	gf_copy(out, text.bytes, text.size);
	line->out.size += text.size;
	return 0;
}

int gf_line_cell(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	if (!cell.schema)
		return gf_line_text(line, cell.text, err);
	if (cell.index == GF_WHOLE_ROW)
		return gf_line_row(line, cell.schema, cell.text, err);
	if (gf_dialect_passes(cell.schema->dialect, line->to))
		return gf_line_raw(line, cell.text, err);
	line->value.size = 0;
	if (gf_append_value(&line->value, cell, err))
		return -1;
	return gf_line_text(line, (struct gf_text){line->value.data, line->value.size}, err);
}

int gf_line_row(struct gf_line *line, const struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	const struct gf_format *format = gf_format_of(line->to);

	if (gf_dialect_passes(schema->dialect, line->to))
		return gf_line_raw(line, row, err);
	int added = format->convert_row ? format->convert_row(line, schema->dialect, row, err) : 0;

	if (added)
		return added < 0 ? -1 : 0;
	if (gf_list_fields(schema, row, &line->fields, err))
		return -1;
	for (uint32_t i = 0; i < line->fields.count; i++)
		if (gf_line_cell(line, gf_cell_at(schema, i, row.bytes, line->fields.items[i]), err))
			return -1;
	return 0;
}

int gf_line_label(struct gf_line *line, const char *name, uint64_t number, unsigned size, struct gf_error *err)
{
	if (name && gf_format_of(line->to)->is_text)
		return gf_line_text(line, gf_text_of(name), err);
	return gf_line_number(line, number, size, err);
}

int gf_line_finish(struct gf_line *line, enum gf_line_end end, struct gf_error *err)
{
	line->started = false;
	return gf_buffer_append(
	    &line->out, gf_line_end_text(end).bytes, gf_line_end_size_in(line->to, end), err);
}

void gf_line_free(struct gf_line *line)
{
	gf_buffer_free(&line->out);
	gf_array_free(&line->fields);
	gf_buffer_free(&line->value);
}
