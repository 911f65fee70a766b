/*
 * What the files of the CUDA back end share. A chunk is uploaded, scanned for marks, evaluated a row to a
 * thread, and perhaps reduced by its keys. What is kept is gathered and downloaded. Each worker has a stream of
 * its mine.
 */
#pragma once

#include "device.cuh"
#include "device/backend.h"

extern "C" {
#include "base/buffer.h"
}

struct gf_gpu {
	gf_backend backend;
	int device;
	size_t memory;    /* that was free at the start */
	unsigned workers; /* atomic: those that are open */
	size_t row_size;  /* atomic: about the average in the last full chunk, or 0 */
};

/* The card's copy of a task, which all its workers share. */
struct gf_gpu_session {
	gf_session session;
	gf_gpu *gpu;
	gf_task task; /* its pointers lead to the card; index.file is null if the table did not fit */
	gf_memory<GF_ON_CARD_ZEROED> constants, table;
};
/* What the kernels count in one chunk. The types are those that CUDA's atomics take. */
struct gf_tally {
	uint64_t marks_and_rows;
	unsigned quoted_lines, stray_text;
	struct evaluated {
		unsigned long long kept_and_bad, key_bytes; /* a reduction counts these again */
		unsigned blank, filtered, damaged, too_long;
	} rows;
};

/* A batch's arrays, in one stretch of memory so that one copy moves them. Those not needed are null. */
struct gf_results {
	gf_span *bad_rows, *rows, *keys;
	uint64_t *values, *prefixes, *words;
	uint32_t word_stride;
	uint32_t *firsts, *weights;
	gf_span *fields; /* last, as they often stay on the card */
};

/* Which of a warp's rows are kept, and which are bad. */
struct gf_votes {
	uint32_t kept, bad;
};

/* All that the row kernels know of a chunk. Its pointers lead to the card. */
struct gf_kernel_args {
	gf_task task;
	gf_cutoff cutoff;
	const uint8_t *data;
	uint32_t row_count; /* to be evaluated */
	uint32_t sieved;    /* records that are already known to miss the cutoff */
	/*
	 * In text, as on the CPU: separators outside quotes, or the starts of words. In binary: the numbers of
	 * the records to be evaluated, or null for all.
	 */
	const uint32_t *marks;
	const uint32_t *last_marks; /* the place in `marks` of each row's terminator */
	const uint32_t *misquoted;  /* null, or a bit for each row: text follows a closing quote */
	uint32_t merged;            /* rows that were kept, and now only add to a weight */

	gf_results draft; /* a place for every row, kept or not */
	gf_votes *votes;
	uint64_t *tiles;
	uint8_t *key_bytes;
	size_t key_room;
	gf_tally *tally;
};

struct gf_gpu_worker {
	gf_worker worker;
	gf_gpu *gpu;
	const gf_task *task;
	const gf_chunk *submitted;
	const gf_cutoff *submitted_cutoff;
	gf_queue queue;
	gf_kernel_args args;
	gf_tally *tally; /* pinned, and as of the last gf_gpu_read_tally */

	gf_memory<GF_PINNED> input, output, amended, counts;
	gf_buffer amended_keys;
	gf_memory<GF_ON_CARD_ZEROED> chunk, key_bytes, kept_key_bytes;
	gf_memory<GF_ON_CARD> segments, marks, draft, key_table, sorting, floors, gathered, cutoff, card_counts;
};

gf_session *gf_gpu_begin(gf_backend *, const gf_task *, gf_error *err);
gf_worker *gf_gpu_open_worker(gf_session *, gf_error *err);
/* The steps for one chunk, in order. Each fills in more of the worker's args. */
GF_MUST_USE int gf_gpu_upload(gf_gpu_worker *, const gf_chunk *, const gf_cutoff *);
GF_MUST_USE int gf_gpu_scan(gf_gpu_worker *, const gf_chunk *);
GF_MUST_USE int gf_gpu_evaluate(gf_gpu_worker *);
GF_MUST_USE int gf_gpu_reduce(gf_gpu_worker *);
GF_MUST_USE int gf_gpu_gather(gf_gpu_worker *, gf_batch *);
/* The part of gathering that is done on the card. */
GF_MUST_USE int gf_gpu_close_gaps(gf_gpu_worker *, gf_results *on_card);
/* Leaves at each group's first row the prefix of its group_limit-th best, or 0. The draft has its firsts. */
GF_MUST_USE int gf_gpu_find_floors(gf_gpu_worker *, const uint64_t **floors);
/* Completes a batch whose tally has too_long set. */
GF_MUST_USE int gf_gpu_finish_long_rows(gf_gpu_worker *, const gf_chunk *, const gf_cutoff *, gf_batch *);
/* Turns a batch's hashes into entries, for a table that is not on the card. */
GF_MUST_USE int gf_gpu_probe_on_host(const gf_task *, const gf_chunk *, gf_batch *, gf_error *err);

/* Lays out the arrays that the worker's task gives. Returns where the part for the host ends. */
size_t gf_gpu_lay_out(const gf_gpu_worker *, uint32_t count, uint32_t bad_count, gf_carver *, gf_results *);
void gf_gpu_give_arrays(const gf_gpu_worker *, const gf_results *, gf_batch *);

/* Copies a row's share of one of those arrays, if the task gives it. */
template <class T> GF_HD void gf_move(T *to, uint32_t place, const T *from, uint32_t number)
{
	if (to)
		to[place] = from[number];
}

/* The same for the words of its value columns. */
template <class To, class From>
GF_HD void gf_move_words(const gf_plan *plan, const To &to, uint32_t place, const From &from, uint32_t number)
{
	for (size_t i = 0; to.words && i < plan->value_count * GF_USES; i++)
		to.words[i * to.word_stride + place] = from.words[i * from.word_stride + number];
}

/* Waits for the stream. */
GF_MUST_USE static inline int gf_gpu_read_tally(gf_gpu_worker *worker)
{
	return gf_download(worker->queue, worker->tally, worker->args.tally, sizeof(gf_tally)) ||
	        gf_wait(worker->queue)
	    ? -1
	    : 0;
}

int gf_gpu_place(gf_backend *, const gf_placement *keys, size_t count, uint64_t home_buckets, uint64_t *slots,
    gf_error *err);
int gf_gpu_sort(gf_backend *, gf_ranked *items, size_t count, gf_error *err);
