/*
 * Tells the reader of a pipe how its writer ended, without a byte in the stream. Both ends of an unnamed pipe
 * share an inode, so its mode bits carry that, and they outlast a writer that is killed. Named FIFOs are left
 * alone, since their modes would also outlast the pipeline.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* Starts as zeros. */
struct gf_pipe_writer {
	_Atomic bool is_open;
	int fd; /* its own, so that the reader sees no end before the last mark */
	mode_t bit;
};

enum gf_pipe_outcome { GF_PIPE_FAILED, GF_PIPE_EMPTY_INPUT, GF_PIPE_WHOLE_INPUT };

/* "-" is standard output. Does nothing unless the path is an unnamed pipe whose mode may be changed. */
void gf_pipe_begin(struct gf_pipe_writer *, const char *path);
/* From then on, a kill is no failure. A failure may still follow a success. A signal handler may call it. */
void gf_pipe_mark(struct gf_pipe_writer *, enum gf_pipe_outcome);
void gf_pipe_close(struct gf_pipe_writer *);

/* For any input, at its end: fails if one of our commands wrote to it and did not succeed. */
GF_MUST_USE int gf_pipe_check(int fd, const char *name, struct gf_error *err);
/* After that: whether such a command succeeded on a whole input. "-" is standard input. */
bool gf_pipe_is_whole(const char *path);
