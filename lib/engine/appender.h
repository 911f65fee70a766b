/* Appends a chunk's rows to their parts, on all threads at once and yet in input order. */
#ifndef GF_ENGINE_APPENDER_H
#define GF_ENGINE_APPENDER_H

#include "engine/shards.h"
#include "file/fanout.h"

/* For each row: its part, and its bytes as the part gets them. GF_SLACK readable bytes follow the last. */
struct gf_routed {
	uint64_t *parts;
	struct gf_span *spans;
	const uint8_t *bytes;
	uint32_t count;
	uint64_t fixed_parts; /* how many there are, or 0 if that is not known yet */
	bool consecutive;     /* a part is complete once the next one starts */
};

/* One thread's. Starts as zeros. Its queue is for gf_queue_commit, after each call. */
struct gf_appender {
	struct gf_write_queue queue;
	struct gf_deal deal;
	struct gf_buffer runs, sorted;
};

/* The size of chunk that makes for the best writes to this many parts, or 0 if it does not matter. */
size_t gf_chunk_for_parts(const struct gf_fanout *, uint64_t parts);

/* Passes through gf_lanes_for(fanout->threads) lanes. */
GF_MUST_USE int gf_append_rows(struct gf_appender *, struct gf_fanout *, const struct gf_routed *,
    struct gf_ticket *, struct gf_error *err);
void gf_appender_free(struct gf_appender *);

#endif
