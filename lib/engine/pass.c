#include "engine/pass.h"

#include "base/bulk.h"
#include "base/system.h"
#include "engine/sift.h"
#include "engine/spill.h"
#include "engine/unseen.h"

enum { ALL_WISHED_CHUNKS = 4 << 20, WISHED_ROWS = 32 << 10 };
enum { LARGEST_LEFT_STEP = 3 << 20, BATCH_BYTES_PER_ROW = 48 };
/* A step holds its rows as read, as the command packs them, and as printed. The shortest rows cost the most. */
enum { COPIES_OF_ROWS = 3, STEP_BYTES_PER_ROW = 48, STEP_BYTES_PER_FIELD = 16, UNKNOWN_STEP = 4 << 20 };
/* Where memory is short, chunks shrink to this before threads have to leave. All together get that fraction. */
enum { SMALLEST_CHUNK = 64 << 10, CHUNKS_SHARE = 32 };

static void note_step_size(struct gf_pass *pass, uint64_t size)
{
	uint64_t largest = pass->largest_step;

	while (size > largest && !atomic_compare_exchange_weak(&pass->largest_step, &largest, size))
		continue;
}

/* So that threads leave before each has come to hold such a row. */
static void note_long_row(struct gf_pass *pass, const struct gf_step *step, size_t size)
{
	if (size > 2 * step->block_size)
		note_step_size(pass, COPIES_OF_ROWS * (uint64_t)size);
}

/* A GPU's steps share an arena of a fixed size. */
static uint64_t memory_of(const struct gf_step *step)
{
	const struct gf_batch *batch = &step->batch;
	uint64_t row =
	    STEP_BYTES_PER_ROW + STEP_BYTES_PER_FIELD * (uint64_t)gf_column_count(step->pass->task.plan);
	uint64_t rows =
	    COPIES_OF_ROWS * (uint64_t)step->chunk->size + row * gf_max(batch->row_count, batch->line_count);

	return (batch->on_gpu ? 1 : rows) + step->line.out.size;
}

static unsigned most_steps(void *context)
{
	const struct gf_pass *pass = context;
	uint64_t largest = pass->largest_step;

	return gf_pieces_that_fit(pass->run->job, largest ? largest : UNKNOWN_STEP);
}

/* The pass's wish, within bounds. Short rows make a large batch, so the last chunk's rows are the guide. */
static size_t wished_block_size(const struct gf_pass *pass, const struct gf_step *step)
{
	size_t share = ALL_WISHED_CHUNKS / pass->run->job->threads;
	size_t full =
	    step->batch.row_count ? (size_t)step->piece.chunk.size * WISHED_ROWS / step->batch.row_count : 0;

	return pass->is_unsplit ? pass->wished_chunk : gf_min(pass->wished_chunk, gf_min(share, full));
}

static size_t block_size_for(const struct gf_pass *pass, const struct gf_step *step, struct gf_worker *worker)
{
	const struct gf_reader *reader = &pass->run->reader;
	const struct gf_job *job = pass->run->job;
	size_t most = gf_max(job->memory / CHUNKS_SHARE / job->threads, SMALLEST_CHUNK);
	size_t usual = gf_min(worker->chunk_size(worker), most);

	return gf_max(usual,
	    reader->decodes ? gf_decoded_chunk_size(&reader->prefetcher)
	                    : gf_min(wished_block_size(pass, step), most));
}

static int take_memory_from(struct gf_worker *worker, struct gf_step *step, struct gf_error *err)
{
	size_t chosen = step->pass->run->job->chunk_size;

	step->block_size = chosen ? chosen : block_size_for(step->pass, step, worker);
	if (!chosen && gf_unnests(step->pass))
		step->block_size = gf_unnested_block_size(&step->unnested, step->block_size);
	step->memory = worker->buffer(worker, gf_reader_memory_for(step->block_size), err);
	return step->memory ? 0 : -1;
}

