/* The pass of a build: each row goes to its key's record, in the form in which the table stores it. */
#include "tools/build/builder.h"

#define NO_ROW UINT32_MAX

/* Staging takes many page faults, and one thread's holds up the others unless they have this much to go on
 * with. */
enum { STAGED_CHUNK = 1 << 20 };

struct gatherer {
	struct gf_keymap_hand hand;
	struct gf_arena later_rows, staged, memberships;
	struct gf_membership *members;
	struct gf_staged_batch batch;
	uint32_t first_conflict;
	struct gf_buffer projected, spans, encoded;
	struct gf_buffer sides[2], side_spans[2], side_values[2];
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
	struct gatherer *local = step->local;
	const struct gf_plan *plan = &builder->run.plan;
	struct gf_span *fields = gf_buffer_array(&local->spans, builder->shape.min_width, sizeof *fields, err);
	struct gf_fields walk = gf_fields_of(step->chunk->data, step->batch.rows[row]);

	if (!fields)
		return NULL;
	for (uint32_t i = 0; i < plan->key_count; i++)
		fields[plan->columns[i].index] = gf_step_fields(step, row)[i];
	for (uint32_t i = 0; builder->spec.fields && i < builder->shape.min_width; i++) {
		if (plan->dialect.format == GF_BINARY)
			fields[i] = gf_fixed_field(gf_layout_column(&builder->spec.schema, i),
			    step->chunk->data, step->batch.rows[row]);
		else
			gf_next_field(plan->dialect, &walk, &fields[i]);
	}
	return fields;
}

/* Joins the columns that the table keeps, and finds the run of keys among them. */
static int project(const struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_span *keys,
    struct gf_error *err)
{
	struct gf_buffer *projected = &((struct gatherer *)step->local)->projected;
	const struct gf_plan *plan = &builder->run.plan;
	const struct gf_span *fields = kept_fields(builder, step, row, err);
	const uint32_t *kept = (const uint32_t *)builder->shape.kept.data;
	uint8_t *start = gf_buffer_array(projected, step->batch.rows[row].size, 1, err), *out = start;

	if (!fields || !start)
		return -1;
	for (uint32_t i = 0; i < builder->shape.stored.width; i++) {
		if (i && plan->dialect.format != GF_BINARY)
			*out++ = plan->dialect.delimiter;
		if (kept[i] == plan->columns[plan->by_index[0]].index)
			keys->start = (uint32_t)(out - start);
		out = gf_copy_loosely(out, step->chunk->data + fields[kept[i]].start, fields[kept[i]].size);
		if (kept[i] == plan->columns[plan->by_index[plan->key_count - 1]].index)
			keys->size = (uint32_t)(out - start) - keys->start;
	}
	projected->size = (size_t)(out - start);
	return 0;
}

static size_t row_bound(void *context, struct gf_step *step, uint32_t row)
{
	(void)context;
	return GF_ROW_HEADER_MAX + step->batch.rows[row].size;
}

static uint8_t *put_row(void *context, struct gf_step *step, uint32_t row, uint8_t *out, struct gf_error *err)
{
	const struct gf_builder *builder = context;
	const struct gf_buffer *projected = &((struct gatherer *)step->local)->projected;
	struct gf_text text = {gf_step_row(step, row), step->batch.rows[row].size};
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
	return gf_put_row(out, text, builder->shape.adjacent_keys ? keys : (struct gf_span){0, 0},
	    gf_step_key(step, row), gf_step_line_end(step, row));
}

/* Writes the stored form of a row whose key has come before into the thread's `encoded`. */
static int encode_repeat(struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_buffer *encoded = &((struct gatherer *)step->local)->encoded;
	uint8_t *start = gf_buffer_array(encoded, row_bound(builder, step, row), 1, err);
	const uint8_t *end = start ? put_row(builder, step, row, start, err) : NULL;

	encoded->size = end ? (size_t)(end - start) : 0;
	return end ? 0 : -1;
}

