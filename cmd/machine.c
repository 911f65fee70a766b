#include "machine.h"

#include <limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/buffer.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* Rows get half of a limit. A thread's stack, chunks and batches come out of the rest, however short its rows.
 */
enum { ADDRESS_SPACE_FOR_THREAD = 48 << 20, FEWEST_THREADS = 2 };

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

/* One kind of limit. The unified hierarchy names no controller; older ones have a file for each number. */
struct limit_files {
	const char *controller, *amount, *period;
};

static bool lists(const char *controllers, size_t size, const char *wanted)
{
	char list[256], item[32];

	snprintf(list, sizeof list, ",%.*s,", (int)size, controllers);
	snprintf(item, sizeof item, ",%s,", wanted);
	return strstr(list, item);
}

/* Appends the process's group to its hierarchy's directory. Returns false if there is no such hierarchy. */
static bool find_group(const char *controller, char directory[PATH_MAX])
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char line[PATH_MAX / 2];
	bool found = false;

	while (file && !found && fgets(line, sizeof line, file)) {
		const char *controllers = strchr(line, ':'),
		           *path = controllers ? strchr(++controllers, ':') : NULL;

		found = path && lists(controllers, (size_t)(path - controllers), controller);
		if (found && path[2] != '\n')
			strncat(directory, path + 1, strcspn(path + 1, "\n"));
	}
	if (file)
		fclose(file);
	return found;
}

/* An amount, or an amount for each period, rounded up. 0 means no limit. */
static uint64_t read_limit(const char *directory, struct limit_files files)
{
	uint64_t numbers[2], period[2];

	read_numbers(directory, files.amount, numbers);
	if (numbers[0] && files.period) {
		read_numbers(directory, files.period, period);
		numbers[1] = period[0];
	}
	return numbers[1] ? (numbers[0] + numbers[1] - 1) / numbers[1] : numbers[0];
}

/* Each group above the process's sets a limit too. */
static uint64_t lower_to_groups(uint64_t limit, struct limit_files files)
{
	char directory[PATH_MAX];
	size_t top = (size_t)snprintf(
	    directory, sizeof directory, CGROUP_ROOT "%s%s", *files.controller ? "/" : "", files.controller);

	for (bool found = find_group(files.controller, directory); found && strlen(directory) >= top;
	     *strrchr(directory, '/') = 0) {
		uint64_t allowed = read_limit(directory, files);

		limit = allowed && allowed < limit ? allowed : limit;
	}
	return limit;
}

unsigned usable_cpus(void)
{
	cpu_set_t set;
	uint64_t cpus = sched_getaffinity(0, sizeof set, &set) ? CPU_SETSIZE : (uint64_t)CPU_COUNT(&set);

	cpus = lower_to_groups(cpus, (struct limit_files){"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"});
	return (unsigned)lower_to_groups(cpus, (struct limit_files){"", "cpu.max", NULL});
}

/* Stacks and private mappings count against either limit. */
static uint64_t address_space(void)
{
	struct rlimit all = {RLIM_INFINITY, 0}, data = all;

	getrlimit(RLIMIT_AS, &all);
	getrlimit(RLIMIT_DATA, &data);
	return gf_min(all.rlim_cur, data.rlim_cur);
}

unsigned threads_that_fit(unsigned wanted)
{
	return (unsigned)gf_min(wanted, gf_max(address_space() / ADDRESS_SPACE_FOR_THREAD, FEWEST_THREADS));
}

void spare_address_space(void)
{
#ifdef M_ARENA_MAX
	/* glibc reserves 64 MiB for each thread that allocates. */
	if (address_space() != RLIM_INFINITY)
		mallopt(M_ARENA_MAX, 1);
#endif
}

uint64_t usable_memory(void)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();

	memory = gf_min(memory, address_space());
	memory = lower_to_groups(memory, (struct limit_files){"memory", "memory.limit_in_bytes", NULL});
	/* Past this one the kernel holds the process back until it all but stops. */
	memory = lower_to_groups(memory, (struct limit_files){"", "memory.high", NULL});
	return lower_to_groups(memory, (struct limit_files){"", "memory.max", NULL});
}
