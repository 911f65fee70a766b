/* For the formats whose rows are walked: the CPU back end at every vector level, against gf_split_row. */
#ifndef GF_FUZZ_LEVELS_H
#define GF_FUZZ_LEVELS_H

#include "harness.h"

/* Takes the input's whole rows, and `filler` for the bytes after them. The plan's first `count` columns are
 * used. */
void check_levels(struct gf_plan *, uint32_t count, struct gf_text input, uint8_t terminator, uint8_t filler);

#endif
