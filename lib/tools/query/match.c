/*
 * Probes the table with the input. If the table has partitions, the input is split by the same hash, each pair
 * is a pass of its own, and what they print is put back in input order. No hash leads from an address to its
 * network, so each partition of networks is probed with all of the input (tools/query/narrowest.h).
 */
#include "base/bulk.h"
#include "table/matching.h"
#include "tools/query/narrowest.h"
#include "tools/query/querier.h"

struct matcher {
	struct gf_querier *querier;
	const struct gf_probing *probing;
	struct gf_plan input_plan;      /* for splitting the input */
	struct gf_plan key_plan, plan;  /* for splitting its partitions, and for probing with them */
	bool takes_only_hits;           /* an earlier table has dealt with the misses */
	struct gf_narrowest *narrowest; /* NULL, unless the table is networks */
	struct gf_reorder reorder;
	/* Of the rows that have failed, the one that comes first. */
	uint64_t failed_at;
	struct gf_error failure;
};

/* Follows the probing's memory in a step. */
struct answers {
	struct gf_answers printed;
	uint64_t origin;          /* of the row that is being answered */
	struct gf_buffer lengths; /* for gf_mark_narrowest */
};

static struct answers *answers_of(const struct matcher *job, const struct gf_step *step)
{
	return (struct answers *)((char *)step->local + job->probing->pass.local_size);
}

static inline int note_answer(struct answers *answers, struct gf_step *step, struct gf_error *err)
{
	return gf_note_answer(&answers->printed, answers->origin, &step->line.out, err);
}

int gf_start_spilled_answer(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct answers *answers = answers_of(step->pass->context, step);
	int failed = note_answer(answers, step, err);

	answers->origin = step->origins.items[row];
	return failed;
}

int gf_take_answers(struct gf_step *step, struct gf_error *err)
{
	if (!step->pass->source)
		return gf_write_early(step->pass->run, &step->line, step->ticket, err);
	struct answers *answers = answers_of(step->pass->context, step);

	return note_answer(answers, step, err) ? -1 : gf_write_answers(&answers->printed, &step->line.out, err);
}

/* Takes the rows that this table is not to answer out of the batch. `is_kept` is NULL for all. */
static void keep_rows(const struct matcher *job, struct gf_step *step, const uint8_t *is_kept)
{
	struct gf_batch *batch = &step->batch;
	size_t width = step->pass->task.wants_fields ? gf_column_count(&job->plan) : 0;
	uint32_t kept = 0;

	for (uint32_t row = 0; row < batch->count; row++) {
		if ((is_kept && !is_kept[row]) || (job->takes_only_hits && !batch->values[row]))
			continue;
		for (size_t place = 0; place < width; place++)
			batch->fields[kept * width + place] = batch->fields[row * width + place];
		batch->rows[kept] = batch->rows[row];
		batch->values[kept] = batch->values[row];
		step->origins.items[kept++] = step->origins.items[row];
	}
	batch->count = kept;
	batch->hits = NULL;
	batch->excerpts = NULL;
}

static int answer_partition(struct matcher *job, struct gf_step *step, struct gf_error *err)
{
	struct answers *answers = answers_of(job, step);

	if (job->narrowest && gf_mark_narrowest(job->narrowest, step, &answers->lengths, err))
		return -1;
	if (job->narrowest || job->takes_only_hits)
		keep_rows(job, step, answers->lengths.data);
	return job->probing->pass.work(job->querier, step, err) ? -1 : gf_take_answers(step, err);
}

