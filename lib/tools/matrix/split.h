/*
 * Splitting a matrix, in one pass on all threads. A format says how to scan a chunk for its items (rows,
 * entries or values) and how to cut them into runs for the parts; the order, the line numbers and the writing
 * are here.
 */
#ifndef GF_TOOLS_MATRIX_SPLIT_H
#define GF_TOOLS_MATRIX_SPLIT_H

#include "engine/reader.h"
#include "tools/matrix/parts.h"

struct gf_matrix_counts {
	uint64_t rows_in, rows_out, bytes_in, blank, chunks, gpu_rows;
};

/* The caller sets what comes before `reader`, and opens the parts' directory and fan-out. It must not move. */
struct gf_split {
	struct gf_input input;
	struct gf_stream *first; /* the first input, decoded and only looked at; the reader takes it over */
	size_t chunk_size;       /* or 0 */
	struct gf_backend *backend;
	struct gf_progress *progress;
	struct gf_parts parts;

	struct gf_reader reader;
	/* These change in order, as pieces are admitted. */
	const char *name;
	uint64_t line; /* of the next piece; in binary, the number of its first value */
	uint64_t items;
	struct gf_matrix_counts counts;
};

/* One thread's piece. */
struct gf_cutter {
	struct gf_piece piece;
	uint64_t first_item;
	uint32_t item_count, blank_count;
	uint64_t mirrored, gpu_rows;
	const uint8_t *fault;         /* the place in the chunk that a failure is to be blamed on, if any */
	struct gf_buffer items, text; /* for the format to use */
	struct gf_worker *routers[2]; /* likewise */
	struct gf_delivery delivery;
	struct gf_buffer memory;
};

#define gf_fail_at(cutter, place, err, ...) ((cutter)->fault = (place), gf_fail(err, __VA_ARGS__))

struct gf_cutting {
	void *context;
	size_t chunk_size; /* or 0 for the usual */
	/* In parallel. On failure it has counted the items before the fault. */
	int (*scan)(void *context, struct gf_cutter *, struct gf_error *err);
	/* In order, once `first_item` is known; even after a failed scan, as it may find an earlier fault.
	 * Optional. */
	int (*admit)(void *context, struct gf_cutter *, struct gf_error *err);
	/* In parallel: sends the runs. Optional. */
	int (*cut)(void *context, struct gf_cutter *, struct gf_error *err);
};

/* Opens the reader with the options that are in `input` by now. */
GF_MUST_USE int gf_split_open(struct gf_split *, struct gf_error *err);
/* Creates the parts for a shape that is known. Too many of them are blamed on this file and line. */
GF_MUST_USE int gf_split_create_parts(
    struct gf_split *, const char *name, uint64_t line, const struct gf_part_text *top, struct gf_error *err);
GF_MUST_USE int gf_split_run(struct gf_split *, const struct gf_cutting *, struct gf_error *err);
/* Accepts any state. */
void gf_split_free(struct gf_split *);

#endif
