#include "tools/build/partitioned.h"

#include "engine/spill.h"
#include "row/match.h"
#include "tools/build/builder.h"

enum { DEEPEST_SPLIT = 3 };
/* Each partition of networks costs two readings of all the input, so they are split into fewer at a time. */
enum { NETWORK_PARTITIONS = 4, DEEPEST_NETWORK_SPLIT = 9 };
/* A partition that starts with this fraction of memory has a hot key, and takes no more rows before it is
 * split. */
enum { HOT_SHARE = 4 };
/* What an entry takes besides its row, while it is placed. */
enum { BYTES_PER_KEY = 64 };

static bool is_deepest(const struct gf_partitioned *parts)
{
	return parts->depth == (parts->has_networks ? DEEPEST_NETWORK_SPLIT : DEEPEST_SPLIT);
}

void gf_allow_partitions(
    struct gf_builder *builder, struct gf_partitioned *parts, struct gf_aggregate *aggregate)
{
	gf_overflow_open(&parts->rows, &builder->run, false);
	builder->parts = parts;
	parts->has_networks = builder->shape.keys.items[0].type == GF_NET && !builder->refuses_repeats;
	aggregate->closes_when_full = !is_deepest(parts);
	builder->defers_repeats = !aggregate->closes_when_full && builder->spec.mode == GF_MULTIVALUE;
	parts->rows.partition_count = is_deepest(parts) ? 1
	    : parts->has_networks                       ? NETWORK_PARTITIONS
	                                                : GF_PARTITIONS;
	aggregate->reads_only_fields = false;
	aggregate->emit = NULL;
}

/* A key without what a near miss may differ in: blanks around it, zeros and a sign before it, and a .0 after.
 */
static struct gf_text core_of(const uint8_t *at, const uint8_t *end)
{
	gf_trim(&at, &end);
	while (end - at >= 2 && end[-2] == '.' && end[-1] == '0')
		end -= 2;
	while (at < end && (*at == '0' || *at == '-' || *at == '+'))
		at++;
	return (struct gf_text){at, (size_t)(end - at)};
}

static uint64_t hash_cores(struct gf_hasher hasher, struct gf_text key, uint32_t width)
{
	uint64_t hash = 0;

	for (uint32_t place = 0; place < width; place++) {
		struct gf_text column = gf_take_key_column(&key, place, width);
		struct gf_text core = core_of(column.bytes, column.bytes + column.size);

		hash = hash * 3 + gf_hash(hasher, core.bytes, core.size);
	}
	return hash;
}

/* Keys that nearly match get one hash, so that one partition can tell a near miss. Most are their own core. */
static inline uint64_t loose_hash(struct gf_hasher hasher, struct gf_text key, uint32_t width)
{
	bool is_core = width == 1 && key.size > 1 && *key.bytes > '0' && key.bytes[key.size - 1] > ' ' &&
	    key.bytes[key.size - 2] != '.';

	return GF_LIKELY(is_core) ? gf_hash(hasher, key.bytes, key.size) : hash_cores(hasher, key, width);
}

int gf_partition_rows(
    const struct gf_partitioned *parts, struct gf_overflow *side, struct gf_step *step, struct gf_error *err)
{
	struct gf_hasher hasher = gf_hasher_for(parts->depth);
	uint32_t width = step->pass->task.plan->key_count;

	for (uint32_t row = 0; row < step->batch.count; row++)
		step->batch.values[row] = loose_hash(hasher, gf_step_key(step, row), width);
	return gf_overflow_add(side, step, NULL, err);
}

int gf_defer_repeats(struct gf_partitioned *parts, struct gf_step *step, struct gf_error *err)
{
	uint8_t **records = step->found->records.items;

	for (uint32_t row = 0; row < step->batch.count; row++)
		records[row] = step->found->is_new.items[row] ? records[row] : NULL;
	return gf_overflow_add(&parts->rows, step, records, err);
}

static int pass_rows(struct gf_table *table, struct gf_entry *entry, struct gf_error *err)
{
	for (struct gf_stored_row row; entry->rows_left;)
		if (gf_read_row(table, entry, &row, err))
			return -1;
	return 0;
}

