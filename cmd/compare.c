#include "compare.h"

static bool differ(const void *a, const void *b, size_t count, size_t item_size)
{
	return count && memcmp(a, b, count * item_size) != 0;
}

/* Equal keys may lie in different places. */
static bool keys_differ(const struct gf_chunk *chunk, const struct gf_batch *a, const struct gf_batch *b)
{
	for (uint32_t i = 0; i < a->count; i++)
		if (a->keys[i].size != b->keys[i].size ||
		    differ(gf_key_bytes(chunk, a, a->keys[i]), gf_key_bytes(chunk, b, b->keys[i]),
		        a->keys[i].size, 1))
			return true;
	return false;
}

const char *batch_difference(const struct gf_task *task, const struct gf_chunk *chunk, const struct gf_batch *a,
    const struct gf_batch *b)
{
	bool has_keys = task->kind == GF_TASK_KEYS;
	bool has_values = task->kind != GF_TASK_ROWS && task->kind != GF_TASK_SELECT;
	bool has_prefixes = task->kind == GF_TASK_SELECT || (has_keys && task->plan->order_count);
	size_t fields = task->wants_fields ? (size_t)a->count * gf_column_count(task->plan) : 0;

	if (a->count != b->count || a->bad_count != b->bad_count || a->blank_count != b->blank_count ||
	    a->row_count != b->row_count || a->line_count != b->line_count)
		return "counts";
	if (differ(a->rows, b->rows, a->count, sizeof *a->rows))
		return "rows";
	if (differ(a->bad_rows, b->bad_rows, a->bad_count, sizeof *a->bad_rows))
		return "bad rows";
	if (differ(a->fields, b->fields, fields, sizeof *a->fields))
		return "fields";
	if (has_keys && keys_differ(chunk, a, b))
		return "keys";
	if (has_values && differ(a->values, b->values, a->count, sizeof *a->values))
		return "values";
	return has_prefixes && differ(a->prefixes, b->prefixes, a->count, sizeof *a->prefixes) ? "prefixes"
	                                                                                       : NULL;
}
