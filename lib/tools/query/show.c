/* --dump, --get and --info, which read no input. */
#include <inttypes.h>

#include "schema/plan.h"
#include "tools/query/querier.h"

struct showing {
	struct gf_querier *querier;
	struct gf_line line;
	struct gf_unpacked row;
	uint64_t rows_out;
	struct gf_ticket *ticket; /* of the stretch, in a dump */
};

/*
 * A dump is printed in stretches of about this many bytes of entries. Output is written early past the
 * limit.
 */
enum { STRETCH = 256 << 10, LARGEST_OUTPUT = 2 << 20, SAMPLES_PER_STRETCH = 16 };

struct dump {
	struct gf_querier *querier;
	uint64_t *starts; /* of the stretches, and then the end of the last */
};

/* A compacting table shows its key as --get takes it and --decode gives it: in the order of -k. */
static bool shows_key_order(const struct gf_table *table)
{
	uint32_t width = gf_count_columns(&table->shape.keys);

	return table->spec.mode == GF_COMPACTING && width > 1 && width == table->shape.stored.width;
}

static uint32_t index_of_place(const struct gf_table *table, uint32_t place)
{
	const struct gf_table_shape *shape = &table->shape;

	if (shows_key_order(table))
		return gf_column_at(&shape->keys, place)->index;
	return shape->whole_rows ? place : ((const uint32_t *)shape->kept.data)[place];
}

/* With -f, the keys are shown and only some of the values. */
static bool is_shown(const struct gf_querier *querier, uint32_t index)
{
	const struct gf_table_shape *shape = &querier->table.shape;

	return !querier->options->fields || (shape->whole_key && index < GF_ID_COLUMN) ||
	    gf_has_column(&shape->keys, index) || gf_has_column(&querier->joined, index);
}

static int print_stored_columns(
    struct showing *job, const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	const struct gf_querier *querier = job->querier;
	const struct gf_table_shape *shape = &querier->table.shape;

	if (!querier->options->fields && !shows_key_order(&querier->table) &&
	    gf_dialect_passes(shape->stored.dialect, job->line.to))
		return gf_line_raw(&job->line, NULL, 0, err) ? -1 : gf_append_row(&job->line.out, stored, err);
	if (gf_unpack(&querier->table, stored, &job->row, err))
		return -1;
	for (uint32_t place = 0; place < job->row.count && (shape->whole_rows || place < shape->stored.width);
	     place++) {
		uint32_t index = index_of_place(&querier->table, place);

		if (is_shown(querier, index) &&
		    gf_print_column(querier, &job->line, entry, &job->row, index, err))
			return gf_blame(querier->table.blocks.name, err);
	}
	return 0;
}

static int write_early(struct showing *job, struct gf_error *err)
{
	struct gf_output *output = &job->querier->run.output;

	return gf_output_pack(output, &job->line.out, err) || (job->ticket && gf_await_commit(job->ticket)) ||
	        gf_output_write(output, &job->line.out, err)
	    ? -1
	    : 0;
}

/* Prints the entry at `offset`, and moves that on to the next one. */
static int print_entry(struct showing *job, uint64_t *offset, struct gf_error *err)
{
	struct gf_querier *querier = job->querier;
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (gf_read_entry(&querier->table, *offset, &entry, err))
		return -1;
	job->rows_out += entry.rows_left;
	for (uint32_t index = GF_ID_COLUMN;
	     querier->table.spec.mode == GF_COMPACTING && index <= GF_COUNT_COLUMN; index++)
		if (is_shown(querier, index) && gf_print_column(querier, &job->line, &entry, NULL, index, err))
			return -1;
	while (entry.rows_left)
		if (gf_read_row(&querier->table, &entry, &stored, err) ||
		    print_stored_columns(job, &entry, &stored, err) ||
		    gf_line_finish(&job->line, stored.line_end, err) ||
		    (job->line.out.size > LARGEST_OUTPUT && write_early(job, err)))
			return -1;
	*offset = entry.next;
	return 0;
}

static int commit_showing(void *context, void *state, struct gf_error *err)
{
	struct showing *job = state;

	(void)context;
	job->querier->run.job->stats.rows_out += job->rows_out;
	job->rows_out = 0;
	return gf_output_write(&job->querier->run.output, &job->line.out, err);
}

static void close_showing(void *context, void *state)
{
	struct showing *job = state;

	(void)context;
	gf_line_free(&job->line);
	gf_unpacked_free(&job->row);
}

static int finish_showing(struct showing *job, bool failed, struct gf_error *err)
{
	failed = failed || gf_output_pack(&job->querier->run.output, &job->line.out, err) ||
	    commit_showing(NULL, job, err);
	close_showing(NULL, job);
	return failed ? -1 : 0;
}

