/* --diff: the input's rows that the table lacks or has otherwise, and then the table's that the input lacks. */
#include "base/prefetch.h"
#include "table/matching.h"
#include "tools/query/added.h"
#include "tools/query/querier.h"

/* So many bytes of entries have their marks in one cache line. */
enum { MARKED_TOGETHER = 1024 };

struct gf_diff {
	struct gf_comparison comparison;
	struct gf_shards marks;     /* the querier's `matched` */
	struct gf_added_keys added; /* in GF_SECTION_NUMBER */
};

struct differ {
	struct gf_comparer comparer;
	struct gf_u64s lines; /* of each row's mark */
	struct gf_u32s hits;
	struct gf_added_rows misses;
	struct gf_sharded_rows sorted;
};

struct marking {
	const struct gf_querier *querier;
	const uint64_t *entries;
	uint32_t first_repeat;
};

static int mark_shard(void *context, unsigned shard, const uint32_t *rows, uint32_t count, struct gf_error *err)
{
	struct marking *job = context;
	const uint64_t *entries = job->entries;

	(void)shard, (void)err;
	for (uint32_t i = 0; i < count; i++) {
		uint8_t bit, *byte = gf_match_mark(job->querier, entries[rows[i]], &bit);

		if (GF_UNLIKELY(*byte & bit))
			job->first_repeat = (uint32_t)gf_min(job->first_repeat, rows[i]);
		*byte |= bit;
		GF_EACH_AHEAD (ahead, i, count)
			__builtin_prefetch(gf_match_mark(job->querier, entries[rows[ahead]], &bit), 1);
	}
	return 0;
}

static int sort_rows(const struct gf_diff *diff, struct gf_step *step, uint32_t count, struct gf_error *err)
{
	struct differ *local = step->local;
	const uint64_t *entries = step->batch.values;
	uint64_t *lines = gf_array_room(&local->lines, count, err);
	uint32_t *hits = gf_array_room(&local->hits, count, err),
	         *misses = gf_array_room(&local->misses.rows, count, err);
	uint32_t hit_count = 0;

	if (!lines || !hits || !misses)
		return -1;
	for (uint32_t row = 0; row < count; row++) {
		lines[row] = entries[row] / MARKED_TOGETHER;
		hits[hit_count] = misses[row - hit_count] = row;
		hit_count += entries[row] != 0;
	}
	local->misses.rows.count = count - hit_count;
	return gf_encode_added(&local->misses, step, err)
	    ? -1
	    : gf_shard_rows(&local->sorted, &diff->marks, lines, hits, hit_count, err);
}

/* Each entry and each added key sees its rows in order, so the one to blame is the first repeat whatever the
 * timing. */
static int mark_rows(struct gf_querier *querier, struct gf_step *step, uint32_t count, struct gf_error *err)
{
	struct gf_diff *diff = querier->diff;
	const struct differ *local = step->local;
	struct marking job = {querier, step->batch.values, count};

	if (sort_rows(diff, step, count, err) ||
	    gf_visit_shards(&diff->marks, &local->sorted, step->ticket, mark_shard, &job, err) ||
	    gf_section_enter(step->ticket, GF_SECTION_NUMBER) ||
	    gf_note_added(&diff->added, &local->misses, step, &job.first_repeat, err))
		return -1;
	if (job.first_repeat < count)
		return gf_fail_repeat(step, job.first_repeat, GF_CANNOT_COMPARE, err);
	gf_section_leave(step->ticket);
	return 0;
}

static int refuse_repeats(struct gf_querier *querier, struct gf_step *step, int failed, struct gf_error *err)
{
	uint32_t count = step->batch.count;

	if (!failed)
		return mark_rows(querier, step, count, err);
	struct gf_error repeat = {0};

	while (count && step->batch.rows[count - 1].start >= step->faulty_row.start)
		count--;
	if (step->fault && mark_rows(querier, step, count, &repeat) && repeat.status)
		*err = repeat;
	return -1;
}

static void forget_added(struct gf_querier *querier)
{
	gf_forget_added(&querier->diff->added);
}

/* Unless there are partitions, a repeat among the spilled keys comes before any row that has failed. */
static int match_input(struct gf_querier *querier, const struct gf_probing *probing, struct gf_error *err)
{
	struct gf_added_keys *added = &querier->diff->added;
	struct gf_error repeat = {0};

	if (gf_match_input(querier, probing, err) == 0)
		return gf_check_added(added, &querier->run, err);
	if (err->status == GF_FAILED && !gf_has_partitions(&querier->first.parts) &&
	    gf_check_added(added, &querier->run, &repeat))
		*err = repeat;
	return -1;
}

static int has_changed(struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (gf_read_entry(&querier->table, step->batch.values[row], &entry, err) ||
	    gf_read_row(&querier->table, &entry, &stored, err))
		return -1;
	return gf_rows_differ(&querier->diff->comparison, &((struct differ *)step->local)->comparer,
	    gf_step_row(step, row), &stored, err);
}

static int print_changes(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_querier *querier = context;
	const uint64_t *entries = step->batch.values;

	for (uint32_t row = 0, count = step->batch.count; row < count; row++) {
		GF_EACH_AHEAD (ahead, row, count)
			gf_prefetch_line(querier->table.index.file + entries[ahead]);
		int is_printed = entries[row] ? has_changed(querier, step, row, err) : 1;

		if (is_printed == 0)
			continue;
		if (is_printed > 0 && gf_start_answer(step, row, err))
			return -1;
		if (is_printed < 0 || gf_step_print_row(step, row, err) ||
		    gf_line_text(&step->line, gf_text_of(entries[row] ? "changed" : "added"), err) ||
		    gf_line_finish(&step->line, gf_step_line_end(step, row), err))
			return gf_blame_row(step, row);
		step->rows_out++;
	}
	return 0;
}

