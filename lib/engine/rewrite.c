#include "engine/rewrite.h"

#include "engine/pass.h"
#include "output/widen.h"

static int write_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	const struct gf_schema *schema = &step->pass->run->reader.schema;
	const struct gf_derived_rows *derived = step->batch.derived;
	struct gf_rewritten *self = &step->rewritten;
	struct gf_buffer *out = &self->line.out;
	struct gf_tagged_field fields[GF_MAX_KEY_COLUMNS];
	struct gf_span originals[GF_MAX_KEY_COLUMNS], old = derived->rows[row];
	uint32_t start = (uint32_t)out->size;

	for (uint32_t i = 0; i < schema->derivation->printed_count; i++) {
		const struct gf_derived_values *values = &derived->columns[i];

		fields[i] =
		    (struct gf_tagged_field){gf_span_of(values->cells[row]), gf_tag_of(values->cells[row])};
		originals[i] = gf_span_of(values->originals ? values->originals[row] : 0);
	}
	if (gf_write_derived_row(&self->line, schema,
	        &(struct gf_derived_row){derived->chunk.data, old, fields, originals}, err) ||
	    gf_buffer_reserve(out, 2, err))
		return -1;
	self->rows.items[row] = gf_span_between(start, (uint32_t)out->size);
	memcpy(out->data + out->size, derived->chunk.data + old.start + old.size, 2);
	out->size += gf_size_as_read(&derived->chunk, old) - old.size;
	return 0;
}

/* As a log has with a status that is no number. That ends the batch. */
static void refuse_shape(struct gf_step *step, uint32_t row)
{
	struct gf_rewritten *self = &step->rewritten;

	self->refusal.status = GF_OK;
	gf_fail(&self->refusal,
	    "a table could not read the row with the field that --let has replaced; give the new column another name");
	self->refused_row = step->batch.derived->rows[row];
	step->batch.count = row;
}

/* A row that is stored has its key, so that must be the one that will be found there. */
static int split_again(struct gf_step *step, struct gf_error *err)
{
	const struct gf_schema *schema = &step->pass->run->reader.schema;
	struct gf_rewritten *self = &step->rewritten;
	struct gf_plan *plan = self->plan;
	struct gf_span fields[GF_MAX_KEY_COLUMNS];

	if (!plan && !(plan = self->plan = gf_alloc(1, sizeof *plan, err)))
		return -1;
	*plan = *step->pass->task.plan;
	plan->dialect = schema->dialect;
	plan->width = schema->width;
	/* Uneven rows are filled up only if they gain a field. */
	if (!schema->derivation->fields.items[schema->derivation->printed_count - 1].replaces)
		plan->min_width = schema->width;
	plan->blank_rule = GF_SKIP_NONE;
	plan->header.size = 0;
	for (uint32_t place = 0; place < gf_column_count(plan); place++)
		plan->columns[place].source = GF_READ_FIELD;
	for (uint32_t row = 0; row < step->batch.count; row++)
		if (gf_split_row(plan, self->chunk.data, step->batch.rows[row], fields) == GF_GOOD)
			memcpy(step->batch.fields + (size_t)row * gf_column_count(plan), fields,
			    gf_column_count(plan) * sizeof *fields);
		else
			refuse_shape(step, row);
	return 0;
}

/* The batch's fields stay in the old chunk, which goes after the new rows. */
static int move_batch(struct gf_step *step, struct gf_error *err)
{
	const struct gf_plan *plan = step->pass->task.plan;
	struct gf_rewritten *self = &step->rewritten;
	struct gf_batch *batch = &step->batch;
	struct gf_buffer *out = &self->line.out;
	uint32_t columns = gf_column_count(plan), distance = (uint32_t)out->size;

	if (gf_buffer_append(out, self->chunk.data, columns ? self->chunk.size : 0, err) ||
	    gf_buffer_reserve(out, 0, err))
		return -1;
	self->chunk.data = out->data;
	self->chunk.size = (uint32_t)out->size;
	self->rows.count = batch->count;
	for (uint32_t row = 0; row < batch->count; row++) {
		struct gf_span *fields = batch->fields + (size_t)row * columns;

		batch->rows[row] = self->rows.items[row];
		for (uint32_t place = 0; place < columns; place++)
			fields[place] = plan->columns[place].index == GF_WHOLE_ROW
			    ? batch->rows[row]
			    : (struct gf_span){fields[place].start + distance, fields[place].size};
	}
	return step->pass->run->stores_rows && columns ? split_again(step, err) : 0;
}

static int check_size(const struct gf_buffer *rows, struct gf_error *err)
{
	return rows->size > GF_LONGEST_CELL
	    ? gf_fail(err, "the rows of one chunk exceed 1 GiB with their new columns; lower GFILTERS_CHUNK")
	    : 0;
}

/* A row that cannot be written ends the batch, and fails the run unless an earlier one does. */
static int rewrite(struct gf_step *step, struct gf_error *err)
{
	const struct gf_schema *schema = &step->pass->run->reader.schema;
	struct gf_rewritten *self = &step->rewritten;
	struct gf_batch *batch = &step->batch;

	self->line.to = schema->dialect;
	self->line.out.size = 0;
	if (!gf_array_room(&self->rows, batch->count, err))
		return -1;
	for (uint32_t row = 0; row < batch->count;) {
		if (gf_widen_rows(
		        &self->line.out, schema, batch->derived, self->rows.items, &row, batch->count, err))
			return -1;
		bool is_left = row < batch->count && self->line.out.size <= GF_LONGEST_CELL;

		if ((is_left && write_row(step, row++, &self->refusal)) ||
		    check_size(&self->line.out, &self->refusal)) {
			batch->count = row - 1;
			self->refused_row = batch->rows[batch->count];
		}
	}
	return move_batch(step, err);
}

int gf_collect_derived(struct gf_step *step, struct gf_error *err)
{
	const struct gf_derivation *derivation = step->pass->run->reader.schema.derivation;
	struct gf_rewritten *self = &step->rewritten;
	struct gf_worker *worker = step->worker;
	struct gf_batch *batch = &step->batch;

	self->rows.count = 0;
	self->refusal.status = GF_OK;
	if (worker->split(worker, batch, err))
		return -1;
	self->chunk = batch->derived->chunk;
	if (derivation && derivation->printed_count && batch->count && rewrite(step, err))
		return -1;
	uint32_t bad = batch->bad_count;

	step->chunk = &self->chunk;
	if (worker->finish(worker, step->chunk, batch, err))
		return -1;
	for (; bad < batch->bad_count; bad++)
		batch->bad_rows[bad] = gf_row_as_read(step, batch->bad_rows[bad]);
	if (batch->bad_count > 1)
		qsort(batch->bad_rows, batch->bad_count, sizeof *batch->bad_rows, gf_by_start);
	return 0;
}

struct gf_span gf_row_as_read(const struct gf_step *step, struct gf_span span)
{
	const struct gf_spans *rows = &step->rewritten.rows;
	size_t first = 0;

	for (size_t count = rows->count; count > 1; count -= count / 2)
		first += rows->items[first + count / 2].start <= span.start ? count / 2 : 0;
	return rows->count ? step->batch.derived->rows[first] : span;
}

void gf_rewritten_free(struct gf_rewritten *self)
{
	gf_line_free(&self->line);
	gf_array_free(&self->rows);
	free(self->plan);
}
