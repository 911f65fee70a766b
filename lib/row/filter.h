/* The tests of --where and --where-not. A field is compared by its ordering key, so exactly, and in any type.
 */
#pragma once

#include "row/doubt.h"
#include "row/lookup.h"

/* A bit for each outcome of a comparison that passes. The last three are for text, and only a program has
 * patterns. */
enum gf_operator {
	GF_BELOW = 1,
	GF_EQUAL = 2,
	GF_ABOVE = 4,
	GF_STARTS_WITH = 8,
	GF_CONTAINS = 16,
	GF_MATCHES = 32
};

/* The ways to read a field. Each of a test's values asks for one, or without a type for two. */
enum gf_reading {
	GF_READ_AS_TYPED,
	/* For = on text without a type. A code is a number with a leading zero or an exponent. */
	GF_READ_NUMBER,
	GF_READ_CODE,
	/* For times. All but the instant give one word, from gf_clock_word. */
	GF_READ_INSTANT,
	GF_READ_DAY,
	GF_READ_MONTH,
	GF_READ_TIME_OF_DAY,
	GF_READ_TIME_IN_ZONE, /* the time of day at the test's `zone` */
	GF_READ_ADDRESS,
	GF_READINGS,
};

#define GF_NUMBER_READINGS (1 << GF_READ_NUMBER | 1 << GF_READ_CODE)
#define GF_TIME_READINGS ((1 << GF_READ_ADDRESS) - (1 << GF_READ_INSTANT))

struct gf_test {
	struct gf_column column;
	uint8_t passing;
	bool negated;
	bool passes_null;
	bool lacks_zone;   /* an instant was given without one, so a field with an offset is a doubt */
	int8_t offset;     /* -1 or 1 if the value is a little below or above its key, as 2.5 is above 2 */
	uint16_t readings; /* a bit for each that has values */
	int32_t zone;      /* in seconds east of UTC */
	/* Only GF_EQUAL has more than one value, of which any will do. For text to find, `count` is its size.
	 */
	struct gf_list values[GF_READINGS];
};

struct gf_program;

struct gf_filter {
	const struct gf_test *tests;
	const uint64_t *words;
	uint32_t test_count, word_count;
	const struct gf_program
	    *program; /* or NULL. With one, the tests are all in it, and there are none here */
};

GF_HD bool gf_text_starts_with(
    const struct gf_value *value, const uint8_t *at, const uint8_t *text, uint32_t size)
{
	uint32_t same = 0;
	uint8_t taken = 0;

	while (same < size && at < value->end && gf_text_next(value, &at, &taken) == text[same])
		same++;
	return same == size;
}

GF_HD_ONCE bool gf_finds_text(const struct gf_plan *plan, const struct gf_test *test, const uint8_t *text,
    uint32_t size, const uint8_t *data, struct gf_span field);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_finds_text(const struct gf_plan *plan, const struct gf_test *test, const uint8_t *text,
    uint32_t size, const uint8_t *data, struct gf_span field)
{
	struct gf_value value;

	gf_parse_field(plan, &test->column, data, field, &value);
	if (value.kind == GF_IS_NULL)
		return false;
	if (test->passing == GF_STARTS_WITH || size == 0)
		return gf_text_starts_with(&value, value.at, text, size);
	/* A search must not start within an escape, such as on the second of two doubled quotes. */
	bool can_skip =
	    !value.icase && (!value.escapes || (value.escapes == GF_DOUBLED_QUOTES && *text != '"'));

	for (const uint8_t *at = value.at; at < value.end; gf_text_next(&value, &at, &value.taken)) {
		if (can_skip && (at += gf_find_byte(at, 0, (uint32_t)(value.end - at), *text)) == value.end)
			break;
		if (gf_text_starts_with(&value, at, text, size))
			return true;
	}
	return false;
}
#endif

GF_HD_ONCE int gf_compare_whole(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, const uint64_t *key);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE int gf_compare_whole(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, const uint64_t *key)
{
	return gf_compare_field(plan, column, data, field, &key);
}
#endif

/* Whether a field that is not null passes for the values of one reading, in which `word` is its first. */
GF_HD bool gf_passes_as(const struct gf_plan *plan, const struct gf_filter *filter, const struct gf_test *test,
    unsigned reading, const struct gf_column *column, const uint8_t *data, struct gf_span field, uint64_t word)
{
	struct gf_list values = test->values[reading];

	if (values.count != 1)
		return values.count && gf_table_has(plan, filter->words, values, column, data, field, word);
	const uint64_t *key = filter->words + values.start;
	int order = (word > *key) - (word < *key);

	if (GF_UNLIKELY(order == 0 && (word & 1)))
		order = gf_compare_whole(plan, column, data, field, key);
	return GF_BELOW << (1 + (order ? order : -test->offset)) & test->passing;
}

