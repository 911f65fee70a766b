#include "schema/tests.h"

#include "schema/period.h"

/* Of two that start alike, the longer comes first. */
static const struct operator_name {
	const char *text;
	uint8_t passing;
	bool negated;
} operators[] = {
    {"!=", GF_EQUAL, true},
    {"<=", GF_BELOW | GF_EQUAL, false},
    {">=", GF_ABOVE | GF_EQUAL, false},
    {"^=", GF_STARTS_WITH, false},
    {"*=", GF_CONTAINS, false},
    {"=", GF_EQUAL, false},
    {"<", GF_BELOW, false},
    {">", GF_ABOVE, false},
};

static const struct operator_name *operator_at(const char *text)
{
	for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
		if (strncmp(text, operators[i].text, strlen(operators[i].text)) == 0)
			return &operators[i];
	return NULL;
}

static int parse_column(
    struct gf_tests *tests, const char *text, size_t size, const char *option, struct gf_error *err)
{
	struct gf_buffer column = {0};
	size_t before = tests->columns.refs.count;
	bool failed = gf_buffer_printf(&column, err, "%.*s", (int)size, text) ||
	    gf_columns_parse(&tests->columns, (char *)column.data, GF_TAKES_TYPES, option, err);

	gf_buffer_free(&column);
	if (failed)
		return -1;
	const struct gf_column_ref *ref = &tests->columns.refs.items[before];

	if (tests->columns.refs.count == before + 1 && ref->first == ref->last)
		return 0;
	return gf_fail_usage(err,
	    "%s: %s is more than one column; give a test for each, or write \\, for a comma in a name", option,
	    gf_excerpt(text, size).text);
}

int gf_tests_parse(struct gf_tests *tests, struct gf_where where, struct gf_error *err)
{
	const char *option = where.negated ? "--where-not" : "--where", *at = where.test, *column_end = at;
	struct gf_excerpt shown = gf_excerpt(where.test, strlen(where.test));

	while (*at && !operator_at(at)) {
		bool is_space = *at == ' ';

		at += 1 + (at[0] == '\\' && at[1]);
		column_end = is_space ? column_end : at;
	}
	if (!*at)
		return gf_fail_usage(err,
		    "%s: %s has none of =, !=, <, <=, >, >=, ^= and *=; put the test in quotes, so that the shell leaves it whole",
		    option, shown.text);
	const struct operator_name *found = operator_at(at);

	at += strlen(found->text);
	at += strspn(at, " ");
	if (*at && strchr("=<>~", *at))
		return gf_fail_usage(err,
		    "%s: in %s the value starts with %c; the operators are =, !=, <, <=, >, >=, ^= and *=, and \\%c starts such a value",
		    option, shown.text, *at, *at);
	struct gf_parsed_test test = {option, at, found->passing, found->negated != where.negated};

	if (parse_column(tests, where.test, (size_t)(column_end - where.test), option, err))
		return -1;
	return gf_array_push(&tests->parsed, test, err);
}

#define NOT_FOLDABLE "is not UTF-8 text of Unicode 15, as the type fold needs"

/* One test as it is being made. */
struct making {
	struct gf_tests *tests;
	const struct gf_parsed_test *parsed;
	struct gf_test test;
	bool is_typed;
	struct gf_plan plan;   /* reads one value, in its first column */
	struct gf_buffer text; /* that value */
	struct gf_error *err;
};

/* Takes one value off the front, undoing its backslashes. */
static int take_value(struct making *job, const char **rest)
{
	bool is_list = job->parsed->passing == GF_EQUAL;

	job->text.size = 0;
	for (; **rest && !(is_list && **rest == ','); ++*rest) {
		if (**rest == '\\' && !*++*rest)
			return gf_fail_usage(job->err,
			    "%s: a backslash ends the value; write \\\\ for one that is part of it",
			    job->parsed->option);
		if (gf_buffer_append(&job->text, *rest, 1, job->err))
			return -1;
	}
	return gf_buffer_reserve(&job->text, 0, job->err);
}

static bool parse_as(struct making *job, unsigned type, struct gf_value *value)
{
	job->plan.columns[0].type = (uint8_t)type;
	return gf_parse_field(&job->plan, job->plan.columns, job->text.data,
	    (struct gf_span){0, (uint32_t)job->text.size}, value);
}

