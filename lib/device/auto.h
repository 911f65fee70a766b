/* --device=auto: the CPU back end, joined by a GPU when one is there and would pay. */
#pragma once

#include "base/progress.h"
#include "device/backend.h"

/* Owns `cpu` from here on, also when it fails. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *gf_auto_open(struct gf_backend *cpu, unsigned threads,
    const struct gf_progress *, void (*warn)(const char *), struct gf_error *err);
/* Why the GPU was not used or not kept, as one word; or NULL if it was, or for another back end. */
const char *gf_auto_reason(const struct gf_backend *);
