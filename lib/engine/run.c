#include "engine/run.h"

#include <inttypes.h>
#include <stdio.h>

#include "advice/format.h"
#include "engine/output_name.h"
#include "engine/path_columns.h"
#include "engine/prune.h"
#include "engine/stages.h"
#include "engine/unseen.h"
#include "format/json.h"
#include "output/choice.h"
#include "output/naming.h"
#include "output/table.h"
#include "output/target.h"
#include "schema/paths.h"

int gf_run_parse_options(struct gf_run *run, struct gf_error *err)
{
	struct gf_job *job = run->job;
	struct gf_columns *list = &run->column_refs;

	if (gf_stages_parse(run, err))
		return -1;
	for (size_t i = 0; i < run->where_count; i++)
		if (run->where[i].kind == GF_STEP_WHERE && gf_tests_parse(&run->tests, run->where[i], err))
			return -1;
	if (gf_parse_choice(&run->projection, list, job->columns, err))
		return -1;
	for (size_t i = 0; i < list->refs.count; i++) {
		struct gf_text name = gf_ref_name(list, &list->refs.items[i]);
		bool is_inputs = gf_is_name(&list->refs.items[i]) && !gf_is_declared(&run->added, name);
		bool is_nested =
		    gf_is_name(&list->refs.items[i]) && !run->makes_rows && memchr(name.bytes, '.', name.size);

		if ((is_inputs || is_nested) &&
		    gf_columns_add_name(is_inputs ? &run->input_names : &run->nested_names, name, err))
			return -1;
		/* In JSON a number is a path. */
		if (list->refs.items[i].first && !run->makes_rows &&
		    gf_array_push(&run->input_names.refs, list->refs.items[i], err))
			return -1;
	}
	if (gf_add_possible_names(&run->projection, list, &run->input_names, err))
		return -1;
	/* How rows are shown must not change a table that is saved. */
	job->input.shows_members =
	    job->to >= GF_TO_TABLE && !run->makes_rows && !(run->saved_table && run->saved_table->name);
	gf_input_use(&job->input, &run->tests.columns);
	gf_input_use(&job->input, &run->input_names);
	if (gf_needs_program(run->where, run->where_count, &run->tests) && gf_derive_parse_options(run, err))
		return -1;
	return 0;
}

/* Rows that are appended to an input as it is read would be read again, without end. Not even a header may be.
 */
