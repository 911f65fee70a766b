/*
 * The buckets are cut into regions that fit the cache. Each key first becomes an item, which waits among the
 * slots of its own region, past those into which the last region's keys may run. Each region is then sorted in
 * place.
 */
#include "table/unique_slots.h"

#include "base/pipeline.h"
#include "table/format.h"

/* An item is, from the top: its home bucket within the region, a slot's bits of hash, and its entry's offset.
 */
enum { REGION_BITS = 12, OFFSET_BITS = 64 - REGION_BITS - GF_SLOT_HASH_BITS };
enum { REGION_BUCKETS = 1 << REGION_BITS, REGION_SLOTS = REGION_BUCKETS * GF_BUCKET_SLOTS };

struct placing {
	const struct gf_index *index;
	const struct gf_u64s *starts;
	uint64_t *slots;
	size_t regions;
	uint32_t *counts;   /* of each region's items; in GF_SECTION_NUMBER */
	uint64_t next_slot; /* the first that the regions so far leave free; likewise */
};

struct item_key {
	uint64_t item, region;
};

struct lister {
	struct GF_ARRAY(struct item_key) keys;
	struct gf_u32s places; /* for each region: how many keys it has here, and then where the next goes */
};

struct filler {
	uint64_t items[REGION_SLOTS];
	uint32_t firsts[REGION_BUCKETS], counts[REGION_BUCKETS];
	uint64_t hashes[REGION_BUCKETS]; /* a bit for each key of the bucket so far */
};

static uint64_t *items_of(const struct placing *job, size_t region)
{
	return job->slots + region * REGION_SLOTS + GF_SPARE_SLOTS;
}

static inline struct gf_text key_at(const uint8_t *entry)
{
	uint64_t size;
	const uint8_t *key = gf_get_varint(entry, &size);

	return (struct gf_text){key, size};
}

static int hash_stretch(const struct placing *job, struct lister *local, size_t stretch, struct gf_error *err)
{
	const struct gf_index index = *job->index;
	uint64_t end = stretch + 1 < job->starts->count ? job->starts->items[stretch + 1] : index.entries_end;

	local->keys.count = 0;
	for (uint64_t offset = job->starts->items[stretch]; offset < end;) {
		struct gf_text key = key_at(index.file + offset);
		uint64_t hash = gf_hash(index.hasher, key.bytes, key.size),
		         home = gf_scale(hash, index.home_buckets);
		struct item_key listed = {
		    (home << GF_SLOT_HASH_BITS | gf_tag_for(hash, 0)) << OFFSET_BITS | offset,
		    home >> REGION_BITS};

		if (gf_array_push(&local->keys, listed, err))
			return -1;
		local->places.items[listed.region]++;
		offset = (uint64_t)(key.bytes - index.file) + key.size + gf_row_size(key.bytes + key.size);
	}
	return 0;
}

static int list_stretch(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct placing *job = context;
	struct lister *local = state;
	uint32_t *places = gf_array_room(&local->places, job->regions, err);
	uint64_t slot_count = gf_slot_count(job->index->home_buckets);

	if (!places)
		return -1;
	memset(places, 0, job->regions * sizeof *places);
	if (hash_stretch(job, local, ticket->number, err) || gf_section_enter(ticket, GF_SECTION_NUMBER))
		return -1;
	for (size_t region = 0; region < job->regions; region++) {
		uint32_t first = job->counts[region];

		job->counts[region] += places[region];
		places[region] = first;
		if (job->counts[region] >
		    gf_min(REGION_SLOTS - GF_SPARE_SLOTS, slot_count - region * REGION_SLOTS))
			return gf_stop(err);
	}
	gf_section_leave(ticket);
	for (const struct item_key *key = local->keys.items; key < local->keys.items + local->keys.count; key++)
		items_of(job, key->region)[places[key->region]++] = key->item;
	return 0;
}

static void close_lister(void *context, void *state)
{
	struct lister *local = state;

	(void)context;
	gf_array_free(&local->keys);
	gf_array_free(&local->places);
}

