/* Series of blocks that are written to a scratch file, and read back in order. For one thread at a time. */
#pragma once

#include "base/array.h"

/* The file that any number of series share. Starts as zeros, and is made when it is first written. */
struct gf_spill_file {
	bool is_open;
	int fd;
	uint64_t size;
};

struct gf_spilled_block {
	uint64_t offset, size;
};

/* One series of blocks in that file. */
struct gf_spill GF_ARRAY(struct gf_spilled_block);

/* A size at which a block for each of many series takes only a small part of this memory. */
size_t gf_spill_block_size(uint64_t memory);
/* How much bulk memory may be held, from now on, before it is time to spill. */
uint64_t gf_spill_threshold(uint64_t memory);
/* Writes the block, unless it is empty, and empties it. */
GF_MUST_USE int gf_spill_append(
    struct gf_spill_file *, struct gf_spill *, struct gf_buffer *block, struct gf_error *err);
/* Returns 1 with the numbered block, 0 past the last, or -1. */
GF_MUST_USE int gf_spill_read(const struct gf_spill_file *, const struct gf_spill *, size_t number,
    struct gf_buffer *block, struct gf_error *err);
/*
 * Gives back the disk space of a series that no other was written into the midst of, where the file system can.
 * To do so block by block takes as long as writing them did.
 */
void gf_spill_erase(const struct gf_spill_file *, struct gf_spill *);

/* Accepts any state. */
void gf_spill_file_close(struct gf_spill_file *);
