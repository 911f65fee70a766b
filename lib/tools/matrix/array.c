#include "tools/matrix/array.h"

#include "base/bulk.h"
#include "tools/matrix/sparse.h"

enum { VALUES_AT_ONCE = 16 << 10 };

struct array {
	struct gf_split *split;
	const struct gf_banner *banner;
	/* A triangle's values, each with an LF after it, and where each one starts. Both are in bulk memory. */
	struct gf_buffer values, starts;
};

/* Lists each value's span in the chunk. */
static int scan_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	unsigned words = ((const struct array *)context)->banner->value_words;
	const struct gf_chunk *chunk = cutter->chunk;

	for (struct gf_text text = {chunk->data, chunk->size}, value; text.size;) {
		struct gf_text line = gf_take_line(&text, chunk->terminator);
		bool whole = gf_take_value(line, words, &value);

		cutter->blank_count += value.size == 0;
		if (value.size == 0 || *value.bytes == '%')
			continue;
		if (!whole)
			return gf_fail_at(cutter, line.bytes, err,
			    "%s is not one value; each line of this array holds %s", gf_line_excerpt(line).text,
			    words == 1 ? "one number" : "a real and an imaginary part");
		struct gf_span span = {(uint32_t)(value.bytes - chunk->data), (uint32_t)value.size};

		if (gf_array_push(&cutter->values, span, err))
			return -1;
		cutter->item_count++;
	}
	return 0;
}

static struct gf_text scanned_value(const struct gf_cutter *cutter, uint64_t i)
{
	struct gf_span span = cutter->values.items[i];

	return (struct gf_text){cutter->chunk->data + span.start, span.size};
}

/* The buffer has room. */
static void put_line(struct gf_buffer *out, struct gf_text value, unsigned words, enum gf_symmetry mirror)
{
	uint8_t *end = gf_put_value(out->data + out->size, value, words, mirror);

	*end = '\n';
	out->size = (size_t)(end + 1 - out->data);
}

static int keep_values(struct array *array, const struct gf_cutter *cutter, struct gf_error *err)
{
	if (gf_bulk_reserve(&array->values, cutter->chunk->size, err) ||
	    gf_bulk_reserve(&array->starts, ((size_t)cutter->item_count + 1) * sizeof(uint64_t), err))
		return -1;
	uint64_t *starts = (uint64_t *)(array->starts.data + array->starts.size);

	for (uint32_t i = 0; i < cutter->item_count; i++) {
		starts[i] = array->values.size;
		put_line(&array->values, scanned_value(cutter, i), array->banner->value_words, GF_GENERAL);
	}
	starts[cutter->item_count] = array->values.size;
	array->starts.size += cutter->item_count * sizeof *starts;
	return 0;
}

static int admit_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	struct array *array = context;
	uint64_t room = array->banner->stored - cutter->first_item;

	if (cutter->item_count > room)
		return gf_fail_at(
		    cutter, scanned_value(cutter, room).bytes, err, GF_TOO_MANY_LINES, array->banner->stored);
	return array->banner->symmetry == GF_GENERAL ? 0 : keep_values(array, cutter, err);
}

/* Sends the `count` lines of the fragments' text, which start at this place in the matrix. */
static int send_lines(const struct gf_grid *grid, struct gf_fragments *fragments, uint64_t place,
    uint64_t count, struct gf_error *err)
{
	const uint8_t *text = fragments->text.data;

	for (size_t at = 0, end; count; at = end) {
		struct gf_stretch stretch = gf_stretch_at(grid, place, count);

		end = (size_t)(gf_pass_delimiters(text + at, text + fragments->text.size, '\n', stretch.count) -
		    text);
		if (gf_send(fragments, stretch.part, at, end, stretch.ends_part, err))
			return -1;
		place += stretch.count;
		count -= stretch.count;
	}
	return 0;
}

static int send_values(void *context, struct gf_cutter *cutter, struct gf_error *err)
{
	const struct array *array = context;

	if (gf_buffer_reserve(&cutter->fragments.text, cutter->chunk->size, err))
		return -1;
	for (uint32_t i = 0; i < cutter->item_count; i++)
		put_line(
		    &cutter->fragments.text, scanned_value(cutter, i), array->banner->value_words, GF_GENERAL);
	return send_lines(
	    &array->split->parts.grid, &cutter->fragments, cutter->first_item, cutter->item_count, err);
}

