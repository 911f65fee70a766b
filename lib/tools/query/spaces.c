/* Points out keys that miss only because of spaces around them, since nothing else would show it. */
#include <inttypes.h>
#include <stdio.h>

#include "row/key.h"
#include "tools/query/querier.h"

enum { ROWS_CHECKED = 1000 };

/* The first of a row's key fields that trimming changes. */
static struct gf_span padded_field(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields)
{
	for (uint32_t i = 0; i + 1 < plan->key_count; i++) {
		const struct gf_column *column = &plan->columns[i];
		uint32_t quoted = gf_field_is_quoted(plan, column, data, fields[i]);
		const uint8_t *text = data + fields[i].start + quoted;
		uint32_t size = fields[i].size - 2 * quoted;

		if (column->type == GF_STR && !column->trim && size &&
		    (gf_is_blank(text[0]) || gf_is_blank(text[size - 1])))
			return fields[i];
	}
	return fields[plan->key_count - 1];
}

static void warn(
    const struct gf_querier *querier, const struct gf_step *step, uint32_t row, const struct gf_span *fields)
{
	struct gf_span field = padded_field(&querier->run.plan, step->chunk->data, fields);
	uint64_t line = step->piece.first_line ? step->piece.first_line : step->pass->line;
	char message[2048];

	for (const uint8_t *at = step->chunk->data; at < gf_step_row(step, row); at++)
		line += *at == step->chunk->terminator;
	snprintf(message, sizeof message,
	    "%.1000s:%" PRIu64
	    ": the key %s misses only because of spaces around it; build the table with :trim, as in -k COLUMN:trim",
	    step->piece.name, line, gf_excerpt(step->chunk->data + field.start, field.size).text);
	querier->run.job->warn(message);
}

/*
 * Looks the first rows up again with their keys trimmed. Trimming makes no row bad, so the rows are the
 * same.
 */
static int look_again(struct gf_querier *querier, const struct gf_step *step, uint32_t count,
    const struct gf_plan *trimming, struct gf_error *err)
{
	struct gf_backend *host = querier->run.job->host;
	struct gf_task task = gf_probe_task(&querier->table, trimming);
	struct gf_span last = step->batch.rows[count - 1];
	struct gf_chunk chunk = {
	    step->chunk->data, last.start + gf_size_as_read(step->chunk, last, false), step->chunk->terminator};
	struct gf_batch again;

	task.wants_fields = true;
	struct gf_worker *worker = host->open(host, &task, err);
	int failed = worker ? worker->process(worker, &chunk, NULL, &again, err) : -1;

	for (uint32_t i = 0; !failed && i < count; i++) {
		if (again.values[i] && !step->batch.values[i]) {
			warn(querier, step, i, again.fields + (size_t)i * trimming->key_count);
			querier->rows_checked_for_spaces = ROWS_CHECKED;
			break;
		}
	}
	if (worker)
		worker->close(worker);
	return failed;
}

int gf_check_for_spaces(struct gf_querier *querier, const struct gf_step *step, struct gf_error *err)
{
	uint32_t left = (uint32_t)(ROWS_CHECKED - querier->rows_checked_for_spaces);
	uint32_t count = step->batch.count < left ? step->batch.count : left;
	bool any = false;

	if (count == 0 || querier->run.plan.dialect.format == GF_BINARY)
		return 0;
	struct gf_plan trimming = querier->run.plan;

	querier->rows_checked_for_spaces += count;
	for (uint32_t i = 0; i < trimming.key_count; i++) {
		any |= trimming.columns[i].type == GF_STR && !trimming.columns[i].trim;
		trimming.columns[i].trim = true;
	}
	return any ? look_again(querier, step, count, &trimming, err) : 0;
}
