/* Turns a field of any type, text or binary, into a value. */
#pragma once

#include "row/address.h"
#include "row/fold.h"
#include "row/log.h"
#include "row/money.h"
#include "row/network.h"
#include "row/written_time.h"

#ifndef __CUDA_ARCH__
#include <stdio.h>
#include <stdlib.h>
#endif

#define GF_F32_SIGN 0x80000000u
#define GF_F32_INFINITY 0x7f800000u
#define GF_F32_MIN 0x00800000u
#define GF_F64_SIGN 0x8000000000000000u
#define GF_F64_INFINITY 0x7ff0000000000000u
#define GF_F64_MIN 0x0010000000000000u

GF_HD bool gf_is_null_word(const uint8_t *at, const uint8_t *end)
{
	return at == end || gf_is_word(at, end, "-") || gf_is_word(at, end, "na") ||
	    gf_is_word(at, end, "n/a") || gf_is_word(at, end, "nan") || gf_is_word(at, end, "null") ||
	    gf_is_word(at, end, "none") || gf_is_word(at, end, "\\n");
}

GF_HD bool gf_is_plain_text(const struct gf_column *column)
{
	return column->type == GF_STR && !column->icase && !column->trim;
}

/* Plain text of any other size is none of the --null values. */
GF_HD bool gf_has_size_of_null(const struct gf_notation *notation, uint32_t size)
{
	return notation->null_sizes >> size % 64 & 1;
}

/* Whether text is one of the --null values. */
GF_HD bool gf_is_null_text(const struct gf_notation *notation, const struct gf_value *value)
{
	for (uint32_t i = 0; i < notation->null_count; i++) {
		const struct gf_null *null = &notation->nulls[i];
		const uint8_t *at = value->at;
		uint32_t same = 0;
		uint8_t taken = 0;

		while (same < null->size && at < value->end &&
		    gf_text_next(value, &at, &taken) ==
		        (value->icase ? gf_lower(null->text[same]) : null->text[same]))
			same++;
		if (same == null->size && at >= value->end)
			return true;
	}
	return false;
}

GF_HD bool gf_is_sentinel(
    const struct gf_notation *notation, const struct gf_column *column, const struct gf_value *value)
{
	uint64_t minimum = column->type == GF_SIGNED ? ~(uint64_t)0 << (column->size * 8 - 1)
	    : column->size == 4                      ? GF_F32_MIN
	                                             : GF_F64_MIN;

	if ((notation->null_minimum || column->has_nat) && column->type != GF_UNSIGNED &&
	    value->bits == minimum)
		return true;
	for (uint32_t i = 0; i < notation->null_count; i++) {
		const struct gf_null *null = &notation->nulls[i];

		if (value->kind == GF_IS_INTEGER
		        ? null->is_integer && null->integer == value->bits && null->negative == value->negative
		        : null->is_float && value->bits == (value->kind == GF_IS_F32 ? null->f32 : null->f64))
			return true;
	}
	return false;
}

/* Makes a value of a float's bits. NaN is null, and -0 is 0. */
GF_HD void gf_set_float(uint64_t bits, uint32_t size, struct gf_value *value)
{
	uint64_t magnitude = bits & ~(size == 4 ? (uint64_t)GF_F32_SIGN : GF_F64_SIGN);

	value->kind = size == 4 ? GF_IS_F32 : GF_IS_F64;
	if (magnitude > (size == 4 ? GF_F32_INFINITY : GF_F64_INFINITY))
		value->kind = GF_IS_NULL;
	value->bits = magnitude ? bits : 0;
	value->negative = value->bits != magnitude;
}

/* The bits of a binary number, extended by its sign if it has one. */
GF_HD uint64_t gf_load_number(const struct gf_column *column, const uint8_t *field)
{
	unsigned unused = 64 - column->size * 8;
	uint64_t word = gf_load64(field);

	word = column->big_endian ? gf_swap64(word) : word << unused;
	return column->type == GF_SIGNED ? (uint64_t)((int64_t)word >> unused) : word >> unused;
}

