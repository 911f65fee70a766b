#include "tools/matrix/mtd.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "codec/codec.h"
#include "format/text.h"
#include "tools/matrix/text.h"

enum { LONGEST_FILE = 1 << 20 };

/* SystemDS refuses keys that it does not know, so what only --merge needs goes in the description. */
#define ODD_QUOTING "quoting is not the delimiter's usual"
#define CR_ENDS_LINES "CR ends the lines"

static bool usually_quotes(struct gf_dialect dialect)
{
	return gf_packed_delimiter(dialect) != '\t';
}

static int write_dialect(const struct gf_mtd *mtd, struct gf_buffer *out, struct gf_error *err)
{
	bool odd = mtd->dialect.quotes != usually_quotes(mtd->dialect);
	char separator[6 * GF_LONGEST_DELIMITER + 1] = "", *end = separator;

	for (uint64_t packed = gf_packed_delimiter(mtd->dialect); packed; packed >>= 8) {
		uint8_t byte = (uint8_t)packed;
		/* One byte past ASCII is not UTF-8, and several are taken to be. */
		bool plain =
		    byte >= ' ' && byte != '"' && byte != '\\' && (byte < 127 || mtd->dialect.delimiter_rest);

		end += byte == '\t' ? sprintf(end, "\\t") : sprintf(end, plain ? "%c" : "\\u%04x", byte);
	}
	if (gf_buffer_printf(out, err, "\"format\":\"csv\",\"header\":%s,\"sep\":\"%s\"",
	        mtd->header ? "true" : "false", separator))
		return -1;
	if (!odd && !mtd->cr_ends_lines)
		return 0;
	return gf_buffer_printf(out, err, ",\"description\":\"%s%s%s\"", odd ? ODD_QUOTING : "",
	    odd && mtd->cr_ends_lines ? "; " : "", mtd->cr_ends_lines ? CR_ENDS_LINES : "");
}

int gf_mtd_write(const struct gf_mtd *mtd, struct gf_buffer *out, struct gf_error *err)
{
	if (gf_buffer_printf(out, err,
	        "{\"data_type\":\"matrix\",\"value_type\":\"double\",\"rows\":%" PRIu64 ",\"cols\":%" PRIu64
	        ",",
	        mtd->rows, mtd->columns) ||
	    (mtd->cells ? gf_buffer_printf(out, err, "\"nnz\":%" PRIu64 ",\"format\":\"text\"", mtd->nonzeros)
	                : write_dialect(mtd, out, err)))
		return -1;
	return gf_buffer_printf(out, err, "}\n");
}

/* Cuts off a string with its quotes, a mark, or a bare word, which may be a name too. It is empty at the end.
 */
static struct gf_text take_token(struct gf_text *json)
{
	const uint8_t *data = json->bytes;
	uint32_t start = 0, end = (uint32_t)json->size;

	while (start < end && (data[start] <= ' ' || data[start] >= 128))
		start++;
	uint32_t at = start + (start < end);

	if (start < end && data[start] == '"')
		at = (uint32_t)gf_min(gf_json_closing_quote(data, start, end, &(bool){false}) + 1, end);
	else if (start < end && !strchr("{}[]:,", data[start]))
		while (at < end && data[at] > ' ' && !strchr("{}[]:,\"", data[at]))
			at++;
	*json = (struct gf_text){data + at, end - at};
	return (struct gf_text){data + start, at - start};
}

static struct gf_text unquoted(struct gf_text token)
{
	return token.size > 1 && *token.bytes == '"' ? (struct gf_text){token.bytes + 1, token.size - 2}
	                                             : token;
}

static bool is(struct gf_text text, const char *word)
{
	return gf_is_word(text.bytes, text.bytes + text.size, word);
}

