/* The text of a JSON string, whose escapes are undone as it is read. */
#pragma once

#include "row/bytes.h"

/* The value of four hex digits, or something above 0xffff. */
GF_HD uint32_t gf_four_hex_digits(const uint8_t *at)
{
	uint32_t number = 0;

	for (int i = 0; i < 4; i++) {
		uint8_t letter = (uint8_t)((at[i] | 32) - 'a');

		if (letter > 5 && !gf_is_digit(at[i]))
			return UINT32_MAX;
		number = number << 4 | (letter > 5 ? at[i] - '0' : letter + 10);
	}
	return number;
}

/* What one escape stands for: up to 4 bytes of UTF-8, the first lowest. */
struct gf_json_escape {
	uint32_t bytes;
	uint8_t count, size; /* `size` is that of the escape, or 0 if it is malformed */
};

GF_HD struct gf_json_escape gf_escape_for_point(uint32_t point, uint8_t size)
{
	uint8_t count = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
	struct gf_json_escape escape = {0, count, size};

	for (unsigned i = 1; i < count; i++, point >>= 6)
		escape.bytes = escape.bytes << 8 | 0x80 | (point & 63);
	escape.bytes = escape.bytes << 8 | point | (count > 1 ? 0xff00u >> count & 0xff : 0);
	return escape;
}

/* Reads the escape at a backslash, in a string that has its closing quote. A lone surrogate is its own point.
 */
GF_HD_ONCE struct gf_json_escape gf_read_json_escape(const uint8_t *at);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE struct gf_json_escape gf_read_json_escape(const uint8_t *at)
{
	switch (at[1]) {
	case '"':
	case '\\':
	case '/': return gf_escape_for_point(at[1], 2);
	case 'b': return gf_escape_for_point('\b', 2);
	case 'f': return gf_escape_for_point('\f', 2);
	case 'n': return gf_escape_for_point('\n', 2);
	case 'r': return gf_escape_for_point('\r', 2);
	case 't': return gf_escape_for_point('\t', 2);
	default: break;
	}
	uint32_t point = at[1] == 'u' ? gf_four_hex_digits(at + 2) : UINT32_MAX;

	if (point > 0xffff)
		return gf_escape_for_point('\\', 0);
	uint32_t low = point >> 10 == 0x36 && at[6] == '\\' && at[7] == 'u' ? gf_four_hex_digits(at + 8) : 0;

	if (low >> 10 == 0x37)
		return gf_escape_for_point(0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff)), 12);
	return gf_escape_for_point(point, 6);
}
#endif

/*
 * Takes one byte of text. *at stays on an escape until its last byte, and *taken, which starts as 0, counts
 * those before. A malformed escape stands for itself.
 */
GF_HD uint8_t gf_json_text_next(const uint8_t **at, uint8_t *taken)
{
	if (**at != '\\')
		return *(*at)++;
	struct gf_json_escape escape = gf_read_json_escape(*at);
	uint8_t byte = (uint8_t)(escape.bytes >> 8 * (*taken)++);

	if (*taken == escape.count) {
		*taken = 0;
		*at += escape.size ? escape.size : 1;
	}
	return byte;
}

/* Writes the text, which is never longer than it was written. Returns its end. */
GF_HD uint8_t *gf_unescape_json(uint8_t *out, const uint8_t *at, const uint8_t *end)
{
	for (uint8_t taken = 0; at < end;)
		*out++ = gf_json_text_next(&at, &taken);
	return out;
}

/* Whether what is written within a string's quotes stands for this text. */
GF_HD bool gf_json_spells(struct gf_text written, struct gf_text text)
{
	const uint8_t *at = written.bytes, *end = at + written.size;
	size_t same = 0;

	for (uint8_t taken = 0;
	     same < text.size && at < end && gf_json_text_next(&at, &taken) == text.bytes[same];)
		same++;
	return same == text.size && at == end;
}

/* gf_trim, which sees escaped blanks too. */
GF_HD void gf_trim_json_text(const uint8_t **at, const uint8_t **end)
{
	const uint8_t *next = *at, *stop = *end;
	uint8_t taken = 0;

	for (*end = *at; next < stop;) {
		bool is_blank = gf_is_blank(gf_json_text_next(&next, &taken));

		if (!is_blank)
			*end = next;
		else if (*at == *end)
			*at = *end = next;
	}
}

/* Writes the escape for a quote, a backslash or a control byte, and returns its end. */
GF_HD uint8_t *gf_put_json_escape(uint8_t *out, uint8_t byte)
{
	*out++ = '\\';
	*out++ = byte >= ' ' ? byte : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte == '\t' ? 't' : 'u';
	for (int shift = out[-1] == 'u' ? 12 : -1; shift >= 0; shift -= 4)
		*out++ = (uint8_t) "0123456789abcdef"[byte >> shift & 15];
	return out;
}
