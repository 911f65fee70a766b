#include "machine.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Reads up to two numbers. One that is missing, negative or `max` is 0. */
static void read_numbers(const char *directory, const char *name, uint64_t numbers[2])
{
	char path[PATH_MAX + 64], text[64] = "", *at = text;

	snprintf(path, sizeof path, "%s/%s", directory, name);
	FILE *file = fopen(path, "re");

	if (file) {
		if (!fgets(text, sizeof text, file))
			text[0] = 0;
		fclose(file);
	}
	for (int i = 0; i < 2; i++) {
		long long number = strtoll(at, &at, 10);

		numbers[i] = number > 0 ? (uint64_t)number : 0;
	}
}

/* The directory of the process's group in the unified hierarchy. */
static void find_group(char directory[PATH_MAX])
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX - sizeof CGROUP_ROOT];

	snprintf(directory, PATH_MAX, CGROUP_ROOT);
	while (file && fgets(line, sizeof line, file))
		if (strncmp(line, "0::/", 4) == 0 && line[4] != '\n')
			snprintf(
			    directory, PATH_MAX, CGROUP_ROOT "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
	if (file)
		fclose(file);
}

/* A file holds an amount, or an amount for each period. */
static uint64_t lower_to(uint64_t limit, const uint64_t numbers[2])
{
	uint64_t allowed = numbers[1] ? (numbers[0] + numbers[1] - 1) / numbers[1] : numbers[0];

	return allowed && allowed < limit ? allowed : limit;
}

/* Each group above the process's sets a limit too. */
static uint64_t lower_to_groups(uint64_t limit, const char *name)
{
	char directory[PATH_MAX];
	uint64_t numbers[2];

	for (find_group(directory); strlen(directory) >= strlen(CGROUP_ROOT); *strrchr(directory, '/') = 0) {
		read_numbers(directory, name, numbers);
		limit = lower_to(limit, numbers);
	}
	return limit;
}

unsigned usable_cpus(void)
{
	uint64_t quota[2], period[2];
	cpu_set_t set;
	uint64_t cpus = sched_getaffinity(0, sizeof set, &set) ? CPU_SETSIZE : (uint64_t)CPU_COUNT(&set);

	read_numbers(CGROUP_ROOT "/cpu", "cpu.cfs_quota_us", quota);
	if (quota[0]) {
		read_numbers(CGROUP_ROOT "/cpu", "cpu.cfs_period_us", period);
		cpus = lower_to(cpus, (uint64_t[]){quota[0], period[0]});
	}
	return (unsigned)lower_to_groups(cpus, "cpu.max");
}

uint64_t usable_memory(void)
{
	uint64_t limit[2];

	read_numbers(CGROUP_ROOT "/memory", "memory.limit_in_bytes", limit);
	return lower_to_groups(
	    lower_to((uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(), limit), "memory.max");
}
