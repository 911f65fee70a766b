/* Counting bytes of one value, 64 at a time. */
#pragma once

#include "base/buffer.h"

size_t gf_count_byte(struct gf_text, uint8_t byte);

/*
 * Passes `count` (at least 1) delimiters, and returns the place just after the last of them; or NULL if the
 * text has fewer. GF_SLACK readable bytes must follow `end`.
 */
const uint8_t *gf_pass_delimiters(const uint8_t *at, const uint8_t *end, uint8_t delimiter, uint64_t count);
