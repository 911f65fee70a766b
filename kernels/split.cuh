/* Turns a row's marks into its fields. */
#ifndef GF_KERNELS_SPLIT_CUH
#define GF_KERNELS_SPLIT_CUH

#include "row/marks.h"
#include "worker.cuh"

GF_DEVICE gf_verdict gf_find_row(const gf_job &job, uint32_t number, gf_span *row, gf_span *fields)
{
	const gf_plan *plan = job.task.plan;

	if (plan->dialect.format == GF_BINARY) {
		*row = {(job.marks ? job.marks[number] : number) * plan->width, plan->width};
		for (uint32_t c = 0; c < gf_column_count(plan); c++)
			fields[c] = gf_fixed_field(&plan->columns[c], job.data, *row);
		return GF_GOOD;
	}
	uint32_t first = number ? job.last_marks[number - 1] + 1 : 0, last = job.last_marks[number];

	*row = gf_row_ending_at(job.data, number ? job.marks[first - 1] + 1 : 0, job.marks[last]);
	if (job.misquoted && job.misquoted[number / 32] >> number % 32 & 1)
		return GF_BAD_QUOTE;
	return gf_split_marked_row(plan, job.data, *row, job.marks + first, last - first, fields);
}

#endif