/* The value at or below the diagonal. A skew matrix does not store the diagonal, which is all zeros. */
static struct gf_text lower_value(const struct array *array, uint64_t row, uint64_t column)
{
	static const uint8_t zeros[2 * GF_SLACK] = "0 0";
	uint64_t skew = array->banner->symmetry == GF_SKEW, longest = array->banner->rows - skew;

	if (skew && row == column)
		return (struct gf_text){zeros, 2 * array->banner->value_words - 1};
	const uint64_t *start = (const uint64_t *)array->starts.data + column * longest -
	    column * (column - 1) / 2 + row - column - skew;

	return (struct gf_text){array->values.data + start[0], start[1] - start[0] - 1};
}

static int expand_some(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct array *array = context;
	const struct gf_banner *banner = array->banner;
	struct gf_fragments *fragments = state;
	uint64_t first = ticket->number * VALUES_AT_ONCE,
	         count = gf_min(banner->rows * banner->rows - first, VALUES_AT_ONCE);
	for (uint64_t place = first; place < first + count; place++) {
		uint64_t row = place % banner->rows, column = place / banner->rows;
		struct gf_text value = lower_value(array, gf_max(row, column), gf_min(row, column));

		if (fragments->text.size > GF_LARGEST_RECORD)
			return gf_fail(err, "%s: the values are too long to be numbers", array->split->name);
		if (gf_buffer_reserve(&fragments->text, value.size + GF_MIRROR_GROWTH + 1, err))
			return -1;
		put_line(
		    &fragments->text, value, banner->value_words, row < column ? banner->symmetry : GF_GENERAL);
	}
	if (send_lines(&array->split->parts.grid, fragments, first, count, err))
		return -1;
	return gf_deliver(&array->split->parts, fragments, ticket, err);
}

static int commit_expanded(void *context, void *state, struct gf_error *err)
{
	return gf_queue_commit(&((struct array *)context)->split->parts.files.fanout,
	    &((struct gf_fragments *)state)->appender.queue, err);
}

static void close_fragments(void *context, void *fragments)
{
	(void)context;
	gf_fragments_free(fragments);
}

static int expand_triangle(struct array *array, struct gf_error *err)
{
	const struct gf_parts *parts = &array->split->parts;
	uint64_t values = array->banner->rows * array->banner->rows;

	array->split->run.job->stats.rows_out = values;
	return gf_pipeline_run(&(struct gf_pipeline){.context = array,
	                           .state_size = sizeof(struct gf_fragments),
	                           .threads = parts->files.fanout.threads,
	                           .count = (values + VALUES_AT_ONCE - 1) / VALUES_AT_ONCE,
	                           .work = expand_some,
	                           .commit = commit_expanded,
	                           .close = close_fragments},
	    err);
}

int gf_split_array(struct gf_split *split, const struct gf_banner *banner, struct gf_error *err)
{
	struct array array = {.split = split, .banner = banner};
	bool triangle = banner->symmetry != GF_GENERAL;
	struct gf_cutting cutting = {&array, 0, scan_values, admit_values, triangle ? NULL : send_values};
	bool failed = gf_split_run(split, &cutting, err) ||
	    (triangle && split->items == banner->stored && expand_triangle(&array, err));

	gf_bulk_free(array.values.data);
	gf_bulk_free(array.starts.data);
	return failed ? -1 : 0;
}

static int copy_values(struct gf_merge *merge, struct gf_part_reader *reader, uint64_t count,
    unsigned value_words, struct gf_error *err)
{
	for (struct gf_text line, value; count; count--) {
		int found = gf_part_read_row(merge, reader, (struct gf_dialect){0}, '\n', &line, err);

		if (found <= 0)
			return found < 0 ? -1 : gf_fail_part(reader, err, GF_PART_IS_SHORT);
		if (!gf_take_value(line, value_words, &value))
			return gf_fail_part(reader, err, "%s is not one value", gf_line_excerpt(line).text);
		if (gf_merge_put(merge, line, err))
			return -1;
	}
	return 0;
}

int gf_join_array(struct gf_merge *merge, struct gf_part_reader *readers, uint32_t count, unsigned value_words,
    struct gf_error *err)
{
	struct gf_tile tile = gf_tile_of(&merge->grid, readers->part);

	for (uint64_t column = 0; tile.rows && column < tile.columns; column++)
		for (uint32_t i = 0; i < count; i++)
			if (copy_values(
			        merge, &readers[i], gf_band_size(merge->grid.rows, i), value_words, err))
				return -1;
	return 0;
}
