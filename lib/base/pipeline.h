/*
 * The ordered pipeline. Each thread takes a numbered piece of work and sees it through: work runs in parallel,
 * and commits run one at a time in order. So results and the first failure do not depend on timing.
 *
 * State that work must change in order is divided into lanes. Every piece passes through every lane in turn,
 * behind the piece before it, so that as many threads as there are lanes change that state at once.
 */
#ifndef GF_BASE_PIPELINE_H
#define GF_BASE_PIPELINE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

/* A piece's place in the order. */
struct gf_ticket {
	struct gf_crew *crew;
	uint64_t number;
	unsigned lane; /* the next one to enter */
	bool in_lane;
};

/* `state` is a thread's own memory, which starts as zeros. Only `work` is required. */
struct gf_pipeline {
	void *context;
	size_t state_size;
	unsigned threads, lanes;
	/* Without `take`, the pieces are simply numbered from 0 to count - 1. */
	uint64_t count;
	/* Runs before each take, in parallel. */
	int (*prepare)(void *context, void *state, struct gf_error *err);
	/* One thread at a time. Returns 1 with a piece in `state`, 0 at the end, or -1. */
	int (*take)(void *context, void *state, struct gf_error *err);
	int (*work)(void *context, void *state, struct gf_ticket *, struct gf_error *err);
	int (*commit)(void *context, void *state, struct gf_error *err);
	/*
	 * Whether this piece, whose turn to commit has not come, may be left for another thread to commit. Its
	 * local thread then goes on with a further `state`.
	 */
	bool (*may_leave)(void *context, void *state);
	/* In place of a commit, for the first piece that fails: it may add to the error, and must unblock
	 * `take`. */
	void (*failed)(void *context, void *state, struct gf_error *err);
	/* One thread at a time, for each state as its thread ends. */
	void (*close)(void *context, void *state);
};

/* Threads start as work appears. If the system refuses one, the others do its share. */
GF_MUST_USE int gf_pipeline_run(const struct gf_pipeline *, struct gf_error *err);

/* Waits for the next lane. Returns -1, with nothing to report, if an earlier piece has failed. */
GF_MUST_USE int gf_lane_enter(struct gf_ticket *);
void gf_lane_leave(struct gf_ticket *);

/* Waits until every earlier piece is committed, so that work can write early. Returns as gf_lane_enter does. */
GF_MUST_USE int gf_await_commit(struct gf_ticket *);

#define GF_MAX_THREADS 1024
#define GF_MAX_LANES 128

/* The number of lanes, a power of two, that keeps these threads out of each other's way. */
unsigned gf_lanes_for(unsigned threads);

/* Calls `work` for each index from 0 to count - 1, in any order, on up to `threads` threads. */
void gf_parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context);

#endif
