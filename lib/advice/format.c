#include "advice/format.h"

#include "advice/row.h"

/* The row's first two bytes and its last, blanks aside, or 0 for each that it lacks. */
struct outline {
	uint8_t first, second, last;
};

static struct outline outline_of(struct gf_text row)
{
	uint32_t end = (uint32_t)row.size, first = end ? gf_pass_json_lead(row.bytes, 0, end) : 0;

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

bool gf_looks_like_document(struct gf_text row)
{
	struct outline has = outline_of(row);

	return gf_opens_json(has.first) && (!has.second || has.second == (has.first == '[' ? '{' : '"'));
}

bool gf_looks_like_log(struct gf_text row)
{
	return row.size &&
	    gf_log_columns(gf_log_text_of(row.bytes), (struct gf_span){0, (uint32_t)row.size}, NULL, 0);
}

int gf_check_whole_lines(
    const struct gf_schema *schema, const char *option, const char *where, struct gf_error *err)
{
	bool is_log = gf_looks_like_log((struct gf_text){schema->first_row.data, schema->first_row.size});

	if (!schema->hides_fields)
		return 0;
	return gf_fail_advising(err,
	    gf_advice(
	        "say how it is split with %s--csv, --tsv, -t ';' or --jsonl, and add -H if it is a header; "
	        "under --tsv a line without a tab stays one field",
	        is_log ? "--access-log, " : ""),
	    "%s: the line seems to have fields, but %s would take it as one", where, option);
}

/* A line of a log may start with a time in brackets. */
static bool is_array(struct gf_text row)
{
	uint32_t end = (uint32_t)row.size;
	uint32_t after = gf_json_container_end(row.bytes, gf_pass_json_blanks(row.bytes, 0, end), end);

	return after && gf_pass_json_blanks(row.bytes, after, end) == end;
}

/* Whether the row starts with a value of JSON that is only its first field. */
static bool has_more_fields(struct gf_text row)
{
	uint32_t end = (uint32_t)row.size;
	uint32_t after = end && gf_opens_json(*row.bytes) ? gf_json_container_end(row.bytes, 0, end) : 0;

	return after && after < end && row.bytes[after] == '\t';
}

const char *gf_advise_on_document(struct gf_text row)
{
	struct outline has = outline_of(row);

	if (has.first == '[' && (!has.second || has.second == '{'))
		return "an array of JSON is read only if it is a whole input of objects, with --jsonl in place of -H or a "
		       "delimiter, and columns given by name";
	if (has.first == '[' && (strchr("[]\"", has.second) || is_array(row)))
		return "this is an array of JSON whose items are not objects, so it has no rows";
	if (has.first == '{' && !has.second)
		return "an object of JSON may span lines only if the input's first does, with --jsonl in place of -H or a "
		       "delimiter, and columns given by name";
	return NULL;
}

const char *gf_advise_on_format(struct gf_text row)
{
	struct outline has = outline_of(row);

	if (has_more_fields(row))
		return NULL;
	if (gf_advise_on_document(row))
		return gf_advise_on_document(row);
	if (has.first == '{' && has.second == '"')
		return "the row looks like JSON: use --jsonl in place of -H or a delimiter, and give columns by name, as in -k id";
	if (gf_looks_like_log(row))
		return "the row looks like a line of an access log: use --access-log, with no option on a header or a delimiter, and give "
		       "columns by name: client, ident, user, time, request, status, bytes, referer, agent, method, path, protocol, "
		       "uri, query or host";
	return NULL;
}

struct gf_advice gf_advise_on_stranger(struct gf_text row)
{
	if (row.size && *row.bytes == '#')
		return gf_or_skip("add --comment='#' if it is a comment");
	if (row.size >= 3 && memcmp(row.bytes, "\xef\xbb\xbf", 3) == 0)
		return gf_advice("it starts with a byte-order mark, so give the files one by one");
	if (gf_looks_like_object(row))
		return gf_advice("it looks like JSON, which --jsonl reads");
	if (gf_looks_like_log(row))
		return gf_advice("it looks like a line of an access log, which --access-log reads");
	return gf_offer_skipping("if only some rows are so, --bad-rows=skip leaves them out");
}

static void replace_advice(struct gf_error *err, const char *advice)
{
	if (advice && *err->advice.text)
		err->advice = gf_advice("%s", advice);
}

void gf_blame_format(struct gf_text row, struct gf_error *err)
{
	replace_advice(err, gf_advise_on_format(row));
}

void gf_blame_other_input(struct gf_text row, struct gf_error *err)
{
	if (gf_looks_like_object(row))
		replace_advice(
		    err, "this input is JSON and the first is not, so convert one with gpartition --to");
}
