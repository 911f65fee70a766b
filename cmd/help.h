/* --help and --version. Each prints to standard output, and ends the program. */
#pragma once

#include "cli.h"

_Noreturn void print_help(const struct cli_tool *, const struct cli_option *shared);
_Noreturn void print_version(void);
