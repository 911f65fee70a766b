#include "file/decode.h"

struct decoder {
	struct gf_stream stream;
	const struct gf_codec *codec;
	const char *format; /* as messages call it */
	void *state;
	bool complete;
};

static ssize_t decode(struct gf_stream *stream, uint8_t *out, size_t size, bool wait, struct gf_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;
	struct gf_stream *below = stream->below;

	for (;;) {
		size_t available = gf_stream_ahead_size(below);
		struct gf_transfer transfer = {
		    stream->name, gf_stream_ahead(below), out, available, size, decoder->complete};

		if (decoder->codec->decode(decoder->state, &transfer, err))
			return -1;
		decoder->complete = transfer.complete;
		gf_stream_consume(below, available - transfer.in_size);
		if (transfer.out_size < size)
			return (ssize_t)(size - transfer.out_size);
		ssize_t count = transfer.in_size < available ? 1 : gf_stream_fill(below, wait, err);

		if (count == 0 && (!decoder->complete || available))
			return gf_fail(err, "%s: the %s data is truncated; fetch or write the file again",
			    stream->name, decoder->format);
		if (count <= 0)
			return count;
	}
}

static void release(struct gf_stream *stream)
{
	struct decoder *decoder = (struct decoder *)stream;

	if (decoder->state)
		decoder->codec->close(decoder->state);
}

static struct decoder *push(
    struct gf_stream **stream, const struct gf_codec *codec, const char *format, struct gf_error *err)
{
	struct decoder *decoder = gf_stream_push(stream, sizeof *decoder, decode, release, err);

	if (decoder) {
		decoder->codec = codec;
		decoder->format = format;
	}
	return decoder;
}

static int push_codec(struct gf_stream **stream, const struct gf_codec *codec, struct gf_error *err)
{
	if (codec->refusal)
		return gf_fail(err, "%s: %s", (*stream)->name, codec->refusal);
	struct decoder *decoder = push(stream, codec, codec->name, err);

	return decoder && (decoder->state = codec->open(err)) ? 0 : -1;
}

int gf_decompress(struct gf_stream **stream, struct gf_error *err)
{
	for (const struct gf_codec *const *codec = gf_codecs; *codec; codec++) {
		const struct gf_text *magic = (*codec)->magic;

		for (size_t i = 0; i < sizeof(*codec)->magic / sizeof *magic && magic[i].size; i++) {
			int found =
			    gf_stream_starts_with(*stream, (const char *)magic[i].bytes, magic[i].size, err);

			if (found)
				return found < 0 ? -1 : push_codec(stream, *codec, err);
		}
	}
	return 0;
}

int gf_decompress_by_name(struct gf_stream **stream, struct gf_error *err)
{
	const struct gf_codec *codec = gf_codec_for_name((*stream)->name, true);
	int present = gf_stream_peek(*stream, 1, err);

	if (present <= 0)
		return present;
	return codec ? push_codec(stream, codec, err) : 0;
}

/* The top of the stream, if that is a decoder. */
static struct decoder *decoder_of(struct gf_stream *stream)
{
	return stream->produce == decode ? (struct decoder *)stream : NULL;
}

int gf_transcode(struct gf_stream **stream, const char *encoding, struct gf_error *err)
{
	struct decoder *decoder = decoder_of(*stream);

	if (decoder && decoder->codec == &gf_encoding)
		return 0;
	decoder = push(stream, &gf_encoding, encoding, err);
	return decoder && (decoder->state = gf_encoding_open(encoding, err)) ? 0 : -1;
}

/* Returns 1 once `size` bytes are ahead; 0 if the input ends or, without `wait`, pauses first; or -1. */
static int have(struct gf_stream *stream, size_t size, bool wait, struct gf_error *err)
{
	ssize_t count = 1;

	while (count > 0 && gf_stream_ahead_size(stream) < size)
		count = gf_stream_fill(stream, wait, err);
	return count == -1 ? -1 : count > 0;
}

