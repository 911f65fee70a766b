/* The runtime's half of CUB: temporary storage, checked ranges and the sort. */
#include "runtime.h"

#include <algorithm>

namespace simt
{
namespace
{

struct Ranked {
	uint64_t digits;
	size_t index;
};

void check_range(const void *items, size_t size)
{
	if (size && !region_at(items).holds(items, size))
		die("CUB was given %zu bytes that are out of bounds, freed or pageable", size);
}

/* The key's chosen bits, as a number that sorts in ascending order. */
uint64_t digits_of(const SortJob &job, size_t index)
{
	size_t size = job.keys.item_size;
	int width = job.end_bit - job.begin_bit;
	uint64_t key = 0;

	memcpy(&key, static_cast<const char *>(job.keys.in) + index * size, size);
	if (job.is_signed)
		key ^= uint64_t(1) << (8 * size - 1);
	if (job.descending)
		key = ~key;
	return width ? key << (64 - job.end_bit) >> (64 - width) : 0;
}

void permute(const SortColumn &column, const std::vector<Ranked> &order, bool spoils_input)
{
	size_t size = column.item_size, total = order.size() * size;
	Span in = {static_cast<char *>(const_cast<void *>(column.in)), total};
	Span out = {static_cast<char *>(column.out), total};

	if (!total)
		return;
	if (in.holds(out.start) || out.holds(in.start))
		die("a sort's input and output overlap");
	will_write(out.start, order.size(), size);
	for (size_t i = 0; i < order.size(); i++)
		memcpy(out.start + i * size, in.start + order[i].index * size, size);
	if (spoils_input)
		memset(in.start, junk, total);
}

void sort(const SortJob &job)
{
	std::vector<Ranked> order(job.count);

	will_read(job.keys.in, job.count, job.keys.item_size);
	will_read(job.values.in, job.count, job.values.item_size);
	for (size_t i = 0; i < job.count; i++)
		order[i] = {digits_of(job, i), i};
	std::stable_sort(order.begin(), order.end(), [](Ranked a, Ranked b) { return a.digits < b.digits; });
	permute(job.keys, order, job.spoils_input);
	permute(job.values, order, job.spoils_input);
}

} // namespace

void will_read(const void *items, size_t count, size_t item_size)
{
	check_range(items, count * item_size);
	if constexpr (detects_races)
		race_require_defined(items, count, item_size);
}

void will_write(void *items, size_t count, size_t item_size)
{
	check_range(items, count * item_size);
	if constexpr (detects_races)
		race_define(items, count * item_size);
}

cudaError_t run_algorithm(Scratch scratch, size_t needed, cudaStream_t stream, Closure work)
{
	if (cudaError_t error = begin_call())
		return error;
	if (!scratch.storage) {
		scratch.size = needed;
		return cudaSuccess;
	}
	if (scratch.size < needed)
		return cudaErrorInvalidValue;
	enqueue(stream, [storage = scratch.storage, needed, kept = KeptClosure(work)] {
		check_range(storage, needed);
		memset(storage, junk, needed);
		kept.call(kept.state.data());
	});
	return cudaSuccess;
}

cudaError_t radix_sort(Scratch scratch, const SortJob &job, cudaStream_t stream)
{
	/* Like CUB, ask for a third copy of the data when the input has to survive. */
	size_t copy = job.spoils_input ? 0 : job.count * (job.keys.item_size + job.values.item_size);
	auto work = [job] { sort(job); };

	if (job.begin_bit < 0 || job.begin_bit > job.end_bit || job.end_bit > int(8 * job.keys.item_size))
		die("a sort's bits %d to %d are not a range within its key", job.begin_bit, job.end_bit);
	return run_algorithm(scratch, 1023 + job.count / 8 + copy, stream, closure_of(work));
}

} // namespace simt