static int write_entries(struct gf_entry_blocks *blocks, struct gf_buffer *bytes, struct gf_error *err)
{
	if (bytes->size == 0)
		return 0;
	if (gf_array_reserve(blocks, 1, err) || gf_scratch_write(&blocks->items[blocks->count], bytes, err))
		return -1;
	blocks->count++;
	return 0;
}

/* A table's entries on their way to the partitions. */
struct scattering {
	struct gf_partitioned *parts;
	struct gf_table *table;
	/* In bulk memory, for each entry: where it starts, and then where the last ends; and its partition. */
	uint64_t *starts;
	uint8_t *partitions;
};

static int list_entries(struct scattering *job, struct gf_error *err)
{
	struct gf_table *table = job->table;
	struct gf_hasher hasher = gf_hasher_for(job->parts->depth);
	struct gf_entry entry = {.next = job->starts[0] = table->index.entries_start};

	for (uint64_t number = 0; number < table->counts.keys; job->starts[++number] = entry.next) {
		if (gf_read_entry(table, entry.next, &entry, err) || pass_rows(table, &entry, err))
			return -1;
		job->partitions[number] = (uint8_t)gf_partition_of(
		    &job->parts->rows, loose_hash(hasher, entry.key, (uint32_t)table->shape.keys.count));
	}
	return 0;
}

static int scatter_entries(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct scattering *job = context;
	struct gf_entry_blocks *blocks = &job->parts->entries[ticket->number];
	const uint8_t *end = job->partitions + job->table->counts.keys;
	struct gf_buffer *block = state;

	for (const uint8_t *at = job->partitions; (at = memchr(at, (int)ticket->number, (size_t)(end - at)));
	     at++) {
		size_t number = (size_t)(at - job->partitions),
		       size = job->starts[number + 1] - job->starts[number];
		uint64_t origin = job->parts->origins ? job->parts->origins[number] : number + 1;

		if (block->size + sizeof origin + size > gf_scratch_block_size &&
		    write_entries(blocks, block, err))
			return -1;
		if (gf_buffer_append(block, &origin, sizeof origin, err) ||
		    gf_buffer_append(block, job->table->index.file + job->starts[number], size, err))
			return -1;
	}
	return write_entries(blocks, block, err);
}

static void free_block(void *context, void *block)
{
	(void)context;
	gf_buffer_free(block);
}

/* Sends the table's entries after its later rows, and leaves it without any. */
static int partition_entries(struct gf_partition_walk *walk, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_table *table = walk->table;
	struct scattering job = {parts, table, gf_bulk_alloc(table->counts.keys + 1, sizeof *job.starts, err),
	    gf_bulk_alloc(table->counts.keys, 1, err)};
	struct gf_pipeline pipeline = {.context = &job,
	    .state_size = sizeof(struct gf_buffer),
	    .threads = walk->builder->run.job->threads,
	    .count = parts->rows.partition_count,
	    .work = scatter_entries,
	    .close = free_block};
	bool failed =
	    !job.starts || !job.partitions || list_entries(&job, err) || gf_pipeline_run(&pipeline, err);

	gf_bulk_free(job.starts);
	gf_bulk_free(job.partitions);
	parts->mode = table->spec.mode;
	parts->has_entries = true;
	gf_bulk_free(parts->origins);
	parts->origins = NULL;
	gf_table_drop_entries(table);
	return failed ? -1 : 0;
}

/* The rows of a multivalue table stay where they are inherited from, so the block is staged. */
static int inherit_block(
    struct gf_builder *builder, enum gf_mode mode, const struct gf_buffer *block, struct gf_error *err)
{
	struct gf_keymap *map = &builder->groups.map;
	uint8_t *staged = gf_arena_alloc(&builder->staged, block->size, err);
	struct gf_table entries = {.spec.mode = mode,
	    .index = {.file = staged, .entries_end = block->size},
	    .blocks.all_trusted = true};

	if (!staged)
		return -1;
	memcpy(staged, block->data, block->size);
	for (struct gf_entry entry = {0}; entry.next < block->size;) {
		uint64_t origin = gf_load64(staged + entry.next);

		if (gf_read_entry(&entries, entry.next + sizeof origin, &entry, err) ||
		    gf_inherit_entry(builder, &entries, &entry, err))
			return -1;
		gf_keymap_set_first(map, map->count - 1, origin);
	}
	return 0;
}

