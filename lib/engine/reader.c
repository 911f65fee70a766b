#include "engine/reader.h"

#include <assert.h>

#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

/* Room in front of a block for the partial row before it. A longer one is joined by copying the block. */
enum { HEADROOM = 32 << 10 };

int gf_stat_input(const struct gf_input *input, size_t i, struct stat *status)
{
	if (input->copies && input->copies[i] >= 0)
		return fstat(input->copies[i], status);
	return strcmp(input->paths[i], "-") == 0 ? fstat(STDIN_FILENO, status) : stat(input->paths[i], status);
}

static uint64_t total_size(const struct gf_input *input)
{
	uint64_t total = 0;

	for (size_t i = 0; i < input->path_count; i++) {
		struct stat status;

		if (gf_stat_input(input, i, &status) || !S_ISREG(status.st_mode))
			return 0;
		total += (uint64_t)status.st_size;
	}
	return total;
}

static int open_stream(struct gf_reader *reader, struct gf_error *err)
{
	const struct gf_input *input = &reader->input;
	const int *copy = input->copies ? &input->copies[reader->next_path] : NULL;
	struct gf_file_source source = {input->paths[reader->next_path++], copy && *copy >= 0 ? copy : NULL,
	    &reader->cancel, reader->progress};

	return gf_open_input(&reader->stream, input, &source, err);
}

static struct gf_opening opening_of(struct gf_reader *reader)
{
	return (struct gf_opening){&reader->stream, &reader->input, &reader->schema, &reader->head};
}

/* Opens the next input, unless one is open already, and reads its head. */
static int start_input(struct gf_reader *reader, struct gf_error *err)
{
	struct gf_opening opening = opening_of(reader);

	if (!reader->stream && open_stream(reader, err))
		return -1;
	assert(reader->stream);
	int blocked = gf_is_blocked(reader->stream, err);
	int present = blocked < 0 ? -1 : gf_stream_peek(reader->stream, 1, err);

	if (present < 0)
		return -1;
	reader->is_blocked = blocked;
	reader->has_bytes |= present;
	reader->decodes = reader->stream->below && !blocked;
	reader->at_top = true;
	reader->claimed = false;
	reader->bytes_taken = 0;
	reader->head = (struct gf_head){.line = 1};
	if (!(reader->format = gf_recognise(&opening, err)) || reader->format->read_head(&opening, err))
		return -1;
	reader->head_bytes += reader->head.bytes;
	reader->head_blank_lines += reader->head.blank_lines;
	return 0;
}

static int find_first_row(struct gf_reader *reader, struct gf_error *err)
{
	for (;;) {
		if (start_input(reader, err))
			return -1;
		snprintf(reader->where, sizeof reader->where, "%.1000s:%" PRIu64, reader->stream->name,
		    gf_max(reader->head.first_row_line, 1));
		if ((reader->schema.width && reader->has_bytes) ||
		    reader->next_path == reader->input.path_count)
			return 0;
		gf_stream_close(reader->stream);
		reader->stream = NULL;
	}
}

int gf_reader_open(struct gf_reader *reader, const struct gf_input *input, struct gf_stream *first,
    struct gf_progress *progress, struct gf_error *err)
{
	reader->input = *input;
	reader->stream = first;
	reader->next_path = first != NULL;
	reader->progress = progress;
	reader->cancel = eventfd(0, EFD_CLOEXEC);
	reader->is_open = reader->cancel >= 0;
	if (!reader->is_open)
		return gf_fail_errno(err, "%s: cannot open", input->paths[0]);
	progress->total = total_size(input);
	if (input->continues ? gf_schema_copy(&reader->schema, input->continues, err)
	                     : input->layout && gf_schema_set_layout(&reader->schema, input->layout, err))
		return -1;
	if (find_first_row(reader, err))
		return -1;
	return gf_check_row_size(&reader->schema, input->max_record, reader->where, err);
}

void gf_reader_close(struct gf_reader *reader)
{
	if (reader->is_open)
		close(reader->cancel);
	gf_stream_close(reader->stream);
	gf_schema_free(&reader->schema);
	gf_buffer_free(&reader->partial.bytes);
	*reader = (struct gf_reader){0};
}

void gf_reader_cancel(struct gf_reader *reader)
{
	eventfd_write(reader->cancel, 1);
}

size_t gf_reader_memory_for(size_t block_size)
{
	return HEADROOM + block_size + GF_SLACK;
}

static void end_input(struct gf_reader *reader, struct gf_piece *piece)
{
	piece->ends_input = true;
	/* Earlier pieces may still be reading their extents. */
	if (reader->claimed)
		piece->to_close = reader->stream;
	else
		gf_stream_close(reader->stream);
	reader->stream = NULL;
}

