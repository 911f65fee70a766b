/* Looks one key up. The host runs this too, for a table that is too large for the card. */
#pragma once

#include "device.cuh"
#include "row/slot.h"

/* In place of an entry: a slot points beyond the entries. */
constexpr uint64_t GF_DAMAGED_SLOT = ~(uint64_t)0;

GF_HD const uint8_t *gf_home_bucket(const gf_index *index, uint64_t hash)
{
	return index->file + index->slots_start + gf_scale(hash, index->home_buckets) * GF_BUCKET_SIZE;
}

/* One bit for each slot with this tag. The bucket is read once, by loads that are all in flight together. */
GF_HD unsigned gf_candidates(const uint8_t *bucket, uint32_t tag, uint64_t *last_slot)
{
	unsigned found = 0;

	for (unsigned pair = 0; pair < GF_BUCKET_SLOTS / 2; pair++) {
		ulonglong2 slots = ((const ulonglong2 *)bucket)[pair];

		found |= (unsigned)(slots.x && gf_slot_tag(slots.x) == tag) << 2 * pair;
		found |= (unsigned)(slots.y && gf_slot_tag(slots.y) == tag) << (2 * pair + 1);
		*last_slot = slots.y;
	}
	return found;
}

/* The offset of the key's entry, 0 if it has none, or GF_DAMAGED_SLOT. */
GF_HD uint64_t gf_find_entry(const gf_index *index, uint64_t hash, const uint8_t *key, uint32_t size)
{
	const uint8_t *bucket = gf_home_bucket(index, hash);

	for (uint32_t distance = 0;; distance++, bucket += GF_BUCKET_SIZE) {
		uint64_t last_slot;

		for (unsigned found = gf_candidates(bucket, gf_tag_for(hash, distance), &last_slot); found;
		     found &= found - 1) {
			uint64_t entry = gf_slot_offset(((const uint64_t *)bucket)[gf_lowest_bit(found)]);

			if (entry >= index->entries_end)
				return GF_DAMAGED_SLOT;
			if (gf_entry_has_key(index, entry, key, size))
				return entry;
		}
		if (!gf_search_continues(last_slot, distance))
			return 0;
	}
}
