#include "file/temporary.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	LONGEST_STEM = 200,
	MAX_NUMBER = 10000,
	WIDEST_GAP = 8,
	REMOVAL_TRIES = 100,
	LOCK_TRIES = 200,
	LOCK_NUMBER = -1
};

/* Guards the list and the names on it. A signal handler takes it and never gives it back. */
static atomic_flag guard = ATOMIC_FLAG_INIT;
static atomic_bool abandoned;
static struct gf_temporary *all;

static sigset_t take_guard(void)
{
	sigset_t every, before;

	sigfillset(&every);
	pthread_sigmask(SIG_BLOCK, &every, &before);
	while (atomic_flag_test_and_set(&guard))
		poll(NULL, 0, 1);
	return before;
}

static void drop_guard(const sigset_t *before)
{
	atomic_flag_clear(&guard);
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

static bool remove_tree(int parent, const char *name);

/* Uses getdents64, since readdir allocates and a signal handler must not. */
static void empty_directory(int fd)
{
	_Alignas(struct dirent) char entries[2048];

	for (ssize_t size; (size = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent *entry = (const struct dirent *)(entries + at);

			if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
				remove_tree(fd, entry->d_name);
			at += entry->d_reclen;
		}
	}
}

/* Returns whether it is gone. */
static bool remove_tree(int parent, const char *name)
{
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT || unlinkat(parent, name, AT_REMOVEDIR) == 0)
		return true;
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);

	if (fd < 0)
		return false;
	/* Old parts may have been made read-only. */
	fchmod(fd, S_IRWXU);
	empty_directory(fd);
	close(fd);
	return unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

/* Another thread may be just about to add a file. Once it is gone, the name may be another run's. */
static void remove_path(const char *path)
{
	for (int tries = 0; tries < REMOVAL_TRIES && !remove_tree(AT_FDCWD, path);)
		tries++;
}

/*
 * Locks the file, and makes sure that it still has this name. Returns 1, 0 if another run came first, or -1
 * with errno set. `lenient` accepts a file system without locks.
 */
static int claim(int fd, const char *path, bool lenient)
{
	struct stat opened, named;

	if (flock(fd, LOCK_EX | LOCK_NB) && (errno == EWOULDBLOCK || !lenient))
		return errno == EWOULDBLOCK ? 0 : -1;
	if (fstat(fd, &opened) || lstat(path, &named))
		return errno == ENOENT || errno == ESTALE ? 0 : -1;
	return opened.st_ino == named.st_ino;
}

/* Returns whether there was anything of this name. */
static bool remove_if_stale(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;
	if (claim(fd, path, false) > 0)
		remove_tree(AT_FDCWD, path);
	close(fd);
	return true;
}

static int set_name(char path[PATH_MAX], const char *target, int number)
{
	const char *slash = strrchr(target, '/'), *stem = slash ? slash + 1 : target;
	char suffix[16] = "lock";

	if (number != LOCK_NUMBER)
		snprintf(suffix, sizeof suffix, "%d", number);
	int size = snprintf(
	    path, PATH_MAX, "%.*s.%.*s.gf-%s", (int)(stem - target), target, LONGEST_STEM, stem, suffix);

	errno = ENAMETOOLONG;
	return size < PATH_MAX ? 0 : -1;
}

/* Runs that overlapped a killed one, and ended well, leave gaps below its number. */
static void remove_stale(const char *target)
{
	char path[PATH_MAX];

	for (int number = 0, gap = 0; gap < WIDEST_GAP && !set_name(path, target, number); number++)
		gap = remove_if_stale(path) ? 0 : gap + 1;
}

static void remember(struct gf_temporary *temporary)
{
	temporary->exists = true;
	temporary->next = all;
	all = temporary;
}

/* Returns a locked descriptor, or -1 with errno set: to EEXIST if another run has the name. */
static int create(const char *path, bool directory)
{
	if (directory && mkdir(path, 0777))
		return -1;
	int fd =
	    open(path, O_CLOEXEC | (directory ? O_RDONLY | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL), 0666);
	/* Until it is locked, another run may take it for stale and remove it. */
	int claimed = fd >= 0 ? claim(fd, path, true) : directory && errno == ENOENT ? 0 : -1;
	int cause = claimed ? errno : EEXIST;

	if (claimed > 0)
		return fd;
	if (claimed < 0 && (directory || fd >= 0))
		remove(path);
	if (fd >= 0)
		close(fd);
	errno = cause;
	return -1;
}

int gf_temporary_create(
    struct gf_temporary *temporary, const char *target, bool directory, const char *name, struct gf_error *err)
{
	remove_stale(target);
	sigset_t signals = take_guard();

	for (int number = 0; number < MAX_NUMBER && !set_name(temporary->path, target, number); number++) {
		temporary->fd = create(temporary->path, directory);
		temporary->exists = temporary->fd >= 0;
		if (temporary->exists || errno != EEXIST)
			break;
	}
	if (temporary->exists)
		remember(temporary);
	else
		gf_fail_errno(err, "%s: cannot create", name);
	drop_guard(&signals);
	return temporary->exists ? 0 : -1;
}

/* Other users must be able to wait on it, and to take it over after a kill. Returns as open does. */
static int open_lock(const char *path, bool *is_new)
{
	const int flags = O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;

	for (int refusals = 0;;) {
		int fd = open(path, O_RDWR | O_CREAT | O_EXCL | flags, 0666);

		if ((*is_new = fd >= 0))
			fchmod(fd, 0666);
		if (fd >= 0 || errno != EEXIST)
			return fd;
		/* NFS locks only what is open for writing. */
		if ((fd = open(path, O_RDWR | flags)) < 0 && errno == EACCES)
			fd = open(path, O_RDONLY | flags);
		if (fd >= 0 || (errno != ENOENT && (errno != EACCES || ++refusals > LOCK_TRIES)))
			return fd;
		/* It has just gone, or its maker has yet to change its mode. */
		poll(NULL, 0, 1);
	}
}

