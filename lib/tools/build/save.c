/* Writes a table: its entries in order of first appearance, made on all threads, and then its index. */
#include "base/prefetch.h"
#include "table/writer.h"
#include "tools/build/builder.h"

enum { PIECE_SIZE = 256 << 10, SEEDS_TRIED = 16, STRETCH_BUCKETS = 16, MOST_SLICES = 8 };

struct saving {
	struct gf_builder *builder;
	struct gf_table_writer writer;
	struct gf_buffer *image; /* in bulk memory, if the table is held there and not written */
	bool has_room;           /* the image will not move, so pieces are copied there as they are made */
	bool drops_counts;       /* of a multivalue table, since all are 1 */
	struct gf_table_footer footer;
	/* From memory, the entries are a list of items: the records, or else what gf_group_rows gives. */
	const uint8_t **items, **grouped_items;
	size_t item_count, items_in_piece;
	uint64_t taken_keys; /* from runs */
	struct gf_placement *keys;
	uint64_t *slots;
	/* In GF_SECTION_NUMBER. */
	uint64_t next_offset, next_key;
};

struct piece {
	struct gf_buffer bytes;
	struct gf_u32s crcs;
	struct gf_u64s starts; /* of each entry among the bytes */
};

static inline int put_record(const struct gf_table_spec *spec, struct piece *piece, const uint8_t *record,
    uint64_t id, struct gf_error *err)
{
	uint64_t count = spec->mode == GF_BASIC ? 1 : *gf_record_state(record, const uint64_t);

	if (gf_array_push(&piece->starts, piece->bytes.size, err))
		return -1;
	return gf_put_entry(
	    &piece->bytes, spec->mode, record, count, spec->first_id + id, gf_chosen_row(spec, record), err);
}

static int put_items(const struct saving *job, struct piece *piece, size_t start, struct gf_error *err)
{
	size_t end = gf_min(start + job->items_in_piece, job->item_count);

	piece->bytes.size = piece->starts.count = 0;
	for (size_t i = start; i < end; i++) {
		const uint8_t *item = gf_with_mark(job->items[i], 0);

		GF_EACH_AHEAD (ahead, i, end)
			gf_prefetch_line(gf_with_mark(job->items[ahead], 0));
		bool is_row = job->grouped_items && item == job->items[i];

		if (is_row ? gf_put_stored_row(&piece->bytes, item, err)
		           : put_record(&job->builder->spec, piece, item, i, err))
			return -1;
		piece->bytes.size -= job->drops_counts && !is_row;
	}
	return 0;
}

static int take_from_runs(void *context, void *state, struct gf_error *err)
{
	struct saving *job = context;
	struct piece *piece = state;

	piece->bytes.size = piece->starts.count = 0;
	while (job->builder->spill.next && piece->bytes.size < PIECE_SIZE) {
		size_t start = piece->bytes.size;
		int is_key = gf_take_spilled(
		    job->builder, job->builder->spec.first_id + job->taken_keys, &piece->bytes, err);

		if (is_key < 0 || (is_key && gf_array_push(&piece->starts, start, err)))
			return -1;
		job->taken_keys += (uint64_t)is_key;
	}
	return piece->bytes.size > 0;
}

static int make_piece(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	struct saving *job = context;
	struct piece *piece = state;

	if (!job->builder->groups.spilled && put_items(job, piece, ticket->number * job->items_in_piece, err))
		return -1;
	if (gf_section_enter(ticket, GF_SECTION_NUMBER))
		return -1;
	const uint64_t *starts = piece->starts.items;
	struct gf_placement *placed = job->keys + job->next_key;
	struct gf_hasher hasher = gf_hasher_for(job->footer.seed);
	uint64_t offset = job->next_offset, count = piece->starts.count;

	job->next_offset += piece->bytes.size;
	job->next_key += count;
	gf_section_leave(ticket);
	for (uint64_t i = 0; i < count; i++) {
		struct gf_text key = gf_record_key(piece->bytes.data + starts[i]);

		gf_prefetch_to_write(placed + i);
		placed[i] = (struct gf_placement){gf_hash(hasher, key.bytes, key.size), offset + starts[i]};
	}
	if (job->has_room)
		gf_copy(job->image->data + offset, piece->bytes.data, piece->bytes.size);
	return job->image ? 0 : gf_checksum_entries(&piece->bytes, offset, &piece->crcs, err);
}

static int write_piece(void *context, void *state, struct gf_error *err)
{
	struct saving *job = context;
	const struct piece *piece = state;

	if (!job->image)
		return gf_write_entries(&job->writer, &piece->bytes, &piece->crcs, err);
	if (!job->has_room) {
		if (gf_bulk_reserve(job->image, piece->bytes.size, err))
			return -1;
		gf_copy(job->image->data + job->image->size, piece->bytes.data, piece->bytes.size);
	}
	job->image->size += piece->bytes.size;
	return 0;
}

static bool may_leave(void *context, void *state)
{
	(void)context;
	return ((struct piece *)state)->bytes.size <= (size_t)4 * PIECE_SIZE;
}

