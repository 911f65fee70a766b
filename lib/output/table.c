#include "output/table.h"

#include "file/backlog.h"
#include "output/bar.h"
#include "output/display.h"
#include "row/parse.h"

enum { MEASURED_ROWS = 1000, GAP = 2, USUAL_BAR = 40, SHORTEST_BAR = 10, WRITE_SIZE = 256 << 10 };

struct column {
	size_t width;
	bool has_text; /* besides numbers and nulls */
};

struct table {
	struct gf_output_stage stage;
	struct gf_output *output;
	struct gf_table_style style;
	struct gf_cells cells;
	struct gf_buffer header;

	struct gf_backlog backlog;
	uint64_t rows; /* that have been held back */
	struct GF_ARRAY(struct column) columns;
	struct gf_bar longest;

	bool has_started;
	size_t terminal;   /* its width, or 0 */
	size_t text_width; /* any bars start after this and a gap */
	size_t bar_width;
	bool is_narrowed; /* the measured text is wider than that */
	struct gf_buffer visible, lines;
};

static struct gf_text text_from(const struct gf_buffer *buffer, size_t start)
{
	return (struct gf_text){buffer->size ? buffer->data + start : NULL, buffer->size - start};
}

static struct gf_bar take_bar(const struct table *table, struct gf_text *rows)
{
	struct gf_bar bar = {0};

	if (table->style.has_bars) {
		memcpy(&bar, rows->bytes, sizeof bar);
		*rows = (struct gf_text){rows->bytes + sizeof bar, rows->size - sizeof bar};
	}
	return bar;
}

struct shown_cell {
	struct gf_text text; /* lasts until the next is shown */
	size_t width;
};

GF_HD int show_cell(struct table *table, size_t column, struct shown_cell *shown, struct gf_error *err)
{
	struct gf_text value = gf_cell_value(&table->cells, column);

	*shown = (struct shown_cell){value, value.size};
	if (table->cells.is_visible || value.size == 0)
		return 0;
	table->visible.size = 0;
	if (gf_append_visible(&table->visible, value, err))
		return -1;
	shown->text = (struct gf_text){table->visible.data, table->visible.size};
	shown->width = gf_count_cells(shown->text);
	return 0;
}

static bool is_number_or_null(const struct table *table, struct gf_text text)
{
	return text.size == 0 ||
	    gf_parse_text(table->style.notation, &(struct gf_column){.type = GF_NUM}, text.bytes,
	        text.bytes + text.size, &(struct gf_value){0});
}

static int measure_cells(struct table *table, bool is_header, struct gf_error *err)
{
	struct shown_cell shown;

	for (size_t i = 0; i < table->cells.values.count; i++) {
		if ((i == table->columns.count && gf_array_push(&table->columns, (struct column){0}, err)) ||
		    show_cell(table, i, &shown, err))
			return -1;
		struct column *column = &table->columns.items[i];

		column->width = gf_max(column->width, shown.width);
		column->has_text |= !is_header && !is_number_or_null(table, gf_cell_value(&table->cells, i));
	}
	return 0;
}

static int measure_rows(struct table *table, struct gf_text rows, struct gf_error *err)
{
	for (; rows.size && (table->rows < MEASURED_ROWS || table->style.has_bars); table->rows++) {
		struct gf_bar bar = take_bar(table, &rows);
		bool counts = table->rows < MEASURED_ROWS;

		table->longest = gf_is_longer(bar, table->longest) ? bar : table->longest;
		if (gf_take_cells(&table->cells, &rows, counts, err) ||
		    (counts && measure_cells(table, false, err)))
			return -1;
	}
	return 0;
}

static int repeat(struct gf_buffer *out, char byte, size_t count, struct gf_error *err)
{
	if (gf_buffer_reserve(out, count, err))
		return -1;
	memset(out->data + out->size, byte, count);
	out->size += count;
	return 0;
}

static void trim(struct gf_buffer *lines, size_t start)
{
	while (lines->size > start && lines->data[lines->size - 1] == ' ')
		lines->size--;
}

static int cut(struct gf_buffer *lines, size_t start, size_t width, struct gf_error *err)
{
	trim(lines, start);
	struct gf_text line = text_from(lines, start);

	if (gf_fit_cells(line, width).size == line.size)
		return 0;
	lines->size = start + gf_fit_cells(line, width - 1).size;
	return gf_buffer_append(lines, "…", strlen("…"), err);
}

/* On a terminal. Text that is wider than any measured row moves its bar along, as far as the line has room. */
static size_t room_for_text(const struct table *table, struct gf_bar bar)
{
	if (!table->longest.digits)
		return table->terminal;
	if (table->is_narrowed)
		return table->text_width;
	size_t cells = gf_bar_cells(bar, table->longest, table->bar_width);

	return cells ? table->terminal - GAP - cells : table->terminal;
}

/* Ends the line that begins at `start`. */
static int end_line(struct table *table, size_t start, struct gf_bar bar, struct gf_error *err)
{
	struct gf_buffer *lines = &table->lines;

	if (table->terminal && cut(lines, start, room_for_text(table, bar), err))
		return -1;
	trim(lines, start);
	if (bar.digits) {
		size_t width = gf_min(gf_count_cells(text_from(lines, start)), table->text_width);

		if (repeat(lines, ' ', table->text_width - width + GAP, err) ||
		    gf_draw_bar(lines, bar, table->longest, table->bar_width, err))
			return -1;
		trim(lines, start);
	}
	if (gf_buffer_reserve(lines, 1, err))
		return -1;
	lines->data[lines->size++] = '\n';
	return lines->size > WRITE_SIZE ? gf_output_emit(table->output, lines, err) : 0;
}

