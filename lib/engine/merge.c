#include "engine/merge.h"

#include "engine/print.h"

enum { USUAL_PAGE = 256 << 10, LARGEST_OUTPUT = 1 << 20, MOST_SORTED = 1 << 15, DIGIT_BITS = 12 };
/* Blocks that the kernel is told of before they are read. */
enum { BLOCKS_AHEAD = 16 };

/* A place in the merged order. The block's number parts an origin whose answers would not fit in memory. */
struct position {
	uint64_t origin;
	size_t block;
};

/* A block from the first page that needs it to the last. */
struct open_block {
	struct open_block *next;
	size_t number;
	struct gf_buffer bytes;
};

struct open_blocks GF_ARRAY(struct open_block *);

struct merge {
	const struct gf_answer_block *blocks;
	size_t count;
	struct gf_run *run;
	struct gf_reorder *into;
	struct position *starts; /* of all blocks, in order */

	/* In the turn for taking. */
	size_t opened;
	struct position reached;
	struct open_blocks open; /* by number */
	struct open_block *spare;
};

struct answer {
	const uint8_t *bytes;
	uint32_t size, gap; /* from the first origin of the range that is sorted */
};

struct range {
	struct position from, to;
};

/* A page reads the blocks that start in its range. Those that end there are done with once it is committed. */
struct merger {
	struct range range;
	struct open_blocks blocks;
	size_t first_opened, end_opened; /* among the starts */
	struct open_block *ended;
	struct gf_spans slices; /* for each block: which of its answers are in a range */
	struct GF_ARRAY(struct answer) answers, sorted;
	struct gf_answers written;
};

static bool precedes(struct position a, struct position b)
{
	return a.origin < b.origin || (a.origin == b.origin && a.block < b.block);
}

static int by_position(const void *left, const void *right)
{
	const struct position *a = left, *b = right;

	return precedes(*b, *a) - precedes(*a, *b);
}

static void free_block(struct open_block *block)
{
	gf_buffer_free(&block->bytes);
	free(block);
}

static void free_blocks(struct open_block *list)
{
	for (struct open_block *next; list; list = next) {
		next = list->next;
		free_block(list);
	}
}

static void recycle(struct merge *job, struct merger *local)
{
	for (struct open_block *block; (block = local->ended);) {
		local->ended = block->next;
		if (block->bytes.size > gf_scratch_block_size)
			gf_buffer_free(&block->bytes);
		block->next = job->spare;
		job->spare = block;
	}
}

static int open_next_block(struct merge *job, struct gf_error *err)
{
	if (gf_array_reserve(&job->open, 1, err) ||
	    (!job->spare && !(job->spare = gf_alloc(1, sizeof *job->spare, err))))
		return -1;
	struct open_block *block = job->spare;
	size_t at = job->open.count++;

	job->spare = block->next;
	block->number = job->starts[job->opened++].block;
	for (; at && job->open.items[at - 1]->number > block->number; at--)
		job->open.items[at] = job->open.items[at - 1];
	job->open.items[at] = block;
	return 0;
}

/* Bytes for each origin. */
static double density_of(const struct gf_answer_block *block)
{
	return (double)block->place.size / (double)(block->last - block->first + 1);
}

/* Moves `reached` on until a page's worth has been opened, or is passed if answers lie evenly in their blocks.
 */
static int advance(struct merge *job, struct gf_error *err)
{
	double density = 0, left = USUAL_PAGE;

	for (size_t i = 0; i < job->open.count; i++)
		density += density_of(&job->blocks[job->open.items[i]->number]);
	for (uint64_t opened = 0;;) {
		uint64_t reach = density > 0 ? (uint64_t)(left / density) : UINT64_MAX;
		const struct position *next = &job->starts[job->opened];

		if (job->opened == job->count || next->origin - job->reached.origin > reach) {
			job->reached = (struct position){job->reached.origin + reach + 1, 0};
			return 0;
		}
		left -= density * (double)(next->origin - job->reached.origin);
		left = left > 0 ? left : 0;
		job->reached = *next;
		if (opened >= USUAL_PAGE)
			return 0;
		opened += gf_max(job->blocks[next->block].place.size, gf_scratch_block_size);
		density += density_of(&job->blocks[next->block]);
		if (open_next_block(job, err))
			return -1;
	}
}

