/* The top of a text input: its byte-order mark, its line ends, its dialect and its header. */

#include <inttypes.h>
#include <limits.h>

#include "file/decode.h"
#include "format/advice.h"
#include "format/guess.h"
#include "format/json.h"
#include "format/text.h"
#include "format/tidy.h"

enum { LINE_END_WINDOW = 64 << 10, LINES_SEARCHED = 20 };

static const char header_delimiters[] = "\t,;|";

#define ONE_COLUMN(delimiter)                                                                                  \
	"the first row is read as one column; add -t '" delimiter                                              \
	"' if that separates its fields, or --tsv if it is one field"

struct heading {
	struct gf_stream *stream;
	const struct gf_input *input;
	struct gf_head *head;
	struct gf_error *err;
	struct gf_buffer *comments; /* where to keep them, or NULL */
};

/* A row that has been looked at and not consumed. Its bytes move when more of the stream is looked at. */
struct peeked {
	uint32_t size, size_with_end, lines;
	enum gf_line_end line_end;
	bool outside_quotes[256]; /* which bytes it has there */
};

#define fail_here(from, format, ...)                                                                           \
	gf_fail((from)->err, "%s:%" PRIu64 ": " format, (from)->stream->name, (from)->head->line, ##__VA_ARGS__)

static int blame_here(const struct heading *from)
{
	return gf_blame(from->err, "%s:%" PRIu64, from->stream->name, from->head->line);
}

static struct gf_text ahead(const struct heading *from, const struct peeked *row)
{
	return (struct gf_text){gf_stream_ahead(from->stream), row->size};
}

static void consume(const struct heading *from, size_t size, uint64_t lines)
{
	gf_stream_consume(from->stream, size);
	from->head->bytes += size;
	from->head->line += lines;
}

static int drop_byte_order_mark(const struct heading *from)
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
			return found < 0
			    ? -1
			    : fail_here(from, "the text is UTF-%d; add --encoding=UTF-%d", bits, bits);
	}
	int found = gf_stream_starts_with(from->stream, "\xef\xbb\xbf", 3, from->err);

	if (found > 0)
		consume(from, 3, 0);
	return found < 0 ? -1 : 0;
}

/* Looks ahead for a byte, from *at up to `limit`. Returns 1 with *at there, 0 with *at at the end, or -1. */
static int look_for(const struct heading *from, uint8_t byte, size_t *at, size_t limit)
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

static int find_line_end(const struct heading *from)
{
	struct gf_head *head = from->head;
	size_t at = 0;

	if (from->input->zero_terminated) {
		head->line_end = GF_NUL;
		return 0;
	}
	/* One byte more, so that a CRLF across the window's edge is not taken for a CR. */
	int found = look_for(from, '\n', &at, LINE_END_WINDOW + 1);
	size_t searched = found > 0 && at ? at - 1 : at < LINE_END_WINDOW ? at : LINE_END_WINDOW;

	if ((found == 0 || at == LINE_END_WINDOW) && memchr(gf_stream_ahead(from->stream), '\r', searched)) {
		head->terminator = '\r';
		head->line_end = GF_CR;
		return 0;
	}
	if (found == 0)
		found = look_for(from, '\n', &at, from->input->max_record + 2);
	head->terminator = '\n';
	head->line_end = found > 0 && at && gf_stream_ahead(from->stream)[at - 1] == '\r' ? GF_CRLF : GF_LF;
	return found < 0 ? -1 : 0;
}

static int skip_lines(const struct heading *from)
{
	for (uint64_t size = 0; from->head->line <= from->input->skip;) {
		size_t at = 0;
		int found = look_for(from, from->head->terminator, &at, LINE_END_WINDOW);

		if (found < 0 || (!found && at == 0))
			return found;
		/* One more, as it may be the CR of a line end. */
		if (size + at > from->input->max_record + 1)
			return fail_here(from, GF_LONG_ROW, from->input->max_record, "");
		size = found ? 0 : size + at;
		consume(from, at + (size_t)found, (uint64_t)found);
	}
	return 0;
}