static int append_block(struct gf_appended *to, const struct gf_buffer *block, struct gf_error *err)
{
	struct gf_table entries = {.spec.mode = GF_BASIC,
	    .index = {.file = block->data, .entries_end = block->size},
	    .blocks.all_trusted = true};

	for (struct gf_entry entry = {0}; entry.next < block->size;) {
		uint64_t origin = gf_load64(block->data + entry.next), start = entry.next + sizeof origin;

		if (gf_read_entry(&entries, start, &entry, err) || pass_rows(&entries, &entry, err) ||
		    gf_append_entry(to, (struct gf_text){block->data + start, entry.next - start}, origin, err))
			return -1;
	}
	return 0;
}

/* The partition's entries go to `appended`, or if that is NULL to the builder. */
static int inherit(struct gf_builder *builder, struct gf_appended *appended, const struct gf_partitioned *parts,
    uint32_t partition, struct gf_error *err)
{
	const struct gf_entry_blocks *blocks = &parts->entries[partition];
	struct gf_buffer block = {0};
	bool failed = false;

	for (size_t i = 0; !failed && i < blocks->count; i++)
		failed = gf_scratch_read(blocks->items[i], &block, err) ||
		    (appended ? append_block(appended, &block, err)
		              : inherit_block(builder, parts->mode, &block, err));
	gf_buffer_free(&block);
	return failed ? -1 : 0;
}

static void drop_partition(struct gf_partitioned *parts, uint32_t partition)
{
	struct gf_entry_blocks *blocks = &parts->entries[partition];

	for (size_t i = 0; i < blocks->count; i++)
		gf_scratch_free(blocks->items[i]);
	gf_array_free(blocks);
	gf_overflow_drop(&parts->rows, partition);
}

/* `firsts` is NULL, or has the origins of keys that have been in a table before. */
static int note_origins(
    const struct gf_keymap *map, struct gf_keymap *firsts, struct gf_partitioned *parts, struct gf_error *err)
{
	gf_bulk_free(parts->origins);
	if (!(parts->origins = gf_bulk_alloc(map->count, sizeof *parts->origins, err)))
		return -1;
	for (size_t i = 0; i < map->count; i++) {
		uint64_t origin = gf_keymap_first(map, i);
		const uint8_t *known = firsts
		    ? gf_keymap_add(firsts, gf_record_key(map->records[i]),
		          (struct gf_text){(const uint8_t *)&origin, sizeof origin}, err)
		    : NULL;

		if (firsts && !known)
			return -1;
		parts->origins[i] = known ? gf_load64(gf_record_extra(known)) : origin;
	}
	return 0;
}

static int start_gathering(struct gf_builder *builder, struct gf_aggregate aggregate, struct gf_error *err)
{
	return gf_groups_open(&builder->groups, aggregate, builder->run.job->threads, err)
	    ? -1
	    : gf_keymap_restart(&builder->groups.map, err);
}

static uint64_t size_of_entries(const struct gf_partitioned *parts, uint32_t partition)
{
	const struct gf_entry_blocks *blocks = &parts->entries[partition];
	uint64_t size = 0;

	for (size_t i = 0; i < blocks->count; i++)
		size += blocks->items[i].size;
	return size;
}

static int gather_partition(struct gf_builder *builder, struct gf_partitioned *parts, uint32_t partition,
    struct gf_partitioned *inner, struct gf_error *err)
{
	struct gf_aggregate aggregate = gf_table_aggregate(builder);

	gf_allow_partitions(builder, inner, &aggregate);
	if (start_gathering(builder, aggregate, err) || inherit(builder, NULL, parts, partition, err))
		return -1;
	builder->groups.is_closed = aggregate.closes_when_full && builder->spec.mode == GF_MULTIVALUE &&
	    size_of_entries(parts, partition) > builder->run.job->memory / HOT_SHARE;
	return builder->source ? gf_gather_rows(builder, err) : 0;
}

