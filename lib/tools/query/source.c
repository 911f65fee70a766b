/* Opens TABLE, which is a table, or rows that are made into one in memory. */
#include <stdio.h>

#include "advice/join.h"
#include "codec/codec.h"
#include "engine/prune.h"
#include "file/pipe.h"
#include "output/choice.h"
#include "table/rows.h"
#include "tools/query/querier.h"

enum { SNIFFED_SIZE = 4096 };

/* A damaged table must not pass for rows that nothing matches. */
static int check_rows(const struct gf_input *input, struct gf_stream **rows, struct gf_error *err)
{
	const char *name = (*rows)->name;
	int may_have_nul = gf_stream_peek(*rows, SNIFFED_SIZE, err) < 0
	    ? -1
	    : gf_may_have_nul(&(struct gf_opening){.stream = rows, .input = input}, err);
	size_t size = gf_min(gf_stream_ahead_size(*rows), SNIFFED_SIZE);

	if (may_have_nul < 0)
		return -1;
	if (size == 0 && !gf_pipe_is_whole(*input->paths))
		return gf_fail_no_table(name, err);
	if (may_have_nul || !memchr(gf_stream_ahead(*rows), 0, size))
		return 0;
	return gf_fail(err,
	    "%s: this is not a table, and a NUL shows that it is not plain text; build a damaged table again "
	    "(ghash-build -k KEY FILE | ghash-query - INPUT), or say how rows are written with -z, -b or --encoding",
	    name);
}

/* Whether --columns may print the joined column at this place. The input is not open yet, so it errs to yes. */
static bool may_be_chosen(
    const struct gf_querier *querier, const struct gf_columns *chosen, struct gf_text name, size_t place)
{
	struct gf_declared_name added = {querier->options->prefix, name, GF_NAME_OR_PATH};

	for (size_t i = 0; i < chosen->refs.count; i++) {
		const struct gf_column_ref *ref = &chosen->refs.items[i];

		if (ref->open_from ||
		    (ref->first ? place + 2 <= ref->last : gf_may_stand_for(gf_ref_name(chosen, ref), added)))
			return true;
	}
	return chosen->refs.count == 0;
}

static int choose_values(void *context, const struct gf_table_spec *spec, const struct gf_table_shape *shape,
    struct gf_column_array *wanted, struct gf_error *err)
{
	const struct gf_querier *querier = context;
	struct gf_lookup lookup = {.schema = &spec->schema, .where = querier->table.blocks.name};
	/* The columns of --dump are numbered otherwise. */
	const char *columns = querier->options->action == GF_QUERY_JOIN ? querier->run.job->columns : NULL;
	struct gf_columns chosen = {0};
	struct gf_name_room room;
	size_t count = 0;
	/* A list that renames or leaves out may print any column. */
	columns = columns && strpbrk(columns, "=!") ? NULL : columns;
	bool failed = gf_columns_parse(&chosen, columns, GF_TAKES_OPEN_RANGES, "--columns", err) ||
	    gf_columns_find(&querier->field_refs, &lookup, wanted, err);

	/* The columns of JSON are only those that options and folders name, so its rows stay whole. */
	bool takes_all = !querier->options->fields && !shape->values_vary;

	for (uint32_t index = 0; !failed && takes_all && index < spec->schema.width; index++)
		failed = !gf_has_column(&shape->keys, index) &&
		    gf_array_push(wanted, (struct gf_column){.index = index}, err);
	for (size_t i = 0; !failed && i < wanted->count; i++)
		if (may_be_chosen(
		        querier, &chosen, gf_column_name(&spec->schema, wanted->items[i].index, &room), i))
			wanted->items[count++] = wanted->items[i];
	wanted->count = count;
	gf_columns_free(&chosen);
	return failed ? -1 : 0;
}

static bool joins_values(const struct gf_query_job *options)
{
	return options->join == GF_DIFF || (options->join <= GF_FULL && !options->fields);
}

static bool may_print(void *context, struct gf_text name)
{
	const struct gf_querier *querier = context;

	return joins_values(querier->options) && may_be_chosen(querier, &querier->first.chosen, name, 0);
}

/* Returns 1 if the query uses the first file's columns only by name, 0 or -1. Sets those of --columns. */
static int uses_names(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	struct gf_columns *chosen = &querier->first.chosen;
	struct gf_projection edits = {0};

	if (options->action != GF_QUERY_JOIN)
		return 0;
	int result =
	    gf_parse_choice(&edits, chosen, querier->run.job->columns, err) ? -1 : chosen->refs.count > 0;

	for (size_t i = 0; result > 0 && i < chosen->refs.count; i++)
		result = gf_is_name(&chosen->refs.items[i]) && edits.edits.items[i] != GF_DROP;
	gf_projection_free(&edits);
	if (result < 0 || (options->join == GF_DIFF && !options->fields))
		return -(result < 0);
	return result || !joins_values(options);
}

