#include "format/npy.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/bulk.h"
#include "codec/codec.h"

#define MAGIC "\x93NUMPY"

enum { MAGIC_SIZE = 6, ALIGNMENT = 64, LONGEST_HEADER = 16 << 20, MOST_COLUMNS = 1 << 20, MOST_DIGITS = 18 };

/* The header is a Python literal. A step that returns false leaves `at` near what it could not read. */
struct literal {
	const char *at, *end;
	const char *name;
	bool latin1;
	struct gf_error *err;
};

static bool take(struct literal *text, const char *token)
{
	size_t size = strlen(token);

	while (text->at < text->end && (uint8_t)*text->at <= ' ')
		text->at++;
	if ((size_t)(text->end - text->at) < size || memcmp(text->at, token, size) != 0)
		return false;
	text->at += size;
	return true;
}

/* Leaves any backslashes in the string. */
static bool take_string(struct literal *text, struct gf_text *string)
{
	if (!take(text, "'") && !take(text, "\"") && !take(text, "u'"))
		return false;
	const char *start = text->at;

	while (text->at < text->end && *text->at != start[-1])
		text->at += 1 + (*text->at == '\\' && text->at + 1 < text->end);
	*string = (struct gf_text){(const uint8_t *)start, (size_t)(text->at - start)};
	return text->at < text->end && text->at++;
}

static bool take_number(struct literal *text, uint64_t *number)
{
	int digits = 0;

	take(text, "");
	for (*number = 0; text->at < text->end && gf_is_digit((uint8_t)*text->at); digits++)
		*number = *number * 10 + (uint64_t)(*text->at++ - '0');
	take(text, "L"); /* Python 2 wrote it */
	return digits > 0 && digits <= MOST_DIGITS;
}

static bool take_dtype(struct literal *text, struct gf_dtype *dtype)
{
	struct gf_text string;

	if (!take_string(text, &string) || string.size < 2 || string.size >= sizeof dtype->text)
		return false;
	snprintf(dtype->text, sizeof dtype->text, "%.*s", (int)string.size, string.bytes);
	const char *kind = dtype->text + (strspn(dtype->text, "<>|=") > 0);
	unsigned long size = *kind ? strtoul(kind + 1, NULL, 10) : 0;

	dtype->kind = *kind;
	dtype->big_endian = dtype->text[0] == '>';
	dtype->size = (uint32_t)size;
	if (*kind == 'O')
		return !gf_fail(text->err,
		    "%s:1: the array holds pickled Python objects; convert it with astype()", text->name);
	return size > 0 && size <= GF_MAX_RECORD_WIDTH && !strpbrk(dtype->text, "'\\");
}

/* Appends the TYPE of a LAYOUT. Dates and durations are 64-bit counts. */
static int append_type(
    struct gf_buffer *layout, const struct gf_dtype *dtype, const char *name, struct gf_error *err)
{
	uint32_t size = dtype->size;
	int letter = dtype->kind == 'b' ? 'u' : gf_lower((uint8_t)dtype->kind) == 'm' ? 'i' : dtype->kind;

	if (letter == 'S' || letter == 'V')
		return gf_buffer_printf(layout, err, "b%u", size);
	if (strchr("iuf", letter) && (size == 4 || size == 8 || (size < 3 && letter != 'f')))
		return gf_buffer_printf(layout, err, "%c%u%s", letter, size * 8, dtype->big_endian ? "be" : "");
	return gf_fail(err, "%s:1: no column type holds the dtype %s; convert it with astype() to %s", name,
	    gf_excerpt(dtype->text, strlen(dtype->text)).text, letter == 'U' ? "bytes" : "float32 or float64");
}

static int append_name(struct gf_buffer *layout, struct gf_text name, const struct literal *text)
{
	for (size_t i = 0; i < name.size; i++) {
		i += name.bytes[i] == '\\' && strchr("\\'\"", name.bytes[i + 1]);
		uint8_t byte = name.bytes[i];

		if (text->latin1 && byte >= 128
		        ? gf_buffer_printf(layout, text->err, "%c%c", 0xc0 | byte >> 6, byte & 0xbf)
		        : gf_buffer_printf(layout, text->err, "\\%c", byte ? byte : ' '))
			return -1;
	}
	return gf_buffer_printf(layout, text->err, ":");
}

