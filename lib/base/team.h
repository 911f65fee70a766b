/* Threads that help their caller through one parallel phase. They are kept for the next, which is soon. */
#pragma once

#include "base/span.h"

#define GF_MAX_THREADS 1024
/* The usual 8 MiB for each thread would use up a limit on address space. */
#define GF_STACK_SIZE (1 << 20)

struct gf_team {
	void (*run)(void *context);
	void *context;
	struct gf_helper *helpers;
	struct gf_phase phase;
};

void gf_team_open(struct gf_team *, void (*run)(void *context), void *context);
/* Has one more thread call `run`, unless the system refuses. For the caller or any of its helpers. */
void gf_team_add(struct gf_team *);
/* Waits for every call to return. */
void gf_team_close(struct gf_team *);

/* Ends the threads that were kept. No team may be open. */
void gf_end_helpers(void);
