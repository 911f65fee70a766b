/* Streams the input against the table. */
#include "base/prefetch.h"
#include "tools/query/querier.h"

/* A chunk's output is written early past this size. */
enum { LARGEST_OUTPUT = 16 << 20 };
/* The same in a partition, where it is spilled as one item, of which the merge holds several. */
enum { LARGEST_ANSWER = 1 << 20 };
/* Times the size of the table. */
enum { LARGE_INPUT = 4 };
/* Of a table, that are read before the printer gets them. */
enum { ROWS_AT_ONCE = 32 };

struct joiner {
	struct gf_unpacked unpacked;
};

static int ids_to_entries(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	for (uint32_t i = 0; i < step->batch.count; i++)
		if (gf_entry_of_id(&querier->table, gf_step_key(step, i), &step->batch.values[i], err))
			return -1;
	return 0;
}

static void mark_matches(const struct gf_querier *querier, const struct gf_batch *batch)
{
	for (uint32_t i = 0; i < batch->count; i++) {
		uint8_t bit, *byte = gf_match_mark(querier, batch->values[i], &bit);

		if (!(__atomic_load_n(byte, __ATOMIC_RELAXED) & bit))
			__atomic_fetch_or(byte, bit, __ATOMIC_RELAXED);
	}
}

/* gf_print_joined, with the values converted as one row and not field by field. */
static int convert_values(const struct gf_table *table, struct gf_step *step,
    const struct gf_stored_row *stored, struct gf_error *err)
{
	size_t size = stored->head.size + stored->tail.size;
	uint8_t *values = gf_buffer_room(&((struct joiner *)step->local)->unpacked.text, size + 1, err);

	if (!values)
		return -1;
	gf_copy_values(values, stored, 0, 1);
	return size
	    ? gf_line_row(&step->line, &table->shape.stored, (struct gf_text){values + 1, size - 1}, err)
	    : 0;
}

static int print_replacement(const struct gf_querier *querier, struct gf_step *step,
    const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	bool joins_all_values = !querier->options->fields && table->spec.mode != GF_COMPACTING;
	bool values_make_a_row = table->shape.values_around_key &&
	    gf_has_narrow_gaps(table->shape.stored.dialect) &&
	    gf_format_of(table->shape.stored.dialect)->separator_size;

	if (entry && joins_all_values && values_make_a_row)
		return convert_values(table, step, stored, err);
	if (entry)
		return gf_print_joined(
		    querier, &step->line, entry, stored, &((struct joiner *)step->local)->unpacked, err);
	return gf_line_extend(&step->line, &querier->fill, err);
}

struct match {
	const struct gf_querier *querier;
	struct gf_step *step;
	const struct gf_entry *entry;
	const struct gf_stored_row *stored;
};

static int replace_key(void *context, uint32_t place, struct gf_error *err)
{
	const struct match *match = context;

	(void)place;
	return print_replacement(match->querier, match->step, match->entry, match->stored, err);
}

/* Prints one row of output, without its line end. `entry` is NULL for a row without a match. */
static int print_pair(const struct gf_querier *querier, struct gf_step *step, uint32_t row,
    const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	if (querier->options->replace)
		return gf_step_print_replacing(
		    step, row, replace_key, &(struct match){querier, step, entry, stored}, err);
	return gf_step_print_row(step, row, err) ? -1 : print_replacement(querier, step, entry, stored, err);
}

static int write_if_large(struct gf_step *step, struct gf_error *err)
{
	size_t size = step->line.out.size;

	return GF_UNLIKELY(size > LARGEST_ANSWER) && (step->pass->source || size > LARGEST_OUTPUT)
	    ? gf_take_answers(step, err)
	    : 0;
}

static int end_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	step->rows_out++;
	if (gf_line_finish(&step->line, gf_step_line_end(step, row), err))
		return gf_blame_row(step, row);
	return write_if_large(step, err);
}

/* A copy of what the printing loop reads, which no store to the output can be taken to change. */
struct joining {
	struct gf_querier *querier;
	struct gf_step *step;
	struct gf_split_rows from;
	const uint64_t *entries;
	const uint8_t *excerpt; /* of the next match, or NULL */
	size_t excerpt_size;
	bool replaces;
};

