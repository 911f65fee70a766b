/*
 * Prints the machine's ceilings, and the kernels' rates on data that is already on the card, as rows of a
 * table. A kernel's time is the median by CUDA events, and includes its launches.
 *
 *	rates INPUT			the ceilings
 *	rates FACT.tsv FACT.csv		the kernels
 */
#include <algorithm>
#include <fcntl.h>
#include <functional>
#include <stdio.h>
#include <unistd.h>

#include "device/cuda.h"
#include "place.cuh"
#include "row/key.h"
#include "worker.cuh"

extern "C" {
#include "base/bulk.h"
#include "base/pipeline.h"
#include "base/system.h"
}

/* The simulator runs this only to test it, so there its sizes are not those that the rows name. */
constexpr size_t MIB = GF_SHRUNK(1 << 20, 1 << 10), TABLE_KEYS = GF_SHRUNK(100000000, 8000);
constexpr size_t FLOATS = 256 * MIB, LARGE_K = GF_SHRUNK(1000000, 1000);

static gf_error err;
static gf_backend *gpu;
static gf_queue queue;

static void must(bool failed)
{
	if (!failed)
		return;
	fprintf(stderr, "rates: %s\n", err.status ? gf_message(&err).text : "a result is wrong");
	exit(1);
}

template <class T> static T *allocate(size_t count)
{
	T *memory = (T *)gf_bulk_alloc(count, sizeof(T), &err);

	must(!memory);
	return memory;
}

static uint64_t scramble(uint64_t number)
{
	return gf_fold(gf_fold(number ^ GF_HASH_A, GF_HASH_B), GF_HASH_D);
}

static void print_rate(const char *what, size_t count, double seconds, const char *unit)
{
	printf("| %s | %.1f %s | %.3f ms |\n", what, (double)count / seconds / 1e9, unit, seconds * 1e3);
	fflush(stdout);
}

/* The median of several runs, after one to warm up. `prepare` is not timed. */
template <class Prepare, class Work> static double time_on(gf_queue on, Prepare prepare, Work work)
{
	float times[7];
	cudaEvent_t start, end;

	must(gf_cuda_check(cudaEventCreate(&start), &err) || gf_cuda_check(cudaEventCreate(&end), &err));
	must(prepare() || work());
	for (float &milliseconds : times)
		must(prepare() || gf_cuda_check(cudaEventRecord(start, on.stream), &err) || work() ||
		    gf_cuda_check(cudaEventRecord(end, on.stream), &err) || gf_wait(on) ||
		    gf_cuda_check(cudaEventElapsedTime(&milliseconds, start, end), &err));
	cudaEventDestroy(start);
	cudaEventDestroy(end);
	std::sort(times, times + 7);
	return times[3] / 1e3;
}

template <class Work> static double time_on(gf_queue on, Work work)
{
	return time_on(
	    on, [] { return 0; }, work);
}

struct reading {
	int fd;
	size_t blocks, block_size;
	uint8_t *ring;
};

static void read_file(void *context, size_t thread)
{
	const reading *args = (const reading *)context;

	for (size_t i = 0; i < args->blocks; i++)
		must(gf_read_at(args->fd, args->ring + thread * args->block_size, args->block_size,
		    (i + thread * 15) % args->blocks * args->block_size, "input", &err));
}

