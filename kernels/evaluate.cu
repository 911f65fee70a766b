/* The row kernel: a thread takes one row from its marks to its verdict, and drafts its share of the batch. */
#include "evaluate.cuh"

#include "split.cuh"
#include "votes.cuh"

template <gf_work what>
GF_DEVICE gf_verdict evaluate_row(
    const gf_kernel_args &args, uint32_t number, gf_key_room *room, gf_outcome *out)
{
	gf_span *fields = args.draft.fields + (size_t)number * gf_column_count(args.task.plan);
	gf_verdict verdict = gf_find_row(args, number, &out->row, fields);

	if (verdict != GF_GOOD || what == FIND)
		return verdict;
	if (gf_is_slow_to_parse(args.task.plan, out->row, fields))
		return gf_leave_to_host(args);
	if (what == MAKE_KEY && args.draft.words) {
		out->words = args.draft.words + number;
		out->word_stride = args.draft.word_stride;
	}
	if (gf_needs_key(what))
		verdict = gf_make_key(args, fields, room, &out->key);
	return verdict == GF_GOOD ? gf_use_fields(what, args, fields, out) : verdict;
}

/* Three blocks to a multiprocessor leave each thread enough registers not to spill. */
template <gf_work what>
static __global__ void __launch_bounds__(GF_BLOCK, 3) evaluate_rows(const __grid_constant__ gf_kernel_args args)
{
	uint32_t number = (uint32_t)gf_thread_number();
	gf_key_room room;
	gf_outcome out = {};
	gf_verdict verdict =
	    number < args.row_count ? evaluate_row<what>(args, number, &room, &out) : GF_DROPPED;

	if (what == MAKE_KEY)
		gf_publish_keys(args, verdict == GF_GOOD, &room, &out.key);
	if (what == PROBE && out.value == GF_DAMAGED_SLOT)
		atomicOr(&args.tally->rows.damaged, 1u);
	if (verdict == GF_GOOD || verdict > GF_DROPPED)
		args.draft.rows[number] = out.row;
	if (verdict == GF_GOOD) {
		if (what == MAKE_KEY)
			args.draft.keys[number] = out.key.span;
		if (args.draft.values)
			args.draft.values[number] = out.value;
		if (args.draft.prefixes)
			args.draft.prefixes[number] = out.prefix;
	}
	gf_count_verdicts(args, verdict);
}

static auto kernel_for(const gf_task *task) -> void (*)(gf_kernel_args)
{
	switch (gf_work_for(task)) {
	case FIND: return evaluate_rows<FIND>;
	case MAKE_KEY: return evaluate_rows<MAKE_KEY>;
	case PROBE: return evaluate_rows<PROBE>;
	case ROUTE_BY_HASH: return evaluate_rows<ROUTE_BY_HASH>;
	case SELECT: return evaluate_rows<SELECT>;
	case ROUTE_BY_RANGE: return evaluate_rows<ROUTE_BY_RANGE>;
	default: return evaluate_rows<ROUTE_BY_FOREIGN_HASH>;
	}
}

static int run(gf_gpu_worker *worker)
{
	gf_kernel_args *args = &worker->args;

	args->key_bytes = worker->key_bytes.data;
	args->key_room = args->key_bytes ? worker->key_bytes.capacity : 0;
	if (args->row_count && gf_launch(worker->queue, kernel_for(&args->task), args->row_count, *args))
		return -1;
	return gf_gpu_read_tally(worker);
}

int gf_gpu_evaluate(gf_gpu_worker *worker)
{
	gf_kernel_args *args = &worker->args;
	gf_queue queue = worker->queue;
	size_t tiles = gf_tiles_for(args->row_count);
	auto carve = [&](gf_carver *memory) {
		gf_gpu_lay_out(worker, args->row_count, 0, memory, &args->draft);
		args->votes = memory->take<gf_votes>(tiles * GF_BLOCK / GF_WARP);
		args->tiles = memory->take<uint64_t>(tiles);
	};

	args->task.reduction = worker->task->reduction;
	if (gf_carve(queue, &worker->draft, carve) || run(worker))
		return -1;
	/* A row that found no room did not go on to claim any more, so once is enough. */
	size_t claimed = worker->tally->rows.key_bytes;

	if (gf_check_key_bytes(claimed, queue.err))
		return -1;
	if (claimed > args->key_room &&
	    (gf_reserve(queue, &worker->key_bytes, claimed) ||
	        gf_clear(queue, &args->tally->rows, sizeof args->tally->rows) || run(worker)))
		return -1;
	return worker->tally->rows.damaged ? gf_blocks_damaged(worker->task->blocks, queue.err) : 0;
}