/* The first word of a field of text that is a number, or else a word that no number has. */
GF_HD uint64_t gf_word_as_number(
    const struct gf_plan *plan, const struct gf_column *as_number, const uint8_t *data, struct gf_span field)
{
	uint8_t first = gf_lower(data[field.start + gf_field_is_quoted(plan, as_number, data, field)]);
	bool is_hopeless = first > '9' && first != 'i' && first != 0xe2 && first != '\\'; /* inf, U+2212 */
	uint64_t word = GF_ORDER_NULL_LAST;

	return !is_hopeless && gf_first_word(plan, as_number, data, field, &word) == GF_GOOD
	    ? word
	    : GF_ORDER_NULL_LAST;
}

/* Whether text that is a number has a leading zero or an exponent. */
GF_HD_COLD bool gf_looks_like_code(const uint8_t *at, const uint8_t *end)
{
	while (at < end && !gf_is_digit(*at) && *at != '.' && *at != ',')
		at++;
	if (end - at > 1 && *at == '0' && gf_is_digit(at[1]))
		return true;
	while (at < end && gf_lower(*at) != 'e')
		at++;
	return at < end;
}

/* These matches return GF_GOOD for a match, and otherwise GF_FILTERED or why the row is bad. */

/* For a field of text whose bytes are those of no value. */
GF_HD enum gf_verdict gf_match_number(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	struct gf_column as_number = test->column;

	as_number.type = GF_NUM;
	uint64_t word = gf_word_as_number(plan, &as_number, data, field);

	if (word == GF_ORDER_NULL_LAST || word == gf_null_word(plan))
		return GF_FILTERED;
	if (gf_passes_as(plan, filter, test, GF_READ_NUMBER, &as_number, data, field, word))
		return gf_looks_like_code(data + field.start, data + field.start + field.size) ? GF_DOUBT
		                                                                               : GF_GOOD;
	return gf_passes_as(plan, filter, test, GF_READ_CODE, &as_number, data, field, word) ? GF_DOUBT
	                                                                                     : GF_FILTERED;
}

/* A time's day, month or time of day, as a key of one word. A time without a date precedes all dates. */
GF_HD uint64_t gf_clock_word(unsigned reading, const struct gf_value *time, int32_t zone)
{
	uint64_t clock =
	    gf_clock_of(time) + (uint64_t)(int64_t)(reading == GF_READ_TIME_IN_ZONE ? zone - time->offset : 0);
	uint64_t place = 0;

	if (reading >= GF_READ_TIME_OF_DAY) {
		place = (clock % GF_DAY + time->is_leap) * 1000000000 + time->nanoseconds;
	} else if (reading == GF_READ_DAY) {
		place = clock / GF_DAY;
	} else if (clock >= (uint64_t)GF_DATES_START) {
		struct gf_date date = gf_date_of((int)((clock - (uint64_t)GF_DATES_START) / GF_DAY));

		place = (uint64_t)date.year * 12 + (uint64_t)date.month;
	}
	return place * 2 + GF_ORDER_MARGIN;
}

/* The column as which a test reads times. */
GF_HD struct gf_column gf_time_column(const struct gf_test *test)
{
	struct gf_column column = test->column;

	column.type = gf_is_time_type(column.type) ? column.type : (uint8_t)GF_TIME;
	return column;
}

