/* One pass over the input: read a chunk, let the back end do its task, then the command's work, then commit. */
#pragma once

#include "engine/align.h"
#include "engine/bad_rows.h"
#include "engine/offload.h"
#include "engine/origin.h"
#include "engine/places.h"
#include "engine/rewrite.h"
#include "engine/run.h"
#include "engine/unnest.h"

/* One chunk on its way, and memory that is kept for the next. */
struct gf_step {
	const struct gf_chunk *chunk; /* the piece's, until a program has made another for the batch */
	struct gf_batch batch;        /* the command may change its arrays */
	struct gf_found_keys *found;  /* in a group-by */
	struct gf_ticket *ticket;
	uint64_t number;     /* of the chunk in the pass */
	struct gf_line line; /* what is in `line.out` after the work goes to the run's output */
	uint64_t rows_out;
	bool is_last;            /* the pass ends with GF_STOPPED once it is committed */
	void *local;             /* the command's; starts as zeros */
	struct gf_places places; /* if the pass wants them */

	/* From a gf_source. */
	size_t source_block; /* for its own use */
	struct gf_buffer spilled_rows;
	struct gf_u64s origins; /* of each row; or from gf_list_origins */

	struct gf_pass *pass;
	struct gf_piece piece;
	struct gf_worker *worker; /* the CPU's */
	struct gf_offloaded offloaded;
	struct gf_aligned_rows aligned;
	struct gf_rewritten rewritten;
	struct gf_unnested unnested;
	const struct gf_cutoff *cutoff;
	uint8_t *memory;
	size_t block_size;
	struct gf_buffer rejected;
	struct gf_u32s listed;
	enum {
		GF_NO_FAULT,
		GF_BAD_ROW,
		GF_WORK_FAILED,
		GF_ROW_FAILED
	} fault; /* only the last is in `chunk`, and not the piece's */
	struct gf_span faulty_row;
	uint64_t faulty_origin;                /* from a gf_source */
	uint32_t counted_bytes, counted_lines; /* how far into the chunk lines have been counted */
	bool gave_origins;
};

/* Takes the reader's place, and returns as gf_reader_take does. Sets the piece's chunk, and `origins`. */
struct gf_source {
	int (*take)(struct gf_source *, struct gf_step *, struct gf_error *err);
	/* NULL, or fills in the chunk's bytes afterwards, on many threads at once. */
	int (*load)(struct gf_source *, struct gf_step *, struct gf_error *err);
};

typedef int gf_step_call(void *context, struct gf_step *, struct gf_error *err);

/* Only `run`, `task` and `work` are required. */
struct gf_pass {
	struct gf_run *run;
	struct gf_task task; /* without a plan, it has the run's plan and filter */
	struct gf_source *source;
	void *context;
	size_t local_size;
	bool is_unsplit;    /* there is no task: the work takes the chunk apart itself, and counts its rows */
	bool is_uncounted;  /* another pass reads the same rows, and counts them */
	bool defers_guards; /* the command checks them, once it knows that no row fails */
	bool runs_ahead; /* a thread may go on with a further step, and leave this one for another to commit */
	bool wants_places;   /* of the rows; a source sets them itself */
	size_t wished_chunk; /* if larger chunks than the back end's are better for the command */

	/* The cutoff for the step's chunk. Returns NULL with err set. */
	const struct gf_cutoff *(*cutoff)(void *context, struct gf_step *, struct gf_error *err);
	gf_step_call *trim; /* sees each batch first, and may cut the chunk short and set `is_last` */
	/*
	 * Sees only the rows before the first bad one, unless those are skipped. A reduction has then seen
	 * later rows too, but that chunk is never committed. It is not called for rows that the back end has
	 * printed, unless they are sorted by part.
	 */
	gf_step_call *work;
	gf_step_call *commit; /* may end the pass with gf_stop */
	/*
	 * For a step that is out of order, and has no ticket: deals with the rows whose order does not matter,
	 * and takes them out of the batch's `rows`. The others come again in order.
	 */
	gf_step_call *settle;
	/* For each step's memory, when no thread is at work: `finish` only if nothing has failed. */
	gf_step_call *finish;
	void (*close)(void *context, struct gf_step *);
	/* At the end, if nothing has failed, while the session lasts. */
	int (*conclude)(void *context, struct gf_error *err);
	/* After `close`, when memory is short; the pass then goes on. Returns 1 if that cannot help again. */
	int (*spill)(void *context, struct gf_error *err);

	struct gf_session *session; /* the CPU's */
	struct gf_offload offload;
	uint64_t pause_above; /* this much bulk memory; 0 never pauses */
	bool has_taken, paused;
	_Atomic uint64_t largest_step; /* in bytes of memory, or 0 before the first chunk is done */
	uint64_t taken, places_given;
	struct gf_error total_row; /* the doubt that the last row so far is, if its input ends there */
	uint64_t line, first_line; /* of the next chunk, and of its input's first row */
	uint64_t document_line;    /* of the next chunk where `line` counts rows (line_map.h) */
	bool is_continued;         /* the last chunk's last line ends in a backslash */
	bool has_rows;             /* a chunk so far had one that is not blank */
	uint64_t failed_at;        /* the origin of the row that failed the pass, or 0 */
};

GF_MUST_USE int gf_pass_run(struct gf_pass *, struct gf_error *err);

/* Has the CPU do the step's chunk again, once that has been cut short. */
GF_MUST_USE int gf_step_process_again(struct gf_step *, struct gf_error *err);

static inline bool gf_unnests(const struct gf_pass *pass)
{
	return pass->run->stage_count && !pass->source;
}

/* Whether the chunk's rows are not the input's lines. */
static inline bool gf_is_converted(const struct gf_step *step)
{
	return step->piece.head.document || gf_unnests(step->pass);
}

static inline const struct gf_chunk *gf_chunk_as_read(const struct gf_step *step)
{
	return step->aligned.alignment ? &step->aligned.source : &step->piece.chunk;
}

static inline struct gf_text gf_step_row(const struct gf_step *step, uint32_t row)
{
	return (struct gf_text){step->chunk->data + step->batch.rows[row].start, step->batch.rows[row].size};
}

static inline enum gf_line_end gf_step_line_end(const struct gf_step *step, uint32_t row)
{
	return gf_line_end_of(step->chunk, step->batch.rows[row]);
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

/* The row's field for the plan's column at this place. */
static inline struct gf_cell gf_step_cell(const struct gf_step *step, uint32_t row, uint32_t place)
{
	return gf_cell_at(&step->pass->run->reader.schema, step->pass->task.plan->columns[place].index,
	    step->chunk->data, gf_step_fields(step, row)[place]);
}
