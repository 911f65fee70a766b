/* How a directory's parts were made, as its manifest records it. */
#include <inttypes.h>
#include <stdio.h>

#include "schema/zone.h"
#include "tools/partition/partitioner.h"

/* One of these follows the columns of a key that has a time, unless it is in UTC. */
#define ZONE_OPTION " --tz="
#define NO_ZONE " (no zone)"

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
		    : gf_append_recorded(out, gf_text_of(options->bounds), err);
	if (options->amount && gf_buffer_printf(out, err, "=%" PRIu64, options->amount))
		return -1;
	if (options->hash_function != GF_ROUTE_NATIVE)
		return gf_buffer_printf(out, err, " --hash-function=%s", functions[options->hash_function]);
	return options->seed ? gf_buffer_printf(out, err, " --seed=%" PRIu64, options->seed) : 0;
}

static int describe_type(const struct gf_column *column, struct gf_buffer *out, struct gf_error *err)
{
	const char *type = gf_type_word(column->type);

	if (type && column->index != GF_WHOLE_ROW && gf_buffer_printf(out, err, ":%s", type))
		return -1;
	return gf_buffer_printf(out, err, "%s%s%s%s", column->icase ? ":icase" : "",
	    column->trim ? ":trim" : "", column->period ? ":" : "",
	    column->period ? gf_period_word(column->period) : "");
}

/* By its name if it has one, however it was given, since --columns may have moved it. */
static int describe_column(
    const struct gf_schema *schema, const struct gf_column *column, struct gf_buffer *out, struct gf_error *err)
{
	struct gf_name_room room;
	int failed;

	if (column->index >= GF_FIRST_WORD)
		failed = gf_buffer_printf(out, err, column->index == GF_WHOLE_ROW ? "(whole row)" : "1");
	else if (schema->has_names)
		failed = gf_append_recorded(out, gf_column_name(schema, column->index, &room), err);
	else
		failed = gf_buffer_printf(out, err, "%u", column->index + 1);
	return failed ? -1 : describe_type(column, out, err);
}

static int describe_columns(const struct gf_schema *schema, const struct gf_column *columns, size_t count,
    struct gf_buffer *out, struct gf_error *err)
{
	for (size_t i = 0; i < count; i++)
		if (gf_buffer_append(out, ",", i > 0, err) || describe_column(schema, &columns[i], out, err))
			return -1;
	return 0;
}

static int describe_zone(const struct gf_zone *zone, struct gf_buffer *out, struct gf_error *err)
{
	if (!zone)
		return gf_buffer_printf(out, err, NO_ZONE);
	return strcmp(zone->name, GF_UTC) == 0 ? 0 : gf_buffer_printf(out, err, ZONE_OPTION "%s", zone->name);
}

/* Takes the zone from what follows the columns in a recorded key. If more columns follow, it is another key. */
static int inherit_zone(struct gf_run *run, const char *rest, struct gf_error *err)
{
	char name[GF_ZONE_NAME_ROOM + 1] = GF_UTC;

	if (*rest && *rest != ' ')
		return 0;
	if (strncmp(rest, NO_ZONE, strlen(NO_ZONE)) == 0)
		*name = 0;
	if (strncmp(rest, ZONE_OPTION, strlen(ZONE_OPTION)) == 0) {
		rest += strlen(ZONE_OPTION);
		snprintf(name, sizeof name, "%.*s", (int)gf_min(strcspn(rest, " "), GF_ZONE_NAME_ROOM), rest);
	}
	if (gf_inherit_zone(&run->job->spelling, name, run->job->output, &run->inherited_zone, err) == 0)
		return 0;
	if (err->status == GF_BAD_USAGE)
		err->advice = gf_advice("leave --tz out; only --force can give a directory another zone");
	/* As for any other difference from the directory. */
	err->status = GF_FAILED;
	return -1;
}

/* One COL of the key, before there is a plan. A name that the input lacks may be of a column that is to be
 * made. */
static int describe_ref(
    const struct gf_partitioner *job, size_t place, struct gf_buffer *out, struct gf_error *err)
{
	struct gf_lookup lookup = {&job->run.reader.schema, job->run.reader.where, .ragged = true};
	struct gf_columns one = job->key_refs;
	struct gf_column_array found = {0};
	struct gf_error missing = {0};
	const struct gf_column_ref *ref = one.refs.items += place;
	struct gf_column made = {
	    .type = (uint8_t)ref->type, .period = (uint8_t)ref->period, .icase = ref->icase, .trim = ref->trim};
	uint32_t first, count;

	one.refs.count = 1;
	if (gf_find_range(&one, ref, &lookup, &first, &count, &missing))
		return gf_append_recorded(out, gf_ref_name(&one, ref), err) ? -1
		                                                            : describe_type(&made, out, err);
	bool failed = gf_columns_find(&one, &lookup, &found, err) ||
	    describe_columns(lookup.schema, found.items, found.count, out, err);

	gf_array_free(&found);
	return failed ? -1 : 0;
}

