/* The one use of CUB, which is slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "sort.cuh"

static int call_cub(gf_queue queue, gf_radix_sort *sorter, int first_bit, int end_bit)
{
	cub::DoubleBuffer<uint64_t> keys(sorter->keys, sorter->spare_keys);
	cub::DoubleBuffer<uint64_t> values(sorter->values, sorter->spare_values);
	cudaError_t status = GF_DRIVER(cub::DeviceRadixSort::SortPairs(sorter->scratch, sorter->scratch_size,
	    keys, values, sorter->count, first_bit, end_bit, queue.stream));

	*sorter = {sorter->count, keys.Current(), values.Current(), keys.Alternate(), values.Alternate(),
	    sorter->scratch, sorter->scratch_size};
	return gf_cuda_check(status, queue.err);
}

int gf_radix_measure(gf_queue queue, size_t count, gf_radix_sort *sorter)
{
	*sorter = {};
	sorter->count = count;
	/* Without scratch, CUB only says how much it needs. */
	return call_cub(queue, sorter, 0, 64);
}

void gf_radix_carve(gf_carver *memory, gf_radix_sort *sorter)
{
	sorter->keys = memory->take<uint64_t>(sorter->count);
	sorter->values = memory->take<uint64_t>(sorter->count);
	sorter->spare_keys = memory->take<uint64_t>(sorter->count);
	sorter->spare_values = memory->take<uint64_t>(sorter->count);
	sorter->scratch = memory->take<uint8_t>(sorter->scratch_size);
}

int gf_radix_open(gf_queue queue, gf_memory<GF_ON_CARD> *memory, size_t count, gf_radix_sort *sorter)
{
	if (gf_radix_measure(queue, count, sorter))
		return -1;
	return gf_carve(queue, memory, [&](gf_carver *arrays) { gf_radix_carve(arrays, sorter); });
}

int gf_radix_run(gf_queue queue, gf_radix_sort *sorter, int first_bit, int end_bit)
{
	return call_cub(queue, sorter, first_bit, end_bit);
}
