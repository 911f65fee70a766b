/*
 * Runs a program (row/program.h), a row to a thread, in place of the tests. The fields that it makes go after
 * the chunk, so later kernels read them as any other.
 *
 * It explains nothing. A row that is bad, overflows a word or outgrows the thread's scratch memory is listed as
 * bad, and the host runs the program for it again.
 */
#include "prefix.cuh"
#include "row/made_field.h"
#include "row/operations.h"
#include "split.cuh"

/* Of a small number: a sign, a zero, a mark and the decimals. */
constexpr size_t NUMBER_BOUND = GF_MOST_SCALE + 3;

namespace
{

struct row_state {
	gf_machine machine;
	gf_span row;
	gf_row_marks marks;
	const gf_span *members; /* or null, unless it was walked */
	uint32_t width;         /* if it lacks a column in use, or else UINT32_MAX */
	uint64_t scopes;        /* a bit for each that it is in */
	uint64_t registers[GF_MOST_GPU_REGISTERS];
	uint64_t scratch[(GF_GPU_SCRATCH + GF_SLACK) / 8];
};

} // namespace

GF_DEVICE void start_machine(const gf_kernel_args &args, row_state *state)
{
	const gf_program *program = args.task.filter.program;
	uint8_t *scratch = (uint8_t *)state->scratch;

	state->machine = {program, args.task.plan, args.text_plan, args.chunk.data, scratch,
	    (uint32_t)program->scratch.size, GF_GPU_SCRATCH};
	for (size_t i = 0; i < program->scratch.size; i++)
		scratch[i] = program->scratch.bytes[i];
	state->scopes = 1;
	state->registers[0] = 0;
	for (uint32_t i = 0; i < program->constant_count; i++)
		state->registers[program->constants[i].place] = program->constants[i].word;
}

GF_DEVICE uint64_t load_field(row_state *state, const gf_column *column)
{
	gf_machine *machine = &state->machine;
	gf_span row = state->row;

	if (column->index < GF_FIRST_WORD && column->index >= state->width)
		return gf_fail_with(machine, GF_NOT_OF_TYPE, 0, GF_NULL_CELL);
	gf_span field = column->index == GF_WHOLE_ROW
	    ? row
	    : gf_field_of_row(machine->plan, column, machine->data, row, state->marks, state->members);

	if (field.size > GF_LONGEST_WALK)
		return gf_fail_with(machine, GF_NO_ROOM, 0, GF_NULL_CELL);
	if (column->index == GF_WHOLE_ROW)
		return gf_cell_word(GF_CELL_TEXT, field.start, field.size);
	if (machine->plan->doubt == GF_DOUBTS_QUOTES && gf_has_outer_quotes(machine->data, field))
		gf_fail_with(machine, GF_DOUBTFUL_FIELD, 0, 0);
	return gf_cell_word(GF_CELL_STORED, field.start, field.size);
}

/* The common operations need no call. Gives GF_ADDEND_LARGE for a row that is left to gf_operate. */
GF_DEVICE uint64_t operate_quickly(const gf_machine *machine, const gf_op *op, uint64_t a, uint64_t b)
{
	const gf_plan *plan = machine->plan;

	if (op->code >= GF_OP_ADD && op->code <= GF_OP_COMPARE)
		return gf_quick_arithmetic(op->code, op, a, b);
	if (op->code != GF_OP_READ_NUMBER || plan->doubt == GF_DOUBTS_DOTS ||
	    !gf_has_plain_numbers(plan, &machine->program->columns[op->columns[0]]))
		return GF_ADDEND_LARGE;
	return gf_plain_addend(gf_bytes_of(machine, a).bytes, gf_size_of(a), plan->notation.decimal_mark);
}

