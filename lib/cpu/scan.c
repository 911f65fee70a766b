#include "cpu/scan.h"

#include "cpu/scan_loop.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define INLINE static inline __attribute__((always_inline))

INLINE uint64_t match_scalar(const uint8_t *block, uint8_t byte)
{
	const uint64_t low_bits = 0x7f7f7f7f7f7f7f7fu;
	uint64_t bits = 0;

	for (int at = 0; at < 64; at += 8) {
		uint64_t word = gf_load64(block + at) ^ 0x0101010101010101u * byte;
		uint64_t zeros = ~(((word & low_bits) + low_bits) | word | low_bits);

		bits |= ((zeros >> 7) * 0x0102040810204080u >> 56) << at;
	}
	return bits;
}

INLINE uint64_t parity_by_shifts(uint64_t bits)
{
	for (int shift = 1; shift < 64; shift *= 2)
		bits ^= bits << shift;
	return bits;
}

/* Four at a time whether they are there or not, so that the branch is mostly the same. */
INLINE uint32_t *list_scalar(uint32_t *out, uint32_t base, uint64_t bits)
{
	uint32_t *end = out + __builtin_popcountll(bits);

	do {
#pragma GCC unroll 4
		for (int i = 0; i < 4; i++, bits &= bits - 1)
			*out++ = base + gf_lowest_bit(bits | (uint64_t)1 << 63);
	} while (bits);
	return end;
}

static void scan_scalar(struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	gf_scan_with(
	    (struct gf_primitives){match_scalar, parity_by_shifts, list_scalar}, dialect, chunk, marks);
}

#if defined(__x86_64__)
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))
#define AVX512 __attribute__((target("avx512f,avx512bw,bmi,bmi2,popcnt,pclmul")))

INLINE uint64_t match_sse2(const uint8_t *block, uint8_t byte)
{
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (int at = 0; at < 64; at += 16) {
		__m128i equal =
		    _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(block + at)), _mm_set1_epi8((char)byte));

		bits |= (uint64_t)_mm_movemask_epi8(equal) << at;
	}
	return bits;
}

static void scan_sse2(struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	gf_scan_with((struct gf_primitives){match_sse2, parity_by_shifts, list_scalar}, dialect, chunk, marks);
}

INLINE AVX2 uint64_t match_avx2(const uint8_t *block, uint8_t byte)
{
	__m256i wanted = _mm256_set1_epi8((char)byte);
	uint32_t low = (uint32_t)_mm256_movemask_epi8(
	    _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)block), wanted));
	uint32_t high = (uint32_t)_mm256_movemask_epi8(
	    _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)block + 1), wanted));

	return (uint64_t)high << 32 | low;
}

INLINE AVX2 uint64_t parity_by_product(uint64_t bits)
{
	return (uint64_t)_mm_cvtsi128_si64(
	    _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)bits), _mm_set1_epi8(-1), 0));
}

INLINE AVX2 uint32_t *list_bmi(uint32_t *out, uint32_t base, uint64_t bits)
{
	uint32_t *end = out + __builtin_popcountll(bits);

	do {
#pragma GCC unroll 10
		for (int i = 0; i < 10; i++, bits = _blsr_u64(bits)) {
			uint32_t offset = base + (uint32_t)_tzcnt_u64(bits);

			/* Stops the compiler from gathering these into a vector, which is slower. */
			__asm__("" : "+r"(offset));
			((volatile uint32_t *)out)[i] = offset;
		}
		out += 10;
	} while (bits);
	return end;
}

static AVX2 void scan_avx2(struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	gf_scan_with((struct gf_primitives){match_avx2, parity_by_product, list_bmi}, dialect, chunk, marks);
}

INLINE AVX512 uint64_t match_avx512(const uint8_t *block, uint8_t byte)
{
	return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}

INLINE AVX512 uint32_t *list_avx512(uint32_t *out, uint32_t base, uint64_t bits)
{
	__m512i places = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);

#pragma GCC unroll 4
	for (uint32_t at = 0; at < 64; at += 16, bits >>= 16) {
		__m512i offsets = _mm512_add_epi32(places, _mm512_set1_epi32((int)(base + at)));

		_mm512_storeu_si512(out, _mm512_mask_compress_epi32(offsets, (__mmask16)bits, offsets));
		out += __builtin_popcount((uint16_t)bits);
	}
	return out;
}

static AVX512 void scan_avx512(struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	gf_scan_with(
	    (struct gf_primitives){match_avx512, parity_by_product, list_avx512}, dialect, chunk, marks);
}

static const struct gf_scanner_set sets[] = {
    {"scalar", scan_scalar, gf_read_numbers},
    {"sse2", scan_sse2, gf_read_numbers},
    {"avx2", scan_avx2, gf_read_numbers_avx2},
    {"avx512", scan_avx512, gf_read_numbers_avx2},
};

static int best_level(void)
{
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
	    !__builtin_cpu_supports("pclmul"))
		return 1;
	return __builtin_cpu_supports("avx512bw") ? 3 : 2;
}

#elif defined(__aarch64__)

INLINE uint64_t match_neon(const uint8_t *block, uint8_t byte)
{
	uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201u)), found[4];

#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		found[i] = vandq_u8(vceqq_u8(vld1q_u8(block + 16 * i), vdupq_n_u8(byte)), weights);
	uint8x16_t sums = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));

	return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}

static void scan_neon(struct gf_dialect dialect, const struct gf_chunk *chunk, struct gf_marks *marks)
{
	gf_scan_with((struct gf_primitives){match_neon, parity_by_shifts, list_scalar}, dialect, chunk, marks);
}

static const struct gf_scanner_set sets[] = {
    {"scalar", scan_scalar, gf_read_numbers}, {"neon", scan_neon, gf_read_numbers}};

static int best_level(void)
{
	return 1;
}

#else

static const struct gf_scanner_set sets[] = {{"scalar", scan_scalar, gf_read_numbers}};

static int best_level(void)
{
	return 0;
}

#endif

/* NEON and SSE2 are the same width, and so the same level. */
static int level_named(const char *name)
{
	static const char *const names[] = {"scalar", "sse2", "avx2", "avx512"};

	for (int level = 0; level < 4; level++)
		if (strcmp(name, names[level]) == 0)
			return level;
	return strcmp(name, "neon") == 0 ? 1 : -1;
}

const struct gf_scanner_set *gf_choose_scanners(const char *cap)
{
	int best = best_level(), level = cap ? level_named(cap) : best;

	return level < 0 ? NULL : &sets[level < best ? level : best];
}
