/* For the formats whose rows are walked: the CPU back end at every vector level, against gf_split_row. */
#ifndef GF_FUZZ_LEVELS_H
#define GF_FUZZ_LEVELS_H

#include "harness.h"

/*
 * Repeats the input's rows as `filler` says, and puts that after them. The plan's first `count` columns are
 * used.
 */
void check_levels(struct gf_plan *, uint32_t count, struct gf_text input, uint8_t terminator, uint8_t filler);

#endif
