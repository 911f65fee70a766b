/* The first ordering words of a column of plain numbers. */
#pragma once

#include "row/order.h"

struct gf_number_column {
	const uint8_t *data;
	const struct gf_span *fields;
	uint32_t stride, count; /* row i has fields[i * stride] */
	uint8_t decimal_mark;
	bool quotes, ascending;
};

/* Gives 0, which is no number's word, for a field that needs the general parser. */
typedef void gf_number_reader(const struct gf_number_column *, uint64_t *words);

gf_number_reader gf_read_numbers;
#ifdef __x86_64__
gf_number_reader gf_read_numbers_avx2;
#endif
