/*
 * Measures how much of a run more cores could share, from the threads' own CPU clocks.
 *
 * The span of a run is its serial work plus, for each parallel phase, the busiest ordered stage or the longest
 * task. Each thread has a clock that gives the span of what it has done: it stops while the thread waits for a
 * turn or writes to a stream, and a phase moves it on by that phase's span. All but gf_span_start are
 * thread-safe, and do nothing without it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct gf_phase {
	struct gf_phase *outer;
	uint64_t number, start, longest;
};

/* Work that one thread does at a time. Starts as zeros, and may last through many phases. */
struct gf_stage {
	uint64_t phase, busy;
};

extern bool gf_measures_span;

/* Call both on the main thread, when it is alone. */
void gf_span_start(void);
/* All CPU time since then over its span: the most speed-up that any number of cores could give. */
double gf_parallelism(void);

uint64_t gf_read_span_clock(void);

static inline uint64_t gf_span_clock(void)
{
	return gf_measures_span ? gf_read_span_clock() : 0;
}

/* The thread that begins a phase ends it, after the others that have joined it. Phases may nest. */
void gf_phase_begin(struct gf_phase *);
void gf_phase_join(struct gf_phase *);
void gf_phase_end(struct gf_phase *);

/* Counts the time since that reading for a stage that this thread still holds; or with NULL, as one task. */
void gf_span_count(struct gf_stage *, uint64_t since);
/* Has the time since that reading count as no work at all. */
void gf_span_leave_out(uint64_t since);
