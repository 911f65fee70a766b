#include "engine/overflow.h"

#include "engine/listed.h"

/* A partition should fill no more than this fraction of memory. */
enum { MARGIN = 3 };
/* Sorted rows wait in more memory than the cache has, so it is fetched this far ahead. */
enum { WRITING_LEAD = 2048 };

/* A block is rows, then a varint for each that adds up to its origin and perhaps one for its place, and then
 * this. */
struct trailer {
	struct gf_chunk rows;
	uint32_t count;
};

/* The rows of one step for one partition. Their notes are those varints, but for the first row's origin. */
struct segment {
	uint8_t *rows, *notes, *end;
	uint64_t first, last; /* origins, less the step's base */
	uint32_t count;
};

struct gf_sorted_rows {
	struct gf_sorted_rows *next;
	struct segment segments[GF_PARTITIONS];
	uint64_t base;
	size_t capacity;
	uint8_t bytes[];
};

/* Steps whose rows are written together. */
struct gf_round {
	struct gf_round *next;
	struct gf_sorted_rows *first, *last;
	struct gf_chunk form; /* of all their rows */
	uint64_t number, size;
	uint32_t started, done; /* partitions */
};

static uint32_t last_index(const struct gf_plan *plan)
{
	return plan->columns[plan->by_index[gf_column_count(plan) - 1]].index;
}

static bool may_strip_rows(const struct gf_plan *plan, bool reads_only_fields)
{
	return reads_only_fields && !plan->has_derived && gf_column_count(plan) &&
	    gf_format_of(plan->dialect)->strip_row && gf_has_narrow_gaps(plan->dialect) &&
	    last_index(plan) < GF_FIRST_WORD;
}

void gf_plan_for_overflow(struct gf_plan *plan, const struct gf_plan *input, bool reads_only_fields)
{
	*plan = *input;
	/* A stripped row may look blank, or like the header. */
	plan->blank_rule = GF_SKIP_NONE;
	plan->header.size = 0;
	/* Each row has been checked by the rule of its own file. */
	plan->doubt = GF_DOUBTS_NONE;
	plan->has_listed_rows = input->has_derived;
	if (may_strip_rows(input, reads_only_fields)) {
		plan->min_width = last_index(plan) + 1;
		plan->width = plan->min_width + 1;
	}
}

static void free_sorted(struct gf_sorted_rows *list)
{
	for (struct gf_sorted_rows *next; list; list = next) {
		next = list->next;
		free(list);
	}
}

static void free_rounds(struct gf_round *list)
{
	for (struct gf_round *next; list; list = next) {
		next = list->next;
		free_sorted(list->first);
		free(list);
	}
}

/* A block that is being put together. */
struct draft {
	struct gf_buffer rows, notes;
	uint64_t last_origin;
	uint32_t count;
};

static int list_block(
    struct gf_overflow *overflow, uint32_t number, struct gf_partition_block block, struct gf_error *err)
{
	struct gf_spilled_partition *partition = &overflow->partitions[number];

	pthread_mutex_lock(&overflow->lock);
	int failed = gf_array_reserve(partition, 1, err);

	if (!failed) {
		size_t at = partition->count++;

		for (; at && partition->items[at - 1].round > block.round; at--)
			partition->items[at] = partition->items[at - 1];
		partition->items[at] = block;
	}
	pthread_mutex_unlock(&overflow->lock);
	if (failed)
		gf_scratch_free(block.place);
	return failed;
}

static int write_block(struct gf_overflow *overflow, const struct gf_round *round, uint32_t partition,
    struct draft *draft, struct gf_error *err)
{
	struct trailer trailer = {round->form, draft->count};
	struct gf_partition_block block = {.round = round->number, .rows = draft->count};

	if (draft->count == 0)
		return 0;
	trailer.rows.size = (uint32_t)draft->rows.size;
	if (gf_buffer_append(&draft->rows, draft->notes.data, draft->notes.size, err) ||
	    gf_buffer_append(&draft->rows, &trailer, sizeof trailer, err) ||
	    gf_scratch_write(&block.place, &draft->rows, err))
		return -1;
	draft->last_origin = draft->notes.size = draft->count = 0;
	return list_block(overflow, partition, block, err);
}

static size_t size_of(const struct segment *segment)
{
	return (size_t)(segment->end - segment->rows) + GF_VARINT_MAX;
}

static int add_segment(struct draft *draft, const struct gf_sorted_rows *sorted, const struct segment *segment,
    struct gf_error *err)
{
	uint8_t gap[GF_VARINT_MAX],
	    *end = gf_put_varint(gap, sorted->base + segment->first - draft->last_origin);

