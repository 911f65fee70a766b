/* Copies what a task needs to the card, once for all its workers. */
#include <stdlib.h>

#include "worker.cuh"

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
	auto carve = [&](gf_carver *memory) {
		card->plan = memory->take<gf_plan>(1);
		card->bounds.words = memory->take<uint64_t>(word_count);
		card->bounds.starts = memory->take<uint32_t>(bounds);
		card->filter.tests = memory->take<gf_test>(filter->test_count);
		card->filter.operands = memory->take<gf_operand>(filter->operand_count);
		card->filter.words = memory->take<uint64_t>(filter->word_count);
	};

	if (gf_carve(queue, &shared->constants, carve) || upload_array(queue, card->plan, task->plan, 1))
		return -1;
	if (upload_array(queue, card->bounds.words, task->bounds.words, word_count) ||
	    upload_array(queue, card->bounds.starts, task->bounds.starts, bounds))
		return -1;
	if (upload_array(queue, card->filter.tests, filter->tests, filter->test_count) ||
	    upload_array(queue, card->filter.operands, filter->operands, filter->operand_count))
		return -1;
	return upload_array(queue, card->filter.words, filter->words, filter->word_count);
}

/* A table that would leave the workers too little stays on the host, and the kernels stop at the hashes. */
static int upload_table(gf_queue queue, gf_gpu_session *shared)
{
	const size_t slice = GF_SHRUNK(4 << 20, 16 << 10), for_workers = (size_t)2 << 30;
	const gf_task *task = shared->session.task;
	size_t size = task->blocks->size, free_memory;

	if (gf_free_memory(queue, &free_memory))
		return -1;
	bool fits = size <= free_memory / 2 || size + for_workers <= free_memory;

	if (fits && gf_reserve(queue, &shared->table, size))
		return -1;
	shared->task.kind = fits ? GF_TASK_PROBE : GF_TASK_KEYS;
	shared->task.hasher = task->index.hasher;
	shared->task.index.file = shared->table.data;
	/* Each slice is copied while its check has left it in the cache. */
	for (size_t at = 0; at < size; at += slice) {
		size_t part = size - at < slice ? size - at : slice;

		if (gf_blocks_trust(task->blocks, at, part, queue.err) ||
		    (fits && gf_upload(queue, shared->table.data + at, task->index.file + at, part)))
			return -1;
	}
	return 0;
}

static void end_session(gf_session *base)
{
	gf_gpu_session *shared = (gf_gpu_session *)base;

	gf_release(&shared->constants);
	gf_release(&shared->table);
	free(shared);
}

static int upload_task(gf_queue queue, gf_gpu_session *shared)
{
	if (upload_constants(queue, shared) ||
	    (shared->task.kind == GF_TASK_PROBE && upload_table(queue, shared)))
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
