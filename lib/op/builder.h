/* A table in memory, as the files of ghash-build share it. */
#ifndef GF_OP_BUILDER_H
#define GF_OP_BUILDER_H

#include "op/build.h"
#include "op/keymap.h"
#include "table/table.h"

/*
 * A record holds its key's first row, except in a multivalue table. Its payload is the count of its rows; or
 * under
 * --duplicates=last a gf_replacement; or in other basic tables nothing.
 */
struct gf_builder {
	struct gf_run run;
	struct gf_table_spec spec;
	struct gf_table_shape shape;
	struct gf_keymap map;
	uint64_t rows;

	/* The rows of a multivalue table: stored rows in one arena, and whose they are in another. */
	struct gf_arena staged, memberships;
	struct gf_buffer batches; /* of gf_staged_batch */
};

/* The latest row of a key that came again, with room that can be used once more. */
struct gf_later_row {
	uint32_t room;
	uint8_t row[];
};

typedef struct gf_later_row *gf_replacement;

struct gf_membership {
	uint8_t *record;
	uint64_t place; /* among its key's rows */
};

struct gf_staged_batch {
	const uint8_t *rows; /* back to back */
	const struct gf_membership *members;
	uint64_t count;
};

static inline bool gf_keeps_last(const struct gf_table_spec *spec)
{
	return spec->mode == GF_BASIC && spec->duplicates == GF_DUPLICATES_LAST;
}

/* Takes the spec from the table that is extended, and refuses options that differ from it. */
GF_MUST_USE int gf_inherit_spec(
    struct gf_builder *, const struct gf_build_job *, const struct gf_table *, struct gf_error *err);
/* Starts with that table's keys and rows. */
GF_MUST_USE int gf_inherit_entries(struct gf_builder *, struct gf_table *, struct gf_error *err);

/* Reads the input. */
GF_MUST_USE int gf_gather_rows(struct gf_builder *, struct gf_error *err);
/* Writes the table to the run's output. */
GF_MUST_USE int gf_save_table(struct gf_builder *, struct gf_error *err);

#endif
