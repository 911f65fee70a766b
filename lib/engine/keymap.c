#include "engine/keymap.h"

#include <sys/auxv.h>

#include "base/prefetch.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BUCKET_KEYS = 6, FIRST_BUCKETS = 4, FAST_GROWTH_BUCKETS = 1 << 13, CACHED_BUCKETS = 1 << 10 };

/*
 * One cache line. A tag is the top of a key's hash and places it, so growing reads no record. Addresses have 48
 * bits. The keys of a full bucket go on in the next.
 */
struct bucket {
	uint32_t tags[BUCKET_KEYS];
	uint32_t low_addresses[BUCKET_KEYS];
	uint16_t high_addresses[BUCKET_KEYS];
	uint32_t count;
};

struct buckets {
	struct bucket *first;
	size_t count;
};

/* Padded, so that no two share a cache line. */
struct gf_shard {
	struct buckets buckets;
	size_t keys;
	char padding[104];
};

int gf_keymap_open(struct gf_keymap *map, unsigned lanes, size_t payload_size, struct gf_error *err)
{
	/* The kernel gives every process 16 random bytes. */
	const uint8_t *random = (const uint8_t *)getauxval(AT_RANDOM);

	map->hasher = gf_hasher_for(gf_load64(random) ^ gf_load64(random + 8));
	map->lanes = lanes;
	map->payload_size = payload_size;
	map->shards = gf_alloc(lanes, sizeof *map->shards, err);
	return map->shards ? 0 : -1;
}

int gf_keymap_restart(struct gf_keymap *map, struct gf_error *err)
{
	gf_keymap_free(map);
	map->hasher = gf_hasher_for(map->hasher.start);
	map->payload_size += map->has_origins ? 0 : sizeof(uint64_t);
	map->has_origins = true;
	map->is_full = false;
	map->shards = gf_alloc(map->lanes, sizeof *map->shards, err);
	return map->shards ? 0 : -1;
}

void gf_keymap_seal(struct gf_keymap *map)
{
	for (unsigned lane = 0; map->shards && lane < map->lanes; lane++)
		gf_bulk_free(map->shards[lane].buckets.first);
	free(map->shards);
	map->shards = NULL;
}

void gf_keymap_free(struct gf_keymap *map)
{
	gf_keymap_seal(map);
	gf_bulk_free(map->order.data);
	map->order = (struct gf_buffer){0};
	gf_arena_free(&map->arena);
}

static inline uint32_t tag_of(uint64_t hash)
{
	return (uint32_t)(hash >> 32);
}

static inline struct bucket *home_of(struct buckets buckets, uint32_t tag)
{
	return buckets.first + gf_scale((uint64_t)tag << 32, buckets.count);
}

static inline struct bucket *after(struct buckets buckets, struct bucket *bucket)
{
	return bucket + 1 == buckets.first + buckets.count ? buckets.first : bucket + 1;
}

static inline uint8_t *record_at(const struct bucket *bucket, unsigned place)
{
	uintptr_t address = (uintptr_t)bucket->high_addresses[place] << 32 | bucket->low_addresses[place];

	return (uint8_t *)address;
}

/* A bit for each of the bucket's keys that has the tag. */
static inline unsigned places_with(const struct bucket *bucket, uint32_t tag)
{
	unsigned found = 0;
#ifdef __SSE2__
	for (int half = 0; half < 2; half++) {
		__m128i same =
		    _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)bucket + half), _mm_set1_epi32((int)tag));

		found |= (unsigned)_mm_movemask_ps(_mm_castsi128_ps(same)) << 4 * half;
	}
#else
	for (unsigned place = 0; place < BUCKET_KEYS; place++)
		found |= (unsigned)(bucket->tags[place] == tag) << place;
#endif
	return found & ((1u << bucket->count) - 1);
}

static inline void insert(struct buckets buckets, uint32_t tag, const uint8_t *record)
{
	struct bucket *bucket = home_of(buckets, tag);

	while (bucket->count == BUCKET_KEYS)
		bucket = after(buckets, bucket);
	bucket->tags[bucket->count] = tag;
	bucket->low_addresses[bucket->count] = (uint32_t)(uintptr_t)record;
	bucket->high_addresses[bucket->count++] = (uint16_t)((uintptr_t)record >> 32);
}

