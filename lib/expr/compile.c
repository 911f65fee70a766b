/* Turns each step into operations, and says which registers have the new columns. */
#include "expr/pattern.h"
#include "expr/typing.h"

/* A group sets only a hidden column again, as expr/steps.c has it. */
static void set_column(struct gf_compiler *compiler, struct gf_new_column column, struct gf_term term)
{
	const struct gf_steps *steps = compiler->steps;
	uint32_t place;

	if (gf_find_new_column(steps, compiler->values.count, column.name, &place) &&
	    (!column.is_hidden || steps->columns.items[place].is_hidden))
		compiler->values.items[place] = term;
	else
		(void)gf_array_push(&compiler->values, term, compiler->err);
}

static void keep_rows(struct gf_compiler *compiler, struct gf_term truth)
{
	compiler->scope = gf_narrow(compiler, truth, true);
}

/* Each operand of an `and` drops rows for good, which is less work than giving them all a truth. */
static void compile_if(struct gf_compiler *compiler, const struct gf_node *node)
{
	if (node->kind != GF_NODE_AND) {
		keep_rows(compiler, gf_compile_node(compiler, node, GF_WANT_TRUTH));
		return;
	}
	for (node = gf_node_at(compiler, node->first); node; node = gf_node_at(compiler, node->next))
		compile_if(compiler, node);
}

static void compile_let(struct gf_compiler *compiler, const struct gf_row_step *step)
{
	struct gf_term term = gf_compile_node(compiler, gf_node_at(compiler, step->item), GF_WANT_VALUE);

	set_column(compiler, (struct gf_new_column){.name = step->name},
	    gf_is_numeric(term) ? term : gf_convert(compiler, term, GF_WANT_CELL, 0));
}

static void compile_match(struct gf_compiler *compiler, const struct gf_row_step *step)
{
	const struct gf_regex *pattern = compiler->steps->tree.patterns.items[step->pattern];
	struct gf_op op = {GF_OP_MATCH, .operand = step->pattern};
	struct gf_new_column column = {.is_hidden = true};
	struct gf_text last_name = {0};
	struct gf_term value = {0};
	uint32_t number;

	for (uint32_t i = 0; gf_regex_named_group(pattern, i, &column.name, &number); i++)
		op.groups = (uint32_t)gf_max(op.groups, number);
	struct gf_term found = gf_emit_with(
	    compiler, op, GF_FORM_TRUTH, gf_emit_field(compiler, (struct gf_column){.index = GF_WHOLE_ROW}));

	keep_rows(compiler, found);
	for (uint32_t i = 0; gf_regex_named_group(pattern, i, &column.name, &number); i++) {
		struct gf_term group = {found.place + number, found.scope, GF_FORM_TEXT, found.column,
		    .may_be_unset = !gf_group_is_in_every_match(gf_text_of(step->source.text), column.name)};

		value = gf_same_text(column.name, last_name) ? gf_first_set(compiler, value, group) : group;
		set_column(compiler, column, value);
		last_name = column.name;
	}
}

static int compile_step(struct gf_compiler *compiler, const struct gf_row_step *step)
{
	compiler->source = step->source;
	switch (step->kind) {
	case GF_STEP_UNNEST: break; /* the steps are cut there */
	case GF_STEP_WHERE: keep_rows(compiler, gf_compile_test(compiler, step)); break;
	case GF_STEP_IF: compile_if(compiler, gf_node_at(compiler, step->item)); break;
	case GF_STEP_LET: compile_let(compiler, step); break;
	case GF_STEP_MATCH: compile_match(compiler, step); break;
	case GF_STEP_NONE: break;
	}
	return compiler->err->status
	    ? -1
	    : gf_array_push(&compiler->code->step_scopes, compiler->scope, compiler->err);
}

