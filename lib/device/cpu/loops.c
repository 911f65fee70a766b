/*
 * The quick loops of the common operations. Each leaves GF_ADDEND_LARGE, which is no result, for a row that it
 * cannot do, and row/operations.h then does that row.
 */
#include "device/cpu/evaluator.h"

#define UNDONE GF_ADDEND_LARGE

struct loop {
	const struct gf_machine *machine;
	const struct gf_op *op;
	const uint64_t *a, *b;
	uint64_t *out;
	uint32_t count;
};

/* The loops return whether they have left any row undone. */

GF_HD bool calculate(struct loop loop, unsigned code)
{
	const struct gf_op op = *loop.op;
	uint64_t flip = code == GF_OP_COMPARE ? gf_truth(op.negated) : 0;
	bool has_undone = false;

	for (uint32_t i = 0; i < loop.count; i++) {
		uint64_t word = gf_quick_arithmetic(code, &op, loop.a[i], loop.b[i]);

		has_undone |= word == UNDONE;
		loop.out[i] = word == UNDONE ? word : word ^ flip;
	}
	return has_undone;
}

static bool has_plain_numbers(const struct gf_machine *machine, const struct gf_column *column)
{
	return gf_has_plain_numbers(machine->plan, column) && machine->plan->doubt != GF_DOUBTS_DOTS;
}

static struct gf_number_column number_column(struct loop loop, const uint64_t *cells)
{
	const struct gf_plan *plan = loop.machine->plan;

	return (struct gf_number_column){loop.machine->data, (const struct gf_span *)cells, 1, loop.count,
	    plan->notation.decimal_mark, plan->dialect.quotes, false};
}

static bool read_numbers(
    const struct gf_evaluator *self, struct loop loop, const uint64_t *cells, uint64_t *out)
{
	const struct gf_plan *plan = loop.machine->plan;
	struct gf_number_column column = number_column(loop, cells);
	bool has_undone = !loop.op->is_stored || self->worker->cpu->scanners->read_numbers(&column, NULL, out);

	for (uint32_t i = 0; !loop.op->is_stored && i < loop.count; i++)
		out[i] = gf_plain_addend(
		    gf_bytes_of(loop.machine, cells[i]).bytes, gf_size_of(cells[i]), column.decimal_mark);
	/* A number in doubt has three decimals. */
	for (uint32_t i = 0; plan->doubt == GF_DOUBTS_DOTS && i < loop.count; i++)
		if (gf_scale_of(out[i]) == 3) {
			out[i] = UNDONE;
			has_undone = true;
		}
	return has_undone;
}

