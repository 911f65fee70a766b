/* Decides when --device=auto starts the GPU, and whether it keeps it. Thread-safe. */
#pragma once

#include "base/progress.h"
#include "device/backend.h"

struct gf_policy;

/* Does not touch the driver. Returns NULL with err set. */
GF_MUST_USE struct gf_policy *gf_policy_open(
    unsigned threads, const struct gf_progress *, struct gf_error *err);
/* Waits for a start that is under way, and closes the GPU. */
void gf_policy_close(struct gf_policy *);

/* Tells of a chunk that a worker has processed. Returns the GPU if its next one should go there, or NULL. */
struct gf_backend *gf_policy_report(struct gf_policy *, const struct gf_task *, uint32_t size, double seconds);
/* The GPU, if it has been found to pay; or NULL. */
struct gf_backend *gf_policy_chosen(const struct gf_policy *);

enum gf_idle_reason { GF_NOT_WORTH_IT, GF_NO_GPU, GF_GPU_FAILED, GF_GPU_DISAGREED, GF_GPU_SLOWER };

/* The GPU is not used again. Returns false if it had been given up already. */
bool gf_policy_give_up(struct gf_policy *, enum gf_idle_reason);
/* The word for why it is not in use, or NULL. */
const char *gf_policy_reason(const struct gf_policy *);
