#include "engine/run.h"

#include <inttypes.h>
#include <stdio.h>

static unsigned row_output_flags(const struct gf_job *job)
{
	return GF_OUTPUT_CODEC_BY_NAME | (job->sync ? GF_OUTPUT_SYNC : 0);
}

int gf_run_open_output(struct gf_run *run, struct gf_error *err)
{
	return gf_output_open(&run->output, run->job->output, row_output_flags(run->job), err);
}

int gf_run_open_input(struct gf_run *run, struct gf_error *err)
{
	struct gf_job *job = run->job;

	if (job->rejects && !run->rejects.name &&
	    gf_output_open(&run->rejects, job->rejects, row_output_flags(job), err))
		return -1;
	if (gf_reader_open(&run->reader, &job->input, NULL, &job->progress, err))
		return -1;
	gf_plan_start(&run->plan, &run->reader.input, &run->reader.schema, &job->spelling);
	return 0;
}

int gf_run_add_columns(
    struct gf_run *run, const struct gf_columns *list, enum gf_role role, bool ascending, struct gf_error *err)
{
	return gf_plan_add_list(&run->plan, &run->reader.schema, run->reader.where, list, role, ascending, err);
}

int gf_run_choose_dialect(struct gf_run *run, struct gf_dialect from, struct gf_error *err)
{
	run->to = run->job->to_delimiter ? gf_dialect_to(run->job->to_delimiter, from) : from;
	return run->output.name ? gf_check_terminal(run->to, run->output.fd, err) : 0;
}

bool gf_run_copies_rows(const struct gf_run *run)
{
	return gf_dialect_passes(run->plan.dialect, run->to);
}

int gf_run_put_header(struct gf_run *run, struct gf_header *header, enum gf_line_end end, struct gf_error *err)
{
	return gf_line_finish(&header->line, end, err) ? -1
	                                               : gf_output_put(&run->output, &header->line.out, err);
}

int gf_run_commit(struct gf_run *run, struct gf_error *err)
{
	const struct gf_job *job = run->job;
	char message[PATH_MAX + 64];

	if (gf_output_finish(&run->output, err) || gf_output_commit(&run->rejects, err) ||
	    gf_output_commit(&run->output, err))
		return -1;
	if (job->stats.bad) {
		snprintf(message, sizeof message, "skipped %" PRIu64 " bad row%s%s%s", job->stats.bad,
		    job->stats.bad == 1 ? "" : "s", job->rejects ? "; see " : "",
		    job->rejects ? job->rejects : "");
		job->warn(message);
	}
	return 0;
}

void gf_run_close(struct gf_run *run)
{
	gf_reader_close(&run->reader);
	gf_output_discard(&run->output);
	gf_output_discard(&run->rejects);
}
