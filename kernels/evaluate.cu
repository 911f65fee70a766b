/* The row kernel: a thread takes one row from its marks to its verdict, and drafts its share of the batch. */
#include "evaluate.cuh"

#include "split.cuh"
#include "votes.cuh"

GF_DEVICE void note_paths(const gf_kernel_args &args, gf_span row, const gf_span *members)
{
	const gf_plan *plan = args.task.plan;
	uint32_t count = plan->dialect.format == GF_JSON ? plan->paths->count : 0;

	/* After the first rows nearly none has a path to add, and needs no atomic. */
	for (uint32_t word = 0; word * 32 < count; word++) {
		uint32_t *seen = &args.tally->seen.bits[word], paths = gf_paths_in(row, members, count, word);

		if (paths & ~*(volatile uint32_t *)seen)
			atomicOr(seen, paths);
	}
}

/* Stops at the first test that fails, or whose column a short row lacks. Other rows have a `width` of
 * UINT32_MAX. */
GF_DEVICE gf_verdict apply_tests(
    const gf_kernel_args &args, gf_span row, gf_row_marks marks, const gf_span *members, uint32_t width)
{
	const gf_plan *plan = args.task.plan;
	const gf_filter *filter = &args.task.filter;
	uint32_t *furthest = &args.tally->seen.tests_passed;
	gf_verdict verdict = GF_GOOD;

	for (uint32_t i = 0; verdict == GF_GOOD && i < filter->test_count; i++) {
		const gf_test *test = &filter->tests[i];

		if (width != UINT32_MAX && test->column.index >= width)
			break;
		gf_span field = gf_field_of_row(plan, &test->column, args.chunk.data, row, marks, members);

		verdict = field.size > GF_LONGEST_WALK
		    ? GF_TOO_LONG
		    : gf_apply_test(plan, filter, test, args.chunk.data, field);
		if (verdict == GF_GOOD && plan->dialect.format == GF_JSON &&
		    *(volatile uint32_t *)furthest <= i)
			atomicMax(furthest, i + 1);
	}
	return verdict;
}

/*
 * A kernel of its own, so that rows without tests hold no registers for them. It also walks JSON and logs, and
 * then drafts their fields, since only it has the members.
 */
static __global__ void __launch_bounds__(GF_BLOCK, 1)
    test_rows(const __grid_constant__ gf_kernel_args args, uint32_t *verdicts)
{
	const gf_plan *plan = args.task.plan;
	uint32_t number = (uint32_t)gf_thread_number();
	gf_row_marks marks = {};
	gf_span row, *members = nullptr;

	if (!gf_is_row(args, number))
		return;
	gf_span *fields = gf_draft_fields(args, number);
	gf_verdict verdict = gf_find_row(args, number, &row, fields, &marks);
	bool is_short = verdict == GF_BAD_WIDTH && plan->ragged;

	if (verdict == GF_GOOD && gf_is_walked(plan->dialect)) {
		members = args.members + (size_t)number * gf_member_count(plan);
		if ((verdict = gf_find_members(plan, args.chunk.data, row, members)) == GF_GOOD)
			note_paths(args, row, members);
	}
	if (verdict == GF_GOOD || is_short)
		verdict = apply_tests(args, row, marks, members,
		    is_short ? gf_marked_width(plan, row, marks.offsets, marks.count) : UINT32_MAX);
	for (uint32_t c = 0; members && verdict == GF_GOOD && c < gf_column_count(plan); c++)
		if (!plan->columns[c].source)
			fields[c] = gf_member_field(&plan->columns[c], row, members);
	verdicts[number] = is_short && verdict == GF_GOOD ? GF_BAD_WIDTH : verdict;
}

template <gf_work what>
GF_DEVICE gf_verdict evaluate_row(
    const gf_kernel_args &args, const uint32_t *tested, uint32_t number, gf_key_room *room, gf_outcome *out)
{
	gf_span *fields = gf_draft_fields(args, number);
	gf_row_marks marks;
	gf_verdict verdict = gf_find_row(args, number, &out->row, fields, &marks);

	verdict = tested ? (gf_verdict)tested[number] : verdict;

	if (verdict != GF_GOOD || what == FIND)
		return verdict;
	if (gf_is_slow_to_parse(args.task.plan, out->row, fields) ||
	    (what == MAKE_KEY && args.copies_rows && gf_size_as_read(&args.chunk, out->row) > GF_LONGEST_WALK))
		return GF_TOO_LONG;
	if (gf_hides_doubt(args.task.plan, args.chunk.data, fields))
		return GF_DOUBT;
	if (what == MAKE_KEY && args.draft.words) {
		out->words = args.draft.words + number;
		out->word_stride = args.draft.word_stride;
	}
	if (gf_needs_key(what))
		verdict = gf_make_key(args, fields, room, &out->key);
	verdict = verdict == GF_GOOD ? gf_use_fields(what, args, fields, out) : verdict;
	return what == SELECT && verdict == GF_GOOD && out->prefix < args.tally->floor ? GF_DROPPED : verdict;
}

/* Three blocks to a multiprocessor leave each thread enough registers not to spill, unless it makes keys. */
template <gf_work what>
static __global__ void __launch_bounds__(GF_BLOCK, what == MAKE_KEY ? 2 : 3)
    evaluate_rows(const __grid_constant__ gf_kernel_args args, const uint32_t *tested)
{
	uint32_t number = (uint32_t)gf_thread_number();
	gf_key_room room;
	gf_outcome out = {};
	gf_verdict verdict =
	    gf_is_row(args, number) ? evaluate_row<what>(args, tested, number, &room, &out) : GF_DROPPED;

	if (what == MAKE_KEY)
		gf_publish_keys(args, verdict == GF_GOOD, &room, &out.key);
	if (what == PROBE && out.value == GF_DAMAGED_SLOT)
		atomicOr(&args.tally->damaged, 1u);
	if (what == PROBE && gf_take_suspect(&out.value))
		atomicOr(&args.tally->has_suspects, 1u);
	if (verdict == GF_TOO_LONG)
		atomicAdd(&args.tally->handed_back[GF_ROW_TOO_LONG], 1u);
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

static auto kernel_for(const gf_task *task) -> void (*)(gf_kernel_args, const uint32_t *)
{
	switch (gf_work_for(task)) {
	case FIND: return evaluate_rows<FIND>;
	case MAKE_KEY: return evaluate_rows<MAKE_KEY>;
	case PROBE: return evaluate_rows<PROBE>;
	case ROUTE_BY_HASH: return evaluate_rows<ROUTE_BY_HASH>;
	case SELECT: return evaluate_rows<SELECT>;
	default: return evaluate_rows<ROUTE_BY_VALUE>;
	}
}

int gf_gpu_evaluate(gf_gpu_worker *worker)
{
	const gf_kernel_args &args = worker->args;
	bool has_tests = gf_is_walked(worker->task->plan->dialect) || args.task.filter.test_count;
	uint32_t *tested = has_tests || args.task.filter.program ? worker->row_scratch : nullptr;

	if ((has_tests && gf_launch(worker->queue, test_rows, args.row_room, args, tested)) ||
	    (args.task.filter.program && gf_gpu_run_program(worker)))
		return -1;
	return gf_launch(worker->queue, kernel_for(&args.task), args.row_room, args, tested);
}
