/*
 * A hash table of records, in order of first appearance, that all threads add to at once. Its hash is seeded at
 * random, so no input can crowd it, and no result depends on that hash.
 */
#pragma once

#include "base/bulk.h"
#include "engine/aggregate.h"
#include "engine/shards.h"

/* Starts as zeros. */
struct gf_keymap {
	struct gf_shards shards;
	struct gf_shard_table *tables;
	struct gf_hasher hasher;
	unsigned threads;
	size_t state_size;
	bool has_origins;  /* each state has that of its key's first row in front, which state_size counts */
	bool is_full;      /* a row with a new key gets no record, and no update */
	uint8_t **records; /* in bulk memory */
	size_t count, capacity;
	struct gf_arena arena;
};

/* What one step has found in a keymap. Starts as zeros. */
struct gf_found_keys {
	struct GF_ARRAY(uint8_t *) records, new_records; /* for each row of the batch; for each new key */
	struct GF_ARRAY(bool) is_new;                    /* for each row: it is the first with its key */
	struct gf_arena arena;
	size_t last_growth; /* of the arena, in one batch */
	struct gf_sharded_rows sorted;
};

GF_MUST_USE int gf_keymap_open(struct gf_keymap *, unsigned threads, size_t state_size, struct gf_error *err);
/* Empties the map for rows that were spilled, under a new hash. */
GF_MUST_USE int gf_keymap_restart(struct gf_keymap *, struct gf_error *err);
/* Frees what finds keys, and keeps the records and their order. */
void gf_keymap_seal(struct gf_keymap *);
/* Frees their order too, and leaves only the records. */
void gf_keymap_unlist(struct gf_keymap *);
/* Accepts any state, and leaves a map with no keys, which can be restarted. */
void gf_keymap_free(struct gf_keymap *);

/* Makes room for a batch of this many rows, none of which is new yet. */
GF_MUST_USE int gf_found_keys_reset(struct gf_found_keys *, uint32_t count, struct gf_error *err);

struct gf_adding {
	struct gf_keymap *map;
	struct gf_found_keys *found;
	struct gf_step *step;
	const struct gf_batch *batch; /* with keys, and their hashes as values */
	const struct gf_aggregate *aggregate;
	void *context;
};

/* Finds or makes the records of the listed rows, or of all for NULL, and updates them. */
GF_MUST_USE int gf_keymap_add_rows(
    struct gf_adding *, const uint32_t *rows, uint32_t count, struct gf_error *err);
/* Within the aggregate's `init`: where the state of the record starts. */
static inline uint8_t *gf_state_of_new_record(const struct gf_found_keys *found)
{
	return found->arena.next;
}

/* Call in the commit that follows. */
GF_MUST_USE int gf_keymap_commit(struct gf_keymap *, const struct gf_found_keys *, struct gf_error *err);
/* Leaves the step's records with the map. One thread at a time. */
void gf_found_keys_close(struct gf_keymap *, struct gf_found_keys *);

/* Finds or makes one record, outside a pass. `extra` is copied into a new one. Returns NULL with err set. */
GF_MUST_USE uint8_t *gf_keymap_add(
    struct gf_keymap *, struct gf_text key, struct gf_text extra, struct gf_error *err);
/* Fetches the bucket in which that will look for the key. */
void gf_keymap_prefetch(const struct gf_keymap *, struct gf_text key);

/* Lists a record that lies in the map's arena. It cannot be found, so no more keys may be added. */
GF_MUST_USE int gf_keymap_list(struct gf_keymap *, uint8_t *record, struct gf_error *err);

/* Adds all its keys to the set. */
void gf_keymap_mark(const struct gf_keymap *, const struct gf_key_marks *);

/* For a key that was added outside a pass to a map that has been restarted. */
static inline void gf_keymap_set_first(struct gf_keymap *map, size_t i, uint64_t origin)
{
	gf_store64(map->records[i] - map->state_size, origin);
}

/* A number that puts the i-th key in order of first appearance, among those that were spilled too. */
static inline uint64_t gf_keymap_first(const struct gf_keymap *map, size_t i)
{
	return map->has_origins ? gf_load64(map->records[i] - map->state_size) : i;
}
