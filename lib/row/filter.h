/* The tests of --where and --where-not. A field is compared by its ordering key, so exactly, and in any type.
 */
#pragma once

#include "row/order.h"

/* A bit for each outcome of a comparison that passes. The last two compare text in other ways. */
enum gf_operator { GF_BELOW = 1, GF_EQUAL = 2, GF_ABOVE = 4, GF_STARTS_WITH = 8, GF_CONTAINS = 16 };

/* One value that a field is compared with. */
struct gf_operand {
	uint32_t start, size; /* in the filter's words: its ordering key, or its text and the bytes in that */
	bool is_null;
	bool is_number; /* the field is compared as a number, though its column is text */
	int8_t offset;  /* -1 or 1 if the value is a little below or above that key, as 2.5 is above the integer
	                   2 */
};

struct gf_test {
	struct gf_column column;
	uint8_t passing;
	bool negated;
	bool has_numbers;                      /* among the operands of a column of text */
	uint32_t first_operand, operand_count; /* only GF_EQUAL has more than one, of which any will do */
};

struct gf_filter {
	const struct gf_test *tests;
	const struct gf_operand *operands;
	const uint64_t *words;
	uint32_t test_count, operand_count, word_count;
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

GF_HD_COLD bool gf_finds_text(const struct gf_plan *plan, const struct gf_test *test, const uint8_t *text,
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

GF_HD_COLD int gf_compare_whole(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, const uint64_t *key)
{
	return gf_compare_field(plan, column, data, field, &key);
}

/* The gf_operator that holds between a field, whose first word is given, and an operand. Neither is null. */
GF_HD unsigned gf_outcome_for(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, uint64_t word, const uint64_t *key, int offset)
{
	int order = (word > *key) - (word < *key);

	if (GF_UNLIKELY(order == 0 && (word & 1)))
		order = gf_compare_whole(plan, column, data, field, key);
	return GF_BELOW << (1 + (order ? order : -offset));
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

/* Returns GF_GOOD, GF_FILTERED or GF_BAD_VALUE. */
GF_HD enum gf_verdict gf_apply_test(const struct gf_plan *plan, const struct gf_filter *filter,
    const struct gf_test *test, const uint8_t *data, struct gf_span field)
{
	const struct gf_operand *operand = filter->operands + test->first_operand,
	                        *end = operand + test->operand_count;
	struct gf_column as_number = test->column;
	uint64_t word = 0, number = 0;
	bool passes = false;

	if (test->passing >= GF_STARTS_WITH) {
		if (test->column.type == GF_FOLD &&
		    gf_parsed_first_word(plan, &test->column, data, field, &word) == GF_BAD_VALUE)
			return GF_BAD_VALUE;
		passes = gf_finds_text(
		    plan, test, (const uint8_t *)(filter->words + operand->start), operand->size, data, field);
		return passes != test->negated ? GF_GOOD : GF_FILTERED;
	}
	if (gf_first_word(plan, &test->column, data, field, &word) == GF_BAD_VALUE)
		return GF_BAD_VALUE;
	bool is_null = word == gf_null_word(plan);

	as_number.type = GF_NUM;
	if (test->has_numbers)
		number = gf_word_as_number(plan, &as_number, data, field);
	for (; operand < end; operand++) {
		if (is_null || operand->is_null)
			passes |= is_null && operand->is_null;
		else
			passes |= (gf_outcome_for(plan, operand->is_number ? &as_number : &test->column, data,
			               field, operand->is_number ? number : word,
			               filter->words + operand->start, operand->offset) &
			              test->passing) != 0;
	}
	return passes != test->negated ? GF_GOOD : GF_FILTERED;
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
