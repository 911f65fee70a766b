/* Shared libraries that are loaded on first use, so that runs that do not need them start no slower. */
#pragma once

struct gf_import {
	const char *name;
	void *pointer; /* to the function pointer that gets it */
};

/*
 * Fills in the imports, which end in zeros, from the library of this file name. Returns NULL, or the loader's
 * reason, which lasts until this thread's next call. Thread-safe.
 */
const char *gf_load_library(const char *file, const struct gf_import *);
