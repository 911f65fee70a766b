/* Streams the input against the table. */
#include "base/bulk.h"
#include "base/prefetch.h"
#include "op/querier.h"

/* A chunk's output is written early past this size. */
enum { LARGEST_OUTPUT = 16 << 20 };

struct joiner {
	struct gf_unpacked unpacked;
	struct gf_buffer spans, rows;
};

static int ids_to_entries(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	for (uint32_t i = 0; i < step->batch.count; i++) {
		struct gf_text id = gf_step_key(step, i);

		/* A key has 8 bytes just when it is a whole number from 0 up. */
		if (gf_entry_of_id(&querier->table, id.size == 8 ? gf_load64(id.bytes) : UINT64_MAX,
		        &step->batch.values[i], err))
			return -1;
	}
	return 0;
}

static void mark_matches(const struct gf_querier *querier, const struct gf_batch *batch)
{
	for (uint32_t i = 0; i < batch->count; i++) {
		uint8_t *byte = &querier->matched[batch->values[i] / 16],
		        bit = (uint8_t)(1 << batch->values[i] / 2 % 8);

		if (!(__atomic_load_n(byte, __ATOMIC_RELAXED) & bit))
			__atomic_fetch_or(byte, bit, __ATOMIC_RELAXED);
	}
}

/* The values are the stored row without its key. In text, the head ends in a delimiter and the tail starts with
 * one. */
static inline uint8_t *copy_values(uint8_t *out, const struct gf_stored_row *stored, struct gf_dialect dialect)
{
	if (stored->head.size && dialect.format == GF_BINARY) {
		out = gf_copy_stored(out, stored->head);
	} else if (stored->head.size) {
		*out = dialect.delimiter;
		out = gf_copy_stored(out + 1, stored->head) - 1;
	}
	return gf_copy_stored(out, stored->tail);
}

/* gf_print_joined, with the values converted as one row and not field by field. */
static int convert_values(const struct gf_table *table, struct gf_step *step,
    const struct gf_stored_row *stored, struct gf_error *err)
{
	size_t size = stored->head.size + stored->tail.size;
	uint8_t *values = gf_buffer_array(&((struct joiner *)step->own)->unpacked.text, size + 1, 1, err);

	if (!values)
		return -1;
	copy_values(values, stored, table->shape.stored.dialect);
	return size ? gf_line_row(&step->line, &table->shape.stored, values + 1, (uint32_t)size - 1, err) : 0;
}

static int print_replacement(const struct gf_querier *querier, struct gf_step *step,
    const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	const struct gf_line *fill = &querier->fill;
	const struct gf_table *table = &querier->table;

	if (entry && !querier->options->fields && table->spec.mode != GF_COMPACTING &&
	    table->shape.values_around_key && !gf_is_binary(&table->shape.stored))
		return convert_values(table, step, stored, err);
	if (entry)
		return gf_print_joined(
		    querier, &step->line, entry, stored, &((struct joiner *)step->own)->unpacked, err);
	return fill->started || fill->out.size ? gf_line_raw(&step->line, fill->out.data, fill->out.size, err)
	                                       : 0;
}

/* --replace, when the rest of the row has to be converted. */
static int convert_around_key(const struct gf_querier *querier, struct gf_step *step, uint32_t row,
    const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	const struct gf_schema *schema = &querier->run.reader.schema;
	const uint8_t *bytes = gf_step_row(step, row);
	uint32_t key = querier->run.plan.columns[0].index, count;
	const struct gf_span *fields = gf_list_fields(
	    schema, bytes, step->batch.rows[row].size, &((struct joiner *)step->own)->spans, &count, err);

	if (key == GF_WHOLE_ROW)
		return print_replacement(querier, step, entry, stored, err);
	for (uint32_t i = 0; fields && i < count; i++)
		if (i == key ? print_replacement(querier, step, entry, stored, err)
		             : gf_line_field(&step->line, schema, i, bytes, fields[i], err))
			return -1;
	return fields ? 0 : -1;
}

/* Prints one row of output, without its line end. `entry` is NULL for a row without a match. */
static int print_pair(const struct gf_querier *querier, struct gf_step *step, uint32_t row,
    const struct gf_entry *entry, const struct gf_stored_row *stored, struct gf_error *err)
{
	struct gf_span whole = step->batch.rows[row];
	const uint8_t *data = step->chunk->data;

	if (!querier->options->replace)
		return gf_step_print_row(step, row, err) ? -1
		                                         : print_replacement(querier, step, entry, stored, err);
	if (!gf_dialect_passes(querier->run.plan.dialect, step->line.to))
		return convert_around_key(querier, step, row, entry, stored, err);
	struct gf_span key = *gf_step_fields(step, row);
	uint32_t after = key.start + key.size;

	return gf_buffer_append(&step->line.out, data + whole.start, key.start - whole.start, err) ||
	        print_replacement(querier, step, entry, stored, err) ||
	        gf_buffer_append(&step->line.out, data + after, whole.start + whole.size - after, err)
	    ? -1
	    : 0;
}

