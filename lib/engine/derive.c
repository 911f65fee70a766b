#include "engine/derive.h"

#include "advice/format.h"
#include "engine/run.h"
#include "output/derived.h"

static int copy_without_new_names(
    const struct gf_steps *steps, const struct gf_columns *list, struct gf_columns *copy, struct gf_error *err)
{
	uint32_t place;

	for (const struct gf_column_ref *ref = list->refs.items; ref < list->refs.items + list->refs.count;
	     ref++)
		if (!(gf_is_name(ref) &&
		        gf_find_new_column(steps, steps->columns.count, gf_ref_name(list, ref), &place)) &&
		    gf_columns_add_ref(copy, list, ref, err))
			return -1;
	copy->has_names &= list->has_names;
	return 0;
}

int gf_derive_parse_options(struct gf_run *run, struct gf_error *err)
{
	struct gf_deriver *self = &run->deriver;
	struct gf_input *input = &run->job->input;

	if (gf_steps_parse(&self->steps, run->where, run->where_count, &run->tests, err))
		return -1;
	for (size_t i = 0; input->in_use[i]; i++) {
		bool is_tested = input->in_use[i] == &run->tests.columns;

		self->given[i] = is_tested ? &self->steps.inputs : input->in_use[i];
		input->in_use[i] = is_tested ? &self->steps.inputs : &self->copies[i];
		if (!is_tested && copy_without_new_names(&self->steps, self->given[i], &self->copies[i], err))
			return -1;
	}
	if (self->steps.columns.count)
		gf_derive_continue_table(run);
	return 0;
}

void gf_derive_continue_table(struct gf_run *run)
{
	struct gf_input *input = &run->job->input;

	if (input->continues && run->saved_table) {
		run->deriver.continued = input->continues;
		gf_input_decides_again(input);
	}
}

static int list_path_values(struct gf_run *run, struct gf_error *err)
{
	struct gf_deriver *self = &run->deriver;
	const struct gf_input *input = &run->job->input;
	struct gf_text value;

	self->path_cells.count = self->path_text.size = 0;
	for (size_t i = 0; i < input->path_count; i++)
		for (size_t column = 0; column < run->wanted.from_path.count; column++) {
			gf_path_value(input, i, run->wanted.from_path.items[column].name, &value);
			uint64_t cell = value.bytes
			    ? gf_cell_word(GF_CELL_TEXT, (uint32_t)self->path_text.size, (uint32_t)value.size)
			    : GF_NULL_CELL;

			if (gf_array_push(&self->path_cells, cell, err) ||
			    gf_buffer_append(&self->path_text, value.bytes, value.size, err))
				return -1;
		}
	return self->path_text.size > UINT32_MAX
	    ? gf_fail(err, "the inputs' paths exceed 4 GiB; read fewer at once")
	    : 0;
}

int gf_derive_from_paths(struct gf_run *run, struct gf_error *err)
{
	struct gf_deriver *self = &run->deriver;
	struct gf_steps *steps = &self->steps;
	const struct gf_job *job = run->job;
	struct gf_row_step none = {GF_STEP_NONE, .source = {"a column from the path", ""}};

	for (size_t i = 0; !gf_has_program(self) && job->input.in_use[i]; i++)
		self->given[i] =
		    job->input.in_use[i] == &run->tests.columns ? &steps->inputs : job->input.in_use[i];
	gf_steps_free(steps);
	*steps = (struct gf_steps){0};
	if (gf_array_append(&steps->columns, run->wanted.from_path.items, run->wanted.from_path.count, err) ||
	    gf_steps_parse(steps, run->where, run->where_count, &run->tests, err))
		return -1;
	return steps->list.count == 0 && gf_array_push(&steps->list, none, err) ? -1
	                                                                        : list_path_values(run, err);
}

static int check_continued(struct gf_run *run, struct gf_error *err)
{
	const struct gf_schema *old = run->deriver.continued;
	struct gf_schema *schema = &run->reader.schema;

	if (!old || run->reader.input.continues)
		return 0;
	if (schema->width == 0)
		return gf_schema_copy(schema, old, err);
	if (gf_same_columns(old, schema) || (!gf_has_header_row(old) && old->width == schema->width))
		return 0;
	return gf_fail(err,
	    "%s: with the new columns, these rows differ from the table's; give the --let, --match and folders that built it",
	    run->reader.where);
}

static bool sets_hidden_column(const struct gf_steps *steps)
{
	for (size_t i = 0; i < steps->columns.count; i++)
		if (steps->columns.items[i].is_hidden)
			return true;
	return false;
}

bool gf_derive_splits_lines(const struct gf_run *run)
{
	const struct gf_columns *names = &run->input_names;

	for (size_t i = 0; i < names->refs.count; i++)
		if (gf_input_is_path_name(&run->job->input, gf_ref_name(names, &names->refs.items[i])))
			return false;
	return run->job->columns && !sets_hidden_column(&run->deriver.steps);
}

/* A path that a step sets is in every row, unless the step needs it first. */
static void note_new_paths(struct gf_run *run)
{
	const struct gf_deriver *self = &run->deriver;

	for (size_t i = 0; run->plan.paths && i < self->derivation.fields.count; i++) {
		const struct gf_derived_field *field = &self->derivation.fields.items[i];
		struct gf_text name = self->steps.columns.items[field->item].name;
		bool is_read = false;

		for (size_t ref = 0; ref < self->steps.inputs.refs.count; ref++)
			is_read |= gf_same_text(
			    gf_ref_name(&self->steps.inputs, &self->steps.inputs.refs.items[ref]), name);
		run->seen.bits[field->index / 32] |= (uint32_t)(!is_read || field->is_from_path)
		    << field->index % 32;
	}
}