static unsigned most_pieces(void *context)
{
	const struct gf_builder *builder = ((const struct saving *)context)->builder;

	return gf_pieces_that_fit(builder->run.job, 2 * (PIECE_SIZE + (uint64_t)builder->spill.largest_block));
}

static void free_piece(void *context, void *state)
{
	struct piece *piece = state;

	(void)context;
	gf_buffer_free(&piece->bytes);
	gf_array_free(&piece->crcs);
	gf_array_free(&piece->starts);
}

static int write_entries(struct saving *job, struct gf_error *err)
{
	const struct gf_builder *builder = job->builder;
	size_t item_size =
	    (builder->groups.map.arena.total + builder->staged.total) / (job->item_count + 1) + 1;

	job->items_in_piece = PIECE_SIZE / item_size + 1;
	job->next_offset = job->image ? job->image->size : job->writer.size;
	struct gf_pipeline pieces = {.context = job,
	    .state_size = sizeof(struct piece),
	    .threads = builder->run.job->threads,
	    .count = (job->item_count + job->items_in_piece - 1) / job->items_in_piece,
	    .most_pieces = most_pieces,
	    .take = builder->groups.spilled ? take_from_runs : NULL,
	    .work = make_piece,
	    .commit = write_piece,
	    .may_leave = may_leave,
	    .close = free_piece};

	return gf_pipeline_run(&pieces, err);
}

/* Hashes the i-th key under the seed: with `mixing` to move the seed on, or else as the key's new hash. */
static void rehash(struct saving *job, size_t i, const uint8_t *record, bool mixing)
{
	struct gf_text key = gf_record_key(record);
	uint64_t hash = gf_hash(gf_hasher_for(job->footer.seed), key.bytes, key.size);

	if (mixing)
		job->footer.seed += hash;
	else
		job->keys[i].hash = hash;
}

static int rehash_all(struct saving *job, bool mixing, struct gf_error *err)
{
	struct gf_builder *builder = job->builder;
	struct gf_extsort *spill = &builder->spill;
	uint64_t group = UINT64_MAX;

	for (size_t i = 0; i < builder->groups.map.count; i++)
		rehash(job, i, builder->groups.map.records[i], mixing);
	if (gf_extsort_rewind(spill, err))
		return -1;
	for (size_t i = 0; spill->next;) {
		if (spill->next->group != group)
			rehash(job, i++, gf_kept_bytes(spill->next->row.item), mixing);
		group = spill->next->group;
		if (gf_extsort_advance(spill, err))
			return -1;
	}
	return 0;
}

/* The keys for each stretch of buckets, as counted by each slice of the keys. */
struct census {
	const struct saving *job;
	size_t slices, stretches;
	uint32_t *counts;
};

static void count_slice(void *context, size_t slice)
{
	const struct census census = *(struct census *)context;
	const struct gf_placement *keys = census.job->keys;
	uint64_t buckets = census.job->footer.home_buckets, total = census.job->footer.keys;
	uint32_t *counts = census.counts + slice * census.stretches;

	for (size_t i = total * slice / census.slices, end = total * (slice + 1) / census.slices; i < end;
	     i++) {
		uint32_t *count = &counts[gf_scale(keys[i].hash, buckets) / STRETCH_BUCKETS];

		*count += *count < UINT32_MAX;
	}
}

/* A bound on the distances from home, which needs none of the memory that placing does. */
static bool surely_fits(const struct saving *job)
{
	const uint64_t room = (uint64_t)STRETCH_BUCKETS * GF_BUCKET_SLOTS;
	size_t stretches = job->footer.home_buckets / STRETCH_BUCKETS + 1;
	size_t slices =
	    gf_min(gf_min(job->builder->run.job->threads, MOST_SLICES), job->footer.keys / PIECE_SIZE + 1);
	struct census census = {job, slices, stretches,
	    gf_bulk_alloc(slices * stretches, sizeof *census.counts, &(struct gf_error){0})};
	bool fits = census.counts;

	gf_parallel_for((unsigned)slices, fits ? slices : 0, count_slice, &census);
	/* Each stretch's keys are taken to be at its very end. */
	for (size_t i = 0, overhang = 0; fits && i < stretches; i++) {
		overhang -= gf_min(overhang, room);
		for (size_t slice = 0; slice < slices; slice++)
			overhang += census.counts[slice * stretches + i];
		fits = room + overhang < (uint64_t)GF_MAX_DISTANCE * GF_BUCKET_SLOTS;
	}
	gf_bulk_free(census.counts);
	return fits;
}

/* In an image, the slots follow the entries. */
static uint64_t *make_slots(struct saving *job, struct gf_error *err)
{
	uint64_t count = gf_slot_count(job->footer.home_buckets);
	struct gf_buffer *image = job->image;

	if (!image)
		return gf_bulk_alloc(count, sizeof *job->slots, err);
	size_t start = gf_round_to_bucket(image->size), end = start + count * sizeof *job->slots;

	if (gf_bulk_reserve(image, end - image->size, err))
		return NULL;
	image->size = end;
	return (uint64_t *)(image->data + start);
}

