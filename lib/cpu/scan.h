/* Finds the separators in a chunk, 64 bytes at a time, with the widest vectors that the processor has. */
#ifndef GF_CPU_SCAN_H
#define GF_CPU_SCAN_H

#include "backend.h"
#include "cpu/numbers.h"

/*
 * The offsets of every terminator and delimiter outside quotes. In GF_LINES there are no delimiters, and in
 * GF_WORDS the first byte of each word is marked instead.
 */
struct gf_marks {
	uint32_t *offsets; /* room for one for each byte, and 64 more */
	uint32_t count;
	uint32_t rows, lines;
	bool stray_text; /* some closing quote does not end its field */
};

struct gf_scanner_set {
	const char *name;
	void (*scan)(struct gf_dialect, const struct gf_chunk *, struct gf_marks *);
	gf_number_reader *read_numbers;
};

/* The best set at or below the named level, or the best of all for NULL. Returns NULL for an unknown name. */
const struct gf_scanner_set *gf_choose_scanners(const char *cap);

#endif