static int take_page(void *context, struct gf_page *page, struct gf_error *err)
{
	struct merge *job = context;
	struct merger *local = (struct merger *)page->local;
	size_t kept = 0;

	recycle(job, local);
	if (job->opened == job->count && job->open.count == 0)
		return 0;
	local->range.from = job->reached;
	local->first_opened = job->opened;
	local->blocks.count = 0;
	if (advance(job, err) || gf_array_reserve(&local->blocks, job->open.count, err))
		return -1;
	local->range.to = job->reached;
	local->end_opened = job->opened;
	for (size_t i = 0; i < job->open.count; i++) {
		struct open_block *block = local->blocks.items[local->blocks.count++] = job->open.items[i];

		if (precedes((struct position){job->blocks[block->number].last, block->number}, job->reached)) {
			block->next = local->ended;
			local->ended = block;
		} else {
			job->open.items[kept++] = block;
		}
	}
	job->open.count = kept;
	return 1;
}

static int read_new_blocks(const struct merge *job, struct merger *local, struct gf_error *err)
{
	for (size_t i = local->first_opened; i < local->end_opened && i + BLOCKS_AHEAD < job->count; i++)
		gf_scratch_expect(job->blocks[job->starts[i + BLOCKS_AHEAD].block].place);
	for (size_t i = 0; i < local->blocks.count; i++) {
		struct open_block *open = local->blocks.items[i];
		const struct gf_answer_block *block = &job->blocks[open->number];

		if (!precedes((struct position){block->first, open->number}, local->range.from) &&
		    gf_scratch_read(block->place, &open->bytes, err))
			return -1;
	}
	return 0;
}

static const struct gf_answer_mark *marks_of(const struct merge *job, const struct open_block *open)
{
	return (const struct gf_answer_mark *)(open->bytes.data + open->bytes.size) -
	    job->blocks[open->number].count;
}

static uint32_t count_before(const struct merge *job, const struct open_block *open, struct position end)
{
	const struct gf_answer_block *block = &job->blocks[open->number];
	const struct gf_answer_mark *marks = marks_of(job, open);
	uint64_t origin = end.origin + (open->number < end.block);
	uint32_t low = 0;

	if (origin <= block->first || origin > block->last)
		return origin > block->last ? block->count : 0;
	for (uint32_t left = block->count; left > 1; left -= left / 2)
		low += marks[low + left / 2].gap < origin - block->first ? left / 2 : 0;
	return low + 1;
}

/* Returns how many answers the range has. */
static size_t find_slices(const struct merge *job, struct merger *local, struct range range)
{
	size_t count = 0;

	for (size_t i = 0; i < local->blocks.count; i++) {
		uint32_t start = count_before(job, local->blocks.items[i], range.from);

		local->slices.items[i] =
		    (struct gf_span){start, count_before(job, local->blocks.items[i], range.to) - start};
		count += local->slices.items[i].size;
	}
	return count;
}

static void list_answers(
    const struct merge *job, const struct merger *local, uint64_t origin, struct answer *out)
{
	for (size_t i = 0; i < local->blocks.count; i++) {
		const struct open_block *open = local->blocks.items[i];
		struct gf_span slice = local->slices.items[i];
		const struct gf_answer_mark *mark = marks_of(job, open) + slice.start, *end = mark + slice.size;
		uint32_t shift = (uint32_t)(job->blocks[open->number].first - origin);

		for (uint32_t start = slice.start ? mark[-1].end : 0; mark < end; start = mark++->end) {
			__builtin_prefetch(open->bytes.data + start, 0, 2);
			__builtin_prefetch(open->bytes.data + mark->end - 1, 0, 2);
			*out++ =
			    (struct answer){open->bytes.data + start, mark->end - start, mark->gap + shift};
		}
	}
}