	draft->last_origin = sorted->base + segment->last;
	draft->count += segment->count;
	if (gf_buffer_append(&draft->rows, segment->rows, (size_t)(segment->notes - segment->rows), err) ||
	    gf_buffer_append(&draft->notes, gap, (size_t)(end - gap), err))
		return -1;
	return gf_buffer_append(&draft->notes, segment->notes, (size_t)(segment->end - segment->notes), err);
}

static int write_partition(struct gf_overflow *overflow, const struct gf_round *round, uint32_t partition,
    struct draft *draft, struct gf_error *err)
{
	size_t room = gf_scratch_block_size - sizeof(struct trailer);

	for (const struct gf_sorted_rows *sorted = round->first; sorted; sorted = sorted->next) {
		const struct segment *segment = &sorted->segments[partition];
		bool is_full = draft->rows.size + draft->notes.size + size_of(segment) > room;

		if (segment->count &&
		    ((is_full && write_block(overflow, round, partition, draft, err)) ||
		        add_segment(draft, sorted, segment, err)))
			return -1;
	}
	return write_block(overflow, round, partition, draft, err);
}

/* Returns a round and one of its partitions, for this thread to write; or NULL. */
static struct gf_round *claim(struct gf_overflow *overflow, uint32_t *partition)
{
	pthread_mutex_lock(&overflow->lock);
	struct gf_round *round = overflow->unwritten;

	if (round && (*partition = round->started++) == overflow->partition_count - 1)
		overflow->unwritten = round->next;
	pthread_mutex_unlock(&overflow->lock);
	return round;
}

static void note_done(struct gf_overflow *overflow, struct gf_round *round)
{
	pthread_mutex_lock(&overflow->lock);
	if (++round->done == overflow->partition_count) {
		round->last->next = overflow->spare;
		overflow->spare = round->first;
		free(round);
	}
	pthread_mutex_unlock(&overflow->lock);
}

static int help_to_write(struct gf_overflow *overflow, struct gf_error *err)
{
	struct draft draft = {0};
	uint32_t partition = 0;
	int failed = 0;

	for (struct gf_round *round; !failed && (round = claim(overflow, &partition));) {
		failed = write_partition(overflow, round, partition, &draft, err);
		note_done(overflow, round);
	}
	gf_buffer_free(&draft.rows);
	gf_buffer_free(&draft.notes);
	return failed;
}

static void end_round(struct gf_overflow *overflow)
{
	if (!overflow->filling)
		return;
	pthread_mutex_lock(&overflow->lock);
	struct gf_round **end = &overflow->unwritten;

	while (*end)
		end = &(*end)->next;
	*end = overflow->filling;
	pthread_mutex_unlock(&overflow->lock);
	overflow->filling = NULL;
}

/* Memory is used again, since the heap would give a round's back to the kernel. Returns NULL with err set. */
static struct gf_sorted_rows *room_for(struct gf_overflow *overflow, size_t size, struct gf_error *err)
{
	pthread_mutex_lock(&overflow->lock);
	struct gf_sorted_rows *sorted = overflow->spare;

	overflow->spare = sorted ? sorted->next : NULL;
	pthread_mutex_unlock(&overflow->lock);
	if (sorted && sorted->capacity >= size && sorted->capacity / 2 <= size)
		return sorted;
	free(sorted);
	size += size / 16;
	if ((sorted = malloc(sizeof *sorted + size)))
		sorted->capacity = size;
	else
		gf_fail_memory(err);
	return sorted;
}

static inline uint32_t copies_of(const struct gf_batch *batch, uint8_t *const *records, uint32_t row)
{
	return records && records[row] ? 0 : batch->weights ? batch->weights[row] : 1;
}

static inline size_t bound_of(const struct gf_overflow *overflow, const struct gf_step *step, uint32_t row)
{
	return 1 +
	    (overflow->lists_rows ? gf_listed_bound(step, row)
	                          : gf_size_as_read(step->chunk, step->batch.rows[row]));
}

/* Lists the rows to spill by partition, and sets where each one's end. Returns a bound on their size, or -1. */
static ssize_t list_rows(const struct gf_overflow *overflow, struct gf_step *step, uint8_t *const *records,
    uint32_t ends[GF_PARTITIONS], struct gf_error *err)
{
	const struct gf_batch batch = step->batch;
	size_t size = 0, count = 0, note_size = (size_t)GF_VARINT_MAX * (1 + step->pass->wants_places);

	for (uint32_t row = 0; row < batch.count; row++) {
		uint32_t copies = copies_of(&batch, records, row);

		size += copies ? copies * bound_of(overflow, step, row) : 0;
		ends[gf_partition_of(overflow, batch.values[row])] += copies;
	}
	for (uint32_t i = 0; i < GF_PARTITIONS; i++) {
		count += ends[i];
		ends[i] = (uint32_t)count - ends[i];
	}
	uint32_t *listed = gf_array_room(&step->listed, count, err);

	for (uint32_t row = 0; listed && row < batch.count; row++)
		for (uint32_t copies = copies_of(&batch, records, row); copies; copies--)
			listed[ends[gf_partition_of(overflow, batch.values[row])]++] = row;
	return listed ? (ssize_t)(size + count * note_size) : -1;
}

