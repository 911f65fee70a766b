#include "tools/matrix/merge.h"

#include <sys/resource.h>

#include "base/bulk.h"
#include "file/decode.h"
#include "format/boundary.h"
#include "tools/matrix/text.h"

enum {
	WRITE_SIZE = 256 << 10,
	COPY_SIZE = 64 << 10,
	STREAM_MEMORY = 512 << 10, /* at most, with a decoder */
	OTHER_DESCRIPTORS = 32,
};

/* The manifest's columns after the path. */
enum { ROWS, BYTES, ROW0, COL0, NROWS, NCOLS, STORED, NUMBERS };

static bool parse_listing(struct gf_text line, struct gf_text *name, uint64_t *numbers)
{
	*name = gf_take_word(&line);
	for (int i = 0; i < STORED; i++)
		if (!gf_parse_count(gf_take_word(&line), &numbers[i]))
			return false;
	/* Only compressed parts have this, and not in an older manifest. */
	if (!gf_parse_count(gf_take_word(&line), &numbers[STORED]))
		numbers[STORED] = GF_UNRECORDED;
	return !memchr(name->bytes, '/', name->size) && numbers[ROW0] && numbers[COL0];
}

/* The first part gives the steps, and the last one the extents. */
static void measure(struct gf_axis *axis, uint64_t start, uint64_t size)
{
	axis->step = axis->step ? axis->step : size ? size : 1;
	axis->extent = start - 1 + size;
}

static bool is_in_place(const struct gf_grid *grid, uint32_t part, const uint64_t *numbers)
{
	struct gf_tile tile = gf_tile_of(grid, part);

	return tile.row + 1 == numbers[ROW0] && tile.column + 1 == numbers[COL0] &&
	    tile.rows == numbers[NROWS] && tile.columns == numbers[NCOLS];
}

static int fail_listing(const char *directory, uint64_t part, struct gf_error *err)
{
	return gf_fail(err,
	    "%s/" GF_MANIFEST ":%" PRIu64 ": the manifest is damaged: its parts do not make up a matrix",
	    directory, part + 2);
}

/* Leaves each path in `paths` with a NUL after it. */
static int list_parts(struct gf_merge *merge, const char *directory, struct gf_text lines, struct gf_error *err)
{
	uint64_t numbers[NUMBERS];
	struct gf_text name;

	while (lines.size) {
		if (merge->parts.count == GF_MAX_PARTS ||
		    !parse_listing(gf_take_line(&lines, '\n'), &name, numbers))
			return fail_listing(directory, merge->parts.count, err);
		struct gf_listed_part part = {NULL, numbers[ROWS], numbers[BYTES], numbers[STORED], 0};

		measure(&merge->grid.rows, numbers[ROW0], numbers[NROWS]);
		measure(&merge->grid.columns, numbers[COL0], numbers[NCOLS]);
		if (gf_buffer_printf(&merge->paths, err, "%.*s%c", (int)name.size, name.bytes, 0) ||
		    gf_array_push(&merge->parts, part, err))
			return -1;
	}
	return 0;
}

static int place_parts(
    struct gf_merge *merge, const char *directory, struct gf_text lines, struct gf_error *err)
{
	const struct gf_grid *grid = &merge->grid;
	const char *path = (const char *)merge->paths.data;
	uint64_t numbers[NUMBERS], count;
	struct gf_text name;

	if (merge->parts.count == 0 ||
	    __builtin_mul_overflow(gf_band_count(grid->rows), gf_band_count(grid->columns), &count) ||
	    count != merge->parts.count)
		return fail_listing(directory, merge->parts.count, err);
	for (uint32_t part = 0; part < count; part++, path += strlen(path) + 1) {
		if (!parse_listing(gf_take_line(&lines, '\n'), &name, numbers) ||
		    !is_in_place(grid, part, numbers))
			return fail_listing(directory, part, err);
		merge->parts.items[part].path = path;
	}
	return 0;
}

static int parse_manifest(
    struct gf_merge *merge, const char *directory, struct gf_buffer *text, struct gf_error *err)
{
	static const char header[] = "path\trows\tbytes" GF_MATRIX_COLUMNS;

	if (strncmp((char *)text->data, header, sizeof header - 1) != 0)
		return gf_fail(err, "%s: these parts are not a matrix's; --merge joins what --matrix has split",
		    directory);
	if (text->data[text->size - 1] != '\n' && gf_buffer_append(text, "\n", 1, err))
		return -1;
	struct gf_text lines = {text->data, text->size};

