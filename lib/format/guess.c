#include "format/guess.h"

static struct gf_dialect dialect_of(const struct gf_input *input, enum gf_format_id format, uint64_t delimiter)
{
	bool quotes = input->quoting ? input->quoting == GF_QUOTING_ON : delimiter != '\t';

	if (format != GF_DELIMITED)
		return (struct gf_dialect){.format = (uint8_t)format,
		    .delimiter = format == GF_WORDS ? ' ' : '\t',
		    .zero_terminated = input->zero_terminated};
	return (struct gf_dialect){GF_DELIMITED, (uint8_t)delimiter, quotes, input->zero_terminated,
	    input->backslash, input->skips_spaces, .delimiter_rest = delimiter >> 8};
}

struct gf_dialect gf_presumed_dialect(const struct gf_heading *from)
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

struct gf_dialect gf_sniffing_dialect(const struct gf_heading *from, bool *undecided)
{
	struct gf_dialect dialect = gf_presumed_dialect(from);

	*undecided = from->input->format == GF_LINES;
	dialect.quotes |= *undecided && from->input->quoting != GF_QUOTING_OFF;
	return dialect;
}

static bool implies_text(const struct gf_input *input)
{
	return gf_input_sets_dialect(input) || input->header || input->quoting || input->backslash ||
	    input->skips_spaces;
}

bool gf_may_be_json(const struct gf_heading *from)
{
	const struct gf_input *input = from->input;
	struct gf_text line = gf_line_ahead(from);
	bool has_file_name = input->names_file && line.size &&
	    memmem(line.bytes, line.size, "\"" GF_FILE_NAME "\"", strlen(GF_FILE_NAME) + 2);
	bool wants_members = gf_input_gives_columns(input)
	    ? gf_input_has_header(input)
	    : input->shows_members || input->folder_names || has_file_name;

	return !implies_text(input) && !gf_has_table_name(from) && wants_members;
}

bool gf_may_be_document(const struct gf_heading *from)
{
	return (from->input->counts_rows || from->input->names_file) && !implies_text(from->input) &&
	    !gf_input_gives_columns(from->input) && gf_name_has_suffix(from->stream->name, ".json");
}

uint32_t gf_size_that_counts(
    const struct gf_heading *from, struct gf_dialect dialect, const struct gf_peeked *row)
{
	if (!from->input->trailing_delimiter || dialect.format != GF_DELIMITED)
		return row->size;
	return gf_size_before_trailing(dialect, gf_peeked_text(from, row).bytes, row->size, 0);
}

int gf_take_names(const struct gf_heading *from, const struct gf_peeked *row, struct gf_schema *schema)
{
	return (from->input->row_names ? gf_schema_set_short_header : gf_schema_set_header)(schema,
	    gf_peeked_text(from, row).bytes, gf_size_that_counts(from, schema->dialect, row), from->err);
}

struct gf_missing gf_missing_from(const struct gf_input *input, const struct gf_schema *header)
{
	struct gf_missing missing = {0};
	uint32_t index;

	for (const struct gf_columns *const *list = input->in_use; *list; list++) {
		for (size_t i = 0; i < (*list)->refs.count; i++) {
			const struct gf_column_ref *ref = &(*list)->refs.items[i];

			if (gf_input_is_path_name(input, gf_ref_name(*list, ref)) ||
			    gf_input_is_optional(input, gf_ref_name(*list, ref)))
				continue;
			if ((gf_is_name(ref) || (ref->open_from && !gf_input_has_header(input))) &&
			    !gf_find_name(header, gf_ref_name(*list, ref), &index) && missing.count++ == 0)
				missing.first = gf_ref_name(*list, ref);
		}
	}
	return missing;
}

int gf_count_missing(const struct gf_heading *from, struct gf_dialect dialect, const struct gf_peeked *row)
{
	struct gf_schema trial = {.dialect = dialect};
	int missing = gf_take_names(from, row, &trial) ? -1 : (int)gf_missing_from(from->input, &trial).count;

	gf_schema_free(&trial);
	return missing;
}

/* A delimiter at the very end may have lost its space, as editors trim lines. */
static bool has_space_after_delimiters(struct gf_dialect dialect, struct gf_text header)
{
	struct gf_fields walk = gf_fields_of(header.bytes, (struct gf_span){0, (uint32_t)header.size});
	struct gf_span field;
	bool found = false;

	dialect.skips_spaces = true;
	while (gf_next_field(dialect, &walk, &field) && walk.at < walk.end) {
		if (header.bytes[walk.at] != ' ')
			return false;
		found = true;
	}
	return found;
}

/* An empty field is no name. */
static bool has_quoted_names(struct gf_dialect dialect, struct gf_text header)
{
	struct gf_fields walk = gf_fields_of(header.bytes, (struct gf_span){0, (uint32_t)header.size});
	bool found = false;

	dialect.quotes = true;
	for (struct gf_span field; gf_next_field(dialect, &walk, &field); found |= field.size > 0)
		if (field.size && !gf_has_outer_quotes(header.bytes, field))
			return false;
	return found && !walk.malformed;
}

/* The tiles of a matrix are cut from its lines as they are. */
static struct gf_dialect dialect_with(
    const struct gf_heading *from, const struct gf_peeked *row, uint8_t delimiter)
{
	struct gf_dialect dialect = dialect_of(from->input, GF_DELIMITED, delimiter);
	struct gf_text header = gf_peeked_text(from, row);

	if (from->input->is_matrix)
		return dialect;
	dialect.skips_spaces |= has_space_after_delimiters(dialect, header);
	if (delimiter == '\t' && !from->input->quoting)
		dialect.quotes = has_quoted_names(dialect, header);
	return dialect;
}

int gf_guess_dialect(const struct gf_heading *from, const struct gf_peeked *row, struct gf_dialect *dialect)
{
	int present = 0, fitting = 0, fewest = 0;

	*dialect =
	    dialect_with(from, row, row->outside_quotes['\t'] ? '\t' : gf_presumed_dialect(from).delimiter);
	for (const char *delimiter = &GF_HEADER_DELIMITERS[1]; *delimiter && !row->outside_quotes['\t'];
	     delimiter++) {
		if (!row->outside_quotes[(uint8_t)*delimiter])
			continue;
		struct gf_dialect candidate = dialect_with(from, row, (uint8_t)*delimiter);
		int missing = gf_count_missing(from, candidate, row);

		if (missing < 0)
			return -1;
		if (!present++ || missing < fewest) {
			*dialect = candidate;
			fewest = missing;
		}
		fitting += !missing;
	}
	return present < 2 || fitting == 1;
}
