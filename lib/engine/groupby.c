#include "engine/groupby.h"

#include "engine/kept.h"
#include "engine/overflow.h"
#include "engine/partials.h"

struct grouping {
	struct gf_groups *groups;
	const struct gf_pass *user;
	struct gf_plan spilled_plan; /* for reading partitions */
	struct gf_error failure;     /* of the row at the groups' `failed_at` */
};

/* One pass, over the input or over a partition. */
struct level {
	struct grouping *job;
	struct gf_pass pass;
	struct gf_overflow overflow;
	struct gf_kept_keys kept;
	_Atomic bool has_taken_over; /* those */
};

/* Follows the user's memory in a step. */
struct local {
	struct gf_found_keys found;
	struct gf_partials partials;
};

int gf_groups_open(
    struct gf_groups *groups, struct gf_aggregate aggregate, unsigned threads, struct gf_error *err)
{
	groups->aggregate = aggregate;
	return gf_keymap_open(&groups->map, threads, aggregate.state_size, err);
}

static struct local *local_of(const struct level *level, const struct gf_step *step)
{
	return (struct local *)((char *)step->local + level->job->user->local_size);
}

static bool uses_partials(const struct gf_groups *groups)
{
	return !groups->aggregate.update || groups->aggregate.merge;
}

static int start_adding(
    const struct level *level, struct gf_step *step, struct gf_adding *adding, struct gf_error *err)
{
	struct gf_groups *groups = level->job->groups;

	step->found = &local_of(level, step)->found;
	*adding = (struct gf_adding){
	    &groups->map, step->found, step, &step->batch, &groups->aggregate, level->job->user->context};
	return gf_found_keys_reset(step->found, step->batch.count, err);
}

static int add_batch(const struct level *level, struct gf_step *step, struct gf_error *err)
{
	struct gf_groups *groups = level->job->groups;
	struct local *local = local_of(level, step);
	struct gf_adding adding;

	if (start_adding(level, step, &adding, err))
		return -1;
	if (!uses_partials(groups))
		return gf_keymap_add_rows(&adding, NULL, step->batch.count, err);
	if (gf_add_through_partials(&local->partials, &adding, err))
		return -1;
	if (groups->aggregate.update && level->job->user->work)
		gf_restore_records(&local->partials, step->found);
	return 0;
}

static struct gf_pass pass_for(struct level *, struct gf_source *partition);

/* Adds the chunks whose totals a GPU has lost. Their rows have been counted, and any bad ones set aside. */
static int add_again(const struct level *level, struct gf_error *err)
{
	struct level again = {.job = level->job};

	gf_auto_give_up(level->pass.offload.automatic, GF_GPU_FAILED);
	again.pass = pass_for(&again, NULL);
	again.pass.spill = NULL;
	return gf_replay_run(&level->pass.offload.replay, &again.pass, err);
}

/* Gets the map the keys that a GPU has kept, unless it has them. */
static int take_over(struct level *level, bool is_final, struct gf_error *err)
{
	const struct gf_offload *offload = &level->pass.offload;
	struct gf_error cause = {0};

	if (!offload->keeper || level->has_taken_over ||
	    !gf_needs_keys_back(&level->pass.task.totalling, is_final))
		return 0;
	int result = gf_kept_merge(&level->kept, offload->keeper, is_final, &cause);

	if (result > 0 && offload->automatic ? add_again(level, err) : result && gf_fail_as(err, &cause))
		return -1;
	level->has_taken_over = true;
	return 0;
}

static int conclude(void *level, struct gf_error *err)
{
	return take_over(level, true, err);
}

/* A map that takes no more keys could not be given a GPU's. Floors need no map. */
static int stop_keeping(struct level *level, struct gf_error *err)
{
	struct gf_offload *offload = &level->pass.offload;
	struct gf_stats *stats = &level->pass.run->job->stats;

	if (level->pass.task.totalling.keeps_floors)
		return 0;
	offload->keeps_no_more = true;
	if (offload->keeper && !level->has_taken_over && !stats->refusal)
		stats->refusal = GF_HOST_SPILLS;
	return take_over(level, false, err);
}

