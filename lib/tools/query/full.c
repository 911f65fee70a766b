/* The end of a full join: the table's rows that nothing matched, laid out as the input's rows are. */
#include "tools/query/querier.h"

enum { WRITE_SIZE = 256 << 10 };

struct unmatched {
	struct gf_querier *querier;
	struct gf_line line;
	struct gf_unpacked row;
	struct gf_entry entry;
	struct gf_column columns[GF_MAX_KEY_COLUMNS]; /* of the input, that hold the key */
};

/* In input with no row, named columns stand in the order given. */
static void find_key_columns(struct unmatched *job)
{
	const struct gf_run *run = &job->querier->run;
	bool by_order = run->reader.schema.width == 0 && run->reader.input.in_use[0]->has_names;

	for (uint32_t i = 0; i < run->plan.key_count; i++) {
		job->columns[i] = run->plan.columns[i];
		job->columns[i].index = by_order ? i : job->columns[i].index;
	}
}

static int print_key(struct unmatched *job, struct gf_error *err)
{
	const struct gf_querier *querier = job->querier;
	const struct gf_table_shape *shape = &querier->table.shape;
	uint32_t count = querier->run.plan.key_count;
	struct gf_cell keys[GF_MAX_KEY_COLUMNS];

	if (job->columns[0].index == GF_WHOLE_ROW)
		return gf_line_cell(&job->line, gf_stored_cell(shape, &job->row, GF_WHOLE_ROW), err);
	for (uint32_t i = 0; i < count; i++)
		keys[i] = gf_key_cell(shape, &job->entry, &job->row, i);
	return gf_line_keys(
	    &job->line, &querier->run.reader.schema, job->columns, keys, count, querier->options->fill, err);
}

static int print_row(struct unmatched *job, const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_querier *querier = job->querier;
	struct gf_run *run = &querier->run;

	if (gf_unpack(&querier->table.shape, stored, &job->row, err))
		return -1;
	run->job->stats.rows_out++;
	if (print_key(job, err) || gf_print_joined(querier, &job->line, &job->entry, stored, &job->row, err))
		return gf_blame(err, "%s", querier->table.blocks.name);
	if (gf_line_finish(&job->line, run->reader.schema.line_end, err))
		return -1;
	return job->line.out.size > WRITE_SIZE ? gf_output_put(&run->output, &job->line.out, err) : 0;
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
	struct unmatched job = {.querier = querier, .line = gf_run_line(&querier->run)};

	if (querier->table.spec.schema.width == 0)
		return 0;
	find_key_columns(&job);
	int failed = print_all(&job, err);

	gf_line_free(&job.line);
	gf_unpacked_free(&job.row);
	return failed;
}
