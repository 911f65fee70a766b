/* gzip, through zlib, or through ISA-L for reading where it is installed. */
#include "codec/codec.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef GF_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { GZIP_WINDOW = MAX_WBITS + 16, LEVEL = 3, MEMORY_LEVEL = 8, LARGEST_STEP = 1 << 30 };

/* bgzip writes a gzip header whose one extra field, BC, holds the member's size less 1. */
enum { FIELD_AT = 10, SIZE_AT = 16, HEADER_SIZE = 18, TRAILER_SIZE = 8 };

static uint32_t step_size(size_t size)
{
	return size < LARGEST_STEP ? (uint32_t)size : LARGEST_STEP;
}

#ifdef GF_HAVE_ISAL
#define VERSION "gzip (ISA-L)"

/* The header is read apart, since isal_inflate forgets one that arrives in two pieces. */
struct inflater {
	struct inflate_state state;
	struct isal_gzip_header header;
	bool in_body;
};

static void start_member(struct inflater *inflater)
{
	isal_inflate_init(&inflater->state);
	isal_gzip_header_init(&inflater->header);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	inflater->in_body = false;
}

static void *open_decoder(struct gf_error *err)
{
	struct inflater *inflater = gf_alloc(1, sizeof *inflater, err);

	if (inflater)
		start_member(inflater);
	return inflater;
}

static void close_decoder(void *inflater)
{
	free(inflater);
}

/* Returns what is wrong with the data, or NULL. */
static const char *inflate_some(struct inflater *inflater, struct gf_transfer *transfer)
{
	struct inflate_state *state = &inflater->state;
	int result = ISAL_DECOMP_OK;

	if (transfer->complete)
		start_member(inflater);
	state->next_in = (uint8_t *)transfer->in;
	state->avail_in = step_size(transfer->in_size);
	state->next_out = transfer->out;
	state->avail_out = step_size(transfer->out_size);
	if (!inflater->in_body) {
		result = isal_read_gzip_header(state, &inflater->header);
		if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
			return "bad header";
		inflater->in_body = result == ISAL_DECOMP_OK;
	}
	if (inflater->in_body)
		result = isal_inflate(state);
	transfer->in_size -= step_size(transfer->in_size) - state->avail_in;
	transfer->out_size -= step_size(transfer->out_size) - state->avail_out;
	transfer->complete = state->block_state == ISAL_BLOCK_FINISH;
	return result >= 0 ? NULL : result == ISAL_INCORRECT_CHECKSUM ? "bad checksum" : "bad block";
}
#else
#define VERSION "gzip"

static void *open_decoder(struct gf_error *err)
{
	z_stream *stream = gf_alloc(1, sizeof *stream, err);

	if (!stream || inflateInit2(stream, GZIP_WINDOW) == Z_OK)
		return stream;
	free(stream);
	gf_fail_memory(err);
	return NULL;
}

static void close_decoder(void *stream)
{
	inflateEnd(stream);
	free(stream);
}

static const char *inflate_some(z_stream *stream, struct gf_transfer *transfer)
{
	if (transfer->complete)
		inflateReset(stream);
	stream->next_in = transfer->in;
	stream->avail_in = step_size(transfer->in_size);
	stream->next_out = transfer->out;
	stream->avail_out = step_size(transfer->out_size);
	int result = inflate(stream, Z_NO_FLUSH);

	transfer->in_size -= step_size(transfer->in_size) - stream->avail_in;
	transfer->out_size -= step_size(transfer->out_size) - stream->avail_out;
	transfer->complete = result == Z_STREAM_END;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return stream->msg ? stream->msg : zError(result);
}
#endif

static int decode(void *decoder, struct gf_transfer *transfer, struct gf_error *err)
{
	/* Some archivers pad with zeros after the last member. */
	while (transfer->complete && transfer->in_size && *transfer->in == 0)
		transfer->in++, transfer->in_size--;
	if (transfer->complete && transfer->in_size == 0)
		return 0;
	const char *problem = inflate_some(decoder, transfer);

	return problem ? gf_fail_damaged(&gf_gzip, transfer, problem, err) : 0;
}

static size_t stored_size(const uint8_t *header)
{
	bool is_bgzip =
	    memcmp(header, "\x1f\x8b\x08\x04", 4) == 0 && memcmp(header + FIELD_AT, "\6\0BC\2\0", 6) == 0;
	size_t size = gf_load_prefix(header + SIZE_AT, 2) + 1;

	return is_bgzip && size >= HEADER_SIZE + TRAILER_SIZE ? size : 0;
}

static size_t decoded_size(struct gf_text member)
{
	return gf_load_prefix(member.bytes + member.size - 4, 4);
}

static int deflate_all(
    z_stream *stream, const struct gf_buffer *in, struct gf_buffer *out, struct gf_error *err)
{
	size_t left = in->size;

	stream->next_in = in->data;
	for (int result = Z_OK; result != Z_STREAM_END;) {
		if (gf_buffer_reserve(out, step_size(left) / 2 + 1024, err))
			return -1;
		stream->avail_in = step_size(left);
		stream->next_out = out->data + out->size;
		stream->avail_out = step_size(out->capacity - out->size);
		result = deflate(stream, left > LARGEST_STEP ? Z_NO_FLUSH : Z_FINISH);
		left -= step_size(left) - stream->avail_in;
		out->size = (size_t)(stream->next_out - out->data);
	}
	return 0;
}

static int encode(struct gf_buffer *buffer, struct gf_error *err)
{
	struct gf_buffer member = {0};
	z_stream stream = {0};

	if (deflateInit2(&stream, LEVEL, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return gf_fail_memory(err);
	bool failed = deflate_all(&stream, buffer, &member, err);

	deflateEnd(&stream);
	buffer->size = 0;
	failed = failed || gf_buffer_append(buffer, member.data, member.size, err);
	gf_buffer_free(&member);
	return failed ? -1 : 0;
}

const struct gf_codec gf_gzip = {
    .name = "gzip",
    .suffix = ".gz",
    .version = VERSION,
    .magic = {GF_MAGIC("\x1f\x8b")},
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
    .encode = encode,
    .block_header_size = HEADER_SIZE,
    .stored_size = stored_size,
    .decoded_size = decoded_size,
};
