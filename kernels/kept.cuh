/* The entries of the table of keys and totals that stays on the card. */
#pragma once

#include "worker.cuh"

GF_DEVICE gf_kept_key *gf_entry_at(const gf_kept_table &table, uint32_t place)
{
	return (gf_kept_key *)(table.entries + place);
}

/* The key that follows an entry's states. */
GF_DEVICE gf_text gf_key_at(const gf_kept_table &table, uint32_t place, size_t state_size)
{
	uint64_t size = 0;
	const uint8_t *bytes =
	    gf_get_varint((const uint8_t *)(gf_entry_at(table, place) + 1) + state_size, &size);

	return {bytes, size};
}

/* The half of a key's hash that places it. */
GF_DEVICE uint32_t gf_tag_at(const gf_kept_table &table, uint32_t place, size_t state_size, gf_hasher hasher)
{
	gf_text key = gf_key_at(table, place, state_size);

	return (uint32_t)(gf_hash(hasher, key.bytes, key.size) >> 32);
}

GF_DEVICE void gf_take_slot(const gf_kept_table &table, uint32_t tag, uint32_t place)
{
	while (atomicCAS(&table.slots[tag & table.slot_mask], 0u, place))
		tag++;
}

template <class State> GF_DEVICE State *gf_state_at(const gf_kept_table &table, uint32_t place, size_t offset)
{
	return (State *)((uint8_t *)(gf_entry_at(table, place) + 1) + offset);
}