/* Prints as many of the listed rows as the printer's loop can. Returns their number, or -1. */
static ssize_t print_list(struct gf_step *step, struct gf_row_list list, struct gf_error *err)
{
	struct gf_split_rows from = gf_step_rows(step);
	size_t count = list.count;

	if (gf_print_list(&step->pass->run->printer, &step->line, &from, &list, err))
		return list.count ? gf_blame_row(step, *list.rows) : -1;
	return (ssize_t)(count - list.count);
}

/* Prints one row of output. `entry` and `stored` are NULL for a row without a match. */
GF_HD int print_match(const struct joining *job, enum gf_loop loop, uint32_t row, const struct gf_entry *entry,
    const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_step *step = job->step;
	ssize_t printed = 0;

	if (loop == GF_LOOP_PIECES)
		printed = print_list(step, (struct gf_row_list){&(uint32_t){row}, stored, 1}, err);
	else if (entry && loop == GF_LOOP_VALUES)
		printed = gf_print_values(&step->line, &job->from, row, stored, err) ? -1 : 1;
	else if (entry && loop == GF_LOOP_SPACED_VALUES)
		printed = gf_print_spaced_values(&step->line, &job->from, row, stored, err);
	else if (entry && loop == GF_LOOP_ID)
		printed = gf_print_id(&step->line, &job->from, row, entry->id, job->replaces, err) ? -1 : 1;
	if (printed == 0)
		return print_pair(job->querier, step, row, entry, stored, err) ? gf_blame_row(step, row)
		                                                               : end_row(step, row, err);
	step->rows_out++;
	return printed < 0 ? -1 : loop == GF_LOOP_ID ? 0 : write_if_large(step, err);
}

GF_HD int print_matches(struct joining *job, enum gf_loop loop, uint32_t row, struct gf_error *err)
{
	struct gf_table *table = &job->querier->table;
	const uint8_t *excerpt = job->excerpt;
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (excerpt) {
		job->excerpt += job->excerpt_size;
		if (GF_LIKELY(
		        gf_read_excerpt(table, job->entries[row], excerpt, job->excerpt_size, &entry, &stored)))
			return print_match(job, loop, row, &entry, &stored, err);
	}
	if (gf_read_entry(table, job->entries[row], &entry, err))
		return -1;
	if (loop == GF_LOOP_ID)
		return print_match(job, loop, row, &entry, NULL, err);
	while (entry.rows_left)
		if (gf_read_row(table, &entry, &stored, err) ||
		    print_match(job, loop, row, &entry, &stored, err))
			return -1;
	return 0;
}

/* gf_read_excerpt for a basic table of text whose blocks are all trusted, with as few tests as that allows. */
GF_HD bool read_excerpt(const uint8_t *excerpt, size_t size, bool is_inside, struct gf_stored_row *stored)
{
	size_t key_end = 1 + (size_t)excerpt[0];

	return GF_LIKELY(is_inside && key_end < size &&
	    gf_get_row(excerpt + key_end, size - key_end, (struct gf_text){0}, stored));
}

/*
 * The usual case of GF_LOOP_VALUES: prints the listed rows from `first` on, as long as each has a whole entry
 * in its excerpt. The output has room. Returns the first that is left.
 */
static __attribute__((noinline)) size_t copy_from_excerpts(
    struct joining *job, const uint32_t *listed, size_t first, size_t count)
{
	const struct joining copy = *job;
	struct gf_buffer *buffer = &job->step->line.out;
	uint64_t last_safe = job->querier->table.index.entries_end - copy.excerpt_size;
	uint8_t *out = buffer->data + buffer->size, separator = job->step->line.to.delimiter;
	const uint8_t *excerpt = copy.excerpt;
	size_t i = first;

