#include "tools/partition/partitioner.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/prune.h"

static bool is_ordered(enum gf_partition_mode split)
{
	return split == GF_BY_RANGE || split == GF_BY_QUANTILES;
}

static int check_foreign_key(const struct gf_plan *plan, enum gf_route_rule rule, struct gf_error *err)
{
	if (rule != GF_ROUTE_SPARK && plan->key_count > 1)
		return gf_fail_usage(err, "--hash-function: Kafka and Iceberg hash a key of one column");
	for (uint32_t i = 0; i < plan->key_count; i++) {
		const struct gf_column *column = &plan->columns[i];
		bool text =
		    (column->type == GF_STR && !column->icase && !column->trim) || column->type == GF_BYTES;

		if (!text && column->type != GF_I32 && column->type != GF_I64 &&
		    !(column->type == GF_SIGNED && column->size >= 4))
			return gf_fail_usage(
			    err, "--hash-function: other systems' hashes take only str, i32 and i64 keys");
	}
	return 0;
}

static gf_column_namer name_columns;

/* Ranges run from the smallest key up, which in ordering keys is from the worst to the best. */
static int plan_keys(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_run *run = &job->run;
	enum gf_partition_mode split = job->options->split;

	run->plan.null_order = GF_NULLS_FIRST;
	run->plan.null_is_empty = split == GF_BY_VALUE;
	if (split > GF_BY_QUANTILES)
		return 0;
	if (gf_run_add_columns(run, &job->key_refs, is_ordered(split) ? GF_ORDERING : GF_HASHED, false, err))
		return -1;
	return job->options->hash_function == GF_ROUTE_NATIVE
	    ? 0
	    : check_foreign_key(&run->plan, job->options->hash_function, err);
}

/* --columns sees the rows without their keys, so its own message would deny that the input has one. */
static int refuse_chosen_keys(const struct gf_run *run, struct gf_error *err)
{
	const struct gf_columns *chosen = &run->column_refs;
	uint32_t index;

	for (size_t i = 0; run->cuts_rows && i < chosen->refs.count; i++) {
		struct gf_text name = gf_ref_name(chosen, &chosen->refs.items[i]);

		if (gf_is_name(&chosen->refs.items[i]) &&
		    gf_find_name(&run->reader.schema, name, &index) == 1 && gf_is_key_column(&run->plan, index))
			return gf_fail(err,
			    "%s: --columns names the key %s, which --hive takes out of the rows; add --keep-keys",
			    run->reader.where, gf_excerpt(name.bytes, name.size).text);
	}
	return 0;
}

static int open_input(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_run *run = &job->run;

	run->job->input.keeps_titles = !gf_drops_keys(job);
	if (gf_run_open_input(run, err) || plan_keys(job, err))
		return -1;
	run->cuts_rows = gf_drops_keys(job);
	if (refuse_chosen_keys(run, err) || gf_run_choose_dialect(run, run->plan.dialect, err))
		return -1;
	return gf_run_choose_columns(run, &run->reader.schema, run->reader.where, name_columns, job, err);
}

static int check_part_count(const struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_partition_job *options = job->options;

	if (job->fixed_parts > options->max_parts)
		return gf_fail_usage(err, "%" PRIu64 " parts are more than --max-parts, %" PRIu64 "; raise it",
		    job->fixed_parts, options->max_parts);
	for (size_t i = 0; job->fixed_parts && i < options->selected_count; i++)
		if (options->selected[i].last >= job->fixed_parts)
			return gf_fail_usage(
			    err, "--select: the parts are numbered from 0 to %" PRIu64, job->fixed_parts - 1);
	return 0;
}

static int decide_parts(struct gf_partitioner *job, struct gf_error *err)
{
	enum gf_partition_mode split = job->options->split;

	if (split == GF_BY_HASH || split == GF_BY_QUANTILES || split == GF_ROUND_ROBIN)
		job->fixed_parts = job->options->amount;
	if (check_part_count(job, err))
		return -1;
	if (split == GF_BY_QUANTILES &&
	    (gf_note_inputs(&job->run.job->input, &job->inputs, err) || gf_spool_inputs(job, err)))
		return -1;
	if (open_input(job, err))
		return -1;
	if (split == GF_BY_RANGE)
		return gf_parse_bounds(job, err) ? -1 : check_part_count(job, err);
	if (split != GF_BY_QUANTILES)
		return 0;
	if (gf_find_quantiles(job, err))
		return -1;
	gf_reader_close(&job->run.reader);
	return open_input(job, err);
}

