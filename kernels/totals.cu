/*
 * Adds a chunk to the table of keys and totals on the card. Chunks take turns, in order. Within one, only the
 * first row with each key searches the table, and new keys get their places from a scan, so in order of first
 * appearance. Nothing changes until the whole chunk is known to be fit for it.
 */
#include "kept.cuh"
#include "keys.cuh"
#include "split.cuh"
#include "votes.cuh"

constexpr size_t SMALLEST_TABLE = GF_SHRUNK(1 << 20, 4 << 10),
                 LARGEST_TABLE = GF_SHRUNK((size_t)16 << 30, 128 << 10);
constexpr size_t SMALLEST_ENTRY = 24, BYTES_PER_INPUT_BYTE = 16;

GF_DEVICE uint64_t word_of(const gf_kernel_args &args, gf_kept_total total, uint32_t number)
{
	size_t place = gf_use_place(total.value_column, total.kind == GF_KEPT_SUM ? GF_AS_ADDEND : GF_AS_ORDER);
	uint64_t word = args.draft.words[place * args.draft.word_stride + number];

	return total.kind == GF_KEPT_MIN ? 0 - word : word;
}

GF_DEVICE const gf_span *fields_of(const gf_kernel_args &args, uint32_t number)
{
	return args.draft.fields + (size_t)number * gf_column_count(args.task.plan);
}

GF_DEVICE gf_span field_of(const gf_kernel_args &args, gf_kept_total total, uint32_t number)
{
	return fields_of(args, number)[gf_first_value(args.task.plan) + total.value_column];
}

/* A row and an addend must be short, and an extreme must be short and settled by one word. */
GF_DEVICE bool is_fit(const gf_kernel_args &args, uint32_t number)
{
	bool fit = gf_size_as_read(&args.chunk, args.draft.rows[number]) <= GF_LONGEST_WALK ||
	    (args.task.totalling.kept_row != GF_KEEPS_ROW && !args.task.printing.method);

	for (uint32_t i = 0; i < args.task.totalling.count; i++) {
		gf_kept_total total = args.task.totalling.totals[i];

		if (total.kind == GF_KEPT_SUM)
			fit &= word_of(args, total, number) != GF_ADDEND_LARGE;
		else if (total.kind != GF_KEPT_COUNT)
			fit &= !(word_of(args, total, number) & 1) &&
			    field_of(args, total, number).size <= sizeof gf_kept_extreme::bytes;
	}
	return fit;
}

GF_DEVICE void sink_varint(gf_sink *sink, uint64_t number)
{
	for (; number >= 128; number >>= 7)
		gf_sink_byte(sink, (uint8_t)(number | 128));
	gf_sink_byte(sink, (uint8_t)number);
}

GF_DEVICE void sink_sized(gf_sink *sink, const uint8_t *bytes, uint32_t size)
{
	sink_varint(sink, size);
	gf_sink_bytes(sink, bytes, size);
}

GF_DEVICE void sink_spelling(gf_sink *sink, const gf_kernel_args &args, uint32_t number)
{
	const gf_span *fields = fields_of(args, number);

	gf_sink_byte(sink, (uint8_t)gf_line_end_of(&args.chunk, args.draft.rows[number]));
	for (uint32_t i = 0; i < args.task.plan->key_count; i++)
		sink_sized(sink, args.chunk.data + fields[i].start, fields[i].size);
}

/* gf_put_row. */
GF_DEVICE void sink_stored_row(gf_sink *sink, const gf_kernel_args &args, uint32_t number)
{
	const gf_plan *plan = args.task.plan;
	const gf_span *fields = fields_of(args, number);
	gf_span key = args.draft.keys[number], row = args.draft.rows[number],
	        last = fields[plan->by_index[plan->key_count - 1]];
	gf_span middle = gf_span_between(fields[plan->by_index[0]].start, last.start + last.size);
	uint64_t line_end = gf_line_end_of(&args.chunk, row);

	row = args.task.totalling.kept_row == GF_KEEPS_FIELD ? middle : row;
	middle = args.task.totalling.has_adjacent_keys ? middle : gf_span{row.start, 0};
	bool shares_key = middle.size == key.size &&
	    gf_same_bytes(gf_bytes_of(args, key), args.chunk.data + middle.start, key.size);
	uint32_t head = middle.start - row.start, left_out = shares_key ? key.size : 0;

	sink_varint(sink,
	    (uint64_t)(row.size - left_out) << GF_ROW_SIZE_SHIFT | (shares_key ? GF_ROW_SHARES_KEY : 0) |
	        line_end);
	sink_varint(sink, head);
	if (!shares_key)
		sink_varint(sink, middle.size);
	gf_sink_bytes(sink, args.chunk.data + row.start, head);
	gf_sink_bytes(sink, args.chunk.data + middle.start + left_out, row.size - head - left_out);
}

