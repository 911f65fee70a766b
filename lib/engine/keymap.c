#include "engine/keymap.h"

#include <sys/auxv.h>

#include "base/prefetch.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BUCKET_KEYS = 6, FIRST_BUCKETS = 4, FAST_GROWTH_BUCKETS = 1 << 13, CACHED_BUCKETS = 1 << 10 };
enum { SHARDS_ALIKE = 4, RARE_REPEATS = 32, LARGEST_GROWTH = 8 };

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
struct gf_shard_table {
	struct buckets buckets;
	size_t keys, first_size;
	size_t rows; /* whose keys it has been asked for */
	char padding[88];
};

/* Shards fill at the same rate. If many had one size, a single chunk would grow them all while others wait. */
static int make_tables(struct gf_keymap *map, struct gf_error *err)
{
	if (!(map->tables = gf_alloc(map->shards.count, sizeof *map->tables, err)))
		return -1;
	for (unsigned shard = 0; shard < map->shards.count; shard++)
		map->tables[shard].first_size = FIRST_BUCKETS + shard / SHARDS_ALIKE % (3 * FIRST_BUCKETS);
	return 0;
}

int gf_keymap_open(struct gf_keymap *map, unsigned threads, size_t state_size, struct gf_error *err)
{
	/* The kernel gives every process 16 random bytes. */
	const uint8_t *random = (const uint8_t *)getauxval(AT_RANDOM);

	gf_shards_init(&map->shards, threads, GF_SECTION_KEYS);
	map->hasher = gf_hasher_for(gf_load64(random) ^ gf_load64(random + 8));
	map->threads = threads;
	map->state_size = state_size;
	return make_tables(map, err);
}

int gf_keymap_restart(struct gf_keymap *map, struct gf_error *err)
{
	gf_keymap_free(map);
	map->hasher = gf_hasher_for(map->hasher.start);
	map->state_size += map->has_origins ? 0 : sizeof(uint64_t);
	map->has_origins = true;
	map->is_full = false;
	return make_tables(map, err);
}

void gf_keymap_seal(struct gf_keymap *map)
{
	void *buckets[GF_MAX_SHARDS];
	unsigned count = 0;

	for (; map->tables && count < map->shards.count; count++)
		buckets[count] = map->tables[count].buckets.first;
	gf_bulk_free_all(buckets, count, map->threads);
	free(map->tables);
	map->tables = NULL;
}

void gf_keymap_unlist(struct gf_keymap *map)
{
	gf_keymap_seal(map);
	gf_bulk_free(map->records);
	map->records = NULL;
	map->count = map->capacity = 0;
}

