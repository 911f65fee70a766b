#include "codec/bgzip.h"

#define ZLIB_CONST
#include <zlib.h>
#ifdef GF_HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

/* The header has one extra field, BC, which holds the block's size less 1. The trailer is gzip's. */
enum { FIELD_AT = 10, HEADER_SIZE = GF_BGZIP_PREFIX + 2, TRAILER_SIZE = 8 };
/* This much content fits even if it does not compress. */
enum { LARGEST_BLOCK = 64 << 10, LARGEST_CONTENT = 0xff00, MEMORY_LEVEL = 8 };

bool gf_is_bgzip(const uint8_t prefix[GF_BGZIP_PREFIX])
{
	return memcmp(prefix, GF_BGZIP_END, 4) == 0 &&
	    memcmp(prefix + FIELD_AT, &GF_BGZIP_END[FIELD_AT], GF_BGZIP_PREFIX - FIELD_AT) == 0;
}

bool gf_bgzip_measure(struct gf_frame *frame)
{
	uint8_t header[HEADER_SIZE];
	uint32_t decoded_size;

	if (!frame->look(frame, 0, header, HEADER_SIZE) || !gf_is_bgzip(header))
		return false;
	frame->stored_size = (uint64_t)(header[GF_BGZIP_PREFIX] | header[GF_BGZIP_PREFIX + 1] << 8) + 1;
	if (frame->stored_size < HEADER_SIZE + TRAILER_SIZE ||
	    !frame->look(frame, frame->stored_size - 4, (uint8_t *)&decoded_size, 4))
		return false;
	frame->decoded_size = decoded_size;
	return true;
}

/* Writes a block's deflate data and trailer, and returns their size, or 0 if they do not fit. */
typedef size_t deflate_call(void *deflater, struct gf_text content, uint8_t *out);

static int append_blocks(
    struct gf_text bytes, deflate_call *encode, void *deflater, struct gf_buffer *out, struct gf_error *err)
{
	for (size_t size; bytes.size; bytes.bytes += size, bytes.size -= size) {
		if (gf_buffer_reserve(out, LARGEST_BLOCK, err))
			return -1;
		uint8_t *block = out->data + out->size;

		size = gf_even_piece(bytes.size, LARGEST_CONTENT);
		size_t body = encode(deflater, (struct gf_text){bytes.bytes, size}, block + HEADER_SIZE);
		uint16_t stated = (uint16_t)(HEADER_SIZE + body - 1);

		if (body == 0)
			return gf_fail(err, "cannot compress: a gzip block has outgrown its room");
		memcpy(block, &GF_BGZIP_END[0], GF_BGZIP_PREFIX);
		memcpy(block + GF_BGZIP_PREFIX, &stated, sizeof stated);
		out->size += HEADER_SIZE + body;
	}
	return 0;
}

static size_t deflate_by_zlib(void *deflater, struct gf_text content, uint8_t *out)
{
	z_stream *stream = deflater;
	uint32_t trailer[] = {(uint32_t)crc32(0, content.bytes, (uInt)content.size), (uint32_t)content.size};

	deflateReset(stream);
	stream->next_in = content.bytes;
	stream->avail_in = (uInt)content.size;
	stream->next_out = out;
	stream->avail_out = LARGEST_BLOCK - HEADER_SIZE - TRAILER_SIZE;
	if (deflate(stream, Z_FINISH) != Z_STREAM_END)
		return 0;
	memcpy(stream->next_out, trailer, TRAILER_SIZE);
	return stream->total_out + TRAILER_SIZE;
}

static int encode_by_zlib(struct gf_text bytes, int level, struct gf_buffer *out, struct gf_error *err)
{
	z_stream stream = {0};

	if (deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return gf_fail_memory(err);
	int failed = append_blocks(bytes, deflate_by_zlib, &stream, out, err);

	deflateEnd(&stream);
	return failed;
}

#ifdef GF_HAVE_ISAL
struct deflater {
	struct isal_zstream stream;
	uint32_t level;
	_Alignas(16) uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
};

static size_t deflate_by_isal(void *state, struct gf_text content, uint8_t *out)
{
	struct deflater *deflater = state;
	struct isal_zstream *stream = &deflater->stream;

	isal_deflate_stateless_init(stream);
	stream->level = deflater->level;
	stream->level_buf = deflater->tables;
	stream->level_buf_size = sizeof deflater->tables;
	stream->gzip_flag = IGZIP_GZIP_NO_HDR;
	stream->end_of_stream = 1;
	stream->next_in = (uint8_t *)content.bytes;
	stream->avail_in = (uint32_t)content.size;
	stream->next_out = out;
	stream->avail_out = LARGEST_BLOCK - HEADER_SIZE;
	return isal_deflate_stateless(stream) == COMP_OK ? stream->total_out : 0;
}

static int encode_by_isal(struct gf_text bytes, int level, struct gf_buffer *out, struct gf_error *err)
{
	struct deflater *deflater = malloc(sizeof *deflater);

	if (!deflater)
		return gf_fail_memory(err);
	deflater->level = (uint32_t)level;
	int failed = append_blocks(bytes, deflate_by_isal, deflater, out, err);

	free(deflater);
	return failed;
}
#endif

int gf_bgzip_encode(struct gf_text bytes, int level, struct gf_buffer *out, struct gf_error *err)
{
#ifdef GF_HAVE_ISAL
	if (level <= ISAL_DEF_MAX_LEVEL)
		return encode_by_isal(bytes, level, out, err);
#endif
	return encode_by_zlib(bytes, level, out, err);
}
