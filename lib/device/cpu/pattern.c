#include "device/cpu/pattern.h"

/* Returns false for a colon that does not directly follow a string. */
static bool add_name(struct gf_pattern *pattern, const struct gf_json_walk *walk, uint32_t colon, uint32_t mark)
{
	const uint8_t *data = walk->data;
	uint32_t value = gf_pass_json_blanks(data, colon + 1, walk->limit), opening = colon - 2;

	if (data[colon - 1] != '"' || pattern->name_count == GF_PATTERN_NAMES)
		return false;
	while (data[opening] != '"')
		opening--;
	pattern->names[pattern->name_count++] =
	    (struct gf_pattern_name){data + opening, value - opening, mark, colon - opening,
	        walk->found_at == value ? walk->found->column : GF_NO_PLACE, gf_opens_json(data[value])};
	return true;
}

void gf_learn_pattern(
    struct gf_pattern *pattern, const struct gf_paths *paths, const uint8_t *data, const uint32_t *marks)
{
	struct gf_span members[GF_MAX_PATHS];
	struct gf_json_stacks stacks;
	struct gf_json_walk walk = gf_json_walk_for(paths, data, *marks, *marks, UINT32_MAX, members, &stacks);

	pattern->mark_count = pattern->name_count = 0;
	gf_json_open(&walk, *marks, false);
	/* An array's items have no names to check. */
	for (uint32_t i = 1; i < GF_PATTERN_MARKS && !paths->has_places; i++) {
		uint8_t byte = pattern->bytes[i] = data[marks[i]];
		bool is_name = byte == ':' && walk.depth == walk.depth_on_path && !(walk.arrays & 1);

		if (!gf_json_step(&walk, marks[i])) {
			pattern->mark_count = i + 1;
			return;
		}
		if (byte == '"' || (is_name && !add_name(pattern, &walk, marks[i], i)))
			break;
	}
	/* Names refer to marks, which a later row is known to have only if the pattern has them too. */
	pattern->name_count = 0;
}
