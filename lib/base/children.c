/* A process group of their own would be simpler, but would cut the commands off from the terminal. */
#include "base/children.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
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

static void signal_tree(pid_t root, int number)
{
	char path[64], list[4096];
	pid_t child = 0;

	stpcpy(put_number(stpcpy(put_number(stpcpy(path, "/proc/"), root), "/task/"), root), "/children");
	/* While it is stopped it starts no more, and its children keep their numbers. */
	kill(root, SIGSTOP);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	for (ssize_t size; fd >= 0 && (size = read(fd, list, sizeof list)) > 0;) {
		for (ssize_t i = 0; i < size; i++) {
			if (list[i] == ' ' && child > 0)
				signal_tree(child, number);
			child = list[i] == ' ' ? 0 : child * 10 + (list[i] - '0');
		}
	}
	if (fd >= 0)
		close(fd);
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
