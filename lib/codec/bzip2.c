/* bzip2 input, through libbz2 where it is installed. */
#include "codec/codec.h"

#ifdef GF_HAVE_BZIP2
#include <bzlib.h>

/* The memory is what libbz2's manual gives for the largest block. */
enum { LARGEST_STEP = 1 << 30, MEMORY = 3700 << 10 };

struct decoder {
	bz_stream stream;
	bool in_stream;
	__typeof__(BZ2_bzDecompressInit) *start;
	__typeof__(BZ2_bzDecompress) *code;
	__typeof__(BZ2_bzDecompressEnd) *end;
};

static void *open_decoder(struct gf_error *err)
{
	struct decoder *decoder = gf_alloc(1, sizeof *decoder, err);

	if (!decoder)
		return NULL;
	const struct gf_import imports[] = {{"BZ2_bzDecompressInit", &decoder->start},
	    {"BZ2_bzDecompress", &decoder->code}, {"BZ2_bzDecompressEnd", &decoder->end}, {0}};

	if (gf_load_codec(&gf_bzip2, "libbz2.so.1.0", imports, err) == 0)
		return decoder;
	free(decoder);
	return NULL;
}

static int step(struct decoder *decoder, struct gf_transfer *transfer)
{
	bz_stream *stream = &decoder->stream;

	stream->next_in = (char *)transfer->in;
	stream->avail_in = (unsigned)gf_min(transfer->in_size, LARGEST_STEP);
	stream->next_out = (char *)transfer->out;
	stream->avail_out = (unsigned)gf_min(transfer->out_size, LARGEST_STEP);
	int result = decoder->code(stream);

	transfer->in_size -= (size_t)((const uint8_t *)stream->next_in - transfer->in);
	transfer->out_size -= (size_t)((uint8_t *)stream->next_out - transfer->out);
	return result;
}

static int decode(void *state, struct gf_transfer *transfer, struct gf_error *err)
{
	struct decoder *decoder = state;

	gf_skip_padding(transfer);
	if (transfer->complete && transfer->in_size == 0)
		return 0;
	int result = decoder->in_stream ? BZ_OK : decoder->start(&decoder->stream, 0, 0);

	decoder->in_stream = result == BZ_OK;
	if (result == BZ_OK)
		result = step(decoder, transfer);
	transfer->complete = result == BZ_STREAM_END;
	if (transfer->complete) {
		decoder->end(&decoder->stream);
		decoder->in_stream = false;
	}
	if (result == BZ_MEM_ERROR)
		return gf_fail_memory(err);
	if (result < 0)
		return gf_fail_damaged(
		    &gf_bzip2, transfer, result == BZ_DATA_ERROR_MAGIC ? "bad header" : "bad block", err);
	return 0;
}

static size_t memory(void *state)
{
	(void)state;
	return MEMORY;
}

static void close_decoder(void *state)
{
	struct decoder *decoder = state;

	if (decoder->in_stream)
		decoder->end(&decoder->stream);
	free(decoder);
}
#endif

const struct gf_codec gf_bzip2 = {
    .name = "bzip2",
    .suffix = ".bz2",
    .library = "libbz2",
    /* After the level comes the mark of a block, or that of the end. */
    .magic = {GF_MAGIC_RANGE("BZh11AY&SY", "BZh91AY&SY"),
        GF_MAGIC_RANGE("BZh1\x17rE8P\x90", "BZh9\x17rE8P\x90")},
#ifdef GF_HAVE_BZIP2
    .version = "bzip2",
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
    .memory = memory,
#endif
};
