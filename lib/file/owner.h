/* A note of which process, on which host, has a temporary. It tells what a lock that is local to a host cannot.
 */
#pragma once

#include <stdbool.h>

/* Writes this process's note. Returns 0, or -1 with errno set. */
int gf_owner_write(int fd);
/* Whether the note at this path is of a process that is running, or of another host, where it may be. */
bool gf_owner_may_live(const char *path);
