/* What a new file or directory takes over from the one that it replaces. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* Gives `fd` this mode, and the owner, ACL and extended attributes of `path`, as far as the system allows. */
GF_MUST_USE int gf_inherit_attributes(
    int fd, const char *path, const struct stat *old, mode_t mode, const char *name, struct gf_error *err);
/* The same, but returns -1 with errno set. */
GF_MUST_USE int gf_copy_attributes(int fd, const char *path, const struct stat *old, mode_t mode);