/* Makes sure that one more key can be added. */
static int make_room(struct gf_shard *shard, struct gf_error *err)
{
	struct buckets old = shard->buckets,
	               grown = {NULL, old.count * (old.count < FAST_GROWTH_BUCKETS ? 4 : 2)};

	if (GF_LIKELY(shard->keys * 4 < old.count * BUCKET_KEYS * 3))
		return 0;
	grown.count = grown.count ? grown.count : FIRST_BUCKETS;
	if (!(grown.first = gf_bulk_alloc(grown.count, sizeof *grown.first, err)))
		return -1;
	for (size_t i = 0; i < old.count; i++)
		for (unsigned place = 0; place < old.first[i].count; place++)
			insert(grown, old.first[i].tags[place], record_at(&old.first[i], place));
	gf_bulk_free(old.first);
	shard->buckets = grown;
	return 0;
}

static inline bool has_key(const uint8_t *record, struct gf_text key)
{
	struct gf_text stored = gf_record_key(record);

	return stored.size == key.size && gf_same_bytes(stored.bytes, key.bytes, key.size);
}

GF_HD uint8_t *find(struct buckets buckets, uint32_t tag, struct gf_text key)
{
	for (struct bucket *bucket = home_of(buckets, tag);; bucket = after(buckets, bucket)) {
		for (unsigned places = places_with(bucket, tag); places; places &= places - 1)
			if (GF_LIKELY(has_key(record_at(bucket, gf_lowest_bit(places)), key)))
				return record_at(bucket, gf_lowest_bit(places));
		if (bucket->count < BUCKET_KEYS)
			return NULL;
	}
}

/* Fetches what find() will need after the home bucket: the likely record, or else the next bucket. It has no
 * branch. */
GF_HD void fetch_candidate(struct buckets buckets, size_t payload_size, uint32_t tag)
{
	const struct bucket *bucket = home_of(buckets, tag);
	unsigned places = places_with(bucket, tag);
	const uint8_t *choices[] = {(const uint8_t *)(bucket + (bucket->count == BUCKET_KEYS)),
	    record_at(bucket, gf_lowest_bit(places | 1u << (BUCKET_KEYS - 1)))};

	__builtin_prefetch(choices[places != 0] - payload_size);
	__builtin_prefetch(choices[places != 0] + 16);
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
	if (end && job->map->has_origins)
		gf_store64(job->hand->arena.next, job->step->origins[row]);
	job->hand->is_new[row] = true;
	return end ? finish_record(job->map, &job->hand->arena, end) : NULL;
}

static uint8_t *add_key(const struct adding *job, struct gf_shard *shard, uint32_t row, struct gf_text key)
{
	uint8_t *record = make_room(shard, job->err) ? NULL : new_record(job, row, key);

	if (record) {
		insert(shard->buckets, tag_of(job->step->batch.values[row]), record);
		shard->keys++;
	}
	return record;
}

/* Buckets are fetched two leads ahead and records one, as far as the `fetchable` rows go. */
GF_HD int add_rows(
    const struct adding *job, struct gf_shard *shard, const uint32_t *rows, uint32_t count, uint32_t fetchable)
{
	const struct gf_chunk chunk = *job->step->chunk;
	const struct gf_batch batch = job->step->batch;
	struct buckets buckets = shard->buckets;
	uint8_t **records = job->hand->records;
	size_t payload_size = job->map->payload_size;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t row = rows[i];
		struct gf_text key = {gf_key_bytes(&chunk, &batch, batch.keys[row]), batch.keys[row].size};

		if (i + 2 * GF_LEAD < fetchable)
			__builtin_prefetch(home_of(buckets, tag_of(batch.values[rows[i + 2 * GF_LEAD]])));
		if (i + GF_LEAD < fetchable)
			fetch_candidate(buckets, payload_size, tag_of(batch.values[rows[i + GF_LEAD]]));
		if ((records[row] = find(buckets, tag_of(batch.values[row]), key)) || job->map->is_full)
			continue;
		if (!(records[row] = add_key(job, shard, row, key)))
			return -1;
		buckets = shard->buckets;
	}
	return 0;
}

