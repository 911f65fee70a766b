/*
 * The CUDA back end for many threads. It passes their calls to the driver's thread, and fails them if the card
 * hangs. Once one has failed, so do all later ones: the chunks that succeed come before all that do not.
 */
#pragma once

#include "device/cuda.h"

/* Does not touch the driver. `patience` is as for gf_driver_await. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *gf_guard_open(double patience, struct gf_error *err);
/* Only while no other thread uses it. */
void gf_guard_set_patience(struct gf_backend *, double patience);

/* gf_cuda_list and gf_cuda_open, the second of which must succeed before any other use. It may be tried again.
 */
GF_MUST_USE int gf_guard_list(struct gf_backend *, struct gf_cards *, struct gf_error *err);
GF_MUST_USE int gf_guard_start(struct gf_backend *, int device, struct gf_error *err);

/* Fails the calls that are under way, without waiting for the driver. */
void gf_guard_abandon(struct gf_backend *);