/* Returns as claim does, and leaves the file open unless it fails. */
static int try_lock(struct gf_temporary *lock, bool optional)
{
	sigset_t signals = take_guard();
	bool is_new = false;

	lock->fd = open_lock(lock->path, &is_new);
	int claimed = lock->fd < 0 ? -1 : claim(lock->fd, lock->path, optional), cause = errno;

	if (claimed > 0)
		remember(lock);
	if (claimed < 0 && is_new)
		unlink(lock->path);
	if (claimed < 0 && lock->fd >= 0)
		close(lock->fd);
	drop_guard(&signals);
	errno = cause;
	return claimed;
}

int gf_temporary_lock(
    struct gf_temporary *lock, const char *target, bool optional, const char *name, struct gf_error *err)
{
	int claimed = set_name(lock->path, target, LOCK_NUMBER);

	while (claimed == 0 && (claimed = try_lock(lock, optional)) == 0) {
		/* The holder removes the file before it lets go, so this only waits. */
		claimed = flock(lock->fd, LOCK_EX) && errno != EINTR ? -1 : 0;
		int cause = errno;

		close(lock->fd);
		errno = cause;
	}
	if (claimed > 0)
		return 0;
	if (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP)
		return gf_fail(err,
		    "%s: cannot lock: %s; runs could lose each other's rows, so keep it on a file system that has locks",
		    name, strerror(errno));
	return gf_fail_errno(err, "%s: cannot lock %s", name, lock->path);
}

static void forget(struct gf_temporary *temporary)
{
	struct gf_temporary **link = &all;

	while (*link != temporary)
		link = &(*link)->next;
	*link = temporary->next;
	close(temporary->fd);
	temporary->exists = false;
}

/* The new content is in place whatever happens here, so a failure is not one of the run. */
static void sync_parent(const char *target)
{
	const char *slash = strrchr(target, '/');
	char parent[PATH_MAX];

	snprintf(parent, sizeof parent, "%.*s.", slash ? (int)(slash + 1 - target) : 0, target);
	int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

/* musl has no wrapper for this call. */
#ifndef RENAME_EXCHANGE
#define RENAME_EXCHANGE 2
#define renameat2(...) syscall(SYS_renameat2, __VA_ARGS__)
#endif

/* Leaves the old directory at the temporary's path. NFS cannot exchange, and takes a moment with no target. */
static int exchange(const char *path, const char *target)
{
	char aside[PATH_MAX + 8];

	if (renameat2(AT_FDCWD, path, AT_FDCWD, target, RENAME_EXCHANGE) == 0)
		return 0;
	snprintf(aside, sizeof aside, "%s.old", path);
	if (errno != EINVAL || rename(target, aside))
		return -1;
	int failed = rename(path, target), cause = errno;

	rename(aside, failed ? target : path);
	errno = cause;
	return failed;
}

/*
 * overlayfs cannot move a directory of a lower layer, but lets another replace it once it is empty. The new one
 * waits under a name that no later run removes, and the old one loses its seal first, in case of a kill.
 */
static int empty_and_replace(
    const struct gf_temporary *temporary, const char *target, const char *name, struct gf_error *err)
{
	char waiting[PATH_MAX + 32];
	int old = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC), failed = 0;

	snprintf(waiting, sizeof waiting, "%s.new-%d", temporary->path, (int)getpid());
	if (old < 0 || rename(temporary->path, waiting) || unlinkat(old, temporary->seal, 0)) {
		failed = gf_fail_errno(err, "%s: cannot put the output in place", name);
		rename(waiting, temporary->path);
	} else {
		empty_directory(old);
		if (rename(waiting, target))
			failed = gf_fail_errno(err,
			    "%s: the new parts are in %s, but the old ones cannot be removed", name, waiting);
	}
	if (old >= 0)
		close(old);
	return failed;
}

int gf_temporary_publish(struct gf_temporary *temporary, const char *target, enum gf_publishing how, bool sync,
    const char *name, struct gf_error *err)
{
	sigset_t signals = take_guard();
	int failed = how == GF_EXCHANGE ? exchange(temporary->path, target) : rename(temporary->path, target);
	bool leaves_old = !failed && how == GF_EXCHANGE;

	if (failed && how == GF_OCCUPY && (errno == ENOTEMPTY || errno == EEXIST))
		failed = 1;
	else if (failed && how == GF_EXCHANGE && errno == EXDEV)
		failed = empty_and_replace(temporary, target, name, err);
	else if (failed)
		gf_fail_errno(err, "%s: cannot put the output in place", name);
	if (!failed) {
		if (sync)
			sync_parent(target);
		if (leaves_old)
			remove_path(temporary->path);
		forget(temporary);
	}
	drop_guard(&signals);
	return failed;
}

void gf_temporary_discard(struct gf_temporary *temporary)
{
	if (!temporary->exists)
		return;
	sigset_t signals = take_guard();

	remove_path(temporary->path);
	forget(temporary);
	drop_guard(&signals);
}

void gf_temporaries_abandon(void)
{
	abandoned = true;
	while (atomic_flag_test_and_set(&guard))
		poll(NULL, 0, 1);
	for (const struct gf_temporary *temporary = all; temporary; temporary = temporary->next)
		remove_path(temporary->path);
}

void gf_temporaries_check(void)
{
	while (abandoned)
		pause();
}