/* Under --hive nothing is appended, so names that are alike stay so. */
static int name_part_columns(void *context, struct gf_header *header, struct gf_error *err)
{
	const struct gf_partitioner *job = context;
	const struct gf_schema *schema = &job->run.reader.schema;
	size_t start = header->line.out.size;

	if (!gf_drops_keys(job))
		return gf_header_columns(header, schema, err);
	for (uint32_t index = 0; index < schema->width; index++)
		if (!gf_is_key_column(&job->run.plan, index) && gf_header_keep(header, schema, index, err))
			return -1;
	return gf_line_mark_empty_row(&header->line, start, err);
}

static int name_columns(void *context, struct gf_header *header, struct gf_error *err)
{
	const struct gf_partitioner *job = context;

	if (name_part_columns(context, header, err))
		return -1;
	return job->options->destination == GF_TO_TAGS ? gf_header_name(header, NULL, gf_text_of("part"), err)
	                                               : 0;
}

static int declare_tag(struct gf_partitioner *job, struct gf_error *err)
{
	if (job->options->destination != GF_TO_TAGS)
		return 0;
	return gf_run_will_add(&job->run, NULL, gf_text_of("part"), GF_EXACT_NAME, err)
	    ? -1
	    : gf_run_will_add(&job->run, NULL, gf_text_of("part_2"), GF_EXACT_NAME, err);
}

/* The header of each part is made even if rows are only printed, since --size counts it. */
static int make_headers(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_run *run = &job->run;
	const struct gf_schema *schema = &run->reader.schema;
	uint32_t keys = 0;

	while (gf_drops_keys(job) && keys < schema->width && gf_is_key_column(&run->plan, keys))
		keys++;
	if (keys && keys == schema->width)
		return gf_fail(err,
		    "%s: every column is a key, so --hive would leave the rows empty; add --keep-keys",
		    run->reader.where);
	job->header.line = gf_run_line(run);
	if (gf_buffer_append(&job->header.line.out, schema->comments.data, schema->comments.size, err))
		return -1;
	if (gf_run_prints_header(run) &&
	    (name_part_columns(job, &job->header, err) ||
	        gf_header_finish(&job->header, schema->line_end, err)))
		return -1;
	return gf_writes_files(job->options) ? 0 : gf_run_put_header(run, schema, name_columns, job, err);
}

static void choose_suffix(struct gf_partitioner *job)
{
	const struct gf_run *run = &job->run;
	const struct gf_projection *chosen = &run->projection;
	uint32_t width =
	    chosen->count && !chosen->items->is_open ? (uint32_t)chosen->count : run->reader.schema.width;

	snprintf(job->suffix, sizeof job->suffix, ".%s%s",
	    gf_format_of(run->to)->names(run->to, width).extension, gf_fanout_suffix(&job->files.fanout));
}
static int open_destination(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_partition_job *options = job->options;
	const struct gf_job *common = job->run.job;

	if (!gf_writes_files(options))
		return gf_run_open_output(&job->run, err);
	job->files.fanout.directory.appends = options->append;
	job->files.fanout.directory.inputs = common->input.paths;
	job->files.fanout.directory.input_count = common->input.path_count;
	if (options->destination == GF_TO_FILTER ? gf_directory_stage_scratch(&job->files.fanout.directory, err)
	                                         : gf_directory_stage(&job->files.fanout.directory,
	                                               common->output, options->force, common->sync, err))
		return -1;
	return gf_part_files_open(&job->files, common, options->compression, err);
}

/* Whether appended files start with a header is for the directory to say, so that no night is read otherwise.
 */
