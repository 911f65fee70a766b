/* Decides the dialect and the header of text from its first row, or checks a later input against them. */

#include "advice/dialect.h"
#include "advice/format.h"
#include "format/document_head.h"
#include "format/guess.h"
#include "format/json.h"
#include "format/log.h"
#include "format/notice.h"
#include "format/text.h"
#include "format/tidy.h"
#include "format/title.h"

/* A spreadsheet's sep=; line would pass for a row of two columns, if they are given by number. */
static int refuse_sep_line(const struct gf_heading *from, const struct gf_peeked *row)
{
	const uint8_t *bytes = gf_stream_ahead(from->stream);

	if (row->size != 5 || memcmp(bytes, "sep=", 4) != 0 || !gf_is_header_delimiter(bytes[4]))
		return 0;
	return gf_fail_here(
	    from, gf_advice("add --skip=%" PRIu64, from->head->line), "this line only names the delimiter");
}

static int choose_dialect(const struct gf_heading *from, struct gf_peeked *row, struct gf_dialect *dialect)
{
	int is_clear = gf_guess_dialect(from, row, dialect);

	if (is_clear == 0)
		return gf_fail_here(
		    from, gf_advice("name the delimiter with -t"), "the header has more than one of , ; and |");
	if (is_clear < 0 || gf_peek_row(from, *dialect, false, row) < 0)
		return -1;
	if (dialect->delimiter != '|' || !gf_is_always_doubled(gf_peeked_text(from, row), '|'))
		return 0;
	return gf_fail_here(from,
	    gf_advice("add -t '||' if that is the delimiter, or -t '|' if there are empty columns"),
	    "every | in the header is doubled");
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

static int check_width(const struct gf_heading *from, const struct gf_schema *schema)
{
	if (schema->width <= GF_MAX_COLUMNS)
		return 0;
	return gf_fail_here(from, gf_advice("check the delimiter and the line ends"),
	    "the row has more than %d columns", GF_MAX_COLUMNS);
}

static int take_header(const struct gf_heading *from, const struct gf_peeked *row, struct gf_schema *schema)
{
	const uint8_t *bytes = gf_stream_ahead(from->stream);
	struct gf_fields walk = gf_fields_of(bytes, (struct gf_span){0, row->size});
	struct gf_span field;

	while (gf_next_field(schema->dialect, &walk, &field))
		continue;
	/* Else all of the rows would pass for one header. */
	if (from->head->terminator == '\n' && hides_lines(schema->dialect, bytes, row->size))
		return gf_fail_here(from, gf_advice("convert it with tr '\\r' '\\n'"),
		    "lines seem to end in CR, but the input has an LF too");
	if (walk.malformed) {
		gf_blame_dialect(&(struct gf_schema){.dialect = schema->dialect}, gf_peeked_text(from, row),
		    false, from->err);
		gf_fail_stray_text(from->err);
		return gf_blame_here(from);
	}
	schema->line_end = row->line_end;
	from->head->has_header = true;
	return gf_take_names(from, row, schema) ? -1 : check_width(from, schema);
}

static int blame_other_format(const struct gf_heading *from)
{
	const char *advice = gf_advise_on_format(gf_line_ahead(from));

	return advice ? gf_fail_here(from, gf_advice("%s", advice), "this is no header with the named columns")
	              : 0;
}

static int decide_by_header(const struct gf_heading *from, struct gf_schema *schema)
{
	bool undecided;
	struct gf_dialect sniffing = gf_sniffing_dialect(from, &undecided);
	struct gf_peeked row;
	int found =
	    gf_pass_title(from, sniffing, undecided) ? -1 : gf_peek_first_row(from, sniffing, undecided, &row);

	if (found <= 0)
		return found;
	if (undecided && choose_dialect(from, &row, &schema->dialect))
		return -1;
	int missing = gf_count_missing(from, schema->dialect, &row);

	if (missing < 0 || (missing && blame_other_format(from)) || refuse_sep_line(from, &row) ||
	    take_header(from, &row, schema))
		return -1;
	gf_consume_top(from, row.size_with_end, row.lines);
	return 0;
}

/* Data is never guessed from, but a first row that looks like another dialect must not be misread either. */
static int check_presumption(
    const struct gf_heading *from, const struct gf_peeked *row, struct gf_dialect dialect)
{
	const bool *has = row->outside_quotes;

	if (from->input->format != GF_LINES || dialect.format != GF_DELIMITED)
		return 0;
	if (dialect.delimiter == '\t' && gf_input_gives_columns(from->input) && !has['\t'] && has[' '] &&
	    !from->input->comment && *gf_stream_ahead(from->stream) == '#')
		return gf_fail_here(from,
		    gf_advice("add --comment='#' if it is a comment, or --tsv if it is one field"),
		    "the first row starts with # and has no tab");
	if (dialect.delimiter == ',' && (has['\t'] || has[';']))
		return gf_fail_here(from,
		    gf_advice("say which it is with --csv or %s", has['\t'] ? "--tsv" : "-t ';'"),
		    "the file is named .csv, but its first row has a %s", has['\t'] ? "tab" : "semicolon");
	if (!gf_input_gives_columns(from->input) || has[dialect.delimiter])
		return 0;
	const char *likely = has['|'] || has[':'] ? gf_likely_delimiter(gf_peeked_text(from, row)) : NULL;

	if (dialect.delimiter == '\t' && likely && (has[' '] || has[','] || has[';']))
		return gf_fail_here(from,
		    gf_advice("say what separates its fields with -t '%s'%s%s, or use --tsv if it is one field",
		        likely, has[','] ? " or --csv" : "", has[';'] ? " or -t ';'" : ""),
		    "the first row has no tab");
	if (dialect.delimiter == '\t' && (has[' '] || has[','] || has[';']))
		return gf_fail_here(from,
		    gf_advice("say what separates its fields with --csv, -t ';' or -w (blanks), "
		              "or use --tsv if it is one field"),
		    "the first row has no tab");
	if (!likely)
		return 0;
	return gf_fail_here(from,
	    gf_advice("add -t '%s' if that separates its fields, or %s if it is one field", likely,
	        dialect.delimiter == ',' ? "--csv" : "--tsv"),
	    "the first row has %s, but no %s", likely, dialect.delimiter == ',' ? "comma" : "tab");
}

static int decide_by_data(const struct gf_heading *from, struct gf_schema *schema)
{
	struct gf_peeked row;
	int found = gf_peek_first_row(from, schema->dialect, false, &row);

	if (found <= 0)
		return found;
	if (schema->dialect.format == GF_DELIMITED && refuse_sep_line(from, &row))
		return -1;
	uint32_t size = gf_size_that_counts(from, schema->dialect, &row);

	if (size <= GF_LINE_END_WINDOW &&
	    gf_buffer_append(&schema->first_row, gf_stream_ahead(from->stream), size, from->err))
		return -1;
	schema->hides_fields = schema->dialect.format == GF_LINES &&
	    (row.outside_quotes[','] || row.outside_quotes['\t'] || row.outside_quotes[';'] ||
	        gf_looks_like_object(gf_peeked_text(from, &row)) ||
	        gf_looks_like_document(gf_peeked_text(from, &row)));
	schema->width = gf_count_fields(schema->dialect, gf_stream_ahead(from->stream), size);
	schema->line_end = row.line_end;
	return check_width(from, schema) ? -1 : check_presumption(from, &row, schema->dialect);
}

static struct gf_advice advise_on_header(const struct gf_input *input)
{
	if (input->by_name)
		return gf_advice("add -H if each file has a header, or --no-header if none has");
	return gf_advice(
	    "all inputs need the same columns in the same order, unless every column is given by name and "
	    "no whole row is used, as in gpartition --columns NAMES FILE...");
}

static int check_later_header(const struct gf_heading *from, const struct gf_schema *first)
{
	struct gf_schema later = {.dialect = first->dialect};
	struct gf_peeked row;
	int found = gf_pass_title(from, first->dialect, false)
	    ? -1
	    : gf_peek_first_row(from, first->dialect, false, &row);

	if (found <= 0)
		return found;
	int failed = take_header(from, &row, &later);

	if (!failed && !gf_same_columns(first, &later))
		failed = gf_fail_here(from, advise_on_header(from->input),
		    "the header is %s, but the earlier one is %s",
		    gf_excerpt(later.header.data, later.header.size).text,
		    gf_excerpt(first->header.data, first->header.size).text);
	if (failed)
		gf_blame_other_input(gf_line_ahead(from), from->err);
	gf_consume_top(from, row.size_with_end, row.lines);
	gf_schema_free(&later);
	return failed ? -1 : 0;
}

/* Returns 1 if the input starts with the very bytes of the first header, 0 or -1. */
static int repeats_header(const struct gf_heading *from, const struct gf_schema *first)
{
	size_t size = first->header.size - first->supplied;
	int found = gf_stream_starts_with(
	    from->stream, (const char *)first->header.data + first->supplied, size, from->err);

	if (found <= 0 || (found = gf_stream_peek(from->stream, size + 1, from->err)) <= 0)
		return found;
	return gf_stream_ahead(from->stream)[size] == '\r' ||
	    gf_stream_ahead(from->stream)[size] == from->head->terminator;
}

/* Where no option has said that there are headers, one that differs could be a row, and must show that it is
 * none. */
static int read_own_header(struct gf_heading from, const struct gf_opening *opening)
{
	const struct gf_schema *first = opening->schema;
	struct gf_schema *own = opening->own;
	struct gf_input input = *from.input;
	struct gf_heading trial = {
	    from.stream, &input, from.head, &(struct gf_error){0}, .follows_header = true};
	int is_same = repeats_header(&from, first);

	/* --jsonl or --access-log was meant for the other file of a join. */
	input.format = input.format >= GF_JSON ? GF_LINES : input.format;
	if (is_same || (!gf_input_has_header(&input) && gf_notice_header(&trial, opening->spelling) <= 0))
		return is_same < 0 ? -1 : check_later_header(&from, first);
	from.input = &input;
	own->dialect = gf_presumed_dialect(&from);
	if (decide_by_header(&from, own))
		return -1;
	if (gf_same_columns(first, own) && gf_same_splitting(first->dialect, own->dialect))
		gf_schema_free(own);
	return 0;
}

/* FILENAME, or the name of a folder, is a column of the header if the first row has it. Returns 1 if so, 0 or
 * -1. */
static int has_path_name(const struct gf_heading *from)
{
	const struct gf_input *input = from->input;
	struct gf_schema trial = {.dialect = gf_presumed_dialect(from)};
	struct gf_peeked row;
	uint32_t index;

	if (!(input->names_file || input->names_folder) || input->header_rule == GF_HEADER_ABSENT)
		return 0;
	int found = gf_peek_first_row(from, trial.dialect, false, &row);

	if (found <= 0)
		return found;
	found = (!gf_input_sets_dialect(input) && gf_guess_dialect(from, &row, &trial.dialect) < 0) ||
	        gf_take_names(from, &row, &trial)
	    ? -1
	    : 0;
	for (const struct gf_columns *const *list = input->in_use; !found && *list; list++)
		for (size_t i = 0; !found && i < (*list)->refs.count; i++)
			found = gf_is_name(&(*list)->refs.items[i]) &&
			    gf_find_name(&trial, gf_ref_name(*list, &(*list)->refs.items[i]), &index);
	gf_schema_free(&trial);
	return found;
}

/* An open range such as 2- is a name if the first row has it. Returns 1 if that row has one, 0 or -1. */
static int names_a_range(const struct gf_heading *from)
{
	int ranges = 0;
	struct gf_dialect dialect = gf_presumed_dialect(from);
	struct gf_peeked row;

	for (const struct gf_columns *const *list = from->input->in_use; *list; list++)
		ranges += (int)(*list)->open_ranges;
	int found = ranges ? gf_peek_first_row(from, dialect, false, &row) : 0;

	if (found <= 0)
		return found;
	if (!gf_input_sets_dialect(from->input) && gf_guess_dialect(from, &row, &dialect) < 0)
		return -1;
	int missing = gf_count_missing(from, dialect, &row);

	return missing < 0 ? -1 : missing < ranges;
}

static int refuse_names(const struct gf_heading *from)
{
	struct gf_input input = *from->input;

	input.optional = NULL;
	struct gf_text name = gf_missing_from(&input, &(struct gf_schema){0}).first;

	return gf_fail_usage(from->err,
	    "--no-header does not go with a column's name, such as %s; give its number",
	    gf_excerpt(name.bytes, name.size).text);
}

/* Returns 1 if the first row is a header, 0 if not, or -1. */
static int has_header(const struct gf_heading *from, const struct gf_spelling *spelling)
{
	if (from->input->no_header)
		return gf_input_has_header(from->input) ? refuse_names(from) : 0;
	int found = gf_input_has_header(from->input) ? 1 : names_a_range(from);

	found = found ? found : has_path_name(from);
	return found ? found : gf_notice_header(from, spelling);
}

/* Of a later input without a header, whose first row is not looked at otherwise. */
static int look_for_nul(const struct gf_heading *from)
{
	size_t size = 0;

	if (from->input->zero_terminated)
		return 0;
	if (gf_look_for(from, from->head->terminator, &size, GF_LINE_END_WINDOW) < 0)
		return -1;
	from->head->first_row_line = from->head->line;
	from->head->has_nul = memchr(gf_stream_ahead(from->stream), 0, size);
	return 0;
}

/* Sets the schema if the input is JSON or a log. Returns 1 if it is, 0 if not, or -1. */
static int decide_walked(const struct gf_heading *from, struct gf_schema *schema)
{
	const struct gf_input *input = from->input;
	struct gf_dialect dialect = {.format = GF_DELIMITED, .delimiter = '\t'};
	bool is_told = input->format >= GF_JSON;
	struct gf_peeked row;

	if (!is_told && !gf_may_be_json(from))
		return gf_may_be_document(from) ? gf_open_document(from, schema) : 0;
	int found = input->format == GF_LOG ? 0 : gf_open_document(from, schema);

	if (found)
		return found;
	found = gf_peek_first_row(from, dialect, false, &row);
	struct gf_text line = gf_line_ahead(from);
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
	    found ? gf_log_columns(gf_log_text_of(line.bytes), (struct gf_span){0, row.size}, NULL, 0) : 0;

	from->head->has_nul = false;
	return gf_schema_set_log(schema, (uint32_t)gf_max(fields, schema->width), from->err) ? -1 : 1;
}

static int decide_split(
    const struct gf_heading *from, const struct gf_spelling *spelling, struct gf_schema *schema)
{
	schema->dialect = gf_presumed_dialect(from);
	int headed = has_header(from, spelling);

	return headed < 0 ? -1 : headed ? decide_by_header(from, schema) : decide_by_data(from, schema);
}

static int decide_schema(struct gf_heading from, const struct gf_spelling *spelling, struct gf_schema *schema)
{
	struct gf_input untold = *from.input;
	int is_walked = decide_walked(&from, schema);

	/* --jsonl or --access-log was meant for the other file of a join. */
	if (is_walked == 0 && untold.format >= GF_JSON) {
		untold.format = GF_LINES;
		from.input = &untold;
		is_walked = decide_walked(&from, schema);
	}
	if (is_walked > 0 || (is_walked == 0 && decide_split(&from, spelling, schema) == 0))
		return 0;
	if (from.input->format < GF_JSON || gf_advise_on_document(gf_line_ahead(&from)))
		gf_blame_format(gf_line_ahead(&from), from.err);
	return -1;
}

static int read_head(const struct gf_opening *opening, struct gf_error *err)
{
	const struct gf_input *input = opening->input;
	struct gf_schema *schema = opening->schema;

	if (input->encoding && gf_transcode(opening->stream, input->encoding, err))
		return -1;
	const struct gf_heading from = {*opening->stream, input, opening->head, err,
	    input->keep_comments && !schema->width ? &schema->comments : NULL,
	    input->keeps_titles && !schema->width ? &schema->comments : NULL, false};

	if ((input->format == GF_LOG && gf_pass_log_hole(&from)) || gf_pass_top(&from))
		return -1;
	if (schema->width && gf_is_walked(schema->dialect))
		return schema->dialect.format == GF_JSON && gf_open_document(&from, schema) < 0 ? -1 : 0;
	if (schema->width && opening->own && gf_has_header_row(schema))
		return read_own_header(from, opening);
	if (schema->width)
		return gf_has_header_row(schema) ? check_later_header(&from, schema) : look_for_nul(&from);
	schema->line_end = opening->head->line_end;
	return decide_schema(from, opening->spelling, schema);
}

/* This explains whatever else has gone wrong with the first row, so it takes the place of that. */
static int doubt_nul(const struct gf_opening *opening, struct gf_error *err)
{
	const struct gf_stream *stream = *opening->stream;

	err->status = GF_OK;
	return gf_fail_advising(err,
	    gf_advice(
	        "add -z if rows end in NUL, -b if they are binary, --encoding=UTF-16LE or --encoding=UTF-16BE "
	        "for UTF-16, or --csv or --tsv if it is part of a field"),
	    "%s:%" PRIu64 ": the first row has a NUL byte", stream->name,
	    gf_max(opening->head->first_row_line, 1));
}

int gf_text_read_head(const struct gf_opening *opening, struct gf_error *err)
{
	const struct gf_input *input = opening->input;
	int failed = read_head(opening, err);
	/* --jsonl or --access-log may have been meant for the other file of a join. */
	bool is_presumed = gf_input_is_presumed(input) ||
	    (input->may_differ && input->format >= GF_JSON && !gf_is_walked(opening->schema->dialect));

	if (opening->head->has_nul && is_presumed && err->status != GF_BAD_USAGE)
		return doubt_nul(opening, err);
	return failed ? -1 : gf_tidy_text(opening, err);
}
