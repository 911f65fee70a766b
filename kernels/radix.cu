/* The one use of CUB, which is slow to compile. */
#include <cub/device/device_radix_sort.cuh>

#include "sort.cuh"

static int call_cub(gf_queue queue, gf_radix_sort *sorter, int first_bit, int end_bit)
{
	cub::DoubleBuffer<uint64_t> keys(sorter->keys, sorter->spare_keys);
	cub::DoubleBuffer<uint64_t> values(sorter->values, sorter->spare_values);
	cudaError_t status = cub::DeviceRadixSort::SortPairs(sorter->scratch, sorter->scratch_size, keys,
	    values, sorter->count, first_bit, end_bit, queue.stream);

	*sorter = {sorter->count, keys.Current(), values.Current(), keys.Alternate(), values.Alternate(),
	    sorter->scratch, sorter->scratch_size};
	return gf_cuda_check(status, queue.err);
}

int gf_radix_open(gf_queue queue, gf_memory<GF_ON_CARD> *memory, size_t count, gf_radix_sort *sorter)
{
	*sorter = {};
	sorter->count = count;
	/* Without scratch, CUB only says how much it needs. */
	if (call_cub(queue, sorter, 0, 64))
		return -1;
	return gf_carve(queue, memory, [&](gf_carver *arrays) {
		sorter->keys = arrays->take<uint64_t>(count);
		sorter->values = arrays->take<uint64_t>(count);
		sorter->spare_keys = arrays->take<uint64_t>(count);
		sorter->spare_values = arrays->take<uint64_t>(count);
		sorter->scratch = arrays->take<uint8_t>(sorter->scratch_size);
	});
}

int gf_radix_run(gf_queue queue, gf_radix_sort *sorter, int first_bit, int end_bit)
{
	return call_cub(queue, sorter, first_bit, end_bit);
}
