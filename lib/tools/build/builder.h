/* A table in memory, as the files of ghash-build share it. */
#pragma once

#include "engine/extsort.h"
#include "engine/groupby.h"
#include "table/table.h"
#include "tools/build/partitioned.h"
#include "tools/build/seen.h"

struct gf_membership {
	uint8_t *record;
	uint64_t place; /* among its key's rows */
};

struct gf_staged_batch {
	const uint8_t *rows; /* back to back */
	const struct gf_membership *members;
	uint64_t count;
};

/*
 * A record holds its key's first row, except in a multivalue table. Its state is the count of its rows. In a
 * basic table it has none, or a gf_replacement under --duplicates=last.
 */
struct gf_builder {
	struct gf_run run;
	struct gf_table_spec spec;
	struct gf_table_shape shape;
	struct gf_buffer closed_keys, closed_fields; /* the spec's, if the options had open ranges */
	struct gf_groups groups;
	uint64_t rows;
	struct gf_seen seen;
	bool stops_at_repeat, refuses_repeats;
	bool defers_repeats;   /* a key's later rows go to `parts` */
	bool allows_conflicts; /* whatever the spec says */
	bool only_sees;        /* no table is made, so a record is just its key */

	/* The rows of a multivalue table: stored rows in one arena, and whose they are in another. */
	struct gf_arena staged, memberships;
	struct GF_ARRAY(struct gf_staged_batch) batches;

	/*
	 * In a sorted run, a key's record has as its word the count of its rows there, or 1 in a basic table.
	 * The rows of a multivalue table follow in bundles, whose word is 0.
	 */
	struct gf_extsort spill;
	uint64_t spilled_keys;

	/* For a table that is split (tools/build/partitioned.h): the partition to read, and where later rows
	 * go. */
	struct gf_source *source;
	struct gf_partitioned *parts;
};

/* The latest row of a key that came again, with room that can be used once more. */
struct gf_later_row {
	uint32_t room;
	uint8_t row[];
};

typedef struct gf_later_row *gf_replacement;
static inline bool gf_keeps_last(const struct gf_table_spec *spec)
{
	return spec->mode == GF_BASIC && spec->duplicates == GF_DUPLICATES_LAST;
}

/* The stored row that a table of one row for each key is to have for this record. */
static inline const uint8_t *gf_chosen_row(const struct gf_table_spec *spec, const uint8_t *record)
{
	const struct gf_later_row *later =
	    gf_keeps_last(spec) ? *gf_record_state(record, const gf_replacement) : NULL;

	return later ? later->row : gf_record_extra(record);
}

struct gf_builder gf_builder_for(struct gf_job *, const struct gf_build_job *);
/* Once the input is open: finds the table's columns in it, and then adds the keys to the run's plan. */
GF_MUST_USE int gf_describe_input(struct gf_builder *, struct gf_error *err);
GF_MUST_USE int gf_plan_build(struct gf_builder *, struct gf_error *err);
/* Both accept any state. The first leaves a builder that can gather other rows. */
void gf_builder_drop_rows(struct gf_builder *);
void gf_builder_free(struct gf_builder *);

/* Takes the spec from the table that is extended, and refuses options that differ from it. */
GF_MUST_USE int gf_inherit_spec(
    struct gf_builder *, const struct gf_build_job *, const struct gf_table *, struct gf_error *err);
/* Once the input is open: fails if a list that names a new column is not the table's. */
GF_MUST_USE int gf_check_new_columns(
    const struct gf_run *, const char *fields, const struct gf_table *, struct gf_error *err);
/* Starts with that table's keys and rows, or adds one entry of them. A multivalue table's stay where they are.
 */
GF_MUST_USE int gf_inherit_entry(
    struct gf_builder *, struct gf_table *, struct gf_entry *, struct gf_error *err);
GF_MUST_USE int gf_inherit_entries(struct gf_builder *, struct gf_table *, struct gf_error *err);

/* For a row of which only some columns are stored. Starts as zeros. */
struct gf_projected_row {
	struct gf_spans fields;
	struct gf_buffer text;
};

static inline void gf_projected_row_free(struct gf_projected_row *row)
{
	gf_array_free(&row->fields);
	gf_buffer_free(&row->text);
}

/* A row's stored form, as an aggregate's `init_bound` and `init`. The step's `local` starts with a
 * gf_projected_row. */
size_t gf_step_row_bound(void *builder, struct gf_step *, uint32_t row);
uint8_t *gf_put_step_row(void *builder, struct gf_step *, uint32_t row, uint8_t *out, struct gf_error *err);

