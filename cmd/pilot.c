#include "pilot.h"

#include <pthread.h>

#include "../kernels/gpu.h"
#include "base/buffer.h"
#include "base/system.h"

/* In seconds, and bytes a second. These are estimates: scripts/gpu-bench measures them. */
#define WINDOW 0.1       /* over which a rate is taken */
#define START_TIME 0.6   /* until a GPU takes its first chunk */
#define OVERHEAD 0.4     /* that it adds to a run: for pinning, and at exit */
#define LINK_RATE 25e9   /* of all threads' chunks through a GPU */
#define TABLE_RATE 3e9   /* at which a table is checked and copied to it */
#define THREAD_RATE 20e9 /* of one thread's chunks, as it waits for each */

enum stage {
	WATCHING,
	STARTING,
	WARMING, /* workers are changing over, so the rate means nothing yet */
	ON_TRIAL,
	CHOSEN,
	GIVEN_UP,
};

struct pilot {
	const struct gf_progress *progress;
	unsigned threads;
	/* From GFILTERS_GPU_AFTER: the GPU takes over after this many chunks, whether it pays or not. */
	bool forced;
	uint64_t chunks_to_go;

	_Atomic enum stage stage;
	struct gf_backend *gpu; /* set before WARMING */
	bool has_starter;
	pthread_t starter;

	pthread_mutex_t lock; /* for what follows */
	double window_start;
	uint64_t done_at_start;
	double busy, bytes; /* of the chunks that were reported in this window */
	unsigned reports;
	double cpu_rate;
};

static void advance(struct pilot *pilot, enum stage from, enum stage to)
{
	atomic_compare_exchange_strong(&pilot->stage, &from, to);
}

static void *start_gpu(void *argument)
{
	struct pilot *pilot = argument;
	struct gf_error ignored = {0};

	pilot->gpu = gf_cuda_open(0, &ignored);
	pilot->stage = !pilot->gpu ? GIVEN_UP : pilot->forced ? CHOSEN : WARMING;
	return NULL;
}

/* A GPU takes over only the time that threads spend in `process`: reading and writing stay as they are. */
static bool would_pay(const struct pilot *pilot, const struct gf_task *task)
{
	const struct gf_progress *progress = pilot->progress;
	double left = (double)progress->total - (double)progress->done - START_TIME * pilot->cpu_rate;
	double on_cpu = 1 / pilot->cpu_rate;
	double on_gpu = on_cpu - (pilot->busy / pilot->bytes - 1 / THREAD_RATE) / pilot->threads;
	double table = task->kind == GF_TASK_PROBE ? (double)task->blocks->size / TABLE_RATE : 0;

	if (on_gpu < 1 / LINK_RATE)
		on_gpu = 1 / LINK_RATE;
	/* Even a GPU that proves useless must add less than a tenth to the run. */
	if (!progress->parallel || left * on_cpu < 10 * (OVERHEAD + table))
		return false;
	return left * (on_cpu - on_gpu) > OVERHEAD + table;
}

static void close_window(struct pilot *pilot, const struct gf_task *task, double rate)
{
	enum stage stage = pilot->stage;

	if (stage == WATCHING) {
		pilot->cpu_rate = rate;
		if (would_pay(pilot, task)) {
			pilot->stage = STARTING;
			pilot->has_starter = pthread_create(&pilot->starter, NULL, start_gpu, pilot) == 0;
		}
	} else if (stage == WARMING) {
		advance(pilot, WARMING, ON_TRIAL);
	} else if (stage == ON_TRIAL) {
		advance(pilot, ON_TRIAL, rate >= pilot->cpu_rate ? CHOSEN : GIVEN_UP);
	}
}

static void watch(struct pilot *pilot, const struct gf_task *task, uint32_t size, double seconds)
{
	double now = gf_seconds(), span = now - pilot->window_start;
	uint64_t done = pilot->progress->done;

	pilot->busy += seconds;
	pilot->bytes += size;
	/* Every worker has then had time to change over, and to grow its buffers. */
	if (pilot->stage != STARTING && (++pilot->reports < 4 * pilot->threads || span < WINDOW))
		return;
	if (pilot->window_start > 0 && done > pilot->done_at_start)
		close_window(pilot, task, (double)(done - pilot->done_at_start) / span);
	pilot->window_start = now;
	pilot->done_at_start = done;
	pilot->busy = pilot->bytes = pilot->reports = 0;
}

static struct gf_backend *gpu_in_use(struct pilot *pilot)
{
	enum stage stage = pilot->stage;

	return stage > STARTING && stage < GIVEN_UP ? pilot->gpu : NULL;
}

struct gf_backend *pilot_report(struct pilot *pilot, const struct gf_task *task, uint32_t size, double seconds)
{
	if (pilot->stage < CHOSEN && pthread_mutex_trylock(&pilot->lock) == 0) {
		if (!pilot->forced)
			watch(pilot, task, size, seconds);
		else if (pilot->stage == WATCHING && pilot->chunks_to_go-- <= 1)
			start_gpu(pilot);
		pthread_mutex_unlock(&pilot->lock);
	}
	return gpu_in_use(pilot);
}

void pilot_give_up(struct pilot *pilot)
{
	pilot->stage = GIVEN_UP;
}

struct pilot *pilot_open(unsigned threads, const struct gf_progress *progress, struct gf_error *err)
{
	const char *after = getenv("GFILTERS_GPU_AFTER");
	struct pilot *pilot = gf_alloc(1, sizeof *pilot, err);

	if (pilot)
		*pilot = (struct pilot){.progress = progress,
		    .threads = threads,
		    .forced = after && *after,
		    .chunks_to_go = after ? strtoull(after, NULL, 10) : 0,
		    .lock = PTHREAD_MUTEX_INITIALIZER};
	return pilot;
}

void pilot_close(struct pilot *pilot)
{
	if (pilot->has_starter)
		pthread_join(pilot->starter, NULL);
	if (pilot->gpu)
		pilot->gpu->close(pilot->gpu);
	free(pilot);
}