static int name_dumped_columns(const struct gf_querier *querier, struct gf_header *header, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	bool compacting = table->spec.mode == GF_COMPACTING;

	if (table->shape.whole_rows && !compacting && !querier->options->fields)
		return gf_header_columns(header, &table->spec.schema, err);
	if (compacting &&
	    ((is_shown(querier, GF_ID_COLUMN) && gf_header_name(header, NULL, "id", err)) ||
	        (is_shown(querier, GF_COUNT_COLUMN) && gf_header_name(header, NULL, "count", err))))
		return -1;
	for (uint32_t place = 0; place < table->shape.stored.width; place++) {
		uint32_t index = index_of_place(table, place);

		if (is_shown(querier, index) && gf_header_column(header, NULL, &table->spec.schema, index, err))
			return -1;
	}
	return 0;
}

/*
 * Only a walk from the start tells entries apart, but the first slots point at a random sample of them. Returns
 * the number of stretches, which is at most `most`. Damaged slots only make for fewer.
 */
static size_t find_stretches(struct gf_table *table, uint64_t *starts, size_t most)
{
	const struct gf_index *index = &table->index;
	uint64_t slots = most > 1 ? gf_slot_count(index->home_buckets) : 0;
	size_t count = 0;

	for (uint64_t i = 0; i < slots && i < most * SAMPLES_PER_STRETCH; i++) {
		uint64_t place = index->slots_start + i * sizeof(uint64_t);

		if (gf_blocks_trust(&table->blocks, place, sizeof(uint64_t), &(struct gf_error){0}))
			break;
		uint64_t offset = gf_slot_offset(gf_load64(index->file + place));

		if (offset < index->entries_end && offset > starts[offset / STRETCH])
			starts[offset / STRETCH] = offset;
	}
	starts[0] = index->entries_start;
	for (size_t i = 0; i < most; i++)
		if (starts[i] >= index->entries_start)
			starts[count++] = starts[i];
	starts[count] = index->entries_end;
	return count;
}

static int print_stretch(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct dump *dump = context;
	struct gf_querier *querier = dump->querier;
	struct showing *job = state;
	uint64_t offset = dump->starts[ticket->number], end = dump->starts[ticket->number + 1];

	job->querier = querier;
	job->line.to = querier->run.to;
	job->ticket = ticket;
	while (offset < end)
		if (print_entry(job, &offset, err))
			return -1;
	if (offset > end)
		return gf_blocks_damaged(&querier->table.blocks, err);
	return gf_output_pack(&querier->run.output, &job->line.out, err);
}

static bool may_leave(void *context, void *state)
{
	(void)context;
	return ((struct showing *)state)->line.out.size < LARGEST_OUTPUT / 2;
}

static int print_entries(struct gf_querier *querier, struct gf_error *err)
{
	size_t most = querier->table.index.entries_end / STRETCH + 1;
	struct dump dump = {querier, gf_alloc(most + 1, sizeof *dump.starts, err)};
	int failed = !dump.starts ||
	    gf_pipeline_run(&(struct gf_pipeline){.context = &dump,
	                        .state_size = sizeof(struct showing),
	                        .threads = querier->run.job->threads,
	                        .count = find_stretches(&querier->table, dump.starts, most),
	                        .work = print_stretch,
	                        .commit = commit_showing,
	                        .may_leave = may_leave,
	                        .close = close_showing},
	        err);

	free(dump.starts);
	return failed ? -1 : 0;
}

int gf_dump_table(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	struct gf_header header = {.line.to = querier->run.to};
	bool failed = gf_run_prints_header(&querier->run, &table->spec.schema) &&
	    (name_dumped_columns(querier, &header, err) ||
	        gf_run_put_header(&querier->run, &header, table->spec.schema.line_end, err));

	gf_header_free(&header);
	return failed ? -1 : print_entries(querier, err);
}

/* A key from the command line is a row that ends in NUL. One of several columns is split as the table's rows
 * are. */
static int plan_for_get(
    const struct gf_table *table, const char *first_key, struct gf_plan *plan, struct gf_error *err)
{
	uint32_t width = gf_count_columns(&table->shape.keys);
	bool binary = gf_is_binary(&table->spec.schema);

	if (binary && table->shape.whole_key)
		return gf_fail(err,
		    "%s: the key is a whole binary record, which --get cannot spell; build the table with -k",
		    table->blocks.name);
	gf_plan_start_for_option(plan);
	gf_plan_add_nulls(plan, &table->spec.spelling, binary);
	plan->width = width;
	if (width > 1)
		plan->dialect = binary
		    ? (struct gf_dialect){GF_DELIMITED, strchr(first_key, '\t') ? '\t' : ',', false, true}
		    : table->spec.schema.dialect;
	for (uint32_t i = 0; i < width; i++) {
		struct gf_column column = *gf_column_at(&table->shape.keys, i);

		column.index = width > 1 ? i : GF_WHOLE_ROW;
		if (gf_plan_add(plan, column, GF_HASHED, err))
			return -1;
	}
	return 0;
}

