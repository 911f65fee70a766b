/* Takes comments and trailing delimiters out of text as it is read, so that no back end need know of them. */
#pragma once

#include "format/format.h"

/* Puts a stream on top that does so, if the input's options ask for it. The head must have been read. */
GF_MUST_USE int gf_tidy_text(const struct gf_opening *, struct gf_error *err);