	gf_take_line(&lines, '\n');
	return list_parts(merge, directory, lines, err) ? -1 : place_parts(merge, directory, lines, err);
}

static int note_parts(void *context, const char *directory, struct gf_error *err)
{
	struct gf_merge *merge = context;
	struct gf_buffer text = {0};

	merge->grid = (struct gf_grid){0};
	merge->parts.count = merge->paths.size = 0;
	bool failed = gf_manifest_read(directory, &text, err) || parse_manifest(merge, directory, &text, err);

	gf_buffer_free(&text);
	for (size_t i = 0; !failed && i < merge->parts.count; i++)
		failed = gf_snapshot_add(&merge->snapshot, directory, merge->parts.items[i], err);
	return failed ? -1 : 0;
}

int gf_merge_open(struct gf_merge *merge, const char *directory, struct gf_error *err)
{
	if (gf_snapshot_take(&merge->snapshot, directory, note_parts, merge, err))
		return -1;
	for (size_t i = 0; i < merge->parts.count; i++) {
		merge->parts.items[i] = merge->snapshot.parts.items[i].listed;
		merge->stats->bytes_in += merge->parts.items[i].bytes;
	}
	merge->stats->rows_in = merge->stats->rows_out = merge->grid.rows.extent;
	return 0;
}

static void close_readers(struct gf_merge *merge)
{
	for (size_t i = 0; i < merge->readers.count; i++)
		gf_stream_close(merge->readers.items[i].stream);
	merge->readers.count = merge->copies.size = 0;
}

void gf_merge_free(struct gf_merge *merge)
{
	close_readers(merge);
	gf_bulk_free(merge->copies.data);
	gf_array_free(&merge->readers);
	gf_array_free(&merge->parts);
	gf_snapshot_free(&merge->snapshot);
	gf_buffer_free(&merge->paths);
	gf_buffer_free(&merge->out);
	gf_output_discard(&merge->output);
}

struct gf_stream *gf_merge_open_part(const struct gf_merge *merge, uint32_t part, struct gf_error *err)
{
	const struct gf_noted_part *noted = &merge->snapshot.parts.items[part];
	struct gf_stream *stream =
	    gf_stream_open(&(struct gf_file_source){noted->listed.path, .part = noted}, err);

	if (!stream || gf_decompress_by_name(&stream, err) == 0)
		return stream;
	gf_stream_close(stream);
	return NULL;
}

/* For a part that has been read to its end. An older manifest has only the decoded size of a compressed one. */
static int check_size(const struct gf_merge *merge, const struct gf_part_reader *reader, struct gf_error *err)
{
	return gf_check_part_size(
	    reader->name, reader->stream->produced, merge->parts.items[reader->part].bytes, err);
}

static int copy_and_close(struct gf_merge *merge, struct gf_part_reader *reader, struct gf_error *err)
{
	struct gf_buffer *copies = &merge->copies;

	reader->at = copies->size;
	if (gf_stream_read_all(reader->stream, copies, UINT64_MAX, err) || check_size(merge, reader, err))
		return -1;
	reader->end = copies->size;
	gf_stream_close(reader->stream);
	reader->stream = NULL;
	return 0;
}

static uint64_t most_streams(const struct gf_merge *merge)
{
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	uint64_t by_files = files.rlim_cur - gf_min(files.rlim_cur, OTHER_DESCRIPTORS + merge->snapshot.held);

	return gf_min(by_files, merge->memory / STREAM_MEMORY);
}

static int open_reader(struct gf_merge *merge, uint32_t part, bool keep_open, const struct gf_joining *format,
    struct gf_error *err)
{
	if (gf_array_reserve(&merge->readers, 1, err))
		return -1;
	struct gf_part_reader *reader = &merge->readers.items[merge->readers.count++];

	*reader = (struct gf_part_reader){.name = merge->parts.items[part].path,
	    .part = part,
	    .stream = gf_merge_open_part(merge, part, err)};
	if (!reader->stream || (format->open && format->open(format->context, reader, err)))
		return -1;
	return keep_open ? 0 : copy_and_close(merge, reader, err);
}

static struct gf_text ahead_of(const struct gf_merge *merge, const struct gf_part_reader *reader)
{
	if (reader->stream)
		return (struct gf_text){gf_stream_ahead(reader->stream), gf_stream_ahead_size(reader->stream)};
	return (struct gf_text){merge->copies.data + reader->at, reader->end - reader->at};
}

/* Returns 1 once `size` bytes are ahead, 0 if the part ends first, or -1. */
static int peek(const struct gf_part_reader *reader, size_t size, struct gf_error *err)
{
	return reader->stream ? gf_stream_peek(reader->stream, size, err) : reader->end - reader->at >= size;
}

