/*
 * How rows differ from the input's once --let and --match have given them columns. A run's schema then
 * describes the new rows, and points to this. It does not change during a pass.
 */
#pragma once

#include "schema/columns.h"

struct gf_derived_field {
	uint32_t item;     /* among the new columns of the steps */
	uint32_t index;    /* in the run's schema */
	bool replaces;     /* the input's field at that index */
	bool is_hidden;    /* it has no number, and is printed only when it is chosen */
	bool is_printed;   /* or stored, so each row is written again with it */
	bool is_from_path; /* so a null gives a row of JSON no member */
	/* What its fields are when JSON is made of them, where their cells' tags are not at hand. */
	bool is_number, may_be_number, may_be_unset;
};

/* Starts as zeros. */
struct gf_derivation {
	struct gf_schema input;
	/* Those that are printed come first, and those that replace first among them. */
	struct GF_ARRAY(struct gf_derived_field) fields;
	uint32_t printed_count;
	uint32_t
	    first_added; /* the index after the input's columns, of which a ragged row may have more or fewer */
	/* A row of JSON ends in a member for each named group in use, even beside a namesake, and is printed
	 * without. */
	bool hides_members;
	bool has_uneven_rows; /* they are ragged, or are lines that may have tabs */
	/*
	 * A row is the input's, and then the printed fields, and then a gf_packed_entry for each. That can hold
	 * any value, but only a line can print it. Otherwise a row is an ordinary one of the run's schema.
	 */
	bool is_packed;
};

/* What follows a packed row's fields, for each: its size above two bits with its gf_cell_tag. */
typedef uint32_t gf_packed_entry;

struct gf_tagged_field {
	struct gf_span span;
	unsigned tag;
};

/* How far before the end of a packed row a printed field's entry starts. */
static inline uint16_t gf_entry_distance(
    const struct gf_derivation *derivation, const struct gf_derived_field *field)
{
	return (uint16_t)((derivation->printed_count - (size_t)(field - derivation->fields.items)) *
	    sizeof(gf_packed_entry));
}

static inline unsigned gf_packed_tag(const uint8_t *place)
{
	gf_packed_entry entry;

	memcpy(&entry, place, sizeof entry);
	return entry & 3;
}

static inline bool gf_is_hidden_member(
    const struct gf_derivation *derivation, const struct gf_derived_field *field)
{
	return derivation->hides_members && field->is_hidden && field->is_printed && !field->is_from_path;
}

/* The schema of the rows as they are read. */
static inline const struct gf_schema *gf_input_schema(const struct gf_schema *schema)
{
	return schema->derivation ? &schema->derivation->input : schema;
}

static inline bool gf_has_packed_rows(const struct gf_schema *schema)
{
	return schema->derivation && schema->derivation->is_packed;
}

/* Whether a row has more than is to be printed of it. */
bool gf_has_unprinted_bytes(const struct gf_schema *);

/* The field at this index, or NULL. */
const struct gf_derived_field *gf_find_derived(const struct gf_derivation *, uint32_t index);
const struct gf_derived_field *gf_derived_field_for(const struct gf_derivation *, uint32_t item);

static inline const struct gf_derived_field *gf_derived_at(const struct gf_schema *schema, uint32_t index)
{
	return GF_UNLIKELY(schema->derivation) ? gf_find_derived(schema->derivation, index) : NULL;
}

/* The gf_column_source of a field, which may be NULL. */
static inline uint8_t gf_source_of(const struct gf_derived_field *field)
{
	return !field ? GF_READ_FIELD : field->is_number ? GF_MADE_NUMBER : GF_DERIVED_FIELD;
}

/* Sets the printed fields of a packed row, and returns the size of the input's row in it. */
uint32_t gf_unpack_row(const struct gf_derivation *, struct gf_text row, struct gf_tagged_field *fields);

/* Appends the text of a list as a string, in which a new column has its number if no header will name it. */
GF_MUST_USE int gf_number_new_columns(
    const char *text, const struct gf_schema *, struct gf_buffer *, struct gf_error *err);
void gf_derivation_free(struct gf_derivation *);
