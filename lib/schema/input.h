/* The options that say what the input is. */
#ifndef GF_SCHEMA_INPUT_H
#define GF_SCHEMA_INPUT_H

#include "schema/columns.h"

/* Offsets within a chunk have 31 bits, so a chunk and the longest row must fit in that together. */
#define GF_LARGEST_RECORD ((uint64_t)1 << 30)
#define GF_LARGEST_CHUNK ((size_t)1 << 29)

enum gf_quoting { GF_QUOTING_BY_DELIMITER, GF_QUOTING_ON, GF_QUOTING_OFF };

/* The options that say how the data spells numbers and nulls. */
struct gf_spelling {
	bool decimal_comma;
	uint8_t thousands;
	const char *nulls[GF_MAX_NULLS]; /* each at most GF_MAX_NULL_SIZE bytes */
	uint32_t null_count;
};

struct gf_input {
	const char *const *paths; /* at least one; "-" is standard input */
	size_t path_count;
	const int *copies; /* if not NULL: for each path, -1 or a file to read in its place */

	enum gf_format format; /* GF_LINES unless an option has decided */
	uint8_t delimiter;
	enum gf_quoting quoting;
	const char *layout, *encoding;
	bool header, zero_terminated, ragged, keep_blank;
	uint64_t skip, max_record;

	/* The rest is for the command to set. */
	const struct gf_columns *in_use[2]; /* this input's columns that options give; either may be NULL */
	bool always_split;                  /* as if a column were given */
	bool eager;                         /* hand rows over whenever a pipe pauses */
	const struct gf_schema *continues;  /* if not NULL, an earlier input has decided this schema */
};

#endif
