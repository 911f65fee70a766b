/* Decimal numbers, kept exact: no step here rounds or uses floating point. */
#pragma once

#include "row/value.h"

/* The number that eight digit values spell, the first in the lowest byte. */
GF_HD uint64_t gf_eight_digits(uint64_t digits)
{
	digits = (digits * 2561 >> 8) & 0x00ff00ff00ff00ffu;
	digits = (digits * 6553601 >> 16) & 0x0000ffff0000ffffu;
	return digits * 42949672960001u >> 32;
}

/* The top bit of each byte that is not a digit value. */
GF_HD uint64_t gf_non_digits(uint64_t values)
{
	return (values | ((values & 0x7f7f7f7f7f7f7f7fu) + 0x7676767676767676u)) & 0x8080808080808080u;
}

/* Passes a run of digits, eight at a time. */
GF_HD const uint8_t *gf_pass_digits(const uint8_t *at, const uint8_t *end)
{
	for (; at < end; at += 8) {
		uint64_t others = gf_non_digits(gf_load64(at) ^ 0x3030303030303030u);

		if (others) {
			at += gf_lowest_bit(others) / 8;
			break;
		}
	}
	return at < end ? at : end;
}

#define GF_TYPESET_MINUS 0x9288e2 /* U+2212, packed */

/* The bytes in the minus sign that starts the text: a hyphen, U+2212, or none. */
GF_HD int gf_minus_size(const uint8_t *at, const uint8_t *end)
{
	if (at < end && GF_LIKELY(*at != 0xe2))
		return *at == '-';
	return gf_starts_with_packed(at, end, GF_TYPESET_MINUS) ? 3 : 0;
}

/* Reads an exponent such as e-12 if one starts here. Returns where it ends. */
GF_HD const uint8_t *gf_parse_exponent(const uint8_t *at, const uint8_t *end, int64_t *exponent)
{
	const uint8_t *digit = at + 1;
	int64_t amount = 0;

	if (at == end || gf_lower(*at) != 'e' || digit == end)
		return at;
	int negative = gf_minus_size(digit, end);

	digit += negative + (*digit == '+');
	const uint8_t *first = digit;

	for (; digit < end && gf_is_digit(*digit) && digit - first < 9; digit++)
		amount = amount * 10 + (*digit - '0');
	if (digit == first)
		return at;
	*exponent += negative ? -amount : amount;
	return digit;
}

/* A dot or a comma after the decimal mark is far more likely the other notation than a grouped fraction. */
GF_HD bool gf_groups_digits(
    const uint8_t *at, const uint8_t *start, const uint8_t *end, uint32_t thousands, bool in_fraction)
{
	if (!thousands || at == start || !gf_is_digit(at[-1]) || !gf_starts_with_packed(at, end, thousands))
		return false;
	at += gf_packed_size(thousands);
	return at < end && gf_is_digit(*at) && !(in_fraction && (thousands == '.' || thousands == ','));
}

/* Reads digits and marks. Returns where they end, or NULL if there is no digit. */
GF_HD const uint8_t *gf_parse_digits(
    const uint8_t *at, const uint8_t *end, uint8_t mark, uint32_t thousands, struct gf_value *value)
{
	const uint8_t *start = at, *first = NULL, *last = NULL;
	bool any = false, in_fraction = false;
	int64_t exponent = 0;

	for (; at < end; at++) {
		if (gf_is_digit(*at)) {
			any = true;
			if (*at != '0') {
				first = first ? first : at;
				last = at + 1;
			}
			exponent += first ? !in_fraction : -(int)in_fraction;
		} else if (*at == mark && !in_fraction) {
			in_fraction = true;
		} else if (gf_groups_digits(at, start, end, thousands, in_fraction)) {
			at += gf_packed_size(thousands) - 1;
		} else {
			break;
		}
	}
	value->at = first;
	value->end = last;
	value->exponent = exponent;
	return any ? at : NULL;
}

