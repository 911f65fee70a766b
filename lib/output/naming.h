/* Readies a projection for rows that are objects of JSON, or hold one. */
#pragma once

#include "output/header.h"

/* Has it name its fields as a header with all columns does. */
GF_MUST_USE int gf_name_members(struct gf_projection *, const struct gf_header *, struct gf_error *err);
/* Has it take the list's paths from a row that holds an object, as that row would be printed. */
GF_MUST_USE int gf_choose_paths(struct gf_projection *, const struct gf_columns *, struct gf_error *err);