static int work(void *context, struct gf_step *step, struct gf_error *err)
{
	struct matcher *job = context;
	const struct gf_probing *probing = job->probing;
	int failed =
	    step->pass->source ? answer_partition(job, step, err) : probing->pass.work(job->querier, step, err);

	return job->takes_only_hits ? failed : probing->check(job->querier, step, failed, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct matcher *job = context;
	struct answers *answers = answers_of(job, step);

	if (!job->takes_only_hits && job->probing->pass.commit(job->querier, step, err))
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
	gf_buffer_free(&answers_of(job, step)->lengths);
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
		if (querier->table.spec.mode != GF_MULTIVALUE)
			pass.task.excerpt_size = job->probing->pass.task.excerpt_size;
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

/* So is an unmatched row of a partition. */
static int print_unmatched(struct matcher *job, const struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_reorder *reorder = parts->depth ? &job->reorder : NULL;
	struct gf_error cause = {0};
	uint64_t failed_at = 0;

	if (job->failed_at && job->failed_at <= GF_AFTER_INPUT)
		return 0;
	if (gf_print_unmatched(
	        job->querier, job->probing->print_unmatched, reorder, parts, &failed_at, &cause) == 0)
		return 0;
	if (!failed_at)
		return gf_fail_as(err, &cause);
	note_failure(job, failed_at, &cause);
	return 0;
}

/* `parts` describes the table as it is now. A partition of the input that has no rows is NULL. */
static int match(
    struct matcher *job, const struct gf_partitioned *parts, struct gf_source *partition, struct gf_error *err)
{
	struct gf_querier *querier = job->querier;
	gf_unmatched_printer *print = job->probing->print_unmatched;
	struct gf_pass pass = pass_for(job, NULL);
	bool is_whole = parts->depth == 0;

	if (print && !(querier->matched = gf_bulk_alloc(querier->table.index.entries_end / 16 + 1, 1, err)))
		return -1;
	bool failed =
	    (is_whole ? gf_pass_run(&pass, err) : partition && probe_partition(job, partition, err)) ||
	    (print && print_unmatched(job, parts, err));

	gf_bulk_free(querier->matched);
	querier->matched = NULL;
	if (job->probing->forget)
		job->probing->forget(querier);
	return failed ? -1 : 0;
}

static int match_partition(
    void *context, const struct gf_partitioned *parts, struct gf_source *partition, struct gf_error *err)
{
	struct matcher *job = context;

	job->takes_only_hits = parts->is_slice;
	return match(job, parts, partition, err);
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
	side->partition_count = job->narrowest ? 1 : parts->rows.partition_count;
	if (gf_pass_run(&pass, &cause)) {
		if (partition || side->is_broken)
			return gf_fail_as(err, &cause);
		note_failure(job, pass.failed_at ? pass.failed_at : GF_AFTER_INPUT, &cause);
	}
	return gf_overflow_finish(side, err);
}

static int measure_networks(
    void *context, const struct gf_partitioned *parts, struct gf_source *unused, struct gf_error *err)
{
	struct matcher *job = context;
	struct gf_querier *querier = job->querier;
	struct gf_source *input = gf_overflow_rows(&job->narrowest->input, 0);

	(void)unused;
	if (!input || parts->is_slice || querier->table.counts.keys == 0)
		return 0;
	if (gf_match_stored_prefixes(&querier->matching, &querier->table, err))
		return -1;
	return gf_seek_narrower(job->narrowest, &querier->run, pass_for(job, input).task, err);
}

/* The first table answers the rows that no network has. */
static int match_networks(
    void *context, const struct gf_partitioned *parts, struct gf_source *unused, struct gf_error *err)
{
	struct matcher *job = context;
	struct gf_querier *querier = job->querier;

	(void)unused;
	if (job->takes_only_hits && querier->table.counts.keys == 0)
		return 0;
	bool failed = gf_match_stored_prefixes(&querier->matching, &querier->table, err) ||
	    match(job, parts, gf_overflow_rows(&job->narrowest->input, 0), err);

	job->takes_only_hits = true;
	return failed ? -1 : 0;
}

static int walk_networks(
    struct matcher *job, struct gf_partition_walk walk, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_narrowest narrowest = {.table = walk.table};
	struct gf_partition_walk first = {walk.builder, walk.table, job, .visit = measure_networks};
	struct gf_partition_walk second = {
	    walk.builder, walk.table, job, .visit = match_networks, .is_last = walk.is_last};

	job->narrowest = &narrowest;
	bool failed = split(job, parts, NULL, &narrowest.input, err) ||
	    gf_walk_partitions(&first, parts, err) || gf_walk_partitions(&second, parts, err);

	gf_narrowest_free(&narrowest);
	job->narrowest = NULL;
	return failed ? -1 : 0;
}

int gf_match_input(struct gf_querier *querier, const struct gf_probing *probing, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	struct gf_partitioned *parts = &querier->first.parts;
	struct matcher job = {querier, probing, .input_plan = probing->key_plan};
	/* The paths of --columns may have to be sought in another walk. */
	struct gf_partition_walk walk = {querier->first.builder, &querier->table, &job, split, match_partition,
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
	bool failed = (parts->has_networks ? walk_networks(&job, walk, parts, err)
	                                   : gf_walk_partitions(&walk, parts, err)) ||
	    (job.failed_at && gf_fail_as(err, &job.failure)) || gf_run_check_guards(run, err) ||
	    gf_reorder_print(&job.reorder, run, err);

	gf_reorder_free(&job.reorder);
	return failed ? -1 : 0;
}