GF_DEVICE uint64_t operate(row_state *state, const gf_op *op)
{
	gf_machine *machine = &state->machine;
	const uint64_t *registers = state->registers;

	if (op->code == GF_OP_FIELD)
		return load_field(state, &machine->program->columns[op->columns[0]]);
	if (op->code < GF_OP_CONCAT)
		return registers[op->a];
	if (op->code == GF_OP_CONCAT)
		return gf_concat(machine, op, registers, 1);
	uint64_t word = operate_quickly(machine, op, registers[op->a], registers[op->b]);

	if (word == GF_ADDEND_LARGE)
		word = gf_operate(machine, op, registers[op->a], registers[op->b], registers[op->c]);
	return word ^ gf_truth(op->negated);
}

/* Returns the number of steps that the row passes. It stops at a fault. */
GF_DEVICE uint32_t run_steps(row_state *state)
{
	const gf_program *program = state->machine.program;
	uint32_t passed = 0;

	for (const gf_op *op = program->ops; op < program->ops + program->op_count && !state->machine.fault;
	     op++) {
		if (!(state->scopes >> op->scope & 1))
			continue;
		if (op->code == GF_OP_NARROW)
			state->scopes |= (uint64_t)(state->registers[op->a] == gf_truth(!op->negated))
			    << op->out;
		else
			state->registers[op->out] = operate(state, op);
	}
	while (passed < program->step_count && state->scopes >> program->step_scopes[passed] & 1)
		passed++;
	return passed;
}

/* The register of one of the plan's columns that has a source, as a number or as a cell. */
GF_DEVICE uint64_t word_for(const row_state *state, const gf_column *column)
{
	const gf_program *program = state->machine.program;

	return state->registers[program->derived[gf_derived_slot(program, column->index)].value];
}

GF_DEVICE bool is_escaped(const gf_machine *machine, uint64_t cell)
{
	return gf_tag_of(cell) == GF_CELL_TEXT &&
	    gf_needs_escapes(machine->plan->dialect, gf_bytes_of(machine, cell));
}

/* The most that the column at this place needs after the chunk. It may find a fault. */
GF_DEVICE size_t room_for_field(row_state *state, uint32_t place)
{
	gf_machine *machine = &state->machine;
	const gf_column *column = &machine->plan->columns[place];
	uint64_t word = word_for(state, column);

	if (column->source == GF_MADE_NUMBER)
		return gf_scale_of(word) == GF_ADDEND_LARGE ? gf_fail_with(machine, GF_OVERFLOW, 0, 0)
		                                            : NUMBER_BOUND;
	if (gf_is_parsed(machine->plan, place) && gf_is_number_type(column->type))
		gf_doubt_made_number(machine, word);
	if (gf_tag_of(word) == GF_CELL_NULL)
		return sizeof "\\N" - 1;
	return is_escaped(machine, word) ? gf_escaped_bound(gf_size_of(word))
	    : word & GF_IN_SCRATCH       ? gf_size_of(word)
	                                 : 0;
}

/* Writes a field that does not lie in the chunk, and returns its end. */
GF_DEVICE uint8_t *put_field(uint8_t *out, const gf_machine *machine, bool is_number, uint64_t word)
{
	gf_dialect dialect = machine->plan->dialect;
	uint8_t digits[GF_NUMBER_ROOM + GF_SLACK];

	if (is_number ? word == GF_ADDEND_NULL : gf_tag_of(word) == GF_CELL_NULL) {
		out[0] = '\\';
		out[1] = 'N';
		return out + 2 * dialect.backslash;
	}
	if (!is_number && is_escaped(machine, word))
		return gf_put_escaped(out, dialect, gf_bytes_of(machine, word));
	gf_text text = is_number
	    ? gf_text{digits, (size_t)(gf_put_small(digits, word, gf_stored_mark(machine->plan)) - digits)}
	    : gf_bytes_of(machine, word);
	bool takes_dot = !is_number && gf_tag_of(word) == GF_CELL_NUMBER && dialect.format == GF_JSON;

	for (size_t i = 0; i < text.size; i++)
		*out++ = takes_dot && text.bytes[i] == ',' ? '.' : text.bytes[i];
	return out;
}