static uint8_t *put_rows(const struct gf_overflow *overflow, const struct gf_step *step, const uint32_t *rows,
    uint32_t count, uint8_t *out)
{
	const struct gf_chunk chunk = *step->chunk;
	const struct gf_format *stripping = overflow->stripping;
	const struct gf_span *spans = step->batch.rows;

	for (uint32_t i = 0; overflow->lists_rows && i < count; i++)
		out = gf_put_listed_row(out, step, rows[i], overflow->keeps_rows);
	for (uint32_t i = overflow->lists_rows ? count : 0; i < count; i++) {
		struct gf_span span = spans[rows[i]];
		size_t stripped = stripping ? span.size : 0;

		if (stripping)
			out = stripping->strip_row(
			    step->pass->task.plan, chunk.data, gf_step_fields(step, rows[i]), out);
		out = gf_copy_loosely(
		    out, chunk.data + span.start + stripped, gf_size_as_read(&chunk, span) - stripped);
		__builtin_prefetch(out + WRITING_LEAD, 1);
	}
	return out;
}

static uint8_t *put_notes(const struct gf_step *step, const uint32_t *rows, uint32_t count, uint8_t *out)
{
	const uint64_t *origins = step->origins.items,
	               *places = step->pass->wants_places ? step->places.of_rows.items : NULL;

	for (uint32_t i = 0; i < count; i++) {
		if (i)
			out = gf_put_varint(out, origins[rows[i]] - origins[rows[i - 1]]);
		if (places)
			out = gf_put_varint(out, places[rows[i]]);
	}
	return out;
}

/* Leaves *sorted as it is if the step has no rows to spill. */
static int sort_rows(struct gf_overflow *overflow, struct gf_step *step, uint8_t *const *records,
    struct gf_sorted_rows **sorted, struct gf_error *err)
{
	uint32_t ends[GF_PARTITIONS] = {0};
	ssize_t size = list_rows(overflow, step, records, ends, err);

	if (size <= 0)
		return (int)size;
	if (gf_list_origins(step, err) || !(*sorted = room_for(overflow, (size_t)size + GF_SLACK, err)))
		return -1;
	uint8_t *out = (*sorted)->bytes;

	(*sorted)->next = NULL;
	for (uint32_t i = 0, start = 0; i < GF_PARTITIONS; start = ends[i++]) {
		struct segment *segment = &(*sorted)->segments[i];
		const uint32_t *rows = step->listed.items + start;

		*segment = (struct segment){.rows = out, .count = ends[i] - start};
		segment->notes = put_rows(overflow, step, rows, segment->count, out);
		segment->end = out = put_notes(step, rows, segment->count, segment->notes);
		segment->first = segment->count ? step->origins.items[rows[0]] : 0;
		segment->last = segment->count ? step->origins.items[rows[segment->count - 1]] : 0;
	}
	return 0;
}

/* A round ends while most partitions still fit one block, though chance gives some more rows than others. */
static int join_round(
    struct gf_overflow *overflow, struct gf_step *step, struct gf_sorted_rows *sorted, struct gf_error *err)
{
	struct gf_round *round = overflow->filling;
	uint64_t size = 0, full = (uint64_t)overflow->partition_count * gf_scratch_block_size / 16 * 15;

	for (uint32_t i = 0; i < overflow->partition_count; i++)
		size += size_of(&sorted->segments[i]);
	/* Rows that lose most of their fields still take their room here. */
	size = gf_max(size, (sizeof *sorted + sorted->capacity) / 2);
	if (round && (round->form.terminator != step->chunk->terminator || round->size + size > full))
		end_round(overflow);
	if (!overflow->filling && !(overflow->filling = gf_alloc(1, sizeof *round, err)))
		return -1;
	round = overflow->filling;
	round->number = round->first ? round->number : overflow->round_count++;
	*(round->first ? &round->last->next : &round->first) = sorted;
	round->last = sorted;
	round->form = *step->chunk;
	round->size += size;
	sorted->base = gf_step_base(step);
	overflow->has_rows = true;
	if (round->size >= full)
		end_round(overflow);
	return 0;
}

