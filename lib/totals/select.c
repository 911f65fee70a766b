#include "totals/select.h"

#include <stdatomic.h>

#include "base/partition.h"
#include "base/pipeline.h"
#include "row/hash.h"

enum { FEW_WORDS = 16 << 10, BIN_BITS = 11, BINS = 1 << BIN_BITS, RANGES_AT_ONCE = 8, SEGMENTS_AT_ONCE = 16 };

/* The `count` words from `low` to `high`. The least of them has the rank `below`. */
struct range {
	uint64_t low, high, below, count;
	struct gf_ranked_word *wanted, *wanted_end;
};

struct histogram {
	uint64_t least, most, bins[BINS];
};

/* What one thread has seen in a pass. */
struct tally {
	struct gf_u64s loaded, inside;
	struct histogram histograms[RANGES_AT_ONCE];
	bool is_started;
};

struct gf_narrowing {
	struct GF_ARRAY(struct range) waiting;
	struct range ranges[RANGES_AT_ONCE]; /* of this pass */
	size_t range_count;
	struct tally total;
	/* The words of the ranges that have few. */
	struct gf_u64s gathered[RANGES_AT_ONCE];
	_Atomic size_t gathered_counts[RANGES_AT_ONCE];
};

/* The middle one of three, which are chosen by a hash of the address that no input can foresee. */
static uint64_t choose_pivot(const uint64_t *words, size_t count)
{
	uint64_t hash = gf_fold((uintptr_t)words ^ GF_HASH_A, count ^ GF_HASH_B);
	uint64_t a = words[gf_scale(hash, count)], b = words[gf_scale(hash << 20, count)],
	         c = words[gf_scale(hash << 40, count)];

	return gf_max(gf_min(a, b), gf_min(gf_max(a, b), c));
}

static struct gf_ranked_word *first_from(const struct range *range, uint64_t rank)
{
	struct gf_ranked_word *wanted = range->wanted;

	while (wanted < range->wanted_end && wanted->rank < rank)
		wanted++;
	return wanted;
}

static void settle(struct gf_ranked_word *wanted, const struct gf_ranked_word *end, uint64_t word)
{
	for (; wanted < end; wanted++)
		wanted->word = word;
}

/* Words that equal the pivot are split off only once it is the least, which saves a pass for each other pivot.
 */
static void quickselect(uint64_t *words, struct range range)
{
	while (range.wanted < range.wanted_end) {
		uint64_t pivot = choose_pivot(words, range.count);
		size_t less = pivot ? gf_partition_words(words, range.count, pivot - 1, GF_UP_TO_PIVOT) : 0;
		size_t front = less ? less : gf_partition_words(words, range.count, pivot, GF_UP_TO_PIVOT);
		struct gf_ranked_word *later = first_from(&range, range.below + front);

		if (less && later == range.wanted_end) {
			range.count = less;
			continue;
		}
		if (less)
			quickselect(words, (struct range){0, 0, range.below, less, range.wanted, later});
		else
			settle(range.wanted, later, pivot);
		words += front;
		range = (struct range){0, 0, range.below + front, range.count - front, later, range.wanted_end};
	}
}

static int note_segment(void *context, struct gf_segment segment, struct gf_error *err)
{
	struct gf_selector *selector = context;

	if (segment.words)
		__builtin_prefetch(segment.words + segment.count - 1);
	selector->count += segment.count;
	return gf_array_push(&selector->segments, segment, err);
}

int gf_selector_start(struct gf_selector *selector, const struct gf_value_list *list,
    const struct gf_value_file *file, struct gf_error *err)
{
	selector->file = file;
	selector->sorted = gf_sorted_words(list);
	selector->count = selector->segments.count = 0;
	return gf_list_walk(list, file, false, note_segment, selector, err);
}

static int select_among_few(struct gf_selector *selector, struct range all, struct gf_error *err)
{
	selector->gathered.count = 0;
	for (size_t i = 0; i < selector->segments.count; i++) {
		struct gf_segment segment = selector->segments.items[i];
		const uint64_t *words = gf_segment_words(selector->file, segment, &selector->loaded, err);

		if (!words || gf_array_append(&selector->gathered, words, segment.count, err))
			return -1;
	}
	quickselect(selector->gathered.items, all);
	return 0;
}