/* Writes a row's key and what is kept of it, unless `out` is null. Returns the header of its entry. */
GF_DEVICE gf_kept_key put_key(const gf_kernel_args &args, uint32_t number, uint8_t *out)
{
	gf_span key = args.draft.keys[number];
	gf_sink sink = {out, 0, 0};

	sink_sized(&sink, gf_bytes_of(args, key), key.size);
	uint64_t key_end = sink.size;

	if (args.task.totalling.kept_row == GF_KEEPS_SPELLING)
		sink_spelling(&sink, args, number);
	else if (args.task.totalling.kept_row != GF_KEEPS_KEY)
		sink_stored_row(&sink, args, number);
	return {
	    (uint32_t)(gf_whole_words(sizeof(gf_kept_key) + args.task.totalling.state_size + sink.size) / 8),
	    (uint32_t)(sink.size - key_end)};
}

/* The place of the row's entry, or 0. */
GF_DEVICE uint32_t find_key(const gf_kernel_args &args, const gf_kept_table &table, uint32_t number)
{
	gf_span key = args.draft.keys[number];

	for (uint32_t slot = (uint32_t)(args.draft.values[number] >> 32);; slot++) {
		uint32_t place = table.slots[slot & table.slot_mask];
		uint64_t size = 0;

		if (!place)
			return 0;
		const uint8_t *bytes =
		    gf_get_varint(gf_state_at<uint8_t>(table, place, args.task.totalling.state_size), &size);

		if (size == key.size && gf_same_bytes(bytes, gf_bytes_of(args, key), key.size))
			return place;
	}
}

GF_DEVICE bool is_first(const gf_kernel_args &args, uint32_t number)
{
	return gf_is_kept(args, number) && args.draft.firsts[number] == number;
}

/* What a row adds to the table: words and keys. */
GF_DEVICE uint64_t growth(const gf_kernel_args &args, const uint32_t *places, uint32_t number)
{
	return is_first(args, number) && !places[number]
	    ? gf_two_counts(put_key(args, number, nullptr).words, 1)
	    : 0;
}

GF_KERNEL find_keys(
    const __grid_constant__ gf_kernel_args args, gf_kept_table table, uint32_t *places, uint64_t *tiles)
{
	uint32_t number = (uint32_t)gf_thread_number();

	if (gf_is_kept(args, number) && !is_fit(args, number))
		atomicOr(&args.tally->is_unfit, 1u);
	if (is_first(args, number))
		places[number] = find_key(args, table, number);
	gf_total_tile<gf_sum>(growth(args, places, number), tiles);
}

GF_KERNEL admit_chunk(const __grid_constant__ gf_kernel_args args, gf_kept_table table)
{
	gf_tally *tally = args.tally;

	if (gf_thread_number() != 0)
		return;
	gf_kept_table::census before = *table.used;
	uint64_t rows = before.rows + gf_low_count(tally->stages[0].kept_and_bad);
	uint64_t words = (uint64_t)before.words + gf_low_count(tally->new_words_and_keys);
	uint64_t keys = (uint64_t)before.keys + gf_high_count(tally->new_words_and_keys);

	bool has_repeats = rows - before.rows > keys - before.keys;

	tally->before = before;
	tally->is_totalled = !before.is_closed && gf_may_finish(args, *tally) && !tally->is_unfit &&
	    !(has_repeats && args.task.totalling.refuses_repeats) && rows < GF_MOST_KEPT_ROWS &&
	    words < table.word_room && keys <= table.key_room;
	for (size_t i = 0; tally->is_totalled && i < GF_KEY_OVERREAD / 8; i++)
		table.entries[1 + words + i] = 0;
	before.is_closed = true;
	*table.used =
	    tally->is_totalled ? gf_kept_table::census{rows, (uint32_t)words, (uint32_t)keys, false} : before;
}

