/* For a command that opens its input files twice: makes sure that both times it was the same files. */
#pragma once

#include "schema/input.h"
#include <sys/stat.h>

struct gf_noted_inputs GF_ARRAY(struct stat);

/* Call before the first reading. */
GF_MUST_USE int gf_note_inputs(const struct gf_input *, struct gf_noted_inputs *noted, struct gf_error *err);
/* Call after the second. A file may have grown. */
GF_MUST_USE int gf_check_inputs(
    const struct gf_input *, const struct gf_noted_inputs *noted, struct gf_error *err);
