/* Bytes and words, in a form that gcc and nvcc both compile. Everything in row/ is valid C and C++. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "gfilters needs a little-endian processor"
#endif

/*
 * GF_HD is for hot code that must be inlined, and GF_HD_COLD for code that should stay out of loops. GF_HD_RARE
 * is for what cold code seldom calls: on a GPU it is inlined, since a call within a call spills registers.
 */
#ifdef __CUDACC__
#define GF_HD static __host__ __device__ __forceinline__
#define GF_HD_COLD static __host__ __device__ __noinline__ __attribute__((unused))
#define GF_HD_RARE GF_HD
#else
#define GF_HD static inline __attribute__((always_inline))
#define GF_HD_COLD static __attribute__((noinline, unused))
#define GF_HD_RARE GF_HD_COLD
#endif

/*
 * GF_HD_ONCE is for cold code that is too large to compile into every file that calls it. Its definition stands
 * under GF_DEFINES_ONCE, which the host sets only in row/once.c. A kernel cannot call into another file.
 */
#ifdef __CUDA_ARCH__
#define GF_HD_ONCE GF_HD_COLD
#define GF_DEFINES_ONCE
#elif defined(__cplusplus)
#define GF_HD_ONCE extern "C"
#else
#define GF_HD_ONCE __attribute__((noinline))
#endif

/* Goes before a loop of a general parser, which nvcc would otherwise unroll in every copy. */
#ifdef __CUDA_ARCH__
#define GF_ROLLED _Pragma("unroll 1")
#else
#define GF_ROLLED
#endif

#define GF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define GF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* Every buffer of rows or keys has this many readable bytes after its end, so loads need no tail case. */
#define GF_SLACK 64

/* Bytes that something else owns. */
struct gf_text {
	const uint8_t *bytes;
	size_t size;
};

/* A range of bytes within a chunk or a row. */
struct gf_span {
	uint32_t start, size;
};

GF_HD struct gf_span gf_span_between(uint32_t start, uint32_t end)
{
	struct gf_span span = {start, end - start};

	return span;
}

GF_HD uint64_t gf_load64(const uint8_t *bytes)
{
#ifdef __CUDA_ARCH__
	/* A GPU loads only aligned words. */
	unsigned skew = (uintptr_t)bytes & 7, shift = skew * 8;
	const uint64_t *word = (const uint64_t *)(bytes - skew);

	return word[0] >> shift | word[1] << 1 << (63 - shift);
#else
	uint64_t word;

	memcpy(&word, bytes, sizeof word);
	return word;
#endif
}

GF_HD void gf_store64(uint8_t *bytes, uint64_t word)
{
	memcpy(bytes, &word, sizeof word);
}

/* The first `size` bytes, at most 8, padded with zeros. */
GF_HD uint64_t gf_load_prefix(const uint8_t *bytes, size_t size)
{
	uint64_t partial = ((uint64_t)1 << (size * 8 & 63)) - 1;

	return gf_load64(bytes) & (partial | ((uint64_t)0 - (size >= 8)));
}

/* The same for at most 16 bytes, as two words. */
GF_HD void gf_load_pair(const uint8_t *bytes, size_t size, uint64_t *low, uint64_t *high)
{
#ifdef __CUDA_ARCH__
	*low = gf_load_prefix(bytes, size);
	*high = gf_load_prefix(bytes + 8, size > 8 ? size - 8 : 0);
#else
	static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
	const uint8_t *mask = (const uint8_t *)masks + 16 - size;

	*low = gf_load64(bytes) & gf_load64(mask);
	*high = gf_load64(bytes + 8) & gf_load64(mask + 8);
#endif
}

GF_HD uint64_t gf_swap64(uint64_t word)
{
#ifdef __CUDA_ARCH__
	return (uint64_t)__byte_perm((uint32_t)word, 0, 0x0123) << 32 |
	    __byte_perm((uint32_t)(word >> 32), 0, 0x0123);
#else
	return __builtin_bswap64(word);
#endif
}

GF_HD uint64_t gf_multiply_high(uint64_t a, uint64_t b)
{
#ifdef __CUDA_ARCH__
	return __umul64hi(a, b);
#else
	return (uint64_t)((unsigned __int128)a * b >> 64);
#endif
}

