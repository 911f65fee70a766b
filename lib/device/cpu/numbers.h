/* The first ordering words, and the addends, of a column of plain numbers. */
#pragma once

#include "row/addend.h"

struct gf_number_column {
	const uint8_t *data;
	const struct gf_span *fields;
	uint32_t stride, count; /* row i has fields[i * stride] */
	uint8_t decimal_mark;
	bool quotes, ascending;
};

/*
 * Either array may be NULL. A field that needs the general parser gets the word 0, which is no number's, and
 * GF_ADDEND_LARGE. Returns whether there is any such field.
 */
typedef bool gf_number_reader(const struct gf_number_column *, uint64_t *words, uint64_t *addends);

gf_number_reader gf_read_numbers;
#ifdef __x86_64__
gf_number_reader gf_read_numbers_avx2, gf_read_numbers_avx512;
#endif