static bool is_kept_apart(const struct gf_step *step)
{
	return step->batch.is_totalled && !step->pass->task.totalling.keeps_floors;
}

static int work(void *context, struct gf_step *step, struct gf_error *err)
{
	struct level *level = context;
	const struct gf_pass *user = level->job->user;

	step->found = &local_of(level, step)->found;
	if (level->job->groups->is_closed)
		return user->work(user->context, step, err);
	if (is_kept_apart(step))
		return gf_found_keys_reset(step->found, step->batch.count, err)
		    ? -1
		    : gf_kept_add_rows(&level->kept, step, err);
	if (gf_follows_kept(&level->pass.offload, step->number) && !level->has_taken_over &&
	    gf_needs_keys_back(&level->pass.task.totalling, false) &&
	    (gf_await_commit(step->ticket) || take_over(level, false, err)))
		return -1;
	if (add_batch(level, step, err))
		return -1;
	int failed = user->work ? user->work(user->context, step, err) : 0;

	/* A row before the one at fault may prove to be the first failure. */
	if (!level->job->groups->map.is_full || (failed && !step->fault))
		return failed;
	return gf_overflow_add(&level->overflow, step, step->found->records.items, err) ? -1 : failed;
}

static int settle(void *level, struct gf_step *step, struct gf_error *err)
{
	struct gf_adding adding;

	if (start_adding(level, step, &adding, err))
		return -1;
	return gf_settle_in_partials(&local_of(level, step)->partials, &adding, err);
}

/* Whether the order of a key's later rows is of no account. It settles ties between values that are ranked. */
static bool repeats_commute(const struct grouping *job)
{
	const struct gf_plan *plan = &job->user->run->plan;
	const struct gf_aggregate *aggregate = &job->groups->aggregate;

	for (uint32_t i = 0; i < plan->value_count; i++)
		if (plan->columns[gf_first_value(plan) + i].uses & 1 << GF_AS_ORDER)
			return false;
	return aggregate->merge && !aggregate->may_fail_at_row && !job->user->work && !job->user->commit;
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	const struct grouping *job = ((struct level *)context)->job;

	if (!job->groups->is_closed &&
	    (is_kept_apart(step) ? gf_kept_commit(&((struct level *)context)->kept, step, err)
	                         : gf_keymap_commit(&job->groups->map, step->found, err)))
		return -1;
	return job->user->commit ? job->user->commit(job->user->context, step, err) : 0;
}

static int finish(void *context, struct gf_step *step, struct gf_error *err)
{
	const struct grouping *job = ((struct level *)context)->job;

	return gf_merge_partials(&local_of(context, step)->partials, &job->groups->aggregate,
	    job->user->context, &job->groups->map, err);
}

static void close_step(void *context, struct gf_step *step)
{
	const struct grouping *job = ((struct level *)context)->job;
	struct local *local = local_of(context, step);

	gf_found_keys_close(&job->groups->map, &local->found);
	gf_partials_free(&local->partials);
	if (job->user->close)
		job->user->close(job->user->context, step);
}

static int spill(void *context, struct gf_error *err)
{
	struct level *level = context;
	const struct gf_pass *user = level->job->user;
	struct gf_groups *groups = level->job->groups;

	if (stop_keeping(level, err))
		return -1;
	if ((groups->is_closed = groups->aggregate.closes_when_full))
		return 1;
	groups->spilled = true;
	if (user->spill && user->spill(user->context, err))
		return -1;
	if (level->pass.source && !groups->map.is_full)
		gf_overflow_narrow(&level->overflow, level->pass.source);
	groups->map.is_full |= gf_bulk_held() > level->pass.pause_above / 2;
	return groups->map.is_full && !user->spill;
}

/* A row that fails may only be noted, so that the rows spilled before it get their turn. */
static int read_rows(struct level *level, struct gf_error *err)
{
	struct grouping *job = level->job;
	struct gf_pass *pass = &level->pass;
	struct gf_error cause = {0};

	if (gf_pass_run(pass, &cause) == 0)
		return 0;
	bool partition_is_unreadable = pass->source && !pass->failed_at;
	/* An input that cannot be read further fails after all of its rows so far. */
	uint64_t origin = pass->failed_at ? pass->failed_at : UINT64_MAX;

	if (cause.status == GF_STOPPED || !job->groups->aggregate.may_fail_at_row ||
	    level->overflow.is_broken || partition_is_unreadable)
		return gf_fail_as(err, &cause);
	if (!job->groups->failed_at || origin < job->groups->failed_at) {
		job->groups->failed_at = origin;
		job->failure = cause;
	}
	return 0;
}