/* A field without a name is padding. */
static bool take_field(struct literal *text, struct gf_npy_header *npy)
{
	struct gf_buffer *layout = &npy->fields;
	struct gf_text name;
	struct gf_dtype dtype;

	if (!take(text, "(") || !take_string(text, &name) || !take(text, ",") || !take_dtype(text, &dtype) ||
	    !take(text, ")"))
		return !gf_fail(text->err,
		    "%s:1: the dtype has a field that is not a name and one plain type; flatten it",
		    text->name);
	if (layout->size && gf_buffer_printf(layout, text->err, ","))
		return false;
	if (name.size == 0)
		return !gf_buffer_printf(layout, text->err, "x%u", dtype.size);
	return !append_name(layout, name, text) && !append_type(layout, &dtype, text->name, text->err) &&
	    !gf_buffer_append(&npy->kinds, &dtype.kind, 1, text->err);
}

static bool take_descr(struct literal *text, struct gf_npy_header *npy)
{
	if (!take(text, "["))
		return take_dtype(text, &npy->dtype);
	for (; !take(text, "]"); take(text, ","))
		if (!take_field(text, npy))
			return false;
	return npy->fields.size > 0;
}

static bool take_order(struct literal *text, struct gf_npy_header *npy)
{
	npy->fortran_order = take(text, "True");
	return npy->fortran_order || take(text, "False");
}

static bool take_shape(struct literal *text, struct gf_npy_header *npy)
{
	npy->columns = 1;
	if (!take(text, "("))
		return false;
	for (; !take(text, ")"); take(text, ","))
		if (!take_number(text, npy->dimensions++ ? &npy->columns : &npy->rows))
			return false;
	return npy->dimensions == 1 || npy->dimensions == 2 ||
	    !gf_fail(text->err, "%s:1: the array has %u dimensions; reshape it to one or two", text->name,
	        npy->dimensions);
}

static bool take_dictionary(struct literal *text, struct gf_npy_header *npy)
{
	static const struct {
		const char *key;
		bool (*take)(struct literal *, struct gf_npy_header *);
	} entries[] = {{"descr", take_descr}, {"fortran_order", take_order}, {"shape", take_shape}};
	unsigned seen = 0;
	struct gf_text key;

	if (!take(text, "{"))
		return false;
	for (; take_string(text, &key); take(text, ",")) {
		unsigned i = 0;

		while (i < 3 && !gf_is_word(key.bytes, key.bytes + key.size, entries[i].key))
			i++;
		if (i == 3 || seen >> i & 1 || !take(text, ":") || !entries[i].take(text, npy))
			return false;
		seen |= 1u << i;
	}
	return seen == 7 && take(text, "}");
}

int gf_is_npy(struct gf_stream *stream, struct gf_error *err)
{
	return gf_stream_starts_with(stream, MAGIC, MAGIC_SIZE, err);
}

static int peek_header(struct gf_stream *stream, size_t size, struct gf_error *err)
{
	if (size > LONGEST_HEADER)
		return gf_fail(err, "%s:1: the NumPy header claims to be longer than 16M; the file is damaged",
		    stream->name);
	int present = gf_stream_peek(stream, size, err);

	if (present == 0)
		return gf_fail(
		    err, "%s:1: the file ends within its NumPy header; check that it is whole", stream->name);
	return present < 0 ? -1 : 0;
}

