/*
 * How the runtime's files see each other. Kernels, copies and algorithms all run on one device thread.
 * No state here is ever destroyed, since other threads may still be working when the process exits.
 */
#pragma once

#include <atomic>
#include <cuda_runtime.h>
#include <functional>
#include <vector>

namespace simt
{

#ifdef SIMT_RACE
constexpr bool detects_races = true;
#else
constexpr bool detects_races = false;
#endif

constexpr unsigned max_block_threads = 1024;
constexpr unsigned char junk = 0xa5; /* fills memory whose contents CUDA leaves undefined */

struct Span {
	char *start;
	size_t size;

	bool holds(const void *address, size_t length = 1) const
	{
		size_t offset = uintptr_t(address) - uintptr_t(start);

		return offset <= size && length <= size - offset;
	}
};

/* A closure that outlives the call that brought it. */
struct KeptClosure {
	void (*call)(const void *state);
	std::vector<max_align_t> state;

	explicit KeptClosure(Closure closure)
	    : call(closure.call), state(closure.size / sizeof(max_align_t) + 1)
	{
		memcpy(state.data(), closure.state, closure.size);
	}

	Closure get() const
	{
		return {call, state.data(), state.size() * sizeof(max_align_t)};
	}
};

/* process.cpp */

struct Card {
	int arch, processors;
	bool is_taken; /* by another program */
};

struct Settings {
	uint64_t seed, fail_call, hang_call, hang_milliseconds, flipped_byte, memory;
	bool fail_sticky, reports_leaks;
	Card cards[8];
	int card_count;
};
const Settings &settings();

/* Prints the message and the kernel's position, and exits with status 70. `code` is a return address. */
[[noreturn]] __attribute__((format(printf, 1, 2))) void die(const char *format, ...);
void blame(const void *code);
void catch_device_faults();
Span thread_local_storage(); /* the program's own, for the calling thread */

/* What the program has asked of the card, for SIMT_USAGE_FILE. */
struct Usage {
	std::atomic<uint64_t> waits, allocations, bytes_back, pinned, most_pinned, most_on_card, card;
	std::atomic<uint64_t> host_microseconds; /* of user time, in the threads that have ended */
};
Usage &usage();
uint64_t user_microseconds(); /* of this thread */

/* SplitMix64. */
struct Random {
	uint64_t state = settings().seed;

	unsigned below(unsigned limit)
	{
		uint64_t z = state += 0x9e3779b97f4a7c15;

		z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
		z = (z ^ z >> 27) * 0x94d049bb133111eb;
		return (z >> 32) * limit >> 32;
	}
};

/* device.cpp */

/* Counts a call, and returns the error that it must fail with, if any. */
cudaError_t begin_call(cudaError_t injected = cudaErrorLaunchFailure);
cudaError_t fail(cudaError_t error); /* keeps it for cudaGetLastError */
uint64_t calls_made();

/* memory.cpp */

enum class Space { pageable, device, pinned, registered };

struct Region : Span {
	Space space;
	struct Cell *shadow; /* a cell for each byte, when races are detected */
};

Region region_at(const void *address); /* empty and pageable where there is none */
Span map_zeroes(size_t size);          /* costs nothing until touched; a null start on failure */
void report_leaks();

/* stream.cpp */

void enqueue(cudaStream_t stream, std::function<void()> work);
void finish_all_streams();
bool on_device_thread();

/* fiber.cpp: device thread only, except on_fiber */

struct Fiber;
Fiber *current_fiber();
Fiber *device_fiber(); /* the device thread's own stack */
/* An idle fiber: a new one starts in `entry`, and a used one carries on from its last switch. */
Fiber *acquire_fiber(void (*entry)());
void release_fiber(Fiber *fiber);
void switch_to(Fiber *fiber);
bool on_fiber();
bool on_current_stack(const void *address);

/* grid.cpp: device thread only */

struct RunningKernel {
	const void *code; /* null between kernels */
	Span parameters, shared;
};
extern RunningKernel running;

/* race.cpp: device thread only. Without detects_races, nothing calls it. */

struct Stamp {
	uint32_t time;
	uint16_t thread;
	bool writes, atomic;
};

struct Cell {
	Stamp write;     /* the last plain write; time 0 until the byte has a value */
	Stamp others[2]; /* reads and atomics */
};

struct Access {
	bool reads, writes, atomic;
};

void race_begin_kernel();
void race_begin_block();
void race_barrier();
void race_sync_warp(unsigned warp, unsigned mask);
void race_access(const void *address, size_t size, Access access, const void *code);
void race_define(const void *address, size_t size);
void race_copy(void *to, const void *from, size_t size);
void race_require_defined(const void *items, size_t count, size_t item_size);

} // namespace simt
