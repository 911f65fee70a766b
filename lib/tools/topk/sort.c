/* Sorts the rankings: at the end, and whenever memory is short and they go to a sorted run. */
#include "base/prefetch.h"
#include "tools/topk/ranker.h"

enum { GROUPS_AT_ONCE = 1024 };

/* The sorts are stable, so the later row wins a tie if the rows are reversed first. */
static void prepare_ties(const struct gf_store *store, struct gf_ranking *ranking)
{
	for (size_t i = 0; store->ties == GF_TIES_LAST && i < ranking->count / 2; i++) {
		struct gf_ranked item = ranking->items[i];

		ranking->items[i] = ranking->items[ranking->count - 1 - i];
		ranking->items[ranking->count - 1 - i] = item;
	}
}

static void sort_small_rankings(void *context, size_t share)
{
	struct gf_ranker *ranker = context;
	size_t count = gf_ranking_count(ranker);

	for (size_t i = share * GROUPS_AT_ONCE; i < count && i < (share + 1) * GROUPS_AT_ONCE; i++) {
		struct gf_ranking *ranking = gf_ranking_at(ranker, i);

		if (i + GF_LEAD < count)
			__builtin_prefetch(gf_ranking_at(ranker, i + GF_LEAD));
		prepare_ties(ranker->stores, ranking);
		if (ranking->count > 1 && ranking->count <= GF_FEW_ROWS)
			gf_sort_few(ranking->items, ranking->count);
	}
}

static void apply_limit(const struct gf_store *store, struct gf_ranking *ranking)
{
	size_t end = store->limit;

	while (store->ties == GF_TIES_ALL && end < ranking->count &&
	    gf_compare_ranked(ranking->items[end], ranking->items[end - 1]) == 0)
		end++;
	if (end < ranking->count)
		ranking->count = end;
}

int gf_sort_rankings(struct gf_ranker *ranker, struct gf_error *err)
{
	const struct gf_job *job = ranker->run.job;
	struct gf_sorter sorter = {ranker->group_width ? job->host : job->backend, job->host, job->threads,
	    ranker->stores[0].one_column};
	size_t count = gf_ranking_count(ranker);

	gf_parallel_for(
	    job->threads, (count + GROUPS_AT_ONCE - 1) / GROUPS_AT_ONCE, sort_small_rankings, ranker);
	for (size_t i = 0; i < count; i++) {
		struct gf_ranking *ranking = gf_ranking_at(ranker, i);

		if (ranking->count > GF_FEW_ROWS && gf_sort_rows(&sorter, ranking->items, ranking->count, err))
			return -1;
		apply_limit(ranker->stores, ranking);
	}
	return 0;
}

int gf_spill_rankings(void *context, struct gf_error *err)
{
	struct gf_ranker *ranker = context;

	if (gf_sort_rankings(ranker, err))
		return -1;
	for (size_t i = 0, count = gf_ranking_count(ranker); i < count; i++) {
		const struct gf_ranking *ranking = gf_ranking_at(ranker, i);

		if (i + GF_LEAD < count)
			__builtin_prefetch(gf_ranking_at(ranker, i + GF_LEAD)->items);
		if (gf_extsort_put_rows(&ranker->spilled_rows, gf_keymap_first(&ranker->groups.map, i),
		        ranking->items, ranking->count, err))
			return -1;
	}
	gf_empty_rankings(ranker);
	return gf_extsort_end_run(&ranker->spilled_rows, err);
}

void gf_empty_rankings(struct gf_ranker *ranker)
{
	for (unsigned shard = 0; shard < GF_MAX_SHARDS; shard++)
		gf_store_free(&ranker->stores[shard]);
	gf_arena_free(&ranker->last_blocks);
}
