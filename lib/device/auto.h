/*
 * --device=auto. A pass starts on the CPU. If a GPU would pay, another thread starts one and checks it against
 * the CPU, and no chunk waits for that. The pass then gets the GPU's session, for as long as it is the faster.
 */
#pragma once

#include "base/progress.h"
#include "device/backend.h"

struct gf_auto;

struct gf_auto_options {
	struct gf_backend *cpu;
	void (*warn)(const char *);
	/* For tests: 0, or the number of chunks after which to wait for the GPU, whether it pays or not. */
	uint64_t forced_after;
	double patience; /* the seconds of any wait for it, or 0 to choose them */
};

/* What --device=cuda waits for one call to the driver, which may be compiling the kernels for a new card. */
#define GF_LONGEST_PATIENCE 300

/* Does not touch the driver. Returns NULL with err set. */
GF_MUST_USE struct gf_auto *gf_auto_open(struct gf_auto_options, struct gf_error *err);
void gf_auto_close(struct gf_auto *);

/* Go around a pass. The second comes after all workers are closed, and does not wait for a GPU to start. */
void gf_auto_begin(struct gf_auto *, const struct gf_task *, const struct gf_progress *);
void gf_auto_end(struct gf_auto *);

/* Tells of each chunk that is done, in order. `busy` is the time that a GPU would have saved its thread. */
void gf_auto_note(struct gf_auto *, const struct gf_chunk *, bool on_gpu, double busy);
/* The session for the next chunk, or NULL for the CPU's. Any thread. */
struct gf_session *gf_auto_session(const struct gf_auto *);

enum gf_idle_reason {
	GF_NOT_WORTH_IT,
	GF_NO_GPU,
	GF_GPU_UNBUILT,
	GF_GPU_LATE,
	GF_GPU_FAILED,
	GF_GPU_HUNG,
	GF_GPU_DISAGREED,
	GF_GPU_SLOWER,
};

/* The GPU is not used again. Any thread. */
void gf_auto_give_up(struct gf_auto *, enum gf_idle_reason);
/* The word for why the run ends on the CPU, or NULL. */
const char *gf_auto_reason(const struct gf_auto *);
