#include "tools/query/narrowest.h"

/* A length is stored plus this, after 0 for no match and 1 for the empty key. */
enum { SHORTEST = 2 };

/* A network's key ends in the length of its prefix. Returns that as it is stored, or -1. */
static int length_of(const struct gf_narrowest *self, uint64_t offset, struct gf_error *err)
{
	struct gf_entry entry;

	if (!offset)
		return 0;
	if (gf_read_entry(self->table, offset, &entry, err))
		return -1;
	return entry.key.size ? SHORTEST + entry.key.bytes[entry.key.size - 1] : 1;
}

static int read_lengths(const struct gf_narrowest *self, const struct gf_step *step, struct gf_buffer *lengths,
    struct gf_error *err)
{
	if (self->lengths && self->lengths[step->source_block].size)
		return gf_scratch_read(self->lengths[step->source_block], lengths, err);
	if (!gf_buffer_room(lengths, step->batch.count, err))
		return -1;
	memset(lengths->data, 0, lengths->size = step->batch.count);
	return 0;
}

static int note_lengths(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_narrowest *self = context;
	struct gf_buffer *lengths = step->local;
	struct gf_scratch_block *block = &self->lengths[step->source_block];
	bool has_changed = false;

	if (read_lengths(self, step, lengths, err))
		return -1;
	for (uint32_t row = 0; row < step->batch.count; row++) {
		int length = length_of(self, step->batch.values[row], err);

		if (length < 0)
			return -1;
		has_changed |= length > lengths->data[row];
		lengths->data[row] = (uint8_t)gf_max((uint64_t)length, lengths->data[row]);
	}
	if (!has_changed)
		return 0;
	gf_scratch_free(*block);
	block->size = 0;
	return gf_scratch_write(block, lengths, err);
}

static void free_lengths(void *context, struct gf_step *step)
{
	(void)context;
	gf_buffer_free(step->local);
}

int gf_seek_narrower(struct gf_narrowest *self, struct gf_run *run, struct gf_task probe, struct gf_error *err)
{
	struct gf_pass pass = {.run = run,
	    .task = probe,
	    .source = gf_overflow_rows(&self->input, 0),
	    .context = self,
	    .local_size = sizeof(struct gf_buffer),
	    .is_uncounted = true,
	    .runs_ahead = true,
	    .work = note_lengths,
	    .close = free_lengths};

	self->block_count = self->input.partitions[0].count;
	if (!self->lengths && !(self->lengths = gf_alloc(self->block_count, sizeof *self->lengths, err)))
		return -1;
	return gf_pass_run(&pass, err);
}

int gf_mark_narrowest(
    const struct gf_narrowest *self, const struct gf_step *step, struct gf_buffer *marks, struct gf_error *err)
{
	if (read_lengths(self, step, marks, err))
		return -1;
	for (uint32_t row = 0; row < step->batch.count; row++) {
		int length = length_of(self, step->batch.values[row], err);

		if (length < 0)
			return -1;
		marks->data[row] = length == marks->data[row];
	}
	return 0;
}

void gf_narrowest_free(struct gf_narrowest *self)
{
	for (size_t i = 0; self->lengths && i < self->block_count; i++)
		gf_scratch_free(self->lengths[i]);
	free(self->lengths);
	gf_overflow_free(&self->input);
}
