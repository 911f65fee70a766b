/* A session: pins its arena, and copies what its task needs to the card, once for all its workers. */
#include <stdlib.h>

#include "worker.cuh"

extern "C" {
#include "base/pipeline.h"
}

/* Pinning is slow, and takes memory from everything else on the machine. */
constexpr size_t ARENA_SIZE = GF_SHRUNK(63 << 20, 2 << 20), MOST_SLOTS = 64;
constexpr size_t SMALLEST_CHUNK = GF_SHRUNK(256 << 10, 16 << 10),
                 LARGEST_CHUNK = GF_SHRUNK(8960 << 10, 64 << 10);
/* The reader wants some room before a chunk, and results have a tally and parts in front. */
constexpr size_t SLOT_MARGIN = 64 << 10;
/* With all that is made from it, a chunk stays within this many times its size on the card, unless rows are
 * tiny. */
constexpr size_t CARD_BYTES_PER_BYTE = 32;

/* In 32nds of a chunk. */
static size_t share_of_results(const gf_task *task)
{
	if (task->printing.method >= GF_PRINT_VALUES)
		return 43;
	if (task->host_is_idle && !task->printing.method)
		return task->totalling.keeps_floors ? 8 : 2;
	return 35;
}

/* A host that only reads and writes gets a few large slots, and any other two for each thread. */
static int pin_arena(gf_queue queue, gf_gpu_session *shared)
{
	const gf_task *task = shared->session.task;
	size_t share = share_of_results(task), slots = gf_least(2 * gf_most(task->threads, 1), MOST_SLOTS);
	size_t chunk = gf_least(LARGEST_CHUNK, shared->gpu->memory / CARD_BYTES_PER_BYTE / slots);

	if (!task->host_is_idle)
		chunk = gf_least(chunk,
		    (gf_most(ARENA_SIZE / slots, 4 * SLOT_MARGIN) - 2 * SLOT_MARGIN) * 32 / (32 + share));
	if (task->input_size)
		chunk = gf_least(chunk, task->input_size + GF_BLOCK_SIZE);
	shared->chunk_size = gf_most(chunk / GF_BLOCK_SIZE * GF_BLOCK_SIZE, SMALLEST_CHUNK);
	shared->input_room = shared->chunk_size + SLOT_MARGIN;
	shared->output_room = shared->chunk_size / 32 * share + SLOT_MARGIN;
	slots = gf_least(slots, ARENA_SIZE / (shared->input_room + shared->output_room));
	if (task->input_size)
		slots = gf_least(slots, task->input_size / shared->chunk_size + 2);
	shared->session.most_workers = (unsigned)slots;
	return gf_reserve(queue, &shared->arena, slots * (shared->input_room + shared->output_room));
}

template <class T> static int upload_array(gf_queue queue, const T *on_card, const T *array, size_t count)
{
	return gf_upload(queue, (T *)on_card, array, count * sizeof *array);
}

static int upload_constants(gf_queue queue, gf_gpu_session *shared)
{
	const gf_task *task = shared->session.task;
	const gf_filter *filter = &task->filter;
	gf_task *card = &shared->task;
	bool has_bounds = task->kind == GF_TASK_ROUTE && task->rule == GF_ROUTE_RANGE;
	size_t word_count = has_bounds ? task->bounds.word_count : 0, bounds = has_bounds ? task->parts - 1 : 0;
	size_t paths_size = task->plan->paths ? task->plan->paths->size : 0;
	gf_plan &plan = shared->plan = *task->plan;
	auto carve = [&](gf_carver *memory) {
		card->plan = memory->take<gf_plan>(1);
		plan.paths = (const gf_paths *)memory->take<uint8_t>(paths_size);
		plan.header.bytes = memory->take<uint8_t>(plan.header.size);
		shared->floor = memory->take<uint64_t>(1);
		card->bounds.words = memory->take<uint64_t>(word_count);
		card->bounds.starts = memory->take<uint32_t>(bounds);
		card->filter.tests = memory->take<gf_test>(filter->test_count);
		card->filter.operands = memory->take<gf_operand>(filter->operand_count);
		card->filter.words = memory->take<uint64_t>(filter->word_count);
	};

	if (gf_carve(queue, &shared->constants, carve) || upload_array(queue, card->plan, &plan, 1) ||
	    gf_upload(queue, (void *)plan.paths, task->plan->paths, paths_size) ||
	    upload_array(queue, plan.header.bytes, task->plan->header.bytes, plan.header.size))
		return -1;
	if (upload_array(queue, card->bounds.words, task->bounds.words, word_count) ||
	    upload_array(queue, card->bounds.starts, task->bounds.starts, bounds))
		return -1;
	if (upload_array(queue, card->filter.tests, filter->tests, filter->test_count) ||
	    upload_array(queue, card->filter.operands, filter->operands, filter->operand_count))
		return -1;
	return upload_array(queue, card->filter.words, filter->words, filter->word_count);
}

