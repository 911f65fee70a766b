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
static int name_members(struct gf_projection *projection, const struct gf_scope *all, struct gf_error *err)
{
	struct gf_scope unique = {0};
	const struct gf_schema *names = all->has_object ? &all->names : &unique.names;
	bool failed = false;
	struct gf_name_room room;

	for (uint32_t i = 0; !failed && !all->has_object && i < all->names.width; i++)
		failed = gf_scope_add_unique(
		    &unique, NULL, gf_column_name(&all->names, i, &room), all->columns.items[i], err);
	failed = failed || escape_names(&projection->names, names, names->width, err);
	projection->input_width = all->input_width;
	projection->has_object = all->has_object;
	projection->object_place = all->object_place;
	gf_scope_free(&unique);
	return failed ? -1 : 0;
}

/* The paths are taken from the row as it would be printed without them. */
static int choose_paths(struct gf_projection *projection, const struct gf_columns *list, struct gf_error *err)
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

bool gf_needs_scope(const struct gf_line *line, struct gf_dialect from)
{
	return line->projection || gf_format_of(from)->has_members;
}

int gf_bind_projection(struct gf_projection *projection, const struct gf_scope *scope, struct gf_dialect to,
    const struct gf_columns *list, const struct gf_lookup *lookup, bool lenient, struct gf_error *err)
{
	bool writes_objects = gf_format_of(to)->has_members;

	if (scope->has_object && !writes_objects && !projection->is_chosen)
		return gf_fail_usage(err,
		    "rows of JSON need not all have the same members; name those for --to with --columns, as in --columns=id,geo.city");
	if ((scope->has_object || writes_objects) && name_members(projection, scope, err))
		return -1;
	if (!projection->is_chosen)
		return 0;
	return scope->has_object
	    ? choose_paths(projection, list, err)
	    : gf_find_projection(projection, list, lookup, scope->input_width, lenient, err);
}
