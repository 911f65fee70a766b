/*
 * Finds the equal keys of a chunk, with a hash table on the card. Threads race for its slots, but each slot
 * ends up with the lowest row that has its key, so nothing of the race shows in the batch.
 */
#include "keys.cuh"
#include "votes.cuh"

GF_DEVICE bool same_key(const gf_kernel_args &args, uint32_t row, uint32_t other_row)
{
	if (args.draft.values[row] != args.draft.values[other_row])
		return false;
	gf_span key = args.draft.keys[row], other = args.draft.keys[other_row];

	return key.size == other.size &&
	    gf_same_bytes(gf_bytes_of(args, key), gf_bytes_of(args, other), key.size);
}

/* A slot is read before it is fought for, so that most rows of a hot key need no atomic. */
GF_KERNEL enter_keys(const __grid_constant__ gf_kernel_args args, gf_key_table table)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (!gf_is_kept(args, number))
		return;
	for (uint32_t slot = (uint32_t)args.draft.values[number] & table.mask;;
	     slot = (slot + 1) & table.mask) {
		uint32_t held = *(volatile uint32_t *)&table.slots[slot];

		if (!held)
			held = atomicCAS(&table.slots[slot], 0u, ~number);
		if (held && !same_key(args, number, ~held))
			continue;
		if (held && number < ~held)
			atomicMax(&table.slots[slot], ~number);
		table.slot_of[number] = slot;
		return;
	}
}

GF_DEVICE uint32_t first_with_key(gf_key_table table, uint32_t number)
{
	return ~table.slots[table.slot_of[number]];
}

GF_KERNEL link_repeats(const __grid_constant__ gf_kernel_args args, gf_key_table table)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (gf_is_kept(args, number))
		args.draft.firsts[number] = first_with_key(table, number);
}

/* The lanes that share a key add to its weight together. */
GF_KERNEL weigh_repeats(const __grid_constant__ gf_kernel_args args, gf_key_table table)
{
	uint32_t number = (uint32_t)gf_thread_number();
	bool kept = gf_is_kept(args, number);
	uint32_t first = kept ? first_with_key(table, number) : number;
	unsigned peers = __match_any_sync(GF_ALL_LANES, first);

	if (kept && threadIdx.x % GF_WARP == gf_lowest_bit(peers))
		atomicAdd(&args.draft.weights[first], (unsigned)__popc(peers));
}

/* Copies the encoded keys of the rows that stay, so that no others go to the host. All lanes call it. */
GF_DEVICE void rescue_key(const gf_kernel_args &args, uint32_t number, bool stays, uint8_t *key_bytes)
{
	gf_span key = stays ? args.draft.keys[number] : gf_span{};
	bool moves = key.start & GF_KEY_ENCODED;

	if (!__any_sync(GF_ALL_LANES, moves))
		return;
	size_t size = moves ? gf_whole_words(key.size) : 0, start = gf_claim_together(args, size);

	if (moves)
		args.draft.keys[number].start = (uint32_t)start | GF_KEY_ENCODED;
	for (size_t i = 0; i < size / 8; i++)
		((uint64_t *)(key_bytes + start))[i] = ((const uint64_t *)gf_bytes_of(args, key))[i];
}

GF_DEVICE bool survives(const gf_kernel_args &args, gf_key_table table, const uint64_t *floors,
    const uint32_t *places, uint32_t number)
{
	if (args.task.kind == GF_TASK_SELECT)
		return args.draft.prefixes[number] >= args.tally->floor;
	if (places && !floors)
		return args.handed_back && args.handed_back[number];
	uint32_t first = first_with_key(table, number);
	bool is_new = first == number && (!places || places[first] > args.tally->before.words);

	return is_new || (floors && args.draft.prefixes[number] >= floors[first]);
}

/* Takes the votes again. Each key's first row stays, and so do those that reach its floor, if it has one. */
GF_KERNEL drop_rows(const __grid_constant__ gf_kernel_args args, gf_key_table table, const uint64_t *floors,
    const uint32_t *places, uint8_t *key_bytes)
{
	uint32_t number = (uint32_t)gf_thread_number();
	bool bad = gf_is_bad(args, number),
	     stays = gf_is_kept(args, number) && survives(args, table, floors, places, number);

	__syncwarp();
	if (args.draft.keys)
		rescue_key(args, number, stays, key_bytes);
	gf_count_verdicts(args, stays ? GF_GOOD : bad ? GF_BAD_VALUE : GF_DROPPED);
}

int gf_gpu_thin_out(gf_gpu_worker *worker, const uint64_t *floors)
{
	gf_kernel_args *args = &worker->args;

	args->stage = 1;
	int failed = gf_launch(worker->queue, drop_rows, args->row_room, *args, worker->key_table, floors,
	    worker->ending == GF_TOTALLED ? worker->row_scratch : nullptr, worker->key_bytes[1]);

	args->key_bytes = worker->key_bytes[1];
	return failed;
}

int gf_gpu_reduce(gf_gpu_worker *worker)
{
	const gf_kernel_args *args = &worker->args;
	gf_key_table table = worker->key_table;
	gf_queue queue = worker->queue;

	if (worker->has_floor)
		return gf_gpu_find_floor(worker) ? -1 : gf_gpu_thin_out(worker, nullptr);
	if (args->task.reduction == GF_UNREDUCED)
		return 0;
	if (gf_clear(queue, table.slots, ((size_t)table.mask + 1) * sizeof *table.slots) ||
	    gf_launch(queue, enter_keys, args->row_room, *args, table))
		return -1;
	if (args->task.reduction == GF_MERGE_REPEATS)
		return gf_clear(queue, args->draft.weights, args->row_room * sizeof *args->draft.weights) ||
		        gf_launch(queue, weigh_repeats, args->row_room, *args, table)
		    ? -1
		    : gf_gpu_thin_out(worker, nullptr);
	if (gf_launch(queue, link_repeats, args->row_room, *args, table))
		return -1;
	if (args->task.reduction == GF_LINK_REPEATS || args->row_room <= args->task.group_limit)
		return 0;
	return gf_gpu_find_floors(worker) ? -1 : gf_gpu_thin_out(worker, worker->floors);
}