void gf_keymap_free(struct gf_keymap *map)
{
	gf_keymap_unlist(map);
	gf_arena_free_on(&map->arena, map->threads);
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

/*
 * While hardly a key repeats, the rest of a file is taken to be alike. The table then grows in a few large
 * steps to just that size, as far as a share of the memory goes. `adding` may be NULL.
 */
static size_t next_size(const struct gf_shard_table *table, const struct gf_adding *adding)
{
	const struct gf_pass *pass = adding ? adding->step->pass : NULL;
	size_t count = table->buckets.count, usual = count * (count < FAST_GROWTH_BUCKETS ? 4 : 2);

	if (count == 0)
		return table->first_size;
	if (!pass || pass->source || count < FAST_GROWTH_BUCKETS ||
	    table->rows > table->keys + table->keys / RARE_REPEATS)
		return usual;
	const struct gf_job *job = pass->run->job;
	double expected = 1.15 * (double)count * (double)job->progress.total / (double)(job->progress.done + 1);

	while (expected > (double)count * LARGEST_GROWTH)
		expected /= LARGEST_GROWTH;
	return gf_max(usual,
	    gf_min((uint64_t)expected, job->memory / 16 / adding->map->shards.count / sizeof(struct bucket)));
}

static __attribute__((noinline)) int grow(
    struct gf_shard_table *table, const struct gf_adding *adding, struct gf_error *err)
{
	struct buckets old = table->buckets, grown = {NULL, next_size(table, adding)};

	if (!(grown.first = gf_bulk_alloc(grown.count, sizeof *grown.first, err)))
		return -1;
	for (size_t i = 0; i < old.count; i++)
		for (unsigned place = 0; place < old.first[i].count; place++)
			insert(grown, old.first[i].tags[place], record_at(&old.first[i], place));
	gf_bulk_free(old.first);
	table->buckets = grown;
	return 0;
}

/* Makes sure that one more key can be added. */
static inline int make_room(struct gf_shard_table *table, const struct gf_adding *adding, struct gf_error *err)
{
	return GF_LIKELY(table->keys * 4 < table->buckets.count * BUCKET_KEYS * 3) ? 0
	                                                                           : grow(table, adding, err);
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

/*
 * Fetches, without a branch, what find() needs after this bucket: the likely record, or the next bucket.
 * Returns that record, or NULL.
 */
GF_HD uint8_t *fetch_candidate(const struct bucket *bucket, size_t state_size, uint32_t tag)
{
	unsigned places = places_with(bucket, tag);
	uint8_t *choices[] = {(uint8_t *)(bucket + (bucket->count == BUCKET_KEYS)),
	    record_at(bucket, gf_lowest_bit(places | 1u << (BUCKET_KEYS - 1)))};

	__builtin_prefetch(choices[places != 0] - state_size, 1);
	__builtin_prefetch(choices[places != 0] + 16, 1);
	return (uint8_t *)((uintptr_t)choices[1] & -(uintptr_t)(places != 0));
}

/* Starts a record in the arena, which has not been taken yet. Returns where its extra bytes go, or NULL. */
static inline uint8_t *start_record(const struct gf_keymap *map, struct gf_arena *arena, struct gf_text key,
    size_t extra_bound, struct gf_error *err)
{
	uint8_t *out = gf_arena_room(arena, map->state_size + GF_VARINT_MAX + key.size + extra_bound + 8, err);

	/* The state is zeroed here since earlier copies have left junk behind them. */
	for (size_t at = 0; out && at < map->state_size; at += 8)
		gf_store64(out + at, 0);
	return out ? gf_copy_loosely(gf_put_varint(out + map->state_size, key.size), key.bytes, key.size)
	           : NULL;
}

static inline uint8_t *finish_record(const struct gf_keymap *map, struct gf_arena *arena, const uint8_t *end)
{
	uint8_t *record = arena->next + map->state_size;

	gf_arena_take(arena, end + (map->state_size ? -(uintptr_t)end % 8 : 0));
	return record;
}

static uint8_t *new_record(const struct gf_adding *job, uint32_t row, struct gf_text key, struct gf_error *err)
{
	const struct gf_aggregate *aggregate = job->aggregate;
	struct gf_arena *arena = &job->found->arena;
	size_t bound = aggregate->init ? aggregate->init_bound(job->context, job->step, row) : 0;
	uint8_t *end = start_record(job->map, arena, key, bound, err);

	if (end && aggregate->init)
		end = aggregate->init(job->context, job->step, row, end, err);
	if (end && job->map->has_origins)
		gf_store64(gf_state_of_new_record(job->found), job->step->origins.items[row]);
	job->found->is_new.items[row] = true;
	return end ? finish_record(job->map, arena, end) : NULL;
}

static uint8_t *add_key(const struct gf_adding *job, struct gf_shard_table *table, uint32_t row,
    struct gf_text key, struct gf_error *err)
{
	uint8_t *record = make_room(table, job, err) ? NULL : new_record(job, row, key, err);

	if (record) {
		insert(table->buckets, tag_of(job->batch->values[row]), record);
		table->keys++;
	}
	return record;
}

/* One burst of records for the first of these rows, and one of buckets for those a lead later. */
GF_HD void fetch_ahead(struct buckets buckets, size_t state_size, const uint64_t *hashes, uint8_t **records,
    const uint32_t *rows, size_t left)
{
	if (GF_UNLIKELY(left < GF_LEAD + GF_BURST)) {
		for (size_t i = GF_LEAD; i < left; i++)
			__builtin_prefetch(home_of(buckets, tag_of(hashes[rows[i]])));
	} else {
#pragma GCC unroll 8
		for (size_t i = GF_LEAD; i < GF_LEAD + GF_BURST; i++)
			__builtin_prefetch(home_of(buckets, tag_of(hashes[rows[i]])));
	}
	for (size_t i = 0; i < GF_BURST && i < left; i++) {
		uint32_t tag = tag_of(hashes[rows[i]]);

		records[rows[i]] = fetch_candidate(home_of(buckets, tag), state_size, tag);
	}
}

GF_HD int add_rows(const struct gf_adding *job, struct gf_shard_table *table, const uint32_t *rows,
    uint32_t count, struct gf_error *err)
{
	const struct gf_chunk chunk = *job->step->chunk;
	const struct gf_batch batch = *job->batch;
	struct buckets buckets = table->buckets;
	uint8_t **records = job->found->records.items;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t row = rows[i];
		struct gf_text key = {gf_key_bytes(&chunk, &batch, batch.keys[row]), batch.keys[row].size};

		if ((records[row] = find(buckets, tag_of(batch.values[row]), key)) || job->map->is_full)
			continue;
		if (!(records[row] = add_key(job, table, row, key, err)))
			return -1;
		buckets = table->buckets;
	}
	return 0;
}

/*
 * Buckets are fetched two leads ahead and records one, as far as the `fetchable` rows go. A row whose likely
 * record is not its own waits until the end, by when the one in the next bucket has been fetched too.
 */
GF_HD int add_fetched_rows(const struct gf_adding *job, struct gf_shard_table *table, const uint32_t *rows,
    uint32_t count, uint32_t fetchable, struct gf_error *err)
{
	const struct gf_chunk chunk = *job->step->chunk;
	const struct gf_batch batch = *job->batch;
	struct buckets buckets = table->buckets;
	uint8_t **records = job->found->records.items;
	size_t state_size = job->map->state_size;
	uint32_t unsettled[GF_UPDATED_AT_ONCE], left = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t row = rows[i];
		struct gf_text key = {gf_key_bytes(&chunk, &batch, batch.keys[row]), batch.keys[row].size};

		if (i % GF_BURST == 0 && i + GF_LEAD < fetchable)
			fetch_ahead(buckets, state_size, batch.values, records, rows + i + GF_LEAD,
			    fetchable - i - GF_LEAD);
		if (!records[row] || GF_UNLIKELY(!has_key(records[row], key)))
			unsettled[left++] = row;
	}
	for (uint32_t i = 0; i < left; i++) {
		uint32_t tag = tag_of(batch.values[unsettled[i]]);
		struct bucket *home = home_of(buckets, tag);

		if (home->count == BUCKET_KEYS)
			fetch_candidate(after(buckets, home), state_size, tag);
	}
	return add_rows(job, table, unsettled, left, err);
}

