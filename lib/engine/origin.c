#include "engine/origin.h"

#include <inttypes.h>

#include "engine/pass.h"

uint32_t gf_count_step_lines(const struct gf_step *step, uint32_t from, uint32_t to)
{
	const struct gf_schema *schema = &step->pass->run->reader.schema;
	struct gf_text text = {gf_chunk_as_read(step)->data + from, to - from};

	return (uint32_t)gf_format_of(schema->dialect)
	    ->count_lines(schema, text, gf_chunk_as_read(step)->terminator);
}

void gf_note_new_input(struct gf_pass *pass, struct gf_piece *piece)
{
	if (!piece->first_line)
		return;
	pass->line = pass->document_line = pass->first_line = piece->first_line;
	piece->first_line = 0;
}

int gf_map_lines(struct gf_step *step, struct gf_error *err)
{
	struct gf_pass *pass = step->pass;
	const struct gf_u32s first = {&(uint32_t){0}, 1, 1};

	if (!gf_is_converted(step))
		return 0;
	const struct gf_u32s *lines = step->piece.row_at_fault ? &first
	    : gf_unnests(pass)                                 ? gf_unnested_lines(step, err)
	                                                       : &step->piece.document.lines;

	gf_note_new_input(pass, &step->piece);
	return lines ? gf_line_map_add(&pass->run->reader.line_map, gf_origin_of(step->piece.input, pass->line),
	                   pass->document_line, lines, err)
	             : -1;
}

static uint32_t lines_before(struct gf_step *step, uint32_t offset)
{
	offset = step->aligned.alignment ? gf_source_row(&step->aligned, offset).start : offset;
	if (offset < step->counted_bytes)
		step->counted_bytes = step->counted_lines = 0;
	if (offset > step->counted_bytes)
		step->counted_lines += gf_count_step_lines(step, step->counted_bytes, offset);
	step->counted_bytes = offset;
	return step->counted_lines;
}

static uint64_t first_origin(struct gf_step *step)
{
	gf_note_new_input(step->pass, &step->piece);
	return gf_origin_of(step->piece.input, step->pass->line);
}

uint64_t gf_origin_at(struct gf_step *step, uint32_t offset)
{
	return first_origin(step) + lines_before(step, offset);
}

uint64_t gf_step_base(struct gf_step *step)
{
	step->gave_origins = !step->pass->source;
	return step->pass->source ? 0 : first_origin(step);
}

static inline uint32_t lines_before_row(struct gf_step *step, uint32_t row)
{
	bool row_for_line = step->batch.count == step->batch.line_count && !step->aligned.alignment;

	return row_for_line ? row : lines_before(step, gf_row_as_read(step, step->batch.rows[row]).start);
}

int gf_list_origins(struct gf_step *step, struct gf_error *err)
{
	if (step->pass->source)
		return 0;
	uint64_t *origins = gf_array_room(&step->origins, step->batch.count, err);

	for (uint32_t row = 0; origins && row < step->batch.count; row++)
		origins[row] = lines_before_row(step, row);
	return origins ? 0 : -1;
}

uint64_t gf_step_origin(struct gf_step *step, uint32_t row)
{
	return step->pass->source ? step->origins.items[row] : gf_step_base(step) + lines_before_row(step, row);
}

int gf_blame_origin(const struct gf_run *run, uint64_t origin, struct gf_error *err)
{
	const char *path = run->reader.input.paths[(origin >> GF_LINE_BITS) - 1];
	uint64_t line = gf_line_of_origin(origin);

	gf_line_map_find(&run->reader.line_map, origin, &line);
	return gf_blame(err, "%s:%" PRIu64, gf_input_name(path), line);
}

int gf_locate_row(struct gf_step *step, uint32_t row, struct gf_error *message)
{
	if (gf_await_commit(step->ticket) || gf_map_lines(step, message))
		return -1;
	gf_blame_origin(step->pass->run, gf_step_origin(step, row), message);
	return 0;
}
