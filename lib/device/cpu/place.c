/* Gives keys their slots. The buckets are cut into regions that fit the cache, and filled in parallel. */
#include <stdatomic.h>

#include "base/bulk.h"
#include "base/pipeline.h"
#include "device/cpu/scatter.h"
#include "device/cpu/worker.h"

enum { REGION_BITS = 12, REGION_BUCKETS = 1 << REGION_BITS };

struct placing {
	struct gf_pair *keys; /* region by region */
	size_t *starts;
	/* For each region: first where its keys would end alone, then the first slot that it may use. */
	uint64_t *limits;
	uint64_t home_buckets;
	uint64_t *slots;
	_Atomic bool too_far;
};

/* Sets the first slot of each bucket's keys, given the first free slot. Returns the next free slot. */
static uint64_t lay_out(
    const struct placing *job, size_t region, uint64_t next, uint64_t firsts[REGION_BUCKETS])
{
	memset(firsts, 0, REGION_BUCKETS * sizeof *firsts);
	for (size_t i = job->starts[region]; i < job->starts[region + 1]; i++)
		firsts[gf_scale(job->keys[i].word, job->home_buckets) % REGION_BUCKETS]++;
	for (size_t bucket = 0; bucket < REGION_BUCKETS; bucket++) {
		uint64_t home = (region * REGION_BUCKETS + bucket) * GF_BUCKET_SLOTS, count = firsts[bucket];

		firsts[bucket] = next > home ? next : home;
		next = firsts[bucket] + count;
	}
	return next;
}

static void measure_region(void *context, size_t region)
{
	struct placing *job = context;
	uint64_t firsts[REGION_BUCKETS];

	job->limits[region] = lay_out(job, region, 0, firsts);
}

static void fill_region(void *context, size_t region)
{
	struct placing *job = context;
	uint64_t next[REGION_BUCKETS];

	lay_out(job, region, job->limits[region], next);
	for (size_t i = job->starts[region], end = job->starts[region + 1]; i < end; i++) {
		struct gf_placement key = {job->keys[i].word, job->keys[i].rest};
		uint64_t home = gf_scale(key.hash, job->home_buckets), slot = next[home % REGION_BUCKETS]++;
		uint64_t distance = slot / GF_BUCKET_SLOTS - home;

		if (distance >= GF_MAX_DISTANCE) {
			job->too_far = true;
			return;
		}
		job->slots[slot] = gf_slot_for(key, (uint32_t)distance);
	}
}

static void fill(struct placing *job, size_t regions, unsigned threads)
{
	uint64_t next = 0;

	gf_parallel_for(threads, regions, measure_region, job);
	for (size_t region = 0; region < regions; region++) {
		uint64_t alone = job->limits[region],
		         pushed = next + (job->starts[region + 1] - job->starts[region]);

		job->limits[region] = next;
		next = alone > pushed ? alone : pushed;
	}
	gf_parallel_for(threads, regions, fill_region, job);
}

int gf_cpu_place(struct gf_backend *backend, const struct gf_placement *keys, size_t count,
    uint64_t home_buckets, uint64_t *slots, struct gf_error *err)
{
	unsigned threads = ((struct gf_cpu *)backend)->threads;
	uint32_t regions = (uint32_t)((home_buckets + REGION_BUCKETS - 1) / REGION_BUCKETS);
	struct gf_binning bins = {.factor = home_buckets, .shift_down = REGION_BITS, .count = regions};
	struct placing job = {.keys = gf_bulk_alloc(count, sizeof *job.keys, err),
	    .starts = gf_alloc(regions + 1, sizeof *job.starts, err),
	    .limits = gf_alloc(regions, sizeof *job.limits, err),
	    .home_buckets = home_buckets};
	bool failed = !job.keys || !job.starts || !job.limits ||
	    gf_scatter(threads, bins, (const struct gf_pair *)keys, count, job.keys, job.starts, err);

	job.slots = slots;
	if (!failed)
		fill(&job, regions, threads);
	gf_bulk_free(job.keys);
	free(job.starts);
	free(job.limits);
	return failed ? -1 : job.too_far;
}
