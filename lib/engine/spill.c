#include "engine/spill.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/bulk.h"
#include "base/system.h"

/* Blocks share no page, so that writing one never has to read another back. */
enum { PAGE = 4096, SMALLEST_BLOCK = 16 << 10, LARGEST_BLOCK = 256 << 10 };
enum { LEAST_ALLOWANCE = 64 << 10 };

static uint64_t whole_pages(uint64_t size)
{
	return (size + PAGE - 1) / PAGE * PAGE;
}

size_t gf_spill_block_size(uint64_t memory)
{
	return gf_min(gf_max(whole_pages(memory / 1024), SMALLEST_BLOCK), LARGEST_BLOCK);
}

/*
 * A third is kept back, for arrays that double and for sorting what is spilled. Each spill walks all that stays
 * held, so the room until the next grows with that.
 */
uint64_t gf_spill_threshold(uint64_t memory)
{
	uint64_t third = gf_max(memory / 3, LEAST_ALLOWANCE), held = gf_bulk_held();

	return gf_max(held, third) + gf_max(held / 4, third);
}

int gf_spill_append(
    struct gf_spill_file *file, struct gf_spill *spill, struct gf_buffer *block, struct gf_error *err)
{
	struct gf_spilled_block place = {file->size, block->size};

	if (block->size == 0)
		return 0;
	if (!file->is_open && (file->fd = gf_open_scratch(err)) < 0)
		return -1;
	file->is_open = true;
	if (gf_write_at(file->fd, block->data, block->size, place.offset, gf_scratch_directory(), err))
		return -1;
	gf_count_spilled(block->size);
	file->size += whole_pages(block->size);
	block->size = 0;
	return gf_array_push(spill, place, err);
}

int gf_spill_read(const struct gf_spill_file *file, const struct gf_spill *spill, size_t number,
    struct gf_buffer *block, struct gf_error *err)
{
	const struct gf_spilled_block *places = spill->items;
	size_t count = spill->count;

	if (number >= count)
		return 0;
	if (!gf_buffer_room(block, places[number].size, err) ||
	    gf_read_at(
	        file->fd, block->data, places[number].size, places[number].offset, gf_scratch_directory(), err))
		return -1;
	block->size = places[number].size;
	/* The kernel sees only jumps from series to series, and would not read ahead. */
	if (number + 1 < count)
		posix_fadvise(file->fd, (off_t)places[number + 1].offset, (off_t)places[number + 1].size,
		    POSIX_FADV_WILLNEED);
	return 1;
}

void gf_spill_erase(const struct gf_spill_file *file, struct gf_spill *spill)
{
	const struct gf_spilled_block *places = spill->items;
	size_t count = spill->count;

	if (count)
		fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)places->offset,
		    (off_t)(places[count - 1].offset + whole_pages(places[count - 1].size) - places->offset));
	gf_array_free(spill);
}

void gf_spill_file_close(struct gf_spill_file *file)
{
	if (file->is_open)
		close(file->fd);
	*file = (struct gf_spill_file){0};
}
