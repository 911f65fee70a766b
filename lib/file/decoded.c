#include "file/decoded.h"

size_t gf_pool_block_memory(const struct gf_block_pool *pool)
{
	return sizeof(struct gf_decoded) + pool->headroom + pool->block_size + GF_SLACK;
}

/* The one that was returned last is likeliest to be in the cache. */
struct gf_decoded *gf_pool_take(struct gf_block_pool *pool)
{
	size_t memory = gf_pool_block_memory(pool);
	struct gf_decoded *block = pool->spare ? pool->spare : malloc(memory);

	if (pool->spare)
		pool->spare = block->next;
	if (block)
		*block =
		    (struct gf_decoded){.bytes = (uint8_t *)(block + 1) + pool->headroom, .memory = memory};
	return block;
}

struct gf_decoded *gf_pool_shrink(struct gf_block_pool *pool, struct gf_decoded *block)
{
	size_t memory = sizeof *block + block->size;
	struct gf_decoded *small = block->omitted.bytes > block->size ? malloc(memory) : NULL;

	if (!small)
		return block;
	*small = (struct gf_decoded){
	    NULL, memcpy(small + 1, block->bytes, block->size), block->size, block->omitted, memory};
	gf_pool_return(pool, block);
	return small;
}

bool gf_has_room_around(const struct gf_block_pool *pool, const struct gf_decoded *block)
{
	return block->memory == gf_pool_block_memory(pool);
}

void gf_pool_return(struct gf_block_pool *pool, struct gf_decoded *block)
{
	if (!gf_has_room_around(pool, block)) {
		free(block);
		return;
	}
	block->next = pool->spare;
	pool->spare = block;
}

void gf_decoded_free(struct gf_decoded *block)
{
	for (struct gf_decoded *next; block; block = next) {
		next = block->next;
		free(block);
	}
}
