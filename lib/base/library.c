#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

const char *gf_load_library(const char *file, const struct gf_import *imports)
{
	/* It stays loaded, so every later call only looks it up. */
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL), *function = library;

	for (; function && imports->name; imports++) {
		function = dlsym(library, imports->name);
		memcpy(imports->pointer, &function, sizeof function);
	}
	return function ? NULL : dlerror();
}
