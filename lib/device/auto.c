/* Every chunk goes to the GPU while the policy says so, and to the CPU otherwise or when the GPU fails it. */
#include "device/auto.h"

#include <pthread.h>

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

struct auto_session {
	struct gf_session session;
	struct gf_policy *policy;
	struct gf_session *cpu;
	pthread_mutex_t lock;
	struct gf_session *gpu; /* begun when a worker first wants it */
	bool tried_gpu;
};

struct auto_worker {
	struct gf_worker worker;
	struct gf_policy *policy;
	/* The GPU's stays open after it fails, since the current chunk may lie in its buffer. */
	struct gf_worker *cpu, *gpu;
	bool uses_gpu, gpu_agreed;
	const struct gf_chunk *chunk;
	const struct gf_cutoff *cutoff;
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

static int submit(
    struct gf_worker *base, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff, struct gf_error *err)
{
	struct auto_worker *worker = (struct auto_worker *)base;
	int result =
	    worker->uses_gpu ? worker->gpu->submit(worker->gpu, chunk, cutoff, &(struct gf_error){0}) : 0;

	(void)err;
	worker->chunk = chunk;
	worker->cutoff = cutoff;
	if (result < 0)
		drop_gpu(worker);
	return result > 0;
}

/* A worker's first batch is made on both, and the GPU goes on only if they agree. */
static int collect_from_gpu(struct auto_worker *worker, struct gf_batch *batch, struct gf_error *err)
{
	bool failed = worker->gpu->collect(worker->gpu, batch, &(struct gf_error){0});
	struct gf_batch expected;

	if (!failed && worker->gpu_agreed)
		return 0;
	if (gf_process(worker->cpu, worker->chunk, worker->cutoff, &expected, err))
		return -1;
	worker->gpu_agreed =
	    !failed && !gf_batch_difference(worker->worker.session->task, worker->chunk, &expected, batch);
	if (!worker->gpu_agreed) {
		drop_gpu(worker);
		*batch = expected;
	}
	return 0;
}

/* Returns NULL if the GPU fails. */
static struct gf_worker *open_on_gpu(struct auto_session *session, struct gf_backend *gpu)
{
	struct gf_error ignored = {0};

	pthread_mutex_lock(&session->lock);
	if (!session->tried_gpu)
		session->gpu = gpu->begin(gpu, session->session.task, &ignored);
	session->tried_gpu = true;
	pthread_mutex_unlock(&session->lock);
	return session->gpu ? session->gpu->open(session->gpu, &ignored) : NULL;
}

static void choose_for_next_chunk(struct auto_worker *worker, struct gf_backend *gpu)
{
	if (gpu && !worker->gpu)
		worker->gpu = open_on_gpu((struct auto_session *)worker->worker.session, gpu);
	worker->uses_gpu = gpu;
	if (gpu && !worker->gpu)
		drop_gpu(worker);
}

static int collect(struct gf_worker *base, struct gf_batch *batch, struct gf_error *err)
{
	struct auto_worker *worker = (struct auto_worker *)base;
	double start = gf_seconds();

	if (worker->uses_gpu ? collect_from_gpu(worker, batch, err)
	                     : gf_process(worker->cpu, worker->chunk, worker->cutoff, batch, err))
		return -1;
	choose_for_next_chunk(worker,
	    gf_policy_report(worker->policy, base->session->task, worker->chunk->size, gf_seconds() - start));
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

static struct gf_worker *open_worker(struct gf_session *base, struct gf_error *err)
{
	struct auto_session *session = (struct auto_session *)base;
	struct auto_worker *worker = gf_alloc(1, sizeof *worker, err);
	struct gf_worker *cpu = worker ? session->cpu->open(session->cpu, err) : NULL;

	if (!cpu) {
		free(worker);
		return NULL;
	}
	*worker =
	    (struct auto_worker){.worker = {base, chunk_size, input_buffer, submit, collect, close_worker},
	        .policy = session->policy,
	        .cpu = cpu};
	return &worker->worker;
}

static void end_session(struct gf_session *base)
{
	struct auto_session *session = (struct auto_session *)base;

	if (session->gpu)
		session->gpu->end(session->gpu);
	session->cpu->end(session->cpu);
	free(session);
}

static struct gf_session *begin(struct gf_backend *base, const struct gf_task *task, struct gf_error *err)
{
	struct automatic *backend = (struct automatic *)base;
	struct auto_session *session = gf_alloc(1, sizeof *session, err);
	struct gf_session *cpu = session ? backend->cpu->begin(backend->cpu, task, err) : NULL;

	if (!cpu) {
		free(session);
		return NULL;
	}
	*session = (struct auto_session){
	    {task, open_worker, end_session}, backend->policy, cpu, .lock = PTHREAD_MUTEX_INITIALIZER};
	return &session->session;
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
	*backend = (struct automatic){{begin, place, sort, close_backend}, cpu, policy};
	return &backend->backend;
}
