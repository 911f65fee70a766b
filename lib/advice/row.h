/*
 * Says what is wrong with a bad row, and which option would settle it. The rest of this folder does so for a
 * field, a dialect, a format and a container. Nothing here owns memory, and any thread may call it.
 */
#pragma once

#include "row/filter.h"
#include "schema/schema.h"

struct gf_bad_row {
	const struct gf_plan *plan;
	const struct gf_filter *filter;
	const struct gf_schema *schema;
	const uint8_t *data;
	struct gf_span span;
	bool starts_input;      /* no row comes before this one in its file */
	bool is_continued;      /* the line before it ends in a backslash */
	bool has_table;         /* which sets the types of the keys */
	const char *key_advice; /* or NULL; see struct gf_run */
};

/* Sets err, without a FILE:LINE. */
void gf_diagnose(const struct gf_bad_row *, struct gf_error *err);
/* Whether the line that ends before this place in the chunk ends in a backslash. */
bool gf_follows_backslash(const struct gf_chunk *, uint32_t start);
/* Sets the warning if a key of an input's first row seems to be misread. */
void gf_check_first_row(
    const struct gf_plan *, const uint8_t *data, struct gf_span row, struct gf_error *warning);

#define GF_LONG_ROW "the row is longer than %" PRIu64 " bytes; raise --max-record (to 1G at most)%s"
#define GF_OR_SKIP "; --bad-rows=skip leaves such rows out"
#define GF_LONG_ROW_IN_QUOTES ", or look for a quote that never closes"
#define GF_STRAY_TEXT                                                                                          \
	"text follows a closing quote; double the quotes inside a quoted field, or use --no-quotes"
