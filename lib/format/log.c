/* The Common and Combined log formats of Apache and nginx. */
#include "format/text.h"

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	(void)dialect, (void)width;
	return (struct gf_format_names){"access-log", "log"};
}

static uint32_t split(const struct gf_schema *schema, struct gf_text row, uint32_t most, struct gf_span *fields)
{
	uint32_t count =
	    gf_log_columns(gf_log_text_of(row.bytes), (struct gf_span){0, (uint32_t)row.size}, fields, most);

	(void)schema;
	return count ? (uint32_t)gf_min(gf_log_width(count), most) : 0;
}

const struct gf_format gf_log = {GF_LINE_MEMBERS, .names = names, .names_itself = true, .split = split,
    .append_value = gf_text_append_value};
