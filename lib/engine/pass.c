#include "engine/pass.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bulk.h"
#include "engine/diagnose.h"

/* Threads take turns at a decoder, and each change of turn costs it its cache. */
enum { DECODED_CHUNK = 1 << 20 };
enum { ALL_WISHED_CHUNKS = 4 << 20, WISHED_ROWS = 32 << 10 };
enum { LARGEST_LEFT_STEP = 3 << 20, BATCH_BYTES_PER_ROW = 48 };

/* The pass's wish, within bounds. Short rows make a large batch, so the last chunk's rows are the guide. */
static size_t wished_block_size(const struct gf_pass *pass, const struct gf_step *step)
{
	size_t size = pass->wished_chunk, share = ALL_WISHED_CHUNKS / pass->run->job->threads;
	size_t full =
	    step->batch.row_count ? (size_t)step->chunk->size * WISHED_ROWS / step->batch.row_count : 0;

	size = size < share ? size : share;
	return size < full ? size : full;
}

static size_t block_size_for(const struct gf_pass *pass, const struct gf_step *step)
{
	size_t size = step->worker->chunk_size(step->worker),
	       least = pass->run->reader.decodes ? DECODED_CHUNK : wished_block_size(pass, step);

	return size < least ? least : size;
}

static int prepare(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;
	size_t chosen = pass->run->job->chunk_size;

	step->fault = GF_NO_ROW_AT_FAULT;
	step->piece.row_at_fault = false;
	if (!step->worker) {
		step->pass = pass;
		step->local = step + 1;
		step->chunk = &step->piece.chunk;
		step->line.to = pass->run->to;
		if (!(step->worker = pass->backend->open(pass->backend, &pass->task, err)))
			return -1;
	}
	step->block_size = chosen ? chosen : block_size_for(pass, step);
	step->memory = step->worker->buffer(step->worker, gf_reader_memory_for(step->block_size), err);
	return step->memory ? 0 : -1;
}

static int take(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	pass->paused = pass->pause_above && pass->has_taken && gf_bulk_held() > pass->pause_above;
	pass->has_taken = true;
	if (pass->paused)
		return 0;
	return pass->replay
	    ? pass->replay(pass->source, step, err)
	    : gf_reader_take(&pass->run->reader, &step->piece, step->memory, step->block_size, err);
}

static int set_aside_bad_rows(const struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	const struct gf_output *rejects = &pass->run->rejects;
	bool binary = pass->task.plan->dialect.format == GF_BINARY;

	if (!rejects->name || pass->rehearsal)
		return 0;
	for (uint32_t i = 0; i < step->batch.bad_count; i++) {
		struct gf_span row = step->batch.bad_rows[i];

		if (gf_buffer_append(&step->rejected, step->chunk->data + row.start,
		        gf_size_as_read(step->chunk, row, binary), err))
			return -1;
	}
	return gf_output_pack(rejects, &step->rejected, err);
}

/* The rows before a bad one are still worked on, since one of them may fail first. */
static int work_up_to_bad_row(struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	struct gf_batch *batch = &step->batch;

	while (batch->count && batch->rows[batch->count - 1].start > batch->bad_rows[0].start)
		batch->count--;
	while (batch->hit_count && batch->hits[batch->hit_count - 1] >= batch->count)
		batch->hit_count--;
	if (pass->work(pass->context, step, err) == 0) {
		step->fault = GF_BAD_ROW;
		step->faulty_row = batch->bad_rows[0];
	}
	return -1;
}

static int work(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;
	const struct gf_cutoff *cutoff = NULL;

	step->ticket = ticket;
	step->batch = (struct gf_batch){0};
	step->rows_out = step->counted_bytes = step->counted_lines = 0;
	if (!pass->replay && gf_reader_finish(&pass->run->reader, &step->piece, ticket, err))
		return -1;
	if (step->chunk->size == 0)
		return 0;
	if ((pass->cutoff && !(cutoff = pass->cutoff(pass->context, step, err))) ||
	    step->worker->process(step->worker, step->chunk, cutoff, &step->batch, err))
		return -1;
	if (step->batch.bad_count && !pass->run->job->skip_bad_rows)
		return work_up_to_bad_row(pass, step, err);
	return set_aside_bad_rows(pass, step, err) || pass->work(pass->context, step, err) ||
	        gf_output_pack(&pass->run->output, &step->line.out, err)
	    ? -1
	    : 0;
}