/* Reads the number that starts the text. Returns where it ends, or NULL if there is none. */
GF_HD const uint8_t *gf_parse_decimal(
    const uint8_t *at, const uint8_t *end, uint8_t mark, uint32_t thousands, struct gf_value *value)
{
	int minus = gf_minus_size(at, end);

	value->kind = GF_IS_DECIMAL;
	value->negative = minus > 0;
	at += minus + (at < end && *at == '+');
	if (at < end && gf_lower(*at) == 'i') {
		value->digits[0] = '1';
		value->at = value->digits;
		value->end = value->digits + 1;
		value->exponent = GF_INFINITE_EXPONENT;
		return gf_is_word(at, end, "inf") || gf_is_word(at, end, "infinity") ? end : NULL;
	}
	at = gf_parse_digits(at, end, mark, thousands, value);
	return at ? gf_parse_exponent(at, end, &value->exponent) : NULL;
}

GF_HD bool gf_decimal_is_zero(const struct gf_value *value)
{
	return value->at == value->end;
}

/* Takes the next digit, or 0 when they have run out. */
GF_HD unsigned gf_digit_next(const uint8_t **at, const uint8_t *end)
{
	if (*at == end)
		return 0;
	while (GF_UNLIKELY(!gf_is_digit(**at)))
		++*at;
	return *(*at)++ - '0';
}

/* Multiplies a decimal by 1024 to the given power, at most 5. Fails if it has too many digits. */
GF_HD bool gf_scale_decimal(struct gf_value *value, unsigned power)
{
	uint8_t *end = value->digits + GF_SIZE_ROOM, *out = end;
	uint64_t carry = 0;

	if (gf_decimal_is_zero(value))
		return true;
	for (const uint8_t *in = value->end; in > value->at; in--) {
		if (!gf_is_digit(in[-1]))
			continue;
		if (end - out == GF_SIZE_DIGITS)
			return false;
		carry += (uint64_t)(in[-1] - '0') << 10 * power;
		*--out = (uint8_t)('0' + carry % 10);
		carry /= 10;
	}
	for (; carry; carry /= 10, value->exponent++)
		*--out = (uint8_t)('0' + carry % 10);
	while (end[-1] == '0')
		end--;
	value->at = out;
	value->end = end;
	return true;
}

/* Applies what follows the number in a size, such as K, MiB or B. */
GF_HD bool gf_parse_size_suffix(const uint8_t *at, const uint8_t *end, struct gf_value *value)
{
	unsigned power = 0;

	at += at < end && *at == ' ';
	if (at == end || gf_is_word(at, end, "b"))
		return true;
	while (power < 5 && gf_lower(*at) != (uint8_t) "kmgtp"[power])
		power++;
	at++;
	return power < 5 && (at == end || gf_is_word(at, end, "b") || gf_is_word(at, end, "ib")) &&
	    gf_scale_decimal(value, power + 1);
}

/* Gives a decimal in two's complement, if it is a whole number from -2^63 to 2^64 - 1. */
GF_HD bool gf_decimal_to_integer(const struct gf_value *value, uint64_t *bits, bool *negative)
{
	const uint8_t *at = value->at;
	uint64_t magnitude = 0;

	*bits = 0;
	*negative = false;
	if (gf_decimal_is_zero(value))
		return true;
	if (value->exponent > 20)
		return false;
	for (int place = 0; place < value->exponent; place++) {
		unsigned digit = gf_digit_next(&at, value->end);

		if (place == 19 && magnitude > (UINT64_MAX - digit) / 10)
			return false;
		magnitude = magnitude * 10 + digit;
	}
	*negative = value->negative;
	*bits = value->negative ? 0 - magnitude : magnitude;
	return at == value->end && (!value->negative || magnitude <= (uint64_t)1 << 63);
}

GF_HD bool gf_decimal_fits_signed(const struct gf_value *value, unsigned width)
{
	uint64_t bits;
	bool negative;

	return gf_decimal_to_integer(value, &bits, &negative) && (negative ? ~bits : bits) >> (width - 1) == 0;
}
