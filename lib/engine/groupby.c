#include "engine/groupby.h"

#include "engine/overflow.h"
#include "engine/partials.h"

struct grouping {
	struct gf_groups *groups;
	const struct gf_pass *user;
	struct gf_plan spilled_plan; /* for reading partitions */
	/* Of the rows that have failed, the one that comes first in the input. */
	uint64_t failed_at;
	struct gf_error failure;
};

/* One pass, over the input or over a partition. */
struct level {
	struct grouping *job;
	struct gf_pass pass;
	struct gf_overflow overflow;
	_Atomic bool has_taken_over; /* the keys that the back end kept */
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

static int add_kept_key(const struct level *level, struct gf_kept_key *header, struct gf_error *err)
{
	struct gf_groups *groups = level->job->groups;
	const struct gf_aggregate *aggregate = &groups->aggregate;
	uint8_t *states = (uint8_t *)(header + 1);
	struct gf_text key = gf_record_key(states + level->pass.task.totalling.state_size);
	uint8_t *record =
	    gf_keymap_add(&groups->map, key, (struct gf_text){key.bytes + key.size, header->row_size}, err);

	if (!record || aggregate->adopt)
		return record ? aggregate->adopt(level->job->user->context, record, states, err) : -1;
	return aggregate->merge
	    ? aggregate->merge(level->job->user->context, record - aggregate->state_size, states, err)
	    : 0;
}

static int take_over(struct level *level, bool is_final, struct gf_error *err)
{
	struct gf_groups *groups = level->job->groups;
	struct gf_session *session = level->pass.session;
	/* Keys that are records already, and will never be looked up, stay where they are. */
	bool in_place = is_final && !groups->aggregate.adopt && groups->map.count == 0;
	struct gf_arena arena = {0};
	struct gf_text keys = {0};
	bool failed = session->hand_over && !level->has_taken_over &&
	    gf_needs_keys_back(&level->pass.task.totalling, is_final) &&
	    session->hand_over(session, is_final, &arena, &keys, err);

	for (size_t at = 0; !failed && at < keys.size;) {
		struct gf_kept_key *header = (struct gf_kept_key *)(keys.bytes + at);

		failed = in_place
		    ? gf_keymap_list(&groups->map, (uint8_t *)(header + 1) + groups->aggregate.state_size, err)
		    : add_kept_key(level, header, err);
		at += header->words * sizeof(uint64_t);
	}
	if (in_place)
		gf_arena_adopt(&groups->map.arena, &arena);
	gf_arena_free(&arena);
	level->has_taken_over = !failed;
	return failed ? -1 : 0;
}

static int conclude(void *level, struct gf_error *err)
{
	return take_over(level, true, err);
}

static int work(void *context, struct gf_step *step, struct gf_error *err)
{
	struct level *level = context;
	const struct gf_pass *user = level->job->user;

	bool follows_kept_keys =
	    level->pass.session->hand_over && !step->batch.is_totalled && !level->has_taken_over;

	if (follows_kept_keys && (gf_await_commit(step->ticket) || take_over(level, false, err)))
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

	if (!step->batch.printed && gf_keymap_commit(&job->groups->map, step->found, err))
		return -1;
	return job->user->commit ? job->user->commit(job->user->context, step, err) : 0;
}

static int finish(void *context, struct gf_step *step, struct gf_error *err)
{
	const struct grouping *job = ((struct level *)context)->job;

	return gf_merge_partials(
	    &local_of(context, step)->partials, &job->groups->aggregate, job->user->context, err);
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

	if (!job->groups->aggregate.may_fail_at_row || level->overflow.is_broken || partition_is_unreadable)
		return gf_fail_as(err, &cause);
	if (!job->failed_at || origin < job->failed_at) {
		job->failed_at = origin;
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
	    .wished_chunk = user->wished_chunk,
	    .work = work,
	    .commit = commit,
	    .settle = repeats_commute(level->job) ? settle : NULL,
	    .finish = finish,
	    .close = close_step,
	    .conclude = conclude,
	    .spill = groups->aggregate.emit ? spill : NULL};
}

/* Groups the rows of the input, or else of a partition, and then those of each partition that this leaves. */
static int group_rows(struct grouping *job, struct gf_source *partition, struct gf_error *err)
{
	struct gf_groups *groups = job->groups;
	struct level level = {.job = job};

	level.pass = pass_for(&level, partition);
	gf_overflow_open(&level.overflow, job->user->run, groups->aggregate.reads_only_fields);
	bool failed = read_rows(&level, err);

	if (!failed && groups->spilled && !job->failed_at)
		failed = groups->aggregate.emit(job->user->context, err);
	failed = failed || gf_overflow_finish(&level.overflow, err);
	for (struct gf_source *next; !failed && (next = gf_overflow_next(&level.overflow));)
		failed = gf_keymap_restart(&groups->map, err) || group_rows(job, next, err);
	gf_overflow_free(&level.overflow);
	return failed ? -1 : 0;
}

int gf_group_by(struct gf_groups *groups, const struct gf_pass *pass, struct gf_error *err)
{
	struct grouping job = {.groups = groups, .user = pass};

	gf_plan_for_overflow(&job.spilled_plan, &pass->run->plan, groups->aggregate.reads_only_fields);
	if (group_rows(&job, NULL, err))
		return -1;
	if (groups->spilled) {
		gf_keymap_free(&groups->map);
		gf_trim_heap();
	}
	return job.failed_at ? gf_fail_as(err, &job.failure) : 0;
}

int gf_count_update(void *context, struct gf_step *step, struct gf_update rows, struct gf_error *err)
{
	const uint32_t *weights = step->batch.weights;

	(void)context, (void)err;
	for (uint32_t i = 0; i < rows.count; i++)
		*gf_record_state(rows.records[rows.rows[i]], uint64_t) += weights ? weights[rows.rows[i]] : 1;
	return 0;
}

int gf_count_merge(void *context, void *state, void *partial, struct gf_error *err)
{
	(void)context, (void)err;
	*(uint64_t *)state += *(uint64_t *)partial;
	return 0;
}
