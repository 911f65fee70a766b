/* Putting parts together again: the manifest, the parts of one band read side by side, and the output. */
#pragma once

#include <inttypes.h>

#include "file/output.h"
#include "file/snapshot.h"
#include "tools/matrix/split.h"

/* Reads a part from its stream, or from a copy in memory when too many are read at once to be kept open. */
struct gf_part_reader {
	const char *name;
	uint32_t part;
	uint64_t line; /* the last one read */
	struct gf_stream *stream;
	size_t at, end; /* in the merge's `copies` */
};

/* The caller sets what comes before `grid`, and opens `output`. It must not move. */
struct gf_merge {
	uint64_t memory, max_record;
	struct gf_stats *stats;
	struct gf_output output;

	struct gf_grid grid;
	struct GF_ARRAY(struct gf_listed_part) parts; /* with the snapshot's paths */
	struct gf_snapshot snapshot;
	struct GF_ARRAY(struct gf_part_reader) readers;
	struct gf_buffer paths, copies, out;
};

/* Reads the manifest, and checks that its parts tile a matrix. */
GF_MUST_USE int gf_merge_open(struct gf_merge *, const char *directory, struct gf_error *err);
/* Accepts any state. */
void gf_merge_free(struct gf_merge *);

/* How a format reads its parts. */
struct gf_joining {
	void *context;
	/* Consumes and checks what stands in the reader's stream before the values. Optional. */
	int (*open)(void *context, struct gf_part_reader *, struct gf_error *err);
	/* Reads these parts to their ends, and appends to the merge's `out`. */
	int (*join)(void *context, struct gf_part_reader *, uint32_t count, struct gf_error *err);
};

/* Joins each band that the grid's lines run through. */
GF_MUST_USE int gf_merge_bands(struct gf_merge *, const struct gf_joining *, struct gf_error *err);
/* Joins each part alone. */
GF_MUST_USE int gf_merge_each(struct gf_merge *, const struct gf_joining *, struct gf_error *err);

/* A part, decompressed. Returns NULL with err set. */
GF_MUST_USE struct gf_stream *gf_merge_open_part(const struct gf_merge *, uint32_t part, struct gf_error *err);

/* Gives the next row with its line end, valid until the next call. Returns 1, 0 at the end, or -1. */
GF_MUST_USE int gf_part_read_row(const struct gf_merge *, struct gf_part_reader *, struct gf_dialect,
    uint8_t terminator, struct gf_text *row, struct gf_error *err);
/* Gives the next bytes, valid for as long. Returns NULL with err set. */
GF_MUST_USE const uint8_t *gf_part_read(
    const struct gf_merge *, struct gf_part_reader *, size_t size, struct gf_error *err);
/* Copies any number of bytes to the output. */
GF_MUST_USE int gf_part_copy(struct gf_merge *, struct gf_part_reader *, uint64_t size, struct gf_error *err);

/* Writes `out` if enough has gathered there. */
GF_MUST_USE int gf_merge_flush(struct gf_merge *, struct gf_error *err);
/* Appends to `out`, and flushes. */
GF_MUST_USE int gf_merge_put(struct gf_merge *, struct gf_text, struct gf_error *err);

#define gf_fail_part(reader, err, format, ...)                                                                 \
	gf_fail(err, "%s:%" PRIu64 ": " format "; it has changed since the split", (reader)->name,             \
	    (reader)->line ? (reader)->line : 1, ##__VA_ARGS__)
#define GF_PART_IS_SHORT "the part holds less than the manifest says"
