/* ghash-build. */
#pragma once

#include "engine/job.h"
#include "table/table.h"

enum gf_printed_rows { GF_PRINT_NONE, GF_PRINT_NEW, GF_PRINT_REPEATS };

struct gf_build_job {
	enum gf_mode mode;
	enum gf_duplicates duplicates;
	bool mode_given, duplicates_given;
	const char *fields;
	bool keys_only, skip_empty, each;
	uint64_t first_id;
	bool first_id_given;
	uint32_t space; /* 0 if it was not given */
	const char *extend;
	bool create;
	enum gf_printed_rows print;
	const char *table; /* if rows are printed, where any table goes; otherwise it is the job's output */
};

GF_MUST_USE int gf_build(struct gf_job *, const struct gf_build_job *, struct gf_error *err);

/* A table that one query makes for itself. In basic mode it has only keys. */
struct gf_memory_build {
	enum gf_mode mode;
	int *cancel; /* of the source of the input's `opened` */
	/* If not NULL, may refuse the first input by its top. */
	int (*check)(const struct gf_input *, struct gf_stream **, struct gf_error *err);
	const struct gf_columns *other_keys; /* the other side's, whose types apply too */
	/* Lists the value columns that have to be stored. */
	int (*choose)(void *context, const struct gf_table_spec *, const struct gf_table_shape *,
	    struct gf_column_array *wanted, struct gf_error *err);
	void *context;
};

/* The table has its name already. */
GF_MUST_USE int gf_build_in_memory(
    struct gf_job *, const struct gf_memory_build *, struct gf_table *, struct gf_error *err);
