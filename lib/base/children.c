/* A process group of their own would be simpler, but would cut the commands off from the terminal. */
#include "base/children.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const pid_t *_Atomic tracked;
static _Atomic size_t tracked_count;

void gf_children_track(const pid_t *children, size_t count)
{
	tracked_count = count;
	tracked = children;
}

/* A signal handler must not call snprintf. */
static char *put_number(char *at, pid_t number)
{
	if (number >= 10)
		at = put_number(at, number / 10);
	*at = (char)('0' + number % 10);
	return at + 1;
}

static void signal_tree(pid_t root, int number);

/* The kernel lists each child under the thread that started it. */
static void signal_children_of(int threads, const char *thread, int number)
{
	char path[NAME_MAX + sizeof "/children"], list[4096];
	pid_t child = 0;

	stpcpy(stpcpy(path, thread), "/children");
	int fd = openat(threads, path, O_RDONLY | O_CLOEXEC);

	for (ssize_t size; fd >= 0 && (size = read(fd, list, sizeof list)) > 0;) {
		for (ssize_t i = 0; i < size; i++) {
			if (list[i] == ' ' && child > 0)
				signal_tree(child, number);
			child = list[i] == ' ' ? 0 : child * 10 + (list[i] - '0');
		}
	}
	if (fd >= 0)
		close(fd);
}

static void signal_tree(pid_t root, int number)
{
	char path[64];
	/* opendir allocates, which a signal handler must not. With 64-bit offsets, dirent is the kernel's. */
	struct dirent entries[4];

	stpcpy(put_number(stpcpy(path, "/proc/"), root), "/task");
	/* While it is stopped it starts no more, and its children keep their numbers. */
	kill(root, SIGSTOP);
	int threads = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	for (long size;
	     threads >= 0 && (size = syscall(SYS_getdents64, threads, entries, sizeof entries)) > 0;) {
		for (const char *at = (char *)entries; at < (char *)entries + size;) {
			const struct dirent *entry = (const struct dirent *)at;

			if (*entry->d_name != '.')
				signal_children_of(threads, entry->d_name, number);
			at += entry->d_reclen;
		}
	}
	if (threads >= 0)
		close(threads);
	kill(root, number);
	kill(root, SIGCONT);
}

void gf_children_signal(int number)
{
	const pid_t *children = tracked;

	for (size_t i = 0; children && i < tracked_count; i++)
		if (children[i] > 0)
			signal_tree(children[i], number);
}
