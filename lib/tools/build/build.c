#include "tools/build/builder.h"

#include <errno.h>
#include <unistd.h>

#include "schema/zone.h"
#include "table/old_escapes.h"

static struct gf_table_spec spec_from_options(const struct gf_job *job, const struct gf_build_job *options)
{
	return (struct gf_table_spec){.mode = options->mode,
	    .duplicates = options->duplicates,
	    .space = options->space ? options->space : GF_DEFAULT_SPACE,
	    .keys_only = options->keys_only,
	    .skip_empty = options->skip_empty,
	    .each = options->each,
	    .first_id = options->first_id,
	    .header = job->input.header,
	    .ragged = job->input.ragged,
	    .keep_blank = job->input.keep_blank,
	    .keys = job->keys,
	    .fields = options->fields,
	    .zone = gf_zone_name(job->spelling.zone),
	    .spelling = job->spelling};
}

static int check_mode(
    const struct gf_table_spec *spec, const struct gf_build_job *options, struct gf_error *err)
{
	if (options->duplicates_given && spec->mode != GF_BASIC)
		return gf_fail_usage(err, "--duplicates applies only to a basic table");
	if ((options->each || options->first_id_given) && spec->mode != GF_COMPACTING)
		return gf_fail_usage(err, "--each and --first-id apply only to a compacting table");
	if (spec->each && !spec->keys)
		return gf_fail_usage(err, "--each needs the columns that share the dictionary: add --key");
	if (spec->each && options->print)
		return gf_fail_usage(
		    err, "--print does not go with --each, under which a row has several keys");
	if (spec->fields && spec->mode == GF_COMPACTING)
		return gf_fail_usage(
		    err, "--fields does not apply to a compacting table, whose value is an ID");
	return 0;
}

static int refuse_other_file(const struct gf_output *table, struct gf_error *err)
{
	int has_content = table->temporary.exists ? gf_has_content(table->name, err) : 0;

	if (has_content <= 0)
		return has_content;
	int is_table = gf_check_table_file(table->name, err);

	if (is_table)
		return is_table < 0 ? -1 : 0;
	return gf_fail(err,
	    "%s: this file is not a table, so a table does not replace it; name another with -o, or remove it first",
	    table->name);
}

static int open_output(
    const struct gf_job *job, const char *path, struct gf_output *table, struct gf_error *err)
{
	if (gf_output_open(table, path, (struct gf_output_options){.sync = job->sync}, err))
		return -1;
	if (isatty(table->fd))
		return gf_fail_usage(
		    err, "a table is not written to a terminal; use -o, or pipe it to ghash-query -");
	return refuse_other_file(table, err);
}

/* The lock comes first, so that the table read is the one that the run before has left. */
static int open_old_table(struct gf_builder *builder, const struct gf_build_job *options,
    struct gf_output *output, struct gf_temporary *lock, struct gf_table *old, struct gf_error *err)
{
	if (output->temporary.exists &&
	    (gf_temporary_lock(lock, output->target, false, output->name, err) || gf_output_pin(output, err)))
		return -1;
	if (options->create && strcmp(options->extend, "-") != 0 && access(options->extend, F_OK) &&
	    errno == ENOENT)
		return 0;
	if (gf_table_open(old, options->extend, err) || gf_table_verify(old, builder->run.job->threads, err) ||
	    gf_check_old_escapes(old, err))
		return -1;
	gf_table_watch(old);
	return gf_inherit_spec(builder, options, old, err);
}

static int close_ranges(const char **text, const struct gf_columns *list, const struct gf_schema *schema,
    struct gf_buffer *closed, struct gf_error *err)
{
	struct gf_buffer numbered = {0};
	bool changes = list->open_ranges || (schema->derivation && *text);
	bool failed = changes &&
	    (gf_number_new_columns(*text, schema, &numbered, err) ||
	        gf_close_ranges((const char *)numbered.data, schema, closed, err));

	*text = changes ? (const char *)closed->data : *text;
	gf_buffer_free(&numbered);
	return failed ? -1 : 0;
}

int gf_describe_input(struct gf_builder *builder, struct gf_error *err)
{
	struct gf_run *run = &builder->run;
	struct gf_table_spec *spec = &builder->spec;
	struct gf_table_shape *shape = &builder->shape;

	if (gf_schema_copy(&spec->schema, &run->reader.schema, err) ||
	    gf_shape_find(shape, spec, run->reader.where, err))
		return -1;
	if (close_ranges(&spec->keys, &shape->key_refs, &run->reader.schema, &builder->closed_keys, err) ||
	    close_ranges(&spec->fields, &shape->field_refs, &run->reader.schema, &builder->closed_fields, err))
		return -1;
	spec->header = gf_reads_header(&run->job->input, &spec->schema);
	spec->ragged |= run->plan.ragged;
	return 0;
}

int gf_plan_build(struct gf_builder *builder, struct gf_error *err)
{
	struct gf_run *run = &builder->run;
	const struct gf_table_shape *shape = &builder->shape;

	for (uint32_t i = 0; i < gf_key_columns(shape)->count; i++)
		if (gf_plan_add(&run->plan, gf_key_columns(shape)->items[i], GF_HASHED, err))
			return -1;
	for (size_t i = 0; i < shape->kept.count; i++)
		gf_plan_require(&run->plan, shape->kept.items[i]);
	run->plan.skip_empty = builder->spec.skip_empty;
	return 0;
}

