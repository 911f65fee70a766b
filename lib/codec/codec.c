#include "codec/codec.h"

#include <strings.h>

const struct gf_codec *const gf_codecs[] = {&gf_gzip, &gf_zstd, &gf_xz, &gf_bzip2, NULL};

static bool ends_with(const char *name, size_t size, const char *suffix)
{
	size_t length = strlen(suffix);

	return size >= length && strncasecmp(name + size - length, suffix, length) == 0;
}

const struct gf_codec *gf_codec_for_name(const char *name)
{
	for (const struct gf_codec *const *codec = gf_codecs; *codec; codec++)
		if (ends_with(name, strlen(name), (*codec)->suffix))
			return *codec;
	return NULL;
}

bool gf_name_has_suffix(const char *name, const char *suffix)
{
	const struct gf_codec *codec = gf_codec_for_name(name);

	return ends_with(name, strlen(name) - (codec ? strlen(codec->suffix) : 0), suffix);
}

bool gf_magic_agrees(const struct gf_magic *magic, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size && i < magic->size; i++)
		if (bytes[i] < (uint8_t)magic->least[i] || bytes[i] > (uint8_t)magic->most[i])
			return false;
	return true;
}

int gf_check_compression(struct gf_compression how, const char *name, struct gf_error *err)
{
	const struct gf_codec *codec = how.codec;

	if (!codec && how.level)
		return gf_fail_usage(err, "--level applies only to rows that are written in gzip or zstd");
	if (codec && codec->highest_level == 0)
		return gf_fail_usage(err,
		    "%s: %s is read but not written; name it .gz or .zst, or pipe the rows to %s", name,
		    codec->name, codec->name);
	if (codec && !codec->encode)
		return gf_fail_usage(err, "%s: this build cannot write %s; build with %s, or use gzip", name,
		    codec->name, codec->library);
	if (codec && how.level > codec->highest_level)
		return gf_fail_usage(
		    err, "--level: %s has levels from 1 to %d", codec->name, codec->highest_level);
	return 0;
}

int gf_compress(struct gf_compression how, struct gf_text bytes, struct gf_buffer *out, struct gf_error *err)
{
	return bytes.size ? how.codec->encode(bytes, how.level ? how.level : how.codec->default_level, out, err)
	                  : 0;
}

int gf_compress_in_place(struct gf_compression how, struct gf_buffer *buffer, struct gf_error *err)
{
	struct gf_buffer frames = {0};
	bool failed = gf_compress(how, (struct gf_text){buffer->data, buffer->size}, &frames, err);

	buffer->size = 0;
	failed = failed || gf_buffer_append(buffer, frames.data, frames.size, err);
	gf_buffer_free(&frames);
	return failed ? -1 : 0;
}

struct frame_in_memory {
	struct gf_frame frame;
	struct gf_text bytes;
};

static bool look_in_memory(struct gf_frame *frame, uint64_t offset, uint8_t *out, size_t size)
{
	struct gf_text bytes = ((struct frame_in_memory *)frame)->bytes;

	if (offset + size > bytes.size)
		return false;
	memcpy(out, bytes.bytes + offset, size);
	return true;
}

static bool is_one_frame(const struct gf_codec *codec, struct gf_text frames)
{
	struct frame_in_memory first = {{.look = look_in_memory}, frames};

	return codec->measure(&first.frame) && first.frame.stored_size == frames.size;
}

struct gf_text gf_frames_opening(
    struct gf_compression how, struct gf_framing *framing, struct gf_text frames, bool may_go_on)
{
	if (!how.codec || frames.size == 0 || framing->has_frames)
		return (struct gf_text){0};
	framing->has_frames = true;
	framing->has_start_mark = how.codec->start_mark.size && (may_go_on || !is_one_frame(how.codec, frames));
	return framing->has_start_mark ? how.codec->start_mark : (struct gf_text){0};
}

struct gf_text gf_frames_ending(struct gf_compression how, struct gf_framing framing)
{
	if (!how.codec)
		return (struct gf_text){0};
	if (!framing.has_frames)
		return how.codec->empty;
	return framing.has_start_mark || !how.codec->start_mark.size ? how.codec->end_mark
	                                                             : (struct gf_text){0};
}

size_t gf_even_piece(size_t size, size_t largest)
{
	size_t pieces = (size + largest - 1) / largest;

	return (size + pieces - 1) / pieces;
}

void gf_skip_padding(struct gf_transfer *transfer)
{
	while (transfer->complete && transfer->in_size && *transfer->in == 0)
		transfer->in++, transfer->in_size--;
}

int gf_fail_damaged(
    const struct gf_codec *codec, const struct gf_transfer *transfer, const char *cause, struct gf_error *err)
{
	return gf_fail_advising(err, gf_advice("fetch or write the file again"),
	    "%s: the %s data is damaged (%s)", transfer->name, codec->name, cause);
}

int gf_load_codec(
    const struct gf_codec *codec, const char *file, const struct gf_import *imports, struct gf_error *err)
{
	const char *reason = gf_load_library(file, imports);

	if (!reason)
		return 0;
	return gf_fail_advising(err, gf_advice("install it, or pipe the input through %s -dc", codec->name),
	    "cannot load %s (%s)", codec->library, reason);
}
