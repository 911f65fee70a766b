#include "pipes.h"

#include <stdlib.h>

/* Standard output, -o and --rejects. */
static struct gf_pipe_writer writers[3];
static size_t count;

static void end_as_failed(void)
{
	pipes_end(GF_PIPE_FAILED);
}

void pipes_begin(const char *path)
{
	if (!path)
		return;
	if (count == 0)
		atexit(end_as_failed);
	gf_pipe_begin(&writers[count++], path);
}

void pipes_end(enum gf_pipe_outcome outcome)
{
	for (size_t i = 0; i < sizeof writers / sizeof *writers; i++)
		gf_pipe_end(&writers[i], outcome);
}
