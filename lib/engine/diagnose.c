#include "engine/diagnose.h"

#include <stdio.h>

#include "format/advice.h"
#include "format/guess.h"

/* In a spreadsheet's number for any day from 1927 to 2173. */
enum { SERIAL_DIGITS = 5 };

struct suspect {
	const uint8_t *at, *end;
	struct gf_column column;
	uint8_t mark;
	uint32_t thousands;
	bool in_plain_line;
	bool typed_by_table;
	const char *role; /* what advice calls the column */
	bool is_addend;   /* so that only a type of number will do */
	bool must_be_time;
	const char *own_advice; /* the command's, or NULL */
};

struct advice {
	char text[200];
};

/* As a shell takes them. The last are spaces that look like any other, one of them in Latin-1. */
static const struct {
	uint32_t packed;
	const char *typed;
} group_marks[] = {{',', ","}, {'.', "."}, {'\'', "\"'\""}, {' ', "\" \""}, {'_', "_"},
    {0x9980e2, "\xe2\x80\x99"}, {0xa0c2, "\"$(printf '\\302\\240')\""},
    {0xaf80e2, "\"$(printf '\\342\\200\\257')\""}, {0x8980e2, "\"$(printf '\\342\\200\\211')\""},
    {0xa0, "\"$(printf '\\240')\""}};

static bool parses_as(const struct suspect *field, unsigned type, uint8_t mark, uint32_t thousands)
{
	struct gf_plan plain = {.notation = {.decimal_mark = mark, .thousands = thousands}};
	struct gf_span whole = {0, (uint32_t)(field->end - field->at)};
	struct gf_column column = field->column;
	struct gf_value value = {0};

	column.type = (uint8_t)type;
	column.period = type == field->column.type ? column.period : GF_NO_PERIOD;
	return mark != thousands && gf_parse_field(&plain, &column, field->at, whole, &value);
}

/* Its dots are neither decimal marks nor groups of digits. */
static bool is_dotted_name(const struct suspect *field)
{
	return parses_as(field, GF_IP, '.', 0) || gf_looks_like_version(field->at, field->end);
}

static bool advise_on_marks(const struct suspect *field, struct advice *advice)
{
	unsigned type = field->column.type;
	uint8_t mark = field->mark, other = mark == '.' ? ',' : '.';
	const char *swap = mark == '.' ? "add --decimal-comma" : "drop --decimal-comma";

	if (is_dotted_name(field))
		return false;
	if (parses_as(field, type, other, field->thousands)) {
		bool either = parses_as(field, type, mark, other);

		return snprintf(advice->text, sizeof advice->text,
		    either ? "%s if that is its decimal mark, or add --thousands=%c if it groups digits" : "%s",
		    swap, other);
	}
	for (size_t i = 0; i < sizeof group_marks / sizeof *group_marks; i++) {
		if (parses_as(field, type, mark, group_marks[i].packed))
			return snprintf(
			    advice->text, sizeof advice->text, "add --thousands=%s", group_marks[i].typed);
		if (parses_as(field, type, other, group_marks[i].packed))
			return snprintf(advice->text, sizeof advice->text, "%s and add --thousands=%s", swap,
			    group_marks[i].typed);
	}
	return false;
}

static const char *advise_on_time(const struct suspect *field)
{
	bool dmy = parses_as(field, GF_DMY, field->mark, 0), mdy = parses_as(field, GF_MDY, field->mark, 0);

	if (parses_as(field, GF_TIME, field->mark, 0))
		return ":time";
	if (dmy || mdy)
		return !mdy ? ":dmy" : !dmy ? ":mdy" : ":dmy if the day is first, or :mdy if the month is";
	return NULL;
}

