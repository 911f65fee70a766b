#include "file/decode.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <strings.h>
#ifdef GF_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>
#endif

#include "codec/gzip.h"

/* One step of a decoder moves the front of both. */
struct transfer {
	const uint8_t *in;
	uint8_t *out;
	size_t in_size, out_size;
};

struct decoder {
	struct gf_stream stream;
	const char *format;
	int (*step)(struct decoder *, struct transfer *, struct gf_error *err);
	bool complete; /* the input may end here */
	void *state;
	uint64_t lines;
};

static ssize_t decode(struct gf_stream *stream, uint8_t *out, size_t size, bool wait, struct gf_error *err)
{
	struct decoder *decoder = (struct decoder *)stream;
	struct gf_stream *below = stream->below;

	for (;;) {
		size_t available = gf_stream_ahead_size(below);
		struct transfer transfer = {gf_stream_ahead(below), NULL, available, size};

		transfer.out = out;
		if (decoder->step(decoder, &transfer, err))
			return -1;
		gf_stream_consume(below, available - transfer.in_size);
		if (transfer.out_size < size)
			return (ssize_t)(size - transfer.out_size);
		ssize_t count = transfer.in_size < available ? 1 : gf_stream_fill(below, wait, err);

		if (count == 0 && (!decoder->complete || available))
			return gf_fail(err, "%s: the %s data is truncated; fetch or write the file again",
			    stream->name, decoder->format);
		if (count <= 0)
			return count;
	}
}

/* The decoder is on the stack from here on, so closing the stream releases it in any state. */
static struct decoder *push(struct gf_stream **stream, struct decoder kind, struct gf_error *err)
{
	struct decoder *decoder = gf_alloc(1, sizeof *decoder, err);

	if (!decoder)
		return NULL;
	*decoder = kind;
	decoder->stream.name = (*stream)->name;
	decoder->stream.produce = decode;
	decoder->stream.below = *stream;
	*stream = &decoder->stream;
	return gf_buffer_reserve(&decoder->stream.ahead, 0, err) ? NULL : decoder;
}

static int fail_damaged(const struct decoder *decoder, const char *cause, struct gf_error *err)
{
	return gf_fail(err, "%s: the %s data is damaged (%s); fetch or write the file again",
	    decoder->stream.name, decoder->format, cause);
}

static int step_gzip(struct decoder *decoder, struct transfer *transfer, struct gf_error *err)
{
	/* Tapes and some archivers pad with zeros after the last member. */
	while (decoder->complete && transfer->in_size && *transfer->in == 0)
		transfer->in++, transfer->in_size--;
	if (decoder->complete && transfer->in_size == 0)
		return 0;
	const char *problem = gf_inflate(decoder->state, transfer->in, &transfer->in_size, transfer->out,
	    &transfer->out_size, &decoder->complete);

	return problem ? fail_damaged(decoder, problem, err) : 0;
}

static void release_gzip(struct gf_stream *stream)
{
	gf_inflater_free(((struct decoder *)stream)->state);
}

static int push_gzip(struct gf_stream **stream, struct gf_error *err)
{
	struct decoder *decoder = push(
	    stream, (struct decoder){.stream.release = release_gzip, .format = "gzip", .step = step_gzip}, err);

	return decoder && (decoder->state = gf_inflater_new(err)) ? 0 : -1;
}

bool gf_inflates(const struct gf_stream *stream)
{
	return stream->release == release_gzip;
}

bool gf_is_between_members(const struct gf_stream *stream)
{
	return gf_inflates(stream) && ((const struct decoder *)stream)->complete;
}

#ifdef GF_HAVE_ZSTD
static int step_zstd(struct decoder *decoder, struct transfer *transfer, struct gf_error *err)
{
	ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
	ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};

	if (decoder->complete && transfer->in_size == 0)
		return 0;
	size_t result = ZSTD_decompressStream(decoder->state, &out, &in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return gf_fail(
		    err, "%s: out of memory for the window that this zstd data asks for", decoder->stream.name);
	if (ZSTD_isError(result))
		return fail_damaged(decoder, ZSTD_getErrorName(result), err);
	decoder->complete = result == 0;
	transfer->in_size -= in.pos;
	transfer->out_size -= out.pos;
	return 0;
}

static void release_zstd(struct gf_stream *stream)
{
	ZSTD_freeDCtx(((struct decoder *)stream)->state);
}

