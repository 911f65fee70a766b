/*
 * Many part files in a staged directory, written with few large calls, in bounded memory and under any limit on
 * open files.
 *
 * A part takes bytes from one thread at a time. A full buffer is not written there and then, but set aside in
 * that thread's gf_write_queue, to be written once the thread has let go of the part.
 */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "base/array.h"
#include "codec/codec.h"
#include "file/directory.h"

struct gf_part {
	struct gf_buffer pending;
	uint64_t rows; /* the caller counts them */
	uint64_t bytes_set_aside;
	uint64_t compressed_size;
	struct gf_framing framing;
	char *path;
	int fd; /* or -1 if it is opened for each write */
};

#define GF_PART_BLOCK 4096
#define GF_MAX_PARTS (1u << 28)

/* Starts as zeros, and must not move once its directory is staged. */
struct gf_fanout {
	struct gf_directory directory;
	struct gf_compression compression;
	unsigned threads;
	uint64_t memory;
	struct gf_part **blocks; /* parts never move */
	uint32_t count;
	uint32_t kept_open; /* the first this many parts keep a descriptor */
	sem_t spare_descriptors;
	_Atomic size_t buffer_size;
};

struct gf_queued_write {
	struct gf_part *part;
	struct gf_buffer bytes; /* lent, if it has no capacity */
	uint64_t offset;
	bool is_followed; /* by more bytes for its part */
};

/* Buffers that are on their way to their files. */
struct gf_write_queue GF_ARRAY(struct gf_queued_write);

/* Call once the directory is staged. Buffers take a share of `memory`. */
GF_MUST_USE int gf_fanout_open(
    struct gf_fanout *, struct gf_compression, unsigned threads, uint64_t memory, struct gf_error *err);

/*
 * Creates the next part's file; the caller adds any codec's suffix. Returns 0, 1 if the file system already has
 * that name, or -1. One thread at a time, though others may be writing.
 */
GF_MUST_USE int gf_fanout_add(struct gf_fanout *, const char *path, struct gf_error *err);

static inline const char *gf_fanout_suffix(const struct gf_fanout *fanout)
{
	return fanout->compression.codec ? fanout->compression.codec->suffix : "";
}
static inline struct gf_part *gf_fanout_part(const struct gf_fanout *fanout, uint64_t number)
{
	return &fanout->blocks[number / GF_PART_BLOCK][number % GF_PART_BLOCK];
}

/* Before compression. */
static inline uint64_t gf_part_size(const struct gf_part *part)
{
	return part->bytes_set_aside + part->pending.size;
}

GF_MUST_USE int gf_part_make_room(
    struct gf_fanout *, struct gf_part *, size_t size, struct gf_write_queue *, struct gf_error *err);

/* Makes room for `size` bytes, and GF_SLACK more, at the end of the part's `pending`. */
GF_MUST_USE static inline int gf_part_reserve(struct gf_fanout *fanout, struct gf_part *part, size_t size,
    struct gf_write_queue *queue, struct gf_error *err)
{
	if (GF_LIKELY(part->pending.capacity - part->pending.size > size))
		return 0;
	return gf_part_make_room(fanout, part, size, queue, err);
}

/* Sets the part's buffer aside now, which frees its memory sooner. */
GF_MUST_USE int gf_part_set_aside(struct gf_part *, struct gf_write_queue *, struct gf_error *err);

/* Appends bytes without copying them. They must stay as they are until gf_queue_write. Not with a codec. */
GF_MUST_USE int gf_part_lend(
    struct gf_part *, const uint8_t *bytes, size_t size, struct gf_write_queue *, struct gf_error *err);

/* Writes what was set aside, or only encodes it under a codec. Any number of threads at once. */
GF_MUST_USE int gf_queue_write(struct gf_fanout *, struct gf_write_queue *, struct gf_error *err);
/* Writes at once if very many buffers were set aside, since their parts have new ones by now.  */
GF_MUST_USE int gf_queue_relieve(struct gf_fanout *, struct gf_write_queue *, struct gf_error *err);
/* Writes what was compressed. Call it after each gf_queue_write, in the order in which parts were filled. */
GF_MUST_USE int gf_queue_commit(struct gf_fanout *, struct gf_write_queue *, struct gf_error *err);
void gf_queue_free(struct gf_write_queue *);

/* Calls `visit` for each part, on all threads. Its buffer is the thread's, and starts empty each time. */
GF_MUST_USE int gf_fanout_each(struct gf_fanout *,
    int (*visit)(void *context, uint32_t part, struct gf_buffer *, struct gf_error *err), void *context,
    struct gf_error *err);
/* Puts text before all that a part has been given. For such a visit. */
GF_MUST_USE int gf_part_prepend(
    struct gf_fanout *, struct gf_part *, struct gf_buffer *text, struct gf_error *err);

/* Writes what is left and closes every file. */
GF_MUST_USE int gf_fanout_finish(struct gf_fanout *, struct gf_error *err);

/* More columns for the manifest. Their names and their values each start with a tab. */
struct gf_manifest_columns {
	const char *names;
	int (*append)(const void *context, uint32_t part, struct gf_buffer *line, struct gf_error *err);
	const void *context;
};

/* `more` may be NULL. Compressed parts get their stored size last. */
GF_MUST_USE int gf_fanout_write_manifest(
    const struct gf_fanout *, const struct gf_manifest_columns *more, struct gf_error *err);

/* Accepts any state, and discards the directory unless it was published. */
void gf_fanout_free(struct gf_fanout *);
