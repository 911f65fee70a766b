/* The values of a table's row of JSON: its top-level members, but for the schema's first `left_out` paths. */
#pragma once

#include "format/line.h"

/* Adds them to a line's row. `prefix` may be NULL. */
GF_MUST_USE int gf_line_members(struct gf_line *, const struct gf_schema *, struct gf_text row,
    uint32_t left_out, const char *prefix, struct gf_error *err);
/* gf_append_comparable for each, whatever their order. */
GF_MUST_USE int gf_list_member_values(
    struct gf_buffer *, const struct gf_schema *, struct gf_text row, uint32_t left_out, struct gf_error *err);
