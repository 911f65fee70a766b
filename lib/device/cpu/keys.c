/* Makes each row's hashed key, and its hash unless a probe will. */
#include "device/cpu/worker.h"
#include "row/key.h"

/* Appends the key to the worker's key bytes. Returns a verdict, or -1 with err set. */
static int encode(struct gf_cpu_worker *worker, const uint8_t *data, const struct gf_span *fields,
    struct gf_span *key, struct gf_error *err)
{
	struct gf_buffer *bytes = &worker->key_bytes;
	size_t bound = 0;

	for (uint32_t i = 0; i < worker->plan->key_count; i++)
		bound += gf_key_bound(gf_grown_size(&worker->plan->columns[i], fields[i].size));
	if (bytes->size + bound >= GF_KEY_ENCODED)
		return gf_fail(err, "the keys of one chunk exceed 2 GiB; lower GFILTERS_CHUNK or --max-record");
	if (gf_buffer_reserve(bytes, bound, err))
		return -1;
	*key = (struct gf_span){(uint32_t)bytes->size | GF_KEY_ENCODED, 0};
	enum gf_verdict verdict =
	    gf_encode_key(worker->plan, data, fields, bytes->data + bytes->size, &key->size);

	bytes->size += key->size;
	return (int)verdict;
}

/* Writes the keys of the leading rows whose one column is a plain whole number. Returns their count, or -1. */
static int64_t list_integer_keys(
    struct gf_cpu_worker *worker, const uint8_t *data, const struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_column column = plan->columns[0];
	const struct gf_span *field = batch->fields;
	uint32_t columns = gf_column_count(plan), count = batch->count, row = 0;
	bool negative;

	if (plan->key_count > 1 || gf_is_text_type(column.type) || count > GF_KEY_ENCODED / GF_INTEGER_KEY_MAX)
		return 0;
	uint8_t *start = gf_buffer_room(&worker->key_bytes, (size_t)count * GF_INTEGER_KEY_MAX, err),
	        *out = start;
	struct gf_span *keys = batch->keys;

	for (uint64_t bits; start && row < count &&
	     gf_quick_integer(plan, &column, data + field->start, field->size, &bits, &negative);
	     field += columns) {
		uint8_t *end = gf_put_integer_key(out, bits, negative);

		keys[row++] = (struct gf_span){(uint32_t)(out - start) | GF_KEY_ENCODED, (uint32_t)(end - out)};
		out = end;
	}
	worker->key_bytes.size = (size_t)(out - start);
	return start ? (int64_t)row : -1;
}

/* For one column of plain text, in which no row can be bad. */
static int list_verbatim_keys(
    struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_span *field = batch->fields;
	size_t columns = gf_column_count(plan);
	bool backslash = plan->dialect.backslash,
	     escapes = (plan->dialect.quotes || backslash) && !worker->grid.rows;

	/* Only a command that is given the keys may change them. */
	if (columns == 1 && !escapes && !plan->notation.null_count && worker->task->kind != GF_TASK_KEYS) {
		batch->keys = batch->fields;
		return 0;
	}
	struct gf_span *keys = batch->keys;

#pragma GCC unroll 8
	for (size_t row = 0, count = batch->count; row < count; row++)
		keys[row] = field[row * columns];
	for (size_t row = 0, count = escapes ? batch->count : 0; row < count; row++)
		if ((data[keys[row].start] == '"' || keys[row].size == 0 || backslash) &&
		    !gf_key_in_field(plan, plan->columns, data, &keys[row]) &&
		    encode(worker, data, &field[row * columns], &keys[row], err) < 0)
			return -1;
	for (size_t row = 0, count = plan->notation.null_count ? batch->count : 0; row < count; row++)
		if (gf_has_size_of_null(&plan->notation, keys[row].size) &&
		    !(keys[row].start & GF_KEY_ENCODED) &&
		    encode(worker, data, &field[row * columns], &keys[row], err) < 0)
			return -1;
	return 0;
}

/* Whether the key's columns lie side by side in every row, in their order. */
static bool are_adjacent(const struct gf_plan *plan)
{
	for (uint32_t i = 0; i < plan->key_count; i++)
		if (plan->columns[i].index != plan->columns[0].index + i || plan->columns[i].source)
			return false;
	return !plan->ragged;
}

