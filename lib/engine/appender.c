#include "engine/appender.h"

/* Bytes of the first size are worth a system call of their own, and past the second they gain little more. */
enum { DIRECT_WRITE = 8 << 10, AMPLE_WRITE = 64 << 10 };
enum { LARGEST_CHUNK = 1 << 20, LEAD = 16 };

struct appending {
	struct gf_appender *appender;
	struct gf_fanout *fanout;
	const struct gf_routed *rows;
};

struct part_range {
	uint64_t first, count;
};

int gf_part_files_open(struct gf_part_files *files, const struct gf_job *job, struct gf_compression compression,
    struct gf_error *err)
{
	gf_shards_init(&files->shards, job->threads, GF_SECTION_PARTS);
	return gf_fanout_open(&files->fanout, compression, job->threads, job->memory, err);
}

size_t gf_chunk_for_parts(const struct gf_fanout *fanout, uint64_t parts)
{
	return fanout->compression.codec || parts >= LARGEST_CHUNK / DIRECT_WRITE
	    ? 0
	    : gf_min(parts * AMPLE_WRITE, LARGEST_CHUNK);
}

/* The parts from the chunk's lowest to its highest, if sorting would give each a direct write; or none. */
static struct part_range parts_worth_sorting(const struct gf_fanout *fanout, const struct gf_routed *rows)
{
	uint64_t least = UINT64_MAX, most = 0;

	if (fanout->compression.codec || rows->count == 0)
		return (struct part_range){0};
	struct gf_span last = rows->spans[rows->count - 1];
	uint64_t affordable = (last.start + last.size - rows->spans[0].start) / DIRECT_WRITE;

	if (rows->count <= affordable)
		return (struct part_range){0};
	if (rows->fixed_parts && rows->fixed_parts <= affordable)
		return (struct part_range){0, rows->fixed_parts};
	for (uint32_t i = 0; i < rows->count; i++) {
		least = gf_min(least, rows->parts[i]);
		most = gf_max(most, rows->parts[i]);
		if (most - least >= affordable)
			return (struct part_range){0};
	}
	return (struct part_range){least, most - least + 1};
}

/* A stable counting sort of the rows' bytes, within this thread's own cache. */
static int sort_by_part(
    struct gf_appender *appender, struct gf_routed rows, struct part_range range, struct gf_error *err)
{
	struct gf_span last = rows.spans[rows.count - 1];
	struct gf_part_batch *batches = gf_array_room(&appender->batches, range.count, err);
	uint64_t *parts = gf_array_room(&appender->batch_parts, range.count, err);
	uint8_t *next =
	    gf_buffer_room(&appender->sorted, (size_t)last.start + last.size + range.count * GF_SLACK, err);

	if (!batches || !parts || !next)
		return -1;
	memset(batches, 0, range.count * sizeof *batches);
	for (uint32_t i = 0; i < rows.count; i++)
		batches[rows.parts[i] - range.first].tally += (uint64_t)1 << 32 | rows.spans[i].size;
	for (uint64_t i = 0; i < range.count; next += (uint32_t)batches[i++].tally + GF_SLACK) {
		batches[i].end = next;
		parts[i] = range.first + i;
	}
	for (uint32_t i = 0; i < rows.count; i++) {
		struct gf_part_batch *batch = &batches[rows.parts[i] - range.first];

		__builtin_prefetch(batch->end + 4 * GF_SLACK, 1);
		batch->end = gf_copy_loosely(batch->end, rows.bytes + rows.spans[i].start, rows.spans[i].size);
	}
	return 0;
}

static int lend_batches(
    void *context, unsigned shard, const uint32_t *order, uint32_t count, struct gf_error *err)
{
	const struct appending *job = context;
	struct gf_appender *appender = job->appender;

	(void)shard;
	for (uint32_t i = 0; i < count; i++) {
		struct gf_part *part = gf_fanout_part(job->fanout, appender->batch_parts.items[order[i]]);
		struct gf_part_batch batch = appender->batches.items[order[i]];
		uint32_t size = (uint32_t)batch.tally;

		part->rows += batch.tally >> 32;
		if (size && gf_part_lend(part, batch.end - size, size, &appender->queue, err))
			return -1;
	}
	return 0;
}

