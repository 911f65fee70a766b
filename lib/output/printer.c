#include "output/printer.h"

#include "format/json.h"
#include "schema/derivation.h"
#include "schema/paths.h"
#include "schema/plan.h"

/* The functions that compile return 1, 0 if pieces cannot print these rows, or -1. */
struct compiler {
	struct gf_printer *printer;
	const struct gf_print_job *job;
	struct gf_column_array fields; /* for the plan */
	struct gf_error *err;
};

static bool is_plainly_delimited(struct gf_dialect dialect)
{
	return dialect.format == GF_DELIMITED && !gf_is_rare(dialect);
}

static enum gf_conversion conversion_for(struct gf_dialect from, struct gf_dialect to)
{
	if (to.format == GF_JSON)
		return from.format == GF_JSON ? GF_AS_VALUE : GF_AS_STRING;
	if (gf_dialect_passes(from, to))
		return GF_AS_STORED;
	return to.format == GF_DELIMITED && gf_has_narrow_gaps(to) ? GF_AS_TEXT : GF_BY_WRITER;
}

/* Such a field may hold what its dialect could not, and only a packed row tells a null from empty text. */
static void convert_derived(struct gf_printer *printer, struct gf_print_piece *piece)
{
	const struct gf_schema *schema = piece->cell.schema;
	const struct gf_derived_field *field = gf_derived_at(schema, piece->cell.index);

	if (!field || schema->dialect.format == GF_JSON)
		return;
	if (!gf_has_packed_rows(schema)) {
		piece->conversion = GF_BY_WRITER;
		return;
	}
	piece->tag_distance = gf_entry_distance(schema->derivation, field);
	printer->has_tags = true;
	if (piece->conversion == GF_AS_STORED || printer->to.format == GF_LINES)
		piece->conversion = is_plainly_delimited(printer->to) || printer->to.format == GF_LINES
		    ? GF_AS_TEXT
		    : GF_BY_WRITER;
}

static int place_in_plan(struct compiler *compiler, struct gf_print_piece *piece)
{
	const struct gf_schema *input = compiler->job->input;
	struct gf_column column = {.index = piece->cell.index, .type = GF_STR};

	piece->place = gf_column_count(compiler->job->plan) + (uint32_t)compiler->fields.count;
	if (piece->place == GF_MAX_KEY_COLUMNS)
		return 0;
	column = gf_is_binary(input) ? *gf_layout_column(input, column.index) : column;
	return gf_array_push(&compiler->fields, column, compiler->err) ? -1 : 1;
}

static int place_in_table(struct gf_printer *printer, struct gf_print_piece *piece)
{
	const struct gf_joined_table *table = &printer->table;
	uint32_t place = table->kept ? 0 : piece->cell.index;

	while (table->kept && place < table->kept->count && table->kept->items[place] != piece->cell.index)
		place++;
	piece->source = GF_FROM_TABLE;
	piece->place = place;
	piece->cell = (struct gf_cell){.schema = table->stored, .index = place};
	printer->table_width = (uint32_t)gf_max(printer->table_width, place + 1);
	return place < gf_min(table->stored->width, GF_MAX_KEY_COLUMNS) &&
	    place - table->key.start >= table->key.size;
}

/* `name` is for JSON, and escaped. */
static int add_literal(struct gf_printer *printer, struct gf_text name, struct gf_error *err)
{
	struct gf_buffer *out = &printer->literals;
	uint64_t delimiter = gf_packed_delimiter(printer->to);
	bool is_first = printer->pieces.count == 0 && !printer->extends_object;

	if (printer->to.format != GF_JSON)
		return gf_buffer_append(out, &delimiter,
		    is_first ? 0 : gf_format_of(printer->to)->separator_size * gf_delimiter_size(printer->to),
		    err);
	return gf_buffer_append(out, is_first ? "{\"" : ",\"", 2, err) ||
	        gf_buffer_append(out, name.bytes, name.size, err)
	    ? -1
	    : gf_buffer_append(out, "\":", 2, err);
}

static int add_piece(struct compiler *compiler, struct gf_scope_column column, struct gf_text name)
{
	struct gf_printer *printer = compiler->printer;
	struct gf_print_piece piece = {.cell = {.schema = column.source, .index = column.index}};
	size_t start = printer->literals.size;

	if (!column.source || printer->pieces.count == GF_MAX_KEY_COLUMNS)
		return 0;
	int result = column.source == compiler->job->input
	    ? place_in_plan(compiler, &piece)
	    : column.source == printer->table.source && place_in_table(printer, &piece);

	if (result > 0 && printer->extends_object)
		result = gf_add_name(printer->added, name, compiler->err);
	if (result <= 0)
		return result;
	if (add_literal(printer, name, compiler->err))
		return -1;
	piece.literal = gf_span_between((uint32_t)start, (uint32_t)printer->literals.size);
	piece.conversion = conversion_for(piece.cell.schema->dialect, printer->to);
	convert_derived(printer, &piece);
	/* A table's field is printed as the member that it would be. */
	if (compiler->job->scope->has_object && piece.conversion == GF_AS_STORED)
		piece.conversion = GF_AS_TEXT;
	piece.has_quotes = piece.cell.schema->dialect.quotes;
	return gf_array_push(&printer->pieces, piece, compiler->err) ? -1 : 1;
}

