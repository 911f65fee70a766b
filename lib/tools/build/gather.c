/* The pass of a build: each row goes to its key's record, in the form in which the table stores it. */
#include "engine/print.h"
#include "table/keys.h"
#include "tools/build/builder.h"

/* Staging takes many page faults, and one thread's holds up the others unless they have this much to do. */
enum { STAGED_CHUNK = 1 << 20 };

struct gatherer {
	struct gf_projected_row projected; /* first, for gf_put_step_row */
	struct gf_arena later_rows, staged, memberships;
	struct gf_membership *members; /* for each row, while a step is being grouped */
	struct gf_staged_batch batch;
	bool has_conflict;
	uint32_t first_conflict;
	struct gf_buffer encoded, values[2];
	struct gf_unpacked unpacked;
};

/* The span from the first key column to the last, within a row that is stored whole. */
static struct gf_span key_run(const struct gf_step *step, uint32_t row)
{
	const struct gf_plan *plan = step->pass->task.plan;
	const struct gf_span *fields = gf_step_fields(step, row);
	struct gf_span first = fields[plan->by_index[0]], last = fields[plan->by_index[plan->key_count - 1]];

	return (struct gf_span){
	    first.start - step->batch.rows[row].start, last.start + last.size - first.start};
}

/* The row's fields by index. If only keys are kept, the back end has found them already. */
static const struct gf_span *kept_fields(
    const struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	const struct gf_plan *plan = &builder->run.plan;
	struct gf_span *fields =
	    gf_array_room(&((struct gf_projected_row *)step->local)->fields, builder->shape.min_width, err);

	if (fields && builder->shape.values.count)
		gf_format_of(plan->dialect)
		    ->split(&builder->spec.schema, gf_step_row(step, row), builder->shape.min_width, fields);
	for (uint32_t i = 0; fields && !builder->shape.values.count && i < plan->key_count; i++) {
		struct gf_span field = gf_step_fields(step, row)[i];

		fields[plan->columns[i].index] =
		    (struct gf_span){field.start - step->batch.rows[row].start, field.size};
	}
	return fields;
}

/* Joins the columns that the table keeps, and finds the run of keys among them. */
static int project(const struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_span *keys,
    struct gf_error *err)
{
	struct gf_buffer *projected = &((struct gf_projected_row *)step->local)->text;
	const struct gf_plan *plan = &builder->run.plan;
	const struct gf_span *fields = kept_fields(builder, step, row, err);
	const uint32_t *kept = builder->shape.kept.items;
	struct gf_text text = gf_step_row(step, row);
	size_t separator_size =
	    (size_t)gf_format_of(plan->dialect)->separator_size * gf_delimiter_size(plan->dialect);
	uint8_t *start = gf_buffer_room(projected, gf_stored_bound(&builder->shape, 1, text.size), err),
	        *out = start;

	if (!fields || !start)
		return -1;
	for (uint32_t i = 0; i < builder->shape.stored.width; i++) {
		gf_store64(out, gf_packed_delimiter(builder->shape.stored.dialect));
		out += i ? separator_size : 0;
		if (kept[i] == plan->columns[plan->by_index[0]].index)
			keys->start = (uint32_t)(out - start);
		out = gf_copy_loosely(out, text.bytes + fields[kept[i]].start, fields[kept[i]].size);
		if (kept[i] == plan->columns[plan->by_index[plan->key_count - 1]].index)
			keys->size = (uint32_t)(out - start) - keys->start;
	}
	projected->size = (size_t)(out - start);
	return 0;
}

size_t gf_step_row_bound(void *context, struct gf_step *step, uint32_t row)
{
	const struct gf_builder *builder = context;

	return GF_ROW_HEADER_MAX + gf_stored_bound(&builder->shape, 1, step->batch.rows[row].size);
}

