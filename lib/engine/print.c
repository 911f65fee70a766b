#include "engine/print.h"

#include "output/replace.h"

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

int gf_step_print(struct gf_step *step, enum gf_wanted_rows wanted, struct gf_error *err)
{
	uint32_t count;
	const uint32_t *rows = gf_step_list(step, wanted, &count, err);

	return rows ? gf_step_print_listed(step, rows, count, err) : -1;
}

int gf_step_print_listed(struct gf_step *step, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	const struct gf_printer *printer = &step->pass->run->printer;
	struct gf_split_rows from = gf_step_rows(step);

	step->rows_out += count;
	for (struct gf_row_list left = {rows, NULL, count}; left.count; left.rows++, left.count--) {
		if (printer->loop != GF_LOOP_LINE && gf_print_list(printer, &step->line, &from, &left, err))
			return printer->loop == GF_LOOP_PIECES ? gf_blame_row(step, *left.rows) : -1;
		if (left.count == 0)
			break;
		if (gf_step_print_row(step, *left.rows, err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, *left.rows), err))
			return gf_blame_row(step, *left.rows);
	}
	return 0;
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
