/* Text in which runs of digits compare by value, and come before other bytes. */
#pragma once

#include "row/value.h"

/* Runs with this many digits, or more, have their length in four more bytes. */
#define GF_LONG_RUN 9

/* Passes the zeros that start a run of digits, but not its last digit. */
GF_HD const uint8_t *gf_pass_zeros(const uint8_t *at, const uint8_t *end)
{
	while (end - at > 1 && *at == '0' && gf_is_digit(at[1]))
		at++;
	return at;
}

/* The hashed key is the text without those zeros. */
GF_HD uint8_t *gf_put_version_key(uint8_t *out, const struct gf_value *value)
{
	bool in_run = false;
	uint8_t taken = 0;

	for (const uint8_t *at = value->at; at < value->end; out++) {
		at = in_run ? at : gf_pass_zeros(at, value->end);
		in_run = gf_is_digit(*at);
		*out = gf_text_next(value, &at, &taken);
	}
	return out;
}

/*
 * Takes one byte of a text that sorts as the version does. A run is its length and then its digits. Lengths get
 * the codes 0 to 9, and the bytes below the digits move up to make room. Between calls `bits` has the run's
 * length, and `exponent` the bytes of it that are still to come, which must be 0 at first.
 */
GF_HD uint8_t gf_version_next(struct gf_value *value)
{
	if (value->exponent > 0) {
		int64_t beyond = --value->exponent - (int64_t)value->bits;

		return beyond >= 0 ? (uint8_t)(value->bits >> beyond * 8) : *value->at++;
	}
	if (!gf_is_digit(*value->at)) {
		uint8_t byte = gf_text_next(value, &value->at, &value->taken);

		return byte < '0' ? (uint8_t)(byte + 10) : byte;
	}
	const uint8_t *at = value->at = gf_pass_zeros(value->at, value->end);

	while (at < value->end && gf_is_digit(*at))
		at++;
	value->bits = (uint64_t)(at - value->at);
	value->exponent = (int64_t)value->bits + (value->bits < GF_LONG_RUN ? 0 : 4);
	return value->bits < GF_LONG_RUN ? (uint8_t)value->bits : GF_LONG_RUN;
}

/* For advice: whether the text starts as 1.9.10 or v2.1 does. Digits in groups of three are more likely a
 * number. */
GF_HD bool gf_looks_like_version(const uint8_t *at, const uint8_t *end)
{
	bool marked = at < end && *at == 'v', grouped = true;
	int runs = 0;

	for (at += marked; at < end && gf_is_digit(*at); runs++) {
		const uint8_t *start = at;

		while (at < end && gf_is_digit(*at))
			at++;
		grouped &= runs == 0 || at - start == 3;
		at += at < end && *at == '.';
	}
	return marked ? runs > 1 : runs > 2 && !grouped && (at == end || *at != ',');
}
