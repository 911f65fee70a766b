/* Barriers, warp collectives and atomics. Each takes the caller's line, to tell call sites apart. */
#pragma once

namespace simt
{

template <class T> uint64_t bits_of(T value)
{
	uint64_t bits = 0;

	static_assert(std::is_arithmetic_v<T> && sizeof value <= sizeof bits, "warps exchange numbers only");
	__builtin_memcpy(&bits, &value, sizeof value);
	return bits;
}

/* Lanes form groups of `width`. A source outside the caller's group yields the caller's own value. */
template <class T> T shuffle(unsigned mask, T value, unsigned source, int width, int line)
{
	unsigned lane = threadIdx.x % warpSize;
	bool in_group = (source ^ lane) < unsigned(width);
	uint64_t bits = warp_collective(WarpOp::shuffle, mask, bits_of(value), in_group ? source : lane, line);

	__builtin_memcpy(&value, &bits, sizeof value);
	return value;
}

} // namespace simt

#define SIMT_LINE int line = __builtin_LINE()

inline void __syncthreads(SIMT_LINE)
{
	simt::block_barrier(false, line);
}

inline int __syncthreads_count(int predicate, SIMT_LINE)
{
	return simt::block_barrier(predicate, line);
}

inline int __syncthreads_or(int predicate, SIMT_LINE)
{
	return simt::block_barrier(predicate, line) != 0;
}

inline int __syncthreads_and(int predicate, SIMT_LINE)
{
	return simt::block_barrier(!predicate, line) == 0;
}

inline void __syncwarp(unsigned mask = ~0u, SIMT_LINE)
{
	simt::warp_collective(simt::WarpOp::sync, mask, 0, 0, line);
}

inline unsigned __ballot_sync(unsigned mask, int predicate, SIMT_LINE)
{
	return unsigned(simt::warp_collective(simt::WarpOp::ballot, mask, predicate != 0, 0, line));
}

inline int __any_sync(unsigned mask, int predicate, SIMT_LINE)
{
	return __ballot_sync(mask, predicate, line) != 0;
}

inline int __all_sync(unsigned mask, int predicate, SIMT_LINE)
{
	return __ballot_sync(mask, !predicate, line) == 0;
}

template <class T> unsigned __match_any_sync(unsigned mask, T value, SIMT_LINE)
{
	return unsigned(simt::warp_collective(simt::WarpOp::match, mask, simt::bits_of(+value), 0, line));
}

template <class T> auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize, SIMT_LINE)
{
	unsigned group = threadIdx.x % warpSize & -width;

	return simt::shuffle(mask, +value, group | (source & (width - 1)), width, line);
}

template <class T> auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize, SIMT_LINE)
{
	return simt::shuffle(mask, +value, threadIdx.x % warpSize - delta % warpSize, width, line);
}

template <class T>
auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize, SIMT_LINE)
{
	return simt::shuffle(mask, +value, threadIdx.x % warpSize + delta % warpSize, width, line);
}

/* Unlike the others, this one may read from an earlier group. */
template <class T> auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize, SIMT_LINE)
{
	unsigned lane = threadIdx.x % warpSize, source = (lane ^ flip) % warpSize;

	return simt::shuffle(mask, +value, source, source < lane ? warpSize : width, line);
}

#undef SIMT_LINE

/* Only one thread runs at a time, so a plain update is atomic. The overloads are those that CUDA has. */
#define SIMT_ATOMIC(T, name, needs_old_value, result, ...)                                                     \
	__attribute__((no_sanitize("thread", "signed-integer-overflow"))) inline T name(                       \
	    T *address, __VA_ARGS__)                                                                           \
	{                                                                                                      \
		simt::before_atomic(address, sizeof(T), needs_old_value);                                      \
		T old = *address;                                                                              \
		*address = (result);                                                                           \
		return old;                                                                                    \
	}
#define SIMT_ORDER_AND_BIT_ATOMICS(T)                                                                          \
	SIMT_ATOMIC(T, atomicMin, true, (value < old ? value : old), T value)                                  \
	SIMT_ATOMIC(T, atomicMax, true, (value > old ? value : old), T value)                                  \
	SIMT_ATOMIC(T, atomicAnd, true, (old & value), T value)                                                \
	SIMT_ATOMIC(T, atomicOr, true, (old | value), T value)                                                 \
	SIMT_ATOMIC(T, atomicXor, true, (old ^ value), T value)
#define SIMT_ATOMICS(T)                                                                                        \
	SIMT_ORDER_AND_BIT_ATOMICS(T)                                                                          \
	SIMT_ATOMIC(T, atomicAdd, true, (old + value), T value)                                                \
	SIMT_ATOMIC(T, atomicExch, false, value, T value)                                                      \
	SIMT_ATOMIC(T, atomicCAS, true, (old == expected ? value : old), T expected, T value)

SIMT_ATOMICS(int)
SIMT_ATOMICS(unsigned)
SIMT_ATOMICS(unsigned long long)
SIMT_ORDER_AND_BIT_ATOMICS(long long)
SIMT_ATOMIC(int, atomicSub, true, (old - value), int value)
SIMT_ATOMIC(unsigned, atomicSub, true, (old - value), unsigned value)
SIMT_ATOMIC(unsigned, atomicInc, true, (old >= limit ? 0 : old + 1), unsigned limit)
SIMT_ATOMIC(unsigned, atomicDec, true, (old == 0 || old > limit ? limit : old - 1), unsigned limit)

#undef SIMT_ATOMIC
#undef SIMT_ATOMICS
#undef SIMT_ORDER_AND_BIT_ATOMICS
