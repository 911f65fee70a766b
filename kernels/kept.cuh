/* The entries of the table of keys and totals that stays on the card. */
#pragma once

#include "worker.cuh"

GF_DEVICE gf_kept_key *gf_entry_at(const gf_kept_table &table, uint32_t place)
{
	return (gf_kept_key *)(table.entries + place);
}

template <class State> GF_DEVICE State *gf_state_at(const gf_kept_table &table, uint32_t place, size_t offset)
{
	return (State *)((uint8_t *)(gf_entry_at(table, place) + 1) + offset);
}
