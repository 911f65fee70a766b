/* Splits one line of an access log. A field is what stands within its brackets or quotes, if it has any. */
#pragma once

#include "row/plan.h"

/* The columns: the named fields, then the words of the request, and then any further fields. */
enum { GF_LOG_REQUEST = 4, GF_LOG_LEAST = 7, GF_LOG_NAMED = 9, GF_LOG_WORDS = 3 };

/* As gf_find_byte. The CPU has faster ones. */
typedef uint32_t gf_byte_finder(const uint8_t *data, uint32_t at, uint32_t end, uint8_t byte);

GF_HD uint32_t gf_log_closing_quote(gf_byte_finder *find, const uint8_t *data, uint32_t at, uint32_t end)
{
	for (uint32_t backslashes = 1; backslashes % 2 && (at = find(data, at + 1, end, '"')) < end;)
		for (backslashes = 0; GF_UNLIKELY(data[at - 1 - backslashes] == '\\');)
			backslashes++;
	return at;
}

/* Sets the field that starts at `at`. Returns where it ends, or a place past `end` if it is malformed. */
GF_HD uint32_t gf_log_field(
    gf_byte_finder *find, const uint8_t *data, uint32_t at, uint32_t end, struct gf_span *field)
{
	/* A branch lets the next field start before any search has ended. */
	if (at + 1 < end && data[at] == '-' && data[at + 1] == ' ') {
		*field = gf_span_between(at, at + 1);
		return at + 1;
	}
	if (at == end || (data[at] != '"' && data[at] != '[')) {
		*field = gf_span_between(at, find(data, at, end, ' '));
		return at + field->size;
	}
	uint32_t closing =
	    data[at] == '"' ? gf_log_closing_quote(find, data, at, end) : find(data, at, end, ']');

	*field = gf_span_between(at + 1, closing);
	return closing + 1 < end && data[closing + 1] != ' ' ? end + 1 : closing + 1;
}

GF_HD void gf_log_words(
    gf_byte_finder *find, const uint8_t *data, struct gf_span *columns, uint32_t count, struct gf_span missing)
{
	uint32_t at = columns[GF_LOG_REQUEST].start, end = at + columns[GF_LOG_REQUEST].size;

	for (uint32_t i = GF_LOG_NAMED; i < GF_LOG_NAMED + GF_LOG_WORDS && i < count; i++) {
		while (at < end && data[at] == ' ')
			at++;
		columns[i] = at < end ? gf_span_between(at, find(data, at, end, ' ')) : missing;
		at += columns[i].size;
	}
}

/*
 * Sets the first `most` columns; one that is missing has no bytes, and lies at the row's start. Returns the
 * number of fields, or 0 if a quote or bracket does not close at its field's end.
 */
GF_HD uint32_t gf_log_columns(
    gf_byte_finder *find, const uint8_t *data, struct gf_span row, struct gf_span *columns, uint32_t most)
{
	uint32_t end = row.start + row.size, at = row.start, count = 0;
	struct gf_span field, missing = {row.start, 0};

	do {
		uint32_t index = count < GF_LOG_NAMED ? count : count + GF_LOG_WORDS;

		at = gf_log_field(find, data, at + (count > 0), end, &field);
		if (index < most)
			columns[index] = field;
		count++;
	} while (at < end);
	for (uint32_t index = count; index < GF_LOG_NAMED && index < most; index++)
		columns[index] = missing;
	if (at == end && most > GF_LOG_NAMED)
		gf_log_words(find, data, columns, most, missing);
	return at == end ? count : 0;
}

GF_HD uint32_t gf_log_width(uint32_t fields)
{
	return (fields > GF_LOG_NAMED ? fields : (uint32_t)GF_LOG_NAMED) + GF_LOG_WORDS;
}

/* Sets the columns below the plan's least width. */
GF_HD enum gf_verdict gf_log_members(gf_byte_finder *find, const struct gf_plan *plan, const uint8_t *data,
    struct gf_span row, struct gf_span *members)
{
	uint32_t at = row.start, end = row.start + row.size;

	while (at < end && gf_is_blank(data[at]))
		at++;
	if (at == end)
		return GF_BLANK;
	uint32_t count = gf_log_columns(find, data, row, members, plan->min_width);

	if (count == 0)
		return GF_BAD_QUOTE;
	return count < GF_LOG_LEAST || gf_log_width(count) < plan->min_width ? GF_BAD_WIDTH : GF_GOOD;
}
