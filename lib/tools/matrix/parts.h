/* The part files of a matrix, in their staged directory. */
#ifndef GF_TOOLS_MATRIX_PARTS_H
#define GF_TOOLS_MATRIX_PARTS_H

#include "base/pipeline.h"
#include "file/fanout.h"
#include "tools/matrix/grid.h"

#define GF_MATRIX_COLUMNS "\trow0\tcol0\tnrows\tncols"

/* Starts as zeros, and must not move once it is open. */
struct gf_parts {
	struct gf_grid grid;
	uint64_t most;
	const char *extension;
	bool sparse; /* a part's rows in the manifest are its entries */
	unsigned lanes;
	struct gf_directory directory;
	struct gf_fanout fanout;
};

/* Appends some text that belongs to a part. */
struct gf_part_text {
	int (*write)(const void *context, uint32_t part, struct gf_buffer *out, struct gf_error *err);
	const void *context;
};

/* Refuses a grid that has too many parts. The message has no FILE:LINE. */
GF_MUST_USE int gf_parts_check_count(const struct gf_parts *, struct gf_error *err);
/* Creates those that the grid has gained, each with `top` unless that is NULL. Others may be being filled. */
GF_MUST_USE int gf_parts_create(struct gf_parts *, const struct gf_part_text *top, struct gf_error *err);

/* Once all are filled, and on all threads: puts text in front of each part; writes each one's .mtd file. */
GF_MUST_USE int gf_parts_prepend(struct gf_parts *, struct gf_part_text, struct gf_error *err);
GF_MUST_USE int gf_parts_describe(struct gf_parts *, struct gf_part_text, struct gf_error *err);

/* Finishes the files, writes the manifest and puts the directory in place. */
GF_MUST_USE int gf_parts_publish(struct gf_parts *, struct gf_error *err);
/* Accepts any state. */
void gf_parts_free(struct gf_parts *);

/* Bytes for a part, followed by GF_SLACK readable ones. */
struct gf_fragment {
	const uint8_t *bytes;
	uint32_t size, part, entries;
	uint8_t suffix[2], suffix_size; /* goes after the bytes */
	bool ends_part;
};

/* The runs that one thread has cut from its piece. Starts as zeros. */
struct gf_delivery {
	struct gf_buffer lanes[GF_MAX_LANES];
	struct gf_write_queue queue;
};

/* Lists a run, or lengthens the one that it continues. Its bytes must stay until they are delivered. */
GF_MUST_USE static inline int gf_send(
    const struct gf_parts *parts, struct gf_delivery *delivery, struct gf_fragment run, struct gf_error *err)
{
	struct gf_buffer *lane = &delivery->lanes[run.part & (parts->lanes - 1)];

	if (gf_buffer_reserve(lane, sizeof run, err))
		return -1;
	struct gf_fragment *next = (struct gf_fragment *)(lane->data + lane->size);

	if (lane->size && next[-1].part == run.part && next[-1].bytes + next[-1].size == run.bytes &&
	    next[-1].suffix_size + run.suffix_size == 0) {
		next[-1].size += run.size;
		next[-1].entries += run.entries;
		next[-1].ends_part = run.ends_part;
		return 0;
	}
	*next = run;
	lane->size += sizeof run;
	return 0;
}

/* Passes through the parts' lanes and fills them. The piece's commit must call gf_queue_commit. */
GF_MUST_USE int gf_deliver(struct gf_parts *, struct gf_delivery *, struct gf_ticket *, struct gf_error *err);
void gf_delivery_free(struct gf_delivery *);

#endif
