/*
 * Splitting a matrix, in one pass of the engine. A matrix format says how to scan a chunk for its items (rows,
 * entries or values) and how to cut them into fragments for the parts.
 */
#pragma once

#include "engine/pass.h"
#include "tools/matrix/parts.h"

/* Starts as zeros, but for the run's job. It must not move. */
struct gf_split {
	struct gf_run run;

	struct gf_parts parts;
	uint64_t items; /* so far */
	/* Where the input starts and, after the pass, where it has ended. In binary a line is a value. */
	const char *name;
	uint64_t line;
};

/* Bytes for parts, in the order in which they are sent. Starts as zeros. */
struct gf_fragments {
	struct gf_buffer text; /* for a format to write them in, if they are not in its chunk */
	const uint8_t *bytes;  /* where they lie, or NULL for `text` */
	struct gf_u64s parts;
	struct gf_spans spans;
	struct GF_ARRAY(bool) ends_part;
	struct gf_appender appender;
};

/* Fragments must follow each other in memory. */
GF_MUST_USE static inline int gf_send(struct gf_fragments *fragments, uint32_t part, size_t start, size_t end,
    bool ends_part, struct gf_error *err)
{
	if (gf_array_push(&fragments->parts, part, err) || gf_array_push(&fragments->ends_part, ends_part, err))
		return -1;
	return gf_array_push(&fragments->spans, gf_span_between((uint32_t)start, (uint32_t)end), err);
}

/* Appends them to their parts, and forgets them. The piece's commit must call gf_queue_commit. */
GF_MUST_USE int gf_deliver(struct gf_parts *, struct gf_fragments *, struct gf_ticket *, struct gf_error *err);
void gf_fragments_free(struct gf_fragments *);

/* An entry of a sparse matrix. The back end takes an array of them for records. */
struct gf_nonzero {
	uint64_t index[2];    /* its row and its column, from 0 */
	uint32_t band[2];     /* along each of those; 0 until it is routed */
	struct gf_span value; /* in its chunk */
	uint64_t mirror;      /* the gf_symmetry that made it from the entry before it, if any */
};

/* One step's memory. */
struct gf_cutter {
	struct gf_step *step;
	const struct gf_chunk *chunk;
	uint64_t first_item;
	uint32_t item_count, blank_count;
	uint64_t mirrored, gpu_rows;
	struct gf_fragments fragments;

	/* For the formats. */
	struct gf_u32s cuts;
	struct gf_spans values;
	struct GF_ARRAY(struct gf_nonzero) entries;
	struct gf_buffer squeezed;
	struct gf_worker *routers[2];
};

#define gf_fail_at(cutter, place, err, ...) (gf_fail(err, __VA_ARGS__), gf_blame_byte((cutter)->step, place))

struct gf_cutting {
	void *context;
	size_t wished_chunk;
	/* In parallel. On failure it has counted the items before the fault. */
	int (*scan)(void *context, struct gf_cutter *, struct gf_error *err);
	/* In order, once `first_item` is known; even after a failed scan, as it may find an earlier fault. */
	int (*admit)(void *context, struct gf_cutter *, struct gf_error *err);
	/* In parallel: sends the fragments. Optional. */
	int (*cut)(void *context, struct gf_cutter *, struct gf_error *err);
};

/* Opens the reader with the options that are in the job's input by now. */
GF_MUST_USE int gf_split_open(struct gf_split *, struct gf_error *err);
/* Creates the parts for a shape that is known. Too many of them are blamed on this file and line. */
GF_MUST_USE int gf_split_create_parts(
    struct gf_split *, const char *name, uint64_t line, const struct gf_part_text *top, struct gf_error *err);
GF_MUST_USE int gf_split_run(struct gf_split *, const struct gf_cutting *, struct gf_error *err);
