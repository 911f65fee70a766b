/* Makes a chunk's output. A thread measures its row, a scan places it, and the thread then writes it. */
#include "split.cuh"
#include "votes.cuh"

namespace
{

/* The order in which rows are printed, or nulls for their own. Rows that are not kept come after every part. */
struct order {
	const uint64_t *parts, *numbers;
};

} // namespace

GF_KERNEL list_parts(const __grid_constant__ gf_kernel_args args, gf_radix_sort sorter)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (number >= args.row_room)
		return;
	sorter.keys[number] = gf_is_kept(args, number) ? args.draft.values[number] : args.task.parts;
	sorter.values[number] = number;
}

/* Returns false if the row is too much for one thread, or its entry is damaged. */
GF_DEVICE bool print_row(const gf_kernel_args &args, order by, gf_sink *sink)
{
	uint32_t place = (uint32_t)gf_thread_number();

	if (place >= args.row_room || !gf_may_finish(args, *args.tally))
		return true;
	uint32_t number = by.numbers ? (uint32_t)by.numbers[place] : place;

	if (!gf_is_kept(args, number))
		return true;
	gf_printed_row row = {&args.task.printing, args.task.plan, &args.chunk, &args.task.index,
	    args.draft.rows[number], args.draft.fields + (size_t)number * gf_column_count(args.task.plan),
	    args.draft.values ? args.draft.values[number] : 0};

	return gf_print_row(sink, &row, GF_LONGEST_WALK);
}

GF_KERNEL measure_rows(const __grid_constant__ gf_kernel_args args, order by, uint32_t *sizes, uint64_t *tiles)
{
	gf_sink sink = {};

	if (!print_row(args, by, &sink))
		atomicOr(&args.tally->is_unfit, 1u);
	uint64_t rows = gf_scan_warp<gf_sum>(sink.rows);

	if (threadIdx.x % GF_WARP == GF_WARP - 1 && rows)
		atomicAdd(&args.tally->printed_rows, (unsigned)rows);
	sizes[gf_thread_number()] = (uint32_t)sink.size;
	gf_total_tile<gf_sum>(sink.size, tiles);
}

/* The first and the last row of each part say where it lies. */
GF_DEVICE void bound_part(
    const gf_kernel_args &args, order by, gf_printed_part *parts, uint32_t start, uint32_t end)
{
	uint32_t place = (uint32_t)gf_thread_number();
	uint64_t part = by.parts[place];

	if (place == 0 || by.parts[place - 1] != part) {
		parts[part].first_row = place;
		parts[part].start = start;
	}
	if (place + 1 == args.row_room || by.parts[place + 1] != part) {
		parts[part].end_row = place + 1;
		parts[part].end = end;
	}
}

/* Left to itself, ptxas spills registers on sm_75 to fit a fourth block. */
static __global__ void __launch_bounds__(GF_BLOCK, 3) write_rows(
    const __grid_constant__ gf_kernel_args args, order by, const uint32_t *sizes, const uint64_t *tiles)
{
	uint32_t size = sizes[gf_thread_number()];
	uint64_t start = tiles[blockIdx.x] + gf_scan_block<gf_sum>(size);
	gf_results out;

	if (size == 0 || args.tally->is_unfit || args.tally->printed_size > args.print_room)
		return;
	gf_find_results(args, *args.tally, 0, args.tally, &out);
	gf_sink sink = {out.bytes + start, 0, 0};

	print_row(args, by, &sink);
	if (by.parts)
		bound_part(args, by, out.parts, (uint32_t)start, (uint32_t)start + size);
}

int gf_gpu_print(gf_gpu_worker *worker)
{
	const gf_kernel_args *args = &worker->args;
	gf_queue queue = worker->queue;
	gf_radix_sort sorter = worker->sorter;
	order by = {};

	if (args->layout.parts) {
		if (gf_launch(queue, list_parts, args->row_room, *args, sorter) ||
		    gf_radix_run(queue, &sorter, 0, 32 - __builtin_clz(args->task.parts)))
			return -1;
		by = {sorter.keys, sorter.values};
	}
	if (gf_launch(queue, measure_rows, args->row_room, *args, by, worker->row_scratch, worker->row_tiles) ||
	    gf_scan_tiles<gf_sum>(queue, worker->row_tiles, args->row_room, &args->tally->printed_size))
		return -1;
	return gf_launch(queue, write_rows, args->row_room, *args, by, worker->row_scratch, worker->row_tiles);
}
