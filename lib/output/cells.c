#include "output/cells.h"

#include "base/delimiters.h"
#include "base/vector.h"
#include "format/json.h"

/* All but printable ASCII. Signed, the bytes above 127 are below a space too. */
GF_HD gf_signed_vector is_unusual(gf_vector bytes)
{
	return ((gf_signed_vector)bytes < ' ') | (bytes == 127);
}

static bool ends_row(uint8_t byte)
{
	return byte == '\n' || byte == '\r' || byte == 0;
}

static size_t size_of_row(const struct gf_cells *cells, struct gf_text rows)
{
	const uint8_t *end = memchr(rows.bytes, cells->terminator, cells->has_objects ? rows.size : 0);
	size_t size = 0;

	if (cells->has_objects)
		return end ? (size_t)(end - rows.bytes) : rows.size;
	while (size < rows.size && !ends_row(rows.bytes[size]))
		size += rows.bytes[size] == '\\' ? 2 : 1;
	return gf_min(size, rows.size);
}

/* Takes off a row of this size, and its line end. */
static struct gf_text pass_row(struct gf_text *rows, size_t row_size)
{
	struct gf_text row = {rows->bytes, row_size};
	size_t end = row.size;

	while (end < rows->size && end < row.size + 2 && row.bytes[end] == '\r')
		end++;
	bool has_lf = end < rows->size && row.bytes[end] == '\n';
	size_t size = gf_min((has_lf ? end : row.size) + 1, rows->size);

	*rows = (struct gf_text){rows->bytes + size, rows->size - size};
	return row;
}

/* The value is what the text has from `start` on. Columns that are passed over are empty. */
static int set_value(struct gf_cells *cells, size_t column, size_t start, struct gf_error *err)
{
	while (cells->values.count <= column)
		if (gf_array_push(&cells->values, (struct gf_span){0}, err))
			return -1;
	cells->values.items[column] = gf_span_between((uint32_t)start, (uint32_t)cells->text.size);
	return 0;
}

static int split_fields(struct gf_cells *cells, struct gf_text row, struct gf_error *err)
{
	struct gf_fields walk = gf_fields_of(row.bytes, (struct gf_span){0, (uint32_t)row.size});

	for (struct gf_span field; gf_next_field(GF_CELL_DIALECT, &walk, &field);) {
		size_t start = cells->text.size;

		if (gf_append_unquoted(
		        &cells->text, GF_CELL_DIALECT, row.bytes + field.start, field.size, err) ||
		    set_value(cells, cells->values.count, start, err))
			return -1;
	}
	return 0;
}

/* Takes a row that has no escape, and leaves its values where they lie. Returns 1, 0 for any other row, or -1.
 */
static int take_unescaped(struct gf_cells *cells, struct gf_text *rows, struct gf_error *err)
{
	const uint8_t *row = rows->bytes;
	uint32_t start = 0;

	cells->is_visible = true;
	for (uint32_t base = 0; (size_t)base + sizeof(gf_vector) + GF_SLACK <= rows->size;
	     base += sizeof(gf_vector)) {
		gf_vector bytes = gf_load_vector(row + base);
		uint32_t marks = gf_vector_bits(is_unusual(bytes) | (bytes == '\\'));

		for (; marks; marks &= marks - 1) {
			uint32_t at = base + gf_lowest_bit(marks);

			if (GF_UNLIKELY(row[at] != GF_CELL_DIALECT.delimiter) && !ends_row(row[at])) {
				cells->is_visible = false;
				if (row[at] == '\\')
					return 0;
				continue;
			}
			if (gf_array_push(&cells->values, gf_span_between(start, at), err))
				return -1;
			start = at + 1;
			if (row[at] != GF_CELL_DIALECT.delimiter) {
				cells->data = pass_row(rows, at).bytes;
				return 1;
			}
		}
	}
	return 0;
}

/* Sets *column, and returns 1, 0 if there is none, or -1. Most members follow the same one as in the first row.
 */