	for (struct gf_stored_row stored; i < count; i++, excerpt += copy.excerpt_size) {
		struct gf_span row = copy.from.rows[listed[i]];
		const uint8_t *end = copy.from.chunk.data + row.start + row.size;

		if (!read_excerpt(excerpt, copy.excerpt_size, copy.entries[listed[i]] <= last_safe, &stored))
			break;
		out = gf_copy_values(
		    gf_copy_loosely(out, copy.from.chunk.data + row.start, row.size), &stored, separator, 1);
		memcpy(out, end, GF_LINE_END_ROOM);
		out += gf_line_end_size(end, copy.from.chunk.terminator);
	}
	buffer->size = (size_t)(out - buffer->data);
	job->excerpt = excerpt;
	job->step->rows_out += i - first;
	return i;
}

/* The same for GF_LOOP_FIELDS and GF_LOOP_PIECES, with room as it is needed. Returns -1 on failure. */
static __attribute__((noinline)) ssize_t print_from_excerpts(
    struct joining *job, const uint32_t *listed, size_t first, size_t count, struct gf_error *err)
{
	const struct joining copy = *job;
	uint64_t last_safe = job->querier->table.index.entries_end - copy.excerpt_size;
	struct gf_stored_row stored[ROWS_AT_ONCE];

	for (ssize_t printed = ROWS_AT_ONCE; printed == ROWS_AT_ONCE; first += (size_t)printed) {
		const uint8_t *excerpt = job->excerpt;
		size_t most = gf_min(count - first, ROWS_AT_ONCE), read = 0;

		for (; read < most &&
		     read_excerpt(excerpt, copy.excerpt_size, copy.entries[listed[first + read]] <= last_safe,
		         &stored[read]);
		     read++)
			excerpt += copy.excerpt_size;
		printed = print_list(job->step, (struct gf_row_list){listed + first, stored, read}, err);
		if (printed < 0 || write_if_large(job->step, err))
			return -1;
		job->excerpt += (size_t)printed * copy.excerpt_size;
		job->step->rows_out += (size_t)printed;
	}
	return (ssize_t)first;
}

GF_HD ssize_t print_in_bulk(struct joining *job, enum gf_loop loop, const uint32_t *listed, size_t first,
    size_t count, struct gf_error *err)
{
	if (loop == GF_LOOP_PIECES)
		return print_from_excerpts(job, listed, first, count, err);
	return gf_buffer_reserve(
	           &job->step->line.out, job->from.chunk.size + (count - first) * job->excerpt_size, err)
	    ? -1
	    : (ssize_t)copy_from_excerpts(job, listed, first, count);
}

GF_HD int print_listed_rows(struct gf_querier *querier, struct gf_step *step, enum gf_loop loop,
    const uint32_t *listed, size_t count, struct gf_error *err)
{
	const struct gf_batch *batch = &step->batch;
	struct joining job = {querier, step, gf_step_rows(step), batch->values, batch->excerpts,
	    step->pass->task.excerpt_size, querier->options->replace};
	bool has_sound_excerpts = job.excerpt && gf_blocks_all_trusted(&querier->table.blocks) &&
	    querier->table.index.entries_end > job.excerpt_size;
	bool in_bulk = (loop == GF_LOOP_VALUES || loop == GF_LOOP_PIECES) && !job.from.chunk.no_line_ends &&
	    querier->options->join == GF_INNER && has_sound_excerpts && !step->pass->source;

	for (size_t i = 0; i < count; i++) {
		ssize_t next = in_bulk ? print_in_bulk(&job, loop, listed, i, count, err) : 0;

		if (next < 0)
			return -1;
		if (in_bulk && (i = (size_t)next) == count)
			break;
		GF_EACH_AHEAD (ahead, i, job.excerpt ? 0 : count) {
			__builtin_prefetch(querier->table.index.file + job.entries[listed[ahead]]);
			__builtin_prefetch(
			    querier->table.index.file + job.entries[listed[ahead]] + GF_ENTRY_REACH);
		}
		if (gf_start_answer(step, listed[i], err))
			return -1;
		if (job.entries[listed[i]] ? print_matches(&job, loop, listed[i], err)
		                           : print_match(&job, loop, listed[i], NULL, NULL, err))
			return -1;
	}
	return 0;
}

