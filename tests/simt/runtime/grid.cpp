/*
 * Runs a kernel, one block at a time. A thread keeps its fiber only while it waits for others; threads that
 * never wait run one after another on the same fiber, as a loop would.
 */
#include "runtime.h"

#include <numeric>

uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim;

namespace simt
{

RunningKernel running;

namespace
{

constexpr unsigned lanes = warpSize;

/* What the lanes of a collective must agree on. */
struct Site {
	WarpOp op;
	unsigned mask;
	int line;
};

struct Thread {
	Fiber *fiber; /* null unless it has started and not finished */
	Site site;
	unsigned source_lane;
	uint64_t value, result;
};

struct Block {
	void (*body)(const void *parameters);
	Thread threads[max_block_threads];
	uint16_t ready[max_block_threads]; /* a stack, so that one warp runs far ahead of the others */
	unsigned ready_count, finished;
	unsigned waiting_lanes[max_block_threads / lanes];
	unsigned at_barrier, votes, last_votes;
	int barrier_line;
} block;

unsigned random_below(unsigned limit)
{
	static Random random;

	return random.below(limit);
}

/* Visits each number below a count once, in a scattered order, without storing a permutation. */
struct Scatter {
	unsigned count, at, stride;

	explicit Scatter(unsigned limit) : count(limit), at(random_below(limit)), stride(random_below(limit))
	{
		while (std::gcd(stride, count) != 1)
			stride++;
	}

	unsigned next()
	{
		return at = (at + stride) % count;
	}
};

unsigned lanes_that_exist(unsigned warp)
{
	unsigned count = blockDim.x - warp * lanes;

	return count >= lanes ? ~0u : (1u << count) - 1;
}

template <class F> void for_each_lane(unsigned mask, F visit)
{
	for (; mask; mask &= mask - 1)
		visit(unsigned(__builtin_ctz(mask)));
}

void wake_lanes(unsigned warp, unsigned mask)
{
	unsigned flip = random_below(lanes), count = block.ready_count;

	for (unsigned i = 0; i < lanes; i++)
		if (mask >> (i ^ flip) & 1)
			block.ready[count++] = warp * lanes + (i ^ flip);
	block.ready_count = count;
}

void wake_block()
{
	Scatter warps((blockDim.x + lanes - 1) / lanes);

	for (unsigned i = 0; i < warps.count; i++) {
		unsigned warp = warps.next();

		wake_lanes(warp, lanes_that_exist(warp));
	}
}

[[noreturn]] void report_deadlock()
{
	for (unsigned warp = 0; warp * lanes < blockDim.x; warp++) {
		if (unsigned waiting = block.waiting_lanes[warp]) {
			threadIdx.x = warp * lanes + __builtin_ctz(waiting);
			const Site &site = block.threads[threadIdx.x].site;
			die("divergent warp: not every lane of mask %#x reaches line %d", site.mask, site.line);
		}
	}
	die("divergent barrier: only %u of %u threads reach line %d", block.at_barrier, blockDim.x,
	    block.barrier_line);
}

Thread &take_ready_thread()
{
	if (!block.ready_count)
		report_deadlock();
	threadIdx.x = block.ready[--block.ready_count];
	return block.threads[threadIdx.x];
}

/* Every fiber's main function. Whoever switches to an idle fiber has chosen a fresh thread for it. */
void run_threads()
{
	for (;;) {
		block.body(running.parameters.start);
		block.threads[threadIdx.x].fiber = nullptr;
		Fiber *next = ++block.finished == blockDim.x ? device_fiber() : take_ready_thread().fiber;
		if (next) {
			release_fiber(current_fiber());
			switch_to(next);
		}
	}
}

void run_next_thread()
{
	Fiber *fiber = take_ready_thread().fiber;

	switch_to(fiber ? fiber : acquire_fiber(run_threads));
}

/* Returns once the calling thread has been made ready and its turn has come. */
void suspend()
{
	block.threads[threadIdx.x].fiber = current_fiber();
	run_next_thread();
}

void let_others_run()
{
	unsigned last = block.ready_count++, place = random_below(block.ready_count);

	block.ready[last] = block.ready[place];
	block.ready[place] = threadIdx.x;
	suspend();
}

bool all_at_site(const Thread *warp, const Site &site)
{
	bool same = true;

	for_each_lane(site.mask, [&](unsigned lane) {
		const Site &other = warp[lane].site;

		same &= other.op == site.op && other.mask == site.mask && other.line == site.line;
	});
	return same;
}

unsigned lanes_holding(const Thread *warp, unsigned mask, uint64_t value)
{
	unsigned result = 0;

	for_each_lane(mask, [&](unsigned lane) { result |= unsigned(warp[lane].value == value) << lane; });
	return result;
}

void exchange(Thread *warp, const Site &site)
{
	constexpr uint64_t undefined = junk * 0x0101010101010101u;
	unsigned ballot = site.op == WarpOp::ballot ? lanes_holding(warp, site.mask, 1) : 0;

	for_each_lane(site.mask, [&](unsigned lane) {
		Thread &thread = warp[lane];

		if (site.op == WarpOp::shuffle)
			thread.result =
			    site.mask >> thread.source_lane & 1 ? warp[thread.source_lane].value : undefined;
		else if (site.op == WarpOp::match)
			thread.result = lanes_holding(warp, site.mask, thread.value);
		else
			thread.result = ballot;
	});
}

void run_block(unsigned index)
{
	blockIdx.x = index;
	block.finished = 0;
	memset(running.shared.start, junk, running.shared.size);
	if constexpr (detects_races)
		race_begin_block();
	wake_block();
	run_next_thread();
}

void run_grid(const cudaLaunchConfig_t &config, const void *kernel, Closure thread)
{
	static const Span shared = thread_local_storage();
	Scatter blocks(config.gridDim.x);

	gridDim = config.gridDim;
	blockDim = config.blockDim;
	block.body = thread.call;
	running = {kernel, {static_cast<char *>(const_cast<void *>(thread.state)), thread.size}, shared};
	if constexpr (detects_races)
		race_begin_kernel();
	for (unsigned i = 0; i < blocks.count; i++)
		run_block(blocks.next());
	running.code = nullptr;
}

} // namespace

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, Closure thread)
{
	dim3 grid = config.gridDim, threads = config.blockDim;

	if (cudaError_t error = begin_call())
		return error;
	if (grid.y != 1 || grid.z != 1 || threads.y != 1 || threads.z != 1)
		die("only launches in one dimension are simulated");
	if (config.dynamicSmemBytes || config.numAttrs)
		die("dynamic shared memory and launch attributes are not simulated");
	if (!grid.x || grid.x > INT32_MAX || !threads.x || threads.x > max_block_threads)
		return fail(cudaErrorInvalidConfiguration);
	enqueue(config.stream,
	    [config, kernel, kept = KeptClosure(thread)] { run_grid(config, kernel, kept.get()); });
	return cudaSuccess;
}

