#include "tools/matrix/grid.h"

#include "tools/matrix/text.h"

enum { DEFAULT_BLOCK_SIZE = 1000 };

/* Where a format's step comes from. */
enum step { UNCUT, ONE, BLOCK_SIZE, GIVEN };

static const struct format {
	const char *name, *usage;
	enum step rows, columns;
} formats[] = {
    {"none", "NONE", UNCUT, UNCUT},
    {"row_wise", "ROW_WISE", ONE, UNCUT},
    {"column_wise", "COLUMN_WISE", UNCUT, ONE},
    {"row_block_wise", "ROW_BLOCK_WISE, with any size in --block-size", BLOCK_SIZE, UNCUT},
    {"column_block_wise", "COLUMN_BLOCK_WISE, with any size in --block-size", UNCUT, BLOCK_SIZE},
    {"row_block_wise_n", "ROW_BLOCK_WISE_N,ROWS, with a size from 1", GIVEN, UNCUT},
    {"column_block_wise_n", "COLUMN_BLOCK_WISE_N,COLUMNS, with a size from 1", UNCUT, GIVEN},
    {"block_wise_m_n", "BLOCK_WISE_M_N,ROWS,COLUMNS, with sizes from 1", GIVEN, GIVEN},
};

uint32_t gf_part_at(const struct gf_grid *grid, uint64_t band_across, uint64_t band_along)
{
	uint64_t width = gf_band_count(grid->columns);

	return (
	    uint32_t)(grid->by_columns ? band_along * width + band_across : band_across * width + band_along);
}

struct gf_tile gf_tile_of(const struct gf_grid *grid, uint32_t part)
{
	uint64_t down = part / gf_band_count(grid->columns), right = part % gf_band_count(grid->columns);

	return (struct gf_tile){down * grid->rows.step, right * grid->columns.step,
	    gf_band_size(grid->rows, down), gf_band_size(grid->columns, right)};
}

struct gf_stretch gf_stretch_at(const struct gf_grid *grid, uint64_t place, uint64_t most)
{
	struct gf_axis along = gf_along(grid), across = gf_across(grid);
	uint64_t line = place / along.extent, at = place % along.extent;
	uint64_t lines_after = gf_band_size(across, line / across.step) - line % across.step - 1;
	uint64_t count = gf_band_size(along, at / along.step) - at % along.step;
	bool whole_lines = along.step >= along.extent;

	count += whole_lines ? lines_after * along.extent : 0;
	return (struct gf_stretch){gf_part_at(grid, line / across.step, at / along.step),
	    count < most ? count : most, count <= most && (whole_lines || lines_after == 0)};
}

static bool has_name(const struct format *format, const char *text)
{
	const char *name = format->name;

	for (; *name && (*text == '-' ? '_' : gf_lower((uint8_t)*text)) == *name; text++)
		name++;
	return !*name && (!*text || *text == ',');
}

/* Reads a number that runs to one of the bytes in `stops`, or to the end. */
static bool take_number(const char **text, const char *stops, uint64_t *number)
{
	struct gf_text word = {(const uint8_t *)*text, strcspn(*text, stops)};

	*text += word.size;
	return gf_parse_count(word, number);
}

static bool set_step(struct gf_axis *axis, enum step source, const char **sizes, uint64_t block_size)
{
	axis->step = source == UNCUT ? GF_UNCUT : source == ONE ? 1 : block_size;
	if (source != GIVEN)
		return true;
	if (**sizes != ',')
		return false;
	*sizes += 1 + strspn(*sizes + 1, " ");
	return take_number(sizes, ",", &axis->step) && axis->step > 0;
}

int gf_grid_set_format(struct gf_grid *grid, const char *text, uint64_t block_size, struct gf_error *err)
{
	const struct format *format = formats, *end = formats + sizeof formats / sizeof *formats;
	const char *sizes = text + strcspn(text, ",");

	while (format < end && !has_name(format, text))
		format++;
	if (format == end)
		return 1;
	if (block_size && format->rows != BLOCK_SIZE && format->columns != BLOCK_SIZE)
		return gf_fail_usage(err, "--block-size applies only to ROW_BLOCK_WISE and COLUMN_BLOCK_WISE");
	block_size = block_size ? block_size : DEFAULT_BLOCK_SIZE;
	block_size = block_size < GF_UNCUT ? block_size : GF_UNCUT - 1;
	if (set_step(&grid->rows, format->rows, &sizes, block_size) &&
	    set_step(&grid->columns, format->columns, &sizes, block_size) && !*sizes)
		return 0;
	return gf_fail_usage(
	    err, "--matrix: cannot use %s; write %s", gf_excerpt(text, strlen(text)).text, format->usage);
}

int gf_grid_set_shape(struct gf_grid *grid, const char *shape, struct gf_error *err)
{
	const char *at = shape;

	if (take_number(&at, "xX", &grid->rows.extent) && *at++ && take_number(&at, "", &grid->columns.extent))
		return 0;
	return gf_fail_usage(err, "--shape: cannot use %s; write ROWSxCOLUMNS, as in 1000x50",
	    gf_excerpt(shape, strlen(shape)).text);
}