/* What the table's mode keeps for each key; and then the pass that reads the input. */
struct gf_aggregate gf_table_aggregate(const struct gf_builder *);
GF_MUST_USE int gf_gather_rows(struct gf_builder *, struct gf_error *err);
/* Both of those under --each. */
struct gf_aggregate gf_each_aggregate(void);
GF_MUST_USE int gf_gather_each(struct gf_builder *, struct gf_error *err);

/*
 * Lists each record of a multivalue table that has rows in memory, with GF_RECORD_MARK set, and then those
 * rows. So a hot key can spread over many pieces of work. Returns bulk memory, or NULL with err set.
 */
GF_MUST_USE const uint8_t **gf_group_rows(struct gf_builder *, size_t *count, struct gf_error *err);

/* Items are addresses in the lower half of the address space. */
#define GF_RECORD_MARK ((uintptr_t)1 << 63)

static inline const uint8_t *gf_with_mark(const uint8_t *item, uintptr_t mark)
{
	return (const uint8_t *)(((uintptr_t)item & ~GF_RECORD_MARK) | mark);
}

/* Appends a key, which starts with its size, what the mode stores after it, and its row if it has one. */
GF_MUST_USE static inline int gf_put_entry(struct gf_buffer *bytes, enum gf_mode mode, const uint8_t *record,
    uint64_t count, uint64_t id, const uint8_t *row, struct gf_error *err)
{
	size_t key_size = (size_t)(gf_record_extra(record) - record),
	       row_size = mode == GF_MULTIVALUE ? 0 : gf_row_size(row);

	if (gf_buffer_reserve(bytes, (size_t)2 * GF_VARINT_MAX + key_size + row_size, err))
		return -1;
	uint8_t *out = gf_copy_loosely(bytes->data + bytes->size, record, key_size);

	if (mode != GF_BASIC)
		out = gf_put_varint(out, count);
	if (mode == GF_COMPACTING)
		out = gf_put_varint(out, id);
	bytes->size = (size_t)(gf_copy_loosely(out, row, row_size) - bytes->data);
	return 0;
}

GF_MUST_USE static inline int gf_put_stored_row(
    struct gf_buffer *bytes, const uint8_t *row, struct gf_error *err)
{
	size_t size = gf_row_size(row);

	if (gf_buffer_reserve(bytes, size, err))
		return -1;
	gf_copy_loosely(bytes->data + bytes->size, row, size);
	bytes->size += size;
	return 0;
}

/* For the group-by. */
GF_MUST_USE int gf_spill_staged_rows(void *builder, struct gf_error *err);
GF_MUST_USE int gf_emit_entries(void *builder, struct gf_error *err);
/* Appends the merge's next record as an entry starts, or its next bundle. Returns 1 for a record, 0 or -1. */
GF_MUST_USE int gf_take_spilled(struct gf_builder *, uint64_t id, struct gf_buffer *, struct gf_error *err);

/* All but where the entries end. */
struct gf_table_footer gf_footer_for(const struct gf_builder *, uint64_t keys);
GF_MUST_USE int gf_save_table(struct gf_builder *, struct gf_output *, struct gf_error *err);
/* Makes the same entries and slots in memory, and sets the mode: multivalue becomes basic if no key came twice.
 */
GF_MUST_USE int gf_hold_table(struct gf_builder *, struct gf_table *, struct gf_error *err);
/* Reads the input, of about this size, straight into a basic table in memory. Fails with GF_STOPPED at a
 * repeat, or if memory is short. */
GF_MUST_USE int gf_hold_unique_rows(
    struct gf_builder *, uint64_t size, struct gf_table *, struct gf_error *err);

/* The entries of such a table, in bulk memory that can serve for one partition after another. Starts as zeros.
 */
struct gf_appended {
	struct gf_buffer image, origins;
	struct gf_u64s starts; /* of some entries, for gf_place_unique_keys */
	uint64_t count;
	size_t used; /* of the image, by earlier tables */
	bool keeps_origins;
};

/* Empties them, and then adds an entry of another basic table. */
GF_MUST_USE int gf_start_appending(struct gf_appended *, struct gf_error *err);
GF_MUST_USE int gf_append_entry(
    struct gf_appended *, struct gf_text entry, uint64_t origin, struct gf_error *err);
/* gf_hold_unique_rows for those and the builder's source, if it has one. The image goes to the table. */
GF_MUST_USE int gf_hold_unique_partition(
    struct gf_builder *, struct gf_appended *, struct gf_table *, struct gf_error *err);
void gf_appended_free(struct gf_appended *);
