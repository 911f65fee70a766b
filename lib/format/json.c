/* Reads the rows of JSON Lines. */
#include "format/json.h"

#include "format/text.h"
#include "row/parse.h"
#include "schema/paths.h"

enum { NAMES_SHOWN = 20, LIST_ROOM = 1200, FIRST_ROW_KEPT = 64 << 10 };

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	(void)dialect, (void)width;
	return (struct gf_format_names){"jsonl", "jsonl"};
}

/* The schema keeps the start of the first row, for the message about a member that no row has. */
static int name_columns(const struct gf_opening *opening, struct gf_error *err)
{
	struct gf_schema *schema = opening->schema;

	if (gf_stream_peek(*opening->stream, 1, err) < 0 ||
	    gf_buffer_append(&schema->header, gf_stream_ahead(*opening->stream),
	        gf_min(gf_stream_ahead_size(*opening->stream), FIRST_ROW_KEPT), err))
		return -1;
	int failed = gf_schema_add_paths(schema, &(struct gf_columns){0}, err);

	for (const struct gf_columns *const *list = opening->input->in_use; !failed && *list; list++)
		failed = gf_schema_add_paths(schema, *list, err);
	return failed;
}

struct gf_span gf_inside_object(struct gf_text object)
{
	const uint8_t *opening = memchr(object.bytes, '{', object.size),
	              *closing = memrchr(object.bytes, '}', object.size);

	return opening && closing > opening
	    ? gf_span_between((uint32_t)(opening + 1 - object.bytes), (uint32_t)(closing - object.bytes))
	    : (struct gf_span){0};
}

bool gf_next_name(struct gf_name_walk *walk, struct gf_span *name)
{
	const uint8_t *data = walk->row.bytes;
	uint32_t end = (uint32_t)walk->row.size;
	bool has_escapes = false;

	for (; walk->at < end; walk->at++) {
		uint32_t opening = walk->at;

		walk->depth += gf_opens_json(data[opening]);
		if (gf_closes_json(data[opening]) && walk->depth-- <= 1)
			break;
		if (data[opening] != '"')
			continue;
		if ((walk->at = gf_json_closing_quote(data, opening, end, &has_escapes)) == end)
			break;
		if (walk->depth == 1 && data[gf_pass_json_blanks(data, walk->at + 1, end)] == ':') {
			*name = gf_span_between(opening + 1, walk->at++);
			return true;
		}
	}
	walk->at = end;
	return false;
}

int gf_append_unescaped(struct gf_buffer *out, struct gf_text text, struct gf_error *err)
{
	if (gf_buffer_reserve(out, text.size, err))
		return -1;
	out->size =
	    (size_t)(gf_unescape_json(out->data + out->size, text.bytes, text.bytes + text.size) - out->data);
	return 0;
}

struct gf_text gf_find_array_member(struct gf_text row)
{
	struct gf_name_walk walk = {.row = row};
	uint32_t end = (uint32_t)row.size;

	for (struct gf_span name; gf_next_name(&walk, &name);) {
		const char *expected = ":[{";
		uint32_t at = walk.at;

		while (*expected && (at = gf_pass_json_blanks(row.bytes, at, end)) < end &&
		    row.bytes[at++] == (uint8_t)*expected)
			expected++;
		if (!*expected)
			return (struct gf_text){row.bytes + name.start, name.size};
	}
	return (struct gf_text){0};
}

int gf_list_members(struct gf_buffer *out, struct gf_text row, struct gf_error *err)
{
	struct gf_name_walk walk = {.row = row};
	struct gf_buffer name = {0};
	int shown = 0, failed = 0;

	for (struct gf_span span; !failed && gf_next_name(&walk, &span); shown++) {
		if (shown == NAMES_SHOWN || out->size > LIST_ROOM) {
			failed = gf_buffer_printf(out, err, ", ...");
			break;
		}
		name.size = 0;
		failed = gf_append_unescaped(&name, (struct gf_text){row.bytes + span.start, span.size}, err) ||
		    gf_buffer_printf(
		        out, err, "%s%s", shown ? ", " : "", gf_excerpt(name.data, name.size).text);
	}
	gf_buffer_free(&name);
	return failed ? -1 : gf_buffer_printf(out, err, "%s", shown ? "" : "none");
}

int gf_schema_add_members(struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	struct gf_name_walk walk = {.row = row};
	struct gf_buffer name = {0};
	uint32_t index;
	bool failed = false;

	for (struct gf_span span; !failed && gf_next_name(&walk, &span); name.size = 0)
		failed = gf_append_unescaped(&name, (struct gf_text){row.bytes + span.start, span.size}, err) ||
		    (!gf_find_path(schema, (struct gf_text){name.data, name.size}, &index) &&
		        gf_schema_add_name(schema, (struct gf_text){name.data, name.size}, err));
	schema->width = (uint32_t)schema->name_spans.count;
	gf_buffer_free(&name);
	return failed ? -1 : 0;
}

/* Without paths, the one field is the row. */
static uint32_t split(const struct gf_schema *schema, struct gf_text row, uint32_t most, struct gf_span *fields)
{
	struct gf_span members[GF_MAX_PATHS], whole = {0, (uint32_t)row.size};

	if (schema->dialect.delimiter != ',')
		return gf_text_split(&(struct gf_schema){.dialect = {.format = GF_DELIMITED,
		                                             .delimiter = schema->dialect.delimiter}},
		    row, most, fields);
	uint32_t count = (uint32_t)gf_min(gf_max(gf_paths_of(schema)->count, 1), most);

	members[0] = whole;
	if (gf_json_members(gf_paths_of(schema), row.bytes, whole, members) != GF_JSON_SOUND)
		return 0;
	memcpy(fields, members, count * sizeof *fields);
	return count;
}

static int append_value(struct gf_buffer *out, struct gf_cell cell, struct gf_error *err)
{
	if (cell.text.size < 2 || *cell.text.bytes != '"')
		return gf_buffer_append(out, cell.text.bytes, cell.text.size, err);
	return gf_append_unescaped(out, (struct gf_text){cell.text.bytes + 1, cell.text.size - 2}, err);
}

const struct gf_format gf_json = {GF_LINE_MEMBERS, .names = names, .names_itself = true, .has_members = true,
    .name_columns = name_columns, .split = split, .append_value = append_value};
