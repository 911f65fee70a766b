/* Looks keys up in groups: first all their buckets, then all their entries, so that cache misses overlap. */
#include "cpu/worker.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { GROUP = 128, BUCKETS_AHEAD = 24 };

static inline uint64_t home_offset(const struct gf_index *index, uint64_t hash)
{
	return index->slots_start + gf_scale(hash, index->home_buckets) * GF_BUCKET_SIZE;
}

static inline uint64_t slot_at(const uint8_t *bucket, size_t place)
{
	return gf_load64(bucket + place * sizeof(uint64_t));
}

/* The entry offset in the first slot with this tag, or 0. Hits and misses mix, so it has no branch. */
static inline uint64_t first_candidate(const uint8_t *bucket, uint32_t tag)
{
	unsigned found = 0;
#ifdef __SSE2__
	__m128i tags[4];

	for (int i = 0; i < 4; i++)
		tags[i] =
		    _mm_cmpeq_epi16(_mm_loadu_si128((const __m128i *)bucket + i), _mm_set1_epi16((short)tag));
	found = (unsigned)_mm_movemask_epi8(
	    _mm_packs_epi16(_mm_packs_epi32(tags[0], tags[1]), _mm_packs_epi32(tags[2], tags[3])));
	found &= 0xaaaa;
#else
	for (unsigned place = 0; place < GF_BUCKET_SLOTS; place++)
		found |= (unsigned)(gf_slot_tag(slot_at(bucket, place)) == tag) << 2 * place;
#endif
	return gf_slot_offset(slot_at(bucket, gf_lowest_bit(found | 0x8000) / 2)) & -(uint64_t)(found != 0);
}

/* Returns 1 if the entry has this key, 0 if not, or -1 if the table is damaged. */
static inline int entry_matches(
    const struct gf_task *task, uint64_t offset, const uint8_t *key, uint32_t size, struct gf_error *err)
{
	if (offset >= task->index.entries_end)
		return gf_blocks_damaged(task->blocks, err);
	if (gf_blocks_trust(task->blocks, offset, GF_VARINT_MAX + (uint64_t)size, err))
		return -1;
	return gf_entry_has_key(&task->index, offset, key, size);
}

/* The whole search, for the few keys that the first candidate in the home bucket does not settle. */
static int search(const struct gf_task *task, uint64_t hash, const uint8_t *key, uint32_t size, uint64_t *entry,
    struct gf_error *err)
{
	uint64_t offset = home_offset(&task->index, hash);

	for (uint32_t distance = 0;; distance++, offset += GF_BUCKET_SIZE) {
		const uint8_t *bucket = task->index.file + offset;

		if (gf_blocks_trust(task->blocks, offset, GF_BUCKET_SIZE, err))
			return -1;
		for (unsigned place = 0; place < GF_BUCKET_SLOTS; place++) {
			uint64_t slot = slot_at(bucket, place);

			if (!slot || gf_slot_tag(slot) != gf_tag_for(hash, distance))
				continue;
			int matches = entry_matches(task, gf_slot_offset(slot), key, size, err);

			*entry = gf_slot_offset(slot);
			if (matches)
				return matches < 0 ? -1 : 0;
		}
		*entry = 0;
		if (!gf_search_continues(slot_at(bucket, GF_BUCKET_SLOTS - 1), distance))
			return 0;
	}
}

/* Rows whose search is not over. */
struct pending {
	uint32_t count;
	uint32_t rows[GROUP + 1];
	uint64_t hashes[GROUP + 1];
};

static inline void add_if(struct pending *pending, bool condition, uint32_t row, uint64_t hash)
{
	pending->rows[pending->count] = row;
	pending->hashes[pending->count] = hash;
	pending->count += condition;
}

static int read_buckets(const struct gf_task *task, struct gf_batch *batch, uint32_t start,
    struct pending *restrict candidates, struct pending *restrict unsettled, struct gf_error *err)
{
	const struct gf_index index = task->index;
	uint32_t count = batch->count, end = count - start < GROUP ? count : start + GROUP;
	uint64_t *values = batch->values;

	for (uint32_t i = start; i < end; i++) {
		uint64_t hash = values[i], offset = home_offset(&index, hash);
		const uint8_t *bucket = index.file + offset;

		if (i + BUCKETS_AHEAD < count)
			__builtin_prefetch(index.file + home_offset(&index, values[i + BUCKETS_AHEAD]));
		if (gf_blocks_trust(task->blocks, offset, GF_BUCKET_SIZE, err))
			return -1;
		uint64_t entry = first_candidate(bucket, gf_tag_for(hash, 0));
		bool goes_on = !entry & (slot_at(bucket, GF_BUCKET_SLOTS - 1) != 0);
		uint64_t next = entry | ((offset + GF_BUCKET_SIZE) & -(uint64_t)goes_on);

		values[i] = entry;
		__builtin_prefetch(index.file + next);
		__builtin_prefetch(index.file + next + (entry ? 40 : 0));
		add_if(candidates, entry != 0, i, hash);
		add_if(unsettled, goes_on, i, hash);
	}
	return 0;
}

static int probe_group(const struct gf_task *task, const struct gf_chunk *chunk, struct gf_batch *batch,
    uint32_t start, struct gf_error *err)
{
	struct pending candidates, unsettled;

	candidates.count = unsettled.count = 0;
	if (read_buckets(task, batch, start, &candidates, &unsettled, err))
		return -1;
	for (uint32_t i = 0; i < candidates.count; i++) {
		uint32_t row = candidates.rows[i];
		struct gf_span key = batch->keys[row];
		int matches =
		    entry_matches(task, batch->values[row], gf_key_bytes(chunk, batch, key), key.size, err);

		if (matches < 0)
			return -1;
		if (GF_UNLIKELY(!matches))
			add_if(&unsettled, true, row, candidates.hashes[i]);
	}
	for (uint32_t i = 0; i < unsettled.count; i++) {
		uint32_t row = unsettled.rows[i];
		struct gf_span key = batch->keys[row];

		if (search(task, unsettled.hashes[i], gf_key_bytes(chunk, batch, key), key.size,
		        &batch->values[row], err))
			return -1;
	}
	return 0;
}

int gf_cpu_probe(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	for (uint32_t start = 0; start < batch->count; start += GROUP)
		if (probe_group(worker->task, chunk, batch, start, err))
			return -1;
	return 0;
}