static int list_first_file(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_job *job = querier->run.job;
	struct gf_first_file *first = &querier->first;

	if (gf_list_job_inputs(&first->listing, &first->job, err) ||
	    gf_refuse_listed_output(&first->job.input, job->output, err))
		return -1;
	return gf_refuse_listed_output(&first->job.input, job->rejects, err);
}

/* A removed row has these from its own path, as NEW's rows do. */
static int use_chosen_path_columns(struct gf_first_file *first, struct gf_error *err)
{
	for (size_t i = 0; i < first->chosen.refs.count; i++) {
		struct gf_text name = gf_ref_name(&first->chosen, &first->chosen.refs.items[i]);

		if (gf_input_is_path_name(&first->job.input, name) &&
		    gf_columns_add_name(&first->path_names, name, err))
			return -1;
	}
	return 0;
}

/* As with a file of no bytes, nothing would match. */
static int refuse_empty_folder(const struct gf_querier *querier, struct gf_error *err)
{
	if (querier->first.listing.folders.count == 0 || !querier->first.job.has_empty_input)
		return 0;
	return gf_fail_advising(err,
	    gf_advice("check that its files are there, and that their names start with no . or _"),
	    "%s: the directory has no row and no header", querier->options->table);
}

/* Whether a list has a name other than c1, c2 and so on, which columns have without a header. */
static bool needs_header(const struct gf_columns *list)
{
	for (size_t i = 0; i < list->refs.count; i++) {
		struct gf_text name = gf_ref_name(list, &list->refs.items[i]);
		size_t end = 1;

		while (end < name.size && gf_is_digit(name.bytes[end]))
			end++;
		if (gf_is_name(&list->refs.items[i]) && (*name.bytes != 'c' || end == 1 || end < name.size))
			return true;
	}
	return false;
}

/* The least that answers the query as a multivalue table would. */
static enum gf_mode mode_for(enum gf_join join)
{
	return join <= GF_FULL ? GF_MULTIVALUE : join == GF_COUNT ? GF_COMPACTING : GF_BASIC;
}

/* Tests, guards and the options on bad rows are the input's alone, but for the tests of a diff. */
static struct gf_job job_for_rows(const struct gf_querier *querier)
{
	const struct gf_query_job *options = querier->options;
	const struct gf_job *job = querier->run.job;
	struct gf_job side = {.input = *gf_input_as_given(&job->input),
	    .spelling = job->spelling,
	    .keys = options->table_keys ? options->table_keys : job->keys,
	    .where = job->where,
	    .where_count = options->join == GF_DIFF ? job->where_count : 0,
	    .optional = job->optional,
	    .threads = job->threads,
	    /* The keys are there twice while they become a table. */
	    .memory = job->memory / 2,
	    .chunk_size = job->chunk_size,
	    .backend = job->backend,
	    .host = job->host,
	    .warn = job->warn};

	side.input.may_differ = true;
	return side;
}

/* The first file's job is set. */
static int build_from_rows(
    struct gf_querier *querier, struct gf_stream **rows, int *cancel, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	struct gf_first_file *first = &querier->first;
	struct gf_input *input = &first->job.input;
	bool is_diff = options->join == GF_DIFF;
	int by_name = uses_names(querier, err);
	struct gf_memory_build build = {mode_for(options->join), cancel,
	    *rows && !input->continues ? check_rows : NULL, &querier->key_refs, is_diff ? NULL : choose_values,
	    by_name > 0 ? may_print : NULL, querier, is_diff, is_diff && querier->run.job->columns,
	    options->action == GF_QUERY_JOIN ? &first->parts : NULL, &first->path_names};

	input->paths = &options->table;
	input->path_count = 1;
	input->opened = rows;
	first->fields = querier->field_refs;
	first->fields.has_names = needs_header(&first->fields);
	gf_input_use(input, &first->fields);
	bool failed = by_name < 0 || (!*rows && list_first_file(querier, err)) ||
	    (is_diff && use_chosen_path_columns(first, err)) ||
	    gf_build_in_memory(&first->job, &build, &querier->table, &first->builder, err) ||
	    refuse_empty_folder(querier, err);

	if (failed && err->advice.offers_skipping)
		err->advice = gf_advice(
		    "%s (for these rows, as in ghash-build %s--bad-rows=skip -k KEY FILE%s)", err->advice.text,
		    is_diff ? "" : "-m multivalue ", gf_query_in_advice(gf_join_form_of(querier)));
	if (failed && options->action == GF_QUERY_JOIN)
		gf_advise_on_one_side(err, GF_FIRST_FILE, gf_join_form_of(querier));
	return failed ? -1 : 0;
}