GF_HD_ONCE enum gf_verdict gf_match_time(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE enum gf_verdict gf_match_time(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	struct gf_column column = gf_time_column(test);
	bool is_typed = column.type == test->column.type;
	struct gf_value time;

	if (!gf_parse_field(plan, &column, data, field, &time))
		return is_typed ? GF_BAD_VALUE : GF_FILTERED;
	if (time.kind == GF_IS_NULL)
		return is_typed && test->passes_null ? GF_GOOD : GF_FILTERED;
	for (unsigned reading = GF_READ_DAY; reading <= GF_READ_TIME_IN_ZONE; reading++)
		if (test->values[reading].count &&
		    gf_passes_as(plan, filter, test, reading, &column, data, field,
		        gf_clock_word(reading, &time, test->zone)))
			return GF_GOOD;
	if (test->lacks_zone && time.offset)
		return GF_DOUBT;
	return gf_passes_as(plan, filter, test, GF_READ_INSTANT, &column, data, field, gf_next_time_word(&time))
	    ? GF_GOOD
	    : GF_FILTERED;
}
#endif

GF_HD_COLD bool gf_is_in_networks(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	struct gf_column as_address = test->column;
	struct gf_value address;

	as_address.type = GF_IP;
	return gf_parse_field(plan, &as_address, data, field, &address) && address.kind != GF_IS_NULL &&
	    gf_networks_have(filter->words, test->values[GF_READ_ADDRESS], gf_network_of_address(address.at));
}

GF_HD enum gf_verdict gf_match_text(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	struct gf_list text = test->values[GF_READ_AS_TYPED];
	uint64_t word;

	if (test->column.type == GF_FOLD &&
	    gf_parsed_first_word(plan, &test->column, data, field, &word) == GF_BAD_VALUE)
		return GF_BAD_VALUE;
	return gf_finds_text(plan, test, (const uint8_t *)(filter->words + text.start), text.count, data, field)
	    ? GF_GOOD
	    : GF_FILTERED;
}

GF_HD enum gf_verdict gf_match_value(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	uint64_t word = 0;

	if (gf_first_word(plan, &test->column, data, field, &word) == GF_BAD_VALUE)
		return GF_BAD_VALUE;
	if (word == gf_null_word(plan))
		return test->passes_null ? GF_GOOD : GF_FILTERED;
	enum gf_verdict verdict =
	    gf_passes_as(plan, filter, test, GF_READ_AS_TYPED, &test->column, data, field, word) ? GF_GOOD
	                                                                                         : GF_FILTERED;

	if (test->readings <= 1 << GF_READ_AS_TYPED || verdict == GF_GOOD)
		return verdict;
	if (test->readings & GF_NUMBER_READINGS)
		verdict = gf_match_number(plan, filter, test, data, field);
	if (test->readings & GF_TIME_READINGS && verdict == GF_FILTERED)
		verdict = gf_match_time(plan, filter, test, data, field);
	if (test->readings >> GF_READ_ADDRESS && verdict == GF_FILTERED &&
	    gf_is_in_networks(plan, filter, test, data, field))
		verdict = GF_GOOD;
	return verdict;
}

/* gf_field_is_doubtful for a test, which may read text as a number too. */
GF_HD bool gf_tested_field_is_doubtful(
    const struct gf_plan *plan, const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	if (plan->doubt != GF_DOUBTS_DOTS || !(test->readings & GF_NUMBER_READINGS))
		return gf_field_is_doubtful(plan, &test->column, data, field);
	return gf_may_be_doubtful_number(data, field) &&
	    gf_is_doubtful_number(plan, &test->column, data, field);
}

/* Returns GF_GOOD, GF_FILTERED, GF_BAD_VALUE or GF_DOUBT. */
GF_HD enum gf_verdict gf_apply_test(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	if (plan->doubt && GF_UNLIKELY(gf_tested_field_is_doubtful(plan, test, data, field)))
		return GF_DOUBT;
	enum gf_verdict verdict = test->passing >= GF_STARTS_WITH
	    ? gf_match_text(plan, filter, test, data, field)
	    : gf_is_time_type(test->column.type) ? gf_match_time(plan, filter, test, data, field)
	                                         : gf_match_value(plan, filter, test, data, field);

	if (GF_UNLIKELY(verdict > GF_DROPPED))
		return verdict;
	return (verdict == GF_GOOD) != test->negated ? GF_GOOD : GF_FILTERED;
}

/* The field of a column in a good row, found without any marks. */
GF_HD struct gf_span gf_find_field(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span row)
{
	struct gf_fields walk = gf_fields_of(data, row);
	struct gf_span field = row;

	if (plan->dialect.format == GF_BINARY)
		return gf_fixed_field(column, data, row);
	if (gf_is_walked(plan->dialect)) {
		gf_walk_row(plan, data, row, column, 1, &field);
		return field;
	}
	for (uint32_t index = 0; index <= column->index; index++)
		gf_next_field(plan->dialect, &walk, &field);
	return field;
}

/* Applies the tests in turn to a good row. Leaves `stopped` at the one that does not give GF_GOOD. */
GF_HD enum gf_verdict gf_filter_row(const struct gf_plan *plan, const struct gf_filter *filter,
    const uint8_t *data, struct gf_span row, const struct gf_test **stopped)
{
	enum gf_verdict verdict = GF_GOOD;

	for (uint32_t i = 0; verdict == GF_GOOD && i < filter->test_count; i++) {
		*stopped = &filter->tests[i];
		verdict = gf_apply_test(
		    plan, filter, *stopped, data, gf_find_field(plan, &(*stopped)->column, data, row));
	}
	return verdict;
}

/*
 * Whether the tests drop a bad row of ragged text before one of them needs a column that it lacks. Such a row
 * is filtered, and so not bad.
 */
GF_HD bool gf_drops_short_row(
    const struct gf_plan *plan, const struct gf_filter *filter, const uint8_t *data, struct gf_span row)
{
	struct gf_fields walk = gf_fields_of(data, row);
	struct gf_span field;
	enum gf_verdict verdict = GF_GOOD;
	uint32_t width = 0;

	if (!plan->ragged || gf_is_walked(plan->dialect))
		return false;
	while (gf_next_field(plan->dialect, &walk, &field))
		width++;
	for (uint32_t i = 0; verdict == GF_GOOD && i < filter->test_count; i++) {
		const struct gf_test *test = &filter->tests[i];

		verdict = walk.malformed || test->column.index >= width
		    ? GF_BAD_WIDTH
		    : gf_apply_test(plan, filter, test, data, gf_find_field(plan, &test->column, data, row));
	}
	return verdict == GF_FILTERED;
}
