#include "file/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "base/system.h"
#include "file/attributes.h"
#include "file/stream.h"

/* Past this many files, one sync of the file system is faster than one for each. */
enum { FEW_FILES = 64 };

/* Visits every entry below `fd`, which it closes. `path` holds the way there, and has room for PATH_MAX. */
struct walk {
	/* Returns 0 to go on. */
	int (*visit)(struct walk *, int parent, const char *name, bool is_directory);
	char path[PATH_MAX];
	struct GF_ARRAY(const char *) listed; /* sorted */
	size_t count;
	bool allows_mtd; /* beside a listed file */
};

static int walk_below(struct walk *walk, int fd)
{
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	size_t size = strlen(walk->path);
	int result = 0;

	if (!directory) {
		if (fd >= 0)
			close(fd);
		return -1;
	}
	for (const struct dirent *entry; result == 0 && (errno = 0, entry = readdir(directory));) {
		const char *name = entry->d_name;
		struct stat status;

		if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
			continue;
		bool is_directory = entry->d_type == DT_UNKNOWN
		    ? fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(status.st_mode)
		    : entry->d_type == DT_DIR;

		snprintf(walk->path + size, sizeof walk->path - size, "%s%s", name, is_directory ? "/" : "");
		result = walk->visit(walk, fd, name, is_directory);
		if (result == 0 && is_directory)
			result = walk_below(walk, openat(fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	}
	int cause = errno;

	closedir(directory);
	errno = cause;
	return result == 0 && cause ? -1 : result;
}

static int walk_path(struct walk *walk, const char *path)
{
	walk->path[0] = 0;
	return walk_below(walk, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Whether a listed path is the first `size` bytes of this one or, with `as_prefix`, starts with them. */
static bool is_listed(const struct walk *walk, size_t size, bool as_prefix)
{
	size_t low = 0, high = walk->listed.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strncmp(walk->listed.items[middle], walk->path, size) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < walk->listed.count && strncmp(walk->listed.items[low], walk->path, size) == 0 &&
	    (as_prefix || walk->listed.items[low][size] == 0);
}

static int stop_at_stranger(struct walk *walk, int parent, const char *name, bool is_directory)
{
	size_t size = strlen(walk->path);

	(void)parent, (void)name;
	return !(strcmp(walk->path, GF_MANIFEST) == 0 || is_listed(walk, size, is_directory) ||
	    (walk->allows_mtd && size > 4 && strcmp(walk->path + size - 4, ".mtd") == 0 &&
	        is_listed(walk, size - 4, false)));
}

static int stop_at_anything(struct walk *walk, int parent, const char *name, bool is_directory)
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
static int list_paths(struct gf_buffer *manifest, struct walk *walk, struct gf_error *err)
{
	for (char *line = strchr((char *)manifest->data, '\n'); line && *++line;) {
		char *path = line;

		line = strchr(line, '\n');
		path[strcspn(path, "\t\n")] = 0;
		if (gf_array_push(&walk->listed, path, err))
			return -1;
	}
	if (walk->listed.count)
		qsort(walk->listed.items, walk->listed.count, sizeof *walk->listed.items, compare_paths);
	return 0;
}

static int check_accounted_for(const struct gf_directory *directory, struct gf_error *err)
{
	struct gf_buffer manifest = {0};
	struct walk walk = {.visit = stop_at_stranger, .allows_mtd = !directory->appends};
	struct gf_error unreadable = {0};
	int result = -1;

	if (gf_manifest_read(directory->target, &manifest, &unreadable))
		gf_fail(err, "%s: %s only gpartition's own output (%s)", directory->name,
		    directory->appends ? "--append adds to" : "--force replaces", unreadable.message);
	else if (!list_paths(&manifest, &walk, err) && (result = walk_path(&walk, directory->target)) < 0)
		gf_fail_errno(err, "%s: cannot read", directory->name);
	if (result > 0)
		gf_fail(err, "%s: %s is not in its manifest, so %s; move it away first", directory->name,
		    gf_excerpt(walk.path, strlen(walk.path)).text,
		    directory->appends ? "--append cannot keep it" : "--force will not remove it");
	gf_buffer_free(&manifest);
	gf_array_free(&walk.listed);
	return result ? -1 : 0;
}

/* Returns 0 if the target is absent or empty, 1 if it holds parts that may be replaced, or -1. */
static int inspect_target(const struct gf_directory *directory, struct gf_error *err)
{
	struct walk walk = {.visit = stop_at_anything};
	int occupied = walk_path(&walk, directory->target);

	if (occupied < 0)
		return errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write parts here", directory->name);
	if (occupied && !directory->force)
		return gf_fail(err,
		    "%s: the directory is not empty; --append adds rows to parts by hash, range or value, and --force deletes the earlier parts",
		    directory->name);
	return occupied && check_accounted_for(directory, err) ? -1 : occupied;
}

/* Runs that may replace the directory take turns to look at it, to clear away stale ones, and to swap it. */
static int await_turn(const struct gf_directory *directory, struct gf_temporary *lock, struct gf_error *err)
{
	return directory->force && !directory->appends
	    ? gf_temporary_lock(lock, directory->target, true, directory->name, err)
	    : 0;
}

static int create_staged(struct gf_directory *directory, struct gf_error *err)
{
	struct gf_temporary lock = {0};
	int occupied = await_turn(directory, &lock, err) ? -1 : inspect_target(directory, err);
	bool failed = occupied < 0 ||
	    gf_temporary_create(&directory->staged, directory->target, true, directory->name, err);

	directory->has_old_parts = directory->appends && occupied > 0;
	/* An append must not replace what a run that takes no turn puts in an empty place. */
	directory->force = directory->appends ? directory->has_old_parts : directory->force;
	gf_temporary_discard(&lock);
	return failed ? -1 : 0;
}

/* A rename would strand whoever stands in the directory, and cannot move a mount point. */
static int check_movable(const struct gf_directory *directory, const struct stat *target, struct gf_error *err)
{
	char parent[PATH_MAX + 4];
	struct stat other;

	snprintf(parent, sizeof parent, "%s/..", directory->target);
	if ((stat(".", &other) == 0 && other.st_dev == target->st_dev && other.st_ino == target->st_ino) ||
	    (stat(parent, &other) == 0 && other.st_dev != target->st_dev) ||
	    gf_is_mount_point(directory->target))
		return gf_fail(err,
		    "%s: the current directory or a mount point cannot be replaced; name one inside it",
		    directory->name);
	return 0;
}

int gf_directory_stage(
    struct gf_directory *directory, const char *path, bool force, bool sync, struct gf_error *err)
{
	struct stat old;
	size_t size = strlen(path);

	directory->name = path;
	directory->staged.seal = GF_MANIFEST;
	directory->force = force || directory->appends;
	directory->sync = sync;
	while (size > 1 && path[size - 1] == '/')
		size--;
	if (!realpath(path, directory->target)) {
		if (errno != ENOENT || size == 0 || size >= PATH_MAX)
			return gf_fail_errno(err, "%s: cannot write parts here", path);
		snprintf(directory->target, PATH_MAX, "%.*s", (int)size, path);
	}
	if (directory->appends && gf_temporary_lock(&directory->lock, directory->target, false, path, err))
		return -1;
	bool exists = stat(directory->target, &old) == 0;

	if (!exists && errno != ENOENT)
		return gf_fail_errno(err, "%s: cannot write parts here", path);
	if ((exists && check_movable(directory, &old, err)) || create_staged(directory, err))
		return -1;
	return exists ? gf_inherit_attributes(directory->staged.fd, directory->target, &old,
	                    (old.st_mode & 07777) | S_IRWXU, path, err)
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
		if (mkdirat(directory->staged.fd, parent, 0777) && errno != EEXIST)
			return -1;
	}
	return 0;
}

int gf_directory_open(const struct gf_directory *directory, const char *path, int flags)
{
	gf_temporaries_check();
	int fd = openat(directory->staged.fd, path, flags | O_CLOEXEC, 0666);

	if (fd >= 0 || errno != ENOENT || !(flags & O_CREAT))
		return fd;
	return make_parents(directory, path) ? -1 : openat(directory->staged.fd, path, flags | O_CLOEXEC, 0666);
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

static int stop_past_few(struct walk *walk, int parent, const char *name, bool is_directory)
{
	(void)parent, (void)name, (void)is_directory;
	return ++walk->count > FEW_FILES;
}

static int sync_entry(struct walk *walk, int parent, const char *name, bool is_directory)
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
	struct walk counting = {.visit = stop_past_few}, syncing = {.visit = sync_entry};
	const struct gf_temporary *staged = &directory->staged;

	if (walk_path(&counting, staged->path) ? syncfs(staged->fd)
	                                       : walk_path(&syncing, staged->path) || fsync(staged->fd))
		return gf_fail_errno(err, "%s: cannot sync", directory->name);
	return 0;
}

int gf_directory_publish(struct gf_directory *directory, struct gf_error *err)
{
	struct gf_temporary lock = {0};
	int result =
	    (directory->sync && sync_files(directory, err)) || await_turn(directory, &lock, err) ? -1 : 1;

	/* A run without --force takes no turn, and may take an empty place first. */
	while (result > 0) {
		int occupied = inspect_target(directory, err);

		result = occupied < 0
		    ? -1
		    : gf_temporary_publish(&directory->staged, directory->target,
		          occupied ? GF_EXCHANGE : GF_OCCUPY, directory->sync, directory->name, err);
	}
	gf_temporary_discard(&lock);
	return result;
}

void gf_directory_discard(struct gf_directory *directory)
{
	gf_temporary_discard(&directory->staged);
	gf_temporary_discard(&directory->lock);
}
