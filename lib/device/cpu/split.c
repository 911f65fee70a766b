/* Turns a chunk's marks into rows and fields. */
#include "base/shortcuts.h"
#include "device/cpu/worker.h"
#include "row/listed.h"
#include "row/marks.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* Below this mean size, three rows often end in one block. */
enum { SHORT_ROW = 34 };
enum { GRIDLESS_CHUNKS = 15 };

static void list_records(const struct gf_plan *plan, struct gf_batch *batch)
{
	uint32_t width = plan->width, count = batch->count = batch->row_count;
	struct gf_span *rows = batch->rows;

	for (uint32_t i = 0; i < count; i++)
		rows[i] = (struct gf_span){i * width, width};
}

static void list_record_column(const struct gf_plan *plan, const struct gf_column *column,
    const struct gf_batch *batch, struct gf_span *field, uint32_t stride)
{
	uint32_t offset = column->offset, size = column->index == GF_WHOLE_ROW ? plan->width : column->size;

	for (const struct gf_span *row = batch->rows, *end = row + batch->count; row < end;
	     row++, field += stride)
		*field = (struct gf_span){row->start + offset, size};
}

/* The marks from `at` to the end of a word, which are at least 57, with bit 0 for `at`. */
GF_HD uint64_t marks_from(const uint64_t *bits, uint32_t at)
{
	return gf_load64((const uint8_t *)bits + at / 8) >> at % 8;
}

GF_HD uint32_t marks_through(const struct gf_marks *marks, size_t at)
{
	return marks->before[at / 64] + (uint32_t)__builtin_popcountll(marks->bits[at / 64] << ~at % 64);
}

/* Clears the lowest `count` set bits. */
typedef uint64_t bit_dropper(uint64_t bits, uint32_t count);

/* The first mark from `at` after `skipped` others. There is one. */
GF_HD uint32_t find_mark(bit_dropper *drop, const uint64_t *bits, uint32_t at, uint32_t skipped)
{
	for (;; at = at / 8 * 8 + 64) {
		uint64_t near = marks_from(bits, at);
		uint32_t count = (uint32_t)__builtin_popcountll(near);

		if (skipped < count)
			return at + gf_lowest_bit(drop(near, skipped));
		skipped -= count;
	}
}

/* Where a field after the first starts and ends. The end of the last is its terminator, past any CR. */
GF_HD struct gf_span later_field(bit_dropper *drop, const uint64_t *bits, uint32_t row_start, uint32_t index)
{
	uint64_t from_start = index < 64 ? drop(marks_from(bits, row_start), index - 1) : 0,
	         from_end = from_start & (from_start - 1);

	if (GF_LIKELY(from_end))
		return gf_span_between(
		    row_start + gf_lowest_bit(from_start) + 1, row_start + gf_lowest_bit(from_end));
	uint32_t start = find_mark(drop, bits, row_start, index - 1) + 1;

	return gf_span_between(start, find_mark(drop, bits, start, 0));
}

GF_HD struct gf_span within_row(struct gf_span field, struct gf_span row)
{
	uint32_t most = row.start + row.size - field.start;

	return (struct gf_span){field.start, field.size < most ? field.size : most};
}

GF_HD void list_column(bit_dropper *drop, const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, const uint64_t *bits, const struct gf_batch *batch, struct gf_span *field,
    size_t stride)
{
	const struct gf_span *row = batch->rows, *end = row + batch->count;
	uint32_t index = column->index;
	if (index >= GF_FIRST_WORD)
		for (; row < end; row++, field += stride)
			*field = gf_fixed_field(column, data, *row);
	else if (plan->dialect.format == GF_WORDS)
		for (; row < end; row++, field += stride)
			*field =
			    gf_word_at(data, find_mark(drop, bits, row->start, index), row->start + row->size);
	else if (index == 0)
		for (; row < end; row++, field += stride)
			*field =
			    within_row(gf_span_between(row->start, find_mark(drop, bits, row->start, 0)), *row);
	else if (index + 1 < plan->width && !plan->ragged && index < 64)
		for (; row < end; row++, field += stride)
			*field = later_field(drop, bits, row->start, index);
	else
		for (; row < end; row++, field += stride)
			*field = within_row(later_field(drop, bits, row->start, index), *row);
}

