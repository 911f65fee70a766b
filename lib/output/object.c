#include "output/object.h"

#include "output/edit.h"
#include "output/json.h"
#include "row/members.h"

/* An object as it is being written, at the end of a line's output. */
struct writer {
	struct gf_line *line;
	const struct gf_projection *projection;
	struct gf_dialect to; /* the line's own */
	size_t start;
	struct gf_text object; /* that the row holds, if any */
	bool has_member, has_listed_names, has_renamed;
	struct gf_error *err;
};

/* The line writes JSON at once until the writer ends. */
static struct writer start_writing(
    struct gf_line *line, const struct gf_projection *projection, struct gf_error *err)
{
	struct writer writer = {line, projection, line->to, line->out.size, .err = err};

	line->projection = NULL;
	line->to = gf_json_dialect(line->to.zero_terminated);
	line->held.added_names.count = 0;
	return writer;
}

GF_HD int append(const struct writer *writer, const void *bytes, size_t size)
{
	struct gf_buffer *out = &writer->line->out;

	if (gf_buffer_reserve(out, size, writer->err))
		return -1;
	gf_copy(out->data + out->size, bytes, size);
	out->size += size;
	return 0;
}

/* Moves what was written to the end of the held text. */
static int set_aside(struct writer *writer, struct gf_held_field *object)
{
	struct gf_line *line = writer->line;

	*object = (struct gf_held_field){
	    GF_HELD_OBJECT, (uint32_t)(line->out.size - writer->start), .text_start = line->held.text.size};
	line->out.size = writer->start;
	line->to = writer->to;
	line->started = false;
	return gf_buffer_append(&line->held.text, line->out.data + writer->start, object->size, writer->err);
}

/* Both are written as within a string, and a quote follows each. */
static bool is_same_name(struct gf_text a, struct gf_text b)
{
	const uint8_t *a_end = a.bytes + a.size, *b_end = b.bytes + b.size;
	uint8_t a_taken = 0, b_taken = 0;

	while (a.bytes < a_end && b.bytes < b_end)
		if (gf_json_text_next(&a.bytes, &a_taken) != gf_json_text_next(&b.bytes, &b_taken))
			return false;
	return a.bytes >= a_end && b.bytes >= b_end;
}

static bool is_among(struct gf_text name, const uint8_t *data, const struct gf_spans *names)
{
	for (const struct gf_span *other = names->items; other < names->items + names->count; other++)
		if (is_same_name(name, (struct gf_text){data + other->start, other->size}))
			return true;
	return false;
}

/* Returns whether the held object has the name at its top level, or -1. Most names are nowhere in it. */
static int is_in_object(struct writer *writer, struct gf_text name)
{
	struct gf_text object = writer->object;
	struct gf_spans *names = &writer->line->held.own_names;
	struct gf_name_walk walk = {.row = object};

	if (!writer->has_listed_names) {
		if (!memchr(object.bytes, '\\', object.size) && !memchr(name.bytes, '\\', name.size) &&
		    !memmem(object.bytes, object.size, name.bytes - 1, name.size + 2))
			return 0;
		names->count = 0;
		for (struct gf_span own; gf_next_name(&walk, &own);)
			if (gf_array_push(names, own, writer->err))
				return -1;
		writer->has_listed_names = true;
	}
	return is_among(name, object.bytes, names);
}

/* Gives the name that has just been written from `start`, with its closing quote, a suffix if it needs one. */
static int make_unique(struct writer *writer, size_t start, bool may_repeat)
{
	struct gf_buffer *out = &writer->line->out;
	struct gf_spans *added = &writer->line->held.added_names;
	size_t stem_end = out->size - 1;

	for (unsigned copy = 2;; copy++) {
		struct gf_text name = {out->data + start, out->size - 1 - start};
		bool is_added =
		    (!may_repeat || writer->has_renamed) && is_among(name, out->data + writer->start, added);
		int is_taken = is_added ? 1 : is_in_object(writer, name);
		struct gf_span span = {(uint32_t)(start - writer->start), (uint32_t)name.size};

		if (is_taken <= 0)
			return is_taken < 0 ? -1 : gf_array_push(added, span, writer->err);
		writer->has_renamed = true;
		out->size = stem_end;
		if (gf_buffer_printf(out, writer->err, "_%u\"", copy))
			return -1;
	}
}

