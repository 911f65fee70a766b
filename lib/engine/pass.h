/* One pass over the input: read a chunk, let the back end do its task, then the command's work, then commit. */
#ifndef GF_ENGINE_PASS_H
#define GF_ENGINE_PASS_H

#include "engine/run.h"

/* A row's origin is the number of its input, from 1, above this many bits of its line. So origins ascend. */
#define GF_LINE_BITS 44

/* One thread's chunk, and its memory from chunk to chunk. */
struct gf_step {
	const struct gf_chunk *chunk;
	struct gf_batch batch; /* the command may change its arrays */
	struct gf_ticket *ticket;
	struct gf_line line; /* what is in `line.out` after the work goes to the run's output */
	uint64_t rows_out;
	void *local;             /* the command's; starts as zeros */
	const uint64_t *origins; /* of each row, in a replay; otherwise NULL */

	struct gf_pass *pass;
	struct gf_piece piece;
	struct gf_worker *worker;
	uint8_t *memory;
	size_t block_size;
	struct gf_buffer rejected;
	enum { GF_NO_ROW_AT_FAULT, GF_BAD_ROW, GF_ROW_FAILED } fault;
	struct gf_span faulty_row;
	uint64_t faulty_origin;                /* in a replay */
	uint32_t counted_bytes, counted_lines; /* how far into the chunk lines have been counted */
};

/* Only `run`, `task` and `work` are required. */
struct gf_pass {
	struct gf_run *run;
	struct gf_task task; /* its plan is the run's */
	void *context;
	size_t local_size;
	unsigned lanes;
	bool rehearsal;  /* another pass reads the same rows, and counts them */
	bool runs_ahead; /* a thread may have several steps, each with its `local`, and another may commit them
	                  */
	size_t wished_chunk;  /* if larger chunks than the back end's are better for the command */
	uint64_t pause_above; /* this much bulk memory; 0 never pauses */
	/* Takes the reader's place, and returns as it does. Sets the piece's chunk, and `origins`. */
	int (*replay)(void *source, struct gf_step *, struct gf_error *err);
	void *source;
	const char *const *input_names; /* in a replay, by the numbers in origins */

	/* The cutoff for the next chunk. Returns NULL with err set. */
	const struct gf_cutoff *(*cutoff)(void *context, struct gf_step *, struct gf_error *err);
	/*
	 * Sees only the rows before the first bad one, unless those are skipped. A reduction has then seen
	 * later rows too, but that chunk is never committed.
	 */
	int (*work)(void *context, struct gf_step *, struct gf_error *err);
	int (*commit)(void *context, struct gf_step *, struct gf_error *err);
	void (*close)(void *context, void *local);

	struct gf_backend *backend;
	uint64_t input, line, first_line; /* the input counts in units of an origin */
	uint64_t failed_at;               /* the origin of the row that failed the pass, or 0 */
	bool has_taken, paused;
};

/* Returns 0 at the end, -1, or 1 if it has paused. No thread is then at work, and the next call goes on. */
GF_MUST_USE int gf_pass_run(struct gf_pass *, struct gf_error *err);

/* Puts this row's FILE:LINE before the failure that has been set. Returns -1. */
int gf_blame_row(struct gf_step *, uint32_t row);

/* Puts this row's FILE:LINE before a message that is not to end the run yet. Waits for the earlier chunks. */
GF_MUST_USE int gf_locate_row(struct gf_step *, uint32_t row, struct gf_error *message);

/* Valid once gf_await_commit has returned. Rows are best asked for in order. */
uint64_t gf_step_origin(struct gf_step *, uint32_t row);

/* Writes the step's output now, so that a chunk with very many matches does not fill memory. */
GF_MUST_USE int gf_step_flush(struct gf_step *, struct gf_error *err);

static inline const uint8_t *gf_step_row(const struct gf_step *step, uint32_t row)
{
	return step->chunk->data + step->batch.rows[row].start;
}

static inline enum gf_line_end gf_step_line_end(const struct gf_step *step, uint32_t row)
{
	if (step->pass->task.plan->dialect.format == GF_BINARY)
		return GF_LF;
	return gf_line_end_at(gf_step_row(step, row) + step->batch.rows[row].size, step->chunk->terminator);
}

/* The size of a row with its line end. */
static inline uint32_t gf_size_as_read(const struct gf_chunk *chunk, struct gf_span row, bool binary)
{
	return row.size +
	    (binary ? 0 : gf_line_end_size(chunk->data + row.start + row.size, chunk->terminator));
}

static inline struct gf_text gf_step_key(const struct gf_step *step, uint32_t row)
{
	struct gf_span key = step->batch.keys[row];

	return (struct gf_text){gf_key_bytes(step->chunk, &step->batch, key), key.size};
}

static inline const struct gf_span *gf_step_fields(const struct gf_step *step, uint32_t row)
{
	return step->batch.fields + (size_t)row * gf_column_count(step->pass->task.plan);
}

/* Adds a row to the step's output, in the run's dialect, without ending it. */
GF_MUST_USE int gf_step_print_row(struct gf_step *, uint32_t row, struct gf_error *err);
/* Prints, unchanged but for --to, the rows whose value is 0, or else those whose value is not. */
GF_MUST_USE int gf_step_print_filtered(struct gf_step *, bool keep_zeros, struct gf_error *err);

#endif
