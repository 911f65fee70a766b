#include "file/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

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

static int open_path(struct gf_output *out, struct gf_error *err)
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

int gf_output_open(struct gf_output *out, const char *path, unsigned flags, struct gf_error *err)
{
	if (!path || strcmp(path, "-") == 0) {
		out->name = "(stdout)";
		out->fd = STDOUT_FILENO;
		out->owns_fd = true;
	} else {
		const struct gf_codec *codec = gf_codec_for_name(path, false);

		out->name = path;
		out->sync = flags & GF_OUTPUT_SYNC;
		out->codec = (flags & GF_OUTPUT_CODEC_BY_NAME) && codec && codec->encode ? codec : NULL;
		if (open_path(out, err))
			return -1;
	}
	gf_widen_pipe(out->fd);
	return 0;
}

int gf_output_pack(const struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	return out->codec && bytes->size ? out->codec->encode(bytes, err) : 0;
}

int gf_output_write(struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	size_t size = bytes->size;

	out->written |= size > 0;
	bytes->size = 0;
	return gf_write_all(out->fd, bytes->data, size, out->name, err);
}

int gf_output_put(struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	return gf_output_pack(out, bytes, err) || gf_output_write(out, bytes, err) ? -1 : 0;
}

/* A file of no bytes is not valid under any codec. */
static int write_empty_stream(struct gf_output *out, struct gf_error *err)
{
	struct gf_buffer empty = {0};
	bool failed = out->codec->encode(&empty, err) || gf_output_write(out, &empty, err);

	gf_buffer_free(&empty);
	return failed ? -1 : 0;
}

int gf_output_finish(struct gf_output *out, struct gf_error *err)
{
	if (!out->owns_fd)
		return 0;
	if (out->codec && !out->written && write_empty_stream(out, err))
		return -1;
	if (out->sync && out->temporary.exists && fsync(out->fd))
		return gf_fail_errno(err, "%s: cannot sync", out->name);
	out->owns_fd = false;
	return gf_close(&out->fd, out->name, err);
}

int gf_output_commit(struct gf_output *out, struct gf_error *err)
{
	if (gf_output_finish(out, err))
		return -1;
	if (!out->temporary.exists)
		return 0;
	return gf_temporary_publish(&out->temporary, out->target, GF_REPLACE, out->sync, out->name, err);
}

void gf_output_discard(struct gf_output *out)
{
	if (out->owns_fd && out->fd != STDOUT_FILENO)
		close(out->fd);
	out->owns_fd = false;
	gf_temporary_discard(&out->temporary);
}
