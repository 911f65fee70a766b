#include "file/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/system.h"
#include "file/inherit.h"
#include "file/manifest.h"
#include "file/stream.h"
#include "file/tree.h"

/* Past this many files, one sync of the file system is faster than one for each. */
enum { FEW_FILES = 64 };
enum { MAX_LINKS = 40 };

/* A walk that holds a directory to its manifest. */
struct audit {
	struct gf_walk walk;
	struct GF_ARRAY(const char *) listed; /* sorted */
	bool allows_mtd;                      /* beside a listed file */
};

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether a listed path is the first `size` bytes of this one or, with `as_prefix`, starts with them. */
static bool is_listed(const struct audit *audit, size_t size, bool as_prefix)
{
	size_t low = 0, high = audit->listed.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strncmp(audit->listed.items[middle], audit->walk.path, size) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < audit->listed.count && strncmp(audit->listed.items[low], audit->walk.path, size) == 0 &&
	    (as_prefix || audit->listed.items[low][size] == 0);
}

static int stop_at_stranger(struct gf_walk *walk, int parent, const char *name, bool is_directory)
{
	const struct audit *audit = (const struct audit *)walk;
	size_t size = strlen(walk->path);

	(void)parent, (void)name;
	return !(strcmp(walk->path, GF_MANIFEST) == 0 || is_listed(audit, size, is_directory) ||
	    (audit->allows_mtd && size > 4 && strcmp(walk->path + size - 4, ".mtd") == 0 &&
	        is_listed(audit, size - 4, false)));
}

static int stop_at_anything(struct gf_walk *walk, int parent, const char *name, bool is_directory)
{
	(void)walk, (void)parent, (void)name, (void)is_directory;
	return 1;
}

int gf_manifest_read(const char *path, struct gf_buffer *manifest, struct gf_error *err)
{
	char name[PATH_MAX + sizeof GF_MANIFEST + 1];

	snprintf(name, sizeof name, "%s/" GF_MANIFEST, path);
	struct gf_stream *stream = gf_stream_open(&(struct gf_file_source){.path = name}, err);
	bool failed = !stream || gf_stream_peek(stream, SIZE_MAX, err) < 0 ||
	    gf_buffer_append(manifest, gf_stream_ahead(stream), gf_stream_ahead_size(stream), err);

	gf_stream_close(stream);
	if (failed)
		return -1;
	manifest->data[manifest->size] = 0;
	if (strncmp((char *)manifest->data, "path\trows\tbytes", 15) != 0)
		return gf_fail(err, "%s:1: gpartition did not write this manifest", name);
	return 0;
}

/* Cuts the manifest's paths out in place, and sorts them. */
static int list_paths(struct gf_buffer *manifest, struct audit *audit, struct gf_error *err)
{
	for (char *line = strchr((char *)manifest->data, '\n'); line && *++line;) {
		char *path = line;

		line = strchr(line, '\n');
		path[strcspn(path, "\t\n")] = 0;
		if (gf_array_push(&audit->listed, path, err))
			return -1;
	}
	if (audit->listed.count)
		qsort(audit->listed.items, audit->listed.count, sizeof *audit->listed.items, compare_paths);
	return 0;
}

static int check_accounted_for(const struct gf_directory *directory, struct gf_error *err)
{
	struct gf_buffer manifest = {0};
	struct audit audit = {.walk.visit = stop_at_stranger, .allows_mtd = !directory->appends};
	struct gf_error unreadable = {0};
	int result = -1;

	if (gf_manifest_read(directory->target, &manifest, &unreadable))
		gf_fail(err, "%s: %s only gpartition's own output (%s)", directory->name,
		    directory->appends ? "--append adds to" : "--force replaces", gf_message(&unreadable).text);
	else if (!list_paths(&manifest, &audit, err) &&
	    (result = gf_walk_tree(&audit.walk, directory->target)) < 0)
		gf_fail_errno(err, "%s: cannot read", directory->name);
	if (result > 0)
		gf_fail(err, "%s: %s is not in its manifest, so %s; move it away first", directory->name,
		    gf_excerpt(audit.walk.path, strlen(audit.walk.path)).text,
		    directory->appends ? "--append cannot keep it" : "--force will not remove it");
	gf_buffer_free(&manifest);
	gf_array_free(&audit.listed);
	return result ? -1 : 0;
}

