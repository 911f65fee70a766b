#include "advice/dialect.h"

#include <stdio.h>

#include "advice/row.h"
#include "base/delimiters.h"
#include "row/address.h"

/* A row with more words than this for each field is more likely prose, or a log. */
enum { WORDS_IN_FIELD = 4 };

#define IF_ESCAPED "add --backslash if a backslash makes the next byte ordinary, as in a database's dump"

struct advice {
	char text[128];
};

static bool has(struct gf_text text, const char *part)
{
	return text.size && memmem(text.bytes, text.size, part, strlen(part));
}

static bool ends_in_backslash(struct gf_text row)
{
	size_t count = 0;

	while (count < row.size && row.bytes[row.size - 1 - count] == '\\')
		count++;
	return count % 2;
}

/* The row's width, or 0 if its quotes are malformed. */
static uint32_t width_in(struct gf_dialect dialect, struct gf_text row)
{
	struct gf_fields walk = gf_fields_of(row.bytes, (struct gf_span){0, (uint32_t)row.size});
	struct gf_span field;
	uint32_t width = 0;

	while (gf_next_field(dialect, &walk, &field))
		width++;
	return walk.malformed ? 0 : width;
}

static struct gf_text first_row_of(const struct gf_schema *schema)
{
	const struct gf_buffer *first = gf_first_row(schema);

	return (struct gf_text){first->data, first->size};
}

/* Whether the row is good in this dialect. The first row may be the one that was misread. */
static bool fits(const struct gf_schema *schema, struct gf_dialect dialect, struct gf_text row)
{
	struct gf_text first = first_row_of(schema);
	uint32_t width = width_in(dialect, row), wanted = first.size ? width_in(dialect, first) : schema->width;

	return width && (schema->width == 0 || width == wanted);
}

/* A quoted line end may have cut the row short, or hidden quotes may have made it swallow the next. */
static bool may_fit(const struct gf_schema *schema, struct gf_dialect dialect, struct gf_text row)
{
	const uint8_t *line_end = row.size ? memchr(row.bytes, '\n', row.size) : NULL;
	unsigned state = GF_FIELD_START;

	if (line_end && line_end > row.bytes &&
	    fits(schema, dialect,
	        (struct gf_text){row.bytes, (size_t)(line_end - row.bytes) - (line_end[-1] == '\r')}))
		return true;
	for (size_t i = 0; i < row.size; i++)
		state = gf_text_step(dialect, '\n', state, row.bytes[i]);
	return fits(schema, dialect, row) || (!line_end && gf_is_in_quotes(state));
}

static bool advise(const struct gf_schema *schema, struct gf_text row, bool is_continued, struct advice *advice)
{
	struct gf_dialect dialect = schema->dialect, quoted = dialect, spaced = dialect, escaped = dialect,
	                  doubled = dialect;
	struct gf_text first = first_row_of(schema);

	quoted.quotes = spaced.skips_spaces = spaced.quotes = escaped.backslash = true;
	doubled.delimiter_rest = dialect.delimiter;
	if (!dialect.backslash && (has(row, "\\") || has(first, "\\")) && may_fit(schema, escaped, row))
		return snprintf(advice->text, sizeof advice->text, IF_ESCAPED);
	/* Without quoting, --quotes alone may be what is missing. */
	bool fits_spaced = (has(row, " \"") || has(first, " \"")) && may_fit(schema, spaced, row) &&
	    (dialect.quotes || !may_fit(schema, quoted, row));
	/* The line before may have been taken for a whole row. */
	bool closes_quote = dialect.quotes && gf_count_byte(row, '"') % 2 &&
	    has(first, (char[]){(char)dialect.delimiter, ' ', 0});

	if (!dialect.skips_spaces && (fits_spaced || closes_quote))
		return snprintf(advice->text, sizeof advice->text, "add %s if spaces come before the quotes",
		    gf_space_options(dialect));
	if (!dialect.delimiter_rest && strchr("|:", dialect.delimiter) &&
	    gf_is_always_doubled(first, dialect.delimiter) && fits(schema, doubled, row))
		return snprintf(advice->text, sizeof advice->text, "use -t '%c%c' if that is the delimiter",
		    dialect.delimiter, dialect.delimiter);
	if (!dialect.backslash && (is_continued || ends_in_backslash(row) || ends_in_backslash(first)))
		return snprintf(advice->text, sizeof advice->text, IF_ESCAPED);
	return false;
}

void gf_blame_dialect(
    const struct gf_schema *schema, struct gf_text row, bool is_continued, struct gf_error *err)
{
	uint32_t width = width_in(schema->dialect, row);
	struct advice advice;

	if (schema->dialect.format != GF_DELIMITED || !advise(schema, row, is_continued, &advice))
		return;
	if (width == 0)
		gf_fail(err, "text follows a closing quote; %s", advice.text);
	else
		gf_fail(err, "the row has %u field%s, and the first has %u; %s" GF_OR_SKIP, width,
		    width == 1 ? "" : "s", schema->width, advice.text);
}

int gf_fail_open_row(struct gf_dialect dialect, struct gf_text row, unsigned state, struct gf_error *err)
{
	struct advice advice = {"close it, or use --no-quotes if quotes are ordinary text"}, other;

	if (!gf_is_in_quotes(state))
		return gf_fail(err,
		    "the input ends in a backslash; check that it is whole, or drop --backslash if backslashes are ordinary text");
	if (advise(&(struct gf_schema){.dialect = dialect}, row, false, &other))
		advice = other;
	return gf_fail(err, "a quote opens in this row and never closes; %s", advice.text);
}

/* The pairs of colons in a word that is no IP address. */
static size_t count_double_colons(const uint8_t *at, const uint8_t *end)
{
	struct gf_value address;
	size_t count = 0;

	if (gf_parse_address(at, end, &address))
		return 0;
	for (; (at = memmem(at, (size_t)(end - at), "::", 2)); at += 2)
		count++;
	return count;
}

const char *gf_likely_delimiter(struct gf_text row)
{
	struct gf_fields walk = gf_fields_of(row.bytes, (struct gf_span){0, (uint32_t)row.size});
	size_t bars = 0, colons = 0, words = 0;
	bool in_first_word = false;

	for (struct gf_span word; gf_next_word(&walk, &word); words++) {
		bars += gf_count_byte((struct gf_text){row.bytes + word.start, word.size}, '|');
		colons += count_double_colons(row.bytes + word.start, row.bytes + word.start + word.size);
		in_first_word |= words == 0 && bars + colons;
	}
	if (bars + colons == 0 || (!in_first_word && words > WORDS_IN_FIELD * (gf_max(bars, colons) + 1)))
		return NULL;
	if (colons && colons >= bars / 2)
		return "::";
	return gf_is_always_doubled(row, '|') ? "||" : "|";
}

bool gf_is_always_doubled(struct gf_text text, uint8_t byte)
{
	bool found = false;

	for (size_t i = 0; i < text.size; i++) {
		if (text.bytes[i] != byte)
			continue;
		if (++i == text.size || text.bytes[i] != byte)
			return false;
		found = true;
	}
	return found;
}