static void end_row(const struct heading *from, struct peeked *row, uint32_t size, bool terminated)
{
	uint8_t terminator = from->head->terminator;
	const uint8_t *bytes = gf_stream_ahead(from->stream);

	row->size = size - (terminator == '\n' && size && bytes[size - 1] == '\r');
	row->size_with_end = size + terminated;
	row->line_end = row->size < row->size_with_end ? gf_line_end_at(bytes + row->size, terminator)
	                                               : from->head->line_end;
}

static bool is_header_delimiter(uint8_t byte)
{
	return byte && strchr(header_delimiters, byte);
}

/* Looks at the next row. `undecided` takes any delimiter that a header can have. Returns 1, 0 at the end, or
 * -1. */
static int peek_row(const struct heading *from, struct gf_dialect dialect, bool undecided, struct peeked *row)
{
	unsigned state = GF_FIELD_START;
	uint64_t limit = from->input->max_record;
	uint32_t at = 0;
	int more;

	*row = (struct peeked){0};
	for (; at <= limit + 1 && (more = gf_stream_peek(from->stream, at + 1, from->err)) > 0; at++) {
		uint8_t byte = gf_stream_ahead(from->stream)[at];

		row->lines += byte == from->head->terminator;
		if (byte == from->head->terminator && gf_row_may_end(state))
			break;
		from->head->has_nul |= byte == 0 && !from->input->zero_terminated;
		dialect.delimiter = undecided && is_header_delimiter(byte) ? byte : dialect.delimiter;
		bool is_escaped = state == GF_ESCAPED;

		state = gf_text_step(dialect, from->head->terminator, state, byte);
		row->outside_quotes[byte] |= !gf_is_in_quotes(state) && !is_escaped;
		/* A tab settles an undecided header, and what follows it is no longer CSV. */
		if (undecided && row->outside_quotes['\t'] && from->input->quoting != GF_QUOTING_ON)
			dialect.quotes = false;
	}
	if (more < 0)
		return -1;
	end_row(from, row, at, more);
	if (row->size > limit)
		return fail_here(from, GF_LONG_ROW, limit, gf_is_in_quotes(state) ? GF_LONG_ROW_IN_QUOTES : "");
	if (gf_row_may_end(state))
		return row->size_with_end > 0;
	gf_fail_open_row(dialect, ahead(from, row), state, from->err);
	return blame_here(from);
}

static int pass_comments(const struct heading *from)
{
	const char *start = from->input->comment;

	while (start && gf_stream_starts_with(from->stream, start, strlen(start), from->err) > 0) {
		size_t size = 0;
		int found = look_for(from, from->head->terminator, &size, from->input->max_record + 2);
		struct gf_text end = gf_line_end_text(from->head->line_end);

		if (found >= 0 && size > from->input->max_record + 1)
			return fail_here(from, GF_LONG_ROW, from->input->max_record, "");
		if (found < 0 ||
		    (from->comments &&
		        (gf_buffer_append(
		             from->comments, gf_stream_ahead(from->stream), size + (size_t)found, from->err) ||
		            gf_buffer_append(from->comments, end.bytes, found ? 0 : end.size, from->err))))
			return -1;
		consume(from, size + (size_t)found, 1);
		from->head->blank_lines++;
	}
	return from->err->status ? -1 : 0;
}

/* The size of a row that is ahead, less a delimiter that --trailing-delimiter takes off. */
static size_t size_that_counts(const struct heading *from, struct gf_dialect dialect, size_t start, size_t size)
{
	if (!from->input->trailing_delimiter || dialect.format != GF_DELIMITED)
		return size;
	return gf_size_before_trailing(dialect, gf_stream_ahead(from->stream) + start, (uint32_t)size, 0);
}