static int start_plan(struct gf_run *run, struct gf_error *err)
{
	struct gf_deriver *self = &run->deriver;
	struct gf_derivation *derivation = &self->derivation;

	gf_plan_start(&run->plan, &run->reader.input, &derivation->input, &run->job->spelling);
	if (gf_compile(&self->code, &self->steps, derivation, &run->plan, run->reader.where, err))
		return -1;
	for (size_t i = 0; i < derivation->fields.count; i++)
		if (derivation->fields.items[i].replaces)
			gf_plan_require(&run->plan, derivation->fields.items[i].index);
	self->code.program.paths.cells = self->path_cells.items;
	self->code.program.paths.text = (struct gf_text){self->path_text.data, self->path_text.size};
	run->plan.has_derived = derivation->fields.count;
	run->plan.first_added = derivation->first_added;
	note_new_paths(run);
	return 0;
}

int gf_derive_open_input(struct gf_run *run, struct gf_error *err)
{
	struct gf_deriver *self = &run->deriver;
	struct gf_schema *schema = &run->reader.schema;

	/* A plan knows whether rows are ragged. */
	gf_plan_start(&run->plan, &run->reader.input, schema, &run->job->spelling);
	struct gf_deriving job = {self->steps.columns.items, self->steps.columns.count, self->given,
	    run->makes_rows ? NULL : &run->column_refs, run->makes_rows || run->job->columns, run->plan.ragged,
	    run->stores_rows, !run->saved_table && !run->hides_groups,
	    self->continued ? self->continued->width : 0, run->stores_groups, run->reader.where,
	    &self->steps.inputs, run->is_stage};

	if (gf_derive_schema(schema, &self->derivation, &job, err) || start_plan(run, err))
		return -1;
	if (!run->stores_rows)
		return 0;
	self->derivation.hides_members =
	    run->plan.paths && run->hides_groups && !run->stores_groups && sets_hidden_column(&self->steps);
	if (gf_choose_row_form(
	        &self->derivation, true, true, schema->dialect, self->derivation.printed_count, err) ||
	    (gf_needs_new_header(schema) && gf_extend_header(schema, err)))
		return -1;
	return check_continued(run, err);
}

static bool has_whole_row(const struct gf_plan *plan)
{
	return gf_column_count(plan) &&
	    plan->columns[plan->by_index[gf_column_count(plan) - 1]].index == GF_WHOLE_ROW;
}

static bool uses_derived(const struct gf_run *run)
{
	for (uint32_t place = 0; place < gf_column_count(&run->plan); place++)
		if (gf_derived_at(&run->reader.schema, run->plan.columns[place].index))
			return true;
	return false;
}

int gf_derive_choose_dialect(struct gf_run *run, struct gf_dialect to, struct gf_error *err)
{
	struct gf_derivation *derivation = &run->deriver.derivation;
	struct gf_schema *schema = &run->reader.schema;
	bool has_rows = !run->makes_rows || has_whole_row(&run->plan);
	bool may_copy = (!run->job->columns && gf_converts_whole(run->plan.dialect, to)) ||
	    (has_whole_row(&run->plan) && !run->makes_rows && !gf_has_unprinted_bytes(schema));

	/* Totals read only fields, so no row is written again for them. */
	for (size_t i = 0; !has_rows && i < derivation->fields.count; i++)
		derivation->fields.items[i].is_printed = false;
	derivation->printed_count *= has_rows;
	schema->hides_fields &= has_rows && !run->job->columns;
	if (derivation->printed_count && !derivation->fields.items->is_hidden &&
	    gf_check_whole_lines(schema, derivation->fields.items->is_from_path ? "a folder's column" : "--let",
	        run->reader.where, err))
		return -1;
	return gf_choose_row_form(derivation, may_copy, run->stores_rows, to,
	    derivation->printed_count || (run->makes_rows && uses_derived(run)), err);
}

struct gf_filter gf_run_filter(struct gf_run *run)
{
	struct gf_deriver *self = &run->deriver;

	if (!gf_has_program(self))
		return gf_filter_of(&run->tests);
	gf_mark_derived(&run->plan, &self->derivation);
	for (size_t i = 0; i < self->code.derived.count; i++)
		self->code.derived.items[i].is_printed = self->derivation.fields.items[i].is_printed;
	return (struct gf_filter){.program = &self->code.program};
}

bool gf_run_tests_column(const struct gf_run *run, uint32_t index)
{
	const struct gf_program *program = &run->deriver.code.program;
	const struct gf_row_step *steps = run->deriver.steps.list.items;

	for (size_t i = 0; i < run->tests.tests.count; i++)
		if (run->tests.tests.items[i].column.index == index)
			return true;
	for (const struct gf_op *op = program->ops; op < program->ops + program->op_count; op++)
		if (op->code > GF_OP_CONCAT && op->step < program->step_count &&
		    steps[op->step].kind != GF_STEP_LET &&
		    (program->columns[op->columns[0]].index == index ||
		        program->columns[op->columns[1]].index == index))
			return true;
	return false;
}

void gf_deriver_free(struct gf_deriver *self)
{
	gf_code_free(&self->code);
	gf_steps_free(&self->steps);
	gf_derivation_free(&self->derivation);
	gf_array_free(&self->path_cells);
	gf_buffer_free(&self->path_text);
	for (size_t i = 0; i < GF_MAX_LISTS; i++)
		gf_columns_free(&self->copies[i]);
}
