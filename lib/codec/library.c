#include "codec/library.h"

#include <dlfcn.h>

int gf_load_library(
    const struct gf_codec *codec, const char *file, const struct gf_import *imports, struct gf_error *err)
{
	/* It stays loaded, so every later call only looks it up. */
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL), *function = library;

	for (; function && imports->name; imports++) {
		function = dlsym(library, imports->name);
		memcpy(imports->pointer, &function, sizeof function);
	}
	if (function)
		return 0;
	return gf_fail(err, "cannot load %s (%s); install it, or pipe the input through %s -dc", codec->library,
	    dlerror(), codec->name);
}
