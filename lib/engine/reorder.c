#include "engine/reorder.h"

#include "engine/merge.h"

/* With less, a small --memory would have all rows written again and again. */
enum { LEAST_MERGE_MEMORY = 8 << 20 };

int gf_write_answers(struct gf_answers *answers, struct gf_buffer *printed, struct gf_error *err)
{
	struct gf_answer_block block = {
	    .first = answers->first, .last = answers->last, .count = (uint32_t)answers->marks.count};
	size_t padding = -answers->end % sizeof(uint32_t);
	struct gf_buffer rest = {0};

	if (block.count == 0)
		return 0;
	bool failed = gf_buffer_append(&rest, printed->data + answers->end, printed->size - answers->end, err);

	printed->size = answers->end;
	answers->end = answers->marks.count = 0;
	failed = failed || gf_array_reserve(&answers->written, 1, err) ||
	    gf_buffer_append(printed, &(uint32_t){0}, padding, err) ||
	    gf_buffer_append(printed, answers->marks.items, block.count * sizeof *answers->marks.items, err) ||
	    gf_scratch_write(&block.place, printed, err);
	if (!failed)
		answers->written.items[answers->written.count++] = block;
	failed = failed || gf_buffer_append(printed, rest.data, rest.size, err);
	gf_buffer_free(&rest);
	return failed ? -1 : 0;
}

int gf_reorder_take(struct gf_reorder *reorder, struct gf_answers *answers, struct gf_error *err)
{
	if (answers->written.count &&
	    gf_array_append(reorder, answers->written.items, answers->written.count, err))
		return -1;
	answers->written.count = 0;
	return 0;
}

/* How many of these blocks can be merged at once. A merge holds one of each sorted run, and needs two runs. */
static size_t count_mergeable(const struct gf_answer_block *blocks, size_t count, uint64_t memory)
{
	uint64_t held = 0, largest = 0, runs = 0, most = gf_max(memory / 4, LEAST_MERGE_MEMORY);

	for (size_t i = 0, run_start = 0; i < count; i++) {
		if (i && blocks[i].first < blocks[i - 1].last) {
			held += largest;
			largest = 0;
			run_start = i;
			runs++;
		}
		largest = gf_max(largest, gf_max(blocks[i].place.size, gf_scratch_block_size));
		if (runs >= 2 && held + largest > most)
			return run_start;
	}
	return count;
}

/* Merges neighbouring runs, which keeps the order of ties. */
static int combine(struct gf_reorder *reorder, struct gf_run *run, struct gf_error *err)
{
	struct gf_reorder combined = {0};
	int failed = 0;

	for (size_t done = 0, count; !failed && done < reorder->count; done += count) {
		struct gf_answer_block *blocks = reorder->items + done;

		count = count_mergeable(blocks, reorder->count - done, run->job->memory);
		failed = gf_merge_answers(blocks, count, run, &combined, err);
		for (size_t i = 0; i < count; i++) {
			gf_scratch_free(blocks[i].place);
			blocks[i].place.size = 0;
		}
	}
	gf_reorder_free(reorder);
	*reorder = combined;
	return failed;
}

int gf_reorder_print(struct gf_reorder *reorder, struct gf_run *run, struct gf_error *err)
{
	while (count_mergeable(reorder->items, reorder->count, run->job->memory) < reorder->count)
		if (combine(reorder, run, err))
			return -1;
	return reorder->count ? gf_merge_answers(reorder->items, reorder->count, run, NULL, err) : 0;
}

void gf_answers_free(struct gf_answers *answers)
{
	gf_array_free(&answers->marks);
	gf_reorder_free(&answers->written);
}

void gf_reorder_free(struct gf_reorder *reorder)
{
	for (size_t i = 0; i < reorder->count; i++)
		gf_scratch_free(reorder->items[i].place);
	gf_array_free(reorder);
}
