/* Files that hold rows in a form that we do not read, and would otherwise pass for rows of garbage. */
#pragma once

#include "file/stream.h"

struct gf_suspicion {
	bool may_wait;     /* for more of a pipe than its first row */
	bool expects_nuls; /* they end its rows, so that one proves nothing */
	bool needs_suffix; /* any bytes may be rows, so the file's name must agree */
};

/* Fails, with a command that pipes it in, if the decoded stream starts like such a file. It only looks. */
GF_MUST_USE int gf_refuse_container(struct gf_stream *, struct gf_suspicion, struct gf_error *err);
