#include "engine/appender.h"

/* A run of the first size is worth a system call of its own, and past the second it gains little more. */
enum { DIRECT_RUN = 8 << 10, AMPLE_RUN = 64 << 10 };
enum { LARGEST_CHUNK = 1 << 20, LEAD = 16 };

/* All of a chunk's rows for one part. */
struct run {
	uint8_t *end;
	uint64_t tally; /* its rows above its size, so that one addition counts both */
};

struct runs {
	struct run *each;
	uint64_t first_part, count;
};

size_t gf_chunk_for_parts(const struct gf_fanout *fanout, uint64_t parts)
{
	if (fanout->gzip || parts >= LARGEST_CHUNK / DIRECT_RUN)
		return 0;
	return parts < LARGEST_CHUNK / AMPLE_RUN ? parts * AMPLE_RUN : LARGEST_CHUNK;
}

/* The parts from the chunk's lowest to its highest, if each would get a long run on average. Otherwise none. */
static struct runs long_runs(const struct gf_fanout *fanout, const struct gf_routed *rows)
{
	uint64_t least = UINT64_MAX, most = 0;

	if (fanout->gzip || rows->count == 0)
		return (struct runs){0};
	uint64_t affordable = (rows->spans[rows->count - 1].start - rows->spans[0].start) / DIRECT_RUN;

	if (rows->fixed_parts && rows->fixed_parts <= affordable)
		return (struct runs){NULL, 0, rows->fixed_parts};
	for (uint32_t i = 0; i < rows->count; i++) {
		least = rows->parts[i] < least ? rows->parts[i] : least;
		most = rows->parts[i] > most ? rows->parts[i] : most;
		if (most - least >= affordable)
			return (struct runs){0};
	}
	return (struct runs){NULL, least, most - least + 1};
}

/* A stable counting sort of the rows' bytes, within this thread's own cache. */
static int sort_into_runs(
    struct gf_appender *appender, struct gf_routed rows, struct runs *runs, struct gf_error *err)
{
	struct gf_span last = rows.spans[rows.count - 1];
	struct run *each = runs->each = gf_buffer_array(&appender->runs, runs->count, sizeof *each, err);
	uint8_t *next =
	    gf_buffer_array(&appender->sorted, (size_t)last.start + last.size + runs->count * GF_SLACK, 1, err);
	uint64_t first = runs->first_part;

	if (!each || !next)
		return -1;
	memset(each, 0, runs->count * sizeof *each);
	for (uint32_t i = 0; i < rows.count; i++)
		each[rows.parts[i] - first].tally += (uint64_t)1 << 32 | rows.spans[i].size;
	for (uint64_t i = 0; i < runs->count; next += (uint32_t)each[i++].tally + GF_SLACK)
		each[i].end = next;
	for (uint32_t i = 0; i < rows.count; i++) {
		struct run *run = &each[rows.parts[i] - first];

		__builtin_prefetch(run->end + 4 * GF_SLACK, 1);
		run->end = gf_copy_loosely(run->end, rows.bytes + rows.spans[i].start, rows.spans[i].size);
	}
	return 0;
}

static int lend_runs(struct gf_appender *appender, struct gf_fanout *fanout, struct runs runs, unsigned lane,
    unsigned lanes, struct gf_error *err)
{
	for (uint64_t i = (lane - runs.first_part) % lanes; i < runs.count; i += lanes) {
		struct gf_part *part = gf_fanout_part(fanout, runs.first_part + i);
		const struct run *run = &runs.each[i];
		uint32_t size = (uint32_t)run->tally;

		part->rows += run->tally >> 32;
		if (size && gf_part_lend(part, run->end - size, size, &appender->queue, err))
			return -1;
	}
	return 0;
}

/*
 * Another thread has touched these parts last, so they are fetched ahead, and then the ends of their
 * buffers.
 */
static int buffer_rows(struct gf_appender *appender, struct gf_fanout *fanout, struct gf_routed rows,
    unsigned lane, struct gf_error *err)
{
	const uint32_t *order = appender->deal.rows;

	for (uint32_t i = appender->deal.starts[lane], end = appender->deal.starts[lane + 1]; i < end; i++) {
		struct gf_part *part = gf_fanout_part(fanout, rows.parts[order[i]]);
		struct gf_span span = rows.spans[order[i]];

		if (i + 2 * LEAD < end) {
			const struct gf_buffer *soon =
			    &gf_fanout_part(fanout, rows.parts[order[i + LEAD]])->pending;

			__builtin_prefetch(gf_fanout_part(fanout, rows.parts[order[i + 2 * LEAD]]), 1);
			if (soon->data) {
				__builtin_prefetch(soon->data + soon->size, 1);
				__builtin_prefetch(soon->data + soon->size + GF_SLACK, 1);
			}
		}
		if (gf_part_reserve(fanout, part, span.size, &appender->queue, err))
			return -1;
		uint8_t *out = part->pending.data + part->pending.size;

		part->pending.size += span.size;
		part->rows++;
		gf_copy_loosely(out, rows.bytes + span.start, span.size);
		if (rows.consecutive && order[i] + 1 < rows.count &&
		    rows.parts[order[i] + 1] != rows.parts[order[i]] &&
		    gf_part_set_aside(part, &appender->queue, err))
			return -1;
	}
	return 0;
}

int gf_append_rows(struct gf_appender *appender, struct gf_fanout *fanout, const struct gf_routed *rows,
    struct gf_ticket *ticket, struct gf_error *err)
{
	unsigned lanes = gf_lanes_for(fanout->threads);
	struct runs runs = long_runs(fanout, rows);

	if (runs.count ? sort_into_runs(appender, *rows, &runs, err)
	               : gf_deal_rows(&appender->deal, rows->parts, rows->count, lanes, err))
		return -1;
	for (unsigned lane = 0; lane < lanes; lane++) {
		if (gf_lane_enter(ticket) ||
		    (runs.count ? lend_runs(appender, fanout, runs, lane, lanes, err)
		                : buffer_rows(appender, fanout, *rows, lane, err)))
			return -1;
		gf_lane_leave(ticket);
	}
	return gf_queue_write(fanout, &appender->queue, err);
}

void gf_appender_free(struct gf_appender *appender)
{
	gf_queue_free(&appender->queue);
	gf_buffer_free(&appender->deal.memory);
	gf_buffer_free(&appender->runs);
	gf_buffer_free(&appender->sorted);
}
