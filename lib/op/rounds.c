#include "op/rounds.h"

#include "op/disksort.h"

/* The keymap uses a hash's lowest bits and its upper half. */
enum { SHARES = 64, SHARE_SHIFT = 16 };

/* A block is rows as they were read, padding to 8 bytes, their origins, and then this. */
struct trailer {
	const char *name;
	uint32_t size, count;
	uint8_t terminator;
};

struct share {
	struct gf_tape tape;
	struct gf_buffer rows, origins;
};

/* The rows that one round has left for later ones. */
struct gf_overflow {
	struct gf_reel reel;
	struct trailer input; /* of the rows that are not written yet */
	struct share shares[SHARES];
	size_t replayed_share, replayed_blocks;
};

/* Of the rows that have failed, the one that comes first in the input. */
struct first_failure {
	uint64_t origin;
	struct gf_error cause;
};

static int write_share(struct gf_overflow *overflow, struct share *share, struct gf_error *err)
{
	struct trailer trailer = overflow->input;
	struct gf_buffer *block = &share->rows;

	if (block->size == 0)
		return 0;
	trailer.size = (uint32_t)block->size;
	trailer.count = (uint32_t)(share->origins.size / sizeof(uint64_t));
	if (gf_buffer_append(block, &(uint64_t){0}, -block->size % sizeof(uint64_t), err) ||
	    gf_buffer_append(block, share->origins.data, share->origins.size, err) ||
	    gf_buffer_append(block, &trailer, sizeof trailer, err))
		return -1;
	share->origins.size = 0;
	return gf_tape_append(&overflow->reel, &share->tape, block, err);
}

static int write_shares(struct gf_overflow *overflow, struct gf_error *err)
{
	for (int i = 0; i < SHARES; i++)
		if (write_share(overflow, &overflow->shares[i], err))
			return -1;
	return 0;
}

static inline int defer_row(struct gf_overflow *overflow, struct share *share, struct gf_text row,
    uint64_t origin, size_t block_size, struct gf_error *err)
{
	if (GF_UNLIKELY(share->rows.size + share->origins.size + row.size + GF_SLACK > block_size) &&
	    write_share(overflow, share, err))
		return -1;
	if (gf_buffer_reserve(&share->rows, row.size, err) ||
	    gf_buffer_reserve(&share->origins, sizeof origin, err))
		return -1;
	gf_copy_loosely(share->rows.data + share->rows.size, row.bytes, row.size);
	gf_store64(share->origins.data + share->origins.size, origin);
	share->rows.size += row.size;
	share->origins.size += sizeof origin;
	__builtin_prefetch(share->rows.data + share->rows.size + 128, 1);
	return 0;
}

int gf_defer_rows(
    struct gf_rounds *rounds, struct gf_step *step, const struct gf_keymap_hand *hand, struct gf_error *err)
{
	struct gf_overflow *overflow = rounds->overflow;
	const struct gf_batch *batch = &step->batch;
	size_t block_size = gf_tape_block_size(rounds->pass->run->job->memory);
	bool binary = step->pass->task.plan->dialect.format == GF_BINARY;

	if (!rounds->map->is_full)
		return 0;
	if (gf_await_commit(step->ticket) ||
	    ((overflow->input.name != step->piece.name ||
	         overflow->input.terminator != step->chunk->terminator) &&
	        write_shares(overflow, err)))
		return -1;
	overflow->input.name = step->piece.name;
	overflow->input.terminator = step->chunk->terminator;
	for (uint32_t row = 0; row < batch->count; row++) {
		if (hand->records[row])
			continue;
		struct share *share = &overflow->shares[(batch->values[row] >> SHARE_SHIFT) % SHARES];
		struct gf_text text = {
		    gf_step_row(step, row), gf_size_as_read(step->chunk, batch->rows[row], binary)};

		for (uint32_t copies = batch->weights ? batch->weights[row] : 1; copies; copies--)
			if (defer_row(overflow, share, text, gf_step_origin(step, row), block_size, err))
				return -1;
	}
	return 0;
}