uint8_t *gf_put_step_row(void *context, struct gf_step *step, uint32_t row, uint8_t *out, struct gf_error *err)
{
	const struct gf_builder *builder = context;
	const struct gf_buffer *projected = &((struct gf_projected_row *)step->local)->text;
	struct gf_text text = gf_step_row(step, row);
	struct gf_span keys = key_run(step, row);

	if (builder->shape.whole_rows) {
		/* The row is stored as it is. */
	} else if (builder->shape.stored.width == 1) {
		text = (struct gf_text){text.bytes + keys.start, keys.size};
		keys.start = 0;
	} else if (project(builder, step, row, &keys, err) == 0) {
		text = (struct gf_text){projected->data, projected->size};
	} else {
		return NULL;
	}
	return gf_put_row(out, NULL, text, builder->shape.adjacent_keys ? keys : (struct gf_span){0, 0},
	    gf_step_key(step, row), gf_step_line_end(step, row));
}

/* Writes the stored form of a row whose key has come before into the thread's `encoded`. */
static int encode_repeat(struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_buffer *encoded = &((struct gatherer *)step->local)->encoded;
	uint8_t *start = gf_buffer_room(encoded, gf_step_row_bound(builder, step, row), err);
	const uint8_t *end = start ? gf_put_step_row(builder, step, row, start, err) : NULL;

	encoded->size = end ? (size_t)(end - start) : 0;
	return end ? 0 : -1;
}

/* Returns 1 if the repeat has other values than its key's first row, 0 if not, or -1. */
static int conflicts(struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gatherer *local = step->local;
	const uint8_t *first = gf_record_extra(step->found->records.items[row]);
	struct gf_buffer *values = local->values;
	struct gf_text key = gf_step_key(step, row);

	if (encode_repeat(builder, step, row, err))
		return -1;
	if (gf_row_size(first) == local->encoded.size &&
	    memcmp(first, local->encoded.data, local->encoded.size) == 0)
		return 0;
	if (gf_list_values(&builder->shape, first, key, &local->unpacked, &values[0], err) ||
	    gf_list_values(&builder->shape, local->encoded.data, key, &local->unpacked, &values[1], err))
		return -1;
	return values[0].size != values[1].size || memcmp(values[0].data, values[1].data, values[0].size) != 0;
}

static int find_conflicts(void *context, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;

	for (uint32_t i = 0; i < update.count; i++) {
		uint32_t row = update.rows[i];

		if (step->found->is_new.items[row] || (local->has_conflict && row > local->first_conflict))
			continue;
		int conflict = builder->refuses_repeats ? 1 : conflicts(builder, step, row, err);

		if (conflict < 0)
			return -1;
		local->first_conflict = conflict ? row : local->first_conflict;
		local->has_conflict |= conflict;
	}
	return 0;
}

static int keep_last(void *context, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	struct gatherer *local = step->local;

	for (uint32_t i = 0; i < update.count; i++)
		__builtin_prefetch(*gf_record_state(update.records[update.rows[i]], gf_replacement));
	for (uint32_t i = 0; i < update.count; i++) {
		gf_replacement *later = gf_record_state(update.records[update.rows[i]], gf_replacement);

		if (step->found->is_new.items[update.rows[i]])
			continue;
		if (encode_repeat(context, step, update.rows[i], err))
			return -1;
		if (!*later || (*later)->room < local->encoded.size) {
			/* Some to spare, so that ever longer rows leave little behind. */
			size_t room = local->encoded.size + local->encoded.size / 4;

			if (!(*later = gf_arena_alloc(&local->later_rows, sizeof **later + room, err)))
				return -1;
			(*later)->room = (uint32_t)room;
		}
		memcpy((*later)->row, local->encoded.data, local->encoded.size);
	}
	return 0;
}