static int find_entry(struct gf_worker *worker, const struct gf_plan *plan, const char *key, uint64_t *offset,
    struct gf_error *err)
{
	struct gf_chunk chunk = {.size = (uint32_t)strlen(key) + 1};
	uint8_t *row = worker->buffer(worker, chunk.size + GF_SLACK, err);
	struct gf_batch batch;

	if (!row)
		return -1;
	chunk.data = memcpy(row, key, chunk.size);
	if (worker->process(worker, &chunk, NULL, &batch, err))
		return -1;
	if (batch.count != 1)
		return gf_fail_usage(err,
		    "--get: %s is no key of this table, which has %u key column%s; --info shows the key",
		    gf_excerpt(key, chunk.size - 1).text, plan->width,
		    plan->width == 1 ? "" : "s, joined by its delimiter");
	*offset = batch.values[0];
	return 0;
}

int gf_get_keys(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	struct gf_backend *host = querier->run.job->host;
	struct showing job = {.querier = querier, .line.to = querier->run.to};
	struct gf_plan plan;
	struct gf_task task = gf_probe_task(&querier->table, &plan);
	struct gf_worker *worker = NULL;

	if (querier->table.spec.schema.width == 0)
		return 1;
	bool missing = false,
	     failed = plan_for_get(&querier->table, options->get_keys[0], &plan, err) ||
	    !(worker = host->open(host, &task, err));

	for (size_t i = 0; !failed && i < options->get_count; i++) {
		uint64_t offset = 0;

		failed = find_entry(worker, &plan, options->get_keys[i], &offset, err);
		missing |= offset == 0;
		failed = failed || (offset && print_entry(&job, &offset, err));
	}
	if (worker)
		worker->close(worker);
	return finish_showing(&job, failed, err) ? -1 : missing;
}

/* Control bytes would break the line apart. */
static int append_printable(struct gf_buffer *out, struct gf_text text, struct gf_error *err)
{
	for (size_t i = 0; i < text.size; i++)
		if (gf_buffer_printf(out, err, text.bytes[i] < ' ' ? "\\x%02x" : "%c", text.bytes[i]))
			return -1;
	return 0;
}

static int append_value_names(const struct gf_querier *querier, struct gf_buffer *out, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	uint32_t count = querier->other_values ? table->spec.schema.width : gf_count_columns(&querier->joined);
	struct gf_name_room room;
	bool any = false;

	for (uint32_t i = 0; i < count; i++) {
		struct gf_text name = querier->other_values ? gf_column_name(&table->spec.schema, i, &room)
		                                            : gf_joined_name(querier, i, &room);

		if (querier->other_values && gf_has_column(&table->shape.keys, i))
			continue;
		if (gf_buffer_append(out, ",", any, err) || append_printable(out, name, err))
			return -1;
		any = true;
	}
	return 0;
}

static const char *dialect_name(struct gf_dialect dialect)
{
	static const char *const names[] = {
	    [GF_LINES] = "lines", [GF_DELIMITED] = "csv", [GF_WORDS] = "whitespace", [GF_BINARY] = "binary"};

	return dialect.format == GF_DELIMITED && dialect.delimiter == '\t' ? "tsv" : names[dialect.format];
}

int gf_print_info(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	const struct gf_table_spec *spec = &table->spec;
	const char *key = spec->keys ? spec->keys : "(whole row)";
	struct showing job = {.querier = querier};
	struct gf_buffer *out = &job.line.out;
	bool failed = gf_buffer_printf(out, err,
	                  "format\t%d\nmode\t%s\nkeys\t%" PRIu64 "\nrows\t%" PRIu64 "\nslots\t%" PRIu64
	                  "\nbytes\t%" PRIu64 "\ndialect\t%s\nheader\t%s\nkey\t",
	                  GF_TABLE_VERSION, gf_mode_name(spec->mode), table->counts.keys, table->counts.rows,
	                  table->counts.home_buckets * GF_BUCKET_SLOTS, table->file_size,
	                  dialect_name(spec->schema.dialect), spec->header ? "yes" : "no") ||
	    append_printable(out, (struct gf_text){(const uint8_t *)key, strlen(key)}, err) ||
	    gf_buffer_printf(out, err, "\nvalues\t") || append_value_names(querier, out, err) ||
	    gf_buffer_printf(out, err, "\n");

	return finish_showing(&job, failed, err);
}
