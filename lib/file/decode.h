/* Decoders that go on top of a stream. After a failure, *stream is still to close. */
#pragma once

#include "codec/codec.h"
#include "file/stream.h"

/* Adds the decoder of the codec whose magic bytes start the stream, if there is one. */
GF_MUST_USE int gf_decompress(struct gf_stream **stream, struct gf_error *err);
/* The same by the name's suffix, for data that can start with any bytes. */
GF_MUST_USE int gf_decompress_by_name(struct gf_stream **stream, struct gf_error *err);
/* Converts to UTF-8, unless the stream does so already. */
GF_MUST_USE int gf_transcode(struct gf_stream **stream, const char *encoding, struct gf_error *err);

/* Blocks that one thread has set aside, and that any thread can decode. Starts as zeros. */
struct gf_stored_blocks {
	struct gf_buffer bytes;
	const struct gf_codec *codec;
	void *decoder;
};

/* Whether the stream, not yet read from, is a decoder over blocks that decode apart. Returns 1, 0 or -1. */
GF_MUST_USE int gf_is_blocked(struct gf_stream *, struct gf_error *err);
/*
 * gf_stream_read for a stream that started so. If it leaves `blocks` with bytes, then `out` is not filled until
 * gf_decode_blocks. Data that is not in such blocks is read in the ordinary way.
 */
GF_MUST_USE ssize_t gf_read_blocks(
    struct gf_stream *, struct gf_stored_blocks *, uint8_t *out, size_t size, bool eager, struct gf_error *err);
/* `size` is what gf_read_blocks returned. */
GF_MUST_USE int gf_decode_blocks(
    struct gf_stored_blocks *, uint8_t *out, size_t size, const char *name, struct gf_error *err);
void gf_stored_blocks_free(struct gf_stored_blocks *);
