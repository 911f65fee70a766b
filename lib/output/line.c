#include "output/line.h"

#include "output/derived.h"

/* Only JSON and a dialect without quotes can refuse a value, and no binary number has a byte that they would.
 */
bool gf_may_refuse(const struct gf_schema *from, struct gf_dialect to)
{
	bool has_text = !gf_is_binary(from);

	for (uint32_t i = 0; !has_text && i < from->width; i++)
		has_text = gf_layout_column(from, i)->type == GF_BYTES;
	return has_text && !gf_quotes_hide_ends(to) && !to.backslash &&
	    (gf_has_packed_rows(from) || !gf_dialect_passes(from->dialect, to));
}

uint8_t *gf_copy_fields(
    uint8_t *out, struct gf_dialect from, struct gf_text row, struct gf_dialect to, uint32_t *count)
{
	struct gf_fields walk = gf_fields_of(row.bytes, (struct gf_span){0, (uint32_t)row.size});
	uint64_t delimiter = gf_packed_delimiter(to);
	unsigned size = gf_delimiter_size(to);

	for (*count = 0; !walk.done; ++*count) {
		struct gf_span field = gf_take_rare_field(from, &walk);

		gf_store64(out, delimiter);
		out = gf_copy_loosely(out + size, row.bytes + field.start, field.size);
	}
	return out;
}

GF_HD_COLD uint8_t *start_after_long_delimiter(struct gf_line *line, size_t size, struct gf_error *err)
{
	struct gf_buffer *out = &line->out;

	if (line->unsafe_size) {
		gf_fail(err, "the value %s would run into the delimiter after it; use --to=csv",
		    gf_excerpt(out->data + out->size - line->unsafe_size, line->unsafe_size).text);
		return NULL;
	}
	if (gf_buffer_reserve(out, size + GF_LONGEST_DELIMITER, err))
		return NULL;
	gf_store64(out->data + out->size, gf_packed_delimiter(line->to));
	out->size += gf_delimiter_size(line->to);
	return out->data + out->size;
}

uint8_t *gf_line_start_field(struct gf_line *line, size_t size, struct gf_error *err)
{
	if (GF_UNLIKELY(line->to.delimiter_rest)) {
		if (line->started)
			return start_after_long_delimiter(line, size, err);
		line->unsafe_size = 0;
	}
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

/* A stored field may have been safe only at the end of its row. */
GF_HD_COLD void note_last_field(struct gf_line *line, struct gf_text text)
{
	struct gf_fields walk = gf_fields_of(text.bytes, (struct gf_span){0, (uint32_t)text.size});
	struct gf_span last = {0, 0};

	while (gf_next_field(line->to, &walk, &last))
		continue;
	if (gf_runs_into_delimiter(line->to, (struct gf_text){text.bytes + last.start, last.size}))
		line->unsafe_size = last.size;
}

/* Adds a field or a row as it is stored. */
static int add_stored(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	if (gf_line_raw(line, text, err))
		return -1;
	if (GF_UNLIKELY(line->to.delimiter_rest) && gf_runs_into_delimiter(line->to, text))
		note_last_field(line, text);
	return 0;
}

GF_HD int hold(struct gf_line *line, struct gf_held_field field, struct gf_error *err)
{
	return gf_array_push(&line->held.fields, field, err);
}

/* A copy of a whole struct would wait for the stores that have just made it. */
GF_HD int hold_cell(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	if (gf_array_reserve(&line->held.fields, 1, err))
		return -1;
	struct gf_held_field *field = &line->held.fields.items[line->held.fields.count++];

	field->kind = GF_HELD_CELL;
	field->cell.schema = cell.schema;
	field->cell.index = cell.index;
	field->cell.text = cell.text;
	return 0;
}

/* What follows a row's first whole row is added to it. */
static void note_input_width(struct gf_line *line, size_t fields_before)
{
	if (fields_before == 0)
		line->held.input_width = (uint32_t)line->held.fields.count;
}

static int hold_text(struct gf_line *line, unsigned kind, struct gf_text text, struct gf_error *err)
{
	struct gf_held_field field = {kind, (uint32_t)text.size, .text_start = line->held.text.size};

	return gf_buffer_append(&line->held.text, text.bytes, text.size, err) ? -1 : hold(line, field, err);
}

int gf_line_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	return line->projection ? hold_text(line, GF_HELD_TEXT, text, err)
	                        : gf_writer_of(line->to)->put_text(line, text, err);
}

