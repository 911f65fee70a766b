#include "advice/field.h"
#include "row/program.h"
#include "schema/derivation.h"

#include <stdio.h>

#include "advice/dialect.h"
#include "advice/time.h"
#include "row/addend.h"
#include "schema/columns.h"
#include "schema/escapes.h"

/* In a spreadsheet's number for any day from 1927 to 2173. */
enum { SERIAL_DIGITS = 5 };

#define NO_ADVICE ((struct gf_advice){0})
#define SET_BY_BUILD " (ghash-build sets a key's type)"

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
	const struct gf_notation *notation;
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

	plain.notation.zone = field->notation->zone;
	plain.notation.year = field->notation->year;
	column.type = (uint8_t)type;
	column.period = type == field->column.type ? column.period : GF_NO_PERIOD;
	return mark != thousands && gf_parse_field(&plain, &column, field->at, whole, &value);
}

/* Its dots are neither decimal marks nor groups of digits. */
static bool is_dotted_name(const struct suspect *field)
{
	return parses_as(field, GF_IP, '.', 0) || gf_looks_like_version(field->at, field->end);
}

/* Whether the mark groups the field's digits, and three follow the last such mark. */
static bool has_thousands(const struct suspect *field, uint8_t mark, uint32_t thousands)
{
	const uint8_t *group = NULL;

	for (const uint8_t *at = field->at; at < field->end && *at != mark; at++)
		if (gf_groups_digits(at, field->at, field->end, thousands, false))
			group = at + gf_packed_size(thousands);
	return group && gf_pass_digits(group, field->end) == group + 3 &&
	    parses_as(field, field->column.type, mark, thousands);
}

static bool has_fraction_of_bytes(const struct suspect *field)
{
	struct gf_value value;
	const uint8_t *unit = gf_parse_decimal(field->at, field->end, field->mark, field->thousands, &value);

	return unit && gf_is_fraction_of_bytes(&value, unit, field->end);
}

static struct gf_advice advise_on_marks(const struct suspect *field)
{
	unsigned type = field->column.type;
	uint8_t mark = field->mark, other = mark == '.' ? ',' : '.';
	const char *swap = mark == '.' ? "add --decimal-comma" : "drop --decimal-comma";

	/* A comma at the end is that of a list, such as 0.1, 0.2. */
	if (is_dotted_name(field) || (field->at < field->end && field->end[-1] == ','))
		return NO_ADVICE;
	if (type == GF_SIZE && has_fraction_of_bytes(field))
		return gf_offer_skipping(
		    "B stands for bytes, which have no fraction, so write billions out, or use --bad-rows=skip");
	if (parses_as(field, type, other, field->thousands)) {
		bool either = has_thousands(field, mark, other);

		return gf_advice(
		    either ? "%s if that is its decimal mark, or add --thousands=%c if it groups digits" : "%s",
		    swap, other);
	}
	for (size_t i = 0; i < sizeof group_marks / sizeof *group_marks; i++) {
		if (has_thousands(field, mark, group_marks[i].packed))
			return gf_advice("add --thousands=%s", group_marks[i].typed);
		if (has_thousands(field, other, group_marks[i].packed))
			return gf_advice("%s and add --thousands=%s", swap, group_marks[i].typed);
	}
	return NO_ADVICE;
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

/* The type that the field has instead, or NULL. */
static const char *advise_on_type(const struct suspect *field)
{
	const char *time = field->is_addend ? NULL : advise_on_time(field);

	if (time || field->must_be_time)
		return time;
	if (field->column.type == GF_IP && parses_as(field, GF_NET, '.', 0))
		return ":net in a table or a join, or :str";
	if (!field->is_addend && parses_as(field, GF_IP, '.', 0))
		return ":ip";
	if (is_dotted_name(field))
		return !field->is_addend && field->column.type == GF_NUM ? ":version" : NULL;
	if (parses_as(field, GF_NUM, field->mark, field->thousands))
		return ":num";
	/* A small m is as likely to mean thousandths or minutes. */
	if (parses_as(field, GF_SIZE, field->mark, field->thousands))
		return memchr(field->at, 'm', (size_t)(field->end - field->at)) ? NULL : ":size";
	/* Other marks may be all that a number needs. */
	return !*advise_on_marks(field).text && parses_as(field, GF_MONEY, field->mark, field->thousands)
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
	    [GF_EPOCH_US] = "a count of microseconds since 1970, up to the year 9999",
	    [GF_EPOCH_NS] = "a count of nanoseconds since 1970, up to the year 9999",
	    [GF_IP] = "an IP address",
	    [GF_I32] = "a whole number that fits 32 bits",
	    [GF_I64] = "a whole number that fits 64 bits",
	    [GF_NET] = "an IP address or a network"};

	return type > GF_NUM && type <= GF_NET ? names[type] : "a number";
}

static struct gf_text text_of(const struct gf_bad_row *row)
{
	return (struct gf_text){row->data + row->span.start, row->span.size};
}