/* Claims the block's bytes, or reads them if no other thread could. Returns their number, or -1. */
static ssize_t take_bytes(struct gf_reader *reader, struct gf_piece *piece, size_t size, struct gf_error *err)
{
	piece->unread = gf_stream_claim(reader->stream, size, &piece->extent);
	reader->claimed |= piece->unread;
	atomic_store_explicit(&reader->progress->parallel, piece->unread, memory_order_relaxed);
	if (piece->unread)
		return (ssize_t)piece->extent.size;
	if (reader->is_blocked)
		return gf_read_blocks(
		    reader->stream, &piece->stored, piece->block, size, reader->input.eager, err);
	return gf_stream_read(reader->stream, piece->block, size, reader->input.eager, err);
}

int gf_reader_take(
    struct gf_reader *reader, struct gf_piece *piece, uint8_t *memory, size_t block_size, struct gf_error *err)
{
	struct gf_opening opening = opening_of(reader);

	if (!reader->stream && reader->next_path == reader->input.path_count)
		return 0;
	if (!reader->stream && start_input(reader, err))
		return -1;
	const struct gf_format *format = reader->format;

	piece->chunk = (struct gf_chunk){memory, 0, reader->head.terminator, reader->head.no_line_ends};
	piece->name = reader->stream->name;
	piece->first_line = reader->at_top ? reader->head.line : 0;
	piece->input = reader->next_path;
	piece->head = reader->head;
	piece->block = memory + HEADROOM;
	piece->ends_input = reader->at_top = false;
	ssize_t size = take_bytes(
	    reader, piece, format->block_size(&reader->schema, block_size, reader->input.max_record), err);

	if (size < 0)
		return -1;
	reader->bytes_taken += piece->extent.size = (uint64_t)size;
	if (size == 0)
		end_input(reader, piece);
	return format->check_size &&
	        format->check_size(&opening, piece->name, reader->bytes_taken, size == 0, err)
	    ? -1
	    : 1;
}

/* Makes the partial row's bytes the chunk, and gives the reader the piece's old buffer to go on with. */
static void move_to_piece(struct gf_buffer *rows, struct gf_piece *piece)
{
	struct gf_buffer spare = {piece->long_rows.data, 0, piece->long_rows.capacity};

	piece->long_rows = *rows;
	*rows = spare;
	piece->chunk.data = piece->long_rows.data;
	piece->chunk.size = (uint32_t)piece->long_rows.size;
}

static int join_block(
    struct gf_reader *reader, struct gf_piece *piece, const struct gf_block *block, struct gf_error *err)
{
	const struct gf_schema *schema = &reader->schema;
	struct gf_buffer *partial = &reader->partial.bytes;
	ssize_t whole = gf_format_of(schema->dialect)
	                    ->whole_rows(schema, &reader->partial, block, reader->input.max_record, err);

	piece->row_at_fault = whole < 0;
	if (whole < 0)
		return -1;
	if (whole && partial->size <= HEADROOM) {
		gf_copy(piece->block - partial->size, partial->data, partial->size);
		piece->chunk.data = piece->block - partial->size;
		piece->chunk.size = (uint32_t)(partial->size + (size_t)whole);
		partial->size = 0;
	} else if (whole) {
		if (gf_buffer_append(partial, block->bytes, (size_t)whole, err))
			return -1;
		move_to_piece(partial, piece);
	}
	return gf_buffer_append(partial, block->bytes + whole, block->size - (size_t)whole, err);
}

static int finish_last_row(struct gf_reader *reader, struct gf_piece *piece, struct gf_error *err)
{
	const struct gf_schema *schema = &reader->schema;
	struct gf_partial_row *partial = &reader->partial;

	if (partial->bytes.size == 0)
		return 0;
	piece->row_at_fault = gf_format_of(schema->dialect)->end_last_row(schema, partial, &piece->head, err);
	partial->quote_state = GF_FIELD_START;
	move_to_piece(&partial->bytes, piece);
	return piece->row_at_fault ? -1 : 0;
}

int gf_reader_finish(
    struct gf_reader *reader, struct gf_piece *piece, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_dialect dialect = reader->schema.dialect;
	struct gf_block block = {
	    piece->block, piece->extent.size, 0, dialect.delimiter, piece->chunk.terminator};

	if (piece->unread &&
	    gf_read_at(piece->extent.fd, piece->block, block.size, piece->extent.offset, piece->name, err))
		return -1;
	if (piece->stored.bytes.size &&
	    gf_decode_blocks(&piece->stored, piece->block, block.size, piece->name, err))
		return -1;
	const uint8_t *last_quote = dialect.quotes ? memrchr(block.bytes, '"', block.size) : NULL;

	block.quotes_end = last_quote ? (size_t)(last_quote + 1 - block.bytes) : 0;
	if (gf_section_enter(ticket, GF_SECTION_READ))
		return -1;
	gf_stream_close(piece->to_close);
	piece->to_close = NULL;
	if (piece->ends_input ? finish_last_row(reader, piece, err) : join_block(reader, piece, &block, err))
		return -1;
	gf_section_leave(ticket);
	return 0;
}
void gf_piece_free(struct gf_piece *piece)
{
	gf_stream_close(piece->to_close);
	gf_stored_blocks_free(&piece->stored);
	gf_buffer_free(&piece->long_rows);
}