int gf_npy_read_header(struct gf_stream *stream, struct gf_npy_header *npy, struct gf_error *err)
{
	if (peek_header(stream, MAGIC_SIZE + 6, err))
		return -1;
	unsigned version = gf_stream_ahead(stream)[MAGIC_SIZE];
	size_t length_size = version == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size;

	if (version < 1 || version > 3)
		return gf_fail(err, "%s:1: this is version %u of NumPy's format, and only 1 to 3 can be read",
		    stream->name, version);
	npy->header_size = start + gf_load_prefix(gf_stream_ahead(stream) + MAGIC_SIZE + 2, length_size);
	if (peek_header(stream, npy->header_size, err))
		return -1;
	const char *header = (const char *)gf_stream_ahead(stream);
	struct literal text = {header + start, header + npy->header_size, stream->name, version < 3, err};

	if (!take_dictionary(&text, npy))
		return gf_fail(err, "%s:1: the NumPy header is damaged near %s; save the array again",
		    stream->name, gf_excerpt(text.at, (size_t)(text.end - text.at)).text);
	gf_stream_consume(stream, npy->header_size);
	return 0;
}

int gf_npy_write_header(const struct gf_npy_header *npy, struct gf_buffer *out, struct gf_error *err)
{
	enum { START = MAGIC_SIZE + 4 };
	char columns[24] = "", text[3 * ALIGNMENT];

	if (npy->dimensions == 2)
		snprintf(columns, sizeof columns, " %" PRIu64, npy->columns);
	int size =
	    snprintf(text, sizeof text, "{'descr': '%s', 'fortran_order': %s, 'shape': (%" PRIu64 ",%s), }",
	        npy->dtype.text, npy->fortran_order ? "True" : "False", npy->rows, columns);
	int padded = ((START + size) / ALIGNMENT + 1) * ALIGNMENT - START;

	return gf_buffer_printf(out, err, MAGIC "\1%c%c%c%-*s\n", 0, padded, 0, padded - 1, text);
}

void gf_npy_free(struct gf_npy_header *npy)
{
	gf_buffer_free(&npy->fields);
	gf_buffer_free(&npy->kinds);
}

/* For data that is longer or shorter than the header says: blames the row where the two part. */
static int fail_size(const char *name, uint64_t whole_rows, uint64_t declared_rows, struct gf_error *err)
{
	bool is_short = whole_rows < declared_rows;

	return gf_fail(err, "%s:%" PRIu64 ": the header declares %" PRIu64 " rows, but %s", name,
	    (is_short ? whole_rows : declared_rows) + 1, declared_rows,
	    is_short ? "the data ends here; check that the file is whole"
	             : "more data follows; save one array in each file");
}

/* Gives the rows of an array that is stored by columns. */
struct transposer {
	struct gf_stream stream;
	struct gf_buffer array; /* in bulk memory */
	uint64_t rows, columns, item_size;
	uint64_t row, column, byte; /* the next to give */
};

static ssize_t transpose(struct gf_stream *stream, uint8_t *out, size_t size, bool wait, struct gf_error *err)
{
	struct transposer *from = (struct transposer *)stream;
	size_t done = 0;

	(void)wait, (void)err;
	while (done < size && from->row < from->rows) {
		size_t count = gf_min(from->item_size - from->byte, size - done);

		memcpy(out + done,
		    from->array.data + (from->column * from->rows + from->row) * from->item_size + from->byte,
		    count);
		done += count;
		from->byte = from->byte + count == from->item_size ? 0 : from->byte + count;
		if (from->byte == 0 && ++from->column == from->columns)
			from->column = 0, from->row++;
	}
	return (ssize_t)done;
}

static void release_transposer(struct gf_stream *stream)
{
	gf_bulk_free(((struct transposer *)stream)->array.data);
}

/* Memory grows with the data that is there, whatever the header declares. */
static int push_transposer(struct gf_stream **stream, const struct gf_npy_header *npy, struct gf_error *err)
{
	struct transposer *top = gf_stream_push(stream, sizeof *top, transpose, release_transposer, err);
	uint64_t row_size = npy->columns * npy->dtype.size, declared;

	if (!top)
		return -1;
	top->rows = npy->rows;
	top->columns = npy->columns;
	top->item_size = npy->dtype.size;
	if (__builtin_mul_overflow(npy->rows, row_size, &declared))
		declared = UINT64_MAX;
	if (gf_stream_read_all(top->stream.below, &top->array, declared, err))
		return -1;
	return top->array.size == declared
	    ? 0
	    : fail_size(top->stream.name, top->array.size / row_size, npy->rows, err);
}

