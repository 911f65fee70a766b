/* A row as a table stores it. ghash(5) has the whole format. */
#pragma once

#include "row/fields.h"

/* In three pieces. If the key's columns are adjacent, they are the middle one. */
struct gf_stored_row {
	struct gf_text head, key, tail;
	enum gf_line_end line_end;
};

/* A row's first varint is its size times 8, plus its line end, plus this if the entry's key is its middle. */
#define GF_ROW_SHARES_KEY 4
#define GF_ROW_SIZE_SHIFT 3

/* Reads a row of the entry with this key. Returns its stored size, or 0 if that is nonsense or over `limit`. */
GF_HD size_t gf_get_row(const uint8_t *stored, uint64_t limit, struct gf_text key, struct gf_stored_row *row)
{
	uint64_t word, head, middle = 0;
	const uint8_t *bytes = gf_get_varint(gf_get_varint(stored, &word), &head);
	uint64_t size = word >> GF_ROW_SIZE_SHIFT;

	if (!(word & GF_ROW_SHARES_KEY))
		bytes = gf_get_varint(bytes, &middle);
	uint64_t total = (uint64_t)(bytes - stored) + size;

	if (GF_UNLIKELY(total > limit || head > size || middle > size - head))
		return 0;
	struct gf_stored_row found = {{bytes, head}, {bytes + head, middle},
	    {bytes + head + middle, size - head - middle}, (enum gf_line_end)(word % GF_ROW_SHARES_KEY)};

	*row = found;
	row->key = word & GF_ROW_SHARES_KEY ? key : found.key;
	return total;
}
