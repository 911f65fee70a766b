#include "tools/matrix/binary.h"

enum {
	CHUNK_SIZE = 1 << 20,
	/* Blocks of fewer bytes than this are gathered by a transpose, and not sent line by line. */
	NARROW = 256,
	TILE_LINES = 64,
};

struct binary {
	struct gf_split *split;
	const struct gf_binary_matrix *matrix;
	uint64_t values;
};

static int count_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	const struct binary *binary = context;

	(void)err;
	cutter->item_count = cutter->chunk->size / binary->matrix->value_size;
	return 0;
}

#define SHAPE "%s gives %" PRIu64 " by %" PRIu64 " values of %u bytes"
#define SHAPE_OF(binary)                                                                                       \
	(binary)->matrix->shape_source, (binary)->split->parts.grid.rows.extent,                               \
	    (binary)->split->parts.grid.columns.extent, (binary)->matrix->value_size

static int admit_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	const struct binary *binary = context;
	uint64_t room = binary->values - cutter->first_item;

	if (cutter->item_count <= room)
		return 0;
	return gf_fail_at(cutter, cutter->chunk->data + room * binary->matrix->value_size, err,
	    SHAPE ", but more data follows; check the shape and the type", SHAPE_OF(binary));
}

static int fail_short(const struct binary *binary, uint64_t line, uint64_t present, struct gf_error *err)
{
	return gf_fail(err,
	    "%s:%" PRIu64 ": " SHAPE ", but the data ends after %" PRIu64
	    "; check the shape, and that the file is whole",
	    binary->split->name, line, SHAPE_OF(binary), present);
}

/* Whole lines, to be rearranged block after block. Sizes are in bytes. */
struct slab {
	const uint8_t *in;
	uint8_t *out;
	size_t lines, line_size;
};

static inline __attribute__((always_inline)) void copy_each(
    uint8_t *out, size_t out_stride, const uint8_t *in, size_t in_stride, size_t count, size_t width)
{
	for (size_t i = 0; i < count; i++)
		memcpy(out + i * out_stride, in + i * in_stride, width);
}

/* Gives the compiler a constant for each usual width, so that a copy is one move. */
static void copy_strided(
    uint8_t *out, size_t out_stride, const uint8_t *in, size_t in_stride, size_t count, size_t width)
{
	if (width == 1)
		copy_each(out, out_stride, in, in_stride, count, 1);
	else if (width == 2)
		copy_each(out, out_stride, in, in_stride, count, 2);
	else if (width == 4)
		copy_each(out, out_stride, in, in_stride, count, 4);
	else if (width == 8)
		copy_each(out, out_stride, in, in_stride, count, 8);
	else
		copy_each(out, out_stride, in, in_stride, count, width);
}

/* A tile's lines stay in the cache while each block takes its share of them. */
static void transpose(struct slab slab, size_t block_size)
{
	for (size_t first = 0; first < slab.lines; first += TILE_LINES) {
		size_t count = gf_min(slab.lines - first, TILE_LINES);

		for (size_t at = 0; at < slab.line_size; at += block_size) {
			size_t width = gf_min(slab.line_size - at, block_size);

			copy_strided(slab.out + at * slab.lines + first * width, width,
			    slab.in + first * slab.line_size + at, slab.line_size, count, width);
		}
	}
}

static bool is_narrow(const struct binary *binary)
{
	struct gf_axis along = gf_along(&binary->split->parts.grid);

	return along.step < along.extent && along.step * binary->matrix->value_size < NARROW;
}

/* How many of the lines from this place on are whole, and within one band. */
static uint64_t whole_lines(const struct gf_grid *grid, uint64_t place, uint64_t values)
{
	struct gf_axis along = gf_along(grid), across = gf_across(grid);

	return place % along.extent
	    ? 0
	    : gf_min(across.step - place / along.extent % across.step, values / along.extent);
}

static int send_slab(
    const struct binary *binary, struct gf_cutter *cutter, uint64_t done, uint64_t lines, struct gf_error *err)
{
	const struct gf_grid *grid = &binary->split->parts.grid;
	struct gf_axis along = gf_along(grid), across = gf_across(grid);
	size_t size = binary->matrix->value_size, at = done * size;
	uint64_t line = (cutter->first_item + done) / along.extent, band = line / across.step;
	bool ends_band = line % across.step + lines == gf_band_size(across, band);

	transpose((struct slab){cutter->chunk->data + at, cutter->fragments.text.data + at, lines,
	              along.extent * size},
	    along.step * size);
	for (uint64_t block = 0, blocks = gf_band_count(along), end; block < blocks; block++, at = end) {
		end = at + gf_band_size(along, block) * size * lines;
		if (gf_send(&cutter->fragments, gf_part_at(grid, band, block), at, end, ends_band, err))
			return -1;
	}
	return 0;
}

