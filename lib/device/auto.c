/* Every chunk goes to the GPU while the policy says so, and to the CPU otherwise or when the GPU fails it. */
#include "device/auto.h"

#include "base/buffer.h"
#include "base/system.h"
#include "device/compare.h"
#include "device/cuda.h"
#include "device/policy.h"

struct automatic {
	struct gf_backend backend;
	struct gf_backend *cpu;
	struct gf_policy *policy;
};

struct auto_worker {
	struct gf_worker worker;
	struct gf_policy *policy;
	const struct gf_task *task;
	/* The GPU's stays open after it fails, since the chunk in hand may lie in its buffer. */
	struct gf_worker *cpu, *gpu;
	bool uses_gpu, gpu_agreed;
};

static void drop_gpu(struct auto_worker *worker)
{
	gf_policy_give_up(worker->policy);
	worker->uses_gpu = false;
}

static size_t chunk_size(struct gf_worker *base)
{
	struct auto_worker *worker = (struct auto_worker *)base;
	struct gf_worker *current = worker->uses_gpu ? worker->gpu : worker->cpu;

	return current->chunk_size(current);
}

static uint8_t *input_buffer(struct gf_worker *base, size_t size, struct gf_error *err)
{
	struct auto_worker *worker = (struct auto_worker *)base;

	if (worker->uses_gpu) {
		uint8_t *pinned = worker->gpu->buffer(worker->gpu, size, &(struct gf_error){0});

		if (pinned)
			return pinned;
		drop_gpu(worker);
	}
	return worker->cpu->buffer(worker->cpu, size, err);
}

/* A worker's first batch is made on both, and the GPU goes on only if they agree. */
static int process_on_gpu(struct auto_worker *worker, const struct gf_chunk *chunk,
    const struct gf_cutoff *cutoff, struct gf_batch *batch, struct gf_error *err)
{
	bool failed = worker->gpu->process(worker->gpu, chunk, cutoff, batch, &(struct gf_error){0});
	struct gf_batch expected;

	if (!failed && worker->gpu_agreed)
		return 0;
	if (worker->cpu->process(worker->cpu, chunk, cutoff, &expected, err))
		return -1;
	worker->gpu_agreed = !failed && !gf_batch_difference(worker->task, chunk, &expected, batch);
	if (!worker->gpu_agreed) {
		drop_gpu(worker);
		*batch = expected;
	}
	return 0;
}

static void choose_for_next_chunk(struct auto_worker *worker, struct gf_backend *gpu)
{
	if (gpu && !worker->gpu)
		worker->gpu = gpu->open(gpu, worker->task, &(struct gf_error){0});
	worker->uses_gpu = gpu;
	if (gpu && !worker->gpu)
		drop_gpu(worker);
}

static int process(struct gf_worker *base, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_batch *batch, struct gf_error *err)
{
	struct auto_worker *worker = (struct auto_worker *)base;
	double start = gf_seconds();

	if (worker->uses_gpu ? process_on_gpu(worker, chunk, cutoff, batch, err)
	                     : worker->cpu->process(worker->cpu, chunk, cutoff, batch, err))
		return -1;
	choose_for_next_chunk(
	    worker, gf_policy_report(worker->policy, worker->task, chunk->size, gf_seconds() - start));
	return 0;
}

static void close_worker(struct gf_worker *base)
{
	struct auto_worker *worker = (struct auto_worker *)base;

	if (worker->gpu)
		worker->gpu->close(worker->gpu);
	worker->cpu->close(worker->cpu);
	free(worker);
}

static struct gf_worker *open_worker(struct gf_backend *base, const struct gf_task *task, struct gf_error *err)
{
	struct automatic *backend = (struct automatic *)base;
	struct auto_worker *worker = gf_alloc(1, sizeof *worker, err);
	struct gf_worker *cpu = worker ? backend->cpu->open(backend->cpu, task, err) : NULL;

	if (!cpu) {
		free(worker);
		return NULL;
	}
	*worker = (struct auto_worker){.worker = {chunk_size, input_buffer, process, close_worker},
	    .policy = backend->policy,
	    .task = task,
	    .cpu = cpu};
	return &worker->worker;
}

/* Placing and sorting stay on the CPU: each is one call, so there is no first result to check. */
static int place(struct gf_backend *base, const struct gf_placement *keys, size_t count, uint64_t home_buckets,
    uint64_t *slots, struct gf_error *err)
{
	struct gf_backend *cpu = ((struct automatic *)base)->cpu;

	return cpu->place(cpu, keys, count, home_buckets, slots, err);
}

static int sort(struct gf_backend *base, struct gf_ranked *items, size_t count, struct gf_error *err)
{
	struct gf_backend *cpu = ((struct automatic *)base)->cpu;

	return cpu->sort(cpu, items, count, err);
}

static void close_backend(struct gf_backend *base)
{
	struct automatic *backend = (struct automatic *)base;

	gf_policy_close(backend->policy);
	backend->cpu->close(backend->cpu);
	free(backend);
}

struct gf_backend *gf_auto_open(
    struct gf_backend *cpu, unsigned threads, const struct gf_progress *progress, struct gf_error *err)
{
	if (!gf_cuda_built())
		return cpu;
	struct automatic *backend = gf_alloc(1, sizeof *backend, err);
	struct gf_policy *policy = backend ? gf_policy_open(threads, progress, err) : NULL;

	if (!policy) {
		free(backend);
		cpu->close(cpu);
		return NULL;
	}
	*backend = (struct automatic){{open_worker, place, sort, close_backend}, cpu, policy};
	return &backend->backend;
}
