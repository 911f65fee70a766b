/* The pass of gpartition: gives each row its part, and then appends it there, or prints it. */
#include "engine/print.h"
#include "output/derived.h"
#include "tools/partition/partitioner.h"

struct router {
	struct gf_appender appender;
	struct gf_line converted;
	struct gf_spans spans, fields;
	struct gf_u64s parts;
	struct GF_ARRAY(bool) ends_part;
	struct gf_routed rows;
};

static int print_without_keys(
    const struct gf_partitioner *job, struct router *local, struct gf_text row, struct gf_error *err)
{
	const struct gf_schema *schema = &job->run.reader.schema;

	if (gf_list_fields(schema, row, &local->fields, err))
		return -1;
	for (uint32_t index = 0; index < local->fields.count; index++)
		if (!gf_is_key_column(&job->run.plan, index) &&
		    gf_line_cell_of_row(&local->converted,
		        gf_cell_at(schema, index, row.bytes, local->fields.items[index]), row, err))
			return -1;
	return 0;
}

static int print_by_line(struct gf_partitioner *job, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct router *local = step->local;
	struct gf_line *line = &local->converted;
	struct gf_text text = gf_step_row(step, row);
	size_t start = line->out.size;

	if (gf_drops_keys(job)
	        ? print_without_keys(job, local, text, err) || gf_line_mark_empty_row(line, start, err)
	        : gf_line_row(line, &job->run.reader.schema, text, err))
		return -1;
	return gf_line_finish(line, gf_step_line_end(step, row), err);
}

static int convert_row(struct gf_partitioner *job, struct gf_step *step, const struct gf_split_rows *from,
    uint32_t row, struct gf_error *err)
{
	struct router *local = step->local;
	struct gf_line *line = &local->converted;
	struct gf_row_list left = {&row, NULL, 1};
	size_t start = line->out.size;

	if ((job->run.printer.loop > GF_LOOP_ROW && gf_print_list(&job->run.printer, line, from, &left, err)) ||
	    (left.count && print_by_line(job, step, row, err)))
		return -1;
	if (gf_drops_keys(job) &&
	    line->out.size - start == gf_line_end_size_in(line->to, gf_step_line_end(step, row)))
		return gf_fail(err,
		    "--hive would leave this row as a blank line, which other programs skip; %s, or --to=csv",
		    gf_keep_keys_advice(job));
	if (line->out.size > UINT32_MAX)
		return gf_fail(err, "one chunk converts to more than 4 GiB; lower GFILTERS_CHUNK");
	local->spans.items[row] = gf_span_between((uint32_t)start, (uint32_t)line->out.size);
	return 0;
}

static int convert_rows(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;
	struct gf_split_rows from = gf_step_rows(step);

	local->converted.to = step->line.to;
	local->converted.projection = step->line.projection;
	local->converted.quotes_end_mark = step->line.quotes_end_mark;
	local->converted.out.size = 0;
	for (uint32_t row = 0; row < step->batch.count; row++)
		if (convert_row(job, step, &from, row, err))
			return gf_blame_row(step, row);
	local->rows.bytes = local->converted.out.data;
	return 0;
}

static int find_bytes(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_span *rows = step->batch.rows;
	uint32_t row = 0, count = step->batch.count;
	struct gf_span *spans = gf_array_room(&local->spans, count, err);

	if (!(local->rows.spans = spans))
		return -1;
	if (!gf_run_copies_rows(&job->run))
		return convert_rows(job, step, err);
	local->rows.bytes = chunk.data;
	/* If no row was dropped, each ends where the next starts, and the chunk need not be read again. */
	for (bool all = count == step->batch.row_count; all && row + 1 < count; row++)
		spans[row] = gf_span_between(rows[row].start, rows[row + 1].start);
	for (; row < count; row++)
		spans[row] = (struct gf_span){rows[row].start, gf_size_as_read(&chunk, rows[row])};
	return 0;
}

static struct gf_value_part *part_of_value(const struct gf_step *step, uint32_t row)
{
	return gf_record_state(step->found->records.items[row], struct gf_value_part);
}

