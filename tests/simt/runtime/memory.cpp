/*
 * Device, pinned and registered memory. An allocation is a mapping of its own:
 *
 *     guard page | slack | the caller's bytes, aligned to 256 | slack under 256 bytes | guard page
 */
#include "runtime.h"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

using namespace simt;

namespace
{

constexpr size_t alignment = 256;
constexpr size_t quarantine_length = 32;
/* Fresh pages are zero, which hides a missing memset; but filling all of a large buffer is slow. */
#ifdef __SANITIZE_ADDRESS__
constexpr size_t junk_prefix = 256 << 10;
#else
constexpr size_t junk_prefix = 8 << 10;
#endif

struct Allocation {
	Region region;
	Span mapping; /* empty for registered memory */
};

struct Heap {
	std::mutex lock;
	std::map<const char *, Allocation, std::greater<>> live; /* lower_bound finds the one at or before */
	std::deque<Span> quarantine;                             /* freed mappings, kept so that use faults */
	size_t device_bytes = 0;
};

Heap &heap()
{
	static Heap &once = *new Heap;

	return once;
}

size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

void unmap(Span span)
{
	if (span.start)
		munmap(span.start, span.size);
}

bool add_shadow(Region &region)
{
	if (detects_races)
		region.shadow = reinterpret_cast<Cell *>(map_zeroes(region.size * sizeof(Cell)).start);
	return !detects_races || region.shadow;
}

Span slack_before(const Allocation &allocation)
{
	char *start = allocation.mapping.start + getpagesize();

	return {start, size_t(allocation.region.start - start)};
}

Span slack_after(const Allocation &allocation)
{
	const Region &region = allocation.region;

	return {region.start + region.size, round_up(region.size, alignment) - region.size};
}

bool map_allocation(Allocation &allocation)
{
	Region &region = allocation.region;
	size_t page = getpagesize(), usable = round_up(region.size, page);

	allocation.mapping = map_zeroes(page + usable + page);
	if (!allocation.mapping.start || !add_shadow(region)) {
		unmap(allocation.mapping);
		return false;
	}
	char *end = allocation.mapping.start + page + usable;
	mprotect(allocation.mapping.start, page, PROT_NONE);
	mprotect(end, page, PROT_NONE);
	region.start = end - round_up(region.size, alignment);
	memset(region.start, junk, std::min(region.size, junk_prefix));
	for (Span slack : {slack_before(allocation), slack_after(allocation)}) {
		memset(slack.start, junk, slack.size);
		ASAN_POISON_MEMORY_REGION(slack.start, slack.size);
	}
	return true;
}

void retire_mapping(const Allocation &allocation)
{
	std::deque<Span> &quarantine = heap().quarantine;
	Span mapping = allocation.mapping;

	for (Span slack : {slack_before(allocation), slack_after(allocation)}) {
		ASAN_UNPOISON_MEMORY_REGION(slack.start, slack.size);
		if (size_t(std::count(slack.start, slack.start + slack.size, char(junk))) != slack.size)
			die("something wrote out of bounds of an allocation of %zu bytes",
			    allocation.region.size);
	}
	mmap(mapping.start, mapping.size, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
	    -1, 0);
	quarantine.push_back(mapping);
	if (quarantine.size() > quarantine_length) {
		unmap(quarantine.front());
		quarantine.pop_front();
	}
}

cudaError_t allocate(void **pointer, size_t size, Space space)
{
	if (cudaError_t error = begin_call(cudaErrorMemoryAllocation))
		return error;
	std::lock_guard hold(heap().lock);
	size_t room = space == Space::device ? settings().memory - heap().device_bytes : SIZE_MAX;
	Allocation allocation = {{{nullptr, size}, space, nullptr}, {}};

	if (size > std::min(room, SIZE_MAX / 2 / sizeof(Cell)) || (size && !map_allocation(allocation)))
		return fail(cudaErrorMemoryAllocation);
	if (size)
		heap().live[allocation.region.start] = allocation;
	if (space == Space::device)
		heap().device_bytes += size;
	usage().most_on_card = std::max<uint64_t>(usage().most_on_card, heap().device_bytes);
	usage().allocations++;
	usage().pinned += space == Space::pinned ? size : 0;
	usage().most_pinned = std::max<uint64_t>(usage().most_pinned, usage().pinned);
	*pointer = allocation.region.start;
	return cudaSuccess;
}

/* Waits for the device first, as CUDA does. Returns false if no such allocation starts at the pointer. */
bool release(void *pointer, Space space)
{
	finish_all_streams();
	std::lock_guard hold(heap().lock);
	auto found = heap().live.find(static_cast<char *>(pointer));

	if (found == heap().live.end() || found->second.region.space != space)
		return false;
	const Region &region = found->second.region;
	if (space == Space::device)
		heap().device_bytes -= region.size;
	usage().pinned -= space == Space::pinned ? region.size : 0;
	if (space != Space::registered)
		retire_mapping(found->second);
	unmap({reinterpret_cast<char *>(region.shadow), region.size * sizeof(Cell)});
	heap().live.erase(found);
	return true;
}

} // namespace

