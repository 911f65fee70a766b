#include "tools/query/querier.h"

#include "base/bulk.h"
#include "schema/plan.h"

static int add_joined(struct gf_querier *querier, uint32_t index, struct gf_error *err)
{
	return gf_buffer_append(
	    &querier->joined, &(struct gf_column){.index = index}, sizeof(struct gf_column), err);
}

/* The value columns of a compacting table are its own two. */
static int choose_id_or_count(struct gf_querier *querier, const struct gf_columns *wanted, struct gf_error *err)
{
	for (size_t i = 0; i < gf_ref_count(wanted); i++) {
		struct gf_text name = gf_ref_name(wanted, gf_ref_at(wanted, i));
		bool named = gf_ref_at(wanted, i)->first == 0,
		     is_id = named && gf_names_alike(name, (struct gf_text){(const uint8_t *)"id", 2});

		if (!is_id && !(named && gf_names_alike(name, (struct gf_text){(const uint8_t *)"count", 5})))
			return gf_fail(err, "%s: the value columns of a compacting table are 'id' and 'count'",
			    querier->table.blocks.name);
		if (add_joined(querier, is_id ? GF_ID_COLUMN : GF_COUNT_COLUMN, err))
			return -1;
	}
	return 0;
}

static int choose_values(struct gf_querier *querier, const struct gf_columns *wanted, struct gf_error *err)
{
	const struct gf_table *table = &querier->table;
	const struct gf_table_shape *shape = &table->shape;
	struct gf_lookup lookup = {.schema = &table->spec.schema,
	    .where = table->blocks.name,
	    .ragged = table->spec.ragged && !gf_is_binary(&table->spec.schema)};
	struct gf_name_room room;

	if (gf_columns_find(wanted, &lookup, &querier->joined, err))
		return -1;
	for (uint32_t i = 0; table->spec.schema.width && i < gf_count_columns(&querier->joined); i++) {
		uint32_t index = gf_column_at(&querier->joined, i)->index;
		struct gf_text name = gf_column_name(&table->spec.schema, index, &room);

		if (shape->other_values ? gf_has_column(&shape->keys, index)
		                        : !gf_has_column(&shape->values, index))
			return gf_fail(err,
			    "%s: column %u, %s, is not a value column of this table; --info lists them",
			    table->blocks.name, index + 1, gf_excerpt(name.bytes, name.size).text);
	}
	return 0;
}

static int choose_joined_columns(struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_table_shape *shape = &querier->table.shape;
	bool compacting = querier->table.spec.mode == GF_COMPACTING;
	struct gf_columns *wanted = &querier->field_refs;

	if (querier->options->decode)
		return gf_buffer_append(&querier->joined, shape->keys.data, shape->keys.size, err);
	if (!querier->options->fields) {
		querier->other_values = shape->other_values;
		return compacting
		    ? add_joined(querier, GF_ID_COLUMN, err)
		    : gf_buffer_append(&querier->joined, shape->values.data, shape->values.size, err);
	}
	return compacting ? choose_id_or_count(querier, wanted, err) : choose_values(querier, wanted, err);
}

static int check_options(const struct gf_querier *querier, struct gf_error *err)
{
	const struct gf_query_job *options = querier->options;
	const struct gf_table *table = &querier->table;
	const struct gf_job *job = querier->run.job;
	uint32_t key_width = gf_count_columns(&table->shape.keys), width = options->decode ? 1 : key_width;

	if ((options->replace || options->decode) && table->spec.mode != GF_COMPACTING)
		return gf_fail_usage(err, "%s: %s needs a compacting table, and this one is %s",
		    table->blocks.name, options->decode ? "--decode" : "--replace",
		    gf_mode_name(table->spec.mode));
	if (options->replace && key_width != 1)
		return gf_fail_usage(err, "%s: --replace needs a key of one column, and this one has %u",
		    table->blocks.name, key_width);
	if (job->keys && gf_columns_width(&querier->key_refs) != width &&
	    (table->spec.schema.width || table->spec.keys))
		return gf_fail_usage(err, "--key must give %u column%s for %s", width, width == 1 ? "" : "s",
		    table->blocks.name);
	if (job->spelling.null_count + table->spec.spelling.null_count > GF_MAX_NULLS)
		return gf_fail_usage(err, "--null: with the table's, there may be at most %d", GF_MAX_NULLS);
	return 0;
}

static bool is_binary_number(const struct gf_column *column)
{
	return column->type >= GF_SIGNED && column->type != GF_BYTES;
}

/* A column of the input is read as the table's key column is, unless it is a binary number, which has its own
 * type. */
static int adopt_type(const struct gf_querier *querier, struct gf_column *column,
    const struct gf_column *stored, struct gf_error *err)
{
	if (querier->run.plan.dialect.format != GF_BINARY) {
		uint32_t index = column->index;

		*column = *stored;
		column->index = index;
	} else if (stored->index == GF_WHOLE_ROW) {
		uint32_t size = querier->table.spec.schema.record_size;

		column->type = GF_STR;
		if (size && size != (column->index == GF_WHOLE_ROW ? querier->run.plan.width : column->size))
			return gf_fail(err,
			    "%s: the key is a whole record of %u bytes, and the input's has another size; build the table with -k",
			    querier->table.blocks.name, size);
	} else if (is_binary_number(column) != is_binary_number(stored) && querier->table.spec.schema.width) {
		return gf_fail(err,
		    "%s: column %u and the table's key cannot match, since only one of them is a number",
		    querier->run.reader.where, column->index + 1);
	}
	return 0;
}

