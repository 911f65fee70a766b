/* Says what is wrong with a bad row, and which option would settle it. */
#pragma once

#include "device/backend.h"
#include "schema/schema.h"

struct gf_row_context {
	bool starts_input;      /* no row comes before this one in its file */
	bool is_continued;      /* the line before it ends in a backslash */
	const char *key_advice; /* or NULL; see struct gf_run */
};

/* Sets err, without a FILE:LINE. */
void gf_diagnose(const struct gf_task *, const struct gf_schema *, const uint8_t *data, struct gf_span row,
    struct gf_row_context, struct gf_error *err);
/* Whether the line that ends before this place in the chunk ends in a backslash. */
bool gf_follows_backslash(const struct gf_chunk *, uint32_t start);
/* Returns whether the chunk has a row. Sets the warning if a key of the first seems to be misread. */
bool gf_check_first_row(
    const struct gf_plan *, const struct gf_chunk *, struct gf_span *row, struct gf_error *warning);
