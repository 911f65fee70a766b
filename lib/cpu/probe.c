/*
 * Looks keys up in stages, each a lead behind the last: hash and fetch the bucket, read it and fetch the entry,
 * compare. The stages take turns, a few rows each, so that the waits for memory overlap the arithmetic.
 */
#include "base/prefetch.h"
#include "cpu/worker.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Rows in one turn of a stage. Excerpts are of no use unless they stay in the cache. */
enum { TURN = 8, MOST_EXCERPT_BYTES = 1 << 20 };

static inline uint64_t home_offset(const struct gf_index *index, uint64_t hash)
{
	return index->slots_start + gf_scale(hash, index->home_buckets) * GF_BUCKET_SIZE;
}

static inline uint64_t slot_at(const uint8_t *bucket, size_t place)
{
	return gf_load64(bucket + place * sizeof(uint64_t));
}

/* Bit 2 * place + 1 for each slot with this tag. */
GF_HD unsigned slots_with_tag(const uint8_t *bucket, uint32_t tag)
{
#ifdef __SSE2__
	__m128i tags[4];

#pragma GCC unroll 4
	for (int i = 0; i < 4; i++)
		tags[i] =
		    _mm_cmpeq_epi16(_mm_loadu_si128((const __m128i *)bucket + i), _mm_set1_epi16((short)tag));
	return 0xaaaa &
	    (unsigned)_mm_movemask_epi8(
	        _mm_packs_epi16(_mm_packs_epi32(tags[0], tags[1]), _mm_packs_epi32(tags[2], tags[3])));
#else
	unsigned found = 0;

	for (unsigned place = 0; place < GF_BUCKET_SLOTS; place++)
		found |= (unsigned)(gf_slot_tag(slot_at(bucket, place)) == tag) << (2 * place + 1);
	return found;
#endif
}

/* Returns 1 if the entry has this key, 0 if not, or -1 if the table is damaged. */
static int entry_matches(
    const struct gf_task *task, uint64_t offset, const uint8_t *key, uint32_t size, struct gf_error *err)
{
	if (offset >= task->index.entries_end)
		return gf_blocks_damaged(task->blocks, err);
	if (gf_blocks_trust(task->blocks, offset, GF_VARINT_MAX + (uint64_t)size, err))
		return -1;
	return gf_entry_has_key(&task->index, offset, key, size);
}

/* The whole search, for the few keys that the first candidate in the home bucket does not settle. */
static __attribute__((noinline)) int search(
    const struct gf_task *task, const uint8_t *key, uint32_t size, uint64_t *entry, struct gf_error *err)
{
	uint64_t hash = gf_hash(task->index.hasher, key, size), offset = home_offset(&task->index, hash);

	for (uint32_t distance = 0;; distance++, offset += GF_BUCKET_SIZE) {
		const uint8_t *bucket = task->index.file + offset;

		if (gf_blocks_trust(task->blocks, offset, GF_BUCKET_SIZE, err))
			return -1;
		for (unsigned found = slots_with_tag(bucket, gf_tag_for(hash, distance)); found;
		     found &= found - 1) {
			*entry = gf_slot_offset(slot_at(bucket, gf_lowest_bit(found) / 2));
			int matches = *entry ? entry_matches(task, *entry, key, size, err) : 0;

			if (matches)
				return matches < 0 ? -1 : 0;
		}
		*entry = 0;
		if (!gf_search_continues(slot_at(bucket, GF_BUCKET_SLOTS - 1), distance))
			return 0;
	}
}

/* A copy of what the loops read, which no store of theirs can be taken to change. */
struct probe {
	const struct gf_task *task;
	struct gf_index index;
	const uint8_t *data, *key_bytes;
	const struct gf_span *keys;
	uint64_t *values; /* a row's hash, then its likely entry, then its entry */
	uint32_t *likely; /* the rows that may match */
	uint8_t *excerpt; /* the next */
	size_t excerpt_size;
	bool trusted; /* no block is left to check */
};

GF_HD const uint8_t *key_at(const struct probe *probe, struct gf_span key)
{
	return key.start & GF_KEY_ENCODED ? probe->key_bytes + (key.start - GF_KEY_ENCODED)
	                                  : probe->data + key.start;
}

GF_HD void fetch_buckets(const struct probe *probe, size_t first, size_t end)
{
	for (size_t row = first; row < end; row++) {
		probe->values[row] =
		    gf_hash(probe->index.hasher, key_at(probe, probe->keys[row]), probe->keys[row].size);
		__builtin_prefetch(probe->index.file + home_offset(&probe->index, probe->values[row]));
	}
}

/*
 * The entry in the first slot with the key's tag; failing that, the next bucket if this one is full, or else 0.
 * Hits and misses mix, so it has no branch.
 */