int gf_line_decimal(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	const struct gf_writer *writer = gf_writer_of(line->to);

	if (line->projection)
		return hold_text(line, GF_HELD_DECIMAL, text, err);
	return (writer->put_decimal ? writer->put_decimal : writer->put_text)(line, text, err);
}

int gf_line_number(struct gf_line *line, uint64_t number, unsigned size, struct gf_error *err)
{
	if (line->projection)
		return hold(line, (struct gf_held_field){GF_HELD_NUMBER, size, .number = number}, err);
	return gf_writer_of(line->to)->put_number(line, number, size, err);
}

int gf_line_fill(struct gf_line *line, const char *fill, uint32_t size, struct gf_error *err)
{
	if (line->projection)
		return hold(line, (struct gf_held_field){GF_HELD_FILL, size, .fill = fill}, err);
	return gf_writer_of(line->to)->put_fill(line, fill, size, err);
}

int gf_line_keys(struct gf_line *line, const struct gf_schema *schema, const struct gf_column *columns,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err)
{
	const struct gf_writer *own = gf_writer_of(schema->dialect);
	int failed = (own->put_own_keys ? own->put_own_keys : gf_writer_of(line->to)->put_keys)(
	    line, schema, columns, keys, count, fill, err);

	note_input_width(line, 0);
	return failed;
}

int gf_line_extend(struct gf_line *line, const struct gf_line *fills, struct gf_error *err)
{
	if (line->projection)
		return gf_array_append(
		    &line->held.fields, fills->held.fields.items, fills->held.fields.count, err);
	return fills->started || fills->out.size
	    ? gf_line_raw(line, (struct gf_text){fills->out.data, fills->out.size}, err)
	    : 0;
}

int gf_line_null(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	return gf_format_of(line->to)->is_text ? gf_line_fill(line, NULL, 0, err)
	                                       : gf_line_cell(line, cell, err);
}

int gf_line_cell(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	if (!cell.schema)
		return gf_line_text(line, cell.text, err);
	if (cell.index == GF_WHOLE_ROW)
		return gf_line_row(line, cell.schema, cell.text, err);
	if (line->projection)
		return hold_cell(line, cell, err);
	if (gf_derived_at(cell.schema, cell.index) && cell.schema->dialect.format != GF_JSON)
		return gf_line_derived_cell(line, cell, err);
	if (gf_writer_of(line->to)->put_cell)
		return gf_writer_of(line->to)->put_cell(line, cell, err);
	return gf_dialect_passes(cell.schema->dialect, line->to) ? add_stored(line, cell.text, err)
	                                                         : gf_line_value(line, cell, err);
}

int gf_line_value(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	line->value.size = 0;
	if (gf_append_value(&line->value, cell, err))
		return -1;
	return gf_line_text(line, (struct gf_text){line->value.data, line->value.size}, err);
}

int gf_line_each_field(
    struct gf_line *line, const struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	size_t before = line->held.fields.count;

	if (gf_list_fields(schema, row, &line->fields, err))
		return -1;
	for (uint32_t i = 0; i < line->fields.count; i++) {
		struct gf_cell cell = gf_cell_at(schema, i, row.bytes, line->fields.items[i]);

		if (!gf_line_hides(line, schema, i) &&
		    (line->projection ? hold_cell(line, cell, err) : gf_line_cell(line, cell, err)))
			return -1;
	}
	note_input_width(line, before);
	return 0;
}

