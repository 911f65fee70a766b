#include "device/driver.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

#include "base/buffer.h"

/* Patience is counted in ticks and not by the clock, so that a process that was stopped finds no hang. */
enum { TICKS_OF_PATIENCE = 16, SECOND = 1000000000 };

struct queue {
	struct gf_driver_job *first, *last;
};

struct gf_driver {
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	pthread_t thread;
	struct queue posted, started;
	struct gf_driver_job *running; /* or NULL */
	uint64_t calls;                /* counts entering and leaving the driver, so it is odd inside */
	bool is_closing, is_abandoned;
};

static _Thread_local struct gf_driver *own;
static _Atomic bool has_called, has_abandoned;

static void push(struct queue *queue, struct gf_driver_job *job)
{
	job->next = NULL;
	*(queue->first ? &queue->last->next : &queue->first) = job;
	queue->last = job;
}

static struct gf_driver_job *pop(struct queue *queue)
{
	struct gf_driver_job *job = queue->first;

	queue->first = job->next;
	return job;
}

static void wake_waiter(const struct gf_driver_job *job)
{
	if (job && job->waiter)
		pthread_cond_signal(job->waiter);
}

static void run_next(struct gf_driver *driver)
{
	bool starts = driver->posted.first;
	struct gf_driver_job *job = driver->running = pop(starts ? &driver->posted : &driver->started);

	(starts ? job->start : job->finish)(job);
	driver->running = NULL;
	if (starts && job->finish) {
		push(&driver->started, job);
		return;
	}
	job->is_done = true;
	wake_waiter(job);
}

static void *serve(void *argument)
{
	struct gf_driver *driver = own = argument;

	pthread_mutex_lock(&driver->lock);
	while (!driver->is_closing) {
		if (!driver->is_abandoned && (driver->posted.first || driver->started.first))
			run_next(driver);
		else
			pthread_cond_wait(&driver->has_work, &driver->lock);
	}
	pthread_mutex_unlock(&driver->lock);
	return NULL;
}

void gf_driver_enter(void)
{
	if (!own)
		return;
	has_called = true;
	own->calls++;
	pthread_mutex_unlock(&own->lock);
}

void gf_driver_leave(void)
{
	if (!own)
		return;
	pthread_mutex_lock(&own->lock);
	own->calls++;
	while (own->is_abandoned)
		pthread_cond_wait(&own->has_work, &own->lock);
}

int gf_start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	static const int own_faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGXFSZ};
	sigset_t blocked, usual;

	sigfillset(&blocked);
	for (size_t i = 0; i < sizeof own_faults / sizeof *own_faults; i++)
		sigdelset(&blocked, own_faults[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &usual);
	errno = pthread_create(thread, NULL, run, argument);
	int failed = errno ? -1 : 0;

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return failed;
}

struct gf_driver *gf_driver_open(struct gf_error *err)
{
	struct gf_driver *driver = gf_alloc(1, sizeof *driver, err);

	if (!driver)
		return NULL;
	*driver = (struct gf_driver){.lock = PTHREAD_MUTEX_INITIALIZER, .has_work = PTHREAD_COND_INITIALIZER};
	if (gf_start_quiet_thread(&driver->thread, serve, driver) == 0)
		return driver;
	gf_fail_errno(err, "cannot start a thread for the GPU");
	free(driver);
	return NULL;
}

void gf_driver_close(struct gf_driver *driver)
{
	pthread_mutex_lock(&driver->lock);
	bool closes = driver->is_closing = !driver->is_abandoned;

	pthread_cond_signal(&driver->has_work);
	pthread_mutex_unlock(&driver->lock);
	if (!closes)
		return;
	pthread_join(driver->thread, NULL);
	free(driver);
}

void gf_driver_post(struct gf_driver *driver, struct gf_driver_job *job)
{
	job->is_done = false;
	job->waiter = NULL;
	pthread_mutex_lock(&driver->lock);
	if (!driver->is_abandoned)
		push(&driver->posted, job);
	pthread_mutex_unlock(&driver->lock);
	pthread_cond_signal(&driver->has_work);
}

/* With the lock. Only the first call may look at the jobs, since their owners then free them. */
static void abandon(struct gf_driver *driver)
{
	if (driver->is_abandoned)
		return;
	has_abandoned = driver->is_abandoned = true;
	wake_waiter(driver->running);
	for (const struct gf_driver_job *job = driver->posted.first; job; job = job->next)
		wake_waiter(job);
	for (const struct gf_driver_job *job = driver->started.first; job; job = job->next)
		wake_waiter(job);
}

/* Returns whether the thread has been inside one call for the whole of this tick. */
static bool is_stuck_for(struct gf_driver *driver, pthread_cond_t *woken, double seconds)
{
	uint64_t calls = driver->calls;
	struct timespec end;

	clock_gettime(CLOCK_REALTIME, &end);
	int64_t nanoseconds = end.tv_nsec + (int64_t)(seconds * SECOND);

	end = (struct timespec){end.tv_sec + nanoseconds / SECOND, nanoseconds % SECOND};
	return pthread_cond_timedwait(woken, &driver->lock, &end) == ETIMEDOUT && calls == driver->calls &&
	    calls % 2;
}

bool gf_driver_await(struct gf_driver *driver, struct gf_driver_job *job, double patience)
{
	pthread_cond_t woken = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&driver->lock);
	job->waiter = &woken;
	for (int stuck_ticks = 0; !job->is_done && !driver->is_abandoned;) {
		if (patience <= 0)
			pthread_cond_wait(&woken, &driver->lock);
		else if (!is_stuck_for(driver, &woken, patience / TICKS_OF_PATIENCE))
			stuck_ticks = 0;
		else if (++stuck_ticks == TICKS_OF_PATIENCE)
			abandon(driver);
	}
	job->waiter = NULL;
	bool is_done = job->is_done;

	pthread_mutex_unlock(&driver->lock);
	pthread_cond_destroy(&woken);
	return is_done;
}

void gf_driver_abandon(struct gf_driver *driver)
{
	pthread_mutex_lock(&driver->lock);
	abandon(driver);
	pthread_mutex_unlock(&driver->lock);
}

bool gf_has_called_driver(void)
{
	return has_called;
}

bool gf_has_abandoned_driver(void)
{
	return has_abandoned;
}
