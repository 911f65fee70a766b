/* Finds the option under which delimited text that makes no sense would make sense. It only shapes messages. */
#pragma once

#include "schema/schema.h"

/*
 * Sets err if another dialect would make a good row of this bad one. A schema without a width takes a row of
 * any. `is_continued` says that the line before ends in a backslash.
 */
void gf_blame_dialect(const struct gf_schema *, struct gf_text row, bool is_continued, struct gf_error *err);
/* Refuses a row that the input's end has left in this gf_quote_state, in which no row may end. */
int gf_fail_open_row(struct gf_dialect, struct gf_text row, unsigned state, struct gf_error *err);

/* "|" or "::" if that seems to separate the fields of a row that was read as one, or NULL. */
const char *gf_likely_delimiter(struct gf_text row);
/* Whether the text has this byte, and only in pairs. */
bool gf_is_always_doubled(struct gf_text, uint8_t byte);
