#include "engine/string_set.h"

#include "base/prefetch.h"

enum { SMALLEST_PAGE = 128, LARGEST_PAGE = 16 << 10, ADDRESS_BITS = 48 };
enum { MOST_RECENT = 12 << 10, RECENT_SLOTS = 32 << 10, RECENT_BYTES = 256 << 10, IDLE_BATCHES = 63 };
/* A partition is compacted when it has grown to this many times the size that it was left with. */
enum { GROWTH = 3, LEAST_COMPACTED = 16 << 10, SLOTS_PER_STRING = 4 };

void gf_string_set_open(struct gf_string_set *set, struct gf_hasher hasher, enum gf_section section)
{
	*set = (struct gf_string_set){.shards = {.count = GF_STRING_PARTITIONS, .section = section},
	    .hasher = hasher,
	    .arena_lock = PTHREAD_MUTEX_INITIALIZER};
}

void gf_string_set_empty(struct gf_string_set *set, unsigned threads)
{
	gf_arena_free_on(&set->arena, threads);
	gf_string_set_open(set, set->hasher, set->shards.section);
}

size_t gf_string_count(const struct gf_string_set *set)
{
	size_t count = 0;

	for (unsigned i = 0; i < GF_STRING_PARTITIONS; i++)
		count += set->partitions[i].count;
	return count;
}

/* Linear probing. A slot is 0, or some bits of a string's hash above its address. */
struct table {
	uint64_t *slots;
	size_t count;
};

struct hashed {
	const uint8_t *start;
	struct gf_text string;
	uint64_t hash;
};

/* The low bits of a hash are the partition's, and the top ones choose the slot. */
static inline uint64_t tag_of(uint64_t hash)
{
	return hash / GF_STRING_PARTITIONS << ADDRESS_BITS;
}

/* Returns the empty slot for the string, or NULL if the table has it. */
GF_HD uint64_t *vacancy(struct table table, const struct hashed *wanted)
{
	for (size_t at = gf_scale(wanted->hash, table.count);; at = at + 1 == table.count ? 0 : at + 1) {
		uint64_t address = table.slots[at] ^ tag_of(wanted->hash), size;

		if (table.slots[at] == 0)
			return table.slots + at;
		if (address >> ADDRESS_BITS)
			continue;
		const uint8_t *bytes = gf_get_varint((const uint8_t *)(uintptr_t)address, &size);

		if (size == wanted->string.size && gf_same_bytes(bytes, wanted->string.bytes, size))
			return NULL;
	}
}

/* Moves the strings that are new to the front. What is written never passes what is read. */
static void keep_first_ones(struct gf_string_partition *partition, struct gf_hasher hasher, struct table table)
{
	struct gf_string_cursor cursor = {partition->first, 0};
	struct gf_string_page *page = partition->first;
	struct hashed some[GF_LEAD];
	size_t written = 0, unique = 0, unique_size = 0;

	for (size_t count = GF_LEAD; count == GF_LEAD;) {
		for (count = 0; count < GF_LEAD; count++) {
			struct hashed *next = some + count;

			if (!(next->start = gf_next_string(&cursor, &next->string)))
				break;
			next->hash = gf_hash(hasher, next->string.bytes, next->string.size);
			__builtin_prefetch(table.slots + gf_scale(next->hash, table.count), 1);
			gf_prefetch_to_write(next->start);
		}
		for (const struct hashed *next = some; next < some + count; next++) {
			size_t size = (size_t)(next->string.bytes - next->start) + next->string.size;
			uint64_t *slot = vacancy(table, next);

			if (!slot)
				continue;
			for (; page->capacity - written < size; page = page->next, written = 0)
				page->size = written;
			if (page->bytes + written != next->start)
				memmove(page->bytes + written, next->start, size);
			*slot = tag_of(next->hash) | (uintptr_t)(page->bytes + written);
			written += size;
			unique_size += size;
			unique++;
		}
	}
	*partition = (struct gf_string_partition){
	    partition->first, page, unique, unique_size, .unique_size = unique_size};
	for (; page; page = page->next, written = 0)
		page->size = written;
}

