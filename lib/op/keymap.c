#include "op/keymap.h"

#include <sys/auxv.h>

enum { FIRST_SLOTS = 64, FAST_GROWTH_SLOTS = 1 << 16, CACHED_SLOTS = 1 << 12, GROUP = 256, SLOTS_AHEAD = 16 };

/* The tag is the top of the hash, and places the slot, so growing reads no record. */
struct __attribute__((packed)) slot {
	uint32_t tag;
	uint8_t *record;
};

/* Linear probing. Each shard has a cache line to itself. */
struct gf_shard {
	struct slot *slots;
	size_t capacity, count;
	char padding[104];
};

int gf_keymap_open(struct gf_keymap *map, unsigned lanes, size_t payload_size, struct gf_error *err)
{
	/* The kernel gives every process 16 random bytes. */
	const uint8_t *random = (const uint8_t *)getauxval(AT_RANDOM); /* NOLINT(performance-no-int-to-ptr) */

	map->hasher = gf_hasher_for(gf_load64(random) ^ gf_load64(random + 8));
	map->lanes = lanes;
	map->payload_size = payload_size;
	map->shards = gf_alloc(lanes, sizeof *map->shards, err);
	return map->shards ? 0 : -1;
}

void gf_keymap_seal(struct gf_keymap *map)
{
	for (unsigned lane = 0; map->shards && lane < map->lanes; lane++)
		gf_bulk_free(map->shards[lane].slots);
	free(map->shards);
	map->shards = NULL;
}

void gf_keymap_free(struct gf_keymap *map)
{
	gf_keymap_seal(map);
	gf_bulk_free(map->order.data);
	gf_arena_free(&map->arena);
	*map = (struct gf_keymap){0};
}

static inline uint32_t tag_of(uint64_t hash)
{
	return (uint32_t)(hash >> 32);
}

static inline struct slot *home_of(const struct gf_shard *shard, uint32_t tag)
{
	return shard->slots + gf_scale((uint64_t)tag << 32, shard->capacity);
}

static inline struct slot *after(const struct gf_shard *shard, struct slot *slot)
{
	return slot + 1 == shard->slots + shard->capacity ? shard->slots : slot + 1;
}

/* Makes sure that `more` keys can be added. */
static int make_room(struct gf_shard *shard, size_t more, struct gf_error *err)
{
	struct gf_shard grown = {
	    .capacity = shard->capacity ? shard->capacity : FIRST_SLOTS, .count = shard->count};

	/* A small shard stays sparse: it costs nothing, and nearly every key is then in its home slot. */
	while ((shard->count + more) * 10 > grown.capacity * (grown.capacity < CACHED_SLOTS ? 2 : 7))
		grown.capacity *= grown.capacity < FAST_GROWTH_SLOTS ? 4 : 2;
	if (grown.capacity == shard->capacity)
		return 0;
	if (!(grown.slots = gf_bulk_alloc(grown.capacity, sizeof *grown.slots, err)))
		return -1;
	for (const struct slot *old = shard->slots; old && old < shard->slots + shard->capacity; old++) {
		if (!old->record)
			continue;
		struct slot *slot = home_of(&grown, old->tag);

		while (slot->record)
			slot = after(&grown, slot);
		*slot = *old;
	}
	gf_bulk_free(shard->slots);
	*shard = grown;
	return 0;
}

static inline bool has_key(const uint8_t *record, struct gf_text key)
{
	struct gf_text stored = gf_record_key(record);

	return stored.size == key.size && gf_same_bytes(stored.bytes, key.bytes, key.size);
}

/* The first slot from here on that is empty or has the tag. */
static inline struct slot *next_candidate(const struct gf_shard *shard, struct slot *slot, uint32_t tag)
{
	while ((slot->tag != tag) & (slot->record != NULL))
		slot = after(shard, slot);
	return slot;
}

