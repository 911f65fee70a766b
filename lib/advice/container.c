#include "advice/container.h"

#include <stdio.h>

#include "codec/codec.h"

/* A signature counts only with a NUL in this many bytes, so that a row may start like one. */
enum { TOP_SIZE = 512, TAR_MAGIC_AT = 257, LONGEST_NAME = 600, ANY_BYTE = -1 };

struct container {
	const char *what, *suffix;
	struct gf_magic magic;
	/* Either a command that unpacks standard input, or the parts of one around a file's name. */
	const char *filter, *before, *after;
	size_t offset;
	bool is_weak; /* rows that end in NUL may start so */
};

/* duckdb -csv would print a null as the text NULL. */
#define DUCKDB "duckdb -c \"COPY (FROM read_parquet('", "')) TO '/dev/stdout' (FORMAT csv)\""
#define POLARS(call) "python3 -c \"import sys, polars; polars." call "('", "').write_csv(sys.stdout)\""
#define UNZIP "unzip -p ", " (a spreadsheet must be saved as CSV instead)"

static const struct container containers[] = {
    {"a tar archive", ".tar", GF_MAGIC("ustar\0"), "tar -xOf -", .offset = TAR_MAGIC_AT, .is_weak = true},
    {"a tar archive", ".tar", GF_MAGIC("ustar\00000"), "tar -xOf -", .offset = TAR_MAGIC_AT},
    {"a tar archive", ".tar", GF_MAGIC("ustar  \0"), "tar -xOf -", .offset = TAR_MAGIC_AT},
    {"a zip archive", ".zip", GF_MAGIC("PK\3\4"), NULL, UNZIP, .offset = 0},
    {"a zip archive", ".zip", GF_MAGIC("PK\5\6"), NULL, UNZIP, .offset = 0},
    {"a zip archive", ".zip", GF_MAGIC("PK\7\10"), NULL, UNZIP, .offset = 0},
    {"a Parquet file", ".parquet", GF_MAGIC("PAR1"), NULL, DUCKDB, .is_weak = true},
    {"a Parquet file", ".parquet", GF_MAGIC("PAR1\x15"), NULL, DUCKDB, .offset = 0},
    {"an Arrow file", ".arrow", GF_MAGIC("ARROW1"), NULL, POLARS("read_ipc"), .is_weak = true},
    {"an Arrow file", ".arrow", GF_MAGIC("ARROW1\0\0"), NULL, POLARS("read_ipc"), .offset = 0},
    /* A continuation mark, the schema's size, and the offset of its root. */
    {"an Arrow stream", ".arrows",
        GF_MAGIC_RANGE("\xff\xff\xff\xff\0\0\0\0\4\0\0\0", "\xff\xff\xff\xff\xff\xff\xff\0\x40\0\0\0"), NULL,
        POLARS("read_ipc_stream"), .offset = 0},
    {"an SQLite database", ".sqlite", GF_MAGIC("SQLite format 3\0"), NULL, "sqlite3 -csv -header ",
        " 'SELECT * FROM name_of_table'", .offset = 0},
    {"an lz4 file", ".lz4", GF_MAGIC("\x04\x22\x4d\x18"), .filter = "lz4 -dc"},
    {"an lz4 file", ".lz4", GF_MAGIC("\x02\x21\x4c\x18"), .filter = "lz4 -dc"},
    /* The usual properties, the dictionary's size, and then the content's: unknown, or under 2^40. */
    {"an lzma file", ".lzma",
        GF_MAGIC_RANGE(
            "]\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff", "]\0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"),
        .filter = "xz -dc"},
    {"an lzma file", ".lzma",
        GF_MAGIC_RANGE("]\0\0\0\0\0\0\0\0\0\0\0\0", "]\0\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0"),
        .filter = "xz -dc"},
};

/* No command pipes these in, and no text starts like them. */
static const struct {
	struct gf_magic magic;
	const char *advice;
} others[] = {
    {GF_MAGIC("\xd0\xcf\x11\xe0"), "a spreadsheet; save it as CSV"},
    {GF_MAGIC("\x89GHT\r\n\x1a\n"),
        "a table, which goes first in ghash-query and is never compressed; its --dump prints the rows"},
};

