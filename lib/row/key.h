/*
 * Hashed keys. Equal keys have the same bytes, whatever their dialect, quoting, spelling or integer width.
 * Tables and the native hash depend on this encoding, so it never changes; ghash(5) defines it.
 */
#pragma once

#include "row/fields.h"
#include "row/parse.h"
#include "row/version.h"

/* Every column but the last is preceded by its length. */
#define GF_KEY_LENGTH_SIZE 4

/* The most bytes that a field of this size adds to a key. */
GF_HD size_t gf_key_bound(size_t field_size)
{
	return field_size + GF_KEY_LENGTH_SIZE + GF_MAX_NULL_SIZE + 8;
}

#define GF_INTEGER_KEY_MAX 9

GF_HD uint8_t *gf_put_integer_key(uint8_t *out, uint64_t bits, bool negative)
{
	gf_store64(out, bits);
	out[8] = '-';
	return out + 8 + negative;
}

GF_HD uint8_t *gf_put_decimal_key(uint8_t *out, const struct gf_value *value)
{
	uint64_t bits;
	bool negative;

	if (gf_decimal_to_integer(value, &bits, &negative))
		return gf_put_integer_key(out, bits, negative);
	gf_store64(out, (uint64_t)value->exponent);
	out += 8;
	*out++ = value->negative ? '-' : '+';
	for (const uint8_t *at = value->at; at != value->end;)
		*out++ = (uint8_t)('0' + gf_digit_next(&at, value->end));
	return out;
}

/* A whole number is written as an integer, and any other as a double. */
GF_HD uint8_t *gf_put_float_key(uint8_t *out, const struct gf_value *value)
{
	uint64_t bits = value->bits;

	if (value->kind == GF_IS_F32) {
		float narrow;

		memcpy(&narrow, &bits, sizeof narrow);
		double wide = narrow;

		memcpy(&bits, &wide, sizeof bits);
	}
	int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
	uint64_t mantissa = bits << 11 | GF_F64_SIGN;

	if (bits == 0)
		return gf_put_integer_key(out, 0, false);
	if (exponent >= 0 && exponent < 64 && mantissa << exponent << 1 == 0) {
		uint64_t magnitude = mantissa >> (63 - exponent);

		if (!value->negative || magnitude <= GF_F64_SIGN)
			return gf_put_integer_key(
			    out, value->negative ? 0 - magnitude : magnitude, value->negative);
	}
	gf_store64(out, bits);
	out[8] = 'f';
	return out + 9;
}

/*
 * A null of a text type takes the spelling of the first --null, which no other key can have. Without one, a
 * format's own null is two bytes that no text has.
 */
GF_HD uint8_t *gf_put_null_key(uint8_t *out, const struct gf_plan *plan, const struct gf_column *column)
{
	const struct gf_null *null = &plan->notation.nulls[0];

	if (!gf_is_text_type(column->type) || plan->null_is_empty)
		return out;
	if (plan->notation.null_count == 0 || plan->null_is_own) {
		out[0] = 0xff;
		out[1] = 0;
		return out + 2;
	}
	/* Here another spelling could have that key. None has a zero before a digit. */
	if (column->type == GF_VERSION_TEXT && null->size) {
		out[0] = out[1] = '0';
		return out + 2;
	}
	for (uint32_t i = 0; i < null->size; i++)
		*out++ = null->text[i];
	return out;
}

GF_HD uint8_t *gf_put_key_value(
    uint8_t *out, const struct gf_plan *plan, const struct gf_column *column, const struct gf_value *value)
{
	uint8_t taken = 0;

	switch (value->kind) {
	case GF_IS_NULL: return gf_put_null_key(out, plan, column);
	case GF_IS_TEXT:
		if (column->type == GF_VERSION_TEXT)
			return gf_put_version_key(out, value);
		for (const uint8_t *at = value->at; at < value->end;)
			*out++ = gf_text_next(value, &at, &taken);
		return out;
	case GF_IS_DECIMAL: return gf_put_decimal_key(out, value);
	case GF_IS_INTEGER: return gf_put_integer_key(out, value->bits, value->negative);
	case GF_IS_TIME:
		gf_store64(out, value->bits);
		memcpy(out + 8, &value->nanoseconds, 4);
		return out + 12;
	default: return gf_put_float_key(out, value);
	}
}

/* Whether a column's key can be the bytes of its field, as they lie in the chunk. */
GF_HD bool gf_column_is_verbatim(const struct gf_plan *plan, const struct gf_column *column)
{
	return gf_is_plain_text(column) && plan->notation.null_count == 0;
}

/* Narrows the field of a verbatim column to its key. Returns false if it needs the general parser. */
GF_HD bool gf_key_in_field(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span *field)
{
	bool quoted = gf_field_is_quoted(plan, column, data, *field);

	*field = gf_span_between(field->start + quoted, field->start + field->size - quoted);
	return gf_starts_as_written(plan, quoted, data + field->start, field->size);
}

