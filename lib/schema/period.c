#include "schema/period.h"

#include <stdio.h>

#include "row/parse.h"

struct gf_text gf_period_text(const struct gf_plan *plan, const struct gf_column *column, struct gf_text field,
    struct gf_period_room *room)
{
	static const int unwritten[] = {
	    [GF_YEAR] = 12, [GF_MONTH] = 9, [GF_WHOLE_DAY] = 6, [GF_HOUR] = 0, [GF_MINUTE] = 0};
	struct gf_value value;

	gf_parse_field(plan, column, field.bytes, (struct gf_span){0, (uint32_t)field.size}, &value);
	if (value.kind == GF_IS_NULL)
		return gf_text_of("");
	uint64_t seconds = value.bits - (uint64_t)GF_DATES_START;
	struct gf_date date = gf_date_of((int)(seconds / GF_DAY));
	int minutes = (int)(seconds % GF_DAY / 60);
	int size = snprintf(room->text, sizeof room->text, "%04d-%02d-%02dT%02d:%02d", date.year, date.month,
	    date.day, minutes / 60, minutes % 60);

	return (struct gf_text){(const uint8_t *)room->text, (size_t)(size - unwritten[column->period])};
}

int gf_append_key_name(
    struct gf_buffer *out, const struct gf_schema *schema, const struct gf_column *column, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(schema, column->index, &room);

	if (gf_buffer_append(out, name.bytes, name.size, err))
		return -1;
	return column->period ? gf_buffer_printf(out, err, "_%s", gf_period_word(column->period)) : 0;
}

/* Whether the text has the form, in which 9 stands for any digit. */
static bool has_form(const struct gf_buffer *text, const char *form)
{
	bool same = text->size == strlen(form);

	for (size_t i = 0; same && i < text->size; i++)
		same = form[i] == '9' ? gf_is_digit(text->data[i]) : text->data[i] == (uint8_t)form[i];
	return same;
}

int gf_adapt_to_option(struct gf_column *column, struct gf_buffer *text, struct gf_error *err)
{
	struct gf_value value;

	if (column->period == GF_YEAR && has_form(text, "9999") && gf_buffer_printf(text, err, "-01-01"))
		return -1;
	if (column->period == GF_MONTH && has_form(text, "9999-99") && gf_buffer_printf(text, err, "-01"))
		return -1;
	/* Eight digits alone are left to the column, for which they may count seconds. */
	if (gf_is_time_type(column->type) && text->size && !has_form(text, "99999999") &&
	    (gf_parse_time(text->data, text->data + text->size, GF_TIME, '.', &value) ||
	        gf_parse_written_time(text->data, text->data + text->size, GF_TIME, &value)))
		column->type = GF_TIME;
	return 0;
}
