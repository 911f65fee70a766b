/* zstd, through libzstd where it is installed. */
#include "codec/codec.h"

#ifdef GF_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static void *open_decoder(struct gf_error *err)
{
	ZSTD_DCtx *decoder = ZSTD_createDCtx();

	/* The window is the one that `zstd --long=31` writes. */
	if (decoder)
		ZSTD_DCtx_setParameter(decoder, ZSTD_d_windowLogMax, 31);
	else
		gf_fail_memory(err);
	return decoder;
}

static int decode(void *decoder, struct gf_transfer *transfer, struct gf_error *err)
{
	ZSTD_inBuffer in = {transfer->in, transfer->in_size, 0};
	ZSTD_outBuffer out = {transfer->out, transfer->out_size, 0};

	if (transfer->complete && transfer->in_size == 0)
		return 0;
	size_t result = ZSTD_decompressStream(decoder, &out, &in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return gf_fail(
		    err, "%s: out of memory for the window that this zstd data asks for", transfer->name);
	if (ZSTD_isError(result))
		return gf_fail_damaged(&gf_zstd, transfer, ZSTD_getErrorName(result), err);
	transfer->complete = result == 0;
	transfer->in_size -= in.pos;
	transfer->out_size -= out.pos;
	return 0;
}

static void close_decoder(void *decoder)
{
	ZSTD_freeDCtx(decoder);
}
#endif

const struct gf_codec gf_zstd = {
    .name = "zstd",
    .suffix = ".zst",
    /* pzstd starts with a skippable frame. */
    .magic = {GF_MAGIC("\x28\xb5\x2f\xfd"), GF_MAGIC("\x50\x2a\x4d\x18")},
#ifdef GF_HAVE_ZSTD
    .version = "zstd",
    .open = open_decoder,
    .decode = decode,
    .close = close_decoder,
#else
    .refusal = "this build cannot read zstd; build with libzstd, or pipe it through zstd -dc",
#endif
};