GF_HD void gf_parse_binary_number(const struct gf_notation *notation, const struct gf_column *column,
    const uint8_t *field, struct gf_value *value)
{
	uint64_t bits = gf_load_number(column, field);

	if (column->type == GF_FLOAT) {
		gf_set_float(bits, column->size, value);
	} else {
		value->kind = GF_IS_INTEGER;
		value->bits = bits;
		value->negative = column->type == GF_SIGNED && bits >> 63;
	}
	if (gf_is_sentinel(notation, column, value))
		value->kind = GF_IS_NULL;
}

/* Rounds a decimal to a float of 4 or 8 bytes. Only the host can, so such plans never reach a kernel. */
GF_HD void gf_round_to_float(struct gf_value *value, uint32_t size)
{
	uint64_t bits = 0;
#ifndef __CUDA_ARCH__
	/* A double is settled by 768 digits and by whether any follow. */
	char text[832] = {value->negative ? '-' : '+', '0'};
	int length = 2;

	for (const uint8_t *at = value->at; at != value->end && length < 800;)
		text[length++] = (char)('0' + gf_digit_next(&at, value->end));
	if (length == 800)
		text[799] = '1';
	snprintf(text + length, 32, "e%lld", (long long)value->exponent - (length - 2));
	float narrow = strtof(text, NULL);
	double wide = strtod(text, NULL);

	memcpy(&bits, size == 4 ? (void *)&narrow : (void *)&wide, size);
#endif
	gf_set_float(bits, size, value);
}

/* Gives a decimal the kind of a binary column. One that no integer equals stays as it is. */
GF_HD void gf_convert_to_binary(
    const struct gf_notation *notation, const struct gf_column *column, struct gf_value *value)
{
	bool negative;

	if (column->type == GF_FLOAT) {
		gf_round_to_float(value, column->size);
	} else if (gf_decimal_to_integer(value, &value->bits, &negative)) {
		value->kind = GF_IS_INTEGER;
		value->negative = negative;
	}
	if (value->kind != GF_IS_DECIMAL && gf_is_sentinel(notation, column, value))
		value->kind = GF_IS_NULL;
}

/* Whether a number that is followed by this is a fraction with the unit B, which more likely means billions. */
GF_HD bool gf_is_fraction_of_bytes(const struct gf_value *value, const uint8_t *unit, const uint8_t *end)
{
	const uint8_t *at = value->at;

	if (!gf_is_word(unit + (unit < end && *unit == ' '), end, "b"))
		return false;
	for (int64_t place = 0; place < value->exponent && at != value->end; place++)
		gf_digit_next(&at, value->end);
	return at != value->end;
}

GF_HD bool gf_parse_number(const struct gf_notation *notation, const struct gf_column *column,
    const uint8_t *at, const uint8_t *end, struct gf_value *value)
{
	if (column->type == GF_MONEY)
		return gf_parse_money(notation, at, end, value);
	at = gf_parse_decimal(at, end, notation->decimal_mark, notation->thousands, value);
	if (at && column->type == GF_SIZE)
		return !gf_is_fraction_of_bytes(value, at, end) && gf_parse_size_suffix(at, end, value);
	if (at != end)
		return false;
	if (column->type == GF_I32 || column->type == GF_I64)
		return gf_decimal_fits_signed(value, column->type == GF_I32 ? 32 : 64);
	if (column->type != GF_NUM)
		gf_convert_to_binary(notation, column, value);
	return true;
}

GF_HD bool gf_is_text_type(unsigned type)
{
	return type == GF_STR || type == GF_BYTES || type == GF_VERSION_TEXT || type == GF_FOLD;
}

/* The most bytes of text that a field's key is made from, which gf_key_bound and gf_order_bound take. */
GF_HD size_t gf_grown_size(const struct gf_column *column, uint32_t field_size)
{
	return (size_t)field_size * (column->type == GF_FOLD ? 3 : column->type == GF_VERSION_TEXT ? 2 : 1);
}

GF_HD bool gf_is_layout_type(unsigned type)
{
	return type >= GF_SIGNED;
}

