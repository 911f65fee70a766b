/* One planted bug in each case. */
#include "harness.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <vector>

namespace
{

constexpr unsigned threads = 64, count = 100; /* 400 bytes: short of the next multiple of 256 */

struct Setup {
	Stream stream;
	Array<unsigned> items{stream, count};
};

template <void (*kernel)(unsigned *), unsigned blocks = 1> void run_kernel()
{
	Setup s;

	s.items.clear();
	s.stream.launch(kernel, blocks, threads, s.items.device);
	s.stream.sync();
}

__global__ void lost_update(unsigned *items)
{
	items[0] += threadIdx.x;
}

__global__ void blocks_collide(unsigned *items)
{
	items[threadIdx.x] = blockIdx.x;
}

__global__ void read_beside_atomic(unsigned *items)
{
	atomicAdd(items, 1);
	items[1 + threadIdx.x] = items[0];
}

/* Swaps through shared memory, with only a warp's synchronisation between the write and the read. */
template <unsigned distance, bool syncs_warp> __global__ void swap(unsigned *items)
{
	__shared__ unsigned board[threads];

	board[threadIdx.x] = 0;
	__syncthreads();
	board[threadIdx.x] = threadIdx.x;
	if (syncs_warp)
		__syncwarp();
	items[threadIdx.x] = board[threadIdx.x ^ distance];
}

__global__ void early_return(unsigned *)
{
	if (threadIdx.x == 7)
		return;
	__syncthreads();
}

__global__ void two_barriers(unsigned *items)
{
	if (threadIdx.x < 32) {
		__syncthreads();
		items[threadIdx.x] = 1;
	} else {
		__syncthreads();
	}
}

__global__ void lane_missing(unsigned *items)
{
	if (threadIdx.x % 32 < 20)
		items[threadIdx.x] = __ballot_sync(~0u, 1);
}

template <int index> __global__ void write_at(unsigned *items)
{
	if (threadIdx.x == 0)
		items[index] = 1;
}

__global__ void read_past_end(unsigned *items)
{
	if (threadIdx.x == 0)
		items[0] = items[count];
}

__global__ void past_shared(unsigned *items)
{
	__shared__ unsigned board[threads - 1];

	board[threadIdx.x] = 1;
	__syncthreads();
	items[threadIdx.x] = board[0];
}

__global__ void stale_shared(unsigned *items)
{
	__shared__ unsigned value;

	if (threadIdx.x == 0 && atomicAdd(items, 1) == 0)
		value = blockIdx.x;
	__syncthreads();
	if (threadIdx.x == 0)
		items[1 + blockIdx.x] = value;
}

__global__ void misaligned(unsigned *items)
{
	if (threadIdx.x == 0) {
		uint4 wide = __ldg(reinterpret_cast<const uint4 *>(items + 2));

		items[0] = wide.x + wide.w;
	}
}

struct Wrapped {
	unsigned *items;
};

__global__ void through_struct(Wrapped wrapped)
{
	wrapped.items[threadIdx.x] = 1;
}

void host_pointer()
{
	Stream stream;
	std::vector<unsigned> pageable(count);

	stream.launch(write_at<0>, 1, 1, pageable.data());
	stream.sync();
}

void host_pointer_in_struct()
{
	Stream stream;
	std::vector<unsigned> pageable(count);

	stream.launch(through_struct, 1, threads, Wrapped{pageable.data()});
	stream.sync();
}

void use_after_free()
{
	Stream stream;
	Wrapped wrapped;

	must(cudaMalloc(&wrapped.items, count * sizeof(unsigned)));
	must(cudaFree(wrapped.items));
	stream.launch(through_struct, 1, threads, wrapped);
	stream.sync();
}

void host_reads_device()
{
	Setup s;

	printf("%u\n", s.items.device[0]);
}

void uninitialised()
{
	Setup s;

	s.stream.launch(lost_update, 1, 1, s.items.device);
	s.stream.sync();
}

void missing_stream_sync()
{
	Setup s;

	s.items.clear();
	s.items.start_download();
	EXPECT(s.items.host[0] == 0);
}

void buffer_reused_early()
{
	Setup s;

	s.items.host[0] = 1;
	s.items.upload();
	s.items.host[0] = 2;
	EXPECT(*s.items.download() == 1);
}

void missing_event()
{
	Setup s;
	Stream other;

	other.launch(write_at<0>, 1, 1, s.items.device);
	EXPECT(*s.items.download() == 1);
}

void long_copy()
{
	Setup s;

	s.items.size++;
	s.items.upload();
}

void wrong_direction()
{
	Setup s;

	must(cudaMemcpyAsync(s.items.device, s.items.host, 4, cudaMemcpyDeviceToHost, s.stream.handle));
}

void default_stream()
{
	Setup s;

	must(cudaMemsetAsync(s.items.device, 0, 4, nullptr));
}

void empty_grid()
{
	Setup s;

	s.stream.launch(write_at<0>, 0, threads, s.items.device);
}

void leak()
{
	void *block;

	must(cudaMalloc(&block, 123));
}

void double_free()
{
	Setup s;

	must(cudaFree(s.items.device));
}

void sort_in_place()
{
	Setup s;
	Array<char> storage(s.stream, 1 << 16);

	s.items.clear();
	must(cub::DeviceRadixSort::SortKeys(
	    storage.device, storage.size, s.items.device, s.items.device, count, 0, 32, s.stream.handle));
}

void small_storage()
{
	Setup s;
	Array<char> storage(s.stream, 8);

	must(cub::DeviceScan::ExclusiveSum(
	    storage.device, storage.size, s.items.device, count, s.stream.handle));
}

} // namespace

int main(int argc, char **argv)
{
	static const Case cases[] = {
	    {"lost-update", run_kernel<lost_update>},
	    {"blocks-collide", run_kernel<blocks_collide, 2>},
	    {"read-beside-atomic", run_kernel<read_beside_atomic>},
	    {"missing-barrier", run_kernel<swap<32, true>>},
	    {"missing-syncwarp", run_kernel<swap<1, false>>},
	    {"early-return", run_kernel<early_return>},
	    {"two-barriers", run_kernel<two_barriers>},
	    {"lane-missing", run_kernel<lane_missing>},
	    {"write-past-end", run_kernel<write_at<count>>},
	    {"write-before-start", run_kernel<write_at<-1>>},
	    {"write-far-past-end", run_kernel<write_at<count + 200>>},
	    {"read-past-end", run_kernel<read_past_end>},
	    {"past-shared", run_kernel<past_shared>},
	    {"stale-shared", run_kernel<stale_shared, 2>},
	    {"misaligned", run_kernel<misaligned>},
	    {"host-pointer", host_pointer},
	    {"host-pointer-in-struct", host_pointer_in_struct},
	    {"use-after-free", use_after_free},
	    {"host-reads-device", host_reads_device},
	    {"uninitialised", uninitialised},
	    {"missing-stream-sync", missing_stream_sync},
	    {"buffer-reused-early", buffer_reused_early},
	    {"missing-event", missing_event},
	    {"long-copy", long_copy},
	    {"wrong-direction", wrong_direction},
	    {"default-stream", default_stream},
	    {"empty-grid", empty_grid},
	    {"leak", leak},
	    {"double-free", double_free},
	    {"sort-in-place", sort_in_place},
	    {"small-storage", small_storage},
	};

	return run_case(cases, argc, argv);
}