static void note_new_input(struct gf_pass *pass, struct gf_piece *piece)
{
	if (!piece->first_line)
		return;
	pass->input += (uint64_t)1 << GF_LINE_BITS;
	pass->line = pass->first_line = piece->first_line;
	piece->first_line = 0;
}

static void count(struct gf_stats *stats, const struct gf_step *step)
{
	const struct gf_batch *batch = &step->batch;

	stats->rows_in += batch->row_count - batch->blank_count;
	stats->gpu_rows += batch->on_gpu ? batch->row_count - batch->blank_count : 0;
	stats->rows_out += step->rows_out;
	stats->bytes_in += step->piece.extent.size;
	stats->blank += batch->blank_count;
	stats->bad += batch->bad_count;
	stats->chunks += step->chunk->size > 0;
}

static int commit(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	if ((step->chunk->size && pass->commit && pass->commit(pass->context, step, err)) ||
	    gf_output_write(&pass->run->output, &step->line.out, err) ||
	    gf_output_write(&pass->run->rejects, &step->rejected, err))
		return -1;
	note_new_input(pass, &step->piece);
	pass->line += step->batch.line_count;
	if (!pass->rehearsal)
		count(&pass->run->job->stats, step);
	return 0;
}

/* Leaving a step takes the memory of another, which is too much if it is large, or pinned for a GPU. */
static bool may_leave(void *context, void *state)
{
	const struct gf_step *step = state;

	(void)context;
	return !step->batch.on_gpu &&
	    step->chunk->size + step->line.out.capacity + (size_t)step->batch.row_count * BATCH_BYTES_PER_ROW <=
	    LARGEST_LEFT_STEP;
}

/* The origin of this byte of the chunk. It is known only once all before the chunk is committed. */
static uint64_t origin_at(struct gf_step *step, uint32_t offset)
{
	const struct gf_plan *plan = step->pass->task.plan;

	note_new_input(step->pass, &step->piece);
	if (plan->dialect.format == GF_BINARY)
		return step->pass->input + step->pass->line + offset / plan->width;
	if (offset < step->counted_bytes)
		step->counted_bytes = step->counted_lines = 0;
	for (const uint8_t *at = step->chunk->data + step->counted_bytes, *end = step->chunk->data + offset;
	     at < end && (at = memchr(at, step->chunk->terminator, (size_t)(end - at))); at++)
		step->counted_lines++;
	step->counted_bytes = offset;
	return step->pass->input + step->pass->line + step->counted_lines;
}

uint64_t gf_step_origin(struct gf_step *step, uint32_t row)
{
	if (step->origins)
		return step->origins[row];
	bool row_for_line = step->batch.count == step->batch.line_count;

	return row_for_line ? origin_at(step, 0) + row : origin_at(step, step->batch.rows[row].start);
}

static void add_place(const struct gf_step *step, uint64_t origin, struct gf_error *err)
{
	struct gf_error cause = *err;

	err->status = GF_OK;
	gf_fail(err, "%s:%" PRIu64 ": %s",
	    step->origins ? step->pass->input_names[origin >> GF_LINE_BITS] : step->piece.name,
	    origin % ((uint64_t)1 << GF_LINE_BITS), cause.message);
}

int gf_locate_row(struct gf_step *step, uint32_t row, struct gf_error *message)
{
	if (gf_await_commit(step->ticket))
		return -1;
	add_place(step, gf_step_origin(step, row), message);
	return 0;
}

static void explain_failure(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	gf_reader_cancel(&pass->run->reader);
	if (step->fault == GF_NO_ROW_AT_FAULT && !step->piece.row_at_fault)
		return;
	pass->failed_at =
	    step->origins ? step->faulty_origin : origin_at(step, step->fault ? step->faulty_row.start : 0);
	if (step->fault == GF_BAD_ROW)
		gf_diagnose(&pass->task, &pass->run->reader.schema, step->chunk->data, step->faulty_row,
		    pass->failed_at == pass->input + pass->first_line, err);
	add_place(step, pass->failed_at, err);
}

static void close_step(void *context, void *state)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	if (pass->close)
		pass->close(pass->context, step + 1);
	if (step->worker)
		step->worker->close(step->worker);
	gf_piece_free(&step->piece);
	gf_line_free(&step->line);
	gf_buffer_free(&step->rejected);
}

/* Only the host rounds text to floats. */
static bool needs_host(const struct gf_plan *plan)
{
	for (uint32_t i = 0; plan->dialect.format != GF_BINARY && i < gf_column_count(plan); i++)
		if (plan->columns[i].type == GF_FLOAT)
			return true;
	return false;
}