int gf_line_row(struct gf_line *line, const struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	const struct gf_writer *writer = gf_writer_of(line->to);
	/* An object is one field. */
	bool is_object = gf_format_of(schema->dialect)->has_members;

	if (GF_UNLIKELY(schema->derivation) && gf_has_unprinted_bytes(schema))
		return gf_line_derived_row(line, schema, row, err);
	if (line->projection && is_object)
		return hold_cell(line, (struct gf_cell){schema, GF_WHOLE_ROW, row}, err);
	if (line->projection)
		return gf_line_each_field(line, schema, row, err);
	if (gf_dialect_passes(schema->dialect, line->to))
		return add_stored(line, row, err);
	if (is_object)
		return gf_line_text(line, row, err);
	int added = writer->convert_row ? writer->convert_row(line, schema->dialect, row, err) : 0;

	return added ? -(added < 0) : gf_line_each_field(line, schema, row, err);
}

int gf_line_members(struct gf_line *line, const struct gf_schema *schema, struct gf_text row, uint32_t left_out,
    const char *prefix, struct gf_error *err)
{
	int failed = gf_split_members(&line->members, schema, row, left_out, err);

	line->held.prefix = prefix;
	for (size_t i = 0; !failed && i < line->members.count; i++)
		failed =
		    hold(line, (struct gf_held_field){GF_HELD_MEMBER, .member = line->members.items[i]}, err);
	return failed;
}

int gf_line_label(struct gf_line *line, const char *name, uint64_t number, unsigned size, struct gf_error *err)
{
	if (name && gf_format_of(line->to)->is_text)
		return gf_line_text(line, gf_text_of(name), err);
	return gf_line_number(line, number, size, err);
}

int gf_line_keep_visible(struct gf_line *line, size_t start, struct gf_error *err)
{
	bool is_lost = line->started && line->out.size == start && line->to.quotes;

	return is_lost ? gf_buffer_append(&line->out, "\"\"", 2, err) : 0;
}

int gf_line_mark_if_empty(struct gf_line *line, size_t start, struct gf_error *err)
{
	struct gf_buffer *out = &line->out;

	if (!line->started || !line->to.quotes)
		return 0;
	for (size_t at = start; at < out->size; at += gf_delimiter_size(line->to))
		if (!gf_starts_with_packed(
		        out->data + at, out->data + out->size, gf_packed_delimiter(line->to)))
			return 0;
	if (gf_buffer_reserve(out, 2, err))
		return -1;
	out->size = (size_t)(gf_mark_empty_row(out->data + start, out->data + out->size) - out->data);
	return 0;
}

int gf_line_quote_end_mark(struct gf_line *line, struct gf_error *err)
{
	struct gf_buffer *out = &line->out;

	if (!line->quotes_end_mark || out->size < 2 || memcmp(out->data + out->size - 2, "\\.", 2) != 0)
		return 0;
	if (out->size > 2 && !strchr(line->to.zero_terminated ? "" : "\r\n", out->data[out->size - 3]))
		return 0;
	out->size -= 2;
	return gf_buffer_append(out, "\"\\.\"", 4, err);
}

int gf_line_finish(struct gf_line *line, enum gf_line_end end, struct gf_error *err)
{
	if ((line->projection && gf_project(line, err)) ||
	    (line->quotes_end_mark && gf_line_quote_end_mark(line, err)))
		return -1;
	line->started = false;
	return gf_buffer_append(
	    &line->out, gf_line_end_text(end).bytes, gf_line_end_size_in(line->to, end), err);
}

void gf_line_free(struct gf_line *line)
{
	gf_buffer_free(&line->out);
	gf_array_free(&line->held.fields);
	gf_buffer_free(&line->held.text);
	gf_buffer_free(&line->held.edited);
	gf_array_free(&line->held.own_names);
	gf_array_free(&line->held.added_names);
	gf_array_free(&line->fields);
	gf_array_free(&line->replaced_fields);
	gf_array_free(&line->members);
	gf_buffer_free(&line->value);
	gf_buffer_free(&line->shown);
}
