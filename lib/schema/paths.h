/* The columns of JSON, which are the paths that options name. */
#pragma once

#include "schema/columns.h"

/* Room for a COL of digits, which is a path too. */
struct gf_path_room {
	char text[24];
};

struct gf_text gf_ref_path(const struct gf_columns *, const struct gf_column_ref *, struct gf_path_room *);
bool gf_find_path(const struct gf_schema *, struct gf_text path, uint32_t *index);

/* Gives a schema of JSON a column for each of the list's paths that it lacks. Other schemas stay as they are.
 */
GF_MUST_USE int gf_schema_add_paths(struct gf_schema *, const struct gf_columns *, struct gf_error *err);

/* NULL until paths have been added, even none. */
static inline const struct gf_paths *gf_paths_of(const struct gf_schema *schema)
{
	return schema->paths.size ? (const struct gf_paths *)schema->paths.data : NULL;
}

/* Whether the value of one path holds that of another, or is the same. */
bool gf_path_holds(struct gf_text outer, struct gf_text inner);
