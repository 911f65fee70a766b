/*
 * The one thread that calls a GPU's driver. Any such call may hang, and nothing can interrupt it. So other
 * threads post jobs to this one, and wait for them with a limit.
 *
 * The thread holds a lock except while it is idle or inside the driver. Whoever has that lock can abandon it:
 * it then never runs our code again, so the memory of its jobs is their owners' once more. Thread-safe.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

struct gf_driver;

/* Set `start`, and `finish` if the job has a part that sleeps. It must not move until it has been awaited. */
struct gf_driver_job {
	/* Jobs start in the order of posting, and finish in that order whenever none is waiting to start. */
	void (*start)(struct gf_driver_job *);
	void (*finish)(struct gf_driver_job *);

	struct gf_driver_job *next;
	pthread_cond_t *waiter;
	bool is_done;
};

/*
 * pthread_create for a thread that takes only the signals that it causes, as do those that it starts. The main
 * thread can then hold the others back. Returns 0, or -1 with errno set.
 */
GF_MUST_USE int gf_start_quiet_thread(pthread_t *, void *(*run)(void *), void *argument);

/* Starts the thread. Returns NULL with err set. */
GF_MUST_USE struct gf_driver *gf_driver_open(struct gf_error *err);
/* No job may be under way. An abandoned one is left as it is. */
void gf_driver_close(struct gf_driver *);

void gf_driver_post(struct gf_driver *, struct gf_driver_job *);
/* Returns false if the thread is abandoned, which it is once one call has taken `patience` seconds, unless 0.
 */
GF_MUST_USE bool gf_driver_await(struct gf_driver *, struct gf_driver_job *, double patience);
void gf_driver_abandon(struct gf_driver *);

/* Whether any thread was abandoned. The process must then end by _exit, as CUDA's exit handlers would wait. */
bool gf_has_abandoned_driver(void);
bool gf_has_called_driver(void);

/* Go around every call to the driver. On any other thread they do nothing. */
void gf_driver_enter(void);
void gf_driver_leave(void);

#ifdef __cplusplus
}
#endif