GF_HD uint64_t likely_entry(const uint8_t *file, uint64_t offset, uint64_t hash)
{
	unsigned found = slots_with_tag(file + offset, gf_tag_for(hash, 0));
	uint64_t slot = slot_at(file + offset, gf_lowest_bit(found | 0x8000) / 2);
	uint64_t onward = (offset + GF_BUCKET_SIZE) & -(uint64_t)(slot != 0);

	return onward ^ ((onward ^ gf_slot_offset(slot)) & -(uint64_t)(found != 0));
}

GF_HD int read_buckets(
    const struct probe *probe, size_t first, size_t end, size_t *listed, struct gf_error *err)
{
	for (size_t row = first; row < end; row++) {
		uint64_t hash = probe->values[row], offset = home_offset(&probe->index, hash);

		if (!probe->trusted && gf_blocks_trust(probe->task->blocks, offset, GF_BUCKET_SIZE, err))
			return -1;
		probe->values[row] = likely_entry(probe->index.file, offset, hash);
		probe->likely[*listed] = (uint32_t)row;
		*listed += probe->values[row] != 0;
	}
	return 0;
}

GF_HD void fetch_entries(const struct probe *probe, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++) {
		uint32_t row = probe->likely[i];
		const uint8_t *entry = probe->index.file + probe->values[row];

		__builtin_prefetch(entry);
		if (probe->excerpt_size > 64)
			__builtin_prefetch(entry + 64);
		/* Keys are compared 16 bytes at a time. */
		__builtin_prefetch(entry +
		    (probe->excerpt_size ? probe->excerpt_size - 1 : ((probe->keys[row].size - 1) | 15) + 1));
	}
}

GF_HD void take_excerpt(struct probe *probe, uint64_t entry)
{
	for (size_t at = 0; at < probe->excerpt_size; at += 16)
		memcpy(probe->excerpt + at, probe->index.file + entry + at, 16);
	probe->excerpt += entry ? probe->excerpt_size : 0;
}

GF_HD int compare_keys(struct probe *probe, size_t first, size_t end, struct gf_error *err)
{
	for (size_t i = first; i < end; i++) {
		uint64_t *entry = &probe->values[probe->likely[i]];
		struct gf_span key = probe->keys[probe->likely[i]];

		if (!probe->trusted && *entry < probe->index.entries_end &&
		    gf_blocks_trust(probe->task->blocks, *entry, GF_VARINT_MAX + (uint64_t)key.size, err))
			return -1;
		if (GF_UNLIKELY(!gf_entry_has_key(&probe->index, *entry, key_at(probe, key), key.size)) &&
		    search(probe->task, key_at(probe, key), key.size, entry, err))
			return -1;
		take_excerpt(probe, *entry);
	}
	return 0;
}

GF_HD size_t at_most(size_t count, size_t limit)
{
	return count < limit ? count : limit;
}

GF_HD int run_stages(struct probe probe, bool trusted, size_t count, struct gf_error *err)
{
	size_t listed = 0, fetched = 0, compared = 0;

	probe.trusted = trusted;
	fetch_buckets(&probe, 0, at_most(GF_LEAD, count));
	for (size_t row = 0; row < count; row += TURN) {
		fetch_buckets(&probe, row + GF_LEAD, at_most(row + GF_LEAD + TURN, count));
		if (read_buckets(&probe, row, at_most(row + TURN, count), &listed, err))
			return -1;
		if (listed < fetched + TURN)
			continue;
		fetch_entries(&probe, fetched, fetched + TURN);
		fetched += TURN;
		if (fetched <= GF_LEAD / 2)
			continue;
		if (compare_keys(&probe, compared, compared + TURN, err))
			return -1;
		compared += TURN;
	}
	fetch_entries(&probe, fetched, listed);
	return compare_keys(&probe, compared, listed, err);
}

int gf_cpu_probe(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_task *task = worker->task;
	size_t count = batch->count,
	       excerpt_size = count * task->excerpt_size <= MOST_EXCERPT_BYTES ? task->excerpt_size : 0;
	struct probe probe = {task, task->index, chunk->data, batch->key_bytes, batch->keys, batch->values,
	    .likely = gf_buffer_array(&worker->likely, count + 1, sizeof *probe.likely, err),
	    .excerpt = gf_buffer_array(&worker->excerpts, count * excerpt_size, 1, err),
	    .excerpt_size = excerpt_size};

	if (!probe.likely || !probe.excerpt)
		return -1;
	batch->excerpts = excerpt_size ? probe.excerpt : NULL;
	return gf_blocks_all_trusted(task->blocks) ? run_stages(probe, true, count, err)
	                                           : run_stages(probe, false, count, err);
}
