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

/* The rest is for a stream that has a codec's decoder on top. */

/*
 * Before any reading: splits off the next frames, of about `size` bytes once decoded, as a stream that another
 * thread can read while this one stays open. Returns 1, 0 if the rest does not split, GF_PAUSED, or -1.
 */
GF_MUST_USE int gf_split_frames(
    struct gf_stream *, size_t size, bool wait, struct gf_stream **frames, struct gf_error *err);

size_t gf_decoder_memory(const struct gf_stream *);
/*
 * Fails if an input that was split lacks an end mark. Call for each of its streams in order, once that has
 * ended. *last starts as GF_UNMARKED.
 */
GF_MUST_USE int gf_follow_marks(
    const struct gf_stream *, bool ends_input, enum gf_frame_mark *last, struct gf_error *err);
