/* What the formats of text share. */
#pragma once

#include "format/format.h"

/* The same dialect with exactly one delimiter between fields. */
static inline struct gf_dialect gf_as_delimited(struct gf_dialect dialect)
{
	dialect.format = GF_DELIMITED;
	return dialect;
}

/* The members of a gf_format that have these names. */
int gf_text_read_head(const struct gf_opening *, struct gf_error *err);
size_t gf_text_block_size(const struct gf_schema *, size_t wish, uint64_t max_record);
ssize_t gf_text_whole_rows(const struct gf_schema *, struct gf_partial_row *, const struct gf_block *,
    uint64_t max_record, struct gf_error *err);
int gf_text_end_last_row(
    const struct gf_schema *, struct gf_partial_row *, const struct gf_head *, struct gf_error *err);
uint64_t gf_text_count_lines(const struct gf_schema *, struct gf_text, uint8_t terminator);
uint32_t gf_text_split(const struct gf_schema *, struct gf_text row, uint32_t most, struct gf_span *fields);
int gf_text_append_value(struct gf_buffer *, struct gf_cell, struct gf_error *err);

#define GF_LINE_MEMBERS                                                                                        \
	.is_text = true, .separator_size = 1, .read_head = gf_text_read_head,                                  \
	.block_size = gf_text_block_size, .whole_rows = gf_text_whole_rows,                                    \
	.end_last_row = gf_text_end_last_row, .count_lines = gf_text_count_lines
#define GF_TEXT_MEMBERS GF_LINE_MEMBERS, .split = gf_text_split, .append_value = gf_text_append_value
