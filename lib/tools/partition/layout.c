/* How a directory's parts were made: what its manifest records, and whether --append would make them alike. */
#include <inttypes.h>

#include "tools/partition/partitioner.h"

/* A directory of 0.1 records nothing, so the first rows of a few of its parts have to show it. */
enum { PARTS_SAMPLED = 8 };

static int append_printable(struct gf_buffer *out, struct gf_text text, struct gf_error *err)
{
	for (size_t i = 0; i < text.size; i++)
		if (gf_buffer_printf(
		        out, err, text.bytes[i] < ' ' || text.bytes[i] == '%' ? "%%%02X" : "%c", text.bytes[i]))
			return -1;
	return 0;
}

static int describe_mode(const struct gf_partition_job *options, struct gf_buffer *out, struct gf_error *err)
{
	static const char *const modes[] = {"hash", "by-value", "range", "quantiles", "rows", "size",
	    "round-robin"},
	                         *const functions[] = {"native", "spark", "kafka", "iceberg"};

	if (gf_buffer_printf(out, err, "--%s%s%s", modes[options->split], options->hive ? " --hive" : "",
	        options->keep_keys ? " --keep-keys" : ""))
		return -1;
	if (options->split == GF_BY_RANGE)
		return gf_buffer_printf(out, err, "=")
		    ? -1
		    : append_printable(out, gf_text_of(options->bounds), err);
	if (options->amount && gf_buffer_printf(out, err, "=%" PRIu64, options->amount))
		return -1;
	if (options->hash_function != GF_ROUTE_NATIVE)
		return gf_buffer_printf(out, err, " --hash-function=%s", functions[options->hash_function]);
	return options->seed ? gf_buffer_printf(out, err, " --seed=%" PRIu64, options->seed) : 0;
}

/* By its name if it has one, however it was given, since --columns may have moved it. */
static int describe_column(
    const struct gf_schema *schema, const struct gf_column *column, struct gf_buffer *out, struct gf_error *err)
{
	const char *type = gf_type_word(column->type);
	struct gf_name_room room;
	int failed;

	if (column->index >= GF_FIRST_WORD)
		failed = gf_buffer_printf(out, err, column->index == GF_WHOLE_ROW ? "(whole row)" : "1");
	else if (schema->has_names)
		failed = append_printable(out, gf_column_name(schema, column->index, &room), err);
	else
		failed = gf_buffer_printf(out, err, "%u", column->index + 1);
	if (failed || (type && column->index != GF_WHOLE_ROW && gf_buffer_printf(out, err, ":%s", type)))
		return -1;
	return gf_buffer_printf(out, err, "%s%s%s%s", column->icase ? ":icase" : "",
	    column->trim ? ":trim" : "", column->period ? ":" : "",
	    column->period ? gf_period_word(column->period) : "");
}

static int describe_key(const struct gf_run *run, struct gf_buffer *out, struct gf_error *err)
{
	const struct gf_spelling *spelling = &run->job->spelling;

	for (uint32_t i = 0; i < gf_first_value(&run->plan); i++)
		if (gf_buffer_append(out, ",", i > 0, err) ||
		    describe_column(&run->reader.schema, &run->plan.columns[i], out, err))
			return -1;
	for (uint32_t i = 0; i < spelling->null_count; i++)
		if (gf_buffer_printf(out, err, " --null=") ||
		    append_printable(out, gf_text_of(spelling->nulls[i]), err))
			return -1;
	if (spelling->decimal_comma && gf_buffer_printf(out, err, " --decimal-comma"))
		return -1;
	if (!spelling->thousands)
		return 0;
	return gf_buffer_printf(out, err, " --thousands=")
	    ? -1
	    : append_printable(out,
	          (struct gf_text){(const uint8_t *)&spelling->thousands, gf_packed_size(spelling->thousands)},
	          err);
}

static int describe_records(const struct gf_run *run, struct gf_buffer *out, struct gf_error *err)
{
	struct gf_buffer layout = {0};
	bool failed = gf_schema_describe_layout(&run->reader.schema, &layout, err) ||
	    (run->job->columns && gf_buffer_printf(&layout, err, " --columns=%s", run->job->columns)) ||
	    gf_buffer_printf(out, err, "--binary=") ||
	    append_printable(out, (struct gf_text){layout.data, layout.size}, err);

	gf_buffer_free(&layout);
	return failed ? -1 : 0;
}

static int describe_format(const struct gf_run *run, struct gf_buffer *out, struct gf_error *err)
{
	const struct gf_format *format = gf_format_of(run->to);
	uint64_t delimiter = gf_packed_delimiter(run->to);
	bool is_usual = format->names_itself || delimiter == (run->to.quotes ? ',' : '\t');

	if (!format->is_text)
		return describe_records(run, out, err);
	if (gf_buffer_printf(out, err, "%s%s%s%s%s", format->names(run->to, run->reader.schema.width).dialect,
	        gf_prints_header(&run->reader.schema, run->to) ? " --header" : "",
	        run->to.zero_terminated ? " --zero-terminated" : "", run->to.backslash ? " --backslash" : "",
	        run->to.skips_spaces ? " --skip-initial-space" : ""))
		return -1;
	if (is_usual)
		return 0;
	return gf_buffer_printf(out, err, " --%squotes --delimiter=", run->to.quotes ? "" : "no-")
	    ? -1
	    : append_printable(
	          out, (struct gf_text){(const uint8_t *)&delimiter, gf_delimiter_size(run->to)}, err);
}

