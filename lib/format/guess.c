#include "format/guess.h"

#include <stdio.h>

#include "row/members.h"

/* The row's first two bytes and its last, blanks aside, or 0 for each that it lacks. */
struct outline {
	uint8_t first, second, last;
};

static struct outline outline_of(struct gf_text row)
{
	uint32_t end = (uint32_t)row.size, first = end ? gf_pass_json_blanks(row.bytes, 0, end) : 0;

	if (first == end)
		return (struct outline){0};
	uint32_t second = gf_pass_json_blanks(row.bytes, first + 1, end);

	while (gf_is_json_blank(row.bytes[end - 1]))
		end--;
	return (struct outline){row.bytes[first], second < end ? row.bytes[second] : 0, row.bytes[end - 1]};
}

bool gf_looks_like_object(struct gf_text row)
{
	struct outline has = outline_of(row);

	return has.first == '{' && (has.second == '"' || has.second == '}') && has.last == '}';
}

bool gf_looks_like_log(struct gf_text row)
{
	struct gf_span fields[GF_LOG_REQUEST + 1];

	if (row.size == 0 ||
	    gf_log_columns(gf_find_byte, row.bytes, (struct gf_span){0, (uint32_t)row.size}, fields,
	        GF_LOG_REQUEST + 1) < GF_LOG_LEAST)
		return false;
	return row.bytes[fields[GF_LOG_REQUEST - 1].start - 1] == '[' &&
	    row.bytes[fields[GF_LOG_REQUEST].start - 1] == '"';
}

const char *gf_advise_on_document(struct gf_text row)
{
	struct outline has = outline_of(row);

	if (has.first == '[' &&
	    (!has.second || strchr("{[]\"", has.second) || (gf_is_digit(has.second) && has.last == ']')))
		return "this is an array of JSON, and each line must be an object; jq -c '.[]' makes such lines of its items";
	if (has.first == '{' && (!has.second || (has.second == '"' && gf_opens_json(has.last))))
		return "this JSON goes on over several lines; jq -c . puts each object on a line of its own";
	return NULL;
}

const char *gf_advise_on_format(struct gf_text row)
{
	struct outline has = outline_of(row);

	if (gf_advise_on_document(row))
		return gf_advise_on_document(row);
	if (has.first == '{' && has.second == '"')
		return has.last == ','
		    ? "this JSON goes on over several lines; jq -c . puts each object on a line of its own"
		    : "the row looks like JSON: use --jsonl in place of -H or a delimiter, and give columns by name, as in -k id";
	if (gf_looks_like_log(row))
		return "the row looks like a line of an access log: use --access-log in place of -H, -w or a delimiter, and give "
		       "columns by name: client, ident, user, time, request, status, bytes, referer, agent, method, path or protocol";
	return NULL;
}

void gf_blame_format(struct gf_text row, struct gf_error *err)
{
	const char *advice = gf_advise_on_format(row);
	char *old = strstr(err->message, "; ");

	if (advice && old)
		snprintf(old, sizeof err->message - (size_t)(old - err->message), "; %s", advice);
}