GF_HD void start_fetching(
    const struct gf_adding *job, struct buckets buckets, const uint32_t *rows, uint32_t count)
{
	const uint64_t *hashes = job->batch->values;

	for (uint32_t i = 0; i < 2 * GF_LEAD && i < count; i++)
		__builtin_prefetch(home_of(buckets, tag_of(hashes[rows[i]])));
	for (uint32_t i = 0; i < GF_LEAD && i < count; i++) {
		uint32_t tag = tag_of(hashes[rows[i]]);

		job->found->records.items[rows[i]] =
		    fetch_candidate(home_of(buckets, tag), job->map->state_size, tag);
	}
}

static inline int update(
    const struct gf_adding *job, unsigned shard, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	struct gf_update given = {job->found->records.items, rows, count, shard};
	uint32_t known[GF_UPDATED_AT_ONCE];

	if (!job->aggregate->update)
		return 0;
	if (GF_UNLIKELY(job->map->is_full)) {
		given = (struct gf_update){given.records, known, 0, shard};
		for (uint32_t i = 0; i < count; i++) {
			known[given.count] = rows[i];
			given.count += given.records[rows[i]] != NULL;
		}
	}
	return job->aggregate->update(job->context, job->step, given, err);
}

static int add_to_shard(
    void *context, unsigned shard, const uint32_t *rows, uint32_t left, struct gf_error *err)
{
	const struct gf_adding *job = context;
	struct gf_shard_table *table = &job->map->tables[shard];
	bool cached = table->buckets.count <= CACHED_BUCKETS;

	if (make_room(table, job, err))
		return -1;
	start_fetching(job, table->buckets, rows, cached ? 0 : left);
	for (uint32_t count; left; rows += count, left -= count) {
		count = (uint32_t)gf_min(left, GF_UPDATED_AT_ONCE);
		int failed = cached ? add_rows(job, table, rows, count, err)
		                    : add_fetched_rows(job, table, rows, count, left, err);

		table->rows += count;
		if (failed || update(job, shard, rows, count, err))
			return -1;
	}
	return 0;
}

/* When the back end has linked each row to the first with its key, only those are looked up. */
static int add_linked_to_shard(
    void *context, unsigned shard, const uint32_t *rows, uint32_t left, struct gf_error *err)
{
	const struct gf_adding *job = context;
	struct gf_shard_table *table = &job->map->tables[shard];
	const uint32_t *firsts = job->batch->firsts;
	uint32_t sought[GF_UPDATED_AT_ONCE] = {0};
	uint8_t **records = job->found->records.items;

	if (make_room(table, job, err))
		return -1;
	for (uint32_t count; left; rows += count, left -= count) {
		uint32_t keys = 0;

		count = (uint32_t)gf_min(left, GF_UPDATED_AT_ONCE);
		for (uint32_t i = 0; i < count; i++) {
			sought[keys] = rows[i];
			keys += firsts[rows[i]] == rows[i];
		}
		start_fetching(job, table->buckets, sought, keys);
		if (add_fetched_rows(job, table, sought, keys, keys, err))
			return -1;
		table->rows += count;
		for (uint32_t i = 0; i < count; i++)
			records[rows[i]] = records[firsts[rows[i]]];
		if (update(job, shard, rows, count, err))
			return -1;
	}
	return 0;
}

