/*
 * The keys of a diff's rows that its table lacks, which are kept to find one that repeats. Past --memory they
 * go to sorted runs by hash, and a repeat between runs is found at the end. For one thread at a time.
 */
#pragma once

#include "engine/extsort.h"
#include "engine/keymap.h"

/* Starts as zeros, but for the memory of `spilled`. */
struct gf_added_keys {
	struct gf_keymap held;
	struct gf_extsort spilled;
	uint64_t threshold;
	bool has_spilled;
	struct gf_buffer same_hash, extra;
};

/* Those rows of one step, in order, and their keys. Starts as zeros. */
struct gf_added_rows {
	struct gf_u32s rows;
	struct gf_u64s starts; /* of each key, and after the last */
	struct gf_buffer keys;
};

/* Makes the keys of `rows`. Any number of steps may do that at once. */
GF_MUST_USE int gf_encode_added(struct gf_added_rows *, struct gf_step *, struct gf_error *err);
/*
 * Notes the rows before *first_repeat, and lowers that to one whose key is in memory already. Steps must come
 * in order.
 */
GF_MUST_USE int gf_note_added(struct gf_added_keys *, const struct gf_added_rows *, struct gf_step *,
    uint32_t *first_repeat, struct gf_error *err);
/* No later row can have the keys so far. */
void gf_forget_added(struct gf_added_keys *);
/* Fails for the first row that repeats a spilled key. No more rows may be noted. */
GF_MUST_USE int gf_check_added(struct gf_added_keys *, const struct gf_run *, struct gf_error *err);

/* Both accept any state. */
void gf_added_keys_free(struct gf_added_keys *);
void gf_added_rows_free(struct gf_added_rows *);
