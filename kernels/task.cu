/* Copies what a task needs to the card, once for all its workers. */
#include <stdlib.h>

#include "worker.cuh"

static int upload_constants(gf_queue queue, gf_card_task *shared)
{
	const gf_task *task = shared->original;
	bool has_bounds = task->kind == GF_TASK_ROUTE && task->rule == GF_ROUTE_RANGE;
	size_t word_count = has_bounds ? task->bounds.word_count : 0, bounds = has_bounds ? task->parts - 1 : 0;
	gf_plan *plan;
	uint64_t *words;
	uint32_t *starts;
	auto carve = [&](gf_carver *memory) {
		shared->task.plan = plan = memory->take<gf_plan>(1);
		shared->task.bounds.words = words = memory->take<uint64_t>(word_count);
		shared->task.bounds.starts = starts = memory->take<uint32_t>(bounds);
	};

	if (gf_carve(queue, &shared->constants, carve) || gf_upload(queue, plan, task->plan, sizeof *plan) ||
	    gf_upload(queue, words, task->bounds.words, word_count * sizeof *words))
		return -1;
	return gf_upload(queue, starts, task->bounds.starts, bounds * sizeof *starts);
}

/* A table that would leave the workers too little stays on the host, and the kernels stop at the hashes. */
static int upload_table(gf_queue queue, gf_card_task *shared)
{
	const size_t slice = GF_SHRUNK(4 << 20, 16 << 10), for_workers = (size_t)2 << 30;
	const gf_task *task = shared->original;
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

static void free_task(gf_card_task *shared)
{
	gf_release(&shared->constants);
	gf_release(&shared->table);
	free(shared);
}

static gf_card_task *upload_task(gf_queue queue, const gf_task *task)
{
	gf_card_task *shared = (gf_card_task *)calloc(1, sizeof *shared);

	if (!shared) {
		gf_fail_memory(queue.err);
		return nullptr;
	}
	shared->original = task;
	shared->task = *task;
	if (upload_constants(queue, shared) || (task->kind == GF_TASK_PROBE && upload_table(queue, shared)) ||
	    gf_wait(queue)) {
		free_task(shared);
		return nullptr;
	}
	return shared;
}

/* The link that leads to the task's copy, or the null one at the end of the list. */
static gf_card_task **link_to(gf_gpu *gpu, const gf_task *task)
{
	gf_card_task **link = &gpu->tasks;

	while (*link && (*link)->original != task)
		link = &(*link)->next;
	return link;
}

int gf_gpu_join_task(gf_gpu_worker *worker)
{
	pthread_mutex_lock(&worker->gpu->sharing);
	gf_card_task **link = link_to(worker->gpu, worker->task);

	if (!*link)
		*link = upload_task(worker->queue, worker->task);
	worker->shared = *link;
	if (worker->shared) {
		worker->shared->users++;
		worker->args.task = worker->shared->task;
	}
	pthread_mutex_unlock(&worker->gpu->sharing);
	return worker->shared ? 0 : -1;
}

void gf_gpu_leave_task(gf_gpu_worker *worker)
{
	pthread_mutex_lock(&worker->gpu->sharing);
	if (worker->shared && --worker->shared->users == 0) {
		*link_to(worker->gpu, worker->task) = worker->shared->next;
		free_task(worker->shared);
	}
	pthread_mutex_unlock(&worker->gpu->sharing);
}
