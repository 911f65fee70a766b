/*
 * Probes the table with the input. If the table has partitions, the input is split by the same hash, each pair
 * is a pass of its own, and what they print is put back in input order.
 */
#include "base/bulk.h"
#include "base/prefetch.h"
#include "table/matching.h"
#include "tools/query/querier.h"

struct matcher {
	struct gf_querier *querier;
	const struct gf_probing *probing;
	struct gf_plan input_plan;     /* for splitting the input */
	struct gf_plan key_plan, plan; /* for splitting its partitions, and for probing with them */
	bool is_slice;                 /* of the table at work: an earlier one has dealt with the misses */
	struct gf_reorder reorder;
	/* Of the input's rows that have failed, the one that comes first. */
	uint64_t failed_at;
	struct gf_error failure;
};

/* Follows the probing's memory in a step. */
struct answers {
	struct gf_answers printed;
	uint64_t origin; /* of the row that is being answered */
};

static struct answers *answers_of(const struct matcher *job, const struct gf_step *step)
{
	return (struct answers *)((char *)step->local + job->probing->pass.local_size);
}

static inline int note_answer(struct answers *answers, struct gf_step *step, struct gf_error *err)
{
	return gf_note_answer(&answers->printed, answers->origin, &step->line.out, err);
}

int gf_take_answers(struct gf_step *step, struct gf_error *err)
{
	if (!step->pass->source)
		return gf_write_early(step->pass->run, &step->line, step->ticket, err);
	struct answers *answers = answers_of(step->pass->context, step);

	return note_answer(answers, step, err) ? -1 : gf_write_answers(&answers->printed, &step->line.out, err);
}

/* Gives the work one row at a time, so that it is known what was printed for each. */
static int answer_rows(struct matcher *job, struct gf_step *step, struct gf_error *err)
{
	const struct gf_batch all = step->batch;
	struct answers *answers = answers_of(job, step);
	unsigned wanted = job->is_slice ? GF_HITS : job->probing->printed;
	size_t width = gf_column_count(&job->plan);
	int failed = 0;

	step->batch.count = 1;
	for (uint32_t row = 0, first = 0; !failed && row < all.count; row++) {
		/* Fields are copied 64 bytes at a time, which reads past the entry. */
		GF_EACH_AHEAD (ahead, row, all.count) {
			gf_prefetch_line(job->querier->table.index.file + all.values[ahead]);
			__builtin_prefetch(job->querier->table.index.file + all.values[ahead] + 128);
		}
		if (!(wanted >> (all.values[row] == 0) & 1))
			continue;
		step->batch.rows = all.rows + row;
		step->batch.values = all.values + row;
		step->batch.fields = all.fields + row * width;
		step->batch.hits = &first;
		step->batch.hit_count = all.values[row] != 0;
		answers->origin = step->origins.items[row];
		failed = job->probing->pass.work(job->querier, step, err) || note_answer(answers, step, err);
	}
	step->batch = all;
	step->faulty_origin = answers->origin;
	return failed ? -1 : gf_write_answers(&answers->printed, &step->line.out, err);
}

