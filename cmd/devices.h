/* Opens the back ends that --device asks for, and says what became of a GPU. */
#pragma once

#include "engine/job.h"

/* `device` is auto, cpu, cuda or cuda:N. */
GF_MUST_USE int open_devices(struct gf_job *, const char *device, struct gf_error *err);
/* Accepts any state. */
void close_gpu(struct gf_job *);

/* Returns the status for main to return, or ends the process with it if CUDA's exit handlers would hang. */
int exit_in_time(int status);

/* The pairs that end the line of --stats, each after a space. */
struct gpu_stats {
	char text[256];
};

/* Call before close_gpu. `started` is the start of the run, by gf_seconds. */
struct gpu_stats gpu_stats_of(const struct gf_job *, double started);
