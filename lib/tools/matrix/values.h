/* The values of Matrix Market and cell files, which stay text even when they are mirrored. */
#pragma once

#include "tools/matrix/text.h"

enum gf_symmetry { GF_GENERAL, GF_SYMMETRIC, GF_SKEW, GF_HERMITIAN };

/* A mirror is at most this much longer than its value. */
#define GF_MIRROR_GROWTH 2

/* Takes a line's rest as a value of 0 words (a pattern), 1 or 2 (a complex number), if it has so many. */
static inline bool gf_take_value(struct gf_text rest, unsigned words, struct gf_text *value)
{
	*value = (struct gf_text){rest.bytes, 0};
	for (unsigned i = 0; i < words; i++) {
		struct gf_text word = gf_take_word(&rest);

		if (word.size == 0)
			return false;
		value->bytes = i ? value->bytes : word.bytes;
		value->size = (size_t)(rest.bytes - value->bytes);
	}
	return gf_take_word(&rest).size == 0;
}

static inline uint8_t *gf_put_number(uint8_t *out, struct gf_text number, bool negated)
{
	size_t sign = negated && (*number.bytes == '-' || *number.bytes == '+');

	*out = '-';
	out += negated && *number.bytes != '-';
	return gf_copy_loosely(out, number.bytes + sign, number.size - sign);
}

/* Writes a value of 1 or 2 words as `mirror` reflects it, and up to GF_SLACK bytes of junk. Returns its end. */
static inline uint8_t *gf_put_value(uint8_t *out, struct gf_text value, unsigned words, enum gf_symmetry mirror)
{
	if (words == 1)
		return gf_put_number(out, value, mirror == GF_SKEW);
	out = gf_put_number(out, gf_take_word(&value), mirror == GF_SKEW);
	*out++ = ' ';
	return gf_put_number(out, gf_take_word(&value), mirror >= GF_SKEW);
}

static inline bool gf_is_zero(struct gf_text number)
{
	for (size_t i = 0; i < number.size && gf_lower(number.bytes[i]) != 'e'; i++)
		if (number.bytes[i] != '0' && number.bytes[i] != '.' && number.bytes[i] != '-' &&
		    number.bytes[i] != '+')
			return false;
	return true;
}