static int work(void *context, struct gf_step *step, struct gf_error *err)
{
	struct matcher *job = context;
	const struct gf_probing *probing = job->probing;
	int failed =
	    step->pass->source ? answer_rows(job, step, err) : probing->pass.work(job->querier, step, err);

	return job->is_slice ? failed : probing->check(job->querier, step, failed, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct matcher *job = context;
	struct answers *answers = answers_of(job, step);

	if (!job->is_slice && job->probing->pass.commit(job->querier, step, err))
		return -1;
	/* Such a pass counts nothing, since the one that split the input has counted its rows. */
	if (step->pass->source)
		step->pass->run->job->stats.rows_out += step->rows_out;
	return gf_reorder_take(&job->reorder, &answers->printed, err);
}

static void close_step(void *context, struct gf_step *step)
{
	const struct matcher *job = context;

	gf_answers_free(&answers_of(job, step)->printed);
	job->probing->pass.close(job->querier, step);
}

static struct gf_pass pass_for(struct matcher *job, struct gf_source *partition)
{
	struct gf_querier *querier = job->querier;
	struct gf_pass pass = job->probing->pass;

	pass.context = job;
	pass.local_size += sizeof(struct answers);
	pass.work = work;
	pass.commit = commit;
	pass.close = close_step;
	if (partition) {
		pass.task = gf_probe_task(&querier->table, &job->plan);
		pass.task.wants_fields = job->probing->pass.task.wants_fields;
		pass.source = partition;
		pass.is_uncounted = true;
	}
	pass.task.matching = querier->matching;
	if (querier->drops_empty_keys)
		pass.task.matching.empty_limit = gf_empty_limit(&querier->table, &querier->run.plan);
	return pass;
}

static void note_failure(struct matcher *job, uint64_t origin, const struct gf_error *cause)
{
	if (job->failed_at && job->failed_at <= origin)
		return;
	job->failed_at = origin;
	job->failure = *cause;
}

/* A row that fails is only noted, since another partition may have an earlier one. */
static int probe_partition(struct matcher *job, struct gf_source *partition, struct gf_error *err)
{
	struct gf_pass pass = pass_for(job, partition);
	struct gf_error cause = {0};

	if (gf_pass_run(&pass, &cause) == 0)
		return 0;
	if (!pass.failed_at)
		return gf_fail_as(err, &cause);
	note_failure(job, pass.failed_at, &cause);
	return 0;
}

/* `parts` describes the table as it is now. A partition of the input that has no rows is NULL. */
static int match(
    void *context, const struct gf_partitioned *parts, struct gf_source *partition, struct gf_error *err)
{
	struct matcher *job = context;
	struct gf_querier *querier = job->querier;
	gf_unmatched_printer *print = job->probing->print_unmatched;
	struct gf_pass pass = pass_for(job, NULL);
	bool is_whole = parts->depth == 0;

	if (print && !(querier->matched = gf_bulk_alloc(querier->table.index.entries_end / 16 + 1, 1, err)))
		return -1;
	job->is_slice = parts->is_slice;
	bool failed =
	    (is_whole ? gf_pass_run(&pass, err) : partition && probe_partition(job, partition, err)) ||
	    (print && !job->failed_at &&
	        gf_print_unmatched(querier, print, is_whole ? NULL : &job->reorder, parts, err));

	gf_bulk_free(querier->matched);
	querier->matched = NULL;
	if (job->probing->forget)
		job->probing->forget(querier);
	return failed ? -1 : 0;
}

struct splitting {
	struct gf_querier *querier;
	const struct gf_partitioned *parts;
	struct gf_overflow *side;
};

static int spill_rows(void *context, struct gf_step *step, struct gf_error *err)
{
	struct splitting *input = context;

	if (gf_partition_rows(input->parts, input->side, step, err))
		return -1;
	if (!step->pass->source)
		gf_note_early_rows(input->querier, step);
	return 0;
}

/* A failure of the input is only noted too. One that is no row's comes after all rows so far. */
static int split(void *context, const struct gf_partitioned *parts, struct gf_source *partition,
    struct gf_overflow *side, struct gf_error *err)
{
	struct matcher *job = context;
	struct gf_run *run = &job->querier->run;
	struct gf_pass pass = {.run = run,
	    .task = {.kind = GF_TASK_KEYS, .plan = &job->key_plan, .may_skip_hashes = true},
	    .source = partition,
	    .is_uncounted = partition,
	    .defers_guards = true,
	    .context = &(struct splitting){job->querier, parts, side},
	    .work = spill_rows};
	struct gf_error cause = {0};

	if (!partition) {
		pass.task.plan = &job->input_plan;
		pass.task.filter = gf_run_filter(run);
	}
	gf_overflow_open(side, run, false);
	if (gf_pass_run(&pass, &cause)) {
		if (partition || side->is_broken)
			return gf_fail_as(err, &cause);
		note_failure(job, pass.failed_at ? pass.failed_at : UINT64_MAX, &cause);
	}
	return gf_overflow_finish(side, err);
}

int gf_match_input(struct gf_querier *querier, const struct gf_probing *probing, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	struct gf_partitioned *parts = &querier->first.parts;
	struct matcher job = {querier, probing, .input_plan = probing->key_plan};
	/* The paths of --columns may have to be sought in another walk. */
	struct gf_partition_walk walk = {querier->first.builder, &querier->table, &job, split, match,
	    .needs_rows = !probing->print_unmatched, .is_last = run->projection.paths.name_spans.count == 0};

	if (!gf_has_partitions(parts))
		return match(&job, parts, NULL, err);
	/* A row takes its derived fields with it, so it needs them all from the start. */
	gf_mark_derived(&run->plan, &run->deriver.derivation);
	if (run->plan.has_derived)
		job.input_plan = run->plan;
	/* No row may pass the split and then be bad, since its partition has an origin for each. */
	job.input_plan.min_width = run->plan.min_width;
	gf_plan_for_overflow(&job.key_plan, &job.input_plan, false);
	gf_plan_for_overflow(&job.plan, &run->plan, false);
	bool failed = gf_walk_partitions(&walk, parts, err) ||
	    (job.failed_at && gf_fail_as(err, &job.failure)) || gf_run_check_guards(run, err) ||
	    gf_reorder_print(&job.reorder, run, err);

	gf_reorder_free(&job.reorder);
	return failed ? -1 : 0;
}
