#include "file/decode.h"

/* A pipe's frames are held in memory, and a file's are only walked through. */
enum { LARGEST_PIPED_FRAME = 4 << 20, LARGEST_FRAME = 32 << 20, WINDOW_SIZE = 512 };
/* ISA-L copies its window in every call, so each should have a block's worth of input. */
enum { STORED_READ = 256 << 10 };

struct decoder {
	struct gf_stream stream;
	const struct gf_codec *codec;
	const char *format; /* as messages call it */
	void *state;        /* NULL once the input has ended, and for split frames until they are read */
	size_t memory;      /* that the state had then */
	bool complete;
	bool is_split;                            /* other decoders have some of the input's frames */
	enum gf_frame_mark first_mark, last_mark; /* among its own */
	bool is_flushing; /* the input has ended, and iconv may still hold a letter that an accent could have
	                     followed */
};

static void release(struct gf_stream *stream)
{
	struct decoder *decoder = (struct decoder *)stream;

	if (!decoder->state)
		return;
	decoder->memory = gf_decoder_memory(stream);
	decoder->codec->close(decoder->state);
	decoder->state = NULL;
}

static int fail_cut_short(const struct decoder *decoder, const char *sign, struct gf_error *err)
{
	return gf_fail_advising(err, gf_advice("fetch or write the file again"),
	    "%s: the %s data is %s, so the input is cut short", decoder->stream.name, decoder->format, sign);
}

static int check_ended(const struct decoder *decoder, enum gf_frame_mark last, struct gf_error *err)
{
	return last == GF_START_MARK || last == GF_AWAITS_END
	    ? fail_cut_short(decoder, "without its end marker", err)
	    : 0;
}

/* A second start shows that a cut file had another put after it. */
static int follow_mark(struct decoder *decoder, enum gf_frame_mark mark, struct gf_error *err)
{
	if (mark == GF_START_MARK && check_ended(decoder, decoder->last_mark, err))
		return -1;
	decoder->first_mark = decoder->first_mark ? decoder->first_mark : mark;
	decoder->last_mark = mark ? mark : decoder->last_mark;
	return 0;
}

/* Returns the bytes that it has used and made, or -1. */
static ssize_t decode_some(
    struct decoder *decoder, uint8_t *out, size_t size, size_t *done, struct gf_error *err)
{
	struct gf_stream *below = decoder->stream.below;
	size_t available = gf_stream_ahead_size(below), room = size - *done;
	struct gf_transfer transfer = {decoder->stream.name, gf_stream_ahead(below), NULL, available, room,
	    decoder->complete, GF_UNMARKED};

	transfer.in = decoder->is_flushing ? NULL : transfer.in;
	transfer.out = out + *done;
	if (decoder->codec->decode(decoder->state, &transfer, err) || follow_mark(decoder, transfer.mark, err))
		return -1;
	decoder->complete = transfer.complete;
	gf_stream_consume(below, available - transfer.in_size);
	*done += room - transfer.out_size;
	return (ssize_t)(available - transfer.in_size + room - transfer.out_size);
}

/* Returns as a producer does. */
static ssize_t read_more(struct decoder *decoder, bool wait, struct gf_error *err)
{
	struct gf_stream *below = decoder->stream.below;
	ssize_t count = gf_stream_fill(below, wait, err);

	if (count == 0 && (!decoder->complete || gf_stream_ahead_size(below)))
		return fail_cut_short(decoder, "truncated", err);
	if (count == 0 && !decoder->is_split && check_ended(decoder, decoder->last_mark, err))
		return -1;
	if (count == 0 && decoder->codec == &gf_encoding && !decoder->is_flushing) {
		decoder->is_flushing = true;
		return 1;
	}
	decoder->stream.ended = count == 0;
	if (count == 0)
		release(&decoder->stream);
	return count;
}

static int open_codec(struct decoder *decoder, struct gf_error *err)
{
	return (decoder->state = decoder->codec->open(err)) ? 0 : gf_blame(err, "%s", decoder->stream.name);
}

/* What comes before a cut is good. What comes before damage is good only up to the last checksum. */
static ssize_t decode(struct gf_stream *stream, uint8_t *out, size_t size, bool wait, struct gf_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;
	size_t done = 0, checked = 0;
	ssize_t count = 1;

	if (!decoder->state && open_codec(decoder, err))
		return -1;
	while (done < size && count > 0) {
		if ((count = decode_some(decoder, out, size, &done, err)) < 0)
			return checked ? (ssize_t)checked : -1;
		checked = decoder->complete ? done : checked;
		/* A character may not fit what is left of the room. */
		if (done && decoder->codec == &gf_encoding)
			break;
		if (count == 0)
			count = read_more(decoder, wait && done == 0, err);
	}
	return done ? (ssize_t)done : count;
}

static struct decoder *push(
    struct gf_stream **stream, const struct gf_codec *codec, const char *format, struct gf_error *err)
{
	struct decoder *decoder = gf_stream_push(stream, sizeof *decoder, decode, release, err);

	if (decoder) {
		decoder->codec = codec;
		decoder->format = format;
	}
	return decoder;
}

static int push_codec(struct gf_stream **stream, const struct gf_codec *codec, struct gf_error *err)
{
	if (!codec->open)
		return gf_fail_advising(err,
		    gf_advice("build with %s, or pipe it through %s -dc", codec->library, codec->name),
		    "%s: this build cannot read %s", (*stream)->name, codec->name);
	struct decoder *decoder = push(stream, codec, codec->name, err);

	if (!decoder)
		return -1;
	decoder->stream.codec = codec;
	decoder->stream.below->fill_size = STORED_READ;
	return open_codec(decoder, err);
}

