/* Sorts ranked items on the card. */
#include "sort.cuh"

#include "worker.cuh"

extern "C" {
#include "base/bulk.h"
}

/* Words are inverted, so that the largest comes first. */
GF_KERNEL unzip(const ulonglong2 *items, gf_sorter sorter)
{
	size_t i = gf_thread_number();

	if (i < sorter.count) {
		ulonglong2 item = items[i];

		sorter.keys[i] = ~item.x;
		sorter.values[i] = item.y;
	}
}

GF_KERNEL zip(gf_sorter sorter, ulonglong2 *items)
{
	size_t i = gf_thread_number();

	if (i < sorter.count)
		items[i] = make_ulonglong2(~sorter.keys[i], sorter.values[i]);
}

int gf_sort_on_card(gf_queue queue, gf_sorter *sorter)
{
	if (gf_launch(queue, unzip, sorter->count, gf_spare_pairs(sorter), *sorter) ||
	    gf_sorter_run(queue, sorter, 0, 64))
		return -1;
	return gf_launch(queue, zip, sorter->count, *sorter, gf_spare_pairs(sorter));
}

static int sort_into(
    gf_queue queue, gf_memory<GF_ON_CARD> *memory, const gf_ranked *items, size_t count, gf_ranked *sorted)
{
	size_t size = count * sizeof *items, free_memory;
	gf_sorter sorter;

	if (gf_free_memory(queue, &free_memory))
		return -1;
	if (count * GF_SORT_BYTES > free_memory)
		return gf_fail(queue.err,
		    "CUDA: sorting %zu rows takes more memory than the card has free; use --device=auto or --device=cpu",
		    count);
	if (gf_sorter_open(queue, memory, count, &sorter) ||
	    gf_upload(queue, gf_spare_pairs(&sorter), items, size) || gf_sort_on_card(queue, &sorter) ||
	    gf_download(queue, sorted, gf_spare_pairs(&sorter), size))
		return -1;
	return gf_wait(queue);
}

int gf_gpu_sort(gf_backend *backend, gf_ranked *items, size_t count, gf_error *err)
{
	if (count < 2)
		return 0;
	/* A download that fails halfway must not spoil the items. */
	gf_ranked *sorted = (gf_ranked *)gf_bulk_alloc(count, sizeof *sorted, err);
	gf_memory<GF_ON_CARD> memory = {};
	gf_queue queue = {};
	bool failed = !sorted || gf_queue_open(&queue, ((gf_gpu *)backend)->device, err) ||
	    sort_into(queue, &memory, items, count, sorted);

	gf_queue_close(&queue);
	gf_release(&memory);
	if (!failed)
		memcpy(items, sorted, count * sizeof *items);
	gf_bulk_free(sorted);
	return failed ? -1 : 0;
}
