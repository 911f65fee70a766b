/* Deals a batch's rows out to the pipeline's lanes, keeping their order within each. */
#ifndef GF_ENGINE_SHARDS_H
#define GF_ENGINE_SHARDS_H

#include "base/buffer.h"
#include "base/pipeline.h"

/* Starts as zeros. Lane i has the rows from rows[starts[i]] to before rows[starts[i + 1]]. */
struct gf_deal {
	struct gf_buffer memory;
	uint32_t *rows;
	uint32_t starts[GF_MAX_LANES + 1];
};

/* A row's lane is in the low bits of its value. `lanes` is a power of two. */
GF_MUST_USE int gf_deal_rows(
    struct gf_deal *, const uint64_t *values, uint32_t count, unsigned lanes, struct gf_error *err);

#endif
