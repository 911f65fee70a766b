/* Finds the K-th best prefix of a chunk or of every group in it, by sorting its rows by prefix and then by
 * group. */
#include "kept.cuh"
#include "votes.cuh"

/* A group is known by its first row. A row that is not kept is a group of its own. */
GF_KERNEL list_prefixes(
    const __grid_constant__ gf_kernel_args args, uint64_t *complements, uint64_t *groups, uint64_t *floors)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (number >= args.row_room)
		return;
	bool kept = gf_is_kept(args, number);

	complements[number] = kept ? ~args.draft.prefixes[number] : ~(uint64_t)0;
	groups[number] = kept && floors ? args.draft.firsts[number] : number;
	if (floors)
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

/* The thread at the start of each group merges its best prefixes with the kept ones, from the last place up. */
GF_KERNEL merge_floors(const __grid_constant__ gf_kernel_args args, gf_radix_sort sorted, gf_kept_table table,
    const uint32_t *places, uint64_t *floors)
{
	const uint64_t *groups = sorted.keys, *complements = sorted.values;
	size_t start = gf_thread_number(), limit = args.task.group_limit, fresh = 0;

	if (start >= sorted.count || !gf_is_admitted(*args.tally) ||
	    (start && groups[start - 1] == groups[start]) || !gf_is_kept(args, (uint32_t)groups[start]))
		return;
	uint64_t *best = gf_state_at<uint64_t>(table, places[groups[start]], 0);

	while (fresh < limit && start + fresh < sorted.count && groups[start + fresh] == groups[start] &&
	    ~complements[start + fresh] > best[limit - 1 - fresh])
		fresh++;
	for (size_t old = limit - fresh; fresh;) {
		uint64_t prefix = ~complements[start + fresh - 1];
		bool takes_old = old && best[old - 1] < prefix;

		best[old + fresh - 1] = takes_old ? best[old - 1] : prefix;
		old -= takes_old;
		fresh -= !takes_old;
	}
	floors[groups[start]] = best[limit - 1];
}

/* `complement` is that of this chunk's own floor, or null. */
GF_KERNEL share_floor(const uint64_t *complement, uint64_t *shared, gf_tally *tally)
{
	uint64_t own = complement ? ~*complement : 0;

	if (gf_thread_number() == 0)
		tally->floor = gf_most(own, atomicMax(gf_atomic(shared), (unsigned long long)own));
}

int gf_gpu_fetch_floor(gf_gpu_worker *worker)
{
	if (worker->task->kind != GF_TASK_SELECT || !worker->task->group_limit)
		return 0;
	return gf_launch(worker->queue, share_floor, 1, (const uint64_t *)nullptr, worker->shared->floor,
	    worker->args.tally);
}

static int sort_by_prefix(gf_gpu_worker *worker, gf_radix_sort *sorter, uint64_t *floors)
{
	*sorter = worker->sorter;
	if (gf_launch(worker->queue, list_prefixes, sorter->count, worker->args, sorter->keys, sorter->values,
	        floors))
		return -1;
	return gf_radix_run(worker->queue, sorter, 0, 64);
}

int gf_gpu_find_floor(gf_gpu_worker *worker)
{
	gf_radix_sort sorter;

	if (sort_by_prefix(worker, &sorter, nullptr))
		return -1;
	return gf_launch(worker->queue, share_floor, 1, sorter.keys + worker->task->group_limit - 1,
	    worker->shared->floor, worker->args.tally);
}

int gf_gpu_find_floors(gf_gpu_worker *worker)
{
	gf_radix_sort sorter;

	if (sort_by_prefix(worker, &sorter, worker->floors))
		return -1;
	uint64_t *groups = sorter.values;

	sorter.values = sorter.keys;
	sorter.keys = groups;
	if (gf_radix_run(worker->queue, &sorter, 0, 32 - __builtin_clz(worker->args.row_room)))
		return -1;
	if (worker->ending == GF_TOTALLED)
		return gf_launch(worker->queue, merge_floors, sorter.count, worker->args, sorter,
		    worker->shared->kept, worker->row_scratch, worker->floors);
	return gf_launch(worker->queue, read_floors, sorter.count, sorter.keys, sorter.values, sorter.count,
	    worker->task->group_limit, worker->floors);
}