static int place_keys(struct saving *job, struct gf_error *err)
{
	struct gf_backend *backend = job->builder->run.job->backend;
	uint64_t buckets = job->footer.home_buckets;

	/* Only another seed needs the keys' bytes, and placing would otherwise be the peak of memory. */
	if (surely_fits(job))
		gf_keymap_free(&job->builder->groups.map);
	if (!(job->slots = make_slots(job, err)))
		return -1;
	for (int tried = 0; tried < SEEDS_TRIED; tried++) {
		int crowded = backend->place(backend, job->keys, job->footer.keys, buckets, job->slots, err);

		if (crowded <= 0)
			return crowded;
		memset(job->slots, 0, gf_slot_count(buckets) * sizeof *job->slots);
		/* The next seed depends on every key, so keys cannot be chosen to collide under it as well. */
		if (rehash_all(job, true, err) || rehash_all(job, false, err))
			return -1;
	}
	return gf_fail(err, "the keys collide under %d seeds in a row; try a larger --space", SEEDS_TRIED);
}

static int order_entries(struct saving *job, struct gf_error *err)
{
	struct gf_builder *builder = job->builder;

	gf_keymap_seal(&builder->groups.map);
	if (builder->groups.spilled)
		return gf_extsort_rewind(&builder->spill, err);
	if (builder->spec.mode == GF_MULTIVALUE) {
		job->items = job->grouped_items = gf_group_rows(builder, &job->item_count, err);
		return job->items ? 0 : -1;
	}
	job->items = (const uint8_t **)builder->groups.map.records;
	job->item_count = job->footer.keys;
	return 0;
}

/* Offset 0 stands for no entry. Entries in memory take no more than their records and rows, and an ID each. */
static int start_image(struct saving *job, struct gf_error *err)
{
	const struct gf_builder *builder = job->builder;
	size_t entries =
	    builder->groups.map.arena.total + builder->staged.total + job->footer.keys * GF_VARINT_MAX;
	size_t size = (size_t)3 * GF_BUCKET_SIZE + gf_slot_count(job->footer.home_buckets) * sizeof *job->slots;

	job->has_room = !builder->groups.spilled;
	size += job->has_room ? entries : 0;
	*job->image = (struct gf_buffer){gf_bulk_alloc(size, 1, err), GF_BUCKET_SIZE, size};
	return job->image->data ? 0 : -1;
}

static int make_table(struct saving *job, struct gf_error *err)
{
	struct gf_builder *builder = job->builder;

	if (order_entries(job, err) || !(job->keys = gf_bulk_alloc(job->footer.keys, sizeof *job->keys, err)))
		return -1;
	if ((job->image ? start_image(job, err)
	                : gf_write_table_start(&job->writer, &builder->spec, &builder->shape.key_refs, err)) ||
	    write_entries(job, err))
		return -1;
	job->footer.entries_end = job->next_offset;
	gf_arena_free_on(&builder->staged, builder->run.job->threads);
	if (builder->groups.spilled)
		gf_trim_heap();
	if (place_keys(job, err))
		return -1;
	gf_keymap_free(&builder->groups.map);
	return 0;
}

struct gf_table_footer gf_footer_for(const struct gf_builder *builder, uint64_t keys)
{
	return (struct gf_table_footer){.keys = keys,
	    .rows = builder->spec.mode == GF_BASIC ? keys : builder->rows,
	    .home_buckets = keys * builder->spec.space / 1000 / GF_BUCKET_SLOTS + 1,
	    .seed = GF_TABLE_FIRST_SEED};
}

static struct saving saving_for(struct gf_builder *builder)
{
	return (struct saving){.builder = builder,
	    .footer = gf_footer_for(builder, builder->groups.map.count + builder->spilled_keys)};
}

int gf_save_table(struct gf_builder *builder, struct gf_output *output, struct gf_error *err)
{
	struct saving job = saving_for(builder);

	job.writer.output = output;
	bool failed = make_table(&job, err) ||
	    gf_write_table_end(&job.writer, builder->spec.mode, job.footer, job.keys, job.slots, err);

	if (output == &builder->run.output)
		builder->run.job->stats.rows_out =
		    builder->spec.mode == GF_MULTIVALUE ? job.footer.rows : job.footer.keys;
	gf_bulk_free(job.grouped_items);
	gf_bulk_free(job.keys);
	gf_bulk_free(job.slots);
	gf_table_writer_free(&job.writer);
	return failed ? -1 : 0;
}

int gf_hold_table(struct gf_builder *builder, struct gf_table *table, struct gf_error *err)
{
	struct saving job = saving_for(builder);
	struct gf_buffer image = {0};

	job.image = &image;
	job.drops_counts = builder->spec.mode == GF_MULTIVALUE && !builder->groups.spilled &&
	    job.footer.rows == job.footer.keys;
	bool failed = make_table(&job, err) || gf_table_adopt(table, &image, GF_BUCKET_SIZE, job.footer, err);

	table->spec.mode = job.drops_counts ? GF_BASIC : builder->spec.mode;
	gf_bulk_free(job.grouped_items);
	gf_bulk_free(job.keys);
	gf_bulk_free(image.data);
	return failed ? -1 : 0;
}
