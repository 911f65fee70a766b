/*
 * Puts printed rows back in input order, after their rows have been through partitions (engine/overflow.h).
 * Each thread writes its answers to disk in blocks, which all threads then merge (engine/merge.h).
 */
#pragma once

#include "engine/run.h"
#include "engine/scratch.h"

/* A block is its answers, padding to a multiple of 4 bytes, and then one of these for each. */
struct gf_answer_mark {
	uint32_t gap; /* from the block's first origin */
	uint32_t end;
};

struct gf_answer_block {
	struct gf_scratch_block place;
	uint64_t first, last; /* origins, which ascend within it */
	uint32_t count;
};

/* Of two answers with one origin, the one in the earlier block comes first. Starts as zeros. */
struct gf_reorder GF_ARRAY(struct gf_answer_block);

/* What one thread has printed, row by row, into one buffer. Starts as zeros. */
struct gf_answers {
	struct GF_ARRAY(struct gf_answer_mark) marks; /* of those that are still in the buffer */
	uint64_t first, last;
	size_t end; /* of the last mark */
	struct gf_reorder written;
};

/* Writes all but what follows the last mark, which moves to the front of the buffer. */
GF_MUST_USE int gf_write_answers(struct gf_answers *, struct gf_buffer *printed, struct gf_error *err);

/* Notes that what was printed since the last call is for this origin. It may take bytes out of the buffer. */
GF_MUST_USE static inline int gf_note_answer(
    struct gf_answers *answers, uint64_t origin, struct gf_buffer *printed, struct gf_error *err)
{
	size_t size = printed->size + (answers->marks.count + 2) * sizeof(struct gf_answer_mark);
	bool fits =
	    size <= gf_scratch_block_size && origin >= answers->last && origin - answers->first <= UINT32_MAX;

	if (printed->size == answers->end)
		return 0;
	if (GF_UNLIKELY(!fits) && gf_write_answers(answers, printed, err))
		return -1;
	answers->first = answers->marks.count ? answers->first : origin;
	answers->last = origin;
	answers->end = printed->size;
	return gf_array_push(&answers->marks,
	    ((struct gf_answer_mark){(uint32_t)(origin - answers->first), (uint32_t)printed->size}), err);
}

/* Takes over the blocks that have been written. For one thread at a time, in the order of the rows. */
GF_MUST_USE int gf_reorder_take(struct gf_reorder *, struct gf_answers *, struct gf_error *err);
/* Writes all that is held to the run's output. The caller has counted the rows. */
GF_MUST_USE int gf_reorder_print(struct gf_reorder *, struct gf_run *, struct gf_error *err);

/* Both accept any state. */
void gf_answers_free(struct gf_answers *);
void gf_reorder_free(struct gf_reorder *);
