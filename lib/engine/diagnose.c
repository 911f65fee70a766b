#include "engine/diagnose.h"

#include <stdio.h>

#include "format/format.h"

struct suspect {
	const uint8_t *at, *end;
	struct gf_column column;
	uint8_t mark, thousands;
	bool in_plain_line;
	bool typed_by_table;
};

struct advice {
	char text[160];
};

static bool parses_as(const struct suspect *field, unsigned type, uint8_t mark, uint8_t thousands)
{
	struct gf_notation notation = {.decimal_mark = mark, .thousands = thousands};
	struct gf_column column = field->column;
	struct gf_value value = {0};

	column.type = (uint8_t)type;
	return mark != thousands && gf_parse_text(&notation, &column, field->at, field->end, &value);
}

static bool advise_on_marks(const struct suspect *field, struct advice *advice)
{
	unsigned type = field->column.type;
	uint8_t mark = field->mark, other = mark == '.' ? ',' : '.';
	const char *swap = mark == '.' ? "add --decimal-comma" : "drop --decimal-comma";

	if (parses_as(field, type, other, field->thousands)) {
		bool either = parses_as(field, type, mark, other);

		return snprintf(advice->text, sizeof advice->text,
		    either ? "%s if that is its decimal mark, or add --thousands=%c if it groups digits" : "%s",
		    swap, other);
	}
	for (const char *thousands = ",.' _"; *thousands; thousands++) {
		const char *quote = *thousands == '\'' || *thousands == ' ' ? "\"" : "";

		if (parses_as(field, type, mark, (uint8_t)*thousands))
			return snprintf(advice->text, sizeof advice->text, "add --thousands=%s%c%s", quote,
			    *thousands, quote);
		if (parses_as(field, type, other, (uint8_t)*thousands))
			return snprintf(advice->text, sizeof advice->text, "%s and add --thousands=%s%c%s",
			    swap, quote, *thousands, quote);
	}
	return false;
}

static const char *advise_on_type(const struct suspect *field)
{
	bool dmy = parses_as(field, GF_DMY, field->mark, 0), mdy = parses_as(field, GF_MDY, field->mark, 0);

	if (parses_as(field, GF_TIME, field->mark, 0))
		return "give the key the type :time";
	if (dmy || mdy)
		return !mdy ? "give the key the type :dmy"
		    : !dmy  ? "give the key the type :mdy"
		            : "give the key the type :dmy if the day is first, or :mdy if the month is";
	if (parses_as(field, GF_NUM, field->mark, field->thousands))
		return "give the key the type :num";
	return parses_as(field, GF_SIZE, field->mark, field->thousands) ? "give the key the type :size" : NULL;
}

static const char *expected(unsigned type)
{
	static const char *const names[] = {[GF_SIZE] = "a size",
	    [GF_TIME] = "a date or a time",
	    [GF_DMY] = "a date with the day first",
	    [GF_MDY] = "a date with the month first",
	    [GF_I32] = "a whole number that fits 32 bits",
	    [GF_I64] = "a whole number that fits 64 bits"};

	return type > GF_NUM && type <= GF_I64 ? names[type] : "a number";
}

static const char *advise_on_place(
    const struct suspect *field, const struct gf_schema *schema, uint32_t index, bool starts_input)
{
	struct gf_text text = {field->at, (size_t)(field->end - field->at)};
	struct gf_name_room room;

	if (memchr(text.bytes, 0, text.size))
		return "add --encoding=UTF-16LE if the text is UTF-16, or -z if rows end in NUL";
	if (starts_input && !schema->has_names)
		return "add -H if this row is a header";
	if (schema->has_names && gf_names_alike(text, gf_column_name(schema, index, &room)))
		return "give the files one by one if this is the header of a second one";
	if (text.size > 1 && *text.bytes == '"')
		return "add --quotes if fields are quoted";
	return "name the value with --null, use --bad-rows=skip";
}

static const char *advise_on_dialect(const struct suspect *field)
{
	size_t size = field->in_plain_line ? (size_t)(field->end - field->at) : 0;

	return memchr(field->at, ';', size) ? "add -t ';' if that separates the fields; else "
	    : memchr(field->at, ',', size)  ? "add --csv if commas separate the fields; else "
	                                    : "";
}

static void diagnose_value(
    const struct suspect *field, const struct gf_schema *schema, bool starts_input, struct gf_error *err)
{
	uint32_t index = field->column.index < GF_FIRST_WORD ? field->column.index : 0;
	const char *type = advise_on_type(field), *advice = type;
	struct advice marks;

	if (!type)
		advice = advise_on_marks(field, &marks) ? marks.text
		                                        : advise_on_place(field, schema, index, starts_input);
	gf_fail(err, "%s in column %u is not %s; %s%s%s%s",
	    gf_excerpt(field->at, (size_t)(field->end - field->at)).text, index + 1,
	    expected(field->column.type), advise_on_dialect(field), advice,
	    type ? "" : ", or give the key the type :str to compare text",
	    field->typed_by_table ? " (ghash-build sets a key's type)" : "");
}

void gf_diagnose(const struct gf_task *task, const struct gf_schema *schema, const uint8_t *data,
    struct gf_span row, bool starts_input, struct gf_error *err)
{
	const struct gf_plan *plan = task->plan;
	struct gf_span fields[GF_MAX_KEY_COLUMNS];
	enum gf_verdict verdict = gf_split_row(plan, data, row, fields);
	struct gf_value value;

	if (verdict != GF_GOOD)
		gf_format_of(plan->dialect)
		    ->explain(plan, (struct gf_text){data + row.start, row.size}, verdict, err);
	for (uint32_t i = 0; verdict == GF_GOOD && i < gf_column_count(plan); i++) {
		const struct gf_column *column = &plan->columns[i];
		const uint8_t *at = data + fields[i].start;
		bool quoted = gf_field_is_quoted(plan, column, data, fields[i]);
		struct suspect field = {at + quoted, at + fields[i].size - quoted, *column,
		    plan->notation.decimal_mark, plan->notation.thousands, column->index == GF_FIRST_WORD,
		    task->blocks != NULL};

		if (!gf_parse_field(plan, column, data, fields[i], &value))
			diagnose_value(&field, schema, starts_input, err);
	}
	/* Nothing else is left, and only the first failure is kept. */
	gf_fail(err, "the key is null, which this hash function gives no part" GF_OR_SKIP);
}
