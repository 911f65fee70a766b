#include "output/loops.h"

#include "base/vector.h"

static int copy_rows(struct gf_buffer *buffer, struct gf_split_rows from, const uint32_t *listed,
    uint32_t count, struct gf_error *err)
{
	if (gf_buffer_reserve(buffer, from.chunk.size, err))
		return -1;
	uint8_t *out = buffer->data + buffer->size;

	for (uint32_t i = 0; i < count; i++)
		out = gf_copy_loosely(out, from.chunk.data + from.rows[listed[i]].start,
		    gf_size_as_read(&from.chunk, from.rows[listed[i]]));
	buffer->size = (size_t)(out - buffer->data);
	return 0;
}

static __attribute__((noinline)) int copy_fields(const struct gf_printer *printer, struct gf_buffer *buffer,
    struct gf_split_rows from, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	struct gf_dialect to = printer->to;
	size_t columns = printer->plan->value_count, stride = gf_column_count(printer->plan),
	       separator_size = gf_format_of(to)->separator_size, empty_size = (columns - 1) * separator_size;
	const struct gf_span *values = from.fields + gf_first_value(printer->plan);

	for (const uint32_t *end = listed + count; listed < end; listed++) {
		struct gf_span row = from.rows[*listed];
		const struct gf_span *field = values + *listed * stride, *last = field + columns;

		if (gf_buffer_reserve(buffer, columns * (row.size + separator_size) + 4, err))
			return -1;
		uint8_t *start = buffer->data + buffer->size, *out = start;

		do {
			out = gf_copy_loosely(out, from.chunk.data + field->start, field->size);
			*out = to.delimiter;
			out += separator_size;
		} while (++field < last);
		out -= separator_size;
		if (GF_UNLIKELY(out == start + empty_size) && to.quotes)
			out = gf_mark_empty_row(start, out);
		memcpy(out, from.chunk.data + row.start + row.size, 2);
		buffer->size = (size_t)(out - buffer->data) + gf_size_as_read(&from.chunk, row) - row.size;
	}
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
	if (gf_buffer_reserve(buffer, text.size + stored->head.size + tail.size + gap + 2, err))
		return -1;
	uint8_t *out = gf_copy_loosely(buffer->data + buffer->size, text.bytes, text.size);

	/* The head ends in an empty field, where the key was. */
	if (stored->head.size)
		out = gf_copy_fields(out, to, stored->head, to, &count) - gap;
	if (tail.size >= gap)
		out = gf_copy_fields(out, to, (struct gf_text){tail.bytes + gap, tail.size - gap}, to, &count);
	memcpy(out, text.bytes + text.size, 2);
	buffer->size =
	    (size_t)(out - buffer->data) + gf_line_end_size(text.bytes + text.size, from->chunk.terminator);
	return 1;
}

/* Sets the values at these places from part of a table's row, from its byte `at` on. Returns false if it has
 * too few. */
GF_HD bool split_stored(const struct gf_schema *stored, struct gf_text text, uint32_t at,
    struct gf_text *values, size_t first, size_t end)
{
	struct gf_dialect dialect = {GF_DELIMITED, stored->dialect.delimiter, .quotes = stored->dialect.quotes};
	struct gf_fields walk = {text.bytes, at, (uint32_t)text.size, .done = text.size == 0};

	for (struct gf_span field; first < end; first++) {
		if (!gf_next_field(dialect, &walk, &field))
			return false;
		values[first] = (struct gf_text){text.bytes + field.start, field.size};
	}
	return true;
}

GF_HD bool find_values(
    const struct gf_printer *printer, const struct gf_stored_row *row, struct gf_text *values)
{
	const struct gf_joined_table *table = &printer->table;

	return split_stored(
	           table->stored, row->head, 0, values, 0, gf_min(table->key.start, printer->table_width)) &&
	    split_stored(
	        table->stored, row->tail, 1, values, table->key.start + table->key.size, printer->table_width);
}

