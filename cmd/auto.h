/* --device=auto: the CPU back end, joined by a GPU when one is there and would pay. */
#ifndef GF_CMD_AUTO_H
#define GF_CMD_AUTO_H

#include "backend.h"
#include "base/progress.h"

/* Owns `cpu` from here on, also when it fails. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *auto_open(
    struct gf_backend *cpu, unsigned threads, const struct gf_progress *, struct gf_error *err);

#endif