int gf_found_keys_reset(struct gf_found_keys *found, uint32_t count, struct gf_error *err)
{
	if (!gf_array_room(&found->records, count, err) || !gf_array_room(&found->new_records, count, err) ||
	    !gf_array_room(&found->is_new, count, err))
		return -1;
	memset(found->is_new.items, false, count);
	return 0;
}

static void list_new_records(struct gf_found_keys *found, uint32_t count)
{
	const bool *is_new = found->is_new.items, *first = memchr(is_new, true, count);
	uint8_t **records = found->records.items, **listed = found->new_records.items;

	for (size_t row = first ? (size_t)(first - is_new) : count; row < count; row++) {
		*listed = records[row];
		listed += is_new[row];
	}
	found->new_records.count = (size_t)(listed - found->new_records.items);
}

int gf_keymap_add_rows(struct gf_adding *job, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	struct gf_shards *shards = &job->map->shards;
	struct gf_sharded_rows *sorted = &job->found->sorted;
	struct gf_arena *arena = &job->found->arena;

	gf_arena_prepare(arena, job->found->last_growth);
	size_t used = arena->total - arena->left;

	if (gf_shard_rows(sorted, shards, job->batch->values, rows, count, err) ||
	    gf_visit_shards(shards, sorted, job->step->ticket,
	        job->batch->firsts ? add_linked_to_shard : add_to_shard, job, err))
		return -1;
	job->found->last_growth = arena->total - arena->left - used;
	list_new_records(job->found, job->batch->count);
	return 0;
}

static int append_records(struct gf_keymap *map, uint8_t *const *records, size_t count, struct gf_error *err)
{
	if (map->count + count > map->capacity) {
		size_t capacity = (map->count + count) * 2;
		uint8_t **grown =
		    gf_bulk_resize(map->records, map->count * sizeof *grown, capacity * sizeof *grown, err);

		if (!grown)
			return -1;
		map->records = grown;
		map->capacity = capacity;
	}
	for (size_t i = 0; i < count; i++)
		map->records[map->count + i] = records[i];
	map->count += count;
	return 0;
}

int gf_keymap_commit(struct gf_keymap *map, const struct gf_found_keys *found, struct gf_error *err)
{
	return append_records(map, found->new_records.items, found->new_records.count, err);
}

int gf_keymap_list(struct gf_keymap *map, uint8_t *record, struct gf_error *err)
{
	return append_records(map, &record, 1, err);
}

void gf_keymap_mark(const struct gf_keymap *map, const struct gf_key_marks *marks)
{
	for (unsigned shard = 0; shard < map->shards.count; shard++) {
		struct buckets buckets = map->tables[shard].buckets;

		for (size_t i = 0; i < buckets.count; i++) {
			for (unsigned place = 0; place < buckets.first[i].count; place++) {
				uint32_t bit = buckets.first[i].tags[place] & marks->mask;

				marks->bits[bit / 32] |= 1u << bit % 32;
			}
		}
	}
}

void gf_found_keys_close(struct gf_keymap *map, struct gf_found_keys *found)
{
	gf_arena_adopt(&map->arena, &found->arena);
	gf_array_free(&found->sorted.rows);
	gf_array_free(&found->records);
	gf_array_free(&found->new_records);
	gf_array_free(&found->is_new);
}

void gf_keymap_prefetch(const struct gf_keymap *map, struct gf_text key)
{
	uint64_t hash = gf_hash(map->hasher, key.bytes, key.size);
	struct buckets buckets = map->tables[hash & (map->shards.count - 1)].buckets;

	if (buckets.first)
		__builtin_prefetch(home_of(buckets, tag_of(hash)));
}

uint8_t *gf_keymap_add(struct gf_keymap *map, struct gf_text key, struct gf_text extra, struct gf_error *err)
{
	uint64_t hash = gf_hash(map->hasher, key.bytes, key.size);
	struct gf_shard_table *table = &map->tables[hash & (map->shards.count - 1)];
	if (make_room(table, NULL, err))
		return NULL;
	uint8_t *record = find(table->buckets, tag_of(hash), key);

	if (record)
		return record;
	uint8_t *end = start_record(map, &map->arena, key, extra.size, err);

	if (!end)
		return NULL;
	gf_copy(end, extra.bytes, extra.size);
	record = finish_record(map, &map->arena, end + extra.size);
	insert(table->buckets, tag_of(hash), record);
	table->keys++;
	return append_records(map, &record, 1, err) ? NULL : record;
}
