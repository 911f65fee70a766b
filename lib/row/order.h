/*
 * Ordering keys. A key is a series of 64-bit words, compared in turn as unsigned numbers; the larger key is
 * the better one. A word is odd when its column has more words. So the first word settles most
 * comparisons, and an even one settles a tie.
 */
#pragma once

#include "row/fields.h"
#include "row/parse.h"
#include "row/version.h"

#define GF_ORDER_MIDDLE ((uint64_t)1 << 63)
/* The words of values lie strictly between these, also when they are negated for ascending order. */
#define GF_ORDER_NULL_LAST ((uint64_t)0)
#define GF_ORDER_NULL_FIRST (~(uint64_t)1)
#define GF_ORDER_MARGIN 4

#define GF_WORD_DIGITS 16
#define GF_EXPONENT_BIAS 127

/* Seven bytes, then twice their number, plus 1 if more follow. `bytes` has the first byte lowest. */
GF_HD uint64_t gf_text_word(uint64_t bytes, uint32_t count, bool more)
{
	return gf_swap64(bytes) + (count * 2 + more) + GF_ORDER_MARGIN;
}

GF_HD uint64_t gf_next_text_word(struct gf_value *value)
{
	uint64_t bytes = 0;
	uint32_t count = 0;

	if (!value->escapes && !value->icase) {
		count = value->end - value->at < 7 ? (uint32_t)(value->end - value->at) : 7;
		bytes = gf_load_prefix(value->at, count);
		value->at += count;
	} else {
		GF_ROLLED
		for (; count < 7 && value->at < value->end; count++)
			bytes |= (uint64_t)gf_text_next(value, &value->at, &value->taken) << count * 8;
	}
	return gf_text_word(bytes, count, value->at < value->end);
}

GF_HD uint64_t gf_next_version_word(struct gf_value *value)
{
	uint64_t bytes = 0;
	uint32_t count = 0;

	if (value->stage == 0)
		value->exponent = 0;
	GF_ROLLED
	for (; count < 7 && value->at < value->end; count++)
		bytes |= (uint64_t)gf_version_next(value) << count * 8;
	return gf_text_word(bytes, count, value->at < value->end);
}

/* The first word of a decimal other than 0: a sign, 8 bits of exponent and 16 digits. */
GF_HD uint64_t gf_decimal_word(bool negative, int64_t exponent, uint64_t digits, bool more)
{
	uint64_t magnitude = (uint64_t)(exponent + GF_EXPONENT_BIAS) << 55 | digits << 1 | more;

	return negative ? GF_ORDER_MIDDLE - magnitude : GF_ORDER_MIDDLE + magnitude;
}

/* An exponent too large for the first word gets the second to itself. */
GF_HD uint64_t gf_next_decimal_word(struct gf_value *value)
{
	bool extreme = value->exponent <= -GF_EXPONENT_BIAS || value->exponent >= GF_EXPONENT_BIAS;
	uint64_t word = 0;

	if (value->stage == 0 && gf_decimal_is_zero(value))
		return GF_ORDER_MIDDLE;
	if (value->stage == 0 && extreme)
		return gf_decimal_word(
		    value->negative, value->exponent < 0 ? -GF_EXPONENT_BIAS : GF_EXPONENT_BIAS, 0, true);
	if (value->stage == 1 && extreme) {
		word = (uint64_t)(value->exponent + 2 * GF_INFINITE_EXPONENT) * 2 + 1;
	} else {
		GF_ROLLED
		for (int i = 0; i < GF_WORD_DIGITS; i++)
			word = word * 10 + gf_digit_next(&value->at, value->end);
		if (value->stage == 0)
			return gf_decimal_word(value->negative, value->exponent, word, value->at != value->end);
		word = word * 2 + (value->at != value->end) + GF_ORDER_MARGIN;
	}
	return value->negative ? 0 - word : word;
}

GF_HD uint64_t gf_next_integer_word(const struct gf_value *value)
{
	uint64_t bits = value->bits;

	if (value->stage > 0)
		return (bits & 255) * 2 + GF_ORDER_MARGIN;
	if ((value->negative ? ~bits : bits) >> 60 == 0)
		return GF_ORDER_MIDDLE + bits * 2;
	return (value->negative ? (uint64_t)1 << 61 : (uint64_t)3 << 62) + (bits >> 8) * 2 + 1;
}

