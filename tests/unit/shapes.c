#include "shapes.h"

#include <stdio.h>

#include "format/json.h"
#include "schema/paths.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ONE_OF(array) (array)[below(COUNT(array))]

enum { LONGEST_TEXT = 40000 };

/* For each field of a shape: its column in a log, and its path in JSON, with two ways to write that. */
static const uint32_t log_columns[MOST_FIELDS] = {
    GF_LOG_USER, GF_LOG_TIME, GF_LOG_URI, GF_LOG_BYTES, GF_LOG_AGENT, GF_LOG_FURTHER};
static const char paths[] = "a,b.c,t.1,n\xc3\xa9,d.e.f,b";
static const char *const around_values[MOST_FIELDS][2][2] = {
    {{"\"a\":", ""}, {"\"\\u0061\" : ", " "}},
    {{"\"b\":{\"c\":", "}"}, {"\"b.c\":", ""}},
    {{"\"t\":[[1,2],", "]"}, {"\"t\":{\"1\":", "}"}},
    {{"\"n\xc3\xa9\":", ""}, {"\"n\\u00e9\":", ""}},
    {{"\"d\":{\"e\":{\"f\":", "}}"}, {"\"d.e\":{\"a\":\"}\",\"f\":", "}"}},
    {{"\"b\":", ""}, {"\"b\":[", ",null]"}},
};

struct gf_error err;
uint64_t seed, draws, most_rows;

void give_up(const char *what)
{
	fprintf(stderr, "parity: seed %llu: %s\n", (unsigned long long)seed,
	    err.status ? gf_message(&err).text : what);
	_Exit(1);
}

uint64_t random_word(void)
{
	return gf_fold(gf_fold(++draws ^ GF_HASH_A, GF_HASH_B) ^ seed, GF_HASH_D);
}

uint32_t below(uint64_t limit)
{
	return (uint32_t)(random_word() % limit);
}

bool one_in(uint32_t odds)
{
	return below(odds) == 0;
}

void *allocate(size_t count, size_t item_size)
{
	void *memory = gf_alloc(count + GF_SLACK, item_size, &err);

	require(memory, "");
	return memory;
}

void put(struct gf_buffer *out, const void *bytes, size_t size)
{
	require(!gf_buffer_append(out, bytes, size, &err), "");
}

void put_byte(struct gf_buffer *out, uint8_t byte)
{
	put(out, &byte, 1);
}

static void choose_column(const struct shape *shape, struct gf_column *column)
{
	uint32_t index = below(shape->fields);

	*column = (struct gf_column){.index = index, .type = shape->types[index], .ascending = one_in(2)};
	if (shape->plan.dialect.format == GF_BINARY) {
		column->size = column->type == GF_FLOAT ? 4u << below(2) : 1u << below(4);
		column->offset = below(shape->plan.width - column->size + 1);
		column->big_endian = one_in(3);
		return;
	}
	if (one_in(10))
		*column = (struct gf_column){.index = GF_WHOLE_ROW};
	else if (shape->plan.dialect.format == GF_LINES && one_in(2))
		column->index = GF_FIRST_WORD;
	else if (shape->plan.dialect.format == GF_LOG)
		column->index = log_columns[index];
	column->icase = column->type == GF_STR && one_in(5);
	column->trim = column->type == GF_STR && one_in(5);
}

void sort_columns(struct gf_plan *plan)
{
	for (uint32_t i = 0, at; i < gf_column_count(plan); i++) {
		for (at = i; at > 0 && plan->columns[plan->by_index[at - 1]].index > plan->columns[i].index;
		     at--)
			plan->by_index[at] = plan->by_index[at - 1];
		plan->by_index[at] = (uint16_t)i;
	}
}

void choose_columns(struct shape *shape, uint32_t keys, uint32_t orders)
{
	struct gf_plan *plan = &shape->plan;

	plan->key_count = keys;
	plan->order_count = orders;
	for (uint32_t i = 0; i < keys + orders; i++) {
		choose_column(shape, &plan->columns[i]);
		uint32_t index = plan->columns[i].index;

		if (index < GF_FIRST_WORD && index >= plan->min_width)
			plan->min_width = index + 1;
	}
	sort_columns(plan);
}

static void choose_json_or_log(struct gf_plan *plan)
{
	static struct gf_schema schema = {.dialect.format = GF_JSON};
	static struct gf_columns list;

	if (!schema.paths.size)
		require(
		    !gf_columns_parse(&list, paths, 0, "", &err) && !gf_schema_add_paths(&schema, &list, &err),
		    "");
	plan->paths = one_in(3) ? NULL : gf_paths_of(&schema);
	plan->dialect =
	    plan->paths ? gf_json_dialect(false) : (struct gf_dialect){.format = GF_LOG, .delimiter = ' '};
}