static int open_input(struct gf_builder *builder, struct gf_error *err)
{
	struct gf_run *run = &builder->run;

	gf_input_use(&run->job->input, &builder->shape.key_refs);
	gf_input_use(&run->job->input, &builder->shape.field_refs);
	run->stores_rows = !builder->only_sees || builder->spec.fields || builder->spec.keys_only ||
	    builder->spec.mode == GF_COMPACTING;
	run->takes_only_columns = builder->only_sees && builder->spec.keys;
	if (gf_run_parse_options(run, err) || gf_run_open_input(run, err))
		return -1;
	return gf_describe_input(builder, err) ? -1 : gf_plan_build(builder, err);
}

/* Under --print, a key that comes again is the point, and no mistake. An old table keeps its rule for later
 * runs. */
static void expect_repeats(struct gf_builder *builder, const struct gf_build_job *options, bool has_old_table)
{
	struct gf_table_spec *spec = &builder->spec;
	bool refuses_conflicts = spec->mode == GF_BASIC && spec->duplicates == GF_DUPLICATES_ERROR;

	builder->allows_conflicts = !options->duplicates_given;
	if (refuses_conflicts && builder->allows_conflicts && !has_old_table)
		spec->duplicates = GF_DUPLICATES_FIRST;
	builder->only_sees = !options->table && !(refuses_conflicts && options->duplicates_given);
	builder->run.job->input.eager = true;
}

static int read_rows(struct gf_builder *builder, struct gf_table *old, struct gf_error *err)
{
	struct gf_run *run = &builder->run;
	struct gf_aggregate aggregate = builder->spec.each ? gf_each_aggregate() : gf_table_aggregate(builder);

	if (builder->seen.kind) {
		if (gf_seen_start(run, err))
			return -1;
		gf_seen_adapt(&builder->seen, run, &aggregate);
	}
	if (gf_groups_open(&builder->groups, aggregate, run->job->threads, err))
		return -1;
	if (old->index.file && gf_inherit_entries(builder, old, err))
		return -1;
	if (builder->spec.each)
		return gf_gather_each(builder, err);
	return gf_gather_rows(builder, err) ? -1 : gf_seen_finish(&builder->seen, run, err);
}

/* The table comes last, so that a run that fails prints its rows again the next time. */
static int build(struct gf_builder *builder, const struct gf_build_job *options, struct gf_output *table,
    struct gf_temporary *lock, struct gf_table *old, struct gf_error *err)
{
	const struct gf_table_spec *spec = &builder->spec;
	struct gf_run *run = &builder->run;
	bool saves = !options->print || options->table;

	if ((options->print && gf_run_open_output(run, err)) ||
	    (saves && open_output(run->job, options->print ? options->table : run->job->output, table, err)))
		return -1;
	if (options->extend && open_old_table(builder, options, table, lock, old, err))
		return -1;
	if (check_mode(spec, options, err) || gf_shape_parse(&builder->shape, spec, old->index.file, err))
		return -1;
	if (options->print)
		expect_repeats(builder, options, old->index.file);
	run->saved_table = table;
	run->stored_names = old->counts.keys ? &builder->shape.field_refs : NULL;
	/* A table that is extended loses nothing to empty input. */
	run->job->guards.allow_empty |= saves && old->index.file;
	if (open_input(builder, err) ||
	    (old->index.file && gf_check_new_columns(run, options->fields, old, err)) ||
	    read_rows(builder, old, err))
		return -1;
	if (saves && ((options->print && gf_seen_deliver(run, err)) || gf_save_table(builder, table, err)))
		return -1;
	if (gf_table_check_unchanged(old, err) || gf_output_finish(table, err) || refuse_other_file(table, err))
		return -1;
	if (gf_run_commit(run, err))
		return -1;
	/* Else a kill just after the rename would leave rows that are marked as seen, and that nobody has used.
	 */
	if (options->table && run->job->vouch)
		run->job->vouch(run->job);
	return gf_output_commit(table, err);
}

struct gf_builder gf_builder_for(struct gf_job *job, const struct gf_build_job *options)
{
	return (struct gf_builder){.run.job = job,
	    .spec = spec_from_options(job, options),
	    .seen = {.kind = options->print},
	    .spill.memory = job->memory};
}

void gf_builder_drop_rows(struct gf_builder *builder)
{
	gf_keymap_free(&builder->groups.map);
	gf_arena_free(&builder->staged);
	gf_arena_free(&builder->memberships);
	gf_array_free(&builder->batches);
	builder->groups = (struct gf_groups){0};
	builder->rows = 0;
}

void gf_builder_free(struct gf_builder *builder)
{
	gf_run_close(&builder->run);
	gf_builder_drop_rows(builder);
	gf_extsort_free(&builder->spill);
	gf_reorder_free(&builder->seen.waiting);
	gf_shape_free(&builder->shape);
	gf_buffer_free(&builder->closed_keys);
	gf_buffer_free(&builder->closed_fields);
	gf_schema_free(&builder->spec.schema);
}

int gf_build(struct gf_job *job, const struct gf_build_job *options, struct gf_error *err)
{
	struct gf_builder builder = gf_builder_for(job, options);
	struct gf_temporary lock = {0};
	struct gf_table old = {0};
	struct gf_output beside_rows = {0};
	int failed =
	    build(&builder, options, options->print ? &beside_rows : &builder.run.output, &lock, &old, err);

	gf_builder_free(&builder);
	gf_output_discard(&beside_rows);
	gf_temporary_discard(&lock);
	gf_table_close(&old);
	return failed;
}