/* A bin has 2 to this power of the range's words. */
static int bin_shift(const struct range *range)
{
	return 64 - __builtin_clzll((range->high - range->low) | (BINS - 1)) - BIN_BITS;
}

static size_t copy_inside(uint64_t *out, const struct range *range, const uint64_t *words, size_t count)
{
	uint64_t low = range->low, width = range->high - low;
	size_t inside = 0;

	for (size_t i = 0; i < count; i++) {
		out[inside] = words[i];
		inside += words[i] - low <= width;
	}
	return inside;
}

static void add_to_bins(
    struct histogram *histogram, const struct range *range, const uint64_t *words, size_t count)
{
	uint64_t low = range->low, least = histogram->least, most = histogram->most;
	int shift = bin_shift(range);

	for (size_t i = 0; i < count; i++) {
		least = gf_min(least, words[i]);
		most = gf_max(most, words[i]);
		histogram->bins[(words[i] - low) >> shift]++;
	}
	histogram->least = least;
	histogram->most = most;
}

static void start_tally(const struct gf_narrowing *job, struct tally *tally)
{
	for (size_t i = 0; i < job->range_count; i++)
		if (job->ranges[i].count > FEW_WORDS)
			tally->histograms[i] = (struct histogram){.least = UINT64_MAX};
	tally->is_started = true;
}

static int tally_segments(
    const struct gf_selector *selector, struct tally *tally, size_t first, size_t end, struct gf_error *err)
{
	struct gf_narrowing *job = selector->narrowing;
	uint64_t *inside = gf_array_room(&tally->inside, GF_LARGEST_SEGMENT, err);

	for (; inside && first < end; first++) {
		struct gf_segment segment = selector->segments.items[first];
		const uint64_t *words = gf_segment_words(selector->file, segment, &tally->loaded, err);

		if (!words)
			return -1;
		for (size_t i = 0; i < job->range_count; i++) {
			size_t count = copy_inside(inside, &job->ranges[i], words, segment.count);

			if (job->ranges[i].count > FEW_WORDS)
				add_to_bins(&tally->histograms[i], &job->ranges[i], inside, count);
			else if (count)
				memcpy(
				    job->gathered[i].items + atomic_fetch_add(&job->gathered_counts[i], count),
				    inside, count * sizeof *inside);
		}
	}
	return inside ? 0 : -1;
}

static int tally_share(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct gf_selector *selector = context;
	struct tally *tally = state;
	size_t first = ticket->number * SEGMENTS_AT_ONCE;

	if (!tally->is_started)
		start_tally(selector->narrowing, tally);
	return tally_segments(
	    selector, tally, first, gf_min(first + SEGMENTS_AT_ONCE, selector->segments.count), err);
}

static int merge_tally(void *selector, void *state, struct gf_error *err)
{
	struct gf_narrowing *job = ((struct gf_selector *)selector)->narrowing;
	const struct tally *tally = state;

	(void)err;
	for (size_t i = 0; tally->is_started && i < job->range_count; i++) {
		struct histogram *total = &job->total.histograms[i];

		total->least = gf_min(total->least, tally->histograms[i].least);
		total->most = gf_max(total->most, tally->histograms[i].most);
		for (size_t bin = 0; bin < BINS; bin++)
			total->bins[bin] += tally->histograms[i].bins[bin];
	}
	return 0;
}

static void close_tally(void *selector, void *state)
{
	struct tally *tally = state;

	(void)selector;
	gf_array_free(&tally->loaded);
	gf_array_free(&tally->inside);
}

static bool may_leave(void *selector, void *tally)
{
	(void)selector, (void)tally;
	return true;
}