unsigned block_barrier(bool vote, int line)
{
	if (block.at_barrier && block.barrier_line != line)
		die("divergent barrier: threads wait at lines %d and %d", block.barrier_line, line);
	block.barrier_line = line;
	block.votes += vote;
	if (++block.at_barrier == blockDim.x) {
		block.last_votes = block.votes;
		block.at_barrier = block.votes = 0;
		if constexpr (detects_races)
			race_barrier();
		wake_block();
	}
	suspend();
	return block.last_votes;
}

uint64_t warp_collective(WarpOp op, unsigned mask, uint64_t value, unsigned source_lane, int line)
{
	unsigned warp = threadIdx.x / lanes, lane = threadIdx.x % lanes;
	unsigned &waiting = block.waiting_lanes[warp];
	Thread *threads = &block.threads[warp * lanes], &self = threads[lane];

	mask &= lanes_that_exist(warp);
	if (!(mask >> lane & 1))
		die("line %d: the calling lane is not in its own mask %#x", line, mask);
	self.site = {op, mask, line};
	self.value = value;
	self.source_lane = source_lane;
	waiting |= 1u << lane;
	if ((waiting & mask) == mask && all_at_site(threads, self.site)) {
		waiting &= ~mask;
		exchange(threads, self.site);
		if constexpr (detects_races)
			if (op == WarpOp::sync)
				race_sync_warp(warp, mask);
		wake_lanes(warp, mask);
	}
	suspend();
	return self.result;
}

void before_atomic(const void *address, size_t size, bool needs_old_value)
{
	if (uintptr_t(address) % size)
		die("misaligned atomic of %zu bytes", size);
	if (settings().seed && random_below(4) == 0)
		let_others_run();
	if constexpr (detects_races)
		race_access(address, size, {needs_old_value, true, true}, __builtin_return_address(0));
}

} // namespace simt
