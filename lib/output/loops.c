#include "output/loops.h"

#include "output/derived.h"
#include "output/plain.h"
#include "row/program.h"

/* Room after a piece for a name's suffix, a string's quotes, a closing brace and a line end. */
enum { PIECE_MARGIN = 8 };
/* Each piece of a shorter row gets room for the whole row. That is quick, but too much for a long one. */
enum { LONG_ROW = 64 << 10 };

static int copy_rows(
    struct gf_buffer *buffer, struct gf_split_rows from, struct gf_row_list *list, struct gf_error *err)
{
	if (gf_buffer_reserve(buffer, from.chunk.size, err))
		return -1;
	uint8_t *out = buffer->data + buffer->size;

	for (const uint32_t *row = list->rows, *end = row + list->count; row < end; row++)
		out = gf_copy_loosely(out, from.chunk.data + from.rows[*row].start,
		    gf_size_as_read(&from.chunk, from.rows[*row]));
	buffer->size = (size_t)(out - buffer->data);
	list->count = 0;
	return 0;
}

int gf_print_spaced_values(struct gf_line *line, const struct gf_split_rows *from, uint32_t row,
    const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_buffer *buffer = &line->out;
	struct gf_dialect to = line->to;
	struct gf_text text = {from->chunk.data + from->rows[row].start, from->rows[row].size},
	               tail = stored->tail;
	uint32_t gap = gf_delimiter_size(to), count;

	if (gf_runs_into_delimiter(to, text))
		return 0;
	if (gf_buffer_reserve(buffer, text.size + stored->head.size + tail.size + gap + GF_LINE_END_ROOM, err))
		return -1;
	uint8_t *out = gf_copy_loosely(buffer->data + buffer->size, text.bytes, text.size);

	/* The head ends in an empty field, where the key was. */
	if (stored->head.size)
		out = gf_copy_fields(out, to, stored->head, to, &count) - gap;
	if (tail.size >= gap)
		out = gf_copy_fields(out, to, (struct gf_text){tail.bytes + gap, tail.size - gap}, to, &count);
	memcpy(out, text.bytes + text.size, GF_LINE_END_ROOM);
	buffer->size =
	    (size_t)(out - buffer->data) + gf_line_end_size(text.bytes + text.size, from->chunk.terminator);
	return 1;
}

static __attribute__((noinline)) bool walk_stored(
    const struct gf_schema *stored, struct gf_text text, uint32_t at, struct gf_text *values, size_t count)
{
	struct gf_dialect dialect = {GF_DELIMITED, stored->dialect.delimiter, .quotes = stored->dialect.quotes};
	struct gf_fields walk = {text.bytes, at, (uint32_t)text.size, .done = text.size == 0};

	for (struct gf_span field; count; count--) {
		if (!gf_next_field(dialect, &walk, &field))
			return false;
		*values++ = (struct gf_text){text.bytes + field.start, field.size};
	}
	return true;
}

/* Lists so many fields of part of a table's row, from its byte `at` on. Returns false if it has too few. */
GF_HD bool split_stored(const struct gf_schema *stored, gf_vector delimiter, struct gf_text text, uint32_t at,
    struct gf_text *values, size_t count)
{
	gf_vector low = gf_load_vector(text.bytes), high = gf_load_vector(text.bytes + sizeof low);
	uint32_t end = 1u << text.size % 32,
	         quotes = gf_vector_bits(low == '"') | gf_vector_bits(high == '"') << sizeof low;

	if (GF_UNLIKELY(text.size >= 32 || quotes & (end - 1)))
		return walk_stored(stored, text, at, values, count);
	uint32_t marks = gf_vector_bits(low == delimiter) | gf_vector_bits(high == delimiter) << sizeof low;

	for (marks = ((marks & (end - 1)) | end) >> at << at; marks; marks &= marks - 1) {
		uint32_t stop = gf_lowest_bit(marks);

		*values++ = (struct gf_text){text.bytes + at, stop - at};
		if (--count == 0)
			return true;
		at = stop + 1;
	}
	return false;
}

/* The printed places of a table's row, as the loops keep them in registers. */
struct table_cut {
	const struct gf_schema *stored;
	gf_vector delimiter;
	size_t head_count, tail_start, tail_count;
	bool has_one_after_key; /* so the tail needs no splitting */
};

GF_HD struct table_cut cut_for(const struct gf_printer *printer)
{
	const struct gf_joined_table *table = &printer->table;
	size_t width = printer->table_width, tail_start = table->key.start + table->key.size;

	return (struct table_cut){table->stored,
	    (gf_vector){0} + (uint8_t)(width ? table->stored->dialect.delimiter : 0),
	    gf_min(table->key.start, width), tail_start, width - gf_min(tail_start, width),
	    width > tail_start && table->stored->width == tail_start + 1};
}

