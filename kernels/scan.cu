/* Finds a chunk's marks and rows. A thread has 64 bytes, as a mask for each kind of byte, or 64 records. */
#include "prefix.cuh"
#include "select.cuh"

namespace
{

constexpr unsigned SEGMENT = 64, LOAD = sizeof(uint4), LOADS = SEGMENT / LOAD;

struct text {
	const uint8_t *data;
	uint32_t size;
	gf_dialect dialect;
	uint8_t terminator;
};

struct masks {
	uint64_t ends, separators, quotes;
};

/* What a stretch of text does to the quote state: two bits for each state that it may start in. */
struct quote_map {
	static constexpr uint64_t identity = 3 << 6 | 2 << 4 | 1 << 2;

	GF_DEVICE unsigned apply(uint64_t map, unsigned state)
	{
		return (unsigned)map >> 2 * state & 3;
	}

	GF_DEVICE uint64_t join(uint64_t earlier, uint64_t later)
	{
		unsigned both = 0;

#pragma unroll
		for (unsigned state = 0; state < 4; state++)
			both |= apply(later, apply(earlier, state)) << 2 * state;
		return both;
	}
};

struct quoting {
	uint64_t inside, closing;
	unsigned state; /* after the segment */
};

} // namespace

GF_DEVICE unsigned match_word(unsigned word, unsigned pattern)
{
	return (__vcmpeq4(word, pattern) & 0x08040201u) * 0x01010101u >> 24;
}

GF_DEVICE uint16_t match(uint4 bytes, uint8_t byte)
{
	unsigned pattern = byte * 0x01010101u;

	return (uint16_t)(match_word(bytes.x, pattern) | match_word(bytes.y, pattern) << 4 |
	    match_word(bytes.z, pattern) << 8 | match_word(bytes.w, pattern) << 12);
}

GF_DEVICE uint64_t bytes_within(text chunk)
{
	size_t start = gf_thread_number() * SEGMENT;

	if (start + SEGMENT <= chunk.size)
		return ~(uint64_t)0;
	return start < chunk.size ? ((uint64_t)1 << (chunk.size - start)) - 1 : 0;
}

/* Neighbouring threads load neighbouring bytes, and the masks then change hands in shared memory. */
GF_DEVICE masks load_masks(text chunk)
{
	__shared__ union {
		uint16_t of_load[GF_BLOCK * LOADS];
		uint64_t of_segment[GF_BLOCK];
	} ends, delimiters, quotes;
	size_t first = (size_t)blockIdx.x * GF_BLOCK * LOADS;

#pragma unroll
	for (unsigned step = 0; step < LOADS; step++) {
		unsigned i = step * GF_BLOCK + threadIdx.x;
		uint4 bytes =
		    (first + i) * LOAD < chunk.size ? ((const uint4 *)chunk.data)[first + i] : uint4{};

		ends.of_load[i] = match(bytes, chunk.terminator);
		if (chunk.dialect.format == GF_WORDS)
			delimiters.of_load[i] = match(bytes, ' ') | match(bytes, '\t');
		else
			delimiters.of_load[i] =
			    chunk.dialect.format == GF_DELIMITED ? match(bytes, chunk.dialect.delimiter) : 0;
		quotes.of_load[i] = chunk.dialect.quotes ? match(bytes, '"') : 0;
	}
	__syncthreads();
	uint64_t valid = bytes_within(chunk), my_ends = ends.of_segment[threadIdx.x];

	return {my_ends & valid, (my_ends | delimiters.of_segment[threadIdx.x]) & valid,
	    quotes.of_segment[threadIdx.x] & valid};
}

