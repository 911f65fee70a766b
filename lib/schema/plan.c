#include "schema/plan.h"

#include <errno.h>

#include "row/key.h"
#include "row/parse.h"
#include "schema/paths.h"

/* A row of data may be the same as a header of one column, or one of numbers. */
static bool header_is_unmistakable(const struct gf_schema *schema, const struct gf_notation *notation)
{
	struct gf_name_room room;

	for (uint32_t i = schema->supplied > 0;
	     gf_has_header_row(schema) && schema->width > 1 && i < schema->width; i++) {
		struct gf_text name = gf_column_name(schema, i, &room);
		const uint8_t *end = name.bytes + name.size;
		struct gf_value value;

		gf_trim(&name.bytes, &end);
		if (name.bytes == end ||
		    gf_parse_decimal(name.bytes, end, notation->decimal_mark, notation->thousands, &value) !=
		        end)
			return true;
	}
	return false;
}

static enum gf_field_doubt doubt_for(
    const struct gf_input *input, struct gf_dialect dialect, const struct gf_spelling *spelling)
{
	if (dialect.format != GF_DELIMITED || input->format == GF_DELIMITED)
		return GF_DOUBTS_NONE;
	if (gf_packed_delimiter(dialect) == '\t' && !dialect.quotes && !input->quoting)
		return GF_DOUBTS_QUOTES;
	return gf_packed_delimiter(dialect) == ';' && !spelling->decimal_comma && !spelling->thousands
	    ? GF_DOUBTS_DOTS
	    : GF_DOUBTS_NONE;
}

/* Takes bytes up to a quote inside the name, which has two spellings. `after` is 0 if anything may follow. */
static void pack_start(const char *before, struct gf_text name, uint8_t after, uint64_t *bytes, uint64_t *mask)
{
	uint8_t start[2 * sizeof *bytes] = {0};
	size_t size = (size_t)(stpcpy((char *)start, before) - (char *)start), taken = 0;

	while (size < sizeof *bytes && taken < name.size && name.bytes[taken] != '"')
		start[size++] = name.bytes[taken++];
	if (after && taken == name.size)
		start[size++] = after;
	*mask = gf_load_prefix((const uint8_t *)&(uint64_t){UINT64_MAX}, size);
	*bytes = (gf_load64(start) | GF_CASE_BITS) & *mask;
}

static void set_header(struct gf_plan *plan, struct gf_text header)
{
	struct gf_fields walk = gf_fields_of(header.bytes, (struct gf_span){0, (uint32_t)header.size});
	struct gf_header_start *start = &plan->header_start;
	struct gf_span first = {0, 0};

	gf_next_field(plan->dialect, &walk, &first);
	size_t quoted = gf_has_outer_quotes(header.bytes, first);
	struct gf_text name = {header.bytes + first.start + quoted, first.size - 2 * quoted};
	bool has_delimiter = plan->dialect.format == GF_DELIMITED && !walk.done;

	plan->header = header;
	pack_start("", name, has_delimiter ? plan->dialect.delimiter : 0, &start->bare, &start->bare_mask);
	pack_start("\"", name, '"', &start->quoted, &start->quoted_mask);
}

void gf_plan_start(struct gf_plan *plan, const struct gf_input *input, const struct gf_schema *schema,
    const struct gf_spelling *spelling)
{
	bool binary = gf_is_binary(schema);

	memset(plan, 0, sizeof *plan);
	plan->dialect = schema->dialect;
	plan->blank_rule = (uint8_t)gf_blank_rule_for(input, schema);
	plan->ragged = (input->ragged && !binary) || schema->dialect.format == GF_LOG;
	plan->doubt = (uint8_t)doubt_for(input, schema->dialect, spelling);
	plan->paths = gf_paths_of(schema);
	plan->width = binary ? schema->record_size : schema->width;
	plan->notation.decimal_mark = spelling->decimal_comma ? ',' : '.';
	plan->notation.thousands = spelling->thousands;
	gf_plan_set_clock(plan, spelling);
	gf_plan_add_nulls(plan, spelling, binary);
	if (!input->parts.may_match_header && header_is_unmistakable(schema, &plan->notation))
		set_header(plan,
		    (struct gf_text){
		        schema->header.data + schema->supplied, schema->header.size - schema->supplied});
}

void gf_plan_set_clock(struct gf_plan *plan, const struct gf_spelling *spelling)
{
	plan->notation.zone = spelling->zone;
	plan->notation.year = (uint16_t)spelling->year;
}

void gf_plan_start_for_structs(struct gf_plan *plan, uint32_t size)
{
	*plan = (struct gf_plan){.dialect.format = GF_BINARY, .width = size};
}

void gf_plan_start_for_option(struct gf_plan *plan)
{
	memset(plan, 0, sizeof *plan);
	plan->dialect = (struct gf_dialect){.format = GF_LINES, .delimiter = '\t', .zero_terminated = true};
	plan->blank_rule = GF_SKIP_NONE;
	plan->width = 1;
	plan->notation.decimal_mark = '.';
}

