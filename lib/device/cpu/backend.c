#include "device/cpu/cpu.h"

#include "device/cpu/worker.h"

/* With its marks and its batch, a chunk of this size stays in the L2 cache. */
enum { CHUNK_SIZE = 256 << 10 };

static size_t chunk_size(struct gf_worker *worker)
{
	(void)worker;
	return CHUNK_SIZE;
}

static uint8_t *input_buffer(struct gf_worker *base, size_t size, struct gf_error *err)
{
	uint8_t *memory = gf_buffer_array(&((struct gf_cpu_worker *)base)->input, size + 64, 1, err);

	return memory ? memory + -(uintptr_t)memory % 64 : NULL;
}

int gf_cpu_reserve(struct gf_cpu_worker *worker, size_t rows, struct gf_batch *batch, struct gf_error *err)
{
	batch->rows = gf_buffer_array(&worker->rows, rows, sizeof *batch->rows, err);
	batch->fields =
	    gf_buffer_array(&worker->fields, rows * gf_column_count(worker->plan), sizeof *batch->fields, err);
	batch->keys = gf_buffer_array(&worker->keys, rows, sizeof *batch->keys, err);
	batch->values = gf_buffer_array(&worker->values, rows, sizeof *batch->values, err);
	batch->prefixes = gf_buffer_array(&worker->prefixes, rows, sizeof *batch->prefixes, err);
	batch->bad_rows = gf_buffer_array(&worker->bad_rows, rows, sizeof *batch->bad_rows, err);
	return batch->rows && batch->fields && batch->keys && batch->values && batch->prefixes &&
	        batch->bad_rows
	    ? 0
	    : -1;
}

static int run_task(struct gf_cpu_worker *worker, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_batch *batch, struct gf_error *err)
{
	enum gf_task_kind kind = worker->task->kind;

	if (kind == GF_TASK_SELECT && worker->plan->dialect.format == GF_BINARY)
		return gf_cpu_select_records(worker, chunk, cutoff, batch, err);
	if (gf_cpu_split(worker, chunk, batch, err))
		return -1;
	if (kind == GF_TASK_ROUTE)
		return gf_cpu_route(worker, chunk, batch, err);
	if ((kind == GF_TASK_KEYS || kind == GF_TASK_PROBE) && gf_cpu_keys(worker, chunk, batch, err))
		return -1;
	if (kind == GF_TASK_PROBE)
		return gf_cpu_probe(worker, chunk, batch, err);
	if (kind != GF_TASK_ROWS && worker->plan->order_count)
		gf_cpu_select(worker, chunk, kind == GF_TASK_SELECT ? cutoff : NULL, batch);
	return 0;
}

static int by_start(const void *a, const void *b)
{
	return (int)((const struct gf_span *)a)->start - (int)((const struct gf_span *)b)->start;
}

static int process(struct gf_worker *base, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_batch *batch, struct gf_error *err)
{
	*batch = (struct gf_batch){0};
	if (run_task((struct gf_cpu_worker *)base, chunk, cutoff, batch, err))
		return -1;
	/* Each step has added the bad rows that it found. */
	if (batch->bad_count > 1)
		qsort(batch->bad_rows, batch->bad_count, sizeof *batch->bad_rows, by_start);
	return 0;
}

static void close_worker(struct gf_worker *base)
{
	struct gf_cpu_worker *worker = (struct gf_cpu_worker *)base;
	struct gf_buffer *buffers[] = {&worker->input, &worker->marks, &worker->rows, &worker->fields,
	    &worker->keys, &worker->key_bytes, &worker->values, &worker->prefixes, &worker->bad_rows,
	    &worker->likely, &worker->hits, &worker->excerpts, NULL};

	for (struct gf_buffer **buffer = buffers; *buffer; buffer++)
		gf_buffer_free(*buffer);
	free(worker);
}

static struct gf_worker *open_worker(
    struct gf_backend *backend, const struct gf_task *task, struct gf_error *err)
{
	struct gf_cpu_worker *worker = gf_alloc(1, sizeof *worker, err);

	if (!worker)
		return NULL;
	worker->worker = (struct gf_worker){chunk_size, input_buffer, process, close_worker};
	worker->cpu = (struct gf_cpu *)backend;
	worker->task = task;
	worker->plan = task->plan;
	return &worker->worker;
}

static void close_backend(struct gf_backend *backend)
{
	free(backend);
}

struct gf_backend *gf_cpu_open(unsigned threads, const char *simd, struct gf_error *err)
{
	const struct gf_scanner_set *scanners = gf_choose_scanners(simd);

	if (!scanners) {
		gf_fail_usage(err, "GFILTERS_SIMD is %s; use scalar, sse2, avx2, avx512 or neon",
		    gf_excerpt(simd, strlen(simd)).text);
		return NULL;
	}
	struct gf_cpu *cpu = gf_alloc(1, sizeof *cpu, err);

	if (!cpu)
		return NULL;
	*cpu = (struct gf_cpu){{open_worker, gf_cpu_place, gf_cpu_sort, close_backend}, scanners, threads};
	return &cpu->backend;
}

const char *gf_cpu_simd(const struct gf_backend *backend)
{
	return ((const struct gf_cpu *)backend)->scanners->name;
}
