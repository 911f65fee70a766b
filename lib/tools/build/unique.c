/*
 * Makes a basic table in memory on the guess that no key comes twice. Rows then need no group-by: each is
 * written once, as its entry, and a repeat shows when the keys have their slots.
 */
#include "table/unique_slots.h"
#include "tools/build/builder.h"

enum { SAMPLED_KEYS = 1 << 14, SAMPLE_SLOTS = 1 << 15, STRETCH = 256 << 10, MOST_FIRST_ROOM = 1 << 30 };

struct appending {
	struct gf_builder *builder;
	struct gf_appended *to; /* grows in GF_SECTION_NUMBER, and is filled outside it */
	/* NULL, or some hashes so far, so that a file with many repeats is given up early. */
	uint64_t *sample;
	_Atomic uint64_t sample_mask;
};

struct appender {
	struct gf_projected_row projected; /* first, for gf_put_step_row */
	struct gf_buffer entries;
	struct gf_u64s sampled; /* hashes */
};

static int make_entries(struct gf_builder *builder, struct gf_step *step, struct gf_error *err)
{
	struct appender *local = step->local;
	struct gf_buffer *entries = &local->entries;

	entries->size = 0;
	for (uint32_t row = 0; row < step->batch.count; row++) {
		struct gf_text key = gf_step_key(step, row);

		if (gf_buffer_reserve(
		        entries, GF_VARINT_MAX + key.size + gf_step_row_bound(builder, step, row), err))
			return -1;
		uint8_t *out = gf_put_varint(entries->data + entries->size, key.size);

		if (!(out = gf_put_step_row(
		          builder, step, row, gf_copy_loosely(out, key.bytes, key.size), err)))
			return -1;
		entries->size = (size_t)(out - entries->data);
	}
	return 0;
}

/* Growing moves the buffer, so the earlier steps must be done with it. It copies no page, so it can be by
 * little. */
static int make_room(struct gf_buffer *buffer, size_t more, struct gf_ticket *ticket, struct gf_error *err)
{
	size_t capacity = (buffer->size + more) / 2 * 3 + GF_BUCKET_SIZE;

	if (buffer->capacity - buffer->size > more)
		return 0;
	uint8_t *data =
	    gf_await_commit(ticket) ? NULL : gf_bulk_resize(buffer->data, buffer->size, capacity, err);

	if (data)
		*buffer = (struct gf_buffer){data, buffer->size, capacity};
	return data ? 0 : -1;
}

/* Call before entries are added. */
static int note_start(struct gf_appended *to, struct gf_error *err)
{
	bool is_near = to->starts.count && to->image.size - to->starts.items[to->starts.count - 1] < STRETCH;

	return is_near ? 0 : gf_array_push(&to->starts, to->image.size, err);
}

static int choose_sample(const struct appending *job, struct gf_step *step, struct gf_error *err)
{
	struct gf_u64s *sampled = &((struct appender *)step->local)->sampled;
	const uint64_t *hashes = step->batch.values, mask = job->sample_mask;

	sampled->count = 0;
	for (uint32_t row = 0, count = job->sample ? step->batch.count : 0; row < count; row++)
		if (!(hashes[row] & mask) && gf_array_push(sampled, hashes[row], err))
			return -1;
	return 0;
}

static int append_entries(void *context, struct gf_step *step, struct gf_error *err)
{
	struct appending *job = context;
	struct gf_appended *to = job->to;
	const struct appender *local = step->local;
	size_t count = step->batch.count, origins_size = to->keeps_origins ? count * sizeof(uint64_t) : 0;

	if (make_entries(job->builder, step, err) || choose_sample(job, step, err) ||
	    gf_section_enter(step->ticket, GF_SECTION_NUMBER) ||
	    make_room(&to->image, local->entries.size, step->ticket, err) || note_start(to, err) ||
	    make_room(&to->origins, origins_size, step->ticket, err))
		return -1;
	uint8_t *image = to->image.data, *origins = to->origins.data + to->origins.size;
	uint64_t offset = to->image.size;

	to->image.size += local->entries.size;
	to->count += count;
	to->origins.size += origins_size;
	gf_section_leave(step->ticket);
	gf_copy(image + offset, local->entries.data, local->entries.size);
	gf_copy(origins, step->origins.items, origins_size);
	return 0;
}

int gf_append_entry(struct gf_appended *to, struct gf_text entry, uint64_t origin, struct gf_error *err)
{
	if (gf_bulk_reserve(&to->image, entry.size, err) || note_start(to, err) ||
	    gf_bulk_reserve(&to->origins, sizeof origin, err))
		return -1;
	memcpy(to->image.data + to->image.size, entry.bytes, entry.size);
	gf_store64(to->origins.data + to->origins.size, origin);
	to->image.size += entry.size;
	to->count++;
	to->origins.size += to->keeps_origins ? sizeof origin : 0;
	return 0;
}