static const char *advise_on_epoch(const struct suspect *field)
{
	/* A shorter number is more likely a year, a date such as 20240131, or a spreadsheet's day. */
	if (gf_pass_digits(field->at, field->end) - field->at < 9 ||
	    !parses_as(field, GF_EPOCH_MS, field->mark, field->thousands))
		return NULL;
	return parses_as(field, GF_EPOCH, field->mark, field->thousands)
	    ? ":epoch if it counts seconds since 1970, or :epochms if milliseconds"
	    : ":epochms if it counts milliseconds since 1970";
}

/* The type that the field has instead, or NULL. */
static const char *advise_on_type(const struct suspect *field)
{
	const char *time = field->is_addend ? NULL : advise_on_time(field);

	if (time)
		return time;
	if (field->must_be_time)
		return advise_on_epoch(field);
	if (!field->is_addend && parses_as(field, GF_IP, '.', 0))
		return ":ip";
	if (is_dotted_name(field))
		return !field->is_addend && field->column.type == GF_NUM ? ":version" : NULL;
	if (parses_as(field, GF_NUM, field->mark, field->thousands))
		return ":num";
	if (parses_as(field, GF_SIZE, field->mark, field->thousands))
		return ":size";
	/* Other marks may be all that a number needs. */
	return !advise_on_marks(field, &(struct advice){""}) &&
	        parses_as(field, GF_MONEY, field->mark, field->thousands)
	    ? ":money"
	    : NULL;
}

static const char *expected(unsigned type)
{
	static const char *const names[] = {[GF_SIZE] = "a size",
	    [GF_MONEY] = "an amount of money",
	    [GF_TIME] = "a date or a time",
	    [GF_DMY] = "a date with the day first",
	    [GF_MDY] = "a date with the month first",
	    [GF_EPOCH] = "a count of seconds since 1970, up to the year 9999",
	    [GF_EPOCH_MS] = "a count of milliseconds since 1970, up to the year 9999",
	    [GF_IP] = "an IP address",
	    [GF_I32] = "a whole number that fits 32 bits",
	    [GF_I64] = "a whole number that fits 64 bits"};

	return type > GF_NUM && type <= GF_I64 ? names[type] : "a number";
}
static const char *advise_on_place(
    const struct suspect *field, const struct gf_schema *schema, uint32_t index, bool starts_input)
{
	struct gf_text text = {field->at, (size_t)(field->end - field->at)};
	const struct gf_buffer *first = gf_first_row(schema);
	struct gf_name_room room;

	if (memchr(text.bytes, 0, text.size))
		return first->size && *first->data == 0
		    ? "add --encoding=UTF-16BE if the text is UTF-16, or -z if rows end in NUL"
		    : "add --encoding=UTF-16LE if the text is UTF-16, or -z if rows end in NUL";
	if (index == 0 && text.size && *text.bytes == '#' &&
	    (text.size == 1 || text.bytes[1] == ' ' || text.bytes[1] == '#'))
		return "add --comment='#' if this line is a comment";
	if (gf_is_time_type(field->column.type) && text.size == SERIAL_DIGITS &&
	    gf_pass_digits(field->at, field->end) == field->end)
		return "if that is a spreadsheet's number for a day, format the column as dates and save it again";
	if (starts_input && !schema->has_names)
		return "add -H if this row is a header";
	if (gf_has_header_row(schema) && gf_names_alike(text, gf_column_name(schema, index, &room)))
		return "give the files one by one if this is the header of a second one";
	return field->own_advice ? NULL
	                         : "name the value with --null if it stands for none, or use --bad-rows=skip";
}