/* Starts a member, up to its value. A table's row may repeat its names, as it did. */
static int put_name(struct writer *writer, const char *prefix, struct gf_text name, bool may_repeat)
{
	struct gf_line *line = writer->line;
	struct gf_buffer *out = &line->out;

	if (gf_buffer_reserve(out, name.size + strlen(",\"\":"), writer->err))
		return -1;
	out->data[out->size] = ',';
	out->size += writer->has_member;
	out->data[out->size++] = '"';
	size_t start = out->size;

	writer->has_member = true;
	line->started = false;
	if (prefix &&
	    (gf_append_escaped(out, gf_text_of(prefix), writer->err) ||
	        gf_buffer_reserve(out, name.size + 1, writer->err)))
		return -1;
	gf_copy(out->data + out->size, name.bytes, name.size);
	out->size += name.size;
	out->data[out->size++] = '"';
	return writer->object.size && make_unique(writer, start, may_repeat) ? -1 : append(writer, ":", 1);
}

/* A ragged row's further fields have no names in the header. */
static struct gf_text name_of(const struct writer *writer, size_t index, struct gf_name_room *room)
{
	const struct gf_projection *projection = writer->projection;
	size_t width = projection->input_width ? writer->line->held.input_width : 0;

	if (index >= width)
		return gf_column_name(&projection->names,
		    (uint32_t)(index - width + (width ? projection->input_width : 0)), room);
	if (index < projection->input_width)
		return gf_column_name(&projection->names, (uint32_t)index, room);
	return gf_column_name(&(struct gf_schema){.hidden = projection->hidden}, (uint32_t)index, room);
}

static int put_member(void *context, size_t index, uint32_t new_name)
{
	struct writer *writer = context;
	struct gf_line *line = writer->line;
	const struct gf_held_field *field =
	    index < line->held.fields.count ? &line->held.fields.items[index] : NULL;
	struct gf_name_room room;

	if (!field || field->kind != GF_HELD_MEMBER)
		return put_name(writer, NULL,
		           new_name ? gf_column_name(&writer->projection->new_members, new_name - 1, &room)
		                    : name_of(writer, index, &room),
		           false)
		    ? -1
		    : gf_write_held(line, index, writer->err);
	if (put_name(writer, line->held.prefix, field->member.name, true))
		return -1;
	return gf_put_json_value(line, field->member.value, writer->err);
}

static struct gf_text held_object(const struct gf_held_row *held, const struct gf_projection *projection)
{
	if (!projection->has_object || projection->object_place >= held->fields.count)
		return (struct gf_text){0};
	const struct gf_held_field *field = &held->fields.items[projection->object_place];

	if (field->kind == GF_HELD_OBJECT)
		return (struct gf_text){held->text.data + field->text_start, field->size};
	return field->kind == GF_HELD_CELL && field->cell.index == GF_WHOLE_ROW ? field->cell.text
	                                                                        : (struct gf_text){0};
}

static bool is_empty(struct gf_text object, struct gf_span inside)
{
	return gf_pass_json_blanks(object.bytes, inside.start, inside.start + inside.size) ==
	    inside.start + inside.size;
}

/* An object that comes first keeps the blanks around it too. */
static int put_all(struct writer *writer)
{
	struct gf_text object = writer->object = held_object(&writer->line->held, writer->projection);
	struct gf_span inside = object.size ? gf_inside_object(object) : (struct gf_span){0};
	size_t place = object.size ? writer->projection->object_place : SIZE_MAX,
	       end = inside.start + inside.size;

	if (place == 0 ? append(writer, object.bytes, inside.start) : append(writer, "{", 1))
		return -1;
	for (size_t index = 0; index < writer->line->held.fields.count; index++) {
		bool has_own = index == place && !is_empty(object, inside);

		if (index != place ? put_member(writer, index, 0)
		                   : append(writer, ",", has_own && writer->has_member) ||
		            append(writer, object.bytes + inside.start, inside.size))
			return -1;
		writer->has_member |= has_own;
	}
	return place == 0 ? append(writer, object.bytes + end, object.size - end) : append(writer, "}", 1);
}

static int put_chosen(struct writer *writer)
{
	if (append(writer, "{", 1) ||
	    gf_visit_chosen(writer->projection, &writer->line->held, put_member, writer))
		return -1;
	return append(writer, "}", 1);
}

