/* The CUDA back end and its workers. Their pinned buffers together are the ring that feeds the card. */
#include <stdlib.h>

#include "device/cuda.h"
#include "worker.cuh"

constexpr size_t RING_SIZE = 128 << 20;
constexpr size_t SMALLEST_CHUNK = GF_SHRUNK(256 << 10, 16 << 10), LARGEST_CHUNK = GF_SHRUNK(8 << 20, 64 << 10);
/* Results take several words for each row, however short it is. */
constexpr size_t MOST_ROWS = GF_SHRUNK(512 << 10, 8 << 10);
/* With all that is made from it, a chunk stays within this many times its size on the card. */
constexpr size_t CARD_BYTES_PER_BYTE = 32;

static size_t at_most(size_t size, size_t limit)
{
	return size < limit ? size : limit;
}

static size_t chunk_size(gf_worker *base)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;
	gf_gpu *gpu = worker->gpu;
	size_t ring = at_most(RING_SIZE, gpu->memory / CARD_BYTES_PER_BYTE);
	size_t size = at_most(LARGEST_CHUNK, ring / __atomic_load_n(&gpu->workers, __ATOMIC_RELAXED));
	size_t row_size = __atomic_load_n(&gpu->row_size, __ATOMIC_RELAXED);

	/* Pinning is slow, so the chunks are small until one has been seen to be full. */
	size = at_most(size, row_size * MOST_ROWS);
	return size > SMALLEST_CHUNK ? size : SMALLEST_CHUNK;
}

static uint8_t *input_buffer(gf_worker *base, size_t size, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	worker->queue.err = err;
	return gf_reserve(worker->queue, &worker->input, size) ? nullptr : worker->input.data;
}

int gf_gpu_upload(gf_gpu_worker *worker, const gf_chunk *chunk, const gf_cutoff *cutoff)
{
	gf_queue queue = worker->queue;
	gf_kernel_args *args = &worker->args;

	args->cutoff = cutoff && args->task.kind == GF_TASK_SELECT ? *cutoff : gf_cutoff{};
	size_t cutoff_size = args->cutoff.length * sizeof *args->cutoff.words;

	if (gf_reserve(queue, &worker->chunk, chunk->size) ||
	    (cutoff_size && gf_reserve(queue, &worker->cutoff, cutoff_size)) ||
	    gf_upload(queue, worker->cutoff.data, args->cutoff.words, cutoff_size))
		return -1;
	args->cutoff.words = (const uint64_t *)worker->cutoff.data;
	args->data = worker->chunk.data;
	return gf_upload(queue, worker->chunk.data, chunk->data, chunk->size);
}

/* Rounds down to a power of two, so that the size of chunks seldom changes. */
static void note_row_size(gf_gpu *gpu, const gf_chunk *chunk, const gf_batch *batch)
{
	size_t row_size = 1;

	if (chunk->size < SMALLEST_CHUNK / 2)
		return;
	while (row_size * 2 * (batch->row_count ? batch->row_count : 1) <= chunk->size)
		row_size *= 2;
	__atomic_store_n(&gpu->row_size, row_size, __ATOMIC_RELAXED);
}

/* The chunk is the caller's again, so no copy may still be reading it. */
static int abandon_chunk(gf_gpu_worker *worker)
{
	cudaStreamSynchronize(worker->queue.stream);
	return -1;
}

static int submit(gf_worker *base, const gf_chunk *chunk, const gf_cutoff *cutoff, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	worker->queue.err = err;
	worker->submitted = chunk;
	worker->submitted_cutoff = cutoff;
	if (chunk->size == 0)
		return 0;
	return gf_gpu_upload(worker, chunk, cutoff) ? abandon_chunk(worker) : 1;
}

static int collect(gf_worker *base, gf_batch *batch, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;
	const gf_chunk *chunk = worker->submitted;

	*batch = {};
	if (chunk->size == 0)
		return 0;
	worker->queue.err = err;
	if (gf_gpu_scan(worker, chunk) || gf_gpu_evaluate(worker) || gf_gpu_reduce(worker) ||
	    gf_gpu_gather(worker, batch))
		return abandon_chunk(worker);
	note_row_size(worker->gpu, chunk, batch);
	if (worker->tally->rows.too_long &&
	    gf_gpu_finish_long_rows(worker, chunk, worker->submitted_cutoff, batch))
		return -1;
	if (worker->task->kind != worker->args.task.kind)
		return gf_gpu_probe_on_host(worker->task, chunk, batch, err);
	return 0;
}

template <class... Memory> static void release_all(Memory *...memory)
{
	(gf_release(memory), ...);
}

static void close_worker(gf_worker *base)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	gf_queue_close(&worker->queue);
	release_all(&worker->input, &worker->output, &worker->amended, &worker->counts, &worker->chunk,
	    &worker->key_bytes, &worker->kept_key_bytes, &worker->segments, &worker->marks, &worker->draft,
	    &worker->key_table, &worker->sorting, &worker->floors, &worker->gathered, &worker->cutoff,
	    &worker->card_counts);
	gf_buffer_free(&worker->amended_keys);
	__atomic_sub_fetch(&worker->gpu->workers, 1, __ATOMIC_RELAXED);
	free(worker);
}

gf_worker *gf_gpu_open_worker(gf_session *session, gf_error *err)
{
	const gf_gpu_session *shared = (gf_gpu_session *)session;
	gf_gpu_worker *worker = (gf_gpu_worker *)calloc(1, sizeof *worker);

	if (!worker) {
		gf_fail_memory(err);
		return nullptr;
	}
	worker->worker = {session, chunk_size, input_buffer, submit, collect, close_worker};
	worker->gpu = shared->gpu;
	worker->task = session->task;
	worker->args.task = shared->task;
	__atomic_add_fetch(&worker->gpu->workers, 1, __ATOMIC_RELAXED);
	if (gf_queue_open(&worker->queue, worker->gpu->device, err) ||
	    gf_reserve(worker->queue, &worker->counts, sizeof(gf_tally)) ||
	    gf_reserve(worker->queue, &worker->card_counts, sizeof(gf_tally))) {
		close_worker(&worker->worker);
		return nullptr;
	}
	worker->tally = (gf_tally *)worker->counts.data;
	worker->args.tally = (gf_tally *)worker->card_counts.data;
	return &worker->worker;
}

static void close_backend(gf_backend *backend)
{
	free(backend);
}

bool gf_cuda_built(void)
{
	return true;
}

gf_backend *gf_cuda_open(int device, gf_error *err)
{
	size_t memory;

	if (gf_cuda_check(cudaSetDevice(device), err, "no usable GPU: ") ||
	    gf_free_memory({nullptr, err}, &memory))
		return nullptr;
	gf_gpu *gpu = (gf_gpu *)malloc(sizeof *gpu);

	if (!gpu) {
		gf_fail_memory(err);
		return nullptr;
	}
	*gpu = {{gf_gpu_begin, gf_gpu_place, gf_gpu_sort, close_backend}, device, memory, 0, 0};
	return &gpu->backend;
}
