/* --each: every key column of a row is a key by itself, in one dictionary. */
#include "table/keys.h"
#include "tools/build/builder.h"

/* A step's keys, as a batch with one row for each field. */
struct splitter {
	struct gf_spans keys;
	struct gf_u64s hashes;
	struct gf_found_keys found;
};

static size_t field_bound(void *context, struct gf_step *step, uint32_t field)
{
	(void)context;
	return GF_ROW_HEADER_MAX + step->batch.fields[field].size;
}

static uint8_t *put_field(
    void *context, struct gf_step *step, uint32_t field, uint8_t *out, struct gf_error *err)
{
	struct gf_span span = step->batch.fields[field],
	               key = ((struct splitter *)step->local)->keys.items[field];

	(void)context, (void)err;
	return gf_put_row(out, NULL, (struct gf_text){step->chunk->data + span.start, span.size},
	    (struct gf_span){0, span.size},
	    (struct gf_text){gf_key_bytes(step->chunk, &step->batch, key), key.size},
	    gf_step_line_end(step, field / step->pass->task.plan->key_count));
}

static int add_keys(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_groups *groups = &((struct gf_builder *)context)->groups;
	struct splitter *local = step->local;
	uint32_t width = step->pass->task.plan->key_count;
	struct gf_batch fields = {.count = step->batch.count * width, .key_bytes = step->batch.key_bytes};
	struct gf_adding adding = {&groups->map, &local->found, step, &fields, &groups->aggregate, context};

	if (!(fields.keys = gf_array_room(&local->keys, fields.count, err)) ||
	    !(fields.values = gf_array_room(&local->hashes, fields.count, err)) ||
	    gf_found_keys_reset(&local->found, fields.count, err))
		return -1;
	for (uint32_t row = 0; row < step->batch.count; row++)
		gf_split_key(gf_step_key(step, row).bytes, step->batch.keys[row], width,
		    fields.keys + (size_t)row * width);
	gf_hash_keys(groups->map.hasher, step->chunk, &fields, NULL, fields.count);
	return gf_keymap_add_rows(&adding, NULL, fields.count, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_builder *builder = context;

	builder->rows += (uint64_t)step->batch.count * step->pass->task.plan->key_count;
	return gf_keymap_commit(&builder->groups.map, &((struct splitter *)step->local)->found, err);
}

static void close_splitter(void *context, struct gf_step *step)
{
	struct splitter *local = step->local;

	gf_found_keys_close(&((struct gf_builder *)context)->groups.map, &local->found);
	gf_array_free(&local->keys);
	gf_array_free(&local->hashes);
}

/* One row's keys would go to different partitions, so past the limit they go to mapped files instead. */
struct gf_aggregate gf_each_aggregate(void)
{
	return (struct gf_aggregate){.state_size = sizeof(uint64_t),
	    .init_bound = field_bound,
	    .init = put_field,
	    .update = gf_count_update};
}

int gf_gather_each(struct gf_builder *builder, struct gf_error *err)
{
	struct gf_pass pass = {.run = &builder->run,
	    .task = {.kind = GF_TASK_KEYS, .wants_fields = true, .may_skip_hashes = true},
	    .context = builder,
	    .local_size = sizeof(struct splitter),
	    .work = add_keys,
	    .commit = commit,
	    .close = close_splitter};

	return gf_pass_run(&pass, err);
}
