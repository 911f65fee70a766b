/* bgzip's members state their sizes, so one thread can set them aside and any thread can inflate them. */
#ifndef GF_FILE_BLOCKED_H
#define GF_FILE_BLOCKED_H

#include "file/stream.h"

/* Whole members. Starts as zeros. */
struct gf_members {
	struct gf_buffer packed;
	struct gf_inflater *inflater;
};

/* Whether the stream, not yet read from, is a gzip decoder over bgzip members. Returns 1, 0 or -1. */
GF_MUST_USE int gf_is_bgzf(struct gf_stream *, struct gf_error *err);

/*
 * gf_stream_read for such a stream. If it leaves `members` with bytes, then `out` is not filled until
 * gf_bgzf_inflate. Members that another program wrote are read in the ordinary way.
 */
GF_MUST_USE ssize_t gf_bgzf_read(
    struct gf_stream *, struct gf_members *, uint8_t *out, size_t size, bool eager, struct gf_error *err);
/* `size` is what gf_bgzf_read returned. */
GF_MUST_USE int gf_bgzf_inflate(
    struct gf_members *, uint8_t *out, size_t size, const char *name, struct gf_error *err);
void gf_members_free(struct gf_members *);

#endif
