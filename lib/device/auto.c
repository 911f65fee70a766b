/* Every chunk goes to the GPU while the policy says so, and to the CPU otherwise or when the GPU fails it. */
#include "device/auto.h"

#include <pthread.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/system.h"
#include "device/compare.h"
#include "device/cuda.h"
#include "device/policy.h"

/* A sort or a placing of fewer items is over before a GPU could have them. */
enum { WORTH_A_GPU = 1 << 20 };

struct automatic {
	struct gf_backend backend;
	void (*warn)(const char *);
	struct gf_backend *cpu;
	struct gf_policy *policy;
};

struct auto_session {
	struct gf_session session;
	struct automatic *backend;
	struct gf_task gpu_task;
	struct gf_session *cpu;
	pthread_mutex_t lock;
	struct gf_session *gpu; /* begun when a worker first wants it */
	bool tried_gpu;
};

struct auto_worker {
	struct gf_worker worker;
	struct automatic *backend;
	/* The GPU's stays open after it fails, since the current chunk may lie in its buffer. */
	struct gf_worker *cpu, *gpu;
	bool uses_gpu, gpu_agreed;
	const struct gf_chunk *chunk;
	const struct gf_cutoff *cutoff;
};

static void drop_gpu(struct auto_worker *worker)
{
	gf_policy_give_up(worker->backend->policy, GF_GPU_FAILED);
	worker->uses_gpu = false;
}

static void distrust_gpu(const struct automatic *backend, const char *what)
{
	char message[200];

	snprintf(message, sizeof message,
	    "the GPU's %s differ from the CPU's, so the CPU goes on alone; check the card and its driver",
	    what);
	if (gf_policy_give_up(backend->policy, GF_GPU_DISAGREED))
		backend->warn(message);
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
	const char *difference =
	    failed ? NULL : gf_batch_difference(worker->worker.session->task, worker->chunk, &expected, batch);

	if (difference)
		distrust_gpu(worker->backend, difference);
	worker->gpu_agreed = !failed && !difference;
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
		session->gpu = gpu->begin(gpu, &session->gpu_task, &ignored);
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
	    gf_policy_report(
	        worker->backend->policy, base->session->task, worker->chunk->size, gf_seconds() - start));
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
	        .backend = session->backend,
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
	    {task, open_worker, end_session, 0, NULL}, backend, *task, cpu, .lock = PTHREAD_MUTEX_INITIALIZER};
	/* Totals on a card would be lost if it failed; and every thread stays at work, in case it is dropped.
	 */
	session->gpu_task.totalling.kept_row = GF_KEEPS_NOTHING;
	session->gpu_task.host_is_idle = false;
	return &session->session;
}

/* A GPU gets these only once it has proved itself on the chunks. */
static struct gf_backend *gpu_for(const struct automatic *backend, size_t count)
{
	return count >= WORTH_A_GPU || getenv("GFILTERS_GPU_AFTER") ? gf_policy_chosen(backend->policy) : NULL;
}

static int place(struct gf_backend *base, const struct gf_placement *keys, size_t count, uint64_t home_buckets,
    uint64_t *slots, struct gf_error *err)
{
	struct automatic *backend = (struct automatic *)base;
	struct gf_backend *gpu = gpu_for(backend, count);
	int result = gpu ? gpu->place(gpu, keys, count, home_buckets, slots, &(struct gf_error){0}) : -1;

	if (result >= 0)
		return result;
	if (gpu) {
		gf_policy_give_up(backend->policy, GF_GPU_FAILED);
		memset(slots, 0, gf_slot_count(home_buckets) * sizeof *slots);
	}
	return backend->cpu->place(backend->cpu, keys, count, home_buckets, slots, err);
}

static int sort(struct gf_backend *base, struct gf_ranked *items, size_t count, struct gf_error *err)
{
	struct automatic *backend = (struct automatic *)base;
	struct gf_backend *gpu = gpu_for(backend, count);

	if (gpu && gpu->sort(gpu, items, count, &(struct gf_error){0}) == 0)
		return 0;
	if (gpu)
		gf_policy_give_up(backend->policy, GF_GPU_FAILED);
	return backend->cpu->sort(backend->cpu, items, count, err);
}
static void close_backend(struct gf_backend *base)
{
	struct automatic *backend = (struct automatic *)base;

	gf_policy_close(backend->policy);
	backend->cpu->close(backend->cpu);
	free(backend);
}

struct gf_backend *gf_auto_open(struct gf_backend *cpu, unsigned threads, const struct gf_progress *progress,
    void (*warn)(const char *), struct gf_error *err)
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
	*backend = (struct automatic){{begin, place, sort, close_backend}, warn, cpu, policy};
	return &backend->backend;
}

const char *gf_auto_reason(const struct gf_backend *backend)
{
	return backend->begin == begin ? gf_policy_reason(((const struct automatic *)backend)->policy) : NULL;
}
