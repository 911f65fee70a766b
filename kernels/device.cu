#include "device.cuh"

#include <stdlib.h>

int gf_cuda_check(cudaError_t status, gf_error *err, const char *preface)
{
	if (status == cudaSuccess)
		return 0;
	return gf_fail(
	    err, "CUDA: %s%s; use --device=auto or --device=cpu", preface, cudaGetErrorString(status));
}

int gf_queue_open(gf_queue *queue, gf_error *err)
{
	cudaStream_t stream;

	*queue = {nullptr, err};
	if (gf_cuda_check(GF_DRIVER(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)), err))
		return -1;
	queue->stream = stream;
	return 0;
}

void gf_queue_close(gf_queue *queue)
{
	if (!queue->stream)
		return;
	/* After a failure, copies may still be on their way. */
	GF_DRIVER(cudaStreamSynchronize(queue->stream));
	GF_DRIVER(cudaStreamDestroy(queue->stream));
	queue->stream = nullptr;
}

int gf_wait(gf_queue queue)
{
	return gf_cuda_check(GF_DRIVER(cudaStreamSynchronize(queue.stream)), queue.err);
}

static int copy(gf_queue queue, void *to, const void *from, size_t size, cudaMemcpyKind direction)
{
	return size
	    ? gf_cuda_check(GF_DRIVER(cudaMemcpyAsync(to, from, size, direction, queue.stream)), queue.err)
	    : 0;
}

int gf_upload(gf_queue queue, void *to, const void *from, size_t size)
{
	return copy(queue, to, from, size, cudaMemcpyHostToDevice);
}

/* CUDA has staged pageable memory by the time that it returns. */
int gf_upload_borrowed(gf_queue queue, void *to, const void *from, size_t size)
{
	if (size == 0)
		return 0;
	void *own = malloc(size);
	int failed = own ? gf_upload(queue, to, memcpy(own, from, size), size) : gf_fail_memory(queue.err);

	free(own);
	return failed;
}

int gf_download(gf_queue queue, void *to, const void *from, size_t size)
{
	return copy(queue, to, from, size, cudaMemcpyDeviceToHost);
}

int gf_fetch(gf_queue queue, void *to, const void *from, size_t size)
{
	const size_t piece = GF_SHRUNK(64 << 20, 16 << 10);

	for (size_t at = 0; at < size; at += piece)
		if (gf_download(
		        queue, (uint8_t *)to + at, (const uint8_t *)from + at, gf_least(piece, size - at)))
			return -1;
	return gf_wait(queue);
}

int gf_copy_on_card(gf_queue queue, void *to, const void *from, size_t size)
{
	return copy(queue, to, from, size, cudaMemcpyDeviceToDevice);
}

int gf_clear(gf_queue queue, void *on_card, size_t size)
{
	return gf_cuda_check(GF_DRIVER(cudaMemsetAsync(on_card, 0, size, queue.stream)), queue.err);
}

int gf_record(gf_queue queue, cudaEvent_t event)
{
	return gf_cuda_check(GF_DRIVER(cudaEventRecord(event, queue.stream)), queue.err);
}

int gf_follow(gf_queue queue, cudaEvent_t event)
{
	return gf_cuda_check(GF_DRIVER(cudaStreamWaitEvent(queue.stream, event)), queue.err);
}

int gf_free_memory(gf_queue queue, size_t *size)
{
	size_t total;

	return gf_cuda_check(GF_DRIVER(cudaMemGetInfo(size, &total)), queue.err);
}

cudaError_t gf_deallocate(gf_memory_kind kind, void *data)
{
	if (kind == GF_PAGEABLE)
		free(data);
	if (!data || kind == GF_PAGEABLE)
		return cudaSuccess;
	return GF_DRIVER(kind == GF_PINNED ? cudaFreeHost(data) : cudaFree(data));
}

int gf_reallocate(gf_queue queue, gf_memory_kind kind, uint8_t **data, size_t *capacity, size_t size)
{
	size_t padded = size + 2 * GF_SLACK;
	void *old = *data, *fresh;

	*data = nullptr;
	if (gf_cuda_check(gf_deallocate(kind, old), queue.err))
		return -1;
	if (kind == GF_PAGEABLE && !(fresh = malloc(padded)))
		return gf_fail_memory(queue.err);
	if (kind != GF_PAGEABLE &&
	    gf_cuda_check(
	        GF_DRIVER(kind == GF_PINNED ? cudaMallocHost(&fresh, padded) : cudaMalloc(&fresh, padded)),
	        queue.err))
		return -1;
	*data = (uint8_t *)fresh;
	*capacity = size;
	return kind == GF_ON_CARD_ZEROED ? gf_clear(queue, fresh, padded) : 0;
}
