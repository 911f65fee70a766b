#include "engine/reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"
#include "file/decode.h"
#include "format/boundary.h"
#include "format/npy.h"

/*
 * Room in front of a block for the partial row that precedes it. A longer one is joined by copying the
 * block.
 */
enum { HEADROOM = 32 << 10 };

static uint64_t total_size(const struct gf_input *input)
{
	uint64_t total = 0;

	for (size_t i = 0; i < input->path_count; i++) {
		bool copied = input->copies && input->copies[i] >= 0;
		struct stat status;

		if (copied || strcmp(input->paths[i], "-") == 0
		        ? fstat(copied ? input->copies[i] : STDIN_FILENO, &status)
		        : stat(input->paths[i], &status))
			return 0;
		if (!S_ISREG(status.st_mode))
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

	if (!(reader->stream = gf_stream_open(&source, err)))
		return -1;
	return input->layout ? gf_decompress_by_name(&reader->stream, err)
	                     : gf_decompress(&reader->stream, err);
}

static int adopt_array_schema(struct gf_reader *reader, const struct gf_schema *found, struct gf_error *err)
{
	const struct gf_input *input = &reader->input;
	const char *name = reader->stream->name;

	if (input->format == GF_DELIMITED || input->format == GF_WORDS || input->encoding || input->skip ||
	    input->zero_terminated)
		return gf_fail_usage(err, "%s: this is a NumPy array; leave out the options for text", name);
	if (reader->schema.width == 0)
		return gf_schema_copy(&reader->schema, found, err);
	if (gf_is_binary(&reader->schema) && gf_same_columns(&reader->schema, found))
		return 0;
	return gf_fail(err, "%s:1: this NumPy array's columns are not those of %s", name,
	    input->layout ? "the layout; leave out -b, since the file has its own"
	                  : "the earlier input; all inputs need the same dtype and columns");
}

/* Passes the header of a .npy file. Under -b it must be named as one too, since records can start with
 * anything. */
static int open_array(struct gf_reader *reader, struct gf_error *err)
{
	const struct gf_input *input = &reader->input;
	const char *name = reader->stream->name;
	int found = input->layout && !gf_name_has_suffix(name, ".npy") ? 0 : gf_is_npy(reader->stream, err);
	struct gf_schema schema = {0};

	if (found == 0 && !input->layout && !input->continues && gf_is_binary(&reader->schema))
		return gf_fail(err, "%s:1: this is no NumPy array, but the earlier input is binary", name);
	if (found <= 0)
		return found;
	bool failed = gf_npy_open_records(&reader->stream, &schema, &reader->array_rows, err) ||
	    adopt_array_schema(reader, &schema, err);

	reader->in_array = true;
	reader->array_bytes = 0;
	gf_schema_free(&schema);
	return failed ? -1 : 0;
}

static int read_top(struct gf_reader *reader, bool decoded, struct gf_error *err)
{
	const struct gf_input *input = &reader->input;
	int blocked = gf_is_bgzf(reader->stream, err),
	    present = blocked < 0 ? -1 : gf_stream_peek(reader->stream, 1, err);

	reader->in_bgzf = blocked > 0;
	if (present < 0)
		return -1;
	reader->has_bytes |= present;
	reader->decodes = reader->stream->below && !reader->in_bgzf;
	reader->at_top = true;
	reader->claimed = false;
	reader->head = (struct gf_head){.line = 1};
	reader->in_array = false;
	if (present && open_array(reader, err))
		return -1;
	if (gf_is_binary(&reader->schema))
		return 0;
	if ((input->encoding && !decoded && gf_transcode(&reader->stream, input->encoding, err)) ||
	    gf_read_head(reader->stream, input, &reader->schema, &reader->head, err))
		return -1;
	reader->head_bytes += reader->head.bytes;
	reader->head_blank_lines += reader->head.blank_lines;
	return 0;
}

static int find_first_row(struct gf_reader *reader, struct gf_error *err)
{
	for (;;) {
		bool given = reader->stream;

		if ((!given && open_stream(reader, err)) || read_top(reader, given, err))
			return -1;
		snprintf(reader->where, sizeof reader->where, "%.1000s:%" PRIu64, reader->stream->name,
		    reader->head.first_row_line ? reader->head.first_row_line : 1);
		if ((reader->schema.width && reader->has_bytes) ||
		    reader->next_path == reader->input.path_count)
			return 0;
		gf_stream_close(reader->stream);
		reader->stream = NULL;
	}
}

int gf_reader_open_on(struct gf_reader *reader, const struct gf_input *input, struct gf_stream *first,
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
	if (progress)
		progress->total = total_size(input);
	if (input->continues ? gf_schema_copy(&reader->schema, input->continues, err)
	                     : input->layout && gf_schema_set_layout(&reader->schema, input->layout, err))
		return -1;
	if (find_first_row(reader, err))
		return -1;
	if (reader->schema.record_size > input->max_record)
		return gf_fail(err, "%s: " GF_LONG_ROW, reader->where, input->max_record, "");
	return 0;
}

int gf_reader_open(
    struct gf_reader *reader, const struct gf_input *input, struct gf_progress *progress, struct gf_error *err)
{
	return gf_reader_open_on(reader, input, NULL, progress, err);
}

void gf_reader_close(struct gf_reader *reader)
{
	if (reader->is_open)
		close(reader->cancel);
	gf_stream_close(reader->stream);
	gf_schema_free(&reader->schema);
	gf_buffer_free(&reader->carry);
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

/* No block is longer than a row may be, so a row that is too long always starts in the carry. */
static size_t usable_size(const struct gf_reader *reader, size_t size)
{
	uint32_t record = reader->schema.record_size;

	if (record)
		return size > record ? size - size % record : size;
	return size < reader->input.max_record ? size : reader->input.max_record;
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

/* Holds a .npy file to its header. A block of no bytes is the end. */
static int count_array_bytes(struct gf_reader *reader, const struct gf_piece *piece, struct gf_error *err)
{
	if (!reader->in_array)
		return 0;
	uint64_t record = reader->schema.record_size, bytes = reader->array_bytes += piece->extent.size;

	if (piece->extent.size ? (bytes - 1) / record >= reader->array_rows
	                       : bytes / record < reader->array_rows)
		return gf_npy_fail_size(piece->name, bytes / record, reader->array_rows, err);
	return 0;
}

int gf_reader_take(
    struct gf_reader *reader, struct gf_piece *piece, uint8_t *memory, size_t block_size, struct gf_error *err)
{
	piece->row_at_fault = false;
	if (!reader->stream && reader->next_path == reader->input.path_count)
		return 0;
	if (!reader->stream && (open_stream(reader, err) || read_top(reader, false, err)))
		return -1;
	piece->chunk = (struct gf_chunk){memory, 0, reader->head.terminator};
	piece->name = reader->stream->name;
	piece->first_line = reader->at_top ? reader->head.line : 0;
	piece->line_end = reader->head.line_end;
	piece->block = memory + HEADROOM;
	piece->ends_input = reader->at_top = false;
	block_size = usable_size(reader, block_size);
	piece->unread = gf_stream_claim(reader->stream, block_size, &piece->extent);
	reader->claimed |= piece->unread;
	if (reader->progress)
		atomic_store_explicit(&reader->progress->parallel, piece->unread, memory_order_relaxed);
	if (piece->unread)
		return count_array_bytes(reader, piece, err) ? -1 : 1;
	ssize_t size = reader->in_bgzf && gf_inflates(reader->stream)
	    ? gf_bgzf_read(reader->stream, &piece->members, piece->block, block_size, reader->input.eager, err)
	    : gf_stream_read(reader->stream, piece->block, block_size, reader->input.eager, err);

	piece->extent.size = size > 0 ? (uint64_t)size : 0;
	if (size == 0)
		end_input(reader, piece);
	return size < 0 || count_array_bytes(reader, piece, err) ? -1 : 1;
}

static int fail_long_row(
    const struct gf_reader *reader, struct gf_piece *piece, bool in_quotes, struct gf_error *err)
{
	piece->row_at_fault = true;
	return gf_fail(err, GF_LONG_ROW, reader->input.max_record, in_quotes ? GF_LONG_ROW_IN_QUOTES : "");
}

/* A CR at the end of what has come so far may yet turn out to be part of the line end. */
static bool carried_row_is_too_long(const struct gf_reader *reader, const struct gf_block *block)
{
	const struct gf_buffer *carry = &reader->carry;

	if (carry->size + block->size <= reader->input.max_record || carry->size == 0)
		return false;
	size_t more = gf_first_terminator(block, reader->quote_state);
	uint8_t last = more ? block->bytes[more - 1] : carry->data[carry->size - 1];

	return carry->size + more - (block->terminator == '\n' && last == '\r') > reader->input.max_record;
}

/* Makes the carry the chunk, and gives the reader the piece's old buffer to go on with. */
static void move_carry(struct gf_reader *reader, struct gf_piece *piece)
{
	struct gf_buffer spare = piece->long_rows;

	piece->long_rows = reader->carry;
	reader->carry = spare;
	piece->chunk.data = piece->long_rows.data;
	piece->chunk.size = (uint32_t)piece->long_rows.size;
}

static int join_block(
    struct gf_reader *reader, struct gf_piece *piece, const struct gf_block *block, struct gf_error *err)
{
	struct gf_buffer *carry = &reader->carry;
	uint32_t record = reader->schema.record_size;
	size_t whole;

	if (record) {
		size_t partial = (carry->size + block->size) % record;

		whole = partial < block->size ? block->size - partial : 0;
	} else if (carried_row_is_too_long(reader, block)) {
		return fail_long_row(reader, piece, reader->quote_state == GF_IN_QUOTES, err);
	} else {
		whole = gf_last_row_end(block, &reader->quote_state);
	}
	if (whole && carry->size <= HEADROOM) {
		if (carry->size)
			memcpy(piece->block - carry->size, carry->data, carry->size);
		piece->chunk.data = piece->block - carry->size;
		piece->chunk.size = (uint32_t)(carry->size + whole);
	} else if (whole) {
		if (gf_buffer_append(carry, block->bytes, whole, err))
			return -1;
		move_carry(reader, piece);
	}
	carry->size = whole ? 0 : carry->size;
	return gf_buffer_append(carry, block->bytes + whole, block->size - whole, err);
}

static int finish_last_row(struct gf_reader *reader, struct gf_piece *piece, struct gf_error *err)
{
	struct gf_buffer *carry = &reader->carry;
	bool open_quote = reader->quote_state == GF_IN_QUOTES;

	reader->quote_state = GF_FIELD_START;
	if (carry->size == 0)
		return 0;
	piece->row_at_fault = open_quote || reader->schema.record_size;
	if (reader->schema.record_size)
		return gf_fail(err,
		    "the last record has only %zu of its %u bytes; check the layout, and that the file is whole",
		    carry->size, reader->schema.record_size);
	if (open_quote)
		return gf_fail(err, GF_OPEN_QUOTE);
	bool half_ended = piece->chunk.terminator == '\n' && carry->data[carry->size - 1] == '\r';
	struct gf_text end = gf_line_end_text(half_ended ? GF_LF : piece->line_end);

	if (gf_buffer_append(carry, end.bytes, end.size, err))
		return -1;
	move_carry(reader, piece);
	carry->size = 0;
	return 0;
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
	if (piece->members.packed.size &&
	    gf_bgzf_inflate(&piece->members, piece->block, block.size, piece->name, err))
		return -1;
	const uint8_t *last_quote = dialect.quotes ? memrchr(block.bytes, '"', block.size) : NULL;

	block.quotes_end = last_quote ? (size_t)(last_quote + 1 - block.bytes) : 0;
	if (gf_lane_enter(ticket))
		return -1;
	gf_stream_close(piece->to_close);
	piece->to_close = NULL;
	if (piece->ends_input ? finish_last_row(reader, piece, err) : join_block(reader, piece, &block, err))
		return -1;
	gf_lane_leave(ticket);
	return 0;
}

void gf_piece_free(struct gf_piece *piece)
{
	gf_stream_close(piece->to_close);
	gf_members_free(&piece->members);
	gf_buffer_free(&piece->long_rows);
}