GF_KERNEL add_keys(
    const __grid_constant__ gf_kernel_args args, gf_kept_table table, uint32_t *places, const uint64_t *tiles)
{
	uint32_t number = (uint32_t)gf_thread_number();
	uint64_t added = growth(args, places, number),
	         before = tiles[blockIdx.x] + gf_scan_block<gf_sum>(added);

	uint32_t slot = added ? (uint32_t)(args.draft.values[number] >> 32) : 0;

	/* Hashes have done their work, and a row with a new key is printed as a hit. */
	if (args.task.printing.method && gf_is_kept(args, number))
		args.draft.values[number] = added;
	if (!added || !args.tally->is_totalled)
		return;
	uint32_t place = 1 + args.tally->before.words + gf_low_count(before);

	for (uint32_t i = 1; i < gf_low_count(added); i++)
		table.entries[place + i] = 0;
	*gf_entry_at(table, place) =
	    put_key(args, number, gf_state_at<uint8_t>(table, place, args.task.totalling.state_size));
	table.places[args.tally->before.keys + gf_high_count(before)] = places[number] = place;
	while (atomicCAS(&table.slots[slot & table.slot_mask], 0u, place))
		slot++;
}

/* The place of a row's entry, or 0 if it is not to be added. */
GF_DEVICE uint32_t place_for(const gf_kernel_args &args, const uint32_t *places, uint32_t number)
{
	return args.tally->is_totalled && gf_is_kept(args, number) ? places[args.draft.firsts[number]] : 0;
}

/* If all of a warp's rows have one key, as they do without -k, one lane adds for all. All lanes call it. */
GF_DEVICE void add_word(void *total, uint64_t amount, bool together)
{
	if (together)
		amount = gf_scan_warp<gf_sum>(amount);
	if (amount && (!together || threadIdx.x % GF_WARP == GF_WARP - 1))
		atomicAdd((unsigned long long *)total, (unsigned long long)amount);
}

GF_DEVICE void raise_word(uint64_t *word, uint64_t other)
{
	if (*(volatile uint64_t *)word < other)
		atomicMax(gf_atomic(word), (unsigned long long)other);
}

GF_DEVICE void add_addend(gf_kept_sum *sum, uint64_t word, bool together)
{
	bool is_null = word == GF_ADDEND_NULL;
	uint32_t scale = is_null ? 0 : (uint32_t)word & ((1u << GF_SCALE_BITS) - 1);
	int64_t digits = (int64_t)word >> GF_SCALE_BITS, unit = 1;

	for (uint32_t i = 0; i < scale; i++)
		unit *= 10;
	int64_t whole = digits / unit, fraction = digits % unit * ((int64_t)GF_KEPT_BASE * GF_KEPT_BASE / unit);

	add_word(&sum->limbs[0], (uint64_t)(fraction % GF_KEPT_BASE), together);
	add_word(&sum->limbs[1], (uint64_t)(fraction / GF_KEPT_BASE), together);
	add_word(&sum->limbs[2], (uint64_t)(whole % GF_KEPT_BASE), together);
	add_word(&sum->limbs[3], (uint64_t)(whole / GF_KEPT_BASE), together);
	add_word(&sum->count, !is_null, together);
	raise_word(&sum->scale, scale);
}

GF_KERNEL add_rows(const __grid_constant__ gf_kernel_args args, gf_kept_table table, const uint32_t *places)
{
	uint32_t number = (uint32_t)gf_thread_number(), place = place_for(args, places, number);
	bool together = __all_sync(GF_ALL_LANES, place == __shfl_sync(GF_ALL_LANES, place, 0));

	for (uint32_t i = 0; place && i < args.task.totalling.count; i++) {
		gf_kept_total total = args.task.totalling.totals[i];

		if (total.kind == GF_KEPT_COUNT)
			add_word(gf_state_at<uint64_t>(table, place, total.offset), 1, together);
		else if (total.kind == GF_KEPT_SUM)
			add_addend(gf_state_at<gf_kept_sum>(table, place, total.offset),
			    word_of(args, total, number), together);
		else
			raise_word(&gf_state_at<gf_kept_extreme>(table, place, total.offset)->best,
			    word_of(args, total, number));
	}
}

/* Of the rows that have a new best word, the first claims the extreme; and in a second run it leaves its field.
 */
