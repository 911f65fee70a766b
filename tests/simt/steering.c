/*
 * Runs --device=auto against a clock and a GPU that are both made up. No time passes but what a chunk is said
 *to take. Prints what became of the GPU, and the run's time as a percentage of the CPU's alone.
 *
 *	steering gb=N cpu=GB/S gpu=GB/S [start=SECONDS] [warming=SECONDS] [fades=SECONDS] [pipe=1] [lies=1]
 *
 * The CPU runs at a quarter of its rate until `warming`, and the GPU at a hundredth from `fades` on.
 */
#include <stdio.h>
#include <unistd.h>

#include "base/buffer.h"
#include "device/auto.h"
#include "device/cuda.h"
#include "device/driver.h"

enum { CHUNK_SIZE = 1 << 20 };

/* Finds one row in every chunk, unless it lies. */
struct device {
	struct gf_backend backend;
	struct gf_session session;
	struct gf_worker worker;
	bool lies;
};

static struct device cpu, gpu;
static uint8_t bytes[CHUNK_SIZE + GF_SLACK], pinned[CHUNK_SIZE + GF_SLACK];
static _Atomic double now, ready_at;
static _Atomic bool gpu_started, gpu_checked;
static char **arguments;

static double argument(const char *name, double otherwise)
{
	size_t size = strlen(name);

	for (char **given = arguments; *given; given++)
		if (strncmp(*given, name, size) == 0 && (*given)[size] == '=')
			return strtod(*given + size + 1, NULL);
	return otherwise;
}

/* The linker puts this in the place of gf_seconds. */
double made_up_seconds(void)
{
	return now;
}

static uint8_t *buffer(struct gf_worker *worker, size_t size, struct gf_error *err)
{
	(void)worker, (void)size, (void)err;
	return pinned;
}

static int submit(struct gf_worker *worker, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_error *err)
{
	(void)worker, (void)chunk, (void)cutoff, (void)err;
	return 0;
}

static int await(struct gf_worker *worker, struct gf_error *err)
{
	(void)worker, (void)err;
	return 0;
}

static int collect(struct gf_worker *worker, struct gf_batch *batch, struct gf_error *err)
{
	(void)err;
	*batch = (struct gf_batch){.row_count = 1 + (worker == &gpu.worker && gpu.lies)};
	return 0;
}

static void close_worker(struct gf_worker *worker)
{
	gpu_checked |= worker == &gpu.worker;
}

static struct gf_worker *open_worker(struct gf_session *session, struct gf_error *err)
{
	struct device *device = session == &gpu.session ? &gpu : &cpu;

	(void)err;
	device->worker =
	    (struct gf_worker){session, NULL, buffer, submit, collect, close_worker, .await = await};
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
	device->session = (struct gf_session){task, open_worker, end_session, NULL};
	return &device->session;
}

static void close_backend(struct gf_backend *backend)
{
	(void)backend;
}

void gf_cuda_list(struct gf_cards *cards)
{
	*cards = (struct gf_cards){1, 1, {0}};
}

struct gf_backend *gf_cuda_open(int device, struct gf_error *err)
{
	(void)device, (void)err;
	ready_at = now + argument("start", 1);
	gpu_started = true;
	gf_driver_enter();
	while (now < ready_at)
		usleep(100);
	gf_driver_leave();
	return &gpu.backend;
}

/* Under --wrap, so that the made-up time can wait for the thread that starts the GPU. */
static _Atomic int threads_started;
int start_thread(pthread_t *, void *(*)(void *), void *) __asm__("__real_gf_start_quiet_thread");
int count_thread(pthread_t *, void *(*)(void *), void *) __asm__("__wrap_gf_start_quiet_thread");

int count_thread(pthread_t *thread, void *(*run)(void *), void *context)
{
	threads_started++;
	return start_thread(thread, run, context);
}

static void keep_pace_with_starter(void)
{
	static bool has_waited;

	while (threads_started && !gpu_started)
		usleep(100);
	if (!gpu_started || now < ready_at || has_waited)
		return;
	while (!gpu_checked)
		usleep(100);
	usleep(50000);
	has_waited = true;
}

static double seconds_for_chunk(bool on_gpu, double at)
{
	double rate = on_gpu ? argument("gpu", 0) / (at < argument("fades", 1e9) ? 1 : 100)
	                     : argument("cpu", 0) / (at < argument("warming", 0) ? 4 : 1);

	return CHUNK_SIZE / (rate * 1e9);
}

static void warn(const char *message)
{
	fprintf(stderr, "%s\n", message);
}

int main(int argc, char **argv)
{
	arguments = argv + (argc > 0);
	struct gf_backend calls = {.begin = begin, .close = close_backend};
	struct gf_progress progress = {0, (uint64_t)(argument("gb", 0) * 1e9), argument("pipe", 0) == 0};
	struct gf_task task = {GF_TASK_ROWS, .threads = 1};
	struct gf_chunk chunk = {bytes, .size = CHUNK_SIZE};
	bool on_gpu = false, has_used_gpu = false;
	double alone = 0;

	cpu.backend = gpu.backend = calls;
	gpu.lies = argument("lies", 0) != 0;
	struct gf_auto *automatic =
	    gf_auto_open((struct gf_auto_options){&cpu.backend, warn, 0, 0}, &(struct gf_error){0});

	if (!automatic)
		return 1;
	gf_auto_begin(automatic, &task, &progress);
	while (progress.done < progress.total) {
		has_used_gpu |= on_gpu = gf_auto_session(automatic);
		double seconds = seconds_for_chunk(on_gpu, now);

		progress.done += CHUNK_SIZE;
		now = now + seconds;
		alone += seconds_for_chunk(false, alone);
		gf_auto_note(automatic, &chunk, on_gpu, seconds);
		keep_pace_with_starter();
	}
	gf_auto_end(automatic);
	const char *reason = gf_auto_reason(automatic);

	printf("%s %s %.0f\n",
	    !gpu_started       ? "idle"
	        : on_gpu       ? "kept"
	        : has_used_gpu ? "dropped"
	                       : "unused",
	    reason ? reason : "-", 100 * now / alone);
	gf_auto_close(automatic);
	return 0;
}