/* The stored size of the next block, all of which is then ahead; 0 if there is no such block; or -1. */
static ssize_t peek_block(const struct decoder *decoder, bool wait, struct gf_error *err)
{
	const struct gf_codec *codec = decoder->codec;
	struct gf_stream *stored = decoder->stream.below;
	int present = have(stored, codec->block_header_size, wait, err);

	if (present <= 0)
		return present;
	size_t size = codec->stored_size(gf_stream_ahead(stored));

	present = have(stored, size, wait, err);
	return present > 0 ? (ssize_t)size : present;
}

static struct decoder *block_decoder_of(struct gf_stream *stream)
{
	struct decoder *decoder = decoder_of(stream);

	return decoder && decoder->codec->stored_size ? decoder : NULL;
}

int gf_is_blocked(struct gf_stream *stream, struct gf_error *err)
{
	const struct decoder *decoder = block_decoder_of(stream);
	ssize_t size = decoder ? peek_block(decoder, true, err) : 0;

	return size < 0 ? -1 : size > 0;
}

/* Returns the size that the blocks will decode to, or -1. */
static ssize_t set_blocks_aside(const struct decoder *decoder, struct gf_stored_blocks *blocks, size_t room,
    bool eager, struct gf_error *err)
{
	struct gf_stream *stored = decoder->stream.below;
	size_t total = 0;
	ssize_t size;

	if (blocks->codec != decoder->codec)
		gf_stored_blocks_free(blocks);
	blocks->codec = decoder->codec;
	while ((size = peek_block(decoder, !eager || total == 0, err)) > 0) {
		struct gf_text block = {gf_stream_ahead(stored), (size_t)size};
		size_t decoded = decoder->codec->decoded_size(block);

		if (decoded == 0 || decoded > room - total)
			break;
		if (gf_buffer_append(&blocks->bytes, block.bytes, block.size, err))
			return -1;
		gf_stream_consume(stored, block.size);
		total += decoded;
	}
	return size < 0 ? -1 : (ssize_t)total;
}

ssize_t gf_read_blocks(struct gf_stream *stream, struct gf_stored_blocks *blocks, uint8_t *out, size_t size,
    bool eager, struct gf_error *err)
{
	const struct decoder *decoder = block_decoder_of(stream);

	if (!decoder)
		return gf_stream_read(stream, out, size, eager, err);
	bool between_blocks = decoder->complete && gf_stream_ahead_size(stream) == 0;
	ssize_t count = between_blocks ? set_blocks_aside(decoder, blocks, size, eager, err) : 0;

	if (count)
		return count;
	/* A fill stops where a block ends, so reading no further comes back to a place between two. */
	if (gf_stream_peek(stream, 1, err) < 0)
		return -1;
	return gf_stream_read(stream, out, gf_min(size, gf_stream_ahead_size(stream)), eager, err);
}

int gf_decode_blocks(
    struct gf_stored_blocks *blocks, uint8_t *out, size_t size, const char *name, struct gf_error *err)
{
	const uint8_t *in_end = blocks->bytes.data + blocks->bytes.size;
	/* The one spare byte shows a block that is longer than it says. */
	struct gf_transfer transfer = {name, NULL, NULL, blocks->bytes.size, size + 1, true};

	blocks->bytes.size = 0;
	if (!blocks->decoder && !(blocks->decoder = blocks->codec->open(err)))
		return -1;
	while (transfer.in_size && transfer.complete) {
		transfer.in = in_end - transfer.in_size;
		transfer.out = out + (size + 1 - transfer.out_size);
		if (blocks->codec->decode(blocks->decoder, &transfer, err))
			return -1;
	}
	return transfer.complete && transfer.out_size == 1
	    ? 0
	    : gf_fail_damaged(blocks->codec, &transfer, "bad length", err);
}

void gf_stored_blocks_free(struct gf_stored_blocks *blocks)
{
	if (blocks->decoder)
		blocks->codec->close(blocks->decoder);
	blocks->decoder = NULL;
	gf_buffer_free(&blocks->bytes);
}
