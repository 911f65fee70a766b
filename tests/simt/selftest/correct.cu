/* Sound CUDA programs, which must pass here as they would on a card. */
#include "harness.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <pthread.h>
#include <vector>

namespace
{

constexpr unsigned tile = 128, every_lane = ~0u;

__global__ void __launch_bounds__(tile) sum_kernel(const unsigned *items, unsigned count, unsigned *total)
{
	__shared__ unsigned partial[tile];

	partial[threadIdx.x] = global_thread() < count ? __ldg(&items[global_thread()]) : 0;
	for (unsigned half = tile / 2; half; half /= 2) {
		__syncthreads();
		if (threadIdx.x < half)
			partial[threadIdx.x] += partial[threadIdx.x + half];
	}
	if (threadIdx.x == 0)
		atomicAdd(total, partial[0]);
}

void sum_up_to(Stream &stream, unsigned count)
{
	Array<unsigned> items(stream, count), total(stream, 1);

	for (unsigned i = 0; i < count; i++)
		items.host[i] = i + 1;
	items.upload();
	total.clear();
	stream.launch(sum_kernel, (count + tile - 1) / tile, tile, items.device, count, total.device);
	EXPECT(*total.download() == count * (count + 1) / 2);
}

void sum()
{
	Stream stream;

	sum_up_to(stream, 1000);
}

void *sum_repeatedly(void *)
{
	Stream stream;

	for (unsigned count = 1; count < 400; count += 13)
		sum_up_to(stream, count);
	return nullptr;
}

void host_threads()
{
	pthread_t threads[4];

	for (pthread_t &thread : threads)
		EXPECT(pthread_create(&thread, nullptr, sum_repeatedly, nullptr) == 0);
	for (pthread_t thread : threads)
		pthread_join(thread, nullptr);
}

struct Seen {
	unsigned ballot, odd_ballot, match, from_five, up, down, butterfly, neighbour, any, all, count, some;
};

__global__ void collectives_kernel(Seen *seen)
{
	__shared__ unsigned board[tile];
	unsigned t = threadIdx.x;
	Seen mine = {};

	mine.ballot = __ballot_sync(every_lane, t % 4 == 0);
	if (t % 2)
		mine.odd_ballot = __ballot_sync(0xaaaaaaaa, t % 32 < 8);
	mine.match = __match_any_sync(every_lane, t / 8);
	mine.from_five = __shfl_sync(every_lane, t, 5, 16);
	mine.up = __shfl_up_sync(every_lane, t, 3);
	mine.down = __shfl_down_sync(every_lane, t, 3, 8);
	mine.butterfly = __shfl_xor_sync(every_lane, t, 17);
	board[t] = t;
	__syncwarp();
	mine.neighbour = board[t ^ 1];
	mine.any = __any_sync(every_lane, t == 40);
	mine.all = __all_sync(every_lane, t != 40);
	mine.count = __syncthreads_count(t < 50);
	mine.some = __syncthreads_or(t == 3);
	memcpy(&seen[t], &mine, sizeof mine);
}

void collectives()
{
	Stream stream;
	Array<Seen> seen(stream, tile);

	stream.launch(collectives_kernel, 1, tile, seen.device);
	seen.download();
	for (unsigned t = 0; t < tile; t++) {
		const Seen &got = seen.host[t];

		EXPECT(got.ballot == 0x11111111 && got.odd_ballot == (t % 2 ? 0xaa : 0));
		EXPECT(got.match == 0xffu << t % 32 / 8 * 8);
		EXPECT(got.from_five == t / 16 * 16 + 5 && got.butterfly == (t ^ 17));
		EXPECT(got.up == (t % 32 < 3 ? t : t - 3) && got.down == (t % 8 < 5 ? t + 3 : t));
		EXPECT(got.neighbour == (t ^ 1));
		EXPECT(!got.any == (t / 32 != 1) && !got.all == (t / 32 == 1));
		EXPECT(got.count == 50 && got.some);
	}
}

struct Operands {
	unsigned low, high;
	unsigned long long *results;
};

__global__ void intrinsics_kernel(const __grid_constant__ Operands in)
{
	unsigned long long *out = in.results;

	*out++ = __byte_perm(in.low, in.high, 0x7250);
	*out++ = __funnelshift_r(in.low, in.high, 40);
	*out++ = __vcmpeq4(in.low, 0x33001100);
	*out++ = __umul64hi(~0ull, in.low);
	*out++ = __clz(in.low) + 100 * __clzll(0);
	*out++ = __ffs(in.low) + 100 * __ffsll(0);
	*out++ = __popc(in.high);
}

/* The kernel writes straight to pinned memory. */
void intrinsics()
{
	const unsigned long long expected[] = {0x77225500, 0x44332211, 0xff00ffff, 0x332210ff, 6402, 9, 16};
	Stream stream;
	Array<unsigned long long> results(stream, sizeof expected / sizeof *expected);

	stream.launch(intrinsics_kernel, 1, 1, Operands{0x33221100, 0x77665544, results.host});
	stream.sync();
	EXPECT(memcmp(results.host, expected, sizeof expected) == 0);
}

__global__ void ticket_kernel(unsigned *next, unsigned *holders)
{
	holders[atomicAdd(next, 1)] = global_thread();
}

/* Prints the order in which the threads ran. */
void schedule()
{
	constexpr unsigned blocks = 5, threads = 70;
	Stream stream;
	Array<unsigned> next(stream, 1), holders(stream, blocks * threads);

	next.clear();
	stream.launch(ticket_kernel, blocks, threads, next.device, holders.device);
	holders.download();
	for (unsigned i = 0; i < blocks * threads; i++)
		printf("%u\n", holders.host[i]);
}

void events()
{
	Stream producer, consumer;
	Array<unsigned> items(producer, tile), total(consumer, 1);
	std::vector<unsigned> pageable(tile, 2);
	cudaEvent_t filled, summed;
	float milliseconds = -1;

	must(cudaEventCreate(&filled));
	must(cudaEventCreate(&summed));
	must(cudaMemcpyAsync(items.device, pageable.data(), items.size, cudaMemcpyDefault, producer.handle));
	pageable.assign(tile, 0); /* CUDA has staged it by now */
	must(cudaEventRecord(filled, producer.handle));
	must(cudaStreamWaitEvent(consumer.handle, filled));
	total.clear();
	consumer.launch(sum_kernel, 1, tile, items.device, tile, total.device);
	total.start_download();
	must(cudaEventRecord(summed, consumer.handle));
	while (cudaEventQuery(summed) == cudaErrorNotReady)
		continue;
	EXPECT(*total.host == 2 * tile);
	must(cudaEventElapsedTime(&milliseconds, filled, summed));
	EXPECT(milliseconds >= 0);
	must(cudaEventDestroy(filled));
	must(cudaEventDestroy(summed));
}

void registered()
{
	Stream stream;
	Array<unsigned> total(stream, 1);
	std::vector<unsigned> items(tile, 3);
	unsigned *on_device;

	must(cudaHostRegister(items.data(), tile * sizeof items[0], cudaHostRegisterMapped));
	EXPECT(cudaHostRegister(&items[1], sizeof items[1], 0) == cudaErrorHostMemoryAlreadyRegistered);
	EXPECT(cudaGetLastError() != cudaSuccess && cudaGetLastError() == cudaSuccess);
	must(cudaHostGetDevicePointer(&on_device, items.data(), 0));
	total.clear();
	stream.launch(sum_kernel, 1, tile, on_device, tile, total.device);
	EXPECT(*total.download() == 3 * tile);
	must(cudaHostUnregister(items.data()));
}

/* Runs one of CUB's algorithms over {3, -1, 18, 3, -20}, with its index as each item's value. */
struct Sample {
	static constexpr int count = 5;
	Stream stream;
	Array<int> keys{stream, count}, values{stream, count}, out{stream, count}, values_out{stream, count};