static int place_rows(void *context, struct gf_step *step, struct gf_update update, struct gf_error *err)
{
	struct gatherer *local = step->local;
	bool defers_repeats = ((const struct gf_builder *)context)->defers_repeats;

	if (!local->members)
		local->members =
		    (void *)gf_arena_room(&local->memberships, step->batch.count * sizeof *local->members, err);
	for (uint32_t i = 0; local->members && i < update.count; i++) {
		uint8_t *record = update.records[update.rows[i]];

		if (defers_repeats && !step->found->is_new.items[update.rows[i]])
			continue;
		local->members[update.rows[i]] =
		    (struct gf_membership){record, (*gf_record_state(record, uint64_t))++};
	}
	return local->members ? 0 : -1;
}
/* Stores the rows that have records, and closes the gaps that the others have left among the members. */
static int stage_rows(struct gf_builder *builder, struct gf_step *step, struct gf_error *err)
{
	struct gatherer *local = step->local;
	uint32_t count = step->batch.count, staged = 0;
	uint8_t *start = gf_arena_room(&local->staged,
	            gf_stored_bound(&builder->shape, count, step->chunk->size) + count * GF_ROW_HEADER_MAX,
	            err),
	        *out = start;

	for (uint32_t row = 0; out && row < count; row++) {
		if (!step->found->records.items[row])
			continue;
		local->members[staged++] = local->members[row];
		gf_prefetch_to_write(out);
		out = gf_put_step_row(builder, step, row, out, err);
	}
	if (!out)
		return -1;
	gf_arena_take(&local->staged, out);
	gf_arena_take(&local->memberships, (const uint8_t *)(local->members + staged));
	gf_arena_touch(&local->memberships, 2 * count * sizeof *local->members);
	local->batch = (struct gf_staged_batch){start, local->members, staged};
	local->members = NULL;
	return 0;
}

int gf_append_key(struct gf_buffer *shown, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	for (uint32_t i = 0; i < step->pass->task.plan->key_count; i++)
		if (gf_buffer_append(shown, ",", i > 0, err) ||
		    gf_append_value(shown, gf_step_cell(step, row, i), err))
			return -1;
	return 0;
}

void gf_fail_repeated_key(const struct gf_buffer *shown, const char *problem, struct gf_error *err)
{
	gf_fail(err, "the key %s comes again%s", gf_excerpt(shown->data, shown->size).text, problem);
}

int gf_fail_repeat(struct gf_step *step, uint32_t row, const char *problem, struct gf_error *err)
{
	struct gf_buffer key = {0};
	int failed = gf_append_key(&key, step, row, err);

	if (!failed)
		gf_fail_repeated_key(&key, problem, err);
	gf_buffer_free(&key);
	return failed ? -1 : gf_blame_row(step, row);
}

static int forget_keys(void *context, struct gf_error *err)
{
	(void)context, (void)err;
	return 0;
}

struct gf_aggregate gf_table_aggregate(const struct gf_builder *builder)
{
	const struct gf_table_spec *spec = &builder->spec;
	bool has_values = !builder->shape.whole_key && !spec->keys_only;
	struct gf_aggregate aggregate = {.emit = gf_emit_entries,
	    .reads_only_fields = !builder->shape.whole_rows && !builder->shape.values.count};

	if (builder->only_sees)
		return (struct gf_aggregate){.emit = forget_keys, .reduction = GF_MERGE_REPEATS};
	if (spec->mode != GF_MULTIVALUE) {
		aggregate.init_bound = gf_step_row_bound;
		aggregate.init = gf_put_step_row;
	}
	if (spec->mode == GF_MULTIVALUE) {
		aggregate.update = place_rows;
	} else if (spec->mode == GF_COMPACTING) {
		aggregate.update = gf_count_update;
		aggregate.merge = gf_count_merge;
	} else if (spec->duplicates == GF_DUPLICATES_LAST) {
		aggregate.update = keep_last;
	} else if (spec->duplicates == GF_DUPLICATES_ERROR && has_values && !builder->allows_conflicts) {
		aggregate.update = find_conflicts;
		aggregate.may_fail_at_row = true;
	}
	aggregate.state_size = spec->mode != GF_BASIC || gf_keeps_last(spec) ? sizeof(uint64_t) : 0;
	aggregate.reduction = aggregate.update && !aggregate.merge ? GF_LINK_REPEATS : GF_MERGE_REPEATS;
	return aggregate;
}