static void read_as_numbers(struct gf_null *null, const char *text)
{
	const uint8_t *end = null->text + null->size;
	struct gf_value value;
	char *stop;

	if (strncmp(text, "0x", 2) == 0) {
		errno = 0;
		null->integer = strtoull(text, &stop, 16);
		null->is_integer = !*stop && !errno;
	}
	if (gf_parse_decimal(null->text, end, '.', 0, &value) != end)
		return;
	null->is_integer = gf_decimal_to_integer(&value, &null->integer, &null->negative);
	null->is_float = true;
	gf_round_to_float(&value, 4);
	null->f32 = (uint32_t)value.bits;
	gf_parse_decimal(null->text, end, '.', 0, &value);
	gf_round_to_float(&value, 8);
	null->f64 = value.bits;
}

static void read_null(struct gf_null *null, const char *text)
{
	null->size = (uint32_t)strlen(text);
	memcpy(null->text, text, null->size);
	read_as_numbers(null, text);
}

bool gf_null_fits_layout(const char *text, const struct gf_schema *schema)
{
	struct gf_null null = {0};

	for (uint32_t i = 0; i < schema->width; i++)
		if (gf_layout_column(schema, i)->type == GF_BYTES)
			return true;
	read_null(&null, text);
	return null.is_integer || null.is_float || strcmp(text, "min") == 0 ||
	    gf_is_word(null.text, null.text + null.size, "nan");
}

void gf_plan_add_nulls(struct gf_plan *plan, const struct gf_spelling *spelling, bool binary_columns)
{
	struct gf_notation *notation = &plan->notation;

	for (uint32_t i = 0; i < spelling->null_count; i++) {
		const char *text = spelling->nulls[i];

		if (binary_columns && strcmp(text, "min") == 0)
			notation->null_minimum = true;
		else
			read_null(&notation->nulls[notation->null_count++], text);
		notation->null_has_digit |= strpbrk(text, "0123456789") != NULL;
		notation->null_sizes |= (uint64_t)1 << strlen(text) % 64;
	}
}

void gf_plan_require(struct gf_plan *plan, uint32_t index)
{
	if (index < (plan->first_added ? plan->first_added : GF_FIRST_WORD) && index >= plan->min_width)
		plan->min_width = index + 1;
}

int gf_plan_add(struct gf_plan *plan, struct gf_column column, enum gf_role role, struct gf_error *err)
{
	uint32_t place = gf_column_count(plan), rank = place;

	/* Tables and parts hold NaT as the number that it is, and a key's bytes must not change. */
	column.has_nat &= role != GF_HASHED;
	if (place == GF_MAX_KEY_COLUMNS)
		return gf_fail_usage(err, "keys%s have at most %d columns together",
		    role == GF_VALUE ? ", groups and totals" : " and groups", GF_MAX_KEY_COLUMNS);
	for (; rank > 0 && plan->columns[plan->by_index[rank - 1]].index > column.index; rank--)
		plan->by_index[rank] = plan->by_index[rank - 1];
	plan->by_index[rank] = (uint16_t)place;
	plan->columns[place] = column;
	plan->key_count += role == GF_HASHED;
	plan->order_count += role == GF_ORDERING;
	plan->value_count += role == GF_VALUE;
	gf_plan_require(plan, column.index);
	return 0;
}

static struct gf_column default_column(const struct gf_schema *schema, enum gf_role role, bool ascending)
{
	struct gf_column column = {
	    .index = schema->dialect.format == GF_LINES ? GF_FIRST_WORD : 0, .type = GF_NUM};

	if (role == GF_HASHED)
		return (struct gf_column){.index = GF_WHOLE_ROW, .type = GF_STR};
	if (gf_is_binary(schema))
		column = *gf_layout_column(schema, 0);
	column.ascending = ascending;
	return column;
}

int gf_plan_add_list(struct gf_plan *plan, const struct gf_schema *schema, const char *where,
    const struct gf_columns *list, enum gf_role role, bool ascending, struct gf_error *err)
{
	struct gf_lookup lookup = {schema, where, plan->ragged, role == GF_HASHED ? GF_STR : GF_NUM, ascending};
	struct gf_column_array found = {0};

	if (list->refs.count == 0 && role != GF_HASHED && schema->dialect.format == GF_JSON)
		return gf_fail_usage(err, "rows of JSON have no first column; name a member with -k");
	if (list->refs.count == 0)
		return gf_plan_add(plan, default_column(schema, role, ascending), role, err);
	int failed = gf_columns_find(list, &lookup, &found, err);

	for (size_t i = 0; !failed && i < found.count; i++)
		failed = gf_plan_add(plan, found.items[i], role, err);
	gf_array_free(&found);
	return failed;
}

bool gf_is_key_column(const struct gf_plan *plan, uint32_t index)
{
	for (uint32_t i = 0; i < plan->key_count; i++)
		if (plan->columns[i].index == index && !plan->columns[i].period)
			return true;
	return false;
}

bool gf_plan_needs_host(const struct gf_plan *plan)
{
	for (uint32_t i = 0; plan->dialect.format != GF_BINARY && i < gf_column_count(plan); i++)
		if (plan->columns[i].type == GF_FLOAT || plan->columns[i].type == GF_FOLD)
			return true;
	return false;
}

void gf_plan_join_keys(struct gf_plan *plan)
{
	plan->joins_keys = plan->key_count > 1 && plan->dialect.format == GF_DELIMITED &&
	    !gf_is_rare(plan->dialect) && !plan->skip_empty;
	for (const struct gf_column *column = plan->columns; column < plan->columns + plan->key_count; column++)
		plan->joins_keys &= gf_column_is_verbatim(plan, column) && column->index < GF_FIRST_WORD;
}
