#include "device/policy.h"

#include <glob.h>

#include "base/system.h"

/* In seconds, and bytes a second. These are estimates: scripts/gpu-bench measures them. */
#define WINDOW 0.1     /* over which a rate is taken */
#define START_TIME 1.0 /* for each card in the machine, until one can take a chunk */
#define OVERHEAD 0.3   /* that a GPU adds to a run, most of it at exit */
#define LINK_RATE 40e9 /* of all threads' chunks through a GPU */
#define TABLE_RATE 2e9 /* at which one thread checks a table and copies it for the GPU */
#define LEAST_PATIENCE 1.0

/* The shares of the CPU's time for the whole input that may go to a useless GPU, to a slow one and to a hang.
 */
#define OVERHEAD_SHARE 0.08
#define LOSS_SHARE 0.02
#define PATIENCE_SHARE 0.05
/* An old window counts for less, since the CPU slows down as its tables grow. */
#define FADING 0.98

static double larger(double a, double b)
{
	return a > b ? a : b;
}

bool gf_policy_note_cpu(struct gf_policy *policy, size_t size, double busy)
{
	double now = gf_seconds(), span = now - policy->window_start;
	bool is_first = policy->chunks++ == 0;

	policy->bytes += (double)size;
	policy->busy += busy;
	/* Chunks are committed in bursts, of up to one for each thread. */
	if (!is_first && (span < WINDOW || policy->chunks < 4 * policy->task->threads))
		return false;
	if (!is_first) {
		policy->cpu_rate = larger(policy->bytes / span, policy->cpu_rate * FADING);
		policy->spared = policy->busy / policy->bytes;
	}
	policy->window_start = now;
	policy->bytes = policy->busy = 0;
	policy->chunks = 1;
	return !is_first;
}

static double whole_time(const struct gf_policy *policy)
{
	return (double)policy->progress->total / policy->cpu_rate;
}

/* A GPU that is very slow would take too long over a window, so each chunk counts at once. */
bool gf_policy_note_gpu(struct gf_policy *policy, size_t size)
{
	double now = gf_seconds(), behind = now - policy->last_commit - (double)size / policy->cpu_rate;

	/* A burst of commits follows each pause, so a lead is kept for as long as a window. */
	policy->lost = larger(policy->lost + (policy->last_commit > 0 ? behind : 0), -WINDOW);
	policy->last_commit = now;
	return policy->lost < LOSS_SHARE * whole_time(policy) + WINDOW;
}

/* The seconds that a GPU would save from so many seconds on. Reading and writing stay as they are. */
static double saving_after(const struct gf_policy *policy, double delay)
{
	const struct gf_progress *progress = policy->progress;
	double left = (double)progress->total - (double)progress->done - delay * policy->cpu_rate;
	double on_cpu = 1 / policy->cpu_rate;
	double on_gpu = larger(on_cpu - policy->spared / policy->task->threads, 1 / LINK_RATE);

	return progress->parallel && left > 0 ? left * (on_cpu - on_gpu) : 0;
}

/* The driver starts every card, whichever is used. */
static double start_time(void)
{
	glob_t cards = {0};
	size_t count = glob("/dev/nvidia[0-9]*", GLOB_NOSORT, NULL, &cards) ? 1 : cards.gl_pathc;

	globfree(&cards);
	return START_TIME * (double)count;
}

bool gf_policy_should_start(const struct gf_policy *policy)
{
	const struct gf_task *task = policy->task;
	double table =
	    task->kind == GF_TASK_PROBE ? (double)task->blocks->size / TABLE_RATE / task->threads : 0;

	return OVERHEAD + table < OVERHEAD_SHARE * whole_time(policy) &&
	    saving_after(policy, START_TIME + table) > OVERHEAD + table &&
	    saving_after(policy, start_time() + table) > OVERHEAD + table;
}

/* The overhead is spent by now, but the card's totals have yet to be merged. */
bool gf_policy_should_switch(const struct gf_policy *policy)
{
	return saving_after(policy, 0) > WINDOW;
}

double gf_policy_patience(const struct gf_policy *policy)
{
	return larger(PATIENCE_SHARE * whole_time(policy), LEAST_PATIENCE);
}
