/* For a command that opens its input files twice: makes sure that both times it was the same files. */
#ifndef GF_ENGINE_REREAD_H
#define GF_ENGINE_REREAD_H

#include "base/buffer.h"
#include "schema/input.h"

/* Call before the first reading. `noted` starts as zeros. */
GF_MUST_USE int gf_note_inputs(const struct gf_input *, struct gf_buffer *noted, struct gf_error *err);
/* Call after the second. A file may have grown. */
GF_MUST_USE int gf_check_inputs(const struct gf_input *, const struct gf_buffer *noted, struct gf_error *err);

#endif
