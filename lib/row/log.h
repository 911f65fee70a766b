/* Splits one line of an access log. A field is what stands within its brackets or quotes, if it has any. */
#pragma once

#include "row/plan.h"

/* The columns: the named fields, then the words of the request, and then any further fields. */
enum { GF_LOG_REQUEST = 4, GF_LOG_LEAST = 7, GF_LOG_NAMED = 9, GF_LOG_WORDS = 3 };

/* The bytes that end a field. */
enum gf_log_mark { GF_LOG_SPACE, GF_LOG_QUOTE, GF_LOG_BRACKET, GF_LOG_MARKS };

GF_HD uint8_t gf_log_byte(unsigned mark)
{
	return mark == GF_LOG_SPACE ? ' ' : mark == GF_LOG_QUOTE ? '"' : ']';
}

/* Text, and if `bits` is not NULL a bitmap of it for each gf_log_mark, `words` apart. */
struct gf_log_text {
	const uint8_t *data;
	const uint64_t *bits;
	size_t words;
};

GF_HD struct gf_log_text gf_log_text_of(const uint8_t *data)
{
	struct gf_log_text text = {data, NULL, 0};

	return text;
}

/* As gf_find_byte. */
GF_HD uint32_t gf_log_find(struct gf_log_text text, uint32_t at, uint32_t end, unsigned mark)
{
	if (!text.bits)
		return gf_find_byte(text.data, at, end, gf_log_byte(mark));
	for (const uint8_t *bits = (const uint8_t *)(text.bits + mark * text.words); at < end;
	     at = at / 8 * 8 + 128) {
		uint64_t near = gf_load64(bits + at / 8) >> at % 8, far = gf_load64(bits + at / 8 + 8);

		if (GF_UNLIKELY(!(near | far)))
			continue;
		/* Whether a quoted field is long cannot be predicted. */
		uint32_t near_at = at + gf_lowest_bit(near | (uint64_t)1 << 63),
		         far_at = at / 8 * 8 + 64 + gf_lowest_bit(far | (uint64_t)1 << 63);

		if (mark == GF_LOG_QUOTE)
			at = far_at ^ ((far_at ^ near_at) & (0 - (uint32_t)(near != 0)));
		else
			at = GF_LIKELY(near) ? at + gf_lowest_bit(near) : far_at;
		break;
	}
	return at < end ? at : end;
}

GF_HD uint32_t gf_log_closing_quote(struct gf_log_text text, uint32_t at, uint32_t end)
{
	for (uint32_t backslashes = 1;
	     backslashes % 2 && (at = gf_log_find(text, at + 1, end, GF_LOG_QUOTE)) < end;)
		for (backslashes = 0; GF_UNLIKELY(text.data[at - 1 - backslashes] == '\\');)
			backslashes++;
	return at;
}

/* Sets the field that starts at `at`. Returns where it ends, or a place past `end` if it is malformed. */
GF_HD uint32_t gf_log_field(struct gf_log_text text, uint32_t at, uint32_t end, struct gf_span *field)
{
	/* A branch lets the next field start before any search has ended. */
	if (at + 1 < end && text.data[at] == '-' && text.data[at + 1] == ' ') {
		*field = gf_span_between(at, at + 1);
		return at + 1;
	}
	if (at == end || (text.data[at] != '"' && text.data[at] != '[')) {
		*field = gf_span_between(at, gf_log_find(text, at, end, GF_LOG_SPACE));
		return at + field->size;
	}
	uint32_t closing = text.data[at] == '"' ? gf_log_closing_quote(text, at, end)
	                                        : gf_log_find(text, at, end, GF_LOG_BRACKET);

	*field = gf_span_between(at + 1, closing);
	return closing + 1 < end && text.data[closing + 1] != ' ' ? end + 1 : closing + 1;
}

GF_HD void gf_log_words(
    struct gf_log_text text, struct gf_span *columns, uint32_t count, struct gf_span missing)
{
	uint32_t at = columns[GF_LOG_REQUEST].start, end = at + columns[GF_LOG_REQUEST].size;

	for (uint32_t i = GF_LOG_NAMED; i < GF_LOG_NAMED + GF_LOG_WORDS && i < count; i++) {
		while (at < end && text.data[at] == ' ')
			at++;
		columns[i] = at < end ? gf_span_between(at, gf_log_find(text, at, end, GF_LOG_SPACE)) : missing;
		at += columns[i].size;
	}
}

/*
 * Sets the first `most` columns; one that is missing has no bytes, and lies at the row's start. Returns the
 * number of fields, or 0 if a quote or bracket does not close at its field's end.
 */
GF_HD uint32_t gf_log_columns(
    struct gf_log_text text, struct gf_span row, struct gf_span *columns, uint32_t most)
{
	uint32_t end = row.start + row.size, at = row.start, count = 0;
	struct gf_span field, missing = {row.start, 0};

	do {
		uint32_t index = count < GF_LOG_NAMED ? count : count + GF_LOG_WORDS;

		at = gf_log_field(text, at + (count > 0), end, &field);
		if (index < most)
			columns[index] = field;
		count++;
	} while (at < end);
	for (uint32_t index = count; index < GF_LOG_NAMED && index < most; index++)
		columns[index] = missing;
	if (at == end && most > GF_LOG_NAMED)
		gf_log_words(text, columns, most, missing);
	return at == end ? count : 0;
}

GF_HD uint32_t gf_log_width(uint32_t fields)
{
	return (fields > GF_LOG_NAMED ? fields : (uint32_t)GF_LOG_NAMED) + GF_LOG_WORDS;
}

/* Sets the columns below the plan's least width. */
GF_HD enum gf_verdict gf_log_members(
    const struct gf_plan *plan, struct gf_log_text text, struct gf_span row, struct gf_span *members)
{
	uint32_t at = row.start, end = row.start + row.size;

	while (at < end && gf_is_blank(text.data[at]))
		at++;
	if (at == end)
		return GF_BLANK;
	uint32_t count = gf_log_columns(text, row, members, plan->min_width);

	if (count == 0)
		return GF_BAD_QUOTE;
	return count < GF_LOG_LEAST || gf_log_width(count) < plan->min_width ? GF_BAD_WIDTH : GF_GOOD;
}
