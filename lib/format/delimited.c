/* Text with a delimiter between fields, as in TSV and CSV. Plain lines have one field, and more follow a tab.
 */
#include "base/delimiters.h"
#include "format/text.h"

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	const char *name = gf_packed_delimiter(dialect) == '\t' ? "tsv" : "csv";

	if (dialect.format == GF_LINES)
		return (struct gf_format_names){"lines", width > 1 ? name : "txt"};
	return (struct gf_format_names){name, width == 1 && !dialect.quotes ? "txt" : name};
}

/* Leaves the fields in their columns. A delimiter follows the last, which may end in a CR. */
static uint8_t *strip_row(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint8_t *out)
{
	for (uint32_t i = 0, next = 0; i < gf_column_count(plan); i++) {
		uint32_t index = plan->columns[plan->by_index[i]].index;
		struct gf_span field = fields[plan->by_index[i]];

		for (; next <= index; next++) {
			out = gf_copy_loosely(out, data + field.start, next == index ? field.size : 0);
			*out++ = plan->dialect.delimiter;
		}
	}
	return out;
}

typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

/* Copies a row with its delimiters changed. Returns false if some field may need more than that. */
GF_HD bool swap_delimiters(uint8_t *out, const uint8_t *row, uint32_t size, uint8_t from, uint8_t to)
{
	const sixteen_bytes places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
	sixteen_bytes special = {0}, bytes;

	for (uint32_t at = 0; at < size; at += 16) {
		memcpy(&bytes, row + at, 16);
		sixteen_bytes delimiters = (sixteen_bytes)(bytes == from);
		sixteen_bytes in_row = (sixteen_bytes)(places < (uint8_t)(size - at < 16 ? size - at : 16));

		special |=
		    (sixteen_bytes)((bytes <= '\r') | (bytes == '"') | (bytes == to)) & ~delimiters & in_row;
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
	if (from.format != GF_DELIMITED || gf_is_rare(line->to) ||
	    (from.backslash && memchr(row.bytes, '\\', row.size)))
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

const struct gf_format gf_lines = {
    GF_TEXT_MEMBERS, .names = names, .put_text = gf_text_put_text, .convert_row = convert_row};
const struct gf_format gf_delimited = {GF_TEXT_MEMBERS, .names = names, .put_text = gf_text_put_text,
    .convert_row = convert_row, .strip_row = strip_row};
