/* The paths that are wanted from rows of JSON, as a tree in one stretch of memory that can go to a GPU. */
#pragma once

#include "row/bytes.h"

#define GF_MAX_PATHS 256
#define GF_MAX_PATH_STEPS 32
#define GF_MOST_LAST_BYTES 4
#define GF_NO_PLACE 0xffffffffu

/*
 * One way on from an object or an array: a member's name, or a place. A name with dots takes several steps at
 * once, so the start of a path has an edge to every longer start.
 */
struct gf_edge {
	uint32_t name, size;      /* the offset is from the gf_paths */
	uint32_t place;           /* that the name spells, or GF_NO_PLACE */
	uint32_t column;          /* whose path ends here, or GF_NO_PLACE */
	uint32_t first_on, count; /* the edges that lead on from here */
	bool has_places;          /* among those */
	bool needs_escapes;       /* no string can spell the name without one */
};

/* The edges follow, of which the first leads to the row itself; and then their names, and GF_SLACK bytes. */
struct gf_paths {
	uint32_t size, count;
	bool has_places;
	/* Names without escapes can match only if they end in one of these. The count is 0 if there are more.
	 */
	uint8_t last_byte_count, last_bytes[GF_MOST_LAST_BYTES];
};

GF_HD const struct gf_edge *gf_edges(const struct gf_paths *paths)
{
	return (const struct gf_edge *)(paths + 1);
}

GF_HD const uint8_t *gf_edge_name(const struct gf_paths *paths, const struct gf_edge *edge)
{
	return (const uint8_t *)paths + edge->name;
}