static __attribute__((noinline)) bool is_left_out(
    const struct gf_plan *plan, const uint8_t *data, struct gf_span row)
{
	return gf_row_is_blank(plan->dialect, plan->blank_rule, data, row) ||
	    gf_repeats_header(plan, data, row);
}

static void drop_headers(const struct gf_plan *plan, const uint8_t *data, struct gf_batch *batch)
{
	const struct gf_header_start header = plan->header_start;
	struct gf_span *row = batch->rows, *end = row + batch->count;

	while (row < end && !gf_may_repeat_header(&header, data + row->start))
		row++;
	struct gf_span *kept = row;

	for (; row < end; row++)
		if (!gf_may_repeat_header(&header, data + row->start) || !gf_repeats_header(plan, data, *row))
			*kept++ = *row;
	batch->blank_count += (uint32_t)(end - kept);
	batch->count = (uint32_t)(kept - batch->rows);
}

/* Keeps the rows that are not blank, repeat no header and have a good width. */
GF_HD void list_rows(const struct gf_plan *plan, bool words, const struct gf_chunk *chunk,
    struct gf_marks marks, struct gf_batch *batch)
{
	const uint8_t *data = chunk->data;
	uint32_t least = plan->ragged ? plan->min_width : plan->width,
	         leeway = plan->ragged ? UINT32_MAX / 2 : 0;
	int carriage_return = chunk->terminator == '\n' ? '\r' : -1;
	struct gf_span *kept = batch->rows;
	const struct gf_header_start header = plan->header_start;
	size_t start = 0;
	uint32_t passed = 0;
	/* What a row that starts with each byte may be. */
	enum { HEADER_START = 1, BLANK_START };
	uint8_t starts[UINT8_MAX + 1] = {0};

	if (plan->header.size)
		starts[(uint8_t)header.bare] = starts[(uint8_t)(header.bare & ~GF_CASE_BITS)] = starts['"'] =
		    starts[(uint8_t)GF_BYTE_ORDER_MARK] = HEADER_START;
	memset(starts, BLANK_START, ' ' + 1);
	starts[plan->dialect.delimiter] = BLANK_START;
	for (const uint32_t *last = marks.row_ends, *end = last + marks.rows; last < end; last++) {
		size_t at = *last;
		uint32_t through = marks_through(&marks, at), width = through - passed;
		struct gf_span row = gf_span_between((uint32_t)start, (uint32_t)at);

		if (GF_LIKELY(row.size) && data[at - 1] == carriage_return)
			row.size = gf_size_before_returns(data + start, row.size);
		/* The terminator is no word, and neither is a CR before it. */
		if (words)
			width -=
			    1 + (start + row.size < at && marks_from(marks.bits, row.start + row.size) & 1);
		if (GF_UNLIKELY(starts[data[start]]) &&
		    (starts[data[start]] == BLANK_START || gf_may_repeat_header(&header, data + start)) &&
		    is_left_out(plan, data, row))
			gf_cpu_reject(batch, row, GF_BLANK);
		else if (GF_UNLIKELY(width - least > leeway))
			gf_cpu_reject(batch, row, GF_BAD_WIDTH);
		else
			*kept++ = row;
		start = at + 1;
		passed = through;
	}
	batch->count = (uint32_t)(kept - batch->rows);
}

GF_HD void list_marked_rows(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_batch *batch)
{
	if (plan->dialect.format == GF_WORDS)
		list_rows(plan, true, chunk, *marks, batch);
	else
		list_rows(plan, false, chunk, *marks, batch);
}

GF_HD uint64_t drop_one_by_one(uint64_t bits, uint32_t count)
{
	while (count--)
		bits &= bits - 1;
	return bits;
}

static void list_rows_anywhere(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_batch *batch)
{
	list_marked_rows(plan, chunk, marks, batch);
}