/* A clock with seconds, or one after a date. Outside delimited text, where it is no name, a date will do. */
static bool starts_with_stamp(const uint8_t *at, const uint8_t *end, bool is_delimited)
{
	size_t size = (size_t)(end - at), clock = strlen("08:00:00"),
	       date = strlen(is_delimited ? "2024-01-31 08:00" : "2024-01-31");
	struct gf_value time;

	return (size >= clock && at[2] == ':' && at[5] == ':' &&
	           gf_parse_time(at, at + clock, GF_TIME, '.', &time)) ||
	    (size >= date && gf_pass_digits(at, end) == at + 4 &&
	        gf_parse_time(at, at + date, GF_TIME, '.', &time));
}

/* Whether the row has a time stamp, or starts with a date, an epoch or an address, as no header does. */
static bool may_be_logged(const struct gf_bad_row *row)
{
	const uint8_t *start = row->data + row->span.start, *end = start + row->span.size, *word_end = start;
	struct gf_value value;

	for (const uint8_t *at = start; at < end; at++)
		if (starts_with_stamp(at, end, row->schema->dialect.format == GF_DELIMITED))
			return true;
	while (word_end < end && !strchr(" \t,;|", *word_end))
		word_end++;
	return gf_pass_digits(start, end) - start >= 9 || gf_parse_address(start, word_end, &value) ||
	    gf_parse_time(start, word_end, GF_TIME, '.', &value);
}

static struct gf_advice advise_on_place(
    const struct suspect *field, const struct gf_bad_row *row, uint32_t index)
{
	const struct gf_schema *schema = row->schema;
	struct gf_text text = {field->at, (size_t)(field->end - field->at)};
	const struct gf_buffer *first = gf_first_row(schema);
	struct gf_name_room room;

	if (memchr(text.bytes, 0, text.size))
		return gf_advice("add --encoding=UTF-16%s if the text is UTF-16, or -z if rows end in NUL",
		    first->size && *first->data == 0 ? "BE" : "LE");
	if (index == 0 && text.size && *text.bytes == '#' &&
	    (text.size == 1 || text.bytes[1] == ' ' || text.bytes[1] == '#'))
		return gf_advice("add --comment='#' if this line is a comment");
	if (gf_is_time_type(field->column.type) && text.size == SERIAL_DIGITS &&
	    gf_pass_digits(field->at, field->end) == field->end)
		return gf_advice(
		    "if that is a spreadsheet's number for a day, format the column as dates and save it again");
	if (row->starts_input && !schema->has_names && !may_be_logged(row))
		return gf_advice("add -H if this row is a header");
	if (gf_has_header_row(schema) && gf_names_alike(text, gf_column_name(schema, index, &room)))
		return gf_advice("give the files one by one if this is the header of a second one");
	if (field->own_advice)
		return gf_follows_good_row(row) ? gf_or_skip("") : NO_ADVICE;
	return gf_follows_good_row(row)
	    ? gf_offer_skipping("name the value with --null if it stands for none, or use --bad-rows=skip")
	    : gf_advice("name the value with --null if it stands for none");
}

/* For a field that is misread, though its row is not. */
static struct gf_advice advise_on_spelling(const struct suspect *field, const struct gf_bad_row *row)
{
	struct gf_dialect dialect = row->schema->dialect;
	struct gf_text text = {field->at, (size_t)(field->end - field->at)};
	struct gf_value value = {0};
	struct suspect unescaped = *field;

	if (gf_has_space_before_quote(dialect, text))
		return gf_advice("add %s if the field is quoted", gf_space_options(dialect));
	if (dialect.format <= GF_WORDS && !dialect.quotes && text.size > 1 && *text.bytes == '"')
		return gf_advice("%s if fields are quoted", gf_how_to_quote(dialect));
	if (dialect.format > GF_DELIMITED || dialect.backslash || !memchr(text.bytes, '\\', text.size) ||
	    gf_has_backslash_before_letter(text_of(row)))
		return NO_ADVICE;
	gf_respell_escaped(&field->column, &unescaped.at, &unescaped.end, &value);
	return parses_as(&unescaped, field->column.type, field->mark, field->thousands)
	    ? gf_advice("add --backslash if a backslash makes the next byte ordinary")
	    : NO_ADVICE;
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

struct gf_excerpt gf_column_label(const struct gf_schema *schema, uint32_t index)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(schema, index, &room);
	struct gf_excerpt label = gf_excerpt(name.bytes, name.size);

	if (index == GF_NO_INDEX)
		return (struct gf_excerpt){"(worked out)"};
	if (!gf_derived_at(schema, index) && !schema->is_aligned &&
	    (!gf_is_walked(schema->dialect) || index >= schema->name_spans.count))
		snprintf(label.text, sizeof label.text, "%u", gf_column_number(schema, index));
	return label;
}

