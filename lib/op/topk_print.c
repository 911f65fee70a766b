/* Sorts the rankings, and prints the wanted rows of each, on all threads. */
#include "base/prefetch.h"
#include "op/ranker.h"

enum { GROUPS_AT_ONCE = 1024, PIECE_SIZE = 256 << 10 };

struct printing {
	struct gf_ranker *ranker;
	size_t ranking_count;
	/* All that is printed, with each row's rank as its word. */
	struct gf_ranked *rows, *own_rows;
	size_t count, rows_in_piece;
};

static struct gf_ranking *ranking_at(struct gf_ranker *ranker, size_t i)
{
	return ranker->group_width ? gf_record_payload(gf_keymap_records(&ranker->groups)[i], struct gf_ranking)
	                           : &ranker->single;
}

/* The sorts are stable, so the later row wins a tie if the rows are reversed first. */
static void prepare_ties(const struct gf_topk_job *options, struct gf_ranking *ranking)
{
	for (size_t i = 0; options->ties == GF_TIES_LAST && i < ranking->count / 2; i++) {
		struct gf_ranked item = ranking->items[i];

		ranking->items[i] = ranking->items[ranking->count - 1 - i];
		ranking->items[ranking->count - 1 - i] = item;
	}
}

static void sort_small_rankings(void *context, size_t share)
{
	const struct printing *job = context;

	for (size_t i = share * GROUPS_AT_ONCE; i < job->ranking_count && i < (share + 1) * GROUPS_AT_ONCE;
	     i++) {
		struct gf_ranking *ranking = ranking_at(job->ranker, i);

		if (i + GF_LEAD < job->ranking_count)
			__builtin_prefetch(ranking_at(job->ranker, i + GF_LEAD));
		prepare_ties(job->ranker->options, ranking);
		if (ranking->count > 1 && ranking->count <= GF_FEW_ROWS)
			gf_sort_few(ranking->items, ranking->count);
	}
}

/* Lowers a sorted ranking's count to where its printed rows end. Returns how many those are. */
static size_t apply_limit(const struct gf_topk_job *options, struct gf_ranking *ranking)
{
	if (ranking->count <= options->offset || options->limit == 0) {
		ranking->count = 0;
		return 0;
	}
	size_t end = ranking->count - options->offset > options->limit ? options->offset + options->limit
	                                                               : ranking->count;

	while (options->ties == GF_TIES_ALL && end < ranking->count &&
	    gf_compare_ranked(ranking->items[end], ranking->items[end - 1]) == 0)
		end++;
	ranking->count = end;
	return end - options->offset;
}

static int sort_rankings(struct printing *job, struct gf_error *err)
{
	struct gf_ranker *ranker = job->ranker;
	const struct gf_job *run = ranker->run.job;
	struct gf_sorter sorter = {ranker->group_width ? run->host : run->backend, run->host, run->threads,
	    ranker->stores[0].one_column};

	gf_parallel_for(
	    run->threads, (job->ranking_count + GROUPS_AT_ONCE - 1) / GROUPS_AT_ONCE, sort_small_rankings, job);
	for (size_t i = 0; i < job->ranking_count; i++) {
		struct gf_ranking *ranking = ranking_at(ranker, i);

		if (ranking->count > GF_FEW_ROWS && gf_sort_rows(&sorter, ranking->items, ranking->count, err))
			return -1;
		job->count += apply_limit(ranker->options, ranking);
	}
	return 0;
}

static int list_rows(struct printing *job, struct gf_error *err)
{
	struct gf_ranker *ranker = job->ranker;
	size_t offset = ranker->options->offset, next = 0;

	job->rows = job->ranking_count == 1
	    ? ranking_at(ranker, 0)->items + offset
	    : (job->own_rows = gf_bulk_alloc(job->count, sizeof *job->rows, err));
	for (size_t i = 0; job->rows && i < job->ranking_count; i++) {
		const struct gf_ranking *ranking = ranking_at(ranker, i);

		for (size_t place = offset; place < ranking->count; place++)
			job->rows[next++] = (struct gf_ranked){place + 1, ranking->items[place].item};
	}
	return job->rows ? 0 : -1;
}

