/* Splits one row into fields. This is the definition that the vector scanners must agree with. */
#pragma once

#include "row/dialect.h"
#include "row/members.h"

/* Whole rows, fewer than 2^31 bytes of them, followed by GF_SLACK readable bytes. */
struct gf_chunk {
	const uint8_t *data;
	uint32_t size;
	uint8_t terminator; /* the last byte of every text row: LF (perhaps after a CR), CR or NUL */
	bool no_line_ends;
	uint8_t variant; /* of the plan that it is read by */
	uint32_t input;  /* its number, from 1, for the columns that come from its path */
};

/* Rows that were aligned (engine/align.h) have this variant plus the gf_field_doubt of their own file. */
enum { GF_ALIGNED = 1, GF_PLAN_VARIANTS = GF_ALIGNED + GF_DOUBTS_DOTS + 1 };

/* No such row was blank or a header in its own file, whatever is left of it. */
GF_HD void gf_vary_plan(struct gf_plan *varied, const struct gf_plan *plan, unsigned variant)
{
	*varied = *plan;
	if (variant < GF_ALIGNED)
		return;
	varied->blank_rule = GF_SKIP_NONE;
	varied->header.size = 0;
	varied->doubt = (uint8_t)(variant - GF_ALIGNED);
}

/* A walk over the fields of the row that lies at data[at] to data[end], without its line end. */
struct gf_fields {
	const uint8_t *data;
	uint32_t at, end;
	bool done;
	bool malformed; /* text followed a closing quote, or a quote stayed open */
};

GF_HD struct gf_fields gf_fields_of(const uint8_t *data, struct gf_span row)
{
	struct gf_fields fields = {data, row.start, row.start + row.size, false, false};

	return fields;
}

/* gf_find_byte for a byte that no backslash protects, if backslashes do. None protects the one at `at`. */
GF_HD uint32_t gf_find_bare_byte(const uint8_t *data, uint32_t at, uint32_t end, uint8_t byte, bool backslash)
{
	for (;;) {
		uint32_t found = gf_find_byte(data, at, end, byte), run = found;

		while (backslash && run > at && data[run - 1] == '\\')
			run--;
		if (found == end || (found - run) % 2 == 0)
			return found;
		at = found + 1;
	}
}

/* Moves from an opening quote to just after the closing one. */
GF_HD void gf_pass_quotes(struct gf_fields *walk, bool backslash)
{
	do {
		walk->at = gf_find_bare_byte(walk->data, walk->at + 1, walk->end, '"', backslash);
		if (walk->at == walk->end) {
			walk->malformed = true;
			return;
		}
		walk->at++;
	} while (walk->at < walk->end && walk->data[walk->at] == '"');
}

GF_HD bool gf_next_word(struct gf_fields *walk, struct gf_span *field)
{
	while (walk->at < walk->end && gf_is_blank(walk->data[walk->at]))
		walk->at++;
	uint32_t start = walk->at;

	while (walk->at < walk->end && !gf_is_blank(walk->data[walk->at]))
		walk->at++;
	*field = gf_span_between(start, walk->at);
	return field->size > 0;
}

/* The next field, which there must be. */
GF_HD struct gf_span gf_take_rare_field(struct gf_dialect dialect, struct gf_fields *walk)
{
	const uint8_t *data = walk->data;

	while (dialect.skips_spaces && walk->at < walk->end && data[walk->at] == ' ')
		walk->at++;
	uint32_t start = walk->at;

	if (dialect.quotes && start < walk->end && data[start] == '"')
		gf_pass_quotes(walk, dialect.backslash);
	uint32_t end = gf_find_bare_byte(data, walk->at, walk->end, dialect.delimiter, dialect.backslash);

	while (
	    end < walk->end && !gf_starts_with_packed(data + end + 1, data + walk->end, dialect.delimiter_rest))
		end = gf_find_bare_byte(data, end + 1, walk->end, dialect.delimiter, dialect.backslash);
	walk->malformed |= walk->at != start && walk->at != end;
	walk->done = end == walk->end;
	walk->at = end + gf_delimiter_size(dialect);
	return gf_span_between(start, end);
}

GF_HD_ONCE struct gf_span gf_next_rare_field(struct gf_dialect dialect, struct gf_fields *walk);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE struct gf_span gf_next_rare_field(struct gf_dialect dialect, struct gf_fields *walk)
{
	return gf_take_rare_field(dialect, walk);
}
#endif