/* Returns 1, 0 or -1. Waits only while the bytes so far agree. */
static int starts_with(struct gf_stream *stream, const struct gf_magic *magic, struct gf_error *err)
{
	for (size_t size = 1; size <= magic->size; size++) {
		int present = gf_stream_peek(stream, size, err);

		if (present <= 0 || !gf_magic_agrees(magic, gf_stream_ahead(stream), size))
			return present < 0 ? -1 : 0;
	}
	return magic->size > 0;
}

int gf_decompress(struct gf_stream **stream, struct gf_error *err)
{
	for (const struct gf_codec *const *codec = gf_codecs; *codec; codec++) {
		for (size_t i = 0; i < GF_MAGICS; i++) {
			int found = starts_with(*stream, &(*codec)->magic[i], err);

			if (found)
				return found < 0 ? -1 : push_codec(stream, *codec, err);
		}
	}
	return 0;
}

int gf_decompress_by_name(struct gf_stream **stream, struct gf_error *err)
{
	const struct gf_codec *codec = gf_codec_for_name((*stream)->name);
	int present = gf_stream_peek(*stream, 1, err);

	if (present <= 0)
		return present;
	return codec ? push_codec(stream, codec, err) : 0;
}

int gf_transcode(struct gf_stream **stream, const char *encoding, struct gf_error *err)
{
	if ((*stream)->produce == decode && ((struct decoder *)*stream)->codec == &gf_encoding)
		return 0;
	struct decoder *decoder = push(stream, &gf_encoding, encoding, err);

	return decoder && (decoder->state = gf_encoding_open(encoding, err)) ? 0 : -1;
}

/* A walk from one frame's headers to the next. */
struct walk {
	struct gf_frame frame;
	struct gf_stream *stored;
	uint64_t start, largest; /* of the current frame */
	bool wait;
	ssize_t last_count; /* as gf_stream_look gave it */
	struct gf_error *err;

	/* Small frames should not take a system call each. */
	uint64_t window_start, window_end;
	uint8_t window[WINDOW_SIZE];
};

static bool look(struct gf_frame *frame, uint64_t offset, uint8_t *out, size_t size)
{
	struct walk *walk = (struct walk *)frame;
	uint64_t start = walk->start + offset;

	if (offset + size > walk->largest)
		return false;
	if (start < walk->window_start || start + size > walk->window_end) {
		walk->last_count =
		    gf_stream_look(walk->stored, start, walk->window, size, WINDOW_SIZE, walk->wait, walk->err);
		if (walk->last_count <= 0)
			return false;
		walk->window_start = start;
		walk->window_end = start + (uint64_t)walk->last_count;
	}
	memcpy(out, walk->window + (start - walk->window_start), size);
	return true;
}

/* Moves past whole frames: one, and then as many as decode to `size` bytes with it. */
static void walk_frames(struct walk *walk, const struct gf_codec *codec, size_t size)
{
	struct gf_frame *frame = &walk->frame;
	uint64_t decoded = 0;
	uint8_t last;

	while (walk->start < size && codec->measure(frame) && look(frame, frame->stored_size - 1, &last, 1)) {
		if (decoded && decoded + frame->decoded_size > size)
			return;
		decoded += frame->decoded_size;
		walk->start += frame->stored_size;
		walk->wait = false;
	}
}

int gf_split_frames(
    struct gf_stream *stream, size_t size, bool wait, struct gf_stream **frames, struct gf_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;
	uint64_t left = gf_stream_left_in_file(stream->below);
	bool is_piped = left == GF_NO_FILE;
	/* A writer that has not stated a frame's size may be slow to end it, and its rows must not wait. */
	struct walk walk = {.frame = {.look = look, .needs_size = is_piped},
	    .stored = stream->below,
	    .largest = is_piped ? LARGEST_PIPED_FRAME : LARGEST_FRAME,
	    .wait = wait,
	    .err = err};

	if (decoder->codec->measure)
		walk_frames(&walk, decoder->codec, size);
	if (walk.last_count == -1)
		return -1;
	if (walk.start == 0 || walk.start == left)
		return walk.start == 0 && walk.last_count == GF_PAUSED ? GF_PAUSED : 0;
	decoder->complete = decoder->is_split = true;
	/* Opening the codec is slow, and is left to the thread that reads the frames. */
	if ((*frames = gf_stream_split(stream->below, walk.start, err)) &&
	    push(frames, decoder->codec, decoder->format, err)) {
		(*frames)->codec = decoder->codec;
		((struct decoder *)*frames)->is_split = true;
		return 1;
	}
	gf_stream_close(*frames);
	return -1;
}

size_t gf_decoder_memory(const struct gf_stream *stream)
{
	const struct decoder *decoder = (const struct decoder *)stream;

	if (!decoder->state)
		return decoder->memory;
	return stream->below->ahead.capacity +
	    (decoder->codec->memory ? decoder->codec->memory(decoder->state) : 0);
}

int gf_follow_marks(
    const struct gf_stream *stream, bool ends_input, enum gf_frame_mark *last, struct gf_error *err)
{
	const struct decoder *decoder = (const struct decoder *)stream;

	if (decoder->first_mark == GF_START_MARK && check_ended(decoder, *last, err))
		return -1;
	*last = decoder->last_mark ? decoder->last_mark : *last;
	return ends_input ? check_ended(decoder, *last, err) : 0;
}
