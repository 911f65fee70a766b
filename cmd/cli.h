/* What the four commands share: their common options, and all that surrounds a job. */
#pragma once

#include <getopt.h>

#include "engine/job.h"

/* A tool numbers its options that have no letter from here. */
#define CLI_FIRST_TOOL_OPTION 512

struct cli_tool {
	const char *name;
	const char *help;      /* what is used most, in up to 19 lines */
	const char *more_help; /* its other options, in groups */
	const char *letters;
	const struct option *options; /* ends in zeros */
	bool compresses;              /* so it takes --level */
	bool streams;                 /* it prints rows while it is still reading */
	void (*take_option)(int code, const char *value);
	/* Whether it writes to standard output, going by cli_given. NULL means that it does unless -o is given.
	 */
	bool (*prints)(void);
};

/* Sets up signals and reads the options. Ends the program for --help, --version and bad usage. */
struct gf_job *cli_parse(const struct cli_tool *, int argc, char **argv);
/* An option's last value, "" if it takes none, or NULL if it is absent. Known before any option is taken. */
const char *cli_given(int code);
/* Takes the first operand off the front of the job's inputs, or returns NULL if there is none. */
const char *cli_take_operand(struct gf_job *);
bool cli_reads_stdin(const struct gf_job *);
/* The long name of an option that was given and says how to read input, or NULL. */
const char *cli_input_option(void);

/* Spares cli_start from finding the machine's limits, which takes a fifth of the shortest runs. */
void cli_need_little(struct gf_job *);
/* Fills in the limits and the parts of directories, opens the back end and starts the progress bar. */
GF_MUST_USE int cli_start(struct gf_job *, struct gf_error *err);
/* Prints the failure or the statistics, and returns the exit status. */
int cli_finish(struct gf_job *, bool failed, const struct gf_error *err);
