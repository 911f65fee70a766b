/*
 * The file and line of a row. A chunk's first line is known only once all earlier chunks are committed, so a
 * step calls these in its commit, or after gf_await_commit, unless a comment says otherwise.
 */
#pragma once

#include "engine/run.h"

struct gf_pass;
struct gf_step;

#define GF_LINE_BITS 44

/* A row's origin is the number of its input above its line, so origins ascend. */
static inline uint64_t gf_origin_of(size_t input, uint64_t line)
{
	return ((uint64_t)input << GF_LINE_BITS) + line;
}

static inline uint64_t gf_line_of_origin(uint64_t origin)
{
	return origin % ((uint64_t)1 << GF_LINE_BITS);
}

/* Of a row of the batch, and of a byte of the chunk. They are best asked for in order. */
uint64_t gf_step_origin(struct gf_step *, uint32_t row);
uint64_t gf_origin_at(struct gf_step *, uint32_t offset);
/* Fills the step's `origins` with those of its rows, less the base. That can be done at any time. */
GF_MUST_USE int gf_list_origins(struct gf_step *, struct gf_error *err);
uint64_t gf_step_base(struct gf_step *);

/* Puts the file and line of a committed row before the message. Returns -1. */
int gf_blame_origin(const struct gf_run *, uint64_t origin, struct gf_error *err);
/* Puts this row's FILE:LINE before a message that is not to end the run yet. Waits for the earlier chunks. */
GF_MUST_USE int gf_locate_row(struct gf_step *, uint32_t row, struct gf_error *message);

/* The lines between two bytes of the chunk as it was read. This can be called at any time. */
uint32_t gf_count_step_lines(const struct gf_step *, uint32_t from, uint32_t to);
/* Restarts the pass's count of lines if the piece is the first of its input. */
void gf_note_new_input(struct gf_pass *, struct gf_piece *);
/* If the chunk's rows are not the input's lines, has the messages about them give their lines. */
GF_MUST_USE int gf_map_lines(struct gf_step *, struct gf_error *err);
