/*
 * Rows of output that are objects of JSON. Their fields are held until the row ends, since each then gets its
 * name by its place, and a name that the row's own object has gets a suffix.
 */
#pragma once

#include "format/header.h"
#include "format/replace.h"

/* Writes a line's held row, which is to be JSON or holds an object. */
GF_MUST_USE int gf_write_object(struct gf_line *, const struct gf_projection *, struct gf_error *err);
/* Has a projection name its fields as a header with all columns does. */
GF_MUST_USE int gf_name_members(struct gf_projection *, const struct gf_header *, struct gf_error *err);
/* For a row that holds an object: has a projection take the list's paths from that row, as it would be printed.
 */
GF_MUST_USE int gf_choose_paths(struct gf_projection *, const struct gf_columns *, struct gf_error *err);

/* Adds the top-level members of a row of JSON, but for the schema's first `left_out` paths. `prefix` may be
 * NULL. */
GF_MUST_USE int gf_line_members(struct gf_line *, const struct gf_schema *, struct gf_text row,
    uint32_t left_out, const char *prefix, struct gf_error *err);

/* Writes a whole row from the fields of JSON or of a log that the line's projection has chosen, in its order.
 */
GF_MUST_USE int gf_line_chosen(struct gf_line *, const struct gf_schema *, const uint8_t *data,
    const struct gf_span *fields, enum gf_line_end, struct gf_error *err);
/* gf_append_comparable for each member that gf_line_members would add, in any order that they have. */
GF_MUST_USE int gf_list_member_values(
    struct gf_buffer *, const struct gf_schema *, struct gf_text row, uint32_t left_out, struct gf_error *err);

/* The members of gf_json that are put_own_keys and replace. */
int gf_object_of_keys(struct gf_line *, const struct gf_schema *, const struct gf_column *,
    const struct gf_cell *, uint32_t count, const char *fill, struct gf_error *err);
int gf_replace_members(struct gf_line *, const struct gf_replacing *, struct gf_error *err);
