/* Lines of `row column value`, which is what cell files and Matrix Market's coordinate files share. */
#pragma once

#include "tools/matrix/merge.h"
#include "tools/matrix/values.h"

struct gf_sparse_matrix {
	unsigned value_words;
	enum gf_symmetry symmetry;
	bool has_comments;
	bool takes_placeholder;         /* the line 0 0 0, which SystemDS writes for a matrix without entries */
	bool implies_ones;              /* a missing value is 1 */
	const struct gf_schema *schema; /* if not NULL, fields are split as it says, and not at blanks */
	uint64_t most_entries;          /* as declared, or UINT64_MAX */
	const char *shape_source;       /* what messages call it */
	_Atomic uint64_t *zeros;        /* if not NULL, counts each part's entries whose value is 0 */
};

/* Fills the parts, which exist, with their entries. The reader is open. */
GF_MUST_USE int gf_split_sparse(struct gf_split *, const struct gf_sparse_matrix *, struct gf_error *err);

/* Prints a part's entries with the matrix's indices, and checks their number against the manifest. */
GF_MUST_USE int gf_join_sparse(
    struct gf_merge *, struct gf_part_reader *, unsigned value_words, struct gf_error *err);
/* The entries of all parts, by the manifest. Counts them as the merge's rows. */
uint64_t gf_count_entries(struct gf_merge *);

#define GF_TOO_MANY_LINES "the size line declares %" PRIu64 " entries, but here is one more; correct it"