/* Rows that are appended to an input as it is read would be read again, without end. */
static int refuse_feedback(const struct gf_run *run, struct gf_error *err)
{
	const struct gf_input *input = &run->reader.input;
	struct stat out, in;

	if (!input->eager || !run->output.name || fstat(run->output.fd, &out) || !S_ISREG(out.st_mode))
		return 0;
	for (size_t i = 0; i < input->path_count; i++)
		if ((strcmp(input->paths[i], "-") == 0 ? fstat(STDIN_FILENO, &in)
		                                       : stat(input->paths[i], &in)) == 0 &&
		    in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return gf_fail(err,
			    "%s: this input is also standard output; use -o, which may name an input",
			    input->paths[i]);
	return 0;
}

int gf_pass_run(struct gf_pass *pass, struct gf_error *err)
{
	struct gf_run *run = pass->run;
	struct gf_job *job = run->job;
	struct gf_pipeline pipeline = {.context = pass,
	    .state_size = sizeof(struct gf_step) + pass->local_size,
	    .threads = job->threads,
	    .lanes = 1 + pass->lanes,
	    .prepare = prepare,
	    .take = take,
	    .work = work,
	    .commit = commit,
	    .may_leave = pass->runs_ahead ? may_leave : NULL,
	    .failed = explain_failure,
	    .close = close_step};

	pass->task.plan = &run->plan;
	pass->has_taken = false;
	pass->backend = pass->replay || needs_host(&run->plan) ? job->host : job->backend;
	if (refuse_feedback(run, err) || (run->reader.schema.width && gf_pipeline_run(&pipeline, err)))
		return -1;
	if (pass->paused)
		return 1;
	job->stats.bytes_in += pass->rehearsal ? 0 : run->reader.head_bytes;
	job->stats.blank += pass->rehearsal ? 0 : run->reader.head_blank_lines;
	return 0;
}

int gf_blame_row(struct gf_step *step, uint32_t row)
{
	step->fault = GF_ROW_FAILED;
	step->faulty_row = step->batch.rows[row];
	step->faulty_origin = step->origins ? step->origins[row] : 0;
	return -1;
}

int gf_step_flush(struct gf_step *step, struct gf_error *err)
{
	struct gf_output *output = &step->pass->run->output;

	return gf_output_pack(output, &step->line.out, err) || gf_await_commit(step->ticket) ||
	        gf_output_write(output, &step->line.out, err)
	    ? -1
	    : 0;
}

int gf_step_print_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	return gf_line_row(&step->line, &step->pass->run->reader.schema, gf_step_row(step, row),
	    step->batch.rows[row].size, err);
}

/* Kept and dropped rows mix, so each is copied and the choice only moves the end. */
static void copy_filtered(struct gf_step *step, bool keep_zeros)
{
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_batch batch = step->batch;
	bool binary = step->line.to.format == GF_BINARY;
	uint8_t *out = step->line.out.data + step->line.out.size;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < batch.count; i++) {
		uint32_t keep = (batch.values[i] == 0) == keep_zeros;

		out = gf_copy_loosely(out, chunk.data + batch.rows[i].start,
		    gf_size_as_read(&chunk, batch.rows[i], binary) & -keep);
		kept += keep;
	}
	step->line.out.size = (size_t)(out - step->line.out.data);
	step->rows_out += kept;
}

static void copy_hits(struct gf_step *step)
{
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_batch batch = step->batch;
	bool binary = step->line.to.format == GF_BINARY;
	uint8_t *out = step->line.out.data + step->line.out.size;

	for (uint32_t i = 0; i < batch.hit_count; i++) {
		struct gf_span row = batch.rows[batch.hits[i]];

		out = gf_copy_loosely(out, chunk.data + row.start, gf_size_as_read(&chunk, row, binary));
	}
	step->line.out.size = (size_t)(out - step->line.out.data);
	step->rows_out += batch.hit_count;
}

int gf_step_print_filtered(struct gf_step *step, bool keep_zeros, struct gf_error *err)
{
	if (gf_dialect_passes(step->pass->task.plan->dialect, step->line.to)) {
		if (gf_buffer_reserve(&step->line.out, step->chunk->size, err))
			return -1;
		if (step->batch.hits && !keep_zeros)
			copy_hits(step);
		else
			copy_filtered(step, keep_zeros);
		return 0;
	}
	for (uint32_t i = 0; i < step->batch.count; i++) {
		if ((step->batch.values[i] == 0) != keep_zeros)
			continue;
		if (gf_step_print_row(step, i, err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, i), err))
			return gf_blame_row(step, i);
		step->rows_out++;
	}
	return 0;
}
