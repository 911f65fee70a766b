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
	    gf_rows_fit(args, *args.tally) && number < gf_row_count(args, args.task.plan, *args.tally)
	    ? evaluate_row<what>(args, number, &room, &out)
	    : GF_DROPPED;

	if (what == MAKE_KEY)
		gf_publish_keys(args, verdict == GF_GOOD, &room, &out.key);
	if (what == PROBE && out.value == GF_DAMAGED_SLOT)
		atomicOr(&args.tally->damaged, 1u);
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

int gf_gpu_evaluate(gf_gpu_worker *worker)
{
	return gf_launch(worker->queue, kernel_for(&worker->args.task), worker->args.row_room, worker->args);
}