GF_HD bool find_values(const struct table_cut *cut, const struct gf_stored_row *row, struct gf_text *values)
{
	if (cut->head_count &&
	    !split_stored(cut->stored, cut->delimiter, row->head, 0, values, cut->head_count))
		return false;
	if (!cut->has_one_after_key)
		return !cut->tail_count ||
		    split_stored(
		        cut->stored, cut->delimiter, row->tail, 1, values + cut->tail_start, cut->tail_count);
	values[cut->tail_start] = (struct gf_text){row->tail.bytes + 1, row->tail.size - 1};
	return row->tail.size > 0;
}

GF_HD struct gf_text text_of(const struct gf_print_piece *piece, const uint8_t *data,
    const struct gf_span *fields, const struct gf_text *values)
{
	return piece->source == GF_FROM_TABLE
	    ? values[piece->place]
	    : (struct gf_text){data + fields[piece->place].start, fields[piece->place].size};
}

GF_HD void take_off(struct gf_row_list *list, size_t count)
{
	*list = (struct gf_row_list){
	    list->rows + count, list->stored ? list->stored + count : NULL, list->count - count};
}

GF_HD_COLD size_t size_of_pieces(const struct gf_printer *printer, bool has_table, const struct gf_span *fields,
    const struct gf_text *values)
{
	size_t size = 0;

	for (size_t i = 0; i < printer->pieces.count; i++) {
		const struct gf_print_piece *piece = &printer->pieces.items[i];

		size += has_table && piece->source == GF_FROM_TABLE ? values[piece->place].size
		                                                    : fields[has_table ? piece->place : i].size;
	}
	return size;
}

/* Without a table, the pieces are just the plan's value columns. */
GF_HD int copy_fields(const struct gf_printer *printer, bool has_table, struct gf_buffer *buffer,
    struct gf_split_rows from, struct gf_row_list *list, struct gf_error *err)
{
	const struct gf_print_piece *pieces = printer->pieces.items;
	const struct table_cut cut = cut_for(printer);
	const struct gf_dialect to = printer->to;
	size_t count = printer->pieces.count, stride = gf_column_count(printer->plan),
	       gap = has_table || gf_format_of(to)->separator_size, empty_size = (count - 1) * gap;
	const struct gf_span *first_fields = from.fields + (has_table ? 0 : gf_first_value(printer->plan));
	const struct gf_stored_row *stored = list->stored;
	const uint32_t *listed = list->rows, *end = listed + list->count;
	struct gf_text values[GF_MAX_KEY_COLUMNS];

	for (; listed < end && (!has_table || find_values(&cut, stored, values)); listed++) {
		struct gf_span row = from.rows[*listed];
		const struct gf_span *fields = first_fields + *listed * stride;
		size_t longest = row.size + (has_table ? stored->head.size + stored->tail.size : 0), i = 0;
		size_t size = GF_LIKELY(longest < LONG_ROW)
		    ? count * longest
		    : size_of_pieces(printer, has_table, fields, has_table ? values : NULL);

		if (gf_buffer_reserve(buffer, size + count * gap + 4, err))
			return -1;
		uint8_t *start = buffer->data + buffer->size, *out = start;

		do {
			out = has_table
			    ? gf_copy_short(out, text_of(&pieces[i], from.chunk.data, fields, values))
			    : gf_copy_loosely(out, from.chunk.data + fields[i].start, fields[i].size);
			*out = to.delimiter;
			out += gap;
		} while (++i < count);
		out -= gap;
		if (GF_UNLIKELY(out == start + empty_size) && to.quotes)
			out = gf_mark_empty_row(start, out);
		memcpy(out, from.chunk.data + row.start + row.size, 2);
		buffer->size = (size_t)(out - buffer->data) + gf_size_as_read(&from.chunk, row) - row.size;
		if (has_table)
			stored++;
	}
	take_off(list, (size_t)(listed - list->rows));
	return 0;
}

/* Returns where the field ends, or NULL if the writer must convert it. */
GF_HD uint8_t *copy_field(
    uint8_t *out, const struct gf_print_piece *piece, struct gf_text text, uint8_t delimiter)
{
	if (piece->conversion == GF_AS_STORED)
		return gf_copy_short(out, text);
	if (piece->conversion == GF_AS_TEXT)
		return gf_copy_plain(out, text, piece->has_quotes, false, delimiter);
	/* A value of JSON that is null has no bytes, and an object or array may have line ends. */
	if (piece->conversion != GF_AS_STRING)
		return piece->conversion == GF_AS_VALUE && text.size && !gf_opens_json(*text.bytes)
		    ? gf_copy_short(out, text)
		    : NULL;
	*out = '"';
	if ((out = gf_copy_plain(out + 1, text, piece->has_quotes, true, 0)))
		*out++ = '"';
	return out;
}