static bool is_value_of(struct making *job, unsigned type)
{
	struct gf_value value;

	return parse_as(job, type, &value) && value.kind != GF_IS_NULL;
}

static int fail_value(const struct making *job, const char *problem)
{
	return gf_fail_usage(job->err, "%s: %s %s", job->parsed->option,
	    gf_excerpt(job->text.data, job->text.size).text, problem);
}

static int add_operand(struct making *job, struct gf_operand operand, struct gf_value *value)
{
	struct gf_u64s *words = &job->tests->words;

	operand.start = (uint32_t)words->count;
	operand.is_null = value->kind == GF_IS_NULL;
	do {
		if (gf_array_push(words, gf_order_next(&job->plan, job->plan.columns, value), job->err))
			return -1;
	} while (words->items[words->count - 1] & 1);
	job->test.operand_count++;
	job->test.has_numbers |= operand.is_number;
	return gf_array_push(&job->tests->operands, operand, job->err);
}

static int add_text_operand(struct making *job)
{
	struct gf_u64s *words = &job->tests->words;
	struct gf_value value = {
	    .at = job->text.data, .end = job->text.data + job->text.size, .icase = job->test.column.icase};

	if (job->test.column.type == GF_FOLD && !gf_fold_text(&job->plan.notation, &value))
		return fail_value(job, NOT_FOLDABLE);
	struct gf_operand operand = {.start = (uint32_t)words->count, .size = (uint32_t)(value.end - value.at)};
	size_t count = operand.size / sizeof *words->items + 1;

	if (!gf_is_text_type(job->test.column.type))
		return gf_fail_usage(job->err, "%s: ^= and *= apply only to text", job->parsed->option);
	if (gf_array_reserve(words, count, job->err))
		return -1;
	uint8_t *text = memset(words->items + words->count, 0, count * sizeof *words->items);

	for (uint32_t i = 0; i < operand.size; i++)
		text[i] = gf_text_next(&value, &value.at, &value.taken);
	words->count += count;
	job->test.operand_count++;
	return gf_array_push(&job->tests->operands, operand, job->err);
}

/* Makes a number that no 64-bit integer equals the next one toward zero. Returns its gf_operand offset. */
static int8_t to_nearest_integer(struct gf_value *value)
{
	uint64_t magnitude = 0, most = value->negative ? (uint64_t)1 << 63 : UINT64_MAX;
	int8_t offset = value->negative ? -1 : 1;
	bool overflows = false;

	for (int64_t place = 0; !overflows && place < value->exponent; place++)
		overflows = __builtin_mul_overflow(magnitude, 10, &magnitude) ||
		    __builtin_add_overflow(magnitude, gf_digit_next(&value->at, value->end), &magnitude);
	magnitude = overflows ? most : gf_min(magnitude, most);
	value->kind = GF_IS_INTEGER;
	value->negative &= magnitude > 0;
	value->bits = value->negative ? 0 - magnitude : magnitude;
	return offset;
}

static int add_typed_operand(struct making *job)
{
	struct gf_column *column = job->plan.columns;
	struct gf_operand operand = {0};
	struct gf_value value;

	if (gf_adapt_to_option(column, &job->text, job->err))
		return -1;
	if (!parse_as(job, column->type, &value))
		return fail_value(job,
		    gf_is_time_type(column->type)
		        ? "is no time of the column's type; write it as 2024-01-31 or 2024-01-31T08:00"
		        : column->type == GF_IP
		        ? "is no IP address; for a network, test its first with >= and its last with <="
		        : column->type == GF_FOLD ? NOT_FOLDABLE
		                                  : "is no number of the column's type");
	if (value.kind == GF_IS_NULL && job->test.passing != GF_EQUAL)
		return fail_value(job, "is null, which only = and != compare");
	if (value.kind == GF_IS_DECIMAL && (column->type == GF_SIGNED || column->type == GF_UNSIGNED))
		operand.offset = to_nearest_integer(&value);
	return add_operand(job, operand, &value);
}

