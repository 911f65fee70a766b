/*
 * Judges on the host the rows that would take one thread of the card too long: a hash is a chain, so a warp
 * cannot share it. They come back among the bad rows, which are therefore all judged again.
 */
#include "judge.cuh"

namespace
{

struct retrial {
	gf_job job; /* its pointers lead to the host */
	gf_buffer *key_bytes;
	gf_error *err;
	gf_batch batch;
};

} // namespace

static void append_row(retrial *trial, const gf_batch *from, uint32_t row)
{
	gf_batch *to = &trial->batch;
	uint32_t place = to->count++, columns = gf_column_count(trial->job.task.plan);

	gf_move(to->rows, place, from->rows, row);
	gf_move(to->keys, place, from->keys, row);
	gf_move(to->values, place, from->values, row);
	gf_move(to->prefixes, place, from->prefixes, row);
	if (to->fields)
		memcpy(to->fields + (size_t)place * columns, from->fields + (size_t)row * columns,
		    columns * sizeof *to->fields);
}

/* Writes the key after the key bytes. Returns a verdict, or -1 with err set. */
static int make_key(retrial *trial, const gf_span *fields, gf_key *key)
{
	const gf_plan *plan = trial->job.task.plan;
	gf_buffer *bytes = trial->key_bytes;
	size_t bound = gf_key_room_for(plan, fields);

	if (gf_check_key_bytes(bytes->size + bound, trial->err) || gf_buffer_reserve(bytes, bound, trial->err))
		return -1;
	*key = {bytes->data + bytes->size, {(uint32_t)bytes->size | GF_KEY_ENCODED, 0}};
	return gf_encode_key(plan, trial->job.data, fields, bytes->data + bytes->size, &key->span.size);
}

static int judge_again(retrial *trial, gf_span row)
{
	const gf_task *task = &trial->job.task;
	gf_work what = gf_work_for(task);
	gf_span fields[GF_MAX_KEY_COLUMNS];
	gf_outcome out = {row};
	int verdict = gf_split_row(task->plan, trial->job.data, row, fields);

	if (verdict == GF_GOOD && gf_needs_key(what) && (verdict = make_key(trial, fields, &out.key)) < 0)
		return -1;
	if (verdict == GF_GOOD)
		verdict = gf_use_fields(what, trial->job, fields, &out);
	if (what == PROBE && out.value == GF_DAMAGED_SLOT)
		return gf_blocks_damaged(task->blocks, trial->err);
	if (verdict == GF_GOOD) {
		gf_batch one = {1, &out.row, fields, &out.key.span, nullptr, &out.value, &out.prefix};

		append_row(trial, &one, 0);
		trial->key_bytes->size += what == MAKE_KEY ? out.key.span.size : 0;
	}
	if (verdict > GF_DROPPED)
		trial->batch.bad_rows[trial->batch.bad_count++] = row;
	trial->batch.blank_count += verdict == GF_BLANK;
	return 0;
}

/* Starts an empty batch with room for all the card's rows, and with the card's key bytes. */
static int open_retrial(gf_gpu_worker *worker, const gf_batch *card, retrial *trial)
{
	gf_results arrays;
	auto carve = [&](gf_carver *memory) {
		gf_gpu_lay_out(worker, card->count + card->bad_count, card->bad_count, memory, &arrays);
	};

	*trial = {{*worker->task}, &worker->amended_keys, worker->queue.err, *card};
	trial->job.task.kind = worker->job.task.kind;
	trial->job.task.hasher = worker->job.task.hasher;
	trial->batch.count = trial->batch.bad_count = 0;
	trial->key_bytes->size = 0;
	if (gf_carve(worker->queue, &worker->amended, carve))
		return -1;
	gf_gpu_give_arrays(worker, &arrays, &trial->batch);
	return gf_buffer_append(
	    trial->key_bytes, card->key_bytes, card->keys ? worker->tally->rows.key_bytes : 0, trial->err);
}

int gf_gpu_judge_long_rows(
    gf_gpu_worker *worker, const gf_chunk *chunk, const gf_cutoff *cutoff, gf_batch *batch)
{
	retrial trial;

	if (open_retrial(worker, batch, &trial))
		return -1;
	trial.job.data = chunk->data;
	trial.job.cutoff = cutoff ? *cutoff : gf_cutoff{};
	for (uint32_t kept = 0, bad = 0; kept < batch->count || bad < batch->bad_count;) {
		if (bad == batch->bad_count ||
		    (kept < batch->count && batch->rows[kept].start < batch->bad_rows[bad].start))
			append_row(&trial, batch, kept++);
		else if (judge_again(&trial, batch->bad_rows[bad++]))
			return -1;
	}
	*batch = trial.batch;
	batch->key_bytes = trial.key_bytes->data;
	return 0;
}
