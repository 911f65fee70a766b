/*
 * Memory that grows with the input. It comes in huge pages up to the process's limit, and past that from
 * mapped scratch files, which the kernel can write out and drop. Thread-safe, except that an arena or a buffer
 * is for one thread at a time.
 */
#pragma once

#include "base/buffer.h"

/* For a stream of small writes to uncached memory, which the processor does not fetch in time. */
#define gf_prefetch_to_write(position) __builtin_prefetch((const char *)(position) + 512, 1)

/* Call before any allocation. Without it there is no limit. */
void gf_bulk_set_limit(uint64_t bytes);

/* All that is allocated now, in files too. */
uint64_t gf_bulk_held(void);

/* Gives the kernel back what was freed to the heap, where each thread would keep its own. */
void gf_trim_heap(void);

/* Zeroed, aligned to 16 bytes and followed by GF_SLACK more. Returns NULL with err set. */
GF_MUST_USE void *gf_bulk_alloc(size_t count, size_t item_size, struct gf_error *err);
/* Grows memory, which may be NULL, keeping its first `used` bytes. On failure it stays as it was. */
GF_MUST_USE void *gf_bulk_resize(void *memory, size_t used, size_t size, struct gf_error *err);
/* Takes NULL too. */
void gf_bulk_free(void *memory);
/* The same for many, on several threads if they are large. */
void gf_bulk_free_all(void **memories, size_t count, unsigned threads);

/* gf_buffer_reserve for a buffer in bulk memory, whose data goes to gf_bulk_free. */
GF_MUST_USE int gf_bulk_reserve(struct gf_buffer *, size_t more, struct gf_error *err);

/* Many small allocations that are freed together and never move. Starts as zeros. */
struct gf_arena {
	uint8_t *next;
	size_t left;
	size_t total; /* of all its blocks */
	void *blocks;
};

GF_MUST_USE int gf_arena_extend(struct gf_arena *, size_t size, struct gf_error *err);

/* Room for `size` bytes and GF_SLACK more, not taken until gf_arena_take. NULL with err set. */
GF_MUST_USE static inline uint8_t *gf_arena_room(struct gf_arena *arena, size_t size, struct gf_error *err)
{
	return GF_LIKELY(arena->left > size) || !gf_arena_extend(arena, size, err) ? arena->next : NULL;
}

static inline void gf_arena_take(struct gf_arena *arena, const uint8_t *end)
{
	arena->left -= (size_t)(end - arena->next);
	arena->next += end - arena->next;
	gf_prefetch_to_write(end);
}

/* Takes the page fault for what may be allocated soon, at a time when no other thread has to wait for it. */
static inline void gf_arena_touch(const struct gf_arena *arena, size_t ahead)
{
	if (arena->left > ahead)
		arena->next[ahead] = 0;
}

/* The same, and starts the next block now if the one in use may not hold that much. */
void gf_arena_prepare(struct gf_arena *, size_t ahead);

/* Not zeroed. Aligned to 8 bytes if everything else in the arena comes from here too. */
GF_MUST_USE static inline void *gf_arena_alloc(struct gf_arena *arena, size_t size, struct gf_error *err)
{
	size_t rounded = (size + 7) & ~(size_t)7;
	uint8_t *memory = gf_arena_room(arena, rounded, err);

	if (memory)
		gf_arena_take(arena, memory + rounded);
	return memory;
}

/* Moves all of `from` into `into`, to be freed with it. */
void gf_arena_adopt(struct gf_arena *into, struct gf_arena *from);
void gf_arena_free_on(struct gf_arena *, unsigned threads);

static inline void gf_arena_free(struct gf_arena *arena)
{
	gf_arena_free_on(arena, 1);
}
