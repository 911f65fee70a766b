/*
 * The parts of directories, each directory as it was at one moment. Writers replace a directory whole and never
 * change a part, so a reader gets the file that was noted, or an error. The first few are held open, and so
 * outlast any writer.
 */
#pragma once

#include "file/identity.h"
#include "file/manifest.h"

struct gf_noted_part {
	struct gf_listed_part listed; /* its path is owned, and has the directory in front */
	struct gf_identity identity;
	int fd; /* or -1 if it is not held */
};

/* Starts as zeros. */
struct gf_snapshot {
	struct GF_ARRAY(struct gf_noted_part) parts;
	unsigned held;
};

/* Reads the manifest, and adds its parts. It is called again if the directory was replaced meanwhile. */
typedef int gf_part_lister(void *context, const char *directory, struct gf_error *err);

GF_MUST_USE int gf_snapshot_take(
    struct gf_snapshot *, const char *directory, gf_part_lister *, void *context, struct gf_error *err);
/* Fails if the file differs in size from its listing. */
GF_MUST_USE int gf_snapshot_add(
    struct gf_snapshot *, const char *directory, struct gf_listed_part, struct gf_error *err);
/* Closes what is held. NFS cannot remove a file that is open. */
void gf_snapshot_release(struct gf_snapshot *);
/* Accepts any state. */
void gf_snapshot_free(struct gf_snapshot *);

/* The size that the part's file must have, or GF_UNRECORDED. */
uint64_t gf_listed_file_size(const struct gf_listed_part *);
/* Fails unless the part at this path has the size that its manifest says. */
GF_MUST_USE int gf_check_part_size(const char *path, uint64_t size, uint64_t listed, struct gf_error *err);
/* Fails unless the part's path still leads to the file that was noted. */
GF_MUST_USE int gf_check_in_place(const struct gf_noted_part *, struct gf_error *err);
/* For a part that is gone, or is no longer the file that was noted. Returns -1. */
int gf_fail_replaced(const struct gf_noted_part *, struct gf_error *err);
