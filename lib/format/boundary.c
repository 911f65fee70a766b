#include "format/boundary.h"

static bool is_separator(const struct gf_block *block, size_t at)
{
	return block->bytes[at] == block->delimiter || block->bytes[at] == block->terminator;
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

size_t gf_last_row_end(const struct gf_block *block, unsigned *state)
{
	size_t start = 0, end = block->size;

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

	for (; at < block->size && (state == GF_IN_QUOTES || block->bytes[at] != block->terminator); at++)
		state = gf_quote_step(
		    state, at < block->quotes_end && block->bytes[at] == '"', is_separator(block, at));
	return at;
}