static int assign_by_value(
    struct gf_partitioner *job, struct gf_step *step, uint64_t *parts, struct gf_error *err)
{
	const struct gf_found_keys *found = step->found;

	if (gf_section_enter(step->ticket, GF_SECTION_NUMBER))
		return -1;
	for (uint32_t row = 0; found->new_records.count && row < step->batch.count; row++)
		if (found->is_new.items[row] &&
		    gf_add_value_part(
		        job, step->chunk->data, gf_step_fields(step, row), part_of_value(step, row), err))
			return gf_blame_row(step, row);
	gf_section_leave(step->ticket);
	for (uint32_t row = 0, count = step->batch.count; row < count; row++)
		parts[row] = part_of_value(step, row)->number;
	return 0;
}

static int assign_in_turn(struct gf_partitioner *job, struct gf_step *step, uint64_t *parts)
{
	if (gf_section_enter(step->ticket, GF_SECTION_NUMBER))
		return -1;
	uint64_t part = job->filled;

	job->filled = (part + step->batch.count) % job->fixed_parts;
	gf_section_leave(step->ticket);
	for (uint32_t row = 0; row < step->batch.count; row++) {
		parts[row] = part;
		part = part + 1 == job->fixed_parts ? 0 : part + 1;
	}
	return 0;
}

static int assign_consecutive(
    struct gf_partitioner *job, struct gf_step *step, uint64_t *parts, struct gf_error *err)
{
	struct router *local = step->local;
	bool by_size = job->options->split == GF_BY_SIZE;
	uint32_t count = step->batch.count;
	bool *ends_part = gf_array_room(&local->ends_part, count, err);

	if (!(local->rows.ends_part = ends_part) || gf_section_enter(step->ticket, GF_SECTION_NUMBER))
		return -1;
	for (uint32_t row = 0; row < count; row++) {
		uint64_t weight = by_size ? local->rows.spans[row].size : 1;

		if (job->parts == 0 || job->filled + weight > job->options->amount) {
			if (gf_add_numbered_part(job, err))
				return gf_blame_row(step, row);
			job->filled = by_size ? job->header.line.out.size : 0;
		}
		job->filled += weight;
		parts[row] = job->parts - 1;
	}
	gf_section_leave(step->ticket);
	for (uint32_t row = 0; row < count; row++)
		ends_part[row] = row + 1 < count && parts[row + 1] != parts[row];
	return 0;
}

/* Leaves each row's part as its value. */
static int assign(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	if (step->pass->task.kind == GF_TASK_ROUTE)
		return 0;
	uint64_t *parts = step->batch.values =
	    gf_array_room(&((struct router *)step->local)->parts, step->batch.count, err);

	if (!parts)
		return -1;
	switch (job->options->split) {
	case GF_BY_VALUE: return assign_by_value(job, step, parts, err);
	case GF_ROUND_ROBIN: return assign_in_turn(job, step, parts);
	default: return assign_consecutive(job, step, parts, err);
	}
}

static int append_to_parts(struct gf_partitioner *job, struct gf_step *step, struct gf_error *err)
{
	struct router *local = step->local;

	step->rows_out = local->rows.count = step->batch.count;
	local->rows.parts = step->batch.values;
	local->rows.fixed_parts = job->fixed_parts;
	return gf_append_rows(&local->appender, &job->files, &local->rows, step->ticket, err);
}

static int print_selected(const struct gf_partition_job *options, struct gf_step *step, struct gf_error *err)
{
	uint64_t *parts = step->batch.values;

	for (uint32_t row = 0; row < step->batch.count; row++) {
		bool selected = false;

		for (size_t i = 0; i < options->selected_count; i++)
			selected |= parts[row] - options->selected[i].first <=
			    options->selected[i].last - options->selected[i].first;
		parts[row] = selected;
	}
	return gf_step_print(step, GF_HITS, err);
}

static int print_tagged(struct gf_step *step, struct gf_error *err)
{
	for (uint32_t row = 0; row < step->batch.count; row++) {
		const char *name = step->found ? part_of_value(step, row)->name : NULL;

		if (gf_step_print_row(step, row, err) ||
		    gf_line_label(&step->line, name, step->batch.values[row], sizeof(uint32_t), err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, row), err))
			return gf_blame_row(step, row);
	}
	step->rows_out = step->batch.count;
	return 0;
}