GF_KERNEL settle_extremes(
    const __grid_constant__ gf_kernel_args args, gf_kept_table table, const uint32_t *places, bool is_claimed)
{
	uint32_t number = (uint32_t)gf_thread_number(), place = place_for(args, places, number);
	/* Later chunks have higher claims, so none has to be withdrawn. */
	uint64_t claim = (args.tally->before.rows + 1) << 32 | ~number;

	for (uint32_t i = 0; place && i < args.task.totalling.count; i++) {
		gf_kept_total total = args.task.totalling.totals[i];
		gf_kept_extreme *extreme = gf_state_at<gf_kept_extreme>(table, place, total.offset);

		if (total.kind < GF_KEPT_MIN || word_of(args, total, number) != extreme->best)
			continue;
		if (!is_claimed && extreme->best != extreme->held)
			raise_word(&extreme->claim, claim);
		if (!is_claimed || extreme->claim != claim)
			continue;
		gf_span field = field_of(args, total, number);
		gf_sink sink = {extreme->bytes, 0, 0};

		gf_sink_bytes(&sink, args.chunk.data + field.start, field.size);
		extreme->size = (uint8_t)field.size;
		extreme->held = extreme->best;
	}
}

static bool has_extremes(const gf_totalling *totalling)
{
	bool found = false;

	for (uint32_t i = 0; i < totalling->count; i++)
		found |= totalling->totals[i].kind >= GF_KEPT_MIN;
	return found;
}

int gf_gpu_total(gf_gpu_worker *worker)
{
	const gf_kernel_args &args = worker->args;
	const gf_gpu_session *shared = worker->shared;
	gf_kept_table table = shared->kept;
	gf_queue queue = worker->queue;
	uint32_t *places = worker->row_scratch;
	size_t rows = args.row_room;

	if (gf_cuda_check(cudaStreamWaitEvent(queue.stream, shared->totalled), queue.err) ||
	    gf_launch(queue, find_keys, rows, args, table, places, worker->row_tiles) ||
	    gf_scan_tiles<gf_sum>(queue, worker->row_tiles, rows, &args.tally->new_words_and_keys) ||
	    gf_launch(queue, admit_chunk, 1, args, table) ||
	    gf_launch(queue, add_keys, rows, args, table, places, worker->row_tiles) ||
	    (args.task.totalling.count && gf_launch(queue, add_rows, rows, args, table, places)))
		return -1;
	if (has_extremes(&args.task.totalling) &&
	    (gf_launch(queue, settle_extremes, rows, args, table, places, false) ||
	        gf_launch(queue, settle_extremes, rows, args, table, places, true)))
		return -1;
	bool keeps_floors = args.task.totalling.keeps_floors;

	if ((keeps_floors && gf_gpu_find_floors(worker)) ||
	    gf_cuda_check(cudaEventRecord(shared->totalled, queue.stream), queue.err))
		return -1;
	return keeps_floors ? gf_gpu_thin_out(worker, worker->floors) : 0;
}

/* It never grows: when it is full, the host takes over. Ranking needs about twice as much again. */
int gf_gpu_open_kept_table(gf_queue queue, gf_gpu_session *shared)
{
	const gf_task *task = shared->session.task;
	gf_kept_table *table = &shared->kept;
	size_t size = gf_least(gf_least(task->totalling.memory, shared->gpu->memory / 8), LARGEST_TABLE),
	       slots = 2, cleared = 0;

	if (task->input_size)
		size = gf_least(size, gf_most(task->input_size * BYTES_PER_INPUT_BYTE, SMALLEST_TABLE));
	table->word_room = (uint32_t)(size / sizeof *table->entries);
	table->key_room = (uint32_t)(size / (SMALLEST_ENTRY + task->totalling.state_size));
	while (slots < 2 * (size_t)table->key_room)
		slots *= 2;
	table->slot_mask = (uint32_t)(slots - 1);
	auto carve = [&](gf_carver *memory) {
		table->used = memory->take<gf_kept_table::census>(1);
		table->slots = memory->take<uint32_t>(slots);
		cleared = memory->used;
		table->places = memory->take<uint32_t>(table->key_room);
		table->entries = memory->take<uint64_t>(table->word_room + GF_KEY_OVERREAD / 8);
	};

	if (gf_carve(queue, &shared->kept_memory, carve) ||
	    gf_clear(queue, shared->kept_memory.data, cleared) ||
	    gf_cuda_check(cudaEventCreateWithFlags(&shared->totalled, cudaEventDisableTiming), queue.err))
		return -1;
	shared->session.hand_over = gf_gpu_hand_over;
	return 0;
}
