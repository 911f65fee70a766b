/*
 * The host's side of a group-by whose keys a GPU keeps (device/totalling.h).
 *
 * Meanwhile the group-by's own map stays as it was, and rows that the GPU hands back go to a second one. At the
 * end both sets of keys are merged into the first, in order of first appearance. If the GPU has lost its keys,
 * the second map is dropped too, and the chunks are read again.
 */
#pragma once

#include "engine/keymap.h"

/* Set the first three members. The rest start as zeros. */
struct gf_kept_keys {
	struct gf_keymap *map;
	const struct gf_aggregate *aggregate;
	void *context; /* the aggregate's */

	struct gf_keymap handed_back;
	struct gf_aggregate noting; /* adds to that, and notes each key's first position */
	uint32_t on_gpu;
};

GF_MUST_USE int gf_kept_open(struct gf_kept_keys *, struct gf_error *err);
/* Accepts any state. */
void gf_kept_close(struct gf_kept_keys *);

/* The work and the commit for a step that the GPU has totalled. Its `found` has been reset. */
GF_MUST_USE int gf_kept_add_rows(struct gf_kept_keys *, struct gf_step *, struct gf_error *err);
GF_MUST_USE int gf_kept_commit(struct gf_kept_keys *, const struct gf_step *, struct gf_error *err);

/*
 * Call once, while no other thread uses the maps. If no row is to follow, keys that cannot be among the best
 * may be left out. Returns 0, -1, or 1 with err set if the GPU has failed and the map is as it was.
 */
GF_MUST_USE int gf_kept_merge(struct gf_kept_keys *, struct gf_session *, bool is_final, struct gf_error *err);