void choose_shape(struct shape *shape)
{
	static const struct gf_dialect dialects[] = {{.format = GF_DELIMITED, .delimiter = ',', .quotes = true},
	    {.format = GF_DELIMITED, .delimiter = ';', .quotes = true},
	    {.format = GF_DELIMITED, .delimiter = '\t'},
	    {.format = GF_DELIMITED, .delimiter = ',', .quotes = true, .backslash = true, .skips_spaces = true},
	    {.format = GF_DELIMITED, .delimiter = ':', .quotes = true, .delimiter_rest = ':'},
	    {.format = GF_WORDS, .delimiter = ' '}, {.format = GF_LINES, .delimiter = '\t'},
	    {.format = GF_BINARY, .delimiter = 0}};
	static const uint8_t text[] = {
	    GF_STR, GF_STR, GF_STR, GF_NUM, GF_NUM, GF_SIZE, GF_TIME, GF_DMY, GF_I64};
	static const uint8_t binary[] = {GF_SIGNED, GF_UNSIGNED, GF_FLOAT, GF_BYTES};
	static const uint8_t terminators[] = {'\n', '\n', '\n', '\r', 0};
	static const uint32_t odds[] = {4, 40, 2000, UINT32_MAX};
	struct gf_plan *plan = &shape->plan;

	*shape = (struct shape){.terminator = ONE_OF(terminators), .flaw_odds = ONE_OF(odds)};
	shape->has_long_rows = one_in(3);
	plan->dialect = ONE_OF(dialects);
	if (one_in(4))
		choose_json_or_log(plan);
	plan->dialect.zero_terminated = shape->terminator == 0;
	shape->fields = plan->dialect.format == GF_LINES ? 1 : 1 + below(MOST_FIELDS);
	plan->width = plan->dialect.format == GF_BINARY ? 8 + below(12) : shape->fields;
	plan->ragged = plan->dialect.format == GF_WORDS || one_in(4);
	plan->blank_rule = (uint8_t)below(3);
	plan->null_order = (uint8_t)below(3);
	plan->null_is_empty = one_in(4);
	plan->skip_empty = one_in(4);
	plan->notation.decimal_mark = '.';
	plan->notation.null_minimum = one_in(4);
	plan->notation.null_count = plan->notation.null_has_digit = one_in(4);
	plan->notation.null_sizes = 1 << 1;
	plan->notation.nulls[0] = (struct gf_null){.text = "0", .size = 1, .is_integer = true};
	for (uint32_t i = 0; i < MOST_FIELDS; i++)
		shape->types[i] = plan->dialect.format == GF_BINARY ? ONE_OF(binary) : ONE_OF(text);
}

static void put_noise(struct gf_buffer *out, const struct shape *shape, uint32_t size, bool in_quotes)
{
	const uint8_t awkward[] = {'"', '"', ' ', '\t', '\r', '\n', shape->plan.dialect.delimiter, 0xff, '\\'};

	while (size--) {
		uint8_t byte = one_in(in_quotes ? 4 : shape->flaw_odds) ? ONE_OF(awkward) : "abAB"[below(4)];

		put_byte(out, byte);
		if (in_quotes && byte == '"')
			put_byte(out, '"');
	}
}

static void put_value(struct gf_buffer *out, unsigned type)
{
	static const char *const nulls[] = {"", "NA", "-", "0"};
	unsigned a = 1 + below(12), b = 1 + below(28);
	int failed;

	if (one_in(20))
		failed = gf_buffer_printf(out, &err, "%s", ONE_OF(nulls));
	else if (type == GF_TIME)
		failed = gf_buffer_printf(out, &err, "2024-%02u-%02uT10:00:00.00000%u", a, b, below(2000));
	else if (type == GF_DMY)
		failed = gf_buffer_printf(out, &err, "%u/%u/1999", b, a);
	else if (type == GF_SIZE)
		failed = gf_buffer_printf(out, &err, "%u.%u%c", a, b, "KMGB"[below(4)]);
	else if (type == GF_I64 || one_in(3))
		failed = gf_buffer_printf(out, &err, "%d", (int)(a * b) - 99);
	else
		failed = gf_buffer_printf(out, &err, one_in(3) ? "%u.00000000000000000%u" : "%u.%u", a, b);
	require(!failed, "");
}

static uint32_t text_size(const struct shape *shape)
{
	if (shape->has_long_rows && one_in(50))
		return below(one_in(10) ? LONGEST_TEXT : 2000);
	return one_in(20) ? below(300) : below(5);
}

/* Spaces make a field of any type long, and a row slow to tell from a blank one. */
static void put_padding(struct gf_buffer *out, const struct shape *shape)
{
	for (uint32_t size = shape->has_long_rows && one_in(4) ? text_size(shape) : 0; size--;)
		put_byte(out, ' ');
}

static void put_field(struct gf_buffer *out, const struct shape *shape, unsigned type)
{
	bool quoted = shape->plan.dialect.quotes && one_in(3);

	if (quoted)
		put_byte(out, '"');
	if (type == GF_STR || one_in(shape->flaw_odds))
		put_noise(out, shape, text_size(shape), quoted);
	else
		put_value(out, type);
	if (quoted)
		put_byte(out, '"');
	if (one_in(shape->flaw_odds))
		put_noise(out, shape, 1, false);
}

static void put_string(struct gf_buffer *out, const char *text)
{
	put(out, text, strlen(text));
}