/* For a field that is misread, though its row is not. */
static bool advise_on_spelling(const struct suspect *field, struct gf_dialect dialect, struct advice *advice)
{
	struct gf_text text = {field->at, (size_t)(field->end - field->at)};
	struct gf_value value = {0};
	struct suspect unescaped = *field;

	if (gf_has_space_before_quote(dialect, text))
		return snprintf(advice->text, sizeof advice->text, "add %s if the field is quoted",
		    gf_space_options(dialect));
	if (gf_ignores_quotes(dialect) && text.size > 1 && *text.bytes == '"')
		return snprintf(
		    advice->text, sizeof advice->text, "%s if fields are quoted", gf_how_to_quote(dialect));
	if (!gf_may_have_backslashes(dialect) || !memchr(text.bytes, '\\', text.size))
		return false;
	gf_respell_escaped(&field->column, &unescaped.at, &unescaped.end, &value);
	return parses_as(&unescaped, field->column.type, field->mark, field->thousands) &&
	    snprintf(advice->text, sizeof advice->text,
	        "add --backslash if a backslash makes the next byte ordinary");
}

static const char *advise_on_dialect(const struct suspect *field)
{
	size_t size = field->in_plain_line ? (size_t)(field->end - field->at) : 0;
	const char *likely = gf_likely_delimiter((struct gf_text){field->at, size});

	if (likely)
		return *likely == ':' ? "add -t '::' if that separates the fields; else "
		    : likely[1]       ? "add -t '||' if that separates the fields; else "
		                      : "add -t '|' if that separates the fields; else ";
	return memchr(field->at, ';', size) ? "add -t ';' if that separates the fields; else "
	    : memchr(field->at, ',', size)  ? "add --csv if commas separate the fields; else "
	                                    : "";
}

/* The columns of JSON and of a log are known by name. */
static struct gf_excerpt label_of(const struct gf_schema *schema, uint32_t index)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(schema, index, &room);
	struct gf_excerpt label = gf_excerpt(name.bytes, name.size);

	if (!gf_format_of(schema->dialect)->names_itself || index >= schema->name_spans.count)
		snprintf(label.text, sizeof label.text, "%u", gf_column_number(schema, index));
	return label;
}

static void diagnose_value(
    const struct suspect *field, const struct gf_schema *schema, bool starts_input, struct gf_error *err)
{
	uint32_t index = field->column.index < GF_FIRST_WORD ? field->column.index : 0;
	struct gf_excerpt shown = gf_excerpt(field->at, (size_t)(field->end - field->at));
	/* An ID, and the key of a binary table, can be given no other type. */
	bool takes_type =
	    !gf_is_layout_type(field->column.type) && !(field->typed_by_table && field->own_advice);
	const char *type = takes_type ? advise_on_type(field) : NULL,
	           *place = advise_on_place(field, schema, index, starts_input);
	struct advice advice, otherwise = {""};

	if (type)
		snprintf(advice.text, sizeof advice.text, "give the %s the type %s", field->role, type);
	else if (!advise_on_marks(field, &advice) && !advise_on_spelling(field, schema->dialect, &advice))
		snprintf(advice.text, sizeof advice.text, "%s",
		    place ? place : "--bad-rows=skip leaves such rows out");
	if (type && field->column.period)
		snprintf(otherwise.text, sizeof otherwise.text, ", and keep :%s after it",
		    gf_period_word(field->column.period));
	if (!type && field->own_advice)
		snprintf(otherwise.text, sizeof otherwise.text, "; %s", field->own_advice);
	else if (!type && takes_type && !field->is_addend && !field->must_be_time)
		snprintf(otherwise.text, sizeof otherwise.text,
		    ", or give the %s the type :str to compare text", field->role);
	gf_fail(err, "%s in column %s is not %s; %s%s%s%s", shown.text, label_of(schema, index).text,
	    expected(field->column.type), advise_on_dialect(field), advice.text, otherwise.text,
	    field->typed_by_table && takes_type ? " (ghash-build sets a key's type)" : "");
}

struct bad_row {
	const struct gf_task *task;
	const struct gf_schema *schema;
	const uint8_t *data;
	struct gf_row_context context;
};