static void measure_ceilings(const char *path)
{
	const size_t size = 128 * MIB;
	gf_memory<GF_PINNED> pinned = {};
	gf_memory<GF_ON_CARD> card = {};
	double start = gf_seconds();

	must(gf_reserve(queue, &pinned, size));
	print_rate("pinning 128 MiB", size, gf_seconds() - start, "GB/s");
	must(gf_reserve(queue, &card, size));
	print_rate("host to card", size,
	    time_on(queue, [&] { return gf_upload(queue, card.data, pinned.data, size); }), "GB/s");
	print_rate("card to host", size,
	    time_on(queue, [&] { return gf_download(queue, pinned.data, card.data, size); }), "GB/s");
	for (unsigned threads : {2u, (unsigned)sysconf(_SC_NPROCESSORS_ONLN)}) {
		int fd = open(path, O_RDONLY);
		size_t file_size = (size_t)lseek(fd, 0, SEEK_END);
		size_t block_size = std::min({size / threads, 8 * MIB, file_size});
		reading args = {fd, file_size / block_size, block_size, pinned.data};
		char what[64];

		start = gf_seconds();
		gf_parallel_for(threads, threads, read_file, &args);
		snprintf(what, sizeof what, "`pread` into pinned memory, %u threads", threads);
		print_rate(what, args.blocks * block_size * threads, gf_seconds() - start, "GB/s");
		close(fd);
	}
	gf_release(&pinned);
	gf_release(&card);
}

/* Leaves the chunk on the card, with room for all that the task makes of it. */
static gf_gpu_worker *upload_chunk(const gf_task *task, const gf_chunk *chunk, gf_batch *batch)
{
	gf_gpu_worker *worker = (gf_gpu_worker *)gf_open_alone(gpu, task, &err);

	must(!worker || gf_process(&worker->worker, chunk, nullptr, batch, &err));
	return worker;
}

/* Times the kernels of a task on one chunk, and counts the rows that get a value other than 0. */
static double time_task(const gf_task *task, const gf_chunk *chunk, size_t *with_value)
{
	gf_batch batch;
	gf_gpu_worker *worker = upload_chunk(task, chunk, &batch);

	must(batch.count != batch.row_count);
	*with_value = batch.count - std::count(batch.values, batch.values + batch.count, 0);
	double seconds = time_on(worker->queue, [&] { return gf_gpu_scan(worker) || gf_gpu_evaluate(worker); });

	gf_close_alone(&worker->worker);
	return seconds;
}

static void measure_text(const char *name, const char *path, gf_dialect dialect)
{
	uint8_t *text = allocate<uint8_t>(256 * MIB);
	gf_plan plan = {dialect};
	gf_task task = {GF_TASK_KEYS, &plan};
	int fd = open(path, O_RDONLY);
	size_t file_size = (size_t)lseek(fd, 0, SEEK_END), most = std::min(256 * MIB, file_size), hashed;

	plan.width = 6;
	plan.key_count = plan.columns[0].index = 1;
	must(gf_read_at(fd, text, most, 0, path, &err));
	for (size_t size : {std::min(8 * MIB, most), most}) {
		gf_chunk chunk = {text, (uint32_t)((uint8_t *)memrchr(text, '\n', size) + 1 - text), '\n'};
		char what[64];

		snprintf(what, sizeof what, "split and key kernels, %s, %zu MiB", name, size / MIB);
		print_rate(what, chunk.size, time_task(&task, &chunk, &hashed), "GB/s");
		must(hashed == 0);
	}
	close(fd);
	gf_bulk_free(text);
}

static gf_plan records_of(gf_type type)
{
	gf_plan plan = {{GF_BINARY}};

	plan.width = plan.columns[0].size = 4;
	plan.columns[0].type = type;
	return plan;
}

static int copy_on_card(gf_queue on, void *to, const void *from, size_t words)
{
	return gf_copy_on_card(on, to, from, words * sizeof(uint64_t));
}

namespace
{

/* A worker that has all the floats on the card, and a sorter for its contenders. */
struct selection {
	gf_gpu_worker *worker;
	const float *floats;
	gf_cutoff cutoff; /* its word is on the card */
	gf_memory<GF_ON_CARD> memory;
	gf_radix_sort sorter;
};

} // namespace

/* Runs the kernels on the first `count` floats until their results fit. Floats are uploaded only if room was
 * made. */
