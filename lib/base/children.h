/* The commands that this process has started, so that a signal that ends it can end them too. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* The array stays the caller's, and has 0 where no command is running. Call with NULL before it is freed. */
void gf_children_track(const pid_t *children, size_t count);
/* Sends the signal to them and to all that they have started. For a signal handler. */
void gf_children_signal(int number);
