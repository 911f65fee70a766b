#include "format/line.h"

#include <math.h>
#include <stdio.h>

#include "row/parse.h"

bool gf_dialect_passes(struct gf_dialect from, struct gf_dialect to)
{
	bool tabs_to_lines = from.format == GF_DELIMITED && to.format == GF_LINES;

	return (from.format == to.format || tabs_to_lines) && from.delimiter == to.delimiter &&
	    from.quotes == to.quotes && from.zero_terminated == to.zero_terminated;
}

/* Makes room for a field, and writes the delimiter before it. Returns where it goes, or NULL with err set. */
static uint8_t *start_field(struct gf_line *line, size_t size, struct gf_error *err)
{
	if (gf_buffer_reserve(&line->out, size + 1, err))
		return NULL;
	if (line->started && line->to.format != GF_BINARY)
		line->out.data[line->out.size++] = line->to.delimiter;
	line->started = true;
	return line->out.data + line->out.size;
}

int gf_line_raw(struct gf_line *line, const uint8_t *bytes, size_t size, struct gf_error *err)
{
	return start_field(line, size, err) ? gf_buffer_append(&line->out, bytes, size, err) : -1;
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
	uint8_t *out = start_field(line, text.size * 2 + 2, err);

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

int gf_line_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	struct gf_dialect to = line->to;
	size_t plain = 0;

	while (plain < text.size && !is_special(to, text.bytes[plain]))
		plain++;
	if (text.size == 0 && to.format == GF_WORDS)
		return gf_line_raw(line, (const uint8_t *)"-", 1, err);
	if (plain == text.size)
		return gf_line_raw(line, text.bytes, text.size, err);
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

int gf_line_number(struct gf_line *line, uint64_t number, unsigned size, struct gf_error *err)
{
	uint8_t digits[40];

	if (line->to.format == GF_BINARY)
		return gf_line_raw(line, (const uint8_t *)&number, size, err);
	return gf_line_text(
	    line, (struct gf_text){digits, (size_t)(gf_put_decimal(digits, number) - digits)}, err);
}

static bool reads_back(const char *text, double value, bool narrow)
{
	return narrow ? strtof(text, NULL) == (float)value : strtod(text, NULL) == value;
}

/* Writes the shortest digits that read back as this positive value, in the form 1.5e+03. */
static void shortest_digits(char text[32], double value, bool narrow)
{
	/* Any decimal this long survives a normal float, so a shorter one shows up as trailing zeros. */
	int precision = !(narrow ? isnormal((float)value) : isnormal(value)) ? 0 : narrow ? 5 : 14;

	for (;; precision++) {
		snprintf(text, 32, "%.*e", precision, value);
		char *last = strchr(text, 'e') - 1;

		if (reads_back(text, value, narrow))
			return;
		/* Above a power of two floats lie twice as far apart, so the farther decimal may do. */
		if (*last < '9' && (++*last, reads_back(text, value, narrow)))
			return;
	}
}

static int append_float(struct gf_buffer *out, double value, bool narrow, struct gf_error *err)
{
	const char *sign = signbit(value) ? "-" : "";
	char text[32], *digits = text + 1;

	if (isnan(value))
		return gf_buffer_printf(out, err, "nan");
	if (isinf(value) || value == 0)
		return gf_buffer_printf(out, err, "%s%s", sign, value == 0 ? "0" : "inf");
	shortest_digits(text, signbit(value) ? -value : value, narrow);
	char *end = strchr(text, 'e');
	int exponent = (int)strtol(end + 1, NULL, 10), count = end == digits ? 1 : (int)(end - digits);

	*digits = text[0];
	while (digits[count - 1] == '0')
		count--;
	digits[count] = 0;
	if (exponent < -4 || exponent >= 16)
		return gf_buffer_printf(
		    out, err, "%s%c%s%se%+03d", sign, *digits, count > 1 ? "." : "", digits + 1, exponent);
	if (exponent < 0)
		return gf_buffer_printf(out, err, "%s0.%.*s%s", sign, -exponent - 1, "000", digits);
	if (count <= exponent + 1)
		return gf_buffer_printf(
		    out, err, "%s%s%.*s", sign, digits, exponent + 1 - count, "000000000000000");
	return gf_buffer_printf(out, err, "%s%.*s.%s", sign, exponent + 1, digits, digits + exponent + 1);
}

int gf_append_binary_value(
    struct gf_buffer *out, const struct gf_column *column, const uint8_t *field, struct gf_error *err)
{
	if (column->type == GF_BYTES) {
		size_t size = column->size;

		while (size && field[size - 1] == 0)
			size--;
		return gf_buffer_append(out, field, size, err);
	}
	uint64_t bits = gf_load_number(column, field);
	bool negative = column->type == GF_SIGNED && bits >> 63;

	if (column->type == GF_FLOAT) {
		float narrow;
		double wide;

		memcpy(&narrow, &bits, sizeof narrow);
		memcpy(&wide, &bits, sizeof wide);
		return append_float(out, column->size == 4 ? narrow : wide, column->size == 4, err);
	}
	if (gf_buffer_append(out, "-", negative, err) || gf_buffer_reserve(out, 20, err))
		return -1;
	out->size = (size_t)(gf_put_decimal(out->data + out->size, negative ? -bits : bits) - out->data);
	return 0;
}

int gf_line_field(struct gf_line *line, const struct gf_schema *schema, uint32_t index, const uint8_t *row,
    struct gf_span field, struct gf_error *err)
{
	const uint8_t *bytes = row + field.start;

	if (gf_dialect_passes(schema->dialect, line->to))
		return gf_line_raw(line, bytes, field.size, err);
	line->value.size = 0;
	if (gf_is_binary(schema)
	        ? gf_append_binary_value(&line->value, gf_layout_column(schema, index), bytes, err)
	        : gf_append_unquoted(&line->value, schema->dialect, bytes, field.size, err))
		return -1;
	return gf_line_text(line, (struct gf_text){line->value.data, line->value.size}, err);
}

typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

/* Copies a row with its delimiters changed. Returns false if some field may need more than that. */
static bool swap_delimiters(uint8_t *out, const uint8_t *row, uint32_t size, uint8_t from, uint8_t to)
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

/* Returns 1 if the row has been added, 0 if it must be taken apart, or -1. */
static int add_plain_row(
    struct gf_line *line, struct gf_dialect from, const uint8_t *row, uint32_t size, struct gf_error *err)
{
	if (from.format != GF_DELIMITED || line->to.format == GF_WORDS)
		return 0;
	if (gf_buffer_reserve(&line->out, (size_t)size + 1, err))
		return -1;
	uint8_t *out = line->out.data + line->out.size;

	*out = line->to.delimiter;
	if (!swap_delimiters(out + line->started, row, size, from.delimiter, line->to.delimiter))
		return 0;
	line->out.size += line->started + (size_t)size;
	line->started = true;
	return 1;
}

int gf_line_row(struct gf_line *line, const struct gf_schema *schema, const uint8_t *row, uint32_t size,
    struct gf_error *err)
{
	uint32_t count;

	if (gf_dialect_passes(schema->dialect, line->to))
		return gf_line_raw(line, row, size, err);
	int added = add_plain_row(line, schema->dialect, row, size, err);

	if (added)
		return added < 0 ? -1 : 0;
	const struct gf_span *fields = gf_list_fields(schema, row, size, &line->spans, &count, err);

	for (uint32_t i = 0; fields && i < count; i++)
		if (gf_line_field(line, schema, i, row, fields[i], err))
			return -1;
	return fields ? 0 : -1;
}

int gf_line_finish(struct gf_line *line, enum gf_line_end end, struct gf_error *err)
{
	struct gf_text text = gf_line_end_text(end);

	line->started = false;
	return line->to.format == GF_BINARY ? 0 : gf_buffer_append(&line->out, text.bytes, text.size, err);
}

void gf_line_free(struct gf_line *line)
{
	gf_buffer_free(&line->out);
	gf_buffer_free(&line->spans);
	gf_buffer_free(&line->value);
}
