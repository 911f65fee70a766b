/*
 * Finds where rows end in a block of quoted text, without reading the block from its start.
 *
 * A run of quotes of even length changes nothing. An odd run toggles quoting if it starts a field, and
 * otherwise leaves the text after it outside quotes, whatever came before. Nearly every closing quote is such a
 * run, so looking backward from the end settles the state within a row or two.
 *
 * In a rare dialect, the last few lines are read forward both as inside and as outside quotes, until the two
 * agree.
 */
#pragma once

#include "row/fields.h"

struct gf_block {
	const uint8_t *bytes;
	size_t size;
	size_t quotes_end; /* no quote lies at or after this */
	struct gf_dialect dialect;
	uint8_t terminator;
};

/* Just after the last terminator outside quotes, or 0. Moves the gf_quote_state to the block's end. */
size_t gf_last_row_end(const struct gf_block *, unsigned *state);

/* The place of the first terminator outside quotes, or the block's size. */
size_t gf_first_terminator(const struct gf_block *, unsigned state);

/* Finds a chunk's first row that is not blank, and returns whether there is one. Only delimited text gives
 * bytes. */
bool gf_find_first_row(const struct gf_plan *, const struct gf_chunk *, struct gf_span *row);
