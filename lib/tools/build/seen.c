#include "tools/build/seen.h"

#include <unistd.h>

#include "engine/print.h"

static int name_columns(void *run, struct gf_header *header, struct gf_error *err)
{
	return gf_header_columns(header, &((struct gf_run *)run)->reader.schema, err);
}

int gf_seen_start(struct gf_run *run, struct gf_error *err)
{
	const struct gf_schema *schema = &run->reader.schema;

	if (gf_run_choose_dialect(run, run->plan.dialect, err) ||
	    gf_run_choose_columns(run, schema, run->reader.where, name_columns, run, err))
		return -1;
	/* A table takes the plan's columns for its keys. */
	if (!run->stores_rows && gf_run_compile_printer(run, NULL, err))
		return -1;
	/* Without bytes, the header would be only that of the table that is extended. */
	bool is_inherited = run->reader.input.continues && !run->reader.has_bytes;

	return is_inherited ? 0 : gf_run_put_header(run, schema, name_columns, run, err);
}

void gf_seen_adapt(const struct gf_seen *seen, const struct gf_run *run, struct gf_aggregate *aggregate)
{
	bool reads_files = run->job->progress.total > 0;

	aggregate->reads_only_fields = false;
	aggregate->may_fail_at_row |= gf_may_refuse(&run->reader.schema, run->to);
	aggregate->reduction = seen->kind == GF_PRINT_REPEATS ? GF_LINK_REPEATS : aggregate->reduction;
	/* A row in a partition would wait for the end of a pipe. Past the limit, its keys go to mapped files.
	 */
	aggregate->emit = reads_files ? aggregate->emit : NULL;
}

static int print_answers(struct gf_answers *answers, struct gf_step *step, const uint32_t *rows, uint32_t count,
    struct gf_error *err)
{
	for (uint32_t i = 0; i < count; i++) {
		if (gf_step_print_row(step, rows[i], err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, rows[i]), err))
			return gf_blame_row(step, rows[i]);
		if (gf_note_answer(answers, gf_step_origin(step, rows[i]), &step->line.out, err))
			return -1;
	}
	return gf_write_answers(answers, &step->line.out, err);
}

/* Only a partition's rows know their origins before their turn. */
static int hold_rows(
    struct gf_seen *seen, struct gf_step *step, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	struct gf_answers answers = {0};
	bool failed = (!step->pass->source && gf_await_commit(step->ticket)) ||
	    print_answers(&answers, step, rows, count, err) || gf_await_commit(step->ticket) ||
	    gf_reorder_take(&seen->waiting, &answers, err);

	if (!failed)
		step->pass->run->job->stats.rows_out += count;
	gf_answers_free(&answers);
	return failed ? -1 : 0;
}

int gf_seen_print(
    struct gf_seen *seen, const struct gf_groups *groups, struct gf_step *step, struct gf_error *err)
{
	const bool *is_new = step->found->is_new.items;
	uint8_t *const *records = step->found->records.items;
	uint32_t *rows = gf_array_room(&step->listed, step->batch.count, err), count = 0;
	bool wants_new = seen->kind == GF_PRINT_NEW, is_full = groups->map.is_full;

	if (!rows)
		return -1;
	/* A row without a record goes to a partition, and comes here again. */
	for (uint32_t row = 0, end = step->batch.count; row < end; row++) {
		rows[count] = row;
		count += (is_new[row] == wants_new) & (!is_full || records[row]);
	}
	if (!is_full && !step->pass->source)
		return gf_step_print_listed(step, rows, count, err);
	return count ? hold_rows(seen, step, rows, count, err) : 0;
}

int gf_seen_finish(struct gf_seen *seen, struct gf_run *run, struct gf_error *err)
{
	if (gf_reorder_print(&seen->waiting, run, err))
		return -1;
	gf_reorder_free(&seen->waiting);
	return 0;
}

int gf_seen_deliver(struct gf_run *run, struct gf_error *err)
{
	struct gf_output *output = &run->output;
	struct stat status;

	if (gf_output_end_stage(output, err))
		return -1;
	if (run->job->sync && fstat(output->fd, &status) == 0 && S_ISREG(status.st_mode) && fsync(output->fd))
		return gf_fail_errno(err, "%s: cannot sync", output->name);
	return gf_output_finish(output, err);
}
