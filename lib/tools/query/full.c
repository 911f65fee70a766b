/* The end of a full join or a diff: the table's rows that nothing matched. */
#include "table/stretches.h"
#include "tools/query/querier.h"

/* What a stretch prints is written early past this size. */
enum { LARGEST_OUTPUT = 2 << 20 };

static int print_key(const struct gf_querier *querier, struct gf_line *line, const struct gf_entry *entry,
    const struct gf_unpacked *row, struct gf_error *err)
{
	const struct gf_run *run = &querier->run;
	const struct gf_table_shape *shape = &querier->table.shape;
	/* In input with no row, named columns stand in the order given. */
	bool by_order = run->reader.schema.width == 0 && run->reader.input.in_use[0]->has_names;
	struct gf_column columns[GF_MAX_KEY_COLUMNS];
	struct gf_cell keys[GF_MAX_KEY_COLUMNS];

	if (run->plan.columns[0].index == GF_WHOLE_ROW && !by_order)
		return gf_line_cell(line, gf_stored_cell(shape, row, GF_WHOLE_ROW), err);
	for (uint32_t i = 0; i < run->plan.key_count; i++) {
		columns[i] = run->plan.columns[i];
		columns[i].index = by_order ? i : columns[i].index;
		keys[i] = gf_key_cell(shape, entry, row, i);
	}
	return gf_line_keys(
	    line, &run->reader.schema, columns, keys, run->plan.key_count, querier->options->fill, err);
}

int gf_print_outer_row(struct gf_querier *querier, struct gf_line *line, const struct gf_entry *entry,
    const struct gf_stored_row *stored, struct gf_row_scratch *scratch, struct gf_error *err)
{
	struct gf_unpacked *row = &scratch->comparer.stored;

	if (gf_unpack(&querier->table.shape, stored, row, err) || print_key(querier, line, entry, row, err))
		return -1;
	return gf_print_joined(querier, line, entry, stored, row, err);
}

struct unmatched {
	struct gf_querier *querier;
	gf_unmatched_printer *print;
	struct gf_reorder *reorder;
	const struct gf_partitioned *parts;
	const uint64_t *starts; /* of the stretches, and then the end of the last */
	uint64_t *failed_at;
};

struct local {
	struct gf_row_scratch scratch;
	struct gf_answers answers;
};

/* `number` counts the entries of the stretch. */
static int print_row(const struct unmatched *job, struct gf_page *page, const struct gf_entry *entry,
    uint64_t number, const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_run *run = &job->querier->run;
	struct gf_buffer *out = &page->line.out;
	struct local *local = (struct local *)page->local;
	uint64_t origin = job->reorder ? GF_AFTER_INPUT + job->parts->origins[number] : 0;
	bool failed = job->print(job->querier, &page->line, entry, stored, &local->scratch, err);

	if (failed || gf_line_finish(&page->line, run->reader.schema.line_end, err)) {
		if (origin)
			*job->failed_at = origin;
		return failed ? gf_blame(err, "%s", job->querier->table.blocks.name) : -1;
	}
	page->rows++;
	if (!job->reorder)
		return out->size > LARGEST_OUTPUT ? gf_write_early(run, &page->line, page->ticket, err) : 0;
	return gf_note_answer(&local->answers, origin, out, err);
}

static int print_stretch(void *context, struct gf_page *page, struct gf_error *err)
{
	const struct unmatched *job = context;
	struct gf_table *table = &job->querier->table;
	struct gf_entry entry = {.next = job->starts[page->ticket->number]};
	uint64_t end = job->starts[page->ticket->number + 1];
	struct gf_stored_row stored;

	for (uint64_t number = 0; entry.next < end; number++) {
		uint8_t bit, *byte = gf_match_mark(job->querier, entry.next, &bit);

		if (gf_read_entry(table, entry.next, &entry, err))
			return -1;
		while (entry.rows_left)
			if (gf_read_row(table, &entry, &stored, err) ||
			    (!(*byte & bit) && print_row(job, page, &entry, number, &stored, err)))
				return -1;
	}
	if (entry.next > end)
		return gf_blocks_damaged(&table->blocks, err);
	struct local *local = (struct local *)page->local;
	struct gf_answers *answers = &local->answers;

	if (!job->reorder)
		return 0;
	return gf_write_answers(answers, &page->line.out, err) ? -1
	                                                       : gf_reorder_take(job->reorder, answers, err);
}

static void close_page(struct gf_page *page)
{
	struct local *local = (struct local *)page->local;

	gf_comparer_free(&local->scratch.comparer);
	gf_line_free(&local->scratch.line);
	gf_answers_free(&local->answers);
}

int gf_print_unmatched(struct gf_querier *querier, gf_unmatched_printer *print, struct gf_reorder *reorder,
    const struct gf_partitioned *parts, uint64_t *failed_at, struct gf_error *err)
{
	struct gf_table *table = &querier->table;
	/* A partition is one stretch, since its origins go by the number of the entry. */
	uint64_t whole[] = {table->index.entries_start, table->index.entries_end}, *starts = NULL;
	size_t count = 1;

	if (table->counts.keys == 0)
		return 0;
	if (!reorder && !(starts = gf_find_stretches(table, &count, err)))
		return -1;
	struct unmatched job = {querier, print, reorder, parts, reorder ? whole : starts, failed_at};
	int failed = gf_print_pages((struct gf_pages){&querier->run, &job, sizeof(struct local), count,
	                                .print = print_stretch, .close = close_page},
	    err);

	free(starts);
	return failed;
}
