/* zstd, through libzstd where it is installed. */
#include "codec/codec.h"

/* The magic, a header that states no content, and one empty block. */
#define EMPTY_FRAME "\x28\xb5\x2f\xfd\x20\0\x01\0\0"
/*
 * The marks around a file of several frames are skippable frames. Polars knows zstd only by an ordinary frame
 * at the top, so an empty one leads. It has three blocks, as no compressor's has, so a cut just after it shows
 * too.
 */
#define LEADING_FRAME "\x28\xb5\x2f\xfd\x20\0\0\0\0\0\0\0\x01\0\0"
#define START_FRAME "\x57\x2a\x4d\x18\x09\0\0\0gfilters("
#define END_FRAME "\x57\x2a\x4d\x18\x09\0\0\0gfilters)"

/* clang-format off */
#define TEXT(bytes) {(const uint8_t *)(bytes), sizeof(bytes) - 1}
/* clang-format on */

#ifdef GF_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

/* The layout of frames, from RFC 8878. */
enum { MAGIC_SIZE = 4, SKIPPABLE_HEADER_SIZE = 8, BLOCK_HEADER_SIZE = 3, CHECKSUM_SIZE = 4 };
enum { HAS_CHECKSUM = 1 << 2, SINGLE_SEGMENT = 1 << 5, LONGEST_HEADER = 18, REPEATED_BYTE = 1 };
/* Of what we write. A reader has only as many threads at work as there are frames. */
enum { LARGEST_CONTENT = 1 << 20 };

struct decoder {
	ZSTD_DCtx *context;
	bool may_have_more; /* the last call has filled its output */
	/* The first bytes of the current frame: one more than any mark has. */
	uint8_t prefix[sizeof END_FRAME];
	size_t prefix_size;
};

static void *open_decoder(struct gf_error *err)
{
	struct decoder *decoder = gf_alloc(1, sizeof *decoder, err);

	if (decoder && (decoder->context = ZSTD_createDCtx())) {
		/* The window is the one that `zstd --long=31` writes. */
		ZSTD_DCtx_setParameter(decoder->context, ZSTD_d_windowLogMax, 31);
		return decoder;
	}
	free(decoder);
	gf_fail_memory(err);
	return NULL;
}

static enum gf_frame_mark mark_of(struct gf_text frame)
{
	if (gf_same_text(frame, (struct gf_text)TEXT(LEADING_FRAME)))
		return GF_START_MARK;
	if (gf_same_text(frame, (struct gf_text)TEXT(START_FRAME)))
		return GF_AWAITS_END;
	return gf_same_text(frame, (struct gf_text)TEXT(END_FRAME)) ? GF_END_MARK : GF_UNMARKED;
}

static void follow_frame(struct decoder *decoder, struct gf_transfer *transfer, size_t used)
{
	size_t size = gf_min(used, sizeof decoder->prefix - decoder->prefix_size);

	gf_copy(decoder->prefix + decoder->prefix_size, transfer->in, size);
	decoder->prefix_size += size;
	if (!transfer->complete)
		return;
	transfer->mark = mark_of((struct gf_text){decoder->prefix, decoder->prefix_size});
	decoder->prefix_size = 0;
}

static int decode(void *state, struct gf_transfer *transfer, struct gf_error *err)
{
	struct decoder *decoder = state;
	ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
	ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};

	/* libzstd takes a long run of calls that have nothing to do for an error. */
	if (transfer->in_size == 0 && (transfer->complete || !decoder->may_have_more))
		return 0;
	size_t result = ZSTD_decompressStream(decoder->context, &out, &in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return gf_fail(
		    err, "%s: out of memory for the window that this zstd data asks for", transfer->name);
	if (ZSTD_isError(result))
		return gf_fail_damaged(&gf_zstd, transfer, ZSTD_getErrorName(result), err);
	decoder->may_have_more = out.pos == out.size;
	transfer->complete = result == 0;
	follow_frame(decoder, transfer, in.pos);
	transfer->in_size -= in.pos;
	transfer->out_size -= out.pos;
	return 0;
}

static size_t memory(void *decoder)
{
	return ZSTD_sizeof_DCtx(((struct decoder *)decoder)->context);
}

