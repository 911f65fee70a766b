#include "tools/query/added.h"

#include "base/prefetch.h"
#include "row/key.h"
#include "tools/build/build.h"

/* Follows a key once any have spilled, since its row may then be a repeat. The key as it is shown comes next.
 */
struct sighting {
	uint64_t origin, shown_size;
};

static struct sighting sighting_of(const uint8_t *record)
{
	struct sighting seen;

	memcpy(&seen, gf_record_extra(record), sizeof seen);
	return seen;
}

static int describe_row(struct gf_buffer *extra, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct sighting seen = {0};

	extra->size = 0;
	if (gf_await_commit(step->ticket) || gf_buffer_append(extra, &seen, sizeof seen, err) ||
	    gf_append_key(extra, step, row, err))
		return -1;
	seen = (struct sighting){gf_step_origin(step, row), extra->size - sizeof seen};
	memcpy(extra->data, &seen, sizeof seen);
	return 0;
}

struct hashed_record {
	uint64_t hash;
	const uint8_t *record;
};

static int by_hash(const void *left, const void *right)
{
	const struct hashed_record *a = left, *b = right;

	return (a->hash > b->hash) - (a->hash < b->hash);
}

/* Keys of the first run repeat none, so they need no sighting. */
static int put_record(struct gf_added_keys *self, struct hashed_record item, struct gf_error *err)
{
	const uint8_t *end = gf_record_extra(item.record);

	if (self->has_spilled)
		end += sizeof(struct sighting) + sighting_of(item.record).shown_size;
	return gf_extsort_put_bytes(
	    &self->spilled, item.hash, 0, (struct gf_text){item.record, (size_t)(end - item.record)}, err);
}

static int spill(struct gf_added_keys *self, struct gf_error *err)
{
	struct gf_keymap *map = &self->held;

	gf_keymap_seal(map);
	struct hashed_record *sorted = gf_bulk_alloc(map->count, sizeof *sorted, err);
	bool failed = !sorted;

	for (size_t i = 0; !failed && i < map->count; i++) {
		struct gf_text key = gf_record_key(map->records[i]);

		sorted[i] =
		    (struct hashed_record){gf_hash(map->hasher, key.bytes, key.size) / 2, map->records[i]};
	}
	if (!failed)
		qsort(sorted, map->count, sizeof *sorted, by_hash);
	for (size_t i = 0; !failed && i < map->count; i++)
		failed = put_record(self, sorted[i], err);
	gf_bulk_free(sorted);
	gf_keymap_free(map);
	self->has_spilled = !failed && !gf_extsort_end_run(&self->spilled, err);
	return self->has_spilled ? 0 : -1;
}

static int limit_memory(struct gf_added_keys *self, struct gf_error *err)
{
	if (self->held.count == 0)
		self->threshold = gf_spill_threshold(self->spilled.memory);
	return self->held.count && gf_bulk_held() > self->threshold ? spill(self, err) : 0;
}

/* A probe does not give keys. */
int gf_encode_added(struct gf_added_rows *added, struct gf_step *step, struct gf_error *err)
{
	const struct gf_plan *plan = step->pass->task.plan;
	struct gf_buffer *keys = &added->keys;
	uint64_t *starts = gf_array_room(&added->starts, added->rows.count + 1, err);

	if (!starts)
		return -1;
	starts[0] = keys->size = 0;
	for (size_t i = 0; i < added->rows.count; i++) {
		const struct gf_span *fields = gf_step_fields(step, added->rows.items[i]);
		size_t bound = 0;
		uint32_t size = 0;

		for (uint32_t place = 0; place < plan->key_count; place++)
			bound += gf_key_bound(gf_grown_size(&plan->columns[place], fields[place].size));
		if (gf_buffer_reserve(keys, bound, err))
			return -1;
		gf_encode_key(plan, step->chunk->data, fields, keys->data + keys->size, &size);
		starts[i + 1] = keys->size += size;
	}
	return 0;
}

