/*
 * The lists that a test looks a field up in. They lie in a filter's words, and schema/predicate.c fills them.
 *
 * Ordering keys are in a hash table with linear probing. A slot is two words: a tag, which is never 0, and
 * where the key starts. Each first word of a key is a tag, so one probe rules out nearly any field that is not
 * listed. A key of several words also has a slot whose tag is its hash, since many keys may start alike.
 */
#pragma once

#include "row/hash.h"
#include "row/order.h"

#define GF_SLOT_WORDS 2
#define GF_NETWORK_WORDS 3

/* One ordering key, a table with `count` slots, which is a power of 2, or `count` networks. */
struct gf_list {
	uint32_t start, count;
};

GF_HD uint32_t gf_home_slot(struct gf_list table, uint64_t tag)
{
	return (uint32_t)gf_fold(tag, GF_HASH_A) & (table.count - 1);
}

/* The first slot from this one that has the tag or is empty. */
GF_HD uint32_t gf_find_slot(const uint64_t *words, struct gf_list table, uint32_t slot, uint64_t tag)
{
	const uint64_t *slots = words + table.start;

	/* One branch for both ends, since listed and other fields may mix. */
	for (uint64_t found; found = slots[(size_t)slot * GF_SLOT_WORDS],
	                     GF_UNLIKELY((found < (found ^ tag) ? found : found ^ tag) != 0);)
		slot = (slot + 1) & (table.count - 1);
	return slot;
}

/* Adds a word to a key's hash, which starts as 0. That is odd, so no key of one word is taken for it. */
GF_HD uint64_t gf_hash_next_word(uint64_t hash, uint64_t word)
{
	return (gf_fold(hash ^ GF_HASH_B, GF_HASH_C) + gf_fold(word ^ GF_HASH_D, GF_HASH_A)) | 1;
}

GF_HD_ONCE bool gf_table_has_long_key(const struct gf_plan *plan, const uint64_t *words, struct gf_list table,
    const struct gf_column *column, const uint8_t *data, struct gf_span field);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_table_has_long_key(const struct gf_plan *plan, const uint64_t *words, struct gf_list table,
    const struct gf_column *column, const uint8_t *data, struct gf_span field)
{
	struct gf_value value;
	uint64_t hash = 0, word;

	gf_parse_field(plan, column, data, field, &value);
	do
		hash = gf_hash_next_word(hash, word = gf_order_next(plan, column, &value));
	while (word & 1);
	for (uint32_t slot = gf_home_slot(table, hash);; slot = (slot + 1) & (table.count - 1)) {
		slot = gf_find_slot(words, table, slot, hash);
		const uint64_t *found = words + table.start + (size_t)slot * GF_SLOT_WORDS,
		               *key = words + found[1];

		if (found[0] == 0 || gf_compare_field(plan, column, data, field, &key) == 0)
			return found[0] != 0;
	}
}
#endif

/* `word` is the field's first in the column's type, and is not that of a null. */
GF_HD bool gf_table_has(const struct gf_plan *plan, const uint64_t *words, struct gf_list table,
    const struct gf_column *column, const uint8_t *data, struct gf_span field, uint64_t word)
{
	uint32_t slot = gf_find_slot(words, table, gf_home_slot(table, word), word);
	uint64_t tag = words[table.start + (size_t)slot * GF_SLOT_WORDS];

	return GF_UNLIKELY(tag & 1) ? gf_table_has_long_key(plan, words, table, column, data, field) : tag != 0;
}

GF_HD struct gf_network gf_network_at(const uint64_t *words)
{
	struct gf_network network = {words[0], words[1], (uint32_t)(words[2] >> 32), (uint32_t)words[2]};

	return network;
}

/* The networks are in order, and none lies within another. */
GF_HD bool gf_networks_have(const uint64_t *words, struct gf_list networks, struct gf_network address)
{
	const uint64_t *first = words + networks.start;

	for (uint32_t count = networks.count; count > 1; count -= count / 2) {
		const uint64_t *middle = first + (size_t)(count / 2) * GF_NETWORK_WORDS;

		first = gf_compare_networks(gf_network_at(middle), address) <= 0 ? middle : first;
	}
	return gf_network_contains(gf_network_at(first), address);
}
