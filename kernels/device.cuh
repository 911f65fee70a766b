/* The CUDA runtime in the project's style: every call returns 0, or -1 with the driver's words in err. */
#pragma once

#include <cuda_runtime.h>

#include "base/error.h"
#include "device/driver.h"
#include "row/bytes.h"

/* A number that is smaller in the simulator, so that small inputs reach every path. */
#if defined(GF_SIMT) && !defined(GF_REAL_SIZES)
#define GF_SHRUNK(on_card, simulated) (simulated)
#else
#define GF_SHRUNK(on_card, simulated) (on_card)
#endif

#define GF_KERNEL static __global__ void __launch_bounds__(GF_BLOCK)
#define GF_DEVICE static __device__ __forceinline__

/* Every kernel runs in blocks of this many threads. A tile is one block's share of the work. */
constexpr unsigned GF_BLOCK = GF_SHRUNK(256, 64), GF_WARP = 32, GF_ALL_LANES = ~0u;

/* Where work is queued, and where its failure goes. */
struct gf_queue {
	cudaStream_t stream;
	gf_error *err;
};

enum gf_memory_kind {
	GF_ON_CARD,
	GF_ON_CARD_ZEROED, /* for bytes that are read a word at a time, beyond what was written */
	GF_PINNED,
	GF_PAGEABLE, /* the driver copies it in pieces, at a fraction of the speed */
};

/* Starts as zeros, and only grows. Twice GF_SLACK bytes follow its capacity. */
template <gf_memory_kind kind> struct gf_memory {
	uint8_t *data;
	size_t capacity;
};

template <class Call> cudaError_t gf_call_driver(Call call)
{
	gf_driver_enter();
	cudaError_t status = call();

	gf_driver_leave();
	return status;
}

/* Goes around every call to CUDA, whose arguments may read only the back end's own memory. */
#define GF_DRIVER(call) gf_call_driver([&] { return call; })

GF_MUST_USE int gf_cuda_check(cudaError_t, gf_error *err, const char *preface = "");

/* Starts a stream on the card that this thread has opened. */
GF_MUST_USE int gf_queue_open(gf_queue *, gf_error *err);
/* Takes a queue that failed to open too. */
void gf_queue_close(gf_queue *);
/* Sleeps. */
GF_MUST_USE int gf_wait(gf_queue);
GF_MUST_USE int gf_upload(gf_queue, void *to, const void *from, size_t size);
/* The same from memory that its owner frees if the driver hangs. The driver reads a copy. */
GF_MUST_USE int gf_upload_borrowed(gf_queue, void *to, const void *from, size_t size);
GF_MUST_USE int gf_download(gf_queue, void *to, const void *from, size_t size);
/* The same to pageable memory, and waits. It goes in pieces, so that no call takes long enough to seem hung. */
GF_MUST_USE int gf_fetch(gf_queue, void *to, const void *from, size_t size);
GF_MUST_USE int gf_copy_on_card(gf_queue, void *to, const void *from, size_t size);
GF_MUST_USE int gf_clear(gf_queue, void *on_card, size_t size);
GF_MUST_USE int gf_record(gf_queue, cudaEvent_t);
/* Has later work wait for what came before the event's last record. */
GF_MUST_USE int gf_follow(gf_queue, cudaEvent_t);
GF_MUST_USE int gf_free_memory(gf_queue, size_t *size);

GF_MUST_USE int gf_reallocate(gf_queue, gf_memory_kind, uint8_t **data, size_t *capacity, size_t size);
cudaError_t gf_deallocate(gf_memory_kind, void *data);

/* Loses the contents if it has to grow. Nothing that is queued may still use them. */
template <gf_memory_kind kind> GF_MUST_USE int gf_reserve(gf_queue queue, gf_memory<kind> *memory, size_t size)
{
	if (memory->data && size <= memory->capacity)
		return 0;
	return gf_reallocate(queue, kind, &memory->data, &memory->capacity, size);
}

/* By now the results are on the host, so a failure to free changes nothing. */
template <gf_memory_kind kind> void gf_release(gf_memory<kind> *memory)
{
	gf_deallocate(kind, memory->data);
	*memory = {};
}

/* Cuts arrays out of one allocation. With a null base it only adds up their sizes. */
struct gf_carver {
	uint8_t *base;
	size_t used;

	template <class T> __host__ __device__ T *take(size_t count)
	{
		T *array = base ? (T *)(base + used) : nullptr;

		used += (count * sizeof(T) + 15) & ~(size_t)15;
		return array;
	}
};

/* Calls carve(gf_carver *) twice: to learn how much memory its arrays need, and to lay them out in it. */
template <gf_memory_kind kind, class Carve>
GF_MUST_USE int gf_carve(gf_queue queue, gf_memory<kind> *memory, Carve carve)
{
	gf_carver carver = {};

	carve(&carver);
	if (gf_reserve(queue, memory, carver.used))
		return -1;
	carver = {memory->data, 0};
	carve(&carver);
	return 0;
}

static inline uint32_t gf_tiles_for(size_t threads)
{
	return (uint32_t)((threads + GF_BLOCK - 1) / GF_BLOCK);
}

/* Runs at least this many threads, which must not be 0. */
template <class... Params, class... Args>
GF_MUST_USE int gf_launch(gf_queue queue, void (*kernel)(Params...), size_t threads, Args... args)
{
	cudaLaunchConfig_t config = {};

	config.gridDim = gf_tiles_for(threads);
	config.blockDim = GF_BLOCK;
	config.stream = queue.stream;
	return gf_cuda_check(GF_DRIVER(cudaLaunchKernelEx(&config, kernel, args...)), queue.err);
}

GF_DEVICE size_t gf_thread_number()
{
	return (size_t)blockIdx.x * GF_BLOCK + threadIdx.x;
}

/* CUDA's atomics take this type and not uint64_t. */
template <class T> GF_DEVICE unsigned long long *gf_atomic(T *word)
{
	static_assert(sizeof *word == 8, "not a word");
	return (unsigned long long *)word;
}

GF_HD size_t gf_least(size_t a, size_t b)
{
	return a < b ? a : b;
}

GF_HD size_t gf_most(size_t a, size_t b)
{
	return a > b ? a : b;
}