static int select_contenders(selection *job, size_t count)
{
	gf_gpu_worker *worker = job->worker;
	gf_chunk chunk = {nullptr, (uint32_t)(count * sizeof(float)), 0, true};
	gf_queue on = worker->queue;

	worker->submitted = &chunk;
	worker->submitted_cutoff = &job->cutoff;
	do {
		gf_demand room = worker->room;

		if (gf_gpu_prepare(worker) ||
		    (memcmp(&room, &worker->room, sizeof room) != 0 &&
		        gf_upload(on, (void *)worker->args.chunk.data, job->floats, FLOATS * sizeof(float))))
			return -1;
		if (gf_gpu_scan(worker) || gf_gpu_evaluate(worker) || gf_gpu_gather(worker) ||
		    gf_download(on, &worker->tally, worker->args.tally, sizeof worker->tally) || gf_wait(on))
			return -1;
	} while (!gf_gpu_note_demand(worker));
	return 0;
}

/* Leaves in the sorter the prefixes and places of those that reach the cutoff, the best last. */
static int rank_contenders(selection *job, size_t count)
{
	gf_gpu_worker *worker = job->worker;
	gf_radix_sort *sorter = &job->sorter;
	gf_queue on = worker->queue;
	gf_results kept;

	if (select_contenders(job, count))
		return -1;
	gf_find_results(worker->args, worker->tally, 0, worker->args.tally, &kept);
	return gf_radix_open(on, &job->memory, gf_low_count(worker->tally.stages[0].kept_and_bad), sorter) ||
	    copy_on_card(on, sorter->keys, kept.prefixes, sorter->count) ||
	    copy_on_card(on, sorter->values, kept.rows, sorter->count) || gf_radix_run(on, sorter, 0, 64);
}

/* The job of torch.topk. As in gtopk, the K-th best of what has been seen is the cutoff for what follows. */
static int find_best(selection *job, size_t k)
{
	const size_t growth = k < LARGE_K ? 128 : 4;
	size_t count = FLOATS;

	while (count / growth >= k)
		count /= growth;
	job->cutoff = {};
	for (count *= growth; count <= FLOATS; count *= growth) {
		if (rank_contenders(job, count))
			return -1;
		job->cutoff = {job->sorter.keys + job->sorter.count - k, 1, true};
	}
	return 0;
}
/* `best` are the K largest floats, in descending order. */
static void check_best(const gf_radix_sort *sorter, const float *floats, const float *best, size_t k)
{
	gf_span *rows = allocate<gf_span>(k);

	must(gf_download(queue, rows, sorter->values + sorter->count - k, k * sizeof *rows) || gf_wait(queue));
	for (size_t i = 0; i < k; i++)
		must(floats[rows[k - 1 - i].start / sizeof *floats] != best[i]);
	gf_bulk_free(rows);
}

static void measure_top_k()
{
	float *floats = allocate<float>(FLOATS), *best = allocate<float>(LARGE_K);
	gf_plan plan = records_of(GF_FLOAT);
	gf_task task = {GF_TASK_SELECT, &plan};
	gf_chunk chunk = {(const uint8_t *)floats, FLOATS * sizeof *floats, 0, true};
	gf_batch all;

	plan.order_count = 1;
	for (size_t i = 0; i < FLOATS; i++)
		floats[i] = (float)(scramble(i) >> 40) / (1 << 24);
	std::partial_sort_copy(floats, floats + FLOATS, best, best + LARGE_K, std::greater<float>());
	selection job = {upload_chunk(&task, &chunk, &all), floats};

	for (size_t k : {(size_t)100, LARGE_K}) {
		double seconds = time_on(job.worker->queue, [&] { return find_best(&job, k); });
		char what[80];

		check_best(&job.sorter, floats, best, k);
		snprintf(what, sizeof what, "select and sort kernels, top K of 2^28 floats, K = %zu", k);
		print_rate(what, FLOATS, seconds, "G/s");
	}
	gf_close_alone(&job.worker->worker);
	gf_release(&job.memory);
	gf_bulk_free(best);
	gf_bulk_free(floats);
}