/* Another thread has touched these parts last, so they are fetched ahead, and then their buffers' ends. */
GF_HD void fetch_parts(const struct gf_fanout *fanout, const uint64_t *parts, const uint32_t *order)
{
	const struct gf_buffer *soon = &gf_fanout_part(fanout, parts[order[LEAD]])->pending;

	__builtin_prefetch(gf_fanout_part(fanout, parts[order[2 * LEAD]]), 1);
	if (soon->data) {
		__builtin_prefetch(soon->data + soon->size, 1);
		__builtin_prefetch(soon->data + soon->size + GF_SLACK, 1);
	}
}

GF_HD int append(struct gf_fanout *fanout, struct gf_part *part, struct gf_text row,
    struct gf_write_queue *queue, struct gf_error *err)
{
	part->rows++;
	if (GF_UNLIKELY(row.size >= DIRECT_WRITE) && !fanout->compression.codec)
		return gf_part_lend(part, row.bytes, row.size, queue, err);
	if (gf_part_reserve(fanout, part, row.size, queue, err))
		return -1;
	uint8_t *out = part->pending.data + part->pending.size;

	part->pending.size += row.size;
	gf_copy_loosely(out, row.bytes, row.size);
	return 0;
}

static int append_each(
    void *context, unsigned shard, const uint32_t *order, uint32_t count, struct gf_error *err)
{
	const struct appending *job = context;
	const struct gf_routed rows = *job->rows;
	struct gf_fanout *fanout = job->fanout;
	struct gf_write_queue *queue = &job->appender->queue;

	(void)shard;
	for (uint32_t i = 0; i < count; i++) {
		struct gf_part *part = gf_fanout_part(fanout, rows.parts[order[i]]);
		struct gf_span span = rows.spans[order[i]];

		if (i + 2 * LEAD < count)
			fetch_parts(fanout, rows.parts, order + i);
		if (append(fanout, part, (struct gf_text){rows.bytes + span.start, span.size}, queue, err))
			return -1;
		bool is_complete = rows.ends_part && rows.ends_part[order[i]];

		if (is_complete && part->pending.size && gf_part_set_aside(part, queue, err))
			return -1;
	}
	return gf_queue_relieve(fanout, queue, err);
}

int gf_append_rows(struct gf_appender *appender, struct gf_part_files *files, const struct gf_routed *rows,
    struct gf_ticket *ticket, struct gf_error *err)
{
	struct appending job = {appender, &files->fanout, rows};
	struct part_range range = parts_worth_sorting(job.fanout, rows);
	bool sorts = range.count > 0;

	if (sorts && sort_by_part(appender, *rows, range, err))
		return -1;
	if (gf_shard_rows(&appender->by_shard, &files->shards,
	        sorts ? appender->batch_parts.items : rows->parts, NULL,
	        sorts ? (uint32_t)range.count : rows->count, err) ||
	    gf_visit_shards(
	        &files->shards, &appender->by_shard, ticket, sorts ? lend_batches : append_each, &job, err))
		return -1;
	return gf_queue_write(job.fanout, &appender->queue, err);
}

int gf_append_printed(struct gf_appender *appender, struct gf_part_files *files, const struct gf_batch *batch,
    uint32_t parts, struct gf_ticket *ticket, struct gf_error *err)
{
	struct appending job = {appender, &files->fanout, NULL};
	struct gf_part_batch *batches = gf_array_room(&appender->batches, parts, err);
	uint64_t *numbers = gf_array_room(&appender->batch_parts, parts, err);

	if (!batches || !numbers)
		return -1;
	for (uint32_t i = 0; i < parts; i++) {
		struct gf_printed_part part = batch->printed_parts[i];

		batches[i] = (struct gf_part_batch){(uint8_t *)batch->printed + part.end,
		    (uint64_t)(part.end_row - part.first_row) << 32 | (part.end - part.start)};
		numbers[i] = i;
	}
	if (gf_shard_rows(&appender->by_shard, &files->shards, numbers, NULL, parts, err) ||
	    gf_visit_shards(&files->shards, &appender->by_shard, ticket, lend_batches, &job, err))
		return -1;
	return gf_queue_write(job.fanout, &appender->queue, err);
}

void gf_appender_free(struct gf_appender *appender)
{
	gf_queue_free(&appender->queue);
	gf_array_free(&appender->by_shard.rows);
	gf_array_free(&appender->batches);
	gf_array_free(&appender->batch_parts);
	gf_buffer_free(&appender->sorted);
}
