/*
 * Counts how often each fast path that learns from earlier rows is taken. Such a path changes no output, so a
 * test has no other way to know that it has reached one. Any thread.
 */
#pragma once

#include <stdint.h>

enum gf_shortcut {
	GF_PATTERN_ROWS,  /* of JSON, that needed no walk */
	GF_GRID_ROWS,     /* that were split by arithmetic */
	GF_EARLY_ROWS,    /* that left a compressed file before its turn */
	GF_PARTIAL_ROWS,  /* that found their key in a thread's partial totals */
	GF_GUESSES,       /* at a top-k's cutoff, or that a join's keys are unique */
	GF_WRONG_GUESSES, /* after which the input was read again */
	GF_SHORTCUTS
};

void gf_count_shortcut(enum gf_shortcut, uint64_t count);
uint64_t gf_shortcut_count(enum gf_shortcut);
const char *gf_shortcut_name(enum gf_shortcut);