/* Gives the next field as it is stored, quotes included. Returns false when there is none. */
GF_HD bool gf_next_field(struct gf_dialect dialect, struct gf_fields *walk, struct gf_span *field)
{
	uint32_t start = walk->at, end = walk->end;

	if (dialect.format == GF_WORDS)
		return gf_next_word(walk, field);
	if (walk->done)
		return false;
	if (GF_UNLIKELY(gf_is_rare(dialect))) {
		/* A copy, so that the caller's walk can stay in registers. */
		struct gf_fields rare = *walk;

		*field = gf_next_rare_field(dialect, &rare);
		*walk = rare;
		return true;
	}
	if (dialect.format == GF_DELIMITED) {
		if (dialect.quotes && start < end && walk->data[start] == '"')
			gf_pass_quotes(walk, false);
		end = gf_find_byte(walk->data, walk->at, end, dialect.delimiter);
		walk->malformed |= walk->at != start && walk->at != end;
	}
	*field = gf_span_between(start, end);
	walk->done = end == walk->end;
	walk->at = end + 1;
	return true;
}

GF_HD bool gf_row_is_blank(struct gf_dialect dialect, unsigned rule, const uint8_t *data, struct gf_span row)
{
	if (rule == GF_SKIP_NONE)
		return false;
	for (uint32_t at = row.start; at < row.start + row.size; at++) {
		uint8_t byte = data[at];

		if (dialect.format == GF_WORDS) {
			if (!gf_is_blank(byte))
				return false;
		} else if (byte == dialect.delimiter &&
		    gf_starts_with_packed(data + at + 1, data + row.start + row.size, dialect.delimiter_rest)) {
			if (rule == GF_SKIP_EMPTY)
				return false;
			at += gf_packed_size(dialect.delimiter_rest);
		} else if (byte != ' ') {
			return false;
		}
	}
	return true;
}

#define GF_BYTE_ORDER_MARK 0xbfbbef

/* A quick test of a row's first bytes, which few rows pass unless they repeat the header. */
GF_HD bool gf_may_repeat_header(const struct gf_header_start *header, const uint8_t *row)
{
	uint64_t start = gf_load64(row) | GF_CASE_BITS;

	return (start & header->bare_mask) == header->bare || (start & header->quoted_mask) == header->quoted ||
	    *row == (uint8_t)GF_BYTE_ORDER_MARK;
}

GF_HD bool gf_has_outer_quotes(const uint8_t *data, struct gf_span field)
{
	return field.size >= 2 && data[field.start] == '"' && data[field.start + field.size - 1] == '"';
}

/* Ignores ASCII case and quoting, even in a dialect that has none. */
GF_HD bool gf_is_same_name(const uint8_t *a, struct gf_span in_a, const uint8_t *b, struct gf_span in_b)
{
	bool a_quoted = gf_has_outer_quotes(a, in_a), b_quoted = gf_has_outer_quotes(b, in_b);
	uint32_t i = in_a.start + a_quoted, a_end = in_a.start + in_a.size - a_quoted;
	uint32_t j = in_b.start + b_quoted, b_end = in_b.start + in_b.size - b_quoted;

	for (; i < a_end && j < b_end && gf_lower(a[i]) == gf_lower(b[j]); i++, j++) {
		i += a_quoted && a[i] == '"' && i + 1 < a_end && a[i + 1] == '"';
		j += b_quoted && b[j] == '"' && j + 1 < b_end && b[j + 1] == '"';
	}
	return i == a_end && j == b_end;
}

/* gf_next_field without its call, which would cost a kernel registers in a function that is itself called. */
GF_HD bool gf_next_header_field(struct gf_dialect dialect, struct gf_fields *walk, struct gf_span *field)
{
	if (dialect.format == GF_WORDS)
		return gf_next_word(walk, field);
	if (walk->done)
		return false;
	*field = gf_take_rare_field(dialect, walk);
	return true;
}

GF_HD_ONCE bool gf_has_header_names(const struct gf_plan *plan, const uint8_t *data, struct gf_span row);

#ifdef GF_DEFINES_ONCE
GF_HD_ONCE bool gf_has_header_names(const struct gf_plan *plan, const uint8_t *data, struct gf_span row)
{
	struct gf_fields own = gf_fields_of(data, row),
	                 header =
	                     gf_fields_of(plan->header.bytes, gf_span_between(0, (uint32_t)plan->header.size));
	struct gf_span field, name;

	own.at += gf_starts_with_packed(data + own.at, data + own.end, GF_BYTE_ORDER_MARK) ? 3 : 0;
	while (gf_next_header_field(plan->dialect, &header, &name))
		if (!gf_next_header_field(plan->dialect, &own, &field) ||
		    !gf_is_same_name(data, field, header.data, name))
			return false;
	return !gf_next_header_field(plan->dialect, &own, &field);
}
#endif

