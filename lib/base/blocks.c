#include "base/blocks.h"

#include <string.h>
#include <sys/mman.h>
#ifdef GF_HAVE_ISAL
#include <isa-l/crc.h>
#else
#include <zlib.h>
#endif

uint32_t gf_crc32(uint32_t crc, const void *bytes, size_t size)
{
#ifdef GF_HAVE_ISAL
	return crc32_gzip_refl(crc, bytes, size);
#else
	return (uint32_t)crc32_z(crc, bytes, size);
#endif
}

int gf_blocks_damaged(const struct gf_blocks *blocks, struct gf_error *err)
{
	return gf_fail(err, "%s: the table is damaged or cut short; build it again", blocks->name);
}

static uint64_t block_count(const struct gf_blocks *blocks)
{
	return (blocks->size + GF_BLOCK_SIZE - 1) / GF_BLOCK_SIZE;
}

/* Mapped, since calloc would touch every page, and one lookup uses only a few. */
int gf_blocks_open(struct gf_blocks *blocks, struct gf_error *err)
{
	void *flags =
	    mmap(NULL, block_count(blocks) + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (flags == MAP_FAILED)
		return gf_fail_memory(err);
	blocks->trusted = flags;
	return 0;
}

void gf_blocks_trust_all(struct gf_blocks *blocks)
{
	memset(blocks->trusted, 1, block_count(blocks));
	blocks->all_trusted = true;
}

void gf_blocks_close(struct gf_blocks *blocks)
{
	if (blocks->trusted)
		munmap(blocks->trusted, block_count(blocks) + 1);
	blocks->trusted = NULL;
}

static bool is_trusted(const struct gf_blocks *blocks, uint64_t block)
{
	return __atomic_load_n(&blocks->trusted[block], __ATOMIC_RELAXED);
}

static bool is_intact(const struct gf_blocks *blocks, uint64_t block)
{
	uint64_t start = block * GF_BLOCK_SIZE, left = blocks->size - start;
	uint32_t stored;

	memcpy(&stored, blocks->crcs + block * sizeof stored, sizeof stored);
	return gf_crc32(0, blocks->bytes + start, left < GF_BLOCK_SIZE ? left : GF_BLOCK_SIZE) == stored;
}

/* A few blocks may never be used, and would keep every read checking. Damage there is no error yet. */
static void check_the_rest(struct gf_blocks *blocks)
{
	for (uint64_t block = 0; block < block_count(blocks); block++)
		if (!is_trusted(blocks, block) && !is_intact(blocks, block))
			return;
	__atomic_store_n(&blocks->all_trusted, true, __ATOMIC_RELAXED);
}

static int check_block(struct gf_blocks *blocks, uint64_t block, struct gf_error *err)
{
	uint64_t nearly_all = block_count(blocks) - block_count(blocks) / 128;

	if (!is_intact(blocks, block))
		return gf_blocks_damaged(blocks, err);
	if (!__atomic_exchange_n(&blocks->trusted[block], 1, __ATOMIC_RELAXED) &&
	    __atomic_add_fetch(&blocks->trusted_count, 1, __ATOMIC_RELAXED) == nearly_all)
		check_the_rest(blocks);
	return 0;
}

int gf_blocks_check(struct gf_blocks *blocks, uint64_t offset, uint64_t size, struct gf_error *err)
{
	uint64_t end = size < blocks->size - offset ? offset + size : blocks->size;

	for (uint64_t block = offset / GF_BLOCK_SIZE; block * GF_BLOCK_SIZE < end; block++)
		if (!is_trusted(blocks, block) && check_block(blocks, block, err))
			return -1;
	return 0;
}

bool gf_blocks_still_intact(const struct gf_blocks *blocks)
{
	for (uint64_t block = 0; block < block_count(blocks); block++)
		if ((gf_blocks_all_trusted(blocks) || is_trusted(blocks, block)) && !is_intact(blocks, block))
			return false;
	return true;
}
