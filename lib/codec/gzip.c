/* gzip input, through ISA-L where it is installed, or else zlib. Output is in bgzip.c. */
#include "codec/bgzip.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef GF_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { GZIP_WINDOW = MAX_WBITS + 16, LARGEST_STEP = 1 << 30 };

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

static bool open_inflater(struct inflater *inflater)
{
	start_member(inflater);
	return true;
}

static void close_inflater(struct inflater *inflater)
{
	(void)inflater;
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

struct inflater {
	z_stream stream;
};

static bool open_inflater(struct inflater *inflater)
{
	return inflateInit2(&inflater->stream, GZIP_WINDOW) == Z_OK;
}

static void close_inflater(struct inflater *inflater)
{
	inflateEnd(&inflater->stream);
}

static const char *inflate_some(struct inflater *inflater, struct gf_transfer *transfer)
{
	z_stream *stream = &inflater->stream;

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

struct decoder {
	struct inflater inflater;
	/* Of the current member. */
	uint8_t prefix[GF_BGZIP_PREFIX];
	size_t prefix_size;
	bool has_content;
};

static void *open_decoder(struct gf_error *err)
{
	struct decoder *decoder = gf_alloc(1, sizeof *decoder, err);

	if (!decoder || open_inflater(&decoder->inflater))
		return decoder;
	free(decoder);
	gf_fail_memory(err);
	return NULL;
}

static void close_decoder(void *decoder)
{
	close_inflater(&((struct decoder *)decoder)->inflater);
	free(decoder);
}

/* A file of bgzip's blocks ends in an empty one. */
static void follow_member(struct decoder *decoder, struct gf_transfer before, struct gf_transfer *after)
{
	if (before.complete)
		decoder->prefix_size = decoder->has_content = false;
	size_t size = gf_min(before.in_size - after->in_size, GF_BGZIP_PREFIX - decoder->prefix_size);

	gf_copy(decoder->prefix + decoder->prefix_size, before.in, size);
	decoder->prefix_size += size;
	decoder->has_content |= after->out_size < before.out_size;
	if (after->complete && gf_is_bgzip(decoder->prefix))
		after->mark = decoder->has_content ? GF_AWAITS_END : GF_END_MARK;
}

static int decode(void *state, struct gf_transfer *transfer, struct gf_error *err)
{
	struct decoder *decoder = state;

	gf_skip_padding(transfer);
	if (transfer->complete && transfer->in_size == 0)
		return 0;
	struct gf_transfer before = *transfer;
	const char *problem = inflate_some(&decoder->inflater, transfer);

	follow_member(decoder, before, transfer);
	return problem ? gf_fail_damaged(&gf_gzip, transfer, problem, err) : 0;
}

const struct gf_codec gf_gzip = {
    .name = "gzip",
    .suffix = ".gz",
    .library = "zlib",
    .version = VERSION,
    .magic = {GF_MAGIC("\x1f\x8b")},
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
    .measure = gf_bgzip_measure,
    .encode = gf_bgzip_encode,
    .default_level = 2,
    .highest_level = 9,
    .empty = {(const uint8_t *)GF_BGZIP_END, sizeof GF_BGZIP_END - 1},
    .end_mark = {(const uint8_t *)GF_BGZIP_END, sizeof GF_BGZIP_END - 1},
};
