/* Writes values of JSON. object.c puts them into objects. */
#include "output/json.h"

#include "output/display.h"
#include "output/object.h"
#include "row/parse.h"

enum { LONGEST_ESCAPE = 6 };

static bool is_plain(uint8_t byte)
{
	return (int8_t)byte >= ' ' && byte != '"' && byte != '\\';
}

/* Returns the end, or NULL with err set. */
GF_HD uint8_t *put_escaped(uint8_t *out, struct gf_text text, struct gf_error *err)
{
	for (size_t at = 0, size; at < text.size; at += size) {
		uint8_t byte = text.bytes[at];

		size = 1;
		if (GF_LIKELY(is_plain(byte))) {
			*out++ = byte;
		} else if (byte < 128) {
			out = gf_put_json_escape(out, byte);
		} else if ((size = gf_character_size(text.bytes + at, text.bytes + text.size))) {
			out = mempcpy(out, text.bytes + at, size);
		} else {
			gf_fail(err,
			    "the text %s is not UTF-8, which JSON must be; name the input's with --encoding, such as --encoding=CP1252",
			    gf_excerpt(text.bytes, text.size).text);
			return NULL;
		}
	}
	return out;
}

int gf_append_escaped(struct gf_buffer *buffer, struct gf_text text, struct gf_error *err)
{
	uint8_t *end = gf_buffer_reserve(buffer, text.size * LONGEST_ESCAPE, err)
	    ? NULL
	    : put_escaped(buffer->data + buffer->size, text, err);

	if (end)
		buffer->size = (size_t)(end - buffer->data);
	return end ? 0 : -1;
}

static int put_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	uint8_t *out = gf_line_start_field(line, text.size * LONGEST_ESCAPE + 2, err);

	if (!out || !(out = put_escaped(mempcpy(out, "\"", 1), text, err)))
		return -1;
	*out++ = '"';
	line->out.size = (size_t)(out - line->out.data);
	return 0;
}

static int put_fill(struct gf_line *line, const char *fill, uint32_t size, struct gf_error *err)
{
	return fill ? gf_text_put_fill(line, fill, size, err) : gf_line_raw(line, gf_text_of("null"), err);
}

static int put_number(struct gf_line *line, uint64_t number, unsigned size, struct gf_error *err)
{
	uint8_t *out = gf_line_start_field(line, 20, err);

	(void)size;
	if (out)
		line->out.size = (size_t)(gf_put_decimal(out, number) - line->out.data);
	return out ? 0 : -1;
}

static int put_decimal(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	if (!gf_is_digit(text.bytes[text.size - 1]))
		return put_fill(line, NULL, 0, err);
	if (gf_line_raw(line, text, err))
		return -1;
	uint8_t *comma = memchr(line->out.data + line->out.size - text.size, ',', text.size);

	if (comma)
		*comma = '.';
	return 0;
}

/* An object or array from a table of -z may have line ends between its items. */
int gf_put_json_value(struct gf_line *line, struct gf_text value, struct gf_error *err)
{
	if (gf_line_raw(line, value, err))
		return -1;
	if (!gf_opens_json(*value.bytes) || line->to.zero_terminated)
		return 0;
	for (uint8_t *end = line->out.data + line->out.size, *at = end - value.size;
	     (at = memchr(at, '\n', (size_t)(end - at)));)
		*at = ' ';
	return 0;
}

static int put_cell(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	const struct gf_schema *from = cell.schema;

	if (from->dialect.format == GF_JSON)
		return cell.text.size ? gf_put_json_value(line, cell.text, err) : put_fill(line, NULL, 0, err);
	if (from->dialect.backslash && gf_is_escaped_null(cell.text.bytes, cell.text.bytes + cell.text.size))
		return put_fill(line, NULL, 0, err);
	if (from->dialect.format == GF_DELIMITED && !from->dialect.backslash &&
	    (cell.text.size == 0 || *cell.text.bytes != '"'))
		return put_text(line, cell.text, err);
	line->value.size = 0;
	if (gf_append_value(&line->value, cell, err))
		return -1;
	bool is_number = gf_is_binary(from) && gf_layout_column(from, cell.index)->type != GF_BYTES;

	return (is_number ? put_decimal : put_text)(
	    line, (struct gf_text){line->value.data, line->value.size}, err);
}

const struct gf_writer gf_json_writer = {.put_text = put_text,
    .put_number = put_number,
    .put_decimal = put_decimal,
    .put_fill = put_fill,
    .put_cell = put_cell,
    .put_keys = gf_text_put_keys,
    .put_own_keys = gf_object_of_keys,
    .replace = gf_replace_members};
