#include "output/naming.h"

#include "output/json.h"
#include "schema/paths.h"

static int escape_names(
    struct gf_schema *names, const struct gf_schema *schema, uint32_t count, struct gf_error *err)
{
	struct gf_buffer escaped = {0};
	struct gf_name_room room;
	bool failed = false;

	gf_schema_free(names);
	for (uint32_t i = 0; !failed && i < count; i++, escaped.size = 0)
		failed = gf_append_escaped(&escaped, gf_column_name(schema, i, &room), err) ||
		    gf_schema_add_name(names, (struct gf_text){escaped.data, escaped.size}, err);
	gf_buffer_free(&escaped);
	return failed ? -1 : 0;
}

/* A header may repeat a name, but a reader of JSON would keep only one of the values. */
int gf_name_members(struct gf_projection *projection, const struct gf_header *all, struct gf_error *err)
{
	struct gf_header unique = {.line.to = gf_dialect_to(GF_TO_CSV, all->line.to, true)};
	const struct gf_schema *names = all->has_object ? &all->so_far : &unique.so_far;
	bool failed = false;
	struct gf_name_room room;

	for (uint32_t i = 0; !failed && !all->has_object && i < all->so_far.width; i++)
		failed = gf_header_name(&unique, NULL, gf_column_name(&all->so_far, i, &room), err);
	failed = failed || escape_names(&projection->names, names, names->width, err);
	projection->input_width = all->input_width;
	projection->has_object = all->has_object;
	projection->object_place = all->object_place;
	gf_header_free(&unique);
	return failed ? -1 : 0;
}

int gf_choose_paths(struct gf_projection *projection, const struct gf_columns *list, struct gf_error *err)
{
	struct gf_schema *paths = &projection->paths;
	struct gf_path_room room;

	gf_schema_free(paths);
	*paths = (struct gf_schema){.dialect = gf_json_dialect(false), .width = 1};
	projection->count = 0;
	if (gf_schema_add_paths(paths, list, err))
		return -1;
	for (size_t i = 0; i < list->refs.count; i++) {
		struct gf_chosen_column column = {0};

		gf_find_path(paths, gf_ref_path(list, &list->refs.items[i], &room), &column.index);
		if (gf_array_push(projection, column, err))
			return -1;
	}
	return escape_names(&projection->path_names, paths, paths->width, err);
}