int gf_overflow_add(
    struct gf_overflow *overflow, struct gf_step *step, uint8_t *const *records, struct gf_error *err)
{
	struct gf_sorted_rows *sorted = NULL;
	bool failed = help_to_write(overflow, err) || sort_rows(overflow, step, records, &sorted, err);

	if (!failed && gf_await_commit(step->ticket)) {
		free(sorted);
		return -1;
	}
	if (!failed && !(sorted && join_round(overflow, step, sorted, err)))
		return 0;
	free(sorted);
	overflow->is_broken = true;
	return -1;
}

int gf_overflow_finish(struct gf_overflow *overflow, struct gf_error *err)
{
	if (!overflow->has_rows)
		return 0;
	end_round(overflow);
	int failed = help_to_write(overflow, err);

	free_sorted(overflow->spare);
	overflow->spare = NULL;
	return failed;
}

static int take_block(struct gf_source *source, struct gf_step *step, struct gf_error *err)
{
	struct gf_overflow *overflow = (struct gf_overflow *)source;

	(void)err;
	if ((step->source_block = overflow->blocks_read) == overflow->reading->count)
		return 0;
	step->piece.chunk.size = (uint32_t)overflow->reading->items[overflow->blocks_read++].place.size;
	return 1;
}

static int load_block(struct gf_source *source, struct gf_step *step, struct gf_error *err)
{
	const struct gf_spilled_partition *partition = ((struct gf_overflow *)source)->reading;
	size_t ahead = step->source_block + step->pass->run->job->threads;
	struct gf_buffer *block = &step->spilled_rows;
	struct trailer trailer;

	if (ahead < partition->count)
		gf_scratch_expect(partition->items[ahead].place);
	if (gf_scratch_read(partition->items[step->source_block].place, block, err))
		return -1;
	memcpy(&trailer, block->data + block->size - sizeof trailer, sizeof trailer);
	if (!gf_array_room(&step->origins, trailer.count, err) ||
	    (step->pass->wants_places && !gf_array_room(&step->places.of_rows, trailer.count, err)))
		return -1;
	const uint8_t *at = block->data + trailer.rows.size;

	for (uint64_t origin = 0, gap; step->origins.count < trailer.count;) {
		at = gf_get_varint(at, &gap);
		if (step->pass->wants_places)
			at = gf_get_varint(at, &step->places.of_rows.items[step->origins.count]);
		step->origins.items[step->origins.count++] = origin += gap;
	}
	step->piece.chunk = trailer.rows;
	step->piece.chunk.data = block->data;
	return 0;
}

void gf_overflow_open(struct gf_overflow *overflow, const struct gf_run *run, bool reads_only_fields)
{
	overflow->source = (struct gf_source){take_block, load_block};
	overflow->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	overflow->partition_count = GF_PARTITIONS;
	overflow->lists_rows = run->plan.has_derived;
	overflow->keeps_rows = !reads_only_fields;
	overflow->stripping =
	    may_strip_rows(&run->plan, reads_only_fields) ? gf_format_of(run->plan.dialect) : NULL;
}

void gf_overflow_narrow(struct gf_overflow *overflow, const struct gf_source *partition)
{
	const struct gf_overflow *parent = (const struct gf_overflow *)partition;
	size_t read = parent->blocks_read, all = parent->reading->count;

	overflow->partition_count = (uint32_t)gf_min(MARGIN * (all - read) / read + 1, GF_PARTITIONS);
}

struct gf_source *gf_overflow_rows(struct gf_overflow *overflow, uint32_t partition)
{
	overflow->reading = &overflow->partitions[partition];
	overflow->blocks_read = 0;
	return overflow->reading->count ? &overflow->source : NULL;
}

uint64_t gf_overflow_size(const struct gf_overflow *overflow, uint32_t number, size_t for_each_row)
{
	const struct gf_spilled_partition *partition = &overflow->partitions[number];
	uint64_t size = 0;

	for (size_t i = 0; i < partition->count; i++)
		size += partition->items[i].place.size + (uint64_t)partition->items[i].rows * for_each_row;
	return size;
}

void gf_overflow_drop(struct gf_overflow *overflow, uint32_t number)
{
	struct gf_spilled_partition *partition = &overflow->partitions[number];

	for (size_t i = 0; i < partition->count; i++)
		gf_scratch_free(partition->items[i].place);
	gf_array_free(partition);
}

void gf_overflow_free(struct gf_overflow *overflow)
{
	for (uint32_t i = 0; i < GF_PARTITIONS; i++)
		gf_overflow_drop(overflow, i);
	free_rounds(overflow->filling);
	free_rounds(overflow->unwritten);
	free_sorted(overflow->spare);
	memset(overflow, 0, sizeof *overflow);
}
