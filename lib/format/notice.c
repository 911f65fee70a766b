#include "format/notice.h"

#include <fnmatch.h>
#include <sys/stat.h>

#include "format/guess.h"
#include "format/listing.h"
#include "row/parse.h"
#include "schema/plan.h"

enum { ROWS_COMPARED = 20 };

/* In this order, the greatest over a column's fields tells what it holds. */
enum content { ONLY_NULLS, VALUES, TEXT };

struct evidence {
	struct gf_schema first; /* the first row, as a header */
	struct gf_plan plan;
	uint8_t *below;   /* the content of each column, or TEXT if its first field is not */
	bool has_folders; /* which have taken columns out of the rows */
	bool could_be_names, has_rows;
};

static enum content content_of(const struct gf_plan *plan, const uint8_t *row, struct gf_span field)
{
	static const uint8_t types[] = {GF_NUM, GF_TIME, GF_DMY, GF_MDY};
	struct gf_value value;

	for (size_t i = 0; i < sizeof types; i++)
		if (gf_parse_field(plan, &(struct gf_column){.type = types[i]}, row, field, &value))
			return value.kind == GF_IS_NULL ? ONLY_NULLS : VALUES;
	return TEXT;
}

static int compare_names(const void *left, const void *right, void *names)
{
	const struct gf_span *a = left, *b = right;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp((uint8_t *)names + a->start, (uint8_t *)names + b->start, a->size);
}

/* Leaves the names, none of which may be empty, in another order. */
static bool are_all_different(struct gf_schema *schema)
{
	struct gf_span *names = schema->name_spans.items;

	qsort_r(names, schema->width, sizeof *names, compare_names, schema->names.data);
	for (uint32_t i = 1; i < schema->width; i++)
		if (compare_names(&names[i - 1], &names[i], schema->names.data) == 0)
			return false;
	return true;
}

static void weigh_first_row(struct evidence *seen)
{
	const struct gf_buffer *row = &seen->first.header;
	struct gf_fields walk = gf_fields_of(row->data, (struct gf_span){0, (uint32_t)row->size});
	struct gf_span field;
	uint32_t texts = 0;

	for (uint32_t i = 0; i < seen->first.width && gf_next_field(seen->plan.dialect, &walk, &field); i++) {
		bool is_text = !walk.malformed && content_of(&seen->plan, row->data, field) == TEXT;

		seen->below[i] = is_text ? ONLY_NULLS : TEXT;
		texts += is_text;
	}
	seen->could_be_names =
	    texts + seen->has_folders >= 2 && texts == seen->first.width && are_all_different(&seen->first);
}

/* A repeat of the first row tells nothing, since it is left out if that is a header. */
static void weigh_row(struct evidence *seen, struct gf_text row)
{
	struct gf_span whole = {0, (uint32_t)row.size}, field;
	struct gf_fields walk = gf_fields_of(row.bytes, whole);

	seen->has_rows = true;
	if (gf_repeats_header(&seen->plan, row.bytes, whole))
		return;
	for (uint32_t i = 0; i < seen->first.width && gf_next_field(seen->plan.dialect, &walk, &field); i++)
		if (seen->below[i] != TEXT)
			seen->below[i] = (uint8_t)gf_max(
			    seen->below[i], walk.malformed ? TEXT : content_of(&seen->plan, row.bytes, field));
}

static int gather(const struct gf_heading *from, const struct gf_spelling *spelling, struct gf_peeked row,
    struct evidence *seen)
{
	if (gf_take_names(from, &row, &seen->first) ||
	    !(seen->below = gf_alloc(seen->first.width + 1, 1, from->err)))
		return -1;
	gf_plan_start(&seen->plan, from->input, &seen->first, spelling);
	weigh_first_row(seen);
	for (int rows = 0, more; rows < ROWS_COMPARED && row.start < GF_LONGEST_LOOK; rows++) {
		if ((more = gf_look_below(from, seen->first.dialect, &row)) <= 0)
			return more;
		weigh_row(seen, gf_peeked_text(from, &row));
	}
	return 0;
}

