/*
 * Notes where chunks lay in the input, so that a later pass can read the same ones again. One thread at a time.
 * A chunk that came from no plain file, or from its last line without an end, is kept as a copy.
 */
#pragma once

#include "engine/reader.h"
#include "file/identity.h"

struct gf_replayed_chunk {
	struct gf_chunk chunk; /* without its data */
	uint64_t number;
	size_t input;    /* its number, from 1 */
	uint64_t offset; /* in that, or in the copies */
	bool is_copy;
	struct gf_identity file;
};

/* Starts as zeros. */
struct gf_replay {
	struct GF_ARRAY(struct gf_replayed_chunk) chunks;
	struct gf_buffer copies;
};

/* Call for a piece between gf_reader_take and gf_reader_finish, while its file is sure to be open. */
GF_MUST_USE int gf_identify_file(const struct gf_piece *, struct gf_identity *, struct gf_error *err);
GF_MUST_USE int gf_replay_note(
    struct gf_replay *, const struct gf_piece *, struct gf_identity, uint64_t number, struct gf_error *err);
void gf_replay_free(struct gf_replay *);

struct gf_pass;

/* Runs the pass on those chunks, under their old numbers. A file that has changed is an error. */
GF_MUST_USE int gf_replay_run(const struct gf_replay *, struct gf_pass *, struct gf_error *err);
