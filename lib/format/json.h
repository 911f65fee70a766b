/* What the rows of JSON Lines offer besides their gf_format. */
#pragma once

#include "format/format.h"

static inline struct gf_dialect gf_json_dialect(bool zero_terminated)
{
	return (struct gf_dialect){
	    .format = GF_JSON, .delimiter = ',', .quotes = true, .zero_terminated = zero_terminated};
}

/* All that lies between an object's braces. */
struct gf_span gf_inside_object(struct gf_text);

/* A walk over the top-level names of an object that need not be well formed. Starts as zeros, but for `row`. */
struct gf_name_walk {
	struct gf_text row;
	uint32_t at, depth;
};

/* Gives the next name as it is written, without its quotes. Returns false when there is none. */
bool gf_next_name(struct gf_name_walk *, struct gf_span *name);

/* Appends the text that lies within a string's quotes, without its escapes. */
GF_MUST_USE int gf_append_unescaped(struct gf_buffer *, struct gf_text, struct gf_error *err);

/* Any thread may add to one word of `seen`, which most calls only read. */
static inline void gf_add_seen(struct gf_seen_paths *seen, uint32_t word, uint32_t bits)
{
	if (bits & ~__atomic_load_n(&seen->bits[word], __ATOMIC_RELAXED))
		__atomic_fetch_or(&seen->bits[word], bits, __ATOMIC_RELAXED);
}

/* The first top-level name, as it is written, whose value is an array of objects; or no bytes. */
struct gf_text gf_find_array_member(struct gf_text row);
/* Appends the row's first top-level names, as a message lists them. */
GF_MUST_USE int gf_list_members(struct gf_buffer *, struct gf_text row, struct gf_error *err);
/* Gives a schema more columns, which are no paths: the top-level names of this row that it lacks. */
GF_MUST_USE int gf_schema_add_members(struct gf_schema *, struct gf_text row, struct gf_error *err);
