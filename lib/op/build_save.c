/* Writes a table: its entries in order of first appearance, made on all threads, and then its index. */
#include "base/prefetch.h"
#include "op/builder.h"
#include "table/writer.h"

enum { PIECE_SIZE = 256 << 10, SEEDS_TRIED = 16, BATCHES_AT_ONCE = 4 };

/*
 * The entries are a list of items. In a multivalue table each record is followed by its rows, so that a hot key
 * spreads over many pieces. A record there has a mark before it; in other tables every item is a record.
 */
struct saving {
	struct gf_builder *builder;
	struct gf_table_writer writer;
	struct gf_table_footer footer;
	const uint8_t **items, **own_items;
	size_t item_count, items_in_piece;
	struct gf_placement *keys;
	uint64_t *slots;
	/* In the lane. */
	uint64_t next_offset, next_key;
};

struct piece {
	struct gf_buffer bytes, crcs, keys;
};

/* Items are addresses in the lower half of the address space. */
#define RECORD_MARK ((uintptr_t)1 << 63)

static const uint8_t *with_mark(const uint8_t *item, uintptr_t mark)
{
	return (
	    const uint8_t *)(((uintptr_t)item & ~RECORD_MARK) | mark); /* NOLINT(performance-no-int-to-ptr) */
}

static void list_rows(void *context, size_t group)
{
	const struct saving *job = context;
	const struct gf_staged_batch *batches = (const struct gf_staged_batch *)job->builder->batches.data;
	size_t end = job->builder->batches.size / sizeof *batches;

	for (size_t at = group * BATCHES_AT_ONCE; at < end && at < (group + 1) * BATCHES_AT_ONCE; at++) {
		const struct gf_membership *members = batches[at].members;
		const uint8_t *row = batches[at].rows;

		for (uint64_t i = 0, count = batches[at].count; i < count; i++, row += gf_row_size(row)) {
			if (i + 2 * GF_LEAD < count) {
				const struct gf_membership *soon = &members[i + GF_LEAD];

				__builtin_prefetch(soon[GF_LEAD].record - 8);
				__builtin_prefetch(
				    &job->items[*gf_record_payload(soon->record, uint64_t) + soon->place], 1);
			}
			job->items[*gf_record_payload(members[i].record, uint64_t) + members[i].place] = row;
		}
	}
}

/* While rows find their places, each record's payload is where its rows start, and not how many they are. */
static int list_multivalue_items(struct saving *job, struct gf_error *err)
{
	struct gf_builder *builder = job->builder;
	uint8_t **records = gf_keymap_records(&builder->map);
	size_t keys = job->footer.keys, batches = builder->batches.size / sizeof(struct gf_staged_batch),
	       next = 0;

	job->item_count = keys + builder->rows;
	if (!(job->items = job->own_items = gf_bulk_alloc(job->item_count, sizeof *job->items, err)))
		return -1;
	for (size_t i = 0; i < keys; i++) {
		uint64_t *payload = gf_record_payload(records[i], uint64_t), count = *payload;

		job->items[next++] = with_mark(records[i], RECORD_MARK);
		*payload = next;
		next += count;
	}
	gf_parallel_for(
	    builder->run.job->threads, (batches + BATCHES_AT_ONCE - 1) / BATCHES_AT_ONCE, list_rows, job);
	gf_arena_free(&builder->memberships);
	for (size_t i = keys; i-- > 0;) {
		uint64_t *payload = gf_record_payload(records[i], uint64_t), start = *payload;

		*payload = next - start;
		next = start - 1;
	}
	return 0;
}

static int put_record(const struct saving *job, struct piece *piece, const uint8_t *record, uint64_t id,
    struct gf_hasher hasher, struct gf_error *err)
{
	const struct gf_table_spec *spec = &job->builder->spec;
	struct gf_text key = gf_record_key(record), row = {key.bytes + key.size, 0};
	struct gf_placement placement = {gf_hash(hasher, key.bytes, key.size), piece->bytes.size};

	if (gf_keeps_last(spec) && *gf_record_payload(record, const gf_replacement))
		row.bytes = (*gf_record_payload(record, const gf_replacement))->row;
	if (spec->mode != GF_MULTIVALUE)
		row.size = gf_row_size(row.bytes);
	if (gf_buffer_reserve(&piece->bytes, (size_t)3 * GF_VARINT_MAX + key.size + row.size, err))
		return -1;
	uint8_t *out = gf_copy_loosely(
	    piece->bytes.data + piece->bytes.size, record, (size_t)(key.bytes - record) + key.size);

	if (spec->mode != GF_BASIC)
		out = gf_put_varint(out, *gf_record_payload(record, const uint64_t));
	if (spec->mode == GF_COMPACTING)
		out = gf_put_varint(out, id);
	piece->bytes.size = (size_t)(gf_copy_loosely(out, row.bytes, row.size) - piece->bytes.data);
	memcpy(piece->keys.data + piece->keys.size, &placement, sizeof placement);
	piece->keys.size += sizeof placement;
	return 0;
}

static int put_staged_row(struct piece *piece, const uint8_t *row, struct gf_error *err)
{
	size_t size = gf_row_size(row);

	if (gf_buffer_reserve(&piece->bytes, size, err))
		return -1;
	gf_copy_loosely(piece->bytes.data + piece->bytes.size, row, size);
	piece->bytes.size += size;
	return 0;
}