static int check_for_rows(const struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	const char *name = querier->table.blocks.name, *input = querier->run.job->input.paths[0];

	if (options->action == GF_QUERY_JOIN && gf_is_table_file(input))
		return gf_fail(
		    err, "%s: this is a table, and the table goes first: ghash-query TABLE [FILE...]", input);
	if (options->action >= GF_QUERY_INFO || gf_name_has_suffix(name, ".ght"))
		return gf_fail_foreign(name, err);
	if (options->replace || options->decode)
		return gf_fail_usage(err,
		    "%s: %s needs a table from ghash-build -m compacting, and these are rows", name,
		    options->decode ? "--decode" : "--replace");
	return 0;
}

static int check_for_table(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	const char *name = querier->table.blocks.name;

	if (options->table_keys)
		return gf_fail_usage(err,
		    "%s: --table-key applies only to rows, and this table has its key; leave it out", name);
	if (options->action != GF_QUERY_JOIN && options->input_option)
		return gf_fail_usage(err, "--%s does not apply, since %s reads no input", options->input_option,
		    options->action == GF_QUERY_GET ? "--get" : "--dump");
	if (!gf_key_types_fit(querier))
		return gf_fail_usage(err,
		    "%s: --key takes columns only, since the types are the table's; give them to ghash-build -k",
		    name);
	/* The other actions read no time, so they work on a host that lacks the zone. */
	return options->action == GF_QUERY_JOIN || options->action == GF_QUERY_GET
	    ? gf_inherit_table_zone(
	          &querier->table, &querier->run.job->spelling, &querier->run.inherited_zone, err)
	    : 0;
}

/* The tests of a diff apply to a saved table too, so its rows are read as a first file's are. */
static int filter_saved_rows(struct gf_querier *querier, int *cancel, struct gf_error *err)
{
	struct gf_first_file *first = &querier->first;
	const struct gf_table_spec *spec = &first->saved.spec;

	first->saved = querier->table;
	querier->table = (struct gf_table){.blocks.name = first->saved.blocks.name};
	if (!first->saved.shape.whole_rows)
		return gf_fail_usage(err,
		    "%s: tests apply to both files, and this table has only some columns; give its rows, as in ghash-query --dump OLD | ghash-query --diff -k KEY - NEW",
		    first->saved.blocks.name);
	struct gf_stream *rows = gf_stream_of_rows(&first->saved, err);

	first->job = job_for_rows(querier);
	first->job.keys = spec->keys;
	first->job.spelling = spec->spelling;
	first->job.input = (struct gf_input){.header = spec->header,
	    .ragged = spec->ragged,
	    .keep_blank = spec->keep_blank,
	    .is_ours = true,
	    .max_record = GF_LARGEST_RECORD};
	gf_input_continue(&first->job.input, &spec->schema, spec->header);
	bool failed = !rows || build_from_rows(querier, &rows, cancel, err) ||
	    gf_table_check_unchanged(&first->saved, err);

	gf_stream_close(rows);
	return failed ? -1 : 0;
}

static int check_for_diff(const struct gf_table *table, struct gf_error *err)
{
	if (table->spec.mode == GF_BASIC && !table->shape.whole_key)
		return 0;
	return gf_fail_usage(
	    err, "%s: --diff needs rows, or a basic table that was built with -k", table->blocks.name);
}

int gf_open_source(struct gf_querier *querier, struct gf_error *err)
{
	int cancel = -1;
	struct gf_file_source source = {.path = querier->options->table, .cancel = &cancel};
	struct gf_stream *rows = NULL;
	int is_directory = gf_is_directory(source.path, err);
	bool failed =
	    is_directory < 0 || (!is_directory && gf_table_open_or_pass(&querier->table, &source, &rows, err));

	querier->table.blocks.name = gf_input_name(source.path);
	if (!failed && (rows || is_directory)) {
		querier->first.job = job_for_rows(querier);
		failed = check_for_rows(querier, err) || build_from_rows(querier, &rows, &cancel, err);
	} else if (!failed) {
		bool is_diff = querier->options->join == GF_DIFF;

		failed = check_for_table(querier, err) || (is_diff && check_for_diff(&querier->table, err)) ||
		    (is_diff && querier->run.job->where_count && querier->table.counts.keys &&
		        filter_saved_rows(querier, &cancel, err));
	}
	gf_stream_close(rows);
	return failed ? -1 : 0;
}

void gf_close_source(struct gf_querier *querier)
{
	struct gf_first_file *first = &querier->first;

	gf_builder_close(first->builder);
	gf_partitioned_free(&first->parts);
	gf_listing_free(&first->listing);
	gf_columns_free(&first->chosen);
	gf_columns_free(&first->path_names);
	gf_table_close(&querier->table);
	gf_table_close(&first->saved);
}