static struct gf_pass pass_for(struct level *level, struct gf_source *partition)
{
	const struct gf_pass *user = level->job->user;
	const struct gf_groups *groups = level->job->groups;

	return (struct gf_pass){.run = user->run,
	    .task = {.kind = GF_TASK_KEYS,
	        .plan = partition ? &level->job->spilled_plan : NULL,
	        .wants_fields = true,
	        .hasher = groups->map.hasher,
	        .may_skip_hashes = uses_partials(groups),
	        .reduction = groups->aggregate.reduction,
	        .group_limit = user->task.group_limit,
	        .printing = user->task.printing,
	        .totalling = user->task.totalling},
	    .source = partition,
	    .is_uncounted = partition,
	    .context = level,
	    .local_size = user->local_size + sizeof(struct local),
	    .runs_ahead = user->runs_ahead,
	    .wants_places = user->wants_places,
	    .wished_chunk = user->wished_chunk,
	    .work = work,
	    .commit = commit,
	    .settle = repeats_commute(level->job) ? settle : NULL,
	    .finish = finish,
	    .close = close_step,
	    .conclude = conclude,
	    .spill = groups->aggregate.emit || groups->aggregate.closes_when_full ? spill : NULL};
}

/* Groups the rows of the input, or else of a partition, and then those of each partition that this leaves. */
static int group_rows(struct grouping *job, struct gf_source *partition, struct gf_error *err)
{
	struct gf_groups *groups = job->groups;
	struct level level = {
	    .job = job, .kept = {&groups->map, &groups->aggregate, .context = job->user->context}};

	level.pass = pass_for(&level, partition);
	gf_overflow_open(&level.overflow, job->user->run, groups->aggregate.reads_only_fields);
	bool failed = (level.pass.task.totalling.kept_row && !partition && gf_kept_open(&level.kept, err)) ||
	    read_rows(&level, err);

	gf_kept_close(&level.kept);
	if (!failed && groups->spilled && !groups->failed_at)
		failed = groups->aggregate.emit(job->user->context, err);
	failed = failed || gf_overflow_finish(&level.overflow, err);
	for (uint32_t i = 0; !failed && i < GF_PARTITIONS; i++) {
		struct gf_source *next = gf_overflow_rows(&level.overflow, i);

		failed = next && (gf_keymap_restart(&groups->map, err) || group_rows(job, next, err));
	}
	gf_overflow_free(&level.overflow);
	return failed ? -1 : 0;
}

int gf_group_by(struct gf_groups *groups, const struct gf_pass *pass, struct gf_error *err)
{
	struct grouping job = {.groups = groups, .user = pass};

	gf_mark_derived(&pass->run->plan, &pass->run->deriver.derivation);
	gf_plan_for_overflow(&job.spilled_plan, &pass->run->plan, groups->aggregate.reads_only_fields);
	if (group_rows(&job, pass->source, err))
		return -1;
	if (groups->spilled) {
		gf_keymap_free(&groups->map);
		gf_trim_heap();
	}
	return groups->failed_at ? gf_fail_as(err, &job.failure) : 0;
}

int gf_count_update(void *context, struct gf_step *step, struct gf_update rows, struct gf_error *err)
{
	const uint32_t *weights = step->batch.weights;

	(void)context, (void)err;
	for (uint32_t i = 0; i < rows.count; i++)
		*gf_record_state(rows.records[rows.rows[i]], uint64_t) += weights ? weights[rows.rows[i]] : 1;
	return 0;
}

int gf_count_merge(void *context, void *state, void *partial, struct gf_arena *arena, struct gf_error *err)
{
	(void)context, (void)arena, (void)err;
	*(uint64_t *)state += *(uint64_t *)partial;
	return 0;
}