GF_HD bool gf_is_time_type(unsigned type)
{
	return type >= GF_TIME && type <= GF_EPOCH_NS;
}

GF_HD bool gf_parse_any_time(const struct gf_notation *notation, const struct gf_column *column,
    const uint8_t *at, const uint8_t *end, struct gf_value *value)
{
	if (column->type < GF_EPOCH) {
		if (!gf_parse_time(at, end, column->type, notation->decimal_mark, value) &&
		    !gf_parse_written_time(notation, column, at, end, value))
			return false;
	} else if (gf_parse_decimal(at, end, notation->decimal_mark, notation->thousands, value) != end ||
	    !gf_epoch_to_time(value, 3 * (column->type - GF_EPOCH))) {
		return false;
	}
	if (notation->zone)
		gf_move_to_zone(notation->zone, value);
	return !column->period || gf_start_period(value, column->period);
}

/* Parses text that has lost its outer quotes. Returns false if it is not of the column's type. */
GF_HD bool gf_parse_text(const struct gf_notation *notation, const struct gf_column *column, const uint8_t *at,
    const uint8_t *end, struct gf_value *value)
{
	bool is_text = gf_is_text_type(column->type);

	while (column->type == GF_BYTES && at < end && end[-1] == 0)
		end--;
	if (column->trim || !is_text)
		gf_trim(&at, &end);
	value->at = at;
	value->end = end;
	value->icase = column->icase || !is_text;
	value->kind = gf_is_null_text(notation, value) && (column->source != GF_MADE_NUMBER || at == end)
	    ? GF_IS_NULL
	    : GF_IS_TEXT;
	if (is_text || value->kind == GF_IS_NULL)
		return column->type != GF_FOLD || value->kind == GF_IS_NULL || gf_parse_folded(notation, value);
	if (gf_is_time_type(column->type) ? gf_parse_any_time(notation, column, at, end, value)
	        : column->type == GF_IP   ? gf_parse_address(at, end, value)
	        : column->type == GF_NET  ? gf_parse_network_key(at, end, value)
	                                  : gf_parse_number(notation, column, at, end, value))
		return true;
	value->kind = GF_IS_NULL;
	return gf_is_null_word(at, end) || (gf_is_time_type(column->type) && gf_is_word(at, end, "nat"));
}

GF_HD bool gf_field_is_quoted(
    const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data, struct gf_span field)
{
	return plan->dialect.quotes && field.size >= 2 && data[field.start] == '"' &&
	    column->index != GF_WHOLE_ROW;
}

/* Whether the first `size` bytes within a field's quotes, if it has any, are those of its text. */
GF_HD bool gf_starts_as_written(const struct gf_plan *plan, bool quoted, const uint8_t *at, uint32_t size)
{
	bool is_json = plan->dialect.format == GF_JSON;

	if (GF_UNLIKELY(plan->dialect.backslash) && gf_find_byte(at, 0, size, '\\') < size)
		return false;
	return quoted ? gf_find_byte(at, 0, size, is_json ? '\\' : '"') == size : size || !is_json;
}

/*
 * Has the parsers read a copy of a JSON value, if it is short: a string's text, or a number with the decimal
 * mark that the strings have.
 */
GF_HD_RARE void gf_respell_json(const struct gf_plan *plan, const struct gf_column *column, bool quoted,
    const uint8_t **at, const uint8_t **end, struct gf_value *value)
{
	uint32_t size = (uint32_t)(*end - *at);
	uint8_t *out = value->respelled;

	value->escapes = GF_NO_ESCAPES;
	if (quoted ? gf_find_byte(*at, 0, size, '\\') == size
	           : plan->notation.decimal_mark == '.' || gf_is_text_type(column->type))
		return;
	if (size > GF_RESPELLED_ROOM) {
		value->escapes = GF_JSON_ESCAPES;
		if (column->trim)
			gf_trim_json_text(at, end);
		return;
	}
	for (uint32_t i = 0; !quoted && i < size; i++)
		*out++ = (*at)[i] == '.' ? plan->notation.decimal_mark : (*at)[i];
	*end = quoted ? gf_unescape_json(out, *at, *end) : out;
	*at = value->respelled;
	value->respelled_size = (uint8_t)(*end - *at);
}