int gf_string_set_compact(
    struct gf_string_set *set, unsigned number, struct gf_u64s *slots, struct gf_error *err)
{
	struct gf_string_partition *partition = &set->partitions[number];
	struct table table = {.count = SLOTS_PER_STRING * partition->count};

	if (partition->size == partition->unique_size)
		return 0;
	if (!(table.slots = gf_array_room(slots, table.count, err)))
		return -1;
	memset(table.slots, 0, table.count * sizeof *table.slots);
	keep_first_ones(partition, set->hasher, table);
	return 0;
}

/* Partitions are alike, so one that has few repeats spares the others the trial. */
static int compact_if_due(
    struct gf_string_set *set, unsigned number, struct gf_u64s *slots, struct gf_error *err)
{
	const struct gf_string_partition *partition = &set->partitions[number];
	size_t size = partition->size;

	if (size < gf_max(gf_max(GROWTH * partition->unique_size, LEAST_COMPACTED), set->least_compacted))
		return 0;
	if (gf_string_set_compact(set, number, slots, err))
		return -1;
	if (partition->size < size - size / GROWTH)
		return 0;
	/* A few long strings may have made this one far larger than the rest. */
	pthread_mutex_lock(&set->arena_lock);
	set->least_compacted = 2 * gf_min(size, set->arena.total / GF_STRING_PARTITIONS);
	pthread_mutex_unlock(&set->arena_lock);
	return 0;
}

/* Moves `last` on to a page with this much room. Loose copies may run into the slack after it. */
static __attribute__((noinline)) int turn_page(
    struct gf_string_set *set, struct gf_string_partition *partition, size_t size, struct gf_error *err)
{
	struct gf_string_page *last = partition->last, **link = last ? &last->next : &partition->first;

	while (*link && (*link)->capacity < size)
		link = &(*link)->next;
	if (!*link) {
		size_t capacity = gf_max(last ? gf_min(2 * last->capacity, LARGEST_PAGE) : SMALLEST_PAGE, size);

		pthread_mutex_lock(&set->arena_lock);
		*link = gf_arena_alloc(&set->arena, sizeof **link + capacity + GF_SLACK, err);
		pthread_mutex_unlock(&set->arena_lock);
		if (!*link)
			return -1;
		**link = (struct gf_string_page){.capacity = capacity};
	}
	partition->last = *link;
	return 0;
}

static inline uint8_t *put_string(uint8_t *out, struct gf_text string)
{
	return gf_copy_loosely(gf_put_varint(out, string.size), string.bytes, string.size);
}

struct adding {
	struct gf_string_set *set;
	struct gf_string_batch *batch;
};

static int append(void *context, unsigned number, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	const struct adding *job = context;
	struct gf_string_partition *partition = &job->set->partitions[number];
	const struct gf_span *strings = job->batch->strings.items;
	const uint8_t *bytes = job->batch->bytes.data;

	for (uint32_t i = 0; i < count; i++) {
		struct gf_span string = strings[rows[i]];
		size_t bound = (string.size < 0x80 ? 1 : GF_VARINT_MAX) + (size_t)string.size;

		if (GF_UNLIKELY(
		        !partition->last || partition->last->capacity - partition->last->size < bound) &&
		    turn_page(job->set, partition, bound, err))
			return -1;
		struct gf_string_page *page = partition->last;
		uint8_t *end =
		    put_string(page->bytes + page->size, (struct gf_text){bytes + string.start, string.size});

		partition->size += (size_t)(end - page->bytes) - page->size;
		page->size = (size_t)(end - page->bytes);
		gf_prefetch_to_write(end);
	}
	partition->count += count;
	return compact_if_due(job->set, number, &job->batch->slots, err);
}