static void measure_placing(const gf_placement *keys, uint64_t home_buckets)
{
	gf_region region = {home_buckets, 0, home_buckets};
	auto upload = [&] {
		return gf_upload(queue, gf_spare_pairs(&region.sorter), keys, TABLE_KEYS * sizeof *keys);
	};

	must(gf_region_open(queue, &region, TABLE_KEYS));
	print_rate("place kernels, 100M keys", TABLE_KEYS,
	    time_on(queue, upload, [&] { return gf_region_place(queue, &region); }), "G/s");
	print_rate("sort kernels, 100M words with their items", TABLE_KEYS,
	    time_on(queue, upload, [&] { return gf_sort_on_card(queue, &region.sorter); }), "G/s");
	gf_release(&region.for_sorter);
	gf_release(&region.for_slots);
}

static void measure_probes(const gf_task *task)
{
	uint32_t *queries = allocate<uint32_t>(TABLE_KEYS);
	gf_chunk chunk = {(const uint8_t *)queries, TABLE_KEYS * sizeof *queries, 0, true};
	size_t found;

	for (bool hits : {true, false}) {
		for (size_t i = 0; i < TABLE_KEYS; i++)
			queries[i] = (uint32_t)gf_scale(scramble(i), TABLE_KEYS) * 2 + !hits;
		print_rate(hits ? "probe kernel, 100M 32-bit keys, all found"
		                : "probe kernel, 100M 32-bit keys, none found",
		    TABLE_KEYS, time_task(task, &chunk, &found), "G/s");
		must(found != (hits ? TABLE_KEYS : 0));
	}
	gf_bulk_free(queries);
}

/* The table holds the even numbers, with no values, at a load of 0.7. */
static void measure_table()
{
	const size_t entry_size = 10, slots_start = GF_BUCKET_SIZE + TABLE_KEYS * entry_size;
	const uint64_t home_buckets = TABLE_KEYS * 10 / 7 / GF_BUCKET_SLOTS;
	const size_t size = slots_start + gf_slot_count(home_buckets) * sizeof(uint64_t);
	uint8_t *file = allocate<uint8_t>(size);
	gf_placement *keys = allocate<gf_placement>(TABLE_KEYS);
	gf_plan plan = records_of(GF_UNSIGNED);
	gf_blocks blocks = {"table", file, size, nullptr, file, true};
	gf_task task = {GF_TASK_PROBE, &plan};

	plan.key_count = 1;
	task.index = {file, GF_BUCKET_SIZE, slots_start, slots_start, home_buckets, gf_hasher_for(0)};
	task.blocks = &blocks;
	for (size_t i = 0; i < TABLE_KEYS; i++) {
		size_t offset = GF_BUCKET_SIZE + i * entry_size;
		uint8_t *key = gf_put_varint(file + offset, 8);

		gf_store64(key, 2 * i);
		keys[i] = {gf_hash(task.index.hasher, key, 8), offset};
	}
	measure_placing(keys, home_buckets);
	double start = gf_seconds();

	must(gpu->place(gpu, keys, TABLE_KEYS, home_buckets, (uint64_t *)(file + slots_start), &err));
	print_rate("placing 100M keys, with the copies both ways", TABLE_KEYS, gf_seconds() - start, "G/s");
	measure_probes(&task);
	gf_bulk_free(keys);
	gf_bulk_free(file);
}

int main(int argc, char **argv)
{
	double start = gf_seconds();

	must(!(gpu = gf_cuda_open(0, &err)) || gf_queue_open(&queue, &err));
	if (argc == 2) {
		printf("| starting CUDA | | %.0f ms |\n", (gf_seconds() - start) * 1e3);
		measure_ceilings(argv[1]);
	} else if (argc == 3) {
		measure_text("TSV", argv[1], {GF_DELIMITED, '\t', false});
		measure_text("CSV", argv[2], {GF_DELIMITED, ',', true});
		measure_top_k();
		measure_table();
	}
	gf_queue_close(&queue);
	gpu->close(gpu);
	return 0;
}
