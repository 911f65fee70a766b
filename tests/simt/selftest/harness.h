/* What both self-test programs share. Each runs the case named by its argument. */
#pragma once

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

enum { wrong_result = 1, bad_usage = 2, cuda_failed = 3 };

#define EXPECT(condition) expect(condition, #condition, __LINE__)

inline void expect(bool holds, const char *condition, int line)
{
	if (!holds) {
		fprintf(stderr, "wrong result: line %d: %s\n", line, condition);
		_Exit(wrong_result);
	}
}

inline void must(cudaError_t error)
{
	if (error != cudaSuccess) {
		fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
		_Exit(cuda_failed);
	}
}

struct Stream {
	cudaStream_t handle;

	Stream()
	{
		must(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking));
	}

	~Stream()
	{
		must(cudaStreamDestroy(handle));
	}

	void sync()
	{
		must(cudaStreamSynchronize(handle));
	}

	template <class... Params, class... Args>
	void launch(void (*kernel)(Params...), unsigned blocks, unsigned threads, Args... args)
	{
		cudaLaunchConfig_t config = {blocks, threads, 0, handle, nullptr, 0};

		must(cudaLaunchKernelEx(&config, kernel, args...));
	}
};

/* An array on the device, and its twin in pinned memory. */
template <class T> struct Array {
	Stream &stream;
	size_t size;
	T *device, *host;

	Array(Stream &owner, size_t count) : stream(owner), size(count * sizeof(T))
	{
		must(cudaMalloc(&device, size));
		must(cudaMallocHost(&host, size));
	}

	~Array()
	{
		must(cudaFree(device));
		must(cudaFreeHost(host));
	}

	void clear()
	{
		must(cudaMemsetAsync(device, 0, size, stream.handle));
	}

	void upload()
	{
		must(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream.handle));
	}

	void start_download()
	{
		must(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, stream.handle));
	}

	const T *download()
	{
		start_download();
		stream.sync();
		return host;
	}
};

struct Case {
	const char *name;
	void (*run)();
};

template <size_t count> int run_case(const Case (&cases)[count], int argc, char **argv)
{
	for (const Case &candidate : cases) {
		if (argc == 2 && strcmp(argv[1], candidate.name) == 0) {
			candidate.run();
			return 0;
		}
	}
	fprintf(stderr, "usage: %s CASE\n", argv[0]);
	return bad_usage;
}

__device__ inline unsigned global_thread()
{
	return blockIdx.x * blockDim.x + threadIdx.x;
}
