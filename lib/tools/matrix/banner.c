#include "tools/matrix/banner.h"

#include <inttypes.h>
#include <strings.h>

#include "tools/matrix/formats.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define KEYWORD "MatrixMarket"

enum { MOST_SPACE = 64 << 10 };

static const struct {
	const char *name;
	unsigned words;
} fields[] = {{"real", 1}, {"integer", 1}, {"complex", 2}, {"pattern", 0}, {"unsigned-integer", 1}};

static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian"};

struct top {
	struct gf_stream *stream;
	uint64_t most;
	struct gf_banner *banner;
	struct gf_error *err;
};

#define fail_here(top, format, ...)                                                                            \
	gf_fail((top)->err, "%s:%" PRIu64 ": " format, (top)->stream->name, (top)->banner->lines, ##__VA_ARGS__)

/* Sets the banner's `size` and `lines` to those of any byte-order mark and white space before it. */
static int pass_space(struct gf_stream *stream, struct gf_banner *banner, struct gf_error *err)
{
	int more = gf_stream_starts_with(stream, BYTE_ORDER_MARK, 3, err);

	banner->size = more > 0 ? 3 : 0;
	while (more >= 0 && banner->size < MOST_SPACE &&
	    (more = gf_stream_peek(stream, banner->size + 2, err)) > 0) {
		const uint8_t *at = gf_stream_ahead(stream) + banner->size;

		if (!*at || !strchr(" \t\r\n", *at))
			break;
		banner->lines += *at == '\n' || (*at == '\r' && at[1] != '\n');
		banner->size++;
	}
	return more < 0 ? -1 : 0;
}

/* Some writers leave one % out of the banner. */
int gf_is_market(struct gf_stream *stream, struct gf_error *err)
{
	struct gf_banner space = {0};
	int present = pass_space(stream, &space, err)
	    ? -1
	    : gf_stream_peek(stream, space.size + strlen("%%" KEYWORD), err);

	if (present <= 0)
		return present;
	const char *at = (const char *)gf_stream_ahead(stream) + space.size;

	return at[0] == '%' && strncasecmp(at + 1 + (at[1] == '%'), KEYWORD, strlen(KEYWORD)) == 0;
}

/* Looks at the next line, which the first line's `terminator` ends. Returns 1, 0 at the end, or -1. */
static int peek_line(const struct top *top, uint8_t *terminator, struct gf_text *line)
{
	size_t start = top->banner->size, at = start;
	int more;

	top->banner->lines++;
	for (; (more = gf_stream_peek(top->stream, at + 2, top->err)) >= 0 &&
	     at < gf_stream_ahead_size(top->stream);
	     at++) {
		const uint8_t *byte = gf_stream_ahead(top->stream) + at;

		if (at > top->most)
			return fail_here(top,
			    "more than %" PRIu64 " bytes come before the entries; raise --max-record",
			    top->most);
		if (!*terminator && (*byte == '\n' || (*byte == '\r' && (!more || byte[1] != '\n'))))
			*terminator = *byte;
		if (*terminator && *byte == *terminator)
			break;
	}
	*line = (struct gf_text){gf_stream_ahead(top->stream) + start, at - start};
	top->banner->size = at + (at < gf_stream_ahead_size(top->stream));
	return more < 0 ? -1 : top->banner->size > start;
}

static bool is(struct gf_text word, const char *keyword)
{
	return gf_is_word(word.bytes, word.bytes + word.size, keyword);
}

static int fail_word(const struct top *top, struct gf_text word, const char *expected)
{
	return fail_here(
	    top, "the banner has %s in place of %s", gf_excerpt(word.bytes, word.size).text, expected);
}

static int parse_field(const struct top *top, struct gf_text word)
{
	for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
		top->banner->field = fields[i].name;
		top->banner->value_words = fields[i].words;
		if (is(word, fields[i].name) || is(word, "double"))
			return 0;
	}
	return fail_word(top, word, "real, integer, complex or pattern");
}

