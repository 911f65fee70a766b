#include "device/policy.h"

#include <pthread.h>

#include "base/buffer.h"
#include "base/system.h"
#include "device/cuda.h"

/* In seconds, and bytes a second. These are estimates: scripts/gpu-bench measures them. */
#define WINDOW 0.1       /* over which a rate is taken */
#define START_TIME 0.6   /* until a GPU takes its first chunk */
#define OVERHEAD 0.4     /* that it adds to a run: for pinning, and at exit */
#define LINK_RATE 25e9   /* of all threads' chunks through a GPU */
#define TABLE_RATE 3e9   /* at which one thread checks a table and copies it there */
#define THREAD_RATE 80e9 /* at which one thread queues its chunks' work, which it need not wait for */
/* Printing a chunk takes the CPU about as long again as its back end does, and the GPU does both. */
#define WITH_PRINTING 2

enum stage {
	WATCHING,
	STARTING,
	WARMING, /* workers are changing over, so the rate means nothing yet */
	ON_TRIAL,
	CHOSEN,
	GIVEN_UP,
};

struct gf_policy {
	const struct gf_progress *progress;
	unsigned threads;
	/* From GFILTERS_GPU_AFTER: the GPU takes over after this many chunks, whether it pays or not. */
	bool forced;
	uint64_t chunks_to_go;

	_Atomic enum stage stage;
	_Atomic enum gf_idle_reason reason;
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

static void advance(struct gf_policy *policy, enum stage from, enum stage to)
{
	atomic_compare_exchange_strong(&policy->stage, &from, to);
}

static void *start_gpu(void *argument)
{
	struct gf_policy *policy = argument;
	struct gf_error ignored = {0};

	policy->gpu = gf_cuda_open(0, &ignored);
	if (policy->gpu)
		policy->stage = policy->forced ? CHOSEN : WARMING;
	else
		gf_policy_give_up(policy, GF_NO_GPU);
	return NULL;
}

/* A GPU takes over only the time that threads spend in the back end: reading and writing stay as they are. */
static bool would_pay(const struct gf_policy *policy, const struct gf_task *task)
{
	const struct gf_progress *progress = policy->progress;
	double left = (double)progress->total - (double)progress->done - START_TIME * policy->cpu_rate;
	double on_cpu = 1 / policy->cpu_rate;
	double spared = policy->busy / policy->bytes * (task->printing.method ? WITH_PRINTING : 1);
	double on_gpu = on_cpu - (spared - 1 / THREAD_RATE) / policy->threads;
	double table = task->kind == GF_TASK_PROBE
	    ? (double)task->blocks->size / (TABLE_RATE * (policy->threads < 8 ? policy->threads : 8))
	    : 0;

	if (on_gpu < 1 / LINK_RATE)
		on_gpu = 1 / LINK_RATE;
	/* Even a GPU that proves useless must add less than a tenth to the run. */
	if (!progress->parallel || left * on_cpu < 10 * (OVERHEAD + table))
		return false;
	return left * (on_cpu - on_gpu) > OVERHEAD + table;
}

static void close_window(struct gf_policy *policy, const struct gf_task *task, double rate)
{
	enum stage stage = policy->stage;

	if (stage == WATCHING) {
		policy->cpu_rate = rate;
		if (would_pay(policy, task)) {
			policy->stage = STARTING;
			policy->has_starter = pthread_create(&policy->starter, NULL, start_gpu, policy) == 0;
		}
	} else if (stage == WARMING) {
		advance(policy, WARMING, ON_TRIAL);
	} else if (stage == ON_TRIAL && rate >= policy->cpu_rate) {
		advance(policy, ON_TRIAL, CHOSEN);
	} else if (stage == ON_TRIAL) {
		gf_policy_give_up(policy, GF_GPU_SLOWER);
	}
}

static void watch(struct gf_policy *policy, const struct gf_task *task, uint32_t size, double seconds)
{
	double now = gf_seconds(), span = now - policy->window_start;
	uint64_t done = policy->progress->done;

	policy->busy += seconds;
	policy->bytes += size;
	/* Every worker has then had time to change over, and to grow its buffers. */
	if (policy->stage != STARTING && (++policy->reports < 4 * policy->threads || span < WINDOW))
		return;
	if (policy->window_start > 0 && done > policy->done_at_start)
		close_window(policy, task, (double)(done - policy->done_at_start) / span);
	policy->window_start = now;
	policy->done_at_start = done;
	policy->busy = policy->bytes = policy->reports = 0;
}

static struct gf_backend *gpu_in_use(struct gf_policy *policy)
{
	enum stage stage = policy->stage;

	return stage > STARTING && stage < GIVEN_UP ? policy->gpu : NULL;
}

struct gf_backend *gf_policy_report(
    struct gf_policy *policy, const struct gf_task *task, uint32_t size, double seconds)
{
	if (policy->stage < CHOSEN && pthread_mutex_trylock(&policy->lock) == 0) {
		if (!policy->forced)
			watch(policy, task, size, seconds);
		else if (policy->stage == WATCHING && policy->chunks_to_go-- <= 1)
			start_gpu(policy);
		pthread_mutex_unlock(&policy->lock);
	}
	return gpu_in_use(policy);
}

struct gf_backend *gf_policy_chosen(const struct gf_policy *policy)
{
	return policy->stage == CHOSEN ? policy->gpu : NULL;
}

bool gf_policy_give_up(struct gf_policy *policy, enum gf_idle_reason reason)
{
	bool is_first = atomic_exchange(&policy->stage, GIVEN_UP) != GIVEN_UP;

	if (is_first)
		policy->reason = reason;
	return is_first;
}

const char *gf_policy_reason(const struct gf_policy *policy)
{
	static const char *const words[] = {"no-gain", "absent", "failed", "mismatch", "slower"};
	enum stage stage = policy->stage;

	return stage > STARTING && stage < GIVEN_UP ? NULL : words[policy->reason];
}

struct gf_policy *gf_policy_open(unsigned threads, const struct gf_progress *progress, struct gf_error *err)
{
	const char *after = getenv("GFILTERS_GPU_AFTER");
	struct gf_policy *policy = gf_alloc(1, sizeof *policy, err);

	if (policy)
		*policy = (struct gf_policy){.progress = progress,
		    .threads = threads,
		    .forced = after && *after,
		    .chunks_to_go = after ? strtoull(after, NULL, 10) : 0,
		    .lock = PTHREAD_MUTEX_INITIALIZER};
	return policy;
}

void gf_policy_close(struct gf_policy *policy)
{
	if (policy->has_starter)
		pthread_join(policy->starter, NULL);
	if (policy->gpu)
		policy->gpu->close(policy->gpu);
	free(policy);
}