/* The columns of the scope from `first` up to `end`. A ragged row may have more than the scope. */
static int add_range(struct compiler *compiler, uint32_t first, size_t end, uint32_t new_name)
{
	const struct gf_print_job *job = compiler->job;
	struct gf_name_room room;
	int result = 1;

	for (uint32_t index = first; result > 0 && index < end; index++)
		result = add_piece(compiler,
		    index < job->scope->columns.count
		        ? job->scope->columns.items[index]
		        : (struct gf_scope_column){job->plan->ragged ? job->input : NULL, index},
		    gf_member_name(job->projection, &job->projection->names,
		        (struct gf_chosen_column){index, .new_name = new_name}, &room));
	return result;
}

static int add_chosen(struct compiler *compiler)
{
	const struct gf_print_job *job = compiler->job;
	int result = 1;

	for (size_t i = 0; result > 0 && i < job->projection->count; i++) {
		struct gf_chosen_column column = job->projection->items[i];
		uint32_t first = column.index + (column.is_added ? job->scope->input_width : 0);

		result = (column.is_open && (job->plan->ragged || job->projection->unlisted.size)) ||
		        column.is_optional
		    ? 0
		    : add_range(compiler, first, column.is_open ? job->scope->columns.count : first + 1,
		          column.new_name);
	}
	return result;
}

/* A row that has one of the added names is left to the line, where they get their suffixes. */
static int watch_added_names(struct compiler *compiler)
{
	const struct gf_schema *names = &compiler->job->projection->names;
	struct gf_name_room room;
	int result = names->name_spans.count <= GF_MAX_KEY_COLUMNS;

	if (!(compiler->printer->added = gf_alloc(1, sizeof *compiler->printer->added, compiler->err)))
		return -1;
	for (uint32_t index = 1; result > 0 && index < names->name_spans.count; index++)
		result =
		    gf_add_name(compiler->printer->added, gf_column_name(names, index, &room), compiler->err);
	return result;
}

/* Whether a step sets a path in or around this one, or sets it twice. Only the new row then has its value. */
static bool is_changed_by_other(const struct gf_schema *input, uint32_t index)
{
	const struct gf_derived_field *own = gf_derived_at(input, index);
	struct gf_name_room rooms[2];
	struct gf_text path = gf_column_name(input, index, &rooms[0]);

	for (size_t i = 0; input->derivation && i < input->derivation->fields.count; i++) {
		const struct gf_derived_field *field = &input->derivation->fields.items[i];
		struct gf_text other = gf_column_name(input, field->index, &rooms[1]);

		if (field != own && (gf_path_holds(path, other) || gf_path_holds(other, path)))
			return true;
	}
	return false;
}

/* Finds a path of --columns in the input, or among the members that a join adds. */
static int find_path(struct compiler *compiler, uint32_t path, struct gf_scope_column *column)
{
	const struct gf_print_job *job = compiler->job;
	struct gf_name_room room;
	struct gf_text name = gf_column_name(&job->projection->paths, path, &room);
	uint32_t index;

	*column = (struct gf_scope_column){.source = job->input};
	if (!gf_scope_find(job->scope, name, &index) || index == 0)
		return !gf_is_declared(job->declared, name) && gf_find_path(job->input, name, &column->index) &&
		    !is_changed_by_other(job->input, column->index);
	*column = job->scope->columns.items[index];
	if (memchr(name.bytes, '.', name.size))
		return 0;
	/* Every row will have the member. */
	gf_add_seen(job->projection->printed, path / 32, 1u << path % 32);
	return compiler->printer->added ? 1 : watch_added_names(compiler);
}

static int add_paths(struct compiler *compiler)
{
	const struct gf_projection *chosen = compiler->job->projection;
	struct gf_scope_column column;
	struct gf_name_room room;
	int result = !chosen->changes.count && !chosen->starts_with_all;

	for (size_t i = 0; result > 0 && i < chosen->count; i++)
		if ((result = find_path(compiler, chosen->items[i].index, &column)) > 0)
			result = add_piece(compiler, column,
			    gf_member_name(chosen, &chosen->path_names, chosen->items[i], &room));
	return result;
}

