/*
 * Decoders that go on top of a stream. On failure they return -1 with err set, and *stream is still to
 * close.
 */
#ifndef GF_FILE_DECODE_H
#define GF_FILE_DECODE_H

#include "file/stream.h"

/* Adds a gzip or zstd decoder if the stream starts with its magic bytes. Other archives are an error. */
GF_MUST_USE int gf_decompress(struct gf_stream **stream, struct gf_error *err);
/* The same, but only for a name that ends in .gz or .zst, since binary records can start with any bytes. */
GF_MUST_USE int gf_decompress_by_name(struct gf_stream **stream, struct gf_error *err);
/* Converts to UTF-8. */
GF_MUST_USE int gf_transcode(struct gf_stream **stream, const char *encoding, struct gf_error *err);
GF_MUST_USE int gf_check_encoding(const char *encoding, struct gf_error *err);

/* Whether the top of the stream is a gzip decoder; and whether it has just finished a member. */
bool gf_inflates(const struct gf_stream *);
bool gf_is_between_members(const struct gf_stream *);

/* Whether the name ends in `suffix`, in any case, before any .gz or .zst. */
bool gf_name_has_suffix(const char *name, const char *suffix);
/* The codecs that are built in, for --version. */
const char *gf_codec_names(void);

#endif
