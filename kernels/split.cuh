/* Turns a row's marks into its fields. */
#pragma once

#include "row/marks.h"
#include "worker.cuh"

/* The most bytes of a row that one thread is given to read, while its whole chunk waits. */
constexpr uint32_t GF_LONGEST_WALK = GF_SHRUNK(16 << 10, 1 << 10);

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

GF_DEVICE bool gf_is_row(const gf_kernel_args &args, uint32_t number)
{
	return gf_rows_fit(args, *args.tally) && number < gf_row_count(args, args.task.plan, *args.tally);
}

/* A row's marks, without its terminator's; none in binary. */
struct gf_row_marks {
	const uint32_t *offsets;
	uint32_t count;
};

/* Finds a row and its fields, unless it has to be walked for those. Derived fields stay as they are. */
GF_DEVICE gf_verdict gf_find_row(
    const gf_kernel_args &args, uint32_t number, gf_span *row, gf_span *fields, gf_row_marks *marks)
{
	const gf_plan *plan = args.task.plan;

	if (args.is_binary) {
		*row = {(args.is_marked ? args.marks[number] : number) * plan->width, plan->width};
		for (uint32_t c = 0; c < gf_column_count(plan); c++)
			if (!plan->columns[c].source)
				fields[c] = gf_fixed_field(&plan->columns[c], args.chunk.data, *row);
		return GF_GOOD;
	}
	uint32_t first = number ? args.last_marks[number - 1] + 1 : 0, last = args.last_marks[number];

	*row = gf_row_ending_at(args.chunk.data, number ? args.marks[first - 1] + 1 : 0, args.marks[last]);
	*marks = {args.marks + first, last - first};
	if (gf_repeats_header(plan, args.chunk.data, *row))
		return GF_BLANK;
	if (args.tally->stray_text && args.misquoted[number / 32] >> number % 32 & 1)
		return GF_BAD_QUOTE;
	if (gf_is_slow_to_split(plan, args.chunk.data, *row))
		return GF_TOO_LONG;
	if (gf_is_walked(plan->dialect))
		return GF_GOOD;
	return gf_split_marked_row(plan, args.chunk.data, *row, marks->offsets, marks->count, fields);
}

/* The field of any column of a row that has been found. `members` is null unless the row was walked. */
GF_DEVICE gf_span gf_field_of_row(const gf_plan *plan, const gf_column *column, const uint8_t *data,
    gf_span row, gf_row_marks marks, const gf_span *members)
{
	if (members)
		return gf_member_field(column, row, members);
	return marks.offsets ? gf_marked_field(plan, column, data, row, marks.offsets, marks.count)
	                     : gf_fixed_field(column, data, row);
}
