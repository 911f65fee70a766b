/* Copies and fills. Where CUDA may or may not wait for one, these do not. */
#include "runtime.h"

#include <string>

using namespace simt;

namespace
{

Space space_of(const void *address, size_t size)
{
	Region region = region_at(address);

	if (region.size && !region.holds(address, size))
		die("a copy or fill of %zu bytes goes out of bounds of an allocation of %zu", size,
		    region.size);
	return region.space;
}

cudaMemcpyKind direction(Space to, Space from)
{
	if (from == Space::device)
		return to == Space::device ? cudaMemcpyDeviceToDevice : cudaMemcpyDeviceToHost;
	return to == Space::device ? cudaMemcpyHostToDevice : cudaMemcpyHostToHost;
}

void copy_now(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	if constexpr (detects_races)
		race_copy(to, from, size);
}

} // namespace

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind, cudaStream_t stream)
{
	if (cudaError_t error = begin_call(); error || !size)
		return error;
	Space source = space_of(from, size);
	cudaMemcpyKind actual = direction(space_of(to, size), source);

	if (kind != cudaMemcpyDefault && kind != actual)
		die("a copy's direction does not match its pointers");
	if (actual == cudaMemcpyHostToHost)
		die("copies from host to host are not simulated");
	if (uintptr_t(to) - uintptr_t(from) < size || uintptr_t(from) - uintptr_t(to) < size)
		die("a copy's source and destination overlap");
	usage().bytes_back += actual == cudaMemcpyDeviceToHost ? size : 0;
	if (source == Space::pageable) /* CUDA stages pageable memory before it returns */
		enqueue(stream, [to, staged = std::string(static_cast<const char *>(from), size)] {
			copy_now(to, staged.data(), staged.size());
		});
	else
		enqueue(stream, [=] { copy_now(to, from, size); });
	if (settings().flipped_byte < size && space_of(to, size) == Space::pageable)
		enqueue(stream, [=] { static_cast<char *>(to)[settings().flipped_byte] ^= 1; });
	return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
	if (cudaError_t error = begin_call(); error || !size)
		return error;
	if (space_of(to, size) == Space::pageable)
		die("cudaMemsetAsync of pageable host memory");
	enqueue(stream, [=] {
		memset(to, value, size);
		if constexpr (detects_races)
			race_define(to, size);
	});
	return cudaSuccess;
}
