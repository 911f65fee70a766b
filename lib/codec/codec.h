/* Compressed formats. Each is one file and one entry in the table of codec.c. A codec does no I/O. */
#pragma once

#include "base/buffer.h"
#include "base/library.h"

/* What a frame says about the end of its file. Without these, a cut between two frames would not show. */
enum gf_frame_mark {
	GF_UNMARKED,
	GF_START_MARK, /* an end mark must follow, before any other start mark */
	GF_AWAITS_END, /* an end mark must follow */
	GF_END_MARK
};

/* A decoder lowers both sizes by what it has used. The caller keeps `complete` from one call to the next. */
struct gf_transfer {
	const char *name;  /* of the input, for messages */
	const uint8_t *in; /* NULL tells gf_encoding that the input has ended */
	uint8_t *out;
	size_t in_size, out_size;
	bool complete;           /* a frame ends here */
	enum gf_frame_mark mark; /* set by the call that ends a frame */
};

/* The bytes that start a format. Each lies between those of `least` and `most`. */
struct gf_magic {
	const char *least, *most;
	size_t size;
};

/* clang-format off */
#define GF_MAGIC_RANGE(least, most) {least, most, sizeof(least) - 1}
/* clang-format on */
#define GF_MAGIC(bytes) GF_MAGIC_RANGE(bytes, bytes)
#define GF_MAGICS 2

/* A frame decodes apart from its neighbours. gzip calls it a member, and bgzip a block. */
struct gf_frame {
	/* Copies a few of the frame's bytes. Returns false if they cannot be had. */
	bool (*look)(struct gf_frame *, uint64_t offset, uint8_t *out, size_t size);
	uint64_t stored_size, decoded_size; /* the second may be too high */
	bool needs_size;                    /* give up on a frame that does not state its decoded size */
};

struct gf_codec {
	const char *name;    /* also that of its command */
	const char *suffix;  /* with its dot */
	const char *library; /* what it needs at build time */
	const char *version; /* as --version lists it; NULL, and no functions, in a build without the library */
	struct gf_magic magic[GF_MAGICS];

	/* A decoder's state, or NULL with err set. */
	void *(*open)(struct gf_error *err);
	/* Stops at the end of a frame. A failure leaves the transfer undefined. */
	int (*decode)(void *decoder, struct gf_transfer *, struct gf_error *err);
	void (*close)(void *decoder);
	/* Optional: the memory that a decoder has taken, if that can be much. */
	size_t (*memory)(void *decoder);
	/* Optional: sets the frame's sizes, or returns false if only decoding would find them. */
	bool (*measure)(struct gf_frame *);

	/* Optional. Appends frames that hold these bytes. Any number of threads at once. */
	int (*encode)(struct gf_text, int level, struct gf_buffer *out, struct gf_error *err);
	int default_level, highest_level; /* the lowest is 1; they are 0 if it is never written */
	struct gf_text empty;             /* a whole file that holds nothing */
	/* With a start mark, only files of several frames have marks. Without one, every file has the end mark.
	 */
	struct gf_text start_mark, end_mark;
};

extern const struct gf_codec gf_gzip, gf_zstd, gf_xz, gf_bzip2;
/* Ends in NULL. */
extern const struct gf_codec *const gf_codecs[];

/* The codec whose suffix ends the name, in any case, or NULL. */
const struct gf_codec *gf_codec_for_name(const char *name);
/* Whether the name ends in `suffix`, in any case, before any codec's suffix. */
bool gf_name_has_suffix(const char *name, const char *suffix);

/* Whether these bytes agree with the magic as far as both go. */
bool gf_magic_agrees(const struct gf_magic *, const uint8_t *bytes, size_t size);

/* How an output is compressed. Zeros mean that it is not. */
struct gf_compression {
	const struct gf_codec *codec;
	int level; /* 0 is the codec's default */
};

/* Refuses, as bad usage, what this build cannot do. `name` is what asked for the codec. */
GF_MUST_USE int gf_check_compression(struct gf_compression, const char *name, struct gf_error *err);
/* Appends frames that hold these bytes. */
GF_MUST_USE int gf_compress(struct gf_compression, struct gf_text, struct gf_buffer *out, struct gf_error *err);
/* Replaces the buffer's bytes with such frames. */
GF_MUST_USE int gf_compress_in_place(struct gf_compression, struct gf_buffer *, struct gf_error *err);

/* What has been written of one compressed file. Starts as zeros. */
struct gf_framing {
	bool has_frames, has_start_mark;
};

/*
 * Call for each stretch of a file's frames, in order, and write the result before it. `may_go_on` must be true
 * unless these frames are the last.
 */
struct gf_text gf_frames_opening(
    struct gf_compression, struct gf_framing *, struct gf_text frames, bool may_go_on);
/* What must follow the frames of a file, which may have none. */
struct gf_text gf_frames_ending(struct gf_compression, struct gf_framing);

/* For codecs: the size of the next of as few equal pieces as `size` takes, none of them over `largest`. */
size_t gf_even_piece(size_t size, size_t largest);
/* For decoders: passes zeros after a frame, which some archivers add. */
void gf_skip_padding(struct gf_transfer *);
/* Returns -1. */
int gf_fail_damaged(
    const struct gf_codec *, const struct gf_transfer *, const char *cause, struct gf_error *err);

/* The conversion of text to UTF-8 is a decoder too. It has no entry, and gf_encoding_open makes its state. */
extern const struct gf_codec gf_encoding;
GF_MUST_USE void *gf_encoding_open(const char *encoding, struct gf_error *err);

/* gf_load_library for the codec's library. Thread-safe. */
GF_MUST_USE int gf_load_codec(
    const struct gf_codec *, const char *file, const struct gf_import *, struct gf_error *err);
