#include "engine/unseen.h"

#include "format/json.h"

static uint32_t path_count(const struct gf_run *run)
{
	return run->plan.paths ? run->plan.paths->count : 0;
}

void gf_note_seen(struct gf_run *run, const struct gf_batch *batch)
{
	for (uint32_t word = 0; word * 32 < path_count(run); word++)
		if (batch->seen.bits[word] & ~__atomic_load_n(&run->seen.bits[word], __ATOMIC_RELAXED))
			__atomic_fetch_or(&run->seen.bits[word], batch->seen.bits[word], __ATOMIC_RELAXED);
}

static bool is_unseen(const struct gf_run *run, uint32_t index)
{
	return index < path_count(run) && !(run->seen.bits[index / 32] >> index % 32 & 1);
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

int gf_report_unseen(struct gf_run *run, struct gf_error *err)
{
	for (uint32_t i = 0; i < gf_first_value(&run->plan); i++)
		if (is_unseen(run, run->plan.columns[i].index))
			return describe(run, run->plan.columns[i].index, err);
	for (uint32_t index = 0; !run->has_checked_paths && index < path_count(run); index++) {
		struct gf_error warning;

		warning.status = GF_OK;
		if (is_unseen(run, index) && describe(run, index, &warning))
			run->job->warn(warning.message);
	}
	run->has_checked_paths = true;
	return 0;
}