/* The same for a derived field, whose tag tells a null or a number from text. */
GF_HD uint8_t *copy_tagged(
    uint8_t *out, const struct gf_print_piece *piece, struct gf_text text, unsigned tag, struct gf_dialect to)
{
	if (tag == GF_CELL_NULL)
		return to.format == GF_JSON                            ? mempcpy(out, "null", strlen("null"))
		    : piece->conversion == GF_AS_TEXT && !to.backslash ? out
		                                                       : NULL;
	if (tag != GF_CELL_NUMBER || to.format != GF_JSON)
		return copy_field(out, piece, text, to.delimiter);
	return gf_is_digit(text.bytes[text.size - 1]) ? gf_copy_plain(out, text, false, false, ',') : NULL;
}

/* The literal has the delimiter, so the writer takes the field for a row's first. One without bytes is a
 * miss's. */
GF_HD_COLD int write_field(const struct gf_printer *printer, struct gf_line *line,
    const struct gf_print_piece *piece, struct gf_text text, unsigned tag, struct gf_error *err)
{
	const struct gf_projection *projection = line->projection;
	struct gf_cell cell = {piece->cell.schema, piece->cell.index, text};

	line->projection = NULL;
	int failed = !text.bytes              ? gf_line_fill(line, printer->table.fill, 0, err)
	    : piece->tag_distance             ? gf_line_tagged(line, cell, tag, err)
	    : piece->conversion == GF_AS_TEXT ? gf_line_value(line, cell, err)
	                                      : gf_line_cell(line, cell, err);

	line->projection = projection;
	line->started = false;
	return failed || printer->pieces.count > 1 ? failed : gf_line_quote_end_mark(line, err);
}

/* Whether members can follow the object's own. An empty one takes no comma, and blanks may lie around the
 * braces. */
GF_HD bool is_open_to_members(const struct gf_printer *printer, struct gf_text object, uint64_t *taken)
{
	return *object.bytes == '{' && object.bytes[object.size - 1] == '}' &&
	    object.bytes[gf_pass_json_blanks(object.bytes, 1, (uint32_t)object.size)] == '"' &&
	    gf_find_clashes(printer->added, object, taken);
}

/* The end of a buffer and of its room, which stay in registers while the buffer's own size lags behind. */
struct cursor {
	uint8_t *out, *limit;
};

GF_HD struct cursor cursor_at_end(const struct gf_buffer *buffer)
{
	return (struct cursor){buffer->data + buffer->size, buffer->data + buffer->capacity};
}

GF_HD int make_room(struct gf_buffer *buffer, struct cursor *at, size_t size, struct gf_error *err)
{
	if (GF_LIKELY((size_t)(at->limit - at->out) > size))
		return 0;
	buffer->size = (size_t)(at->out - buffer->data);
	if (gf_buffer_grow(buffer, size, err))
		return -1;
	*at = cursor_at_end(buffer);
	return 0;
}

/* What the rows are that pieces are taken from. Each has a loop of its own. */
enum row_form { OF_FIELDS, JOINED_OBJECTS, PACKED };

struct piece_sources {
	const uint8_t *data;
	const struct gf_span *fields;
	const struct gf_text *values;
	const uint8_t *packed_end; /* of the row, or NULL if it is not packed */
};

/* Each bit of `taken` gives one piece's name a suffix. Leaves room for the row's end. */
GF_HD int put_pieces(const struct gf_printer *printer, struct gf_line *line, struct cursor *at,
    struct piece_sources from, uint64_t taken, struct gf_error *err)
{
	const struct gf_print_piece *piece = printer->pieces.items, *end = piece + printer->pieces.count;
	const uint8_t *literals = printer->literals.data;

	for (; piece < end; piece++, taken >>= 1) {
		struct gf_text text = text_of(piece, from.data, from.fields, from.values);
		struct gf_text literal = {literals + piece->literal.start, piece->literal.size};
		bool has_tag = from.packed_end && piece->tag_distance;
		unsigned tag = has_tag ? gf_packed_tag(from.packed_end - piece->tag_distance) : 0;

		if (make_room(&line->out, at, literal.size + text.size + PIECE_MARGIN, err))
			return -1;
		uint8_t *out = gf_copy_short(at->out, literal);

		if (GF_UNLIKELY(taken & 1))
			out = mempcpy(out - 2, "_2\":", 4);
		at->out = has_tag ? copy_tagged(out, piece, text, tag, printer->to)
		    : text.bytes  ? copy_field(out, piece, text, printer->to.delimiter)
		                  : NULL;
		if (GF_LIKELY(at->out))
			continue;
		line->out.size = (size_t)(out - line->out.data);
		if (write_field(printer, line, piece, text, tag, err) ||
		    gf_buffer_reserve(&line->out, PIECE_MARGIN, err))
			return -1;
		*at = cursor_at_end(&line->out);
	}
	return 0;
}

