/* Finds each row's part. */
#include "device/cpu/worker.h"

static void route_by_foreign_hash(const struct gf_task *task, const uint8_t *data, struct gf_batch *batch)
{
	uint32_t columns = gf_column_count(task->plan), kept = 0;

	for (uint32_t i = 0; i < batch->count; i++) {
		uint32_t part = 0;
		enum gf_verdict verdict = gf_foreign_part(
		    task->plan, task->rule, task->parts, data, batch->fields + (size_t)i * columns, &part);

		batch->values[kept] = part;
		if (verdict == GF_GOOD)
			gf_cpu_move_row(batch, columns, kept++, i);
		else
			gf_cpu_reject(batch, batch->rows[i], verdict);
	}
	batch->count = kept;
}

int gf_cpu_route(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_task *task = worker->task;

	if (task->rule == GF_ROUTE_NATIVE) {
		if (gf_cpu_keys(worker, chunk, batch, err))
			return -1;
		for (uint32_t i = 0; i < batch->count; i++)
			batch->values[i] = gf_scale(batch->values[i], task->parts);
	} else if (task->rule == GF_ROUTE_RANGE) {
		gf_cpu_select(worker, chunk, NULL, batch);
		for (uint32_t i = 0; i < batch->count; i++)
			batch->values[i] = gf_range_part(task->plan, task->bounds, task->parts, chunk->data,
			    batch->fields + i, batch->prefixes[i]);
	} else {
		route_by_foreign_hash(task, chunk->data, batch);
	}
	return 0;
}
