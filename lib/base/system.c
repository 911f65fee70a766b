#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/span.h"

static _Atomic uint64_t spilled;

int gf_write_all(int fd, const void *bytes, size_t size, const char *name, struct gf_error *err)
{
	for (size_t done = 0; done < size;) {
		uint64_t since = gf_span_clock();
		ssize_t count = write(fd, (const char *)bytes + done, size - done);

		gf_span_leave_out(since);
		if (count >= 0)
			done += (size_t)count;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
		else if (errno != EINTR)
			return gf_fail_errno(err, "%s: cannot write", name);
	}
	return 0;
}

int gf_write_at(int fd, const void *bytes, size_t size, uint64_t offset, const char *name, struct gf_error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pwrite(fd, (const char *)bytes + done, size - done, (off_t)(offset + done));

		if (count >= 0)
			done += (size_t)count;
		else if (errno != EINTR)
			return gf_fail_errno(err, "%s: cannot write", name);
	}
	return 0;
}

int gf_read_at(int fd, void *bytes, size_t size, uint64_t offset, const char *name, struct gf_error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done));

		if (count > 0)
			done += (size_t)count;
		else if (count == 0)
			return gf_fail(err, "%s: the file was truncated while it was being read", name);
		else if (errno != EINTR)
			return gf_fail_errno(err, "%s: cannot read", name);
	}
	return 0;
}

int gf_close(int *fd, const char *name, struct gf_error *err)
{
	int open_fd = *fd;

	*fd = -1;
	/* Linux has closed the descriptor even when it reports EINTR. */
	if (open_fd >= 0 && close(open_fd) && errno != EINTR)
		return gf_fail_errno(err, "%s: cannot close", name);
	return 0;
}

bool gf_has_stated_size(int fd, const struct stat *status)
{
	char last;

	/* A file with no blocks is either made up or all holes. */
	return S_ISREG(status->st_mode) && status->st_size > 0 &&
	    (status->st_blocks > 0 || pread(fd, &last, 1, status->st_size - 1) == 1);
}

bool gf_is_mount_point(const char *path)
{
	/* musl has no statx. This is the kernel's structure, and its STATX_ATTR_MOUNT_ROOT. */
	struct {
		uint64_t first, attributes, rest[30];
	} status;
	const uint64_t mount_root = 0x2000;

	return syscall(SYS_statx, AT_FDCWD, path, 0, 0, &status) == 0 && (status.attributes & mount_root);
}

void gf_widen_pipe(int fd)
{
	fcntl(fd, F_SETPIPE_SZ, 1 << 20);
}

const char *gf_scratch_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

int gf_open_scratch(struct gf_error *err)
{
	const char *directory = gf_scratch_directory();
	int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);

	if (fd < 0 && (errno == EOPNOTSUPP || errno == EISDIR)) {
		char path[PATH_MAX];

		snprintf(path, sizeof path, "%s/gfilters-XXXXXX", directory);
		fd = mkostemp(path, O_CLOEXEC);
		if (fd >= 0)
			unlink(path);
	}
	return fd < 0 ? gf_fail_errno(err, "%s: cannot create a scratch file (set TMPDIR)", directory) : fd;
}

void gf_count_spilled(uint64_t bytes)
{
	spilled += bytes;
}

uint64_t gf_spilled(void)
{
	return spilled;
}

double gf_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