static struct gf_text key_of(const struct gf_added_rows *added, size_t place)
{
	const uint64_t *start = added->starts.items + place;

	return (struct gf_text){added->keys.data + *start, start[1] - *start};
}

int gf_note_added(struct gf_added_keys *self, const struct gf_added_rows *added, struct gf_step *step,
    uint32_t *first_repeat, struct gf_error *err)
{
	const uint32_t *rows = added->rows.items;
	size_t count = added->rows.count, fetched = 0;

	if (limit_memory(self, err) || (count && !self->held.tables && gf_keymap_open(&self->held, 1, 0, err)))
		return -1;
	for (size_t i = 0; i < count && rows[i] < *first_repeat; i++) {
		size_t known = self->held.count;

		for (; fetched < gf_min(i + GF_LEAD, count); fetched++)
			gf_keymap_prefetch(&self->held, key_of(added, fetched));
		if ((self->has_spilled && describe_row(&self->extra, step, rows[i], err)) ||
		    !gf_keymap_add(&self->held, key_of(added, i),
		        (struct gf_text){self->extra.data, self->extra.size}, err))
			return -1;
		*first_repeat = self->held.count == known ? rows[i] : *first_repeat;
	}
	return 0;
}

/* Once any have spilled, those in memory may be their repeats. */
void gf_forget_added(struct gf_added_keys *self)
{
	if (!self->has_spilled)
		gf_keymap_free(&self->held);
}

/* Returns whether the key is among those records, or -1. If not, it becomes one. */
static int is_among(struct gf_buffer *records, const uint8_t *record, struct gf_error *err)
{
	for (size_t at = 0; at < records->size;
	     at = (size_t)(gf_record_extra(records->data + at) - records->data))
		if (gf_same_text(gf_record_key(records->data + at), gf_record_key(record)))
			return 1;
	return gf_buffer_append(records, record, (size_t)(gf_record_extra(record) - record), err);
}

/* The keys of one hash come by run, and so in the order of their rows. */
static int find_first_repeat(struct gf_added_keys *self, uint64_t *origin, struct gf_error *err)
{
	struct gf_extsort *merge = &self->spilled;
	struct gf_buffer *same_hash = &self->same_hash, *shown = &self->extra;

	for (uint64_t hash = UINT64_MAX; merge->next;) {
		const uint8_t *record = gf_kept_bytes(merge->next->row.item);

		same_hash->size = merge->next->group == hash ? same_hash->size : 0;
		hash = merge->next->group;
		int repeats = is_among(same_hash, record, err);

		if (repeats > 0 && sighting_of(record).origin < *origin) {
			*origin = sighting_of(record).origin;
			shown->size = 0;
			repeats = gf_buffer_append(shown, gf_record_extra(record) + sizeof(struct sighting),
			    sighting_of(record).shown_size, err);
		}
		if (repeats < 0 || gf_extsort_advance(merge, err))
			return -1;
	}
	return 0;
}

int gf_check_added(struct gf_added_keys *self, const struct gf_run *run, struct gf_error *err)
{
	uint64_t origin = UINT64_MAX;

	if (!self->has_spilled)
		return 0;
	if ((self->held.count && spill(self, err)) || gf_extsort_rewind(&self->spilled, err) ||
	    find_first_repeat(self, &origin, err))
		return -1;
	if (origin == UINT64_MAX)
		return 0;
	gf_fail_repeated_key(&self->extra, GF_CANNOT_COMPARE, err);
	return gf_blame_origin(run, origin, err);
}

void gf_added_keys_free(struct gf_added_keys *self)
{
	gf_keymap_free(&self->held);
	gf_extsort_free(&self->spilled);
	gf_buffer_free(&self->same_hash);
	gf_buffer_free(&self->extra);
}

void gf_added_rows_free(struct gf_added_rows *added)
{
	gf_array_free(&added->rows);
	gf_array_free(&added->starts);
	gf_buffer_free(&added->keys);
}
