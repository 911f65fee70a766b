#include "device/cpu/numbers.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

GF_HD struct gf_span unquoted_field(const struct gf_number_column *column, bool quotes, uint32_t row)
{
	struct gf_span field = column->fields[(size_t)row * column->stride];
	uint32_t quoted = quotes && field.size >= 2 && column->data[field.start] == '"';

	return (struct gf_span){field.start + quoted, field.size - 2 * quoted};
}

GF_HD uint64_t read_number(const struct gf_number_column *column, uint32_t row)
{
	struct gf_span field = unquoted_field(column, column->quotes, row);
	uint64_t word;

	if (!gf_plain_decimal_word(column->data + field.start, field.size, column->decimal_mark, &word))
		return 0;
	return column->ascending ? -word : word;
}

void gf_read_numbers(const struct gf_number_column *column, uint64_t *words)
{
	const struct gf_number_column local = *column;

	for (uint32_t row = 0; row < local.count; row++)
		words[row] = read_number(&local, row);
}

#ifdef __x86_64__
#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#define INLINE static inline __attribute__((always_inline)) AVX2

INLINE __m256i each(uint64_t word)
{
	return _mm256_set1_epi64x((int64_t)word);
}

/* Eight times the number of bytes that are all ones. */
INLINE __m256i bits_in_full_bytes(__m256i bytes)
{
	return _mm256_sad_epu8(_mm256_and_si256(bytes, _mm256_set1_epi8(8)), _mm256_setzero_si256());
}

/* gf_eight_digits. */
INLINE __m256i eight_digits(__m256i digits)
{
	__m256i fours = _mm256_madd_epi16(
	    _mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010a)), _mm256_set1_epi32(0x00010064));

	return _mm256_add_epi64(_mm256_mul_epu32(fours, each(10000)), _mm256_srli_epi64(fours, 32));
}

/* gf_plain_decimal_word for four fields of up to 8 bytes. Sets a bit in `*plain` for each that it can do. */
INLINE __m256i four_words(__m256i text, __m256i size_in_bits, uint8_t mark, bool ascending, int *plain)
{
	const __m256i zero = _mm256_setzero_si256(), ones = each(UINT64_MAX);
	__m256i too_long = _mm256_cmpgt_epi64(size_in_bits, each(64));
	__m256i negative = _mm256_cmpeq_epi64(_mm256_and_si256(text, each(255)), each('-'));
	__m256i sign_bits = _mm256_and_si256(negative, each(8));
	__m256i used =
	    _mm256_srlv_epi64(_mm256_xor_si256(_mm256_sllv_epi64(ones, size_in_bits), ones), sign_bits);
	__m256i digits =
	    _mm256_and_si256(_mm256_xor_si256(_mm256_srlv_epi64(text, sign_bits), _mm256_set1_epi8('0')), used);
	__m256i marks = _mm256_and_si256(
	    _mm256_cmpeq_epi8(digits, _mm256_set1_epi8((char)(mark ^ '0'))), _mm256_set1_epi8(1));
	__m256i before = _mm256_andnot_si256(marks, _mm256_add_epi64(marks, ones));

	digits = _mm256_blendv_epi8(_mm256_srli_epi64(digits, 8), digits, before);
	__m256i faults = _mm256_or_si256(_mm256_subs_epu8(digits, _mm256_set1_epi8(9)), too_long);
	__m256i no_digit =
	    _mm256_cmpeq_epi64(_mm256_blendv_epi8(_mm256_srli_epi64(used, 8), used, before), zero);
	__m256i zeros = bits_in_full_bytes(
	    _mm256_cmpeq_epi8(_mm256_andnot_si256(digits, _mm256_add_epi64(digits, ones)), ones));
	__m256i exponent = _mm256_sub_epi64(bits_in_full_bytes(_mm256_and_si256(before, used)), zeros);
	__m256i magnitude = _mm256_or_si256(
	    _mm256_slli_epi64(_mm256_add_epi64(exponent, each(8 * (uint64_t)GF_EXPONENT_BIAS)), 52),
	    _mm256_mul_epu32(eight_digits(_mm256_srlv_epi64(digits, zeros)), each(200000000)));
	__m256i flip = _mm256_xor_si256(negative, each(-(uint64_t)ascending));

	magnitude = _mm256_andnot_si256(_mm256_cmpeq_epi64(digits, zero), magnitude);
	*plain = _mm256_movemask_pd(
	    _mm256_castsi256_pd(_mm256_andnot_si256(no_digit, _mm256_cmpeq_epi64(faults, zero))));
	return _mm256_xor_si256(
	    _mm256_sub_epi64(_mm256_xor_si256(magnitude, flip), flip), each(GF_ORDER_MIDDLE));
}

INLINE void read_by_fours(const struct gf_number_column *column, bool quotes, uint64_t *words)
{
	uint32_t row = 0;

	for (int plain; row + 4 <= column->count; row += 4) {
		struct gf_span a = unquoted_field(column, quotes, row),
		               b = unquoted_field(column, quotes, row + 1);
		struct gf_span c = unquoted_field(column, quotes, row + 2),
		               d = unquoted_field(column, quotes, row + 3);
		const uint8_t *data = column->data;
		__m256i text =
		    _mm256_set_epi64x((int64_t)gf_load64(data + d.start), (int64_t)gf_load64(data + c.start),
		        (int64_t)gf_load64(data + b.start), (int64_t)gf_load64(data + a.start));
		__m256i sizes =
		    _mm256_cvtepu32_epi64(_mm_set_epi32((int)d.size, (int)c.size, (int)b.size, (int)a.size));

		_mm256_storeu_si256((__m256i *)(words + row),
		    four_words(
		        text, _mm256_slli_epi64(sizes, 3), column->decimal_mark, column->ascending, &plain));
		for (unsigned rest = (unsigned)plain ^ 15; GF_UNLIKELY(rest); rest &= rest - 1)
			words[row + gf_lowest_bit(rest)] = read_number(column, row + gf_lowest_bit(rest));
	}
	for (; row < column->count; row++)
		words[row] = read_number(column, row);
}

AVX2 void gf_read_numbers_avx2(const struct gf_number_column *column, uint64_t *words)
{
	const struct gf_number_column local = *column;

	if (local.quotes)
		read_by_fours(&local, true, words);
	else
		read_by_fours(&local, false, words);
}
#endif
