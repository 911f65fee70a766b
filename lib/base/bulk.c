#include "base/bulk.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "base/system.h"

enum {
	HUGE_PAGE = 2 << 20,
	SMALLEST_MAPPING = 128 << 10,
	HEADER_SIZE = 64,
	FIRST_BLOCK = 16 << 10,
	LARGEST_EARLY_BLOCK = 768 << 10,
	LARGEST_BLOCK = 31 << 20,
	BLOCK_LINK_SIZE = 16,
	BLOCKS_FREED_AT_ONCE = 256,
	FREED_BY_THREAD = 4 << 20,
};

enum origin { FROM_HEAP, FROM_PAGES, FROM_FILE };

struct header {
	size_t size;
	enum origin origin;
};

static uint64_t limit = UINT64_MAX;
static _Atomic uint64_t resident, in_files;

void gf_bulk_set_limit(uint64_t bytes)
{
	limit = bytes;
}

uint64_t gf_bulk_held(void)
{
	return resident + in_files;
}

void gf_trim_heap(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}

/* The kernel gives huge pages only to aligned ranges, so map more than enough and trim. */
static void *map_pages(size_t size)
{
	size_t page = (size_t)getpagesize(), rounded = (size + page - 1) / page * page;
	char *mapped =
	    mmap(NULL, rounded + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (mapped == MAP_FAILED)
		return NULL;
	size_t before = -(uintptr_t)mapped % HUGE_PAGE;

	if (before)
		munmap(mapped, before);
	munmap(mapped + before + rounded, HUGE_PAGE - before);
	madvise(mapped + before, rounded, MADV_HUGEPAGE);
	return mapped + before;
}

/* Disk space is claimed first, so that a full disk is an error here and not a signal later. */
static void *map_scratch(size_t size, struct gf_error *err)
{
	int fd = gf_open_scratch(err);

	if (fd < 0)
		return NULL;
	do
		errno = posix_fallocate(fd, 0, (off_t)size);
	while (errno == EINTR);
	void *mapped = errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (mapped == MAP_FAILED)
		gf_fail_errno(err, "%s: cannot spill past --memory", gf_scratch_directory());
	close(fd);
	if (mapped == MAP_FAILED)
		return NULL;
	madvise(mapped, size, MADV_HUGEPAGE);
	gf_count_spilled(size);
	return mapped;
}

/* One thread at a time, since each would hold a descriptor. */
static void *map_scratch_in_turn(size_t size, struct gf_error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	void *mapped = map_scratch(size, err);

	pthread_mutex_unlock(&lock);
	return mapped;
}

void *gf_bulk_alloc(size_t count, size_t item_size, struct gf_error *err)
{
	if (count > SIZE_MAX / 4 / item_size) {
		gf_fail_memory(err);
		return NULL;
	}
	size_t size = HEADER_SIZE + count * item_size + GF_SLACK;
	enum origin origin = size < SMALLEST_MAPPING ? FROM_HEAP : FROM_PAGES;

	if (atomic_fetch_add(&resident, size) + size > limit && origin == FROM_PAGES)
		origin = FROM_FILE;
	struct header *header = origin == FROM_HEAP ? calloc(1, size)
	    : origin == FROM_PAGES                  ? map_pages(size)
	                                            : map_scratch_in_turn(size, err);

	if (!header || origin == FROM_FILE)
		resident -= size;
	if (!header) {
		gf_fail_advising(err, gf_advice("a lower --memory spills to $TMPDIR"), "out of memory");
		return NULL;
	}
	in_files += origin == FROM_FILE ? size : 0;
	*header = (struct header){size, origin};
	return (char *)header + HEADER_SIZE;
}

static struct header *header_of(void *memory)
{
	return (struct header *)((char *)memory - HEADER_SIZE);
}

void gf_bulk_free(void *memory)
{
	if (!memory)
		return;
	struct header *header = header_of(memory);

	*(header->origin == FROM_FILE ? &in_files : &resident) -= header->size;
	if (header->origin == FROM_HEAP)
		free(header);
	else
		munmap(header, header->size);
}

/* The kernel unmaps for one thread at a time, but drops pages for many. */
static void drop_pages_and_free(void *memories, size_t index)
{
	void *memory = ((void **)memories)[index];
	struct header *header = memory ? header_of(memory) : NULL;

	if (!header || header->origin != FROM_PAGES) {
		gf_bulk_free(memory);
		return;
	}
	size_t size = header->size;

	madvise(header, size, MADV_DONTNEED);
	munmap(header, size);
	resident -= size;
}

void gf_bulk_free_all(void **memories, size_t count, unsigned threads)
{
	size_t size = 0;

	for (size_t i = 0; i < count; i++)
		size += memories[i] ? header_of(memories[i])->size : 0;
	if (threads > 1 && size / FREED_BY_THREAD > 1) {
		gf_parallel_for(
		    (unsigned)gf_min(threads, size / FREED_BY_THREAD), count, drop_pages_and_free, memories);
		return;
	}
	for (size_t i = 0; i < count; i++)
		gf_bulk_free(memories[i]);
}

/* Moves the pages of an allocation to the front of a larger one, without copying. Returns NULL if it cannot. */
static void *remap(void *memory, size_t capacity)
{
	struct header *header = header_of(memory);
	size_t size = HEADER_SIZE + capacity + GF_SLACK, added = size - header->size;
	void *place = header->origin == FROM_PAGES && resident + added <= limit ? map_pages(size) : NULL;

	if (!place)
		return NULL;
	if (mremap(header, header->size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place) == MAP_FAILED) {
		munmap(place, size);
		return NULL;
	}
	resident += added;
	((struct header *)place)->size = size;
	return (char *)place + HEADER_SIZE;
}

void *gf_bulk_resize(void *memory, size_t used, size_t size, struct gf_error *err)
{
	void *moved = memory ? remap(memory, size) : NULL;

	if (moved || !(moved = gf_bulk_alloc(size, 1, err)) || !memory)
		return moved;
	memcpy(moved, memory, used);
	gf_bulk_free(memory);
	return moved;
}

int gf_bulk_reserve(struct gf_buffer *buffer, size_t more, struct gf_error *err)
{
	if (buffer->capacity - buffer->size > more)
		return 0;
	size_t capacity = (buffer->size + more) * 2 + 1;
	uint8_t *data = gf_bulk_resize(buffer->data, buffer->size, capacity, err);

	if (!data)
		return -1;
	buffer->data = data;
	buffer->capacity = capacity;
	return 0;
}

/*
 * All threads' unused room must be a small part of the limit, or of all that is held. And each may need less
 * than a huge page in all, so those come only once one would have been filled.
 */
static size_t next_block_size(const struct gf_arena *arena)
{
	size_t largest = gf_min(
	    gf_max(limit, gf_bulk_held()) / 64, arena->total < HUGE_PAGE ? LARGEST_EARLY_BLOCK : LARGEST_BLOCK);

	return gf_max(gf_min(arena->total * 3, largest), FIRST_BLOCK);
}

int gf_arena_extend(struct gf_arena *arena, size_t size, struct gf_error *err)
{
	size_t block_size = gf_max(next_block_size(arena), size + BLOCK_LINK_SIZE + 1);

	if (block_size >= HUGE_PAGE / 2)
		block_size += -(block_size + HEADER_SIZE + GF_SLACK) % HUGE_PAGE;
	void **block = gf_bulk_alloc(block_size, 1, err);

	if (!block)
		return -1;
	*block = arena->blocks;
	arena->blocks = block;
	arena->next = (uint8_t *)block + BLOCK_LINK_SIZE;
	arena->left = block_size - BLOCK_LINK_SIZE;
	arena->total += block_size;
	return 0;
}

/* If that fails, so will the allocation that needs the block. */
void gf_arena_prepare(struct gf_arena *arena, size_t ahead)
{
	if (arena->left <= ahead && next_block_size(arena) >= gf_max(HUGE_PAGE, 4 * ahead))
		(void)!gf_arena_extend(arena, ahead, &(struct gf_error){0});
	gf_arena_touch(arena, ahead);
}

void gf_arena_adopt(struct gf_arena *into, struct gf_arena *from)
{
	while (from->blocks) {
		void **block = from->blocks;

		from->blocks = *block;
		*block = into->blocks;
		into->blocks = block;
	}
	into->total += from->total;
	*from = (struct gf_arena){0};
}

void gf_arena_free_on(struct gf_arena *arena, unsigned threads)
{
	while (arena->blocks) {
		void *blocks[BLOCKS_FREED_AT_ONCE];
		size_t count = 0;

		for (; arena->blocks && count < BLOCKS_FREED_AT_ONCE; arena->blocks = *(void **)arena->blocks)
			blocks[count++] = arena->blocks;
		gf_bulk_free_all(blocks, count, threads);
	}
	*arena = (struct gf_arena){0};
}
