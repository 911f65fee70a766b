/* Finds the marks of a rare dialect. A thread takes its 64 bytes through the states of row/dialect.h. */
#include "prefix.cuh"
#include "worker.cuh"

namespace
{

constexpr unsigned SEGMENT = 64, BYTE_VALUES = 256;

struct text {
	gf_chunk chunk;
	gf_dialect dialect;
};

/* What a stretch of text does to the state: four bits for each state that it may start in. */
struct state_map {
	static constexpr uint64_t identity = 0xdcba9876543210;
	static_assert(GF_QUOTE_STATES == 14, "the identity lists the states");

	GF_DEVICE unsigned apply(uint64_t map, unsigned state)
	{
		return (unsigned)(map >> 4 * state) & 15;
	}

	GF_DEVICE uint64_t join(uint64_t earlier, uint64_t later)
	{
		uint64_t both = 0;

#pragma unroll
		for (unsigned state = 0; state < GF_QUOTE_STATES; state++)
			both |= (uint64_t)apply(later, apply(earlier, state)) << 4 * state;
		return both;
	}
};

} // namespace

/* The map of each byte. All of a block's threads call it. */
GF_DEVICE const uint64_t *map_bytes(text in)
{
	__shared__ uint64_t maps[BYTE_VALUES];

	for (unsigned byte = threadIdx.x; byte < BYTE_VALUES; byte += GF_BLOCK) {
		uint64_t map = 0;

		for (unsigned state = 0; state < GF_QUOTE_STATES; state++)
			map |= (uint64_t)gf_text_step(in.dialect, in.chunk.terminator, state, (uint8_t)byte)
			    << 4 * state;
		maps[byte] = map;
	}
	__syncthreads();
	return maps;
}

GF_DEVICE gf_span own_segment(text in)
{
	uint32_t start = min((uint32_t)gf_thread_number() * SEGMENT, in.chunk.size);

	return {start, min(in.chunk.size - start, SEGMENT)};
}

/* A map from the start of the tile to that of the segment waits in the place of the segment's strays. */
GF_KERNEL map_segments(text in, gf_segments out)
{
	const uint64_t *maps = map_bytes(in);
	gf_span segment = own_segment(in);
	uint64_t map = state_map::identity;

	for (uint32_t i = 0; i < segment.size; i++)
		map = state_map::join(map, maps[in.chunk.data[segment.start + i]]);
	out.strays[gf_thread_number()] = gf_total_tile<state_map>(map, out.tile_maps);
}

GF_KERNEL find_marks(text in, gf_segments out, gf_tally *tally)
{
	const uint64_t *maps = map_bytes(in);
	gf_span segment = own_segment(in);
	unsigned state = state_map::apply(
	    out.strays[gf_thread_number()], state_map::apply(out.tile_maps[blockIdx.x], GF_FIELD_START));
	unsigned inner_lines = 0;
	gf_marked bits = {0, 0};
	uint64_t strays = 0;

	for (uint32_t i = 0; i < segment.size; i++) {
		const uint8_t *byte = in.chunk.data + segment.start + i;
		unsigned next = state_map::apply(maps[*byte], state);
		bool is_skipped = state == GF_FIELD_START && in.dialect.skips_spaces && *byte == ' ';
		bool is_mark = next == GF_FIELD_START && !is_skipped, ends_line = *byte == in.chunk.terminator;

		if (state == GF_AFTER_QUOTE && next != GF_IN_QUOTES && !is_mark)
			strays |= (uint64_t)!gf_ends_field(in.dialect, in.chunk.terminator, byte) << i;
		bits.marks |= (uint64_t)is_mark << i;
		bits.ends |= (uint64_t)(is_mark && ends_line) << i;
		inner_lines += ends_line && !is_mark;
		state = next;
	}
	out.bits[gf_thread_number()] = bits;
	out.strays[gf_thread_number()] = strays;
	if (strays)
		atomicOr(&tally->stray_text, 1u);
	if (inner_lines)
		atomicAdd(&tally->quoted_lines, inner_lines);
	gf_total_tile<gf_sum>(gf_two_counts(__popcll(bits.marks), __popcll(bits.ends)), out.tile_counts);
}

int gf_gpu_mark_rare_text(gf_gpu_worker *worker, size_t threads)
{
	const gf_kernel_args *args = &worker->args;
	text in = {args->chunk, worker->task->plan->dialect};
	gf_queue queue = worker->queue;

	if (gf_clear(queue, args->misquoted, (args->row_room / 32 + 1) * sizeof *args->misquoted) ||
	    gf_launch(queue, map_segments, threads, in, worker->segments) ||
	    gf_scan_tiles<state_map>(queue, worker->segments.tile_maps, threads))
		return -1;
	return gf_launch(queue, find_marks, threads, in, worker->segments, args->tally);
}