/* The key's slot, or the empty one where it belongs. No slot before `slot` is either. */
static inline struct slot *find_from(
    const struct gf_shard *shard, struct slot *slot, uint32_t tag, struct gf_text key)
{
	while (slot->record && (slot->tag != tag || !has_key(slot->record, key)))
		slot = after(shard, slot);
	return slot;
}

/* Starts a record in the arena, which has not been taken yet. Returns where its extra bytes go, or NULL. */
static inline uint8_t *start_record(const struct gf_keymap *map, struct gf_arena *arena, struct gf_text key,
    size_t extra_bound, struct gf_error *err)
{
	uint8_t *out =
	    gf_arena_room(arena, map->payload_size + GF_VARINT_MAX + key.size + extra_bound + 8, err);

	/* The payload is zeroed here since earlier copies have left junk behind them. */
	for (size_t at = 0; out && at < map->payload_size; at += 8)
		gf_store64(out + at, 0);
	return out ? gf_copy_loosely(gf_put_varint(out + map->payload_size, key.size), key.bytes, key.size)
	           : NULL;
}

static inline uint8_t *finish_record(const struct gf_keymap *map, struct gf_arena *arena, const uint8_t *end)
{
	uint8_t *record = arena->next + map->payload_size;

	gf_arena_take(arena, end + (map->payload_size ? -(uintptr_t)end % 8 : 0));
	return record;
}

struct adding {
	struct gf_keymap *map;
	struct gf_keymap_hand *hand;
	struct gf_step *step;
	const struct gf_keymap_hooks *hooks;
	struct gf_error *err;
};

static uint8_t *new_record(const struct adding *job, uint32_t row, struct gf_text key)
{
	const struct gf_keymap_hooks *hooks = job->hooks;
	size_t bound = hooks->extra_bound ? hooks->extra_bound(hooks->context, job->step, row) : 0;
	uint8_t *end = start_record(job->map, &job->hand->arena, key, bound, job->err);

	if (end && hooks->put_extra)
		end = hooks->put_extra(hooks->context, job->step, row, end, job->err);
	job->hand->is_new[row] = true;
	return end ? finish_record(job->map, &job->hand->arena, end) : NULL;
}

/* First all the slots and then all the records, so that their cache misses overlap. */
static int add_group(const struct adding *job, struct gf_shard *shard, const uint32_t *rows, uint32_t count)
{
	const uint64_t *hashes = job->step->batch.values;
	const struct gf_shard view = {shard->slots, shard->capacity, 0, {0}};
	uint8_t **records = job->hand->records;
	struct slot *candidates[GROUP];

	for (uint32_t i = 0; i < count && i < SLOTS_AHEAD; i++)
		__builtin_prefetch(home_of(&view, tag_of(hashes[rows[i]])));
	for (uint32_t i = 0; i < count; i++) {
		uint32_t tag = tag_of(hashes[rows[i]]);

		if (view.capacity > CACHED_SLOTS && i + SLOTS_AHEAD < count) {
			const struct slot *ahead = home_of(&view, tag_of(hashes[rows[i + SLOTS_AHEAD]]));

			__builtin_prefetch(ahead);
			__builtin_prefetch(ahead + 2);
		}
		candidates[i] = next_candidate(&view, home_of(&view, tag), tag);
		const uint8_t *record =
		    candidates[i]->record ? candidates[i]->record : (const uint8_t *)candidates[i];

		__builtin_prefetch(record - 8);
		__builtin_prefetch(record + 16);
	}
	for (uint32_t i = 0; i < count; i++) {
		uint32_t row = rows[i], tag = tag_of(hashes[row]);
		struct gf_text key = gf_step_key(job->step, row);
		struct slot *slot = find_from(&view, candidates[i], tag, key);

		if (!slot->record) {
			if (!(slot->record = new_record(job, row, key)))
				return -1;
			slot->tag = tag;
			shard->count++;
		}
		records[row] = slot->record;
	}
	return 0;
}

