#include "output/edit.h"

#include "format/json.h"

/* Where a member starts, where its name ends, and where its value does. An array's element has no name. */
struct member {
	uint32_t start, name_end, end;
	uint32_t new_name;
};

/* Where the blanks start that end here. A bracket stands before any member. */
static size_t before_blanks(const uint8_t *text, size_t at)
{
	while (text[at - 1] <= ' ')
		at--;
	return at;
}

/* The quote that opens a name has no backslash before it, and any quote within the name has. */
static struct member member_of(const uint8_t *row, struct gf_span value, uint32_t new_name)
{
	uint32_t end = value.start + (value.size ? value.size : (uint32_t)strlen("null"));
	size_t colon = before_blanks(row, value.start) - 1;

	if (row[colon] != ':')
		return (struct member){value.start, value.start, end, new_name};
	uint32_t name_end = (uint32_t)before_blanks(row, colon), start = name_end - 2;

	while (start && (row[start] != '"' || row[start - 1] == '\\'))
		start--;
	return (struct member){start, name_end, end, new_name};
}

/* The first member to change that starts in this span. Its `start` is the span's end if there is none. */
static struct member next_change(
    const struct gf_projection *chosen, const uint8_t *row, const struct gf_span *fields, struct gf_span left)
{
	struct member next = {.start = left.start + left.size};

	for (size_t i = 0; i < chosen->changes.count; i++) {
		struct gf_chosen_column change = chosen->changes.items[i];

		/* A path that the row lacks is at 0. */
		if (fields[change.index].start == 0)
			continue;
		struct member member = member_of(row, fields[change.index], change.new_name);

		if (member.start >= left.start && member.start <= next.start &&
		    member.end < left.start + left.size)
			next = member;
	}
	return next;
}

/* Takes out the comma before the member, or else the one after it. Returns where the copying goes on. */
static uint32_t drop(struct gf_buffer *out, const uint8_t *row, struct member member, uint32_t end)
{
	size_t before = before_blanks(out->data, out->size);
	uint32_t after = gf_pass_json_blanks(row, member.end, end);

	if (out->data[before - 1] == ',') {
		out->size = before - 1;
		return member.end;
	}
	return row[after] == ',' ? gf_pass_json_blanks(row, after + 1, end) : member.end;
}

static int rename_member(
    struct gf_buffer *out, const struct gf_projection *chosen, struct member member, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(&chosen->new_members, member.new_name - 1, &room);

	if (member.name_end == member.start)
		return gf_fail(err,
		    "--columns: an element of an array cannot be named %s in its place; leave the array out first, with !PATH",
		    gf_excerpt(name.bytes, name.size).text);
	if (gf_buffer_reserve(out, name.size + 2, err))
		return -1;
	out->data[out->size] = out->data[out->size + 1 + name.size] = '"';
	gf_copy(out->data + out->size + 1, name.bytes, name.size);
	out->size += name.size + 2;
	return 0;
}

int gf_append_edited(struct gf_buffer *out, const struct gf_projection *chosen, const uint8_t *row,
    struct gf_span within, const struct gf_span *fields, struct gf_error *err)
{
	for (uint32_t at = within.start, end = at + within.size;;) {
		struct member next = next_change(chosen, row, fields, gf_span_between(at, end));

		if (gf_buffer_append(out, row + at, next.start - at, err) ||
		    (next.new_name && rename_member(out, chosen, next, err)))
			return -1;
		if (next.start == end)
			return 0;
		at = next.new_name ? next.name_end : drop(out, row, next, end);
	}
}