static int replay_block(void *source, struct gf_step *step, struct gf_error *err)
{
	struct gf_overflow *overflow = source;
	struct gf_buffer *block = &step->piece.long_rows;
	int found = gf_tape_read(&overflow->reel, &overflow->shares[overflow->replayed_share].tape,
	    overflow->replayed_blocks++, block, err);

	if (found <= 0)
		return found;
	const struct trailer *trailer = (const struct trailer *)(block->data + block->size) - 1;

	step->piece.chunk = (struct gf_chunk){block->data, trailer->size, trailer->terminator};
	step->piece.name = trailer->name;
	step->origins = (const uint64_t *)trailer - trailer->count;
	return 1;
}

static int read_round(struct gf_rounds *rounds, struct gf_error *err)
{
	struct gf_pass *pass = rounds->pass;
	struct gf_keymap *map = rounds->map;
	uint64_t memory = pass->run->job->memory;

	for (pass->failed_at = 0;;) {
		pass->pause_above = !rounds->shed_rows && map->is_full ? 0 : gf_spill_threshold(memory);
		int paused = gf_pass_run(pass, err);

		if (paused <= 0)
			return paused;
		rounds->spilled = true;
		if (rounds->shed_rows && rounds->shed_rows(pass->context, err))
			return -1;
		if (map && gf_bulk_held() > pass->pause_above / 2)
			map->is_full = true;
	}
}

/* A row that fails may only be noted, so that the rows set aside before it get their turn. */
static int fill_overflow(
    struct gf_rounds *rounds, struct gf_overflow *overflow, struct first_failure *first, struct gf_error *err)
{
	struct gf_pass *pass = rounds->pass;
	struct gf_error cause = {0};

	rounds->overflow = overflow;
	if (read_round(rounds, &cause)) {
		if (!rounds->replay_may_fail || !pass->failed_at)
			return gf_fail_as(err, &cause);
		if (!first->origin || pass->failed_at < first->origin)
			*first = (struct first_failure){pass->failed_at, cause};
	}
	if (rounds->spilled && !first->origin && rounds->end_round(pass->context, err))
		return -1;
	return write_shares(overflow, err);
}

static int run_round(struct gf_rounds *, struct first_failure *, struct gf_error *err);

static int replay_share(struct gf_rounds *rounds, struct gf_overflow *overflow, size_t share,
    struct first_failure *first, struct gf_error *err)
{
	struct gf_pass *pass = rounds->pass;

	if (gf_keymap_restart(rounds->map, err))
		return -1;
	pass->task.hasher = rounds->map->hasher;
	pass->rehearsal = true;
	pass->replay = replay_block;
	pass->source = overflow;
	overflow->replayed_share = share;
	overflow->replayed_blocks = 0;
	if (run_round(rounds, first, err))
		return -1;
	gf_tape_erase(&overflow->reel, &overflow->shares[share].tape);
	return 0;
}

static int run_round(struct gf_rounds *rounds, struct first_failure *first, struct gf_error *err)
{
	struct gf_overflow overflow = {0};
	int failed = fill_overflow(rounds, &overflow, first, err);

	for (size_t i = 0; i < SHARES; i++) {
		gf_buffer_free(&overflow.shares[i].rows);
		gf_buffer_free(&overflow.shares[i].origins);
	}
	for (size_t i = 0; i < SHARES; i++) {
		if (!failed && overflow.shares[i].tape.places.size)
			failed = replay_share(rounds, &overflow, i, first, err);
		gf_tape_free(&overflow.shares[i].tape);
	}
	gf_reel_close(&overflow.reel);
	rounds->overflow = NULL;
	return failed;
}

int gf_run_rounds(struct gf_rounds *rounds, struct gf_error *err)
{
	struct first_failure first = {0};

	if (run_round(rounds, &first, err))
		return -1;
	if (rounds->spilled && rounds->map)
		gf_keymap_free(rounds->map);
	return first.origin ? gf_fail_as(err, &first.cause) : 0;
}
