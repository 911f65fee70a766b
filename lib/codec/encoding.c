/* --encoding, through iconv. */
#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

#include "codec/codec.h"

struct converter {
	iconv_t iconv;
	const char *encoding;
	uint64_t lines;
};

void *gf_encoding_open(const char *encoding, struct gf_error *err)
{
	struct converter *converter = gf_alloc(1, sizeof *converter, err);

	if (!converter)
		return NULL;
	*converter = (struct converter){iconv_open("UTF-8", encoding), encoding, 0};
	if ((intptr_t)converter->iconv != -1)
		return converter;
	if (errno == EINVAL)
		gf_fail_usage(err, "--encoding: %s is unknown; iconv -l lists the names",
		    gf_excerpt(encoding, strlen(encoding)).text);
	else
		gf_fail_errno(err, "--encoding");
	free(converter);
	return NULL;
}

static int convert(void *state, struct gf_transfer *transfer, struct gf_error *err)
{
	struct converter *converter = state;
	const uint8_t *at = transfer->out;
	size_t result = iconv(converter->iconv, (char **)&transfer->in, &transfer->in_size,
	    (char **)&transfer->out, &transfer->out_size);

	/* What came before the bad bytes goes first, since it may hold an earlier bad row. */
	if (result == (size_t)-1 && errno == EILSEQ && at == transfer->out)
		return gf_fail_advising(err, gf_advice("check --encoding"),
		    "%s:%" PRIu64 ": the bytes here are not %s", transfer->name, converter->lines + 1,
		    converter->encoding);
	for (; at < transfer->out; at++)
		converter->lines += *at == '\n';
	transfer->complete = true;
	return 0;
}

static void close_converter(void *state)
{
	iconv_close(((struct converter *)state)->iconv);
	free(state);
}

const struct gf_codec gf_encoding = {.decode = convert, .close = close_converter};