/* Runs that may replace the directory take turns to look at it, to clear away stale ones, and to swap it. */
static int await_turn(struct gf_directory *directory, struct gf_error *err)
{
	return directory->lock.exists
	    ? 0
	    : gf_temporary_lock(&directory->lock, directory->target, !directory->appends, directory->name, err);
}

/* Returns 1, 0 if the target is absent or empty, or -1. */
static int is_occupied(const struct gf_directory *directory, struct gf_error *err)
{
	int occupied = gf_walk_tree(&(struct gf_walk){.visit = stop_at_anything}, directory->target);

	if (occupied < 0)
		return errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write parts here", directory->name);
	return occupied;
}

/* Fills an empty place with what a killed run left aside. Returns as is_occupied does. */
static int put_back(struct gf_directory *directory, struct gf_error *err)
{
	char aside[PATH_MAX];
	int found = gf_temporary_find_aside(directory->target, aside);

	if (found <= 0)
		return found ? gf_fail_errno(err, "%s: cannot write parts here", directory->name) : 0;
	/* If the run is alive, it has finished by the time that this one has its turn. */
	if (await_turn(directory, err))
		return -1;
	if (rename(aside, directory->target) && errno != ENOENT && errno != ENOTEMPTY && errno != EEXIST)
		return gf_fail_errno(err, "%s: cannot put back its parts from %s", directory->name, aside);
	return is_occupied(directory, err);
}

/* Returns 0 if the target is absent or empty, 1 if it holds parts that may be replaced, or -1. */
static int inspect_target(struct gf_directory *directory, struct gf_error *err)
{
	int occupied = is_occupied(directory, err);

	if ((occupied = occupied ? occupied : put_back(directory, err)) <= 0)
		return occupied;
	/* A run that was killed just after it published has left its owner's file. */
	if (!directory->force && gf_has_manifest(directory->target, err) > 0)
		gf_temporary_remove_stale(directory->target, true);
	if (!directory->force)
		return gf_fail(err,
		    "%s: the directory is not empty; --append adds rows to parts by hash, range or value, and --force deletes the earlier parts",
		    directory->name);
	return check_accounted_for(directory, err) ? -1 : 1;
}

/* Every state of the directory has a manifest of its own. It is all zeros if there is none. */
static int note_state(const struct gf_directory *directory, struct gf_identity *state, struct gf_error *err)
{
	char path[PATH_MAX + sizeof GF_MANIFEST + 1];
	struct stat status = {0};

	snprintf(path, sizeof path, "%s/" GF_MANIFEST, directory->target);
	if (stat(path, &status) && errno != ENOENT && errno != ENOTDIR)
		return gf_fail_errno(err, "%s: cannot write parts here", directory->name);
	*state = gf_identity_of(&status);
	return 0;
}

enum overlap { NO_OVERLAP, READS_DIRECTORY, READS_PARTS };

static enum overlap find_overlap(const struct gf_directory *directory)
{
	char target[PATH_MAX], input[PATH_MAX];
	enum overlap overlap = NO_OVERLAP;

	if (!realpath(directory->target, target))
		return READS_DIRECTORY;
	size_t size = strlen(target);

	for (size_t i = 0; overlap != READS_PARTS && i < directory->input_count; i++)
		if (realpath(directory->inputs[i], input) && strncmp(input, target, size) == 0)
			overlap = input[size] == '/' ? READS_PARTS : input[size] ? overlap : READS_DIRECTORY;
	return overlap;
}