static int send_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	const struct binary *binary = context;
	const struct gf_grid *grid = &binary->split->parts.grid;
	struct gf_fragments *fragments = &cutter->fragments;
	size_t size = binary->matrix->value_size;
	bool narrow = is_narrow(binary);

	fragments->bytes =
	    narrow ? gf_buffer_room(&fragments->text, cutter->chunk->size, err) : cutter->chunk->data;
	for (uint64_t done = 0, count; fragments->bytes && done < cutter->item_count; done += count) {
		uint64_t place = cutter->first_item + done, left = cutter->item_count - done;
		uint64_t lines = narrow ? whole_lines(grid, place, left) : 0;
		struct gf_stretch stretch = gf_stretch_at(grid, place, left);

		count = lines ? lines * gf_along(grid).extent : stretch.count;
		if (narrow && !lines)
			memcpy(fragments->text.data + done * size, cutter->chunk->data + done * size,
			    count * size);
		if (lines ? send_slab(binary, cutter, done, lines, err)
		          : gf_send(fragments, stretch.part, done * size, (done + count) * size,
		                stretch.ends_part, err))
			return -1;
	}
	return fragments->bytes ? 0 : -1;
}
/* A plain file that is too short is refused before any part is made. */
static int check_size(const struct binary *binary, struct gf_error *err)
{
	const struct gf_split *split = binary->split;
	uint64_t stored = split->run.job->progress.total, header = binary->matrix->header_size;

	if (stored == 0 || stored < header || split->run.job->input.path_count > 1 ||
	    split->run.reader.stream->codec)
		return 0;
	uint64_t present = (stored - header) / binary->matrix->value_size;

	return present < binary->values ? fail_short(binary, present + 1, present, err) : 0;
}

int gf_split_binary(struct gf_split *split, const struct gf_binary_matrix *matrix, struct gf_error *err)
{
	const struct gf_grid *grid = &split->parts.grid;
	struct binary binary = {split, matrix, 0};
	int64_t bytes;

	if (gf_split_open(split, err))
		return -1;
	if (__builtin_mul_overflow(grid->rows.extent, grid->columns.extent, &binary.values) ||
	    __builtin_mul_overflow(binary.values, matrix->value_size, &bytes))
		return gf_fail(
		    err, "%s:1: " SHAPE ", which is more than a file can hold", split->name, SHAPE_OF(&binary));
	if (check_size(&binary, err) || gf_split_create_parts(split, split->name, 1, matrix->top, err) ||
	    gf_split_run(
	        split, &(struct gf_cutting){&binary, CHUNK_SIZE, count_values, admit_values, send_values}, err))
		return -1;
	split->run.job->stats.rows_in = split->run.job->stats.rows_out = grid->rows.extent;
	split->run.job->stats.bytes_in += matrix->header_size;
	return split->items < binary.values ? fail_short(&binary, split->line, split->items, err) : 0;
}

/* Appends whole lines, to which each part gives its block. */
static int interleave(struct gf_merge *merge, struct gf_part_reader *readers, size_t lines, size_t value_size,
    struct gf_error *err)
{
	struct gf_axis along = gf_along(&merge->grid);
	size_t line_size = along.extent * value_size;

	if (gf_buffer_reserve(&merge->out, lines * line_size, err))
		return -1;
	for (size_t block = 0, at = 0; at < line_size; block++) {
		size_t width = gf_band_size(along, block) * value_size;
		const uint8_t *in = gf_part_read(merge, &readers[block], lines * width, err);

		if (!in)
			return -1;
		copy_strided(merge->out.data + merge->out.size + at, line_size, in, width, lines, width);
		at += width;
	}
	merge->out.size += lines * line_size;
	return gf_merge_flush(merge, err);
}

static int copy_line(struct gf_merge *merge, struct gf_part_reader *readers, uint32_t count,
    uint64_t value_size, struct gf_error *err)
{
	for (uint32_t i = 0; i < count; i++)
		if (gf_part_copy(merge, &readers[i], gf_band_size(gf_along(&merge->grid), i) * value_size, err))
			return -1;
	return 0;
}

int gf_join_binary(struct gf_merge *merge, struct gf_part_reader *readers, uint32_t count, uint64_t value_size,
    struct gf_error *err)
{
	struct gf_tile tile = gf_tile_of(&merge->grid, readers->part);
	uint64_t lines = merge->grid.by_columns ? tile.columns : tile.rows, line_size, bytes;

	if (__builtin_mul_overflow(gf_along(&merge->grid).extent, value_size, &line_size) ||
	    __builtin_mul_overflow(line_size, lines, &bytes))
		return gf_fail_part(readers, err, GF_PART_IS_SHORT);
	if (count == 1)
		return gf_part_copy(merge, readers, bytes, err);
	while (lines) {
		uint64_t fitting = gf_min(CHUNK_SIZE / line_size, lines);

		if (fitting ? interleave(merge, readers, fitting, value_size, err)
		            : copy_line(merge, readers, count, value_size, err))
			return -1;
		lines -= fitting ? fitting : 1;
	}
	return 0;
}