/* Sets each bucket's first slot within the region, given the first that is free. Returns the next free one. */
static uint32_t lay_out(struct filler *local, uint32_t next)
{
	for (uint32_t bucket = 0; bucket < REGION_BUCKETS; bucket++) {
		local->firsts[bucket] = (uint32_t)gf_max(next, bucket * GF_BUCKET_SLOTS);
		next = local->firsts[bucket] + local->counts[bucket];
	}
	return next;
}

/* Whether the key in slots[count] is in one of those before it, which have the same home. */
static bool is_repeat(const uint8_t *file, const uint64_t *slots, uint32_t count)
{
	struct gf_text key = key_at(file + gf_slot_offset(slots[count]));

	for (uint32_t i = 0; i < count; i++)
		if (gf_tag_for(gf_slot_tag(slots[i] ^ slots[count]), 0) == 0 &&
		    gf_same_text(key_at(file + gf_slot_offset(slots[i])), key))
			return true;
	return false;
}

static int fill_slots(const struct placing *job, struct filler *local, size_t region, struct gf_error *err)
{
	uint64_t *slots = job->slots + region * REGION_SLOTS;

	memset(local->counts, 0, sizeof local->counts);
	memset(local->hashes, 0, sizeof local->hashes);
	for (uint32_t i = 0, count = job->counts[region]; i < count; i++) {
		uint64_t item = local->items[i], hash = item >> OFFSET_BITS, bit = (uint64_t)1 << hash % 64;
		uint32_t home = (uint32_t)(hash >> GF_SLOT_HASH_BITS), earlier = local->counts[home]++;
		uint32_t slot = local->firsts[home] + earlier, distance = slot / GF_BUCKET_SLOTS - home;

		if (distance >= GF_MAX_DISTANCE)
			return gf_stop(err);
		slots[slot] = gf_slot_for((struct gf_placement){hash, item - (hash << OFFSET_BITS)}, distance);
		if (GF_UNLIKELY(local->hashes[home] & bit) &&
		    is_repeat(job->index->file, slots + slot - earlier, earlier))
			return gf_stop(err);
		local->hashes[home] |= bit;
	}
	return 0;
}

static int fill_region(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct placing *job = context;
	struct filler *local = state;
	uint64_t region = ticket->number, start = region * REGION_SLOTS, count = job->counts[region];

	memcpy(local->items, items_of(job, region), count * sizeof *local->items);
	memset(items_of(job, region), 0, count * sizeof *local->items);
	memset(local->counts, 0, sizeof local->counts);
	for (size_t i = 0; i < count; i++)
		local->counts[local->items[i] >> (64 - REGION_BITS)]++;
	uint64_t end_alone = start + lay_out(local, 0);

	if (gf_section_enter(ticket, GF_SECTION_NUMBER))
		return -1;
	uint64_t first = gf_max(job->next_slot, start);

	job->next_slot = gf_max(end_alone, first + count);
	gf_section_leave(ticket);
	lay_out(local, (uint32_t)(first - start));
	return fill_slots(job, local, region, err);
}

int gf_place_unique_keys(const struct gf_index *index, uint8_t *file, const struct gf_u64s *starts,
    unsigned threads, struct gf_error *err)
{
	size_t regions = (index->home_buckets + REGION_BUCKETS - 1) / REGION_BUCKETS;

	if (index->entries_end >> OFFSET_BITS)
		return gf_stop(err);
	struct placing job = {index, starts, (uint64_t *)(file + index->slots_start), regions,
	    .counts = gf_alloc(regions, sizeof *job.counts, err)};
	struct gf_pipeline listing = {
	    &job, sizeof(struct lister), threads, starts->count, .work = list_stretch, .close = close_lister};
	struct gf_pipeline filling = {&job, sizeof(struct filler), threads, regions, .work = fill_region};
	bool failed = !job.counts || gf_pipeline_run(&listing, err) || gf_pipeline_run(&filling, err);

	free(job.counts);
	return failed ? -1 : 0;
}
