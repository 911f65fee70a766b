/* What tells one version of a file from another at the same path. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* The inode alone would not do, since the number of a removed file is soon given to a new one. */
struct gf_identity {
	uint64_t inode, size;
	struct timespec modified;
};

static inline struct gf_identity gf_identity_of(const struct stat *status)
{
	return (struct gf_identity){status->st_ino, (uint64_t)status->st_size, status->st_mtim};
}

static inline bool gf_same_identity(struct gf_identity a, struct gf_identity b)
{
	return a.inode == b.inode && a.size == b.size && a.modified.tv_sec == b.modified.tv_sec &&
	    a.modified.tv_nsec == b.modified.tv_nsec;
}