/* A row of text that is nothing but delimiters would be read as a blank line. */
GF_HD_COLD int mark_if_empty(struct gf_line *line, size_t start, struct gf_error *err)
{
	line->started = true;
	int failed = gf_line_mark_if_empty(line, start, err);

	line->started = false;
	return failed ? -1 : gf_buffer_reserve(&line->out, PIECE_MARGIN, err);
}

/* Pieces print only text, so the row has a line end to copy. Returns 1, -1, or 0 if the row is left to the
 * line. */
GF_HD int print_row_of_pieces(const struct gf_printer *printer, enum row_form form, struct gf_line *line,
    const struct gf_split_rows *from, uint32_t row, const struct gf_text *values, struct gf_error *err)
{
	struct gf_text text = {from->chunk.data + from->rows[row].start, from->rows[row].size};
	struct gf_buffer *buffer = &line->out;
	struct cursor at = cursor_at_end(buffer);
	size_t start = buffer->size;
	uint64_t taken = 0;
	bool has_object = form == JOINED_OBJECTS, extends = has_object && printer->extends_object;
	struct piece_sources sources = {from->chunk.data,
	    from->fields + (size_t)row * gf_column_count(printer->plan), values,
	    form == PACKED ? text.bytes + text.size : NULL};

	/* A row's last field may not be able to stand before another. */
	if (has_object ? !is_open_to_members(printer, text, &taken) || (taken && !extends)
	               : GF_UNLIKELY(printer->to.delimiter_rest) && gf_runs_into_delimiter(printer->to, text))
		return 0;
	if (extends && make_room(buffer, &at, text.size, err))
		return -1;
	if (extends)
		at.out = mempcpy(at.out, text.bytes, text.size - 1);
	if (put_pieces(printer, line, &at, sources, taken, err))
		return -1;
	if (printer->to.format == GF_JSON)
		*at.out++ = '}';
	buffer->size = (size_t)(at.out - buffer->data);
	if (GF_UNLIKELY(buffer->size == start || buffer->data[start] == printer->to.delimiter) &&
	    mark_if_empty(line, start, err))
		return -1;
	memcpy(buffer->data + buffer->size, text.bytes + text.size, GF_LINE_END_ROOM);
	buffer->size += gf_line_end_size(text.bytes + text.size, from->chunk.terminator);
	return 1;
}

GF_HD int print_pieces(const struct gf_printer *printer, enum row_form form, struct gf_line *line,
    struct gf_split_rows from, struct gf_row_list *list, struct gf_error *err)
{
	const struct table_cut cut = cut_for(printer);
	struct gf_text values[GF_MAX_KEY_COLUMNS];
	int printed = gf_buffer_reserve(&line->out, PIECE_MARGIN, err) ? -1 : 1;
	size_t done = 0;

	if (!list->stored)
		memset(values, 0, printer->table_width * sizeof *values);
	while (printed > 0 && done < list->count &&
	    (!list->stored || find_values(&cut, &list->stored[done], values)))
		done += (printed = print_row_of_pieces(
		             printer, form, line, &from, list->rows[done], values, err)) > 0;
	take_off(list, done);
	return -(printed < 0);
}

/* Each call below is a loop of its own. */
int gf_print_list(const struct gf_printer *printer, struct gf_line *line, const struct gf_split_rows *from,
    struct gf_row_list *list, struct gf_error *err)
{
	if (printer->loop == GF_LOOP_ROW)
		return copy_rows(&line->out, *from, list, err);
	if (printer->loop == GF_LOOP_FIELDS && printer->table_width == 0)
		return copy_fields(printer, false, &line->out, *from, list, err);
	if (printer->loop == GF_LOOP_FIELDS && list->stored)
		return copy_fields(printer, true, &line->out, *from, list, err);
	if (printer->has_tags)
		return print_pieces(printer, PACKED, line, *from, list, err);
	return printer->added ? print_pieces(printer, JOINED_OBJECTS, line, *from, list, err)
	                      : print_pieces(printer, OF_FIELDS, line, *from, list, err);
}
