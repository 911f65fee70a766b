/*
 * Ranks keys where they lie in the group-by, when most of them are to be printed. Only a word and an address
 * are sorted for each, and their results are made as they are printed, on all threads.
 */
#include "base/prefetch.h"
#include "tools/topk/ranker.h"
#include "totals/key_fields.h"

enum { KEYS_AT_ONCE = 1 << 14 };

struct listing {
	const struct gf_ranker *ranker;
	struct gf_ranked *records;
	_Atomic bool needs_results; /* some key's word does not settle its place */
};

static bool suits(const struct gf_ranker *ranker)
{
	size_t count = ranker->keys.map.count;

	/* A binary sum may not fit, which must be known before a line is printed. */
	return count && !ranker->group_width && !ranker->order.exists && !ranker->totals.needs_completing &&
	    !ranker->totals.is_binary && ranker->stores[0].limit >= GF_MANY_ROWS &&
	    gf_bulk_held() + 2 * count * sizeof(struct gf_ranked) <= ranker->run.job->memory;
}

static int list_some(void *context, void *results, struct gf_ticket *ticket, struct gf_error *err)
{
	struct listing *job = context;
	const struct gf_totals *totals = &job->ranker->totals;
	const struct gf_keymap *map = &job->ranker->keys.map;
	struct gf_buffer *text = results;
	size_t first = ticket->number * KEYS_AT_ONCE, end = gf_min(first + KEYS_AT_ONCE, map->count);
	/* The sort is stable. */
	bool reverses = job->ranker->stores[0].ties == GF_TIES_LAST, needs_results = job->needs_results;

	for (size_t i = first; i < end && !needs_results; i++) {
		struct gf_span field;
		uint64_t word;

		GF_EACH_AHEAD (ahead, i, end)
			__builtin_prefetch(map->records[ahead] - totals->list.items->distance);
		if (!gf_quick_rank_word(totals, map->records[i], &word)) {
			text->size = 0;
			if (gf_append_results(totals, map->records[i], text, err))
				return -1;
			needs_results = !gf_rank_word(totals, text->data, &field, &word) &&
			    totals->options.nulls == GF_NULLS_DROP;
		}
		needs_results |= !gf_prefix_is_whole(&totals->ranking, word);
		job->records[reverses ? map->count - 1 - i : i] = (struct gf_ranked){word, map->records[i]};
	}
	if (needs_results)
		job->needs_results = true;
	return 0;
}

static void free_results(void *context, void *results)
{
	(void)context;
	gf_buffer_free(results);
}

int gf_rank_in_place(struct gf_ranker *ranker, struct gf_error *err)
{
	const struct gf_store *store = ranker->stores;
	struct gf_backend *backend = ranker->run.job->backend;
	size_t count = ranker->keys.map.count, end = gf_min(count, store->limit);
	struct listing job = {.ranker = ranker};
	struct gf_pipeline listing = {&job, sizeof(struct gf_buffer), ranker->run.job->threads,
	    (count + KEYS_AT_ONCE - 1) / KEYS_AT_ONCE, .work = list_some, .close = free_results};

	if (!suits(ranker))
		return 0;
	if (!(job.records = ranker->records = gf_bulk_alloc(count, sizeof *job.records, err)) ||
	    gf_pipeline_run(&listing, err))
		return -1;
	if (job.needs_results) {
		gf_bulk_free(ranker->records);
		ranker->records = NULL;
		return 0;
	}
	gf_keymap_unlist(&ranker->keys.map);
	if (backend->sort(backend, job.records, count, err))
		return -1;
	while (store->ties == GF_TIES_ALL && end < count && job.records[end].word == job.records[end - 1].word)
		end++;
	ranker->single = (struct gf_ranking){.items = job.records, .count = end};
	return 0;
}

int gf_finish_records(const struct gf_ranker *ranker, struct gf_ranked *rows, size_t count,
    struct gf_buffer *kept, struct gf_error *err)
{
	size_t state_size = ranker->totals.state_size;

	kept->size = 0;
	for (size_t i = 0; i < count; i++) {
		const uint8_t *record = rows[i].item;
		size_t start = kept->size;

		GF_EACH_AHEAD (ahead, i, count) {
			__builtin_prefetch((const uint8_t *)rows[ahead].item - state_size);
			__builtin_prefetch((const uint8_t *)rows[ahead].item + 47);
		}
		if (gf_buffer_reserve(kept, sizeof(struct gf_kept), err))
			return -1;
		kept->size += sizeof(struct gf_kept);
		if (gf_finish_key(ranker, record, kept, err))
			return -1;
		struct gf_kept *head = (struct gf_kept *)(kept->data + start);

		*head = (struct gf_kept){
		    .size = (uint32_t)(kept->size - start - sizeof *head), .line_end = gf_key_line_end(record)};
		if (gf_buffer_reserve(kept, sizeof(uint64_t), err))
			return -1;
		kept->size += -kept->size % sizeof(uint64_t);
	}
	gf_point_at_packed(rows, count, kept->data);
	return 0;
}
