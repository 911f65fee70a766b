/* Adds rows, threads' partial states and a GPU's states to the states of a run's totals. */
#include "totals/totals.h"

int gf_totals_update(void *context, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	const struct gf_totals *totals = context;

	for (const struct gf_bound_total *total = totals->list.items;
	     total < totals->list.items + totals->list.count; total++)
		if (total->accumulator->update && !total->shares_state &&
		    total->accumulator->update(total, step, update, err))
			return -1;
	return gf_fused_update(totals, step, update, err);
}

int gf_totals_merge(void *context, void *states, void *partial, struct gf_arena *arena, struct gf_error *err)
{
	const struct gf_totals *totals = context;
	uint8_t *record = (uint8_t *)states + totals->state_size,
	        *other = (uint8_t *)partial + totals->state_size;

	for (const struct gf_bound_total *total = totals->list.items;
	     total < totals->list.items + totals->list.count; total++)
		if (total->accumulator->merge && !total->shares_state &&
		    total->accumulator->merge(total, gf_total_state(total, record, void),
		        gf_total_state(total, other, const void), arena, err))
			return -1;
	return 0;
}

struct gf_totalling gf_totalling_for(const struct gf_totals *totals, uint64_t limit)
{
	const struct gf_totals_options *options = &totals->options;
	/* Whether a binary sum fits is checked for every key, so all must come back. */
	struct gf_totalling kept = {GF_KEEPS_SPELLING, .memory = totals->run->job->memory / 4,
	    .limit = totals->is_binary ? 0 : limit, .ascending = options->ascending,
	    .nulls_first = options->nulls == GF_NULLS_FIRST};

	if (totals->list.count > GF_MOST_KEPT_TOTALS)
		return (struct gf_totalling){0};
	for (const struct gf_bound_total *total = totals->list.items;
	     total < totals->list.items + totals->list.count; total++) {
		struct gf_offloaded_total offloaded;

		if (!total->kind->offload || !total->kind->offload(total, &offloaded))
			return (struct gf_totalling){0};
		if (total == totals->list.items) {
			kept.is_mean = offloaded.is_mean;
			kept.first_wins = offloaded.is_exact && options->ties == GF_TIES_FIRST;
			kept.rounding = offloaded.rounding;
		}
		if (total->shares_state)
			continue;
		kept.totals[kept.count++] = (struct gf_kept_total){(uint8_t)total->accumulator->kept_kind,
		    (uint16_t)total->value_column, (uint16_t)kept.state_size};
		kept.state_size += (uint32_t)gf_kept_state_size(total->accumulator->kept_kind);
	}
	return kept;
}

int gf_totals_adopt(
    void *context, void *states, void *kept_states, struct gf_arena *arena, struct gf_error *err)
{
	const struct gf_totals *totals = context;
	uint8_t *record = (uint8_t *)states + totals->state_size, *kept = kept_states;

	for (const struct gf_bound_total *total = totals->list.items;
	     total < totals->list.items + totals->list.count; total++) {
		if (total->shares_state)
			continue;
		if (total->accumulator->merge_kept(
		        total, gf_total_state(total, record, void), kept, arena, err))
			return -1;
		kept += gf_kept_state_size(total->accumulator->kept_kind);
	}
	return 0;
}