/* One partition at work. */
struct level {
	struct gf_partition_walk *walk;
	struct gf_overflow *side;
	uint32_t number;
	struct gf_partitioned inner;
	struct gf_keymap firsts; /* if it has slices */
	struct gf_appended appended;
	bool has_lent; /* that to the table and to `inner` */
};

static bool has_slices(const struct gf_partitioned *parts)
{
	return is_deepest(parts) && gf_has_partitions(parts);
}

static int hold_table(struct level *level, struct gf_error *err)
{
	struct gf_builder *builder = level->walk->builder;
	struct gf_keymap *firsts = has_slices(&level->inner) ? &level->firsts : NULL;
	bool needs_origins = !level->walk->needs_rows || gf_has_partitions(&level->inner);

	if (firsts && !firsts->tables && gf_keymap_open(firsts, 1, 0, err))
		return -1;
	return needs_origins && note_origins(&builder->groups.map, firsts, &level->inner, err)
	    ? -1
	    : gf_hold_table(builder, level->walk->table, err);
}

static void take_back(struct level *level)
{
	if (!level->has_lent)
		return;
	level->appended.image = level->walk->table->copy;
	level->walk->table->copy = (struct gf_buffer){0};
	level->inner.origins = NULL;
	level->has_lent = false;
}

static void start_partition(struct level *level, struct gf_partitioned *parts)
{
	gf_table_drop_entries(level->walk->table);
	gf_builder_drop_rows(level->walk->builder);
	gf_partitioned_free(&level->inner);
	level->inner.depth = parts->depth + 1;
	level->walk->builder->source = gf_overflow_rows(&parts->rows, level->number);
}

static bool may_append(const struct level *level, const struct gf_partitioned *parts)
{
	uint64_t size = gf_overflow_size(&parts->rows, level->number, BYTES_PER_KEY) +
	    2 * size_of_entries(parts, level->number);

	return parts->mode == GF_BASIC && !level->walk->has_repeats &&
	    size <= level->walk->builder->run.job->memory / 3 * 2;
}

/* Makes the table without a group-by, in the memory of the last. Returns 1 if a key repeats, or there is no
 * room. */
static int append_partition(struct level *level, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_partition_walk *walk = level->walk;
	struct gf_appended *to = &level->appended;
	struct gf_error cause = {0};

	if (!may_append(level, parts))
		return 1;
	start_partition(level, parts);
	to->keeps_origins = !walk->needs_rows;
	if (gf_start_appending(to, &cause) || inherit(walk->builder, to, parts, level->number, &cause) ||
	    gf_hold_unique_partition(walk->builder, to, walk->table, &cause))
		return (walk->has_repeats = cause.status == GF_STOPPED) ? 1 : gf_fail_as(err, &cause);
	walk->table->spec.mode = GF_BASIC;
	level->inner.origins = (uint64_t *)to->origins.data;
	level->has_lent = true;
	return 0;
}

/* Returns 1 if a row has failed, which is only noted. */
static int build_partition(struct level *level, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_partition_walk *walk = level->walk;
	struct gf_builder *builder = walk->builder;
	struct gf_error cause = {0};
	int result = append_partition(level, parts, err);

	if (result <= 0)
		return result;
	gf_appended_free(&level->appended);
	start_partition(level, parts);
	if (gather_partition(builder, parts, level->number, &level->inner, &cause) == 0)
		return gf_overflow_finish(&level->inner.rows, err) ? -1 : hold_table(level, err);
	if (cause.status == GF_STOPPED) {
		/* A key has come twice, so from now on none is assumed to be unique. */
		builder->stops_at_repeat = false;
		builder->spec.mode = GF_MULTIVALUE;
		return build_partition(level, parts, err);
	}
	if (!builder->groups.failed_at)
		return gf_fail_as(err, &cause);
	if (!walk->failed_at || builder->groups.failed_at < walk->failed_at) {
		walk->failed_at = builder->groups.failed_at;
		walk->failure = cause;
	}
	return 1;
}

/* The rows of a source, until memory is full. */
struct slice {
	struct gf_source source; /* first, so that it leads to the rest */
	struct gf_source *rows;
	uint64_t limit;
	bool has_rows, is_full;
};