GF_HD uint64_t gf_next_float_word(const struct gf_value *value)
{
	uint64_t magnitude = value->bits & ~(value->kind == GF_IS_F32 ? (uint64_t)GF_F32_SIGN : GF_F64_SIGN);

	magnitude <<= value->kind == GF_IS_F32 ? 32 : 0;
	uint64_t place = value->negative ? GF_ORDER_MIDDLE - magnitude : GF_ORDER_MIDDLE + magnitude;

	if (value->stage > 0)
		return (place & 3) * 2 + GF_ORDER_MARGIN;
	return (place >> 2) * 2 + ((place & 3) != 0);
}

GF_HD uint64_t gf_next_time_word(const struct gf_value *value)
{
	uint32_t rest = value->nanoseconds % 1000;

	if (value->stage > 0)
		return rest * 2 + GF_ORDER_MARGIN;
	return value->bits << 21 | (value->nanoseconds / 1000) << 1 | (rest != 0);
}

GF_HD uint64_t gf_directed(const struct gf_column *column, uint64_t word)
{
	return column->ascending ? 0 - word : word;
}

GF_HD uint64_t gf_null_word(const struct gf_plan *plan)
{
	return plan->null_order == GF_NULLS_FIRST ? GF_ORDER_NULL_FIRST : GF_ORDER_NULL_LAST;
}

/* Takes a value's next word. Call again only after an odd one. */
GF_HD uint64_t gf_order_next(const struct gf_plan *plan, const struct gf_column *column, struct gf_value *value)
{
	uint64_t word;

	switch (value->kind) {
	case GF_IS_NULL: return gf_null_word(plan);
	case GF_IS_TEXT:
		word = column->type == GF_VERSION_TEXT ? gf_next_version_word(value) : gf_next_text_word(value);
		break;
	case GF_IS_DECIMAL: word = gf_next_decimal_word(value); break;
	case GF_IS_INTEGER: word = gf_next_integer_word(value); break;
	case GF_IS_TIME: word = gf_next_time_word(value); break;
	default: word = gf_next_float_word(value);
	}
	value->stage += value->stage < 2;
	return gf_directed(column, word);
}

/* The most words that a field of this size can make. */
GF_HD size_t gf_order_bound(size_t field_size)
{
	return field_size / 7 + 6;
}

/* The word of a number of at most 8 digits and marks. Returns false for any other text. */
GF_HD bool gf_short_decimal_word(const uint8_t *at, uint32_t size, uint8_t mark, bool negative, uint64_t *word)
{
	uint64_t used = ~(uint64_t)0 >> (64 - size * 8);
	uint64_t digits = (gf_load64(at) ^ 0x3030303030303030u) & used;
	uint64_t others = gf_non_digits(digits);
	uint32_t whole = size;

	if (others) {
		uint64_t before = (others >> 7) - 1;

		whole = gf_lowest_bit(others) / 8;
		if ((others & (others - 1)) || at[whole] != mark || size == 1)
			return false;
		digits = (digits & before) | (digits >> 8 & ~before);
	}
	unsigned zeros = gf_lowest_bit(digits | GF_ORDER_MIDDLE) / 8;
	uint64_t leading = gf_eight_digits(digits >> zeros * 8) * 100000000;

	*word = digits ? gf_decimal_word(negative, (int64_t)whole - zeros, leading, false) : GF_ORDER_MIDDLE;
	return true;
}

/* The values of the eight digits from the given place, in digits that are split at `point`. */
GF_HD uint64_t gf_digits_around(const uint8_t *at, const uint8_t *point, const uint8_t *end)
{
	size_t before = at < point ? (size_t)(point - at) : 0;
	size_t count = end - 1 > at ? (size_t)(end - 1 - at) : 0;
	uint64_t in_front = before < 8 ? ((uint64_t)1 << before * 8) - 1 : ~(uint64_t)0;
	uint64_t after = gf_load_prefix(at + 1, count) & ~in_front;

	return ((gf_load64(at) & in_front) | after) & 0x0f0f0f0f0f0f0f0fu;
}

/* The word of a longer number without an exponent. Returns false for any other text. */
GF_HD bool gf_long_decimal_word(
    const uint8_t *at, const uint8_t *end, uint8_t mark, bool negative, uint64_t *word)
{
	const uint8_t *point = gf_pass_digits(at, end);

	if (end - at > 100 || (point < end && (*point != mark || gf_pass_digits(point + 1, end) != end)))
		return false;
	while (at < end && (*at == '0' || at == point))
		at++;
	if (at == end) {
		*word = GF_ORDER_MIDDLE;
		return true;
	}
	int64_t exponent = point - at + (at > point);
	bool more = false;

	point = at > point ? end : point;
	for (const uint8_t *rest = at + GF_WORD_DIGITS + (point - at <= GF_WORD_DIGITS); rest < end && !more;
	     rest++)
		more = *rest != '0' && rest != point;
	uint64_t leading = gf_eight_digits(gf_digits_around(at, point, end)) * 100000000 +
	    gf_eight_digits(gf_digits_around(at + 8, point, end));

	*word = gf_decimal_word(negative, exponent, leading, more);
	return true;
}

