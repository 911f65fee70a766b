/* The cell files of SystemDS: `row column value` lines, with their shape kept elsewhere. */
#include <stdio.h>

#include "tools/matrix/formats.h"
#include "tools/matrix/mtd.h"
#include "tools/matrix/sparse.h"

/* SystemDS cannot read a file of no bytes. */
#define NO_ENTRIES "0 0 0\n"

enum { CSV_WINDOW = 4096 };

struct cells {
	struct gf_parts *parts;
	struct gf_sparse_matrix matrix;
	char shape_path[PATH_MAX + 8];
	uint64_t declared;
};

static int read_shape(struct gf_split *split, struct cells *cells, struct gf_error *err)
{
	const char *path = cells->shape_path;
	struct gf_mtd mtd;

	if (!gf_mtd_find(split->run.job->input.paths[0], cells->shape_path, sizeof cells->shape_path))
		return gf_fail_usage(err,
		    "%s: no .mtd file beside it gives the cells' shape; add --shape=ROWSxCOLUMNS",
		    split->run.reader.stream->name);
	if (gf_mtd_read(path, &mtd, err))
		return -1;
	if (!mtd.cells)
		return gf_fail(
		    err, "%s:1: the format is not \"text\", so these are not cells; leave out --cells", path);
	if (mtd.rows == GF_MTD_UNKNOWN || mtd.columns == GF_MTD_UNKNOWN)
		return gf_fail(err, "%s:1: \"rows\" or \"cols\" is not a size; add --shape=ROWSxCOLUMNS", path);
	split->parts.grid.rows.extent = mtd.rows;
	split->parts.grid.columns.extent = mtd.columns;
	cells->declared = mtd.nonzeros == GF_MTD_UNKNOWN ? 0 : mtd.nonzeros;
	cells->matrix.shape_source = path;
	return 0;
}

static int describe_part(const void *context, uint32_t part, struct gf_buffer *out, struct gf_error *err)
{
	const struct cells *cells = context;
	struct gf_tile tile = gf_tile_of(&cells->parts->grid, part);
	uint64_t nonzeros = gf_fanout_part(&cells->parts->files.fanout, part)->rows - cells->matrix.zeros[part];

	return gf_mtd_write(&(struct gf_mtd){tile.rows, tile.columns, nonzeros, .cells = true}, out, err);
}

static int finish_parts(const struct gf_split *split, const struct cells *cells, struct gf_error *err)
{
	struct gf_fanout *fanout = &cells->parts->files.fanout;

	/* Explicit zeros are entries too, so there may be more than that. */
	if (split->items < cells->declared)
		return gf_fail(err,
		    "%s:%" PRIu64 ": the input ends after %" PRIu64 " cells, but %s declares %" PRIu64
		    "; check that it is whole",
		    split->name, split->line, split->items, cells->shape_path, cells->declared);
	for (uint32_t number = 0; number < fanout->count; number++) {
		struct gf_part *part = gf_fanout_part(fanout, number);

		if (part->rows == 0 && gf_buffer_printf(&part->pending, err, NO_ENTRIES))
			return -1;
	}
	return gf_parts_describe(cells->parts, (struct gf_part_text){describe_part, cells}, err);
}

/* Cells that SystemDS wrote have blanks whatever their file is called. Returns 1, 0 or -1. */
static int has_commas(struct gf_stream *first, struct gf_error *err)
{
	if (!gf_name_has_suffix(first->name, ".csv"))
		return 0;
	if (gf_stream_peek(first, CSV_WINDOW, err) < 0)
		return -1;
	struct gf_text top = {gf_stream_ahead(first), gf_min(gf_stream_ahead_size(first), CSV_WINDOW)};

	return memchr(top.bytes, ',', top.size) != NULL;
}

int gf_split_cells(struct gf_split *split, bool shaped, struct gf_error *err)
{
	struct cells cells = {.parts = &split->parts,
	    .matrix = {.value_words = 1,
	        .takes_placeholder = true,
	        .implies_ones = true,
	        .most_entries = UINT64_MAX,
	        .shape_source = "--shape"}};

	struct gf_input *input = &split->run.job->input;
	const struct gf_schema *schema = &split->run.reader.schema;
	int is_csv = input->skip ? 0 : has_commas(split->run.reader.stream, err);

	if (is_csv < 0)
		return -1;
	if (!input->header && !gf_input_sets_dialect(input) && !is_csv)
		gf_input_set_words(input);
	split->parts.extension = "ijv";
	if ((!shaped && read_shape(split, &cells, err)) || gf_split_open(split, err))
		return -1;
	/* A header of one column, such as `from to`, has blanks between its names. */
	cells.matrix.schema =
	    gf_input_is_words(input) || (schema->has_names && schema->width == 1) ? NULL : schema;
	if (gf_split_create_parts(split, shaped ? split->name : cells.shape_path, 1, NULL, err))
		return -1;
	cells.matrix.zeros = gf_alloc(split->parts.files.fanout.count, sizeof *cells.matrix.zeros, err);
	bool failed = !cells.matrix.zeros || gf_split_sparse(split, &cells.matrix, err) ||
	    finish_parts(split, &cells, err);
	free((void *)cells.matrix.zeros);
	return failed ? -1 : 0;
}

static int join_part(void *merge, struct gf_part_reader *reader, uint32_t count, struct gf_error *err)
{
	(void)count;
	return gf_join_sparse(merge, reader, 1, err);
}

int gf_merge_cells(struct gf_merge *merge, struct gf_error *err)
{
	if (gf_count_entries(merge) == 0 && gf_buffer_printf(&merge->out, err, NO_ENTRIES))
		return -1;
	return gf_merge_each(merge, &(struct gf_joining){merge, NULL, join_part}, err);
}