/* What cannot be read shows nothing here, and fails the run in its turn. */
static bool starts_with_row(const struct gf_input *input, size_t i, const struct gf_buffer *row)
{
	struct gf_error ignored = {0};
	struct stat status;

	if (strcmp(input->paths[i], "-") == 0 || stat(input->paths[i], &status) || !S_ISREG(status.st_mode))
		return false;
	struct gf_stream *stream = gf_stream_open(&(struct gf_file_source){.path = input->paths[i]}, &ignored);
	struct gf_input own = gf_input_at(input, i);
	struct gf_head head = {.line = 1};
	struct gf_peeked first;
	bool is_open = stream && !gf_decompress(&stream, &ignored) &&
	    !(input->encoding && gf_transcode(&stream, input->encoding, &ignored));
	const struct gf_heading from = {stream, &own, &head, .err = &ignored};
	bool is_same = is_open && !gf_pass_top(&from) &&
	    gf_peek_first_row(&from, gf_presumed_dialect(&from), false, &first) > 0 &&
	    gf_same_text(gf_peeked_text(&from, &first), (struct gf_text){row->data, row->size});

	gf_stream_close(stream);
	return is_same;
}

static bool is_named_by_spark(const char *path)
{
	return fnmatch("*/part-[0-9][0-9][0-9][0-9][0-9]*", path, 0) == 0;
}

static bool is_empty_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0;
}

/*
 * The name of a folder's column implies a header as any other does, but the row cannot confirm it. So the last
 * file must repeat the row. A lone file is trusted unless it is Spark's, which writes no header by default.
 */
static bool is_implied_by_folder(const struct gf_heading *from, const struct evidence *seen)
{
	const char *const *paths = from->input->paths;
	size_t last = from->input->path_count - 1;

	while (last && is_empty_file(paths[last]))
		last--;
	return strcmp(paths[last], from->stream->name) == 0
	    ? !is_named_by_spark(paths[last])
	    : starts_with_row(from->input, last, &seen->first.header);
}

static int decide(const struct gf_heading *from, const struct evidence *seen, bool is_csv)
{
	bool shows_header = memchr(seen->below, VALUES, seen->first.width);

	if (seen->could_be_names &&
	    (shows_header ||
	        (!from->follows_header &&
	            (from->input->names_folder ? is_implied_by_folder(from, seen) : !seen->has_rows))))
		return 1;
	if (!shows_header && !(seen->could_be_names && (is_csv || seen->has_folders)))
		return 0;
	/* Without a header, nothing but an option can overrule the file's name. */
	uint8_t delimiter = seen->first.dialect.delimiter;
	struct gf_advice option = delimiter == gf_presumed_dialect(from).delimiter ? (struct gf_advice){0}
	    : delimiter == '\t'                                                    ? gf_advice(" --tsv")
	                        : gf_advice(" -t '%c'", delimiter);

	return gf_fail_here(from,
	    gf_advice("add -H if it names the columns, or --no-header%s if it is data", option.text),
	    "the first row, %s, may or may not be a header",
	    gf_excerpt(seen->first.header.data, seen->first.header.size).text);
}

/* Only a *.csv is looked at for another delimiter, since spreadsheets give that name to any. */
static int peek_first_row(
    const struct gf_heading *from, bool is_csv, struct gf_dialect *dialect, struct gf_peeked *row)
{
	bool undecided;
	struct gf_dialect presumed = gf_presumed_dialect(from),
	                  sniffing = gf_sniffing_dialect(from, &undecided);
	int found = gf_peek_first_row(from, presumed, false, row);

	*dialect = presumed;
	if (found <= 0 || !undecided)
		return found;
	uint64_t limit = row->size + (uint64_t)GF_LINE_END_WINDOW;

	if (gf_look_at_row(from, sniffing, true, limit, row) < 0 || gf_guess_dialect(from, row, dialect) < 0)
		return -1;
	if (!is_csv && dialect->delimiter != presumed.delimiter)
		*dialect = presumed;
	return gf_look_at_row(from, *dialect, false, limit, row);
}

int gf_notice_header(const struct gf_heading *from, const struct gf_spelling *spelling)
{
	enum gf_header_rule rule = from->input->header_rule;
	bool is_csv = gf_name_has_suffix(from->stream->name, ".csv");
	struct evidence seen = {.has_folders = from->input->folder_names};
	struct gf_peeked row;

	if (!gf_has_table_name(from) || from->input->no_header || from->input->is_matrix)
		return 0;
	if (rule != GF_HEADER_NOTICED)
		return rule == GF_HEADER_PRESENT;
	int found = peek_first_row(from, is_csv, &seen.first.dialect, &row);

	if (found > 0)
		found = gather(from, spelling, row, &seen) ? -1 : decide(from, &seen, is_csv);
	gf_schema_free(&seen.first);
	free(seen.below);
	return found;
}
