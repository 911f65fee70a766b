/*
 * Rows of JSON usually repeat their order of members. A row whose marks are the same bytes as an earlier one's,
 * with the same names wherever that row's walk looked at one, has its values after the same marks, and needs no
 * walk.
 */
#pragma once

#include "row/json.h"

enum { GF_PATTERN_MARKS = 256, GF_PATTERN_NAMES = 64 };

/* From a name's opening quote to its value. */
struct gf_pattern_name {
	const uint8_t *text;
	uint32_t size, mark, before_colon, column;
	bool opens; /* the next mark starts the value */
};

/* It points into the chunk. One with no marks has no names, and fits no row. */
struct gf_pattern {
	uint32_t mark_count, name_count;
	uint8_t bytes[GF_PATTERN_MARKS];
	struct gf_pattern_name names[GF_PATTERN_NAMES];
};

/* Takes a row whose object closes, by its marks from the opening brace on. */
void gf_learn_pattern(struct gf_pattern *, const struct gf_paths *, const uint8_t *data, const uint32_t *marks);

/* If the row fits, starts its members as a walk would. `marks` goes on to the row's terminator. */
GF_HD bool gf_fit_pattern(const struct gf_pattern *pattern, const uint8_t *data, uint32_t start,
    const uint32_t *marks, struct gf_span *members, uint32_t count)
{
	/* A terminator differs from every byte, so no mark after it is read. */
	for (uint32_t i = 1; i < pattern->mark_count; i++)
		if (data[marks[i]] != pattern->bytes[i])
			return false;
	for (uint32_t i = 0; i < count; i++)
		members[i] = (struct gf_span){start, 0};
	for (const struct gf_pattern_name *name = pattern->names, *end = name + pattern->name_count; name < end;
	     name++) {
		uint32_t colon = marks[name->mark], at = colon - name->before_colon, value = at + name->size;

		if (colon - start <= name->before_colon || !gf_same_bytes(data + at, name->text, name->size) ||
		    data[value] <= ' ' || gf_opens_json(data[value]) != name->opens)
			return false;
		if (name->column != GF_NO_PLACE)
			members[name->column].start = value;
	}
	return pattern->mark_count > 0;
}
