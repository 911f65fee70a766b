/* The progress bar: one line on standard error, drawn by a thread of its own. */
#ifndef GF_CMD_PROGRESS_H
#define GF_CMD_PROGRESS_H

#include "base/progress.h"

/* `asked` shows it at once, and also on a standard error that is no terminal. */
void progress_start(const struct gf_progress *, bool asked);
void progress_stop(void);

/* Clears the line, whichever stage of a pipeline drew it, for a message. Safe in a signal handler. */
void progress_erase(void);

#endif
