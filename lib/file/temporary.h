/*
 * A file or directory that is made beside its target and then renamed into place.
 *
 * It is named .TARGET.gf-N, with the lowest free N, and is locked while it is in use. So the next run can tell
 * one that a killed run left, and removes it.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Starts as zeros, and must not move while it exists. */
struct gf_temporary {
	char path[PATH_MAX];
	bool exists;
	int fd;           /* holds the lock; open for writing if it is a file */
	const char *seal; /* of a directory: the file in it which says that it is whole */
	struct gf_temporary *next;
};

/* `name` is what messages call the target. */
GF_MUST_USE int gf_temporary_create(
    struct gf_temporary *, const char *target, bool directory, const char *name, struct gf_error *err);

/*
 * Waits until no other run holds the lock file beside `target`. Discarding it lets the next one in. If it is
 * `optional`, a file system without locks is no error.
 */
GF_MUST_USE int gf_temporary_lock(
    struct gf_temporary *, const char *target, bool optional, const char *name, struct gf_error *err);

enum gf_publishing {
	GF_REPLACE,  /* as rename(2) does */
	GF_OCCUPY,   /* the same, but return 1 and change nothing if a directory with content is there */
	GF_EXCHANGE, /* swap with a directory that has content, which is then removed */
};

/* With `sync`, the rename is made durable too. */
GF_MUST_USE int gf_temporary_publish(struct gf_temporary *, const char *target, enum gf_publishing, bool sync,
    const char *name, struct gf_error *err);

/* Accepts any state. */
void gf_temporary_discard(struct gf_temporary *);

/* Removes every temporary, for a signal handler that then ends the process. Threads that need one hang. */
void gf_temporaries_abandon(void);
/* Call before adding to a temporary directory, so that a removal in progress can finish. */
void gf_temporaries_check(void);
