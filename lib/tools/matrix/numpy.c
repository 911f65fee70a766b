/* NumPy arrays. Parts keep the array's dtype, its order and its number of dimensions. */
#include <stdio.h>

#include "format/npy.h"
#include "tools/matrix/binary.h"
#include "tools/matrix/formats.h"

struct array {
	struct gf_npy_header whole;
	const struct gf_grid *grid;
	struct gf_merge *merge;
};

/* Leaves nothing in the header to free. */
static int read_header(struct gf_stream *stream, struct gf_npy_header *npy, struct gf_error *err)
{
	int found = gf_is_npy(stream, err);

	*npy = (struct gf_npy_header){0};
	if (found <= 0)
		return found < 0 ? -1 : gf_fail(err, "%s:1: this is no NumPy array", stream->name);
	int failed = gf_npy_read_header(stream, npy, err);

	gf_npy_free(npy);
	if (failed || (npy->dtype.kind && strchr("biufcmM", npy->dtype.kind)))
		return failed;
	return gf_fail(err,
	    "%s:1: the array's dtype is not a number; split its records with a mode such as --rows",
	    stream->name);
}

static int write_header(const void *context, uint32_t part, struct gf_buffer *out, struct gf_error *err)
{
	const struct array *array = context;
	struct gf_tile tile = gf_tile_of(array->grid, part);
	struct gf_npy_header npy = array->whole;

	npy.rows = tile.rows;
	npy.columns = tile.columns;
	return gf_npy_write_header(&npy, out, err);
}

int gf_split_numpy(struct gf_split *split, struct gf_error *err)
{
	struct gf_grid *grid = &split->parts.grid;
	struct array array = {.grid = grid};
	char layout[16];

	if (read_header(split->run.reader.stream, &array.whole, err))
		return -1;
	snprintf(layout, sizeof layout, "b%u", array.whole.dtype.size);
	split->run.job->input.layout = layout;
	split->parts.extension = "npy";
	grid->rows.extent = array.whole.rows;
	grid->columns.extent = array.whole.columns;
	grid->by_columns = array.whole.fortran_order;
	int failed = gf_split_binary(split,
	    &(struct gf_binary_matrix){array.whole.dtype.size, array.whole.header_size, "the header",
	        &(struct gf_part_text){write_header, &array}},
	    err);

	split->run.job->input.layout = split->run.reader.input.layout = NULL;
	return failed;
}

static int check_part(void *context, struct gf_part_reader *reader, struct gf_error *err)
{
	const struct array *array = context;
	struct gf_tile tile = gf_tile_of(array->grid, reader->part);
	struct gf_npy_header npy;

	if (read_header(reader->stream, &npy, err))
		return -1;
	if (npy.rows != tile.rows || npy.columns != tile.columns)
		return gf_fail_part(reader, err, "the part's shape is not the manifest's");
	/* NumPy saves a single row or column in C order, whichever it had. */
	if (strcmp(npy.dtype.text, array->whole.dtype.text) != 0 ||
	    (npy.fortran_order != array->whole.fortran_order && npy.rows > 1 && npy.columns > 1))
		return gf_fail_part(reader, err, "the part's dtype or order is not the first part's");
	return 0;
}

static int join_band(void *context, struct gf_part_reader *readers, uint32_t count, struct gf_error *err)
{
	const struct array *array = context;

	return gf_join_binary(array->merge, readers, count, array->whole.dtype.size, err);
}

int gf_merge_numpy(struct gf_merge *merge, struct gf_error *err)
{
	struct array array = {.grid = &merge->grid, .merge = merge};
	struct gf_stream *first = gf_merge_open_part(merge, 0, err);
	bool failed = !first || read_header(first, &array.whole, err);

	gf_stream_close(first);
	array.whole.rows = merge->grid.rows.extent;
	array.whole.columns = merge->grid.columns.extent;
	array.whole.dimensions = array.whole.columns == 1 ? array.whole.dimensions : 2;
	merge->grid.by_columns = array.whole.fortran_order;
	if (failed || gf_npy_write_header(&array.whole, &merge->out, err))
		return -1;
	return gf_merge_bands(merge, &(struct gf_joining){&array, check_part, join_band}, err);
}
