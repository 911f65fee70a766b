#include "engine/overflow.h"

#include "engine/extsort.h"

/* The keymap uses a hash's lowest bits and its upper half. */
enum { SHARES = 64, SHARE_SHIFT = 16 };

/* A block is rows, then a varint for each that adds up to its origin, and then this. */
struct trailer {
	uint32_t size, count;
	uint8_t terminator;
};

struct share {
	struct gf_spill tape;
	struct gf_buffer rows, origins;
	uint64_t last_origin;
	uint32_t count;
};

/* The rows that one round has left for later ones. */
struct gf_overflow {
	struct gf_spill_file file;
	uint8_t terminator; /* of the rows that are not written yet */
	bool is_broken;
	struct share shares[SHARES];
	bool strips_rows;
	size_t block_size, replayed_share, replayed_blocks;
};

/* Of the rows that have failed, the one that comes first in the input. */
struct first_failure {
	uint64_t origin;
	struct gf_error cause;
};

static int write_share(struct gf_overflow *overflow, struct share *share, struct gf_error *err)
{
	struct trailer trailer = {(uint32_t)share->rows.size, share->count, overflow->terminator};
	struct gf_buffer *block = &share->rows;

	if (block->size == 0)
		return 0;

	if (gf_buffer_append(block, share->origins.data, share->origins.size, err) ||
	    gf_buffer_append(block, &trailer, sizeof trailer, err))
		return -1;
	share->last_origin = share->origins.size = share->count = 0;
	if (gf_spill_append(&overflow->file, &share->tape, block, err))
		return -1;
	/* Or every share would keep room for the longest row. */
	if (block->capacity > 4 * overflow->block_size)
		gf_buffer_free(block);
	return 0;
}

static int write_shares(struct gf_overflow *overflow, struct gf_error *err)
{
	for (int i = 0; i < SHARES; i++)
		if (write_share(overflow, &overflow->shares[i], err))
			return -1;
	return 0;
}

/* Leaves the key's fields in their columns. A delimiter follows the last, which may end in a CR. */
static inline uint8_t *strip_row(const struct gf_step *step, uint32_t row, uint8_t *out)
{
	const struct gf_plan *plan = step->pass->task.plan;

	for (uint32_t i = 0, next = 0; i < plan->key_count; i++) {
		uint32_t index = plan->columns[plan->by_index[i]].index;
		struct gf_span field = gf_step_fields(step, row)[plan->by_index[i]];

		for (; next <= index; next++) {
			out = gf_copy_loosely(
			    out, step->chunk->data + field.start, next == index ? field.size : 0);
			*out++ = plan->dialect.delimiter;
		}
	}
	return out;
}

static inline int defer_row(
    struct gf_overflow *overflow, struct gf_step *step, uint32_t row, struct gf_error *err)
{
	struct share *share = &overflow->shares[(step->batch.values[row] >> SHARE_SHIFT) % SHARES];
	struct gf_span span = step->batch.rows[row];
	uint32_t size = gf_size_as_read(step->chunk, span, step->pass->task.plan->dialect.format == GF_BINARY);
	uint64_t origin = gf_step_origin(step, row);

	if (GF_UNLIKELY(share->rows.size + share->origins.size + size + GF_SLACK > overflow->block_size) &&
	    write_share(overflow, share, err))
		return -1;
	if (gf_buffer_reserve(&share->rows, (size_t)size + 1, err) ||
	    gf_buffer_reserve(&share->origins, GF_VARINT_MAX, err))
		return -1;
	uint8_t *out = share->rows.data + share->rows.size;
	uint32_t replaced = overflow->strips_rows ? span.size : 0;

	out = gf_copy_loosely(overflow->strips_rows ? strip_row(step, row, out) : out,
	    gf_step_row(step, row) + replaced, size - replaced);
	__builtin_prefetch(out + 128, 1);
	share->rows.size = (size_t)(out - share->rows.data);
	out = gf_put_varint(share->origins.data + share->origins.size, origin - share->last_origin);
	share->origins.size = (size_t)(out - share->origins.data);
	share->last_origin = origin;
	share->count++;
	return GF_UNLIKELY(size > overflow->block_size) ? write_share(overflow, share, err) : 0;
}

/* Inputs that had no row to set aside get this one's name too, which is never asked for. */
static int note_name(struct gf_rounds *rounds, struct gf_step *step, struct gf_error *err)
{
	while (rounds->names.size / sizeof step->piece.name <= gf_step_origin(step, 0) >> GF_LINE_BITS)
		if (gf_buffer_append(&rounds->names, &step->piece.name, sizeof step->piece.name, err))
			return -1;
	return 0;
}

static int defer_batch(
    struct gf_overflow *overflow, struct gf_step *step, uint8_t *const *records, struct gf_error *err)
{
	const struct gf_batch *batch = &step->batch;

