/* Points out keys that miss only because of spaces around them or a final .0, since nothing else would show it.
 */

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

#define BY_SPACES "of spaces around it; build the table with :trim, as in -k COLUMN:trim"
#define BY_POINT_ZERO "it ends in .0; build the table with :num, as in -k COLUMN:num"

static void warn(
    struct gf_querier *querier, struct gf_step *step, uint32_t row, struct gf_text key, const char *cause)
{
	struct gf_error warning = {0};

	gf_fail(&warning, "the key %s misses only because %s", gf_excerpt(key.bytes, key.size).text, cause);
	querier->rows_checked_for_spaces = ROWS_CHECKED;
	if (gf_locate_row(step, row, &warning) == 0)
		querier->run.job->warn(gf_message(&warning).text);
}

/* As a whole number does once pandas or a spreadsheet has made a float of it. */
static bool ends_in_point_zero(const uint8_t *text, size_t size)
{
	return size > 2 && gf_is_digit(text[size - 3]) && memcmp(text + size - 2, ".0", 2) == 0;
}

/* Returns 1 with a field that has one if the row's key is in the table without its .0s, 0 if not, or -1. */
static int matches_as_whole(struct gf_querier *querier, const uint8_t *data, const struct gf_span *fields,
    struct gf_span *field, struct gf_error *err)
{
	const struct gf_plan *plan = &querier->run.plan;
	struct gf_span cut[GF_MAX_KEY_COLUMNS];
	struct gf_buffer key = {0};
	size_t bound = 0;
	uint64_t entry = 0;
	uint32_t size;

	field->size = 0;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		struct gf_span inner = cut[i] = fields[i];

		bound += gf_key_bound(gf_grown_size(&plan->columns[i], inner.size));
		if (plan->columns[i].type == GF_STR && gf_key_in_field(plan, &plan->columns[i], data, &inner) &&
		    ends_in_point_zero(data + inner.start, inner.size)) {
			*field = inner;
			cut[i] = (struct gf_span){inner.start, inner.size - 2};
		}
	}
	if (field->size == 0)
		return 0;
	bool failed = gf_buffer_reserve(&key, bound, err) ||
	    (gf_encode_key(plan, data, cut, key.data, &size) == GF_GOOD &&
	        gf_entry_of_key(&querier->table, (struct gf_text){key.data, size},
	            gf_hash(querier->table.index.hasher, key.data, size), &entry, err));

	gf_buffer_free(&key);
	return failed ? -1 : entry != 0;
}

/* Looks the first rows up again with their keys trimmed. That makes no row bad, so the rows are the same. */
static int look_again(struct gf_querier *querier, struct gf_step *step, uint32_t count,
    const struct gf_plan *trimming, struct gf_error *err)
{
	struct gf_task task = gf_probe_task(&querier->table, trimming);
	struct gf_span last = step->batch.rows[count - 1];
	struct gf_chunk chunk = *step->chunk;
	struct gf_batch again;

	chunk.size = last.start + gf_size_as_read(step->chunk, last);
	task.wants_fields = true;
	task.filter = step->pass->task.filter;
	struct gf_worker *worker = gf_open_alone(querier->run.job->host, &task, err);
	int failed = worker ? gf_process(worker, &chunk, NULL, &again, err) : -1;

	for (uint32_t i = 0; !failed && i < count; i++) {
		if (step->batch.values[i])
			continue;
		const struct gf_span *fields = again.fields + (size_t)i * gf_column_count(trimming);
		struct gf_span field = padded_field(&querier->run.plan, chunk.data, fields);
		int found = again.values[i] ? 1 : matches_as_whole(querier, chunk.data, fields, &field, err);

		failed = -(found < 0);
		if (found > 0) {
			warn(querier, step, i, (struct gf_text){chunk.data + field.start, field.size},
			    again.values[i] ? BY_SPACES : BY_POINT_ZERO);
			break;
		}
	}
	gf_close_alone(worker);
	return failed;
}

/* Returns 1 if a key of text is in the table only without its .0 or the spaces around it, 0 if not, or -1. */
static int misses_by_spaces(struct gf_table *table, struct gf_text key, struct gf_error *err)
{
	struct gf_text bare = key;
	uint64_t as_written = 0, trimmed = 0;

	bare.size -= ends_in_point_zero(key.bytes, key.size) && !gf_is_blank(*key.bytes) ? 2 : 0;
	while (bare.size && gf_is_blank(bare.bytes[bare.size - 1]))
		bare.size--;
	while (bare.size && gf_is_blank(*bare.bytes))
		bare = (struct gf_text){bare.bytes + 1, bare.size - 1};
	if (bare.size < key.size &&
	    (gf_entry_of_key(table, key, gf_hash(table->index.hasher, key.bytes, key.size), &as_written, err) ||
	        gf_entry_of_key(
	            table, bare, gf_hash(table->index.hasher, bare.bytes, bare.size), &trimmed, err)))
		return -1;
	return trimmed && !as_written;
}

/* The same for a table of --each. */
static int look_at_each(struct gf_querier *querier, struct gf_step *step, uint32_t count, struct gf_error *err)
{
	uint32_t width = querier->run.plan.key_count;
	struct gf_span keys[GF_MAX_KEY_COLUMNS];
	int found = 0;

	for (uint32_t row = 0; found == 0 && row < count; row++) {
		gf_split_key(gf_step_key(step, row).bytes, step->batch.keys[row], width, keys);
		for (uint32_t i = 0; found == 0 && i < width; i++) {
			struct gf_text key = {gf_key_bytes(step->chunk, &step->batch, keys[i]), keys[i].size};

			if ((found = misses_by_spaces(&querier->table, key, err)) > 0)
				warn(querier, step, row, key,
				    gf_is_blank(*key.bytes) || gf_is_blank(key.bytes[key.size - 1])
				        ? BY_SPACES
				        : BY_POINT_ZERO);
		}
	}
	return found < 0 ? -1 : 0;
}

static int check_rows(
    struct gf_querier *querier, struct gf_step *step, const struct gf_plan *trimming, struct gf_error *err)
{
	uint32_t count = (uint32_t)gf_min(step->batch.count, ROWS_CHECKED - querier->rows_checked_for_spaces);

	querier->rows_checked_for_spaces += count;
	if (querier->table.spec.each)
		return look_at_each(querier, step, count, err);
	return count ? look_again(querier, step, count, trimming, err) : 0;
}

int gf_check_for_spaces(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_querier *querier = context;

	if (querier->rows_checked_for_spaces == ROWS_CHECKED)
		return 0;
	struct gf_plan trimming = querier->run.plan;
	struct gf_batch printed = step->batch;

	if (!gf_plan_trim_keys(&trimming)) {
		querier->rows_checked_for_spaces = ROWS_CHECKED;
		return 0;
	}
	if (!printed.printed)
		return check_rows(querier, step, &trimming, err);
	/* The back end has given no rows, so the host finds them again. */
	struct gf_worker *worker = gf_open_alone(querier->run.job->host, &step->pass->task, err);
	bool failed = !worker || gf_process(worker, step->chunk, NULL, &step->batch, err) ||
	    check_rows(querier, step, &trimming, err);

	gf_close_alone(worker);
	step->batch = printed;
	return failed ? -1 : 0;
}