static int route(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_partitioner *job = context;
	const struct gf_partition_job *options = job->options;
	bool needs_bytes = gf_writes_files(options) || options->split == GF_BY_SIZE;

	if (step->batch.printed)
		return gf_append_printed(&((struct router *)step->local)->appender, &job->files, &step->batch,
		    (uint32_t)job->fixed_parts, step->ticket, err);
	if (options->destination == GF_TO_OUTPUT)
		return gf_step_print(step, GF_EVERY_ROW, err);
	if ((needs_bytes && find_bytes(job, step, err)) || assign(job, step, err))
		return -1;
	if (options->destination == GF_TO_SELECTION)
		return print_selected(options, step, err);
	return options->destination == GF_TO_TAGS ? print_tagged(step, err) : append_to_parts(job, step, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	return gf_queue_commit(&((struct gf_partitioner *)context)->files.fanout,
	    &((struct router *)step->local)->appender.queue, err);
}

static void close_router(void *context, struct gf_step *step)
{
	struct router *local = step->local;

	(void)context;
	gf_appender_free(&local->appender);
	gf_line_free(&local->converted);
	gf_array_free(&local->parts);
	gf_array_free(&local->spans);
	gf_array_free(&local->fields);
	gf_array_free(&local->ends_part);
}

static struct gf_printing printing_for(const struct gf_partitioner *job)
{
	const struct gf_partition_job *options = job->options;
	bool sorts = options->split <= GF_BY_QUANTILES && options->destination == GF_TO_DIRECTORY &&
	    !options->hive && !job->files.fanout.compression.codec &&
	    job->fixed_parts <= GF_MOST_PRINTED_PARTS && gf_run_copies_rows(&job->run);

	if (options->destination == GF_TO_OUTPUT && !options->has_head)
		return gf_printing_of(&job->run.printer, GF_EVERY_ROW, NULL);
	return (struct gf_printing){sorts ? GF_PRINT_ROWS : GF_NO_PRINTING, GF_EVERY_ROW, .by_part = true};
}

static struct gf_task routing_task(const struct gf_partitioner *job)
{
	const struct gf_partition_job *options = job->options;

	if (options->split > GF_BY_QUANTILES)
		return (struct gf_task){.kind = GF_TASK_ROWS,
		    .wants_fields = job->run.plan.value_count > 0,
		    .printing = printing_for(job)};
	return (struct gf_task){.kind = GF_TASK_ROUTE,
	    .wants_fields = job->run.plan.value_count > 0,
	    .hasher = gf_hasher_for(options->seed),
	    .rule = options->split == GF_BY_HASH ? options->hash_function : GF_ROUTE_RANGE,
	    .parts = (uint32_t)job->fixed_parts,
	    .bounds = {job->bound_words.items, job->bound_starts.items, (uint32_t)job->bound_words.count},
	    .printing = printing_for(job)};
}

int gf_route_rows(struct gf_partitioner *job, struct gf_error *err)
{
	if (job->options->destination != GF_TO_TAGS && gf_run_compile_printer(&job->run, NULL, err))
		return -1;
	struct gf_aggregate values = {sizeof(struct gf_value_part), .reduction = GF_LINK_REPEATS};
	struct gf_pass pass = {.run = &job->run,
	    .task = routing_task(job),
	    .context = job,
	    .local_size = sizeof(struct router),
	    .runs_ahead = job->options->split != GF_BY_VALUE,
	    .wished_chunk =
	        gf_writes_files(job->options) ? gf_chunk_for_parts(&job->files.fanout, job->fixed_parts) : 0,
	    .trim = job->options->has_head ? gf_trim_to_head : NULL,
	    .work = route,
	    .commit = commit,
	    .close = close_router};

	if (job->options->has_head)
		return gf_run_to_head(job, &pass, err);
	if (job->options->split != GF_BY_VALUE)
		return gf_pass_run(&pass, err);
	return gf_groups_open(&job->values, values, job->run.job->threads, err)
	    ? -1
	    : gf_group_by(&job->values, &pass, err);
}
