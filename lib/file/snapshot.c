#include "file/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "codec/codec.h"
#include "file/directory.h"

enum { MOST_HELD = 32, DESCRIPTOR_SHARE = 32, LISTING_TRIES = 50 };

#define AS_FILES "to read the parts as they are now, give them as files"

uint64_t gf_listed_file_size(const struct gf_listed_part *part)
{
	return gf_codec_for_name(part->path) ? part->stored : part->bytes;
}

int gf_check_part_size(const char *path, uint64_t size, uint64_t listed, struct gf_error *err)
{
	if (size == listed || listed == GF_UNRECORDED)
		return 0;
	return gf_fail(err,
	    "%s: the part was changed, since it has %" PRIu64 " bytes and its manifest says %" PRIu64
	    "; " AS_FILES,
	    path, size, listed);
}

int gf_fail_replaced(const struct gf_noted_part *part, struct gf_error *err)
{
	return gf_fail(err,
	    "%s: the part was replaced or changed while its directory was being read; try again",
	    part->listed.path);
}

int gf_check_in_place(const struct gf_noted_part *part, struct gf_error *err)
{
	struct stat status = {0};

	if (stat(part->listed.path, &status) && errno != ENOENT)
		return gf_fail_errno(err, "%s: cannot open", part->listed.path);
	return gf_same_identity(gf_identity_of(&status), part->identity) ? 0 : gf_fail_replaced(part, err);
}

static bool may_hold(const struct gf_snapshot *snapshot)
{
	struct rlimit files = {0};

	return snapshot->held < MOST_HELD && getrlimit(RLIMIT_NOFILE, &files) == 0 &&
	    snapshot->held < files.rlim_cur / DESCRIPTOR_SHARE;
}

int gf_snapshot_add(
    struct gf_snapshot *snapshot, const char *directory, struct gf_listed_part listed, struct gf_error *err)
{
	size_t size = strlen(directory) + strlen(listed.path) + 2;
	char *path = gf_array_reserve(&snapshot->parts, 1, err) ? NULL : gf_alloc(size, 1, err);
	bool holds = may_hold(snapshot);
	struct stat status;

	if (!path)
		return -1;
	snprintf(
	    path, size, "%s%s%s", directory, directory[strlen(directory) - 1] == '/' ? "" : "/", listed.path);
	listed.path = path;
	struct gf_noted_part *part = &snapshot->parts.items[snapshot->parts.count++];

	*part =
	    (struct gf_noted_part){listed, .fd = holds ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1};
	snapshot->held += part->fd >= 0;
	if (holds ? part->fd < 0 || fstat(part->fd, &status) : stat(path, &status))
		return errno == ENOENT
		    ? gf_fail(err, "%s: the part is in its manifest, but is missing; " AS_FILES, path)
		    : gf_fail_errno(err, "%s: cannot open", path);
	part->identity = gf_identity_of(&status);
	return gf_check_part_size(path, part->identity.size, gf_listed_file_size(&listed), err);
}

static void release(struct gf_snapshot *snapshot, struct gf_noted_part *part)
{
	if (part->fd < 0)
		return;
	close(part->fd);
	part->fd = -1;
	snapshot->held--;
}

static void cut_back(struct gf_snapshot *snapshot, size_t count)
{
	while (snapshot->parts.count > count) {
		struct gf_noted_part *part = &snapshot->parts.items[--snapshot->parts.count];

		release(snapshot, part);
		free((char *)part->listed.path);
	}
}

/* Returns 1 if the manifest was replaced meanwhile. It is held open, so that no other can get its inode. */
static int try_listing(const char *directory, gf_part_lister *list, void *context, struct gf_error *err)
{
	char path[PATH_MAX + sizeof GF_MANIFEST + 1];
	struct gf_error cause = {0};
	struct stat before, after;

	snprintf(path, sizeof path, "%s/" GF_MANIFEST, directory);
	int fd = open(path, O_PATH | O_CLOEXEC), result;

	if (fd < 0 || fstat(fd, &before)) {
		result = gf_fail_errno(err, "%s: cannot open", path);
	} else {
		bool failed = list(context, directory, &cause);

		if (stat(path, &after))
			result = gf_fail_errno(err, "%s: cannot open", path);
		else
			result = after.st_ino != before.st_ino ? 1 : failed ? gf_fail_as(err, &cause) : 0;
	}
	if (fd >= 0)
		close(fd);
	return result;
}

int gf_snapshot_take(struct gf_snapshot *snapshot, const char *directory, gf_part_lister *list, void *context,
    struct gf_error *err)
{
	size_t first = snapshot->parts.count;

	for (int tries = 0; tries < LISTING_TRIES; tries++) {
		int result = try_listing(directory, list, context, err);

		if (result <= 0)
			return result;
		cut_back(snapshot, first);
	}
	return gf_fail(
	    err, "%s: the directory was replaced each time that its parts were listed; try again", directory);
}

void gf_snapshot_release(struct gf_snapshot *snapshot)
{
	for (size_t i = 0; snapshot->held; i++)
		release(snapshot, &snapshot->parts.items[i]);
}

void gf_snapshot_free(struct gf_snapshot *snapshot)
{
	cut_back(snapshot, 0);
	gf_array_free(&snapshot->parts);
}