static int push_zstd(struct gf_stream **stream, struct gf_error *err)
{
	struct decoder *decoder = push(
	    stream, (struct decoder){.stream.release = release_zstd, .format = "zstd", .step = step_zstd}, err);

	if (!decoder || !(decoder->state = ZSTD_createDCtx()))
		return gf_fail_memory(err);
	/* What `zstd --long=31` writes. */
	ZSTD_DCtx_setParameter(decoder->state, ZSTD_d_windowLogMax, 31);
	return 0;
}
#else
static int push_zstd(struct gf_stream **stream, struct gf_error *err)
{
	return gf_fail(err, "%s: this build cannot read zstd; build with libzstd, or pipe it through zstd -dc",
	    (*stream)->name);
}
#endif

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const struct signature {
	const char *magic;
	size_t size;
	int (*push)(struct gf_stream **, struct gf_error *);
	const char *advice;
} signatures[] = {
    {MAGIC("\x1f\x8b"), push_gzip, NULL},
    {MAGIC("\x28\xb5\x2f\xfd"), push_zstd, NULL},
    {MAGIC("\x50\x2a\x4d\x18"), push_zstd, NULL}, /* pzstd starts with a skippable frame */
    {MAGIC("\xfd\x37zXZ\0"), NULL, "an xz file; pipe it through xz -dc"},
    {MAGIC("BZh91AY&SY"), NULL, "a bzip2 file; pipe it through bzip2 -dc"},
    {MAGIC("\x04\x22\x4d\x18"), NULL, "an lz4 file; pipe it through lz4 -dc"},
    {MAGIC("PK\3\4"), NULL, "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
    {MAGIC("\xd0\xcf\x11\xe0"), NULL, "a spreadsheet; save it as CSV"},
    {MAGIC("PAR1\x15"), NULL, "a Parquet file; export it as CSV"},
    {MAGIC("\x89GHT\r\n\x1a\n"), NULL, "a table; ghash-query --dump prints its rows"},
};

int gf_decompress(struct gf_stream **stream, struct gf_error *err)
{
	for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
		const struct signature *known = &signatures[i];
		int found = gf_stream_starts_with(*stream, known->magic, known->size, err);

		if (found < 0)
			return -1;
		if (found)
			return known->push ? known->push(stream, err)
			                   : gf_fail(err, "%s: this is %s", (*stream)->name, known->advice);
	}
	return 0;
}

static bool ends_with(const char *name, size_t size, const char *suffix)
{
	size_t suffix_size = strlen(suffix);

	return size >= suffix_size && strncasecmp(name + size - suffix_size, suffix, suffix_size) == 0;
}

int gf_decompress_by_name(struct gf_stream **stream, struct gf_error *err)
{
	const char *name = (*stream)->name;
	int present = gf_stream_peek(*stream, 1, err);

	if (present <= 0)
		return present;
	if (ends_with(name, strlen(name), ".gz"))
		return push_gzip(stream, err);
	return ends_with(name, strlen(name), ".zst") ? push_zstd(stream, err) : 0;
}

bool gf_name_has_suffix(const char *name, const char *suffix)
{
	size_t size = strlen(name);

	size -= ends_with(name, size, ".gz") ? 3 : ends_with(name, size, ".zst") ? 4 : 0;
	return ends_with(name, size, suffix);
}

static int step_iconv(struct decoder *decoder, struct transfer *transfer, struct gf_error *err)
{
	const uint8_t *at = transfer->out;
	size_t result = iconv(decoder->state, (char **)&transfer->in, &transfer->in_size,
	    (char **)&transfer->out, &transfer->out_size);

	/* What came before the bad bytes goes first, since it may hold an earlier bad row. */
	if (result == (size_t)-1 && errno == EILSEQ && at == transfer->out)
		return gf_fail(err, "%s:%" PRIu64 ": the bytes here are not %s; check --encoding",
		    decoder->stream.name, decoder->lines + 1, decoder->format);
	for (; at < transfer->out; at++)
		decoder->lines += *at == '\n';
	return 0;
}

static void release_iconv(struct gf_stream *stream)
{
	if (((struct decoder *)stream)->state)
		iconv_close(((struct decoder *)stream)->state);
}

static iconv_t open_converter(const char *encoding, struct gf_error *err)
{
	iconv_t converter = iconv_open("UTF-8", encoding);

	if ((intptr_t)converter != -1)
		return converter;
	if (errno == EINVAL)
		gf_fail_usage(err, "--encoding: %s is unknown; iconv -l lists the names",
		    gf_excerpt(encoding, strlen(encoding)).text);
	else
		gf_fail_errno(err, "--encoding");
	return NULL;
}

int gf_transcode(struct gf_stream **stream, const char *encoding, struct gf_error *err)
{
	struct decoder *decoder = push(stream,
	    (struct decoder){
	        .stream.release = release_iconv, .format = encoding, .step = step_iconv, .complete = true},
	    err);

	return decoder && (decoder->state = open_converter(encoding, err)) ? 0 : -1;
}

int gf_check_encoding(const char *encoding, struct gf_error *err)
{
	iconv_t converter = open_converter(encoding, err);

	return converter ? iconv_close(converter) : -1;
}

const char *gf_codec_names(void)
{
	return "gzip"
#ifdef GF_HAVE_ISAL
	       " (ISA-L)"
#endif
#ifdef GF_HAVE_ZSTD
	       ", zstd"
#endif
	    ;
}