int gf_describe_layout(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_buffer *text = &job->layout_text;
	/* Input of no bytes shows neither its columns nor its dialect. */
	bool is_known = job->run.reader.schema.width;

	if (describe_mode(job->options, text, err) || gf_buffer_append(text, "", 1, err) ||
	    (is_known && describe_key(&job->run, text, err)) || gf_buffer_append(text, "", 1, err) ||
	    (is_known && describe_format(&job->run, text, err)) || gf_buffer_append(text, "", 1, err))
		return -1;
	job->layout.mode = (char *)text->data;
	job->layout.key = strchr(job->layout.mode, 0) + 1;
	job->layout.format = strchr(job->layout.key, 0) + 1;
	return 0;
}

static int check_recorded(const char *what, const char *old, const char *given, struct gf_error *err)
{
	if (!old || !*old || !*given || strcmp(old, given) == 0)
		return 0;
	return gf_fail(err, "its %s is %s, and this run's is %s", what, gf_excerpt(old, strlen(old)).text,
	    gf_excerpt(given, strlen(given)).text);
}

static int check_files(const struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_manifest *old = &job->old.manifest;
	bool knows_suffix = job->run.reader.schema.width && gf_has_old_bytes(job);

	if (job->fixed_parts && job->fixed_parts != old->parts.count)
		return gf_fail(
		    err, "it has %zu parts, and this run makes %" PRIu64, old->parts.count, job->fixed_parts);
	/* Where no row can show it, a numbered part is not taken for that of a key which is spelled so. */
	if (!old->layout.mode && !job->fixed_parts && !gf_run_copies_rows(&job->run) && old->parts.count &&
	    strncmp(old->parts.items->path, "part-00000.", strlen("part-00000.")) == 0)
		return gf_fail_other_name(old->parts.items->path, err);
	for (size_t i = 0; i < old->parts.count; i++) {
		const char *path = old->parts.items[i].path;
		size_t size = strlen(path), stem = size - gf_min(size, strlen(job->suffix));

		if (gf_codec_for_name(path) != job->options->compression.codec ||
		    (knows_suffix && strcmp(path + stem, job->suffix) != 0))
			return gf_fail(err, "it has %s, and this run's parts end in %s",
			    gf_excerpt(path, size).text, job->suffix);
	}
	return 0;
}

/* The width of the rows that this run puts in its parts. */
static uint32_t part_width(const struct gf_partitioner *job)
{
	const struct gf_run *run = &job->run;
	uint32_t all = 0, chosen = 0;

	for (uint32_t index = 0; index < run->reader.schema.width; index++)
		all += !gf_drops_keys(job) || !gf_is_key_column(&run->plan, index);
	for (size_t i = 0; i < run->projection.count; i++)
		chosen += run->projection.items[i].is_open ? all - run->projection.items[i].index : 1;
	return run->projection.count ? chosen : all;
}

/* New parts get the header as the old ones have it, since one run would have kept the first. */
static int adopt_header(struct gf_partitioner *job, const struct gf_schema *old, struct gf_error *err)
{
	struct gf_buffer *header = &job->header.line.out;
	struct gf_text end = gf_line_end_text(old->line_end);
	struct gf_schema own = {.dialect = old->dialect};
	size_t top = job->run.reader.schema.comments.size;
	size_t size = header->size - top - gf_line_end_text(job->run.reader.schema.line_end).size;
	int failed = gf_schema_set_header(&own, header->data + top, (uint32_t)size, err);

	if (!failed && !gf_same_columns(old, &own))
		failed = gf_fail(err, "its header is %s, and this run's is %s",
		    gf_excerpt(old->header.data, old->header.size).text,
		    gf_excerpt(header->data + top, size).text);
	gf_schema_free(&own);
	header->size = top;
	return failed || gf_buffer_append(header, old->header.data, old->header.size, err)
	    ? -1
	    : gf_buffer_append(header, end.bytes, end.size, err);
}

struct sample {
	struct gf_partitioner *job;
	uint32_t part;
	bool is_enough;
};

