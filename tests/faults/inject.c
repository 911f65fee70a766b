/*
 * Stands between a program and the C library, through the linker's --wrap.
 *
 *   FAULT="CALL N ACTION VALUE"  does this to the Nth call of that name:
 *       fail ERRNO    it fails
 *       keep ERRNO    it fails, and so does every later one
 *       short 0       it moves half of its bytes
 *       signal NUMBER the process gets this signal first
 *   FAULT_LOG=PATH               gets the line "CALL<tab>FILE" for each such call, or for every call without
 * FAULT
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <zlib.h>

enum outcome { PROCEED, FAIL, SHORTEN };
enum { NO_FILE = -1 };

static char target[32], action[16];
static long nth, value;
static atomic_long calls;
static int log_fd = -1;

/* The injector's own calls go straight to the kernel, or they would be wrapped too. */
__attribute__((constructor)) static void read_plan(void)
{
	const char *plan = getenv("FAULT"), *log = getenv("FAULT_LOG");
	char numbers[2][16];

	if (plan && sscanf(plan, "%31s %15s %15s %15s", target, numbers[0], action, numbers[1]) == 4) {
		nth = strtol(numbers[0], NULL, 10);
		value = strtol(numbers[1], NULL, 10);
	}
	if (log)
		log_fd = (int)syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static void note(const char *call, int fd)
{
	char link[32], line[PATH_MAX + 32];
	long size = snprintf(line, sizeof line, "%s\t", call);

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	long length = fd == NO_FILE ? 0 : syscall(SYS_readlinkat, AT_FDCWD, link, line + size, PATH_MAX);

	size += length > 0 ? length : 0;
	line[size++] = '\n';
	syscall(SYS_write, log_fd, line, size);
}

static enum outcome decide(const char *call, int fd)
{
	int before = errno;
	long number = strcmp(call, target) == 0 ? ++calls : 0;
	bool chosen = number && (number == nth || (number > nth && strcmp(action, "keep") == 0));

	if (number == nth)
		note(call, fd);
	errno = before;
	if (!chosen)
		return PROCEED;
	if (strcmp(action, "signal") == 0) {
		kill(getpid(), (int)value);
		return PROCEED;
	}
	if (strcmp(action, "short") == 0)
		return SHORTEN;
	errno = (int)value;
	return FAIL;
}

#define DECLARE(type, name, parameters)                                                                        \
	type real_##name parameters __asm__("__real_" #name);                                                  \
	type wrap_##name parameters __asm__("__wrap_" #name);                                                  \
	type wrap_##name parameters

#define WRAP(type, name, failure, fd, parameters, arguments)                                                   \
	DECLARE(type, name, parameters)                                                                        \
	{                                                                                                      \
		return decide(#name, fd) == FAIL ? (failure) : real_##name arguments;                          \
	}

#define WRAP_TRANSFER(name, parameters, arguments)                                                             \
	DECLARE(ssize_t, name, parameters)                                                                     \
	{                                                                                                      \
		enum outcome outcome = decide(#name, fd);                                                      \
                                                                                                               \
		size = outcome == SHORTEN ? (size + 1) / 2 : size;                                             \
		return outcome == FAIL ? -1 : real_##name arguments;                                           \
	}

/* clang-format off */
WRAP(void *, malloc, NULL, NO_FILE, (size_t size), (size))
WRAP(void *, calloc, NULL, NO_FILE, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, NO_FILE, (void *old, size_t size), (old, size))
WRAP(char *, strdup, NULL, NO_FILE, (const char *text), (text))
WRAP(void *, mmap64, MAP_FAILED, fd, (void *at, size_t size, int access, int flags, int fd, off_t offset),
    (at, size, access, flags, fd, offset))
WRAP(iconv_t, iconv_open, MAP_FAILED, NO_FILE, (const char *to, const char *from), (to, from))
WRAP(int, deflateInit2_, Z_MEM_ERROR, NO_FILE,
    (z_stream *stream, int level, int method, int window, int memory, int strategy, const char *version, int size),
    (stream, level, method, window, memory, strategy, version, size))
#ifdef GF_HAVE_ZSTD
WRAP(void *, ZSTD_createDCtx, NULL, NO_FILE, (void), ())
WRAP(void *, ZSTD_createCCtx, NULL, NO_FILE, (void), ())
#endif

WRAP(int, pthread_create, errno, NO_FILE,
    (pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument),
    (thread, attributes, start, argument))
WRAP(int, posix_spawn, errno, NO_FILE,
    (pid_t *child, const char *path, const void *actions, const void *attributes, char **words, char **variables),
    (child, path, actions, attributes, words, variables))
WRAP(int, eventfd, -1, NO_FILE, (unsigned count, int flags), (count, flags))
WRAP(int, poll, -1, NO_FILE, (struct pollfd *fds, nfds_t count, int timeout), (fds, count, timeout))

/* On Linux, an optional argument arrives where a fixed one would. */
WRAP(int, open64, -1, NO_FILE, (const char *path, int flags, mode_t mode), (path, flags, mode))
WRAP(int, openat64, -1, NO_FILE, (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode))
WRAP(int, fcntl64, -1, fd, (int fd, int command, long argument), (fd, command, argument))

WRAP_TRANSFER(read, (int fd, void *bytes, size_t size), (fd, bytes, size))
WRAP_TRANSFER(write, (int fd, const void *bytes, size_t size), (fd, bytes, size))
WRAP_TRANSFER(pread64, (int fd, void *bytes, size_t size, off_t offset), (fd, bytes, size, offset))
WRAP_TRANSFER(pwrite64, (int fd, const void *bytes, size_t size, off_t offset), (fd, bytes, size, offset))
WRAP_TRANSFER(copy_file_range, (int from, off_t *at, int fd, off_t *to, size_t size, unsigned flags),
    (from, at, fd, to, size, flags))
WRAP(off_t, lseek64, -1, fd, (int fd, off_t offset, int from), (fd, offset, from))
WRAP(int, posix_fallocate64, errno, fd, (int fd, off_t offset, off_t size), (fd, offset, size))
WRAP(int, fsync, -1, fd, (int fd), (fd))
WRAP(int, syncfs, -1, fd, (int fd), (fd))
WRAP(int, flock, -1, fd, (int fd, int operation), (fd, operation))
WRAP(int, fchmod, -1, fd, (int fd, mode_t mode), (fd, mode))

WRAP(int, stat64, -1, NO_FILE, (const char *path, struct stat *status), (path, status))
WRAP(int, lstat64, -1, NO_FILE, (const char *path, struct stat *status), (path, status))
WRAP(int, fstat64, -1, fd, (int fd, struct stat *status), (fd, status))
WRAP(int, fstatfs64, -1, fd, (int fd, struct statfs *status), (fd, status))
WRAP(int, access, -1, NO_FILE, (const char *path, int mode), (path, mode))
WRAP(ssize_t, readlink, -1, NO_FILE, (const char *path, char *link, size_t size), (path, link, size))
WRAP(char *, realpath, NULL, NO_FILE, (const char *path, char *resolved), (path, resolved))
WRAP(DIR *, fdopendir, NULL, fd, (int fd), (fd))
WRAP(void *, readdir64, NULL, NO_FILE, (DIR *directory), (directory))
WRAP(int, mkdir, -1, NO_FILE, (const char *path, mode_t mode), (path, mode))
WRAP(int, mkdirat, -1, NO_FILE, (int at, const char *path, mode_t mode), (at, path, mode))
WRAP(int, unlinkat, -1, NO_FILE, (int at, const char *path, int flags), (at, path, flags))
WRAP(int, linkat, -1, NO_FILE, (int from_at, const char *from, int to_at, const char *to, int flags),
    (from_at, from, to_at, to, flags))
WRAP(int, rename, -1, NO_FILE, (const char *from, const char *to), (from, to))
WRAP(int, renameat2, -1, NO_FILE, (int from_at, const char *from, int to_at, const char *to, unsigned flags),
    (from_at, from, to_at, to, flags))
/* clang-format on */

/* Linux closes the descriptor even when it reports a failure. */
DECLARE(int, close, (int fd))
{
	enum outcome outcome = decide("close", fd);
	int cause = errno, result = real_close(fd);

	if (outcome == FAIL)
		errno = cause;
	return outcome == FAIL ? -1 : result;
}

/* With a random seed, hash tables would make other calls in each run. */
DECLARE(unsigned long, getauxval, (unsigned long type))
{
	static const char seed[16] = "the same always";

	return type == AT_RANDOM ? (unsigned long)seed : real_getauxval(type);
}