GF_HD void start_fetching(
    struct buckets buckets, size_t payload_size, const uint64_t *hashes, const uint32_t *rows, uint32_t count)
{
	for (uint32_t i = 0; i < 2 * GF_LEAD; i++) {
		if (i < count)
			__builtin_prefetch(home_of(buckets, tag_of(hashes[rows[i]])));
		if (i - GF_LEAD < count)
			fetch_candidate(buckets, payload_size, tag_of(hashes[rows[i - GF_LEAD]]));
	}
}

static inline int visit(const struct adding *job, unsigned lane, const uint32_t *rows, uint32_t count)
{
	const struct gf_keymap_hooks *hooks = job->hooks;
	uint32_t known[GF_VISITED_AT_ONCE], known_count = 0;

	if (!hooks->visit)
		return 0;
	if (GF_LIKELY(!job->map->is_full))
		return hooks->visit(hooks->context, job->step, lane, rows, count, job->err);
	for (uint32_t i = 0; i < count; i++) {
		known[known_count] = rows[i];
		known_count += job->hand->records[rows[i]] != NULL;
	}
	return hooks->visit(hooks->context, job->step, lane, known, known_count, job->err);
}

static int add_lane(const struct adding *job, unsigned lane)
{
	const struct gf_deal *deal = &job->hand->deal;
	struct gf_shard *shard = &job->map->shards[lane];
	const uint32_t *rows = deal->rows + deal->starts[lane];
	uint32_t left = deal->starts[lane + 1] - deal->starts[lane];
	bool cached = shard->buckets.count <= CACHED_BUCKETS;

	if (left && make_room(shard, job->err))
		return -1;
	start_fetching(
	    shard->buckets, job->map->payload_size, job->step->batch.values, rows, cached ? 0 : left);
	for (uint32_t count; left; rows += count, left -= count) {
		count = left < GF_VISITED_AT_ONCE ? left : GF_VISITED_AT_ONCE;
		if ((cached ? add_rows(job, shard, rows, count, 0) : add_rows(job, shard, rows, count, left)) ||
		    visit(job, lane, rows, count))
			return -1;
	}
	return 0;
}

/* When the back end has linked each row to the first with its key, only those are looked up. */
static __attribute__((noinline)) int add_linked_lane(const struct adding *job, unsigned lane)
{
	const struct gf_deal *deal = &job->hand->deal;
	struct gf_shard *shard = &job->map->shards[lane];
	const uint32_t *rows = deal->rows + deal->starts[lane], *firsts = job->step->batch.firsts;
	uint32_t left = deal->starts[lane + 1] - deal->starts[lane], sought[GF_VISITED_AT_ONCE] = {0};
	uint8_t **records = job->hand->records;

	if (left && make_room(shard, job->err))
		return -1;
	for (uint32_t count; left; rows += count, left -= count) {
		uint32_t keys = 0;

		count = left < GF_VISITED_AT_ONCE ? left : GF_VISITED_AT_ONCE;
		for (uint32_t i = 0; i < count; i++) {
			sought[keys] = rows[i];
			keys += firsts[rows[i]] == rows[i];
		}
		start_fetching(shard->buckets, job->map->payload_size, job->step->batch.values, sought, keys);
		if (add_rows(job, shard, sought, keys, keys))
			return -1;
		for (uint32_t i = 0; i < count; i++)
			records[rows[i]] = records[firsts[rows[i]]];
		if (visit(job, lane, rows, count))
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
		if (gf_lane_enter(step->ticket) ||
		    (step->batch.firsts ? add_linked_lane(&job, lane) : add_lane(&job, lane)))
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

	if (make_room(shard, err))
		return NULL;
	uint8_t *record = find(shard->buckets, tag_of(hash), key);

	if (record)
		return record;
	uint8_t *end = start_record(map, &map->arena, key, extra.size, err);

	if (!end)
		return NULL;
	if (extra.size)
		memcpy(end, extra.bytes, extra.size);
	record = finish_record(map, &map->arena, end + extra.size);
	insert(shard->buckets, tag_of(hash), record);
	shard->keys++;
	return append_to_order(map, &record, sizeof record, err) ? NULL : record;
}