static int refuse_feedback(const struct gf_run *run, struct gf_error *err)
{
	const struct gf_input *input = &run->job->input;
	struct stat out, in;

	if (!input->eager || !run->output.name || fstat(run->output.fd, &out) || !S_ISREG(out.st_mode))
		return 0;
	for (size_t i = 0; i < input->path_count; i++)
		if (gf_stat_input(input, i, &in) == 0 && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return gf_fail(err,
			    "%s: this input is also standard output; use -o, which may name an input",
			    input->paths[i]);
	return 0;
}

int gf_run_open_output(struct gf_run *run, struct gf_error *err)
{
	return gf_open_row_output(&run->output, run->job, NULL, err) ? -1 : refuse_feedback(run, err);
}

int gf_run_open_input(struct gf_run *run, struct gf_error *err)
{
	struct gf_job *job = run->job;
	bool prints_rows = run->output.name && run->saved_table != &run->output;

	job->input.keeps_titles = (job->input.keeps_titles || prints_rows) && !run->makes_rows &&
	    !job->columns && job->to < GF_TO_JSONL;
	job->input.always_split |= gf_derive_splits_lines(run);
	gf_expect_path_columns(run);
	if (job->rejects && !run->rejects.name && gf_open_rejects(&run->rejects, job, err))
		return -1;
	if (run->stage_count)
		gf_input_implies_json(&job->input);
	if (refuse_feedback(run, err) || gf_reader_open(&run->reader, job, err))
		return -1;
	if (run->nested_names.refs.count && gf_schema_add_paths(&run->reader.schema, &run->nested_names, err))
		return -1;
	if ((run->before_plan && run->before_plan(run, err)) ||
	    (run->inherited_zone && gf_check_pruning(job, err)) ||
	    gf_refuse_listed_output(&job->input, run->saved_table ? run->saved_table->name : NULL, err))
		return -1;
	return gf_stages_open(run, err) ? -1 : gf_run_start_plan(run, err);
}

int gf_run_start_plan(struct gf_run *run, struct gf_error *err)
{
	if (gf_find_path_columns(run, err))
		return -1;
	if (gf_has_program(&run->deriver))
		return gf_derive_open_input(run, err);
	gf_plan_start(&run->plan, &run->reader.input, &run->reader.schema, &run->job->spelling);
	return run->where_count
	    ? gf_tests_find(&run->tests, &run->plan, &run->reader.schema, run->reader.where, err)
	    : 0;
}

int gf_run_add_columns(
    struct gf_run *run, const struct gf_columns *list, enum gf_role role, bool ascending, struct gf_error *err)
{
	return gf_plan_add_list(&run->plan, &run->reader.schema, run->reader.where, list, role, ascending, err);
}

static int set_dialect(struct gf_run *run, struct gf_dialect to, struct gf_error *err)
{
	const struct gf_job *job = run->job;
	uint8_t terminator = to.zero_terminated ? 0 : run->reader.schema.line_end == GF_CR ? '\r' : '\n';
	struct gf_table_style style = {
	    to, terminator, job->to == GF_TO_BARS, job->omits_header, &run->plan.notation};

	if (!job->input.keep_comments && !gf_dialect_passes(run->plan.dialect, to))
		run->reader.schema.comments.size = 0;
	run->printer.to = run->to = to;
	run->printer.loop = gf_run_copies_rows(run) ? GF_LOOP_ROW : GF_LOOP_LINE;
	if (job->to >= GF_TO_TABLE)
		return gf_start_table(&run->output, style, err);
	return run->output.name ? gf_check_terminal(to, run->output.fd, err) : 0;
}

/* Totals print lines only as their keys. */
static bool converts_lines(const struct gf_run *run)
{
	return run->job->to != GF_TO_SAME && run->job->to < GF_TO_TABLE &&
	    (!run->makes_rows || run->plan.key_count);
}

int gf_run_choose_dialect(struct gf_run *run, struct gf_dialect from, struct gf_error *err)
{
	const struct gf_job *job = run->job;
	bool is_unknown =
	    run->reader.stream && !run->reader.schema.width && !gf_input_sets_dialect(&job->input);
	struct gf_named_output output = {
	    run->output.name, *job->input.paths, from, run->makes_rows || job->columns, is_unknown};
	enum gf_target_format to = job->to;

	if (to == GF_TO_SAME && gf_target_by_name(output, &to, err))
		return -1;
	struct gf_dialect dialect =
	    to >= GF_TO_TABLE ? GF_CELL_DIALECT : gf_dialect_to(to, from, output.makes_rows);

	if (run->plan.has_derived && gf_derive_choose_dialect(run, dialect, err))
		return -1;
	if (converts_lines(run) && gf_check_whole_lines(&run->reader.schema, "--to", run->reader.where, err))
		return -1;
	run->projection.quotes_end_mark = to == GF_TO_CSV;
	return set_dialect(run, dialect, err);
}

/* A ragged row must hold the chosen columns that can only be its own. */
static void require_columns(struct gf_run *run, const struct gf_scope *all)
{
	bool adds_none = all->input_width == all->names.width;

	for (size_t i = 0; all->input_width && i < run->projection.count; i++) {
		struct gf_chosen_column column = run->projection.items[i];

		if (!column.is_added && !column.is_open && !column.is_optional &&
		    (adds_none || column.index < all->input_width))
			gf_plan_require(&run->plan, column.index);
	}
}

static int name_once(struct gf_run *run, gf_column_namer *name_columns, void *context, struct gf_error *err)
{
	if (run->is_named)
		return 0;
	run->is_named = true;
	run->header.line = gf_run_line(run);
	return name_columns(context, &run->header, err);
}

int gf_run_choose_columns(struct gf_run *run, const struct gf_schema *source, const char *where,
    gf_column_namer *name_columns, void *context, struct gf_error *err)
{
	struct gf_scope *scope = &run->header.scope;
	struct gf_line line = gf_run_line(run);
	bool has_no_rows = source->width == 0;
	struct gf_lookup lookup = {
	    .schema = &scope->names, .where = where, .ragged = has_no_rows || run->plan.ragged};

	/* An input that is read twice has its columns chosen twice. */
	gf_header_free(&run->header);
	run->header = (struct gf_header){.scope.names.dialect.quotes = source->dialect.quotes};
	run->is_named = false;
	/* A name that the output cannot hold is no fault if it is not printed. */
	if (!gf_needs_scope(&line, source->dialect) && !(run->cuts_rows && !run->job->omits_header))
		return 0;
	int failed = name_once(run, name_columns, context, err);

	run->projection.printed = &run->printed;
	/* A table finds the members of whole objects itself. */
	if (!failed && run->job->to >= GF_TO_TABLE && gf_prints_objects(&run->projection, scope))
		failed = set_dialect(run, gf_json_dialect(source->dialect.zero_terminated), err);
	if (failed ||
	    gf_bind_projection(&run->projection, scope, run->to, &run->column_refs, &lookup, has_no_rows, err))
		return -1;
	require_columns(run, scope);
	return 0;
}

int gf_run_compile_printer(struct gf_run *run, const struct gf_joined_table *table, struct gf_error *err)
{
	struct gf_print_job job = {&run->header.scope,
	    run->cuts_rows ? &run->projection : gf_run_line(run).projection, &run->reader.schema, table,
	    &run->plan, &run->added};

	/* The scope cannot say which further fields of a ragged row are cut. */
	return run->cuts_rows && run->plan.ragged ? 0 : gf_compile_printer(&run->printer, &job, err);
}

bool gf_run_copies_rows(const struct gf_run *run)
{
	bool may_be_end_mark = run->projection.quotes_end_mark && (run->plan.width == 1 || run->plan.ragged);

	return !run->job->columns && !run->cuts_rows && !may_be_end_mark &&
	    !gf_has_unprinted_bytes(&run->reader.schema) && gf_dialect_passes(run->plan.dialect, run->to);
}

int gf_run_put_header(struct gf_run *run, const struct gf_schema *schema, gf_column_namer *name_columns,
    void *context, struct gf_error *err)
{
	struct gf_text top = {run->reader.schema.comments.data, run->reader.schema.comments.size};
	struct gf_buffer *row = &run->header.line.out;
	/* An empty array has no row to show its columns, but options have named them. */
	bool has_columns = schema->width || (run->reader.has_header && !gf_has_fixed_columns(schema->dialect));

	if (!gf_prints_header(schema, run->to) || !has_columns || run->job->omits_header)
		row->size = 0;
	else if (name_once(run, name_columns, context, err) ||
	    gf_header_finish(&run->header, schema->line_end, err))
		return -1;
	if (run->job->to >= GF_TO_TABLE)
		return gf_set_table_top(&run->output, top, (struct gf_text){row->data, row->size}, err);
	if (top.size && gf_buffer_prepend(row, top, err))
		return -1;
	return row->size ? gf_output_put(&run->output, row, err) : 0;
}

int gf_run_commit(struct gf_run *run, struct gf_error *err)
{
	const struct gf_job *job = run->job;
	char message[PATH_MAX + 64];

	if (gf_check_chosen_paths(run, err) || gf_output_finish(&run->output, err) ||
	    gf_output_commit(&run->rejects, err) || gf_output_commit(&run->output, err))
		return -1;
	if (job->stats.bad) {
		snprintf(message, sizeof message, "skipped %" PRIu64 " bad row%s%s%s", job->stats.bad,
		    job->stats.bad == 1 ? "" : "s", job->rejects ? "; see " : "",
		    job->rejects ? job->rejects : "");
		job->warn(message);
	}
	return 0;
}

void gf_run_close(struct gf_run *run)
{
	gf_reader_close(&run->reader);
	gf_stages_free(run);
	gf_tests_free(&run->tests);
	gf_array_free(&run->wanted.indices);
	gf_array_free(&run->wanted.from_path);
	gf_deriver_free(&run->deriver);
	gf_columns_free(&run->column_refs);
	gf_columns_free(&run->input_names);
	gf_columns_free(&run->nested_names);
	gf_declared_names_free(&run->added);
	gf_header_free(&run->header);
	gf_projection_free(&run->projection);
	gf_printer_free(&run->printer);
	gf_output_discard(&run->output);
	gf_output_discard(&run->rejects);
	free(run->inherited_zone);
}