namespace
{

/* Each lane checks its share of the table, and sends it through one slot of the arena. */
struct table_upload {
	gf_gpu_session *shared;
	size_t lanes, slice;
	gf_error *errors;
};

} // namespace

static int upload_slices(const table_upload *job, size_t lane, gf_queue queue)
{
	const gf_gpu_session *shared = job->shared;
	const gf_task *task = shared->session.task;
	uint8_t *slot = shared->arena.data + lane * (shared->input_room + shared->output_room);
	const size_t size = task->blocks->size, step = GF_SHRUNK(256 << 10, GF_BLOCK_SIZE);

	for (size_t start = lane * job->slice; start < size; start += job->lanes * job->slice) {
		size_t end = gf_least(start + job->slice, size);

		/* Each step is copied while its check has left it in the cache. */
		for (size_t at = start; at < end; at += step) {
			if (gf_blocks_trust(task->blocks, at, gf_least(step, end - at), queue.err))
				return -1;
			memcpy(slot + at - start, task->index.file + at, gf_least(step, end - at));
		}
		if (gf_upload(queue, shared->table.data + start, slot, end - start) || gf_wait(queue))
			return -1;
	}
	return 0;
}

static void upload_lane(void *context, size_t lane)
{
	const table_upload *job = (table_upload *)context;
	gf_queue queue;

	if (gf_queue_open(&queue, job->shared->gpu->device, &job->errors[lane]) == 0)
		upload_slices(job, lane, queue);
	gf_queue_close(&queue);
}

static int upload_in_lanes(gf_gpu_session *shared, gf_error *err)
{
	const gf_task *task = shared->session.task;
	size_t lanes = gf_least(gf_most(task->threads, 1), shared->session.most_workers);
	size_t slice = gf_least(shared->input_room + shared->output_room,
	    gf_most(task->blocks->size / lanes + GF_BLOCK_SIZE, SMALLEST_CHUNK));
	table_upload job = {
	    shared, 0, slice / GF_BLOCK_SIZE * GF_BLOCK_SIZE, (gf_error *)gf_alloc(lanes, sizeof *err, err)};
	int failed = job.errors ? 0 : -1;

	job.lanes = gf_least(lanes, (task->blocks->size + job.slice - 1) / job.slice);
	if (!failed)
		gf_parallel_for((unsigned)job.lanes, job.lanes, upload_lane, &job);
	for (size_t lane = 0; !failed && lane < job.lanes; lane++)
		failed = job.errors[lane].status ? gf_fail_as(err, &job.errors[lane]) : 0;
	free(job.errors);
	return failed;
}

/* A table that would leave the workers too little stays on the host, and the kernels stop at the hashes. */
static int upload_table(gf_queue queue, gf_gpu_session *shared)
{
	const size_t for_workers = (size_t)2 << 30;
	const gf_task *task = shared->session.task;
	size_t size = task->blocks->size, free_memory;

	if (gf_free_memory(queue, &free_memory))
		return -1;
	shared->task.hasher = task->index.hasher;
	shared->task.index.file = nullptr;
	if (size > free_memory / 2 && size + for_workers > free_memory) {
		shared->task.kind = GF_TASK_KEYS;
		return gf_blocks_trust(task->blocks, 0, size, queue.err);
	}
	/* The lanes must not overtake the clearing. */
	if (gf_reserve(queue, &shared->table, size) || gf_wait(queue))
		return -1;
	shared->task.index.file = shared->table.data;
	return upload_in_lanes(shared, queue.err);
}
static void end_session(gf_session *base)
{
	gf_gpu_session *shared = (gf_gpu_session *)base;

	gf_release(&shared->constants);
	gf_release(&shared->table);
	gf_release(&shared->arena);
	gf_release(&shared->kept_memory);
	if (shared->totalled)
		cudaEventDestroy(shared->totalled);
	free(shared);
}

static int upload_task(gf_queue queue, gf_gpu_session *shared)
{
	if (pin_arena(queue, shared) || upload_constants(queue, shared) ||
	    (shared->task.kind == GF_TASK_PROBE && upload_table(queue, shared)) ||
	    (shared->task.totalling.kept_row && gf_gpu_open_kept_table(queue, shared)))
		return -1;
	return gf_wait(queue);
}

gf_session *gf_gpu_begin(gf_backend *backend, const gf_task *task, gf_error *err)
{
	gf_gpu_session *shared = (gf_gpu_session *)calloc(1, sizeof *shared);
	gf_queue queue;

	if (!shared) {
		gf_fail_memory(err);
		return nullptr;
	}
	*shared = {{task, gf_gpu_open_worker, end_session}, (gf_gpu *)backend, *task};
	bool failed = gf_queue_open(&queue, shared->gpu->device, err) || upload_task(queue, shared);

	gf_queue_close(&queue);
	if (failed)
		end_session(&shared->session);
	return failed ? nullptr : &shared->session;
}