/* Strings that one step has added already. So few strings, or a hot one, reach no partition again. */
struct gf_recent_strings {
	uint64_t slots[RECENT_SLOTS];
	size_t count, size;
	uint8_t bytes[RECENT_BYTES + GF_VARINT_MAX + GF_SLACK];
};

/* Lists the strings that are not recent, and returns their number. */
static uint32_t list_unseen(struct gf_hasher hasher, struct gf_string_batch *batch)
{
	struct gf_recent_strings *recent = batch->recent;
	const struct gf_span *strings = batch->strings.items;
	const uint8_t *bytes = batch->bytes.data;
	uint32_t count = 0;

	for (uint32_t i = 0, end = (uint32_t)batch->strings.count; i < end; i++) {
		struct hashed next = {.string = {bytes + strings[i].start, strings[i].size}};

		next.hash = gf_hash(hasher, next.string.bytes, next.string.size);
		uint64_t *slot = vacancy((struct table){recent->slots, RECENT_SLOTS}, &next);

		if (!slot)
			continue;
		batch->hashes.items[i] = next.hash;
		batch->kept.items[count++] = i;
		if (recent->count == MOST_RECENT || recent->size + next.string.size > RECENT_BYTES)
			continue;
		uint8_t *start = recent->bytes + recent->size;

		*slot = tag_of(next.hash) | (uintptr_t)start;
		recent->size += (size_t)(put_string(start, next.string) - start);
		recent->count++;
	}
	return count;
}

static int sort_unseen(const struct gf_string_set *set, struct gf_string_batch *batch, struct gf_error *err)
{
	if (!gf_array_room(&batch->kept, batch->strings.count, err) ||
	    (!batch->recent && !(batch->recent = gf_alloc(1, sizeof *batch->recent, err))))
		return -1;
	struct gf_recent_strings *recent = batch->recent;
	size_t known = recent->count, count = list_unseen(set->hasher, batch);

	/* They are full and of little use. Later rows may be unlike these, so they start afresh after a while.
	 */
	if (recent->count == known && count > batch->strings.count / 4 * 3) {
		memset(recent, 0, offsetof(struct gf_recent_strings, bytes));
		batch->idle_batches = IDLE_BATCHES;
	}
	return gf_shard_rows(
	    &batch->sorted, &set->shards, batch->hashes.items, batch->kept.items, (uint32_t)count, err);
}

static int sort_all(const struct gf_string_set *set, struct gf_string_batch *batch, struct gf_error *err)
{
	const struct gf_span *strings = batch->strings.items;
	const struct gf_hasher hasher = set->hasher;
	const uint8_t *bytes = batch->bytes.data;
	uint64_t *hashes = batch->hashes.items;
	uint32_t count = (uint32_t)batch->strings.count;

	batch->idle_batches--;
	for (uint32_t i = 0; i < count; i++)
		hashes[i] = gf_hash(hasher, bytes + strings[i].start, strings[i].size);
	return gf_shard_rows(&batch->sorted, &set->shards, hashes, NULL, count, err);
}

int gf_string_set_add(
    struct gf_string_set *set, struct gf_string_batch *batch, struct gf_ticket *ticket, struct gf_error *err)
{
	if (!gf_array_room(&batch->hashes, batch->strings.count, err) ||
	    (batch->idle_batches ? sort_all : sort_unseen)(set, batch, err))
		return -1;
	return gf_visit_shards(&set->shards, &batch->sorted, ticket, append, &(struct adding){set, batch}, err);
}

void gf_string_batch_free(struct gf_string_batch *batch)
{
	gf_buffer_free(&batch->bytes);
	gf_array_free(&batch->strings);
	gf_array_free(&batch->hashes);
	gf_array_free(&batch->slots);
	gf_array_free(&batch->kept);
	gf_array_free(&batch->sorted.rows);
	free(batch->recent);
}
