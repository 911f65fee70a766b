/* The row kernel: a thread takes one row from its marks to its verdict, and drafts its share of the batch. */
#include "judge.cuh"

#include "split.cuh"
#include "votes.cuh"

template <gf_work what>
GF_DEVICE gf_verdict judge_row(const gf_job &job, uint32_t number, gf_key_room *room, gf_outcome *out)
{
	gf_span *fields = job.draft.fields + (size_t)number * gf_column_count(job.task.plan);
	gf_verdict verdict = gf_find_row(job, number, &out->row, fields);

	if (verdict != GF_GOOD || what == FIND)
		return verdict;
	if (gf_is_slow_to_parse(job.task.plan, out->row, fields))
		return gf_leave_to_host(job);
	if (gf_needs_key(what))
		verdict = gf_make_key(job, fields, room, &out->key);
	return verdict == GF_GOOD ? gf_use_fields(what, job, fields, out) : verdict;
}

/* Three blocks to a multiprocessor leave each thread enough registers not to spill. */
template <gf_work what>
static __global__ void __launch_bounds__(GF_BLOCK, 3) judge_rows(const __grid_constant__ gf_job job)
{
	uint32_t number = (uint32_t)gf_thread_number();
	gf_key_room room;
	gf_outcome out = {};
	gf_verdict verdict = number < job.row_count ? judge_row<what>(job, number, &room, &out) : GF_DROPPED;

	if (what == MAKE_KEY)
		gf_publish_keys(job, verdict == GF_GOOD, &room, &out.key);
	if (what == PROBE && out.value == GF_DAMAGED_SLOT)
		atomicOr(&job.tally->rows.damaged, 1u);
	if (verdict == GF_GOOD || verdict > GF_DROPPED)
		job.draft.rows[number] = out.row;
	if (verdict == GF_GOOD) {
		if (what == MAKE_KEY)
			job.draft.keys[number] = out.key.span;
		if (job.draft.values)
			job.draft.values[number] = out.value;
		if (job.draft.prefixes)
			job.draft.prefixes[number] = out.prefix;
	}
	gf_count_verdicts(job, verdict);
}

static auto kernel_for(const gf_task *task) -> void (*)(gf_job)
{
	switch (gf_work_for(task)) {
	case FIND: return judge_rows<FIND>;
	case MAKE_KEY: return judge_rows<MAKE_KEY>;
	case PROBE: return judge_rows<PROBE>;
	case ROUTE_BY_HASH: return judge_rows<ROUTE_BY_HASH>;
	case SELECT: return judge_rows<SELECT>;
	case ROUTE_BY_RANGE: return judge_rows<ROUTE_BY_RANGE>;
	default: return judge_rows<ROUTE_BY_FOREIGN_HASH>;
	}
}

static int run(gf_gpu_worker *worker)
{
	gf_job *job = &worker->job;

	job->key_bytes = worker->key_bytes.data;
	job->key_room = job->key_bytes ? worker->key_bytes.capacity : 0;
	if (job->row_count && gf_launch(worker->queue, kernel_for(&job->task), job->row_count, *job))
		return -1;
	return gf_gpu_read_tally(worker);
}

int gf_gpu_judge(gf_gpu_worker *worker)
{
	gf_job *job = &worker->job;
	gf_queue queue = worker->queue;
	size_t tiles = gf_tiles_for(job->row_count);
	auto carve = [&](gf_carver *memory) {
		gf_gpu_lay_out(worker, job->row_count, 0, memory, &job->draft);
		job->votes = memory->take<gf_votes>(tiles * GF_BLOCK / GF_WARP);
		job->tiles = memory->take<uint64_t>(tiles);
	};

	job->task.reduction = worker->task->reduction;
	if (gf_carve(queue, &worker->draft, carve) || run(worker))
		return -1;
	/* A row that found no room did not go on to claim any more, so once is enough. */
	size_t claimed = worker->tally->rows.key_bytes;

	if (gf_check_key_bytes(claimed, queue.err))
		return -1;
	if (claimed > job->key_room &&
	    (gf_reserve(queue, &worker->key_bytes, claimed) ||
	        gf_clear(queue, &job->tally->rows, sizeof job->tally->rows) || run(worker)))
		return -1;
	return worker->tally->rows.damaged ? gf_blocks_damaged(worker->task->blocks, queue.err) : 0;
}
