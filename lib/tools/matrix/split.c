#include "tools/matrix/split.h"

#include <inttypes.h>

#include "tools/matrix/text.h"

/* The reader's lane and the admission come before the parts' lanes. */
enum { CHUNK_SIZE = 256 << 10, OWN_LANES = 2 };
enum { LARGEST_LEFT_PIECE = 3 << 20 };

struct pass {
	struct gf_split *split;
	const struct gf_cutting *format;
	size_t chunk_size;
};

int gf_split_open(struct gf_split *split, struct gf_error *err)
{
	struct gf_stream *first = split->first;

	split->first = NULL;
	split->name = first->name;
	split->line = 1;
	return gf_reader_open_on(&split->reader, &split->input, first, split->progress, err);
}

int gf_split_create_parts(struct gf_split *split, const char *name, uint64_t line,
    const struct gf_part_text *top, struct gf_error *err)
{
	struct gf_error cause = {0};

	if (gf_parts_check_count(&split->parts, &cause))
		return gf_fail(err, "%s:%" PRIu64 ": %s", name, line, cause.message);
	return gf_parts_create(&split->parts, top, err);
}

static int take(void *context, void *state, struct gf_error *err)
{
	const struct pass *pass = context;
	struct gf_cutter *cutter = state;
	uint8_t *memory = gf_buffer_array(&cutter->memory, gf_reader_memory_for(pass->chunk_size), 1, err);

	cutter->item_count = cutter->blank_count = 0;
	cutter->mirrored = cutter->gpu_rows = 0;
	cutter->items.size = cutter->text.size = 0;
	return memory ? gf_reader_take(&pass->split->reader, &cutter->piece, memory, pass->chunk_size, err)
	              : -1;
}

static uint64_t lines_before(const struct gf_split *split, const struct gf_chunk *chunk, const uint8_t *place)
{
	struct gf_text text = {chunk->data, (size_t)(place - chunk->data)};
	uint32_t record = split->reader.schema.record_size;

	return record ? text.size / record : gf_count_byte(text, chunk->terminator);
}

static int admit(
    const struct pass *pass, struct gf_cutter *cutter, const struct gf_error *scanning, struct gf_error *err)
{
	const struct gf_cutting *format = pass->format;
	const uint8_t *scan_fault = cutter->fault;

	cutter->first_item = pass->split->items;
	cutter->fault = NULL;
	if (format->admit && format->admit(format->context, cutter, err))
		return -1;
	cutter->fault = scan_fault;
	return scanning->status ? gf_fail_as(err, scanning) : 0;
}

static int work(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct pass *pass = context;
	struct gf_split *split = pass->split;
	struct gf_cutter *cutter = state;
	const struct gf_piece *piece = &cutter->piece;
	struct gf_error scanning;

	if (gf_reader_finish(&split->reader, &cutter->piece, ticket, err))
		return -1;
	uint32_t size = piece->chunk.size;
	uint64_t lines = lines_before(split, &piece->chunk, piece->chunk.data + size);

	scanning.status = GF_OK;
	pass->format->scan(pass->format->context, cutter, &scanning);
	if (gf_lane_enter(ticket) || admit(pass, cutter, &scanning, err))
		return -1;
	split->name = piece->name;
	split->line = (piece->first_line ? piece->first_line : split->line) + lines;
	split->items += cutter->item_count;
	split->counts.bytes_in += size;
	split->counts.chunks += size > 0;
	gf_lane_leave(ticket);
	if (pass->format->cut && pass->format->cut(pass->format->context, cutter, err))
		return -1;
	return gf_deliver(&split->parts, &cutter->delivery, ticket, err);
}

static int commit(void *context, void *state, struct gf_error *err)
{
	struct gf_split *split = ((const struct pass *)context)->split;
	struct gf_cutter *cutter = state;

	split->counts.rows_in += cutter->item_count;
	split->counts.rows_out += cutter->item_count + cutter->mirrored;
	split->counts.blank += cutter->blank_count;
	split->counts.gpu_rows += cutter->gpu_rows;
	return gf_queue_commit(&split->parts.fanout, &cutter->delivery.queue, err);
}

/* Parts tend to fill together, and one thread then writes them all while the others should go on. */
static bool may_leave(void *context, void *state)
{
	const struct gf_cutter *cutter = state;
	size_t held =
	    cutter->piece.chunk.size + cutter->items.capacity + cutter->delivery.queue.pieces.capacity;

	for (unsigned lane = 0; lane < ((const struct pass *)context)->split->parts.lanes; lane++)
		held += cutter->delivery.lanes[lane].capacity;
	return cutter->gpu_rows == 0 && held <= LARGEST_LEFT_PIECE;
}

/* A piece with a fault was never admitted, so the split's line is still the one where it starts. */
static void blame(void *context, void *state, struct gf_error *err)
{
	struct gf_split *split = ((const struct pass *)context)->split;
	const struct gf_cutter *cutter = state;
	const struct gf_piece *piece = &cutter->piece;

	gf_reader_cancel(&split->reader);
	if (!cutter->fault && !piece->row_at_fault)
		return;
	struct gf_error cause = *err;
	uint64_t line = (piece->first_line ? piece->first_line : split->line) +
	    (cutter->fault ? lines_before(split, &piece->chunk, cutter->fault) : 0);

	err->status = GF_OK;
	gf_fail(err, "%s:%" PRIu64 ": %s", piece->name, line, cause.message);
}

static void close_cutter(void *context, void *state)
{
	struct gf_cutter *cutter = state;

	(void)context;
	for (int axis = 0; axis < 2; axis++)
		if (cutter->routers[axis])
			cutter->routers[axis]->close(cutter->routers[axis]);
	gf_piece_free(&cutter->piece);
	gf_delivery_free(&cutter->delivery);
	gf_buffer_free(&cutter->items);
	gf_buffer_free(&cutter->text);
	gf_buffer_free(&cutter->memory);
}

int gf_split_run(struct gf_split *split, const struct gf_cutting *format, struct gf_error *err)
{
	struct pass pass = {split, format, split->chunk_size ? split->chunk_size : format->chunk_size};

	pass.chunk_size = pass.chunk_size ? pass.chunk_size : CHUNK_SIZE;
	int failed = gf_pipeline_run(&(struct gf_pipeline){.context = &pass,
	                                 .state_size = sizeof(struct gf_cutter),
	                                 .threads = split->parts.fanout.threads,
	                                 .lanes = OWN_LANES + split->parts.lanes,
	                                 .take = take,
	                                 .work = work,
	                                 .commit = commit,
	                                 .may_leave = may_leave,
	                                 .failed = blame,
	                                 .close = close_cutter},
	    err);

	split->counts.bytes_in += split->reader.head_bytes;
	split->counts.blank += split->reader.head_blank_lines;
	return failed;
}

void gf_split_free(struct gf_split *split)
{
	gf_stream_close(split->first);
	gf_reader_close(&split->reader);
	gf_parts_free(&split->parts);
}