static void diagnose_value(const struct suspect *field, const struct gf_bad_row *row, struct gf_error *err)
{
	const struct gf_schema *schema = row->schema;
	uint32_t index = field->column.index < GF_FIRST_WORD ? field->column.index : 0;
	struct gf_excerpt shown = gf_excerpt(field->at, (size_t)(field->end - field->at));
	/* An ID, and the key of a binary table, can be given no other type. */
	bool takes_type =
	    !gf_is_layout_type(field->column.type) && !(field->typed_by_table && field->own_advice);
	const char *type = takes_type ? advise_on_type(field) : NULL;
	struct gf_advice first =
	    type ? gf_advice("give the %s the type %s", field->role, type) : advise_on_marks(field);
	struct gf_advice otherwise = NO_ADVICE, time = NO_ADVICE;

	if (takes_type && !field->is_addend)
		time = gf_advise_on_time(field->notation, &field->column,
		    (struct gf_text){field->at, (size_t)(field->end - field->at)}, text_of(row), field->role);
	if (*time.text) {
		if (field->typed_by_table && strstr(time.text, "the type"))
			time = gf_advice("%s" SET_BY_BUILD, time.text);
		time = gf_advice("%s%s", time.text,
		    field->typed_by_table ? " (ghash-build sets a key's type and zone)" : "");
		gf_fail_advising(err, time, "%s in column %s is not %s", shown.text,
		    gf_column_label(schema, index).text, expected(field->column.type));
		return;
	}
	if (!*first.text)
		first = advise_on_spelling(field, row);
	if (!*first.text)
		first = advise_on_place(field, row, index);
	if (type && field->column.period)
		otherwise = gf_advice(", and keep :%s after it", gf_period_word(field->column.period));
	if (!type && field->own_advice)
		otherwise = gf_advice("%s%s", *first.text ? "; " : "", field->own_advice);
	else if (!type && takes_type && !field->is_addend && !field->must_be_time)
		otherwise = gf_advice(", or give the %s the type :str to compare text", field->role);
	struct gf_advice all = gf_advice("%s%s%s%s", advise_on_dialect(field), first.text, otherwise.text,
	    field->typed_by_table && takes_type ? SET_BY_BUILD : "");

	all.offers_skipping = first.offers_skipping;
	gf_fail_advising(err, all, "%s in column %s is not %s", shown.text, gf_column_label(schema, index).text,
	    expected(field->column.type));
}

void gf_blame_field(const struct gf_bad_row *row, const struct gf_column *column, struct gf_span span,
    bool is_key, struct gf_error *err)
{
	const struct gf_plan *plan = row->plan;
	const uint8_t *at = row->data + span.start;
	bool quoted = gf_field_is_quoted(plan, column, row->data, span),
	     is_addend = column->uses >> GF_AS_ADDEND & 1;
	/* A test's value is a time too. */
	bool must_be_time = column->period || (column->type >= GF_EPOCH && column->type <= GF_EPOCH_NS) ||
	    (!is_key && gf_is_time_type(column->type));
	struct suspect field = {at + quoted, at + span.size - quoted, *column, plan->notation.decimal_mark,
	    plan->notation.thousands, column->index == GF_FIRST_WORD, is_key && row->has_table,
	    is_key ? "key" : "column", is_addend, must_be_time, is_key ? row->key_advice : NULL,
	    &plan->notation};
	struct gf_excerpt shown = gf_excerpt(field.at, (size_t)(field.end - field.at));
	struct gf_column without_period = *column;
	struct gf_value value, unescaped;
	uint64_t word;

	if (plan->dialect.backslash && column->index != GF_WHOLE_ROW) {
		unescaped.escapes = GF_NO_ESCAPES;
		gf_respell_escaped(column, &field.at, &field.end, &unescaped);
	}
	without_period.period = GF_NO_PERIOD;
	bool is_unfoldable = column->type == GF_FOLD && !gf_parse_field(plan, column, row->data, span, &value);

	if (is_unfoldable && gf_has_too_many_marks(&value))
		gf_fail_advising(err, gf_or_skip(""),
		    "%s in column %s has more than %d combining marks in a row", shown.text,
		    gf_column_label(row->schema, column->index).text, GF_MOST_MARKS);
	else if (is_unfoldable)
		gf_fail_advising(err,
		    gf_advice(
		        "add --encoding if the input has another, such as --encoding=CP1252, or give the %s the type :icase to fold only A to Z%s",
		        field.role, field.typed_by_table ? SET_BY_BUILD : ""),
		    "%s in column %s is not UTF-8 text of Unicode 15", shown.text,
		    gf_column_label(row->schema, column->index).text);
	else if (!gf_parse_field(plan, &without_period, row->data, span, &value))
		diagnose_value(&field, row, err);
	else if (!gf_parse_field(plan, column, row->data, span, &value))
		gf_fail_advising(err, gf_or_skip(""),
		    "%s in column %s has no date from the year 0 on, so it lies in no %s", shown.text,
		    gf_column_label(row->schema, column->index).text, gf_period_word(column->period));
	else if (is_addend && gf_parsed_addend(plan, column, row->data, span, &word) != GF_GOOD)
		gf_fail_advising(err, gf_or_skip(""),
		    "%s in column %s cannot be added, since it has over %d digits before or after its decimal mark",
		    shown.text, gf_column_label(row->schema, column->index).text, GF_MOST_DIGITS);
}