/* Sets err if the field is at fault. */
static void diagnose_field(const struct bad_row *row, const struct gf_column *column, struct gf_span span,
    bool is_key, struct gf_error *err)
{
	const struct gf_plan *plan = row->task->plan;
	const uint8_t *at = row->data + span.start;
	bool quoted = gf_field_is_quoted(plan, column, row->data, span),
	     is_addend = column->uses >> GF_AS_ADDEND & 1;
	/* A test's value is a time too. */
	bool must_be_time =
	    column->period || column->type == GF_EPOCH || (!is_key && gf_is_time_type(column->type));
	struct suspect field = {at + quoted, at + span.size - quoted, *column, plan->notation.decimal_mark,
	    plan->notation.thousands, column->index == GF_FIRST_WORD, is_key && row->task->blocks,
	    is_key ? "key" : "column", is_addend, must_be_time, is_key ? row->context.key_advice : NULL};
	struct gf_excerpt shown = gf_excerpt(field.at, (size_t)(field.end - field.at));
	struct gf_column without_period = *column;
	struct gf_value value, unescaped;
	uint64_t word;

	if (plan->dialect.backslash && column->index != GF_WHOLE_ROW) {
		unescaped.escapes = GF_NO_ESCAPES;
		gf_respell_escaped(column, &field.at, &field.end, &unescaped);
	}
	without_period.period = GF_NO_PERIOD;
	if (column->type == GF_FOLD && !gf_parse_field(plan, column, row->data, span, &value))
		gf_fail(err,
		    "%s in column %s is not UTF-8 text of Unicode 15; add --encoding if the input has another, such as --encoding=CP1252, or give the %s the type :icase to fold only A to Z%s",
		    shown.text, label_of(row->schema, column->index).text, field.role,
		    field.typed_by_table ? " (ghash-build sets a key's type)" : "");
	else if (!gf_parse_field(plan, &without_period, row->data, span, &value))
		diagnose_value(&field, row->schema, row->context.starts_input, err);
	else if (!gf_parse_field(plan, column, row->data, span, &value))
		gf_fail(err, "%s in column %s has no date from the year 0 on, so it lies in no %s" GF_OR_SKIP,
		    shown.text, label_of(row->schema, column->index).text, gf_period_word(column->period));
	else if (is_addend && gf_parsed_addend(plan, column, row->data, span, &word) != GF_GOOD)
		gf_fail(err,
		    "%s in column %s cannot be added, since it has over %d digits before or after its decimal mark" GF_OR_SKIP,
		    shown.text, label_of(row->schema, column->index).text, GF_MOST_DIGITS);
}

static bool has_trailing_delimiter(const struct gf_schema *schema, const uint8_t *row, uint32_t size)
{
	return gf_size_before_trailing(schema->dialect, row, size, 0) < size;
}

/* Sets err if the row under a header is one field off. --ragged would then put values under the wrong names. */
static void blame_row_names(
    const struct gf_schema *schema, const uint8_t *row, uint32_t size, struct gf_error *err)
{
	uint32_t width = gf_count_fields(schema->dialect, row, size);

	if (schema->supplied && width + 1 == schema->width)
		gf_fail(
		    err, "the header already names every field of this row; use -H in place of --row-names");
	if (!schema->supplied && width == schema->width + 1 && !has_trailing_delimiter(schema, row, size) &&
	    (schema->dialect.quotes || !memchr(row, '"', size)))
		gf_fail(err,
		    "the row has %u fields, and the header has %u; add --row-names if the first field names the row, as R writes it" GF_OR_SKIP,
		    width, schema->width);
}

/* Sets err if a row has the wrong width for being a comment, or for one delimiter at its end or the header's.
 */