/* Writes a stored row's values without their quoting, each after its size, so that one memcmp compares them. */
static int list_values(const struct gf_builder *builder, struct gatherer *local, int side,
    const uint8_t *stored, struct gf_text key, struct gf_error *err)
{
	const struct gf_table_shape *shape = &builder->shape;
	struct gf_buffer *text = &local->sides[side], *values = &local->side_values[side];
	struct gf_stored_row row;
	const struct gf_span *fields;
	uint32_t count;

	text->size = values->size = 0;
	if (!gf_get_row(stored, UINT64_MAX, key, &row) || gf_append_row(text, &row, err) ||
	    gf_buffer_reserve(values, 0, err) ||
	    !(fields = gf_list_fields(
	          &shape->stored, text->data, (uint32_t)text->size, &local->side_spans[side], &count, err)))
		return -1;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t index =
		    shape->whole_rows || i >= shape->stored.width ? i : ((const uint32_t *)shape->kept.data)[i];
		size_t start = values->size;

		if (gf_has_column(&shape->keys, index))
			continue;
		if (gf_append_unquoted(
		        values, shape->stored.dialect, text->data + fields[i].start, fields[i].size, err) ||
		    gf_buffer_append(values, &(size_t){values->size - start}, sizeof(size_t), err))
			return -1;
	}
	return 0;
}

/* Returns 1 if the repeat has other values than its key's first row, 0 if not, or -1. */
static int conflicts(struct gf_builder *builder, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gatherer *local = step->local;
	const uint8_t *first = gf_record_extra(local->hand.records[row]);
	const struct gf_buffer *values = local->side_values;
	struct gf_text key = gf_step_key(step, row);

	if (encode_repeat(builder, step, row, err))
		return -1;
	if (gf_row_size(first) == local->encoded.size &&
	    memcmp(first, local->encoded.data, local->encoded.size) == 0)
		return 0;
	if (list_values(builder, local, 0, first, key, err) ||
	    list_values(builder, local, 1, local->encoded.data, key, err))
		return -1;
	return values[0].size != values[1].size || memcmp(values[0].data, values[1].data, values[0].size) != 0;
}

static int find_conflicts(void *context, struct gf_step *step, unsigned lane, const uint32_t *rows,
    uint32_t count, struct gf_error *err)
{
	struct gatherer *local = step->local;

	(void)lane;
	for (uint32_t i = 0; i < count && rows[i] < local->first_conflict; i++) {
		int conflict = local->hand.is_new[rows[i]] ? 0 : conflicts(context, step, rows[i], err);

		if (conflict < 0)
			return -1;
		if (conflict)
			local->first_conflict = rows[i];
	}
	return 0;
}

static int keep_last(void *context, struct gf_step *step, unsigned lane, const uint32_t *rows, uint32_t count,
    struct gf_error *err)
{
	struct gatherer *local = step->local;