/* Visits only the quotes: of the bytes between two, the last one settles the state. */
GF_DEVICE quoting follow_quotes(masks found, unsigned state)
{
	uint64_t inside = state == GF_IN_QUOTES ? ~(uint64_t)0 : 0, closing = 0;
	unsigned passed = 0;

	for (uint64_t quotes = found.quotes; quotes; quotes &= quotes - 1) {
		unsigned at = gf_lowest_bit(quotes);

		if (at > passed)
			state = gf_quote_step(state, false, found.separators >> (at - 1) & 1);
		state = gf_quote_step(state, true, false);
		if (state != GF_IN_FIELD)
			inside ^= ~(uint64_t)0 << at;
		closing |= (uint64_t)(state == GF_AFTER_QUOTE) << at;
		passed = at + 1;
	}
	if (passed < SEGMENT)
		state = gf_quote_step(state, false, found.separators >> (SEGMENT - 1));
	return {inside, closing, state};
}

GF_KERNEL map_quotes(text chunk, gf_segments out)
{
	masks found = load_masks(chunk);
	uint64_t map = 0;

	for (unsigned state = 0; state < 4; state++)
		map |= follow_quotes(found, state).state << 2 * state;
	out.quote_maps[gf_thread_number()] = (uint8_t)gf_total_tile<quote_map>(map, out.tile_maps);
}

/* Those of these bytes, which follow closing quotes, that are more than the start of a line end. */
GF_DEVICE uint64_t stray_text(text chunk, uint64_t suspects)
{
	uint64_t strays = 0;

	for (; suspects; suspects &= suspects - 1) {
		const uint8_t *byte = chunk.data + gf_thread_number() * SEGMENT + gf_lowest_bit(suspects);

		if (!gf_ends_field(chunk.dialect, chunk.terminator, byte))
			strays |= suspects & -suspects;
	}
	return strays;
}

GF_DEVICE gf_marked outside_quotes(text chunk, masks found, gf_segments maps, gf_tally *tally)
{
	unsigned state = quote_map::apply(
	    maps.quote_maps[gf_thread_number()], quote_map::apply(maps.tile_maps[blockIdx.x], GF_FIELD_START));
	quoting quoted = follow_quotes(found, state);
	uint64_t after_closing = quoted.closing << 1 | (state == GF_AFTER_QUOTE);
	uint64_t strays =
	    stray_text(chunk, after_closing & ~(found.separators | found.quotes) & bytes_within(chunk));

	maps.strays[gf_thread_number()] = strays;
	if (strays)
		atomicOr(&tally->stray_text, 1u);
	if (found.ends & quoted.inside)
		atomicAdd(&tally->quoted_lines, (unsigned)__popcll(found.ends & quoted.inside));
	return {found.separators & ~quoted.inside, found.ends & ~quoted.inside};
}

GF_DEVICE uint64_t word_starts(text chunk, masks found)
{
	size_t start = gf_thread_number() * SEGMENT;
	uint8_t before = start && start < chunk.size ? chunk.data[start - 1] : ' ';
	uint64_t after_separator = found.separators << 1 | (gf_is_blank(before) || before == chunk.terminator);

	return after_separator & ~found.separators & bytes_within(chunk);
}

GF_DEVICE uint64_t counts_of(gf_marked bits)
{
	return gf_two_counts(__popcll(bits.marks), __popcll(bits.ends));
}

GF_KERNEL find_marks(text chunk, gf_segments out, gf_tally *tally)
{
	masks found = load_masks(chunk);
	gf_marked bits = {found.separators, found.ends};

	if (chunk.dialect.quotes)
		bits = outside_quotes(chunk, found, out, tally);
	else if (chunk.dialect.format == GF_WORDS)
		bits.marks = found.ends | word_starts(chunk, found);
	out.bits[gf_thread_number()] = bits;
	gf_total_tile<gf_sum>(counts_of(bits), out.tile_counts);
}

GF_KERNEL mark_contenders(const __grid_constant__ gf_sieve sieve, gf_segments out)
{
	gf_marked bits = {gf_sieve_records(sieve), 0};

	out.bits[gf_thread_number()] = bits;
	gf_total_tile<gf_sum>(counts_of(bits), out.tile_counts);
}

