/* xz input, through liblzma where it is installed. */
#include "codec/codec.h"

#ifdef GF_HAVE_LZMA
#include <lzma.h>

struct decoder {
	lzma_stream stream;
	bool in_stream;
	__typeof__(lzma_stream_decoder) *start;
	__typeof__(lzma_code) *code;
	__typeof__(lzma_memusage) *memory;
	__typeof__(lzma_end) *end;
};

static void *open_decoder(struct gf_error *err)
{
	struct decoder *decoder = gf_alloc(1, sizeof *decoder, err);

	if (!decoder)
		return NULL;
	const struct gf_import imports[] = {{"lzma_stream_decoder", &decoder->start},
	    {"lzma_code", &decoder->code}, {"lzma_memusage", &decoder->memory}, {"lzma_end", &decoder->end},
	    {0}};

	if (gf_load_codec(&gf_xz, "liblzma.so.5", imports, err) == 0)
		return decoder;
	free(decoder);
	return NULL;
}

static int fail(lzma_ret result, const struct gf_transfer *transfer, struct gf_error *err)
{
	if (result == LZMA_MEM_ERROR)
		return gf_fail(
		    err, "%s: out of memory for the dictionary that this xz data asks for", transfer->name);
	if (result == LZMA_OPTIONS_ERROR)
		return gf_fail_advising(err, gf_advice("pipe it through xz -dc"),
		    "%s: this xz data needs a newer liblzma", transfer->name);
	return gf_fail_damaged(&gf_xz, transfer, result == LZMA_FORMAT_ERROR ? "bad header" : "bad block", err);
}

static int decode(void *state, struct gf_transfer *transfer, struct gf_error *err)
{
	struct decoder *decoder = state;
	lzma_stream *stream = &decoder->stream;

	gf_skip_padding(transfer);
	if (transfer->complete && transfer->in_size == 0)
		return 0;
	lzma_ret result = decoder->in_stream ? LZMA_OK : decoder->start(stream, UINT64_MAX, 0);

	stream->next_in = transfer->in;
	stream->avail_in = transfer->in_size;
	stream->next_out = transfer->out;
	stream->avail_out = transfer->out_size;
	if (result == LZMA_OK)
		result = decoder->code(stream, LZMA_RUN);
	transfer->in_size = stream->avail_in;
	transfer->out_size = stream->avail_out;
	transfer->complete = result == LZMA_STREAM_END;
	decoder->in_stream = !transfer->complete;
	/* The second only says that this call had nothing to do. */
	return result == LZMA_OK || result == LZMA_BUF_ERROR || transfer->complete
	    ? 0
	    : fail(result, transfer, err);
}

static size_t memory(void *state)
{
	const struct decoder *decoder = state;

	return decoder->memory(&decoder->stream);
}

static void close_decoder(void *state)
{
	struct decoder *decoder = state;

	decoder->end(&decoder->stream);
	free(decoder);
}
#endif

const struct gf_codec gf_xz = {
    .name = "xz",
    .suffix = ".xz",
    .library = "liblzma",
    .magic = {GF_MAGIC("\xfd\x37zXZ\0")},
#ifdef GF_HAVE_LZMA
    .version = "xz",
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
    .memory = memory,
#endif
};
