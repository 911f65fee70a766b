/* A ticket lock: it lets the holders of numbers through one at a time, in order. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/span.h"

/* Starts as zeros. Each has a cache line to itself. */
struct gf_turn {
	_Atomic uint32_t next, sleepers;
	struct gf_stage stage; /* for whoever has the turn */
	char padding[40];
};

static inline bool gf_turn_has_come(const struct gf_turn *turn, uint32_t number)
{
	return (int32_t)(turn->next - number) >= 0;
}

void gf_turn_await(struct gf_turn *, uint32_t number);
/* Lets the next one in, if it is still this number's turn. Returns whether it was. */
bool gf_turn_pass(struct gf_turn *, uint32_t number);