/* Both JSON and a log take these escapes. */
static void put_escaped(struct gf_buffer *out, const struct shape *shape, unsigned type)
{
	static const char *const pieces[] = {
	    "a", "b", "A", " ", "\\\"", "\\\\", "\\u0061", "\\ud83d\\ude00", "\\ud83d", "]", "{:,"};

	put_byte(out, '"');
	if (type != GF_STR)
		put_value(out, type);
	for (uint32_t size = type == GF_STR ? text_size(shape) : 0; size--;)
		put_string(out, ONE_OF(pieces));
	put_byte(out, '"');
}

static void put_object(struct gf_buffer *out, const struct shape *shape)
{
	static const char *const bare[] = {"null", "true", "NaN", "-1.5e3", "12", "{}"};
	uint32_t first = below(shape->fields);

	put_string(out, "{\"\":0");
	for (uint32_t i = 0, count = shape->fields - 1 + below(3); i < count; i++) {
		uint32_t field = (first + i) % shape->fields;
		const char *const *around = around_values[field][one_in(4)];

		put_byte(out, ',');
		put_string(out, around[0]);
		if (one_in(8))
			put_string(out, ONE_OF(bare));
		else
			put_escaped(out, shape, shape->types[field]);
		put_string(out, around[1]);
	}
	put_byte(out, '}');
}

static void put_log_line(struct gf_buffer *out, const struct shape *shape)
{
	static const char *const visitors[] = {
	    "::1 - ", "::1 - ", "a.test:80 10.0.0.1 - ", "::1, 10.0.0.1 - a "};
	static const char *const sizes[] = {"-", "0", "5", "77", "123456789012"};

	put_string(out, ONE_OF(visitors));
	put_value(out, shape->types[0]);
	put_string(out, " [");
	put_value(out, shape->types[1]);
	put_string(out, one_in(10) ? "] \"" : "] \"GET ");
	put_value(out, shape->types[2]);
	put_string(out, one_in(4) ? "?a HTTP/1.1\" 200 " : " HTTP/1.1\" 200 ");
	put_string(out, ONE_OF(sizes));
	for (uint32_t field = 3, end = one_in(10) ? 3 + below(3) : MOST_FIELDS; field < end; field++) {
		put_byte(out, ' ');
		put_escaped(out, shape, shape->types[field]);
	}
}

/* A flaw spoils one byte, cuts the row short, or leaves it blank. */
static void put_walked_row(struct gf_buffer *out, const struct shape *shape)
{
	static const uint8_t spoilers[] = {'"', '\\', '{', '}', '[', ']', ':', ',', ' ', '\r', '\n', 0};
	size_t start = out->size;

	(shape->plan.paths ? put_object : put_log_line)(out, shape);
	size_t place = start + below(out->size - start);

	if (one_in(shape->flaw_odds))
		out->data[place] = ONE_OF(spoilers);
	if (one_in(shape->flaw_odds))
		out->size = one_in(2) ? place : start;
}

static void put_row(struct gf_buffer *out, const struct shape *shape)
{
	uint32_t fields = one_in(shape->flaw_odds) ? below(MOST_FIELDS + 1) : shape->fields;
	bool blank = one_in(shape->flaw_odds);

	if (shape->plan.dialect.format == GF_BINARY) {
		for (uint32_t i = 0; i < shape->plan.width; i++)
			put_byte(
			    out, one_in(shape->flaw_odds) ? 0 : (uint8_t)(one_in(2) ? below(256) : -below(2)));
		return;
	}
	if (gf_is_walked(shape->plan.dialect))
		put_walked_row(out, shape);
	for (uint32_t i = 0; !gf_is_walked(shape->plan.dialect) && i < fields; i++) {
		if (i > 0)
			put(out, &(uint64_t){gf_packed_delimiter(shape->plan.dialect)},
			    gf_delimiter_size(shape->plan.dialect));
		if (blank || !shape->plan.dialect.quotes || shape->plan.dialect.skips_spaces)
			put_padding(out, shape);
		if (!blank)
			put_field(out, shape, shape->types[i]);
	}
	if (shape->terminator == '\n' && one_in(4))
		put_byte(out, '\r');
	put_byte(out, shape->terminator);
}

/* A chunk has whole rows, so one that noise has left open is ended. */
struct gf_chunk make_chunk(struct gf_buffer *out, const struct shape *shape)
{
	struct gf_dialect dialect = shape->plan.dialect;
	unsigned state = GF_FIELD_START;

	out->size = 0;
	for (uint32_t rows = 1 + below(one_in(4) ? 3 : most_rows); rows--;)
		put_row(out, shape);
	for (size_t i = 0; gf_quotes_hide_ends(dialect) && i < out->size; i++)
		state = gf_text_step(dialect, shape->terminator, state, out->data[i]);
	if (state == GF_IN_QUOTES)
		put_byte(out, '"');
	if (state != GF_FIELD_START)
		put_byte(out, shape->terminator);
	return (struct gf_chunk){out->data, (uint32_t)out->size, shape->terminator,
	    .no_line_ends = shape->plan.dialect.format == GF_BINARY};
}