static int parse_symmetry(const struct top *top, struct gf_text word)
{
	for (unsigned i = GF_GENERAL; i <= GF_HERMITIAN; i++) {
		top->banner->symmetry = i;
		if (is(word, symmetries[i]))
			return 0;
	}
	return fail_word(top, word, "general, symmetric, skew-symmetric or hermitian");
}

static int parse_banner(const struct top *top, struct gf_text line)
{
	struct gf_banner *banner = top->banner;

	gf_take_word(&line);
	struct gf_text object = gf_take_word(&line), layout = gf_take_word(&line);

	banner->is_array = is(layout, "array");
	if (!is(object, "matrix"))
		return fail_word(top, object, "matrix");
	if (!banner->is_array && !is(layout, "coordinate"))
		return fail_word(top, layout, "coordinate or array");
	if (parse_field(top, gf_take_word(&line)) || parse_symmetry(top, gf_take_word(&line)))
		return -1;
	if (banner->value_words == 0 && (banner->is_array || banner->symmetry == GF_SKEW))
		return fail_here(top, "a pattern has no values, so it cannot be an array or skew-symmetric");
	return 0;
}

static int parse_sizes(const struct top *top, struct gf_text line)
{
	struct gf_banner *banner = top->banner;
	struct gf_text rest = line;
	int64_t values;

	if (!gf_parse_count(gf_take_word(&rest), &banner->rows) ||
	    !gf_parse_count(gf_take_word(&rest), &banner->columns) ||
	    (!banner->is_array && !gf_parse_count(gf_take_word(&rest), &banner->stored)) ||
	    gf_take_word(&rest).size)
		return fail_here(top, "%s is no size line; write ROWS COLUMNS%s, each of at most %d digits",
		    gf_line_excerpt(line).text, banner->is_array ? "" : " ENTRIES", GF_COUNT_DIGITS);
	if (banner->symmetry != GF_GENERAL && banner->rows != banner->columns)
		return fail_here(
		    top, "a %s matrix must be square; correct the size line", symmetries[banner->symmetry]);
	if (!banner->is_array)
		return 0;
	if (__builtin_mul_overflow(banner->rows, banner->columns, &values))
		return fail_here(top, "the size line declares more values than a file can hold; correct it");
	banner->stored = (uint64_t)values;
	if (banner->symmetry != GF_GENERAL)
		banner->stored =
		    (banner->stored - banner->rows) / 2 + (banner->symmetry == GF_SKEW ? 0 : banner->rows);
	return 0;
}

int gf_banner_read(struct gf_stream *stream, uint64_t most, struct gf_banner *banner, struct gf_error *err)
{
	const struct top top = {stream, most, banner, err};
	uint8_t terminator = 0;
	struct gf_text line;
	int found;

	*banner = (struct gf_banner){0};
	if (pass_space(stream, banner, err) || peek_line(&top, &terminator, &line) < 0 ||
	    parse_banner(&top, line))
		return -1;
	while ((found = peek_line(&top, &terminator, &line)) > 0) {
		struct gf_text rest = line, first = gf_take_word(&rest);

		if (first.size && *first.bytes != '%')
			return parse_sizes(&top, line);
	}
	return found < 0 ? -1 : fail_here(&top, "the file ends before its size line; check that it is whole");
}

int gf_banner_write(const struct gf_banner *banner, struct gf_buffer *out, struct gf_error *err)
{
	if (gf_buffer_printf(out, err, "%%%%" KEYWORD " matrix %s %s general\n%" PRIu64 " %" PRIu64,
	        banner->is_array ? "array" : "coordinate", banner->field, banner->rows, banner->columns))
		return -1;
	return banner->is_array ? gf_buffer_printf(out, err, "\n")
	                        : gf_buffer_printf(out, err, " %" PRIu64 "\n", banner->stored);
}
