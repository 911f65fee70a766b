/*
 * Gives keys their slots. Once they are sorted by home, key i takes slot max(home[i], slot[i - 1] + 1), which
 * is i plus a running maximum of home[j] - j. A table too large for the card is placed a region at a time.
 */
#include "place.cuh"

#include "prefix.cuh"
#include "worker.cuh"

extern "C" {
#include "base/bulk.h"
}

namespace
{

struct maximum {
	static constexpr uint64_t identity = 0;

	GF_DEVICE uint64_t join(uint64_t earlier, uint64_t later)
	{
		return earlier > later ? earlier : later;
	}
};

} // namespace

/* A sort key is the home bucket, above the bits of the hash that a slot keeps. */
GF_KERNEL find_homes(const ulonglong2 *keys, gf_region region)
{
	size_t i = gf_thread_number();

	if (i < region.sorter.count) {
		ulonglong2 key = keys[i];

		region.sorter.keys[i] =
		    gf_scale(key.x, region.home_buckets) << GF_SLOT_HASH_BITS | gf_tag_for(key.x, 0);
		region.sorter.values[i] = key.y;
	}
}

/* The slot of the last key, if this one is at home and all later ones follow it closely. */
GF_DEVICE uint64_t push_of(const gf_region &region, size_t i)
{
	if (i >= region.sorter.count)
		return maximum::identity;
	uint64_t home = (region.sorter.keys[i] >> GF_SLOT_HASH_BITS) * GF_BUCKET_SLOTS;

	return maximum::join(home, region.first_free) + (region.sorter.count - 1 - i);
}

GF_KERNEL measure_tiles(gf_region region)
{
	gf_total_tile<maximum>(push_of(region, gf_thread_number()), region.tiles);
}

GF_KERNEL fill_slots(gf_region region)
{
	size_t i = gf_thread_number(), count = region.sorter.count;
	uint64_t mine = push_of(region, i), earlier = gf_scan_block<maximum>(mine);

	if (i >= count)
		return;
	uint64_t key = region.sorter.keys[i];
	uint64_t slot = maximum::join(region.tiles[blockIdx.x], maximum::join(earlier, mine)) - (count - 1 - i);
	uint64_t distance = slot / GF_BUCKET_SLOTS - (key >> GF_SLOT_HASH_BITS);

	if (distance >= GF_MAX_DISTANCE)
		atomicOr(&region.result->too_far, 1u);
	else
		region.slots[slot - region.first_bucket * GF_BUCKET_SLOTS] =
		    gf_slot_for({key, region.sorter.values[i]}, (uint32_t)distance);
	if (i == count - 1)
		region.result->next_slot = slot + 1;
}

int gf_region_open(gf_queue queue, gf_region *region, size_t count)
{
	if (gf_radix_open(queue, &region->for_sorter, count, &region->sorter))
		return -1;
	return gf_carve(queue, &region->for_slots, [&](gf_carver *memory) {
		region->slots = memory->take<uint64_t>(gf_slot_count(region->buckets));
		region->tiles = memory->take<uint64_t>(gf_tiles_for(count));
		region->result = memory->take<gf_region_result>(1);
	});
}

int gf_region_place(gf_queue queue, gf_region *region)
{
	size_t count = region->sorter.count;
	int home_bits = 64 - __builtin_clzll(region->home_buckets);

	if (gf_clear(queue, region->slots, gf_slot_count(region->buckets) * sizeof *region->slots) ||
	    gf_clear(queue, region->result, sizeof *region->result) ||
	    gf_launch(queue, find_homes, count, gf_spare_pairs(&region->sorter), *region) ||
	    gf_radix_run(queue, &region->sorter, GF_SLOT_HASH_BITS, GF_SLOT_HASH_BITS + home_bits) ||
	    gf_launch(queue, measure_tiles, count, *region) ||
	    gf_scan_tiles<maximum>(queue, region->tiles, count))
		return -1;
	return gf_launch(queue, fill_slots, count, *region);
}

/* Fills the region's part of `slots`, and moves first_free on. Returns as `place` does. */
static int place_region(
    gf_queue queue, gf_region *region, const gf_placement *keys, size_t count, uint64_t *slots)
{
	uint64_t base = region->first_bucket * GF_BUCKET_SLOTS;
	uint64_t first = region->first_free > base ? region->first_free : base;
	gf_region_result result;

	if (count == 0)
		return 0;
	if (gf_region_open(queue, region, count) ||
	    gf_upload(queue, gf_spare_pairs(&region->sorter), keys, count * sizeof *keys) ||
	    gf_region_place(queue, region) || gf_download(queue, &result, region->result, sizeof result) ||
	    gf_wait(queue))
		return -1;
	if (result.too_far)
		return 1;
	region->first_free = result.next_slot;
	if (gf_download(queue, slots + first, region->slots + (first - base),
	        (result.next_slot - first) * sizeof *slots))
		return -1;
	return gf_wait(queue);
}

/* Lists the region's keys. Returns false if they outnumber the slots within its reach. */
static bool pick_keys(
    const gf_region *region, const gf_placement *keys, size_t count, gf_placement *picked, size_t *picked_count)
{
	*picked_count = 0;
	for (size_t i = 0; i < count; i++) {
		if (gf_scale(keys[i].hash, region->home_buckets) - region->first_bucket >= region->buckets)
			continue;
		if (*picked_count == gf_slot_count(region->buckets))
			return false;
		picked[(*picked_count)++] = keys[i];
	}
	return true;
}

static int place_in_turns(
    gf_queue queue, gf_region *region, const gf_placement *keys, size_t count, uint64_t *slots)
{
	gf_placement *picked =
	    (gf_placement *)gf_bulk_alloc(gf_slot_count(region->buckets), sizeof *picked, queue.err);
	int result = picked ? 0 : -1;

	for (size_t size; !result && region->first_bucket < region->home_buckets;
	     region->first_bucket += region->buckets)
		result = pick_keys(region, keys, count, picked, &size)
		    ? place_region(queue, region, picked, size, slots)
		    : 1;
	gf_bulk_free(picked);
	return result;
}

int gf_gpu_place(
    gf_backend *, const gf_placement *keys, size_t count, uint64_t home_buckets, uint64_t *slots, gf_error *err)
{
	const size_t full_bucket = GF_BUCKET_SIZE + GF_BUCKET_SLOTS * GF_SORT_BYTES;
	gf_region region = {};
	gf_queue queue;
	size_t budget;
	int result = -1;

	if (!gf_queue_open(&queue, err) && !gf_sort_budget(queue, &budget)) {
		bool fits = count * GF_SORT_BYTES + home_buckets * GF_BUCKET_SIZE <= budget;

		region.home_buckets = home_buckets;
		region.buckets = fits ? home_buckets : budget / full_bucket + 1;
		result = (fits ? place_region : place_in_turns)(queue, &region, keys, count, slots);
	}
	gf_queue_close(&queue);
	gf_release(&region.for_sorter);
	gf_release(&region.for_slots);
	return result;
}
