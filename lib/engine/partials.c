#include "engine/partials.h"

#include <assert.h>

#include "base/shortcuts.h"

/* Slots are mostly empty, since a key that is not in its first one costs a mispredicted branch. */
enum { MOST_KEYS = 16 << 10, FEWEST_SLOTS = 256, MOST_SLOTS = 64 << 10, SLOTS_PER_KEY = 16 };
enum { MOST_MEMORY = 2 << 20, INLINE_KEY = 16, IDLE_CHUNKS = 31, MERGED_AT_ONCE = 1024 };

/* Its state lies before it, as a record's does. */
struct entry {
	uint64_t low, high; /* the key's first bytes */
	uint32_t size, hash;
	uint8_t *record;
};

static inline struct entry *entry_at(const struct gf_partials *table, size_t number)
{
	return (struct entry *)(table->entries + (number + 1) * table->entry_size) - 1;
}

/* For a key of up to INLINE_KEY bytes. One product is enough here, and most rows then need no other hash. */
GF_HD struct entry short_entry(struct gf_hasher hasher, struct gf_text key)
{
	struct entry entry = {.size = (uint32_t)key.size};

	gf_load_pair(key.bytes, key.size, &entry.low, &entry.high);
	entry.hash = (uint32_t)(gf_fold(entry.low ^ hasher.mask, entry.high ^ hasher.start) >> 32);
	return entry;
}

GF_HD struct entry entry_for(struct gf_hasher hasher, struct gf_text key)
{
	if (key.size <= INLINE_KEY)
		return short_entry(hasher, key);
	return (struct entry){gf_load64(key.bytes), gf_load64(key.bytes + 8), (uint32_t)key.size,
	    (uint32_t)(gf_hash(hasher, key.bytes, key.size) >> 32), NULL};
}

GF_HD bool are_alike(const struct entry *a, const struct entry *b)
{
	return a->low == b->low && a->high == b->high && a->size == b->size;
}

/* The slot that has the key's entry, or the empty one where that would go. */
static __attribute__((noinline)) uint16_t *find(const struct gf_partials *table, struct gf_text key)
{
	struct entry wanted = entry_for(table->hasher, key);

	for (uint32_t at = wanted.hash;; at++) {
		uint16_t *slot = &table->slots[at & table->slot_mask];
		const struct entry *entry = entry_at(table, *slot);

		if (!*slot ||
		    (are_alike(entry, &wanted) &&
		        (key.size <= INLINE_KEY ||
		            gf_same_bytes(gf_record_key(entry->record).bytes, key.bytes, key.size))))
			return slot;
	}
}
static int make_slots(struct gf_partials *table, uint32_t count, struct gf_error *err)
{
	uint16_t *slots = gf_alloc(count, sizeof *slots, err);

	if (!slots)
		return -1;
	for (uint32_t number = 1; number < table->count; number++) {
		uint32_t at = entry_at(table, number)->hash;

		while (slots[at % count])
			at++;
		slots[at % count] = (uint16_t)number;
	}
	free(table->slots);
	table->slots = slots;
	table->slot_mask = count - 1;
	return 0;
}

static int open_table(struct gf_partials *table, const struct gf_adding *adding, struct gf_error *err)
{
	const struct gf_job *job = adding->step->pass->run->job;
	size_t memory = gf_min(job->memory / 16 / job->threads, MOST_MEMORY);
	table->hasher = adding->map->hasher;
	table->entry_size = adding->aggregate->state_size + sizeof(struct entry);
	table->capacity =
	    (uint32_t)gf_min(memory / (table->entry_size + SLOTS_PER_KEY * sizeof *table->slots), MOST_KEYS) +
	    1;
	if (!(table->entries = malloc(table->capacity * table->entry_size)))
		return gf_fail_memory(err);
	*entry_at(table, table->count++) = (struct entry){.size = UINT32_MAX};
	return make_slots(table, FEWEST_SLOTS, err);
}

/* Gives the rows that are found their entry as their record. Nearly all are settled by their first slot. */
GF_HD void look_up(struct gf_partials *partials, const struct gf_adding *job, bool has_encoded_keys)
{
	const struct gf_partials table = *partials;
	const struct gf_chunk chunk = *job->step->chunk;
	const struct gf_batch batch = *job->batch;
	uint8_t **records = job->found->records.items, *first = (uint8_t *)entry_at(&table, 0);
	uint32_t *hit = table.hits.items;

	assert(first);
	for (size_t row = 0; row < batch.count; row++) {
		struct gf_span span = batch.keys[row];
		struct gf_text key = {
		    has_encoded_keys ? gf_key_bytes(&chunk, &batch, span) : chunk.data + span.start, span.size};
		uint8_t *entry = NULL;

		if (GF_LIKELY(key.size <= INLINE_KEY)) {
			struct entry wanted = short_entry(table.hasher, key);

			entry = first + table.slots[wanted.hash & table.slot_mask] * table.entry_size;
			if (GF_LIKELY(are_alike((struct entry *)entry, &wanted))) {
				records[row] = entry;
				*hit++ = (uint32_t)row;
				continue;
			}
		}
		if (entry != first)
			entry = (uint8_t *)entry_at(partials, *find(partials, key));
		records[row] = entry;
		*(entry == first ? &partials->misses.items[partials->misses.count++] : hit++) = (uint32_t)row;
	}
	partials->hits.count = (size_t)(hit - table.hits.items);
}

static __attribute__((noinline)) void look_up_in_chunk(struct gf_partials *table, const struct gf_adding *job)
{
	look_up(table, job, false);
}

static __attribute__((noinline)) void look_up_anywhere(struct gf_partials *table, const struct gf_adding *job)
{
	look_up(table, job, true);
}

