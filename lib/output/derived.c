#include "output/derived.h"

#include "format/json.h"
#include "output/json.h"
#include "output/replace.h"
#include "row/program.h"

struct printing {
	struct gf_line *line;
	const struct gf_schema *schema;
	const struct gf_derivation *derivation;
	const struct gf_derived_row *row;
};

static bool takes_as_it_is(const struct gf_line *line, struct gf_text number)
{
	uint8_t delimiter = line->to.delimiter;

	return !line->projection && line->to.format == GF_DELIMITED && !gf_is_rare(line->to) &&
	    gf_find_byte(number.bytes, 0, (uint32_t)number.size, delimiter) == number.size;
}

int gf_line_tagged(struct gf_line *line, struct gf_cell cell, unsigned tag, struct gf_error *err)
{
	if (tag == GF_CELL_NULL ||
	    (cell.schema->dialect.backslash &&
	        gf_is_escaped_null(cell.text.bytes, cell.text.bytes + cell.text.size)))
		return gf_line_fill(line, NULL, 0, err);
	if (tag == GF_CELL_NUMBER && takes_as_it_is(line, cell.text))
		return gf_line_raw(line, cell.text, err);
	return tag == GF_CELL_NUMBER ? gf_line_decimal(line, cell.text, err) : gf_line_value(line, cell, err);
}

static bool is_number(struct gf_text text)
{
	return text.size && gf_is_digit(text.bytes[*text.bytes == '-']) &&
	    gf_json_number_end(text.bytes, 0, (uint32_t)text.size) == text.size;
}

int gf_line_derived_cell(struct gf_line *line, struct gf_cell cell, struct gf_error *err)
{
	const struct gf_derived_field *field = gf_derived_at(cell.schema, cell.index);
	bool is_made = field->is_number || (field->may_be_number && is_number(cell.text));

	/* A row has a number in quotes if its decimal mark is the delimiter. */
	if (field->is_number && cell.text.size && *cell.text.bytes == '"')
		cell.text = (struct gf_text){cell.text.bytes + 1, cell.text.size - 2};
	return gf_line_tagged(line, cell,
	    cell.text.size == 0 && field->may_be_unset ? GF_CELL_NULL
	        : is_made                              ? GF_CELL_NUMBER
	                                               : GF_CELL_TEXT,
	    err);
}

int gf_line_cell_of_row(struct gf_line *line, struct gf_cell cell, struct gf_text row, struct gf_error *err)
{
	const struct gf_derived_field *field = gf_derived_at(cell.schema, cell.index);

	if (!field || !field->is_printed || !gf_has_packed_rows(cell.schema))
		return gf_line_cell(line, cell, err);
	return gf_line_tagged(line, cell,
	    gf_packed_tag(row.bytes + row.size - gf_entry_distance(cell.schema->derivation, field)), err);
}

static int add_field(void *context, uint32_t place, struct gf_error *err)
{
	const struct printing *job = context;
	struct gf_tagged_field field = job->row->fields[place];

	return gf_line_tagged(job->line,
	    gf_cell_at(job->schema, job->derivation->fields.items[place].index, job->row->data, field.span),
	    field.tag, err);
}

static uint32_t count_replaced(const struct gf_derivation *derivation)
{
	uint32_t count = 0;

	while (count < derivation->printed_count && derivation->fields.items[count].replaces)
		count++;
	return count;
}

static struct gf_text input_row(const struct printing *job)
{
	return (struct gf_text){job->row->data + job->row->row.start, job->row->row.size};
}

/* A line of a log need not have every part, and one that it lacks has no place. */
static int check_place(const struct printing *job, uint32_t place, struct gf_span old, struct gf_error *err)
{
	struct gf_name_room room;

	if (job->line->to.format != GF_LOG || old.start || old.size || !job->row->fields[place].span.size)
		return 0;
	struct gf_text name = gf_column_name(job->schema, job->derivation->fields.items[place].index, &room);

	return gf_fail(err, "the line has no %.*s for --let to replace; give the new column another name",
	    (int)name.size, name.bytes);
}

/* All but the replaced fields stays as it was read, if the line can take that. */
static int add_replacing(struct printing *job, uint32_t count, struct gf_error *err)
{
	const struct gf_schema *input = &job->derivation->input;
	struct gf_text row = input_row(job);
	struct gf_span fields[GF_MAX_KEY_COLUMNS];
	struct gf_plan plan;

	if (gf_list_fields(input, row, &job->line->fields, err))
		return -1;
	plan.key_count = count;
	for (uint32_t i = 0; i < count; i++) {
		plan.columns[i].index = job->derivation->fields.items[i].index;
		fields[i] = job->line->fields.items[plan.columns[i].index];
		if (check_place(job, i, fields[i], err))
			return -1;
	}
	return gf_line_replacing(job->line,
	    &(struct gf_replacing){input, &plan, row.bytes, {0, (uint32_t)row.size}, fields, add_field, job},
	    err);
}

