/* Brings together the rows of each key of a multivalue table, which were staged in input order. */
#include "base/prefetch.h"
#include "op/builder.h"

enum { BATCHES_AT_ONCE = 4 };

struct grouping {
	const struct gf_staged_batch *batches;
	size_t batch_count;
	const uint8_t **items;
};

static void list_rows(void *context, size_t share)
{
	const struct grouping *job = context;
	const uint8_t **items = job->items;

	for (size_t at = share * BATCHES_AT_ONCE; at < job->batch_count && at < (share + 1) * BATCHES_AT_ONCE;
	     at++) {
		const struct gf_membership *members = job->batches[at].members;
		const uint8_t *row = job->batches[at].rows;

		for (uint64_t i = 0, count = job->batches[at].count; i < count; i++, row += gf_row_size(row)) {
			if (i + 2 * GF_LEAD < count) {
				const struct gf_membership *soon = &members[i + GF_LEAD];

				__builtin_prefetch(soon[GF_LEAD].record - 8);
				__builtin_prefetch(
				    &items[*gf_record_payload(soon->record, uint64_t) + soon->place], 1);
			}
			items[*gf_record_payload(members[i].record, uint64_t) + members[i].place] = row;
		}
	}
}

/* While rows find their places, a payload that is not 0 is where its rows start, and not how many they are. */
const uint8_t **gf_group_rows(struct gf_builder *builder, size_t *count, struct gf_error *err)
{
	struct grouping job = {(const struct gf_staged_batch *)builder->batches.data,
	    builder->batches.size / sizeof *job.batches, NULL};
	uint8_t **records = gf_keymap_records(&builder->map);
	size_t keys = gf_keymap_count(&builder->map), most = keys, next = 0;

	for (size_t i = 0; i < job.batch_count; i++)
		most += job.batches[i].count;
	if (!(job.items = gf_bulk_alloc(most, sizeof *job.items, err)))
		return NULL;
	for (size_t i = 0; i < keys; i++) {
		uint64_t *payload = gf_record_payload(records[i], uint64_t), rows = *payload;

		if (rows == 0)
			continue;
		job.items[next++] = gf_with_mark(records[i], GF_RECORD_MARK);
		*payload = next;
		next += rows;
	}
	*count = next;
	gf_parallel_for(builder->run.job->threads, (job.batch_count + BATCHES_AT_ONCE - 1) / BATCHES_AT_ONCE,
	    list_rows, &job);
	gf_arena_free(&builder->memberships);
	gf_buffer_free(&builder->batches);
	for (size_t i = keys; i-- > 0;) {
		uint64_t *payload = gf_record_payload(records[i], uint64_t), start = *payload;

		if (start == 0)
			continue;
		*payload = next - start;
		next = start - 1;
	}
	return job.items;
}
