/*
 * Loaded with LD_PRELOAD, it has the file system behave as NFS and its like do.
 *
 *   EXCHANGE_ERROR=ERRNO  renameat2 fails so
 *   LOCKS=files           the lock of a directory excludes nobody, as between two hosts
 *   LOCKS=local           no lock does, as under the mount option nolock
 *   LOCKS=none            flock fails with ENOLCK
 *   AT_RENAME="N SIGNAL"  the process gets this signal before its Nth rename
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int renameat2(int from_at, const char *from, int to_at, const char *to, unsigned flags)
{
	const char *error = getenv("EXCHANGE_ERROR");

	if (!error)
		return (int)syscall(SYS_renameat2, from_at, from, to_at, to, flags);
	errno = (int)strtol(error, NULL, 10);
	return -1;
}

int rename(const char *from, const char *to)
{
	static long calls;
	char *plan = getenv("AT_RENAME");

	if (plan && strtol(plan, &plan, 10) == ++calls)
		kill(getpid(), (int)strtol(plan, NULL, 10));
	return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static bool has_locks(const char *kind)
{
	const char *locks = getenv("LOCKS");

	return locks && strcmp(locks, kind) == 0;
}

int flock(int fd, int operation)
{
	struct stat status;

	if (has_locks("local") || (has_locks("files") && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)))
		return 0;
	if (!has_locks("none"))
		return (int)syscall(SYS_flock, fd, operation);
	errno = ENOLCK;
	return -1;
}
