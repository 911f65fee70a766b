#include "format/peek.h"

#include "advice/dialect.h"
#include "format/document_head.h"
#include "format/text.h"

static int drop_byte_order_mark(const struct gf_heading *from)
{
	static const struct {
		const char *bytes;
		int bits;
	} wide_marks[] = {{"\xff\xfe\0\0", 32}, {"\0\0\xfe\xff", 32}, {"\xff\xfe", 16}, {"\xfe\xff", 16}};

	for (size_t i = 0; i < sizeof wide_marks / sizeof *wide_marks; i++) {
		int bits = wide_marks[i].bits,
		    found =
		        gf_stream_starts_with(from->stream, wide_marks[i].bytes, (size_t)bits / 8, from->err);

		if (found)
			return found < 0 ? -1
			                 : gf_fail_here(from, gf_advice("add --encoding=UTF-%d", bits),
			                       "the text is UTF-%d", bits);
	}
	int found = gf_stream_starts_with(from->stream, "\xef\xbb\xbf", 3, from->err);

	if (found > 0)
		gf_consume_top(from, 3, 0);
	return found < 0 ? -1 : 0;
}

int gf_look_for(const struct gf_heading *from, uint8_t byte, size_t *at, size_t limit)
{
	for (int more = 1; more > 0 && *at < limit; more = gf_stream_peek(from->stream, *at + 1, from->err)) {
		const uint8_t *ahead = gf_stream_ahead(from->stream);
		size_t size = gf_min(gf_stream_ahead_size(from->stream), limit);
		const uint8_t *found = memchr(ahead + *at, byte, size - *at);

		*at = found ? (size_t)(found - ahead) : size;
		if (found)
			return 1;
	}
	return from->err->status ? -1 : 0;
}

static int find_line_end(const struct gf_heading *from)
{
	struct gf_head *head = from->head;
	size_t at = 0;

	if (from->input->zero_terminated) {
		head->line_end = GF_NUL;
		return 0;
	}
	/* One byte more, so that a CRLF across the window's edge is not taken for a CR. */
	int found = gf_look_for(from, '\n', &at, GF_LINE_END_WINDOW + 1);
	size_t searched = found > 0 && at ? at - 1 : at < GF_LINE_END_WINDOW ? at : GF_LINE_END_WINDOW;

	if ((found == 0 || at == GF_LINE_END_WINDOW) && memchr(gf_stream_ahead(from->stream), '\r', searched)) {
		head->terminator = '\r';
		head->line_end = GF_CR;
		return 0;
	}
	if (found == 0 && !gf_array_is_ahead(from->stream))
		found = gf_look_for(from, '\n', &at, from->input->max_record + 2);
	head->terminator = '\n';
	const uint8_t *line = gf_stream_ahead(from->stream);

	head->line_end =
	    found > 0 ? gf_line_end_at(line + gf_size_before_returns(line, (uint32_t)at), '\n') : GF_LF;
	return found < 0 ? -1 : 0;
}

static int fail_long_row(const struct gf_heading *from, uint64_t limit, bool is_in_quotes)
{
	gf_fail_long_row(limit, is_in_quotes, from->err);
	return gf_blame_here(from);
}

static int skip_lines(const struct gf_heading *from)
{
	for (uint64_t size = 0; from->head->line <= from->input->skip;) {
		size_t at = 0;
		int found = gf_look_for(from, from->head->terminator, &at, GF_LINE_END_WINDOW);

		if (found < 0 || (!found && at == 0))
			return found;
		/* One more, as it may be the CR of a line end. */
		if (size + at > from->input->max_record + 1)
			return fail_long_row(from, from->input->max_record, false);
		size = found ? 0 : size + at;
		gf_consume_top(from, at + (size_t)found, (uint64_t)found);
	}
	return 0;
}

/* The last row of an input may end in the CRs of a line end, without its LF. */
static void end_row(const struct gf_heading *from, struct gf_peeked *row, uint32_t size, bool terminated)
{
	uint8_t terminator = from->head->terminator;
	const uint8_t *bytes = gf_stream_ahead(from->stream) + row->start;

	row->size = terminator == '\n' ? gf_size_before_returns(bytes, size) : size;
	row->size_with_end = size + terminated;
	row->line_end = terminated ? gf_line_end_at(bytes + row->size, terminator)
	    : row->size < size     ? GF_CRLF
	                           : from->head->line_end;
}

/* Leaves an undecided dialect with the last delimiter that was met. */
static int scan_row(const struct gf_heading *from, struct gf_dialect *dialect, bool undecided, uint64_t limit,
    struct gf_peeked *row)
{
	struct gf_stream *stream = from->stream;
	uint8_t terminator = from->head->terminator;
	enum gf_quote_state state = GF_FIELD_START;
	bool terminated = false;
	uint32_t at = 0;
	int more = 0;

