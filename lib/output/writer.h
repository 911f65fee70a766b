/*
 * Writers of row formats. Each is one entry in the table of writer.c, and only lib/output/ calls them. They
 * keep no state but the line's, so threads with their own lines may share one. A failure is -1 with err set.
 */
#pragma once

#include "format/format.h"

struct gf_line;
struct gf_replacing;

struct gf_writer {
	/* These add to a row of output, for the functions of line.h that have their names. */
	int (*put_text)(struct gf_line *, struct gf_text, struct gf_error *err);
	int (*put_number)(struct gf_line *, uint64_t number, unsigned size, struct gf_error *err);
	int (*put_fill)(struct gf_line *, const char *fill, uint32_t size, struct gf_error *err);
	int (*put_keys)(struct gf_line *, const struct gf_schema *, const struct gf_column *,
	    const struct gf_cell *, uint32_t count, const char *fill, struct gf_error *err);
	/* These two are optional. */
	int (*put_decimal)(struct gf_line *, struct gf_text, struct gf_error *err);
	int (*put_cell)(struct gf_line *, struct gf_cell, struct gf_error *err);
	/* Optional, and for rows that were read in this format, whatever the line's: put_keys and
	 * gf_line_replacing. */
	int (*put_own_keys)(struct gf_line *, const struct gf_schema *, const struct gf_column *,
	    const struct gf_cell *, uint32_t count, const char *fill, struct gf_error *err);
	int (*replace)(struct gf_line *, const struct gf_replacing *, struct gf_error *err);
	/* Optional: adds a row of another dialect at once. Returns 1, 0 if it must be split, or -1. */
	int (*convert_row)(struct gf_line *, struct gf_dialect from, struct gf_text row, struct gf_error *err);
};

extern const struct gf_writer gf_text_writer, gf_words_writer, gf_record_writer, gf_json_writer, gf_log_writer;
/* One for each gf_format_id. */
extern const struct gf_writer *const gf_writers[];

static inline const struct gf_writer *gf_writer_of(struct gf_dialect dialect)
{
	return gf_writers[dialect.format];
}

/* The members that the writers of text share. */
int gf_text_put_number(struct gf_line *, uint64_t number, unsigned size, struct gf_error *err);
int gf_text_put_fill(struct gf_line *, const char *fill, uint32_t size, struct gf_error *err);
int gf_text_put_keys(struct gf_line *, const struct gf_schema *, const struct gf_column *,
    const struct gf_cell *, uint32_t count, const char *fill, struct gf_error *err);