static int end_row(struct gf_step *step, uint32_t row, struct gf_error *err)
{
	step->rows_out++;
	if (gf_line_finish(&step->line, gf_step_line_end(step, row), err))
		return -1;
	return step->line.out.size > LARGEST_OUTPUT ? gf_step_flush(step, err) : 0;
}

static int print_matches(struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (gf_read_entry(&querier->table, step->batch.values[row], &entry, err))
		return -1;
	while (entry.rows_left) {
		if (gf_read_row(&querier->table, &entry, &stored, err))
			return -1;
		if (print_pair(querier, step, row, &entry, &stored, err))
			return gf_blame_row(step, row);
		if (end_row(step, row, err))
			return -1;
	}
	return 0;
}

static int print_miss(
    const struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	return print_pair(querier, step, row, NULL, NULL, err) ? gf_blame_row(step, row)
	                                                       : end_row(step, row, err);
}

/* print_matches, for when nothing has to be taken apart. */
static inline int copy_matches(struct gf_table *table, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_buffer *buffer = &step->line.out;
	struct gf_dialect dialect = step->line.to;
	struct gf_span span = step->batch.rows[row];
	const uint8_t *bytes = step->chunk->data + span.start;
	uint32_t end_size = gf_size_as_read(step->chunk, span, dialect.format == GF_BINARY) - span.size;
	struct gf_stored_row stored;
	struct gf_entry entry;

	if (gf_read_entry(table, step->batch.values[row], &entry, err))
		return -1;
	step->rows_out += entry.rows_left;
	do {
		if ((GF_UNLIKELY(buffer->size > LARGEST_OUTPUT) && gf_step_flush(step, err)) ||
		    gf_read_row(table, &entry, &stored, err) ||
		    gf_buffer_reserve(buffer, span.size + stored.head.size + stored.tail.size + 2, err))
			return -1;
		uint8_t *out = copy_values(
		    gf_copy_loosely(buffer->data + buffer->size, bytes, span.size), &stored, dialect);

		memcpy(out, bytes + span.size, 2);
		buffer->size = (size_t)(out + end_size - buffer->data);
	} while (entry.rows_left);
	return 0;
}

/* print_matches, for the ID of a compacting table after a row of text or in place of its key. */
static inline int copy_with_id(
    struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct gf_buffer *buffer = &step->line.out;
	struct gf_span span = step->batch.rows[row], gap = {span.start + span.size, 0};
	uint32_t size = gf_size_as_read(step->chunk, span, false);
	const uint8_t *data = step->chunk->data;
	struct gf_entry entry;

	if (gf_read_entry(&querier->table, step->batch.values[row], &entry, err) ||
	    gf_buffer_reserve(buffer, size + 21, err))
		return -1;
	gap = querier->options->replace ? *gf_step_fields(step, row) : gap;
	uint8_t *out = gf_copy_loosely(buffer->data + buffer->size, data + span.start, gap.start - span.start);

	*out = step->line.to.delimiter;
	out = gf_put_decimal(out + !querier->options->replace, entry.id);
	out = gf_copy_loosely(out, data + gap.start + gap.size, span.start + size - gap.start - gap.size);
	buffer->size = (size_t)(out - buffer->data);
	step->rows_out++;
	return 0;
}

enum method { TAKE_APART, COPY_VALUES, COPY_WITH_ID };

static enum method choose_method(const struct gf_querier *querier)
{
	const struct gf_table *table = &querier->table;
	struct gf_dialect to = querier->run.to;

	if (querier->options->fields || querier->options->decode ||
	    !gf_dialect_passes(querier->run.plan.dialect, to))
		return TAKE_APART;
	if (table->spec.mode == GF_COMPACTING)
		return to.format == GF_BINARY || gf_is_digit(to.delimiter) ? TAKE_APART : COPY_WITH_ID;
	return table->shape.values_around_key && gf_dialect_passes(table->shape.stored.dialect, to)
	    ? COPY_VALUES
	    : TAKE_APART;
}

