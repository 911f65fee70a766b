/* The scanning loop, written once. Each vector level has it inlined with its own primitives. */
#pragma once

#include "device/cpu/scan.h"

struct gf_primitives {
	/* One bit for each of 64 bytes that equals `byte`. */
	uint64_t (*match)(const uint8_t *block, uint8_t byte);
	/* Each bit becomes the parity of the bits up to and including it. */
	uint64_t (*running_parity)(uint64_t bits);
	/* The place of the lowest bit, or anything if there is none. */
	uint32_t (*lowest_bit)(uint64_t bits);
};

/* What one block passes to the next, in bit 0 unless it says otherwise. */
struct gf_scan_carry {
	uint64_t inside; /* all bits */
	uint64_t after_separator, after_closing;
};

/*
 * The bytes that lie in quotes. Parity alone would take the quote in 3" for an opening one, so each quote that
 * opens in the middle of a field is struck out and the parity is taken again.
 */
GF_HD uint64_t gf_quoted_bytes(struct gf_primitives use, const uint8_t *block, uint64_t quotes,
    uint64_t separators, bool zero_terminated, struct gf_scan_carry *carry, struct gf_marks *marks)
{
	uint64_t inside, after_closing, after_separator = separators << 1 | carry->after_separator;

	for (;;) {
		inside = use.running_parity(quotes) ^ carry->inside;
		after_closing = (quotes & ~inside) << 1 | carry->after_closing;
		uint64_t literal = quotes & inside & ~(after_separator | after_closing);

		if (GF_LIKELY(!literal))
			break;
		quotes ^= literal & -literal;
	}
	for (uint64_t stray = after_closing & ~(separators | quotes); GF_UNLIKELY(stray); stray &= stray - 1) {
		const uint8_t *byte = block + gf_lowest_bit(stray);

		marks->stray_text |= byte[0] != '\r' || byte[1] != '\n' || zero_terminated;
	}
	carry->inside = (uint64_t)((int64_t)inside >> 63);
	carry->after_closing = (quotes & ~inside) >> 63;
	return inside;
}

/* Writes base plus the place of each of `count` bits, whether they are there or not. Returns the other bits. */
GF_HD uint64_t gf_list_some(struct gf_primitives use, uint32_t *out, uint32_t base, uint64_t bits, int count)
{
#pragma GCC unroll 4
	for (int i = 0; i < count; i++, bits &= bits - 1)
		/* Volatile stops the compiler from gathering these into a vector, which is slower. */
		((volatile uint32_t *)out)[i] = base + use.lowest_bit(bits);
	return bits;
}

/* Lists a block's row ends, and junk after them, so that the branches are mostly the same. */
GF_HD uint32_t *gf_list_ends(
    struct gf_primitives use, uint32_t *out, uint32_t base, uint64_t ends, bool short_rows)
{
	uint32_t *end = out + __builtin_popcountll(ends);

	ends = gf_list_some(use, out, base, ends, 2);
	if (ends | short_rows)
		for (out += 2; (ends = gf_list_some(use, out, base, ends, 4));)
			out += 4;
	return end;
}

GF_HD void gf_scan_as(struct gf_primitives use, unsigned format, bool quoted, uint8_t delimiter,
    const struct gf_chunk *chunk, struct gf_marks *marks)
{
	struct gf_scan_carry carry = {.after_separator = 1};
	const uint8_t *data = chunk->data, terminator = chunk->terminator;
	uint32_t *out = marks->row_ends, *before = marks->before, count = 0, lines = 0;
	uint64_t *bits = marks->bits;
	size_t size = chunk->size;
	bool short_rows = marks->short_rows;

	for (size_t at = 0; at < size; at += 64) {
		const uint8_t *block = data + at;
		uint64_t valid = ~(uint64_t)0;

		if (GF_UNLIKELY(size - at < 64))
			valid >>= 64 - (size - at);
		uint64_t ends = use.match(block, terminator) & valid, separators = ends, marked;

		if (format != GF_LINES)
			separators |= use.match(block, delimiter) & valid;
		if (format == GF_WORDS) {
			separators |= use.match(block, '\t');
			marked = ends | (~separators & (separators << 1 | carry.after_separator) & valid);
		} else {
			marked = separators;
		}
		if (quoted) {
			uint64_t quotes = use.match(block, '"') & valid;
			uint64_t outside =
			    ~gf_quoted_bytes(use, block, quotes, separators, terminator == 0, &carry, marks);

			lines += (uint32_t)__builtin_popcountll(ends);
			ends &= outside;
			marked &= outside;
		}
		carry.after_separator = separators >> 63;
		*bits++ = marked;
		*before++ = count;
		count += (uint32_t)__builtin_popcountll(marked);
		out = gf_list_ends(use, out, (uint32_t)at, ends, short_rows);
	}
	*bits = 0;
	marks->rows = (uint32_t)(out - marks->row_ends);
	marks->lines = quoted ? lines : marks->rows;
}

GF_HD void gf_scan_with(
    struct gf_primitives use, struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	if (dialect.format == GF_LINES)
		gf_scan_as(use, GF_LINES, false, 0, chunk, marks);
	else if (dialect.format == GF_WORDS)
		gf_scan_as(use, GF_WORDS, false, ' ', chunk, marks);
	else if (dialect.quotes && memchr(chunk->data, '"', chunk->size))
		gf_scan_as(use, GF_DELIMITED, true, dialect.delimiter, chunk, marks);
	else
		gf_scan_as(use, GF_DELIMITED, false, dialect.delimiter, chunk, marks);
}