	*row = (struct gf_peeked){.start = row->start};
	for (size_t next = row->start; at <= limit + 2; at++, next++) {
		if (next >= gf_stream_ahead_size(stream) &&
		    (more = gf_stream_peek(stream, next + 1, from->err)) <= 0)
			break;
		uint8_t byte = gf_stream_ahead(stream)[next];

		row->lines += byte == terminator;
		if ((terminated = byte == terminator && gf_row_may_end(state)))
			break;
		dialect->delimiter = undecided && gf_is_header_delimiter(byte) ? byte : dialect->delimiter;
		bool is_escaped = state == GF_ESCAPED;

		state = gf_text_step(*dialect, terminator, state, byte);
		row->outside_quotes[byte] |= !gf_is_in_quotes(state) && !is_escaped;
		/* A tab settles an undecided header, and what follows it is no longer CSV. */
		if (undecided && row->outside_quotes['\t'] && from->input->quoting != GF_QUOTING_ON)
			dialect->quotes = false;
	}
	row->state = state;
	if (more < 0)
		return -1;
	end_row(from, row, at, terminated);
	return row->size_with_end > 0;
}

int gf_look_at_row(const struct gf_heading *from, struct gf_dialect dialect, bool undecided, uint64_t limit,
    struct gf_peeked *row)
{
	return scan_row(from, &dialect, undecided, limit, row);
}

int gf_peek_row(const struct gf_heading *from, struct gf_dialect dialect, bool undecided, struct gf_peeked *row)
{
	uint64_t limit = from->input->max_record;

	row->start = 0;
	int found = scan_row(from, &dialect, undecided, limit, row);

	if (found <= 0)
		return found;
	from->head->has_nul |=
	    !from->input->zero_terminated && memchr(gf_stream_ahead(from->stream), 0, row->size);
	if (row->size > limit)
		return fail_long_row(from, limit, gf_is_in_quotes(row->state));
	if (gf_row_may_end(row->state))
		return 1;
	gf_fail_open_row(dialect, gf_peeked_text(from, row), row->state, from->err);
	return gf_blame_here(from);
}

static enum gf_blank_rule blank_rule_of(const struct gf_input *input)
{
	return input->parts.is_one ? GF_SKIP_NONE : input->keep_blank ? GF_SKIP_EMPTY : GF_SKIP_BLANK;
}

int gf_look_below(const struct gf_heading *from, struct gf_dialect dialect, struct gf_peeked *row)
{
	const struct gf_dialect line = {.format = GF_LINES, .delimiter = '\t'};
	size_t last = row->start + row->size_with_end + GF_LONGEST_LOOK;

	for (;;) {
		row->start += row->size_with_end;
		int found = gf_look_at_row(from, line, false, from->input->max_record, row);

		if (found <= 0 || row->start > last)
			return found;
		struct gf_text text = gf_peeked_text(from, row);

		if (!gf_is_comment(from, text) &&
		    !gf_row_is_blank(
		        dialect, blank_rule_of(from->input), text.bytes, (struct gf_span){0, row->size}))
			return gf_look_at_row(from, dialect, false, from->input->max_record, row);
	}
}

static int pass_comments(const struct gf_heading *from)
{
	const char *start = from->input->comment;

	while (start && gf_stream_starts_with(from->stream, start, strlen(start), from->err) > 0) {
		size_t size = 0;
		int found = gf_look_for(from, from->head->terminator, &size, from->input->max_record + 2);
		struct gf_text end = gf_line_end_text(from->head->line_end);

		if (found >= 0 && size > from->input->max_record + 1)
			return fail_long_row(from, from->input->max_record, false);
		if (found < 0 ||
		    (from->comments &&
		        (gf_buffer_append(
		             from->comments, gf_stream_ahead(from->stream), size + (size_t)found, from->err) ||
		            gf_buffer_append(from->comments, end.bytes, found ? 0 : end.size, from->err))))
			return -1;
		gf_consume_top(from, size + (size_t)found, 1);
		from->head->blank_lines++;
	}
	return from->err->status ? -1 : 0;
}

int gf_peek_first_row(
    const struct gf_heading *from, struct gf_dialect dialect, bool undecided, struct gf_peeked *row)
{
	struct gf_text delimiters = {&dialect.delimiter, 1};
	enum gf_blank_rule rule = blank_rule_of(from->input);
	int found;

	if (undecided)
		delimiters =
		    (struct gf_text){(const uint8_t *)GF_HEADER_DELIMITERS, sizeof GF_HEADER_DELIMITERS - 1};
	while ((found = pass_comments(from) ? -1 : gf_peek_row(from, dialect, undecided, row)) > 0 &&
	    dialect.format != GF_LINES) {
		bool blank = false;

		for (size_t i = 0; i < delimiters.size; i++) {
			struct gf_dialect candidate = dialect;

			candidate.delimiter = delimiters.bytes[i];
			blank |= gf_row_is_blank(
			    candidate, rule, gf_stream_ahead(from->stream), (struct gf_span){0, row->size});
		}
		if (!blank)
			break;
		gf_consume_top(from, row->size_with_end, 1);
		from->head->blank_lines++;
	}
	from->head->first_row_line = from->head->line;
	return found;
}

struct gf_text gf_line_ahead(const struct gf_heading *from)
{
	struct gf_text line = {gf_stream_ahead(from->stream), gf_stream_ahead_size(from->stream)};
	const uint8_t *end = line.size ? memchr(line.bytes, from->head->terminator, line.size) : NULL;

	line.size = end ? (size_t)(end - line.bytes) : line.size;
	line.size = gf_size_before_returns(line.bytes, (uint32_t)line.size);
	return line;
}

int gf_pass_top(const struct gf_heading *from)
{
	return drop_byte_order_mark(from) || find_line_end(from) || skip_lines(from) ? -1 : 0;
}
