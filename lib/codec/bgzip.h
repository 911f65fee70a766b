/* bgzip's blocks: gzip members of at most 64 KiB that state their size, so that each is made and read apart. */
#pragma once

#include "codec/codec.h"

/* A block's header is this long before its size. */
#define GF_BGZIP_PREFIX 16
/* The empty block that ends a file. */
#define GF_BGZIP_END "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0\0"

bool gf_is_bgzip(const uint8_t prefix[GF_BGZIP_PREFIX]);

/* For gzip's gf_codec. */
bool gf_bgzip_measure(struct gf_frame *);
GF_MUST_USE int gf_bgzip_encode(struct gf_text, int level, struct gf_buffer *out, struct gf_error *err);
