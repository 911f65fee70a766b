/* -w: runs of blanks separate the fields. */
#include "format/text.h"

static struct gf_format_names names(struct gf_dialect dialect, uint32_t width)
{
	(void)dialect, (void)width;
	return (struct gf_format_names){"whitespace", "txt"};
}

const struct gf_format gf_words = {GF_TEXT_MEMBERS, .names = names};
