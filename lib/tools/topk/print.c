/* Prints the wanted rows of each ranking, from memory or from runs, on all threads. */
#include "base/prefetch.h"
#include "tools/topk/ranker.h"

enum { PIECE_SIZE = 256 << 10 };

/* Rows that are to be printed have their rank as their word. */
struct printing {
	struct gf_ranker *ranker;
	size_t count;

	/* From memory. */
	struct gf_ranked *rows, *listed_rows;
	size_t rows_in_piece;

	/* From runs: the last row's group and rank, and a copy of the one at the limit, for its ties. */
	uint64_t group, rank, word_at_limit;
	struct gf_buffer row_at_limit;
};

struct piece {
	struct gf_line line;
	struct gf_buffer rows, kept; /* from runs */
};

static int list_rows(struct printing *job, struct gf_error *err)
{
	struct gf_ranker *ranker = job->ranker;
	size_t offset = ranker->options->offset, rankings = gf_ranking_count(ranker), next = 0;

	for (size_t i = 0; i < rankings; i++)
		job->count +=
		    gf_ranking_at(ranker, i)->count > offset ? gf_ranking_at(ranker, i)->count - offset : 0;
	if (job->count == 0)
		return 0;
	job->rows = rankings == 1 ? gf_ranking_at(ranker, 0)->items + offset
	                          : (job->listed_rows = gf_bulk_alloc(job->count, sizeof *job->rows, err));
	for (size_t i = 0; job->rows && i < rankings; i++) {
		const struct gf_ranking *ranking = gf_ranking_at(ranker, i);

		for (size_t place = offset; place < ranking->count; place++)
			job->rows[next++] = (struct gf_ranked){place + 1, ranking->items[place].item};
	}
	return job->rows ? 0 : -1;
}

/* Gives the next row of the merge its rank. Returns whether it is within the limit, or -1. */
static inline int rank_next(struct printing *job, const struct gf_grouped *next, struct gf_error *err)
{
	const struct gf_store *store = job->ranker->stores;

	job->rank = next->group == job->group ? job->rank + 1 : 1;
	job->group = next->group;
	if (store->ties != GF_TIES_ALL || job->rank < store->limit)
		return job->rank <= store->limit;
	if (job->rank > store->limit)
		return gf_compare_ranked(
		           next->row, (struct gf_ranked){job->word_at_limit, job->row_at_limit.data}) == 0;
	job->word_at_limit = next->row.word;
	job->row_at_limit.size = 0;
	return gf_buffer_append(&job->row_at_limit, next->row.item, gf_kept_size(next->row.item), err) ? -1 : 1;
}

static inline int keep_for_piece(struct piece *piece, struct gf_ranked row, struct gf_error *err)
{
	size_t size = gf_kept_size(row.item);

	if (gf_buffer_reserve(&piece->kept, size, err) || gf_buffer_reserve(&piece->rows, sizeof row, err))
		return -1;
	gf_copy_loosely(piece->kept.data + piece->kept.size, row.item, size);
	memcpy(piece->rows.data + piece->rows.size, &row, sizeof row);
	piece->kept.size += size;
	piece->rows.size += sizeof row;
	return 0;
}

static int take_from_runs(void *context, void *state, struct gf_error *err)
{
	struct printing *job = context;
	struct gf_extsort *spill = &job->ranker->spilled_rows;
	struct piece *piece = state;

	piece->rows.size = piece->kept.size = 0;
	while (spill->next && piece->kept.size < PIECE_SIZE) {
		int within = rank_next(job, spill->next, err);

		if (within == 0 && !job->ranker->group_width)
			break;
		if (within < 0 ||
		    (within && job->rank > job->ranker->options->offset &&
		        keep_for_piece(piece, (struct gf_ranked){job->rank, spill->next->row.item}, err)) ||
		    gf_extsort_advance(spill, err))
			return -1;
	}
	job->count += piece->rows.size / sizeof(struct gf_ranked);
	return piece->rows.size > 0;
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

static int print_rows(const struct gf_ranker *ranker, struct gf_line *line, const struct gf_ranked *rows,
    size_t count, struct gf_error *err)
{
	bool unchanged = !ranker->options->count && !ranker->options->rank &&
	    gf_dialect_passes(ranker->run.plan.dialect, ranker->run.to);

	line->to = ranker->run.to;
	for (size_t i = 0; i < count; i++) {
		const char *ahead = rows[i + GF_LEAD < count ? i + GF_LEAD : i].item;

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + 64);
		if (unchanged ? copy_row(line, rows[i].item, err) : print_row(ranker, line, rows[i], err))
			return -1;
	}
	return gf_output_pack(&ranker->run.output, &line->out, err);
}

static int make_piece(void *context, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct printing *job = context;
	struct piece *piece = state;

	if (job->rows) {
		size_t start = ticket->number * job->rows_in_piece, left = job->count - start;

		return print_rows(job->ranker, &piece->line, job->rows + start,
		    left < job->rows_in_piece ? left : job->rows_in_piece, err);
	}
	struct gf_ranked *rows = (struct gf_ranked *)piece->rows.data;
	size_t count = piece->rows.size / sizeof *rows;

	gf_point_at_packed(rows, count, piece->kept.data);
	return print_rows(job->ranker, &piece->line, rows, count, err);
}

static int write_piece(void *context, void *state, struct gf_error *err)
{
	return gf_output_write(
	    &((struct printing *)context)->ranker->run.output, &((struct piece *)state)->line.out, err);
}

static void free_piece(void *context, void *state)
{
	struct piece *piece = state;

	(void)context;
	gf_line_free(&piece->line);
	gf_buffer_free(&piece->rows);
	gf_buffer_free(&piece->kept);
}

static int write_rows(struct printing *job, bool from_runs, struct gf_error *err)
{
	struct gf_stats *stats = &job->ranker->run.job->stats;

	job->rows_in_piece = PIECE_SIZE / (stats->bytes_in / (stats->rows_in + 1) + 1) + 1;
	struct gf_pipeline pieces = {.context = job,
	    .state_size = sizeof(struct piece),
	    .threads = job->ranker->run.job->threads,
	    .count = (job->count + job->rows_in_piece - 1) / job->rows_in_piece,
	    .take = from_runs ? take_from_runs : NULL,
	    .work = make_piece,
	    .commit = write_piece,
	    .close = free_piece};
	int failed = gf_pipeline_run(&pieces, err);

	stats->rows_out = job->count;
	return failed;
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
	struct printing job = {.ranker = ranker};
	bool from_runs = ranker->spilled_rows.runs.size > 0;

	if (ranker->options->limit == 0)
		return write_header(ranker, err);
	gf_keymap_seal(&ranker->groups);
	bool failed =
	    (from_runs ? gf_spill_rankings(ranker, err) || gf_extsort_rewind(&ranker->spilled_rows, err)
	               : gf_sort_rankings(ranker, err) || list_rows(&job, err)) ||
	    write_header(ranker, err) || write_rows(&job, from_runs, err);

	gf_bulk_free(job.listed_rows);
	gf_buffer_free(&job.row_at_limit);
	return failed ? -1 : 0;
}
