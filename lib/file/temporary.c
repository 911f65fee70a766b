#include "file/temporary.h"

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

#include "file/owner.h"
#include "file/tree.h"

enum {
	LONGEST_STEM = 200,
	MAX_NUMBER = 10000,
	WIDEST_GAP = 8,
	REMOVAL_TRIES = 100,
	LOCK_TRIES = 200,
	LOCK_NUMBER = -1
};

/* What may stand beside a temporary directory, under its name and a suffix. */
#define OWNER ".owner"
#define OLD_ASIDE ".old"
#define NEW_ASIDE ".new-parts"

struct name {
	char text[PATH_MAX + sizeof NEW_ASIDE];
};

/* Guards the list and the names on it. A signal handler that ends the run never gives it back. */
static atomic_flag guard = ATOMIC_FLAG_INIT;
static atomic_bool abandoned;
static struct gf_temporary *all;
static void (*on_directory)(void);
static bool has_published_directory;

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

/* Another thread may be just about to add a file. Once it is gone, the name may be another run's. */
static void remove_path(const char *path)
{
	for (int tries = 0; tries < REMOVAL_TRIES && !gf_remove_tree(AT_FDCWD, path);)
		tries++;
}

static struct name beside(const char *path, const char *suffix)
{
	struct name name;

	stpcpy(stpcpy(name.text, path), suffix);
	return name;
}

/* Returns 1, 0, or -1 with errno set. */
static int is_there(const char *path, const char *suffix)
{
	struct stat status;

	return lstat(beside(path, suffix).text, &status) == 0 ? 1 : errno == ENOENT ? 0 : -1;
}

/* Whether the open file still has this name. Returns 1, 0, or -1 with errno set. */
static int has_name(int fd, const char *path)
{
	struct stat opened, named;

	if (fstat(fd, &opened) || lstat(path, &named))
		return errno == ENOENT || errno == ESTALE ? 0 : -1;
	return opened.st_ino == named.st_ino;
}

/*
 * Locks the file, and makes sure that it still has this name. Returns 1, 0 if another run came first, or -1
 * with errno set. `lenient` accepts a file system without locks.
 */
