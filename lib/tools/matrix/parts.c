#include "tools/matrix/parts.h"

#include <inttypes.h>
#include <stdio.h>

enum { NAME_SIZE = 64 };

int gf_parts_check_count(const struct gf_parts *parts, struct gf_error *err)
{
	const struct gf_grid *grid = &parts->grid;

	if (gf_band_count(grid->rows) <= parts->most / gf_band_count(grid->columns))
		return 0;
	return gf_fail(err,
	    "%" PRIu64 " rows by %" PRIu64 " columns make more than %" PRIu64
	    " parts; choose larger parts, or raise --max-parts",
	    grid->rows.extent, grid->columns.extent, parts->most);
}

static int create_part(struct gf_parts *parts, uint32_t number, struct gf_error *err)
{
	uint32_t width = (uint32_t)gf_band_count(parts->grid.columns);
	char name[NAME_SIZE];
	int size = parts->grid.rows.step != GF_UNCUT && parts->grid.columns.step != GF_UNCUT
	    ? sprintf(name, "%u_%u", number / width + 1, number % width + 1)
	    : sprintf(name, "%u", number + 1);

	sprintf(name + size, ".%s%s", parts->extension, gf_fanout_suffix(&parts->files.fanout));
	int taken = gf_fanout_add(&parts->files.fanout, name, err);

	return taken > 0
	    ? gf_fail(err, "%s/%s: cannot create: the name is taken", parts->files.fanout.directory.name, name)
	    : taken;
}

int gf_parts_create(struct gf_parts *parts, const struct gf_part_text *top, struct gf_error *err)
{
	uint64_t count = gf_band_count(parts->grid.rows) * gf_band_count(parts->grid.columns);

	for (uint32_t number = parts->files.fanout.count; number < count; number++) {
		if (create_part(parts, number, err))
			return -1;
		if (top &&
		    top->write(
		        top->context, number, &gf_fanout_part(&parts->files.fanout, number)->pending, err))
			return -1;
	}
	return 0;
}

struct texts {
	struct gf_fanout *fanout;
	struct gf_part_text text;
};

static int prepend(void *context, uint32_t part, struct gf_buffer *text, struct gf_error *err)
{
	const struct texts *job = context;

	if (job->text.write(job->text.context, part, text, err))
		return -1;
	return gf_part_prepend(job->fanout, gf_fanout_part(job->fanout, part), text, err);
}

int gf_parts_prepend(struct gf_parts *parts, struct gf_part_text text, struct gf_error *err)
{
	return gf_fanout_each(&parts->files.fanout, prepend, &(struct texts){&parts->files.fanout, text}, err);
}

static int put_beside(void *context, uint32_t part, struct gf_buffer *text, struct gf_error *err)
{
	const struct texts *job = context;
	char name[NAME_SIZE];

	snprintf(name, sizeof name, "%s.mtd", gf_fanout_part(job->fanout, part)->path);
	if (job->text.write(job->text.context, part, text, err))
		return -1;
	return gf_directory_put(&job->fanout->directory, name, text, err);
}

int gf_parts_describe(struct gf_parts *parts, struct gf_part_text text, struct gf_error *err)
{
	return gf_fanout_each(
	    &parts->files.fanout, put_beside, &(struct texts){&parts->files.fanout, text}, err);
}
static int append_tile(const void *grid, uint32_t part, struct gf_buffer *line, struct gf_error *err)
{
	struct gf_tile tile = gf_tile_of(grid, part);

	return gf_buffer_printf(line, err, "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64, tile.row + 1,
	    tile.column + 1, tile.rows, tile.columns);
}

int gf_parts_publish(struct gf_parts *parts, struct gf_error *err)
{
	struct gf_manifest_columns tiles = {GF_MATRIX_COLUMNS, append_tile, &parts->grid};

	for (uint32_t number = 0; !parts->sparse && number < parts->files.fanout.count; number++)
		gf_fanout_part(&parts->files.fanout, number)->rows = gf_tile_of(&parts->grid, number).rows;
	if (gf_fanout_finish(&parts->files.fanout, err) ||
	    gf_fanout_write_manifest(&parts->files.fanout, &tiles, err))
		return -1;
	return gf_directory_publish(&parts->files.fanout.directory, err);
}
