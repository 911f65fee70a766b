/* Fields that could mean two things, because no option said how the input is written. */
#pragma once

#include "row/fields.h"
#include "row/parse.h"

/* No longer field is taken for a number such as 1.200, so that the check is short on a GPU too. */
#define GF_LONGEST_DOUBTFUL_NUMBER 64

GF_HD bool gf_is_number_type(unsigned type)
{
	return type == GF_NUM || type == GF_SIZE || type == GF_MONEY || type == GF_I32 || type == GF_I64 ||
	    (gf_is_layout_type(type) && type != GF_BYTES);
}

/* Whether the first digits of a number are 1 to 3 that do not start with 0, a dot, and exactly 3 more. */
GF_HD bool gf_dot_may_group(const uint8_t *at, const uint8_t *end)
{
	while (at < end && !gf_is_digit(*at) && *at != '.')
		at++;
	const uint8_t *dot = gf_pass_digits(at, end);

	if (dot == at || dot - at > 3 || *at == '0' || end - dot < 4 || *dot != '.')
		return false;
	return gf_pass_digits(dot + 1, end) == dot + 4 && (dot + 4 == end || gf_lower(dot[4]) != 'e');
}

GF_HD_ONCE bool gf_is_doubtful_number(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span field);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_is_doubtful_number(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span field)
{
	struct gf_column number = *column;
	struct gf_value value;

	if (field.size > GF_LONGEST_DOUBTFUL_NUMBER ||
	    !gf_dot_may_group(data + field.start, data + field.start + field.size))
		return false;
	if (number.type != GF_SIZE && number.type != GF_MONEY)
		number.type = GF_NUM;
	return gf_parse_field(plan, &number, data, field, &value) && value.kind != GF_IS_NULL;
}
#endif

/* Rules out nearly all other numbers by two bytes. */
GF_HD bool gf_may_be_doubtful_number(const uint8_t *data, struct gf_span field)
{
	const uint8_t *end = data + field.start + field.size;

	return field.size >= 5 && (end[-4] == '.' || !gf_is_digit(end[-1]));
}

/* For a field of a key, a test, a total or an expression, in the type that it is read as. */
GF_HD bool gf_field_is_doubtful(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span field)
{
	if (column->source)
		return false;
	if (plan->doubt == GF_DOUBTS_QUOTES)
		return gf_has_outer_quotes(data, field) && column->index < GF_FIRST_WORD;
	return plan->doubt == GF_DOUBTS_DOTS && gf_is_number_type(column->type) &&
	    gf_may_be_doubtful_number(data, field) && gf_is_doubtful_number(plan, column, data, field);
}

/* Whether the plan's column at this place is a key or a total, and not only printed. */
GF_HD bool gf_is_parsed(const struct gf_plan *plan, uint32_t place)
{
	return place < gf_first_value(plan) || plan->columns[place].uses;
}

/* Whether a back end must look for doubts in that column. Quotes make any type but text a bad row as it is. */
GF_HD bool gf_may_hide_doubt(const struct gf_plan *plan, uint32_t place)
{
	const struct gf_column *column = &plan->columns[place];

	return gf_is_parsed(plan, place) && column->index < GF_FIRST_WORD && !column->source &&
	    (plan->doubt == GF_DOUBTS_QUOTES ? gf_is_text_type(column->type) : gf_is_number_type(column->type));
}

/* `fields` are those of a row that has passed its tests. */
GF_HD bool gf_hides_doubt(const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields)
{
	for (uint32_t i = 0; plan->doubt && i < gf_column_count(plan); i++)
		if (gf_may_hide_doubt(plan, i) &&
		    gf_field_is_doubtful(plan, &plan->columns[i], data, fields[i]))
			return true;
	return false;
}
