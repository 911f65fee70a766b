#include "tools/topk/ranker.h"

static int make_plan(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_run *run = &ranker->run;
	const struct gf_topk_job *options = ranker->options;

	if (options->groups && gf_run_add_columns(run, &ranker->group_refs, GF_HASHED, false, err))
		return -1;
	ranker->group_width = run->plan.key_count;
	run->plan.null_order = (uint8_t)options->nulls;
	return gf_run_add_columns(
	    run, &ranker->key_refs, options->count ? GF_HASHED : GF_ORDERING, options->ascending, err);
}

static void open_stores(struct gf_ranker *ranker)
{
	const struct gf_topk_job *options = ranker->options;
	uint64_t limit =
	    options->limit > GF_ALL_ROWS - options->offset ? GF_ALL_ROWS : options->limit + options->offset;
	for (struct gf_store *store = ranker->stores; store < ranker->stores + GF_MAX_SHARDS; store++) {
		store->limit = options->limit ? limit : 1;
		store->ties = options->limit ? options->ties : GF_TIES_FIRST;
		store->one_column = ranker->run.plan.order_count <= 1;
	}
}

static int open_input(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_run *run = &ranker->run;

	if (gf_run_open_input(run, err) || make_plan(ranker, err))
		return -1;
	open_stores(ranker);
	return gf_run_choose_dialect(run, run->plan.dialect, err);
}

/* Reads the input a second time if a guess at the cutoff has proved too high. */
static int rank_rows(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_job *job = ranker->run.job;

	ranker->guess.is_due = gf_may_guess(ranker);
	if (ranker->guess.is_due && gf_note_inputs(&job->input, &ranker->inputs, err))
		return -1;
	if (gf_rank_rows(ranker, err))
		return -1;
	if (!ranker->guess.word || ranker->guess.rows_reaching >= ranker->stores[0].limit)
		return 0;
	gf_reader_close(&ranker->run.reader);
	gf_empty_rankings(ranker);
	gf_extsort_free(&ranker->spilled_rows);
	ranker->guess = (struct gf_guess){0};
	ranker->cutoff.count = 0;
	job->stats = (struct gf_stats){0};
	job->progress.done = 0;
	return open_input(ranker, err) || gf_rank_rows(ranker, err)
	    ? -1
	    : gf_check_inputs(&job->input, &ranker->inputs, err);
}

static int rank(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_run *run = &ranker->run;
	const struct gf_topk_job *options = ranker->options;

	run->job->input.in_use[0] = &ranker->key_refs;
	run->job->input.in_use[1] = &ranker->group_refs;
	if (gf_columns_parse(&ranker->key_refs, run->job->keys,
	        GF_TAKES_TYPES | (options->count ? 0 : GF_TAKES_DIRECTIONS), "--key", err) ||
	    gf_columns_parse(&ranker->group_refs, options->groups, GF_TAKES_TYPES, "--group", err))
		return -1;
	if (gf_run_open_output(run, err) || open_input(ranker, err))
		return -1;
	if (options->count ? gf_rank_counts(ranker, err) : rank_rows(ranker, err))
		return -1;
	return gf_print_rankings(ranker, err) ? -1 : gf_run_commit(run, err);
}

int gf_topk(struct gf_job *job, const struct gf_topk_job *options, struct gf_error *err)
{
	struct gf_ranker ranker = {.run.job = job,
	    .options = options,
	    .spilled_rows = {.memory = job->memory, .later_run_first = options->ties == GF_TIES_LAST},
	    .spilled_counts.memory = job->memory,
	    .cutoff_lock = PTHREAD_MUTEX_INITIALIZER};
	int failed = rank(&ranker, err);

	gf_run_close(&ranker.run);
	gf_empty_rankings(&ranker);
	gf_extsort_free(&ranker.spilled_rows);
	gf_extsort_free(&ranker.spilled_counts);
	gf_keymap_free(&ranker.groups.map);
	gf_keymap_free(&ranker.counted.map);
	gf_array_free(&ranker.cutoff);
	gf_array_free(&ranker.inputs);
	gf_columns_free(&ranker.key_refs);
	gf_columns_free(&ranker.group_refs);
	return failed;
}