/* Passes comments and blank lines, and looks at the next row. */
static int peek_first_row(
    const struct heading *from, struct gf_dialect dialect, bool undecided, struct peeked *row)
{
	struct gf_text delimiters = {&dialect.delimiter, 1};
	enum gf_blank_rule rule = from->input->keep_blank ? GF_SKIP_EMPTY : GF_SKIP_BLANK;
	int found;

	if (undecided)
		delimiters = (struct gf_text){(const uint8_t *)header_delimiters, sizeof header_delimiters - 1};
	while ((found = pass_comments(from) ? -1 : peek_row(from, dialect, undecided, row)) > 0 &&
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
		consume(from, row->size_with_end, 1);
		from->head->blank_lines++;
	}
	from->head->first_row_line = from->head->line;
	return found;
}

static struct gf_dialect dialect_of(const struct gf_input *input, enum gf_format_id format, uint64_t delimiter)
{
	bool quotes = input->quoting ? input->quoting == GF_QUOTING_ON : delimiter != '\t';

	if (format != GF_DELIMITED)
		return (struct gf_dialect){.format = (uint8_t)format,
		    .delimiter = format == GF_WORDS ? ' ' : '\t',
		    .zero_terminated = input->zero_terminated};
	return (struct gf_dialect){GF_DELIMITED, (uint8_t)delimiter, quotes, input->zero_terminated,
	    input->backslash, input->skips_spaces, delimiter >> 8};
}

/* The dialect before any byte has been seen. */
static struct gf_dialect presumed_dialect(const struct heading *from)
{
	const struct gf_input *input = from->input;

	if (input->format != GF_LINES)
		return dialect_of(input, input->format, input->delimiter);
	if (gf_name_has_suffix(from->stream->name, ".csv"))
		return dialect_of(input, GF_DELIMITED, ',');
	bool split = gf_name_has_suffix(from->stream->name, ".tsv") || gf_input_gives_columns(input) ||
	    input->header || input->backslash || input->skips_spaces;

	return dialect_of(input, split ? GF_DELIMITED : GF_LINES, '\t');
}

static int set_header(const struct heading *from, struct gf_schema *schema, size_t start, size_t size)
{
	return (from->input->row_names ? gf_schema_set_short_header : gf_schema_set_header)(schema,
	    gf_stream_ahead(from->stream) + start,
	    (uint32_t)size_that_counts(from, schema->dialect, start, size), from->err);
}

/* Counts the columns given by name that the row lacks when it is read in this dialect, or returns -1. */
static int count_missing(const struct heading *from, struct gf_dialect dialect, size_t start, size_t size)
{
	struct gf_schema trial = {.dialect = dialect};
	int missing = set_header(from, &trial, start, size);
	uint32_t index;

	for (const struct gf_columns *const *list = from->input->in_use; missing >= 0 && *list; list++) {
		for (size_t i = 0; i < (*list)->refs.count; i++) {
			const struct gf_column_ref *ref = &(*list)->refs.items[i];

			missing += (gf_is_name(ref) || (ref->open_from && !gf_input_has_header(from->input))) &&
			    !gf_find_name(&trial, gf_ref_name(*list, ref), &index);
		}
	}
	gf_schema_free(&trial);
	return missing;
}

/* The same, in the dialect that suits the row best. */
static int fewest_missing(const struct heading *from, size_t start, size_t size)
{
	int fewest = INT_MAX;

	if (from->input->format != GF_LINES)
		return count_missing(from, presumed_dialect(from), start, size);
	for (const char *delimiter = header_delimiters; *delimiter && fewest > 0; delimiter++) {
		int missing = count_missing(
		    from, dialect_of(from->input, GF_DELIMITED, (uint8_t)*delimiter), start, size);

		fewest = missing < fewest ? missing : fewest;
	}
	return fewest;
}

/* Whether a line starts with 0, 1 or 2 of #. */
static size_t count_marks(const struct heading *from, size_t start, size_t size)
{
	const uint8_t *line = gf_stream_ahead(from->stream) + start;

	return size == 0 || line[0] != '#' ? 0 : size > 1 && line[1] == '#' ? 2 : 1;
}

