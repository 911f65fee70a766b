/* The end of a full join: the table's rows that nothing matched, laid out as the input's rows are. */
#include "row/key.h"
#include "tools/query/querier.h"

struct unmatched {
	struct gf_querier *querier;
	struct gf_line line;
	struct gf_unpacked row;
	struct gf_entry entry;
	uint32_t width;
	uint32_t key_indexes[GF_MAX_KEY_COLUMNS];
};

/* Input with no row is just wide enough for its key, and named columns then stand in the order given. */
static void find_key_columns(struct unmatched *job)
{
	const struct gf_querier *querier = job->querier;
	const struct gf_plan *plan = &querier->run.plan;
	bool by_order = querier->run.reader.schema.width == 0 && querier->run.reader.input.in_use[0]->has_names;

	job->width = querier->run.reader.schema.width;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		job->key_indexes[i] = by_order ? i : plan->columns[i].index;
		if (job->key_indexes[i] != GF_WHOLE_ROW && job->key_indexes[i] >= job->width)
			job->width = job->key_indexes[i] + 1;
	}
}

static uint32_t stored_key_index(const struct unmatched *job, uint32_t key)
{
	return gf_column_at(&job->querier->table.shape.keys, key)->index;
}

static int print_key(struct unmatched *job, uint32_t key, struct gf_error *err)
{
	const struct gf_querier *querier = job->querier;
	uint32_t index = stored_key_index(job, key);

	/* One column of the input holds what was a whole row. */
	if (index == GF_WHOLE_ROW && job->key_indexes[key] != GF_WHOLE_ROW &&
	    !gf_is_binary(&querier->table.spec.schema))
		return gf_line_text(&job->line, job->entry.key, err);
	return gf_print_column(querier, &job->line, &job->entry, &job->row, index, err);
}

static int print_text_columns(struct unmatched *job, struct gf_error *err)
{
	uint32_t keys = job->querier->run.plan.key_count;

	for (uint32_t index = 0; index < job->width; index++) {
		uint32_t key = 0;

		while (key < keys && job->key_indexes[key] != index)
			key++;
		if (key < keys ? print_key(job, key, err) : gf_print_fill(job->querier, &job->line, 0, err))
			return -1;
	}
	return 0;
}

/* The bits of a stored number in the type of the input's column. Returns false if that type cannot hold it. */
static bool convert_number(
    const struct gf_column *from, const uint8_t *field, const struct gf_column *to, uint64_t *bits)
{
	unsigned unused = 64 - to->size * 8;

	*bits = gf_load_number(from, field);
	if (from->type == GF_FLOAT || to->type == GF_FLOAT)
		return from->type == to->type && from->size == to->size;
	if (from->type != to->type && *bits >> 63)
		return false;
	return *bits ==
	    (to->type == GF_SIGNED ? (uint64_t)((int64_t)(*bits << unused) >> unused)
	                           : *bits << unused >> unused);
}

static int put_binary_key(struct unmatched *job, uint32_t key, uint8_t *record, struct gf_error *err)
{
	const struct gf_table_shape *shape = &job->querier->table.shape;
	const struct gf_column *to = &job->querier->run.plan.columns[key];
	struct gf_column from = {.size = shape->stored.record_size, .type = GF_BYTES};
	uint64_t bits;

	if (stored_key_index(job, key) != GF_WHOLE_ROW)
		from = *gf_layout_column(&shape->stored, gf_stored_place(shape, stored_key_index(job, key)));
	const uint8_t *field = job->row.text.data + from.offset;

	while (from.type == GF_BYTES && from.size && field[from.size - 1] == 0)
		from.size--;
	if (from.type == GF_BYTES ? from.size > to->size : !convert_number(&from, field, to, &bits))
		return gf_fail(
		    err, "a key does not fit column %u of the input; give both the same type", to->index + 1);
	if (from.type != GF_BYTES && to->big_endian)
		bits = gf_swap64(bits) >> (64 - to->size * 8);
	memcpy(record + to->offset, from.type == GF_BYTES ? field : (uint8_t *)&bits,
	    from.type == GF_BYTES ? from.size : to->size);
	return 0;
}

static int print_binary_columns(struct unmatched *job, struct gf_error *err)
{
	const struct gf_plan *plan = &job->querier->run.plan;
	size_t start = job->line.out.size;

	if (gf_print_fill(job->querier, &job->line, plan->width, err))
		return -1;
	for (uint32_t key = 0; key < plan->key_count; key++)
		if (put_binary_key(job, key, job->line.out.data + start, err))
			return -1;
	return 0;
}

static int print_row(struct unmatched *job, const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_querier *querier = job->querier;
	struct gf_run *run = &querier->run;

	if (gf_unpack(&querier->table, stored, &job->row, err))
		return -1;
	int failed = job->key_indexes[0] == GF_WHOLE_ROW ? print_key(job, 0, err)
	    : job->line.to.format == GF_BINARY           ? print_binary_columns(job, err)
	                                                 : print_text_columns(job, err);

	run->job->stats.rows_out++;
	if (failed || gf_print_joined(querier, &job->line, &job->entry, stored, &job->row, err))
		return gf_blame(querier->table.blocks.name, err);
	if (gf_line_finish(&job->line, run->reader.schema.line_end, err))
		return -1;
	return job->line.out.size > GF_OUTPUT_STEP ? gf_output_put(&run->output, &job->line.out, err) : 0;
}

static int print_all(struct unmatched *job, struct gf_error *err)
{
	struct gf_table *table = &job->querier->table;
	struct gf_stored_row stored;

	for (uint64_t offset = table->index.entries_start; offset < table->index.entries_end;
	     offset = job->entry.next) {
		bool matched = job->querier->matched[offset / 16] >> offset / 2 % 8 & 1;

		if (gf_read_entry(table, offset, &job->entry, err))
			return -1;
		while (job->entry.rows_left)
			if (gf_read_row(table, &job->entry, &stored, err) ||
			    (!matched && print_row(job, &stored, err)))
				return -1;
	}
	return gf_output_put(&job->querier->run.output, &job->line.out, err);
}

int gf_print_unmatched(struct gf_querier *querier, struct gf_error *err)
{
	struct unmatched job = {.querier = querier, .line.to = querier->run.to};

	if (querier->table.spec.schema.width == 0)
		return 0;
	find_key_columns(&job);
	int failed = print_all(&job, err);

	gf_line_free(&job.line);
	gf_unpacked_free(&job.row);
	return failed;
}
