/* A file whose blocks are each checked against a CRC the first time that they are used. Thread-safe. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GF_BLOCK_SIZE 4096

struct gf_blocks {
	const char *name;
	const uint8_t *bytes;
	uint64_t size;       /* what the CRCs cover */
	const uint8_t *crcs; /* 4 bytes for each block */
	uint8_t *trusted;    /* one for each block, and one more that stays 0 */
	bool all_trusted;
	uint64_t trusted_count;
};

/* The CRC-32 of gzip. */
uint32_t gf_crc32(uint32_t crc, const void *bytes, size_t size);

/* Sets `trusted`, once the size is known. */
GF_MUST_USE int gf_blocks_open(struct gf_blocks *, struct gf_error *err);
/* For bytes that this process has made, and that have no CRCs. */
void gf_blocks_trust_all(struct gf_blocks *);
/* Accepts any state. */
void gf_blocks_close(struct gf_blocks *);

/* Says that the file is damaged, and returns -1. */
int gf_blocks_damaged(const struct gf_blocks *, struct gf_error *err);

GF_MUST_USE int gf_blocks_check(struct gf_blocks *, uint64_t offset, uint64_t size, struct gf_error *err);

/* Checks again the blocks that have passed. */
bool gf_blocks_still_intact(const struct gf_blocks *);

static inline bool gf_blocks_all_trusted(const struct gf_blocks *blocks)
{
	return __atomic_load_n(&blocks->all_trusted, __ATOMIC_RELAXED);
}

/* Whether a range, which starts within the file, is known at a glance to have been checked. */
static inline bool gf_blocks_are_trusted(const struct gf_blocks *blocks, uint64_t offset, uint64_t size)
{
	return gf_blocks_all_trusted(blocks) ||
	    (offset % GF_BLOCK_SIZE + size <= GF_BLOCK_SIZE &&
	        __atomic_load_n(blocks->trusted + offset / GF_BLOCK_SIZE, __ATOMIC_RELAXED));
}

/* Call before using a range, which starts within the file. Any part beyond the end is ignored. */
GF_MUST_USE static inline int gf_blocks_trust(
    struct gf_blocks *blocks, uint64_t offset, uint64_t size, struct gf_error *err)
{
	return gf_blocks_are_trusted(blocks, offset, size) ? 0 : gf_blocks_check(blocks, offset, size, err);
}

#ifdef __cplusplus
}
#endif