static bool may_be_json(const struct heading *from)
{
	const struct gf_input *input = from->input;
	bool has_table_name =
	    gf_name_has_suffix(from->stream->name, ".csv") || gf_name_has_suffix(from->stream->name, ".tsv");

	return !gf_input_sets_dialect(input) && !input->header && !input->quoting && !input->backslash &&
	    !input->skips_spaces && !has_table_name && gf_input_has_header(input);
}

/* Fails if a line below has more of the named columns, so that this one is a title. Returns 0 if none has. */
static int blame_title(const struct heading *from, const struct peeked *title)
{
	size_t start = title->size_with_end;
	uint64_t line = from->head->line + title->lines, best_line = 0;
	int fewest = fewest_missing(from, 0, title->size);
	/* How many # all lines so far start with, and so the comment that hides them but not the best line. */
	size_t marks = count_marks(from, 0, title->size), comment = 0;

	for (int tried = 0, more = 1; more && fewest > 0 && tried < LINES_SEARCHED; tried += !marks, line++) {
		size_t end = start;

		if ((more = look_for(
		         from, from->head->terminator, &end, start + LINE_END_WINDOW * (size_t)16)) < 0)
			return -1;
		size_t size = end - start - (end > start && gf_stream_ahead(from->stream)[end - 1] == '\r');
		bool is_json = may_be_json(from) &&
		    gf_looks_like_object((struct gf_text){gf_stream_ahead(from->stream) + start, size});
		int missing = is_json ? 0 : fewest_missing(from, start, size);

		size_t own = count_marks(from, start, size);

		if (missing < fewest)
			fewest = missing, best_line = line, comment = own < marks ? own + 1 : 0;
		marks = gf_min(marks, own);
		start = end + 1;
	}
	if (fewest < 0 || !best_line)
		return fewest < 0 ? -1 : 0;
	if (comment && !from->input->comment)
		return fail_here(from,
		    "this row lacks the named columns, but line %" PRIu64 " has %s; add --comment='%.*s'",
		    best_line, fewest ? "some of them" : "them", (int)comment, "##");
	return fail_here(from,
	    "this row lacks the named columns, but line %" PRIu64 " has %s; add --skip=%" PRIu64, best_line,
	    fewest ? "some of them" : "them", best_line - 1);
}

/* A spreadsheet's sep=; line would pass for a row of two columns, if they are given by number. */
static int refuse_sep_line(const struct heading *from, const struct peeked *row)
{
	const uint8_t *bytes = gf_stream_ahead(from->stream);

	if (row->size != 5 || memcmp(bytes, "sep=", 4) != 0 || !is_header_delimiter(bytes[4]))
		return 0;
	return fail_here(from, "this line only names the delimiter; add --skip=%" PRIu64, from->head->line);
}

static int choose_delimiter(const struct heading *from, const struct peeked *row, struct gf_dialect *dialect)
{
	int present = 0, fitting = 0;

	if (row->outside_quotes['\t']) {
		*dialect = dialect_of(from->input, GF_DELIMITED, '\t');
		return 0;
	}
	for (const char *delimiter = header_delimiters + 1; *delimiter; delimiter++) {
		struct gf_dialect candidate = dialect_of(from->input, GF_DELIMITED, (uint8_t)*delimiter);

		if (!row->outside_quotes[candidate.delimiter])
			continue;
		int missing = count_missing(from, candidate, 0, row->size);

		if (missing < 0)
			return -1;
		if (!missing || !present)
			*dialect = candidate;
		present++;
		fitting += !missing;
	}
	if (present < 2 || fitting == 1)
		return 0;
	if (fitting == 0 && blame_title(from, row))
		return -1;
	return fail_here(from, "the header has more than one of , ; and |; name the delimiter with -t");
}

