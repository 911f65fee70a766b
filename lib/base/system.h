/* System calls that finish their job or say why not. `name` is what a message calls the file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

/* Waits if the descriptor does not block. */
GF_MUST_USE int gf_write_all(int fd, const void *bytes, size_t size, const char *name, struct gf_error *err);
GF_MUST_USE int gf_write_at(
    int fd, const void *bytes, size_t size, uint64_t offset, const char *name, struct gf_error *err);
/* A file that ends too soon is an error. */
GF_MUST_USE int gf_read_at(
    int fd, void *bytes, size_t size, uint64_t offset, const char *name, struct gf_error *err);
/* Closes *fd, if it is open, and sets it to -1. */
GF_MUST_USE int gf_close(int *fd, const char *name, struct gf_error *err);

/* Whether this is a regular file with as many bytes as it states, and some. Those in /proc and /sys are not. */
bool gf_has_stated_size(int fd, const struct stat *);

/* Sees a bind mount too, from Linux 5.8 on. */
bool gf_is_mount_point(const char *path);

/* Lets a pipe hold more, if the descriptor is one and the system agrees. */
void gf_widen_pipe(int fd);

const char *gf_scratch_directory(void);
/* An unlinked file in that directory. Returns its descriptor, or -1 with err set. */
GF_MUST_USE int gf_open_scratch(struct gf_error *err);

/* The bytes that went to scratch files, for --stats. Thread-safe. */
void gf_count_spilled(uint64_t bytes);
uint64_t gf_spilled(void);

double gf_seconds(void);