static void list_column_anywhere(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, const uint64_t *bits, const struct gf_batch *batch, struct gf_span *fields,
    uint32_t stride)
{
	list_column(drop_one_by_one, plan, column, data, bits, batch, fields, stride);
}

const struct gf_splitter gf_split_marked = {list_rows_anywhere, list_column_anywhere};

#ifdef __x86_64__
#define BMI2 __attribute__((target("bmi,bmi2,popcnt")))

GF_HD BMI2 uint64_t drop_by_deposit(uint64_t bits, uint32_t count)
{
	return _pdep_u64(UINT64_MAX << count, bits);
}

static BMI2 void list_rows_bmi2(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_batch *batch)
{
	list_marked_rows(plan, chunk, marks, batch);
}

static BMI2 void list_column_bmi2(const struct gf_plan *plan, const struct gf_column *column,
    const uint8_t *data, const uint64_t *bits, const struct gf_batch *batch, struct gf_span *fields,
    uint32_t stride)
{
	list_column(drop_by_deposit, plan, column, data, bits, batch, fields, stride);
}

const struct gf_splitter gf_split_marked_bmi2 = {list_rows_bmi2, list_column_bmi2};
#endif

/* Marks do not show which row has the stray text. */
static void list_rows_bytewise(const struct gf_plan *plan, const struct gf_chunk *chunk,
    const struct gf_marks *marks, struct gf_batch *batch)
{
	for (uint32_t i = 0, start = 0; i < marks->rows; start = marks->row_ends[i++] + 1) {
		struct gf_span row = gf_row_ending_at(chunk->data, start, marks->row_ends[i]);
		enum gf_verdict verdict = gf_split_row(plan, chunk->data, row, batch->fields);

		if (verdict == GF_GOOD)
			batch->rows[batch->count++] = row;
		else
			gf_cpu_reject(batch, row, verdict);
	}
}

static int scan(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_marks *marks, struct gf_error *err)
{
	size_t blocks = gf_bitmap_words(chunk),
	       bitmaps = worker->plan->dialect.format == GF_LOG ? GF_LOG_MARKS : 1;

	*marks = (struct gf_marks){.bits = gf_array_room(&worker->mark_bits, blocks * bitmaps, err),
	    .before = gf_array_room(&worker->marks_before, blocks, err),
	    .row_ends = gf_array_room(&worker->row_ends, blocks * 64, err),
	    .paths = worker->plan->paths,
	    .short_rows = worker->had_short_rows};
	if (!marks->bits || !marks->before || !marks->row_ends)
		return -1;
	worker->cpu->scanners->scan(worker->plan->dialect, chunk, marks);
	worker->had_short_rows = marks->rows > chunk->size / SHORT_ROW;
	return 0;
}

static uint8_t last_unquoted(struct gf_text header)
{
	while (header.size && header.bytes[header.size - 1] == '"')
		header.size--;
	return header.size ? header.bytes[header.size - 1] : 0;
}

/* Returns whether the chunk is a grid, or -1. */
static int scan_grid(struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	const struct gf_grid_splitter *splitter = worker->cpu->scanners->grid;
	size_t blocks = chunk->size / 64 + 3;

	worker->grid.rows = 0;
	if (!splitter || plan->dialect.format != GF_DELIMITED || gf_is_rare(plan->dialect) ||
	    plan->width - 1 >= GF_WIDEST_GRID || plan->min_width > plan->width || chunk->size < 2)
		return 0;
	if (worker->gridless_chunks) {
		worker->gridless_chunks--;
		return 0;
	}
	struct gf_grid grid = {gf_array_room(&worker->mark_bits, blocks, err),
	    gf_array_room(&worker->row_ends, blocks * 64, err), .width = plan->width,
	    .sought_end = last_unquoted(plan->header)};

	if (!grid.bits || !grid.marks)
		return -1;
	if (splitter->scan(plan->dialect, chunk, &grid))
		worker->grid = grid;
	else
		worker->gridless_chunks = GRIDLESS_CHUNKS;
	gf_count_shortcut(GF_GRID_ROWS, worker->grid.rows);
	return worker->grid.rows > 0;
}

