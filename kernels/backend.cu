/* The CUDA back end and its workers, which wait once for a chunk if its forecast holds. */
#include <stdlib.h>

#include "device/cuda.h"
#include "keys.cuh"

constexpr size_t SMALLEST_CHUNK = GF_SHRUNK(256 << 10, 16 << 10);
/* Results take several words for each row, however short it is. */
constexpr size_t MOST_ROWS = GF_SHRUNK(1 << 20, 8 << 10);
constexpr size_t SPARE_RESULTS = GF_SHRUNK(8 << 10, 64), LARGEST_PRINTED = GF_SHRUNK(256 << 20, 256 << 10);
constexpr unsigned PLAIN_CHUNKS = GF_SHRUNK(16, 1);

/* The last chunk tells how large one can be before its rows or its results are too many. */
static size_t chunk_size(gf_worker *base)
{
	const gf_gpu_worker *worker = (gf_gpu_worker *)base;
	const gf_gpu_session *shared = worker->shared;
	size_t size = shared->chunk_size, last = worker->last.chunk;

	if (last >= SMALLEST_CHUNK / 2)
		size = gf_least(size, last * MOST_ROWS / (worker->last.rows + 1));
	/* A selection's results do not grow with its chunk. */
	if (last >= SMALLEST_CHUNK / 2 && worker->task->kind != GF_TASK_SELECT)
		size = gf_least(size, last * (shared->output_room / 16 * 15) / (worker->last_results + 1));
	return gf_most(size, SMALLEST_CHUNK);
}

static uint8_t *input_buffer(gf_worker *base, size_t size, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	worker->queue.err = err;
	if (worker->slot && size <= worker->shared->input_room)
		return worker->slot;
	return gf_reserve(worker->queue, &worker->input, size) ? nullptr : worker->input.data;
}

int gf_gpu_upload(gf_gpu_worker *worker)
{
	gf_kernel_args *args = &worker->args;
	const uint64_t *words = args->cutoff.words;

	args->cutoff.words = worker->cutoff;
	if (gf_upload(worker->queue, worker->cutoff, words, args->cutoff.length * sizeof *words))
		return -1;
	return gf_upload(worker->queue, (void *)args->chunk.data, worker->submitted->data, args->chunk.size);
}

static int download(gf_gpu_worker *worker, size_t size)
{
	const gf_gpu_session *shared = worker->shared;
	bool fits_slot = worker->slot && size <= shared->output_room;

	if (!fits_slot && gf_reserve(worker->queue, &worker->output, size))
		return -1;
	worker->results = fits_slot ? worker->slot + shared->input_room : worker->output.data;
	worker->results_size = size;
	return gf_download(worker->queue, worker->results, worker->args.tally, size);
}

/* How much to bring back unasked. Too little costs a second wait. */
static size_t forecast_results(const gf_gpu_worker *worker)
{
	const gf_kernel_args *args = &worker->args;
	size_t most = (size_t)(worker->card.data + worker->card.capacity - (uint8_t *)args->tally);
	size_t size = worker->last_results * args->chunk.size / worker->last.chunk;

	if ((!gf_gpu_gives_rows(worker) && !gf_gpu_prints(worker)) || worker->has_floor)
		size = worker->has_floor ? args->task.group_limit * (2 + args->layout.fields) * sizeof(uint64_t)
		                         : 0;
	else if (worker->last_results == 0)
		size = most;
	size += size / 16 + sizeof(gf_tally) + SPARE_RESULTS;
	bool fits_slot = worker->slot && worker->last_results <= worker->shared->output_room;

	return gf_least(size, fits_slot ? gf_least(most, worker->shared->output_room) : most);
}

static int start(gf_gpu_worker *worker)
{
	const gf_task *task = worker->task;

	if (gf_gpu_prepare(worker))
		return -1;
	worker->has_floor = task->kind == GF_TASK_SELECT && !worker->is_unreduced && task->group_limit &&
	    task->group_limit < worker->args.row_room / 2 &&
	    (worker->args.cutoff.length == 0 || worker->last_kept / 2 > task->group_limit);
	if (gf_gpu_upload(worker) || gf_gpu_scan(worker) || gf_gpu_fetch_floor(worker) ||
	    gf_gpu_evaluate(worker) || gf_gpu_reduce(worker))
		return -1;
	if ((worker->ending == GF_TOTALLED && gf_gpu_total(worker)) || gf_gpu_gather(worker) ||
	    (gf_gpu_prints(worker) && gf_gpu_print(worker)))
		return -1;
	return download(worker, forecast_results(worker));
}

/* The chunk is the caller's again, so no copy may still be reading it. */
static int abandon_chunk(gf_gpu_worker *worker)
{
	cudaStreamSynchronize(worker->queue.stream);
	return -1;
}

static gf_ending ending_for(const gf_gpu_worker *worker)
{
	const gf_gpu_session *shared = worker->shared;

	if (shared->session.hand_over && !__atomic_load_n(&shared->has_refused, __ATOMIC_RELAXED))
		return GF_TOTALLED;
	return shared->task.printing.method && shared->task.kind != GF_TASK_KEYS && !worker->plain_chunks
	    ? GF_PRINTED
	    : GF_GATHERED;
}