static void set_delimiter(struct gf_dialect *dialect, struct gf_text string)
{
	const uint8_t *at = string.bytes, *end = at + string.size;
	uint64_t packed = 0;

	for (unsigned size = 0; at < end && size < GF_LONGEST_DELIMITER; size++) {
		uint8_t byte = *at++;
		char digits[5] = "";

		if (byte == '\\' && end - at >= 5 && *at == 'u') {
			byte = (uint8_t)strtoul(memcpy(digits, at + 1, 4), NULL, 16);
			at += 5;
		} else if (byte == '\\' && at < end) {
			byte = *at == 't' ? '\t' : *at;
			at++;
		}
		if (byte == 0)
			break;
		packed |= (uint64_t)byte << size * 8;
	}
	dialect->delimiter = packed ? (uint8_t)packed : ',';
	dialect->delimiter_rest = packed >> 8;
}

/* Until the end of the file, `dialect.quotes` says whether the quoting is odd. */
static void note_value(struct gf_mtd *mtd, struct gf_text key, struct gf_text value)
{
	uint64_t *count = is(key, "rows") ? &mtd->rows
	    : is(key, "cols")             ? &mtd->columns
	    : is(key, "nnz")              ? &mtd->nonzeros
	                                  : NULL;

	if (count && !gf_parse_count(value, count))
		*count = GF_MTD_UNKNOWN;
	if (is(key, "format"))
		mtd->cells = is(value, "text");
	if (is(key, "header"))
		mtd->header = is(value, "true");
	if (is(key, "sep"))
		set_delimiter(&mtd->dialect, value);
	if (is(key, "description")) {
		mtd->dialect.quotes = memmem(value.bytes, value.size, ODD_QUOTING, strlen(ODD_QUOTING));
		mtd->cr_ends_lines = memmem(value.bytes, value.size, CR_ENDS_LINES, strlen(CR_ENDS_LINES));
	}
}

/* Takes the outer object's plain values, and passes over everything else. */
static bool parse_object(struct gf_text json, struct gf_mtd *mtd)
{
	struct gf_text token = take_token(&json), key = token;
	bool after_colon = false;

	if (!is(token, "{"))
		return false;
	for (size_t depth = 1; depth && (token = take_token(&json)).size; after_colon = is(token, ":")) {
		if (depth == 1 && after_colon)
			note_value(mtd, unquoted(key), unquoted(token));
		key = is(token, ":") ? key : token;
		depth += is(token, "{") || is(token, "[");
		depth -= is(token, "}") || is(token, "]");
	}
	mtd->dialect.quotes ^= usually_quotes(mtd->dialect);
	return token.size > 0;
}

/* A file that was compressed later still has its .mtd under the old name. */
bool gf_mtd_find(const char *input, char *path, size_t size)
{
	const struct gf_codec *codec = gf_codec_for_name(input);

	snprintf(path, size, "%s.mtd", input);
	if (access(path, F_OK) && codec)
		snprintf(path, size, "%.*s.mtd", (int)(strlen(input) - strlen(codec->suffix)), input);
	return strcmp(input, "-") != 0 && access(path, F_OK) == 0;
}

int gf_mtd_read(const char *path, struct gf_mtd *mtd, struct gf_error *err)
{
	struct gf_stream *stream = gf_stream_open(&(struct gf_file_source){.path = path}, err);
	int result = stream ? gf_stream_peek(stream, LONGEST_FILE, err) : -1;

	*mtd = (struct gf_mtd){GF_MTD_UNKNOWN, GF_MTD_UNKNOWN, GF_MTD_UNKNOWN, .cells = true,
	    .dialect = gf_as_delimited((struct gf_dialect){.delimiter = ','})};
	if (result > 0 ||
	    (result == 0 &&
	        !parse_object((struct gf_text){gf_stream_ahead(stream), gf_stream_ahead_size(stream)}, mtd)))
		result = gf_fail(err, "%s:1: this is not one whole JSON object of less than 1M", path);
	gf_stream_close(stream);
	return result;
}
