/* The top of a text input: its byte-order mark, its line ends, its dialect and its header. */
#ifndef GF_FORMAT_HEAD_H
#define GF_FORMAT_HEAD_H

#include "file/stream.h"
#include "schema/input.h"

struct gf_head {
	uint8_t terminator;
	enum gf_line_end line_end;   /* for a last row that has none */
	uint64_t first_row_line;     /* of the header, if there is one */
	uint64_t line;               /* of the next byte in the stream */
	uint64_t blank_lines, bytes; /* that were consumed */
};

/*
 * Consumes all that comes before the first row of data. If the schema has no width yet and this input has a
 * row, it decides the schema; otherwise its header must agree with it.
 */
GF_MUST_USE int gf_read_head(
    struct gf_stream *, const struct gf_input *, struct gf_schema *, struct gf_head *, struct gf_error *err);

/* Whether the first row of each input names the columns. */
bool gf_input_has_header(const struct gf_input *);
enum gf_blank_rule gf_blank_rule_for(const struct gf_input *, const struct gf_schema *);

/* What is wrong with a row that cannot be cut out of the input. */
#define GF_OPEN_QUOTE                                                                                          \
	"a quote opens in this row and never closes; close it, or use --no-quotes if quotes are ordinary text"
#define GF_LONG_ROW "the row is longer than %" PRIu64 " bytes; raise --max-record (to 1G at most)%s"
#define GF_LONG_ROW_IN_QUOTES ", or look for a quote that never closes"
#define GF_STRAY_TEXT                                                                                          \
	"text follows a closing quote; double the quotes inside a quoted field, or use --no-quotes"

#endif
