/* The parts of a run, as the files of gpartition share them. */
#pragma once

#include "engine/appender.h"
#include "engine/groupby.h"
#include "engine/reread.h"
#include "tools/partition/partition.h"

struct gf_partitioner {
	struct gf_run run;
	const struct gf_partition_job *options;
	struct gf_columns key_refs;
	uint64_t fixed_parts; /* if the mode fixes their number; otherwise 0 */
	struct gf_u64s bound_words;
	struct gf_u32s bound_starts;
	struct GF_ARRAY(int) copies; /* --quantiles: for each input, -1 or a scratch file with its bytes */
	struct gf_noted_inputs inputs;

	struct gf_part_files files;
	struct gf_header header; /* for the top of each part */
	char suffix[16];         /* such as .csv.gz */

	struct gf_groups values; /* each state is a gf_value_part */

	/* These change in GF_SECTION_NUMBER. */
	struct gf_arena names;
	struct gf_buffer path;
	uint64_t parts;  /* so far */
	uint64_t filled; /* rows or bytes in the last part, or rows so far in a round robin */
};

struct gf_value_part {
	uint64_t number;
	const char *name; /* for --tag */
};

static inline bool gf_writes_files(const struct gf_partition_job *options)
{
	return options->destination == GF_TO_DIRECTORY || options->destination == GF_TO_FILTER;
}

/* Counts the next part, and creates its file if there are files. One thread at a time. */
GF_MUST_USE int gf_add_numbered_part(struct gf_partitioner *, struct gf_error *err);
GF_MUST_USE int gf_add_value_part(struct gf_partitioner *, const uint8_t *data, const struct gf_span *fields,
    struct gf_value_part *, struct gf_error *err);

/* Both set the bounds and `fixed_parts`. */
GF_MUST_USE int gf_parse_bounds(struct gf_partitioner *, struct gf_error *err);
GF_MUST_USE int gf_find_quantiles(struct gf_partitioner *, struct gf_error *err);
/* Copies the inputs that cannot be read twice to scratch files, and has the job read those. */
GF_MUST_USE int gf_spool_inputs(struct gf_partitioner *, struct gf_error *err);

GF_MUST_USE int gf_route_rows(struct gf_partitioner *, struct gf_error *err);
GF_MUST_USE int gf_run_filters(const struct gf_partitioner *, struct gf_error *err);