/* A run whose rows come from the old parts keeps its turn to the end, so that no other's rows are lost. */
static int take_place(struct gf_directory *directory, struct gf_error *err)
{
	struct gf_identity at_start = {0};

	if (directory->force && (note_state(directory, &at_start, err) || await_turn(directory, err)))
		return -1;
	int occupied = inspect_target(directory, err);

	if (occupied < 0 ||
	    gf_temporary_create(&directory->staged, directory->target, true, directory->name, err))
		return -1;
	enum overlap overlap = !occupied ? NO_OVERLAP
	    : directory->appends         ? READS_DIRECTORY
	                                 : find_overlap(directory);

	directory->has_old_parts = occupied;
	directory->reads_old_parts = overlap != NO_OVERLAP;
	/* An append must not replace what a run that takes no turn puts in an empty place. */
	directory->force = directory->appends ? occupied : directory->force;
	if (!directory->appends && !directory->reads_old_parts)
		gf_temporary_discard(&directory->lock);
	/* Parts that are given as files were chosen before this run had its turn. */
	directory->old_state = at_start;
	return overlap == READS_DIRECTORY ? note_state(directory, &directory->old_state, err) : 0;
}

/* The lock is not enough where it is local to a host, or missing. */
static int check_unchanged(const struct gf_directory *directory, struct gf_error *err)
{
	struct gf_identity state;

	if (!directory->reads_old_parts)
		return 0;
	if (note_state(directory, &state, err))
		return -1;
	if (gf_same_identity(state, directory->old_state))
		return 0;
	return gf_fail(err,
	    "%s: another command changed this directory during the run, and its work is kept; run this one again",
	    directory->name);
}

/* A rename would strand whoever stands in the directory, and cannot move a mount point. */
static int check_movable(const struct gf_directory *directory, struct gf_error *err)
{
	char parent[PATH_MAX + 4];
	struct stat target, other;

	if (stat(directory->target, &target))
		return errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write parts here", directory->name);
	snprintf(parent, sizeof parent, "%s/..", directory->target);
	if ((stat(".", &other) == 0 && other.st_dev == target.st_dev && other.st_ino == target.st_ino) ||
	    (stat(parent, &other) == 0 && other.st_dev != target.st_dev) ||
	    gf_is_mount_point(directory->target))
		return gf_fail(err,
		    "%s: the current directory or a mount point cannot be replaced; name one inside it",
		    directory->name);
	return 0;
}

/* Follows a dangling link too, since its directory may only have been left aside. Returns 0, or -1 with errno.
 */
static int find_target(char target[PATH_MAX], const char *path)
{
	char next[2 * PATH_MAX], link[PATH_MAX];

	snprintf(next, sizeof next, "%s", path);
	for (int hops = 0; !realpath(next, target); hops++) {
		size_t size = strlen(next);

		while (size > 1 && next[size - 1] == '/')
			size--;
		if (errno != ENOENT || size == 0 || size >= PATH_MAX || hops == MAX_LINKS)
			return -1;
		snprintf(target, PATH_MAX, "%.*s", (int)size, next);
		ssize_t length = readlink(target, link, sizeof link);
		const char *slash = strrchr(target, '/');

		if (length <= 0)
			return errno == ENOENT || errno == EINVAL ? 0 : -1;
		snprintf(next, sizeof next, "%.*s%.*s", slash && *link != '/' ? (int)(slash + 1 - target) : 0,
		    target, (int)length, link);
	}
	return 0;
}

int gf_directory_stage(
    struct gf_directory *directory, const char *path, bool force, bool sync, struct gf_error *err)
{
	directory->name = path;
	directory->staged.seal = GF_MANIFEST;
	directory->force = force || directory->appends;
	directory->sync = sync;
	if (find_target(directory->target, path))
		return gf_fail_errno(err, "%s: cannot write parts here", path);
	if (check_movable(directory, err) || take_place(directory, err))
		return -1;
	return gf_inherit(directory, directory->staged.fd, ".", GF_STAGED_FOLDER)
	    ? gf_fail_to_inherit(directory, "", err)
	    : 0;
}

int gf_directory_stage_scratch(struct gf_directory *directory, struct gf_error *err)
{
	directory->name = gf_scratch_directory();
	snprintf(directory->target, PATH_MAX, "%s/gpartition-%u", directory->name, (unsigned)getuid());
	if (gf_temporary_create(&directory->staged, directory->target, true, directory->name, err))
		return -1;
	return fchmod(directory->staged.fd, S_IRWXU) ? gf_fail_errno(err, "%s", directory->staged.path) : 0;
}

