/* Closes the gaps that rejected rows have left in the draft, and brings the batch to the host. */
#include "votes.cuh"

size_t gf_gpu_lay_out(
    const gf_gpu_worker *worker, uint32_t count, uint32_t bad_count, gf_carver *memory, gf_results *arrays)
{
	const gf_plan *plan = worker->task->plan;
	gf_task_kind kind = worker->args.task.kind;
	bool has_prefixes = kind == GF_TASK_SELECT || (kind == GF_TASK_KEYS && plan->order_count);
	bool has_values = kind != GF_TASK_ROWS && kind != GF_TASK_SELECT;
	bool has_words = kind == GF_TASK_KEYS && plan->value_count;
	bool has_weights = worker->args.task.reduction == GF_MERGE_REPEATS;
	bool has_firsts = worker->args.task.reduction != GF_UNREDUCED && !has_weights;

	arrays->bad_rows = memory->take<gf_span>(bad_count);
	arrays->rows = memory->take<gf_span>(count);
	arrays->keys = kind == GF_TASK_KEYS ? memory->take<gf_span>(count) : nullptr;
	arrays->values = has_values ? memory->take<uint64_t>(count) : nullptr;
	arrays->prefixes = has_prefixes ? memory->take<uint64_t>(count) : nullptr;
	arrays->words =
	    has_words ? memory->take<uint64_t>((size_t)count * plan->value_count * GF_USES) : nullptr;
	arrays->word_stride = count;
	arrays->firsts = has_firsts ? memory->take<uint32_t>(count) : nullptr;
	arrays->weights = has_weights ? memory->take<uint32_t>(count) : nullptr;
	size_t without_fields = memory->used;

	arrays->fields = memory->take<gf_span>((size_t)count * gf_column_count(plan));
	return worker->task->wants_fields ? memory->used : without_fields;
}

void gf_gpu_give_arrays(const gf_gpu_worker *worker, const gf_results *arrays, gf_batch *batch)
{
	batch->rows = arrays->rows;
	batch->fields = worker->task->wants_fields ? arrays->fields : nullptr;
	batch->keys = arrays->keys;
	batch->values = arrays->values;
	batch->prefixes = arrays->prefixes;
	batch->words = arrays->words;
	batch->word_stride = arrays->word_stride;
	batch->firsts = arrays->firsts;
	batch->weights = arrays->weights;
	batch->bad_rows = arrays->bad_rows;
}

GF_KERNEL gather_rows(const __grid_constant__ gf_kernel_args args, gf_results out)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (!gf_is_kept(args, number) && !gf_is_bad(args, number))
		return;
	uint64_t before = gf_rows_before(args, number);

	if (gf_is_bad(args, number)) {
		gf_move(out.bad_rows, gf_high_count(before), args.draft.rows, number);
		return;
	}
	uint32_t place = gf_low_count(before),
	         columns = args.task.wants_fields ? gf_column_count(args.task.plan) : 0;

	gf_move(out.rows, place, args.draft.rows, number);
	gf_move(out.keys, place, args.draft.keys, number);
	gf_move(out.values, place, args.draft.values, number);
	gf_move(out.prefixes, place, args.draft.prefixes, number);
	gf_move(out.weights, place, args.draft.weights, number);
	gf_move_words(args.task.plan, out, place, args.draft, number);
	if (out.firsts)
		out.firsts[place] = gf_low_count(gf_rows_before(args, args.draft.firsts[number]));
	for (uint32_t c = 0; c < columns; c++)
		out.fields[(size_t)place * columns + c] = args.draft.fields[(size_t)number * columns + c];
}

int gf_gpu_close_gaps(gf_gpu_worker *worker, gf_results *out)
{
	gf_kernel_args *args = &worker->args;
	uint64_t counts = worker->tally->rows.kept_and_bad;
	auto carve = [&](gf_carver *memory) {
		gf_gpu_lay_out(worker, gf_low_count(counts), gf_high_count(counts), memory, out);
	};

	if (gf_carve(worker->queue, &worker->gathered, carve) ||
	    gf_scan_tiles<gf_sum>(worker->queue, args->tiles, args->row_count))
		return -1;
	return gf_launch(worker->queue, gather_rows, args->row_count, *args, *out);
}

static gf_batch counts_of(const gf_gpu_worker *worker)
{
	const gf_tally *tally = worker->tally;
	gf_batch batch = {};

	batch.count = gf_low_count(tally->rows.kept_and_bad);
	batch.merged_count = worker->args.merged;
	batch.bad_count = gf_high_count(tally->rows.kept_and_bad);
	batch.blank_count = tally->rows.blank;
	batch.filtered_count = tally->rows.filtered;
	batch.row_count = worker->args.row_count + worker->args.sieved;
	batch.line_count = batch.row_count + tally->quoted_lines;
	batch.on_gpu = true;
	return batch;
}

int gf_gpu_gather(gf_gpu_worker *worker, gf_batch *batch)
{
	gf_queue queue = worker->queue;
	size_t size, key_size = worker->args.draft.keys ? worker->tally->rows.key_bytes : 0;
	gf_results out, on_card;
	auto carve = [&](gf_carver *memory) {
		memory->used = size = gf_gpu_lay_out(worker, batch->count, batch->bad_count, memory, &out);
		batch->key_bytes = memory->take<uint8_t>(key_size);
	};

	*batch = counts_of(worker);
	if (gf_carve(queue, &worker->output, carve))
		return -1;
	gf_gpu_give_arrays(worker, &out, batch);
	if (size == 0)
		return 0;
	bool has_gaps = batch->count < worker->args.row_count;

	if ((has_gaps && gf_gpu_close_gaps(worker, &on_card)) ||
	    gf_download(
	        queue, worker->output.data, has_gaps ? worker->gathered.data : worker->draft.data, size) ||
	    gf_download(queue, batch->key_bytes, worker->args.key_bytes, key_size))
		return -1;
	return gf_wait(queue);
}
