#include "format/text.h"

#include <inttypes.h>

#include "advice/dialect.h"
#include "base/delimiters.h"

/* No block is longer than a row may be, so a row that is too long always starts as a partial one. */
size_t gf_text_block_size(const struct gf_schema *schema, size_t wish, uint64_t max_record)
{
	(void)schema;
	return gf_min(wish, max_record);
}

/* A CR at the end of what has come so far may yet turn out to be part of the line end. */
static bool is_too_long(const struct gf_partial_row *partial, const struct gf_block *block, uint64_t max_record)
{
	const struct gf_buffer *start = &partial->bytes;

	if (start->size + block->size <= max_record || start->size == 0)
		return false;
	size_t more = gf_first_terminator(block, partial->quote_state);
	uint8_t last = more ? block->bytes[more - 1] : start->data[start->size - 1];

	return start->size + more - (block->terminator == '\n' && last == '\r') > max_record;
}

ssize_t gf_text_whole_rows(const struct gf_schema *schema, struct gf_partial_row *partial,
    const struct gf_block *block, uint64_t max_record, struct gf_error *err)
{
	(void)schema;
	if (is_too_long(partial, block, max_record))
		return gf_fail_long_row(max_record, gf_is_in_quotes(partial->quote_state), err);
	return (ssize_t)gf_last_row_end(block, &partial->quote_state);
}

int gf_text_end_last_row(const struct gf_schema *schema, struct gf_partial_row *partial,
    const struct gf_head *head, struct gf_error *err)
{
	struct gf_buffer *row = &partial->bytes;
	bool half_ended = head->terminator == '\n' && row->data[row->size - 1] == '\r';
	struct gf_text end = gf_line_end_text(half_ended ? GF_LF : head->line_end);

	if (!gf_row_may_end(partial->quote_state))
		return gf_fail_open_row(
		    schema->dialect, (struct gf_text){row->data, row->size}, partial->quote_state, err);
	return gf_buffer_append(row, end.bytes, end.size, err);
}

uint64_t gf_text_count_lines(const struct gf_schema *schema, struct gf_text text, uint8_t terminator)
{
	(void)schema;
	return gf_count_byte(text, terminator);
}

uint32_t gf_text_split(
    const struct gf_schema *schema, struct gf_text row, uint32_t most, struct gf_span *fields)
{
	struct gf_fields walk = gf_fields_of(row.bytes, (struct gf_span){0, (uint32_t)row.size});
	struct gf_dialect dialect = schema->dialect;
	uint32_t count = 0;

	while (count < most && gf_next_field(dialect, &walk, &fields[count]))
		count++;
	return count;
}

int gf_text_append_value(struct gf_buffer *out, struct gf_cell cell, struct gf_error *err)
{
	return gf_append_unquoted(out, cell.schema->dialect, cell.text.bytes, cell.text.size, err);
}

static bool is_special(struct gf_dialect to, uint8_t byte)
{
	if (byte == to.delimiter || (to.format == GF_WORDS && byte == '\t'))
		return true;
	if (to.quotes && (byte == '"' || byte == '\n' || byte == '\r'))
		return true;
	return to.zero_terminated ? byte == 0 : byte == '\n' || byte == '\r';
}

static int add_quoted(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	uint8_t *out = gf_line_start_field(line, text.size * 2 + 2, err);

	if (!out)
		return -1;
	*out++ = '"';
	for (size_t i = 0; i < text.size; i++) {
		if (text.bytes[i] == '"')
			*out++ = '"';
		*out++ = text.bytes[i];
	}
	*out++ = '"';
	line->out.size = (size_t)(out - line->out.data);
	return 0;
}

/* Whether a rare dialect would misread the text's byte at this place. */
static bool is_special_at(struct gf_dialect to, struct gf_text text, size_t at)
{
	uint8_t byte = text.bytes[at];
	struct gf_text rest = {text.bytes + at, text.size - at};

	if (byte == to.delimiter && to.delimiter_rest)
		return gf_starts_with_packed(rest.bytes, rest.bytes + rest.size, gf_packed_delimiter(to)) ||
		    (rest.size < gf_delimiter_size(to) && gf_runs_into_delimiter(to, rest));
	return is_special(to, byte) || (to.skips_spaces && at == 0 && byte == ' ') ||
	    (to.backslash && (byte == '\\' || byte == 0));
}

static int add_escaped(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	uint8_t *out = gf_line_start_field(line, text.size * 2, err);

	if (!out)
		return -1;
	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.bytes[i];

		if (is_special_at(line->to, text, i)) {
			*out++ = '\\';
			byte = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte ? byte : '0';
		}
		*out++ = byte;
	}
	line->out.size = (size_t)(out - line->out.data);
	return 0;
}

int gf_text_put_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	struct gf_dialect to = line->to;
	bool is_rare = gf_is_rare(to);
	size_t plain = 0;

	while (plain < text.size &&
	    !(is_rare ? is_special_at(to, text, plain) : is_special(to, text.bytes[plain])))
		plain++;
	/* An empty field would vanish among skipped spaces. */
	if (GF_UNLIKELY(to.skips_spaces) && to.delimiter == ' ' && text.size == 0)
		return gf_line_raw(line, gf_text_of(to.quotes ? "\"\"" : "-"), err);
	if (plain == text.size)
		return gf_line_raw(line, text, err);
	if (to.backslash)
		return add_escaped(line, text, err);
	if (to.quotes)
		return add_quoted(line, text, err);
	uint8_t byte = text.bytes[plain];

	return gf_fail(err, "the value %s has %s, which the output cannot hold; use --to=csv",
	    gf_excerpt(text.bytes, text.size).text,
	    byte == '\t'               ? "a tab"
	        : byte == ' '          ? "a blank"
	        : byte == to.delimiter ? "the delimiter"
	                               : "a line end");
}

int gf_text_put_number(struct gf_line *line, uint64_t number, unsigned size, struct gf_error *err)
{
	uint8_t digits[40];

	(void)size;
	return gf_line_text(
	    line, (struct gf_text){digits, (size_t)(gf_put_decimal(digits, number) - digits)}, err);
}

int gf_text_put_fill(struct gf_line *line, const char *fill, uint32_t size, struct gf_error *err)
{
	(void)size;
	if (line->to.backslash && fill && strcmp(fill, "\\N") == 0)
		return gf_line_raw(line, gf_text_of(fill), err);
	return gf_line_text(line, gf_text_of(fill ? fill : ""), err) ? gf_blame(err, "--fill") : 0;
}

int gf_text_put_keys(struct gf_line *line, const struct gf_schema *schema, const struct gf_column *columns,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err)
{
	uint32_t width = schema->width;

	for (uint32_t key = 0; key < count; key++)
		width = (uint32_t)gf_max(width, columns[key].index + 1);
	for (uint32_t index = 0; index < width; index++) {
		uint32_t key = 0;

		if (gf_line_hides(line, schema, index))
			continue;
		while (key < count && columns[key].index != index)
			key++;
		bool has_key = key < count && keys[key].text.bytes;

		if (has_key ? gf_line_cell(line, keys[key], err) : gf_line_fill(line, fill, 0, err))
			return -1;
	}
	return 0;
}
