/* Looks keys up in stages, each a lead behind the last: fetch the bucket, read it and fetch the entry, compare.
 */
#include "base/prefetch.h"
#include "cpu/worker.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
GF_HD int entry_matches(
    const struct gf_task *task, uint64_t offset, const uint8_t *key, uint32_t size, struct gf_error *err)
{
	if (offset >= task->index.entries_end)
		return gf_blocks_damaged(task->blocks, err);
	if (gf_blocks_trust(task->blocks, offset, GF_VARINT_MAX + (uint64_t)size, err))
		return -1;
	return gf_entry_has_key(&task->index, offset, key, size);
}

/* The whole search, for the few keys that the first candidate in the home bucket does not settle. */
static int search(
    const struct gf_task *task, const uint8_t *key, uint32_t size, uint64_t *entry, struct gf_error *err)
{
	uint64_t hash = gf_hash(task->index.hasher, key, size), offset = home_offset(&task->index, hash);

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

/* The rows of one strip whose search is not over. */
struct strip {
	uint32_t candidate_count, unsettled_count;
	uint32_t candidates[GF_LEAD + 1], unsettled[GF_LEAD + 1];
};

/* Turns each row's hash into its likely entry. Hits and misses mix, so nothing here branches on them. */
GF_HD int read_buckets(const struct gf_task *task, const struct gf_batch *batch, uint32_t start,
    struct strip *strip, struct gf_error *err)
{
	const struct gf_index index = task->index;
	uint32_t count = batch->count, candidates = 0, unsettled = 0;
	uint64_t *values = batch->values;
	bool trusted = gf_blocks_all_trusted(task->blocks);

	for (uint32_t row = start; row < count && row < start + GF_LEAD; row++) {
		uint64_t offset = home_offset(&index, values[row]);

		if (row + GF_LEAD < count)
			__builtin_prefetch(index.file + home_offset(&index, values[row + GF_LEAD]));
		if (!trusted && gf_blocks_trust(task->blocks, offset, GF_BUCKET_SIZE, err))
			return -1;
		uint64_t entry = first_candidate(index.file + offset, gf_tag_for(values[row], 0));
		bool goes_on = !entry & (slot_at(index.file + offset, GF_BUCKET_SLOTS - 1) != 0);

		__builtin_prefetch(index.file + (entry | ((offset + GF_BUCKET_SIZE) & -(uint64_t)goes_on)));
		__builtin_prefetch(index.file + entry + GF_ENTRY_REACH);
		values[row] = entry;
		strip->candidates[candidates] = strip->unsettled[unsettled] = row;
		candidates += entry != 0;
		unsettled += goes_on;
	}
	strip->candidate_count = candidates;
	strip->unsettled_count = unsettled;
	return 0;
}

GF_HD int settle(const struct gf_task *task, const struct gf_chunk *chunk, const struct gf_batch *batch,
    struct strip *strip, struct gf_error *err)
{
	for (uint32_t i = 0; i < strip->candidate_count; i++) {
		uint32_t row = strip->candidates[i];
		struct gf_span key = batch->keys[row];
		int matches =
		    entry_matches(task, batch->values[row], gf_key_bytes(chunk, batch, key), key.size, err);

		if (GF_UNLIKELY(matches < 0))
			return -1;
		if (GF_UNLIKELY(!matches))
			strip->unsettled[strip->unsettled_count++] = row;
	}
	for (uint32_t i = 0; i < strip->unsettled_count; i++) {
		struct gf_span key = batch->keys[strip->unsettled[i]];

		if (search(task, gf_key_bytes(chunk, batch, key), key.size, &batch->values[strip->unsettled[i]],
		        err))
			return -1;
	}
	return 0;
}

int gf_cpu_probe(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	struct strip strips[2] = {0};

	for (uint32_t start = 0, turn = 0; start < batch->count + GF_LEAD; start += GF_LEAD, turn ^= 1)
		if (read_buckets(worker->task, batch, start, &strips[turn], err) ||
		    settle(worker->task, chunk, batch, &strips[turn ^ 1], err))
			return -1;
	return 0;
}
