/*
 * State that rows must change in input order is cut into shards, by hash or by part. A chunk draws a number for
 * each shard that it has rows for, and then visits those in whatever order its turns come. So all threads work
 * at once, each shard sees its rows in order, and no chunk waits at a shard that it does not need.
 */
#pragma once

#include "base/array.h"
#include "base/pipeline.h"
#include "base/turn.h"

#define GF_MAX_SHARDS 128

struct gf_shards {
	struct gf_turn turns[GF_MAX_SHARDS];
	uint32_t drawn[GF_MAX_SHARDS];
	unsigned count;          /* a power of two */
	enum gf_section section; /* in which numbers are drawn */
};

/* Makes enough shards to keep these threads out of each other's way. */
void gf_shards_init(struct gf_shards *, unsigned threads, enum gf_section);

/* One thread's rows, shard by shard. Starts as zeros. */
struct gf_sharded_rows {
	struct gf_u32s rows;
	uint32_t starts[GF_MAX_SHARDS + 1];
};

/* A row's shard is in the low bits of its value. `rows` lists `count` of them in order, or is NULL for all. */
GF_MUST_USE int gf_shard_rows(struct gf_sharded_rows *, const struct gf_shards *, const uint64_t *values,
    const uint32_t *rows, uint32_t count, struct gf_error *err);

typedef int gf_shard_visitor(
    void *context, unsigned shard, const uint32_t *rows, uint32_t count, struct gf_error *err);

/* Returns -1 with nothing to report if the piece is cancelled. */
GF_MUST_USE int gf_visit_shards(struct gf_shards *, const struct gf_sharded_rows *, struct gf_ticket *,
    gf_shard_visitor *, void *context, struct gf_error *err);