static int print_joined_rows(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	uint32_t count;
	const uint32_t *rows =
	    gf_step_list(step, querier->options->join == GF_INNER ? GF_HITS : GF_EVERY_ROW, &count, err);

	if (!rows)
		return -1;
	/* Each is compiled apart. The two that take a list are alike from here. */
	switch (querier->run.printer.loop) {
	case GF_LOOP_VALUES: return print_listed_rows(querier, step, GF_LOOP_VALUES, rows, count, err);
	case GF_LOOP_ID: return print_listed_rows(querier, step, GF_LOOP_ID, rows, count, err);
	case GF_LOOP_FIELDS:
	case GF_LOOP_PIECES: return print_listed_rows(querier, step, GF_LOOP_PIECES, rows, count, err);
	case GF_LOOP_SPACED_VALUES:
		return print_listed_rows(querier, step, GF_LOOP_SPACED_VALUES, rows, count, err);
	default: return print_listed_rows(querier, step, GF_LOOP_LINE, rows, count, err);
	}
}

static int print_counts(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	for (uint32_t row = 0; row < step->batch.count; row++) {
		struct gf_entry entry = {0};

		if (gf_start_answer(step, row, err))
			return -1;
		if (step->batch.values[row] &&
		    gf_read_entry(&querier->table, step->batch.values[row], &entry, err))
			return -1;
		if (gf_step_print_row(step, row, err))
			return gf_blame_row(step, row);
		if (gf_line_number(&step->line, entry.count, sizeof entry.count, err) ||
		    end_row(step, row, err))
			return -1;
	}
	return 0;
}

static int print_alone(struct gf_step *step, enum gf_wanted_rows wanted, struct gf_error *err)
{
	if (!step->pass->source)
		return gf_step_print(step, wanted, err);
	uint32_t count;
	const uint32_t *rows = gf_step_list(step, wanted, &count, err);

	for (uint32_t i = 0; rows && i < count; i++)
		if (gf_start_answer(step, rows[i], err) || gf_step_print_listed(step, rows + i, 1, err))
			return -1;
	return rows ? 0 : -1;
}

static int answer(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_querier *querier = context;
	enum gf_join join = querier->options->join;

	if (querier->options->decode && ids_to_entries(querier, step, err))
		return -1;
	if (join == GF_SEMI || join == GF_ANTI)
		return print_alone(step, join == GF_SEMI ? GF_HITS : GF_MISSES, err);
	if (join == GF_FULL)
		mark_matches(querier, &step->batch);
	return join == GF_COUNT ? print_counts(querier, step, err) : print_joined_rows(querier, step, err);
}

static void close_joiner(void *context, struct gf_step *step)
{
	struct joiner *local = step->local;

	(void)context;
	gf_unpacked_free(&local->unpacked);
}

/* Sets the querier's fill, and fills in the header if there is one. */
static int describe_output(void *context, struct gf_header *header, struct gf_error *err)
{
	struct gf_querier *querier = context;
	const struct gf_run *run = &querier->run;
	const struct gf_query_job *options = querier->options;
	bool replaces_row = options->replace && run->plan.columns[0].index == GF_WHOLE_ROW &&
	    !gf_is_one_column(&run->reader.schema);

	if (header && !replaces_row && gf_header_columns(header, &run->reader.schema, err))
		return -1;
	for (uint32_t i = 0;
	     options->join <= GF_FULL && i < (querier->table.spec.each ? run->plan.key_count : 1); i++)
		if (gf_describe_joined(querier, !options->replace || replaces_row ? header : NULL, err))
			return -1;
	return header && options->join == GF_COUNT
	    ? gf_header_name(header, options->prefix, gf_text_of("count"), err)
	    : 0;
}

static int start_output(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	const struct gf_schema *schema = &run->reader.schema;

	if (gf_run_choose_columns(run, schema, run->reader.where, describe_output, querier, err))
		return -1;
	if (!gf_run_prints_header(run) && describe_output(querier, NULL, err))
		return -1;
	return gf_run_put_header(run, schema, describe_output, querier, err);
}