GF_HD bool gf_is_escaped_null(const uint8_t *at, const uint8_t *end)
{
	return end - at == 2 && at[0] == '\\' && at[1] == 'N';
}

/* gf_trim for text in which a blank may be an escape. */
GF_HD void gf_trim_escaped(unsigned escapes, const uint8_t **at, const uint8_t **end)
{
	const uint8_t *first = NULL, *after_last = *at;

	for (const uint8_t *next = *at; next < *end;) {
		const uint8_t *start = next;

		if (!gf_is_blank(gf_unescaped_next(escapes, &next))) {
			first = first ? first : start;
			after_last = next;
		}
	}
	*at = first ? first : after_last;
	*end = after_last;
}

/* Has the parsers read a copy without the escapes of --backslash, if the field is short. */
GF_HD_RARE void gf_respell_escaped(
    const struct gf_column *column, const uint8_t **at, const uint8_t **end, struct gf_value *value)
{
	uint8_t *out = value->respelled;

	value->escapes |= GF_BACKSLASHES;
	if (*end - *at > GF_RESPELLED_ROOM) {
		if (column->trim)
			gf_trim_escaped(value->escapes, at, end);
		return;
	}
	while (*at < *end)
		*out++ = gf_unescaped_next(value->escapes, at);
	value->escapes = GF_NO_ESCAPES;
	value->respelled_size = (uint8_t)(out - value->respelled);
	*at = value->respelled;
	*end = out;
}

/* A log has - for a response without a body. As a number that is 0, unless --null names it. */
GF_HD_RARE void gf_respell_no_bytes(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t **at, const uint8_t **end, struct gf_value *value)
{
	value->at = *at;
	value->end = *end;
	value->icase = false;
	if (gf_is_text_type(column->type) || gf_is_time_type(column->type) || column->type == GF_IP ||
	    gf_is_null_text(&plan->notation, value))
		return;
	value->respelled[0] = '0';
	value->respelled_size = 1;
	*at = value->respelled;
	*end = *at + 1;
}

/* Parses a field of a good row. Returns false if it is not of the column's type. */
GF_HD_ONCE bool gf_parse_field(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, struct gf_value *value);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_parse_field(const struct gf_plan *plan, const struct gf_column *column, const uint8_t *data,
    struct gf_span field, struct gf_value *value)
{
	bool quoted = gf_field_is_quoted(plan, column, data, field);
	const uint8_t *at = data + field.start + quoted, *end = data + field.start + field.size - quoted;

	value->stage = value->taken = value->respelled_size = 0;
	value->escapes = quoted ? GF_DOUBLED_QUOTES : GF_NO_ESCAPES;
	if (plan->dialect.format == GF_BINARY && !gf_is_text_type(column->type) && !column->source) {
		gf_parse_binary_number(&plan->notation, column, at, value);
		return true;
	}
	/* A field of JSON has no bytes if it is null or missing. */
	if (plan->dialect.format == GF_JSON && field.size == 0) {
		value->kind = GF_IS_NULL;
		return true;
	}
	if (plan->dialect.format == GF_JSON) {
		gf_respell_json(plan, column, quoted, &at, &end, value);
	} else if (GF_UNLIKELY(plan->dialect.backslash) && column->index != GF_WHOLE_ROW &&
	    gf_find_byte(at, 0, (uint32_t)(end - at), '\\') < end - at) {
		value->kind = GF_IS_NULL;
		if (gf_is_escaped_null(at, end))
			return true;
		gf_respell_escaped(column, &at, &end, value);
	} else if (GF_UNLIKELY(plan->dialect.format == GF_LOG) && column->index == GF_LOG_BYTES && *at == '-') {
		gf_respell_no_bytes(plan, column, &at, &end, value);
	}
	return gf_parse_text(&plan->notation, column, at, end, value);
}
#endif