static int take_slice(struct gf_source *source, struct gf_step *step, struct gf_error *err)
{
	struct slice *slice = (struct slice *)source;

	slice->is_full |= slice->has_rows && gf_bulk_held() > slice->limit;
	int found = slice->is_full ? 0 : slice->rows->take(slice->rows, step, err);

	slice->has_rows |= found > 0;
	return found;
}

static int load_slice(struct gf_source *source, struct gf_step *step, struct gf_error *err)
{
	struct gf_source *rows = ((struct slice *)source)->rows;

	return rows->load(rows, step, err);
}

/* Returns 1 with the next slice as the table, 0 after the last, or -1. */
static int build_slice(struct level *level, struct gf_source *rows, struct gf_error *err)
{
	struct gf_builder *builder = level->walk->builder;
	struct gf_aggregate aggregate = gf_table_aggregate(builder);

	gf_table_drop_entries(level->walk->table);
	gf_builder_drop_rows(builder);
	struct slice slice = {
	    {take_slice, load_slice}, rows, gf_spill_threshold(builder->run.job->memory), false, false};

	aggregate.emit = NULL;
	aggregate.reads_only_fields = builder->defers_repeats = false;
	builder->source = &slice.source;
	bool failed = start_gathering(builder, aggregate, err) || gf_gather_rows(builder, err) ||
	    (slice.has_rows && hold_table(level, err));

	builder->source = NULL;
	level->inner.is_slice = true;
	return failed ? -1 : slice.has_rows;
}

static int visit_tables(struct level *level, struct gf_error *err)
{
	struct gf_partition_walk *walk = level->walk;
	struct gf_source *deferred = gf_overflow_rows(&level->inner.rows, 0);
	int found = walk->visit && !walk->failed_at;

	for (; found > 0; found = deferred ? build_slice(level, deferred, err) : 0)
		if (walk->visit(
		        walk->context, &level->inner, gf_overflow_rows(level->side, level->number), err))
			return -1;
	return found;
}

static int walk_level(
    struct gf_partition_walk *walk, struct gf_partitioned *parts, struct gf_source *rows, struct gf_error *err)
{
	struct gf_overflow side = {0};
	struct level level = {.walk = walk, .side = &side};
	bool failed = (!parts->has_entries && partition_entries(walk, parts, err)) ||
	    (walk->split && (rows || parts->depth == 0) && walk->split(walk->context, parts, rows, &side, err));

	for (; !failed && level.number < parts->rows.partition_count; level.number++) {
		struct gf_source *next = gf_overflow_rows(&side, level.number);
		int result = next || !walk->needs_rows ? build_partition(&level, parts, err) : 1;

		if (walk->is_last)
			drop_partition(parts, level.number);
		if (result == 0)
			result = gf_has_partitions(&level.inner) && !has_slices(&level.inner)
			    ? walk_level(walk, &level.inner, next, err)
			    : visit_tables(&level, err);
		failed = result < 0;
		take_back(&level);
		gf_keymap_free(&level.firsts);
		gf_overflow_drop(&side, level.number);
	}
	gf_partitioned_free(&level.inner);
	gf_appended_free(&level.appended);
	gf_overflow_free(&side);
	return failed ? -1 : 0;
}

int gf_walk_partitions(struct gf_partition_walk *walk, struct gf_partitioned *parts, struct gf_error *err)
{
	bool failed =
	    walk_level(walk, parts, NULL, err) || (walk->failed_at && gf_fail_as(err, &walk->failure));

	gf_table_drop_entries(walk->table);
	gf_builder_drop_rows(walk->builder);
	return failed ? -1 : 0;
}

void gf_prefer_repeat(
    struct gf_builder *builder, struct gf_table *table, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_partition_walk walk = {.builder = builder, .table = table};

	if (builder->refuses_repeats && !parts->has_entries &&
	    gf_walk_partitions(&walk, parts, &(struct gf_error){0}) && walk.failed_at)
		*err = walk.failure;
}

void gf_partitioned_free(struct gf_partitioned *parts)
{
	for (uint32_t i = 0; i < GF_PARTITIONS; i++)
		drop_partition(parts, i);
	gf_overflow_free(&parts->rows);
	gf_bulk_free(parts->origins);
	memset(parts, 0, sizeof *parts);
}