static int find_hits(struct gf_partials *table, const struct gf_adding *job, struct gf_error *err)
{
	uint32_t count = job->batch->count;

	table->misses.count = 0;
	if (!gf_array_room(&table->hits, count, err) || !gf_array_room(&table->misses, count, err))
		return -1;
	(job->batch->key_bytes ? look_up_anywhere : look_up_in_chunk)(table, job);
	gf_count_shortcut(GF_PARTIAL_ROWS, table->hits.count);
	return 0;
}

static int add_to_keymap(struct gf_adding *job, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	if (job->batch->lacks_hashes)
		gf_hash_keys(job->map->hasher, job->step->chunk, job->batch, rows, count);
	return gf_keymap_add_rows(job, rows, count, err);
}
static int update_hits(const struct gf_partials *table, const struct gf_adding *job, struct gf_error *err)
{
	for (size_t done = 0; job->aggregate->update && done < table->hits.count; done += GF_UPDATED_AT_ONCE) {
		struct gf_update rows = {job->found->records.items, table->hits.items + done,
		    (uint32_t)gf_min(table->hits.count - done, GF_UPDATED_AT_ONCE), 0};

		if (job->aggregate->update(job->context, job->step, rows, err))
			return -1;
	}
	return 0;
}

static int enter_misses(struct gf_partials *table, const struct gf_adding *job, struct gf_error *err)
{
	for (size_t i = 0; i < table->misses.count && table->count < table->capacity; i++) {
		uint32_t row = table->misses.items[i], slots = table->slot_mask + 1;
		uint8_t *record = job->found->records.items[row];

		if (!record)
			continue;
		if (slots < MOST_SLOTS && table->count * SLOTS_PER_KEY > slots &&
		    make_slots(table, 2 * slots, err))
			return -1;
		struct gf_span span = job->batch->keys[row];
		struct gf_text key = {gf_key_bytes(job->step->chunk, job->batch, span), span.size};
		uint16_t *slot = find(table, key);

		if (*slot)
			continue;
		memset(table->entries + table->count * table->entry_size, 0, job->aggregate->state_size);
		*slot = (uint16_t)table->count++;
		*entry_at(table, *slot) = entry_for(table->hasher, key);
		entry_at(table, *slot)->record = record;
	}
	return 0;
}

int gf_add_through_partials(struct gf_partials *table, struct gf_adding *job, struct gf_error *err)
{
	uint32_t count = job->batch->count;

	table->hits.count = table->misses.count = 0;
	if (table->idle_chunks) {
		table->idle_chunks--;
		return add_to_keymap(job, NULL, count, err);
	}
	if (!table->entries && open_table(table, job, err))
		return -1;
	if (find_hits(table, job, err))
		return -1;
	if (table->count == table->capacity && table->misses.count > table->hits.count)
		table->idle_chunks = IDLE_CHUNKS;
	if (add_to_keymap(job, table->misses.items, (uint32_t)table->misses.count, err))
		return -1;
	if (!job->aggregate->update)
		gf_restore_records(table, job->found);
	return update_hits(table, job, err) ? -1 : enter_misses(table, job, err);
}

int gf_settle_in_partials(struct gf_partials *table, const struct gf_adding *job, struct gf_error *err)
{
	struct gf_batch *batch = &job->step->batch;

	if (!table->entries)
		return 0;
	if (find_hits(table, job, err) || update_hits(table, job, err))
		return -1;
	for (batch->count = 0; batch->count < table->misses.count; batch->count++)
		batch->rows[batch->count] = batch->rows[table->misses.items[batch->count]];
	return 0;
}

void gf_restore_records(const struct gf_partials *table, struct gf_found_keys *found)
{
	for (size_t i = 0; i < table->hits.count; i++) {
		uint8_t **record = &found->records.items[table->hits.items[i]];

		*record = ((struct entry *)*record)->record;
	}
}

static bool is_untouched(const uint8_t *state, size_t size)
{
	uint64_t bits = 0;

	for (size_t at = 0; at < size; at += sizeof bits)
		bits |= gf_load64(state + at);
	return bits == 0;
}

/* Among many keys most never come again, and their records need not be fetched. */
struct merging {
	const struct gf_partials *table;
	const struct gf_aggregate *aggregate;
	void *context;
	struct gf_keymap *map;
};

static int merge_some(void *context, void *arena, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct merging *job = context;
	size_t size = job->aggregate->state_size, first = ticket->number * MERGED_AT_ONCE;

	for (size_t number = gf_max(first, 1); number < gf_min(first + MERGED_AT_ONCE, job->table->count);
	     number++) {
		struct entry *entry = entry_at(job->table, number);
		uint8_t *state = (uint8_t *)entry - size;

		if (!is_untouched(state, size) &&
		    job->aggregate->merge(job->context, entry->record - size, state, arena, err))
			return -1;
	}
	return 0;
}

static void keep_arena(void *context, void *arena)
{
	gf_arena_adopt(&((struct merging *)context)->map->arena, arena);
}

/* Each thread of the pass has left a table, so to merge them on one would take longer the more there are. */
int gf_merge_partials(const struct gf_partials *table, const struct gf_aggregate *aggregate, void *context,
    struct gf_keymap *map, struct gf_error *err)
{
	struct merging job = {table, aggregate, context, map};
	struct gf_pipeline pipeline = {&job, sizeof(struct gf_arena), map->threads,
	    (table->count + MERGED_AT_ONCE - 1) / MERGED_AT_ONCE, .work = merge_some, .close = keep_arena};

	return aggregate->merge ? gf_pipeline_run(&pipeline, err) : 0;
}

void gf_partials_free(struct gf_partials *table)
{
	free(table->entries);
	free(table->slots);
	gf_array_free(&table->hits);
	gf_array_free(&table->misses);
}
