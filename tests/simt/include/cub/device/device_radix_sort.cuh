/* cub::DeviceRadixSort, for integer keys. */
#pragma once

#include <cuda_runtime.h>

namespace cub
{

template <class T> struct DoubleBuffer {
	T *d_buffers[2];
	int selector = 0;

	DoubleBuffer(T *current = nullptr, T *alternate = nullptr) : d_buffers{current, alternate}
	{
	}

	T *Current()
	{
		return d_buffers[selector];
	}

	T *Alternate()
	{
		return d_buffers[selector ^ 1];
	}
};

namespace detail
{

template <class T> simt::SortColumn column(const T *in, T *out)
{
	return {in, out, sizeof(T)};
}

template <class T> simt::SortColumn column(const void *storage, DoubleBuffer<T> &buffers)
{
	simt::SortColumn result = column(buffers.Current(), buffers.Alternate());

	buffers.selector ^= storage != nullptr;
	return result;
}

template <class Key, bool descending, bool spoils_input>
cudaError_t sort(simt::Scratch scratch, simt::SortColumn keys, simt::SortColumn values, size_t count,
    int begin_bit = 0, int end_bit = sizeof(Key) * 8, cudaStream_t stream = nullptr)
{
	static_assert(std::is_integral_v<Key> && sizeof(Key) <= 8, "only integer keys are simulated");
	return simt::radix_sort(scratch,
	    {keys, values, count, begin_bit, end_bit, std::is_signed_v<Key>, descending, spoils_input}, stream);
}

} // namespace detail

/* After the count come begin_bit, end_bit and the stream. */
#define SIMT_SORTS(pairs_name, keys_name, descending)                                                          \
	template <class K, class V, class... Rest>                                                             \
	static cudaError_t pairs_name(void *storage, size_t &size, const K *keys_in, K *keys_out,              \
	    const V *values_in, V *values_out, size_t count, Rest... rest)                                     \
	{                                                                                                      \
		return detail::sort<K, descending, false>({storage, size}, detail::column(keys_in, keys_out),  \
		    detail::column(values_in, values_out), count, rest...);                                    \
	}                                                                                                      \
	template <class K, class V, class... Rest>                                                             \
	static cudaError_t pairs_name(void *storage, size_t &size, DoubleBuffer<K> &keys,                      \
	    DoubleBuffer<V> &values, size_t count, Rest... rest)                                               \
	{                                                                                                      \
		return detail::sort<K, descending, true>({storage, size}, detail::column(storage, keys),       \
		    detail::column(storage, values), count, rest...);                                          \
	}                                                                                                      \
	template <class K, class... Rest>                                                                      \
	static cudaError_t keys_name(                                                                          \
	    void *storage, size_t &size, const K *in, K *out, size_t count, Rest... rest)                      \
	{                                                                                                      \
		return detail::sort<K, descending, false>(                                                     \
		    {storage, size}, detail::column(in, out), {}, count, rest...);                             \
	}                                                                                                      \
	template <class K, class... Rest>                                                                      \
	static cudaError_t keys_name(                                                                          \
	    void *storage, size_t &size, DoubleBuffer<K> &keys, size_t count, Rest... rest)                    \
	{                                                                                                      \
		return detail::sort<K, descending, true>(                                                      \
		    {storage, size}, detail::column(storage, keys), {}, count, rest...);                       \
	}

struct DeviceRadixSort {
	SIMT_SORTS(SortPairs, SortKeys, false)
	SIMT_SORTS(SortPairsDescending, SortKeysDescending, true)
};

#undef SIMT_SORTS

} // namespace cub
