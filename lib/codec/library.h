/* Shared libraries that are loaded on first use, so that runs that do not need them start no slower. */
#pragma once

#include "codec/codec.h"

struct gf_import {
	const char *name;
	void *pointer; /* to the function pointer that gets it */
};

/* Fills in the imports, which end in zeros, from the codec's library of this file name. Thread-safe. */
GF_MUST_USE int gf_load_library(
    const struct gf_codec *, const char *file, const struct gf_import *, struct gf_error *err);
