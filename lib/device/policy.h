/* Times the chunks of one pass, and says whether a GPU would pay and whether it does. One thread at a time. */
#pragma once

#include "base/progress.h"
#include "device/backend.h"

/* Starts as zeros, but for its first two members. */
struct gf_policy {
	const struct gf_task *task;
	const struct gf_progress *progress;

	double window_start;
	double bytes, busy; /* of the chunks in this window */
	unsigned chunks;

	double cpu_rate; /* bytes a second, in the best of the recent windows */
	double spared;   /* the seconds of one thread, for each byte, that a GPU would take over */

	double last_commit; /* of a chunk of the GPU's, or 0 */
	double lost;        /* seconds by which the GPU has fallen behind the CPU's rate */
};

/* `busy` is the time that a GPU would have saved the chunk's thread. Returns whether that ends a window. */
bool gf_policy_note_cpu(struct gf_policy *, size_t size, double busy);
/* Returns false once the GPU has lost too much time. */
bool gf_policy_note_gpu(struct gf_policy *, size_t size);

/* Whether to start a GPU now; and whether to turn to one that is ready. Both need a window. */
bool gf_policy_should_start(const struct gf_policy *);
bool gf_policy_should_switch(const struct gf_policy *);
/* How long a GPU may then keep the run waiting, in seconds. */
double gf_policy_patience(const struct gf_policy *);