static void blame_extras(
    const struct gf_schema *schema, const uint8_t *row, uint32_t size, struct gf_error *err)
{
	uint32_t width = gf_count_fields(schema->dialect, row, size);
	const struct gf_buffer *header = gf_first_row(schema);

	if (gf_starts_with_comment(schema))
		gf_fail(err, "the row has %u field%s, and the first has %u; " GF_IF_COMMENT GF_OR_SKIP, width,
		    width == 1 ? "" : "s", schema->width);
	if (size && *row == '#')
		gf_fail(err,
		    "the row starts with # and has %u field%s; add --comment='#' if it is a comment" GF_OR_SKIP,
		    width, width == 1 ? "" : "s");
	if ((width == schema->width + 1 && has_trailing_delimiter(schema, row, size)) ||
	    (width + 1 == schema->width &&
	        has_trailing_delimiter(schema, header->data, (uint32_t)header->size)))
		gf_fail(err,
		    "the row has %u field%s, and the first has %u; the longer ends in a delimiter, so add --trailing-delimiter" GF_OR_SKIP,
		    width, width == 1 ? "" : "s", schema->width);
}

void gf_diagnose(const struct gf_task *task, const struct gf_schema *schema, const uint8_t *data,
    struct gf_span row, struct gf_row_context context, struct gf_error *err)
{
	const struct gf_plan *plan = task->plan;
	struct gf_span fields[GF_MAX_KEY_COLUMNS];
	enum gf_verdict verdict = gf_split_row(plan, data, row, fields);
	const struct bad_row bad = {task, schema, data, context};
	const struct gf_test *test = NULL;
	bool names_itself = gf_format_of(plan->dialect)->names_itself;

	if (verdict == GF_BAD_QUOTE || (verdict == GF_BAD_WIDTH && data[row.start] != '#'))
		gf_blame_dialect(
		    schema, (struct gf_text){data + row.start, row.size}, context.is_continued, err);
	if (verdict == GF_BAD_WIDTH && !names_itself)
		blame_extras(schema, data + row.start, row.size, err);
	if (verdict == GF_BAD_WIDTH && context.starts_input && gf_has_header_row(schema) && !plan->ragged)
		blame_row_names(schema, data + row.start, row.size, err);
	if (verdict != GF_GOOD)
		gf_format_of(plan->dialect)
		    ->explain(plan, (struct gf_text){data + row.start, row.size}, verdict, err);
	else if (gf_filter_row(plan, &task->filter, data, row, &test) != GF_GOOD)
		diagnose_field(&bad, &test->column, gf_find_field(plan, &test->column, data, row), false, err);
	for (uint32_t i = 0; verdict == GF_GOOD && i < gf_column_count(plan); i++)
		if (i < gf_first_value(plan) || plan->columns[i].uses)
			diagnose_field(&bad, &plan->columns[i], fields[i], i < gf_first_value(plan), err);
	/* Nothing else is left, and only the first failure is kept. */
	gf_fail(err, "the key is null, which this hash function gives no part" GF_OR_SKIP);
	if (!names_itself)
		gf_blame_format((struct gf_text){data + row.start, row.size}, err);
}

bool gf_follows_backslash(const struct gf_chunk *chunk, uint32_t start)
{
	struct gf_span before = gf_row_ending_at(chunk->data, 0, start - 1);

	return before.size && chunk->data[before.size - 1] == '\\';
}

bool gf_check_first_row(
    const struct gf_plan *plan, const struct gf_chunk *chunk, struct gf_span *row, struct gf_error *warning)
{
	struct gf_span field;

	if (!gf_find_first_row(plan, chunk, row))
		return false;
	struct gf_fields walk = gf_fields_of(chunk->data, *row);

	for (uint32_t index = 0; index < plan->min_width && gf_next_field(plan->dialect, &walk, &field);
	     index++) {
		struct gf_text key = {chunk->data + field.start, field.size};

		for (uint32_t i = 0; i < gf_first_value(plan); i++)
			if (plan->columns[i].index == index && gf_has_space_before_quote(plan->dialect, key))
				gf_fail(warning,
				    "the key %s has its space and its quotes as text; add %s if it is a quoted field",
				    gf_excerpt(key.bytes, key.size).text, gf_space_options(plan->dialect));
	}
	return true;
}