static int walk_rows(struct gf_cpu_worker *worker, const struct gf_chunk *chunk, const struct gf_marks *marks,
    struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	uint32_t count = gf_member_count(plan), paths = plan->paths ? count : 0;
	struct gf_span *members = gf_array_room(&worker->members, (size_t)marks->rows * count, err);

	if (!members)
		return -1;
	worker->cpu->scanners->walk(plan, chunk, marks, members, batch);
	for (uint32_t path = 0; path < paths; path++) {
		uint32_t row = 0;

		while (
		    row < batch->count && members[(size_t)row * count + path].start == batch->rows[row].start)
			row++;
		batch->seen.bits[path / 32] |= (uint32_t)(row < batch->count) << path % 32;
	}
	worker->walked_rows.count = 0;
	return worker->task->filter.test_count
	    ? gf_array_append(&worker->walked_rows, batch->rows, batch->count, err)
	    : 0;
}

/* Lists one column's member for each row that the tests have left. */
static void list_members(const struct gf_cpu_worker *worker, const struct gf_column *column,
    const struct gf_batch *batch, struct gf_span *field, size_t stride)
{
	const struct gf_span *members = worker->members.items, *rows = batch->rows;
	const struct gf_span *walked = worker->walked_rows.count ? worker->walked_rows.items : rows;
	const struct gf_column copy = *column;
	size_t count = gf_member_count(worker->plan);

	for (const struct gf_span *row = rows, *end = row + batch->count; row < end; row++, field += stride) {
		for (; walked->start != row->start; walked++)
			members += count;
		*field = gf_member_field(&copy, *row, members);
		walked++;
		members += count;
	}
}

static int find_rows(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;
	struct gf_marks marks;

	if (plan->dialect.format == GF_BINARY) {
		batch->row_count = batch->line_count = chunk->size / plan->width;
		if (gf_cpu_reserve(worker, batch->row_count, batch, err))
			return -1;
		list_records(plan, batch);
		return 0;
	}
	int is_grid = scan_grid(worker, chunk, err);

	if (is_grid) {
		batch->count = batch->row_count = batch->line_count = worker->grid.rows;
		if (is_grid < 0 || gf_cpu_reserve(worker, batch->count, batch, err))
			return -1;
		worker->cpu->scanners->grid->cut(
		    &worker->grid, &(struct gf_cut){0, plan->width - 1}, 1, batch->rows);
		if (worker->grid.has_sought_end && plan->header.size)
			drop_headers(plan, chunk->data, batch);
		return 0;
	}
	if (scan(worker, chunk, &marks, err) || gf_cpu_reserve(worker, marks.rows, batch, err))
		return -1;
	batch->row_count = marks.rows;
	batch->line_count = marks.lines;
	if (gf_is_walked(plan->dialect))
		return walk_rows(worker, chunk, &marks, batch, err);
	(marks.stray_text ? list_rows_bytewise : worker->cpu->scanners->split->list_rows)(
	    plan, chunk, &marks, batch);
	return 0;
}

/* Returns false if the batch is not a whole grid, or these columns cannot be cut from one. */
static bool cut_columns(const struct gf_cpu_worker *worker, const struct gf_column *columns, uint32_t count,
    const struct gf_batch *batch, struct gf_span *fields)
{
	struct gf_cut cuts[GF_MOST_CUTS];

	if (batch->count == 0 || batch->count != worker->grid.rows || count - 1 >= GF_MOST_CUTS)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		if (columns[i].index >= worker->grid.width)
			return false;
		cuts[i] = (struct gf_cut){columns[i].index, columns[i].index};
	}
	worker->cpu->scanners->grid->cut(&worker->grid, cuts, count, fields);
	return true;
}

