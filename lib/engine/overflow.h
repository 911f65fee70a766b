/*
 * Runs a pass whose state may outgrow --memory.
 *
 * When memory is short the pass pauses, and the command sheds the rows that it holds. If its keys alone take
 * too much, the keymap accepts no more, and rows with other keys are dealt by hash to tapes. Each tape is then
 * replayed through the same pass, as a round of its own, which may overflow in turn. So a key's rows are all
 * seen in one round, in input order, and gf_keymap_first puts the keys of all rounds in order again.
 */
#ifndef GF_ENGINE_OVERFLOW_H
#define GF_ENGINE_OVERFLOW_H

#include "engine/keymap.h"

/* Starts as zeros, but for the first six. The callbacks get the pass's context. */
struct gf_rounds {
	struct gf_pass *pass;
	struct gf_keymap *map; /* or NULL */
	/* Spills and frees all but the keys. NULL if a key holds one row at most. */
	int (*spilled_rows)(void *context, struct gf_error *err);
	/* Spills all that is left of a round. It is not called if the whole input has fitted. */
	int (*end_round)(void *context, struct gf_error *err);
	bool reads_only_keys; /* so a row that is set aside may lose its other fields */
	bool replay_may_fail; /* at some row, which may come before one that has failed already */

	bool spilled;
	struct gf_overflow *overflow;
	struct gf_buffer names; /* of the inputs, by their numbers */
};

GF_MUST_USE int gf_run_rounds(struct gf_rounds *, struct gf_error *err);

/* Sets aside the rows to which a full keymap gave no record. Call last in the work: it waits for the commit. */
GF_MUST_USE int gf_defer_rows(
    struct gf_rounds *, struct gf_step *, const struct gf_keymap_hand *, struct gf_error *err);

#endif
