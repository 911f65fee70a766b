#include "output/projection.h"

#include "output/object.h"

static int add_chosen(struct gf_projection *chosen, const struct gf_columns *list,
    const struct gf_column_ref *ref, const struct gf_lookup *lookup, uint32_t input_width, struct gf_error *err)
{
	uint32_t first, count, named;

	if (gf_find_range(list, ref, lookup, &first, &count, err))
		return -1;
	bool by_name = ref->first == 0 && gf_find_name(lookup->schema, gf_ref_name(list, ref), &named);

	if (ref->open_from && !by_name)
		return gf_array_push(chosen,
		    ((struct gf_chosen_column){
		        .index = gf_column_index(lookup->schema, ref->open_from), .is_open = true}),
		    err);
	for (uint32_t index = first; index < first + count; index++) {
		bool is_added = by_name && index >= input_width;
		struct gf_chosen_column column = {is_added ? index - input_width : index, is_added, false};

		if (!(count > 1 && gf_is_hidden(lookup->schema, index)) && gf_array_push(chosen, column, err))
			return -1;
	}
	return 0;
}

int gf_find_projection(struct gf_projection *chosen, const struct gf_columns *list,
    const struct gf_lookup *lookup, uint32_t input_width, bool lenient, struct gf_error *err)
{
	chosen->count = 0;
	chosen->hidden = lookup->schema->hidden;
	for (const struct gf_column_ref *ref = list->refs.items; ref < list->refs.items + list->refs.count;
	     ref++) {
		uint32_t index;
		bool is_unknown =
		    gf_is_name(ref) && !gf_find_name(lookup->schema, gf_ref_name(list, ref), &index);

		if (lenient && is_unknown
		        ? gf_array_push(chosen, (struct gf_chosen_column){.index = GF_MAX_COLUMNS}, err)
		        : add_chosen(chosen, list, ref, lookup, input_width, err))
			return -1;
	}
	return 0;
}

void gf_projection_free(struct gf_projection *projection)
{
	gf_schema_free(&projection->names);
	gf_schema_free(&projection->paths);
	gf_schema_free(&projection->path_names);
	gf_array_free(projection);
}

int gf_write_held(struct gf_line *line, size_t index, struct gf_error *err)
{
	if (index >= line->held.fields.count)
		return gf_line_fill(line, NULL, 0, err);
	const struct gf_held_field *field = &line->held.fields.items[index];

	switch (field->kind) {
	case GF_HELD_CELL: return gf_line_cell(line, field->cell, err);
	case GF_HELD_TEXT:
	case GF_HELD_DECIMAL:
		return (field->kind == GF_HELD_TEXT ? gf_line_text : gf_line_decimal)(
		    line, (struct gf_text){line->held.text.data + field->text_start, field->size}, err);
	case GF_HELD_NUMBER: return gf_line_number(line, field->number, field->size, err);
	default: return gf_line_fill(line, field->fill, field->size, err);
	}
}

int gf_visit_chosen(const struct gf_projection *chosen, const struct gf_held_row *held,
    int (*visit)(void *context, size_t index), void *context)
{
	for (size_t i = 0; i < chosen->count; i++) {
		struct gf_chosen_column column = chosen->items[i];
		size_t first = (size_t)column.index + (column.is_added ? held->input_width : 0);
		size_t end = column.is_open ? held->fields.count : first + 1;

		for (size_t index = first; index < end; index++)
			if (!(column.is_open && index - chosen->hidden.start < chosen->hidden.size) &&
			    visit(context, index))
				return -1;
	}
	return 0;
}

struct writing {
	struct gf_line *line;
	struct gf_error *err;
};

static int write_field(void *context, size_t index)
{
	const struct writing *job = context;

	return gf_write_held(job->line, index, job->err);
}

int gf_project(struct gf_line *line, struct gf_error *err)
{
	const struct gf_projection *chosen = line->projection;
	size_t start = line->out.size;

	line->projection = NULL;
	int failed = line->to.format == GF_JSON || chosen->has_object
	    ? gf_write_object(line, chosen, err)
	    : gf_visit_chosen(chosen, &line->held, write_field, &(struct writing){line, err});

	/* An open range may have found no field at all. */
	line->started = true;
	failed = failed ? -1 : gf_line_mark_empty_row(line, start, err);

	line->projection = chosen;
	line->held.fields.count = line->held.text.size = line->held.input_width = 0;
	return failed;
}
