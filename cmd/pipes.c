#include "pipes.h"

#include <stdlib.h>

/* Standard output, -o and --rejects. */
enum { MOST_PIPES = 3 };

static struct gf_pipe_writer writers[MOST_PIPES];
static size_t count;
static _Atomic bool is_marked;

void pipes_begin(const char *path)
{
	if (!path)
		return;
	if (count == 0)
		atexit(pipes_abandon);
	gf_pipe_begin(&writers[count++], path);
}

void pipes_mark(enum gf_pipe_outcome outcome)
{
	for (size_t i = 0; i < MOST_PIPES; i++)
		gf_pipe_mark(&writers[i], outcome);
	is_marked = true;
}

void pipes_end(enum gf_pipe_outcome outcome)
{
	pipes_mark(outcome);
	for (size_t i = 0; i < MOST_PIPES; i++)
		gf_pipe_close(&writers[i]);
}

void pipes_abandon(void)
{
	if (!is_marked)
		pipes_mark(GF_PIPE_FAILED);
}
