/* What the four commands share: their common options, and all that surrounds a job. */
#pragma once

#include "engine/job.h"
#include "option_table.h"

struct cli_tool {
	const char *name;
	const char *usage;                /* the top of --help, with examples */
	const struct cli_option *options; /* ends in zeros */
	bool streams;                     /* it prints rows while it is still reading */
	/* Whether it writes to standard output, going by option_value alone. NULL means unless -o is given. */
	bool (*prints)(void);
};

/* Sets up signals and reads the options. Ends the program for --help, --version and bad usage. */
struct gf_job *cli_parse(const struct cli_tool *, int argc, char **argv);
/* Takes the first operand off the front of the job's inputs, or returns NULL if there is none. */
const char *cli_take_operand(struct gf_job *);
bool cli_reads_stdin(const struct gf_job *);

/* Spares cli_start from finding the machine's limits, which takes a fifth of the shortest runs. */
void cli_need_little(struct gf_job *);
/* Fills in the limits and the parts of directories, opens the back end and starts the progress bar. */
GF_MUST_USE int cli_start(struct gf_job *, struct gf_error *err);
/* Prints the failure or the statistics, and returns the exit status. */
int cli_finish(struct gf_job *, bool failed, const struct gf_error *err);