static int plan_id(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_column *column = querier->run.plan.columns;

	if (querier->options->replace && querier->table.shape.whole_key &&
	    querier->table.spec.schema.width > 1 &&
	    gf_run_prints_header(&querier->run, &querier->run.reader.schema))
		return gf_fail_usage(err,
		    "%s: the key is a whole row, which one column's name cannot head; leave out --replace",
		    querier->table.blocks.name);
	if (querier->run.plan.dialect.format != GF_BINARY)
		column->type = GF_NUM;
	else if (!is_binary_number(column))
		return gf_fail(err, "%s: column %u is not a number, so it holds no ID",
		    querier->run.reader.where, column->index + 1);
	return 0;
}

static int plan_keys(struct gf_querier *querier, const struct gf_columns *refs, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	const struct gf_table *table = &querier->table;
	bool binary_table = gf_is_binary(&table->spec.schema), binary_input = gf_is_binary(&run->reader.schema);

	if (binary_input && !binary_table && table->spec.schema.width)
		return gf_fail(err,
		    "%s: binary records cannot query a table of text; print them with --to first, or build the table with -b",
		    table->blocks.name);
	if (!binary_input && binary_table && table->shape.whole_key && !querier->options->decode)
		return gf_fail(err,
		    "%s: the key is a whole binary record, which text cannot match; build the table with -k",
		    table->blocks.name);
	if (gf_plan_add_list(&run->plan, &run->reader, refs, GF_HASHED, false, err))
		return -1;
	if (querier->options->decode)
		return plan_id(querier, err);
	/* The table's nulls come first, since the first one spells them all. */
	run->plan.notation.null_count = 0;
	gf_plan_add_nulls(&run->plan, &table->spec.spelling, binary_table);
	gf_plan_add_nulls(&run->plan, &run->job->spelling, binary_input);
	for (uint32_t i = 0; i < run->plan.key_count && i < gf_count_columns(&table->shape.keys); i++)
		if (adopt_type(querier, &run->plan.columns[i], gf_column_at(&table->shape.keys, i), err))
			return -1;
	return 0;
}

/* Bare IDs that decode to plain lines give plain lines again, which may hold tabs. */
static struct gf_dialect output_dialect(const struct gf_querier *querier)
{
	const struct gf_job *job = querier->run.job;
	const struct gf_schema *input = &querier->run.reader.schema;
	struct gf_dialect stored = querier->table.spec.schema.dialect;
	bool bare_ids = querier->options->decode && !job->keys && job->input.format == GF_LINES &&
	    input->width == 1 && !input->has_names;

	return bare_ids && gf_dialect_passes(input->dialect, stored) ? stored : input->dialect;
}

static int join(struct gf_querier *querier, struct gf_error *err)
{
	struct gf_run *run = &querier->run;
	const struct gf_columns *refs =
	    gf_ref_count(&querier->key_refs) ? &querier->key_refs : &querier->table.shape.key_refs;
	struct gf_columns untyped = *refs;

	/* The types come from the table, column by column. */
	untyped.has_types = false;
	run->job->input.in_use[0] = refs;
	run->job->input.eager = true;
	return gf_run_open_input(run, err) || gf_run_choose_dialect(run, output_dialect(querier), err) ||
	        plan_keys(querier, &untyped, err) || gf_join_input(querier, err)
	    ? -1
	    : 0;
}

static int act(struct gf_querier *querier, struct gf_error *err)
{
	enum gf_query_action action = querier->options->action;

	if (action == GF_QUERY_VERIFY)
		return gf_table_verify(&querier->table, querier->run.job->threads, err);
	if (choose_joined_columns(querier, err))
		return -1;
	if (action == GF_QUERY_JOIN)
		return join(querier, err);
	if (action == GF_QUERY_INFO)
		return gf_print_info(querier, err);
	if (gf_run_choose_dialect(&querier->run, querier->table.spec.schema.dialect, err))
		return -1;
	return action == GF_QUERY_DUMP ? gf_dump_table(querier, err) : gf_get_keys(querier, err);
}

int gf_query(struct gf_job *job, const struct gf_query_job *options, struct gf_error *err)
{
	struct gf_querier querier = {.run.job = job, .options = options};
	const char *keys = job->keys || !options->decode ? job->keys : "1";
	int missing = 0;
	bool failed = gf_columns_parse(&querier.key_refs, keys, 0, "--key", err) ||
	    gf_columns_parse(&querier.field_refs, options->fields, 0, "--fields", err) ||
	    gf_run_open_output(&querier.run, err) || gf_table_open(&querier.table, options->table, err) ||
	    check_options(&querier, err) || (missing = act(&querier, err)) < 0 ||
	    gf_table_check_unchanged(&querier.table, err) || gf_run_commit(&querier.run, err);

	gf_run_close(&querier.run);
	gf_table_close(&querier.table);
	gf_columns_free(&querier.key_refs);
	gf_columns_free(&querier.field_refs);
	gf_buffer_free(&querier.joined);
	gf_line_free(&querier.fill);
	gf_bulk_free(querier.matched);
	if (!failed && missing)
		err->status = GF_NOT_FOUND;
	return failed || missing ? -1 : 0;
}