static int put_items(const struct saving *job, struct piece *piece, size_t start, struct gf_error *err)
{
	size_t end =
	    job->item_count - start < job->items_in_piece ? job->item_count : start + job->items_in_piece;
	struct gf_hasher hasher = gf_hasher_for(job->footer.seed);

	piece->bytes.size = 0;
	if (!gf_buffer_array(&piece->keys, end - start, sizeof(struct gf_placement), err))
		return -1;
	for (size_t i = start; i < end; i++) {
		const uint8_t *item = with_mark(job->items[i], 0);

		if (i + GF_LEAD < end) {
			__builtin_prefetch(with_mark(job->items[i + GF_LEAD], 0));
			__builtin_prefetch(with_mark(job->items[i + GF_LEAD], 0) + 63);
		}
		if (job->own_items && item == job->items[i] ? put_staged_row(piece, item, err)
		                                            : put_record(job, piece, item, i, hasher, err))
			return -1;
	}
	return 0;
}

static int make_piece(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct saving *job = context;
	struct piece *piece = state;

	if (put_items(job, piece, ticket->number * job->items_in_piece, err) || gf_lane_enter(ticket))
		return -1;
	const struct gf_placement *keys = (const struct gf_placement *)piece->keys.data;
	struct gf_placement *placed = job->keys + job->next_key;
	uint64_t offset = job->next_offset, count = piece->keys.size / sizeof *keys;

	job->next_offset += piece->bytes.size;
	job->next_key += count;
	gf_lane_leave(ticket);
	for (uint64_t i = 0; i < count; i++)
		placed[i] = (struct gf_placement){keys[i].hash, offset + keys[i].offset};
	return gf_checksum_entries(&piece->bytes, offset, &piece->crcs, err);
}

static int write_piece(void *context, void *state, struct gf_error *err)
{
	const struct piece *piece = state;

	return gf_write_entries(&((struct saving *)context)->writer, &piece->bytes, &piece->crcs, err);
}

static void free_piece(void *context, void *state)
{
	struct piece *piece = state;

	(void)context;
	gf_buffer_free(&piece->bytes);
	gf_buffer_free(&piece->crcs);
	gf_buffer_free(&piece->keys);
}

static int write_entries(struct saving *job, struct gf_error *err)
{
	const struct gf_builder *builder = job->builder;
	size_t item_size = (builder->map.arena.total + builder->staged.total) / (job->item_count + 1) + 1;

	job->items_in_piece = PIECE_SIZE / item_size + 1;
	job->next_offset = job->writer.size;
	struct gf_pipeline pieces = {.context = job,
	    .state_size = sizeof(struct piece),
	    .threads = builder->run.job->threads,
	    .lanes = 1,
	    .count = (job->item_count + job->items_in_piece - 1) / job->items_in_piece,
	    .work = make_piece,
	    .commit = write_piece,
	    .close = free_piece};

	return gf_pipeline_run(&pieces, err);
}

/* The next seed depends on every key, so keys cannot be chosen to collide under it as well. */
static void reseed(struct saving *job)
{
	uint8_t **records = gf_keymap_records(&job->builder->map);
	uint64_t seed = job->footer.seed;

	for (size_t i = 0; i < job->footer.keys; i++) {
		struct gf_text key = gf_record_key(records[i]);

		seed += gf_hash(gf_hasher_for(seed), key.bytes, key.size);
	}
	job->footer.seed = seed;
	for (size_t i = 0; i < job->footer.keys; i++) {
		struct gf_text key = gf_record_key(records[i]);

		job->keys[i].hash = gf_hash(gf_hasher_for(seed), key.bytes, key.size);
	}
}

static int place_keys(struct saving *job, struct gf_error *err)
{
	struct gf_backend *backend = job->builder->run.job->backend;
	uint64_t buckets = job->footer.keys * job->builder->spec.space / 1000 / GF_BUCKET_SLOTS + 1;

	job->footer.home_buckets = buckets;
	if (!(job->slots = gf_bulk_alloc(gf_slot_count(buckets), sizeof *job->slots, err)))
		return -1;
	for (int tried = 0; tried < SEEDS_TRIED; tried++) {
		int crowded = backend->place(backend, job->keys, job->footer.keys, buckets, job->slots, err);

		if (crowded <= 0)
			return crowded;
		memset(job->slots, 0, gf_slot_count(buckets) * sizeof *job->slots);
		reseed(job);
	}
	return gf_fail(err, "the keys collide under %d seeds in a row; try a larger --space", SEEDS_TRIED);
}

static int save(struct saving *job, struct gf_error *err)
{
	struct gf_builder *builder = job->builder;

	gf_keymap_seal(&builder->map);
	if ((builder->spec.mode == GF_MULTIVALUE && list_multivalue_items(job, err)) ||
	    !(job->keys = gf_bulk_alloc(job->footer.keys, sizeof *job->keys, err)) ||
	    gf_write_table_start(&job->writer, &builder->spec, err) || write_entries(job, err))
		return -1;
	gf_arena_free(&builder->staged);
	if (place_keys(job, err))
		return -1;
	gf_keymap_free(&builder->map);
	return gf_write_table_end(&job->writer, builder->spec.mode, job->footer, job->keys, job->slots, err);
}

int gf_save_table(struct gf_builder *builder, struct gf_error *err)
{
	uint64_t keys = gf_keymap_count(&builder->map),
	         rows = builder->spec.mode == GF_BASIC ? keys : builder->rows;
	struct saving job = {.builder = builder,
	    .writer.output = &builder->run.output,
	    .footer = {.keys = keys, .rows = rows, .seed = GF_TABLE_FIRST_SEED},
	    .items = (const uint8_t **)gf_keymap_records(&builder->map),
	    .item_count = keys};
	int failed = save(&job, err);

	builder->run.job->stats.rows_out = builder->spec.mode == GF_MULTIVALUE ? rows : keys;
	gf_bulk_free(job.own_items);
	gf_bulk_free(job.keys);
	gf_bulk_free(job.slots);
	gf_table_writer_free(&job.writer);
	return failed;
}
