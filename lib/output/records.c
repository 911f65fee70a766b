/* Writes binary records of a fixed width. */
#include "output/line.h"
#include "row/parse.h"

static int put_number(struct gf_line *line, uint64_t number, unsigned size, struct gf_error *err)
{
	return gf_line_raw(line, (struct gf_text){(const uint8_t *)&number, size}, err);
}

static int put_fill(struct gf_line *line, const char *fill, uint32_t size, struct gf_error *err)
{
	(void)fill;
	if (gf_buffer_reserve(&line->out, size, err))
		return -1;
	memset(line->out.data + line->out.size, 0, size);
	line->out.size += size;
	return 0;
}

/* The bits of a stored number in the type of the input's column. Returns false if that type cannot hold it. */
static bool convert_number(
    const struct gf_column *from, const uint8_t *field, const struct gf_column *to, uint64_t *bits)
{
	unsigned unused = 64 - to->size * 8;

	*bits = gf_load_number(from, field);
	if (from->type == GF_FLOAT || to->type == GF_FLOAT)
		return from->type == to->type && from->size == to->size;
	if (from->type != to->type && *bits >> 63)
		return false;
	return *bits ==
	    (to->type == GF_SIGNED ? (uint64_t)((int64_t)(*bits << unused) >> unused)
	                           : *bits << unused >> unused);
}

static int store_key(struct gf_cell key, const struct gf_column *to, uint8_t *record, struct gf_error *err)
{
	const struct gf_column *from =
	    key.index == GF_WHOLE_ROW ? NULL : gf_layout_column(key.schema, key.index);
	bool is_number = from && from->type != GF_BYTES;
	struct gf_text value = gf_without_padding(key.text);
	uint64_t bits = 0;

	if (is_number ? !convert_number(from, key.text.bytes, to, &bits) : value.size > to->size)
		return gf_fail(
		    err, "a key does not fit column %u of the input; give both the same type", to->index + 1);
	if (is_number) {
		bits = to->big_endian ? gf_swap64(bits) >> (64 - to->size * 8) : bits;
		value = (struct gf_text){(const uint8_t *)&bits, to->size};
	}
	memcpy(record + to->offset, value.bytes, value.size);
	return 0;
}

static int put_keys(struct gf_line *line, const struct gf_schema *schema, const struct gf_column *columns,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err)
{
	uint8_t *record = gf_buffer_room(&line->value, schema->record_size, err);

	(void)fill;
	if (!record)
		return -1;
	memset(record, 0, schema->record_size);
	for (uint32_t key = 0; key < count; key++)
		if (store_key(keys[key], &columns[key], record, err))
			return -1;
	return gf_line_row(line, schema, (struct gf_text){record, schema->record_size}, err);
}

const struct gf_writer gf_record_writer = {
    .put_text = gf_line_raw, .put_number = put_number, .put_fill = put_fill, .put_keys = put_keys};
