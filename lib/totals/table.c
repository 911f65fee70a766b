#include "totals/total.h"

extern const struct gf_total gf_total_count, gf_total_sum, gf_total_mean, gf_total_min, gf_total_max,
    gf_total_distinct;

static const struct gf_total *const totals[] = {
    &gf_total_count, &gf_total_sum, &gf_total_mean, &gf_total_min, &gf_total_max, &gf_total_distinct, NULL};

const struct gf_total *gf_total_named(const char *name)
{
	const struct gf_total *const *total = totals;

	while (*total && strcmp((*total)->name, name) != 0)
		total++;
	return *total;
}