/* Returns how many replace a field, or -1. */
static int add_input_row(struct printing *job, struct gf_error *err)
{
	uint32_t count = count_replaced(job->derivation);

	return (count ? add_replacing(job, count, err)
	              : gf_line_row(job->line, &job->derivation->input, input_row(job), err))
	    ? -1
	    : (int)count;
}

/* A projection finds fields by their places, so a ragged row is filled up, and its further fields come last. */
static int hold_fields(struct printing *job, struct gf_error *err)
{
	const struct gf_derivation *derivation = job->derivation;
	struct gf_line *line = job->line;
	struct gf_text row = input_row(job);
	size_t added = job->schema->width - derivation->first_added, before = line->held.fields.count;
	int failed = gf_list_fields(&derivation->input, row, &line->fields, err);

	for (uint32_t index = 0; !failed && index < gf_max(job->schema->width, line->fields.count + added);
	     index++) {
		const struct gf_derived_field *field =
		    index < job->schema->width ? gf_find_derived(derivation, index) : NULL;
		uint32_t own = index < job->schema->width ? index : index - (uint32_t)added;

		if (index < job->schema->width && gf_line_hides(line, job->schema, index))
			continue;
		failed = field ? add_field(job, (uint32_t)(field - derivation->fields.items), err)
		    : own < line->fields.count
		    ? gf_line_cell(
		          line, gf_cell_at(&derivation->input, own, row.bytes, line->fields.items[own]), err)
		    : gf_line_fill(line, NULL, 0, err);
	}
	line->held.input_width = before ? line->held.input_width : (uint32_t)line->held.fields.count;
	return failed;
}

/* For a row that is not packed, but has hidden fields at its end for a table's sake. */
static int add_listed_fields(
    struct gf_line *line, const struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	struct gf_schema listed = *schema;

	listed.derivation = NULL;
	if (gf_list_fields(schema, row, &line->fields, err))
		return -1;
	uint32_t start = line->fields.items[schema->unlisted.start].start;

	start -= schema->dialect.format == GF_LOG && row.bytes[start - 1] == '"';
	row.size = start - gf_delimiter_size(schema->dialect);
	return gf_line_row(line, &listed, row, err);
}

/* The hidden members come last, as their fields do. */
static int add_shown_members(
    struct gf_line *line, const struct gf_derivation *derivation, struct gf_text row, struct gf_error *err)
{
	const struct gf_members *members = &line->members;
	struct gf_buffer *shown = &line->shown;
	struct gf_span inside = gf_inside_object(row);
	size_t end = inside.start + inside.size;

	if (gf_split_members(&line->members, &derivation->input, row, 0, err))
		return -1;
	size_t count = members->count;

	for (uint32_t place = 0; place < derivation->printed_count; place++)
		count -= count && gf_is_hidden_member(derivation, &derivation->fields.items[place]);
	shown->size = 0;
	size_t kept = count == members->count
	    ? end
	    : (size_t)(members->items[count].name.bytes - row.bytes) - 1 - (count > 0);

	if (gf_buffer_append(shown, row.bytes, kept, err) ||
	    gf_buffer_append(shown, row.bytes + end, row.size - end, err))
		return -1;
	return gf_line_row(line, &derivation->input, (struct gf_text){shown->data, shown->size}, err);
}

int gf_line_derived_row(
    struct gf_line *line, const struct gf_schema *schema, struct gf_text row, struct gf_error *err)
{
	const struct gf_derivation *derivation = schema->derivation;
	struct gf_tagged_field fields[GF_MAX_KEY_COLUMNS];

	if (derivation->hides_members)
		return add_shown_members(line, derivation, row, err);
	if (!derivation->is_packed)
		return line->projection ? gf_line_each_field(line, schema, row, err)
		                        : add_listed_fields(line, schema, row, err);
	struct gf_derived_row parts = {row.bytes, {0, gf_unpack_row(derivation, row, fields)}, fields, NULL};
	struct printing job = {line, schema, derivation, &parts};

	if (line->projection)
		return hold_fields(&job, err);
	int place = add_input_row(&job, err);

	for (; place >= 0 && place < (int)derivation->printed_count; place++)
		if (!derivation->fields.items[place].is_hidden && add_field(&job, (uint32_t)place, err))
			return -1;
	return -(place < 0);
}

/* Writing rows again */

static int append(struct gf_buffer *out, const uint8_t *data, struct gf_span span, struct gf_error *err)
{
	if (gf_buffer_reserve(out, span.size, err))
		return -1;
	gf_copy_loosely(out->data + out->size, data + span.start, span.size);
	out->size += span.size;
	return 0;
}

static int append_json_value(const struct printing *job, uint32_t place, struct gf_error *err)
{
	struct gf_span value = job->row->fields[place].span;

	return value.size ? append(&job->line->out, job->row->data, value, err)
	                  : gf_buffer_append(&job->line->out, "null", strlen("null"), err);
}

