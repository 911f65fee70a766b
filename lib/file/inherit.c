#include "file/inherit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "file/attributes.h"
#include "file/tree.h"

/* Earlier releases named the folder k=-5 as k=%2D5. `levels` has room for that. */
static void find_escaped_signs(const char *path, char *levels)
{
	for (char *sign = levels; (sign = strstr(sign, "=-")); sign++) {
		char *end = strchrnul(sign, '/'), after = *end;

		*end = 0;
		bool is_there = access(path, F_OK) == 0;

		*end = after;
		if (!is_there) {
			memmove(sign + 4, sign + 2, strlen(sign + 2) + 1);
			memcpy(sign + 1, (char[]){'%', '2', 'D'}, 3);
		}
	}
}

int gf_inherit(const struct gf_directory *directory, int fd, const char *path, mode_t extra)
{
	char old_path[4 * PATH_MAX];
	struct stat old, own;

	snprintf(old_path, sizeof old_path / 2, "%s/%s", directory->target, path);
	find_escaped_signs(old_path, old_path + strlen(directory->target));
	if (stat(old_path, &old))
		return errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG ? 0 : -1;
	if (fd >= 0 ? fstat(fd, &own) : fstatat(directory->staged.fd, path, &own, AT_SYMLINK_NOFOLLOW))
		return -1;
	mode_t mode = (old.st_mode & (S_ISDIR(old.st_mode) ? 07777 : 0777)) | extra;

	if ((own.st_mode ^ old.st_mode) & S_IFMT)
		return 0;
	if (fd >= 0)
		return gf_copy_attributes(fd, old_path, &old, mode);
	if (own.st_mode == old.st_mode && own.st_uid == old.st_uid && own.st_gid == old.st_gid && !extra)
		return 0;
	if ((fd = openat(directory->staged.fd, path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)) < 0)
		return -1;
	int failed = gf_copy_attributes(fd, old_path, &old, mode), cause = errno;

	close(fd);
	errno = cause;
	return failed;
}

int gf_fail_to_inherit(const struct gf_directory *directory, const char *path, struct gf_error *err)
{
	return gf_fail_errno(err, "%s/%s: cannot keep its permissions", directory->name, path);
}

struct finishing {
	struct gf_walk walk;
	const struct gf_directory *directory;
};

static int finish_entry(struct gf_walk *walk, int parent, const char *name, bool is_directory)
{
	(void)parent, (void)name, (void)is_directory;
	return gf_inherit(((struct finishing *)walk)->directory, -1, walk->path, 0);
}

int gf_finish_inheriting(const struct gf_directory *directory, bool has_parts, struct gf_error *err)
{
	struct finishing finishing = {{.visit = finish_entry, .is_bottom_up = true}, directory};

	if (has_parts && gf_walk_tree(&finishing.walk, directory->staged.path))
		return gf_fail_to_inherit(directory, finishing.walk.path, err);
	return gf_inherit(directory, -1, ".", 0) ? gf_fail_to_inherit(directory, "", err) : 0;
}
