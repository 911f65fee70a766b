/*
 * Finds the equal keys of a chunk, with a hash table on the card. Threads race for its slots, but each slot
 * ends up with the lowest row that has its key, so nothing of the race shows in the batch.
 */
#include "votes.cuh"

namespace
{

/* At most half full. Its hash is seeded at random, so no input can crowd it. */
struct key_table {
	uint32_t *slots; /* the complement of a row's number, or 0 */
	uint32_t mask;
	uint32_t *slot_of; /* for each kept row */
};

} // namespace

GF_DEVICE const uint8_t *bytes_of(const gf_job &job, gf_span key)
{
	return key.start & GF_KEY_ENCODED ? job.key_bytes + (key.start - GF_KEY_ENCODED) : job.data + key.start;
}

GF_DEVICE bool same_key(const gf_job &job, uint32_t row, uint32_t other_row)
{
	if (job.draft.values[row] != job.draft.values[other_row])
		return false;
	gf_span key = job.draft.keys[row], other = job.draft.keys[other_row];

	return key.size == other.size && gf_same_bytes(bytes_of(job, key), bytes_of(job, other), key.size);
}

/* A slot is read before it is fought for, so that most rows of a hot key need no atomic. */
GF_KERNEL enter_keys(const __grid_constant__ gf_job job, key_table table)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (!gf_is_kept(job, number))
		return;
	for (uint32_t slot = (uint32_t)job.draft.values[number] & table.mask;; slot = (slot + 1) & table.mask) {
		uint32_t held = *(volatile uint32_t *)&table.slots[slot];

		if (!held)
			held = atomicCAS(&table.slots[slot], 0u, ~number);
		if (held && !same_key(job, number, ~held))
			continue;
		if (held && number < ~held)
			atomicMax(&table.slots[slot], ~number);
		table.slot_of[number] = slot;
		return;
	}
}

GF_DEVICE uint32_t first_with_key(key_table table, uint32_t number)
{
	return ~table.slots[table.slot_of[number]];
}

GF_KERNEL link_repeats(const __grid_constant__ gf_job job, key_table table)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (gf_is_kept(job, number))
		job.draft.firsts[number] = first_with_key(table, number);
}

static int fill_table(gf_gpu_worker *worker, uint32_t kept, key_table *table)
{
	const gf_job *job = &worker->job;
	size_t slots = 2;
	auto carve = [&](gf_carver *memory) {
		table->slots = memory->take<uint32_t>(slots);
		table->slot_of = memory->take<uint32_t>(job->row_count);
	};

	while (slots / 2 < kept)
		slots *= 2;
	table->mask = (uint32_t)(slots - 1);
	if (gf_carve(worker->queue, &worker->key_table, carve) ||
	    gf_clear(worker->queue, table->slots, slots * sizeof *table->slots))
		return -1;
	return gf_launch(worker->queue, enter_keys, job->row_count, *job, *table);
}

int gf_gpu_reduce(gf_gpu_worker *worker)
{
	const gf_job *job = &worker->job;
	uint32_t kept = gf_low_count(worker->tally->rows.kept_and_bad);
	key_table table;

	if (job->task.reduction == GF_UNREDUCED || kept == 0)
		return 0;
	if (fill_table(worker, kept, &table))
		return -1;
	return gf_launch(worker->queue, link_repeats, job->row_count, *job, table);
}
