/* Prints rows and fields of a schema that has a derivation (schema/derivation.h). Failures are as in line.h. */
#pragma once

#include "output/line.h"
#include "schema/derivation.h"

/* The input's row, and the printed fields that it gains. */
struct gf_derived_row {
	const uint8_t *data;
	struct gf_span row;
	const struct gf_tagged_field *fields;
	const struct gf_span *originals; /* of JSON: the members that those replace, as a walk gives them */
};

/* gf_line_row for a schema of which gf_has_unprinted_bytes. */
GF_MUST_USE int gf_line_derived_row(
    struct gf_line *, const struct gf_schema *, struct gf_text row, struct gf_error *err);
/* gf_line_cell for such a field. It may hold what its dialect could not, so it is written by its value. */
GF_MUST_USE int gf_line_derived_cell(struct gf_line *, struct gf_cell, struct gf_error *err);
/* The same where the field's gf_cell_tag is known. */
GF_MUST_USE int gf_line_tagged(struct gf_line *, struct gf_cell, unsigned tag, struct gf_error *err);
/* gf_line_cell for any field of this row. A packed one tells a null or a number from text. */
GF_MUST_USE int gf_line_cell_of_row(struct gf_line *, struct gf_cell, struct gf_text row, struct gf_error *err);

/* Appends a row that is not to be packed, without a line end. The line has the schema's dialect, and no
 * projection. */
GF_MUST_USE int gf_write_derived_row(
    struct gf_line *, const struct gf_schema *, const struct gf_derived_row *, struct gf_error *err);
/* Gives the schema the header that such rows have if they are not packed. */
GF_MUST_USE int gf_extend_header(struct gf_schema *, struct gf_error *err);
