#include "codec/codec.h"

#include <strings.h>

#define REFUSED(bytes, what)                                                                                   \
	&(const struct gf_codec)                                                                               \
	{                                                                                                      \
		.magic = {GF_MAGIC(bytes)}, .refusal = "this is " what                                         \
	}

const struct gf_codec *const gf_codecs[] = {
    &gf_gzip,
    &gf_zstd,
    REFUSED("\xfd\x37zXZ\0", "an xz file; pipe it through xz -dc"),
    REFUSED("BZh91AY&SY", "a bzip2 file; pipe it through bzip2 -dc"),
    REFUSED("\x04\x22\x4d\x18", "an lz4 file; pipe it through lz4 -dc"),
    REFUSED("PK\3\4", "a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    REFUSED("\xd0\xcf\x11\xe0", "a spreadsheet; save it as CSV"),
    REFUSED("PAR1\x15", "a Parquet file; export it as CSV"),
    REFUSED("\x89GHT\r\n\x1a\n", "a table; ghash-query --dump prints its rows"),
    NULL,
};

static bool ends_with(const char *name, size_t size, const char *suffix, bool any_case)
{
	size_t length = strlen(suffix);

	return size >= length && (any_case ? strncasecmp : strncmp)(name + size - length, suffix, length) == 0;
}

const struct gf_codec *gf_codec_for_name(const char *name, bool any_case)
{
	for (const struct gf_codec *const *codec = gf_codecs; *codec; codec++)
		if ((*codec)->suffix && ends_with(name, strlen(name), (*codec)->suffix, any_case))
			return *codec;
	return NULL;
}

bool gf_name_has_suffix(const char *name, const char *suffix)
{
	const struct gf_codec *codec = gf_codec_for_name(name, true);

	return ends_with(name, strlen(name) - (codec ? strlen(codec->suffix) : 0), suffix, true);
}

int gf_fail_damaged(
    const struct gf_codec *codec, const struct gf_transfer *transfer, const char *cause, struct gf_error *err)
{
	return gf_fail(err, "%s: the %s data is damaged (%s); fetch or write the file again", transfer->name,
	    codec->name, cause);
}
