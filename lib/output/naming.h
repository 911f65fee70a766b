/* Binds a projection to the names of a scope. One thread; a failure is -1 with err set. */
#pragma once

#include "output/line.h"
#include "output/scope.h"

/* Whether rows of `from` can be printed on this line only once their scope is known. */
bool gf_needs_scope(const struct gf_line *, struct gf_dialect from);
/*
 * Names the members if `to` has them, and finds the list's columns if the projection is chosen. `lookup` is
 * over the scope's names. With `lenient`, a name that is missing stands for an empty field.
 */
GF_MUST_USE int gf_bind_projection(struct gf_projection *, const struct gf_scope *, struct gf_dialect to,
    const struct gf_columns *, const struct gf_lookup *, bool lenient, struct gf_error *err);
