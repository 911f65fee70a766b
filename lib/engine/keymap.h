/*
 * The distinct keys of a pass, in order of first appearance: for builds, groups, counts and parts by value.
 *
 * It has one shard for each lane, so all threads add to it at once and each key still sees its rows in input
 * order. Its hash is seeded at random, so no input can crowd it, and no result depends on that hash.
 *
 * A key's record is the key's size as a varint, the key, and then whatever the command adds. A payload of fixed
 * size lies just before it. Records never move.
 */
#ifndef GF_ENGINE_KEYMAP_H
#define GF_ENGINE_KEYMAP_H

#include "base/bulk.h"
#include "engine/pass.h"
#include "engine/shards.h"

/* Starts as zeros. */
struct gf_keymap {
	struct gf_hasher hasher;
	unsigned lanes;
	size_t payload_size; /* a multiple of 8 */
	bool has_origins;    /* each payload starts with that of its key's first row */
	bool is_full;        /* a row with a new key gets no record, and no visit */
	struct gf_shard *shards;
	struct gf_buffer order; /* in bulk memory: every record */
	struct gf_arena arena;
};

/* One thread's side of a keymap. Starts as zeros. */
struct gf_keymap_hand {
	uint8_t **records; /* for each row of the batch */
	uint8_t *is_new;   /* for each row: it is the first with its key */
	struct gf_arena arena;
	struct gf_deal deal;
	struct gf_buffer record_memory, flag_memory, new_records;
};

#define GF_VISITED_AT_ONCE 256

struct gf_keymap_hooks {
	void *context;
	/*
	 * Both or neither: the most that a new key's row adds to its record, and writing it. NULL with err
	 * set.
	 */
	size_t (*extra_bound)(void *context, struct gf_step *, uint32_t row);
	uint8_t *(*put_extra)(
	    void *context, struct gf_step *, uint32_t row, uint8_t *out, struct gf_error *err);
	/* If not NULL, sees up to GF_VISITED_AT_ONCE rows of one lane in order, once they have records. */
	int (*visit)(void *context, struct gf_step *, unsigned lane, const uint32_t *rows, uint32_t count,
	    struct gf_error *err);
};

GF_MUST_USE int gf_keymap_open(struct gf_keymap *, unsigned lanes, size_t payload_size, struct gf_error *err);
/* Empties the map for a replay, under a new hash. */
GF_MUST_USE int gf_keymap_restart(struct gf_keymap *, struct gf_error *err);
/* Frees what finds keys, and keeps the records and their order. */
void gf_keymap_seal(struct gf_keymap *);
/* Accepts any state, and leaves a map with no keys, which can be restarted. */
void gf_keymap_free(struct gf_keymap *);

static inline struct gf_task gf_keymap_task(const struct gf_keymap *map, enum gf_reduction reduction)
{
	return (struct gf_task){
	    .kind = GF_TASK_KEYS, .wants_fields = true, .hasher = map->hasher, .reduction = reduction};
}

/* Finds or makes the record of every row of that task's batch. Passes through the map's lanes. */
GF_MUST_USE int gf_keymap_add_batch(struct gf_keymap *, struct gf_keymap_hand *, struct gf_step *,
    const struct gf_keymap_hooks *, struct gf_error *err);
/* Call in the commit that follows. */
GF_MUST_USE int gf_keymap_commit(struct gf_keymap *, struct gf_keymap_hand *, struct gf_error *err);
/* Leaves the thread's records with the map. One thread at a time. */
void gf_keymap_hand_close(struct gf_keymap *, struct gf_keymap_hand *);

/* Finds or makes one record, outside a pass. `extra` is copied into a new one. Returns NULL with err set. */
GF_MUST_USE uint8_t *gf_keymap_add(
    struct gf_keymap *, struct gf_text key, struct gf_text extra, struct gf_error *err);

static inline size_t gf_keymap_count(const struct gf_keymap *map)
{
	return map->order.size / sizeof(uint8_t *);
}

static inline uint8_t **gf_keymap_records(const struct gf_keymap *map)
{
	return (uint8_t **)map->order.data;
}

/* A number that puts the i-th key in order of first appearance, among the keys of all rounds. */
static inline uint64_t gf_keymap_first(const struct gf_keymap *map, size_t i)
{
	return map->has_origins ? gf_load64(gf_keymap_records(map)[i] - map->payload_size) : i;
}

static inline struct gf_text gf_record_key(const uint8_t *record)
{
	uint64_t size;
	const uint8_t *key = gf_get_varint(record, &size);

	return (struct gf_text){key, size};
}

static inline const uint8_t *gf_record_extra(const uint8_t *record)
{
	struct gf_text key = gf_record_key(record);

	return key.bytes + key.size;
}

/* The payload of a map that was opened with sizeof(type). It starts as zeros. */
#define gf_record_payload(record, type) ((type *)(record)-1)

/* For a visit to a batch that has weights, in a map whose payloads are counts. */
static inline void gf_keymap_add_weights(
    const struct gf_keymap_hand *hand, const struct gf_batch *batch, const uint32_t *rows, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		*gf_record_payload(hand->records[rows[i]], uint64_t) += batch->weights[rows[i]];
}

#endif
