/* Finds the K-th best prefix of every group in a chunk, by sorting its rows by prefix and then by group. */
#include "sort.cuh"
#include "votes.cuh"

/* A group is known by its first row. A row that is not kept is a group of its mine. */
GF_KERNEL list_prefixes(
    const __grid_constant__ gf_kernel_args args, uint64_t *complements, uint64_t *groups, uint64_t *floors)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (number >= args.row_count)
		return;
	bool kept = gf_is_kept(args, number);

	complements[number] = kept ? ~args.draft.prefixes[number] : 0;
	groups[number] = kept ? args.draft.firsts[number] : number;
	floors[number] = 0;
}

/* The thread at the start of each group looks `limit` rows on. */
GF_KERNEL read_floors(
    const uint64_t *groups, const uint64_t *complements, size_t count, size_t limit, uint64_t *floors)
{
	size_t start = gf_thread_number(), last = start + limit - 1;

	if (last < count && groups[last] == groups[start] && (start == 0 || groups[start - 1] != groups[start]))
		floors[groups[start]] = ~complements[last];
}

int gf_gpu_find_floors(gf_gpu_worker *worker, const uint64_t **found)
{
	const gf_kernel_args *args = &worker->args;
	gf_queue queue = worker->queue;
	size_t count = args->row_count;
	gf_radix_sort sorter;

	if (gf_reserve(queue, &worker->floors, count * sizeof **found) ||
	    gf_radix_open(queue, &worker->sorting, count, &sorter))
		return -1;
	uint64_t *floors = (uint64_t *)worker->floors.data;

	if (gf_launch(queue, list_prefixes, count, *args, sorter.keys, sorter.values, floors) ||
	    gf_radix_run(queue, &sorter, 0, 64))
		return -1;
	uint64_t *groups = sorter.values;

	sorter.values = sorter.keys;
	sorter.keys = groups;
	*found = floors;
	if (gf_radix_run(queue, &sorter, 0, 32 - __builtin_clz(args->row_count)))
		return -1;
	return gf_launch(
	    queue, read_floors, count, sorter.keys, sorter.values, count, args->task.group_limit, floors);
}