static int add_pieces(struct compiler *compiler)
{
	const struct gf_print_job *job = compiler->job;
	struct gf_printer *printer = compiler->printer;
	bool has_object = job->scope->has_object;

	if (job->input->width == 0 ||
	    (job->table && !(job->table->key.size && is_plainly_delimited(job->table->stored->dialect))))
		return 0;
	/* Added fields, and names, count from the end of a row whose width is not known yet. */
	if (!has_object && job->plan->ragged && (job->table || printer->to.format == GF_JSON))
		return 0;
	if ((gf_is_binary(job->input) || printer->to.delimiter_rest) &&
	    (job->table || !gf_dialect_passes(job->input->dialect, printer->to)))
		return 0;
	if (gf_has_packed_rows(job->input) && gf_is_rare(job->input->dialect))
		return 0;
	if (job->projection->is_chosen)
		return has_object ? add_paths(compiler) : add_chosen(compiler);
	printer->extends_object = has_object;
	if (has_object && !(printer->added = gf_alloc(1, sizeof *printer->added, compiler->err)))
		return -1;
	return job->input->dialect.format != GF_LINES
	    ? add_range(compiler, has_object, job->scope->columns.count, 0)
	    : 0;
}

static bool copies_fields(const struct gf_printer *printer)
{
	for (size_t i = 0; i < printer->pieces.count; i++)
		if (printer->pieces.items[i].conversion != GF_AS_STORED)
			return false;
	return !printer->to.delimiter_rest;
}

static enum gf_loop loop_for_whole_rows(const struct gf_joined_table *table, struct gf_dialect to)
{
	if (table->adds_id)
		return gf_writes_digits(to) ? GF_LOOP_ID : GF_LOOP_LINE;
	if (!table->adds_rest || !gf_dialect_passes(table->stored->dialect, to))
		return GF_LOOP_LINE;
	return gf_has_narrow_gaps(to) ? GF_LOOP_VALUES : GF_LOOP_SPACED_VALUES;
}

int gf_compile_printer(struct gf_printer *printer, const struct gf_print_job *job, struct gf_error *err)
{
	struct compiler compiler = {printer, job, .err = err};

	printer->plan = job->plan;
	if (job->table)
		printer->table = *job->table;
	if (job->table && printer->loop == GF_LOOP_ROW)
		printer->loop = loop_for_whole_rows(job->table, printer->to);
	if (!job->projection || printer->loop != GF_LOOP_LINE)
		return 0;
	int result = add_pieces(&compiler);

	for (size_t i = 0; result > 0 && i < compiler.fields.count; i++)
		result = gf_plan_add(job->plan, compiler.fields.items[i], GF_VALUE, err) ? -1 : 1;
	/* Only the writer looks for the end mark. */
	if (printer->pieces.count == 1 && job->projection->quotes_end_mark &&
	    printer->pieces.items->conversion == GF_AS_STORED)
		printer->pieces.items->conversion = GF_BY_WRITER;
	if (result > 0 && printer->pieces.count)
		printer->loop = copies_fields(printer) ? GF_LOOP_FIELDS : GF_LOOP_PIECES;
	gf_array_free(&compiler.fields);
	return result < 0 ? -1 : 0;
}

static enum gf_print_method method_of(const struct gf_printer *printer)
{
	switch (printer->loop) {
	case GF_LOOP_ROW: return GF_PRINT_ROWS;
	case GF_LOOP_FIELDS: return gf_first_value(printer->plan) ? GF_NO_PRINTING : GF_PRINT_FIELDS;
	case GF_LOOP_VALUES: return gf_format_of(printer->to)->is_text ? GF_PRINT_VALUES : GF_NO_PRINTING;
	case GF_LOOP_ID: return printer->table.replaces ? GF_PRINT_REPLACED : GF_PRINT_IDS;
	default: return GF_NO_PRINTING;
	}
}

struct gf_printing gf_printing_of(
    const struct gf_printer *printer, enum gf_wanted_rows wanted, const struct gf_line *fill)
{
	struct gf_printing printing = {.wanted = (uint8_t)wanted};

	if (fill && fill->out.size > sizeof printing.fill)
		return printing;
	printing.method = (uint8_t)method_of(printer);
	if (fill) {
		printing.has_fill = fill->started || fill->out.size;
		printing.fill_size = (uint8_t)fill->out.size;
		gf_copy(printing.fill, fill->out.data, fill->out.size);
	}
	return printing;
}

void gf_printer_free(struct gf_printer *printer)
{
	if (printer->added)
		gf_schema_free(&printer->added->names);
	free(printer->added);
	gf_array_free(&printer->pieces);
	gf_buffer_free(&printer->literals);
	*printer = (struct gf_printer){0};
}
