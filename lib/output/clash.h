/* Finds which of the names that a join adds an object of JSON has already, in one scan however many they are.
 */
#pragma once

#include "schema/schema.h"

#define GF_CLASH_SLOT_BITS 11

/* Starts as zeros. Once it is filled, any number of threads may read it. */
struct gf_added_names {
	struct gf_schema names;                  /* each one, and then the same with _2 */
	uint16_t slots[1 << GF_CLASH_SLOT_BITS]; /* a hash table of their places, from 1 */
	uint64_t sizes;                          /* a bit for each one's size, modulo 64 */
};

/*
 * Adds one of at most GF_MAX_KEY_COLUMNS names, as it stands within quotes. Returns 1, -1 with err set, or 0 if
 * it has an escape or could clash with an earlier one, and the set is then of no use.
 */
GF_MUST_USE int gf_add_name(struct gf_added_names *, struct gf_text name, struct gf_error *err);
/*
 * Sets a bit of *taken for each name that a good row has at its top level. Returns false if adding _2 to just
 * those may not be enough.
 */
bool gf_find_clashes(const struct gf_added_names *, struct gf_text object, uint64_t *taken);
