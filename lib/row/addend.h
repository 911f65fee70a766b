/*
 * The words that a back end gives for the fields of totals. An addend's word is its digits, as a signed whole
 * number, above five bits that say how many of them are decimals. For an order it is the first ordering word.
 */
#pragma once

#include "row/order.h"

#define GF_SCALE_BITS 5
#define GF_MOST_SCALE 18
#define GF_ADDEND_LIMIT 100000000000000000 /* of the digits */
/* In place of such a word. The host reads a large addend again from its field. */
#define GF_ADDEND_LARGE 30
#define GF_ADDEND_NULL 31

/* An addend has at most this many digits on either side of its decimal mark. */
#define GF_MOST_DIGITS 400

GF_HD uint64_t gf_addend_word(uint64_t digits, bool negative, uint32_t scale)
{
	return (negative ? 0 - digits : digits) << GF_SCALE_BITS | scale;
}

/* The word of a plain number such as -12.50, or GF_ADDEND_LARGE for any other text. */
GF_HD uint64_t gf_plain_addend(const uint8_t *at, uint32_t size, uint8_t mark)
{
	uint32_t negative = size && *at == '-', point = size;
	uint64_t digits = 0;

	if (size - negative > GF_MOST_SCALE + 1)
		return GF_ADDEND_LARGE;
	for (uint32_t i = negative; i < size; i++) {
		if (gf_is_digit(at[i]))
			digits = digits * 10 + (at[i] - '0');
		else if (at[i] == mark && point == size)
			point = i;
		else
			return GF_ADDEND_LARGE;
	}
	if (size == negative + (point < size) || digits >= GF_ADDEND_LIMIT)
		return GF_ADDEND_LARGE;
	return gf_addend_word(digits, negative, point < size ? size - point - 1 : 0);
}

/* The decimals of a finite number: as many as its field shows, or for a size as many as its value needs. */
GF_HD int64_t gf_decimals_of(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *field,
    uint32_t size, const struct gf_value *value)
{
	int64_t decimals = 0, exponent = 0;

	if (column->type == GF_SIZE) {
		for (const uint8_t *at = value->at; at != value->end; decimals++)
			gf_digit_next(&at, value->end);
		exponent = decimals ? value->exponent : 0;
	} else {
		const uint8_t *at = value->respelled_size ? value->respelled : field;
		const uint8_t *end = at + (value->respelled_size ? value->respelled_size : size);

		for (bool in_fraction = false; at < end && gf_lower(*at) != 'e'; at++) {
			decimals += in_fraction && gf_is_digit(*at);
			in_fraction |= *at == plan->notation.decimal_mark;
		}
		gf_parse_exponent(at, end, &exponent);
	}
	return decimals > exponent ? decimals - exponent : 0;
}

GF_HD bool gf_is_infinite(const struct gf_value *value)
{
	return value->exponent == GF_INFINITE_EXPONENT;
}

GF_HD_COLD enum gf_verdict gf_parsed_addend(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, struct gf_span field, uint64_t *word)
{
	struct gf_value value;

	if (!gf_parse_field(plan, column, data, field, &value))
		return GF_BAD_VALUE;
	uint64_t digits = value.kind == GF_IS_INTEGER ? (value.negative ? 0 - value.bits : value.bits) : 0;

	*word = value.kind == GF_IS_NULL ? GF_ADDEND_NULL : GF_ADDEND_LARGE;
	if (value.kind == GF_IS_INTEGER && digits < GF_ADDEND_LIMIT)
		*word = gf_addend_word(digits, value.negative, 0);
	if (value.kind != GF_IS_DECIMAL || gf_is_infinite(&value))
		return GF_GOOD;
	int64_t decimals = gf_decimals_of(plan, column, data + field.start, field.size, &value);
	int64_t whole = gf_decimal_is_zero(&value) ? -decimals : value.exponent;

	if (decimals > GF_MOST_DIGITS || whole > GF_MOST_DIGITS)
		return GF_BAD_VALUE;
	if (decimals > GF_MOST_SCALE || whole + decimals >= GF_MOST_SCALE)
		return GF_GOOD;
	for (int64_t place = 0; place < whole + decimals; place++)
		digits = digits * 10 + gf_digit_next(&value.at, value.end);
	*word = gf_addend_word(digits, value.negative, (uint32_t)decimals);
	return GF_GOOD;
}

/* Whether a column's fields can be tried as plain numbers, without the general parser. */
GF_HD bool gf_has_plain_numbers(const struct gf_plan *plan, const struct gf_column *column)
{
	return column->type == GF_NUM && !plan->notation.null_has_digit;
}

/* Checks a value column's field, and gives its word for one use. The plan has nulls last. */
GF_HD enum gf_verdict gf_value_word(const struct gf_plan *plan, const struct gf_column *column, unsigned use,
    const uint8_t *data, struct gf_span field, uint64_t *word)
{
	if (use == GF_AS_ORDER)
		return gf_first_word(plan, column, data, field, word);
	*word = gf_has_plain_numbers(plan, column)
	    ? gf_plain_addend(data + field.start, field.size, plan->notation.decimal_mark)
	    : GF_ADDEND_LARGE;
	return *word == GF_ADDEND_LARGE ? gf_parsed_addend(plan, column, data, field, word) : GF_GOOD;
}

/* The place of a value column's words for one use, among a batch's arrays of them. */
GF_HD size_t gf_use_place(uint32_t value_column, unsigned use)
{
	return (size_t)value_column * GF_USES + use;
}

/* Does that for every use of every value column. `fields` are the row's, and its words lie `stride` apart. */
GF_HD enum gf_verdict gf_value_words(const struct gf_plan *plan, const uint8_t *data,
    const struct gf_span *fields, uint64_t *words, size_t stride)
{
	for (uint32_t i = 0, first = gf_first_value(plan); i < plan->value_count; i++) {
		const struct gf_column *column = &plan->columns[first + i];

		for (unsigned use = 0; use < GF_USES; use++) {
			uint64_t *word = &words[gf_use_place(i, use) * stride];

			*word = 0;
			if (column->uses >> use & 1 &&
			    gf_value_word(plan, column, use, data, fields[first + i], word) != GF_GOOD)
				return GF_BAD_VALUE;
		}
	}
	return GF_GOOD;
}