static int describe_rows(
    struct gf_npy_header *npy, const char *name, struct gf_schema *schema, struct gf_error *err)
{
	struct gf_buffer *layout = &npy->fields;
	struct gf_error cause = {0};
	uint64_t plain_columns = layout->size ? 0 : npy->columns;

	if (layout->size && npy->columns != 1)
		return gf_fail(
		    err, "%s:1: the structured array has two dimensions; flatten it with ravel()", name);
	if (npy->columns == 0 || npy->columns > MOST_COLUMNS)
		return gf_fail(err, "%s:1: the array has %" PRIu64 " columns, and a record can have 1 to %d",
		    name, npy->columns, MOST_COLUMNS);
	for (uint64_t i = 0; i < plain_columns; i++)
		if ((i && gf_buffer_printf(layout, err, ",")) || append_type(layout, &npy->dtype, name, err))
			return -1;
	if (gf_schema_set_layout(schema, (const char *)layout->data, &cause) == 0) {
		for (uint32_t i = 0; i < schema->width; i++)
			schema->layout.items[i].has_nat =
			    gf_lower(plain_columns ? (uint8_t)npy->dtype.kind : npy->kinds.data[i]) == 'm';
		return 0;
	}
	if (cause.status != GF_BAD_USAGE)
		return gf_fail_as(err, &cause);
	return gf_fail(err, "%s:1: a row of the array is all padding, or longer than 1G", name);
}

static int adopt_schema(const struct gf_opening *opening, const struct gf_schema *found, struct gf_error *err)
{
	const struct gf_input *input = opening->input;
	const char *name = (*opening->stream)->name;

	if (gf_input_sets_dialect(input) || input->encoding || input->skip || input->zero_terminated)
		return gf_fail_usage(err, "%s: this is a NumPy array; leave out the options for text", name);
	if (opening->schema->width == 0)
		return gf_schema_copy(opening->schema, found, err);
	if (gf_is_binary(opening->schema) && gf_same_columns(opening->schema, found))
		return 0;
	return gf_fail(err, "%s:1: this NumPy array's columns are not those of %s", name,
	    input->layout ? "the layout; leave out -b, since the file has its own"
	                  : "the earlier input; all inputs need the same dtype and columns");
}

/* Under -b it must be named as one too, since records can start with anything. */
int gf_npy_recognise(const struct gf_opening *opening, struct gf_error *err)
{
	struct gf_stream *stream = *opening->stream;

	return opening->input->layout && !gf_name_has_suffix(stream->name, ".npy") ? 0 : gf_is_npy(stream, err);
}

int gf_npy_read_head(const struct gf_opening *opening, struct gf_error *err)
{
	struct gf_stream **stream = opening->stream;
	struct gf_npy_header npy = {0};
	struct gf_schema found = {0};
	int failed =
	    gf_npy_read_header(*stream, &npy, err) || describe_rows(&npy, (*stream)->name, &found, err);

	if (!failed && npy.fortran_order && npy.columns > 1)
		failed = push_transposer(stream, &npy, err);
	failed = failed || adopt_schema(opening, &found, err);
	opening->head->declared_rows = npy.rows;
	opening->head->no_line_ends = opening->head->has_header = true;
	gf_schema_free(&found);
	gf_npy_free(&npy);
	return failed ? -1 : 0;
}

int gf_npy_check_size(
    const struct gf_opening *opening, const char *name, uint64_t bytes, bool ended, struct gf_error *err)
{
	uint64_t record = opening->schema->record_size, declared = opening->head->declared_rows;
	bool wrong = ended ? bytes / record < declared : (bytes - 1) / record >= declared;

	return wrong ? fail_size(name, bytes / record, declared, err) : 0;
}