/* Whether text follows a CR outside quotes. A name may end in one, as paste leaves it in CRLF files. */
static bool hides_lines(struct gf_dialect dialect, const uint8_t *row, uint32_t size)
{
	unsigned state = GF_FIELD_START;

	for (uint32_t at = 0; at + 1 < size; at++) {
		if (row[at] == '\r' && gf_row_may_end(state) && row[at + 1] != dialect.delimiter)
			return true;
		state = gf_text_step(dialect, '\n', state, row[at]);
	}
	return false;
}

static int check_width(const struct heading *from, const struct gf_schema *schema)
{
	if (schema->width <= GF_MAX_COLUMNS)
		return 0;
	return fail_here(
	    from, "the row has more than %d columns; check the delimiter and the line ends", GF_MAX_COLUMNS);
}

static int take_header(const struct heading *from, const struct peeked *row, struct gf_schema *schema)
{
	const uint8_t *bytes = gf_stream_ahead(from->stream);
	struct gf_fields walk = gf_fields_of(bytes, (struct gf_span){0, row->size});
	struct gf_span field;

	while (gf_next_field(schema->dialect, &walk, &field))
		continue;
	/* Else all of the rows would pass for one header. */
	if (from->head->terminator == '\n' && hides_lines(schema->dialect, bytes, row->size))
		return fail_here(from,
		    "lines seem to end in CR, but the input has an LF too; convert it with tr '\\r' '\\n'");
	if (walk.malformed) {
		gf_blame_dialect(
		    &(struct gf_schema){.dialect = schema->dialect}, ahead(from, row), false, from->err);
		gf_fail(from->err, GF_STRAY_TEXT);
		return blame_here(from);
	}
	schema->line_end = row->line_end;
	return set_header(from, schema, 0, row->size) ? -1 : check_width(from, schema);
}

/* As much of the next line as has been looked at. */
static struct gf_text line_ahead(const struct heading *from)
{
	struct gf_text line = {gf_stream_ahead(from->stream), gf_stream_ahead_size(from->stream)};
	const uint8_t *end = line.size ? memchr(line.bytes, from->head->terminator, line.size) : NULL;

	line.size = end ? (size_t)(end - line.bytes) : line.size;
	line.size -= line.size && line.bytes[line.size - 1] == '\r';
	return line;
}

static int blame_other_format(const struct heading *from)
{
	const char *advice = gf_advise_on_format(line_ahead(from));

	return advice ? fail_here(from, "this is no header with the named columns; %s", advice) : 0;
}

static int decide_by_header(const struct heading *from, struct gf_schema *schema)
{
	struct gf_dialect sniffing = schema->dialect;
	bool undecided = from->input->format == GF_LINES;
	struct peeked row;

	sniffing.quotes |= undecided && from->input->quoting != GF_QUOTING_OFF;
	int found = peek_first_row(from, sniffing, undecided, &row);

	if (found <= 0)
		return found;
	if (undecided &&
	    (choose_delimiter(from, &row, &schema->dialect) ||
	        peek_row(from, schema->dialect, false, &row) < 0))
		return -1;
	int missing = count_missing(from, schema->dialect, 0, row.size);

	if (missing < 0 || (missing && (blame_other_format(from) || blame_title(from, &row))) ||
	    refuse_sep_line(from, &row) || take_header(from, &row, schema))
		return -1;
	if (undecided && schema->dialect.delimiter == '|' && gf_is_always_doubled(ahead(from, &row), '|'))
		from->head->warning =
		    "every | in the header is doubled; add -t '||' if that is the delimiter, or -t '|' if there are empty columns";
	consume(from, row.size_with_end, row.lines);
	return 0;
}

