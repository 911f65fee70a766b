/* Streams the input against a table of ghash-build --each, in which every key column is looked up by itself. */
#include "base/prefetch.h"
#include "tools/query/querier.h"

struct finder {
	struct gf_spans keys;
	struct gf_u64s hashes, offsets; /* for each key column of each row */
	struct gf_unpacked *unpacked;   /* one for each key column, since --columns holds their cells back */
};

static int find_entries(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	struct gf_table *table = &querier->table;
	struct finder *local = step->local;
	uint32_t width = querier->run.plan.key_count;
	struct gf_batch fields = {.count = step->batch.count * width, .key_bytes = step->batch.key_bytes};
	uint64_t *offsets = gf_array_room(&local->offsets, fields.count, err);

	if (!offsets || !(fields.keys = gf_array_room(&local->keys, fields.count, err)) ||
	    !(fields.values = gf_array_room(&local->hashes, fields.count, err)))
		return -1;
	for (uint32_t row = 0; row < step->batch.count; row++)
		gf_split_key(gf_step_key(step, row).bytes, step->batch.keys[row], width,
		    fields.keys + (size_t)row * width);
	gf_hash_keys(
	    table->index.hasher, step->chunk, &fields, NULL, querier->options->decode ? 0 : fields.count);
	for (uint32_t i = 0; i < fields.count; i++) {
		struct gf_text key = {gf_key_bytes(step->chunk, &fields, fields.keys[i]), fields.keys[i].size};

		if (!querier->options->decode && i + GF_LEAD < fields.count)
			__builtin_prefetch(
			    table->index.file + gf_home_bucket(table, fields.values[i + GF_LEAD]));
		if (querier->options->decode ? gf_entry_of_id(table, key, &offsets[i], err)
		                             : gf_entry_of_key(table, key, fields.values[i], &offsets[i], err))
			return -1;
	}
	return 0;
}

/* Prints what the key column at this place is given: its match's columns, or the fill. */
static int print_answer(
    struct gf_querier *querier, struct gf_step *step, uint32_t row, uint32_t place, struct gf_error *err)
{
	struct finder *local = step->local;
	uint64_t offset = local->offsets.items[(size_t)row * querier->run.plan.key_count + place];
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (!offset)
		return gf_line_extend(&step->line, &querier->fill, err);
	if (gf_read_entry(&querier->table, offset, &entry, err) ||
	    gf_read_row(&querier->table, &entry, &stored, err))
		return -1;
	return gf_print_joined(querier, &step->line, &entry, &stored, &local->unpacked[place], err);
}

static int append_answers(struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	if (gf_step_print_row(step, row, err))
		return -1;
	for (uint32_t place = 0; place < querier->run.plan.key_count; place++)
		if (print_answer(querier, step, row, place, err))
			return -1;
	return 0;
}

struct keyed_row {
	struct gf_querier *querier;
	struct gf_step *step;
	uint32_t row;
};

static int replace_key(void *context, uint32_t place, struct gf_error *err)
{
	const struct keyed_row *job = context;

	return print_answer(job->querier, job->step, job->row, place, err);
}

static int print_row(struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	if (!querier->options->replace)
		return append_answers(querier, step, row, err);
	return gf_step_print_replacing(step, row, replace_key, &(struct keyed_row){querier, step, row}, err);
}

static int answer(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_querier *querier = context;
	struct finder *local = step->local;
	enum gf_join join = querier->options->join;
	uint32_t width = querier->run.plan.key_count;

	if ((!local->unpacked && !(local->unpacked = gf_alloc(width, sizeof *local->unpacked, err))) ||
	    find_entries(querier, step, err))
		return -1;
	/* A row's value says whether all of its columns match. */
	step->batch.values = local->hashes.items;
	for (uint32_t row = 0; row < step->batch.count; row++) {
		step->batch.values[row] = true;
		for (uint32_t place = 0; place < width; place++)
			step->batch.values[row] &= local->offsets.items[(size_t)row * width + place] != 0;
	}
	if (join == GF_SEMI || join == GF_ANTI)
		return gf_step_print(step, join == GF_SEMI ? GF_HITS : GF_MISSES, err);
	for (uint32_t row = 0; row < step->batch.count; row++) {
		if (join == GF_INNER && !step->batch.values[row])
			continue;
		if (print_row(querier, step, row, err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, row), err))
			return gf_blame_row(step, row);
		step->rows_out++;
	}
	return 0;
}

static void close_finder(void *context, struct gf_step *step)
{
	struct finder *local = step->local;

	for (uint32_t i = 0; local->unpacked && i < ((struct gf_querier *)context)->run.plan.key_count; i++)
		gf_unpacked_free(&local->unpacked[i]);
	free(local->unpacked);
	gf_array_free(&local->keys);
	gf_array_free(&local->hashes);
	gf_array_free(&local->offsets);
}

int gf_join_each(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_pass pass = {.run = &querier->run,
	    .task = {.kind = GF_TASK_KEYS, .wants_fields = querier->options->replace, .may_skip_hashes = true},
	    .context = querier,
	    .local_size = sizeof(struct finder),
	    .runs_ahead = true,
	    .work = answer,
	    .commit = gf_vet_answers,
	    .close = close_finder};

	return gf_pass_run(&pass, err);
}
