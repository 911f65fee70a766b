/* A table that is made for one query, and is never saved. */
#include "base/shortcuts.h"
#include "engine/path_columns.h"
#include "tools/build/builder.h"

static bool same_type(const struct gf_column *column, const struct gf_column_ref *ref)
{
	return column->type == ref->type && column->period == ref->period && column->icase == ref->icase &&
	    column->trim == ref->trim;
}

static int adopt_types(struct gf_builder *builder, const struct gf_columns *other, struct gf_error *err)
{
	struct gf_column_array *keys = &builder->shape.keys;

	if (other->has_types && builder->spec.schema.layout.count)
		return gf_fail_usage(err, "a binary column has the type of its layout, and takes no other");
	for (uint32_t i = 0; other->has_types && i < keys->count; i++) {
		const struct gf_column_ref *ref = gf_ref_at(other, i, keys->count),
		                           *own = gf_ref_at(&builder->shape.key_refs, i, keys->count);
		struct gf_column *column = &keys->items[i];

		if (!ref || !ref->typed)
			continue;
		if (own && own->typed && !same_type(column, ref))
			return gf_fail_usage(
			    err, "--key and --table-key give a column different types; give the type once");
		*column = (struct gf_column){.index = column->index,
		    .type = (uint8_t)ref->type,
		    .period = (uint8_t)ref->period,
		    .icase = ref->icase,
		    .trim = ref->trim};
	}
	return gf_shape_check_networks(&builder->shape, err);
}

static int narrow(struct gf_builder *builder, const struct gf_memory_build *options, struct gf_error *err)
{
	struct gf_column_array wanted = {0};
	bool failed = options->choose(options->context, &builder->spec, &builder->shape, &wanted, err) ||
	    gf_shape_narrow(&builder->shape, &builder->spec.schema, &wanted, err);

	gf_array_free(&wanted);
	return failed ? -1 : 0;
}

static int want_printed(struct gf_run *run, const struct gf_memory_build *options, struct gf_error *err)
{
	struct gf_name_room room;

	for (uint32_t index = 0;
	     options->may_print && run->job->input.by_name && index < run->reader.schema.width; index++)
		if (options->may_print(options->context, gf_column_name(&run->reader.schema, index, &room)) &&
		    gf_run_want(run, index, err))
			return -1;
	return 0;
}

static int open_rows(struct gf_builder *builder, const struct gf_memory_build *options, struct gf_error *err)
{
	struct gf_run *run = &builder->run;
	struct gf_job *job = run->job;

	if (gf_shape_parse(&builder->shape, &builder->spec, false, err))
		return -1;
	gf_input_use(&job->input, &builder->shape.key_refs);
	gf_input_use(&job->input, options->printed);
	run->stores_rows = true;
	run->takes_only_columns = run->picks_later = options->may_print && job->keys;
	run->hides_groups = options->refuses_repeats;
	run->stores_groups = options->stores_groups;
	if (gf_run_parse_options(run, err) || gf_reader_open_first(&run->reader, job, err) ||
	    (options->check && options->check(&job->input, &run->reader.stream, err)) ||
	    gf_run_open_input(run, err))
		return -1;
	*options->cancel = run->reader.cancel;
	if (want_printed(run, options, err) || gf_describe_input(builder, err) ||
	    adopt_types(builder, options->other_keys, err))
		return -1;
	/* A ragged row may lack a value, which only a row that is stored whole can show. */
	bool may_narrow =
	    options->choose && builder->shape.other_values && builder->spec.schema.width && !run->plan.ragged;

	return may_narrow && narrow(builder, options, err) ? -1 : gf_plan_build(builder, err);
}

static int gather(struct gf_builder *builder, struct gf_partitioned *parts, struct gf_error *err)
{
	struct gf_aggregate aggregate = gf_table_aggregate(builder);

	if (parts)
		gf_allow_partitions(builder, parts, &aggregate);
	return gf_groups_open(&builder->groups, aggregate, builder->run.job->threads, err)
	    ? -1
	    : gf_gather_rows(builder, err);
}

