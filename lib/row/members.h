/*
 * Rows of JSON and of logs have no separators that could be marked and counted. One walk over such a row gives
 * its members, which are the fields of all columns that may be in use, by their index.
 */
#pragma once

#include "row/json.h"
#include "row/log.h"

/* Enough for GF_MAX_PATHS, and for 253 fields of a log. */
#define GF_MAX_MEMBERS (253 + GF_LOG_WORDS)

struct gf_seen_paths {
	uint32_t bits[GF_MAX_PATHS / 32]; /* one for each path that some good row has */
	uint32_t tests_passed; /* by the row that came furthest, which tells the paths that were needed */
};

GF_HD bool gf_has_seen(const struct gf_seen_paths *seen, uint32_t index)
{
	return seen->bits[index / 32] >> index % 32 & 1;
}

GF_HD bool gf_is_walked(struct gf_dialect dialect)
{
	return dialect.format >= GF_JSON;
}

GF_HD uint32_t gf_member_count(const struct gf_plan *plan)
{
	return plan->dialect.format == GF_JSON ? plan->paths->count : plan->min_width;
}

GF_HD enum gf_verdict gf_find_members(
    const struct gf_plan *plan, const uint8_t *data, struct gf_span row, struct gf_span *members)
{
	if (plan->dialect.format == GF_LOG)
		return gf_log_members(plan, gf_log_text_of(data), row, members);
	enum gf_json_fault fault = gf_json_members(plan->paths, data, row, members);

	return fault == GF_JSON_SOUND ? GF_GOOD : fault == GF_JSON_BLANK ? GF_BLANK : GF_BAD_QUOTE;
}

GF_HD struct gf_span gf_member_field(
    const struct gf_column *column, struct gf_span row, const struct gf_span *members)
{
	return column->index < GF_MAX_MEMBERS ? members[column->index] : row;
}

/* The bits of one word of gf_seen_paths for a good row. */
GF_HD uint32_t gf_paths_in(struct gf_span row, const struct gf_span *members, uint32_t count, uint32_t word)
{
	uint32_t bits = 0;

	for (uint32_t i = word * 32; i < count && i < word * 32 + 32; i++)
		bits |= (uint32_t)(members[i].start != row.start) << i % 32;
	return bits;
}

GF_HD_COLD void gf_note_paths(
    struct gf_seen_paths *seen, const struct gf_plan *plan, const uint8_t *data, struct gf_span row)
{
	struct gf_span members[GF_MAX_MEMBERS];

	gf_json_members(plan->paths, data, row, members);
	for (uint32_t word = 0; word * 32 < plan->paths->count; word++)
		seen->bits[word] |= gf_paths_in(row, members, plan->paths->count, word);
}

/* Sets the fields of these columns, if the row is good. */
GF_HD_ONCE enum gf_verdict gf_walk_row(const struct gf_plan *plan, const uint8_t *data, struct gf_span row,
    const struct gf_column *columns, uint32_t count, struct gf_span *fields);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE enum gf_verdict gf_walk_row(const struct gf_plan *plan, const uint8_t *data, struct gf_span row,
    const struct gf_column *columns, uint32_t count, struct gf_span *fields)
{
	struct gf_span members[GF_MAX_MEMBERS];
	enum gf_verdict verdict = gf_find_members(plan, data, row, members);

	for (uint32_t i = 0; verdict == GF_GOOD && i < count; i++)
		fields[i] = gf_member_field(&columns[i], row, members);
	return verdict;
}
#endif