static int make_parents(const struct gf_directory *directory, const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
		if (mkdirat(directory->staged.fd, parent, 0777)
		        ? errno != EEXIST
		        : directory->has_old_parts && gf_inherit(directory, -1, parent, GF_STAGED_FOLDER))
			return -1;
	}
	return 0;
}

int gf_directory_open(const struct gf_directory *directory, const char *path, int flags)
{
	gf_temporaries_check();
	int fd = openat(directory->staged.fd, path, flags | O_CLOEXEC, 0666);

	if (fd < 0 && errno == ENOENT && (flags & O_CREAT) && make_parents(directory, path) == 0)
		fd = openat(directory->staged.fd, path, flags | O_CLOEXEC, 0666);
	/* A private part must be private before it gets its first row. */
	if (fd < 0 || !(flags & O_EXCL) || !directory->has_old_parts ||
	    gf_inherit(directory, fd, path, GF_STAGED_FILE) == 0)
		return fd;
	int cause = errno;

	close(fd);
	errno = cause;
	return -1;
}

int gf_directory_link(const struct gf_directory *directory, const char *source, const char *path)
{
	gf_temporaries_check();
	return make_parents(directory, path) ? -1 : linkat(AT_FDCWD, source, directory->staged.fd, path, 0);
}

int gf_directory_put(const struct gf_directory *directory, const char *path, const struct gf_buffer *content,
    struct gf_error *err)
{
	char name[2 * PATH_MAX];
	int fd = gf_directory_open(directory, path, O_WRONLY | O_CREAT | O_EXCL), cause = errno;

	snprintf(name, sizeof name, "%s/%s", directory->name, path);
	errno = cause;
	if (fd < 0)
		return gf_fail_errno(err, "%s: cannot create", name);
	int failed = gf_write_all(fd, content->data, content->size, name, err);

	return gf_close(&fd, name, err) || failed ? -1 : 0;
}

struct count {
	struct gf_walk walk;
	size_t entries;
};

static int stop_past_few(struct gf_walk *walk, int parent, const char *name, bool is_directory)
{
	(void)parent, (void)name, (void)is_directory;
	return ++((struct count *)walk)->entries > FEW_FILES;
}

static int sync_entry(struct gf_walk *walk, int parent, const char *name, bool is_directory)
{
	int fd = openat(parent, name, O_RDONLY | O_CLOEXEC);

	(void)walk, (void)is_directory;
	if (fd < 0)
		return -1;
	int failed = fsync(fd), cause = errno;

	close(fd);
	errno = cause;
	return failed;
}

static int sync_files(const struct gf_directory *directory, struct gf_error *err)
{
	struct count counting = {.walk.visit = stop_past_few};
	struct gf_walk syncing = {.visit = sync_entry};
	const struct gf_temporary *staged = &directory->staged;

	if (gf_walk_tree(&counting.walk, staged->path)
	        ? syncfs(staged->fd)
	        : gf_walk_tree(&syncing, staged->path) || fsync(staged->fd))
		return gf_fail_errno(err, "%s: cannot sync", directory->name);
	return 0;
}

int gf_directory_publish(struct gf_directory *directory, struct gf_error *err)
{
	int result =
	    (directory->sync && sync_files(directory, err)) || (directory->force && await_turn(directory, err))
	    ? -1
	    : 1;

	/* A run without --force takes no turn, and may take an empty place first. */
	while (result > 0) {
		int occupied = inspect_target(directory, err);

		result = occupied < 0 || gf_finish_inheriting(directory, occupied, err) ||
		        check_unchanged(directory, err)
		    ? -1
		    : gf_temporary_publish(&directory->staged, directory->target,
		          occupied ? GF_EXCHANGE : GF_OCCUPY, directory->sync, directory->name, err);
	}
	gf_temporary_discard(&directory->lock);
	return result;
}

void gf_directory_discard(struct gf_directory *directory)
{
	gf_temporary_discard(&directory->staged);
	gf_temporary_discard(&directory->lock);
}
