#include "base/delimiters.h"

#define ONES 0x0101010101010101u

/* The compiler maps these to SSE2 or NEON, which every 64-bit processor has. */
typedef uint8_t vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t word_pair __attribute__((vector_size(16)));

static inline unsigned sum_bytes(uint64_t word)
{
	return (unsigned)(word * ONES >> 56);
}

static inline unsigned count_in_64(const uint8_t *at, uint8_t byte)
{
	const vector *block = (const vector *)at;
	word_pair sums =
	    (word_pair)(-((block[0] == byte) + (block[1] == byte) + (block[2] == byte) + (block[3] == byte)));

	return sum_bytes(sums[0] + sums[1]);
}

/* Has a 1 in each byte that matches. */
static inline uint64_t matches_in_8(const uint8_t *at, uint8_t byte)
{
	const uint64_t low_bits = ONES * 0x7f;
	uint64_t word = gf_load64(at) ^ ONES * byte;

	return ~(((word & low_bits) + low_bits) | word | low_bits) >> 7;
}

size_t gf_count_byte(struct gf_text text, uint8_t byte)
{
	size_t count = 0, at = 0;

	for (; at + 64 <= text.size; at += 64)
		count += count_in_64(text.bytes + at, byte);
	for (; at + 8 <= text.size; at += 8)
		count += sum_bytes(matches_in_8(text.bytes + at, byte));
	for (; at < text.size; at++)
		count += text.bytes[at] == byte;
	return count;
}

const uint8_t *gf_pass_delimiters(const uint8_t *at, const uint8_t *end, uint8_t delimiter, uint64_t count)
{
	for (unsigned found; count > 1 && at < end && (found = count_in_64(at, delimiter)) < count; at += 64)
		count -= found;
	for (; at < end; at += 8) {
		uint64_t matches = matches_in_8(at, delimiter);

		if (sum_bytes(matches) >= count) {
			while (--count)
				matches &= matches - 1;
			at += gf_lowest_bit(matches) / 8;
			break;
		}
		count -= sum_bytes(matches);
	}
	return at < end ? at + 1 : NULL;
}
