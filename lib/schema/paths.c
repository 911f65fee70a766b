#include "schema/paths.h"

#include <stdio.h>

/* The start of a path, up to a dot or its end. The first is the row itself. */
struct stop {
	struct gf_text path;
	struct gf_edge edge;
};

struct stops GF_ARRAY(struct stop);
struct edges GF_ARRAY(struct gf_edge);

struct gf_text gf_ref_path(
    const struct gf_columns *list, const struct gf_column_ref *ref, struct gf_path_room *room)
{
	if (ref->first == 0)
		return gf_ref_name(list, ref);
	snprintf(room->text, sizeof room->text, ref->last_digits > 0 ? "%0*u-%0*u" : "%0*u", ref->first_digits,
	    ref->first, ref->last_digits, ref->last);
	return gf_text_of(room->text);
}

bool gf_find_path(const struct gf_schema *schema, struct gf_text path, uint32_t *index)
{
	struct gf_name_room room;

	for (*index = 0; *index < schema->name_spans.count; ++*index)
		if (gf_same_text(gf_column_name(schema, *index, &room), path))
			return true;
	return false;
}

bool gf_path_holds(struct gf_text outer, struct gf_text inner)
{
	return outer.size <= inner.size && gf_same_text(outer, (struct gf_text){inner.bytes, outer.size}) &&
	    (outer.size == inner.size || inner.bytes[outer.size] == '.');
}

static int add_stop(struct stops *stops, struct gf_text path, uint32_t column, struct gf_error *err)
{
	for (size_t i = 1; i < stops->count; i++) {
		if (!gf_same_text(stops->items[i].path, path))
			continue;
		stops->items[i].edge.column = (uint32_t)gf_min(stops->items[i].edge.column, column);
		return 0;
	}
	return gf_array_push(stops, ((struct stop){path, {.column = column}}), err);
}

static int list_stops(const struct gf_schema *schema, struct stops *stops, struct gf_error *err)
{
	struct gf_name_room room;

	if (add_stop(stops, (struct gf_text){0}, GF_NO_PLACE, err))
		return -1;
	for (uint32_t column = 0; column < schema->name_spans.count; column++) {
		struct gf_text path = gf_column_name(schema, column, &room);

		for (size_t size = 0, steps = 0; size <= path.size; size++) {
			if (size < path.size && path.bytes[size] != '.')
				continue;
			if (++steps > GF_MAX_PATH_STEPS)
				return gf_fail_usage(err, "the path %s has more than %d steps",
				    gf_excerpt(path.bytes, path.size).text, GF_MAX_PATH_STEPS);
			if (add_stop(stops, (struct gf_text){path.bytes, size},
			        size == path.size ? column : GF_NO_PLACE, err))
				return -1;
		}
	}
	return 0;
}

static uint32_t place_spelled(struct gf_text name)
{
	uint32_t place = 0;

	if (name.size == 0 || name.size > 9 || (*name.bytes == '0' && name.size > 1))
		return GF_NO_PLACE;
	for (size_t i = 0; i < name.size; i++) {
		if (!gf_is_digit(name.bytes[i]))
			return GF_NO_PLACE;
		place = place * 10 + (uint32_t)(name.bytes[i] - '0');
	}
	return place;
}

static void note_last_byte(struct gf_paths *paths, uint32_t *count, struct gf_text name)
{
	uint8_t last = name.size ? name.bytes[name.size - 1] : '"';

	if (*count > GF_MOST_LAST_BYTES || memchr(paths->last_bytes, last, *count))
		return;
	if (*count < GF_MOST_LAST_BYTES)
		memset(paths->last_bytes + *count, last, GF_MOST_LAST_BYTES - *count);
	++*count;
}

/* Lists the edges from each stop. For now an edge's `first_on` is its stop, and its name lies in the schema's.
 */
static int list_edges(const struct gf_schema *schema, struct stops *stops, struct edges *edges,
    struct gf_paths *paths, struct gf_error *err)
{
	uint32_t last_bytes = 0;

	if (gf_array_push(edges, (struct gf_edge){0}, err))
		return -1;
	for (struct stop *from = stops->items, *end = from + stops->count; from < end; from++) {
		size_t passed = from == stops->items ? 0 : from->path.size + 1;

		from->edge.first_on = (uint32_t)edges->count;
		for (const struct stop *to = stops->items + 1; to < end; to++) {
			if (to == from || (passed && !gf_path_holds(from->path, to->path)))
				continue;
			struct gf_text name = {to->path.bytes + passed, to->path.size - passed};
			struct gf_edge edge = {(uint32_t)(name.bytes - schema->names.data), (uint32_t)name.size,
			    place_spelled(name), .first_on = (uint32_t)(to - stops->items),
			    .needs_escapes =
			        memchr(name.bytes, '"', name.size) || memchr(name.bytes, '\\', name.size)};

			paths->has_places |= from->edge.has_places |= edge.place != GF_NO_PLACE && passed;
			from->edge.count++;
			note_last_byte(paths, &last_bytes, name);
			if (gf_array_push(edges, edge, err))
				return -1;
		}
	}
	paths->last_byte_count = (uint8_t)(last_bytes > GF_MOST_LAST_BYTES ? 0 : last_bytes);
	return 0;
}

static int write_tree(struct gf_schema *schema, const struct stops *stops, struct edges *edges,
    struct gf_paths paths, struct gf_error *err)
{
	size_t names = sizeof paths + edges->count * sizeof *edges->items;

	for (struct gf_edge *edge = edges->items; edge < edges->items + edges->count; edge++) {
		struct gf_edge on = stops->items[edge->first_on].edge;

		*edge = (struct gf_edge){edge->name + (uint32_t)names, edge->size, edge->place, on.column,
		    on.first_on, on.count, on.has_places, edge->needs_escapes};
	}
	paths.size = (uint32_t)(names + schema->names.size + GF_SLACK);
	schema->paths.size = 0;
	if (gf_buffer_append(&schema->paths, &paths, sizeof paths, err) ||
	    gf_buffer_append(&schema->paths, edges->items, names - sizeof paths, err) ||
	    gf_buffer_append(&schema->paths, schema->names.data, schema->names.size, err))
		return -1;
	return gf_buffer_append(&schema->paths, (uint8_t[GF_SLACK]){0}, GF_SLACK, err);
}

static int make_tree(struct gf_schema *schema, struct gf_error *err)
{
	struct gf_paths paths = {.count = (uint32_t)schema->name_spans.count};
	struct stops stops = {0};
	struct edges edges = {0};
	bool failed = list_stops(schema, &stops, err) || list_edges(schema, &stops, &edges, &paths, err) ||
	    write_tree(schema, &stops, &edges, paths, err);

	gf_array_free(&stops);
	gf_array_free(&edges);
	return failed ? -1 : 0;
}

int gf_schema_add_paths(struct gf_schema *schema, const struct gf_columns *list, struct gf_error *err)
{
	struct gf_path_room room;
	uint32_t index;

	if (schema->dialect.format != GF_JSON)
		return 0;
	for (size_t i = 0; i < list->refs.count; i++) {
		struct gf_text path = gf_ref_path(list, &list->refs.items[i], &room);

		if (gf_find_path(schema, path, &index))
			continue;
		if (index == GF_MAX_PATHS)
			return gf_fail_usage(err, "at most %d paths of JSON can be in use", GF_MAX_PATHS);
		if (gf_schema_add_name(schema, path, err))
			return -1;
	}
	schema->has_names = true;
	schema->width = schema->width ? (uint32_t)gf_max(schema->name_spans.count, 1) : 0;
	return make_tree(schema, err);
}
