/*
 * Blocks on disk that are read in any order. All share one space, in which a freed block's place is written
 * again, since new pages of a file cost more than old ones. Thread-safe.
 */
#pragma once

#include "base/buffer.h"

struct gf_scratch_block {
	uint64_t offset, size;
	uint32_t file;
};

/* A block up to this size can take the place of any other. */
extern size_t gf_scratch_block_size;

/* Sets that too. Call before any block is written. */
void gf_scratch_set_limits(uint64_t memory, unsigned threads);

/* Writes bytes that are not empty, and empties the buffer. */
GF_MUST_USE int gf_scratch_write(struct gf_scratch_block *, struct gf_buffer *bytes, struct gf_error *err);
GF_MUST_USE int gf_scratch_read(struct gf_scratch_block, struct gf_buffer *bytes, struct gf_error *err);
/* Has the kernel start on a block that is wanted soon. It sees only jumps, and would not read ahead. */
void gf_scratch_expect(struct gf_scratch_block);
/* The disk gets its space back with the last block. Takes a block of size 0 too. */
void gf_scratch_free(struct gf_scratch_block);
