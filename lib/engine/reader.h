/*
 * Reads the inputs in turn, as chunks of whole rows. It is the front of a gf_pipeline: `take` claims a block of
 * bytes, and `finish` reads it in parallel and then, in the pipeline's first lane, trades partial rows with its
 * neighbours.
 */
#ifndef GF_ENGINE_READER_H
#define GF_ENGINE_READER_H

#include "base/pipeline.h"
#include "device/backend.h"
#include "file/blocked.h"
#include "format/head.h"

/* Starts as zeros, and must not move once it is open. */
struct gf_reader {
	struct gf_input input;
	struct gf_schema schema;
	char where[1024]; /* FILE:LINE of the row that decided the schema */
	bool has_bytes;   /* some input is not empty */
	uint64_t head_bytes, head_blank_lines;
	struct gf_progress *progress;
	_Atomic bool decodes; /* the current input, on one thread at a time */
	int cancel;
	bool is_open;

	/* Taking. */
	size_t next_path;
	struct gf_stream *stream;
	struct gf_head head;
	bool at_top, claimed, in_bgzf;
	bool in_array;                    /* the input is a .npy file */
	uint64_t array_rows, array_bytes; /* as its header declares; taken so far */

	/* In the first lane: the partial row so far. */
	struct gf_buffer carry;
	unsigned quote_state;
};

/* One thread's current block. Starts as zeros. */
struct gf_piece {
	struct gf_chunk chunk; /* may be empty */
	const char *name;
	uint64_t first_line; /* if this is the first piece of an input; otherwise 0 */
	bool row_at_fault;   /* the failure is that of the row where the chunk would have started */

	uint8_t *block;
	struct gf_extent extent;
	bool unread, ends_input;
	enum gf_line_end line_end;
	struct gf_stream *to_close;
	struct gf_members members;
	struct gf_buffer long_rows;
};

/*
 * Reads as far as the first row, so that the schema is known. Keeps a copy of `input`. `progress` may be
 * NULL.
 */
GF_MUST_USE int gf_reader_open(
    struct gf_reader *, const struct gf_input *, struct gf_progress *, struct gf_error *err);
/* The same, for a first input that the caller has opened, decoded and only looked at. Owns the stream. */
GF_MUST_USE int gf_reader_open_on(struct gf_reader *, const struct gf_input *, struct gf_stream *first,
    struct gf_progress *, struct gf_error *err);
/* Accepts any state. */
void gf_reader_close(struct gf_reader *);

/* The memory that a block of this size needs. */
size_t gf_reader_memory_for(size_t block_size);
/* Returns 1 with a piece that will use `memory`, 0 at the end, or -1. One thread at a time. */
GF_MUST_USE int gf_reader_take(
    struct gf_reader *, struct gf_piece *, uint8_t *memory, size_t block_size, struct gf_error *err);
/* Sets the piece's chunk. Passes through one lane. */
GF_MUST_USE int gf_reader_finish(
    struct gf_reader *, struct gf_piece *, struct gf_ticket *, struct gf_error *err);
/* Ends a take that is waiting on a pipe. Any thread. */
void gf_reader_cancel(struct gf_reader *);
void gf_piece_free(struct gf_piece *);

#endif