static int inherit_header_rule(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_directory *directory = &job->files.fanout.directory;
	struct gf_job *common = job->run.job;
	struct gf_manifest old = {0};

	if (!directory->appends || !directory->has_old_parts || common->omits_header ||
	    common->input.header_rule != GF_HEADER_NOTICED)
		return 0;
	int failed = gf_manifest_open_layout(&old, directory->name, err);

	common->input.header_rule = gf_recorded_header(&old.layout);
	gf_manifest_free(&old);
	return failed;
}

static int route_rows(struct gf_partitioner *job, struct gf_error *err)
{
	return gf_route_rows(job, err) ? -1 : gf_check_inputs(&job->run.job->input, &job->inputs, err);
}

static int write_parts(struct gf_partitioner *job, struct gf_error *err)
{
	if (gf_open_old_parts(job, err))
		return -1;
	/* Input of no bytes adds nothing, but the guards still apply. */
	if (job->old.manifest.parts.count && job->run.reader.schema.width == 0)
		return route_rows(job, err);
	while (job->parts < job->fixed_parts)
		if (gf_add_numbered_part(job, err))
			return -1;
	if (route_rows(job, err) || gf_fanout_finish(&job->files.fanout, err) ||
	    gf_output_finish(&job->run.rejects, err))
		return -1;
	gf_snapshot_release(&job->listing.snapshot);
	if (job->options->destination == GF_TO_FILTER)
		return gf_run_filters(job, err);
	return gf_keep_old_parts(job, err) || gf_write_part_manifest(job, err) ||
	        gf_output_commit(&job->run.rejects, err)
	    ? -1
	    : gf_directory_publish(&job->files.fanout.directory, err);
}

static int partition(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_run *run = &job->run;
	const struct gf_partition_job *options = job->options;

	run->before_plan = gf_inherit_directory_zone;
	gf_input_use(&run->job->input, &job->key_refs);
	run->takes_only_columns = run->job->keys || options->split > GF_BY_QUANTILES;
	run->job->input.eager = !gf_writes_files(options);
	run->job->input.counts_rows = true;
	if (gf_columns_parse(&job->key_refs, run->job->keys,
	        GF_TAKES_TYPES | (is_ordered(options->split) ? 0 : GF_TAKES_OPEN_RANGES), "--key", err) ||
	    declare_tag(job, err) || gf_run_parse_options(run, err))
		return -1;
	if (is_ordered(options->split) && gf_columns_width(&job->key_refs) > 1)
		return gf_fail_usage(err, "--range and --quantiles take one key column");
	/* A run that reads the directory that it replaces must list the parts only once it has its turn. */
	if (open_destination(job, err) || inherit_header_rule(job, err) ||
	    gf_list_job_inputs(&job->listing, run->job, err))
		return -1;
	if (decide_parts(job, err) || make_headers(job, err))
		return -1;
	choose_suffix(job);
	if (gf_writes_files(options) ? write_parts(job, err) : route_rows(job, err))
		return -1;
	if (gf_run_commit(run, err))
		return -1;
	return options->quiet && run->job->stats.rows_out == 0
	    ? gf_fail_as(err, &(struct gf_error){.status = GF_NOT_FOUND})
	    : 0;
}

int gf_partition(struct gf_job *common, const struct gf_partition_job *options, struct gf_error *err)
{
	struct gf_partitioner job = {.run.job = common, .options = options};
	struct gf_input given = common->input;
	int failed = partition(&job, err);

	gf_run_close(&job.run);
	gf_fanout_free(&job.files.fanout);
	for (size_t i = 0; i < job.copies.count; i++)
		if (job.copies.items[i] >= 0)
			close(job.copies.items[i]);
	gf_listing_free(&job.listing);
	common->input = given;
	gf_array_free(&job.copies);
	gf_array_free(&job.inputs);
	gf_array_free(&job.bound_words);
	gf_array_free(&job.bound_starts);
	gf_buffer_free(&job.path);
	gf_buffer_free(&job.layout_text);
	gf_old_parts_free(&job.old);
	gf_header_free(&job.header);
	gf_keymap_free(&job.values.map);
	gf_arena_free(&job.names);
	gf_columns_free(&job.key_refs);
	return failed;
}