/* A number that orders the dates that are written as 2024-01-31; or 0 for other text, and for February 29. */
GF_HD uint32_t order_of_date(struct gf_text text, bool quotes)
{
	static const uint8_t lengths[128] = {0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
	const uint8_t *at = text.bytes + (quotes && *text.bytes == '"');
	uint64_t digits = gf_load64(at) ^ 0x2d30302d30303030u, pairs = digits * 10 + (digits >> 8);
	uint32_t tens = (uint8_t)(at[8] - '0'), units = (uint8_t)(at[9] - '0'), day = tens * 10 + units;
	uint32_t month = pairs >> 40 & 127;
	bool is_date = (text.size == 10 + 2 * (size_t)(at - text.bytes)) &
	    !(gf_non_digits(digits) | (digits & 0xff0000ff00000000u)) & (units < 10) &
	    (day - 1 < lengths[month]);

	return is_date ? gf_date_order((pairs & 255) * 100 + (pairs >> 16 & 255), month, day) : 0;
}

static bool reads_plain_dates(const struct gf_plan *plan, const struct gf_column *column)
{
	return !column->period && !plan->notation.null_has_digit && !plan->notation.zone &&
	    (column->type == GF_STR || column->type == GF_TIME);
}

GF_HD uint32_t date_in(const struct gf_machine *machine, uint64_t cell)
{
	return order_of_date(
	    gf_bytes_of(machine, cell), gf_tag_of(cell) == GF_CELL_STORED && machine->plan->dialect.quotes);
}

/* Without a type, = compares text first, so only numbers that differ are left to arithmetic. */
static bool relate_cells(const struct gf_evaluator *self, struct loop loop)
{
	const struct gf_op *op = loop.op;
	const struct gf_column *a = &self->program->columns[op->columns[0]],
	                       *b = &self->program->columns[op->columns[1]];
	uint64_t *left = self->spare, *right = left + self->stride;
	bool compares = op->code == GF_OP_COMPARE_CELLS, may_be_dates = compares && a->type != GF_NUM;

	read_numbers(self, loop, loop.a, left);
	read_numbers(self, loop, loop.b, right);
	may_be_dates &= reads_plain_dates(loop.machine->plan, a) && reads_plain_dates(loop.machine->plan, b);
	for (uint32_t i = 0; i < loop.count; i++) {
		uint64_t word = compares ? gf_quick_comparison(op, left[i], right[i])
		                         : gf_quick_difference(left[i], right[i]);
		uint32_t first = may_be_dates && word == UNDONE ? date_in(loop.machine, loop.a[i]) : 0,
		         second = first ? date_in(loop.machine, loop.b[i]) : 0;

		if (second)
			word = gf_outcome(op, (first > second) - (first < second));
		else if (compares && word == GF_TRUE && op->passing == GF_EQUAL && !op->is_typed)
			word = UNDONE;
		loop.out[i] = word == UNDONE ? word : word ^ gf_truth(op->negated);
	}
	return true;
}

/* For a test of one value. Nearly every number's first word differs from that one's, and settles it. */
static bool test_numbers(const struct gf_evaluator *self, struct loop loop, const struct gf_test *test)
{
	struct gf_number_column column = number_column(loop, loop.a);
	uint64_t bound = self->program->filter.words[test->values[GF_READ_AS_TYPED].start];
	uint64_t flip = gf_truth(loop.op->negated), outcomes[3], unsure = bound & 1 ? bound : 0;
	bool has_undone = self->worker->cpu->scanners->read_numbers(&column, loop.out, NULL) || unsure;

	for (unsigned order = 0; order < 3; order++)
		outcomes[order] = gf_truth(test->passing & GF_BELOW << order) ^ flip;
	for (uint32_t i = 0; i < loop.count; i++) {
		uint64_t word = loop.out[i];

		loop.out[i] = GF_UNLIKELY(word == 0 || word == unsure)
		    ? UNDONE
		    : outcomes[(word >= bound) + (word > bound)];
	}
	return has_undone;
}

static bool test_dates(const struct gf_evaluator *self, struct loop loop, const struct gf_test *test)
{
	uint64_t day = (self->program->filter.words[test->values[GF_READ_DAY].start] - GF_ORDER_MARGIN) / 2;
	struct gf_date date = gf_date_of((int)day - GF_DATES_START / GF_DAY);
	uint32_t bound = gf_date_order((uint32_t)date.year, (uint32_t)date.month, (uint32_t)date.day);
	const struct gf_vector_loops *vectors = self->worker->cpu->scanners->loops;
	const uint8_t *data = loop.machine->data;
	bool quotes = loop.machine->plan->dialect.quotes, has_undone = false;
	uint64_t outcomes[3];

	for (unsigned order = 0; order < 3; order++)
		outcomes[order] = gf_truth(test->passing & GF_BELOW << order) ^ gf_truth(loop.op->negated);
	if (vectors)
		vectors->read_dates(data, loop.a, loop.count, loop.out);
	for (uint32_t i = 0; i < loop.count; i++) {
		uint32_t own = vectors && loop.out[i]
		    ? (uint32_t)loop.out[i]
		    : order_of_date(
		          (struct gf_text){data + (uint32_t)loop.a[i], gf_size_of(loop.a[i])}, quotes);

		has_undone |= !own;
		loop.out[i] = own ? outcomes[(own >= bound) + (own > bound)] : UNDONE;
	}
	return has_undone;
}

static bool test_fields(const struct gf_evaluator *self, struct loop loop)
{
	const struct gf_filter filter = self->program->filter;
	const struct gf_test test = filter.tests[loop.op->operand];
	const struct gf_plan *plan = loop.machine->plan;
	uint64_t flip = gf_truth(loop.op->negated);
	bool has_undone = false;

	if (test.passing < GF_STARTS_WITH && has_plain_numbers(loop.machine, &test.column) &&
	    test.values[GF_READ_AS_TYPED].count == 1)
		return test_numbers(self, loop, &test);
	if (test.readings == 1 << GF_READ_DAY && test.values[GF_READ_DAY].count == 1 &&
	    reads_plain_dates(plan, &test.column))
		return test_dates(self, loop, &test);
	for (uint32_t i = 0; i < loop.count; i++) {
		enum gf_verdict verdict =
		    gf_apply_test(plan, &filter, &test, loop.machine->data, gf_span_of(loop.a[i]));

		has_undone |= verdict > GF_DROPPED;
		loop.out[i] = verdict > GF_DROPPED ? UNDONE : gf_truth(verdict == GF_GOOD) ^ flip;
	}
	return has_undone;
}

static bool unquote(struct loop loop)
{
	const struct gf_plan *plan = loop.machine->plan;
	const uint8_t *data = loop.machine->data;
	bool quotes = plan->dialect.quotes, has_undone = false;

	for (uint32_t i = 0; i < loop.count; i++) {
		struct gf_span field = gf_span_of(loop.a[i]);
		uint32_t quoted = quotes && field.size >= 2 && data[field.start] == '"',
		         size = field.size - 2 * quoted;
		bool is_plain = gf_starts_as_written(plan, quoted, data + field.start + quoted, size);

		has_undone |= !is_plain;
		loop.out[i] = is_plain ? gf_cell_word(GF_CELL_TEXT, field.start + quoted, size) : UNDONE;
	}
	return has_undone;
}

/* Returns as the loops do, or -1 if none fits. */
static int run_loop(struct gf_evaluator *self, struct loop loop)
{
	const struct gf_op *op = loop.op;
	const struct gf_plan *plan = loop.machine->plan;
	const struct gf_column *a = &self->program->columns[op->columns[0]],
	                       *b = &self->program->columns[op->columns[1]];
	bool are_numbers = op->is_typed ? a->type == GF_NUM && b->type == GF_NUM : true;
	const struct gf_vector_loops *vectors = self->worker->cpu->scanners->loops;

	if (vectors && (op->code == GF_OP_ADD || op->code == GF_OP_SUBTRACT || op->code == GF_OP_MULTIPLY))
		return vectors->calculate(op->code, loop.a, loop.b, loop.count, loop.out);
	switch (op->code) {
	case GF_OP_ADD: return calculate(loop, GF_OP_ADD);
	case GF_OP_SUBTRACT: return calculate(loop, GF_OP_SUBTRACT);
	case GF_OP_MULTIPLY: return calculate(loop, GF_OP_MULTIPLY);
	case GF_OP_COMPARE: return calculate(loop, GF_OP_COMPARE);
	case GF_OP_READ_NUMBER:
		return gf_has_plain_numbers(plan, a) ? read_numbers(self, loop, loop.a, loop.out) : -1;
	case GF_OP_COMPARE_CELLS:
	case GF_OP_SUBTRACT_CELLS:
		return are_numbers && !plan->notation.null_has_digit ? relate_cells(self, loop) : -1;
	case GF_OP_TEST: return op->is_stored ? test_fields(self, loop) : -1;
	case GF_OP_UNQUOTE:
		return op->is_stored && a->type == GF_STR && !a->trim && !plan->notation.null_count
		    ? unquote(loop)
		    : -1;
	case GF_OP_MATCH: return gf_match_all(self, op), 0;
	default: return -1;
	}
}

void gf_operate_on_all(struct gf_evaluator *self, const struct gf_op *op)
{
	struct loop loop = {&self->machine, op, gf_register(self, op->a),
	    gf_register(self, op->code == GF_OP_CONCAT ? 0 : op->b), gf_register(self, op->out),
	    self->counts[op->scope]};
	int left = run_loop(self, loop);

	for (uint32_t i = 0; left && i < loop.count; i++)
		if (left < 0 || loop.out[i] == UNDONE)
			gf_operate_on(self, op, i);
}
