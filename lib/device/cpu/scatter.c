#include "device/cpu/scatter.h"

#include "base/buffer.h"
#include "base/pipeline.h"

enum { SMALLEST_SLICE = 1 << 15, PAIRS_IN_PAGE = 4096 / sizeof(struct gf_pair) };

struct scatter {
	struct gf_binning bins;
	const struct gf_pair *in;
	struct gf_pair *out;
	size_t count, slices;
	size_t *places; /* for each slice and bin: first a count, then where its next pair goes */
};

static size_t slice_start(const struct scatter *job, size_t slice)
{
	return job->count * slice / job->slices;
}

static void count_slice(void *context, size_t slice)
{
	const struct scatter job = *(struct scatter *)context;
	size_t *counts = job.places + slice * job.bins.count;
	size_t start = slice_start(&job, slice), end = slice_start(&job, slice + 1);

	for (size_t i = start; i < end; i++)
		counts[gf_bin_of(job.bins, job.in[i].word)]++;
	/* Every slice moves pairs to every page, so all threads would take the same page faults at once. */
	for (size_t i = start; i < end; i += PAIRS_IN_PAGE)
		job.out[i].word = 0;
}

static void move_slice(void *context, size_t slice)
{
	const struct scatter job = *(struct scatter *)context;
	size_t *places = job.places + slice * job.bins.count;

	for (size_t i = slice_start(&job, slice), end = slice_start(&job, slice + 1); i < end; i++) {
		struct gf_pair *out = &job.out[places[gf_bin_of(job.bins, job.in[i].word)]++];

		__builtin_prefetch(out + 8, 1);
		*out = job.in[i];
	}
}

int gf_scatter(unsigned threads, struct gf_binning bins, const struct gf_pair *in, size_t count,
    struct gf_pair *out, size_t *starts, struct gf_error *err)
{
	size_t most = count / SMALLEST_SLICE + 1, next = 0;
	struct scatter job = {bins, in, out, count, threads < most ? threads : most, NULL};

	job.places = gf_alloc(job.slices * bins.count, sizeof *job.places, err);
	if (!job.places)
		return -1;
	gf_parallel_for(threads, job.slices, count_slice, &job);
	for (size_t bin = 0; bin < bins.count; bin++) {
		starts[bin] = next;
		for (size_t slice = 0; slice < job.slices; slice++) {
			size_t *place = &job.places[slice * bins.count + bin], pairs = *place;

			*place = next;
			next += pairs;
		}
	}
	starts[bins.count] = next;
	gf_parallel_for(threads, job.slices, move_slice, &job);
	free(job.places);
	return 0;
}