/* Listing the rows to print first keeps hits and misses from being a branch that cannot be predicted. */
static uint32_t list_printed_rows(const struct gf_batch *batch, bool keeps_misses, uint32_t *rows)
{
	const uint64_t *entries = batch->values;
	uint32_t count = 0;

	for (uint32_t i = 0, total = batch->count; i < total; i++) {
		rows[count] = i;
		count += (entries[i] != 0) | keeps_misses;
	}
	return count;
}

GF_HD int print_joined_row(
    struct gf_querier *querier, struct gf_step *step, uint32_t row, enum method method, struct gf_error *err)
{
	if (!step->batch.values[row])
		return print_miss(querier, step, row, err);
	if (method == COPY_VALUES)
		return copy_matches(&querier->table, step, row, err);
	return method == COPY_WITH_ID ? copy_with_id(querier, step, row, err)
	                              : print_matches(querier, step, row, err);
}

static int print_joined_rows(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	struct joiner *own = step->own;
	const uint64_t *entries = step->batch.values;
	const uint8_t *file = querier->table.index.file;
	uint32_t *rows = gf_buffer_array(&own->rows, (size_t)step->batch.count + 1, sizeof *rows, err);
	uint32_t count = rows ? list_printed_rows(&step->batch, querier->options->join != GF_INNER, rows) : 0;
	enum method method = choose_method(querier);

	for (uint32_t i = 0; i < count; i++) {
		if (i + GF_LEAD < count) {
			__builtin_prefetch(file + entries[rows[i + GF_LEAD]]);
			__builtin_prefetch(file + entries[rows[i + GF_LEAD]] + GF_ENTRY_REACH);
		}
		if (print_joined_row(querier, step, rows[i], method, err))
			return -1;
	}
	return rows ? 0 : -1;
}

static int print_counts(struct gf_querier *querier, struct gf_step *step, struct gf_error *err)
{
	for (uint32_t row = 0; row < step->batch.count; row++) {
		struct gf_entry entry = {0};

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

static int answer(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_querier *querier = context;
	enum gf_join join = querier->options->join;

	if (querier->options->decode && ids_to_entries(querier, step, err))
		return -1;
	if (join == GF_SEMI || join == GF_ANTI)
		return gf_step_print_filtered(step, join == GF_ANTI, err);
	if (join == GF_FULL)
		mark_matches(querier, &step->batch);
	return join == GF_COUNT ? print_counts(querier, step, err) : print_joined_rows(querier, step, err);
}

static int check_for_spaces(void *context, struct gf_step *step, struct gf_error *err)
{
	return gf_check_for_spaces(context, step, err);
}

static void close_joiner(void *context, void *state)
{
	struct joiner *own = state;

	(void)context;
	gf_unpacked_free(&own->unpacked);
	gf_buffer_free(&own->spans);
	gf_buffer_free(&own->rows);
}

static int start_output(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	const struct gf_query_job *options = querier->options;
	struct gf_header header = {.line.to = run->to};
	bool prints = gf_run_prints_header(run, &run->reader.schema), adds = options->join <= GF_FULL;
	bool whole_row_replaced =
	    options->replace && run->plan.columns[0].index == GF_WHOLE_ROW && run->reader.schema.width > 1;
	bool failed = (prints && !whole_row_replaced && gf_header_columns(&header, &run->reader.schema, err)) ||
	    (adds &&
	        gf_describe_joined(
	            querier, prints && (!options->replace || whole_row_replaced) ? &header : NULL, err)) ||
	    (prints && options->join == GF_COUNT && gf_header_name(&header, options->prefix, "count", err)) ||
	    (prints && gf_run_put_header(run, &header, run->reader.schema.line_end, err));

	gf_header_free(&header);
	return failed ? -1 : 0;
}

int gf_join_input(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	struct gf_pass pass = {.run = &querier->run,
	    .task = gf_probe_task(&querier->table, &querier->run.plan),
	    .context = querier,
	    .own_size = sizeof(struct joiner),
	    .work = answer,
	    .commit = options->decode ? NULL : check_for_spaces,
	    .close = close_joiner};

	pass.task.kind = options->decode ? GF_TASK_KEYS : GF_TASK_PROBE;
	pass.task.wants_fields = options->replace;
	if (options->fill && querier->run.to.format == GF_BINARY)
		return gf_fail_usage(
		    err, "--fill does not apply to binary output, which is filled with zero bytes");
	if (options->join == GF_FULL &&
	    !(querier->matched = gf_bulk_alloc(querier->table.index.entries_end / 16 + 1, 1, err)))
		return -1;
	if (start_output(querier, err) || gf_pass_run(&pass, err))
		return -1;
	return options->join == GF_FULL ? gf_print_unmatched(querier, err) : 0;
}
