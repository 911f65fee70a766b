#include "file/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

/* In /proc/PID/stat, the start time comes this many fields after the state. */
enum { LINE_SIZE = 1024, START_FIELD = 19 };

/* Gives "-" if the file cannot be read, as where /proc is not mounted. */
static void read_line(const char *path, char line[LINE_SIZE])
{
	FILE *file = fopen(path, "re");

	if (!file || !fgets(line, LINE_SIZE, file))
		snprintf(line, LINE_SIZE, "-");
	line[strcspn(line, "\n")] = 0;
	if (file)
		fclose(file);
}

/* Containers differ in their host names, but share the kernel, and so its boot ID and its locks. */
static void read_boot(char boot[LINE_SIZE])
{
	read_line("/proc/sys/kernel/random/boot_id", boot);
}

/* This tells a process from a later one with its ID. It is 0 for one that has ended. */
static unsigned long long start_time(long pid)
{
	char path[64], line[LINE_SIZE];

	snprintf(path, sizeof path, "/proc/%ld/stat", pid);
	read_line(path, line);
	const char *at = strrchr(line, ')');

	if (!at || strncmp(at, ") Z", 3) == 0)
		return 0;
	for (int field = 0; at && field <= START_FIELD; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

int gf_owner_write(int fd)
{
	char boot[LINE_SIZE];
	struct utsname system;
	long pid = getpid();

	read_boot(boot);
	return uname(&system) ||
	        dprintf(fd, "%ld %llu %s %s\n", pid, start_time(pid), boot, system.nodename) < 0
	    ? -1
	    : 0;
}

static bool may_live(char *note)
{
	const char *pid = strsep(&note, " "), *start = strsep(&note, " "), *boot = strsep(&note, " ");
	const char *host = strsep(&note, "\n");
	char own_boot[LINE_SIZE];
	struct utsname system;

	/* Its writer was killed before it made anything. */
	if (!note)
		return false;
	read_boot(own_boot);
	if (strcmp(boot, own_boot) != 0 || strcmp(boot, "-") == 0)
		return uname(&system) || strcmp(host, system.nodename) != 0;
	unsigned long long started = start_time(strtol(pid, NULL, 10));

	return started && started == strtoull(start, NULL, 10);
}

bool gf_owner_may_live(const char *path)
{
	char note[LINE_SIZE] = {0};
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return errno != ENOENT;
	ssize_t size = read(fd, note, sizeof note - 1);

	close(fd);
	return size < 0 || may_live(note);
}
