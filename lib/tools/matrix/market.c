/* Matrix Market files, of coordinates or of an array. Their parts are always general. */
#include "tools/matrix/array.h"
#include "tools/matrix/formats.h"
#include "tools/matrix/sparse.h"

struct market {
	struct gf_banner banner;
	const struct gf_parts *parts;
	struct gf_merge *merge;
};

static int write_top(const void *context, uint32_t part, struct gf_buffer *out, struct gf_error *err)
{
	const struct market *market = context;
	struct gf_tile tile = gf_tile_of(&market->parts->grid, part);
	struct gf_banner banner = market->banner;

	banner.rows = tile.rows;
	banner.columns = tile.columns;
	banner.stored = gf_fanout_part(&market->parts->files.fanout, part)->rows;
	return gf_banner_write(&banner, out, err);
}

static int split_coordinates(struct gf_split *split, const struct gf_banner *banner, struct gf_error *err)
{
	return gf_split_sparse(split,
	    &(struct gf_sparse_matrix){.value_words = banner->value_words,
	        .symmetry = banner->symmetry,
	        .has_comments = true,
	        .takes_placeholder = banner->stored == 0,
	        .most_entries = banner->stored,
	        .shape_source = "the size line"},
	    err);
}

int gf_split_market(struct gf_split *split, struct gf_error *err)
{
	struct market market = {.parts = &split->parts};
	const struct gf_banner *banner = &market.banner;
	struct gf_part_text top = {write_top, &market};
	struct gf_grid *grid = &split->parts.grid;

	if (gf_banner_read(split->run.reader.stream, split->run.job->input.max_record, &market.banner, err))
		return -1;
	grid->rows.extent = banner->rows;
	grid->columns.extent = banner->columns;
	grid->by_columns = banner->is_array;
	split->parts.extension = "mtx";
	gf_input_set_words(&split->run.job->input);
	split->run.job->input.skip = banner->lines;
	if (gf_split_open(split, err) ||
	    gf_split_create_parts(split, split->name, banner->lines, banner->is_array ? &top : NULL, err) ||
	    (banner->is_array ? gf_split_array(split, banner, err) : split_coordinates(split, banner, err)))
		return -1;
	if (split->items < banner->stored)
		return gf_fail(err,
		    "%s:%" PRIu64 ": the size line declares %" PRIu64
		    " entries, but the file ends after %" PRIu64 "; check that it is whole",
		    split->name, banner->lines, banner->stored, split->items);
	/* Only now is it known how many entries each part has. */
	return banner->is_array ? 0 : gf_parts_prepend(&split->parts, top, err);
}

static int check_part(void *context, struct gf_part_reader *reader, struct gf_error *err)
{
	const struct market *market = context;
	struct gf_tile tile = gf_tile_of(&market->merge->grid, reader->part);
	struct gf_banner banner;

	if (gf_banner_read(reader->stream, market->merge->max_record, &banner, err))
		return -1;
	if (banner.field != market->banner.field || banner.is_array != market->banner.is_array ||
	    banner.symmetry != GF_GENERAL)
		return gf_fail_part(reader, err, "the part is not a general matrix of the first part's kind");
	gf_stream_consume(reader->stream, banner.size);
	reader->line = banner.lines;
	if (banner.rows != tile.rows || banner.columns != tile.columns)
		return gf_fail_part(reader, err, "the part's shape is not the manifest's");
	return 0;
}

static int join_parts(void *context, struct gf_part_reader *readers, uint32_t count, struct gf_error *err)
{
	const struct market *market = context;

	return market->banner.is_array
	    ? gf_join_array(market->merge, readers, count, market->banner.value_words, err)
	    : gf_join_sparse(market->merge, readers, market->banner.value_words, err);
}

int gf_merge_market(struct gf_merge *merge, struct gf_error *err)
{
	struct market market = {.merge = merge};
	struct gf_banner *banner = &market.banner;
	struct gf_joining joining = {&market, check_part, join_parts};
	struct gf_stream *first = gf_merge_open_part(merge, 0, err);
	bool failed = !first || gf_banner_read(first, merge->max_record, banner, err);

	gf_stream_close(first);
	banner->rows = merge->grid.rows.extent;
	banner->columns = merge->grid.columns.extent;
	banner->stored = banner->is_array ? 0 : gf_count_entries(merge);
	merge->grid.by_columns = banner->is_array;
	if (failed || gf_banner_write(banner, &merge->out, err))
		return -1;
	return banner->is_array ? gf_merge_bands(merge, &joining, err) : gf_merge_each(merge, &joining, err);
}
