/* Turns a row's marks into its fields. */
#pragma once

#include "row/marks.h"
#include "worker.cuh"

/* The most bytes of a row that one thread is given to read, while its whole chunk waits. */
constexpr uint32_t GF_LONGEST_WALK = GF_SHRUNK(16 << 10, 1 << 10);

/* The row goes to the host as a bad one, to be evaluated again there. */
GF_DEVICE gf_verdict gf_leave_to_host(const gf_kernel_args &args)
{
	atomicOr(&args.tally->too_long, 1u);
	return GF_BAD_VALUE;
}

/* Delimited fields follow from the marks alone, once the row is known not to be blank. */
GF_DEVICE bool gf_is_slow_to_split(const gf_plan *plan, const uint8_t *data, gf_span row)
{
	return row.size > GF_LONGEST_WALK &&
	    (plan->dialect.format != GF_DELIMITED ||
	        gf_row_is_blank(plan->dialect, plan->blank_rule, data, {row.start, GF_LONGEST_WALK}));
}

GF_DEVICE bool gf_is_slow_to_parse(const gf_plan *plan, gf_span row, const gf_span *fields)
{
	uint64_t size = 0;

	for (uint32_t c = 0; row.size > GF_LONGEST_WALK && c < gf_column_count(plan); c++)
		size += fields[c].size;
	return size > GF_LONGEST_WALK;
}

/* `offsets` are the row's marks, or null in binary. */
static __device__ __noinline__ gf_verdict gf_filter_marked_row(
    const gf_kernel_args &args, gf_span row, const uint32_t *offsets, uint32_t count)
{
	const gf_plan *plan = args.task.plan;
	const gf_filter *filter = &args.task.filter;
	gf_verdict verdict = GF_GOOD;

	for (uint32_t i = 0; verdict == GF_GOOD && i < filter->test_count; i++) {
		const gf_test *test = &filter->tests[i];
		gf_span field = offsets ? gf_marked_field(plan, &test->column, args.chunk.data, row, offsets, count)
		                        : gf_fixed_field(&test->column, args.chunk.data, row);

		verdict = field.size > GF_LONGEST_WALK ? gf_leave_to_host(args)
		                                       : gf_apply_test(plan, filter, test, args.chunk.data, field);
	}
	return verdict;
}

/* Finds a row and its fields, and applies the filter. */
GF_DEVICE gf_verdict gf_find_row(const gf_kernel_args &args, uint32_t number, gf_span *row, gf_span *fields)
{
	const gf_plan *plan = args.task.plan;
	bool has_tests = args.task.filter.test_count;

	if (plan->dialect.format == GF_BINARY) {
		*row = {(args.is_marked ? args.marks[number] : number) * plan->width, plan->width};
		for (uint32_t c = 0; c < gf_column_count(plan); c++)
			fields[c] = gf_fixed_field(&plan->columns[c], args.chunk.data, *row);
		return has_tests ? gf_filter_marked_row(args, *row, nullptr, 0) : GF_GOOD;
	}
	uint32_t first = number ? args.last_marks[number - 1] + 1 : 0, last = args.last_marks[number];

	*row = gf_row_ending_at(args.chunk.data, number ? args.marks[first - 1] + 1 : 0, args.marks[last]);
	if (args.tally->stray_text && args.misquoted[number / 32] >> number % 32 & 1)
		return GF_BAD_QUOTE;
	if (gf_is_slow_to_split(plan, args.chunk.data, *row))
		return gf_leave_to_host(args);
	gf_verdict verdict =
	    gf_split_marked_row(plan, args.chunk.data, *row, args.marks + first, last - first, fields);

	return verdict == GF_GOOD && has_tests
	    ? gf_filter_marked_row(args, *row, args.marks + first, last - first)
	    : verdict;
}
