/* Blocks of decoded bytes, and a pool that keeps their memory. One thread at a time. */
#pragma once

#include "base/buffer.h"

/* What has been taken out of some bytes. */
struct gf_omitted {
	uint64_t bytes, lines, rows, blank, filtered;
};

/* Goes back to its pool, or to free(). */
struct gf_decoded {
	struct gf_decoded *next;
	uint8_t *bytes;
	size_t size;
	struct gf_omitted omitted;
	size_t memory; /* all that it takes */
};

/* Starts as zeros, but for the sizes. */
struct gf_block_pool {
	size_t headroom, block_size;
	struct gf_decoded *spare;
};

/* The memory of a block from the pool. */
size_t gf_pool_block_memory(const struct gf_block_pool *);
/* An empty block, with the headroom before its bytes and GF_SLACK after them. NULL if there is no memory. */
struct gf_decoded *gf_pool_take(struct gf_block_pool *);
/* Trades a block from which much is omitted for one with no room to spare, if that can be had. */
struct gf_decoded *gf_pool_shrink(struct gf_block_pool *, struct gf_decoded *);
bool gf_has_room_around(const struct gf_block_pool *, const struct gf_decoded *);
void gf_pool_return(struct gf_block_pool *, struct gf_decoded *);

/* Frees a list. */
void gf_decoded_free(struct gf_decoded *);
