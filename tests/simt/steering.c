/*
 * Runs --device=auto against a clock and a GPU that are both made up, and prints what became of the GPU.
 * No time passes but what a chunk is said to take.
 *
 *	steering INPUT-GB CPU-GB/S GPU-GB/S file|pipe|liar
 */
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "device/auto.h"
#include "device/cuda.h"

enum { CHUNK_SIZE = 1 << 20 };

/* Finds one row in every chunk, unless it lies. */
struct device {
	struct gf_backend backend;
	struct gf_session session;
	struct gf_worker worker;
	double rate;
	bool is_gpu, lies;
	unsigned chunks;
};

static struct device cpu, gpu;
static _Atomic bool gpu_started;
static double now = 1;

/* The linker puts this in the place of gf_seconds. */
double made_up_seconds(void)
{
	return now;
}

static int submit(struct gf_worker *worker, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_error *err)
{
	(void)worker, (void)chunk, (void)cutoff, (void)err;
	return 0;
}

static int collect(struct gf_worker *worker, struct gf_batch *batch, struct gf_error *err)
{
	struct device *device = worker == &gpu.worker ? &gpu : &cpu;

	(void)err;
	*batch = (struct gf_batch){.row_count = 1 + device->lies, .on_gpu = device->is_gpu};
	now += CHUNK_SIZE / device->rate;
	device->chunks++;
	return 0;
}

static void close_worker(struct gf_worker *worker)
{
	(void)worker;
}

static struct gf_worker *open_worker(struct gf_session *session, struct gf_error *err)
{
	struct device *device = session == &gpu.session ? &gpu : &cpu;

	(void)err;
	device->worker =
	    (struct gf_worker){session, .submit = submit, .collect = collect, .close = close_worker};
	return &device->worker;
}

static void end_session(struct gf_session *session)
{
	(void)session;
}

static struct gf_session *begin(struct gf_backend *backend, const struct gf_task *task, struct gf_error *err)
{
	struct device *device = (struct device *)backend;

	(void)err;
	device->session = (struct gf_session){task, open_worker, end_session, 0, NULL};
	return &device->session;
}

static void close_backend(struct gf_backend *backend)
{
	(void)backend;
}

bool gf_cuda_built(void)
{
	return true;
}

struct gf_backend *gf_cuda_open(int device, struct gf_error *err)
{
	(void)device, (void)err;
	gpu_started = true;
	return &gpu.backend;
}

/* Returns 0 if every batch was right. `batch` is left as the last one. */
static int run(struct gf_worker *worker, struct gf_progress *progress, struct gf_batch *batch)
{
	struct gf_chunk chunk = {.size = CHUNK_SIZE};
	struct gf_error err = {0};

	for (unsigned number = 0; progress->done < progress->total; number++) {
		progress->done += CHUNK_SIZE;
		if (gf_process(worker, &chunk, NULL, batch, &err) || batch->row_count != 1)
			return 1;
		/* The GPU starts on a thread of its own, which needs real time. */
		if (gpu.chunks == 0 && number % 64 == 0)
			usleep(500);
	}
	return 0;
}

static void warn(const char *message)
{
	fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
	if (argc != 5)
		return 2;
	struct gf_backend calls = {.begin = begin, .close = close_backend};
	struct gf_progress progress = {
	    0, (uint64_t)(strtod(argv[1], NULL) * 1e9), strcmp(argv[4], "pipe") != 0};
	struct gf_task task = {GF_TASK_ROWS};
	struct gf_error err = {0};
	struct gf_batch last = {0};

	cpu = (struct device){calls, .rate = strtod(argv[2], NULL) * 1e9};
	gpu = (struct device){calls, .rate = strtod(argv[3], NULL) * 1e9, true, strcmp(argv[4], "liar") == 0};
	struct gf_backend *backend = gf_auto_open(&cpu.backend, 1, &progress, warn, &err);
	struct gf_worker *worker = backend ? gf_open_alone(backend, &task, &err) : NULL;

	if (!worker || run(worker, &progress, &last))
		return 1;
	gf_close_alone(worker);
	const char *reason = gf_auto_reason(backend);

	backend->close(backend);
	printf("%s%s%s\n",
	    !gpu_started      ? "never started"
	        : last.on_gpu ? "kept"
	        : gpu.chunks  ? "dropped"
	                      : "never used",
	    reason ? ": " : "", reason ? reason : "");
	return 0;
}
