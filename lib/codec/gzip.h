/* gzip members, through zlib, or through ISA-L for reading where it is installed. */
#ifndef GF_CODEC_GZIP_H
#define GF_CODEC_GZIP_H

#include "base/buffer.h"

struct gf_inflater;

/* Returns NULL with err set. */
GF_MUST_USE struct gf_inflater *gf_inflater_new(struct gf_error *err);
void gf_inflater_free(struct gf_inflater *);

/*
 * Lowers both sizes to what is left. `*complete` says whether a member has just ended, and if it is set on
 * entry the next one starts. Returns NULL, or what is wrong with the data.
 */
const char *gf_inflate(
    struct gf_inflater *, const uint8_t *in, size_t *in_size, uint8_t *out, size_t *out_size, bool *complete);

/* Replaces the buffer's bytes with one whole member. Members can be made in parallel and then joined. */
GF_MUST_USE int gf_gzip(struct gf_buffer *, struct gf_error *err);

#endif