static int put_path_value(struct writer *writer, const uint8_t *row, uint32_t index)
{
	struct gf_line *line = writer->line;
	struct gf_buffer *edited = &line->held.edited;
	struct gf_cell cell = gf_cell_at(&writer->projection->paths, index, row, line->fields.items[index]);

	if (writer->projection->changes.count && cell.text.size) {
		edited->size = 0;
		if (gf_append_edited(edited, writer->projection, row, line->fields.items[index],
		        line->fields.items, writer->err))
			return -1;
		cell.text = (struct gf_text){edited->data, edited->size};
	}
	return gf_line_cell(line, cell, writer->err);
}

/* Writes the chosen ones among the fields that have been listed for the projection's paths. */
static int put_fields(struct writer *writer, const uint8_t *row)
{
	const struct gf_projection *projection = writer->projection;
	bool writes_json = writer->line->to.format == GF_JSON;
	struct gf_name_room room;

	for (const struct gf_chosen_column *column = projection->items;
	     column < projection->items + projection->count; column++)
		if ((writes_json &&
		        put_name(writer, NULL,
		            gf_member_name(projection, &projection->path_names, *column, &room), false)) ||
		    put_path_value(writer, row, column->index))
			return -1;
	return append(writer, "}", writes_json);
}

int gf_fail_taken_name(struct gf_text name, struct gf_error *err)
{
	return gf_fail(err,
	    "--columns: two members would be named %s; choose another name, or leave the other one out",
	    gf_excerpt(name.bytes, name.size).text);
}

/* Whether the text has these bytes more than once. */
static bool repeats(struct gf_text text, struct gf_text part)
{
	const uint8_t *end = text.bytes + text.size;
	unsigned count = 0;

	for (const uint8_t *at = text.bytes;
	     part.size && count < 2 && (at = memchr(at, *part.bytes, (size_t)(end - at))); at++)
		count += (size_t)(end - at) >= part.size && memcmp(at, part.bytes, part.size) == 0;
	return count == 2 || part.size == 0;
}

static int check_new_names(const struct writer *writer)
{
	const struct gf_buffer *out = &writer->line->out;
	struct gf_name_room room;

	for (uint32_t i = 0; i < writer->projection->edits.count; i++) {
		struct gf_text name = gf_column_name(&writer->projection->new_members, i, &room);
		struct gf_name_walk walk = {.row = {out->data + writer->start, out->size - writer->start}};
		unsigned count = 0;

		if (writer->projection->edits.items[i] != GF_RENAME || !repeats(walk.row, name))
			continue;
		for (struct gf_span own; gf_next_name(&walk, &own);)
			count += gf_same_text(name, (struct gf_text){walk.row.bytes + own.start, own.size});
		if (count > 1)
			return gf_fail_taken_name(name, writer->err);
	}
	return 0;
}

/* The chosen paths are then only those that have lost their place, and follow the object's own members. */
static int put_edited(struct writer *writer, struct gf_text row)
{
	struct gf_buffer *out = &writer->line->out;

	if (gf_append_edited(out, writer->projection, row.bytes, (struct gf_span){0, (uint32_t)row.size},
	        writer->line->fields.items, writer->err))
		return -1;
	struct gf_text object = {out->data + writer->start, out->size - writer->start};
	struct gf_span inside = gf_inside_object(object);

	writer->has_member = !is_empty(object, inside);
	out->size = writer->start + inside.start + inside.size;
	return put_fields(writer, row.bytes) ? -1 : check_new_names(writer);
}

/* Writes the paths of --columns, from the object that has just been set aside. */
static int put_paths(struct gf_line *line, const struct gf_projection *projection, struct gf_held_field object,
    struct gf_error *err)
{
	struct gf_text row = {line->held.text.data + object.text_start, object.size};
	struct writer writer = {line, projection, .start = line->out.size, .err = err};

	if (gf_list_fields(&projection->paths, row, &line->fields, err))
		return -1;
	for (uint32_t word = 0, count = (uint32_t)line->fields.count; word * 32 < count; word++)
		gf_add_seen(projection->printed, word,
		    gf_paths_in((struct gf_span){0}, line->fields.items, count, word));
	if (projection->starts_with_all)
		return put_edited(&writer, row);
	return append(&writer, "{", line->to.format == GF_JSON) ? -1 : put_fields(&writer, row.bytes);
}

