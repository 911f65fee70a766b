/*
 * A set of byte strings that is only listed, and never searched. Strings are appended to partitions by their
 * hash, and a partition drops its repeats now and then. So the only hash table is one partition's, which fits
 * the cache, and a string takes just its bytes.
 */
#pragma once

#include <pthread.h>

#include "base/bulk.h"
#include "engine/shards.h"
#include "row/hash.h"

#define GF_STRING_PARTITIONS GF_MAX_SHARDS

/* Each string is its size as a varint, and its bytes. */
struct gf_string_page {
	struct gf_string_page *next;
	size_t size, capacity;
	uint8_t bytes[];
};

/* Padded to a cache line. The pages after `last` are empty. */
struct gf_string_partition {
	struct gf_string_page *first, *last;
	size_t count, size; /* of the strings */
	size_t unique_size; /* that the last compaction left */
	char padding[24];
};

struct gf_string_set {
	struct gf_shards shards;
	struct gf_string_partition partitions[GF_STRING_PARTITIONS];
	struct gf_hasher hasher;
	_Atomic size_t least_compacted; /* no smaller partition is worth compacting */
	pthread_mutex_t arena_lock;
	struct gf_arena arena;
};

/* One step's strings, which its user lists, and memory for adding them. Starts as zeros. */
struct gf_string_batch {
	struct gf_buffer bytes;
	struct gf_spans strings;

	struct gf_u64s hashes, slots;
	struct gf_u32s kept;
	struct gf_sharded_rows sorted;
	struct gf_recent_strings *recent;
	uint32_t idle_batches; /* that do without those */
};

/* Steps draw their turns in this section. */
void gf_string_set_open(struct gf_string_set *, struct gf_hasher, enum gf_section);
/* From any number of steps at once. */
GF_MUST_USE int gf_string_set_add(
    struct gf_string_set *, struct gf_string_batch *, struct gf_ticket *, struct gf_error *err);
/* Drops a partition's repeats, with `slots` as scratch memory. Each partition may have a thread of its own. */
GF_MUST_USE int gf_string_set_compact(
    struct gf_string_set *, unsigned partition, struct gf_u64s *slots, struct gf_error *err);
/* With repeats. */
size_t gf_string_count(const struct gf_string_set *);
/* Leaves it open, and accepts zeros. */
void gf_string_set_empty(struct gf_string_set *, unsigned threads);
void gf_string_batch_free(struct gf_string_batch *);

/* Starts at a partition's first page. */
struct gf_string_cursor {
	const struct gf_string_page *page;
	size_t at;
};

/* Returns where the next string starts, with its size, or NULL at the end. */
static inline const uint8_t *gf_next_string(struct gf_string_cursor *cursor, struct gf_text *string)
{
	while (cursor->page && cursor->at == cursor->page->size)
		*cursor = (struct gf_string_cursor){cursor->page->next, 0};
	if (!cursor->page)
		return NULL;
	const uint8_t *start = cursor->page->bytes + cursor->at;
	uint64_t size;

	string->bytes = gf_get_varint(start, &size);
	string->size = size;
	cursor->at += (size_t)(string->bytes - start) + size;
	return start;
}
