/* The progress bar: one line on standard error, drawn by a thread of its own. */
#pragma once

#include "base/progress.h"

/* Call first if the rows go to the terminal. `for_good` keeps other stages from drawing among them. */
void progress_make_way(bool for_good);
/* `asked` shows it at once, and also on a standard error that is no terminal. */
void progress_start(const struct gf_progress *, bool asked);
void progress_stop(void);

/* Clears the line, whichever stage of a pipeline drew it, for a message. Safe in a signal handler. */
void progress_erase(void);
