/* Drops the rows that cannot be among the best, before anything of theirs is copied. */
#include "device/cpu/worker.h"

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

/* Sets each prefix to the first ordering column's word if that is a plain number, and otherwise to 0. */
static void read_plain_numbers(const struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_column *first = &plan->columns[plan->key_count];
	struct gf_number_column column = {data, batch->fields + plan->key_count, gf_column_count(plan),
	    batch->count, plan->notation.decimal_mark, plan->dialect.quotes, first->ascending};

	if (gf_has_plain_numbers(plan, first))
		worker->cpu->scanners->read_numbers(&column, batch->prefixes, NULL);
	else
		memset(batch->prefixes, 0, batch->count * sizeof *batch->prefixes);
}

/* The first row from `i` whose prefix is unknown or at least `floor`. */
static inline uint32_t pass_known_below(const uint64_t *prefixes, uint32_t i, uint32_t count, uint64_t floor)
{
	while (i < count && prefixes[i] - 1 < floor - 1)
		i++;
	return i;
}

/* gf_order_prefix, for a prefix that may be known already. */
static inline enum gf_verdict complete_prefix(
    const struct gf_plan *plan, const uint8_t *data, const struct gf_span *fields, uint64_t *prefix)
{
	return *prefix && plan->order_count == 1 ? GF_GOOD : gf_order_prefix(plan, data, fields, prefix);
}

void gf_cpu_select(struct gf_cpu_worker *worker, const struct gf_chunk *chunk, const struct gf_cutoff *cutoff,
    struct gf_batch *batch)
{
	const struct gf_plan *plan = worker->plan;
	uint32_t columns = gf_column_count(plan), kept = 0, count = batch->count;
	uint64_t *prefixes = batch->prefixes;
	/* A row with more ordering columns has those checked, however low its first is. */
	bool single = plan->order_count == 1, keeps_all = !cutoff || cutoff->length == 0;
	uint64_t floor = single && !keeps_all && cutoff->words[0] ? cutoff->words[0] : 1;

	read_plain_numbers(worker, chunk->data, batch);
	for (uint32_t i = 0;; i++) {
		if (single && keeps_all && kept == i)
			kept = i = pass_known_below(prefixes, i, count, 0);
		if ((i = pass_known_below(prefixes, i, count, floor)) == count)
			break;
		const struct gf_span *fields = batch->fields + (size_t)i * columns + plan->key_count;
		enum gf_verdict verdict = complete_prefix(plan, chunk->data, fields, &prefixes[i]);

		if (GF_UNLIKELY(verdict != GF_GOOD)) {
			gf_cpu_reject(batch, batch->rows[i], verdict);
		} else if (reaches(plan, cutoff, chunk->data, fields, prefixes[i])) {
			if (plan->key_count) {
				batch->keys[kept] = batch->keys[i];
				batch->values[kept] = batch->values[i];
			}
			prefixes[kept] = prefixes[i];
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