/* A row of JSON that has such a member keeps it. */
static void compile_path_column(struct gf_compiler *compiler, uint32_t item)
{
	struct gf_column member = {.index = gf_derived_field_for(compiler->derivation, item)->index};
	bool is_json = compiler->plan->dialect.format == GF_JSON;
	struct gf_op op = {
	    GF_OP_PATH, .a = is_json ? gf_emit_field(compiler, member).place : 0, .operand = item};
	struct gf_term term = gf_emit(compiler, op, is_json ? GF_FORM_ANY_CELL : GF_FORM_TEXT, NULL, 0);

	term.may_be_unset = true;
	compiler->code->program.paths.count++;
	compiler->code->program.needs_host = true;
	(void)gf_array_push(&compiler->values, term, compiler->err);
}

/* A row of JSON may or may not have the member already, so that is looked for in each. */
static int add_derived(struct gf_compiler *compiler, struct gf_derived_field *field)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the steps have given each field a value */
	struct gf_term term = gf_here(compiler, compiler->values.items[field->item]);
	struct gf_derived_column column = {field->index, term.place, 0, gf_is_numeric(term), field->is_printed};
	unsigned format = compiler->plan->dialect.format;

	if (field->is_printed && (format == GF_JSON || (format == GF_DELIMITED && field->replaces)))
		column.original = gf_emit_field(compiler, (struct gf_column){.index = field->index}).place;
	field->is_number = gf_is_numeric(term);
	field->may_be_number = field->is_number || term.may_have_number;
	/* With backslashes a null is \N, so an empty field is text. */
	field->may_be_unset = field->is_number || (term.may_be_unset && !compiler->plan->dialect.backslash);
	return gf_array_push(&compiler->code->derived, column, compiler->err);
}

static void point_to_arrays(struct gf_code *code, const struct gf_steps *steps)
{
	struct gf_program *program = &code->program;

	program->ops = code->ops.items;
	program->op_count = (uint32_t)code->ops.count;
	program->columns = code->columns.items;
	program->column_count = (uint32_t)code->columns.count;
	program->constants = code->constants.items;
	program->constant_count = (uint32_t)code->constants.count;
	program->derived = code->derived.items;
	program->derived_count = (uint32_t)code->derived.count;
	program->step_scopes = code->step_scopes.items;
	program->step_count = (uint32_t)code->step_scopes.count;
	program->filter = (struct gf_filter){.tests = code->tests.items,
	    .words = code->words.items,
	    .test_count = (uint32_t)code->tests.count,
	    .word_count = (uint32_t)code->words.count};
	program->scratch = (struct gf_text){code->scratch.data, code->scratch.size};
	program->patterns = steps->tree.patterns.items;
	program->pattern_count = (uint32_t)steps->tree.patterns.count;
}

int gf_compile(struct gf_code *code, const struct gf_steps *steps, struct gf_derivation *derivation,
    struct gf_plan *plan, const char *where, struct gf_error *err)
{
	struct gf_compiler compiler = {code, steps, derivation, plan, where, .err = err};
	int failed = 0;

	gf_code_free(code);
	/* Register 0 stands for none. */
	code->program.register_count = code->program.scope_count = 1;
	for (uint32_t item = 0; item < steps->columns.count && steps->columns.items[item].is_from_path; item++)
		compile_path_column(&compiler, item);
	failed = err->status ? -1 : 0;
	for (size_t i = 0; !failed && i < steps->list.count; i++)
		failed = compile_step(&compiler, &steps->list.items[i]);
	for (size_t i = 0; !failed && i < derivation->fields.count; i++)
		failed = add_derived(&compiler, &derivation->fields.items[i]);
	gf_array_free(&compiler.values);
	point_to_arrays(code, steps);
	return err->status ? -1 : 0;
}

void gf_code_free(struct gf_code *code)
{
	gf_array_free(&code->ops);
	gf_array_free(&code->columns);
	gf_array_free(&code->constants);
	gf_array_free(&code->derived);
	gf_array_free(&code->step_scopes);
	gf_array_free(&code->tests);
	gf_array_free(&code->words);
	gf_buffer_free(&code->scratch);
	*code = (struct gf_code){0};
}
