/*
 * A large K lets through several times K rows before the cutoff has risen. So the final cutoff is guessed from
 * the start of the files. If fewer than K rows turn out to reach it, the files are read again with no guess.
 */
#include "base/shortcuts.h"
#include "tools/topk/ranker.h"

/* The guess is made after this fraction of the input, and aims at this many times K rows. */
enum { SAMPLED_ONE_IN = 64 };
#define MARGIN 1.25

bool gf_may_guess(const struct gf_ranker *ranker)
{
	const struct gf_job *job = ranker->run.job;

	for (size_t i = 0; i < job->input.path_count; i++)
		if (strcmp(job->input.paths[i], "-") == 0)
			return false;
	return ranker->stores[0].limit >= GF_MANY_ROWS && job->progress.total && !job->rejects &&
	    !ranker->group_width;
}

static uint64_t count_reaching(const struct gf_ranked *rows, size_t count, uint64_t word)
{
	uint64_t reaching = 0;

	for (size_t i = 0; i < count; i++)
		reaching += rows[i].word >= word;
	return reaching;
}

/* The cutoff lies below that word, so that all rows with the word get through under any rule for ties. */
static int guess_at(struct gf_ranker *ranker, size_t place, struct gf_ranked *cutoff, struct gf_error *err)
{
	const struct gf_ranking *ranking = &ranker->single;
	uint64_t word;

	if (gf_nth_word(ranker->stores, ranking, place, &word, err))
		return -1;
	for (const struct gf_ranked *row = ranking->items; row < ranking->items + ranking->count; row++)
		if (row->word < word && (!cutoff->item || row->word > cutoff->word))
			*cutoff = *row;
	if (!cutoff->item)
		return 0;
	gf_count_shortcut(GF_GUESSES, 1);
	ranker->guess.word = word;
	ranker->guess.rows_reaching = count_reaching(ranking->items, ranking->count, word);
	return 0;
}

bool gf_guesses_now(const struct gf_ranker *ranker, const struct gf_step *step)
{
	return ranker->guess.is_due &&
	    ranker->guess.bytes_seen + step->chunk->size >= ranker->run.job->progress.total / SAMPLED_ONE_IN;
}

int gf_follow_guess(struct gf_ranker *ranker, const struct gf_step *step, const struct gf_ranked *offered,
    size_t count, struct gf_ranked *cutoff, struct gf_error *err)
{
	const struct gf_progress *progress = &ranker->run.job->progress;
	struct gf_guess *guess = &ranker->guess;
	bool is_time = gf_guesses_now(ranker, step);

	if (guess->word)
		guess->rows_reaching += count_reaching(offered, count, guess->word);
	guess->bytes_seen += step->chunk->size;
	if (!is_time)
		return 0;
	double place =
	    MARGIN * (double)ranker->stores[0].limit * (double)guess->bytes_seen / (double)progress->total;

	guess->is_due = false;
	/* Decoded bytes say nothing of how far the files go, and reading them twice would be slow. */
	if (!progress->parallel || ranker->spilled_rows.runs.count || 2 * place >= (double)ranker->single.count)
		return 0;
	return guess_at(ranker, (size_t)place, cutoff, err);
}