Span simt::map_zeroes(size_t size)
{
	void *start =
	    mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	return start == MAP_FAILED ? Span{} : Span{static_cast<char *>(start), size};
}

Region simt::region_at(const void *address)
{
	std::lock_guard hold(heap().lock);
	auto found = heap().live.lower_bound(static_cast<const char *>(address));

	return found != heap().live.end() && found->second.region.holds(address) ? found->second.region
	                                                                         : Region{};
}

void simt::check_kernel_pointer(const void *pointer)
{
	if (!pointer || region_at(pointer).size || region_at(static_cast<const char *>(pointer) - 1).size)
		return;
	die("a kernel was given %p, which is pageable host memory or freed", pointer);
}

void simt::report_leaks()
{
	std::lock_guard hold(heap().lock);

	for (const auto &entry : heap().live) {
		const Region &region = entry.second.region;

		if (region.space != Space::registered)
			die("leaked %zu bytes of %s memory", region.size,
			    region.space == Space::device ? "device" : "pinned");
	}
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total)
{
	if (cudaError_t error = begin_call())
		return error;
	std::lock_guard hold(heap().lock);
	*total = settings().memory;
	*available = *total - heap().device_bytes;
	return cudaSuccess;
}

cudaError_t cudaMalloc(void **pointer, size_t size)
{
	return allocate(pointer, size, Space::device);
}

cudaError_t cudaMallocHost(void **pointer, size_t size)
{
	return allocate(pointer, size, Space::pinned);
}

cudaError_t cudaHostAlloc(void **pointer, size_t size, unsigned)
{
	return allocate(pointer, size, Space::pinned);
}

/* A call that releases something does so even when it is made to fail: the caller could do no more. */
cudaError_t cudaFree(void *pointer)
{
	if (pointer && !release(pointer, Space::device))
		die("cudaFree of %p, which is not a live device allocation", pointer);
	return begin_call();
}

cudaError_t cudaFreeHost(void *pointer)
{
	if (pointer && !release(pointer, Space::pinned))
		die("cudaFreeHost of %p, which is not a live pinned allocation", pointer);
	return begin_call();
}

cudaError_t cudaHostUnregister(void *pointer)
{
	bool released = release(pointer, Space::registered);

	if (cudaError_t error = begin_call())
		return error;
	return released ? cudaSuccess : fail(cudaErrorHostMemoryNotRegistered);
}

cudaError_t cudaHostRegister(void *pointer, size_t size, unsigned)
{
	Region region = {{static_cast<char *>(pointer), size}, Space::registered, nullptr};

	if (cudaError_t error = begin_call(cudaErrorMemoryAllocation))
		return error;
	if (!pointer || !size)
		return fail(cudaErrorInvalidValue);
	std::lock_guard hold(heap().lock);
	auto before = heap().live.lower_bound(region.start + size - 1);
	if (before != heap().live.end() && before->first + before->second.region.size > region.start)
		return fail(cudaErrorHostMemoryAlreadyRegistered);
	if (!add_shadow(region))
		return fail(cudaErrorMemoryAllocation);
	heap().live[region.start] = {region, {}};
	return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned)
{
	Space space = region_at(on_host).space;

	if (cudaError_t error = begin_call())
		return error;
	if (space != Space::pinned && space != Space::registered)
		return fail(cudaErrorInvalidValue);
	*on_device = on_host;
	return cudaSuccess;
}