static void close_gaps(struct gf_dialect dialect, const uint8_t *data, const struct gf_batch *batch,
    struct gf_span *field, uint32_t stride)
{
	for (const struct gf_span *row = batch->rows, *end = row + batch->count; row < end;
	     row++, field += stride)
		*field = gf_without_gaps(dialect, data, *row, *field);
}

static void find_columns(const struct gf_cpu_worker *worker, const struct gf_column *columns, uint32_t count,
    const uint8_t *data, const struct gf_batch *batch, struct gf_span *fields)
{
	if (cut_columns(worker, columns, count, batch, fields))
		return;
	for (uint32_t i = 0; i < count; i++)
		if (worker->plan->dialect.format == GF_BINARY)
			list_record_column(worker->plan, &columns[i], batch, fields + i, count);
		else if (gf_is_walked(worker->plan->dialect))
			list_members(worker, &columns[i], batch, fields + i, count);
		else
			worker->cpu->scanners->split->list_column(
			    worker->plan, &columns[i], data, worker->mark_bits.items, batch, fields + i, count);
	for (uint32_t i = 0; !gf_has_narrow_gaps(worker->plan->dialect) && i < count; i++)
		if (columns[i].index < GF_FIRST_WORD)
			close_gaps(worker->plan->dialect, data, batch, fields + i, count);
}

/* The rows are all of the grid's, so a row's marks follow from its place. */
static void pick_from_grid(const struct gf_cpu_worker *worker, uint32_t index, struct gf_picked_rows rows,
    struct gf_span *fields, size_t stride)
{
	struct gf_grid part = worker->grid;
	uint32_t carriage_return = part.has_crlf && index + 1 == part.width;

	part.marks += (size_t)rows.first * part.width;
	part.rows = rows.count;
	if (stride == 1 && rows.places[rows.count - 1] == rows.count - 1) {
		worker->cpu->scanners->grid->cut(&part, &(struct gf_cut){index, index}, 1, fields);
		return;
	}
	/* The two marks around a field are one word, and so is its span. */
	const uint8_t *marks = (const uint8_t *)(part.marks + index);
	uint64_t ends = (uint64_t)(1 + carriage_return) << 32, row_size = part.width * sizeof *part.marks;

#pragma GCC unroll 4
	for (size_t i = 0; i < rows.count; i++) {
		uint64_t bounds = gf_load64(marks + rows.places[i] * row_size);
		uint64_t size = (bounds - (bounds << 32) - ends) >> 32;

		gf_store64((uint8_t *)&fields[i * stride], size << 32 | (uint32_t)(bounds + 1));
	}
}

static void pick_without_marks(const struct gf_cpu_worker *worker, const struct gf_column *column,
    struct gf_picked_rows rows, struct gf_span *fields, size_t stride)
{
	const uint8_t *data = worker->chunk->data;

	for (size_t i = 0; i < rows.count; i++) {
		struct gf_span row = rows.all[rows.first + rows.places[i]];

		fields[i * stride] = column->index >= GF_FIRST_WORD
		    ? gf_fixed_field(column, data, row)
		    : gf_find_field(worker->plan, column, data, row);
	}
}

void gf_cpu_pick_column(const struct gf_cpu_worker *worker, const struct gf_column *column,
    struct gf_picked_rows rows, struct gf_span *fields, uint32_t stride)
{
	const struct gf_plan *plan = worker->plan;
	struct gf_batch picked = {.count = rows.count, .rows = worker->keys.items};

	if (worker->worker.only_rows) {
		pick_without_marks(worker, column, rows, fields, stride);
		return;
	}
	if (rows.count && worker->grid.rows && !worker->grid.has_lost_rows &&
	    column->index < worker->grid.width) {
		pick_from_grid(worker, column->index, rows, fields, stride);
		return;
	}
	for (size_t i = 0; i < rows.count; i++)
		picked.rows[i] = rows.all[rows.first + rows.places[i]];
	for (size_t i = 0, width = gf_is_walked(plan->dialect) ? gf_member_count(plan) : 0;
	     gf_is_walked(plan->dialect) && i < rows.count; i++)
		fields[i * stride] = gf_member_field(
		    column, picked.rows[i], worker->members.items + (rows.first + rows.places[i]) * width);
	if (plan->dialect.format == GF_BINARY)
		list_record_column(plan, column, &picked, fields, stride);
	else if (!gf_is_walked(plan->dialect))
		worker->cpu->scanners->split->list_column(
		    plan, column, worker->chunk->data, worker->mark_bits.items, &picked, fields, stride);
	if (!gf_has_narrow_gaps(plan->dialect) && column->index < GF_FIRST_WORD)
		close_gaps(plan->dialect, worker->chunk->data, &picked, fields, stride);
}

