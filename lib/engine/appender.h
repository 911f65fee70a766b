/* Appends a chunk's bytes to their parts, on all threads at once and yet in input order. */
#pragma once

#include "engine/job.h"
#include "engine/shards.h"
#include "file/fanout.h"

/* The part files of a run. Starts as zeros. */
struct gf_part_files {
	struct gf_fanout fanout;
	struct gf_shards shards;
};

/* Call once the fan-out's directory is staged. */
GF_MUST_USE int gf_part_files_open(
    struct gf_part_files *, const struct gf_job *, struct gf_compression, struct gf_error *err);

/* Each row's part, and its bytes as the part gets them. Spans ascend, and GF_SLACK readable bytes follow. */
struct gf_routed {
	const uint64_t *parts;
	const struct gf_span *spans;
	const bool *ends_part; /* NULL, or whether a row is its part's last, so that its memory can go */
	const uint8_t *bytes;
	uint32_t count;
	uint64_t fixed_parts; /* how many there are, or 0 if that is not known yet */
};

/* All of a chunk's rows for one part. */
struct gf_part_batch {
	uint8_t *end;
	uint64_t tally; /* its rows above its size, so that one addition counts both */
};

/* One step's. Starts as zeros. Its queue is for gf_queue_commit, after each call. */
struct gf_appender {
	struct gf_write_queue queue;
	struct gf_sharded_rows by_shard;
	struct GF_ARRAY(struct gf_part_batch) batches;
	struct gf_u64s batch_parts;
	struct gf_buffer sorted;
};

/* The size of chunk that makes for the best writes to this many parts, or 0 if it does not matter. */
size_t gf_chunk_for_parts(const struct gf_fanout *, uint64_t parts);

GF_MUST_USE int gf_append_rows(struct gf_appender *, struct gf_part_files *, const struct gf_routed *,
    struct gf_ticket *, struct gf_error *err);
/* The same for rows that a back end has sorted by part, which last until the commit. */
GF_MUST_USE int gf_append_printed(struct gf_appender *, struct gf_part_files *, const struct gf_batch *,
    uint32_t parts, struct gf_ticket *, struct gf_error *err);
void gf_appender_free(struct gf_appender *);
