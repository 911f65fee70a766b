#include "engine/shards.h"

/* Rows are counted in stretches side by side, so that one hot shard does not make each wait for the last. */
enum { STRETCHES = 4 };

void gf_shards_init(struct gf_shards *shards, unsigned threads, enum gf_section section)
{
	*shards = (struct gf_shards){.count = 1, .section = section};
	while (threads > 1 && shards->count < 2 * threads && shards->count < GF_MAX_SHARDS)
		shards->count *= 2;
}

GF_HD uint32_t row_at(const uint32_t *rows, uint32_t i)
{
	return rows ? rows[i] : i;
}

GF_HD void counting_sort(struct gf_sharded_rows *sorted, unsigned shards, const uint64_t *values,
    const uint32_t *rows, uint32_t count)
{
	uint32_t places[GF_MAX_SHARDS][STRETCHES], length = count / STRETCHES, mask = shards - 1, next = 0;
	uint32_t *out = sorted->rows.items;

	memset(places, 0, shards * sizeof *places);
	for (uint32_t i = 0; i < length; i++)
#pragma GCC unroll 4
		for (uint32_t s = 0; s < STRETCHES; s++)
			places[values[row_at(rows, s * length + i)] & mask][s]++;
	for (uint32_t i = STRETCHES * length; i < count; i++)
		places[values[row_at(rows, i)] & mask][STRETCHES - 1]++;
	for (unsigned shard = 0; shard < shards; shard++) {
		sorted->starts[shard] = next;
		for (uint32_t s = 0; s < STRETCHES; s++) {
			next += places[shard][s];
			places[shard][s] = next - places[shard][s];
		}
	}
	sorted->starts[shards] = next;
	for (uint32_t i = 0; i < length; i++) {
#pragma GCC unroll 4
		for (uint32_t s = 0; s < STRETCHES; s++) {
			uint32_t row = row_at(rows, s * length + i);

			out[places[values[row] & mask][s]++] = row;
		}
	}
	for (uint32_t i = STRETCHES * length; i < count; i++)
		out[places[values[row_at(rows, i)] & mask][STRETCHES - 1]++] = row_at(rows, i);
}

int gf_shard_rows(struct gf_sharded_rows *sorted, const struct gf_shards *shards, const uint64_t *values,
    const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	if (!gf_array_room(&sorted->rows, count, err))
		return -1;
	if (rows)
		counting_sort(sorted, shards->count, values, rows, count);
	else
		counting_sort(sorted, shards->count, values, NULL, count);
	sorted->rows.count = count;
	return 0;
}

struct claim {
	uint32_t shard, number;
};

/* Waits for one of the claims' turns, and returns its place. The search starts at `from`. */
static unsigned await_any(struct gf_shards *shards, const struct claim *claims, unsigned count, unsigned from)
{
	for (unsigned i = from; i < from + count; i++)
		if (gf_turn_has_come(&shards->turns[claims[i % count].shard], claims[i % count].number))
			return i % count;
	gf_turn_await(&shards->turns[claims[from % count].shard], claims[from % count].number);
	return from % count;
}

int gf_visit_shards(struct gf_shards *shards, const struct gf_sharded_rows *sorted, struct gf_ticket *ticket,
    gf_shard_visitor *visit, void *context, struct gf_error *err)
{
	const uint32_t *starts = sorted->starts;
	struct claim claims[GF_MAX_SHARDS];
	unsigned count = 0;
	bool failed = false;

	if (sorted->rows.count == 0)
		return 0;
	if (gf_section_enter(ticket, shards->section))
		return -1;
	for (unsigned shard = 0; shard < shards->count; shard++)
		if (starts[shard] < starts[shard + 1])
			claims[count++] = (struct claim){shard, shards->drawn[shard]++};
	gf_section_leave(ticket);
	/*
	 * Every number takes its turn, even after a failure, or later chunks would wait for good. Chunks start
	 * at different shards, since the first visit is the one that allocates.
	 */
	for (unsigned place = (unsigned)(ticket->number % GF_MAX_SHARDS); count;) {
		place = await_any(shards, claims, count, place);
		uint32_t shard = claims[place].shard, first = starts[shard];
		uint64_t since = gf_span_clock();

		if (!failed &&
		    (gf_is_cancelled(ticket) ||
		        visit(context, shard, sorted->rows.items + first, starts[shard + 1] - first, err))) {
			gf_cancel_later(ticket);
			failed = true;
		}
		gf_span_count(&shards->turns[shard].stage, since);
		gf_turn_pass(&shards->turns[shard], claims[place].number);
		memmove(claims + place, claims + place + 1, (--count - place) * sizeof *claims);
	}
	return failed ? -1 : 0;
}