static int take_listed_rows(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	uint32_t columns = gf_column_count(worker->plan), start = gf_listed_row_start(worker->plan);
	struct gf_listed_head head;

	if (gf_cpu_reserve(worker, chunk->size / start, batch, err))
		return -1;
	for (uint32_t at = 0; at < chunk->size; at += head.size) {
		struct gf_span *fields = batch->fields + (size_t)batch->count * columns;

		memcpy(&head, chunk->data + at, sizeof head);
		gf_copy(fields, chunk->data + at + sizeof head, columns * sizeof *fields);
		for (uint32_t place = 0; place < columns; place++)
			fields[place].start += at;
		batch->rows[batch->count++] = (struct gf_span){at + start, head.row_size};
	}
	batch->row_count = batch->line_count = batch->count;
	return 0;
}

/* In place of find_rows, for the worker's `only_rows`. */
static int take_only_rows(
    struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_plan *plan = worker->plan;

	worker->grid.rows = 0;
	if (gf_cpu_reserve(worker, worker->worker.only_count, batch, err))
		return -1;
	for (uint32_t i = 0; i < worker->worker.only_count; i++) {
		struct gf_span row = batch->rows[batch->count] = worker->worker.only_rows[i];
		enum gf_verdict verdict = gf_split_row(plan, data, row, batch->fields);

		gf_cpu_reject(batch, row, verdict);
		batch->count += verdict == GF_GOOD;
		if (verdict == GF_GOOD && plan->paths)
			gf_note_paths(&batch->seen, plan, data, row);
	}
	return 0;
}

/* Takes out of the bad rows those that are too short, but that a test drops. */
static void drop_short_rows(const struct gf_cpu_worker *worker, const uint8_t *data, struct gf_batch *batch)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < batch->bad_count; i++)
		if (!gf_drops_short_row(worker->plan, &worker->task->filter, data, batch->bad_rows[i]))
			batch->bad_rows[kept++] = batch->bad_rows[i];
	batch->filtered_count += batch->bad_count - kept;
	batch->bad_count = kept;
}

int gf_cpu_split(
    struct gf_cpu_worker *worker, const struct gf_chunk *chunk, struct gf_batch *batch, struct gf_error *err)
{
	const struct gf_filter *filter = &worker->task->filter;

	if (worker->plan->has_listed_rows)
		return take_listed_rows(worker, chunk, batch, err);
	if (worker->worker.only_rows ? take_only_rows(worker, chunk->data, batch, err)
	                             : find_rows(worker, chunk, batch, err))
		return -1;
	worker->grid.has_lost_rows = batch->count != worker->grid.rows;
	if (filter->program)
		return gf_cpu_evaluate(worker, chunk, batch, err);
	if (filter->test_count)
		drop_short_rows(worker, chunk->data, batch);
	/* A test's fields borrow the place of the keys, and only the rows that pass get their other fields. */
	for (uint32_t i = 0; i < filter->test_count; i++) {
		find_columns(worker, &filter->tests[i].column, 1, chunk->data, batch, batch->keys);
		gf_cpu_test(worker, &filter->tests[i], chunk->data, batch->keys, batch);
		batch->seen.tests_passed += worker->plan->dialect.format == GF_JSON && batch->count;
	}
	find_columns(
	    worker, worker->plan->columns, gf_column_count(worker->plan), chunk->data, batch, batch->fields);
	return 0;
}
