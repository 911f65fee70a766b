/*
 * Most rows of a later file need not wait for the earlier ones: they miss the cutoff, or only add to a total.
 * Sifting takes those out of what is decoded ahead, so that files of any size decode side by side.
 */
#pragma once

#include "engine/pass.h"

/* Helps the reader to decode, and sifts if the pass allows it. The step must be between two chunks. */
GF_MUST_USE int gf_work_ahead(struct gf_step *, struct gf_error *err);
