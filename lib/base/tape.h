/* Series of blocks that are written to a scratch file, and read back in order. For one thread at a time. */
#ifndef GF_BASE_TAPE_H
#define GF_BASE_TAPE_H

#include "base/buffer.h"

/* The file that any number of tapes share. Starts as zeros, and is made when it is first written. */
struct gf_reel {
	bool is_open;
	int fd;
	uint64_t size;
};

/* Starts as zeros. */
struct gf_tape {
	struct gf_buffer places;
};

/* A size at which a block for each of many tapes takes only a small part of this memory. */
size_t gf_tape_block_size(uint64_t memory);

/* Writes the block, unless it is empty, and empties it. */
GF_MUST_USE int gf_tape_append(
    struct gf_reel *, struct gf_tape *, struct gf_buffer *block, struct gf_error *err);
/* Returns 1 with the numbered block, 0 past the last, or -1. */
GF_MUST_USE int gf_tape_read(const struct gf_reel *, const struct gf_tape *, size_t number,
    struct gf_buffer *block, struct gf_error *err);
/*
 * Gives back the disk space of a tape that no other was written into the midst of, where the file system can.
 * To do so block by block takes as long as writing them did.
 */
void gf_tape_erase(const struct gf_reel *, struct gf_tape *);

/* Both accept any state. */
void gf_tape_free(struct gf_tape *);
void gf_reel_close(struct gf_reel *);

#endif
