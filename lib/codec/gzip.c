#include "codec/gzip.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef GF_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { GZIP_WINDOW = MAX_WBITS + 16, LEVEL = 3, MEMORY_LEVEL = 8, LARGEST_STEP = 1 << 30 };

static uint32_t step_size(size_t size)
{
	return size < LARGEST_STEP ? (uint32_t)size : LARGEST_STEP;
}

#ifdef GF_HAVE_ISAL
/* The header is read apart, since isal_inflate forgets one that arrives in two pieces. */
struct gf_inflater {
	struct inflate_state state;
	struct isal_gzip_header header;
	bool in_body;
};

static void start_member(struct gf_inflater *inflater)
{
	isal_inflate_init(&inflater->state);
	isal_gzip_header_init(&inflater->header);
	inflater->state.crc_flag = ISAL_GZIP_NO_HDR_VER;
	inflater->in_body = false;
}

struct gf_inflater *gf_inflater_new(struct gf_error *err)
{
	struct gf_inflater *inflater = gf_alloc(1, sizeof *inflater, err);

	if (inflater)
		start_member(inflater);
	return inflater;
}

void gf_inflater_free(struct gf_inflater *inflater)
{
	free(inflater);
}

const char *gf_inflate(struct gf_inflater *inflater, const uint8_t *in, size_t *in_size, uint8_t *out,
    size_t *out_size, bool *complete)
{
	struct inflate_state *state = &inflater->state;
	int result = ISAL_DECOMP_OK;

	if (*complete)
		start_member(inflater);
	state->next_in = (uint8_t *)in;
	state->avail_in = step_size(*in_size);
	state->next_out = out;
	state->avail_out = step_size(*out_size);
	if (!inflater->in_body) {
		result = isal_read_gzip_header(state, &inflater->header);
		if (result != ISAL_DECOMP_OK && result != ISAL_END_INPUT)
			return "bad header";
		inflater->in_body = result == ISAL_DECOMP_OK;
	}
	if (inflater->in_body)
		result = isal_inflate(state);
	*in_size -= step_size(*in_size) - state->avail_in;
	*out_size -= step_size(*out_size) - state->avail_out;
	*complete = state->block_state == ISAL_BLOCK_FINISH;
	return result >= 0 ? NULL : result == ISAL_INCORRECT_CHECKSUM ? "bad checksum" : "bad block";
}
#else
struct gf_inflater {
	z_stream stream;
};

struct gf_inflater *gf_inflater_new(struct gf_error *err)
{
	struct gf_inflater *inflater = gf_alloc(1, sizeof *inflater, err);

	if (!inflater || inflateInit2(&inflater->stream, GZIP_WINDOW) == Z_OK)
		return inflater;
	free(inflater);
	gf_fail_memory(err);
	return NULL;
}

void gf_inflater_free(struct gf_inflater *inflater)
{
	if (inflater)
		inflateEnd(&inflater->stream);
	free(inflater);
}

const char *gf_inflate(struct gf_inflater *inflater, const uint8_t *in, size_t *in_size, uint8_t *out,
    size_t *out_size, bool *complete)
{
	z_stream *stream = &inflater->stream;

	if (*complete)
		inflateReset(stream);
	stream->next_in = in;
	stream->avail_in = step_size(*in_size);
	stream->next_out = out;
	stream->avail_out = step_size(*out_size);
	int result = inflate(stream, Z_NO_FLUSH);

	*in_size -= step_size(*in_size) - stream->avail_in;
	*out_size -= step_size(*out_size) - stream->avail_out;
	*complete = result == Z_STREAM_END;
	if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
		return NULL;
	return stream->msg ? stream->msg : zError(result);
}
#endif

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

int gf_gzip(struct gf_buffer *buffer, struct gf_error *err)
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