/* Data is never guessed from, but a first row that looks like another dialect must not be misread either. */
static int check_presumption(const struct heading *from, const struct peeked *row, struct gf_dialect dialect)
{
	const bool *has = row->outside_quotes;

	if (from->input->format != GF_LINES || dialect.format != GF_DELIMITED)
		return 0;
	if (dialect.delimiter == '\t' && gf_input_gives_columns(from->input) && !has['\t'] && has[' '] &&
	    !from->input->comment && *gf_stream_ahead(from->stream) == '#')
		return fail_here(from,
		    "the first row starts with # and has no tab; add --comment='#' if it is a comment, or --tsv if it is one field");
	if (dialect.delimiter == ',' && (has['\t'] || has[';']))
		return fail_here(from,
		    "the file is named .csv, but its first row has a %s; say which it is with --csv or %s",
		    has['\t'] ? "tab" : "semicolon", has['\t'] ? "--tsv" : "-t ';'");
	if (!gf_input_gives_columns(from->input) || has[dialect.delimiter])
		return 0;
	const char *likely = has['|'] || has[':'] ? gf_likely_delimiter(ahead(from, row)) : NULL;

	if (dialect.delimiter == '\t' && likely && (has[' '] || has[','] || has[';']))
		return fail_here(from,
		    "the first row has no tab; say what separates its fields with -t '%s'%s%s, or use --tsv if it is one field",
		    likely, has[','] ? " or --csv" : "", has[';'] ? " or -t ';'" : "");
	if (dialect.delimiter == '\t' && (has[' '] || has[','] || has[';']))
		return fail_here(from,
		    "the first row has no tab; say what separates its fields with --csv, -t ';' or -w (blanks), "
		    "or use --tsv if it is one field");
	if (likely)
		from->head->warning = *likely == ':' ? ONE_COLUMN("::")
		    : likely[1]                      ? ONE_COLUMN("||")
		                                     : ONE_COLUMN("|");
	return 0;
}

static int decide_by_data(const struct heading *from, struct gf_schema *schema)
{
	struct peeked row;
	int found = peek_first_row(from, schema->dialect, false, &row);

	if (found <= 0)
		return found;
	if (schema->dialect.format == GF_DELIMITED && refuse_sep_line(from, &row))
		return -1;
	uint32_t size = (uint32_t)size_that_counts(from, schema->dialect, 0, row.size);

	if (size <= LINE_END_WINDOW &&
	    gf_buffer_append(&schema->first_row, gf_stream_ahead(from->stream), size, from->err))
		return -1;
	if (from->input->is_converted && schema->dialect.format == GF_LINES)
		from->head->warning = gf_warn_of_whole_line(line_ahead(from));
	schema->width = gf_count_fields(schema->dialect, gf_stream_ahead(from->stream), size);
	schema->line_end = row.line_end;
	return check_width(from, schema) ? -1 : check_presumption(from, &row, schema->dialect);
}

static int check_later_header(const struct heading *from, const struct gf_schema *first)
{
	struct gf_schema later = {.dialect = first->dialect};
	struct peeked row;
	int found = peek_first_row(from, first->dialect, false, &row);

	if (found <= 0)
		return found;
	int failed = take_header(from, &row, &later);

	if (!failed && !gf_same_columns(first, &later))
		failed = fail_here(from,
		    "the header is %s, but the earlier one is %s; all inputs need the same columns in the same order",
		    gf_excerpt(later.header.data, later.header.size).text,
		    gf_excerpt(first->header.data, first->header.size).text);
	if (failed)
		gf_blame_other_input(line_ahead(from), from->err);
	consume(from, row.size_with_end, row.lines);
	gf_schema_free(&later);
	return failed ? -1 : 0;
}

/* Returns 1 if the first row is a header, 0 if not, or -1. An open range such as 2- is a name if that row has
 * it. */
static int has_header(const struct heading *from, struct gf_dialect dialect)
{
	int ranges = 0;
	struct peeked row;

	for (const struct gf_columns *const *list = from->input->in_use; *list; list++)
		ranges += (int)(*list)->open_ranges;
	if (gf_input_has_header(from->input) || ranges == 0)
		return gf_input_has_header(from->input);
	int found = peek_first_row(from, dialect, false, &row);
	int missing = found > 0 ? fewest_missing(from, 0, row.size) : ranges;

	return found < 0 || missing < 0 ? -1 : missing < ranges;
}