/* `row` is the one in which the segment starts. */
GF_DEVICE void flag_rows(uint64_t strays, uint64_t ends, uint32_t row, uint32_t *flags)
{
	for (; strays; strays &= strays - 1) {
		uint32_t number = row + __popcll(ends & ((strays & -strays) - 1));

		atomicOr(&flags[number / 32], 1u << number % 32);
	}
}

GF_KERNEL list_marks(const __grid_constant__ gf_kernel_args args, gf_segments in)
{
	gf_marked bits = in.bits[gf_thread_number()];
	uint64_t before = in.tile_counts[blockIdx.x] + gf_scan_block<gf_sum>(counts_of(bits));
	uint32_t mark = gf_low_count(before), row = gf_high_count(before);

	if (!gf_rows_fit(args, *args.tally))
		return;
	if (args.tally->stray_text)
		flag_rows(in.strays[gf_thread_number()], bits.ends, row, args.misquoted);
	for (; bits.marks; bits.marks &= bits.marks - 1, mark++) {
		unsigned at = gf_lowest_bit(bits.marks);

		args.marks[mark] = (uint32_t)gf_thread_number() * SEGMENT + at;
		if (bits.ends >> at & 1)
			args.last_marks[row++] = mark;
	}
}

static size_t segments_in(size_t size)
{
	return (size + SEGMENT - 1) / SEGMENT;
}

void gf_gpu_carve_segments(gf_gpu_worker *worker, gf_carver *memory)
{
	size_t tiles = gf_tiles_for(segments_in(worker->room.chunk));

	worker->segments = {memory->take<gf_marked>(tiles * GF_BLOCK), memory->take<uint64_t>(tiles),
	    memory->take<uint8_t>(tiles * GF_BLOCK), memory->take<uint64_t>(tiles),
	    memory->take<uint64_t>(tiles * GF_BLOCK)};
}

static int mark_text(gf_gpu_worker *worker, size_t threads)
{
	const gf_kernel_args *args = &worker->args;
	text chunk = {args->chunk.data, args->chunk.size, worker->task->plan->dialect, args->chunk.terminator};
	gf_queue queue = worker->queue;

	if (gf_is_rare(chunk.dialect))
		return gf_gpu_mark_rare_text(worker, threads);
	chunk.dialect.quotes = gf_quotes_hide_ends(chunk.dialect);
	if (chunk.dialect.quotes &&
	    (gf_clear(queue, args->misquoted, (args->row_room / 32 + 1) * sizeof *args->misquoted) ||
	        gf_launch(queue, map_quotes, threads, chunk, worker->segments) ||
	        gf_scan_tiles<quote_map>(queue, worker->segments.tile_maps, threads)))
		return -1;
	return gf_launch(queue, find_marks, threads, chunk, worker->segments, args->tally);
}

static int mark_records(gf_gpu_worker *worker, size_t threads)
{
	const gf_kernel_args *args = &worker->args;
	const gf_plan *plan = worker->task->plan;
	gf_sieve sieve = {args->chunk.data, args->chunk.size / plan->width, plan->width,
	    plan->columns[plan->key_count], args->cutoff.words};

	return gf_launch(worker->queue, mark_contenders, threads, sieve, worker->segments);
}

int gf_gpu_scan(gf_gpu_worker *worker)
{
	const gf_kernel_args *args = &worker->args;
	const gf_plan *plan = worker->task->plan;
	bool is_binary = plan->dialect.format == GF_BINARY;
	size_t threads = segments_in(args->chunk.size / (is_binary ? plan->width : 1));

	/* The parts come first in the results, and those without rows stay so. */
	if (gf_clear(
	        worker->queue, args->tally, sizeof(gf_tally) + args->layout.parts * sizeof(gf_printed_part)))
		return -1;
	if (!args->is_marked)
		return 0;
	if ((is_binary ? mark_records(worker, threads) : mark_text(worker, threads)) ||
	    gf_scan_tiles<gf_sum>(
	        worker->queue, worker->segments.tile_counts, threads, &args->tally->marks_and_rows))
		return -1;
	return gf_launch(worker->queue, list_marks, threads, *args, worker->segments);
}
