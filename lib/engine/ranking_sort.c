/* Sorts kept rows: by their first words on the back end, and then each run of equal words by the rest. */
#include "base/pipeline.h"
#include "engine/ranking.h"

enum { INSERTED = 12, SLICES = 1024, DEEPEST = 24, WORTH_A_DEVICE = 1 << 20 };

static void insertion_sort(struct gf_ranked *items, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct gf_ranked item = items[i];
		size_t place = i;

		for (; place > 0 && gf_compare_ranked(item, items[place - 1]) > 0; place--)
			items[place] = items[place - 1];
		items[place] = item;
	}
}

/* `spare` holds half as many. */
static void merge_sort(struct gf_ranked *items, size_t count, struct gf_ranked *spare)
{
	size_t half = count / 2;

	if (count <= INSERTED) {
		insertion_sort(items, count);
		return;
	}
	merge_sort(items, half, spare);
	merge_sort(items + half, count - half, spare);
	memcpy(spare, items, half * sizeof *items);
	for (size_t left = 0, right = half, out = 0; left < half;)
		items[out++] = right < count && gf_compare_ranked(items[right], spare[left]) > 0
		    ? items[right++]
		    : spare[left++];
}

void gf_sort_few(struct gf_ranked *items, size_t count)
{
	struct gf_ranked spare[GF_FEW_ROWS / 2];

	merge_sort(items, count, spare);
}

static size_t run_end(const struct gf_ranked *items, size_t start, size_t count)
{
	size_t end = start + 1;

	while (end < count && items[end].word == items[start].word)
		end++;
	return end;
}

/* Items that are sorted by the word at `depth` of their keys, which is in each item. */
struct level {
	const struct gf_sorter *sorter;
	struct gf_ranked *items;
	size_t count;
	uint32_t depth;
	size_t slice_starts[SLICES + 1]; /* no run crosses one */
	bool has_long_runs[SLICES];      /* that are still to be sorted */
};

/* Whether the keys of a run go on after the word that they share. */
static bool goes_on(const struct level *level, size_t start)
{
	if (level->sorter->one_column)
		return level->items[start].word & 1;
	return ((const struct gf_kept *)level->items[start].item)->word_count > level->depth + 1;
}

static void sort_short_runs(void *context, size_t slice)
{
	struct level *level = context;

	for (size_t start = level->slice_starts[slice], limit = level->slice_starts[slice + 1], end;
	     start < limit; start = end) {
		end = run_end(level->items, start, limit);
		if (end - start == 1 || !goes_on(level, start))
			continue;
		if (end - start > GF_FEW_ROWS) {
			level->has_long_runs[slice] = true;
			continue;
		}
		for (size_t i = start; i < end; i++)
			__builtin_prefetch(level->items[i].item);
		gf_sort_few(level->items + start, end - start);
	}
}

/* Puts each key's word at `depth` in its item. Returns whether they are all the same. */
static bool load_words(struct gf_ranked *items, size_t count, uint32_t depth)
{
	bool same = true;

	for (size_t i = 0; i < count; i++) {
		__builtin_prefetch(items[i + 16 < count ? i + 16 : i].item);
		items[i].word = ((const struct gf_kept *)items[i].item)->words[depth];
		same &= items[i].word == items[0].word;
	}
	return same;
}

static int sort_from(const struct gf_sorter *, struct gf_ranked *, size_t count, uint32_t depth,
    unsigned nesting, struct gf_error *err);

static int sort_long_run(
    const struct level *level, struct gf_ranked *items, size_t count, unsigned nesting, struct gf_error *err)
{
	uint32_t depth = level->depth + 1, length = ((const struct gf_kept *)items->item)->word_count;
	uint64_t word = items->word;
	int failed = 0;

	/* Keys that peel off one at a time would make this quadratic. */
	if (nesting == DEEPEST) {
		struct gf_ranked *spare = gf_bulk_alloc(count / 2, sizeof *spare, err);

		if (spare)
			merge_sort(items, count, spare);
		gf_bulk_free(spare);
		return spare ? 0 : -1;
	}
	while (depth < length && load_words(items, count, depth))
		depth++;
	if (depth < length)
		failed = sort_from(level->sorter, items, count, depth, nesting + 1, err);
	for (size_t i = 0; i < count; i++)
		items[i].word = word;
	return failed;
}

static int sort_long_runs(const struct level *level, size_t slice, unsigned nesting, struct gf_error *err)
{
	for (size_t start = level->slice_starts[slice], limit = level->slice_starts[slice + 1], end;
	     start < limit; start = end) {
		end = run_end(level->items, start, limit);
		if (end - start > GF_FEW_ROWS && goes_on(level, start) &&
		    sort_long_run(level, level->items + start, end - start, nesting, err))
			return -1;
	}
	return 0;
}

static int sort_from(const struct gf_sorter *sorter, struct gf_ranked *items, size_t count, uint32_t depth,
    unsigned nesting, struct gf_error *err)
{
	struct gf_backend *backend = nesting == 0 || count >= WORTH_A_DEVICE ? sorter->backend : sorter->host;
	struct level level = {sorter, items, count, depth, {0}, {0}};
	size_t slices = 0, step = count / SLICES + 8 * (size_t)GF_FEW_ROWS;

	if (backend->sort(backend, items, count, err))
		return -1;
	for (size_t start = 0; start < count; level.slice_starts[++slices] = start)
		start = count - start > step ? run_end(items, start + step - 1, count) : count;
	gf_parallel_for(sorter->threads, slices, sort_short_runs, &level);
	for (size_t slice = 0; slice < slices; slice++)
		if (level.has_long_runs[slice] && sort_long_runs(&level, slice, nesting, err))
			return -1;
	return 0;
}

int gf_sort_rows(const struct gf_sorter *sorter, struct gf_ranked *items, size_t count, struct gf_error *err)
{
	return sort_from(sorter, items, count, 0, 0, err);
}