static int run_pass(struct gf_selector *selector, unsigned threads, struct gf_error *err)
{
	struct gf_narrowing *job = selector->narrowing;
	struct gf_pipeline shares = {.context = selector,
	    .state_size = sizeof(struct tally),
	    .threads = threads,
	    .count = (selector->segments.count + SEGMENTS_AT_ONCE - 1) / SEGMENTS_AT_ONCE,
	    .work = tally_share,
	    .may_leave = may_leave,
	    .finish = merge_tally,
	    .close = close_tally};

	for (job->range_count = 0; job->range_count < RANGES_AT_ONCE && job->waiting.count;
	     job->range_count++) {
		size_t i = job->range_count;

		job->ranges[i] = job->waiting.items[--job->waiting.count];
		job->gathered_counts[i] = 0;
		if (job->ranges[i].count <= FEW_WORDS &&
		    !gf_array_room(&job->gathered[i], job->ranges[i].count, err))
			return -1;
	}
	start_tally(job, &job->total);
	return threads > 1 ? gf_pipeline_run(&shares, err)
	                   : tally_segments(selector, &job->total, 0, selector->segments.count, err);
}

/* Each bin that has a wanted rank becomes a range, unless it has room for only one word. */
static int split_range(
    struct gf_narrowing *job, struct range range, const struct histogram *histogram, struct gf_error *err)
{
	int shift = bin_shift(&range);

	for (uint64_t bin = 0; range.wanted < range.wanted_end; range.below += histogram->bins[bin++]) {
		uint64_t low = range.low + (bin << shift), count = histogram->bins[bin];
		uint64_t high = low + gf_min(((uint64_t)1 << shift) - 1, histogram->most - low);
		struct range part = {gf_max(low, histogram->least), high, range.below, count, range.wanted,
		    first_from(&range, range.below + count)};

		if (part.low == part.high)
			settle(part.wanted, part.wanted_end, part.low);
		else if (part.wanted < part.wanted_end && gf_array_push(&job->waiting, part, err))
			return -1;
		range.wanted = part.wanted_end;
	}
	return 0;
}

int gf_select(struct gf_selector *selector, unsigned threads, struct gf_ranked_word *wanted, size_t count,
    struct gf_error *err)
{
	struct range all = {0, UINT64_MAX, 0, selector->count, wanted, wanted + count};

	if (selector->sorted) {
		for (size_t i = 0; i < count; i++)
			wanted[i].word = selector->sorted[wanted[i].rank];
		return 0;
	}
	if (all.count <= FEW_WORDS)
		return select_among_few(selector, all, err);
	if (!selector->narrowing && !(selector->narrowing = gf_alloc(1, sizeof *selector->narrowing, err)))
		return -1;
	struct gf_narrowing *job = selector->narrowing;

	if (gf_array_push(&job->waiting, all, err))
		return -1;
	while (job->waiting.count) {
		if (run_pass(selector, threads, err))
			return -1;
		for (size_t i = 0; i < job->range_count; i++)
			if (job->ranges[i].count <= FEW_WORDS)
				quickselect(job->gathered[i].items, job->ranges[i]);
			else if (split_range(job, job->ranges[i], &job->total.histograms[i], err))
				return -1;
	}
	return 0;
}

int gf_count_below(struct gf_selector *selector, uint64_t word, uint64_t *count, struct gf_error *err)
{
	*count = 0;
	for (size_t i = 0; i < selector->segments.count; i++) {
		struct gf_segment segment = selector->segments.items[i];
		const uint64_t *words = gf_segment_words(selector->file, segment, &selector->loaded, err);

		if (!words)
			return -1;
		for (size_t j = 0; j < segment.count; j++)
			*count += words[j] < word;
	}
	return 0;
}

void gf_selector_free(struct gf_selector *selector)
{
	struct gf_narrowing *job = selector->narrowing;

	if (job) {
		for (size_t i = 0; i < RANGES_AT_ONCE; i++)
			gf_array_free(&job->gathered[i]);
		gf_array_free(&job->waiting);
		close_tally(NULL, &job->total);
	}
	free(job);
	gf_array_free(&selector->segments);
	gf_array_free(&selector->gathered);
	gf_array_free(&selector->loaded);
}