GF_HD bool has_quoted_field(const uint8_t *data, const struct gf_span *fields, uint32_t count)
{
	bool found = false;

	for (uint32_t i = 0; i < count; i++)
		found |= data[fields[i].start] == '"';
	return found;
}

/* Appends a joined key to the worker's key bytes. Returns as `encode` does. */
GF_HD int join_fields(struct gf_cpu_worker *worker, const uint8_t *data, const struct gf_span *fields,
    bool may_be_quoted, struct gf_span *key, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	struct gf_buffer *bytes = &worker->key_bytes;
	uint8_t delimiter = plan->dialect.delimiter;
	size_t size = bytes->size;

	for (uint32_t i = 0, count = plan->key_count; i < count; i++) {
		struct gf_span value = fields[i];
		bool is_quoted = may_be_quoted && data[value.start] == '"';

		/* A derived field may have the delimiter without quotes. */
		if ((is_quoted && !gf_key_in_field(plan, &plan->columns[i], data, &value)) ||
		    ((is_quoted || plan->columns[i].source) &&
		        gf_find_byte(data, value.start, value.start + value.size, delimiter) <
		            value.start + value.size))
			return encode(worker, data, fields, key, err);
		if (GF_UNLIKELY(size + value.size >= gf_min(bytes->capacity, GF_KEY_ENCODED - 1)))
			return encode(worker, data, fields, key, err);
		for (uint32_t at = 0; at < value.size; at += 16)
			memcpy(bytes->data + size + at, data + value.start + at, 16);
		size += value.size;
		bytes->data[size++] = delimiter;
	}
	*key = (struct gf_span){(uint32_t)bytes->size | GF_KEY_ENCODED, (uint32_t)(size - 1 - bytes->size)};
	bytes->size = size - 1;
	return GF_GOOD;
}

/* For a plan that `joins_keys`, in which no row can be bad. A key mostly lies in its row as it is. */
static int list_joined_keys(
    struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_span *fields = batch->fields;
	struct gf_span *keys = batch->keys;
	uint32_t columns = gf_column_count(plan), width = plan->key_count;
	bool may_be_quoted = plan->dialect.quotes && !worker->grid.rows, is_in_row = are_adjacent(plan);

	for (size_t row = 0, count = batch->count; row < count; row++, fields += columns)
		if (is_in_row && !(may_be_quoted && has_quoted_field(data, fields, width)))
			keys[row] =
			    gf_span_between(fields->start, fields[width - 1].start + fields[width - 1].size);
		else if (join_fields(worker, data, fields, may_be_quoted, &keys[row], err) < 0)
			return -1;
	return 0;
}

static int list_keys(
    struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	uint32_t columns = gf_column_count(plan), count = batch->count;
	struct gf_span *keys = batch->keys;

	if (plan->key_count == 0) {
		memset(keys, 0, count * sizeof *keys);
		return 0;
	}
	if (plan->key_count == 1 && gf_is_plain_text(plan->columns) && !plan->skip_empty)
		return list_verbatim_keys(worker, data, batch, err);
	if (plan->joins_keys)
		return list_joined_keys(worker, data, batch, err);
	int64_t listed = list_integer_keys(worker, data, batch, err);
	uint32_t kept = (uint32_t)listed;

	if (listed < 0)
		return -1;
	for (uint32_t i = kept; i < count; i++) {
		const struct gf_span *fields = batch->fields + (size_t)i * columns;
		int verdict = encode(worker, data, fields, &keys[kept], err);

		if (verdict < 0)
			return -1;
		if (verdict == GF_GOOD)
			gf_cpu_move_row(batch, columns, kept++, i);
		else
			gf_cpu_reject(batch, batch->rows[i], verdict);
	}
	batch->count = kept;
	return 0;
}

int gf_cpu_keys(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	worker->key_bytes.size = 0;
	if (list_keys(worker, chunk->data, batch, err))
		return -1;
	batch->key_bytes = worker->key_bytes.data;
	batch->lacks_hashes = worker->task->may_skip_hashes;
	if (worker->task->kind != GF_TASK_PROBE && !batch->lacks_hashes)
		gf_hash_keys(worker->task->hasher, chunk, batch, NULL, batch->count);
	return 0;
}
