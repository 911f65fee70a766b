/* Keeps the rows that pass a test. */
#include "device/cpu/worker.h"

/* Rows that pass and rows that do not may mix, so the choice only moves the end. */
GF_HD struct gf_span *keep_if(
    enum gf_verdict verdict, struct gf_span row, struct gf_span *kept, struct gf_batch *batch)
{
	if (GF_UNLIKELY(verdict == GF_BAD_VALUE))
		gf_cpu_reject(batch, row, verdict);
	*kept = row;
	return kept + (verdict == GF_GOOD);
}

static __attribute__((noinline)) enum gf_verdict apply_test(
    const struct gf_cpu_worker *worker, const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	return gf_apply_test(worker->plan, &worker->task->filter, test, data, field);
}

/* For one operand. Nearly every number's first word differs from that one's, and settles the test. */
static struct gf_span *compare_numbers(const struct gf_cpu_worker *worker, const struct gf_test *test,
    const uint8_t *data, const struct gf_span *fields, struct gf_batch *batch)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_filter *filter = &worker->task->filter;
	struct gf_number_column column = {
	    data, fields, 1, batch->count, plan->notation.decimal_mark, plan->dialect.quotes, false};
	uint64_t *words = batch->prefixes, bound = filter->words[filter->operands[test->first_operand].start];
	bool keeps_below = ((test->passing & GF_BELOW) != 0) != test->negated,
	     keeps_above = ((test->passing & GF_ABOVE) != 0) != test->negated;
	struct gf_span *rows = batch->rows, *kept = rows;

	worker->cpu->scanners->read_numbers(&column, words, NULL);
	for (uint32_t i = 0; i < column.count; i++) {
		if (GF_UNLIKELY(words[i] == 0 || words[i] == bound)) {
			kept = keep_if(apply_test(worker, test, data, fields[i]), rows[i], kept, batch);
			continue;
		}
		*kept = rows[i];
		kept += words[i] > bound ? keeps_above : keeps_below;
	}
	return kept;
}

static struct gf_span *test_each(const struct gf_cpu_worker *worker, struct gf_test test, const uint8_t *data,
    const struct gf_span *fields, struct gf_batch *batch)
{
	const struct gf_filter filter = worker->task->filter;
	struct gf_span *rows = batch->rows, *kept = rows;

	for (uint32_t i = 0, count = batch->count; i < count; i++)
		kept =
		    keep_if(gf_apply_test(worker->plan, &filter, &test, data, fields[i]), rows[i], kept, batch);
	return kept;
}

void gf_cpu_test(const struct gf_cpu_worker *worker, const struct gf_test *test, const uint8_t *data,
    const struct gf_span *fields, struct gf_batch *batch)
{
	bool has_one_number = gf_has_plain_numbers(worker->plan, &test->column) && test->operand_count == 1 &&
	    !worker->task->filter.operands[test->first_operand].is_null;
	uint32_t good_and_bad = batch->count + batch->bad_count;
	const struct gf_span *end = has_one_number ? compare_numbers(worker, test, data, fields, batch)
	                                           : test_each(worker, *test, data, fields, batch);

	batch->count = (uint32_t)(end - batch->rows);
	batch->filtered_count += good_and_bad - batch->count - batch->bad_count;
}
