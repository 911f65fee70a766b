/* What an output's path stands for, and opening it. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file/output.h"

enum { MAX_LINKS = 40 };

/* Such as /dev/stdout: it stands for a file that is already open, perhaps for appending. */
static bool names_descriptor(const char *path)
{
	return strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0;
}

/* Follows symbolic links, dangling ones too, so that the file is replaced and the link stays. */
static int find_target(struct gf_output *out, struct gf_error *err)
{
	char link[PATH_MAX];
	size_t size = strlen(out->name);

	if (size < PATH_MAX)
		memcpy(out->target, out->name, size + 1);
	for (int hops = 0; hops < MAX_LINKS && size < PATH_MAX; hops++) {
		ssize_t length =
		    names_descriptor(out->target) ? 0 : readlink(out->target, link, sizeof link - 1);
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

int gf_output_open_path(struct gf_output *out, struct gf_error *err)
{
	struct stat old;

	if (find_target(out, err))
		return -1;
	bool exists = stat(out->target, &old) == 0;

	if ((!exists && (errno != ENOENT || !*out->target)) || (exists && access(out->target, W_OK)))
		return gf_fail_errno(err, "%s: cannot write", out->name);
	if (exists && (!S_ISREG(old.st_mode) || names_descriptor(out->target))) {
		out->fd = open(out->target, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
	} else {
		if (gf_temporary_create(&out->temporary, out->target, false, out->name, err) ||
		    (exists && gf_temporary_inherit(&out->temporary, &old, old.st_mode & 0777, out->name, err)))
			return -1;
		/* Closing this one reports a late write error while the other still holds the lock. */
		out->fd = fcntl(out->temporary.fd, F_DUPFD_CLOEXEC, 0);
	}
	out->owns_fd = out->fd >= 0;
	return out->owns_fd ? 0 : gf_fail_errno(err, "%s: cannot write", out->name);
}