static void close_decoder(void *decoder)
{
	ZSTD_freeDCtx(((struct decoder *)decoder)->context);
	free(decoder);
}

static size_t header_size(uint8_t descriptor)
{
	static const uint8_t dictionary_sizes[] = {0, 1, 2, 4}, content_sizes[] = {0, 2, 4, 8};

	/* A single segment has no byte for its window, and at least one for its content's size. */
	bool has_lone_byte = !(descriptor & SINGLE_SEGMENT) || descriptor >> 6 == 0;

	return MAGIC_SIZE + 1u + has_lone_byte + dictionary_sizes[descriptor & 3] +
	    content_sizes[descriptor >> 6];
}

/* Adds each block's sizes to the frame's. */
static bool measure_blocks(struct gf_frame *frame)
{
	for (uint32_t header = 0; !(header & 1);) {
		if (!frame->look(frame, frame->stored_size, (uint8_t *)&header, BLOCK_HEADER_SIZE))
			return false;
		frame->stored_size +=
		    BLOCK_HEADER_SIZE + ((header >> 1 & 3) == REPEATED_BYTE ? 1 : header >> 3);
		frame->decoded_size += ZSTD_BLOCKSIZE_MAX;
	}
	return true;
}

static bool measure(struct gf_frame *frame)
{
	uint8_t header[LONGEST_HEADER];
	uint32_t words[2];

	if (!frame->look(frame, 0, header, sizeof words))
		return false;
	memcpy(words, header, sizeof words);
	frame->decoded_size = 0;
	if ((words[0] & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
		frame->stored_size = SKIPPABLE_HEADER_SIZE + (uint64_t)words[1];
		return true;
	}
	frame->stored_size = header_size(header[MAGIC_SIZE]);
	if (words[0] != ZSTD_MAGICNUMBER || !frame->look(frame, 0, header, frame->stored_size))
		return false;
	uint64_t stated = ZSTD_getFrameContentSize(header, frame->stored_size);

	if ((stated >= ZSTD_CONTENTSIZE_ERROR && frame->needs_size) || !measure_blocks(frame))
		return false;
	frame->stored_size += header[MAGIC_SIZE] & HAS_CHECKSUM ? CHECKSUM_SIZE : 0;
	frame->decoded_size = gf_min(frame->decoded_size, stated);
	return true;
}

static int append_frame(ZSTD_CCtx *context, struct gf_text content, struct gf_buffer *out, struct gf_error *err)
{
	size_t room = ZSTD_compressBound(content.size);

	if (gf_buffer_reserve(out, room, err))
		return -1;
	size_t size = ZSTD_compress2(context, out->data + out->size, room, content.bytes, content.size);

	/* With that much room, only an allocation can fail. */
	if (ZSTD_isError(size))
		return gf_fail_memory(err);
	out->size += size;
	return 0;
}

static int encode(struct gf_text bytes, int level, struct gf_buffer *out, struct gf_error *err)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();
	int failed = 0;

	if (!context)
		return gf_fail_memory(err);
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, level);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	for (size_t size; !failed && bytes.size; bytes.bytes += size, bytes.size -= size) {
		size = gf_even_piece(bytes.size, LARGEST_CONTENT);
		failed = append_frame(context, (struct gf_text){bytes.bytes, size}, out, err);
	}
	ZSTD_freeCCtx(context);
	return failed;
}
#endif

const struct gf_codec gf_zstd = {
    .name = "zstd",
    .suffix = ".zst",
    .library = "libzstd",
    /* A file may start with any of 16 kinds of frame that are skipped. */
    .magic = {GF_MAGIC("\x28\xb5\x2f\xfd"), GF_MAGIC_RANGE("\x50\x2a\x4d\x18", "\x5f\x2a\x4d\x18")},
#ifdef GF_HAVE_ZSTD
    .version = "zstd",
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
    .memory = memory,
    .measure = measure,
    .encode = encode,
#endif
    /* zstd's own 3 is slower on frames as small as ours, and packs them no better. */
    .default_level = 2,
    .highest_level = 22,
    .empty = TEXT(EMPTY_FRAME),
    .start_mark = TEXT(LEADING_FRAME START_FRAME),
    .end_mark = TEXT(END_FRAME),
};
