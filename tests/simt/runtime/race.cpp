/*
 * The race detector. Each byte remembers who touched it and when, on a clock that ticks at every kernel, block,
 * barrier and __syncwarp. Two accesses race if one writes, they are not both atomic, and none of those ticks
 * orders them. That does not depend on the order in which the threads happened to run.
 */
#include "runtime.h"

extern "C" char __executable_start[], __data_start[];

namespace simt
{
namespace
{

constexpr uint32_t before_any_kernel = 1;
constexpr Stamp defined_by_host = {before_any_kernel, 0, true, false};

uint32_t now = before_any_kernel, kernel_start, block_start, last_barrier;
uint32_t last_sync_with[max_block_threads][warpSize];
Region shared;

/* Spares most accesses the heap's lock. Nothing that a kernel uses can be freed while it runs. */
constexpr unsigned cache_size = 16;
Region cache[cache_size];
unsigned cached;

bool happened_before(Stamp earlier)
{
	unsigned self = threadIdx.x;

	if (earlier.time < block_start)
		return earlier.time < kernel_start;
	if (earlier.time < last_barrier || earlier.thread == self)
		return true;
	return earlier.thread / warpSize == self / warpSize &&
	    earlier.time < last_sync_with[self][earlier.thread % warpSize];
}

template <class T> bool is_part_of(const T &variable, const void *address)
{
	return Span{(char *)&variable, sizeof variable}.holds(address);
}

/* Parameters, built-in variables, and the program's constants. */
bool is_constant(const void *address)
{
	return is_part_of(threadIdx, address) || is_part_of(blockIdx, address) ||
	    is_part_of(blockDim, address) || is_part_of(gridDim, address) ||
	    running.parameters.holds(address) ||
	    Span{__executable_start, uintptr_t(__data_start) - uintptr_t(__executable_start)}.holds(address);
}

const Region &region_for(const void *address)
{
	if (shared.holds(address))
		return shared;
	for (unsigned i = 0; i < cached && i < cache_size; i++)
		if (cache[i].holds(address))
			return cache[i];
	return cache[cached++ % cache_size] = region_at(address);
}

Cell *cells_at(const Region &region, const void *address)
{
	return region.shadow + (static_cast<const char *>(address) - region.start);
}

const char *name_of(const Region &region)
{
	return &region == &shared ? "shared" : region.space == Space::device ? "device" : "pinned";
}

/* One defined byte is enough, because copies of structs take their padding along. */
bool any_defined(const Cell *cells, size_t size, uint32_t since)
{
	for (size_t i = 0; i < size; i++)
		if (cells[i].write.time >= since)
			return true;
	return false;
}

bool races(Stamp earlier, Stamp access)
{
	return (earlier.writes || access.writes) && !(earlier.atomic && access.atomic) &&
	    !happened_before(earlier);
}

/* Returns the earlier access that this one races with, or records it and returns null. */
const Stamp *record(Cell &cell, Stamp access, uint32_t since)
{
	for (const Stamp *earlier : {&cell.write, &cell.others[0], &cell.others[1]})
		if (earlier->time >= since && races(*earlier, access))
			return earlier;
	if (access.writes && !access.atomic) {
		cell.write = access;
		return nullptr;
	}
	if (access.writes && cell.write.time < since)
		cell.write = {since, 0, true, false};
	/* Keep an access by somebody else, so that this thread's next write still has one to race with. */
	bool keep_first = cell.others[0].time >= since && !happened_before(cell.others[0]);
	cell.others[keep_first] = access;
	return nullptr;
}

void check(const Region &region, const void *address, size_t size, Access access, const void *code)
{
	uint32_t since = &region == &shared ? block_start : before_any_kernel;
	Stamp stamp = {now, uint16_t(threadIdx.x), access.writes, access.atomic};
	Cell *cells = cells_at(region, address);

	if (access.reads && region.space == Space::device && !any_defined(cells, size, since)) {
		blame(code);
		die("read of uninitialised %s memory, or a race with the thread that writes it",
		    name_of(region));
	}
	for (size_t i = 0; i < size; i++) {
		if (const Stamp *other = record(cells[i], stamp, since)) {
			blame(code);
			die("race in %s memory: this %s and a %s by thread %u of %s block", name_of(region),
			    access.writes ? "write" : "read", other->writes ? "write" : "read", other->thread,
			    other->time < block_start ? "another" : "the same");
		}
	}
}

} // namespace

void race_begin_kernel()
{
	if (!shared.shadow) {
		Span cells = map_zeroes(running.shared.size * sizeof(Cell));

		if (!cells.start)
			die("no memory to watch shared memory");
		shared = {running.shared, Space::device, reinterpret_cast<Cell *>(cells.start)};
	}
	cached = 0;
	kernel_start = ++now;
}

void race_begin_block()
{
	block_start = ++now;
	race_barrier();
}

void race_barrier()
{
	last_barrier = ++now;
}

void race_sync_warp(unsigned warp, unsigned mask)
{
	now++;
	for (unsigned a = mask; a; a &= a - 1)
		for (unsigned b = mask; b; b &= b - 1)
			last_sync_with[warp * warpSize + __builtin_ctz(a)][__builtin_ctz(b)] = now;
}

void race_access(const void *address, size_t size, Access access, const void *code)
{
	if (!size || on_current_stack(address) || (!access.writes && is_constant(address)))
		return;
	const Region &region = region_for(address);
	if (!region.holds(address, size)) {
		blame(code);
		die("a kernel touched %zu bytes at %p: out of bounds, freed, or pageable host memory", size,
		    address);
	}
	check(region, address, size, access, code);
}

void race_define(const void *address, size_t size)
{
	race_copy(const_cast<void *>(address), nullptr, size);
}

void race_copy(void *to, const void *from, size_t size)
{
	Region target = region_at(to), source = region_at(from);

	if (target.space != Space::device)
		return;
	Cell *cells = cells_at(target, to);
	const Cell *originals = source.space == Space::device ? cells_at(source, from) : nullptr;
	for (size_t i = 0; i < size; i++)
		cells[i].write = !originals || originals[i].write.time ? defined_by_host : Stamp{};
}

void race_require_defined(const void *items, size_t count, size_t item_size)
{
	Region region = region_at(items);

	for (size_t i = 0; region.space == Space::device && i < count; i++)
		if (!any_defined(cells_at(region, items) + i * item_size, item_size, before_any_kernel))
			die("CUB read uninitialised device memory: item %zu of %zu", i, count);
}

} // namespace simt