static int prepare(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	step->chunk = &step->piece.chunk;
	step->rewritten.rows.count = 0;
	step->aligned.alignment = NULL;
	if (!step->worker) {
		step->pass = pass;
		step->local = step + 1;
		step->line = gf_run_line(pass->run);
		if (!(step->worker = pass->session->open(pass->session, err)))
			return -1;
	}
	return gf_work_ahead(step, err) ? -1 : take_memory_from(step->worker, step, err);
}

static int take(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	pass->paused = pass->pause_above && pass->has_taken && gf_bulk_held() > pass->pause_above;
	pass->has_taken = true;
	if (pass->paused)
		return 0;
	step->number = pass->taken++;
	if (gf_offload_choose(step, err) ||
	    (step->offloaded.worker && take_memory_from(step->offloaded.worker, step, err)))
		return -1;
	if (!pass->source)
		return gf_reader_take(&pass->run->reader, &step->piece, step->memory, step->block_size, err);
	int found = pass->source->take(pass->source, step, err);

	note_long_row(pass, step, step->piece.chunk.size);
	return found;
}

static int read_chunk(struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	if (pass->source)
		return pass->source->load ? pass->source->load(pass->source, step, err) : 0;
	if (gf_offload_note_file(step, err) ||
	    gf_reader_finish(&pass->run->reader, &step->piece, step->ticket, err))
		return -1;
	if (step->piece.alignment && step->piece.chunk.size)
		return gf_align_chunk(step, err);
	return gf_unnests(pass) ? gf_unnest(step, err) : 0;
}

static int start(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;

	step->ticket = ticket;
	step->batch = (struct gf_batch){0};
	step->gave_origins = false;
	step->cutoff = NULL;
	step->rows_out = step->counted_bytes = step->counted_lines = 0;
	if (read_chunk(pass, step, err))
		return -1;
	note_long_row(pass, step, gf_max(step->piece.chunk.size, step->piece.left_over));
	if (step->piece.chunk.size == 0 || pass->is_unsplit)
		return 0;
	if (pass->cutoff && !(step->cutoff = pass->cutoff(pass->context, step, err)))
		return -1;
	int is_pending = step->offloaded.worker
	    ? gf_offload_submit(step, step->cutoff, err)
	    : step->worker->submit(step->worker, &step->piece.chunk, step->cutoff, err);
	/* The next chunk of a pipe may be long in coming, and this one's answer must not wait for it. */
	bool reads_files = pass->run->job->progress.total > 0;

	return is_pending < 0 ? -1 : is_pending && reads_files;
}

/* The rows before a bad one are still worked on, since one of them may fail first. */
static int work_up_to_bad_row(
    struct gf_pass *pass, struct gf_step *step, struct gf_span bad, struct gf_error *err)
{
	struct gf_batch *batch = &step->batch;

	while (batch->count && gf_row_as_read(step, batch->rows[batch->count - 1]).start > bad.start)
		batch->count--;
	while (batch->hit_count && batch->hits[batch->hit_count - 1] >= batch->count)
		batch->hit_count--;
	if (batch->printed || pass->work(pass->context, step, err) == 0) {
		step->fault = GF_BAD_ROW;
		step->faulty_row = bad;
	}
	return -1;
}

static bool is_ready_to_write(const struct gf_batch *batch)
{
	return batch->printed && !batch->printed_parts;
}

static int collect_on_host(struct gf_step *step, struct gf_error *err)
{
	return step->pass->task.filter.program ? gf_collect_derived(step, err)
	                                       : step->worker->collect(step->worker, &step->batch, err);
}

static int collect(struct gf_step *step, struct gf_error *err)
{
	return step->offloaded.worker ? gf_offload_collect(step, err) : collect_on_host(step, err);
}

int gf_step_process_again(struct gf_step *step, struct gf_error *err)
{
	return step->worker->submit(step->worker, &step->piece.chunk, step->cutoff, err) < 0
	    ? -1
	    : collect_on_host(step, err);
}

