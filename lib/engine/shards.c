#include "engine/shards.h"

/* Rows are dealt as this many runs side by side, so that one hot lane does not make each wait for the last. */
enum { RUNS = 4 };

int gf_deal_rows(
    struct gf_deal *deal, const uint64_t *values, uint32_t count, unsigned lanes, struct gf_error *err)
{
	uint32_t *rows = deal->rows = gf_buffer_array(&deal->memory, count, sizeof *rows, err);
	uint32_t places[GF_MAX_LANES][RUNS], length = count / RUNS, mask = lanes - 1, next = 0;

	if (!rows)
		return -1;
	memset(places, 0, lanes * sizeof *places);
	for (uint32_t i = 0; i < length; i++)
#pragma GCC unroll 4
		for (uint32_t run = 0; run < RUNS; run++)
			places[values[run * length + i] & mask][run]++;
	for (uint32_t i = RUNS * length; i < count; i++)
		places[values[i] & mask][RUNS - 1]++;
	for (unsigned lane = 0; lane < lanes; lane++) {
		deal->starts[lane] = next;
		for (uint32_t run = 0; run < RUNS; run++) {
			next += places[lane][run];
			places[lane][run] = next - places[lane][run];
		}
	}
	deal->starts[lanes] = next;
	for (uint32_t i = 0; i < length; i++)
#pragma GCC unroll 4
		for (uint32_t run = 0; run < RUNS; run++)
			rows[places[values[run * length + i] & mask][run]++] = run * length + i;
	for (uint32_t i = RUNS * length; i < count; i++)
		rows[places[values[i] & mask][RUNS - 1]++] = i;
	return 0;
}