static int gather(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;

	local->batch.count = 0;
	if (builder->groups.is_closed)
		return gf_partition_rows(builder->parts, &builder->parts->rows, step, err);
	if (builder->defers_repeats && gf_defer_repeats(builder->parts, step, err))
		return -1;
	if (local->members && stage_rows(context, step, err))
		return -1;
	if (local->has_conflict)
		return gf_fail_repeat(step, local->first_conflict,
		    builder->refuses_repeats
		        ? GF_CANNOT_COMPARE
		        : " with other values; keep one row with --duplicates=first or last, or all with -m multivalue",
		    err);
	return builder->seen.kind ? gf_seen_print(&builder->seen, &builder->groups, step, err) : 0;
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;

	bool is_closed = builder->groups.is_closed;
	uint64_t rows = is_closed ? 0 : step->batch.count + step->batch.merged_count;

	/* A repeat that the back end has merged is lost to the partitions too. */
	if (builder->stops_at_repeat && !step->batch.is_totalled &&
	    (is_closed ? step->batch.merged_count > 0 : step->found->new_records.count < rows))
		return gf_stop(err);
	if (step->pass->source == builder->source)
		builder->rows += rows;
	return local->batch.count ? gf_array_push(&builder->batches, local->batch, err) : 0;
}

static void close_gatherer(void *context, struct gf_step *step)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;
	gf_arena_adopt(&builder->staged, &local->staged);
	gf_arena_adopt(&builder->staged, &local->later_rows);
	gf_arena_adopt(&builder->memberships, &local->memberships);
	gf_projected_row_free(&local->projected);
	gf_buffer_free(&local->encoded);
	gf_buffer_free(&local->values[0]);
	gf_buffer_free(&local->values[1]);
	gf_unpacked_free(&local->unpacked);
}
/* A back end can tell new rows from repeats only if it has seen every key. */
static struct gf_printing printing_for(const struct gf_builder *builder)
{
	if (!builder->seen.kind || builder->groups.map.count)
		return (struct gf_printing){0};
	return gf_printing_of(
	    &builder->run.printer, builder->seen.kind == GF_PRINT_NEW ? GF_HITS : GF_MISSES, NULL);
}

/* A back end can keep the first row of each key by itself, if no column has to be cut out of it. */
static struct gf_totalling totalling_for(const struct gf_builder *builder)
{
	const struct gf_aggregate *aggregate = &builder->groups.aggregate;
	const struct gf_table_shape *shape = &builder->shape;
	bool counts = aggregate->update == gf_count_update, compares = aggregate->update == find_conflicts;

	if (builder->seen.kind && !printing_for(builder).method)
		return (struct gf_totalling){0};
	if (builder->only_sees)
		return (struct gf_totalling){GF_KEEPS_KEY, .memory = builder->run.job->memory / 4};
	if (!aggregate->init || (aggregate->update && !counts && !compares) ||
	    (compares && builder->groups.map.count) || !(shape->whole_rows || shape->stored.width == 1))
		return (struct gf_totalling){0};
	return (struct gf_totalling){shape->whole_rows ? GF_KEEPS_ROW : GF_KEEPS_FIELD, shape->adjacent_keys,
	    compares || builder->stops_at_repeat, counts, (uint32_t)aggregate->state_size,
	    {{GF_KEPT_COUNT, 0, 0}}, .memory = builder->run.job->memory / 4};
}

int gf_gather_rows(struct gf_builder *builder, struct gf_error *err)
{
	bool stages_rows = builder->spec.mode == GF_MULTIVALUE && !builder->only_sees;
	struct gf_pass pass = {.run = &builder->run,
	    .task.totalling = totalling_for(builder),
	    .task.printing = printing_for(builder),
	    .source = builder->source,
	    .context = builder,
	    .local_size = sizeof(struct gatherer),
	    .runs_ahead = stages_rows || builder->seen.kind,
	    .wished_chunk = stages_rows ? STAGED_CHUNK : 0,
	    .work = gather,
	    .commit = commit,
	    .close = close_gatherer,
	    .spill = stages_rows ? gf_spill_staged_rows : NULL};

	return gf_group_by(&builder->groups, &pass, err);
}