/* Enough for most entries, if they are short and have one row each. Otherwise 0. */
static uint32_t excerpt_size_for(const struct gf_table *table)
{
	uint64_t mean = (table->index.entries_end - table->index.entries_start) / (table->counts.keys | 1);
	uint64_t size = (mean + mean / 4 + 15) / 16 * 16;

	size = size > GF_SMALLEST_EXCERPT ? size : GF_SMALLEST_EXCERPT;
	return table->spec.mode != GF_MULTIVALUE && size <= GF_LARGEST_EXCERPT ? (uint32_t)size : 0;
}

static int compile_printer(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	const struct gf_table *table = &querier->table;
	const struct gf_table_shape *shape = &table->shape;
	bool adds_all = !options->fields && !options->decode, has_ids = table->spec.mode == GF_COMPACTING;
	bool has_fixed_values = !has_ids && !table->spec.ragged && table->spec.schema.width;
	struct gf_joined_table joined = {&table->spec.schema, &shape->stored,
	    shape->whole_rows ? NULL : &shape->kept,
	    has_fixed_values ? gf_key_places(shape) : (struct gf_span){0},
	    .adds_rest = adds_all && !has_ids && shape->values_around_key, .adds_id = adds_all && has_ids,
	    .replaces = options->replace, .fill = options->fill};

	if (options->join <= GF_FULL)
		return gf_run_compile_printer(&querier->run, &joined, err);
	/* A task that makes keys would take value columns for totals. */
	return options->join == GF_COUNT || options->decode ? 0
	                                                    : gf_run_compile_printer(&querier->run, NULL, err);
}

static enum gf_wanted_rows printed_rows(enum gf_join join)
{
	return join == GF_ANTI ? GF_MISSES : join == GF_INNER || join == GF_SEMI ? GF_HITS : GF_EVERY_ROW;
}

static struct gf_printing printing_for(const struct gf_querier *querier)
{
	enum gf_join join = querier->options->join;

	if (querier->options->decode || join == GF_FULL || join == GF_COUNT)
		return (struct gf_printing){.method = GF_NO_PRINTING};
	struct gf_printing printing = gf_printing_of(&querier->run.printer, printed_rows(join), &querier->fill);

	printing.is_multivalue = querier->table.spec.mode == GF_MULTIVALUE;
	return printing;
}

/*
 * A large input will use nearly every block, and checking them from front to back is faster than as they come.
 * Damage is an error only where it is met.
 */
static void check_blocks_early(struct gf_querier *querier)
{
	const struct gf_job *job = querier->run.job;
	struct gf_table *table = &querier->table;

	if (!gf_blocks_all_trusted(&table->blocks) && job->progress.total / LARGE_INPUT > table->file_size)
		(void)!gf_table_verify(table, job->threads, &(struct gf_error){0});
}

int gf_join_input(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	struct gf_pass pass = {.run = &querier->run,
	    .task = gf_probe_task(&querier->table, NULL),
	    .context = querier,
	    .local_size = sizeof(struct joiner),
	    .runs_ahead = true,
	    .work = answer,
	    .commit = gf_vet_answers,
	    .close = close_joiner};

	pass.task.kind = options->decode ? GF_TASK_KEYS : GF_TASK_PROBE;
	pass.task.excerpt_size = options->join <= GF_FULL ? excerpt_size_for(&querier->table) : 0;
	if (gf_check_fill(querier->run.to, options->fill, err))
		return -1;
	if (start_output(querier, err))
		return -1;
	check_blocks_early(querier);
	if (querier->table.spec.each)
		return gf_join_each(querier, err);
	struct gf_probing probing = {.check = gf_check_misses,
	    .print_unmatched = options->join == GF_FULL ? gf_print_outer_row : NULL,
	    .key_plan = querier->run.plan};

	if (compile_printer(querier, err) || gf_choose_matching(querier, err))
		return -1;
	pass.task.wants_fields = options->replace || querier->run.plan.value_count;
	pass.task.printing = printing_for(querier);
	probing.pass = pass;
	return gf_match_input(querier, &probing, err);
}