/* A stable radix sort. Returns whichever of the two lists has the result. */
static struct answer *sort_answers(
    struct answer *list, struct answer *spare, size_t count, uint64_t largest_gap)
{
	for (unsigned shift = 0; largest_gap >> shift; shift += DIGIT_BITS) {
		uint32_t places[1 << DIGIT_BITS] = {0}, mask = (1 << DIGIT_BITS) - 1;
		struct answer *from = list;

		for (size_t i = 0; i < count; i++)
			places[from[i].gap >> shift & mask]++;
		for (uint32_t digit = 0, place = 0; digit <= mask; digit++) {
			place += places[digit];
			places[digit] = place - places[digit];
		}
		for (size_t i = 0; i < count; i++)
			spare[places[from[i].gap >> shift & mask]++] = from[i];
		list = spare;
		spare = from;
	}
	return list;
}

static int put_answers(const struct merge *job, struct gf_page *page, const struct answer *answers,
    size_t count, uint64_t origin, struct gf_error *err)
{
	struct merger *local = (struct merger *)page->local;
	struct gf_buffer *out = &page->line.out;

	for (size_t i = 0; i < count; i++) {
		if (gf_buffer_reserve(out, answers[i].size, err))
			return -1;
		gf_copy_loosely(out->data + out->size, answers[i].bytes, answers[i].size);
		out->size += answers[i].size;
		if (job->into ? gf_note_answer(&local->written, origin + answers[i].gap, out, err)
		              : out->size > LARGEST_OUTPUT &&
		            gf_write_early(job->run, &page->line, page->ticket, err))
			return -1;
	}
	return 0;
}

/* A range that is too full or too wide to sort is halved. */
static int merge_range(const struct merge *job, struct gf_page *page, struct range range, struct gf_error *err)
{
	struct merger *local = (struct merger *)page->local;
	size_t count = find_slices(job, local, range);
	uint64_t origin = range.from.origin, width = range.to.origin - origin;
	struct position middle = {origin + width / 2, 0};

	if (count == 0)
		return 0;
	if (width > UINT32_MAX || (count > MOST_SORTED && width > 1))
		return merge_range(job, page, (struct range){range.from, middle}, err)
		    ? -1
		    : merge_range(job, page, (struct range){middle, range.to}, err);
	if (!gf_array_room(&local->answers, count, err) || !gf_array_room(&local->sorted, count, err))
		return -1;
	list_answers(job, local, origin, local->answers.items);
	return put_answers(job, page, sort_answers(local->answers.items, local->sorted.items, count, width),
	    count, origin, err);
}

static int merge_page(void *context, struct gf_page *page, struct gf_error *err)
{
	const struct merge *job = context;
	struct merger *local = (struct merger *)page->local;

	/* Past the section, the earlier pages have read their blocks too. */
	if (read_new_blocks(job, local, err) || gf_section_enter(page->ticket, GF_SECTION_PLACES))
		return -1;
	gf_section_leave(page->ticket);
	if (!gf_array_room(&local->slices, local->blocks.count, err) ||
	    merge_range(job, page, local->range, err))
		return -1;
	if (!job->into)
		return 0;
	return gf_write_answers(&local->written, &page->line.out, err) || gf_await_commit(page->ticket)
	    ? -1
	    : gf_reorder_take(job->into, &local->written, err);
}

static void close_page(struct gf_page *page)
{
	struct merger *local = (struct merger *)page->local;

	free_blocks(local->ended);
	gf_array_free(&local->blocks);
	gf_array_free(&local->slices);
	gf_array_free(&local->answers);
	gf_array_free(&local->sorted);
	gf_answers_free(&local->written);
}

int gf_merge_answers(const struct gf_answer_block *blocks, size_t count, struct gf_run *run,
    struct gf_reorder *into, struct gf_error *err)
{
	struct merge job = {blocks, count, run, into, .starts = gf_alloc(count, sizeof *job.starts, err)};
	size_t largest = 0;

	if (!job.starts)
		return -1;
	for (size_t i = 0; i < count; i++) {
		job.starts[i] = (struct position){blocks[i].first, i};
		largest = gf_max(largest, blocks[i].place.size);
	}
	qsort(job.starts, count, sizeof *job.starts, by_position);
	int failed = gf_print_pages((struct gf_pages){run, &job, sizeof(struct merger), .take = take_page,
	                                .print = merge_page, .close = close_page, .longest_row = largest},
	    err);

	for (size_t i = 0; i < job.open.count; i++)
		free_block(job.open.items[i]);
	free_blocks(job.spare);
	gf_array_free(&job.open);
	free(job.starts);
	return failed;
}
