/* Drops the rows that cannot be among the best, so that nothing of theirs leaves the card. */
#ifndef GF_KERNELS_SELECT_CUH
#define GF_KERNELS_SELECT_CUH

#include "worker.cuh"

/* Whether a binary record's first column alone rules it out. Most do, and this test needs only registers. */
GF_DEVICE bool gf_record_falls_short(const gf_job &job, uint32_t number)
{
	const gf_plan *plan = job.task.plan;
	const gf_column *column = &plan->columns[plan->key_count];
	gf_value value;

	if (job.marks || job.cutoff.length == 0 || gf_is_text_type(column->type))
		return false;
	value.stage = 0;
	gf_parse_binary_number(
	    &plan->notation, column, job.data + (size_t)number * plan->width + column->offset, &value);
	if (value.kind == GF_IS_NULL)
		return false;
	uint64_t word = value.kind == GF_IS_INTEGER ? gf_next_integer_word(&value) : gf_next_float_word(&value);

	return gf_directed(column, word) < job.cutoff.words[0];
}

/* `fields` starts with the ordering fields. */
GF_DEVICE gf_verdict gf_select_row(const gf_job &job, const gf_span *fields, uint64_t *prefix)
{
	const gf_plan *plan = job.task.plan;
	gf_verdict verdict = gf_order_prefix(plan, job.data, fields, prefix);

	if (verdict != GF_GOOD || job.cutoff.length == 0 || *prefix > job.cutoff.words[0])
		return verdict;
	if (*prefix < job.cutoff.words[0])
		return GF_DROPPED;
	int order =
	    gf_prefix_is_whole(plan, *prefix) ? 0 : gf_order_compare(plan, job.data, fields, job.cutoff.words);

	return order > 0 || (order == 0 && job.cutoff.admits_ties) ? GF_GOOD : GF_DROPPED;
}

#endif
