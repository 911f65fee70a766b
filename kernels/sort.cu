/* Sorts ranked items on the card. More than it holds are sorted in runs, which the host merges. */
#include "sort.cuh"

#include <algorithm>

#include "worker.cuh"

extern "C" {
#include "base/bulk.h"
}

/* Words are inverted, so that the largest comes first. */
GF_KERNEL unzip(const ulonglong2 *items, gf_radix_sort sorter)
{
	size_t i = gf_thread_number();

	if (i < sorter.count) {
		ulonglong2 item = items[i];

		sorter.keys[i] = ~item.x;
		sorter.values[i] = item.y;
	}
}

GF_KERNEL zip(gf_radix_sort sorter, ulonglong2 *items)
{
	size_t i = gf_thread_number();

	if (i < sorter.count)
		items[i] = make_ulonglong2(~sorter.keys[i], sorter.values[i]);
}

int gf_sort_budget(gf_queue queue, size_t *size)
{
	if (gf_free_memory(queue, size))
		return -1;
	*size = *size / 4 * 3;
	return 0;
}

int gf_sort_on_card(gf_queue queue, gf_radix_sort *sorter)
{
	if (gf_launch(queue, unzip, sorter->count, gf_spare_pairs(sorter), *sorter) ||
	    gf_radix_run(queue, sorter, 0, 64))
		return -1;
	return gf_launch(queue, zip, sorter->count, *sorter, gf_spare_pairs(sorter));
}

static int sort_run(
    gf_queue queue, gf_memory<GF_ON_CARD> *memory, const gf_ranked *items, size_t count, gf_ranked *sorted)
{
	size_t size = count * sizeof *items;
	gf_radix_sort sorter;

	if (gf_radix_open(queue, memory, count, &sorter) ||
	    gf_upload(queue, gf_spare_pairs(&sorter), items, size) || gf_sort_on_card(queue, &sorter) ||
	    gf_download(queue, sorted, gf_spare_pairs(&sorter), size))
		return -1;
	return gf_wait(queue);
}

/* Returns the length of the runs that it leaves in `runs`, or 0 with the queue's err set. */
static size_t sort_runs(gf_queue queue, const gf_ranked *items, size_t count, gf_ranked *runs)
{
	gf_memory<GF_ON_CARD> memory = {};
	size_t budget;

	if (gf_sort_budget(queue, &budget))
		return 0;
	size_t length = budget / GF_SORT_BYTES + 1;
	int failed = 0;

	for (size_t start = 0; !failed && start < count; start += length)
		failed = sort_run(queue, &memory, items + start, std::min(length, count - start), runs + start);
	gf_release(&memory);
	return failed ? 0 : length;
}

/* Merges neighbours, back and forth between the two arrays, and ends in `items`. */
static void merge_runs(gf_ranked *runs, size_t length, size_t count, gf_ranked *items)
{
	gf_ranked *from = runs, *to = items;

	for (; length < count; length *= 2, std::swap(from, to)) {
		for (size_t start = 0; start < count; start += 2 * length) {
			gf_ranked *middle = from + std::min(start + length, count);

			std::merge(from + start, middle, middle, from + std::min(start + 2 * length, count),
			    to + start, [](gf_ranked a, gf_ranked b) { return a.word > b.word; });
		}
	}
	if (from != items)
		memcpy(items, from, count * sizeof *items);
}

int gf_gpu_sort(gf_backend *, gf_ranked *items, size_t count, gf_error *err)
{
	if (count < 2)
		return 0;
	/* The items stay as they are until the card has done its part, since it may fail. */
	gf_ranked *runs = (gf_ranked *)gf_bulk_alloc(count, sizeof *runs, err);
	gf_queue queue = {};
	size_t length = 0;

	if (runs && !gf_queue_open(&queue, err))
		length = sort_runs(queue, items, count, runs);
	gf_queue_close(&queue);
	if (length)
		merge_runs(runs, length, count, items);
	gf_bulk_free(runs);
	return length ? 0 : -1;
}