static bool is_appended(const struct printing *job, uint32_t place)
{
	return job->row->originals[place].start == job->row->row.start ||
	    gf_is_hidden_member(job->derivation, &job->derivation->fields.items[place]);
}

/* The place of the member that comes first from this offset on, or the number of fields. */
static uint32_t next_original(const struct printing *job, uint32_t from)
{
	const struct gf_span *originals = job->row->originals;
	uint32_t count = job->derivation->printed_count, first = count;

	for (uint32_t place = 0; place < count; place++)
		if (originals[place].start > from && !is_appended(job, place) &&
		    (first == count || originals[place].start <= originals[first].start))
			first = place;
	return first;
}

static int write_object(const struct printing *job, struct gf_error *err)
{
	const struct gf_derived_row *row = job->row;
	struct gf_buffer *out = &job->line->out;
	struct gf_span inside = gf_inside_object(input_row(job));
	uint32_t at = row->row.start, end = at + inside.start + inside.size,
	         count = job->derivation->printed_count;
	bool has_member = gf_pass_json_blanks(row->data, at + inside.start, end) < end, failed = false;
	struct gf_name_room room;

	for (uint32_t place; !failed && (place = next_original(job, at)) < count;) {
		struct gf_span old = row->originals[place];

		failed = append(out, row->data, gf_span_between(at, old.start), err) ||
		    append_json_value(job, place, err);
		at = old.start + (old.size ? old.size : (uint32_t)strlen("null"));
	}
	failed = failed || append(out, row->data, gf_span_between(at, end), err);
	for (uint32_t place = 0; !failed && place < count; place++) {
		if (!is_appended(job, place) ||
		    (job->derivation->fields.items[place].is_from_path && row->fields[place].span.size == 0))
			continue;
		failed = gf_buffer_append(out, &",\""[!has_member], 1 + has_member, err) ||
		    gf_append_escaped(out,
		        gf_column_name(job->schema, job->derivation->fields.items[place].index, &room), err) ||
		    gf_buffer_append(out, "\":", 2, err) || append_json_value(job, place, err);
		has_member = true;
	}
	return failed ? -1 : append(out, row->data, gf_span_between(end, row->row.start + row->row.size), err);
}

/* How many columns the input's row has. Those of a log that have no number count. */
static uint32_t width_of(const struct printing *job)
{
	struct gf_text row = input_row(job);

	if (job->schema->dialect.format != GF_LOG)
		return gf_count_fields(job->schema->dialect, row.bytes, (uint32_t)row.size);
	return gf_log_columns(gf_log_text_of(row.bytes), (struct gf_span){0, (uint32_t)row.size}, NULL, 0) +
	    job->schema->hidden.size;
}

/* A table finds a column by its place, which must be the same in every row. */
static int fill_up(const struct printing *job, struct gf_error *err)
{
	uint32_t width = width_of(job), wanted = job->derivation->first_added;

	if (width > wanted && job->derivation->input.dialect.format == GF_LINES)
		return gf_fail(err,
		    "the line has a tab, so a table cannot hold it beside a new column; "
		    "choose what to keep with gpartition --columns --to=csv, and pipe that on");
	if (width > wanted)
		return gf_fail(err,
		    "the row has more fields than the first, so a new column has no one place in a table; "
		    "choose the columns with gpartition --columns, and pipe those on");
	for (; width < wanted; width++)
		if (gf_line_fill(job->line, NULL, 0, err))
			return -1;
	return 0;
}

int gf_write_derived_row(struct gf_line *line, const struct gf_schema *schema, const struct gf_derived_row *row,
    struct gf_error *err)
{
	const struct gf_derivation *derivation = schema->derivation;
	struct printing job = {line, schema, derivation, row};

	if (schema->dialect.format == GF_JSON)
		return write_object(&job, err);
	line->started = false;
	int place = derivation->input.dialect.format == GF_LINES ? gf_line_raw(line, input_row(&job), err)
	                                                         : add_input_row(&job, err);

	line->started = true;
	if (place >= 0 && place < (int)derivation->printed_count && derivation->has_uneven_rows &&
	    fill_up(&job, err))
		return -1;
	for (; place >= 0 && place < (int)derivation->printed_count; place++)
		if (add_field(&job, (uint32_t)place, err))
			return -1;
	return -(place < 0);
}

int gf_extend_header(struct gf_schema *schema, struct gf_error *err)
{
	struct gf_line line = {.to = schema->dialect, .out = schema->header, .started = true};
	struct gf_name_room room;
	int failed = 0;

	for (uint32_t index = schema->derivation->input.width; !failed && index < schema->width; index++)
		failed = gf_line_text(&line, gf_column_name(schema, index, &room), err);
	schema->header = line.out;
	return failed;
}
