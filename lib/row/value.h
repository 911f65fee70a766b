/* A field after parsing: what keys are made from. */
#pragma once

#include "row/plan.h"

enum gf_kind { GF_IS_NULL, GF_IS_TEXT, GF_IS_DECIMAL, GF_IS_INTEGER, GF_IS_F32, GF_IS_F64, GF_IS_TIME };

/* Digits that a size may have before its suffix, and room for them once they are multiplied out. */
#define GF_SIZE_DIGITS 40
#define GF_SIZE_ROOM (GF_SIZE_DIGITS + 16)
#define GF_INFINITE_EXPONENT ((int64_t)1 << 40)

/* What a field's text has that gf_text_next undoes. */
enum gf_escapes { GF_NO_ESCAPES = 0, GF_DOUBLED_QUOTES = 1 };

/* Points into its field or into itself, so it is never copied. */
struct gf_value {
	uint8_t kind;
	bool negative;
	bool icase;
	uint8_t escapes;
	uint8_t stage; /* how far gf_order_next has come */
	/* Text; or a decimal from its first to its last digit that is not 0, with any marks between. */
	const uint8_t *at, *end;
	int64_t exponent; /* a decimal is 0.DIGITS times 10 to this power */
	uint64_t bits;    /* an integer in two's complement, a float's bits, or a time's seconds */
	uint32_t nanoseconds;
	uint8_t digits[GF_SIZE_ROOM];
};

/* Takes one byte of text. There must be one. */
GF_HD uint8_t gf_text_next(const struct gf_value *value, const uint8_t **at)
{
	uint8_t byte = *(*at)++;

	if (value->escapes & GF_DOUBLED_QUOTES && byte == '"')
		++*at;
	return value->icase ? gf_lower(byte) : byte;
}

GF_HD void gf_trim(const uint8_t **at, const uint8_t **end)
{
	while (*at < *end && gf_is_blank(**at))
		++*at;
	while (*at < *end && gf_is_blank((*end)[-1]))
		--*end;
}
