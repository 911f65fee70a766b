/* --count. The state is a uint64_t, on a GPU too. */
#include "totals/total.h"

static int update(
    const struct gf_bound_total *total, struct gf_step *step, struct gf_update rows, struct gf_error *err)
{
	const uint32_t *weights = step->batch.weights;

	(void)err;
	for (uint32_t i = 0; i < rows.count; i++)
		*gf_total_state(total, rows.records[rows.rows[i]], uint64_t) +=
		    weights ? weights[rows.rows[i]] : 1;
	return 0;
}

static int merge(const struct gf_bound_total *total, void *state, const void *other, struct gf_arena *arena,
    struct gf_error *err)
{
	(void)total, (void)arena, (void)err;
	*(uint64_t *)state += gf_load64(other);
	return 0;
}

static bool offload(const struct gf_bound_total *total, struct gf_offloaded_total *kept)
{
	(void)total;
	*kept = (struct gf_offloaded_total){.is_exact = true};
	return true;
}

static const struct gf_accumulator counter = {.state_size = sizeof(uint64_t),
    .update = update,
    .merge = merge,
    .kept_kind = GF_KEPT_COUNT,
    .merge_kept = merge};

const struct gf_total gf_total_count = {
    .name = "count", .accumulator = &counter, .form = GF_RESULT_COUNT, .offload = offload};
