/* -w: runs of blanks separate the fields. */
#include "format/text.h"

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	(void)dialect, (void)width;
	return (struct gf_format_names){"whitespace", "txt"};
}

/* An empty field would vanish between its blanks. */
static int put_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	return text.size ? gf_text_put_text(line, text, err) : gf_line_raw(line, gf_text_of("-"), err);
}

const struct gf_format gf_words = {GF_TEXT_MEMBERS, .names = names, .put_text = put_text};