static int add_old_row(const struct gf_comparison *pairs, struct gf_line *line, const struct gf_comparer *row,
    struct gf_error *err)
{
	if (pairs->is_alike)
		return gf_line_cell(
		    line, gf_stored_cell(&pairs->table->shape, &row->stored, GF_WHOLE_ROW), err);
	return gf_line_keys(line, &pairs->layout, pairs->columns.items, row->cells.items,
	    (uint32_t)pairs->columns.count, NULL, err);
}

/* Only the input's schema knows which derived columns are numbers or hidden, so the row becomes one of its own.
 */
static int add_derived_row(const struct gf_comparison *pairs, struct gf_line *line,
    struct gf_row_scratch *scratch, struct gf_error *err)
{
	struct gf_line *own = &scratch->line;

	own->to = pairs->input->dialect;
	own->out.size = 0;
	own->started = false;
	return add_old_row(pairs, own, &scratch->comparer, err) || gf_buffer_reserve(&own->out, 0, err)
	    ? -1
	    : gf_line_row(line, pairs->input, (struct gf_text){own->out.data, own->out.size}, err);
}

static int print_removed(struct gf_querier *querier, struct gf_line *line, const struct gf_entry *entry,
    const struct gf_stored_row *stored, struct gf_row_scratch *scratch, struct gf_error *err)
{
	const struct gf_comparison *pairs = &querier->diff->comparison;
	struct gf_comparer *row = &scratch->comparer;

	(void)entry;
	if (gf_lay_out(pairs, row, stored, err) ||
	    (pairs->has_derived_fields ? add_derived_row(pairs, line, scratch, err)
	                               : add_old_row(pairs, line, row, err)))
		return -1;
	return gf_line_text(line, gf_text_of("removed"), err);
}

static int check_table(void *querier, struct gf_step *step, struct gf_error *err)
{
	(void)step;
	return gf_table_check_unchanged(&((struct gf_querier *)querier)->table, err);
}

static void close_differ(void *context, struct gf_step *step)
{
	struct differ *local = step->local;

	(void)context;
	gf_comparer_free(&local->comparer);
	gf_array_free(&local->lines);
	gf_array_free(&local->hits);
	gf_added_rows_free(&local->misses);
	gf_array_free(&local->sorted.rows);
}

/* Input with no row has no columns, so the table's stand for them. */
static const struct gf_schema *printed_schema(const struct gf_querier *querier)
{
	const struct gf_schema *input = &querier->run.reader.schema;

	return input->width ? input : &querier->table.spec.schema;
}

static int name_columns(void *context, struct gf_header *header, struct gf_error *err)
{
	const struct gf_querier *querier = context;

	return gf_header_columns(header, printed_schema(querier), err)
	    ? -1
	    : gf_header_name(header, querier->options->prefix, gf_text_of("change"), err);
}

static int start_output(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	const struct gf_schema *schema = printed_schema(querier);

	if (gf_run_choose_dialect(run, schema->dialect, err))
		return -1;
	if (!gf_writes_text(run->to))
		return gf_fail_usage(
		    err, "--diff adds a word to each row, which binary records cannot hold; add --to=tsv");
	return gf_run_choose_columns(run, schema, run->reader.where, name_columns, querier, err)
	    ? -1
	    : gf_run_put_header(run, schema, name_columns, querier, err);
}

/* A saved table has its key, so a -k that names other columns of it would pair rows that are not the same. */
static int check_key_names(const struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_table *table =
	    gf_table_is_saved(&querier->table) ? &querier->table : &querier->first.saved;
	const struct gf_schema *old = &table->spec.schema, *input = &querier->run.reader.schema;
	const struct gf_plan *plan = &querier->run.plan;
	struct gf_name_room room;

	for (uint32_t i = 0, index; old->has_names && input->has_names && i < plan->key_count; i++)
		if (gf_find_name(old, gf_column_name(input, plan->columns[i].index, &room), &index) == 1 &&
		    index != table->shape.keys.items[i].index)
			return gf_fail_usage(err,
			    "%s: the key of this table is %s; give that to -k, or build it with another",
			    table->blocks.name, table->spec.keys);
	return 0;
}

int gf_diff_input(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	struct gf_diff diff = {.added.spilled.memory = run->job->memory};
	struct gf_probing probing = {.pass = {.run = run,
	                                 .task = gf_probe_task(&querier->table, NULL),
	                                 .local_size = sizeof(struct differ),
	                                 .runs_ahead = true,
	                                 .work = print_changes,
	                                 .commit = check_table,
	                                 .close = close_differ},
	    refuse_repeats,
	    print_removed,
	    forget_added,
	    run->plan};

	probing.pass.task.wants_fields = true;
	gf_shards_init(&diff.marks, run->job->threads, GF_SECTION_KEYS);
	querier->diff = &diff;
	bool failed = check_key_names(querier, err) ||
	    gf_comparison_make(&diff.comparison, &querier->table, &run->reader.schema, &run->plan,
	        &querier->field_refs, run->reader.where, err) ||
	    start_output(querier, err) || match_input(querier, &probing, err);

	querier->diff = NULL;
	gf_comparison_free(&diff.comparison);
	gf_added_keys_free(&diff.added);
	return failed ? -1 : 0;
}
