/* The pipes that this command writes to, whose readers learn how it ends. */
#pragma once

#include "file/pipe.h"

/* Call once for each output: "-" is standard output, and NULL is none. */
void pipes_begin(const char *path);
/* Says that all rows are written, or that the run has failed after all. */
void pipes_mark(enum gf_pipe_outcome);
/* The same, and lets the readers see the end. */
void pipes_end(enum gf_pipe_outcome);
/* Marks a failure unless all rows are written. For a signal handler, and every exit calls it. */
void pipes_abandon(void);