/* Of a later input without a header, whose first row is not looked at otherwise. */
static int look_for_nul(const struct heading *from)
{
	size_t size = 0;

	if (from->input->zero_terminated)
		return 0;
	if (look_for(from, from->head->terminator, &size, LINE_END_WINDOW) < 0)
		return -1;
	from->head->first_row_line = from->head->line;
	from->head->has_nul = memchr(gf_stream_ahead(from->stream), 0, size);
	return 0;
}

/* Sets the schema if the input is JSON or a log. Returns 1 if it is, 0 if not, or -1. */
static int decide_walked(const struct heading *from, struct gf_schema *schema)
{
	const struct gf_input *input = from->input;
	struct gf_dialect dialect = {.format = GF_DELIMITED, .delimiter = '\t'};
	bool is_told = input->format >= GF_JSON;
	struct peeked row;

	if (!is_told && !may_be_json(from))
		return 0;
	int found = peek_first_row(from, dialect, false, &row);
	struct gf_text line = line_ahead(from);
	enum gf_format_id format = found && !is_told ? GF_JSON
	    : !is_told && input->if_empty            ? input->if_empty->dialect.format
	                                             : input->format;

	if (found < 0 || format < GF_JSON)
		return -(found < 0);
	if (found && (!is_told || input->may_differ) &&
	    !(format == GF_LOG ? gf_looks_like_log : gf_looks_like_object)(line))
		return 0;
	schema->line_end = found ? row.line_end : schema->line_end;
	schema->dialect = format == GF_JSON
	    ? gf_json_dialect(input->zero_terminated)
	    : (struct gf_dialect){GF_LOG, ' ', .zero_terminated = input->zero_terminated};
	schema->width = (uint32_t)found;
	if (format == GF_JSON)
		return 1;
	uint32_t fields =
	    found ? gf_log_columns(gf_find_byte, line.bytes, (struct gf_span){0, row.size}, NULL, 0) : 0;

	from->head->warning = gf_warn_of_virtual_host(line);
	return gf_schema_set_log(schema, (uint32_t)gf_max(fields, schema->width), from->err) ? -1 : 1;
}

static int decide_split(const struct heading *from, struct gf_schema *schema)
{
	schema->dialect = presumed_dialect(from);
	int headed = has_header(from, schema->dialect);

	return headed < 0 ? -1 : headed ? decide_by_header(from, schema) : decide_by_data(from, schema);
}

static int decide_schema(struct heading from, struct gf_schema *schema)
{
	struct gf_input untold = *from.input;
	int is_walked = decide_walked(&from, schema);

	/* --jsonl or --access-log was meant for the other file of a join. */
	if (is_walked == 0 && untold.format >= GF_JSON) {
		untold.format = GF_LINES;
		from.input = &untold;
		is_walked = decide_walked(&from, schema);
	}
	if (is_walked > 0 || (is_walked == 0 && decide_split(&from, schema) == 0))
		return 0;
	if (from.input->format < GF_JSON || gf_advise_on_document(line_ahead(&from)))
		gf_blame_format(line_ahead(&from), from.err);
	return -1;
}

static int read_head(const struct gf_opening *opening, struct gf_error *err)
{
	const struct gf_input *input = opening->input;
	struct gf_schema *schema = opening->schema;

	if (input->encoding && gf_transcode(opening->stream, input->encoding, err))
		return -1;
	const struct heading from = {*opening->stream, input, opening->head, err,
	    input->keep_comments && !schema->width ? &schema->comments : NULL};
	if (drop_byte_order_mark(&from) || find_line_end(&from) || skip_lines(&from))
		return -1;
	if (schema->width)
		return gf_has_header_row(schema) ? check_later_header(&from, schema) : look_for_nul(&from);
	schema->line_end = opening->head->line_end;
	return decide_schema(from, schema);
}

int gf_text_read_head(const struct gf_opening *opening, struct gf_error *err)
{
	return read_head(opening, err) ? -1 : gf_tidy_text(opening, err);
}