int gf_inherit_directory_zone(struct gf_run *run, struct gf_error *err)
{
	const struct gf_partitioner *job =
	    (struct gf_partitioner *)((char *)run - offsetof(struct gf_partitioner, run));
	const struct gf_directory *directory = &job->files.fanout.directory;
	struct gf_manifest old = {0};
	struct gf_buffer own = {0};

	if (!directory->has_old_parts || !gf_has_time(&job->key_refs) || run->reader.schema.width == 0 ||
	    (run->job->spelling.zone && !directory->appends))
		return 0;
	bool failed = gf_manifest_open_layout(&old, directory->name, err);

	for (size_t i = 0; !failed && i < job->key_refs.refs.count; i++)
		failed = gf_buffer_append(&own, ",", i > 0, err) || describe_ref(job, i, &own, err);
	if (!failed && own.data && old.layout.key && strncmp(old.layout.key, (char *)own.data, own.size) == 0)
		failed = inherit_zone(run, old.layout.key + own.size, err);
	gf_manifest_free(&old);
	gf_buffer_free(&own);
	return failed ? -1 : 0;
}

static int describe_key(const struct gf_partitioner *job, struct gf_buffer *out, struct gf_error *err)
{
	const struct gf_run *run = &job->run;
	const struct gf_spelling *spelling = &run->job->spelling;

	if (describe_columns(&run->reader.schema, run->plan.columns, gf_first_value(&run->plan), out, err) ||
	    (gf_has_time(&job->key_refs) && describe_zone(spelling->zone, out, err)))
		return -1;
	for (uint32_t i = 0; i < spelling->null_count; i++)
		if (gf_buffer_printf(out, err, " --null=") ||
		    gf_append_recorded(out, gf_text_of(spelling->nulls[i]), err))
			return -1;
	if (spelling->decimal_comma && gf_buffer_printf(out, err, " --decimal-comma"))
		return -1;
	if (!spelling->thousands)
		return 0;
	return gf_buffer_printf(out, err, " --thousands=")
	    ? -1
	    : gf_append_recorded(out,
	          (struct gf_text){(const uint8_t *)&spelling->thousands, gf_packed_size(spelling->thousands)},
	          err);
}

/* Whether rows were written under this option before. An older manifest does not say. */
static bool had_option(const struct gf_partitioner *job, const char *option, bool if_unrecorded)
{
	const char *options = job->old.manifest.layout.options;

	return gf_has_old_bytes(job) && (options ? strstr(options, option) != NULL : if_unrecorded);
}

struct gf_printed_rows gf_rows_of_parts(const struct gf_partitioner *job)
{
	const struct gf_run *run = &job->run;
	const struct gf_input *input = &run->reader.input;
	bool is_open = !run->job->columns;

	for (size_t i = 0; i < run->projection.count; i++)
		is_open |= run->projection.items[i].is_open;
	return (struct gf_printed_rows){input, &run->reader.schema, run->to, run->job->columns,
	    &run->projection, .dropped_keys = gf_drops_keys(job) ? &run->plan : NULL,
	    .has_header = gf_run_prints_header(run),
	    .may_be_ragged = (run->plan.ragged && is_open) || had_option(job, "--ragged", false),
	    .may_be_blank = !gf_run_copies_rows(run) || input->keep_blank || input->parts.may_be_blank ||
	        had_option(job, "--keep-blank", true)};
}

int gf_describe_layout(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_buffer *text = &job->layout_text;
	/* Input of no bytes shows neither its columns nor its dialect. */
	bool is_known = job->run.reader.schema.width;

	if (describe_mode(job->options, text, err) || gf_buffer_append(text, "", 1, err) ||
	    (is_known && describe_key(job, text, err)) || gf_buffer_append(text, "", 1, err) ||
	    (is_known && gf_record_format(gf_rows_of_parts(job), text, err)) ||
	    gf_buffer_append(text, "", 1, err) ||
	    (is_known && gf_record_options(gf_rows_of_parts(job), text, err)) ||
	    gf_buffer_append(text, "", 1, err))
		return -1;
	job->layout.mode = (char *)text->data;
	job->layout.key = strchr(job->layout.mode, 0) + 1;
	job->layout.format = strchr(job->layout.key, 0) + 1;
	job->layout.options = strchr(job->layout.format, 0) + 1;
	return 0;
}
