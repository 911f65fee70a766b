#include "file/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* From linux/magic.h, which musl-gcc lacks. */
enum { PIPEFS_MAGIC = 0x50495045 };

/*
 * None of these bits grants anything on a pipe. A writer takes a free bit of WRITING and clears only its own,
 * so a later one cannot hide that an earlier one was killed. Nobody clears the other two.
 */
enum { WRITING = S_IXUSR | S_IXGRP, WHOLE = S_IXOTH, FAILED = S_ISVTX };

/* The mode of an unnamed pipe, 0 for any other file, or -1. */
static int mode_of_pipe(int fd)
{
	struct statfs system;
	struct stat status;

	if (fstat(fd, &status))
		return -1;
	if (!S_ISFIFO(status.st_mode))
		return 0;
	return fstatfs(fd, &system) ? -1 : system.f_type == PIPEFS_MAGIC ? (int)status.st_mode : 0;
}

/* Opening any other file could have an effect, or block. */
static int open_if_pipe(const char *path, int standard, int access)
{
	struct statfs system;

	if (strcmp(path, "-") == 0)
		return mode_of_pipe(standard) > 0 ? fcntl(standard, F_DUPFD_CLOEXEC, 0) : -1;
	return statfs(path, &system) == 0 && system.f_type == PIPEFS_MAGIC ? open(path, access | O_CLOEXEC)
	                                                                   : -1;
}

/* Writers that share a pipe take turns to change its mode. flock would not do, since they share the open file.
 */
static void lock(int fd, short type)
{
	while (fcntl(fd, F_SETLKW, &(struct flock){.l_type = type}) && errno == EINTR)
		continue;
}

void gf_pipe_begin(struct gf_pipe_writer *writer, const char *path)
{
	if ((writer->fd = open_if_pipe(path, STDOUT_FILENO, O_WRONLY)) < 0)
		return;
	lock(writer->fd, F_WRLCK);
	int mode = mode_of_pipe(writer->fd);
	mode_t free_bits = ~(mode_t)mode & WRITING;

	writer->bit = free_bits & -free_bits;
	writer->is_open = mode > 0 && fchmod(writer->fd, (mode_t)mode | writer->bit) == 0;
	lock(writer->fd, F_UNLCK);
	if (!writer->is_open)
		close(writer->fd);
}

void gf_pipe_mark(struct gf_pipe_writer *writer, enum gf_pipe_outcome outcome)
{
	static const mode_t bits[] = {[GF_PIPE_FAILED] = FAILED, [GF_PIPE_WHOLE_INPUT] = WHOLE};

	if (!writer->is_open)
		return;
	lock(writer->fd, F_WRLCK);
	int mode = mode_of_pipe(writer->fd);

	/* If this fails, the writer's bit stays, and the reader errs on the safe side. */
	if (mode > 0 && fchmod(writer->fd, ((mode_t)mode & ~writer->bit) | bits[outcome]) == 0)
		writer->bit = 0;
	lock(writer->fd, F_UNLCK);
}

void gf_pipe_close(struct gf_pipe_writer *writer)
{
	if (atomic_exchange(&writer->is_open, false))
		close(writer->fd);
}

int gf_pipe_check(int fd, const char *name, struct gf_error *err)
{
	int mode = mode_of_pipe(fd);

	if (mode < 0)
		return gf_fail_errno(err, "%s: cannot read", name);
	if (!(mode & (WRITING | FAILED)))
		return 0;
	return gf_fail_advising(err, gf_advice("to use it anyway, cut the link with | cat |"),
	    "%s: the command before this one failed, so the input is not whole", name);
}

bool gf_pipe_is_whole(const char *path)
{
	int fd = open_if_pipe(path, STDIN_FILENO, O_RDONLY), mode = fd < 0 ? 0 : mode_of_pipe(fd);

	if (fd >= 0)
		close(fd);
	return mode > 0 && mode & WHOLE;
}