static int add_lane(const struct adding *job, unsigned lane)
{
	const struct gf_deal *deal = &job->hand->deal;
	struct gf_shard *shard = &job->map->shards[lane];

	for (uint32_t at = deal->starts[lane], count; at < deal->starts[lane + 1]; at += count) {
		count = deal->starts[lane + 1] - at < GROUP ? deal->starts[lane + 1] - at : GROUP;
		if (make_room(shard, count, job->err) || add_group(job, shard, deal->rows + at, count) ||
		    (job->hooks->visit &&
		        job->hooks->visit(
		            job->hooks->context, job->step, lane, deal->rows + at, count, job->err)))
			return -1;
	}
	return 0;
}

static int list_new_records(struct gf_keymap_hand *hand, uint32_t count, struct gf_error *err)
{
	uint8_t **listed = gf_buffer_array(&hand->new_records, (size_t)count + 1, sizeof *listed, err);
	const uint8_t *is_new = hand->is_new, *first = memchr(is_new, true, count);
	size_t found = 0;

	if (!listed)
		return -1;
	for (size_t row = first ? (size_t)(first - is_new) : count; row < count; row++) {
		listed[found] = hand->records[row];
		found += is_new[row];
	}
	hand->new_records.size = found * sizeof *listed;
	return 0;
}

int gf_keymap_add_batch(struct gf_keymap *map, struct gf_keymap_hand *hand, struct gf_step *step,
    const struct gf_keymap_hooks *hooks, struct gf_error *err)
{
	const struct adding job = {map, hand, step, hooks, err};
	uint32_t count = step->batch.count;

	hand->records = gf_buffer_array(&hand->record_memory, count, sizeof *hand->records, err);
	hand->is_new = gf_buffer_array(&hand->flag_memory, count, 1, err);
	if (!hand->records || !hand->is_new ||
	    gf_deal_rows(&hand->deal, step->batch.values, count, map->lanes, err))
		return -1;
	memset(hand->is_new, false, count);
	for (unsigned lane = 0; lane < map->lanes; lane++) {
		if (gf_lane_enter(step->ticket) || add_lane(&job, lane))
			return -1;
		gf_lane_leave(step->ticket);
	}
	return list_new_records(hand, count, err);
}

static int append_to_order(struct gf_keymap *map, const void *records, size_t size, struct gf_error *err)
{
	if (gf_bulk_reserve(&map->order, size, err))
		return -1;
	memcpy(map->order.data + map->order.size, records, size);
	map->order.size += size;
	return 0;
}

int gf_keymap_commit(struct gf_keymap *map, struct gf_keymap_hand *hand, struct gf_error *err)
{
	return append_to_order(map, hand->new_records.data, hand->new_records.size, err);
}

void gf_keymap_hand_close(struct gf_keymap *map, struct gf_keymap_hand *hand)
{
	gf_arena_adopt(&map->arena, &hand->arena);
	gf_buffer_free(&hand->deal.memory);
	gf_buffer_free(&hand->record_memory);
	gf_buffer_free(&hand->flag_memory);
	gf_buffer_free(&hand->new_records);
}

uint8_t *gf_keymap_add(struct gf_keymap *map, struct gf_text key, struct gf_text extra, struct gf_error *err)
{
	uint64_t hash = gf_hash(map->hasher, key.bytes, key.size);
	struct gf_shard *shard = &map->shards[hash & (map->lanes - 1)];

	if (make_room(shard, 1, err))
		return NULL;
	struct slot *slot = find_from(shard, home_of(shard, tag_of(hash)), tag_of(hash), key);

	if (slot->record)
		return slot->record;
	uint8_t *end = start_record(map, &map->arena, key, extra.size, err);

	if (!end)
		return NULL;
	if (extra.size)
		memcpy(end, extra.bytes, extra.size);
	uint8_t *record = finish_record(map, &map->arena, end + extra.size);

	*slot = (struct slot){tag_of(hash), record};
	shard->count++;
	return append_to_order(map, &record, sizeof record, err) ? NULL : record;
}
