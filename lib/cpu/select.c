/* Drops the rows that cannot be among the best, before anything of theirs is copied. */
#include "cpu/worker.h"

static inline bool reaches(const struct gf_plan *plan, const struct gf_cutoff *cutoff, const uint8_t *data,
    const struct gf_span *fields, uint64_t prefix)
{
	if (!cutoff || cutoff->length == 0)
		return true;
	if (prefix != cutoff->words[0])
		return prefix > cutoff->words[0];
	int order = gf_prefix_is_whole(plan, prefix) ? 0 : gf_order_compare(plan, data, fields, cutoff->words);

	return order > 0 || (order == 0 && cutoff->admits_ties);
}

/* The first row from `i` that needs a closer look than that its key is a plain number below `floor`. */
static uint32_t pass_low_numbers(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_batch *batch, uint32_t i, uint64_t floor)
{
	const struct gf_span *fields = batch->fields;
	uint64_t flip = -(uint64_t)plan->columns[0].ascending, word;
	uint8_t mark = plan->notation.decimal_mark;

	for (uint32_t count = batch->count; i < count; i++)
		if (!gf_plain_decimal_word(data + fields[i].start, fields[i].size, mark, &word) ||
		    (word ^ flip) - flip >= floor)
			break;
	return i;
}

void gf_cpu_select(struct gf_cpu_worker *worker, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_batch *batch)
{
	const struct gf_plan *plan = worker->plan;
	uint32_t columns = gf_column_count(plan), kept = 0;
	bool by_one_number = cutoff && cutoff->length && columns == 1 && plan->columns[0].type == GF_NUM &&
	    plan->notation.null_count == 0;

	for (uint32_t i = 0; i < batch->count; i++) {
		if (by_one_number &&
		    (i = pass_low_numbers(plan, chunk->data, batch, i, cutoff->words[0])) == batch->count)
			break;
		const struct gf_span *fields = batch->fields + (size_t)i * columns + plan->key_count;
		enum gf_verdict verdict = gf_order_prefix(plan, chunk->data, fields, &batch->prefixes[kept]);

		if (GF_UNLIKELY(verdict != GF_GOOD)) {
			gf_cpu_reject(batch, batch->rows[i], verdict);
		} else if (reaches(plan, cutoff, chunk->data, fields, batch->prefixes[kept])) {
			if (kept != i && plan->key_count) {
				batch->keys[kept] = batch->keys[i];
				batch->values[kept] = batch->values[i];
			}
			gf_cpu_move_row(batch, columns, kept++, i);
		}
	}
	batch->count = kept;
}

/* Maps a binary number's bits to a word that grows with its ordering key, without parsing it. */
struct raw_order {
	unsigned unused_bits;
	bool big_endian;
	uint64_t flip, flip_if_negative;
};

static struct raw_order raw_order_of(const struct gf_column *column)
{
	uint64_t sign = column->type == GF_UNSIGNED ? 0 : GF_ORDER_MIDDLE;

	return (struct raw_order){.unused_bits = 64 - column->size * 8,
	    .big_endian = column->big_endian,
	    .flip = column->ascending ? ~sign : sign,
	    .flip_if_negative = column->type == GF_FLOAT ? ~sign : 0};
}

GF_HD uint64_t raw_key(struct raw_order order, bool big_endian, const uint8_t *field)
{
	uint64_t bits = gf_load64(field) << order.unused_bits;

	if (big_endian)
		bits = gf_swap64(bits) << order.unused_bits;
	return bits ^ order.flip ^ ((uint64_t)((int64_t)bits >> 63) & order.flip_if_negative);
}

GF_HD uint32_t pass_low_records(struct raw_order order, bool big_endian, const uint8_t *fields, uint32_t at,
    uint32_t size, uint32_t width, uint64_t floor)
{
	for (; (uint64_t)at + 4 * (uint64_t)width <= size; at += 4 * width) {
		const uint8_t *field = fields + at;

		if (raw_key(order, big_endian, field) >= floor ||
		    raw_key(order, big_endian, field + width) >= floor ||
		    raw_key(order, big_endian, field + 2 * (size_t)width) >= floor ||
		    raw_key(order, big_endian, field + 3 * (size_t)width) >= floor)
			break;
	}
	return at;
}

/* Keeps the record if it reaches the cutoff. Returns whether its first column alone rules it out. */
static bool offer_record(const struct gf_plan *plan, const uint8_t *data, uint32_t at,
    const struct gf_cutoff *cutoff, struct gf_batch *batch)
{
	struct gf_span row = {at, plan->width},
	               *fields = batch->fields + (size_t)batch->count * plan->order_count;
	uint64_t *prefix = &batch->prefixes[batch->count];

	gf_split_row(plan, data, row, fields);
	if (gf_order_prefix(plan, data, fields, prefix) != GF_GOOD)
		return false;
	if (reaches(plan, cutoff, data, fields, *prefix)) {
		batch->rows[batch->count++] = row;
		return false;
	}
	return *prefix != GF_ORDER_NULL_LAST && (plan->order_count == 1 || *prefix < cutoff->words[0]);
}

int gf_cpu_select_records(struct gf_cpu_worker *worker, const struct gf_chunk *chunk,
    const struct gf_cutoff *cutoff, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	const uint8_t *fields = chunk->data + plan->columns[0].offset;
	bool has_raw_order = plan->columns[0].type != GF_BYTES && plan->null_order != GF_NULLS_FIRST;
	struct raw_order order = has_raw_order ? raw_order_of(plan->columns) : (struct raw_order){0};
	uint64_t *floor = &worker->lowest_contender;

	batch->row_count = batch->line_count = chunk->size / plan->width;
	if (gf_cpu_reserve(worker, batch->row_count, batch, err))
		return -1;
	for (uint32_t at = 0; at < chunk->size; at += plan->width) {
		at = order.big_endian
		    ? pass_low_records(order, true, fields, at, chunk->size, plan->width, *floor)
		    : pass_low_records(order, false, fields, at, chunk->size, plan->width, *floor);
		uint64_t key = raw_key(order, order.big_endian, fields + at);

		if (at < chunk->size && key >= *floor && offer_record(plan, chunk->data, at, cutoff, batch) &&
		    has_raw_order)
			*floor = key + (key != UINT64_MAX);
	}
	return 0;
}