static int submit(gf_worker *base, const gf_chunk *chunk, const gf_cutoff *cutoff, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	worker->queue.err = err;
	worker->submitted = chunk;
	worker->submitted_cutoff = cutoff;
	if (chunk->size == 0)
		return 0;
	worker->ending = ending_for(worker);
	worker->is_unreduced = worker->plain_chunks;
	worker->plain_chunks -= worker->plain_chunks > 0;
	return start(worker) ? abandon_chunk(worker) : 1;
}

/* Returns whether the chunk has to be started again, and sets the worker up for that. */
static bool must_restart(gf_gpu_worker *worker)
{
	const gf_tally *tally = &worker->tally;
	bool fitted = gf_gpu_note_demand(worker), rows_are_known = gf_all_fits(worker->args, *tally);
	bool is_refused = worker->ending == GF_TOTALLED ? !tally->is_totalled
	                                                : worker->ending == GF_PRINTED && rows_are_known &&
	        (!gf_may_finish(worker->args, *tally) || tally->is_unfit ||
	            tally->printed_size > LARGEST_PRINTED);
	/* The keys of long rows are not known on the card, so none can be reduced. */
	bool lacks_keys = rows_are_known && tally->too_long &&
	    (worker->args.task.reduction != GF_UNREDUCED || worker->has_floor);

	if (is_refused && worker->ending == GF_TOTALLED)
		__atomic_store_n(&worker->shared->has_refused, true, __ATOMIC_RELAXED);
	if (lacks_keys || (is_refused && worker->ending == GF_PRINTED))
		worker->plain_chunks = PLAIN_CHUNKS;
	if (is_refused) {
		worker->ending = GF_GATHERED;
		worker->last_results = 0;
		worker->last.printed = gf_least(worker->last.printed, worker->last.chunk);
	}
	worker->is_unreduced |= lacks_keys;
	return !fitted || is_refused || lacks_keys;
}

static int await_results(gf_gpu_worker *worker)
{
	for (;;) {
		if (gf_wait(worker->queue))
			return -1;
		worker->tally = *(gf_tally *)worker->results;
		if (gf_check_key_bytes(worker->tally.stages[0].key_bytes, worker->queue.err))
			return -1;
		if (!must_restart(worker))
			break;
		if (start(worker))
			return -1;
	}
	if (worker->tally.damaged)
		return gf_blocks_damaged(worker->task->blocks, worker->queue.err);
	worker->last_results = gf_gpu_results_size(worker);
	worker->last_kept = gf_low_count(worker->tally.stages[0].kept_and_bad);
	if (worker->last_results <= worker->results_size)
		return 0;
	return download(worker, worker->last_results) ? -1 : gf_wait(worker->queue);
}

static int collect(gf_worker *base, gf_batch *batch, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;

	*batch = {};
	if (worker->submitted->size == 0)
		return 0;
	worker->queue.err = err;
	if (await_results(worker))
		return abandon_chunk(worker);
	*batch = gf_gpu_batch(worker);
	if (worker->tally.too_long && gf_gpu_finish_long_rows(worker, batch))
		return -1;
	if (worker->task->kind != worker->args.task.kind)
		return gf_gpu_probe_on_host(worker->task, worker->submitted, batch, err);
	return 0;
}

static void close_worker(gf_worker *base)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)base;
	gf_gpu_session *shared = worker->shared;

	gf_queue_close(&worker->queue);
	gf_release(&worker->card);
	gf_release(&worker->input);
	gf_release(&worker->output);
	gf_release(&worker->amended);
	gf_buffer_free(&worker->amended_keys);
	if (worker->slot)
		__atomic_and_fetch(&shared->taken_slots,
		    ~((uint64_t)1 << (size_t)(worker->slot - shared->arena.data) /
		            (shared->input_room + shared->output_room)),
		    __ATOMIC_RELEASE);
	free(worker);
}

static uint8_t *take_slot(gf_gpu_session *shared)
{
	for (unsigned i = 0; i < shared->session.most_workers; i++)
		if (!(__atomic_fetch_or(&shared->taken_slots, (uint64_t)1 << i, __ATOMIC_ACQUIRE) >> i & 1))
			return shared->arena.data + i * (shared->input_room + shared->output_room);
	return nullptr;
}

gf_worker *gf_gpu_open_worker(gf_session *session, gf_error *err)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)calloc(1, sizeof *worker);

	if (!worker) {
		gf_fail_memory(err);
		return nullptr;
	}
	worker->worker = {session, chunk_size, input_buffer, submit, collect, close_worker};
	worker->shared = (gf_gpu_session *)session;
	worker->task = session->task;
	worker->slot = take_slot(worker->shared);
	if (gf_queue_open(&worker->queue, worker->shared->gpu->device, err) == 0)
		return &worker->worker;
	close_worker(&worker->worker);
	return nullptr;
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

	/* A thread that waits then sleeps, and leaves its core to those that read. */
	if (gf_cuda_check(cudaSetDevice(device), err, "no usable GPU: ") ||
	    gf_cuda_check(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync), err) ||
	    gf_free_memory({nullptr, err}, &memory))
		return nullptr;
	gf_gpu *gpu = (gf_gpu *)malloc(sizeof *gpu);

	if (!gpu) {
		gf_fail_memory(err);
		return nullptr;
	}
	*gpu = {{gf_gpu_begin, gf_gpu_place, gf_gpu_sort, close_backend}, device, memory};
	return &gpu->backend;
}
