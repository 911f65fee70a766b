#include "engine/print.h"

#include "output/object.h"

enum { USUAL_PAGE = 256 << 10, LARGEST_LEFT_PAGE = 1 << 20, COPIES_OF_PAGE = 3 };

int gf_write_early(struct gf_run *run, struct gf_line *line, struct gf_ticket *ticket, struct gf_error *err)
{
	if (gf_output_pack(&run->output, &line->out, err) || (ticket && gf_await_commit(ticket)))
		return -1;
	return gf_output_write(&run->output, &line->out, err);
}

int gf_step_print_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	return gf_line_row(&step->line, &step->pass->run->reader.schema, gf_step_row(step, row), err);
}

int gf_step_print_replacing(struct gf_step *step, uint32_t row,
    int (*print)(void *context, uint32_t place, struct gf_error *err), void *context, struct gf_error *err)
{
	struct gf_replacing job = {&step->pass->run->reader.schema, step->pass->task.plan, step->chunk->data,
	    step->batch.rows[row], gf_step_fields(step, row), print, context};

	return gf_line_replacing(&step->line, &job, err);
}

const uint32_t *gf_step_list(
    struct gf_step *step, enum gf_wanted_rows wanted, uint32_t *count, struct gf_error *err)
{
	const struct gf_batch batch = step->batch;

	*count = batch.hit_count;
	if (wanted == GF_HITS && batch.hits)
		return batch.hits;
	uint32_t *rows = gf_array_room(&step->listed, batch.count, err), listed = 0;

	for (uint32_t row = 0; rows && row < batch.count; row++) {
		rows[listed] = row;
		listed += wanted == GF_EVERY_ROW || wanted >> (batch.values[row] == 0) & 1;
	}
	*count = listed;
	return rows;
}

static int copy_rows(struct gf_step *step, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_span *rows = step->batch.rows;
	struct gf_buffer *buffer = &step->line.out;

	if (gf_buffer_reserve(buffer, chunk.size, err))
		return -1;
	uint8_t *out = buffer->data + buffer->size;

	for (uint32_t i = 0; i < count; i++)
		out = gf_copy_loosely(
		    out, chunk.data + rows[listed[i]].start, gf_size_as_read(&chunk, rows[listed[i]]));
	buffer->size = (size_t)(out - buffer->data);
	return 0;
}

int gf_plan_printed_columns(struct gf_run *run, struct gf_error *err)
{
	const struct gf_schema *schema = &run->reader.schema;
	struct gf_column_array columns = {0};
	const struct gf_format *format = gf_format_of(schema->dialect);
	bool copies = run->job->columns &&
	    (format->names_itself ? !gf_format_of(run->to)->has_members || format->has_members
	                          : gf_dialect_passes(schema->dialect, run->to));

	for (size_t i = 0; i < run->projection.count; i++)
		copies &= !(run->projection.items[i].is_open && run->plan.ragged);
	/* A path such as 2- is not among those in use. */
	copies &= !format->has_members || run->input_names.refs.count == run->column_refs.refs.count;
	if (!copies)
		return 0;
	int failed = gf_columns_find(&run->column_refs,
	    &(struct gf_lookup){schema, run->reader.where, run->plan.ragged, GF_STR, false}, &columns, err);

	for (size_t i = 0; !failed && columns.count <= GF_MAX_KEY_COLUMNS && i < columns.count; i++)
		failed = gf_plan_add(&run->plan, columns.items[i], GF_VALUE, err);
	gf_array_free(&columns);
	return failed;
}

GF_HD int print_whole_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	return gf_step_print_row(step, row, err) ||
	        gf_line_finish(&step->line, gf_step_line_end(step, row), err)
	    ? gf_blame_row(step, row)
	    : 0;
}

GF_HD int copy_fields_after(
    bool is_long, struct gf_step *step, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	const struct gf_chunk chunk = *step->chunk;
	struct gf_buffer *buffer = &step->line.out;
	struct gf_dialect to = step->line.to;
	size_t columns = step->pass->task.plan->value_count,
	       separator_size =
	           (size_t)gf_format_of(to)->separator_size * (is_long ? gf_delimiter_size(to) : 1);
	size_t empty_size = (columns - 1) * separator_size;
	uint64_t delimiter = gf_packed_delimiter(to);

	for (uint32_t i = 0; i < count; i++) {
		struct gf_span row = step->batch.rows[listed[i]];
		const struct gf_span *fields = step->batch.fields + listed[i] * columns;

		/* Its last field may not be able to stand before another. */
		if (is_long && gf_runs_into_delimiter(to, gf_step_row(step, listed[i]))) {
			if (print_whole_row(step, listed[i], err))
				return -1;
			continue;
		}
		if (gf_buffer_reserve(buffer, columns * (row.size + separator_size) + 4, err))
			return -1;
		uint8_t *out = buffer->data + buffer->size;

		for (size_t column = 0; column < columns; column++) {
			out = gf_copy_loosely(out, chunk.data + fields[column].start, fields[column].size);
			memcpy(out, &delimiter, is_long ? sizeof delimiter : 1);
			out += separator_size;
		}
		out -= separator_size;
		if (GF_UNLIKELY(out == buffer->data + buffer->size + empty_size) && to.quotes)
			out = gf_mark_empty_row(out - empty_size, out);
		memcpy(out, chunk.data + row.start + row.size, 2);
		buffer->size = (size_t)(out - buffer->data) + gf_size_as_read(&chunk, row) - row.size;
	}
	return 0;
}