static int claim(int fd, const char *path, bool lenient)
{
	if (flock(fd, LOCK_EX | LOCK_NB) && (errno == EWOULDBLOCK || !lenient))
		return errno == EWOULDBLOCK ? 0 : -1;
	return has_name(fd, path);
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

static void remember(struct gf_temporary *temporary)
{
	temporary->exists = true;
	temporary->next = all;
	all = temporary;
}

static void forget(struct gf_temporary *temporary)
{
	struct gf_temporary **link = &all;

	while (*link != temporary)
		link = &(*link)->next;
	*link = temporary->next;
	close(temporary->fd);
	if (temporary->is_directory)
		close(temporary->owner);
	temporary->exists = false;
}

static void disown(const struct gf_temporary *temporary)
{
	struct name owner = beside(temporary->path, OWNER);

	if (temporary->is_directory && has_name(temporary->owner, owner.text))
		unlink(owner.text);
}

/* Where locks are local to a host, another run may have removed a file and taken its name. */
static void remove_own(const struct gf_temporary *temporary)
{
	if (has_name(temporary->fd, temporary->path))
		remove_path(temporary->path);
	disown(temporary);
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

/* Returns whether there was anything of this name. */
static bool remove_if_unlocked(const char *path, bool may_be_directory)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return false;
	if (claim(fd, path, false) > 0)
		may_be_directory ? gf_remove_tree(AT_FDCWD, path) : unlink(path);
	close(fd);
	return true;
}

/* Returns as remove_if_unlocked does. What a kill left aside has been put back by now, if it was needed. */
static bool remove_if_ownerless(const char *path)
{
	struct gf_temporary owner = {0};
	bool has_path = is_there(path, "") > 0, has_owner = is_there(path, OWNER) > 0;

	if ((!has_path && !has_owner) || strlen(path) + sizeof OWNER > PATH_MAX)
		return false;
	stpcpy(stpcpy(owner.path, path), OWNER);
	int claimed = gf_owner_may_live(owner.path) ? -1 : try_lock(&owner, false);

	if (claimed == 0)
		close(owner.fd);
	/* Where locks exclude nobody, another run may have taken the name since the first look. */
	if (claimed > 0 && gf_owner_may_live(owner.path)) {
		sigset_t signals = take_guard();

		forget(&owner);
		drop_guard(&signals);
	}
	if (!owner.exists)
		return true;
	/* Only once the new directory has left its name has the old one been replaced. */
	if (has_owner && is_there(path, "") == 0) {
		gf_remove_tree(AT_FDCWD, beside(path, OLD_ASIDE).text);
		gf_remove_tree(AT_FDCWD, beside(path, NEW_ASIDE).text);
	}
	if (has_path)
		remove_if_unlocked(path, true);
	gf_temporary_discard(&owner);
	return true;
}

/* Runs that overlapped a killed one, and ended well, leave gaps below its number. */
void gf_temporary_remove_stale(const char *target, bool directory)
{
	char path[PATH_MAX];

	for (int number = 0, gap = 0; gap < WIDEST_GAP && !set_name(path, target, number); number++)
		gap = (directory ? remove_if_ownerless(path) : remove_if_unlocked(path, false)) ? 0 : gap + 1;
}

/* Gives the suffix of what is aside from this temporary, or "", or NULL with errno set. */
static const char *aside_of(const char *path)
{
	int old = is_there(path, OLD_ASIDE), found = old ? old : is_there(path, NEW_ASIDE);

	return found < 0 ? NULL : old ? OLD_ASIDE : found ? NEW_ASIDE : "";
}

int gf_temporary_find_aside(const char *target, char aside[PATH_MAX])
{
	for (int number = 0, gap = 0; gap < WIDEST_GAP; number++) {
		const char *suffix = set_name(aside, target, number) ? NULL : aside_of(aside);

		if (!suffix)
			return -1;
		if (*suffix) {
			stpcpy(strchr(aside, 0), suffix);
			return 1;
		}
		gap = is_there(aside, OWNER) ? 0 : gap + 1;
	}
	return 0;
}

enum kind { PLAIN_FILE, OWNER_FILE, DIRECTORY };

/* Returns a locked descriptor, or -1 with errno set: to EEXIST if another run has the name. */
static int create(const char *path, enum kind kind)
{
	bool directory = kind == DIRECTORY;

	if (directory && mkdir(path, 0777))
		return -1;
	int fd =
	    open(path, O_CLOEXEC | (directory ? O_RDONLY | O_DIRECTORY : O_WRONLY | O_CREAT | O_EXCL), 0666);

	/* Other users must be able to lock it after a kill. */
	if (fd >= 0 && kind == OWNER_FILE)
		fchmod(fd, 0666);
	bool is_made = fd >= 0 && (kind != OWNER_FILE || gf_owner_write(fd) == 0);
	/* Until it is locked, another run may take it for stale and remove it. */
	int claimed = is_made ? claim(fd, path, true) : directory && errno == ENOENT ? 0 : -1;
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

/* Returns as create does. The owner's file comes first and goes last, so the name is never unguarded. */
static int create_directory(struct gf_temporary *temporary)
{
	struct name owner = beside(temporary->path, OWNER);

	if ((temporary->owner = create(owner.text, OWNER_FILE)) < 0)
		return -1;
	const char *aside = aside_of(temporary->path);
	int fd = aside && !*aside ? create(temporary->path, DIRECTORY) : -1;
	int cause = aside && *aside ? EEXIST : errno;

	if (fd < 0) {
		unlink(owner.text);
		close(temporary->owner);
	}
	errno = cause;
	return fd;
}

int gf_temporary_create(
    struct gf_temporary *temporary, const char *target, bool directory, const char *name, struct gf_error *err)
{
	gf_temporary_remove_stale(target, directory);
	sigset_t signals = take_guard();

	temporary->is_directory = directory;
	for (int number = 0; number < MAX_NUMBER && !set_name(temporary->path, target, number); number++) {
		temporary->fd = directory ? create_directory(temporary) : create(temporary->path, PLAIN_FILE);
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
	struct name aside = beside(path, OLD_ASIDE);

	if (renameat2(AT_FDCWD, path, AT_FDCWD, target, RENAME_EXCHANGE) == 0)
		return 0;
	if ((errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) || rename(target, aside.text))
		return -1;
	int failed = rename(path, target), cause = errno;

	if (rename(aside.text, failed ? target : path) && !failed)
		remove_path(aside.text);
	errno = cause;
	return failed;
}

/*
 * overlayfs cannot move a directory of a lower layer, but lets another replace it once it is empty. The new one
 * waits under a name that the next run looks for, and the old one loses its seal first, in case of a kill.
 */
static int empty_and_replace(
    const struct gf_temporary *temporary, const char *target, const char *name, struct gf_error *err)
{
	struct name aside = beside(temporary->path, NEW_ASIDE);
	const char *waiting = aside.text;
	int old = open(target, O_RDONLY | O_DIRECTORY | O_CLOEXEC), failed = 0;

	if (old < 0 || rename(temporary->path, waiting) || unlinkat(old, temporary->seal, 0)) {
		failed = gf_fail_errno(err, "%s: cannot put the output in place", name);
		rename(waiting, temporary->path);
	} else {
		gf_empty_directory(old);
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
	int is_own = has_name(temporary->fd, temporary->path);

	if (is_own < 0)
		return gf_fail_errno(err, "%s: cannot put the output in place", name);
	if (!is_own)
		return gf_fail(err, "%s: the new output, %s, was removed while it was being written; run again",
		    name, temporary->path);
	sigset_t signals = take_guard();
	int failed = how == GF_EXCHANGE ? exchange(temporary->path, target) : rename(temporary->path, target);
	bool leaves_old = !failed && how == GF_EXCHANGE;

	if (failed && how == GF_OCCUPY && (errno == ENOTEMPTY || errno == EEXIST))
		failed = 1;
	else if (failed && how == GF_EXCHANGE && errno == EXDEV)
		failed = empty_and_replace(temporary, target, name, err);
	else if (failed)
		gf_fail_errno(err, "%s: cannot put the output in place", name);
	if (!failed && temporary->is_directory && on_directory) {
		has_published_directory = true;
		on_directory();
	}
	if (!failed) {
		if (sync)
			sync_parent(target);
		if (leaves_old)
			remove_path(temporary->path);
		disown(temporary);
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

	remove_own(temporary);
	forget(temporary);
	drop_guard(&signals);
}

void gf_temporaries_on_directory(void (*published)(void))
{
	on_directory = published;
}

bool gf_temporaries_abandon(void)
{
	while (atomic_flag_test_and_set(&guard))
		poll(NULL, 0, 1);
	if (has_published_directory) {
		atomic_flag_clear(&guard);
		return false;
	}
	abandoned = true;
	for (const struct gf_temporary *temporary = all; temporary; temporary = temporary->next)
		remove_own(temporary);
	return true;
}

void gf_temporaries_check(void)
{
	while (abandoned)
		pause();
}
