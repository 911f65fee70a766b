/* What an output's path stands for, and opening it. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/system.h"
#include "file/attributes.h"
#include "file/output.h"

/* From linux/magic.h, which musl-gcc lacks. */
enum { PROC_SUPER_MAGIC = 0x9fa0, SYSFS_MAGIC = 0x62656572 };

enum { MAX_LINKS = 40, MOST_DIGITS = 9 };

static void folder_of(const char *path, char folder[PATH_MAX])
{
	const char *slash = strrchr(path, '/');

	snprintf(folder, PATH_MAX, "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
}

static bool is_on(const char *path, uint32_t file_system)
{
	char folder[PATH_MAX];
	struct statfs status;

	folder_of(path, folder);
	return statfs(folder, &status) == 0 && (uint32_t)status.f_type == file_system;
}

/* Known by name too, since /proc may not be mounted. */
static bool lists_our_descriptors(const char *folder)
{
	static const char *const ours[] = {"/dev/fd/.", "/proc/self/fd/.", "/proc/thread-self/fd/."};
	char real[PATH_MAX], our_real[PATH_MAX];

	for (size_t i = 0; i < sizeof ours / sizeof *ours; i++)
		if (strcmp(folder, ours[i]) == 0 ||
		    (is_on(folder, PROC_SUPER_MAGIC) && realpath(folder, real) && realpath(ours[i], our_real) &&
		        strcmp(real, our_real) == 0))
			return true;
	return false;
}

/* The descriptor of this process that the path names, or -1. */
static int descriptor_named(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	size_t digits = strspn(name, "0123456789");
	char folder[PATH_MAX];

	folder_of(path, folder);
	return digits && digits <= MOST_DIGITS && !name[digits] && lists_our_descriptors(folder)
	    ? (int)strtol(name, NULL, 10)
	    : -1;
}

/* Nothing can be put in the place of such a file, and a link in /proc leads to an open file, not to a name. */
static bool is_kernels(const char *path)
{
	return descriptor_named(path) >= 0 || is_on(path, PROC_SUPER_MAGIC);
}

/* Opening it again would give an offset of its own. One that closes on exec is ours, and not the caller's. */
static int share_descriptor(int fd)
{
	if (fcntl(fd, F_GETFD) == 0 && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	errno = EBADF;
	return -1;
}

/* Follows symbolic links, dangling ones too, so that the file is replaced and the link stays. */
static int find_target(struct gf_output *out, struct gf_error *err)
{
	char link[PATH_MAX];
	size_t size = strlen(out->name);

	if (size < PATH_MAX)
		memcpy(out->target, out->name, size + 1);
	for (int hops = 0; hops < MAX_LINKS && size < PATH_MAX; hops++) {
		ssize_t length = is_kernels(out->target) ? 0 : readlink(out->target, link, sizeof link - 1);
		const char *slash = strrchr(out->target, '/');

		if (length < 0 && errno != EINVAL && errno != ENOENT)
			return gf_fail_errno(err, "%s: cannot write", out->name);
		if (length <= 0)
			return 0;
		size = link[0] == '/' || !slash ? 0 : (size_t)(slash + 1 - out->target);
		size += (size_t)snprintf(out->target + size, PATH_MAX - size, "%.*s", (int)length, link);
	}
	errno = size < PATH_MAX ? ELOOP : ENAMETOOLONG;
	return gf_fail_errno(err, "%s: cannot create", out->name);
}

static int open_target(struct gf_output *out, struct gf_error *err)
{
	struct stat old;
	bool exists = stat(out->target, &old) == 0;

	if ((!exists && (errno != ENOENT || !*out->target)) || (exists && access(out->target, W_OK)))
		return gf_fail_errno(err, "%s: cannot write", out->name);
	if (exists && (!S_ISREG(old.st_mode) || is_kernels(out->target) || is_on(out->target, SYSFS_MAGIC))) {
		out->fd = open(out->target, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	} else if (exists && gf_is_mount_point(out->target)) {
		return gf_fail(err,
		    "%s: this file is a mount point, so it cannot be replaced; mount its directory instead, "
		    "or write another file and copy that onto it",
		    out->name);
	} else {
		if (gf_temporary_create(&out->temporary, out->target, false, out->name, err) ||
		    (exists &&
		        gf_inherit_attributes(
		            out->temporary.fd, out->target, &old, old.st_mode & 0777, out->name, err)))
			return -1;
		/* Closing this one reports a late write error while the other still holds the lock. */
		out->fd = fcntl(out->temporary.fd, F_DUPFD_CLOEXEC, 0);
	}
	return 0;
}

int gf_output_open_path(struct gf_output *out, struct gf_error *err)
{
	if (find_target(out, err))
		return -1;
	int given = descriptor_named(out->target);

	if (given >= 0)
		out->fd = share_descriptor(given);
	else if (open_target(out, err))
		return -1;
	out->owns_fd = out->fd >= 0;
	return out->owns_fd ? 0 : gf_fail_errno(err, "%s: cannot write", out->name);
}

static int is_entry(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

int gf_has_content(const char *path, struct gf_error *err)
{
	struct dirent **entries;
	struct stat status;

	if (stat(path, &status))
		return errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write", path);
	if (!S_ISDIR(status.st_mode))
		return status.st_size > 0;
	int count = scandir(path, &entries, is_entry, NULL);

	if (count < 0)
		return gf_fail_errno(err, "%s: cannot read", path);
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return count > 0;
}

int gf_output_pin(struct gf_output *out, struct gf_error *err)
{
	struct stat old;

	out->is_pinned = true;
	out->had_file = stat(out->target, &old) == 0;
	out->old_file = out->had_file ? old.st_ino : 0;
	return out->had_file || errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write", out->name);
}

int gf_output_check_pin(const struct gf_output *out, struct gf_error *err)
{
	struct stat now;

	if (!out->is_pinned)
		return 0;
	if (stat(out->target, &now))
		return errno == ENOENT ? 0 : gf_fail_errno(err, "%s: cannot write", out->name);
	if (out->had_file && now.st_ino == out->old_file)
		return 0;
	return gf_fail(err,
	    "%s: another command replaced this file during the run, and its work is kept; run this one again",
	    out->name);
}