/* Reads a field of 1 to 16 digits and nothing else, which is what most IDs are. */
GF_HD bool gf_plain_integer(const uint8_t *at, uint32_t size, uint64_t *number)
{
	const uint64_t zeros = 0x3030303030303030u;
	uint32_t high_size = size > 8 ? size - 8 : 0;

	if (size - 1 >= 16)
		return false;
	uint64_t high = high_size ? (gf_load64(at) ^ zeros) << (64 - 8 * high_size) : 0;
	uint64_t low = (gf_load64(at + high_size) ^ zeros) << (64 - 8 * (size - high_size));

	*number = gf_eight_digits(high) * 100000000 + gf_eight_digits(low);
	return !(gf_non_digits(high) | gf_non_digits(low));
}

/* Reads a whole number without the general parser. Returns false if the field needs that. */
GF_HD bool gf_quick_integer(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *at,
    uint32_t size, uint64_t *bits, bool *negative)
{
	bool binary_type = column->type == GF_SIGNED || column->type == GF_UNSIGNED;

	*negative = false;
	if (plan->notation.null_has_digit || plan->notation.null_minimum || column->has_nat)
		return false;
	if (plan->dialect.format != GF_BINARY)
		return (binary_type || column->type == GF_NUM || column->type == GF_I64 ||
		           (column->type == GF_I32 && size < 10)) &&
		    gf_plain_integer(at, size, bits);
	if (binary_type) {
		*bits = gf_load_number(column, at);
		*negative = column->type == GF_SIGNED && *bits >> 63;
	}
	return binary_type;
}

/* Writes one column's part of a key. Returns where it ends, or NULL if the field does not parse. */
GF_HD uint8_t *gf_put_key_column(uint8_t *out, const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, struct gf_span field, bool *null)
{
	struct gf_span inner = field;
	struct gf_value value;
	uint64_t bits;
	bool negative;

	*null = false;
	if (gf_is_plain_text(column) && gf_key_in_field(plan, column, data, &inner) &&
	    !gf_has_size_of_null(&plan->notation, inner.size)) {
		for (uint32_t at = 0; at < inner.size; at += 8)
			gf_store64(out + at, gf_load64(data + inner.start + at));
		return out + inner.size;
	}
	if (gf_quick_integer(plan, column, data + field.start, field.size, &bits, &negative))
		return gf_put_integer_key(out, bits, negative);
	if (!gf_parse_field(plan, column, data, field, &value))
		return NULL;
	*null = value.kind == GF_IS_NULL;
	return gf_put_key_value(out, plan, column, &value);
}

/*
 * A shorter form for a key of verbatim columns that is never saved: its values with the delimiter between them,
 * as a row has them. If a value has the delimiter, the key is instead put after one delimiter for each column,
 * which is more than any joined key has. Returns the new size.
 */
GF_HD_RARE uint32_t gf_join_key_columns(const struct gf_plan *plan, uint8_t *key, uint32_t size)
{
	uint8_t delimiter = plan->dialect.delimiter;
	uint32_t count = plan->key_count, joined = 0;
	bool has_delimiter = false;

	for (int moves = 0; moves < 2 && !has_delimiter; moves++) {
		for (uint32_t i = 0, at = 0; i < count; i++) {
			uint32_t length = size - at;

			if (i + 1 < count) {
				memcpy(&length, key + at, GF_KEY_LENGTH_SIZE);
				at += GF_KEY_LENGTH_SIZE;
			}
			if (moves && i)
				key[joined++] = delimiter;
			for (; length; length--, at++) {
				has_delimiter |= key[at] == delimiter;
				if (moves)
					key[joined++] = key[at];
			}
		}
	}
	for (uint32_t at = size + count; has_delimiter && at-- > 0;)
		key[at] = at < count ? delimiter : key[at - count];
	return has_delimiter ? size + count : joined;
}

/* Writes a row's key. `out` has room for gf_key_bound of each of its fields. */
GF_HD enum gf_verdict gf_encode_key(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint8_t *out, uint32_t *size)
{
	uint8_t *end = out;
	bool empty = false;

	for (uint32_t i = 0; i < plan->key_count; i++) {
		bool last = i + 1 == plan->key_count, null;
		uint8_t *start = end + (last ? 0 : GF_KEY_LENGTH_SIZE);

		end = gf_put_key_column(start, plan, &plan->columns[i], data, fields[i], &null);
		if (!end)
			return GF_BAD_VALUE;
		uint32_t length = (uint32_t)(end - start);

		if (!last)
			memcpy(start - GF_KEY_LENGTH_SIZE, &length, GF_KEY_LENGTH_SIZE);
		empty |= null || length == 0;
	}
	*size = (uint32_t)(end - out);
	if (plan->joins_keys)
		*size = gf_join_key_columns(plan, out, *size);
	return empty && plan->skip_empty ? GF_DROPPED : GF_GOOD;
}