/* Copies a field without its quotes. Returns NULL if it has a byte that the writer must see. */
GF_HD uint8_t *copy_plain(uint8_t *out, struct gf_text text, bool has_quotes, bool as_string, uint8_t delimiter)
{
	if (*text.bytes == '"' && has_quotes && text.size >= 2)
		text = (struct gf_text){text.bytes + 1, text.size - 2};
	for (size_t at = 0;; at += sizeof(gf_vector)) {
		gf_vector bytes = gf_load_vector(text.bytes + at);
		/* Signed, the bytes above 127 are below a space too. JSON needs them checked as UTF-8. */
		gf_signed_vector special =
		    as_string ? (gf_signed_vector)bytes < ' ' : (bytes < ' ') | (bytes == delimiter);
		size_t plain = gf_lowest_bit(
		    gf_vector_bits(special | (bytes == '"') | (bytes == '\\')) | 1 << sizeof bytes);

		memcpy(out + at, &bytes, sizeof bytes);
		if (at + plain >= text.size)
			return out + text.size;
		if (plain < sizeof bytes)
			return NULL;
	}
}

/* Returns where the field ends, or NULL if the writer must convert it. */
GF_HD uint8_t *copy_field(
    uint8_t *out, const struct gf_print_piece *piece, struct gf_text text, uint8_t delimiter)
{
	if (piece->conversion == GF_AS_STORED)
		return gf_copy_short(out, text);
	if (piece->conversion == GF_AS_TEXT)
		return copy_plain(out, text, piece->has_quotes, false, delimiter);
	if (piece->conversion == GF_BY_WRITER)
		return NULL;
	*out = '"';
	if ((out = copy_plain(out + 1, text, piece->has_quotes, true, 0)))
		*out++ = '"';
	return out;
}

/* The literal has the delimiter, so the writer takes the field for a row's first. One without bytes is a
 * miss's. */
GF_HD_COLD int write_field(const struct gf_printer *printer, struct gf_line *line, struct gf_cell cell,
    struct gf_text text, struct gf_error *err)
{
	const struct gf_projection *projection = line->projection;

	cell.text = text;
	line->projection = NULL;
	int failed =
	    text.bytes ? gf_line_cell(line, cell, err) : gf_line_fill(line, printer->table.fill, 0, err);

	line->projection = projection;
	line->started = false;
	return failed;
}

/* Copies an object but for its closing brace. Returns as gf_print_pieces does. */
GF_HD int open_object(const struct gf_printer *printer, struct gf_buffer *buffer, struct gf_text object,
    uint64_t *taken, struct gf_error *err)
{
	/* An empty one takes no comma, and blanks may lie around the braces. */
	if (object.bytes[object.size - 1] != '}' || *object.bytes != '{' ||
	    object.bytes[gf_pass_json_blanks(object.bytes, 1, (uint32_t)object.size)] != '"' ||
	    !gf_find_clashes(printer->added, object, taken))
		return 0;
	if (gf_buffer_reserve(buffer, object.size, err))
		return -1;
	memcpy(buffer->data + buffer->size, object.bytes, object.size);
	buffer->size += object.size - 1;
	return 1;
}

