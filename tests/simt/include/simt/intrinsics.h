/* CUDA's keywords, vector types and the intrinsics that concern one thread only. */
#pragma once

#define __host__
#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))
/* Empty, because libstdc++ writes __attribute__((__noinline__)). */
#define __noinline__
/* Blocks take turns on the device thread, so its thread-local storage serves as shared memory. */
#define __shared__ thread_local

struct alignas(8) uint2 {
	unsigned x, y;
};

struct uint3 {
	unsigned x, y, z;
};

struct alignas(16) uint4 {
	unsigned x, y, z, w;
};

struct alignas(16) ulonglong2 {
	unsigned long long x, y;
};

extern uint3 threadIdx, blockIdx;
extern dim3 blockDim, gridDim;
constexpr int warpSize = 32;

inline uint2 make_uint2(unsigned x, unsigned y)
{
	return {x, y};
}

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
	return {x, y, z, w};
}

inline ulonglong2 make_ulonglong2(unsigned long long x, unsigned long long y)
{
	return {x, y};
}

template <class A, class B, class T = decltype(A() + B())> T min(A a, B b)
{
	return T(b) < T(a) ? T(b) : T(a);
}

template <class A, class B, class T = decltype(A() + B())> T max(A a, B b)
{
	return T(a) < T(b) ? T(b) : T(a);
}

template <class T> T __ldg(const T *address)
{
	return *address;
}

template <class T> T __ldcs(const T *address)
{
	return *address;
}

inline int __popc(unsigned x)
{
	return __builtin_popcount(x);
}

inline int __popcll(unsigned long long x)
{
	return __builtin_popcountll(x);
}

inline int __ffs(int x)
{
	return __builtin_ffs(x);
}

inline int __ffsll(long long x)
{
	return __builtin_ffsll(x);
}

inline int __clz(int x)
{
	return x ? __builtin_clz(x) : 32;
}

inline int __clzll(long long x)
{
	return x ? __builtin_clzll(x) : 64;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
	return uint64_t(a) * b >> 32;
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
	return __uint128_t(a) * b >> 64;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
	return unsigned((uint64_t(high) << 32 | low) >> (shift & 31));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
	unsigned result = 0;

	for (int i = 0; i < 4; i++) {
		unsigned source = selector >> 4 * i & 7;

		result |= ((source < 4 ? low : high) >> 8 * (source & 3) & 0xff) << 8 * i;
	}
	return result;
}

inline unsigned __vcmpeq4(unsigned a, unsigned b)
{
	unsigned result = 0;

	for (unsigned byte = 0xff; byte; byte <<= 8)
		if (!((a ^ b) & byte))
			result |= byte;
	return result;
}
