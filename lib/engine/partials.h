/*
 * One step's own table of keys that already have a record, each with a partial state. It fits the cache, and a
 * row that is found here needs no shard and waits for no other thread. A key enters only after the keymap has
 * seen it, so the keymap alone decides the order of first appearance.
 */
#pragma once

#include "engine/keymap.h"

/* Starts as zeros. */
struct gf_partials {
	uint8_t *entries; /* each a state and a key; the first matches no key */
	size_t entry_size;
	uint32_t count, capacity;
	uint16_t *slots; /* the numbers of entries */
	uint32_t slot_mask;
	struct gf_hasher hasher;
	unsigned idle_chunks; /* to come, since it has been of little use */
	struct gf_u32s hits, misses;
};

/* gf_keymap_add_rows for a whole batch. The aggregate can merge, or has no update. */
GF_MUST_USE int gf_add_through_partials(struct gf_partials *, struct gf_adding *, struct gf_error *err);
/* A pass's `settle`: adds the rows whose keys are here, since those have appeared before them. */
GF_MUST_USE int gf_settle_in_partials(struct gf_partials *, const struct gf_adding *, struct gf_error *err);
/* Gives the rows that have just updated a partial state their key's record in its place. */
void gf_restore_records(const struct gf_partials *, struct gf_found_keys *);
/* Adds each partial state to its record's, on the map's threads. No others may be at work. */
GF_MUST_USE int gf_merge_partials(const struct gf_partials *, const struct gf_aggregate *, void *context,
    struct gf_keymap *, struct gf_error *err);
void gf_partials_free(struct gf_partials *);
