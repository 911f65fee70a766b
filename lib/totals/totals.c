/* Finds the columns of the totals, and lays out their states. */
#include "totals/totals.h"

#include <stdio.h>

int gf_totals_parse(
    struct gf_totals *totals, struct gf_run *run, struct gf_totals_options options, struct gf_error *err)
{
	totals->run = run;
	totals->options = options;
	for (const struct gf_total_option *given = options.list; given < options.list + options.count;
	     given++) {
		char option[16];

		snprintf(option, sizeof option, "--%s", given->kind->name);
		if (gf_columns_parse(
		        &totals->refs, given->columns, GF_TAKES_TYPES | GF_TAKES_OPEN_RANGES, option, err) ||
		    gf_array_push(&totals->ref_ends, (uint32_t)totals->refs.refs.count, err))
			return -1;
	}
	totals->counts_alone = options.count && totals->refs.refs.count == 0;
	gf_input_use(&run->job->input, &totals->refs);
	return 0;
}

static int check_addends(const struct gf_total *kind, const struct gf_schema *schema,
    const struct gf_column *column, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(schema, column->index, &room);

	if (!gf_is_text_type(column->type) && !gf_is_time_type(column->type) && column->type != GF_IP)
		return 0;
	return gf_fail_usage(err, "--%s: column %s is no number%s", kind->name,
	    gf_excerpt(name.bytes, name.size).text,
	    column->type == GF_BYTES ? " in the layout" : " under its type; use num, size, money, i32 or i64");
}

/* Totals that read a field in the same way share its column of the plan. */
static int find_value_column(
    struct gf_plan *plan, struct gf_column wanted, uint32_t *place, struct gf_error *err)
{
	for (*place = 0; *place < plan->value_count; ++*place) {
		struct gf_column *column = &plan->columns[gf_first_value(plan) + *place];

		if (column->index == wanted.index && column->type == wanted.type &&
		    column->period == wanted.period && column->icase == wanted.icase &&
		    column->trim == wanted.trim) {
			column->uses |= wanted.uses;
			return 0;
		}
	}
	return gf_plan_add(plan, wanted, GF_VALUE, err);
}

static int add_total(struct gf_totals *totals, struct gf_bound_total total, struct gf_error *err)
{
	total.accumulator = total.kind->accumulator;
	total.run = totals->run;
	total.decimals = totals->options.decimals;
	for (const struct gf_bound_total *other = totals->list.items;
	     other < totals->list.items + totals->list.count; other++)
		if (other->accumulator == total.accumulator && other->column == total.column) {
			total.distance = other->distance;
			total.shares_state = true;
		}
	if (!total.shares_state)
		total.distance = totals->state_size += (uint32_t)total.accumulator->state_size;
	return gf_array_push(&totals->list, total, err);
}

static int add_columns(struct gf_totals *totals, struct gf_run *run, const struct gf_total *kind,
    const struct gf_columns *list, struct gf_error *err)
{
	const struct gf_schema *schema = &run->reader.schema;
	enum gf_use use = kind->accumulator->use;
	struct gf_lookup lookup = {
	    schema, run->reader.where, run->plan.ragged, kind->accumulator->default_type, false};
	struct gf_column_array found = {0};
	bool failed = gf_columns_find(list, &lookup, &found, err);

	for (size_t i = 0; !failed && i < found.count; i++) {
		uint32_t place;

		totals->is_binary = gf_is_layout_type(found.items[i].type);
		found.items[i].uses = (uint8_t)(1 << use);
		failed = (use == GF_AS_ADDEND && check_addends(kind, schema, &found.items[i], err)) ||
		    find_value_column(&run->plan, found.items[i], &place, err) ||
		    add_total(totals,
		        (struct gf_bound_total){kind,
		            .column = &run->plan.columns[gf_first_value(&run->plan) + place],
		            .value_column = place},
		        err);
	}
	gf_array_free(&found);
	return failed ? -1 : 0;
}

int gf_totals_plan(struct gf_totals *totals, struct gf_run *run, struct gf_error *err)
{
	const struct gf_totals_options *options = &totals->options;

	for (size_t i = 0, start = 0; i < options->count; start = totals->ref_ends.items[i++]) {
		struct gf_columns list = totals->refs;
		const struct gf_total *kind = options->list[i].kind;

		list.refs.items = start ? list.refs.items + start : list.refs.items;
		list.refs.count = totals->ref_ends.items[i] - start;
		if (options->list[i].columns ? add_columns(totals, run, kind, &list, err)
		                             : add_total(totals, (struct gf_bound_total){.kind = kind}, err))
			return -1;
	}
	if (options->decimals >= 0 && totals->is_binary)
		return gf_fail_usage(
		    err, "--decimals does not apply to binary records, whose sums are binary numbers");
	for (size_t i = 0; i < totals->list.count; i++) {
		struct gf_bound_total *total = &totals->list.items[i];

		total->is_binary = totals->is_binary;
		if (total->accumulator->fused)
			totals->fused[total->value_column][total->accumulator->fused] = total;
	}
	return gf_plan_results(totals, err);
}

bool gf_is_total_name(const struct gf_totals *totals, struct gf_text name)
{
	for (size_t i = 0; i < totals->options.count; i++) {
		const struct gf_total_option *given = &totals->options.list[i];
		struct gf_text word = gf_text_of(given->kind->name);

		if (!given->columns ? gf_names_alike(name, word)
		                    : name.size > word.size && name.bytes[word.size] == '_' &&
		            gf_names_alike((struct gf_text){name.bytes, word.size}, word))
			return true;
	}
	return false;
}

int gf_name_totals(const struct gf_totals *totals, struct gf_header *header, struct gf_error *err)
{
	for (const struct gf_bound_total *total = totals->list.items;
	     total < totals->list.items + totals->list.count; total++) {
		char prefix[16];

		snprintf(prefix, sizeof prefix, "%s_", total->kind->name);
		if (total->column ? gf_header_column(
		                        header, prefix, &totals->run->reader.schema, total->column->index, err)
		                  : gf_header_name(header, NULL, gf_text_of(total->kind->name), err))
			return -1;
	}
	return 0;
}

void gf_totals_free(struct gf_totals *totals)
{
	for (size_t i = 0; i < totals->stores.count; i++) {
		totals->stores.items[i].kind->free(totals->stores.items[i].store);
		free(totals->stores.items[i].store);
	}
	gf_array_free(&totals->stores);
	gf_columns_free(&totals->refs);
	gf_array_free(&totals->ref_ends);
	gf_array_free(&totals->list);
	gf_schema_free(&totals->numbers);
}