/* As a row does where cat has put two files together. Quotes cannot make a row four times as long. */
GF_HD bool gf_repeats_header(const struct gf_plan *plan, const uint8_t *data, struct gf_span row)
{
	return plan->header.size &&
	    (gf_may_repeat_header(&plan->header_start, data + row.start) || gf_is_blank(data[row.start])) &&
	    row.size / 4 <= plan->header.size + 16 && gf_has_header_names(plan, data, row);
}

/* The field of a binary column, or of GF_WHOLE_ROW or GF_FIRST_WORD: none of them needs a split. */
GF_HD struct gf_span gf_fixed_field(const struct gf_column *column, const uint8_t *data, struct gf_span row)
{
	struct gf_span field = {row.start + column->offset, column->size};
	struct gf_fields walk = gf_fields_of(data, row);

	if (column->index == GF_FIRST_WORD)
		gf_next_word(&walk, &field);
	return column->index == GF_WHOLE_ROW ? row : field;
}

/* Sets fields[i] for each of the plan's columns, if the row is good. */
GF_HD enum gf_verdict gf_split_row(
    const struct gf_plan *plan, const uint8_t *data, struct gf_span row, struct gf_span *fields)
{
	uint32_t wanted = gf_column_count(plan), found = 0, width = 0;

	if (gf_is_walked(plan->dialect))
		return gf_walk_row(plan, data, row, plan->columns, wanted, fields);
	if (plan->dialect.format != GF_BINARY) {
		struct gf_fields walk = gf_fields_of(data, row);
		struct gf_span field;
		bool needs_all = !plan->ragged || plan->dialect.quotes;

		if (gf_row_is_blank(plan->dialect, plan->blank_rule, data, row) ||
		    gf_repeats_header(plan, data, row))
			return GF_BLANK;
		for (; (needs_all || width < plan->min_width) && gf_next_field(plan->dialect, &walk, &field);
		     width++)
			while (found < wanted && plan->columns[plan->by_index[found]].index == width)
				fields[plan->by_index[found++]] = field;
		if (walk.malformed)
			return GF_BAD_QUOTE;
		if (plan->ragged ? width < plan->min_width : width != plan->width)
			return GF_BAD_WIDTH;
	}
	for (; found < wanted; found++)
		fields[plan->by_index[found]] =
		    gf_fixed_field(&plan->columns[plan->by_index[found]], data, row);
	return GF_GOOD;
}

/* The size of a line without the one or two CRs that are part of its end if an LF follows. */
GF_HD uint32_t gf_size_before_returns(const uint8_t *line, uint32_t size)
{
	if (size == 0 || line[size - 1] != '\r')
		return size;
	return size - 1 - (size > 1 && line[size - 2] == '\r');
}

/* The row that runs from `start` to the terminator at `last`, without its line end. */
GF_HD struct gf_span gf_row_ending_at(const uint8_t *data, uint32_t start, uint32_t last)
{
	return gf_span_between(
	    start, data[last] == '\n' ? start + gf_size_before_returns(data + start, last - start) : last);
}

/* Copying this many bytes takes any line end, in one move. */
#define GF_LINE_END_ROOM 4

/* The size of the line end that starts at `end`, in a chunk whose rows end in `terminator`. */
GF_HD uint32_t gf_line_end_size(const uint8_t *end, uint8_t terminator)
{
	return *end == terminator ? 1 : 2 + (end[1] != terminator);
}

enum gf_line_end { GF_LF, GF_CRLF, GF_CR, GF_NUL, GF_CRCRLF };

/* A table has only two bits for a line end. */
GF_HD enum gf_line_end gf_storable_line_end(enum gf_line_end end)
{
	return end == GF_CRCRLF ? GF_CRLF : end;
}

/* The line end that starts at `end`, in rows that end in `terminator`. */
GF_HD enum gf_line_end gf_line_end_at(const uint8_t *end, uint8_t terminator)
{
	if (terminator != '\n')
		return terminator ? GF_CR : GF_NUL;
	return *end == '\n' ? GF_LF : end[1] == '\n' ? GF_CRLF : GF_CRCRLF;
}

/* The line end of one of the chunk's rows. */
GF_HD enum gf_line_end gf_line_end_of(const struct gf_chunk *chunk, struct gf_span row)
{
	return chunk->no_line_ends ? GF_LF
	                           : gf_line_end_at(chunk->data + row.start + row.size, chunk->terminator);
}

/* The size of a row with its line end. */
GF_HD uint32_t gf_size_as_read(const struct gf_chunk *chunk, struct gf_span row)
{
	return row.size +
	    (chunk->no_line_ends ? 0 : gf_line_end_size(chunk->data + row.start + row.size, chunk->terminator));
}