static void consume(struct gf_part_reader *reader, size_t size)
{
	if (reader->stream)
		gf_stream_consume(reader->stream, size);
	reader->at += size;
}

static int join_readers(
    struct gf_merge *merge, uint32_t count, const struct gf_joining *format, struct gf_error *err)
{
	struct gf_part_reader *readers = merge->readers.items;

	if (format->join(format->context, readers, count, err))
		return -1;
	for (struct gf_part_reader *reader = readers; reader < readers + count; reader++) {
		int more = peek(reader, 1, err);

		reader->line++;
		if (more)
			return more < 0
			    ? -1
			    : gf_fail_part(reader, err, "the part holds more than the manifest says");
		if (reader->stream && check_size(merge, reader, err))
			return -1;
	}
	close_readers(merge);
	return 0;
}

int gf_merge_bands(struct gf_merge *merge, const struct gf_joining *format, struct gf_error *err)
{
	const struct gf_grid *grid = &merge->grid;
	uint32_t width = (uint32_t)gf_band_count(gf_along(grid));
	uint64_t most_open = most_streams(merge);

	for (uint64_t band = 0; band < gf_band_count(gf_across(grid)); band++) {
		for (uint32_t i = 0; i < width; i++)
			if (open_reader(merge, gf_part_at(grid, band, i), i <= most_open, format, err))
				return -1;
		if (join_readers(merge, width, format, err))
			return -1;
	}
	return 0;
}

int gf_merge_each(struct gf_merge *merge, const struct gf_joining *format, struct gf_error *err)
{
	for (uint32_t part = 0; part < merge->parts.count; part++)
		if (open_reader(merge, part, true, format, err) || join_readers(merge, 1, format, err))
			return -1;
	return 0;
}

/* The place of the terminator that ends the first row, or the text's size. None lies before `searched`. */
static size_t find_row_end(struct gf_text text, size_t searched, struct gf_dialect dialect, uint8_t terminator)
{
	const uint8_t *end = memchr(text.bytes + searched, terminator, text.size - searched);

	if (!end || !dialect.quotes || !memchr(text.bytes, '"', (size_t)(end - text.bytes)))
		return end ? (size_t)(end - text.bytes) : text.size;
	return gf_first_terminator(
	    &(struct gf_block){text.bytes, text.size, text.size, dialect, terminator}, GF_FIELD_START);
}

int gf_part_read_row(const struct gf_merge *merge, struct gf_part_reader *reader, struct gf_dialect dialect,
    uint8_t terminator, struct gf_text *row, struct gf_error *err)
{
	size_t end = 0;
	int more;

	reader->line++;
	while ((more = peek(reader, end + 1, err)) > 0) {
		*row = ahead_of(merge, reader);
		end = find_row_end(*row, end, dialect, terminator);
		if (end > merge->max_record + 1) {
			gf_fail_long_row(merge->max_record, false, err);
			return gf_blame(err, "%s:%" PRIu64, reader->name, reader->line);
		}
		if (end < row->size) {
			consume(reader, row->size = end + 1);
			return 1;
		}
	}
	return more == 0 && end ? gf_fail_part(reader, err, "the part ends within this row") : more;
}

const uint8_t *gf_part_read(
    const struct gf_merge *merge, struct gf_part_reader *reader, size_t size, struct gf_error *err)
{
	int present = peek(reader, size, err);
	const uint8_t *bytes = ahead_of(merge, reader).bytes;

	if (present == 0)
		gf_fail_part(reader, err, GF_PART_IS_SHORT);
	if (present <= 0)
		return NULL;
	consume(reader, size);
	return bytes;
}

int gf_part_copy(struct gf_merge *merge, struct gf_part_reader *reader, uint64_t size, struct gf_error *err)
{
	for (struct gf_text text; size; size -= text.size) {
		text.size = gf_min(size, COPY_SIZE);
		if (!(text.bytes = gf_part_read(merge, reader, text.size, err)) ||
		    gf_merge_put(merge, text, err))
			return -1;
	}
	return 0;
}

int gf_merge_flush(struct gf_merge *merge, struct gf_error *err)
{
	return merge->out.size < WRITE_SIZE ? 0 : gf_output_put(&merge->output, &merge->out, err);
}

int gf_merge_put(struct gf_merge *merge, struct gf_text text, struct gf_error *err)
{
	return gf_buffer_append(&merge->out, text.bytes, text.size, err) ? -1 : gf_merge_flush(merge, err);
}
