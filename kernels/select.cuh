/* Drops the rows that cannot be among the best, so that nothing of theirs leaves the card. */
#pragma once

#include "worker.cuh"

/* A quick test of binary records by their first ordering column, a number. It lets nulls through. */
struct gf_sieve {
	const uint8_t *data;
	uint32_t count, width;
	gf_column column;
	const uint64_t *cutoff;
};

/* With nulls first, a sentinel that looks low could be the best of all. */
static inline bool gf_can_sieve(const gf_plan *plan, const gf_cutoff *cutoff)
{
	return cutoff->length && plan->null_order != GF_NULLS_FIRST &&
	    !gf_is_text_type(plan->columns[plan->key_count].type);
}

GF_DEVICE bool gf_may_reach(const gf_column *column, uint64_t bits, uint64_t cutoff)
{
	gf_value value;

	value.stage = 0;
	if (column->type == GF_FLOAT) {
		gf_set_float(bits, column->size, &value);
		return value.kind == GF_IS_NULL || gf_directed(column, gf_next_float_word(&value)) >= cutoff;
	}
	value.bits = bits;
	value.negative = column->type == GF_SIGNED && bits >> 63;
	return gf_directed(column, gf_next_integer_word(&value)) >= cutoff;
}

/* One bit for each of this thread's 64 records that may reach the cutoff. A warp reads neighbours together. */
GF_DEVICE uint64_t gf_sieve_records(const gf_sieve &sieve)
{
	constexpr unsigned STEPS = 64, IN_FLIGHT = 8;
	uint32_t lane = threadIdx.x % GF_WARP, first = (uint32_t)(gf_thread_number() - lane) * STEPS;
	const uint8_t *fields = sieve.data + sieve.column.offset;
	uint64_t cutoff = *sieve.cutoff, mine = 0;

	for (unsigned step = 0; step < STEPS && first + step * GF_WARP < sieve.count; step += IN_FLIGHT) {
		uint32_t number = first + step * GF_WARP + lane;
		uint64_t bits[IN_FLIGHT];

#pragma unroll
		for (unsigned i = 0; i < IN_FLIGHT; i++)
			bits[i] = gf_load_number(
			    &sieve.column, fields + min(number + i * GF_WARP, sieve.count - 1) * sieve.width);
#pragma unroll
		for (unsigned i = 0; i < IN_FLIGHT; i++) {
			uint64_t passed = __ballot_sync(GF_ALL_LANES,
			    gf_may_reach(&sieve.column, bits[i], cutoff) &
			        (number + i * GF_WARP < sieve.count));

			if (lane == (step + i) / 2)
				mine |= passed << i % 2 * GF_WARP;
		}
	}
	return mine;
}

/* `fields` starts with the ordering fields. */
GF_HD gf_verdict gf_select_row(const gf_kernel_args &args, const gf_span *fields, uint64_t *prefix)
{
	const gf_plan *plan = args.task.plan;
	gf_verdict verdict = gf_order_prefix(plan, args.chunk.data, fields, prefix);

	if (verdict != GF_GOOD || args.cutoff.length == 0 || *prefix > args.cutoff.words[0])
		return verdict;
	if (*prefix < args.cutoff.words[0])
		return GF_DROPPED;
	int order = gf_prefix_is_whole(plan, *prefix)
	    ? 0
	    : gf_order_compare(plan, args.chunk.data, fields, args.cutoff.words);

	return order > 0 || (order == 0 && args.cutoff.admits_ties) ? GF_GOOD : GF_DROPPED;
}
