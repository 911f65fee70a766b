/* How to read a row: its dialect, and the columns in use. Flat but for a few pointers, so that it can go to a
 * GPU. */
#pragma once

#include "row/paths.h"
#include "row/zone.h"

#define GF_MAX_KEY_COLUMNS 256
#define GF_MAX_NULLS 32
#define GF_MAX_NULL_SIZE 64

enum gf_format_id {
	GF_LINES,     /* rows are not split */
	GF_DELIMITED, /* a delimiter separates fields */
	GF_WORDS,     /* runs of spaces and tabs separate fields */
	GF_BINARY,    /* fixed-width records */
	GF_JSON,      /* JSON Lines, whose columns are paths */
	GF_LOG,       /* the access logs of Apache and nginx */
};

struct gf_dialect {
	uint8_t format;
	uint8_t delimiter; /* also what goes before an added field: a tab in GF_LINES, a space in GF_WORDS */
	bool quotes;
	bool zero_terminated;
	/* The rare dialects of GF_DELIMITED (row/dialect.h). */
	bool backslash, skips_spaces;
	bool escapes_all_ends;   /* no input promises that: a lone CR or a NUL in its fields is data */
	uint64_t delimiter_rest; /* up to 7 more bytes, packed */
};

enum gf_blank_rule {
	GF_SKIP_BLANK, /* lines of nothing but spaces and delimiters */
	GF_SKIP_EMPTY, /* lines of nothing but spaces */
	GF_SKIP_NONE,
};

enum gf_type {
	GF_STR,
	GF_NUM,
	GF_SIZE,
	GF_MONEY,
	GF_TIME,
	GF_DMY,
	GF_MDY,
	GF_EPOCH,
	GF_EPOCH_MS,
	GF_EPOCH_US,
	GF_EPOCH_NS,
	GF_IP,
	GF_VERSION_TEXT,
	GF_FOLD,
	GF_I32,
	GF_I64,
	GF_NET,
	/* The types of binary columns. Text is read as one of these when it queries a binary table. */
	GF_SIGNED,
	GF_UNSIGNED,
	GF_FLOAT,
	GF_BYTES,
};

/* A time with a period stands for the start of that period, on the time's own clock. */
enum gf_period {
	GF_NO_PERIOD,
	GF_YEAR,
	GF_QUARTER,
	GF_MONTH,
	GF_WEEK,
	GF_WHOLE_DAY,
	GF_HOUR,
	GF_MINUTE,
	GF_SECOND,
	/* A length such as 5m is one of these plus its number. */
	GF_HOURS = 64,
	GF_MINUTES = 128,
	GF_SECONDS = 192,
};

/* What the back end makes of a value column, besides finding its field: row/addend.h has the words. */
enum gf_use { GF_AS_ADDEND, GF_AS_ORDER, GF_USES };

/* Stand-ins for a column's index. */
#define GF_WHOLE_ROW 0xffffffffu
#define GF_FIRST_WORD 0xfffffffeu

/* A derived column's fields come from a program (row/program.h), and not from splitting a row. */
enum gf_column_source { GF_READ_FIELD, GF_DERIVED_FIELD, GF_MADE_NUMBER };

struct gf_column {
	uint32_t index;        /* from 0 */
	uint32_t offset, size; /* of a binary column */
	uint8_t type, period;
	uint8_t uses; /* of a value column: a bit for each gf_use */
	bool big_endian;
	bool has_nat; /* NumPy's dates and durations: the lowest value is null */
	bool icase, trim;
	bool ascending; /* of an ordering column */
	uint8_t source;
};

/* One --null value, as text and as each kind of binary number that it spells. */
struct gf_null {
	uint8_t text[GF_MAX_NULL_SIZE];
	uint32_t size;
	bool is_integer, negative, is_float;
	uint32_t f32;
	uint64_t integer, f64;
};

/* How the data spells numbers, times and nulls. */
struct gf_notation {
	uint8_t decimal_mark;
	bool null_minimum;          /* --null=min */
	uint16_t year;              /* of --year, or 0 */
	uint32_t thousands;         /* one character, packed; or 0 */
	const struct gf_zone *zone; /* of --tz, or NULL; it outlives the plan */
	uint32_t null_count;
	bool null_has_digit; /* in one of those, which may then look like a number */
	uint64_t null_sizes; /* a bit for the size of each, modulo 64 */
	struct gf_null nulls[GF_MAX_NULLS];
};

enum gf_null_order { GF_NULLS_LAST, GF_NULLS_FIRST, GF_NULLS_DROP };

/* Which fields are doubts, since the delimiter was only presumed (row/doubt.h). */
enum gf_field_doubt { GF_DOUBTS_NONE, GF_DOUBTS_QUOTES, GF_DOUBTS_DOTS };
/* Set in a word of text, these make its letters lower case. */
#define GF_CASE_BITS 0x2020202020202020u

/* Up to 8 bytes with which a header starts, with GF_CASE_BITS: if its first name is bare, and if it is quoted.
 */
struct gf_header_start {
	uint64_t bare, bare_mask, quoted, quoted_mask;
};

struct gf_plan {
	struct gf_dialect dialect;
	uint8_t blank_rule, null_order;
	uint8_t doubt;
	bool ragged;
	bool joins_keys;      /* gf_join_key_columns is applied to them */
	bool null_is_empty;   /* a null str key equals the empty one */
	bool null_is_own;     /* it is the format's own null, whatever --null says */
	bool skip_empty;      /* drop rows with an empty or null hashed column */
	uint32_t width;       /* fields in a row, or bytes in a record */
	uint32_t min_width;   /* fields that even a ragged row must have */
	uint32_t key_count;   /* columns[0] onward make the hashed key */
	uint32_t order_count; /* the columns after those make the ordering key */
	uint32_t value_count; /* and the last ones are totalled or printed */
	uint32_t
	    first_added;  /* 0, or the index from which columns are derived, so that no row need have them */
	bool has_derived; /* its rows may have such columns, or others in the place of their own */
	bool has_listed_rows; /* as row/listed.h has them */
	struct gf_column columns[GF_MAX_KEY_COLUMNS];
	uint16_t by_index[GF_MAX_KEY_COLUMNS]; /* places in `columns`, by ascending index */
	struct gf_notation notation;
	const struct gf_paths *paths; /* of JSON; they are the schema's */
	struct gf_text header;        /* a row with these names counts as blank; there may be none */
	struct gf_header_start header_start;
};

GF_HD uint32_t gf_column_count(const struct gf_plan *plan)
{
	return plan->key_count + plan->order_count + plan->value_count;
}
GF_HD uint32_t gf_first_value(const struct gf_plan *plan)
{
	return plan->key_count + plan->order_count;
}

/* What becomes of a row. */
enum gf_verdict {
	GF_GOOD,
	GF_BLANK,
	GF_FILTERED, /* by --where or --where-not */
	GF_DROPPED,  /* by --skip-empty or --nulls=drop */
	/* The rest are bad rows. */
	GF_BAD_QUOTE, /* or any other fault of syntax */
	GF_BAD_WIDTH,
	GF_BAD_VALUE,
	GF_BAD_NULL, /* a null key, under a hash function that has no part for it */
	GF_DOUBT,    /* it could mean two things, so it is never skipped; the host tells it from the others */
	GF_TOO_LONG, /* for a GPU, which lists it as bad so that the host evaluates it */
};