GF_DEVICE void draft_made_fields(
    const gf_kernel_args &args, const row_state *state, uint8_t *out, gf_span *fields)
{
	const gf_machine *machine = &state->machine;

	for (uint32_t place = 0; place < gf_column_count(machine->plan); place++) {
		const gf_column *column = &machine->plan->columns[place];

		if (!column->source)
			continue;
		uint64_t word = word_for(state, column);
		bool is_number = column->source == GF_MADE_NUMBER;

		if (!is_number && gf_tag_of(word) != GF_CELL_NULL && !(word & GF_IN_SCRATCH) &&
		    !is_escaped(machine, word)) {
			fields[place] = gf_span_of(word);
			continue;
		}
		uint32_t start = (uint32_t)(out - args.chunk.data);

		out = put_field(out, machine, is_number, word);
		fields[place] = gf_span_between(start, (uint32_t)(out - args.chunk.data));
	}
}

/* A row that is too short is not bad if a step drops it first. `walked` is the walk's verdict, or null. */
GF_DEVICE gf_verdict run_row(
    const gf_kernel_args &args, uint32_t number, const uint32_t *walked, row_state *state, size_t *room)
{
	const gf_plan *plan = args.task.plan;
	uint32_t *furthest = &args.tally->seen.tests_passed;

	state->marks = {};
	gf_verdict verdict =
	    gf_find_row(args, number, &state->row, gf_draft_fields(args, number), &state->marks);
	bool is_short = verdict == GF_BAD_WIDTH && plan->ragged;

	verdict = walked ? (gf_verdict)*walked : verdict;
	if (verdict != GF_GOOD && !is_short)
		return verdict;
	if (args.chunk.size > GF_LONGEST_CELL)
		return GF_TOO_LONG;
	state->members = walked ? args.members + (size_t)number * gf_member_count(plan) : nullptr;
	state->width =
	    is_short ? gf_marked_width(plan, state->row, state->marks.offsets, state->marks.count) : UINT32_MAX;
	start_machine(args, state);
	uint32_t passed = run_steps(state);
	bool is_kept = passed == state->machine.program->step_count;

	if (!is_short && *(volatile uint32_t *)furthest < passed)
		atomicMax(furthest, passed);
	for (uint32_t place = 0; is_kept && !is_short && !state->machine.fault && place < gf_column_count(plan);
	     place++)
		*room += plan->columns[place].source ? room_for_field(state, place) : 0;
	if (state->machine.fault == GF_OVERFLOW)
		atomicAdd(&args.tally->handed_back[GF_NUMBER_OVERFLOWS], 1u);
	if (state->machine.fault)
		return state->machine.fault == GF_NO_ROOM ? GF_TOO_LONG : GF_BAD_VALUE;
	return is_kept ? verdict : GF_FILTERED;
}

/* Claims that do not fit are still counted, so that the host can make room and start the chunk again. */
static __global__ void __launch_bounds__(GF_BLOCK, 1)
    run_program(const __grid_constant__ gf_kernel_args args, uint32_t *verdicts)
{
	uint32_t number = (uint32_t)gf_thread_number();
	bool exists = gf_is_row(args, number), is_walked = gf_is_walked(args.task.plan->dialect);
	row_state state;
	size_t room = 0;
	gf_verdict verdict =
	    exists ? run_row(args, number, is_walked ? verdicts + number : nullptr, &state, &room) : GF_DROPPED;
	size_t start = gf_claim_for_warp(&args.tally->made_bytes, room);

	if (verdict == GF_GOOD && start + room > args.made_room)
		verdict = GF_DROPPED;
	if (verdict == GF_GOOD)
		draft_made_fields(args, &state, args.made + start, gf_draft_fields(args, number));
	if (exists)
		verdicts[number] = verdict;
}

int gf_gpu_run_program(gf_gpu_worker *worker)
{
	return gf_launch(worker->queue, run_program, worker->args.row_room, worker->args, worker->row_scratch);
}
