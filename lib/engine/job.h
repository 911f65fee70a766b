/* What every command is asked, and what it reports back. */
#pragma once

#include "base/progress.h"
#include "device/backend.h"
#include "schema/input.h"

struct gf_stats {
	uint64_t rows_in, rows_out, bytes_in;
	uint64_t blank, bad;
	uint64_t chunks, gpu_rows;
};

struct gf_job {
	struct gf_input input;
	struct gf_spelling spelling;
	const char *keys; /* every -k, joined by commas; or NULL */
	bool skip_bad_rows;
	const char *rejects;

	const char *output;
	uint8_t to_delimiter; /* of --to, or 0 */
	bool sync;

	unsigned threads;
	uint64_t memory;
	size_t chunk_size; /* 0 leaves it to the back end */
	struct gf_backend *backend;
	struct gf_backend *host; /* the CPU, for the few tasks that only it can do */
	void (*warn)(const char *message);

	struct gf_progress progress;
	struct gf_stats stats;
};