static int find_column(
    struct gf_cells *cells, struct gf_text written, bool adds_columns, uint32_t *column, struct gf_error *err)
{
	const struct gf_schema *names = &cells->members.names;
	size_t start = cells->text.size;

	*column = (uint32_t)cells->values.count;
	if (*column < names->width && !cells->name_has_backslash) {
		struct gf_span next = names->name_spans.items[*column];

		if (gf_same_text(written, (struct gf_text){names->names.data + next.start, next.size}))
			return 1;
	}
	if (gf_append_unescaped(&cells->text, written, err))
		return -1;
	struct gf_text name = {cells->text.data + start, cells->text.size - start};

	cells->text.size = start;
	if (gf_scope_find(&cells->members, name, column))
		return 1;
	*column = names->width;
	cells->name_has_backslash |= adds_columns && memchr(name.bytes, '\\', name.size);
	return adds_columns && gf_scope_add(&cells->members, name, (struct gf_scope_column){0}, err)
	    ? -1
	    : adds_columns;
}

static int add_member(struct gf_cells *cells, const struct gf_schema *json, struct gf_member member,
    bool adds_columns, struct gf_error *err)
{
	size_t start = cells->text.size;
	uint32_t column;
	int found = find_column(cells, member.name, adds_columns, &column, err);

	if (found <= 0)
		return found;
	if (*member.value.bytes != 'n' &&
	    gf_append_value(&cells->text, (struct gf_cell){json, 0, member.value}, err))
		return -1;
	return set_value(cells, column, start, err);
}

static int split_object(struct gf_cells *cells, struct gf_text row, bool adds_columns, struct gf_error *err)
{
	const struct gf_schema json = {.dialect = gf_json_dialect(false)};
	struct gf_error cause;

	cause.status = GF_OK;
	/* With room for every member, only the syntax can fail. */
	if (!gf_array_room(&cells->listed, gf_count_byte(row, ':'), err))
		return -1;
	if (gf_split_members(&cells->listed, &json, row, 0, &cause))
		return gf_fail(err,
		    "the row %s is not well-formed JSON; choose its sound members with --columns",
		    gf_excerpt(row.bytes, row.size).text);
	for (size_t i = 0; i < cells->listed.count; i++)
		if (add_member(cells, &json, cells->listed.items[i], adds_columns, err))
			return -1;
	return 0;
}

static void use_text(struct gf_cells *cells)
{
	cells->data = cells->text.data;
	cells->is_visible = true;
	for (size_t at = 0; cells->is_visible && at < cells->text.size; at += sizeof(gf_vector)) {
		uint32_t marks = gf_vector_bits(is_unusual(gf_load_vector(cells->data + at)));

		cells->is_visible = !marks || at + gf_lowest_bit(marks) >= cells->text.size;
	}
}

int gf_take_cells(struct gf_cells *cells, struct gf_text *rows, bool adds_columns, struct gf_error *err)
{
	cells->values.count = 0;
	int taken = cells->has_objects ? 0 : take_unescaped(cells, rows, err);

	if (taken)
		return -(taken < 0);
	struct gf_text row = pass_row(rows, size_of_row(cells, *rows));

	cells->values.count = 0;
	if (!gf_buffer_room(&cells->text, row.size, err) ||
	    (cells->has_objects ? split_object(cells, row, adds_columns, err) : split_fields(cells, row, err)))
		return -1;
	use_text(cells);
	return 0;
}

int gf_take_member_names(struct gf_cells *cells, struct gf_error *err)
{
	const struct gf_schema *names = &cells->members.names;

	cells->values.count = cells->text.size = 0;
	if (gf_buffer_append(&cells->text, names->names.data, names->names.size, err))
		return -1;
	use_text(cells);
	return gf_array_append(&cells->values, names->name_spans.items, names->name_spans.count, err);
}

void gf_cells_free(struct gf_cells *cells)
{
	gf_scope_free(&cells->members);
	gf_buffer_free(&cells->text);
	gf_array_free(&cells->values);
	gf_array_free(&cells->listed);
}