	(void)lane;
	for (uint32_t i = 0; i < count; i++)
		__builtin_prefetch(*gf_record_payload(local->hand.records[rows[i]], gf_replacement));
	for (uint32_t i = 0; i < count; i++) {
		gf_replacement *later = gf_record_payload(local->hand.records[rows[i]], gf_replacement);

		if (local->hand.is_new[rows[i]])
			continue;
		if (encode_repeat(context, step, rows[i], err))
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

static int count_rows(void *context, struct gf_step *step, unsigned lane, const uint32_t *rows, uint32_t count,
    struct gf_error *err)
{
	struct gatherer *local = step->local;

	(void)context, (void)lane, (void)err;
	if (step->batch.weights) {
		gf_keymap_add_weights(&local->hand, &step->batch, rows, count);
		return 0;
	}
	for (uint32_t i = 0; i < count; i++) {
		uint8_t *record = local->hand.records[rows[i]];
		uint64_t place = (*gf_record_payload(record, uint64_t))++;

		if (local->members)
			local->members[rows[i]] = (struct gf_membership){record, place};
	}
	return 0;
}

/* Stores the rows that have records, and closes the gaps that the others have left among the members. */
static int stage_rows(struct gf_builder *builder, struct gf_step *step, struct gf_error *err)
{
	struct gatherer *local = step->local;
	uint32_t count = step->batch.count, staged = 0;
	uint8_t *start = gf_arena_room(&local->staged, step->chunk->size + count * GF_ROW_HEADER_MAX, err),
	        *out = start;

	for (uint32_t row = 0; out && row < count; row++) {
		if (!local->hand.records[row])
			continue;
		local->members[staged++] = local->members[row];
		gf_prefetch_to_write(out);
		out = put_row(builder, step, row, out, err);
	}
	if (!out)
		return -1;
	gf_arena_take(&local->staged, out);
	gf_arena_take(&local->memberships, (const uint8_t *)(local->members + staged));
	gf_arena_touch(&local->memberships, 2 * count * sizeof *local->members);
	gf_arena_touch(&local->hand.arena, step->chunk->size);
	local->batch = (struct gf_staged_batch){start, local->members, staged};
	return 0;
}

static int fail_conflict(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	const struct gf_plan *plan = step->pass->task.plan;
	struct gf_buffer *key = &((struct gatherer *)step->local)->encoded;

	key->size = 0;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct gf_span field = gf_step_fields(step, row)[i];
		const uint8_t *bytes = step->chunk->data + field.start;

		if (gf_buffer_append(key, ",", i > 0, err) ||
		    (plan->dialect.format == GF_BINARY
		            ? gf_append_binary_value(key, &plan->columns[i], bytes, err)
		            : gf_append_unquoted(key, plan->dialect, bytes, field.size, err)))
			return -1;
	}
	gf_fail(err,
	    "the key %s comes again with other values; keep one row with --duplicates=first or last, or all with -m multivalue",
	    gf_excerpt(key->data, key->size).text);
	return gf_blame_row(step, row);
}

/* Whether a row whose key has come before matters for more than its number. */
static bool reads_repeats(const struct gf_builder *builder)
{
	const struct gf_table_spec *spec = &builder->spec;

	if (spec->mode != GF_BASIC)
		return spec->mode == GF_MULTIVALUE;
	return spec->duplicates == GF_DUPLICATES_LAST ||
	    (spec->duplicates == GF_DUPLICATES_ERROR && !builder->shape.whole_key && !spec->keys_only);
}

static int gather(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;
	const struct gf_table_spec *spec = &builder->spec;
	struct gf_keymap_hooks hooks = {builder, row_bound, put_row, NULL};

	if (spec->mode == GF_MULTIVALUE)
		hooks = (struct gf_keymap_hooks){.visit = count_rows};
	else if (spec->mode == GF_COMPACTING)
		hooks.visit = count_rows;
	else if (reads_repeats(builder))
		hooks.visit = spec->duplicates == GF_DUPLICATES_LAST ? keep_last : find_conflicts;
	local->first_conflict = NO_ROW;
	if (spec->mode == GF_MULTIVALUE &&
	    !(local->members = (struct gf_membership *)gf_arena_room(
	          &local->memberships, step->batch.count * sizeof *local->members, err)))
		return -1;
	if (gf_keymap_add_batch(&builder->map, &local->hand, step, &hooks, err) ||
	    (local->members && stage_rows(builder, step, err)) ||
	    gf_defer_rows(&builder->rounds, step, &local->hand, err))
		return -1;
	return local->first_conflict == NO_ROW ? 0 : fail_conflict(step, local->first_conflict, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_builder *builder = context;
	struct gatherer *local = step->local;

	if (!step->origins)
		builder->rows += step->batch.count + step->batch.merged_count;
	if (local->batch.count && gf_buffer_append(&builder->batches, &local->batch, sizeof local->batch, err))
		return -1;
	return gf_keymap_commit(&builder->map, &local->hand, err);
}

static void close_gatherer(void *context, void *state)
{
	struct gf_builder *builder = context;
	struct gatherer *local = state;

	gf_keymap_hand_close(&builder->map, &local->hand);
	gf_arena_adopt(&builder->staged, &local->staged);
	gf_arena_adopt(&builder->staged, &local->later_rows);
	gf_arena_adopt(&builder->memberships, &local->memberships);
	gf_buffer_free(&local->projected);
	gf_buffer_free(&local->spans);
	gf_buffer_free(&local->encoded);
	for (int side = 0; side < 2; side++) {
		gf_buffer_free(&local->sides[side]);
		gf_buffer_free(&local->side_spans[side]);
		gf_buffer_free(&local->side_values[side]);
	}
}

int gf_gather_rows(struct gf_builder *builder, struct gf_error *err)
{
	const struct gf_table_spec *spec = &builder->spec;
	struct gf_pass pass = {.run = &builder->run,
	    .task = gf_keymap_task(&builder->map, reads_repeats(builder) ? GF_LINK_REPEATS : GF_MERGE_REPEATS),
	    .context = builder,
	    .local_size = sizeof(struct gatherer),
	    .lanes = builder->map.lanes,
	    .runs_ahead = spec->mode == GF_MULTIVALUE,
	    .wished_chunk = spec->mode == GF_MULTIVALUE ? STAGED_CHUNK : 0,
	    .work = gather,
	    .commit = commit,
	    .close = close_gatherer};

	builder->rounds = (struct gf_rounds){.pass = &pass,
	    .map = &builder->map,
	    .spilled_rows = spec->mode == GF_MULTIVALUE ? gf_spill_staged_rows : NULL,
	    .end_round = gf_emit_entries,
	    .reads_only_keys = !builder->shape.whole_rows && !spec->fields,
	    .replay_may_fail = spec->mode == GF_BASIC && spec->duplicates == GF_DUPLICATES_ERROR};
	return gf_run_rounds(&builder->rounds, err);
}
