/* The bytes of one input: a file or a pipe, perhaps under decoders. One thread at a time. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/progress.h"

/* Returned in place of a count when nothing can be had without waiting. */
#define GF_PAUSED (-2)

struct gf_stream;
struct gf_noted_part;

/*
 * Returns a count above 0, 0 at the end, GF_PAUSED unless `wait` is set, or -1 with err set. With a count it
 * may set err too, for a failure that comes after those bytes.
 */
typedef ssize_t gf_producer(struct gf_stream *, uint8_t *out, size_t size, bool wait, struct gf_error *err);

struct gf_stream {
	const char *name; /* for messages */
	gf_producer *produce;
	void (*release)(struct gf_stream *); /* or NULL */
	const struct gf_codec *codec;        /* that its bytes have been through, or NULL */
	struct gf_stream *below;             /* owned */
	struct gf_buffer ahead;              /* produced, and from `taken` on not yet consumed */
	size_t taken, fill_size;             /* the second is 0 for the usual one */
	uint64_t produced;                   /* so far, if it decodes */
	bool ended;
	struct gf_error failure; /* every later read meets it */
};

struct gf_file_source {
	const char *path;                 /* "-" is standard input */
	const int *copy;                  /* if not NULL, a file to read from its start in place of the path */
	const int *cancel;                /* if not NULL, a descriptor that ends a wait by becoming readable */
	struct gf_progress *progress;     /* may be NULL */
	const struct gf_noted_part *part; /* if not NULL, the file must be this one (file/snapshot.h) */
};

/* What messages call the input at this path. */
static inline const char *gf_input_name(const char *path)
{
	return strcmp(path, "-") == 0 ? "(stdin)" : path;
}

/* The bytes as they are stored. Returns NULL with err set. */
GF_MUST_USE struct gf_stream *gf_stream_open(const struct gf_file_source *, struct gf_error *err);
/* A zeroed struct that starts with a stream, which has the name and the codec of another. NULL with err set. */
GF_MUST_USE void *gf_stream_new(const struct gf_stream *, size_t size, gf_producer *,
    void (*release)(struct gf_stream *), struct gf_error *err);
/* Puts such a one on top, to be closed with the rest. */
GF_MUST_USE void *gf_stream_push(
    struct gf_stream **, size_t size, gf_producer *, void (*release)(struct gf_stream *), struct gf_error *err);
/* Takes NULL too. */
void gf_stream_close(struct gf_stream *);

/* Fills `out`, unless the input ends or, if `eager`, pauses after some bytes. Returns the count, or -1. */
GF_MUST_USE ssize_t gf_stream_read(
    struct gf_stream *, uint8_t *out, size_t size, bool eager, struct gf_error *err);

/* The same, but it also stops before a failure, which the next call meets. */
GF_MUST_USE ssize_t gf_stream_read_good(
    struct gf_stream *, uint8_t *out, size_t size, bool eager, struct gf_error *err);
/* One call of the producer, for a stream that has nothing ahead. */
GF_MUST_USE ssize_t gf_stream_produce(
    struct gf_stream *, uint8_t *out, size_t size, bool wait, struct gf_error *err);

/* Appends all that is left to a buffer in bulk memory, or stops soon after it has more than `most`. */
GF_MUST_USE int gf_stream_read_all(
    struct gf_stream *, struct gf_buffer *bulk, uint64_t most, struct gf_error *err);

/* The bytes that can be looked at without consuming them. GF_SLACK more are readable. */
static inline const uint8_t *gf_stream_ahead(const struct gf_stream *stream)
{
	return stream->ahead.data + stream->taken;
}

static inline size_t gf_stream_ahead_size(const struct gf_stream *stream)
{
	return stream->ahead.size - stream->taken;
}

static inline void gf_stream_consume(struct gf_stream *stream, size_t size)
{
	stream->taken += size;
}

/* Adds to those bytes, and may move them. Returns as `produce` does. */
GF_MUST_USE ssize_t gf_stream_fill(struct gf_stream *, bool wait, struct gf_error *err);
/* Returns 1 once `size` bytes are ahead, 0 if the input ends first, or -1. */
GF_MUST_USE int gf_stream_peek(struct gf_stream *, size_t size, struct gf_error *err);
/* Returns 1, 0 or -1. Waits only while the bytes so far agree. */
GF_MUST_USE int gf_stream_starts_with(struct gf_stream *, const char *magic, size_t size, struct gf_error *err);

/* Part of a regular file, to be read with gf_read_at for as long as the stream is open. */
struct gf_extent {
	int fd;
	uint64_t offset, size;
};

/* Consumes up to `size` bytes without reading them. False unless the stream is a plain file with more. */
bool gf_stream_claim(struct gf_stream *, uint64_t size, struct gf_extent *);

#define GF_NO_FILE UINT64_MAX

/* How much of a plain file is not consumed yet, by its size when it was opened; or GF_NO_FILE. */
uint64_t gf_stream_left_in_file(const struct gf_stream *);
/* Copies `least` to `most` bytes from this far ahead. Returns as a producer does, and 0 if there are fewer. */
GF_MUST_USE ssize_t gf_stream_look(struct gf_stream *, uint64_t offset, uint8_t *out, size_t least, size_t most,
    bool wait, struct gf_error *err);
/*
 * Consumes `size` bytes, the last of which has been looked at, and makes a stream of them that another thread
 * can read for as long as this one is open. Returns NULL with err set.
 */
GF_MUST_USE struct gf_stream *gf_stream_split(struct gf_stream *, uint64_t size, struct gf_error *err);