/* A long delimiter gets a loop of its own. */
static int copy_fields(struct gf_step *step, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	return step->line.to.delimiter_rest ? copy_fields_after(true, step, listed, count, err)
	                                    : copy_fields_after(false, step, listed, count, err);
}

static int convert_fields(struct gf_step *step, const uint32_t *listed, uint32_t count, struct gf_error *err)
{
	const struct gf_schema *schema = &step->pass->run->reader.schema;

	for (uint32_t i = 0; i < count; i++)
		if (gf_line_chosen(&step->line, schema, step->chunk->data, gf_step_fields(step, listed[i]),
		        gf_step_line_end(step, listed[i]), err))
			return gf_blame_row(step, listed[i]);
	return 0;
}

static bool converts_fields(const struct gf_run *run)
{
	return gf_format_of(run->plan.dialect)->names_itself;
}

int gf_step_print(struct gf_step *step, enum gf_wanted_rows wanted, struct gf_error *err)
{
	uint32_t count;
	const uint32_t *rows = gf_step_list(step, wanted, &count, err);

	return rows ? gf_step_print_listed(step, rows, count, err) : -1;
}

int gf_step_print_listed(struct gf_step *step, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	step->rows_out += count;
	if (gf_run_copies_rows(step->pass->run))
		return copy_rows(step, rows, count, err);
	if (step->pass->task.plan->value_count)
		return (converts_fields(step->pass->run) ? convert_fields : copy_fields)(
		    step, rows, count, err);
	for (uint32_t i = 0; i < count; i++)
		if (print_whole_row(step, rows[i], err))
			return -1;
	return 0;
}

struct gf_printing gf_printing_for(const struct gf_run *run, enum gf_wanted_rows wanted)
{
	enum gf_print_method method = gf_run_copies_rows(run)                           ? GF_PRINT_ROWS
	    : run->plan.value_count && !converts_fields(run) && !run->to.delimiter_rest ? GF_PRINT_FIELDS
	                                                                                : GF_NO_PRINTING;

	return (struct gf_printing){.method = (uint8_t)method, .wanted = (uint8_t)wanted};
}

static int take_page(void *context, void *page, struct gf_error *err)
{
	const struct gf_pages *pages = context;

	return pages->take(pages->context, page, err);
}

static int print_page(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct gf_pages *pages = context;
	struct gf_page *page = state;

	if (!page->ticket)
		page->line = gf_run_line(pages->run);
	page->ticket = ticket;
	page->rows = 0;
	return pages->print(pages->context, page, err)
	    ? -1
	    : gf_output_pack(&pages->run->output, &page->line.out, err);
}

static int write_page(void *context, void *state, struct gf_error *err)
{
	struct gf_run *run = ((const struct gf_pages *)context)->run;
	struct gf_page *page = state;

	run->job->stats.rows_out += page->rows;
	return gf_output_write(&run->output, &page->line.out, err);
}

static bool may_leave(void *context, void *page)
{
	(void)context;
	return ((struct gf_page *)page)->line.out.size < LARGEST_LEFT_PAGE;
}

static void close_page(void *context, void *page)
{
	((const struct gf_pages *)context)->close(page);
	gf_line_free(&((struct gf_page *)page)->line);
}

static unsigned most_pages(void *context)
{
	const struct gf_pages *pages = context;

	return gf_pieces_that_fit(
	    pages->run->job, COPIES_OF_PAGE * (USUAL_PAGE + (uint64_t)pages->longest_row));
}

int gf_print_pages(struct gf_pages pages, struct gf_error *err)
{
	struct gf_pipeline pipeline = {.context = &pages,
	    .state_size = sizeof(struct gf_page) + pages.local_size,
	    .threads = pages.run->job->threads,
	    .count = pages.count,
	    .most_pieces = most_pages,
	    .take = pages.take ? take_page : NULL,
	    .work = print_page,
	    .commit = write_page,
	    .may_leave = may_leave,
	    .close = close_page};

	return gf_pipeline_run(&pipeline, err);
}
