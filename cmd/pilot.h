/* Decides when --device=auto starts the GPU, and whether it keeps it. Thread-safe. */
#ifndef GF_CMD_PILOT_H
#define GF_CMD_PILOT_H

#include "backend.h"
#include "base/progress.h"

struct pilot;

/* Does not touch the driver. Returns NULL with err set. */
GF_MUST_USE struct pilot *pilot_open(unsigned threads, const struct gf_progress *, struct gf_error *err);
/* Waits for a start that is under way, and closes the GPU. */
void pilot_close(struct pilot *);

/* Tells of a chunk that a worker has processed. Returns the GPU if its next one should go there, or NULL. */
struct gf_backend *pilot_report(struct pilot *, const struct gf_task *, uint32_t size, double seconds);
/* The GPU has failed, and is not used again. */
void pilot_give_up(struct pilot *);

#endif
