#include "engine/bad_rows.h"

#include "advice/doubt.h"
#include "advice/expression.h"
#include "engine/pass.h"
#include "engine/total_row.h"

static const struct gf_plan *plan_for_chunk(const struct gf_step *step)
{
	return step->aligned.alignment ? step->aligned.plan : step->pass->task.plan;
}

int gf_set_aside_bad_rows(const struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	const struct gf_output *rejects = &pass->run->rejects;
	const struct gf_aligned_rows *aligned = &step->aligned;
	const struct gf_chunk *chunk = gf_chunk_as_read(step);

	if (!rejects->name || pass->is_uncounted)
		return 0;
	const struct gf_span *bad = step->batch.bad_rows;
	uint32_t count = bad ? step->batch.bad_count : 0;

	for (uint32_t i = 0, left = 0, all_left = gf_source_bad_count(step); i < count || left < all_left;) {
		struct gf_span row = i < count ? bad[i] : (struct gf_span){UINT32_MAX, 0};

		row = aligned->alignment && i < count ? gf_source_row(aligned, row.start) : row;
		if (left < all_left && aligned->batch.bad_rows[left].start <= row.start)
			row = aligned->batch.bad_rows[left++];
		else
			i++;
		if (gf_buffer_append(
		        &step->rejected, chunk->data + row.start, gf_size_as_read(chunk, row), err))
			return -1;
	}
	return gf_output_pack(rejects, &step->rejected, err);
}

static const struct gf_span *earlier(const struct gf_span *a, const struct gf_span *b)
{
	return !b || (a && a->start <= b->start) ? a : b;
}

const struct gf_span *gf_first_fatal_row(const struct gf_step *step)
{
	const struct gf_task *task = &step->pass->task;
	const struct gf_batch *batch = &step->batch;
	const struct gf_row_failure *fatal = batch->derived ? &batch->derived->first_fatal : NULL;
	const struct gf_span *refused = step->rewritten.refusal.status ? &step->rewritten.refused_row : NULL;

	if (batch->bad_count == 0)
		return refused;
	if (!step->pass->run->job->skip_bad_rows)
		return earlier(batch->bad_rows, refused);
	return earlier(earlier(fatal && fatal->fault ? &fatal->row : NULL, refused),
	    gf_find_doubt(plan_for_chunk(step), &task->filter, step->piece.chunk.data, batch->bad_rows,
	        batch->bad_count));
}

int gf_check_first_step_row(struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	struct gf_job *job = pass->run->job;
	struct gf_span row;

	if (!step->piece.chunk.size || pass->source || job->has_seen_row)
		return 0;
	job->has_seen_row = gf_find_first_row(pass->task.plan, &step->piece.chunk, &row);
	if (!job->has_seen_row || !gf_input_is_presumed(&pass->run->reader.input) ||
	    gf_check_first_row(pass->task.plan, &pass->task.filter, step->piece.chunk.data, row, err) == 0)
		return 0;
	gf_blame_origin(pass->run, gf_origin_at(step, row.start), err);
	return -1;
}

int gf_check_last_step_row(struct gf_pass *pass, struct gf_step *step, struct gf_error *err)
{
	struct gf_error *doubt = &pass->total_row;
	struct gf_span row;

	if (step->batch.row_count > step->batch.blank_count && gf_find_last_step_row(step, &row)) {
		doubt->status = GF_OK;
		if (gf_doubt_total_row(step, row, doubt, err))
			return -1;
		if (doubt->status)
			gf_blame_origin(pass->run, gf_origin_at(step, row.start), doubt);
	}
	return step->piece.ends_input && doubt->status ? gf_fail_as(err, doubt) : 0;
}

/* The step may be that of a stage. */
static void diagnose(const struct gf_pass *pass, const struct gf_step *step, struct gf_error *err)
{
	bool starts_input = gf_line_of_origin(pass->failed_at) == pass->first_line;
	uint32_t start = step->faulty_row.start;
	struct gf_schema schema = step->pass->run->reader.schema, input = *gf_input_schema(&schema);

	schema.is_aligned = input.is_aligned = step->aligned.alignment;
	struct gf_bad_row row = {.plan = plan_for_chunk(step),
	    .has_other_delimiters = step->aligned.alignment,
	    .filter = &step->pass->task.filter,
	    .schema = &input,
	    .data = step->piece.chunk.data,
	    .span = step->faulty_row,
	    .starts_input = starts_input,
	    .follows_rows = pass->has_rows,
	    .terminator = step->piece.chunk.terminator,
	    .is_continued =
	        !starts_input && (start ? gf_follows_backslash(&step->piece.chunk, start) : pass->is_continued),
	    .has_table = step->pass->task.blocks,
	    .key_advice = step->pass->run->key_advice};

	if (step->rewritten.refusal.status && step->rewritten.refused_row.start == start)
		gf_fail_as(err, &step->rewritten.refusal);
	else if (step->batch.derived)
		gf_blame_program(&row, &schema, &step->pass->run->deriver.steps, step->batch.derived, err);
	if (!err->status)
		gf_diagnose(&row, err);
}

int gf_check_conversion(const struct gf_step *step, struct gf_error *err)
{
	const struct gf_step *failed = step->unnested.failed;

	if (!failed)
		return step->piece.head.document ? gf_document_check(&step->piece.document, err) : 0;
	if (failed->fault != GF_BAD_ROW)
		return gf_fail_as(err, &step->unnested.failure);
	diagnose(step->pass, failed, err);
	return -1;
}

void gf_explain_failure(void *context, void *state, struct gf_error *err)
{
	struct gf_pass *pass = context;
	struct gf_step *step = state;
	struct gf_error doubt = {0};

	gf_reader_cancel(&pass->run->reader);
	/* A doubt in the first row comes before whatever else its chunk has failed at. */
	if (gf_check_first_step_row(pass, step, &doubt)) {
		*err = doubt;
		return;
	}
	if (!step->fault && !step->piece.row_at_fault)
		return;
	if (step->fault == GF_ROW_FAILED)
		step->faulty_row = gf_row_as_read(step, step->faulty_row);
	pass->failed_at = pass->source ? step->faulty_origin : gf_origin_at(step, step->faulty_row.start);
	if (step->fault == GF_BAD_ROW)
		diagnose(pass, step, err);
	if (gf_map_lines(step, err) == 0)
		gf_blame_origin(pass->run, pass->failed_at, err);
}

int gf_blame_byte(struct gf_step *step, const uint8_t *byte)
{
	step->fault = GF_WORK_FAILED;
	step->faulty_row.start = (uint32_t)(byte - step->piece.chunk.data);
	return -1;
}

int gf_blame_row(struct gf_step *step, uint32_t row)
{
	step->faulty_origin = step->pass->source ? step->origins.items[row] : 0;
	step->fault = GF_ROW_FAILED;
	step->faulty_row = step->batch.rows[row];
	return -1;
}