/* `word` must not be zero. */
GF_HD unsigned gf_lowest_bit(uint64_t word)
{
#ifdef __CUDA_ARCH__
	return __ffsll((long long)word) - 1;
#else
	return (unsigned)__builtin_ctzll(word);
#endif
}

/* The first place from `at` that holds `byte`, or `end`. */
GF_HD uint32_t gf_find_byte(const uint8_t *data, uint32_t at, uint32_t end, uint8_t byte)
{
	const uint64_t ones = 0x0101010101010101u;

	for (; at < end; at += 8) {
		uint64_t word = gf_load64(data + at) ^ ones * byte;
		uint64_t zeros = (word - ones) & ~word & ones << 7;

		if (zeros) {
			at += gf_lowest_bit(zeros) / 8;
			break;
		}
	}
	return at < end ? at : end;
}

GF_HD bool gf_same_bytes(const uint8_t *a, const uint8_t *b, size_t size)
{
#if defined(__SANITIZE_THREAD__) && !defined(GF_SIMT)
	/* Words run on into bytes that another thread may write. It cannot see that they are masked off. */
	return memcmp(a, b, size) == 0;
#endif
	for (; GF_UNLIKELY(size > 16); a += 8, b += 8, size -= 8)
		if (gf_load64(a) != gf_load64(b))
			return false;
	uint64_t a_low, a_high, b_low, b_high;

	gf_load_pair(a, size, &a_low, &a_high);
	gf_load_pair(b, size, &b_low, &b_high);
	return ((a_low ^ b_low) | (a_high ^ b_high)) == 0;
}

/* Packed text is a word with the first byte lowest, and no NUL. This is the size of up to 7 such bytes. */
GF_HD unsigned gf_packed_size(uint64_t packed)
{
	const uint64_t ones = 0x0101010101010101u;

	return gf_lowest_bit((packed - ones) & ~packed & ones << 7) / 8;
}

GF_HD bool gf_starts_with_packed(const uint8_t *at, const uint8_t *end, uint64_t packed)
{
	for (; packed; packed >>= 8)
		if (at == end || *at++ != (uint8_t)packed)
			return false;
	return true;
}

GF_HD bool gf_is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t';
}

GF_HD bool gf_is_digit(uint8_t byte)
{
	return (uint8_t)(byte - '0') < 10;
}

GF_HD uint8_t gf_lower(uint8_t byte)
{
	return (uint8_t)(byte - 'A') < 26 ? (uint8_t)(byte + 32) : byte;
}

/* Whether the text is `word`, which is in lower case, ignoring ASCII case. */
GF_HD bool gf_is_word(const uint8_t *at, const uint8_t *end, const char *word)
{
	GF_ROLLED
	for (; at < end && *word; at++, word++)
		if (gf_lower(*at) != (uint8_t)*word)
			return false;
	return at == end && !*word;
}

/* Varints hold 7 bits in each byte, the lowest first; a set top bit says that more follow. */
#define GF_VARINT_MAX 10

/* A faster memcpy for short rows. It reads and writes up to GF_SLACK bytes too many. Returns out + size. */
GF_HD uint8_t *gf_copy_loosely(uint8_t *out, const uint8_t *in, size_t size)
{
	memcpy(out, in, GF_SLACK);
	if (GF_UNLIKELY(size > GF_SLACK))
		memcpy(out + GF_SLACK, in + GF_SLACK, size - GF_SLACK);
	return out + size;
}

GF_HD uint8_t *gf_put_varint(uint8_t *out, uint64_t value)
{
	for (; value >= 128; value >>= 7)
		*out++ = (uint8_t)(value | 128);
	*out = (uint8_t)value;
	return out + 1;
}

GF_HD const uint8_t *gf_get_varint(const uint8_t *in, uint64_t *value)
{
	uint8_t byte = *in++;

	*value = byte;
	if (GF_LIKELY(byte < 128))
		return in;
	if (GF_LIKELY(*in < 128)) {
		*value = (uint64_t)(byte & 127) | (uint64_t)*in << 7;
		return in + 1;
	}
	*value = byte & 127;
	for (unsigned shift = 7; byte >= 128 && shift < 64; shift += 7) {
		byte = *in++;
		*value |= (uint64_t)(byte & 127) << shift;
	}
	return in;
}