/* The first word of a plain number such as -12.50, without the general parser. Returns false for other text. */
GF_HD bool gf_plain_decimal_word(const uint8_t *at, uint32_t size, uint8_t mark, uint64_t *word)
{
	bool negative = *at == '-';

	if (GF_UNLIKELY(size <= negative))
		return false;
	if (size - negative <= 8)
		return gf_short_decimal_word(at + negative, size - negative, mark, negative, word);
	return gf_long_decimal_word(at + negative, at + size, mark, negative, word);
}

GF_HD_ONCE enum gf_verdict gf_parsed_first_word(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, struct gf_span field, uint64_t *word);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE enum gf_verdict gf_parsed_first_word(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, struct gf_span field, uint64_t *word)
{
	struct gf_value value;

	if (!gf_parse_field(plan, column, data, field, &value))
		return GF_BAD_VALUE;
	*word = gf_order_next(plan, column, &value);
	return value.kind == GF_IS_NULL && plan->null_order == GF_NULLS_DROP ? GF_DROPPED : GF_GOOD;
}
#endif

/* Checks one ordering field and gives its first word. */
GF_HD enum gf_verdict gf_first_word(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, struct gf_span field, uint64_t *word)
{
	if (!plan->notation.null_has_digit) {
		bool quoted = gf_field_is_quoted(plan, column, data, field);
		const uint8_t *at = data + field.start + quoted;
		uint32_t size = field.size - 2 * quoted, count = size < 7 ? size : 7;

		if (column->type == GF_NUM &&
		    gf_plain_decimal_word(at, size, plan->notation.decimal_mark, word)) {
			*word = gf_directed(column, *word);
			return GF_GOOD;
		}
		if (gf_is_plain_text(column) && plan->notation.null_count == 0 &&
		    gf_starts_as_written(plan, quoted, at, count)) {
			*word = gf_directed(column, gf_text_word(gf_load_prefix(at, count), count, size > 7));
			return GF_GOOD;
		}
	}
	return gf_parsed_first_word(plan, column, data, field, word);
}

/* Checks all of a row's ordering fields, which `fields` starts with, and gives the key's first word. */
GF_HD enum gf_verdict gf_order_prefix(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint64_t *prefix)
{
	enum gf_verdict worst = GF_GOOD;

	for (uint32_t i = plan->order_count; i-- > 0;) {
		enum gf_verdict verdict =
		    gf_first_word(plan, &plan->columns[plan->key_count + i], data, fields[i], prefix);

		worst = verdict > worst ? verdict : worst;
	}
	return worst;
}

/* Writes a good row's whole key, and returns its length. `words` has room for gf_order_bound of each field. */
GF_HD uint32_t gf_order_words(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint64_t *words)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < plan->order_count; i++) {
		const struct gf_column *column = &plan->columns[plan->key_count + i];
		struct gf_value value;

		gf_parse_field(plan, column, data, fields[i], &value);
		do
			words[count] = gf_order_next(plan, column, &value);
		while (words[count++] & 1);
	}
	return count;
}

/* Compares a field that parses with the key at *words, and passes as much of that as is equal. */
GF_HD int gf_compare_field(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, const uint64_t **words)
{
	struct gf_value value;

	gf_parse_field(plan, column, data, field, &value);
	do {
		uint64_t word = gf_order_next(plan, column, &value);

		if (word != **words)
			return word > **words ? 1 : -1;
	} while (*(*words)++ & 1);
	return 0;
}

/* Compares a good row's key with a whole key: above 0 if the row's is the better, below 0 if the worse. */
GF_HD_ONCE int gf_order_compare(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, const uint64_t *words);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE int gf_order_compare(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, const uint64_t *words)
{
	int order = 0;

	for (uint32_t i = 0; order == 0 && i < plan->order_count; i++)
		order = gf_compare_field(plan, &plan->columns[plan->key_count + i], data, fields[i], &words);
	return order;
}
#endif

/* Whether two keys that both start with this word must be equal. */
GF_HD bool gf_prefix_is_whole(const struct gf_plan *plan, uint64_t prefix)
{
	return plan->order_count == 1 && !(prefix & 1);
}