	if (overflow->terminator != step->chunk->terminator && write_shares(overflow, err))
		return -1;
	overflow->terminator = step->chunk->terminator;
	for (uint32_t row = 0; row < batch->count; row++)
		for (uint32_t copies = records[row] ? 0
		         : batch->weights           ? batch->weights[row]
		                                    : 1;
		     copies; copies--)
			if (defer_row(overflow, step, row, err))
				return -1;
	return 0;
}

int gf_defer_rows(
    struct gf_rounds *rounds, struct gf_step *step, const struct gf_keymap_hand *hand, struct gf_error *err)
{
	if (!rounds->map->is_full || step->batch.count == 0)
		return 0;
	if (gf_await_commit(step->ticket) || note_name(rounds, step, err))
		return -1;
	rounds->overflow->is_broken = defer_batch(rounds->overflow, step, hand->records, err) != 0;
	return rounds->overflow->is_broken ? -1 : 0;
}

static int replay_block(void *source, struct gf_step *step, struct gf_error *err)
{
	struct gf_overflow *overflow = source;
	struct gf_buffer *block = &step->piece.long_rows;
	struct trailer trailer;
	int found = gf_spill_read(&overflow->file, &overflow->shares[overflow->replayed_share].tape,
	    overflow->replayed_blocks++, block, err);

	if (found <= 0)
		return found;
	memcpy(&trailer, block->data + block->size - sizeof trailer, sizeof trailer);
	if (gf_buffer_reserve(block, ((size_t)trailer.count + 1) * sizeof *step->origins, err))
		return -1;
	uint64_t *origins = (uint64_t *)block->data + block->size / sizeof *origins + 1, origin = 0, gap;
	const uint8_t *at = block->data + trailer.size;

	for (uint32_t i = 0; i < trailer.count; i++) {
		at = gf_get_varint(at, &gap);
		origins[i] = origin += gap;
	}
	step->piece.chunk = (struct gf_chunk){block->data, trailer.size, trailer.terminator};

	step->origins = origins;
	return 1;
}

static bool may_strip_rows(const struct gf_rounds *rounds)
{
	const struct gf_plan *plan = &rounds->pass->run->plan;

	return rounds->reads_only_keys && plan->dialect.format == GF_DELIMITED &&
	    plan->columns[plan->by_index[plan->key_count - 1]].index < GF_FIRST_WORD;
}

static int read_round(struct gf_rounds *rounds, struct gf_error *err)
{
	struct gf_pass *pass = rounds->pass;
	struct gf_keymap *map = rounds->map;
	uint64_t memory = pass->run->job->memory;

	for (pass->failed_at = 0;;) {
		pass->pause_above = !rounds->spilled_rows && map->is_full ? 0 : gf_spill_threshold(memory);
		int paused = gf_pass_run(pass, err);

		if (paused <= 0)
			return paused;
		rounds->spilled = true;
		if (rounds->spilled_rows && rounds->spilled_rows(pass->context, err))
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
		/* An input that cannot be read further fails after all of its rows so far. */
		uint64_t origin = pass->failed_at ? pass->failed_at : UINT64_MAX;

		if (!rounds->replay_may_fail || overflow->is_broken || (pass->replay && !pass->failed_at))
			return gf_fail_as(err, &cause);
		if (!first->origin || origin < first->origin)
			*first = (struct first_failure){origin, cause};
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
	/* A stripped row may look blank, and has one empty field after its key. */
	pass->run->plan.blank_rule = GF_SKIP_NONE;
	if (overflow->strips_rows)
		pass->run->plan.width = pass->run->plan.min_width + 1;
	pass->rehearsal = true;
	pass->replay = replay_block;
	pass->source = overflow;
	pass->input_names = (const char *const *)rounds->names.data;
	overflow->replayed_share = share;
	overflow->replayed_blocks = 0;
	return run_round(rounds, first, err);
}

static int run_round(struct gf_rounds *rounds, struct first_failure *first, struct gf_error *err)
{
	struct gf_overflow overflow = {.strips_rows = may_strip_rows(rounds),
	    .block_size = gf_spill_block_size(rounds->pass->run->job->memory)};
	int failed = fill_overflow(rounds, &overflow, first, err);

	for (size_t i = 0; i < SHARES; i++) {
		gf_buffer_free(&overflow.shares[i].rows);
		gf_buffer_free(&overflow.shares[i].origins);
	}
	for (size_t i = 0; i < SHARES; i++) {
		if (!failed && overflow.shares[i].tape.places.size)
			failed = replay_share(rounds, &overflow, i, first, err);
		gf_spill_free(&overflow.shares[i].tape);
	}
	gf_spill_file_close(&overflow.file);
	rounds->overflow = NULL;
	return failed;
}

int gf_run_rounds(struct gf_rounds *rounds, struct gf_error *err)
{
	struct first_failure first = {0};
	int failed = run_round(rounds, &first, err);

	gf_buffer_free(&rounds->names);
	if (failed)
		return -1;
	if (rounds->spilled && rounds->map)
		gf_keymap_free(rounds->map);
	return first.origin ? gf_fail_as(err, &first.cause) : 0;
}