static int put_path_names(struct gf_line *line, const struct gf_projection *projection, struct gf_error *err)
{
	struct gf_name_room room;

	for (const struct gf_chosen_column *column = projection->items;
	     column < projection->items + projection->count; column++)
		if (gf_line_text(line,
		        column->new_name ? gf_column_name(&projection->new_names, column->new_name - 1, &room)
		                         : gf_column_name(&projection->paths, column->index, &room),
		        err))
			return -1;
	return 0;
}

int gf_write_object(struct gf_line *line, const struct gf_projection *projection, struct gf_error *err)
{
	bool takes_paths = projection->is_chosen && projection->has_object;
	struct gf_held_field object;

	if (line->held.is_header)
		return put_path_names(line, projection, err);
	struct writer writer = start_writing(line, projection, err);
	int failed = projection->is_chosen && !takes_paths ? put_chosen(&writer) : put_all(&writer);

	line->to = writer.to;
	if (failed || !takes_paths)
		return failed;
	return set_aside(&writer, &object) ? -1 : put_paths(line, projection, object, err);
}

static int put_path_name(struct writer *writer, const struct gf_schema *schema, uint32_t index)
{
	struct gf_buffer *escaped = &writer->line->value;
	struct gf_name_room room;

	escaped->size = 0;
	if (gf_append_escaped(escaped, gf_column_name(schema, index, &room), writer->err))
		return -1;
	return put_name(writer, NULL, (struct gf_text){escaped->data, escaped->size}, false);
}

/* Makes what was written the line's only held field. */
static int hold_written(struct writer *writer, bool failed)
{
	struct gf_line *line = writer->line;
	struct gf_held_field object;

	line->projection = writer->projection;
	line->held.fields.count = 0;
	return set_aside(writer, &object) || failed ? -1
	                                            : gf_array_push(&line->held.fields, object, writer->err);
}

static bool is_repeat(const struct gf_column *columns, uint32_t place)
{
	return gf_has_column(
	    &(struct gf_column_array){(struct gf_column *)columns, place, 0}, columns[place].index);
}

int gf_object_of_keys(struct gf_line *line, const struct gf_schema *schema, const struct gf_column *columns,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err)
{
	struct writer writer = start_writing(line, line->projection, err);
	bool failed = append(&writer, "{", 1);

	for (uint32_t i = 0; !failed && i < count; i++)
		if (!is_repeat(columns, i))
			failed = put_path_name(&writer, schema, columns[i].index) ||
			    (keys[i].text.bytes ? gf_line_cell(line, keys[i], err)
			                        : gf_line_fill(line, fill, 0, err));
	return hold_written(&writer, failed || append(&writer, "}", 1));
}

/* The held field at each place replaces the key at that place. A key that is missing becomes a member. */
static int put_replaced(struct writer *writer, const struct gf_replacing *job)
{
	struct gf_text row = {job->data + job->row.start, job->row.size};
	struct gf_span inside = gf_inside_object(row);
	uint32_t at = job->row.start, end = at + inside.start + inside.size, count = job->plan->key_count;

	for (uint32_t place; (place = gf_next_replaced(job, at + 1)) < count;) {
		struct gf_span key = job->fields[place];

		writer->line->started = false;
		if (append(writer, job->data + at, key.start - at) ||
		    gf_write_held(writer->line, place, writer->err))
			return -1;
		at = key.start + (key.size ? key.size : (uint32_t)strlen("null"));
	}
	writer->has_member = !is_empty(row, inside);
	if (append(writer, job->data + at, end - at))
		return -1;
	for (uint32_t place = 0; place < count; place++)
		if (job->fields[place].start == job->row.start && !is_repeat(job->plan->columns, place) &&
		    (put_path_name(writer, job->schema, job->plan->columns[place].index) ||
		        gf_write_held(writer->line, place, writer->err)))
			return -1;
	return append(writer, job->data + end, job->row.start + job->row.size - end);
}

int gf_replace_members(struct gf_line *line, const struct gf_replacing *job, struct gf_error *err)
{
	for (uint32_t place = 0; place < job->plan->key_count; place++) {
		if (job->print(job->context, place, err))
			return -1;
		/* A key that is a whole row of text decodes to several fields. */
		if (line->held.fields.count != place + 1)
			return gf_fail(err, "the table's key is a row of several columns; leave out --replace");
	}
	struct writer writer = start_writing(line, line->projection, err);

	return hold_written(&writer, put_replaced(&writer, job));
}
