#include "tools/matrix/split.h"

#include <inttypes.h>

struct splitting {
	struct gf_split *split;
	const struct gf_cutting *format;
};

int gf_split_open(struct gf_split *split, struct gf_error *err)
{
	split->name = split->run.reader.stream->name;
	return gf_reader_open(&split->run.reader, split->run.job, err);
}

int gf_split_create_parts(struct gf_split *split, const char *name, uint64_t line,
    const struct gf_part_text *top, struct gf_error *err)
{
	if (gf_parts_check_count(&split->parts, err))
		return gf_blame(err, "%s:%" PRIu64, name, line);
	return gf_parts_create(&split->parts, top, err);
}

int gf_deliver(
    struct gf_parts *parts, struct gf_fragments *fragments, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_routed rows = {fragments->parts.items, fragments->spans.items, fragments->ends_part.items,
	    fragments->bytes ? fragments->bytes : fragments->text.data, (uint32_t)fragments->parts.count, 0};

	fragments->parts.count = fragments->spans.count = fragments->ends_part.count = fragments->text.size = 0;
	return gf_append_rows(&fragments->appender, &parts->files, &rows, ticket, err);
}

void gf_fragments_free(struct gf_fragments *fragments)
{
	gf_buffer_free(&fragments->text);
	gf_array_free(&fragments->parts);
	gf_array_free(&fragments->spans);
	gf_array_free(&fragments->ends_part);
	gf_appender_free(&fragments->appender);
}

static int work(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_split *split = ((const struct splitting *)context)->split;
	const struct gf_cutting *format = ((const struct splitting *)context)->format;
	struct gf_cutter *cutter = step->local;
	struct gf_error scanning;

	cutter->step = step;
	cutter->chunk = step->chunk;
	cutter->item_count = cutter->blank_count = cutter->mirrored = cutter->gpu_rows = 0;
	cutter->cuts.count = cutter->values.count = cutter->entries.count = 0;
	scanning.status = GF_OK;
	int scan_failed = format->scan(format->context, cutter, &scanning);

	if (gf_section_enter(step->ticket, GF_SECTION_NUMBER))
		return -1;
	cutter->first_item = split->items;
	if (format->admit(format->context, cutter, err))
		return -1;
	if (scan_failed)
		return gf_fail_as(err, &scanning);
	split->items += cutter->item_count;
	gf_section_leave(step->ticket);
	if (format->cut && format->cut(format->context, cutter, err))
		return -1;
	step->batch.on_gpu = cutter->gpu_rows > 0;
	return gf_deliver(&split->parts, &cutter->fragments, step->ticket, err);
}

static int commit(void *context, struct gf_step *step, struct gf_error *err)
{
	struct gf_split *split = ((const struct splitting *)context)->split;
	struct gf_stats *stats = &split->run.job->stats;
	struct gf_cutter *cutter = step->local;

	stats->rows_in += cutter->item_count;
	stats->rows_out += cutter->item_count + cutter->mirrored;
	stats->blank += cutter->blank_count;
	stats->gpu_rows += cutter->gpu_rows;
	return gf_queue_commit(&split->parts.files.fanout, &cutter->fragments.appender.queue, err);
}

static void close_cutter(void *context, struct gf_step *step)
{
	struct gf_cutter *cutter = step->local;

	(void)context;
	for (int axis = 0; axis < 2; axis++)
		if (cutter->routers[axis])
			cutter->routers[axis]->close(cutter->routers[axis]);
	gf_fragments_free(&cutter->fragments);
	gf_array_free(&cutter->cuts);
	gf_array_free(&cutter->values);
	gf_array_free(&cutter->entries);
	gf_buffer_free(&cutter->squeezed);
}

int gf_split_run(struct gf_split *split, const struct gf_cutting *format, struct gf_error *err)
{
	const struct gf_input *input = &split->run.job->input;
	struct gf_pass pass = {.run = &split->run,
	    .context = &(struct splitting){split, format},
	    .local_size = sizeof(struct gf_cutter),
	    .is_unsplit = true,
	    .runs_ahead = true,
	    .wished_chunk = format->wished_chunk,
	    .work = work,
	    .commit = commit,
	    .close = close_cutter};
	int failed = gf_pass_run(&pass, err);

	split->name = gf_input_name(input->paths[input->path_count - 1]);
	split->line = pass.line;
	return failed;
}
