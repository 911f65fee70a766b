/* The files and folders of a staged directory take over the attributes of those that they replace. */
#pragma once

#include "file/directory.h"

/* Until it is published, the run must be able to fill what it makes, whatever the old mode was. */
enum { GF_STAGED_FILE = S_IRUSR | S_IWUSR, GF_STAGED_FOLDER = S_IRWXU };

/*
 * Gives the staged entry at `path` the attributes of any old one, and the `extra` rights. `fd` is the entry, or
 * -1. Returns 0, or -1 with errno set. Thread-safe.
 */
GF_MUST_USE int gf_inherit(const struct gf_directory *, int fd, const char *path, mode_t extra);
/* Reports that failure, and returns -1. */
int gf_fail_to_inherit(const struct gf_directory *, const char *path, struct gf_error *err);

/* Takes back the extra rights, and follows any chmod or chown since the run began. */
GF_MUST_USE int gf_finish_inheriting(const struct gf_directory *, bool has_parts, struct gf_error *err);
