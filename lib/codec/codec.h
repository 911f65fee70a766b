/* Compressed formats. Each is one file and one entry in the table of codec.c. A codec does no I/O. */
#pragma once

#include "base/buffer.h"

/* A decoder lowers both sizes by what it has used. */
struct gf_transfer {
	const char *name; /* of the input, for messages */
	const uint8_t *in;
	uint8_t *out;
	size_t in_size, out_size;
	bool complete; /* the input may end here; the caller keeps it from one call to the next */
};

#define GF_MAGIC(bytes)                                                                                        \
	{                                                                                                      \
		(const uint8_t *)(bytes), sizeof(bytes) - 1                                                    \
	}

struct gf_codec {
	const char *name, *suffix;
	const char *version; /* as --version lists it, or NULL */
	struct gf_text magic[2];
	const char *refusal; /* for a format that is known and cannot be read; it then has no functions */

	/* A decoder's state, or NULL with err set. */
	void *(*open)(struct gf_error *err);
	int (*decode)(void *decoder, struct gf_transfer *, struct gf_error *err);
	void (*close)(void *decoder);

	/* Optional. Replaces the bytes with a whole stream, which can be joined to others. */
	int (*encode)(struct gf_buffer *, struct gf_error *err);

	/* Optional, for blocks that state their sizes and so decode apart. A size is 0 if it is not stated. */
	size_t block_header_size;
	size_t (*stored_size)(const uint8_t *header);
	size_t (*decoded_size)(struct gf_text block);
};

extern const struct gf_codec gf_gzip, gf_zstd;
/* Ends in NULL. */
extern const struct gf_codec *const gf_codecs[];

/* The codec whose suffix ends the name, or NULL. */
const struct gf_codec *gf_codec_for_name(const char *name, bool any_case);
/* Whether the name ends in `suffix`, in any case, before any codec's suffix. */
bool gf_name_has_suffix(const char *name, const char *suffix);

/* For decoders. Returns -1. */
int gf_fail_damaged(
    const struct gf_codec *, const struct gf_transfer *, const char *cause, struct gf_error *err);

/* The conversion of text to UTF-8 is a decoder too. It has no entry, and gf_encoding_open makes its state. */
extern const struct gf_codec gf_encoding;
GF_MUST_USE void *gf_encoding_open(const char *encoding, struct gf_error *err);
