#include "engine/unseen.h"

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
}

static bool is_unseen(const struct gf_run *run, uint32_t index)
{
	return index < path_count(run) && !gf_has_seen(&run->seen, index);
}

static int describe(const struct gf_run *run, uint32_t index, struct gf_error *err)
{
	const struct gf_schema *schema = &run->reader.schema;
	struct gf_buffer members = {0};
	struct gf_name_room room;
	struct gf_text path = gf_column_name(schema, index, &room);

	if (gf_list_members(&members, (struct gf_text){schema->header.data, schema->header.size}, err) == 0)
		gf_fail(err, "%s: no row has the member %s; this one has %s", run->reader.where,
		    gf_excerpt(path.bytes, path.size).text, (const char *)members.data);
	gf_buffer_free(&members);
	return -1;
}

static void warn_if_unseen(const struct gf_run *run, uint32_t index)
{
	struct gf_error warning = {0};

	if (is_unseen(run, index) && describe(run, index, &warning))
		run->job->warn(warning.message);
}

int gf_report_unseen(struct gf_run *run, struct gf_error *err)
{
	struct gf_name_room room;

	for (uint32_t i = 0; i < gf_first_value(&run->plan); i++)
		if (is_unseen(run, run->plan.columns[i].index))
			return describe(run, run->plan.columns[i].index, err);
	for (uint32_t index = 0, chosen; !run->has_checked_paths && index < path_count(run); index++)
		if (!gf_find_path(
		        &run->projection.paths, gf_column_name(&run->reader.schema, index, &room), &chosen))
			warn_if_unseen(run, index);
	run->has_checked_paths = true;
	return 0;
}

void gf_report_unprinted(const struct gf_run *run)
{
	const struct gf_schema *chosen = &run->projection.paths;
	struct gf_name_room room;

	for (uint32_t i = 0, index; i < chosen->name_spans.count; i++) {
		struct gf_text path = gf_column_name(chosen, i, &room);
		struct gf_error warning = {0};

		if (gf_has_seen(&run->printed, i))
			continue;
		if (run->has_checked_paths && path_count(run) &&
		    gf_find_path(&run->reader.schema, path, &index)) {
			warn_if_unseen(run, index);
		} else if (run->job->stats.rows_out) {
			gf_fail(&warning, "--columns: no row that was printed has the member %s",
			    gf_excerpt(path.bytes, path.size).text);
			run->job->warn(warning.message);
		}
	}
}