static int check_chunk(void *context, struct gf_step *step, struct gf_error *err)
{
	struct sample *sample = context;
	struct gf_partitioner *job = sample->job;
	bool belongs = true;

	if (step->number > 0 && step->batch.count) {
		sample->is_enough = true;
		return gf_fail(err, "no more is needed");
	}
	for (uint32_t row = 0; belongs && row < step->batch.count; row++) {
		uint32_t found = 0;

		if (!job->fixed_parts &&
		    (gf_name_value(job, step->chunk->data, gf_step_fields(step, row), err) ||
		        gf_find_old_part(job, &found, err)))
			return -1;
		belongs =
		    job->fixed_parts ? step->batch.values[row] == sample->part : found == sample->part + 1;
	}
	return belongs
	    ? 0
	    : gf_fail(err, "%s has rows that this mode and key would put elsewhere", step->piece.name);
}

static int check_rows(struct gf_partitioner *job, struct gf_run *run, uint32_t part, struct gf_error *err)
{
	struct sample sample = {job, part, false};
	struct gf_pass pass = {
	    .run = run, .task = gf_routing_task(job), .context = &sample, .work = check_chunk};
	const struct gf_stats *stats = &run->job->stats;
	struct gf_error cause = {0};

	run->plan = job->run.plan;
	pass.task.kind = job->fixed_parts ? GF_TASK_ROUTE : GF_TASK_KEYS;
	pass.task.wants_fields = !job->fixed_parts;
	if (gf_pass_run(&pass, &cause))
		return sample.is_enough ? 0 : gf_fail_as(err, &cause);
	if (stats->rows_in + stats->blank == job->old.manifest.parts.items[part].rows)
		return 0;
	return gf_fail(err,
	    "%s has a header where this run has none, or the other way round, or it was changed",
	    run->job->input.paths[0]);
}

static struct gf_input input_for_part(const struct gf_run *run, const char *const *path)
{
	bool is_text = gf_format_of(run->to)->is_text;

	return (struct gf_input){.paths = path,
	    .path_count = 1,
	    .format = run->to.format,
	    .delimiter = gf_packed_delimiter(run->to),
	    .backslash = run->to.backslash,
	    .skips_spaces = run->to.skips_spaces,
	    .quoting = run->to.quotes ? GF_QUOTING_ON : GF_QUOTING_OFF,
	    .layout = is_text ? NULL : "",
	    .header = gf_prints_header(&run->reader.schema, run->to),
	    .zero_terminated = run->to.zero_terminated,
	    .comment = run->reader.input.comment,
	    .keep_blank = true,
	    .max_record = GF_LARGEST_RECORD,
	    .continues = is_text ? NULL : &run->reader.schema};
}

static int check_top(struct gf_partitioner *job, const struct gf_reader *part, struct gf_error *err)
{
	if (part->input.header)
		return adopt_header(job, &part->schema, err);
	if (part->input.continues || gf_format_of(job->run.to)->names_itself || job->run.plan.ragged ||
	    !part->schema.width || part->schema.width == part_width(job))
		return 0;
	return gf_fail(
	    err, "its rows have %u columns, and this run's have %u", part->schema.width, part_width(job));
}

/* The run that wrote the part has given it already. */
static void ignore_warning(const char *message)
{
	(void)message;
}

static int check_part(struct gf_partitioner *job, uint32_t part, bool is_first, struct gf_error *err)
{
	const struct gf_job *common = job->run.job;
	const char *path = NULL;
	struct gf_job reading = {.input = input_for_part(&job->run, &path),
	    .threads = 1,
	    .memory = common->memory,
	    .backend = common->host,
	    .host = common->host,
	    .warn = ignore_warning};
	struct gf_run run = {.job = &reading};
	struct gf_buffer text = {0};
	bool rows_show_key = gf_run_copies_rows(&job->run) && !job->options->hive;
	bool failed =
	    gf_buffer_printf(&text, err, "%s/%s", common->output, job->old.manifest.parts.items[part].path);

	path = (char *)text.data;
	failed = failed || gf_run_open_input(&run, err) || (is_first && check_top(job, &run.reader, err)) ||
	    (!job->old.manifest.layout.mode && rows_show_key && check_rows(job, &run, part, err));
	gf_run_close(&run);
	gf_buffer_free(&text);
	return failed ? -1 : 0;
}

static int check_parts(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_manifest *old = &job->old.manifest;
	size_t gap = old->layout.mode ? old->parts.count : old->parts.count / PARTS_SAMPLED;

	for (size_t part = 0, next = 0; part < old->parts.count; part++) {
		if (part < next || old->parts.items[part].bytes == 0)
			continue;
		if (check_part(job, (uint32_t)part, next == 0, err))
			return -1;
		next = part + gap + 1;
	}
	return 0;
}

int gf_check_layout(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_part_layout *old = &job->old.manifest.layout;
	struct gf_error cause = {0};

	if (check_recorded("mode", old->mode, job->layout.mode, &cause) ||
	    check_recorded("key", old->key, job->layout.key, &cause) ||
	    check_recorded("format", old->format, job->layout.format, &cause) || check_files(job, &cause) ||
	    (job->run.reader.schema.width && (gf_index_old_parts(job, &cause) || check_parts(job, &cause))))
		return gf_fail(err, "%s: cannot append: %s; append as it was made, or name another directory",
		    job->run.job->output, cause.message);
	return 0;
}
