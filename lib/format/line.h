/* Builds a row of output from fields of any dialect or binary type. */
#ifndef GF_FORMAT_LINE_H
#define GF_FORMAT_LINE_H

#include "schema/schema.h"

/* Starts as zeros, but for `to`. Rows are appended to `out`. A failure's message has no FILE:LINE. */
struct gf_line {
	struct gf_dialect to;
	struct gf_buffer out;
	bool started; /* the next field needs a delimiter */
	struct gf_buffer spans, value;
};

/* Whether fields can be copied as they are stored. */
bool gf_dialect_passes(struct gf_dialect from, struct gf_dialect to);

/* Each of these adds to the current row. */
GF_MUST_USE int gf_line_row(
    struct gf_line *, const struct gf_schema *, const uint8_t *row, uint32_t size, struct gf_error *err);
/* A field as it is stored, in the column with this index. */
GF_MUST_USE int gf_line_field(struct gf_line *, const struct gf_schema *, uint32_t index, const uint8_t *row,
    struct gf_span field, struct gf_error *err);
/* Text that has no quoting. */
GF_MUST_USE int gf_line_text(struct gf_line *, struct gf_text, struct gf_error *err);
/* In decimal, or in binary as `size` bytes. */
GF_MUST_USE int gf_line_number(struct gf_line *, uint64_t number, unsigned size, struct gf_error *err);
/* Bytes that are already in the output's dialect. */
GF_MUST_USE int gf_line_raw(struct gf_line *, const uint8_t *bytes, size_t size, struct gf_error *err);

/* Ends the row. Binary output has no line end. */
GF_MUST_USE int gf_line_finish(struct gf_line *, enum gf_line_end, struct gf_error *err);
void gf_line_free(struct gf_line *);

/* Appends a binary column's value as text. */
GF_MUST_USE int gf_append_binary_value(
    struct gf_buffer *, const struct gf_column *, const uint8_t *field, struct gf_error *err);

/* Writes up to 20 digits, and junk up to 40 bytes from `out`. Returns where the digits end. */
static inline uint8_t *gf_put_decimal(uint8_t *out, uint64_t number)
{
	uint8_t digits[40], *first = digits + 20;

	do
		*--first = (uint8_t)('0' + number % 10);
	while (number /= 10);
	memcpy(out, first, 20);
	return out + (digits + 20 - first);
}

#endif
