/* The pass of gpartition: gives each row its part, and then appends it there, or prints it. */
#include "engine/appender.h"
#include "schema/plan.h"
#include "tools/partition/partitioner.h"

struct router {
	struct gf_keymap_hand hand;
	struct gf_appender appender;
	struct gf_line converted;
	struct gf_buffer part_memory, span_memory, field_memory;
	struct gf_routed rows;
};

static int print_without_keys(
    const struct gf_partitioner *job, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct router *local = step->local;
	const struct gf_schema *schema = &job->run.reader.schema;
	const uint8_t *bytes = gf_step_row(step, row);
	uint32_t count;
	const struct gf_span *fields =
	    gf_list_fields(schema, bytes, step->batch.rows[row].size, &local->field_memory, &count, err);

	for (uint32_t index = 0; fields && index < count; index++)
		if (!gf_is_key_column(&job->run.plan, index) &&
		    gf_line_field(&local->converted, schema, index, bytes, fields[index], err))
			return -1;
	return fields ? 0 : -1;
}

static int convert_rows(const struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;
	struct gf_line *line = &local->converted;

	line->to = job->run.to;
	line->out.size = 0;
	for (uint32_t row = 0; row < step->batch.count; row++) {
		size_t start = line->out.size;

		if ((job->options->hive ? print_without_keys(job, step, row, err)
		                        : gf_line_row(line, &job->run.reader.schema, gf_step_row(step, row),
		                              step->batch.rows[row].size, err)) ||
		    gf_line_finish(line, gf_step_line_end(step, row), err) ||
		    (line->out.size > UINT32_MAX &&
		        gf_fail(err, "one chunk converts to more than 4 GiB; lower GFILTERS_CHUNK")))
			return gf_blame_row(step, row);
		local->rows.spans[row] = gf_span_between((uint32_t)start, (uint32_t)line->out.size);
	}
	local->rows.bytes = line->out.data;
	return 0;
}

static int find_bytes(const struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_span *rows = step->batch.rows;
	struct gf_span *spans = local->rows.spans =
	    gf_buffer_array(&local->span_memory, step->batch.count, sizeof *spans, err);
	bool binary = job->run.to.format == GF_BINARY;

	if (!spans)
		return -1;
	if (job->options->hive || !gf_dialect_passes(job->run.plan.dialect, job->run.to))
		return convert_rows(job, step, err);
	local->rows.bytes = chunk.data;
	uint32_t row = 0, count = step->batch.count;

	/* If no row was dropped, each ends where the next starts, and the chunk need not be read again. */
	for (bool all = count == step->batch.row_count; all && row + 1 < count; row++)
		spans[row] = gf_span_between(rows[row].start, rows[row + 1].start);
	for (; row < count; row++)
		spans[row] = (struct gf_span){rows[row].start, gf_size_as_read(&chunk, rows[row], binary)};
	return 0;
}

static int number_new_values(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	const struct gf_keymap_hand *hand = &((struct router *)step->local)->hand;

	for (uint32_t row = 0; hand->new_records.size && row < step->batch.count; row++)
		if (hand->is_new[row] &&
		    gf_add_value_part(job, step->chunk->data, gf_step_fields(step, row),
		        gf_record_payload(hand->records[row], struct gf_value_part), err))
			return gf_blame_row(step, row);
	return 0;
}

static int assign_by_value(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;

	if (gf_keymap_add_batch(&job->values, &local->hand, step, &(struct gf_keymap_hooks){0}, err) ||
	    gf_lane_enter(step->ticket) || number_new_values(job, step, err))
		return -1;
	gf_lane_leave(step->ticket);
	for (uint32_t row = 0, count = step->batch.count; row < count; row++)
		local->rows.parts[row] =
		    gf_record_payload(local->hand.records[row], struct gf_value_part)->number;
	return 0;
}

static int fill_in_order(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;
	bool by_size = job->options->split == GF_BY_SIZE;

	for (uint32_t row = 0; row < step->batch.count; row++) {
		uint64_t weight = by_size ? local->rows.spans[row].size : 1;

		if (job->parts == 0 || job->filled + weight > job->options->amount) {
			if (gf_add_numbered_part(job, err))
				return gf_blame_row(step, row);
			job->filled = by_size ? job->header_size : 0;
		}
		job->filled += weight;
		local->rows.parts[row] = job->parts - 1;
	}
	return 0;
}

/* These modes depend on the rows before, so they take a turn. */
static int assign_by_position(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	uint64_t *parts = ((struct router *)step->local)->rows.parts;

	if (gf_lane_enter(step->ticket) || (!job->fixed_parts && fill_in_order(job, step, err)))
		return -1;
	uint64_t part = job->filled;

	if (job->fixed_parts)
		job->filled = (part + step->batch.count) % job->fixed_parts;
	gf_lane_leave(step->ticket);
	for (uint32_t row = 0; job->fixed_parts && row < step->batch.count; row++) {
		parts[row] = part;
		part = part + 1 == job->fixed_parts ? 0 : part + 1;
	}
	return 0;
}

