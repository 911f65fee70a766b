/* Writes text with a delimiter or a blank between its fields. */
#include "base/delimiters.h"
#include "base/vector.h"
#include "output/line.h"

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

static int put_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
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
	if (line->to.backslash && (!fill || strcmp(fill, "\\N") == 0))
		return gf_line_raw(line, gf_text_of("\\N"), err);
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

/* Copies a row with its delimiters changed. Returns false if some field may need more than that. */
GF_HD bool swap_delimiters(uint8_t *out, const uint8_t *row, uint32_t size, uint8_t from, uint8_t to)
{
	const gf_vector places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
	gf_vector special = {0}, bytes;

	for (uint32_t at = 0; at < size; at += 16) {
		memcpy(&bytes, row + at, 16);
		gf_vector delimiters = (gf_vector)(bytes == from);
		gf_vector in_row = (gf_vector)(places < (uint8_t)(size - at < 16 ? size - at : 16));

		special |= (gf_vector)((bytes <= '\r') | (bytes == '"') | (bytes == to)) & ~delimiters & in_row;
		bytes ^= delimiters & (uint8_t)(from ^ to);
		memcpy(out + at, &bytes, 16);
	}
	return (gf_load64((uint8_t *)&special) | gf_load64((uint8_t *)&special + 8)) == 0;
}

/* Takes the gaps out first. No byte of a field may then be the new delimiter. */
GF_HD_COLD int convert_rare_row(
    struct gf_line *line, struct gf_dialect from, struct gf_text row, struct gf_error *err)
{
	uint8_t *start = line->out.data + line->out.size, to = line->to.delimiter;
	uint32_t count;
	uint8_t *fields = gf_buffer_room(&line->value, row.size + 1, err);

	if (!fields)
		return -1;
	struct gf_text all = {fields, (size_t)(gf_copy_fields(fields, from, row, line->to, &count) - fields)};

	if (gf_count_byte(all, to) != count ||
	    !swap_delimiters(start, all.bytes + !line->started, (uint32_t)all.size - !line->started, to, to))
		return 0;
	line->out.size += all.size - !line->started;
	line->started = true;
	return 1;
}

static int convert_row(struct gf_line *line, struct gf_dialect from, struct gf_text row, struct gf_error *err)
{
	if (from.format != GF_DELIMITED || !gf_has_narrow_gaps(line->to) ||
	    ((from.backslash || line->to.backslash) && memchr(row.bytes, '\\', row.size)))
		return 0;
	if (gf_buffer_reserve(&line->out, row.size + 1, err))
		return -1;
	if (GF_UNLIKELY(!gf_has_narrow_gaps(from)))
		return convert_rare_row(line, from, row, err);
	uint8_t *out = line->out.data + line->out.size;

	*out = line->to.delimiter;
	if (!swap_delimiters(
	        out + line->started, row.bytes, (uint32_t)row.size, from.delimiter, line->to.delimiter))
		return 0;
	line->out.size += line->started + row.size;
	line->started = true;
	return 1;
}

/* An empty field would vanish between its blanks. */
static int put_word(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	return text.size ? put_text(line, text, err) : gf_line_raw(line, gf_text_of("-"), err);
}

#define TEXT_MEMBERS                                                                                           \
	.put_number = gf_text_put_number, .put_fill = gf_text_put_fill, .put_keys = gf_text_put_keys

const struct gf_writer gf_text_writer = {TEXT_MEMBERS, .put_text = put_text, .convert_row = convert_row};
const struct gf_writer gf_words_writer = {TEXT_MEMBERS, .put_text = put_word};