static int copy_row(struct gf_line *line, const struct gf_kept *kept, struct gf_error *err)
{
	struct gf_text end = gf_line_end_text(kept->line_end);

	if (gf_buffer_reserve(&line->out, (size_t)kept->size + 2, err))
		return -1;
	memcpy(gf_copy_loosely(line->out.data + line->out.size, gf_kept_bytes(kept), kept->size), end.bytes, 2);
	line->out.size += kept->size + (line->to.format == GF_BINARY ? 0 : end.size);
	return 0;
}

static int print_row(
    const struct gf_ranker *ranker, struct gf_line *line, struct gf_ranked row, struct gf_error *err)
{
	const struct gf_kept *kept = row.item;

	if (kept->unprintable)
		return gf_fail(err, "%.*s", (int)kept->size, (const char *)gf_kept_bytes(kept));

	if (ranker->options->count
	        ? gf_print_count(ranker, line, kept, err)
	        : gf_line_row(line, &ranker->run.reader.schema, gf_kept_bytes(kept), kept->size, err))
		return -1;
	if (ranker->options->rank && gf_line_number(line, row.word, sizeof row.word, err))
		return -1;
	return gf_line_finish(line, kept->line_end, err);
}

static int make_piece(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct printing *job = context;
	struct gf_ranker *ranker = job->ranker;
	struct gf_line *line = state;
	size_t start = ticket->number * job->rows_in_piece,
	       end = job->count - start < job->rows_in_piece ? job->count : start + job->rows_in_piece;
	bool unchanged = !ranker->options->count && !ranker->options->rank &&
	    gf_dialect_passes(ranker->run.plan.dialect, ranker->run.to);

	line->to = ranker->run.to;
	for (size_t i = start; i < end; i++) {
		const char *ahead = job->rows[i + GF_LEAD < end ? i + GF_LEAD : i].item;

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + 64);
		if (unchanged ? copy_row(line, job->rows[i].item, err)
		              : print_row(ranker, line, job->rows[i], err))
			return -1;
	}
	return gf_output_pack(&ranker->run.output, &line->out, err);
}

static int write_piece(void *context, void *state, struct gf_error *err)
{
	return gf_output_write(
	    &((struct printing *)context)->ranker->run.output, &((struct gf_line *)state)->out, err);
}

static void free_piece(void *context, void *state)
{
	(void)context;
	gf_line_free(state);
}

static int write_rows(struct printing *job, struct gf_error *err)
{
	struct gf_stats *stats = &job->ranker->run.job->stats;

	stats->rows_out = job->count;
	job->rows_in_piece = PIECE_SIZE / (stats->bytes_in / stats->rows_in + 1) + 1;
	struct gf_pipeline pieces = {.context = job,
	    .state_size = sizeof(struct gf_line),
	    .threads = job->ranker->run.job->threads,
	    .count = (job->count + job->rows_in_piece - 1) / job->rows_in_piece,
	    .work = make_piece,
	    .commit = write_piece,
	    .close = free_piece};

	return gf_pipeline_run(&pieces, err);
}

static int write_header(struct gf_ranker *ranker, struct gf_error *err)
{
	struct gf_run *run = &ranker->run;
	struct gf_header header = {.line.to = run->to};
	bool failed = gf_run_prints_header(run, &run->reader.schema) &&
	    ((ranker->options->count ? gf_name_count_columns(ranker, &header, err)
	                             : gf_header_columns(&header, &run->reader.schema, err)) ||
	        (ranker->options->rank && gf_header_name(&header, NULL, "rank", err)) ||
	        gf_run_put_header(run, &header, run->reader.schema.line_end, err));

	gf_header_free(&header);
	return failed ? -1 : 0;
}

int gf_print_rankings(struct gf_ranker *ranker, struct gf_error *err)
{
	struct printing job = {
	    .ranker = ranker, .ranking_count = ranker->group_width ? gf_keymap_count(&ranker->groups) : 1};

	gf_keymap_seal(&ranker->groups);
	bool failed = sort_rankings(&job, err) || write_header(ranker, err) ||
	    (job.count && (list_rows(&job, err) || write_rows(&job, err)));

	gf_bulk_free(job.own_rows);
	return failed ? -1 : 0;
}