static int assign(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;

	if (step->pass->task.kind == GF_TASK_ROUTE) {
		local->rows.parts = step->batch.values;
		return 0;
	}
	if (!(local->rows.parts =
	            gf_buffer_array(&local->part_memory, step->batch.count, sizeof *local->rows.parts, err)))
		return -1;
	return job->options->split == GF_BY_VALUE ? assign_by_value(job, step, err)
	                                          : assign_by_position(job, step, err);
}

static int append_to_parts(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;

	step->rows_out = local->rows.count = step->batch.count;
	local->rows.fixed_parts = job->fixed_parts;
	local->rows.consecutive = job->options->split == GF_BY_ROWS || job->options->split == GF_BY_SIZE;
	return gf_append_rows(&local->appender, &job->fanout, &local->rows, step->ticket, err);
}

static int print_selected(const struct gf_partition_job *options, struct gf_step *step, struct gf_error *err)
{
	uint64_t *parts = step->batch.values = ((struct router *)step->local)->rows.parts;

	for (uint32_t row = 0; row < step->batch.count; row++) {
		bool selected = false;

		for (size_t i = 0; i < options->selected_count; i++)
			selected |= parts[row] - options->selected[i].first <=
			    options->selected[i].last - options->selected[i].first;
		parts[row] = selected;
	}
	return gf_step_print_filtered(step, false, err);
}

static int print_tag(const struct gf_partitioner *job, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	const struct router *local = step->local;

	if (job->options->split != GF_BY_VALUE || step->line.to.format == GF_BINARY)
		return gf_line_number(&step->line, local->rows.parts[row], sizeof(uint32_t), err);
	const char *name = gf_record_payload(local->hand.records[row], struct gf_value_part)->name;

	return gf_line_text(&step->line, (struct gf_text){(const uint8_t *)name, strlen(name)}, err);
}

static int print_tagged(const struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	for (uint32_t row = 0; row < step->batch.count; row++)
		if (gf_step_print_row(step, row, err) || print_tag(job, step, row, err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, row), err))
			return gf_blame_row(step, row);
	step->rows_out = step->batch.count;
	return 0;
}

static int route(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_partitioner *job = context;
	const struct gf_partition_job *options = job->options;

	if (((gf_writes_files(options) || options->split == GF_BY_SIZE) && find_bytes(job, step, err)) ||
	    assign(job, step, err))
		return -1;
	if (options->destination == GF_TO_SELECTION)
		return print_selected(options, step, err);
	return options->destination == GF_TO_TAGS ? print_tagged(job, step, err)
	                                          : append_to_parts(job, step, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	return gf_queue_commit(
	    &((struct gf_partitioner *)context)->fanout, &((struct router *)step->local)->appender.queue, err);
}

static void close_router(void *context, void *state)
{
	struct router *local = state;

	gf_keymap_hand_close(&((struct gf_partitioner *)context)->values, &local->hand);
	gf_appender_free(&local->appender);
	gf_line_free(&local->converted);
	gf_buffer_free(&local->part_memory);
	gf_buffer_free(&local->span_memory);
	gf_buffer_free(&local->field_memory);
}

static struct gf_task task_for(const struct gf_partitioner *job)
{
	const struct gf_partition_job *options = job->options;
	struct gf_task task = {
	    .kind = GF_TASK_ROUTE, .rule = GF_ROUTE_RANGE, .parts = (uint32_t)job->fixed_parts};

	if (options->split == GF_BY_VALUE)
		return gf_keymap_task(&job->values, GF_LINK_REPEATS);
	if (options->split > GF_BY_QUANTILES)
		return (struct gf_task){.kind = GF_TASK_ROWS};
	if (options->split == GF_BY_HASH) {
		task.rule = options->hash_function;
		task.hasher = gf_hasher_for(options->seed);
	}
	task.bounds = (struct gf_bounds){(const uint64_t *)job->bound_words.data,
	    (const uint32_t *)job->bound_starts.data, (uint32_t)(job->bound_words.size / sizeof(uint64_t))};
	return task;
}

int gf_route_rows(struct gf_partitioner *job, struct gf_error *err)
{
	unsigned lanes = gf_lanes_for(job->run.job->threads);

	if (job->options->split == GF_BY_VALUE &&
	    gf_keymap_open(&job->values, lanes, sizeof(struct gf_value_part), err))
		return -1;
	struct gf_pass pass = {.run = &job->run,
	    .task = task_for(job),
	    .context = job,
	    .local_size = sizeof(struct router),
	    .runs_ahead = job->options->split != GF_BY_VALUE,
	    .wished_chunk =
	        gf_writes_files(job->options) ? gf_chunk_for_parts(&job->fanout, job->fixed_parts) : 0,
	    .work = route,
	    .commit = commit,
	    .close = close_router};

	pass.lanes =
	    job->values.lanes + (pass.task.kind != GF_TASK_ROUTE) + (gf_writes_files(job->options) ? lanes : 0);
	return gf_pass_run(&pass, err);
}
