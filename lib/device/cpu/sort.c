/* A stable radix sort from the top. Each pass spreads its own range of words over the bins. */
#include "base/bulk.h"
#include "base/pipeline.h"
#include "device/cpu/scatter.h"
#include "device/cpu/worker.h"

enum { FEW = 16, BIN_BITS = 10, BINS = 1 << BIN_BITS, WORTH_THREADS = 1 << 16, SLICES = 64 };

/* Pairs that lie in one array, with as much room in another. */
struct range {
	struct gf_pair *pairs, *spare;
	size_t count;
	bool ends_in_spare;
};

static struct range part_of(struct range whole, size_t start, size_t end)
{
	return (struct range){whole.spare + start, whole.pairs + start, end - start, !whole.ends_in_spare};
}

struct extremes {
	uint64_t least, most;
};

static struct extremes extremes_of(const struct gf_pair *pairs, size_t count)
{
	struct extremes found = {UINT64_MAX, 0};

	for (size_t i = 0; i < count; i++)
		found =
		    (struct extremes){gf_min(found.least, pairs[i].word), gf_max(found.most, pairs[i].word)};
	return found;
}

/* Returns false if all the words are equal. */
static bool choose_bins(struct extremes words, size_t pairs, struct gf_binning *bins)
{
	uint32_t count = BINS;

	if (words.least >= words.most)
		return false;
	while (count > pairs)
		count /= 2;
	*bins = (struct gf_binning){.flip = UINT64_MAX,
	    .base = ~words.most,
	    .shift_up = (unsigned)__builtin_clzll(words.most - words.least),
	    .factor = count,
	    .count = count};
	return true;
}

/* Linear when the pairs are already in order. */
static inline void insertion_sort(struct range range)
{
	struct gf_pair *out = range.ends_in_spare ? range.spare : range.pairs;

	for (size_t i = 0; i < range.count; i++) {
		struct gf_pair pair = range.pairs[i];
		size_t place = i;

		for (; place > 0 && out[place - 1].word < pair.word; place--)
			out[place] = out[place - 1];
		out[place] = pair;
	}
}

static void sort_alone(struct range range)
{
	struct gf_binning bins;
	size_t ends[BINS];

	if (range.count <= FEW || !choose_bins(extremes_of(range.pairs, range.count), range.count, &bins)) {
		insertion_sort(range);
		return;
	}
	memset(ends, 0, bins.count * sizeof *ends);
	for (size_t i = 0; i < range.count; i++)
		ends[gf_bin_of(bins, range.pairs[i].word)]++;
	for (size_t bin = 0, next = 0; bin < bins.count; bin++) {
		next += ends[bin];
		ends[bin] = next - ends[bin];
	}
	for (size_t i = 0; i < range.count; i++)
		range.spare[ends[gf_bin_of(bins, range.pairs[i].word)]++] = range.pairs[i];
	size_t done = 0;

	/* No pair moves out of its bin, so the small bins between two large ones take one insertion sort. */
	for (size_t bin = 0, start = 0; bin < bins.count; start = ends[bin++]) {
		if (ends[bin] - start <= FEW)
			continue;
		insertion_sort(part_of(range, done, start));
		sort_alone(part_of(range, start, done = ends[bin]));
	}
	insertion_sort(part_of(range, done, range.count));
}

struct scattered {
	struct range whole;
	struct extremes extremes[SLICES];
	size_t starts[BINS + 1];
	size_t large; /* a bin with more pairs than this gets all the threads */
};

static void survey_slice(void *context, size_t slice)
{
	struct scattered *job = context;
	size_t start = job->whole.count * slice / SLICES, end = job->whole.count * (slice + 1) / SLICES;

	job->extremes[slice] = extremes_of(job->whole.pairs + start, end - start);
}

static struct extremes find_extremes(struct scattered *job, unsigned threads)
{
	struct extremes all = {UINT64_MAX, 0};

	gf_parallel_for((unsigned)gf_min(threads, job->whole.count / WORTH_THREADS), SLICES, survey_slice, job);
	for (const struct extremes *some = job->extremes; some < job->extremes + SLICES; some++)
		all = (struct extremes){gf_min(all.least, some->least), gf_max(all.most, some->most)};
	return all;
}

static void sort_small_bin(void *context, size_t bin)
{
	const struct scattered *job = context;
	struct range part = part_of(job->whole, job->starts[bin], job->starts[bin + 1]);

	if (part.count <= job->large)
		sort_alone(part);
}

static void sort_together(struct range range, unsigned threads)
{
	struct scattered job = {.whole = range, .large = gf_max(range.count / threads / 2, WORTH_THREADS)};
	struct gf_error no_memory = {0};
	struct gf_binning bins;

	if (threads == 1 || range.count < WORTH_THREADS ||
	    !choose_bins(find_extremes(&job, threads), range.count, &bins) ||
	    gf_scatter(threads, bins, range.pairs, range.count, range.spare, job.starts, &no_memory)) {
		sort_alone(range);
		return;
	}
	gf_parallel_for(threads, bins.count, sort_small_bin, &job);
	for (size_t bin = 0; bin < bins.count; bin++)
		if (job.starts[bin + 1] - job.starts[bin] > job.large)
			sort_together(part_of(range, job.starts[bin], job.starts[bin + 1]), threads);
}

int gf_cpu_sort(struct gf_backend *backend, struct gf_ranked *items, size_t count, struct gf_error *err)
{
	struct range all = {(struct gf_pair *)items, NULL, count, false};

	if (count <= FEW) {
		insertion_sort(all);
		return 0;
	}
	all.spare = gf_bulk_alloc(count, sizeof *all.spare, err);
	if (!all.spare)
		return -1;
	sort_together(all, ((struct gf_cpu *)backend)->threads);
	gf_bulk_free(all.spare);
	return 0;
}