/* Writes up to GF_SLACK too many. */
GF_HD uint8_t *put_spaces(uint8_t *out, size_t count)
{
	memset(out, ' ', GF_SLACK / 2);
	if (count > GF_SLACK / 2)
		memset(out, ' ', count);
	return out + count;
}

/* A value that is wider than its column moves the others along. */
static int print_cells(struct table *table, struct gf_bar bar, struct gf_error *err)
{
	struct gf_buffer *lines = &table->lines;
	size_t start = lines->size, owed = 0;

	for (size_t i = 0; i < table->cells.values.count; i++) {
		struct column column = i < table->columns.count ? table->columns.items[i] : (struct column){0};
		struct shown_cell shown;

		if (show_cell(table, i, &shown, err))
			return -1;
		size_t padding = column.width - gf_min(shown.width, column.width),
		       before = owed + (column.has_text ? 0 : padding);

		if (gf_buffer_reserve(lines, before + shown.text.size, err))
			return -1;
		lines->size =
		    (size_t)(gf_copy_short(put_spaces(lines->data + lines->size, before), shown.text) -
		        lines->data);
		owed = GAP + (column.has_text ? padding : 0);
	}
	return end_line(table, start, bar, err);
}

static int print_rows(void *context, struct gf_text rows, struct gf_error *err)
{
	struct table *table = context;

	while (rows.size) {
		struct gf_bar bar = take_bar(table, &rows);

		if (gf_take_cells(&table->cells, &rows, false, err) || print_cells(table, bar, err))
			return -1;
	}
	return 0;
}

/* On a narrow terminal the text is cut, so that the bars keep some room. */
static void share_line(struct table *table)
{
	size_t width = 0, line = table->terminal;

	for (size_t i = 0; i < table->columns.count; i++)
		width += (i ? GAP : 0) + table->columns.items[i].width;
	size_t kept = gf_min(GAP + gf_min(line / 4, SHORTEST_BAR), line ? line - 1 : 0);

	table->text_width = line ? gf_max(gf_min(width, line - kept), 1) : width;
	table->bar_width = line ? line - gf_min(table->text_width + GAP, line) : USUAL_BAR;
	table->is_narrowed = table->text_width < width;
}

static int print_header(struct table *table, struct gf_error *err)
{
	struct gf_buffer *lines = &table->lines;

	if (print_cells(table, (struct gf_bar){0}, err))
		return -1;
	size_t start = lines->size;

	for (size_t i = 0; i < table->cells.values.count; i++)
		if (repeat(lines, ' ', i ? GAP : 0, err) ||
		    repeat(lines, '-', table->columns.items[i].width, err))
			return -1;
	return end_line(table, start, (struct gf_bar){0}, err);
}

/* Sets the cells to the header's names, or to none. */
static int take_header(struct table *table, struct gf_error *err)
{
	struct gf_text header = text_from(&table->header, 0);

	table->cells.values.count = 0;
	if (table->style.omits_header)
		return 0;
	return header.size ? gf_take_cells(&table->cells, &header, false, err)
	                   : gf_take_member_names(&table->cells, err);
}

static int start_printing(struct table *table, struct gf_error *err)
{
	table->has_started = true;
	if (take_header(table, err) || measure_cells(table, true, err))
		return -1;
	share_line(table);
	if (table->cells.values.count && print_header(table, err))
		return -1;
	return gf_backlog_drain(&table->backlog, print_rows, table, err);
}

static int take_rows(struct gf_output_stage *stage, struct gf_text rows, bool are_last, struct gf_error *err)
{
	struct table *table = (struct table *)stage;

	if (table->has_started ? print_rows(table, rows, err)
	                       : measure_rows(table, rows, err) || gf_backlog_add(&table->backlog, rows, err))
		return -1;
	bool is_measured = are_last || (table->rows >= MEASURED_ROWS && !table->style.has_bars);

	if (!table->has_started && is_measured && start_printing(table, err))
		return -1;
	return table->has_started ? gf_output_emit(table->output, &table->lines, err) : 0;
}

static void close_table(struct gf_output_stage *stage)
{
	struct table *table = (struct table *)stage;

	gf_cells_free(&table->cells);
	gf_buffer_free(&table->header);
	gf_backlog_free(&table->backlog);
	gf_array_free(&table->columns);
	gf_buffer_free(&table->visible);
	gf_buffer_free(&table->lines);
	free(table);
}

int gf_start_table(struct gf_output *output, struct gf_table_style style, struct gf_error *err)
{
	struct table *table = gf_alloc(1, sizeof *table, err);

	if (!table)
		return -1;
	*table = (struct table){{take_rows, close_table}, output, style,
	    {.has_objects = style.from.format == GF_JSON, .terminator = style.terminator},
	    .terminal = gf_terminal_width(output->fd)};
	if (output->stage)
		output->stage->close(output->stage);
	output->stage = &table->stage;
	return 0;
}

int gf_set_table_top(
    struct gf_output *output, struct gf_text comments, struct gf_text header, struct gf_error *err)
{
	struct table *table = (struct table *)output->stage;

	for (size_t at = 0, end; at < comments.size; at = end + 1) {
		size_t start = table->lines.size;

		for (end = at; end < comments.size && !strchr("\r\n", comments.bytes[end]);)
			end++;
		if (end > at &&
		    (gf_append_visible(&table->lines, (struct gf_text){comments.bytes + at, end - at}, err) ||
		        end_line(table, start, (struct gf_bar){0}, err)))
			return -1;
	}
	return gf_buffer_append(&table->header, header.bytes, header.size, err);
}
