/* The pipes that this command writes to, whose readers learn how it ends. */
#pragma once

#include "file/pipe.h"

/* Call once for each output: "-" is standard output, and NULL is none. From then on, any exit is a failure. */
void pipes_begin(const char *path);
/* Only the first call counts. A signal handler may call it. */
void pipes_end(enum gf_pipe_outcome);