	template <class Algorithm> void run(Algorithm algorithm)
	{
		const int items[count] = {3, -1, 18, 3, -20};
		size_t size = 0;

		for (int i = 0; i < count; i++) {
			keys.host[i] = items[i];
			values.host[i] = i;
		}
		keys.upload();
		values.upload();
		must(algorithm(nullptr, size));
		Array<char> storage(stream, size);
		must(algorithm(storage.device, size));
		stream.sync();
	}
};

bool holds(Array<int> &array, const int (&expected)[Sample::count])
{
	return memcmp(array.download(), expected, sizeof expected) == 0;
}

void sorts()
{
	using Sort = cub::DeviceRadixSort;
	Sample s;
	int *keys = s.keys.device, *values = s.values.device, *out = s.out.device,
	    *values_out = s.values_out.device;
	cub::DoubleBuffer<int> buffers(keys, out);
	cudaStream_t stream = s.stream.handle;

	s.run([&](void *p, size_t &n) {
		return Sort::SortPairs(p, n, keys, out, values, values_out, 5, 0, 32, stream);
	});
	EXPECT(holds(s.out, {-20, -1, 3, 3, 18}) && holds(s.values_out, {4, 1, 0, 3, 2}));
	s.run([&](void *p, size_t &n) {
		return Sort::SortPairsDescending(p, n, keys, out, values, values_out, 5, 0, 32, stream);
	});
	EXPECT(holds(s.out, {18, 3, 3, -1, -20}) && holds(s.values_out, {2, 0, 3, 1, 4}));
	s.run([&](void *p, size_t &n) { return Sort::SortKeys(p, n, keys, out, 5, 1, 4, stream); });
	EXPECT(holds(s.out, {3, 18, 3, -20, -1}));
	s.run([&](void *p, size_t &n) { return Sort::SortKeys(p, n, buffers, 5, 0, 32, stream); });
	EXPECT(holds(buffers.Current() == out ? s.out : s.keys, {-20, -1, 3, 3, 18}));
}

struct Larger {
	__host__ __device__ int operator()(int a, int b) const
	{
		return a > b ? a : b;
	}
};

void scans()
{
	using Scan = cub::DeviceScan;
	Sample s;
	int *in = s.keys.device, *out = s.out.device;
	cudaStream_t stream = s.stream.handle;

	s.run([&](void *p, size_t &n) { return Scan::ExclusiveSum(p, n, in, out, 5, stream); });
	EXPECT(holds(s.out, {0, 3, 2, 20, 23}));
	s.run([&](void *p, size_t &n) { return Scan::InclusiveSum(p, n, in, 5, stream); });
	EXPECT(holds(s.keys, {3, 2, 20, 23, 3}));
	s.run([&](void *p, size_t &n) { return Scan::InclusiveScan(p, n, in, out, Larger{}, 5, stream); });
	EXPECT(holds(s.out, {3, 3, 18, 18, 18}));
	s.run([&](void *p, size_t &n) { return Scan::ExclusiveScan(p, n, in, in, Larger{}, 7, 5, stream); });
	EXPECT(holds(s.keys, {7, 7, 7, 18, 18}));
}

/* Prints the free memory before and during an allocation of 1000 bytes. */
void memory()
{
	size_t before, during, total;
	int devices;
	void *block;

	must(cudaGetDeviceCount(&devices));
	must(cudaMemGetInfo(&before, &total));
	must(cudaMalloc(&block, 1000));
	must(cudaMemGetInfo(&during, &total));
	must(cudaFree(block));
	printf("%zu %zu\n", before, during);
}

/* Prints whether each of four calls succeeds. */
void four_calls()
{
	for (int i = 0; i < 4; i++)
		putchar(cudaSetDevice(0) == cudaSuccess ? 'y' : 'n');
}

} // namespace

int main(int argc, char **argv)
{
	static const Case cases[] = {{"sum", sum}, {"host-threads", host_threads}, {"collectives", collectives},
	    {"intrinsics", intrinsics}, {"schedule", schedule}, {"events", events}, {"registered", registered},
	    {"sorts", sorts}, {"scans", scans}, {"memory", memory}, {"four-calls", four_calls}};

	return run_case(cases, argc, argv);
}
