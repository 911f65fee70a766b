/* Turns a chunk's marks into rows and fields. */
#include "cpu/worker.h"
#include "row/marks.h"

static void split_records(const struct gf_plan *plan, struct gf_batch *batch)
{
	uint32_t columns = gf_column_count(plan), width = plan->width, count = batch->count = batch->row_count;
	struct gf_span *rows = batch->rows;

	for (uint32_t i = 0; i < count; i++)
		rows[i] = (struct gf_span){i * width, width};
	for (uint32_t place = 0; place < columns; place++) {
		const struct gf_column *column = &plan->columns[place];
		struct gf_span *fields = batch->fields + place,
		               field = {column->offset, column->index == GF_WHOLE_ROW ? width : column->size};

		for (uint32_t i = 0; i < count; i++, field.start += width)
			fields[(size_t)i * columns] = field;
	}
}

/*
 * Lists the rows if each has the plan's width and none can be blank, as in nearly every chunk. Then the marks
 * are a grid, and no field has to be searched for.
 */
static bool list_grid_rows(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_span *rows)
{
	const uint8_t *data = chunk->data, terminator = chunk->terminator, delimiter = plan->dialect.delimiter;
	uint32_t width = plan->width, start = 0, count = marks->rows;
	const uint32_t *last = marks->offsets + width - 1;

	if (marks->stray_text || plan->dialect.format == GF_WORDS || width < plan->min_width ||
	    marks->count != (uint64_t)count * width)
		return false;
	for (uint32_t i = 0; i < count; i++, last += width) {
		struct gf_span row = gf_row_ending_at(data, start, *last);

		if (GF_UNLIKELY(data[*last] != terminator))
			return false;
		if (GF_UNLIKELY(data[start] <= ' ' || data[start] == delimiter) &&
		    gf_row_is_blank(plan->dialect, plan->blank_rule, data, row))
			return false;
		rows[i] = row;
		start = *last + 1;
	}
	return true;
}

static void list_grid_column(const struct gf_plan *plan, uint32_t place, const struct gf_chunk *chunk,
    const uint32_t *offsets, struct gf_batch *batch)
{
	const struct gf_column *column = &plan->columns[place];
	uint32_t columns = gf_column_count(plan), width = plan->width, index = column->index,
	         count = batch->count;
	const struct gf_span *rows = batch->rows;
	struct gf_span *field = batch->fields + place;

	if (index >= GF_FIRST_WORD) {
		for (uint32_t i = 0; i < count; i++, field += columns)
			*field = gf_fixed_field(column, chunk->data, rows[i]);
	} else if (index > 0 && index + 1 < width) {
		for (const uint32_t *end = offsets + index; count--; end += width, field += columns)
			*field = gf_span_between(end[-1] + 1, *end);
	} else {
		for (uint32_t i = 0; i < count; i++, offsets += width, field += columns)
			*field = gf_span_between(index ? offsets[index - 1] + 1 : rows[i].start,
			    index + 1 < width ? offsets[index] : rows[i].start + rows[i].size);
	}
}

static void split_each_row(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_batch *batch)
{
	const uint8_t *data = chunk->data;
	const uint32_t *first = marks->offsets;

	for (uint32_t i = 0, start = 0; i < marks->rows; i++) {
		const uint32_t *last = first;

		while (data[*last] != chunk->terminator)
			last++;
		struct gf_span row = gf_row_ending_at(data, start, *last);
		struct gf_span *fields = batch->fields + (size_t)batch->count * gf_column_count(plan);
		enum gf_verdict verdict = marks->stray_text
		    ? gf_split_row(plan, data, row, fields)
		    : gf_split_marked_row(plan, data, row, first, (uint32_t)(last - first), fields);

		if (verdict == GF_GOOD)
			batch->rows[batch->count++] = row;
		else
			gf_cpu_reject(batch, row, verdict);
		start = *last + 1;
		first = last + 1;
	}
}

int gf_cpu_split(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	struct gf_marks marks = {0};

	if (plan->dialect.format == GF_BINARY) {
		batch->row_count = batch->line_count = chunk->size / plan->width;
		if (gf_cpu_reserve(worker, batch->row_count, batch, err))
			return -1;
		split_records(plan, batch);
		return 0;
	}
	marks.offsets = gf_buffer_array(&worker->marks, (size_t)chunk->size + 64, sizeof *marks.offsets, err);
	if (!marks.offsets)
		return -1;
	worker->cpu->scanners->scan(plan->dialect, chunk, &marks);
	batch->row_count = marks.rows;
	batch->line_count = marks.lines;
	if (gf_cpu_reserve(worker, marks.rows, batch, err))
		return -1;
	if (!list_grid_rows(plan, chunk, &marks, batch->rows)) {
		split_each_row(plan, chunk, &marks, batch);
		return 0;
	}
	batch->count = marks.rows;
	for (uint32_t place = 0; place < gf_column_count(plan); place++)
		list_grid_column(plan, place, chunk, marks.offsets, batch);
	return 0;
}
