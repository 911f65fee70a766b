/* What a row looks like, for choosing JSON Lines and for advice. Each takes a line without its end. */
#pragma once

#include "base/buffer.h"
#include "schema/schema.h"

bool gf_looks_like_object(struct gf_text row);
/* Whether it could be the first line of JSON that spans lines, or of an array of objects. */
bool gf_looks_like_document(struct gf_text row);
bool gf_looks_like_log(struct gf_text row);

/* Fails at a doubt if plain lines seem to have fields. `option` would print each line as one field. */
GF_MUST_USE int gf_check_whole_lines(
    const struct gf_schema *, const char *option, const char *where, struct gf_error *err);

/* For JSON that is not an object to a line: what is wrong, and what to do. Otherwise NULL. */
const char *gf_advise_on_document(struct gf_text row);
/* The same for any JSON or log line that has been read as other text. */
const char *gf_advise_on_format(struct gf_text row);
/* What to do about a row among JSON, or in a log, that is nothing of the kind. */
struct gf_advice gf_advise_on_stranger(struct gf_text row);
/* Has a failure that concerns such a row give that advice in place of its own, if it has any. */
void gf_blame_format(struct gf_text row, struct gf_error *err);
/* The same for what should have been the header of a later input. */
void gf_blame_other_input(struct gf_text row, struct gf_error *err);
