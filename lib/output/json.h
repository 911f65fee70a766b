/* What the writer of JSON offers besides its gf_writer. Failure and threads are as in writer.h. */
#pragma once

#include "format/json.h"
#include "output/line.h"

/* Appends text as it stands within a string's quotes. Fails unless it is UTF-8. */
GF_MUST_USE int gf_append_escaped(struct gf_buffer *, struct gf_text, struct gf_error *err);
/* Adds a well-formed value to a line of JSON, which it must not break. */
GF_MUST_USE int gf_put_json_value(struct gf_line *, struct gf_text, struct gf_error *err);
