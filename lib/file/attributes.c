#include "file/attributes.h"

#include <errno.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/buffer.h"

/* The kernel allows 64 KiB for each. */
struct room {
	char names[64 << 10], value[64 << 10];
};

/* These vouch for the old content, and writing to the file would void them too. */
static bool is_about_content(const char *attribute)
{
	return strcmp(attribute, "security.capability") == 0 || strcmp(attribute, "security.ima") == 0 ||
	    strcmp(attribute, "security.evm") == 0;
}

/* As opposed to a failure, such as a full disk. */
static bool is_refusal(int cause)
{
	return cause == EPERM || cause == EACCES || cause == EOPNOTSUPP || cause == ENOSYS || cause == EINVAL ||
	    cause == ENODATA || cause == ENOENT;
}

/* Returns 0, or -1 with errno set. */
static int copy_each(int fd, const char *path, struct room *room)
{
	ssize_t total = listxattr(path, room->names, sizeof room->names);

	for (ssize_t at = 0; at < total; at += (ssize_t)strlen(room->names + at) + 1) {
		const char *attribute = room->names + at;

		if (is_about_content(attribute))
			continue;
		ssize_t size = getxattr(path, attribute, room->value, sizeof room->value);

		if ((size < 0 || fsetxattr(fd, attribute, room->value, (size_t)size, 0)) && !is_refusal(errno))
			return -1;
	}
	return total < 0 && !is_refusal(errno) ? -1 : 0;
}

static int copy_extended(int fd, const char *path)
{
	/* The folder's default ACL may have given rights that the old file did not. */
	fremovexattr(fd, "system.posix_acl_access");
	fremovexattr(fd, "system.posix_acl_default");
	if (listxattr(path, NULL, 0) == 0)
		return 0;
	struct room *room = malloc(sizeof *room);
	int failed = room ? copy_each(fd, path, room) : -1, cause = errno;

	free(room);
	errno = cause;
	return failed;
}

int gf_copy_attributes(int fd, const char *path, const struct stat *old, mode_t mode)
{
	/* Only root may give a file away, and some file systems have no modes, so a refusal is no error. */
	if (fchown(fd, old->st_uid, old->st_gid))
		(void)!fchown(fd, (uid_t)-1, old->st_gid);
	if (copy_extended(fd, path))
		return -1;
	return fchmod(fd, mode) && errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS ? -1 : 0;
}

int gf_inherit_attributes(
    int fd, const char *path, const struct stat *old, mode_t mode, const char *name, struct gf_error *err)
{
	return gf_copy_attributes(fd, path, old, mode)
	    ? gf_fail_errno(err, "%s: cannot keep its permissions", name)
	    : 0;
}
