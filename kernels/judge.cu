/* The row kernel: a thread takes one row from its marks to its verdict, and drafts its share of the batch. */
#include "keys.cuh"
#include "probe.cuh"
#include "select.cuh"
#include "split.cuh"
#include "votes.cuh"

namespace
{

/* One kernel for each, so that none holds registers for the work of another. */
enum work { FIND, MAKE_KEY, PROBE, SELECT, ROUTE_BY_HASH, ROUTE_BY_FOREIGN_HASH, ROUTE_BY_RANGE };

struct outcome {
	gf_span row;
	gf_key key;
	uint64_t value, prefix;
};

} // namespace

template <work what>
GF_DEVICE gf_verdict use_key(const gf_job &job, const gf_span *fields, gf_key_room *room, outcome *out)
{
	const gf_task &task = job.task;
	gf_verdict verdict = gf_make_key(job, fields, room, &out->key);

	if (verdict != GF_GOOD)
		return verdict;
	out->value = gf_hash(task.hasher, out->key.bytes, out->key.span.size);
	if (what == ROUTE_BY_HASH)
		out->value = gf_scale(out->value, task.parts);
	if (what == PROBE) {
		out->value = gf_find_entry(&task.index, out->value, out->key.bytes, out->key.span.size);
		if (out->value == GF_DAMAGED_SLOT)
			atomicOr(&job.tally->rows.damaged, 1u);
	}
	if (what == MAKE_KEY && job.draft.prefixes)
		return gf_order_prefix(task.plan, job.data, fields + task.plan->key_count, &out->prefix);
	return GF_GOOD;
}

template <work what> GF_DEVICE gf_verdict route(const gf_job &job, const gf_span *fields, outcome *out)
{
	const gf_task &task = job.task;
	gf_verdict verdict;
	uint32_t part = 0;

	if (what == ROUTE_BY_FOREIGN_HASH)
		verdict = gf_foreign_part(task.plan, task.rule, task.parts, job.data, fields, &part);
	else if ((verdict = gf_order_prefix(task.plan, job.data, fields, &out->prefix)) == GF_GOOD)
		part = gf_range_part(task.plan, task.bounds, task.parts, job.data, fields, out->prefix);
	out->value = part;
	return verdict;
}

template <work what>
GF_DEVICE gf_verdict judge_row(const gf_job &job, uint32_t number, gf_key_room *room, outcome *out)
{
	gf_span *fields = job.draft.fields + (size_t)number * gf_column_count(job.task.plan);
	gf_verdict verdict = gf_find_row(job, number, &out->row, fields);

	if (verdict != GF_GOOD || what == FIND)
		return verdict;
	if (what == SELECT)
		return gf_select_row(job, fields + job.task.plan->key_count, &out->prefix);
	if (what == ROUTE_BY_FOREIGN_HASH || what == ROUTE_BY_RANGE)
		return route<what>(job, fields, out);
	return use_key<what>(job, fields, room, out);
}

/* Three blocks to a multiprocessor leave each thread enough registers not to spill. */
template <work what>
static __global__ void __launch_bounds__(GF_BLOCK, 3) judge_rows(const __grid_constant__ gf_job job)
{
	uint32_t number = (uint32_t)gf_thread_number();
	gf_key_room room;
	outcome out = {};
	gf_verdict verdict = number < job.row_count ? judge_row<what>(job, number, &room, &out) : GF_DROPPED;

	if (what == MAKE_KEY)
		gf_publish_keys(job, verdict == GF_GOOD, &room, &out.key);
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
	switch (task->kind) {
	case GF_TASK_ROWS: return judge_rows<FIND>;
	case GF_TASK_KEYS: return judge_rows<MAKE_KEY>;
	case GF_TASK_PROBE: return judge_rows<PROBE>;
	case GF_TASK_SELECT: return judge_rows<SELECT>;
	default:
		return task->rule == GF_ROUTE_NATIVE ? judge_rows<ROUTE_BY_HASH>
		    : task->rule == GF_ROUTE_RANGE   ? judge_rows<ROUTE_BY_RANGE>
		                                     : judge_rows<ROUTE_BY_FOREIGN_HASH>;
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

	if (gf_carve(queue, &worker->draft, carve) || run(worker))
		return -1;
	/* A row that found no room did not go on to claim any more, so once is enough. */
	size_t claimed = worker->tally->rows.key_bytes;

	if (claimed >= GF_KEY_ENCODED)
		return gf_fail(
		    queue.err, "the keys of one chunk exceed 2 GiB; lower GFILTERS_CHUNK or --max-record");
	if (claimed > job->key_room &&
	    (gf_reserve(queue, &worker->key_bytes, claimed) ||
	        gf_clear(queue, &job->tally->rows, sizeof job->tally->rows) || run(worker)))
		return -1;
	return worker->tally->rows.damaged ? gf_blocks_damaged(worker->task->blocks, queue.err) : 0;
}
