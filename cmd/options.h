/* The options that all four commands take. */
#pragma once

#include "cli.h"

enum progress_choice { PROGRESS_IF_WATCHED, PROGRESS_ALWAYS, PROGRESS_NEVER };

/* Those that concern the program around the job. */
struct settings {
	const char *device;
	enum progress_choice progress;
	bool stats;
};

extern struct settings settings;

/* Returns the program's one job, with the operands as its inputs. cli.c fills in the other defaults. */
struct gf_job *read_options(const struct cli_tool *, int argc, char **argv);
