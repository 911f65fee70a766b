#include "engine/unseen.h"

#include "engine/stages.h"
#include "format/json.h"
#include "schema/paths.h"

static uint32_t path_count(const struct gf_run *run)
{
	return run->plan.paths ? run->plan.paths->count : 0;
}

void gf_note_seen(struct gf_run *run, const struct gf_batch *batch)
{
	for (uint32_t word = 0; word * 32 < path_count(run); word++)
		gf_add_seen(&run->seen, word, batch->seen.bits[word]);
	uint32_t *most = &run->seen.tests_passed, known = __atomic_load_n(most, __ATOMIC_RELAXED);

	while (known < batch->seen.tests_passed &&
	    !__atomic_compare_exchange_n(
	        most, &known, batch->seen.tests_passed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
}

void gf_excuse_unseen(struct gf_run *run)
{
	memset(&run->seen, 0xff, sizeof run->seen);
	memset(&run->printed, 0xff, sizeof run->printed);
	for (size_t i = 0; i < run->stage_count; i++)
		memset(&run->stages[i].run.seen, 0xff, sizeof run->seen);
}

bool gf_is_optional(const struct gf_job *job, struct gf_text path)
{
	struct gf_path_room room;

	for (size_t i = 0; i < job->optional.refs.count; i++)
		if (gf_path_holds(gf_ref_path(&job->optional, &job->optional.refs.items[i], &room), path))
			return true;
	return false;
}

/* Whether some row has passed the first so many tests. */
static bool is_reached(const struct gf_run *run, size_t tests)
{
	bool has_rows =
	    run->stage_count ? run->has_unnested_rows : run->job->stats.rows_in > run->job->stats.bad;

	return has_rows && run->seen.tests_passed >= tests;
}

static bool is_input_path(const struct gf_run *run, struct gf_text path, uint32_t *index)
{
	return path_count(run) && gf_find_path(&run->reader.schema, path, index);
}

/* An API wraps its rows in an object, and their names are then easily taken for the row's own. */
static struct gf_advice advise_on_path(const struct gf_schema *schema, struct gf_text path)
{
	struct gf_advice advice = gf_advise_let(schema, path);
	struct gf_text array = gf_find_array_member((struct gf_text){schema->header.data, schema->header.size});

	if (*advice.text || !array.size)
		return advice;
	struct gf_excerpt name = gf_excerpt(array.bytes, array.size);

	return gf_advice("for a member of the objects in %s, give --unnest=%s first, and name it as %s.MEMBER",
	    name.text, name.text, name.text);
}

static int fail_for_input_path(const struct gf_run *run, struct gf_text path, struct gf_error *err)
{
	const struct gf_buffer *first_row = &run->reader.schema.header;
	struct gf_buffer members = {0};

	if (gf_list_members(&members, (struct gf_text){first_row->data, first_row->size}, err) == 0)
		gf_fail_advising(err, advise_on_path(&run->reader.schema, path),
		    "%s: no row has the member %s; this one has %s; " GF_OPTIONAL_ADVICE, run->reader.where,
		    gf_excerpt(path.bytes, path.size).text, (const char *)members.data);
	gf_buffer_free(&members);
	return -1;
}

static int fail_in_list(const struct gf_run *run, const struct gf_columns *list, uint32_t item,
    struct gf_text path, struct gf_error *err)
{
	const struct gf_steps *steps = &run->deriver.steps;

	fail_for_input_path(run, path, err);
	if (list == &steps->inputs && steps->list.items[steps->input_steps.items[item]].kind != GF_STEP_WHERE)
		err->advice = gf_advise_quotes(path);
	return -1;
}

static int check_list(const struct gf_run *run, const struct gf_columns *list, struct gf_error *err)
{
	struct gf_path_room room;

	for (uint32_t i = 0, index; i < list->refs.count; i++) {
		struct gf_text path = gf_ref_path(list, &list->refs.items[i], &room);
		size_t tests_before = list == &run->tests.columns ? i
		    : list == &run->deriver.steps.inputs          ? run->deriver.steps.input_steps.items[i]
		                                                  : run->where_count;

		if (is_input_path(run, path, &index) && !gf_has_seen(&run->seen, index) &&
		    is_reached(run, tests_before) && !gf_is_optional(run->job, path))
			return fail_in_list(run, list, i, path, err);
	}
	return 0;
}

int gf_check_input_paths(const struct gf_run *run, struct gf_error *err)
{
	const struct gf_columns *const *in_use = run->reader.input.in_use;
	const struct gf_columns *const *given = gf_has_program(&run->deriver) ? run->deriver.given : in_use;

	for (size_t i = 0; in_use[i]; i++)
		if (given[i] != &run->input_names && given[i] != run->stored_names &&
		    check_list(run, in_use[i], err))
			return -1;
	return 0;
}

/* Sets *path to the first of --columns that is missing, if one is. */
static bool find_missing_chosen(const struct gf_run *run, struct gf_name_room *room, struct gf_text *path)
{
	const struct gf_schema *chosen = &run->projection.paths;

	for (uint32_t i = 0, index; i < chosen->name_spans.count; i++) {
		*path = gf_column_name(chosen, i, room);
		if (gf_has_seen(&run->printed, i) || gf_is_optional(run->job, *path))
			continue;
		if (is_input_path(run, *path, &index)
		        ? !gf_has_seen(&run->seen, index) && is_reached(run, run->where_count)
		        : run->job->stats.rows_out > 0)
			return true;
	}
	return false;
}

bool gf_lacks_chosen_path(const struct gf_run *run)
{
	return find_missing_chosen(run, &(struct gf_name_room){0}, &(struct gf_text){0});
}

int gf_check_chosen_paths(const struct gf_run *run, struct gf_error *err)
{
	struct gf_name_room room;
	struct gf_text path;
	uint32_t index;

	if (!find_missing_chosen(run, &room, &path))
		return 0;
	if (is_input_path(run, path, &index))
		return fail_for_input_path(run, path, err);
	return gf_fail(err, "--columns: no row has the member %s; " GF_OPTIONAL_ADVICE,
	    gf_excerpt(path.bytes, path.size).text);
}
