/* The rows of output that a back end can make by itself, because nothing in them is converted. */
#pragma once

#include "row/slot.h"
#include "row/stored.h"

/* A hit is a row whose value is not 0. */
enum gf_wanted_rows { GF_HITS = 1, GF_MISSES = 2, GF_EVERY_ROW = 3 };

enum gf_print_method {
	GF_NO_PRINTING,
	GF_PRINT_ROWS,
	GF_PRINT_FIELDS,  /* those of the plan, which has only value columns */
	GF_PRINT_VALUES,  /* text, with each stored row of its entry, less the key */
	GF_PRINT_IDS,     /* text, with its entry's ID after it */
	GF_PRINT_REPLACED /* the same in place of its one key */
};

#define GF_MOST_PRINTED_PARTS 4096

struct gf_printing {
	uint8_t method, wanted;
	bool by_part;       /* the rows are sorted by their values, which are parts */
	bool is_multivalue; /* the table */
	bool has_fill;      /* what a miss gets in place of values or an ID */
	uint8_t fill_size, fill[90];
};

/* Where one part's rows lie among the printed ones. */
struct gf_printed_part {
	uint32_t first_row, end_row, start, end;
};

/* One good row of a chunk. */
struct gf_printed_row {
	const struct gf_printing *printing;
	const struct gf_plan *plan;
	const struct gf_chunk *chunk;
	const struct gf_index *index;
	struct gf_span span;
	const struct gf_span *fields;
	uint64_t value;
};

/* Prints the row from this offset of the chunk on, with its line end. */
GF_HD void gf_sink_rest(struct gf_sink *sink, const struct gf_printed_row *row, uint32_t from)
{
	gf_sink_bytes(
	    sink, row->chunk->data + from, row->span.start + gf_size_as_read(row->chunk, row->span) - from);
	sink->rows++;
}

GF_HD void gf_sink_fields(struct gf_sink *sink, const struct gf_printed_row *row)
{
	uint32_t empty = 0;

	while (empty < row->plan->value_count && row->fields[empty].size == 0)
		empty++;
	/* A row of nothing but delimiters would be read as a blank line. */
	if (empty == row->plan->value_count && row->plan->dialect.quotes) {
		gf_sink_byte(sink, '"');
		gf_sink_byte(sink, '"');
	}
	for (uint32_t i = 0; i < row->plan->value_count; i++) {
		if (i && !row->chunk->no_line_ends)
			gf_sink_byte(sink, row->plan->dialect.delimiter);
		gf_sink_bytes(sink, row->chunk->data + row->fields[i].start, row->fields[i].size);
	}
	gf_sink_rest(sink, row, row->span.start + row->span.size);
}

/* `at` follows the entry's key. */
GF_HD bool gf_sink_values(
    struct gf_sink *sink, const struct gf_printed_row *row, const uint8_t *at, uint64_t most)
{
	const uint8_t *end = row->index->file + row->index->entries_end;
	struct gf_text no_key = {NULL, 0};
	struct gf_stored_row stored;
	uint64_t count = 1;

	if (row->printing->is_multivalue)
		at = gf_get_varint(at, &count);
	for (uint64_t left = count; left; left--) {
		size_t size = at < end ? gf_get_row(at, (uint64_t)(end - at), no_key, &stored) : 0;

		if (size == 0 || sink->size > most)
			return false;
		at += size;
		gf_sink_bytes(sink, row->chunk->data + row->span.start, row->span.size);
		/* A head ends in a separator, and a tail starts with one. */
		if (stored.head.size) {
			gf_sink_byte(sink, row->plan->dialect.delimiter);
			gf_sink_bytes(sink, stored.head.bytes, stored.head.size - 1);
		}
		gf_sink_bytes(sink, stored.tail.bytes, stored.tail.size);
		gf_sink_rest(sink, row, row->span.start + row->span.size);
	}
	return count > 0;
}

/* Returns false if the row's entry is damaged, or the sink would go past `most` bytes. */
GF_HD bool gf_print_row(struct gf_sink *sink, const struct gf_printed_row *row, uint64_t most)
{
	const struct gf_printing *printing = row->printing;
	bool replaces = printing->method == GF_PRINT_REPLACED;
	struct gf_span gap = {row->span.start + row->span.size, 0};
	const uint8_t *at = NULL;
	uint64_t number;

	if (!(printing->wanted & (row->value ? GF_HITS : GF_MISSES)))
		return true;
	if (printing->method <= GF_PRINT_FIELDS) {
		if (printing->method == GF_PRINT_FIELDS)
			gf_sink_fields(sink, row);
		else
			gf_sink_rest(sink, row, row->span.start);
		return sink->size <= most;
	}
	if (row->value) {
		at = gf_get_varint(row->index->file + row->value, &number);
		at += number;
	}
	if (at && printing->method == GF_PRINT_VALUES)
		return gf_sink_values(sink, row, at, most) && sink->size <= most;
	gap = replaces ? *row->fields : gap;
	gf_sink_bytes(sink, row->chunk->data + row->span.start, gap.start - row->span.start);
	if (!replaces && (at || printing->has_fill))
		gf_sink_byte(sink, row->plan->dialect.delimiter);
	if (at) {
		/* The ID follows the key's count. */
		gf_get_varint(gf_get_varint(at, &number), &number);
		gf_sink_number(sink, number);
	} else {
		gf_sink_bytes(sink, printing->fill, printing->fill_size);
	}
	gf_sink_rest(sink, row, gap.start + gap.size);
	return sink->size <= most;
}
