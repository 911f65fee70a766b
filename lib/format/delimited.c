/* Text with a delimiter between fields, as in TSV and CSV. Plain lines have one field, and more follow a tab.
 */
#include "format/text.h"

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	const char *name = gf_packed_delimiter(dialect) == '\t' ? "tsv" : "csv";

	if (dialect.format == GF_LINES)
		return (struct gf_format_names){"lines", width > 1 ? name : "txt"};
	return (struct gf_format_names){name, width == 1 && !dialect.quotes ? "txt" : name};
}

/* Leaves the fields in their columns. A delimiter follows the last, which may end in a CR. */
static uint8_t *strip_row(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint8_t *out)
{
	for (uint32_t i = 0, next = 0; i < gf_column_count(plan); i++) {
		uint32_t index = plan->columns[plan->by_index[i]].index;
		struct gf_span field = fields[plan->by_index[i]];

		for (; next <= index; next++) {
			out = gf_copy_loosely(out, data + field.start, next == index ? field.size : 0);
			*out++ = plan->dialect.delimiter;
		}
	}
	return out;
}

const struct gf_format gf_lines = {GF_TEXT_MEMBERS, .names = names};
const struct gf_format gf_delimited = {GF_TEXT_MEMBERS, .names = names, .strip_row = strip_row};
