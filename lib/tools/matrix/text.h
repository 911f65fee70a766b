/* Lines, words and whole numbers, as the text formats have them. */
#pragma once

#include "base/delimiters.h"

/* Keeps every size and index below 2^60. */
#define GF_COUNT_DIGITS 18

static inline bool gf_parse_count(struct gf_text word, uint64_t *number)
{
	uint64_t value = 0;
	bool digits = true;

	for (size_t i = 0; i < word.size; i++) {
		digits &= gf_is_digit(word.bytes[i]);
		value = value * 10 + (uint8_t)(word.bytes[i] - '0');
	}
	*number = value;
	return digits && word.size > 0 && word.size <= GF_COUNT_DIGITS;
}

/* A CR counts as a blank, so that CRLF needs no care. */
static inline bool gf_parts_words(uint8_t byte)
{
	return byte <= ' ';
}

/* Cuts the first word off the text, which GF_SLACK readable bytes must follow. It is empty if there is none. */
static inline struct gf_text gf_take_word(struct gf_text *text)
{
	const uint64_t ones = 0x0101010101010101u;
	const uint8_t *start = text->bytes, *end = start + text->size, *at;

	while (start < end && gf_parts_words(*start))
		start++;
	for (at = start; at < end; at += 8) {
		uint64_t word = gf_load64(at), blanks = (word - ones * (' ' + 1)) & ~word & ones << 7;

		if (blanks) {
			at += gf_lowest_bit(blanks) / 8;
			break;
		}
	}
	at = at < end ? at : end;
	*text = (struct gf_text){at, (size_t)(end - at)};
	return (struct gf_text){start, (size_t)(at - start)};
}

/* Cuts the first line off text that ends in a terminator, and leaves that terminator out. */
static inline struct gf_text gf_take_line(struct gf_text *text, uint8_t terminator)
{
	const uint8_t *end = memchr(text->bytes, terminator, text->size);
	struct gf_text line = {text->bytes, (size_t)(end - text->bytes)};

	*text = (struct gf_text){end + 1, text->size - line.size - 1};
	return line;
}

/* As a message shows a line. */
static inline struct gf_excerpt gf_line_excerpt(struct gf_text line)
{
	while (line.size && gf_parts_words(line.bytes[line.size - 1]))
		line.size--;
	return gf_excerpt(line.bytes, line.size);
}
