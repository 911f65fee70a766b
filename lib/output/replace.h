/* Prints a row with something else in the place of each of its keys. */
#pragma once

#include "output/line.h"

struct gf_replacing {
	const struct gf_schema *schema;
	const struct gf_plan *plan;
	const uint8_t *data;
	struct gf_span row;
	const struct gf_span *fields; /* of the plan's keys */
	/* Adds to the line what stands for the key at this place. */
	int (*print)(void *context, uint32_t place, struct gf_error *err);
	void *context;
};

/* Starts a line's row. All between the keys stays as it was read, if the line can take that. */
GF_MUST_USE int gf_line_replacing(struct gf_line *, const struct gf_replacing *, struct gf_error *err);

/* The place of the key that comes first from this offset on, or the number of keys. */
uint32_t gf_next_replaced(const struct gf_replacing *, uint32_t from);