static int work(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;
	double since = gf_offload_clock(&pass->offload);

	(void)ticket;
	if (step->piece.chunk.size == 0)
		return step->aligned.alignment ? gf_set_aside_bad_rows(pass, step, err) : 0;
	if (pass->is_unsplit)
		step->batch.line_count = gf_count_step_lines(step, 0, step->piece.chunk.size);
	else if (collect(step, err) ||
	    (step->batch.bad_count && gf_unnests(pass) && gf_skip_bad_sources(step, err)))
		return -1;
	if (step->piece.chunk.size == 0)
		return 0;
	if (pass->trim && pass->trim(pass->context, step, err))
		return -1;
	step->offloaded.busy = gf_offload_clock(&pass->offload) - since;
	gf_note_seen(pass->run, &step->batch);
	if (pass->wants_places && !pass->source && gf_find_places(step, err))
		return -1;
	const struct gf_span *fatal = gf_first_fatal_row(step);

	if (fatal)
		return work_up_to_bad_row(pass, step, *fatal, err);
	step->rows_out = step->batch.printed_rows;
	if (gf_set_aside_bad_rows(pass, step, err) ||
	    (!is_ready_to_write(&step->batch) && pass->work(pass->context, step, err)))
		return -1;
	if (pass->task.host_is_idle)
		step->offloaded.busy = gf_offload_clock(&pass->offload) - since;
	note_step_size(pass, memory_of(step));
	return gf_output_pack(&pass->run->output, &step->line.out, err);
}

static int commit_converted(struct gf_step *step, struct gf_batch *counted, struct gf_error *err)
{
	struct gf_pass *pass = step->pass;

	pass->has_rows |= step->piece.chunk.size > 0;
	if (!step->is_last && gf_check_conversion(step, err))
		return gf_blame_byte(step, step->piece.chunk.data + step->piece.chunk.size);
	if (step->gave_origins && gf_map_lines(step, err))
		return -1;
	gf_note_new_input(pass, &step->piece);
	pass->document_line +=
	    gf_unnests(pass) ? gf_unnested_line_count(step) : step->piece.document.line_count;
	return gf_unnests(pass) ? gf_count_unnested(step, counted, err) : 0;
}

static void count(struct gf_stats *stats, const struct gf_step *step, const struct gf_batch *batch)
{
	const struct gf_omitted *omitted = &step->piece.decoded.omitted;

	stats->rows_in += batch->row_count - batch->blank_count + omitted->rows;
	stats->gpu_rows += batch->on_gpu ? batch->row_count - batch->blank_count : 0;
	stats->rows_out += step->rows_out;
	stats->bytes_in += step->piece.extent.size + omitted->bytes;
	stats->blank += batch->blank_count + omitted->blank;
	stats->bad += batch->bad_count;
	stats->blank += step->aligned.alignment ? step->aligned.batch.blank_count : 0;
	stats->rows_in += gf_source_bad_count(step);
	stats->bad += gf_source_bad_count(step);
	stats->filtered += batch->filtered_count + omitted->filtered;
	stats->chunks += step->piece.chunk.size > 0;
}

static int commit(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;
	struct gf_buffer printed = {(uint8_t *)step->batch.printed, step->batch.printed_size, 0};
	struct gf_batch counted = step->batch;

	if (gf_check_first_step_row(pass, step, err))
		return -1;
	if (pass->run->sums_rows && !pass->source && gf_check_last_step_row(pass, step, err))
		return -1;
	if (step->piece.chunk.size && pass->commit && pass->commit(pass->context, step, err))
		return -1;
	if (step->aligned.alignment && step->aligned.is_cut_short && !step->is_last) {
		gf_blame_source(step, err);
		return gf_blame_byte(step, step->piece.chunk.data + step->piece.chunk.size);
	}
	if (gf_is_converted(step) && commit_converted(step, &counted, err))
		return -1;
	if (gf_output_write(
	        &pass->run->output, is_ready_to_write(&step->batch) ? &printed : &step->line.out, err) ||
	    gf_output_write(&pass->run->rejects, &step->rejected, err))
		return -1;
	if (step->piece.chunk.size)
		pass->is_continued = gf_follows_backslash(&step->piece.chunk, step->piece.chunk.size);
	pass->has_rows |= step->batch.row_count > step->batch.blank_count;
	gf_note_new_input(pass, &step->piece);
	pass->line += (step->aligned.alignment ? &step->aligned.batch : &step->batch)->line_count +
	    step->piece.decoded.omitted.lines;
	if (!pass->is_uncounted)
		count(&pass->run->job->stats, step, &counted);
	return step->is_last ? gf_stop(err) : gf_offload_commit(step, err);
}

