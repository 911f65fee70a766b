/* Finds the columns of the totals, and lays out their states. */
#include "tools/topk/totals.h"

#include <stdio.h>

const char *const gf_total_words[] = {"count", "sum", "mean", "min", "max", "distinct"};

int gf_totals_parse(
    struct gf_totals *totals, struct gf_run *run, const struct gf_topk_job *options, struct gf_error *err)
{
	totals->run = run;
	totals->options = options;
	for (const struct gf_total_option *given = options->totals;
	     given < options->totals + options->total_count; given++) {
		char option[16];

		snprintf(option, sizeof option, "--%s", gf_total_words[given->kind]);
		if (gf_columns_parse(
		        &totals->refs, given->columns, GF_TAKES_TYPES | GF_TAKES_OPEN_RANGES, option, err) ||
		    gf_array_push(&totals->ref_ends, (uint32_t)totals->refs.refs.count, err))
			return -1;
	}
	totals->counts_alone = options->total_count && totals->refs.refs.count == 0;
	gf_input_use(&run->job->input, &totals->refs);
	return 0;
}

static int check_addends(enum gf_total_kind kind, const struct gf_schema *schema,
    const struct gf_column *column, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text name = gf_column_name(schema, column->index, &room);

	if (!gf_is_text_type(column->type) && !gf_is_time_type(column->type) && column->type != GF_IP)
		return 0;
	return gf_fail_usage(err, "--%s: column %s is no number%s", gf_total_words[kind],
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

static int add_total(struct gf_totals *totals, struct gf_total total, struct gf_error *err)
{
	for (const struct gf_total *other = totals->list.items; other < totals->list.items + totals->list.count;
	     other++) {
		bool alike =
		    other->kind == total.kind || (gf_is_summed(other->kind) && gf_is_summed(total.kind));

		if (alike && other->value_column == total.value_column) {
			total.distance = other->distance;
			total.shares_state = true;
		}
	}
	if (!total.shares_state)
		total.distance = totals->state_size += gf_is_summed(total.kind) ? sizeof(struct gf_sum)
		    : gf_is_extreme(total.kind)                                 ? sizeof(struct gf_extreme)
		                                                                : sizeof(uint64_t);
	totals->has_distinct |= total.kind == GF_DISTINCT;
	return gf_array_push(&totals->list, total, err);
}

static int add_columns(struct gf_totals *totals, struct gf_run *run, enum gf_total_kind kind,
    const struct gf_columns *list, struct gf_error *err)
{
	const struct gf_schema *schema = &run->reader.schema;
	struct gf_lookup lookup = {
	    schema, run->reader.where, run->plan.ragged, kind == GF_DISTINCT ? GF_STR : GF_NUM, false};
	struct gf_column_array found = {0};
	bool failed = gf_columns_find(list, &lookup, &found, err);

	for (size_t i = 0; !failed && i < found.count; i++) {
		struct gf_total total = {.kind = kind};

		totals->is_binary = gf_is_layout_type(found.items[i].type);
		found.items[i].uses = 1 << (gf_is_summed(kind) ? GF_AS_ADDEND : GF_AS_ORDER);
		failed = (gf_is_summed(kind) && check_addends(kind, schema, &found.items[i], err)) ||
		    find_value_column(&run->plan, found.items[i], &total.value_column, err) ||
		    add_total(totals, total, err);
	}
	gf_array_free(&found);
	return failed ? -1 : 0;
}

static void sort_by_column(struct gf_totals *totals)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count;
	     total++) {
		struct gf_column_totals *column = &totals->by_column[total->value_column];
		const struct gf_total **places[] = {[GF_COUNT] = &totals->count,
		    [GF_SUM] = &column->sum,
		    [GF_MEAN] = &column->sum,
		    [GF_MIN] = &column->min,
		    [GF_MAX] = &column->max};

		if (total->kind != GF_DISTINCT)
			*places[total->kind] = total;
	}
}

int gf_totals_plan(struct gf_totals *totals, struct gf_run *run, struct gf_error *err)
{
	const struct gf_topk_job *options = totals->options;

	for (size_t i = 0, start = 0; i < options->total_count; start = totals->ref_ends.items[i++]) {
		struct gf_columns list = totals->refs;
		enum gf_total_kind kind = options->totals[i].kind;

		list.refs.items = start ? list.refs.items + start : list.refs.items;
		list.refs.count = totals->ref_ends.items[i] - start;
		if (kind == GF_COUNT ? add_total(totals, (struct gf_total){.kind = kind}, err)
		                     : add_columns(totals, run, kind, &list, err))
			return -1;
	}
	if (options->decimals >= 0 && totals->is_binary)
		return gf_fail_usage(
		    err, "--decimals does not apply to binary records, whose sums are binary numbers");
	sort_by_column(totals);
	return gf_plan_results(totals, err);
}

bool gf_is_total_name(const struct gf_totals *totals, struct gf_text name)
{
	for (size_t i = 0; i < totals->options->total_count; i++) {
		struct gf_text word = gf_text_of(gf_total_words[totals->options->totals[i].kind]);
		bool is_whole = totals->options->totals[i].kind == GF_COUNT;

		if (is_whole ? gf_names_alike(name, word)
		             : name.size > word.size && name.bytes[word.size] == '_' &&
		            gf_names_alike((struct gf_text){name.bytes, word.size}, word))
			return true;
	}
	return false;
}

int gf_name_totals(const struct gf_totals *totals, struct gf_header *header, struct gf_error *err)
{
	for (const struct gf_total *total = totals->list.items; total < totals->list.items + totals->list.count;
	     total++) {
		char prefix[16];

		snprintf(prefix, sizeof prefix, "%s_", gf_total_words[total->kind]);
		if (total->kind == GF_COUNT ? gf_header_name(header, NULL, gf_text_of("count"), err)
		                            : gf_header_column(header, prefix, &totals->run->reader.schema,
		                                  gf_total_column(totals, total)->index, err))
			return -1;
	}
	return 0;
}

void gf_totals_free(struct gf_totals *totals)
{
	gf_columns_free(&totals->refs);
	gf_array_free(&totals->ref_ends);
	gf_array_free(&totals->list);
	gf_schema_free(&totals->numbers);
}