/* The sample thins as the rows grow, so it stays small, and still meets one repeat in some 10,000 rows. */
static int sample_keys(void *context, struct gf_step *step, struct gf_error *err)
{
	struct appending *job = context;
	const struct gf_u64s *sampled = &((struct appender *)step->local)->sampled;

	for (size_t i = 0; i < sampled->count; i++) {
		uint64_t hash = sampled->items[i], *slot = job->sample + gf_scale(hash, SAMPLE_SLOTS);

		if (*slot == hash)
			return gf_stop(err);
		*slot = hash;
	}
	job->builder->rows += step->batch.count;
	while (job->builder->rows / SAMPLED_KEYS > job->sample_mask)
		job->sample_mask = 2 * job->sample_mask + 1;
	return 0;
}

static void close_appender(void *context, struct gf_step *step)
{
	struct appender *local = step->local;

	(void)context;
	gf_projected_row_free(&local->projected);
	gf_buffer_free(&local->entries);
	gf_array_free(&local->sampled);
}

static int give_up(void *context, struct gf_error *err)
{
	(void)context;
	return gf_stop(err);
}

static int read_entries(struct appending *job, struct gf_error *err)
{
	struct gf_source *partition = job->builder->source;
	struct gf_plan spilled_plan;
	struct gf_pass pass = {.run = &job->builder->run,
	    .task = {.kind = GF_TASK_KEYS,
	        .plan = partition ? &spilled_plan : NULL,
	        .wants_fields = true,
	        .hasher = gf_hasher_for(GF_TABLE_FIRST_SEED),
	        .may_skip_hashes = !job->sample},
	    .source = partition,
	    .is_uncounted = partition,
	    .context = job,
	    .local_size = sizeof(struct appender),
	    .work = append_entries,
	    .commit = job->sample ? sample_keys : NULL,
	    .close = close_appender,
	    .spill = give_up};
	struct gf_error cause = {0};

	gf_mark_derived(&pass.run->plan, &pass.run->deriver.derivation);
	gf_plan_for_overflow(&spilled_plan, &pass.run->plan, false);
	if (gf_pass_run(&pass, &cause) == 0)
		return 0;
	/* Where a repeat is a failure too, one may come before the row that has failed. */
	return job->builder->refuses_repeats && pass.failed_at ? gf_stop(err) : gf_fail_as(err, &cause);
}

/* Leaves zeros after the entries, up to `end`. */
static int clear_slots(struct gf_appended *from, size_t end, struct gf_error *err)
{
	struct gf_buffer *image = &from->image;
	bool stays = from->used && end <= image->capacity;
	uint8_t *bytes = stays ? image->data : gf_bulk_resize(image->data, image->size, end, err);

	if (!bytes)
		return -1;
	if (from->used > image->size)
		memset(bytes + image->size, 0, gf_min(from->used, end) - image->size);
	*image = (struct gf_buffer){bytes, end, stays ? image->capacity : end};
	from->used = gf_max(from->used, end);
	return 0;
}

static int make_table(
    struct gf_builder *builder, struct gf_appended *from, struct gf_table *table, struct gf_error *err)
{
	struct gf_table_footer counts = gf_footer_for(builder, builder->rows = from->count);
	struct gf_index index = {NULL, GF_BUCKET_SIZE, counts.entries_end = from->image.size,
	    gf_round_to_bucket(from->image.size), counts.home_buckets, gf_hasher_for(counts.seed)};

	if (clear_slots(from,
	        index.slots_start + (gf_slot_count(counts.home_buckets) + GF_SPARE_SLOTS) * sizeof(uint64_t),
	        err))
		return -1;
	index.file = from->image.data;
	return gf_place_unique_keys(&index, from->image.data, &from->starts, builder->run.job->threads, err)
	    ? -1
	    : gf_table_adopt(table, &from->image, index.entries_start, counts, err);
}

int gf_start_appending(struct gf_appended *to, struct gf_error *err)
{
	to->image.size = to->origins.size = to->starts.count = to->count = 0;
	if (gf_bulk_reserve(&to->image, GF_BUCKET_SIZE, err) || gf_bulk_reserve(&to->origins, 0, err))
		return -1;
	/* Offset 0 stands for no entry. */
	to->image.size = GF_BUCKET_SIZE;
	return 0;
}

void gf_appended_free(struct gf_appended *appended)
{
	gf_bulk_free(appended->image.data);
	gf_array_free(&appended->starts);
	gf_bulk_free(appended->origins.data);
	*appended = (struct gf_appended){0};
}

int gf_hold_unique_partition(
    struct gf_builder *builder, struct gf_appended *to, struct gf_table *table, struct gf_error *err)
{
	if (builder->source && read_entries(&(struct appending){.builder = builder, .to = to}, err))
		return -1;
	return make_table(builder, to, table, err);
}

/* Each growth holds up all threads, so the entries start with the room of the input. */
int gf_hold_unique_rows(struct gf_builder *builder, uint64_t size, struct gf_table *table, struct gf_error *err)
{
	size_t room = gf_min(size + size / 8, MOST_FIRST_ROOM);
	struct gf_appended to = {.image = {gf_bulk_alloc(room, 1, err), 0, room}};
	struct appending job = {builder, &to, .sample = gf_alloc(SAMPLE_SLOTS, sizeof *job.sample, err)};
	bool failed = !to.image.data || !job.sample || gf_start_appending(&to, err) ||
	    read_entries(&job, err) || make_table(builder, &to, table, err);

	gf_appended_free(&to);
	free(job.sample);
	return failed ? -1 : 0;
}
