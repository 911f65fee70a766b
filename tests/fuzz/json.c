/*
 * JSON Lines. The input is two choices, a line of paths, and rows. Every vector level must find what the
 * definition does, and whatever the commands make of well-formed rows must be well formed.
 */
#include "output/json.h"
#include "levels.h"
#include "schema/paths.h"
#include "tools/partition/partition.h"
#include "tools/query/query.h"

static struct gf_error err;

static bool is_object(struct gf_text row)
{
	uint8_t *data = padded_copy(row, GF_SLACK, 0);
	uint32_t end = (uint32_t)row.size, at = gf_pass_json_blanks(data, 0, end);
	uint32_t after = data[at] == '{' ? gf_json_container_end(data, at, end) : 0;
	bool is_whole = after && gf_pass_json_blanks(data, after, end) == end;

	free(data);
	return is_whole;
}

static void check_escaping(struct gf_text text)
{
	struct gf_buffer string = {0}, again = {0};

	EXPECT(gf_buffer_append(&string, "\"", 1, &err) == 0);
	if (gf_append_escaped(&string, text, &(struct gf_error){0}) == 0) {
		EXPECT(gf_buffer_append(&string, "\"", 1, &err) == 0);
		EXPECT(gf_json_string_end(string.data, 0, (uint32_t)string.size) == string.size);
		EXPECT(
		    gf_append_unescaped(&again, (struct gf_text){string.data + 1, string.size - 2}, &err) == 0);
		EXPECT(gf_same_text(text, (struct gf_text){again.data, again.size}));
	}
	gf_buffer_free(&string);
	gf_buffer_free(&again);
}

static int run(struct gf_job *job, unsigned command, struct gf_error *failure)
{
	if (command == 0)
		return gf_partition(job,
		    &(struct gf_partition_job){
		        .split = GF_BY_VALUE, .destination = GF_TO_TAGS, .max_parts = 99},
		    failure);
	return gf_query(job,
	    &(struct gf_query_job){.table = *job->input.paths,
	        .join = command == 1 ? GF_COUNT : GF_FULL,
	        .fields = command == 3 ? "v" : NULL},
	    failure);
}

static void check_writers(
    const char *paths, const struct gf_columns *list, struct gf_text input, uint8_t choice)
{
	struct gf_buffer sound = {0}, output = {0};
	struct gf_error failure = {0};

	while (input.size) {
		struct gf_text row = take_until(&input, '\n');

		if (is_object(row))
			EXPECT(!gf_buffer_append(&sound, row.bytes, row.size, &err) &&
			    !gf_buffer_append(&sound, "\n", 1, &err));
	}
	const char *path = put_file("input", (struct gf_text){sound.data, sound.size});
	struct gf_job job = open_job(&path, "output", NULL);

	job.input.format = GF_JSON;
	job.keys = paths;
	job.optional = choice & 8 ? (struct gf_columns){0} : *list;
	job.columns = choice & 4 ? paths : NULL;
	close_job(&job, run(&job, choice % 4, &failure), &failure);
	take_file("output", &output);
	for (struct gf_text rest = {output.data, output.size}; rest.size;)
		EXPECT(is_object(take_until(&rest, '\n')));
	gf_buffer_free(&sound);
	gf_buffer_free(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t terminators[] = {'\n', '\r', 0};
	struct gf_text input = {data, size};
	uint8_t terminator = CHOOSE(&input, terminators), choice = take_byte(&input);
	char *paths = (char *)padded_copy(take_until(&input, '\n'), 1, 0);
	struct gf_schema schema = {.dialect = gf_json_dialect(false)};
	struct gf_columns list = {0};
	struct gf_error refusal = {0};

	check_escaping(input);
	if (!gf_columns_parse(&list, paths, 0, "", &refusal) &&
	    !gf_schema_add_paths(&schema, &list, &refusal)) {
		struct gf_plan plan = {.dialect = schema.dialect, .paths = gf_paths_of(&schema)};

		check_levels(&plan, (uint32_t)schema.name_spans.count, input, terminator, choice);
		check_writers(paths, &list, input, choice);
	}
	gf_columns_free(&list);
	gf_schema_free(&schema);
	free(paths);
	return 0;
}
