/* Copies the fields that need no quotes or escapes, which are nearly all. Reads and writes 16 bytes too many.
 */
#pragma once

#include "base/vector.h"

/* Copies a field without its quotes. Returns NULL if it has a byte that the writer must see. */
GF_HD uint8_t *gf_copy_plain(
    uint8_t *out, struct gf_text text, bool has_quotes, bool as_string, uint8_t delimiter)
{
	if (*text.bytes == '"' && has_quotes && text.size >= 2)
		text = (struct gf_text){text.bytes + 1, text.size - 2};
	for (size_t at = 0;; at += sizeof(gf_vector)) {
		gf_vector bytes = gf_load_vector(text.bytes + at);
		/* Signed, the bytes above 127 are below a space too. JSON needs them checked as UTF-8. */
		gf_signed_vector special =
		    as_string ? (gf_signed_vector)bytes < ' ' : (bytes < ' ') | (bytes == delimiter);
		size_t plain = gf_lowest_bit(
		    gf_vector_bits(special | (bytes == '"') | (bytes == '\\')) | 1 << sizeof bytes);

		memcpy(out + at, &bytes, sizeof bytes);
		if (at + plain >= text.size)
			return out + text.size;
		if (plain < sizeof bytes)
			return NULL;
	}
}
