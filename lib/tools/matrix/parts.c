#include "tools/matrix/parts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/system.h"
#include "codec/gzip.h"

enum { NAME_SIZE = 64, PARTS_AT_ONCE = 4, MOVE_SIZE = 256 << 10 };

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

	sprintf(name + size, ".%s%s", parts->extension, parts->fanout.gzip ? ".gz" : "");
	int taken = gf_fanout_add(&parts->fanout, name, err);

	return taken > 0 ? gf_fail(err, "%s/%s: cannot create: the name is taken", parts->directory.name, name)
	                 : taken;
}

int gf_parts_create(struct gf_parts *parts, const struct gf_part_text *top, struct gf_error *err)
{
	uint64_t count = gf_band_count(parts->grid.rows) * gf_band_count(parts->grid.columns);

	for (uint32_t number = parts->fanout.count; number < count; number++)
		if (create_part(parts, number, err) ||
		    (top &&
		        top->write(
		            top->context, number, &gf_fanout_part(&parts->fanout, number)->pending, err)))
			return -1;
	return 0;
}

static int append_run(
    struct gf_fanout *fanout, const struct gf_fragment *run, struct gf_write_queue *queue, struct gf_error *err)
{
	struct gf_part *part = gf_fanout_part(fanout, run->part);

	if (gf_part_reserve(fanout, part, (size_t)run->size + sizeof run->suffix, queue, err))
		return -1;
	memcpy(gf_copy_loosely(part->pending.data + part->pending.size, run->bytes, run->size), run->suffix,
	    sizeof run->suffix);
	part->pending.size += run->size + run->suffix_size;
	part->rows += run->entries;
	/* Otherwise a matrix of many parts would stay in memory. */
	if (run->ends_part ||
	    part->pending.size > atomic_load_explicit(&fanout->buffer_size, memory_order_relaxed))
		return gf_part_set_aside(part, queue, err);
	return 0;
}

int gf_deliver(
    struct gf_parts *parts, struct gf_delivery *delivery, struct gf_ticket *ticket, struct gf_error *err)
{
	for (struct gf_buffer *lane = delivery->lanes; lane < delivery->lanes + parts->lanes; lane++) {
		if (gf_lane_enter(ticket))
			return -1;
		for (size_t at = 0; at < lane->size; at += sizeof(struct gf_fragment))
			if (append_run(
			        &parts->fanout, (struct gf_fragment *)(lane->data + at), &delivery->queue, err))
				return -1;
		lane->size = 0;
		gf_lane_leave(ticket);
		if (gf_queue_relieve(&parts->fanout, &delivery->queue, err))
			return -1;
	}
	return gf_queue_write(&parts->fanout, &delivery->queue, err);
}

void gf_delivery_free(struct gf_delivery *delivery)
{
	for (unsigned lane = 0; lane < GF_MAX_LANES; lane++)
		gf_buffer_free(&delivery->lanes[lane]);
	gf_queue_free(&delivery->queue);
}

/* A visit of all parts, in which each one's text is put to some use. */
struct part_visit {
	struct gf_parts *parts;
	struct gf_part_text text;
	int (*use)(struct gf_parts *, struct gf_part *, struct gf_buffer *text, struct gf_error *err);
};

static int visit_some(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct part_visit *visit = context;
	struct gf_fanout *fanout = &visit->parts->fanout;
	uint32_t first = (uint32_t)ticket->number * PARTS_AT_ONCE;
	struct gf_buffer *text = state;
	bool failed = false;

	while (sem_wait(&fanout->spare_descriptors))
		continue;
	for (uint32_t number = first; !failed && number < first + PARTS_AT_ONCE && number < fanout->count;
	     number++) {
		text->size = 0;
		failed = visit->text.write(visit->text.context, number, text, err) ||
		    visit->use(visit->parts, gf_fanout_part(fanout, number), text, err);
	}
	sem_post(&fanout->spare_descriptors);
	return failed ? -1 : 0;
}

static void free_text(void *context, void *text)
{
	(void)context;
	gf_buffer_free(text);
}

static int visit_all(struct part_visit visit, struct gf_error *err)
{
	return gf_pipeline_run(&(struct gf_pipeline){.context = &visit,
	                           .state_size = sizeof(struct gf_buffer),
	                           .threads = visit.parts->fanout.threads,
	                           .count = (visit.parts->fanout.count + PARTS_AT_ONCE - 1) / PARTS_AT_ONCE,
	                           .work = visit_some,
	                           .close = free_text},
	    err);
}

/* Moves the file's `size` bytes along, the last ones first, and writes the text in the gap. */
static int insert_in_file(int fd, uint64_t size, struct gf_buffer *text, const char *name, struct gf_error *err)
{
	if (gf_buffer_reserve(text, MOVE_SIZE, err))
		return -1;
	for (uint8_t *block = text->data + text->size; size;) {
		size_t count = size < MOVE_SIZE ? size : MOVE_SIZE;

		size -= count;
		if (gf_read_at(fd, block, count, size, name, err) ||
		    gf_write_at(fd, block, count, size + text->size, name, err))
			return -1;
	}
	return gf_write_at(fd, text->data, text->size, 0, name, err);
}

static int prepend_on_disk(
    struct gf_parts *parts, struct gf_part *part, struct gf_buffer *text, struct gf_error *err)
{
	uint64_t stored = parts->fanout.gzip ? part->compressed_size : part->bytes_set_aside;
	char name[PATH_MAX + NAME_SIZE];

	snprintf(name, sizeof name, "%s/%s", parts->directory.name, part->path);
	part->bytes_set_aside += text->size;
	if (parts->fanout.gzip && gf_gzip(text, err))
		return -1;
	part->compressed_size += parts->fanout.gzip ? text->size : 0;
	int fd = gf_directory_open(&parts->directory, part->path, O_RDWR);

	if (fd < 0)
		return gf_fail_errno(err, "%s: cannot open", name);
	int failed = insert_in_file(fd, stored, text, name, err);

	return gf_close(&fd, name, err) || failed ? -1 : 0;
}

static int prepend(struct gf_parts *parts, struct gf_part *part, struct gf_buffer *text, struct gf_error *err)
{
	if (part->bytes_set_aside)
		return prepend_on_disk(parts, part, text, err);
	if (gf_buffer_append(text, part->pending.data, part->pending.size, err))
		return -1;
	gf_buffer_free(&part->pending);
	return gf_buffer_append(&part->pending, text->data, text->size, err);
}

int gf_parts_prepend(struct gf_parts *parts, struct gf_part_text text, struct gf_error *err)
{
	return visit_all((struct part_visit){parts, text, prepend}, err);
}

static int put_beside(
    struct gf_parts *parts, struct gf_part *part, struct gf_buffer *text, struct gf_error *err)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof name, "%s.mtd", part->path);
	return gf_directory_put(&parts->directory, name, text, err);
}

int gf_parts_describe(struct gf_parts *parts, struct gf_part_text text, struct gf_error *err)
{
	return visit_all((struct part_visit){parts, text, put_beside}, err);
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

	for (uint32_t number = 0; !parts->sparse && number < parts->fanout.count; number++)
		gf_fanout_part(&parts->fanout, number)->rows = gf_tile_of(&parts->grid, number).rows;
	if (gf_fanout_finish(&parts->fanout, err) || gf_fanout_write_manifest(&parts->fanout, &tiles, err))
		return -1;
	return gf_directory_publish(&parts->directory, err);
}

void gf_parts_free(struct gf_parts *parts)
{
	gf_fanout_free(&parts->fanout);
	gf_directory_discard(&parts->directory);
}