/* `values` is NULL for a miss. Each bit of `taken` gives one piece's name a suffix. */
GF_HD int put_pieces(const struct gf_printer *printer, struct gf_line *line, const uint8_t *data,
    const struct gf_span *fields, const struct gf_text *values, uint64_t taken, struct gf_error *err)
{
	enum { SUFFIX_AND_QUOTES = 4 };
	const struct gf_print_piece *piece = printer->pieces.items, *end = piece + printer->pieces.count;
	const uint8_t *literals = printer->literals.data;
	struct gf_buffer *buffer = &line->out;

	for (; piece < end; piece++, taken >>= 1) {
		bool is_missing = piece->source == GF_FROM_TABLE && !values;
		struct gf_text text = is_missing ? (struct gf_text){0}
		    : piece->source == GF_FROM_TABLE
		    ? values[piece->place]
		    : (struct gf_text){data + fields[piece->place].start, fields[piece->place].size};

		if (gf_buffer_reserve(buffer, piece->literal.size + text.size + SUFFIX_AND_QUOTES, err))
			return -1;
		uint8_t *start = buffer->data,
		        *out = gf_copy_short(start + buffer->size,
		            (struct gf_text){literals + piece->literal.start, piece->literal.size});

		if (GF_UNLIKELY(taken & 1))
			out = mempcpy(out - 2, "_2\":", 4);
		uint8_t *copied = is_missing ? NULL : copy_field(out, piece, text, printer->to.delimiter);

		buffer->size = (size_t)((copied ? copied : out) - start);
		if (GF_UNLIKELY(!copied) && write_field(printer, line, piece->cell, text, err))
			return -1;
	}
	return 0;
}

/* Pieces print only text, so the row has a line end to copy. */
GF_HD int end_pieces(
    struct gf_line *line, size_t start, const uint8_t *end, uint8_t terminator, struct gf_error *err)
{
	struct gf_buffer *buffer = &line->out;
	bool is_object = line->to.format == GF_JSON;

	line->started = true;
	int failed = gf_line_mark_empty_row(line, start, err);

	line->started = false;
	if (failed || gf_buffer_reserve(buffer, 3, err))
		return -1;
	uint8_t *out = buffer->data + buffer->size;

	buffer->size += is_object + gf_line_end_size(end, terminator);
	*out = '}';
	memcpy(out + is_object, end, 2);
	return 0;
}

GF_HD int print_pieces(const struct gf_printer *printer, struct gf_line *line, const struct gf_split_rows *from,
    uint32_t row, const struct gf_text *values, uint64_t taken, size_t start, struct gf_error *err)
{
	const uint8_t *data = from->chunk.data, *end = data + from->rows[row].start + from->rows[row].size;

	return put_pieces(printer, line, data, from->fields + (size_t)row * gf_column_count(printer->plan),
	           values, taken, err)
	    ? -1
	    : end_pieces(line, start, end, from->chunk.terminator, err);
}

int gf_print_pieces(const struct gf_printer *printer, struct gf_line *line, const struct gf_split_rows *from,
    uint32_t row, const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_text values[GF_MAX_KEY_COLUMNS];
	size_t start = line->out.size;
	uint64_t taken = 0;

	if (stored && printer->table_width && !find_values(printer, stored, values))
		return 0;
	int opened = printer->added
	    ? open_object(printer, &line->out,
	          (struct gf_text){from->chunk.data + from->rows[row].start, from->rows[row].size}, &taken, err)
	    : 1;

	if (opened <= 0)
		return opened;
	return print_pieces(printer, line, from, row, stored ? values : NULL, taken, start, err) ? -1 : 1;
}

uint32_t gf_print_rows(const struct gf_printer *printer, struct gf_line *line, const struct gf_split_rows *from,
    const struct gf_schema *schema, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	if (printer->loop == GF_LOOP_ROW)
		return copy_rows(&line->out, *from, listed, count, err) ? GF_NO_ROW : count;
	if (printer->loop == GF_LOOP_FIELDS)
		return copy_fields(printer, &line->out, *from, listed, count, err) ? GF_NO_ROW : count;
	for (uint32_t i = 0; i < count; i++) {
		struct gf_span span = from->rows[listed[i]];
		struct gf_text row = {from->chunk.data + span.start, span.size};
		/* A row's last field may not be able to stand before another. */
		bool has_pieces = printer->loop == GF_LOOP_PIECES &&
		    !(printer->to.delimiter_rest && gf_runs_into_delimiter(printer->to, row));

		if (has_pieces ? print_pieces(printer, line, from, listed[i], NULL, 0, line->out.size, err)
		               : gf_line_row(line, schema, row, err) ||
		            gf_line_finish(line, gf_line_end_of(&from->chunk, span), err))
			return i;
	}
	return count;
}