static int describe_table(const struct gf_builder *builder, struct gf_table *table, struct gf_error *err)
{
	table->spec = builder->spec;
	table->spec.keys = builder->run.job->keys;
	table->spec.schema = (struct gf_schema){0};
	return gf_schema_copy(&table->spec.schema, &builder->spec.schema, err)
	    ? -1
	    : gf_shape_copy(&table->shape, &builder->shape, err);
}

static int hold(struct gf_builder *builder, struct gf_table *table, struct gf_error *err)
{
	if (builder->parts && gf_overflow_finish(&builder->parts->rows, err))
		return -1;
	return describe_table(builder, table, err) ? -1 : gf_hold_table(builder, table, err);
}

/* Most first files have one row for each key, which takes less work, and the rest soon show. */
struct guess {
	bool is_unique, fits;
	uint64_t size; /* of the files */
};

/* A guess makes a basic table. Returns 1 if it proves wrong. */
static int build(struct gf_job *job, const struct gf_memory_build *options, struct guess guess,
    struct gf_table *table, struct gf_builder *builder, struct gf_error *err)
{
	struct gf_build_job kind = {.mode = guess.is_unique ? GF_BASIC : options->mode,
	    .duplicates = options->refuses_repeats ? GF_DUPLICATES_ERROR : GF_DUPLICATES_FIRST,
	    .keys_only = options->mode == GF_BASIC && !options->refuses_repeats};
	struct gf_error cause = {0};

	*builder = gf_builder_for(job, &kind);
	builder->stops_at_repeat = guess.is_unique;
	builder->refuses_repeats = options->refuses_repeats;
	bool failed = open_rows(builder, options, &cause) ||
	    (guess.fits ? gf_hold_unique_rows(builder, guess.size, table, &cause)
	                : gather(builder, options->parts, &cause));
	/* A row that has gone to a partition may repeat a key, and then it is the first to fail. */
	bool may_hide_repeat = failed && options->parts && builder->groups.is_closed &&
	    builder->groups.failed_at && !options->parts->rows.is_broken;

	if (may_hide_repeat && hold(builder, table, &(struct gf_error){0}) == 0)
		gf_prefer_repeat(builder, table, options->parts, &cause);
	failed = failed || (guess.fits ? describe_table(builder, table, &cause) : hold(builder, table, &cause));
	gf_count_shortcut(GF_GUESSES, guess.is_unique);
	gf_count_shortcut(GF_WRONG_GUESSES, cause.status == GF_STOPPED);
	return cause.status == GF_STOPPED ? 1 : failed ? gf_fail_as(err, &cause) : 0;
}

/* Only files can be read again after a wrong guess, and a stream with a given schema is a saved table's rows.
 */
static struct guess guess_for(const struct gf_job *job, const struct gf_memory_build *options)
{
	const struct gf_input *input = &job->input;
	struct stat status;
	uint64_t size = 0;

	if ((options->mode != GF_MULTIVALUE && !options->refuses_repeats) ||
	    (input->continues && *input->opened))
		return (struct guess){0};
	for (size_t i = 0; i < input->path_count; i++) {
		if (strcmp(input->paths[i], "-") == 0 || gf_stat_input(input, i, &status) ||
		    !S_ISREG(status.st_mode))
			return (struct guess){0};
		size += (uint64_t)status.st_size;
	}
	bool fits = size <= job->memory / 3;

	return (struct guess){fits || !options->refuses_repeats, fits, size};
}

int gf_build_in_memory(struct gf_job *job, const struct gf_memory_build *options, struct gf_table *table,
    struct gf_builder **kept, struct gf_error *err)
{
	struct gf_builder *builder = gf_alloc(1, sizeof *builder, err);
	struct gf_input input = job->input;

	if (!builder)
		return -1;
	int result = build(job, options, guess_for(job, options), table, builder, err);

	if (result > 0) {
		gf_builder_free(builder);
		if (options->parts)
			gf_partitioned_free(options->parts);
		job->input = input;
		result = build(job, options, (struct guess){0}, table, builder, err);
	}
	if (result == 0 && options->parts && gf_has_partitions(options->parts))
		*kept = builder;
	else
		gf_builder_close(builder);
	return result;
}

void gf_builder_close(struct gf_builder *builder)
{
	if (builder)
		gf_builder_free(builder);
	free(builder);
}
