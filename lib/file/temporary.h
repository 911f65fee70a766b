/*
 * A file or directory that is made beside its target and then renamed into place.
 *
 * It is named .TARGET.gf-N, with the lowest free N, and is locked while it is in use. So the next run can tell
 * one that a killed run left, and removes it. NFS keeps the lock of a directory to one host, so a directory
 * also has a locked file beside it, .TARGET.gf-N.owner (file/owner.h).
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"

/* Starts as zeros, and must not move while it exists. */
struct gf_temporary {
	char path[PATH_MAX];
	bool exists, is_directory;
	int owner;        /* of a directory: holds the lock of its owner's file */
	int fd;           /* holds the lock; open for writing if it is a file */
	const char *seal; /* of a directory: the file in it which says that it is whole */
	struct gf_temporary *next;
};

/* Removes what killed runs left. Creating one does it too. A `directory` must be whole, or have nothing aside.
 */
void gf_temporary_remove_stale(const char *target, bool directory);
/* `name` is what messages call the target. */
GF_MUST_USE int gf_temporary_create(
    struct gf_temporary *, const char *target, bool directory, const char *name, struct gf_error *err);

/*
 * Waits until no other run holds the lock file beside `target`. Discarding it lets the next one in. If it is
 * `optional`, a file system without locks is no error.
 */
GF_MUST_USE int gf_temporary_lock(
    struct gf_temporary *, const char *target, bool optional, const char *name, struct gf_error *err);

/*
 * Without an exchange, a directory is replaced in two steps. Finds the whole directory that a kill between them
 * left beside `target`. Returns 1, 0, or -1 with errno set.
 */
int gf_temporary_find_aside(const char *target, char aside[PATH_MAX]);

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

/* Has this called, with all signals blocked, as soon as a directory is in place. The run has then succeeded. */
void gf_temporaries_on_directory(void (*published)(void));
/*
 * Removes every temporary, for a signal handler that then ends the process. Threads that need one hang. Returns
 * false, and does nothing, once `published` has been called.
 */
bool gf_temporaries_abandon(void);
/* Call before adding to a temporary directory, so that a removal in progress can finish. */
void gf_temporaries_check(void);