/* Why an untyped value has no order. Text order would be wrong for a number or a time in another notation. */
static const char *advise_on_bound(struct making *job)
{
	const uint8_t *text = job->text.data, *end = text + job->text.size;
	const uint8_t *after_digits = gf_pass_digits(text, end);

	if (text == end)
		return "give one to compare with";
	if (strpbrk(job->parsed->value, "=<>"))
		return "a test has one operator, so repeat the option for another";
	if (is_value_of(job, GF_SIZE))
		return "give the column the type :size";
	if (is_value_of(job, GF_DMY) || is_value_of(job, GF_MDY))
		return "write a date as 2024-01-31";
	if (is_value_of(job, GF_IP))
		return "give the column the type :ip";
	if (gf_looks_like_version(text, end))
		return "give the column the type :version";
	if (after_digits - text == 4 && end - text == 7 && *after_digits == '-')
		return "give the column the type :month to compare months";
	if (is_value_of(job, GF_MONEY) || (after_digits > text && after_digits < end && *after_digits == ','))
		return "write a number as -1200.5, however the input has it";
	return "give the column the type :str to compare text";
}

static int add_value(struct making *job)
{
	struct gf_value value;

	job->plan.columns[0] = job->test.column;
	if (job->test.passing >= GF_STARTS_WITH)
		return add_text_operand(job);
	if (!job->is_typed && job->test.passing != GF_EQUAL) {
		job->test.column.type = is_value_of(job, GF_NUM) ? GF_NUM : GF_TIME;
		if (!is_value_of(job, job->test.column.type))
			return gf_fail_usage(job->err, "%s: %s is neither a number nor a time; %s",
			    job->parsed->option, gf_excerpt(job->text.data, job->text.size).text,
			    advise_on_bound(job));
	}
	if (add_typed_operand(job))
		return -1;
	if (job->test.passing != GF_EQUAL)
		return 0;
	if (job->text.size == 0)
		return add_operand(job, (struct gf_operand){0}, &(struct gf_value){.kind = GF_IS_NULL});
	if (job->is_typed || !parse_as(job, GF_NUM, &value) || value.kind == GF_IS_NULL)
		return 0;
	return add_operand(job, (struct gf_operand){.is_number = true}, &value);
}

static int add_test(struct making *job, struct gf_column column)
{
	const char *rest = job->parsed->value;

	job->test = (struct gf_test){column, job->parsed->passing, job->parsed->negated,
	    .first_operand = (uint32_t)job->tests->operands.count};
	do {
		if (take_value(job, &rest) || add_value(job))
			return -1;
	} while (*rest++);
	return gf_array_push(&job->tests->tests, job->test, job->err);
}

int gf_tests_find(struct gf_tests *tests, struct gf_plan *plan, const struct gf_schema *schema,
    const char *where, struct gf_error *err)
{
	struct making job = {.tests = tests, .err = err};
	struct gf_column_array found = {0};
	int failed = gf_columns_find(
	    &tests->columns, &(struct gf_lookup){schema, where, plan->ragged, GF_STR, false}, &found, err);

	gf_plan_start_for_option(&job.plan);
	tests->tests.count = tests->operands.count = tests->words.count = 0;
	for (size_t i = 0; !failed && i < found.count; i++) {
		job.parsed = &tests->parsed.items[i];
		/* A bound is a value even if --null names it, as in v>0 with --null=0. */
		job.plan.notation = job.parsed->passing == GF_EQUAL ? plan->notation : (struct gf_notation){0};
		job.plan.notation.decimal_mark = '.';
		job.plan.notation.thousands = 0;
		job.is_typed = tests->columns.refs.items[i].typed || gf_is_binary(schema);
		gf_plan_require(plan, found.items[i].index);
		failed = add_test(&job, found.items[i]);
	}
	gf_array_free(&found);
	gf_buffer_free(&job.text);
	return failed;
}

struct gf_filter gf_filter_of(const struct gf_tests *tests)
{
	return (struct gf_filter){tests->tests.items, tests->operands.items, tests->words.items,
	    (uint32_t)tests->tests.count, (uint32_t)tests->operands.count, (uint32_t)tests->words.count};
}

bool gf_filter_needs_host(const struct gf_filter *filter)
{
	for (uint32_t i = 0; i < filter->test_count; i++)
		if (filter->tests[i].column.type == GF_FOLD)
			return true;
	return false;
}

void gf_tests_free(struct gf_tests *tests)
{
	gf_columns_free(&tests->columns);
	gf_array_free(&tests->parsed);
	gf_array_free(&tests->tests);
	gf_array_free(&tests->operands);
	gf_array_free(&tests->words);
}