static struct gf_text top_of(const struct gf_stream *stream)
{
	return (struct gf_text){gf_stream_ahead(stream), gf_min(gf_stream_ahead_size(stream), TOP_SIZE)};
}

static bool has_magic(const struct gf_stream *stream, const struct gf_magic *magic, size_t offset)
{
	struct gf_text top = top_of(stream);

	return magic->size && top.size >= offset + magic->size &&
	    gf_magic_agrees(magic, top.bytes + offset, magic->size);
}

/* Waits until this byte has come, or any for ANY_BYTE. A failure is met again by whoever reads on. */
static void look_at_top(struct gf_stream *stream, int enough)
{
	for (struct gf_text top; (top = top_of(stream)).size < TOP_SIZE;) {
		bool wait = enough == ANY_BYTE ? top.size == 0 : !memchr(top.bytes, enough, top.size);

		if (gf_stream_fill(stream, wait, &(struct gf_error){0}) <= 0)
			return;
	}
}

static bool starts_like(struct gf_stream *stream, const struct container *kind, struct gf_suspicion suspicion)
{
	if (!has_magic(stream, &kind->magic, kind->offset) || (kind->is_weak && suspicion.expects_nuls))
		return false;
	if (suspicion.needs_suffix)
		return gf_name_has_suffix(stream->name, kind->suffix);
	if (suspicion.may_wait)
		look_at_top(stream, '\0');
	return memchr(top_of(stream).bytes, 0, top_of(stream).size);
}

/* The name if a shell would take it as it is, or else NULL. */
static const char *plain_name(const char *name)
{
	size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+,-./=@_");

	return !name[size] && size < LONGEST_NAME && *name != '-' && strncmp(name, "/dev/", 5) != 0 ? name
	                                                                                            : NULL;
}

static int refuse(const struct gf_stream *stream, const struct container *kind, struct gf_error *err)
{
	const char *name = plain_name(stream->name), *outer = stream->codec ? stream->codec->name : NULL;
	const char *file = name ? name : "FILE";

	if (kind->filter && outer)
		return gf_fail(err, "%s: this is %s inside %s; pipe it in with: %s -dc <%s | %s", stream->name,
		    kind->what, outer, outer, file, kind->filter);
	if (kind->filter)
		return gf_fail(err, "%s: this is %s; pipe it in with: %s <%s", stream->name, kind->what,
		    kind->filter, file);
	if (outer)
		return gf_fail(err,
		    "%s: this is %s inside %s; run %s -dc <%s >COPY, and pipe that in with: %sCOPY%s",
		    stream->name, kind->what, outer, outer, file, kind->before, kind->after);
	return gf_fail(err, "%s: this is %s; pipe it in with: %s%s%s", stream->name, kind->what, kind->before,
	    file, kind->after);
}

static int refuse_codec(
    struct gf_stream *stream, const struct gf_codec *codec, struct gf_suspicion suspicion, struct gf_error *err)
{
	char what[32], filter[32];
	struct container kind = {what, codec->suffix, .filter = filter};

	snprintf(what, sizeof what, "more %s data", codec->name);
	snprintf(filter, sizeof filter, "%s -dc", codec->name);
	for (size_t i = 0; i < GF_MAGICS; i++) {
		kind.magic = codec->magic[i];
		if (starts_like(stream, &kind, suspicion))
			return refuse(stream, &kind, err);
	}
	return 0;
}

int gf_refuse_container(struct gf_stream *stream, struct gf_suspicion suspicion, struct gf_error *err)
{
	/* What may be a whole row must not wait for more of a pipe. */
	look_at_top(stream, suspicion.needs_suffix ? ANY_BYTE : suspicion.expects_nuls ? '\0' : '\n');
	for (size_t i = 0; i < sizeof containers / sizeof *containers; i++)
		if (starts_like(stream, &containers[i], suspicion))
			return refuse(stream, &containers[i], err);
	for (size_t i = 0; !suspicion.needs_suffix && i < sizeof others / sizeof *others; i++)
		if (has_magic(stream, &others[i].magic, 0))
			return gf_fail(err, "%s: this is %s", stream->name, others[i].advice);
	for (const struct gf_codec *const *codec = gf_codecs; stream->codec && *codec; codec++)
		if (refuse_codec(stream, *codec, suspicion, err))
			return -1;
	return 0;
}