/* Leaving a step takes the memory of another, which is too much if it is large, or pinned for a GPU. */
static bool may_leave(void *context, void *state)
{
	const struct gf_step *step = state;

	(void)context;
	return !step->offloaded.worker && !step->batch.on_gpu &&
	    step->piece.chunk.size + step->line.out.capacity +
	        (size_t)step->batch.row_count * BATCH_BYTES_PER_ROW <=
	    LARGEST_LEFT_STEP;
}

static int finish(void *context, void *state, struct gf_error *err)
{
	const struct gf_pass *pass = context;

	return pass->finish ? pass->finish(pass->context, state, err) : 0;
}

static void close_step(void *context, void *state)
{
	const struct gf_pass *pass = context;
	struct gf_step *step = state;

	if (pass->close)
		pass->close(pass->context, step);
	if (step->worker)
		step->worker->close(step->worker);
	gf_offload_release(step);
	gf_piece_free(&step->piece);
	gf_line_free(&step->line);
	gf_rewritten_free(&step->rewritten);
	gf_aligned_free(&step->aligned);
	gf_unnested_free(step);
	gf_buffer_free(&step->rejected);
	gf_buffer_free(&step->spilled_rows);
	gf_array_free(&step->origins);
	gf_places_free(&step->places);
	gf_array_free(&step->listed);
}

static int read_and_spill(struct gf_pass *pass, struct gf_error *err)
{
	const struct gf_job *job = pass->run->job;
	struct gf_pipeline pipeline = {.context = pass,
	    .state_size = sizeof(struct gf_step) + pass->local_size,
	    .threads = job->threads,
	    .most_pieces = most_steps,
	    .prepare = prepare,
	    .take = take,
	    .start = start,
	    .work = work,
	    .commit = commit,
	    .may_leave = pass->runs_ahead ? may_leave : NULL,
	    .failed = gf_explain_failure,
	    .finish = finish,
	    .close = close_step};

	for (int is_futile = !pass->spill; is_futile >= 0; is_futile = pass->spill(pass->context, err)) {
		pass->pause_above = is_futile ? 0 : gf_spill_threshold(job->memory);
		pass->has_taken = false;
		if (gf_pipeline_run(&pipeline, err))
			return -1;
		/* What follows may need all of the memory, unless it is just the next partition. */
		if (pass->paused || (!pass->source && (gf_spilled() || gf_bulk_held() > job->memory / 4)))
			gf_trim_heap();
		if (!pass->paused)
			return 0;
	}
	return -1;
}

static int run_session(struct gf_pass *pass, struct gf_error *err)
{
	struct gf_backend *host = pass->run->job->host;

	if (!(pass->session = host->begin(host, &pass->task, err)))
		return -1;
	bool failed = gf_offload_begin(pass, err) || read_and_spill(pass, err) ||
	    (pass->conclude && pass->conclude(pass->context, err));

	gf_offload_end(&pass->offload);
	pass->session->end(pass->session);
	if (!failed && gf_folding_failed())
		return gf_fail(err, "out of memory while folding a key");
	return failed ? -1 : 0;
}

int gf_pass_run(struct gf_pass *pass, struct gf_error *err)
{
	struct gf_run *run = pass->run;
	bool has_rows = run->reader.schema.width || pass->is_unsplit;

	if (!pass->task.plan) {
		pass->task.plan = &run->plan;
		pass->task.filter = gf_run_filter(run);
	}
	if (has_rows && run_session(pass, err))
		return -1;
	if (pass->is_uncounted)
		return 0;
	run->job->stats.bytes_in += run->reader.head_bytes;
	run->job->stats.blank += run->reader.head_blank_lines;
	/* Work that counts its own rows knows when they are all counted. */
	return pass->is_unsplit || pass->defers_guards ? 0 : gf_run_check_guards(run, err);
}
