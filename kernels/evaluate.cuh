/* What a task makes of one row's fields. The host runs this too, for the rows that are left to it. */
#pragma once

#include "keys.cuh"
#include "probe.cuh"
#include "select.cuh"

/*
 * One kernel for each, so that none holds registers for the work of another. ptxas compiles the parser again
 * for every kernel, so ranges and other systems' hashes, which need as many registers, share the last.
 */
enum gf_work { FIND, MAKE_KEY, PROBE, ROUTE_BY_HASH, SELECT, ROUTE_BY_VALUE };

struct gf_outcome {
	gf_span row;
	gf_key key;
	uint64_t value, prefix;
	uint64_t *words; /* where those of its value columns go */
	uint32_t word_stride;
};

static inline gf_work gf_work_for(const gf_task *task)
{
	switch (task->kind) {
	case GF_TASK_ROWS: return FIND;
	case GF_TASK_KEYS: return MAKE_KEY;
	case GF_TASK_PROBE: return PROBE;
	case GF_TASK_SELECT: return SELECT;
	default: return task->rule == GF_ROUTE_NATIVE ? ROUTE_BY_HASH : ROUTE_BY_VALUE;
	}
}

GF_HD bool gf_needs_key(gf_work what)
{
	return what == MAKE_KEY || what == PROBE || what == ROUTE_BY_HASH;
}

/* Not inlined, so that rows without totals hold no registers for it. */
GF_HD_COLD gf_verdict gf_total_words(
    const gf_plan *plan, const uint8_t *data, const gf_span *fields, uint64_t *words, uint32_t stride)
{
	return gf_value_words(plan, data, fields, words, stride);
}

GF_HD gf_verdict gf_use_key(gf_work what, const gf_kernel_args &args, const gf_span *fields, gf_outcome *out)
{
	const gf_task &task = args.task;

	out->value = gf_hash(task.hasher, out->key.bytes, out->key.span.size);
	if (what == ROUTE_BY_HASH)
		out->value = gf_scale(out->value, task.parts);
	if (what == PROBE)
		out->value = gf_probe_key(&task, out->value, {out->key.bytes, out->key.span.size});
	if (what == MAKE_KEY && task.plan->value_count)
		return gf_total_words(task.plan, args.chunk.data, fields, out->words, out->word_stride);
	if (what == MAKE_KEY && task.plan->order_count)
		return gf_order_prefix(task.plan, args.chunk.data, fields + task.plan->key_count, &out->prefix);
	return GF_GOOD;
}

GF_HD gf_verdict gf_route_row(const gf_kernel_args &args, const gf_span *fields, gf_outcome *out)
{
	const gf_task &task = args.task;
	gf_verdict verdict;
	uint32_t part = 0;

	if (task.rule != GF_ROUTE_RANGE)
		verdict = gf_foreign_part(task.plan, task.rule, task.parts, args.chunk.data, fields, &part);
	else if ((verdict = gf_order_prefix(task.plan, args.chunk.data, fields, &out->prefix)) == GF_GOOD)
		part = gf_range_part(task.plan, task.bounds, task.parts, args.chunk.data, fields, out->prefix);
	out->value = part;
	return verdict;
}

/* The outcome already has its key, if the work needs one. */
GF_HD gf_verdict gf_use_fields(gf_work what, const gf_kernel_args &args, const gf_span *fields, gf_outcome *out)
{
	if (what == FIND)
		return GF_GOOD;
	if (what == SELECT)
		return gf_select_row(args, fields + args.task.plan->key_count, &out->prefix);
	return gf_needs_key(what) ? gf_use_key(what, args, fields, out) : gf_route_row(args, fields, out);
}
