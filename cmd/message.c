#include "message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "progress.h"

const char *tool_name = "gfilters";

void say(const char *message)
{
	progress_erase();
	fprintf(stderr, "%s: %s\n", tool_name, message);
}

void exit_with(const struct gf_error *err)
{
	say(gf_message(err).text);
	exit((int)err->status);
}

void usage_error(const char *format, ...)
{
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof message, format, arguments);
	va_end(arguments);
	say(message);
	exit(GF_BAD_USAGE);
}
