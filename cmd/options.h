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

/* Leaves the operands as the job's inputs. What is not given stays 0 or NULL. */
void read_options(const struct cli_tool *, int argc, char **argv, struct gf_job *, struct settings *);
