/* A directory of parts, which appears whole or not at all, and the manifest that accounts for its files. */
#pragma once

#include "base/buffer.h"
#include "file/identity.h"
#include "file/temporary.h"

#define GF_MANIFEST ".manifest.tsv"

/* Starts as zeros, and must not move once it is staged. Files are made with openat() on `staged.fd`. */
struct gf_directory {
	const char *name;
	bool force, sync;
	char target[PATH_MAX];
	struct gf_temporary staged;
	struct gf_temporary lock;
	bool has_old_parts, reads_old_parts;
	struct gf_identity old_state; /* of the manifest, if it reads them */

	/* These are set before staging. If the run appends, or an input is in the directory, other runs wait
	 * for it. */
	bool appends;
	const char *const *inputs;
	size_t input_count;
};

/* First puts back what a killed run left aside. Fails at once if the directory could not be replaced in the
 * end. */
GF_MUST_USE int gf_directory_stage(
    struct gf_directory *, const char *path, bool force, bool sync, struct gf_error *err);
/* A private directory in $TMPDIR, which is only ever discarded. */
GF_MUST_USE int gf_directory_stage_scratch(struct gf_directory *, struct gf_error *err);

/*
 * Opens a file in it, and makes any folders on the way if `flags` has O_CREAT. Those, and a file made with
 * O_EXCL, get the attributes of the ones that they replace. Returns as openat does.
 */
int gf_directory_open(const struct gf_directory *, const char *path, int flags);
/* Gives the file at `source` this path in it too. Returns as linkat does. */
int gf_directory_link(const struct gf_directory *, const char *source, const char *path);
/* Writes a whole new file. Thread-safe. */
GF_MUST_USE int gf_directory_put(
    const struct gf_directory *, const char *path, const struct gf_buffer *content, struct gf_error *err);

/* Syncs every file, all of which must be closed, and puts the directory in place. */
GF_MUST_USE int gf_directory_publish(struct gf_directory *, struct gf_error *err);
/* Accepts any state, and does nothing after publishing. */
void gf_directory_discard(struct gf_directory *);

/* Reads the manifest of the directory at `path`, with a NUL after it. */
GF_MUST_USE int gf_manifest_read(const char *path, struct gf_buffer *manifest, struct gf_error *err);
