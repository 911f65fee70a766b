#include "format/boundary.h"

enum { FIRST_LOOK_BACK = 64 };

static bool is_separator(const struct gf_block *block, size_t at)
{
	return block->bytes[at] == block->dialect.delimiter || block->bytes[at] == block->terminator;
}

/* The part of a block between any quotes that it starts and ends with, so that every run in it is whole. */
struct interior {
	const struct gf_block *block;
	size_t start;
	bool starts_inside;
};

/* The last run of quotes before `end`, or an empty span at the interior's start. */
static struct gf_span last_run(const struct interior *text, size_t end)
{
	const uint8_t *bytes = text->block->bytes;

	end = end < text->block->quotes_end ? end : text->block->quotes_end;
	const uint8_t *last = end > text->start ? memrchr(bytes + text->start, '"', end - text->start) : NULL,
	              *first = last;

	if (!last)
		return (struct gf_span){(uint32_t)text->start, 0};
	while (first[-1] == '"')
		first--;
	return gf_span_between((uint32_t)(first - bytes), (uint32_t)(last + 1 - bytes));
}

static bool is_inside(const struct interior *text, size_t at)
{
	bool toggled = false;

	for (struct gf_span run; (run = last_run(text, at)).size; at = run.start) {
		if (run.size % 2 && !is_separator(text->block, run.start - 1))
			return toggled;
		toggled ^= run.size % 2;
	}
	return toggled != text->starts_inside;
}

static size_t last_row_end(const struct interior *text, size_t end, bool inside)
{
	const struct gf_block *block = text->block;

	for (;;) {
		struct gf_span run = last_run(text, end);
		size_t after = (size_t)run.start + run.size;
		const uint8_t *found =
		    inside ? NULL : memrchr(block->bytes + after, block->terminator, end - after);

		if (found || run.size == 0)
			return found ? (size_t)(found + 1 - block->bytes) : 0;
		end = run.start;
		if (run.size % 2)
			inside = is_separator(block, end - 1) ? !inside : is_inside(text, end);
	}
}

struct reading {
	unsigned state;
	size_t row_end;
};

static struct reading read_on(const struct gf_block *block, struct reading so_far, size_t at, size_t end)
{
	for (; at < end; at++) {
		if (block->bytes[at] == block->terminator && gf_row_may_end(so_far.state))
			so_far.row_end = at + 1;
		so_far.state = gf_text_step(block->dialect, block->terminator, so_far.state, block->bytes[at]);
	}
	return so_far;
}

/* Whether no backslash can protect this terminator, so that the state after it is one of two. */
static bool is_bare(const struct gf_block *block, const uint8_t *terminator)
{
	return terminator - block->bytes >= 2 &&
	    !(block->dialect.backslash && terminator[terminator[-1] == '\r' ? -2 : -1] == '\\');
}

/* Just after the last such terminator before `end`, or 0. */
static size_t line_start_before(const struct gf_block *block, size_t end)
{
	const uint8_t *found;

	while ((found = memrchr(block->bytes, block->terminator, end)) && !is_bare(block, found))
		end = (size_t)(found - block->bytes);
	return found ? (size_t)(found + 1 - block->bytes) : 0;
}

/* Just after the first one from `at` on, or the block's size. */
static size_t line_start_after(const struct gf_block *block, size_t at)
{
	const uint8_t *found;

	while (
	    (found = memchr(block->bytes + at, block->terminator, block->size - at)) && !is_bare(block, found))
		at = (size_t)(found + 1 - block->bytes);
	return found ? (size_t)(found + 1 - block->bytes) : block->size;
}

/* What reading from the block's start up to `end` would give. */
static struct reading read_up_to(const struct gf_block *block, unsigned state, size_t end)
{
	for (size_t back = FIRST_LOOK_BACK, start; back < end && (start = line_start_before(block, end - back));
	     back = 4 * (end - start)) {
		struct reading outside = read_on(block, (struct reading){GF_FIELD_START, 0}, start, end),
		               inside = read_on(block, (struct reading){GF_IN_QUOTES, 0}, start, end);

		if (outside.state == inside.state && outside.row_end == inside.row_end && outside.row_end)
			return outside;
	}
	return read_on(block, (struct reading){state, 0}, 0, end);
}

static size_t last_rare_row_end(const struct gf_block *block, unsigned *state)
{
	size_t quoteless = line_start_after(block, block->quotes_end),
	       last = line_start_before(block, block->size);
	struct reading so_far = read_up_to(block, *state, quoteless);

	if (last > quoteless && so_far.state != GF_IN_QUOTES)
		so_far.row_end = last;
	so_far = read_on(block, so_far, last > quoteless ? last : quoteless, block->size);
	*state = so_far.state;
	return so_far.row_end;
}

size_t gf_last_row_end(const struct gf_block *block, unsigned *state)
{
	size_t start = 0, end = block->size;

	if (gf_is_rare(block->dialect))
		return last_rare_row_end(block, state);
	for (; start < block->quotes_end && block->bytes[start] == '"'; start++)
		*state = gf_quote_step(*state, true, false);
	if (start == end)
		return 0;
	while (end <= block->quotes_end && block->bytes[end - 1] == '"')
		end--;
	struct interior text = {block, start, *state == GF_IN_QUOTES};
	bool inside = is_inside(&text, end);

	*state = inside ? GF_IN_QUOTES : is_separator(block, end - 1) ? GF_FIELD_START : GF_IN_FIELD;
	for (size_t at = end; at < block->size; at++)
		*state = gf_quote_step(*state, true, false);
	return last_row_end(&text, end, inside);
}

size_t gf_first_terminator(const struct gf_block *block, unsigned state)
{
	size_t at = 0;

	for (; at < block->size && (block->bytes[at] != block->terminator || !gf_row_may_end(state)); at++)
		state = gf_text_step(block->dialect, block->terminator, state, block->bytes[at]);
	return at;
}

bool gf_find_first_row(const struct gf_plan *plan, const struct gf_chunk *chunk, struct gf_span *row)
{
	*row = (struct gf_span){0, 0};
	if (plan->dialect.format != GF_DELIMITED)
		return true;
	for (uint32_t start = 0, last; start < chunk->size; start = last + 1) {
		struct gf_block rest = {chunk->data + start, chunk->size - start, chunk->size - start,
		    plan->dialect, chunk->terminator};

		last = start + (uint32_t)gf_first_terminator(&rest, GF_FIELD_START);
		*row = gf_row_ending_at(chunk->data, start, last);
		if (!gf_row_is_blank(plan->dialect, plan->blank_rule, chunk->data, *row) &&
		    !gf_repeats_header(plan, chunk->data, *row))
			return true;
	}
	return false;
}
