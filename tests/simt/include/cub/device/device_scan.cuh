/* cub::DeviceScan, over pointers. As in CUB, the output's type has no say in the type of the running total. */
#pragma once

#include <cuda_runtime.h>

namespace cub
{
namespace detail
{

struct Plus {
	template <class A, class B> auto operator()(A a, B b) const
	{
		return a + b;
	}
};

template <bool inclusive, class In, class Out, class Op, class Init>
cudaError_t scan(
    simt::Scratch scratch, const In *in, Out *out, Op op, Init init, size_t count, cudaStream_t stream)
{
	auto work = [=] {
		Op combine = op;
		std::decay_t<decltype(combine(init, *in))> total = init;

		simt::will_read(in, count, sizeof *in);
		simt::will_write(out, count, sizeof *out);
		for (size_t i = 0; i < count; i++) {
			decltype(total) item = in[i], before = total;

			total = inclusive && i == 0 ? item : combine(before, item);
			out[i] = inclusive ? total : before;
		}
	};
	return simt::run_algorithm(scratch, 1023 + count / 64, stream, simt::closure_of(work));
}

} // namespace detail

struct DeviceScan {
	template <class In, class Out, class Op, class Init>
	static cudaError_t ExclusiveScan(void *storage, size_t &size, const In *in, Out *out, Op op, Init init,
	    size_t count, cudaStream_t stream)
	{
		return detail::scan<false>({storage, size}, in, out, op, init, count, stream);
	}

	template <class T, class Op, class Init>
	static cudaError_t ExclusiveScan(
	    void *storage, size_t &size, T *data, Op op, Init init, size_t count, cudaStream_t stream)
	{
		return ExclusiveScan(storage, size, data, data, op, init, count, stream);
	}

	template <class In, class Out, class Op>
	static cudaError_t InclusiveScan(
	    void *storage, size_t &size, const In *in, Out *out, Op op, size_t count, cudaStream_t stream)
	{
		return detail::scan<true>({storage, size}, in, out, op, In{}, count, stream);
	}

	template <class T, class Op>
	static cudaError_t InclusiveScan(
	    void *storage, size_t &size, T *data, Op op, size_t count, cudaStream_t stream)
	{
		return InclusiveScan(storage, size, data, data, op, count, stream);
	}

	template <class In, class Out>
	static cudaError_t ExclusiveSum(
	    void *storage, size_t &size, const In *in, Out *out, size_t count, cudaStream_t stream)
	{
		return ExclusiveScan(storage, size, in, out, detail::Plus{}, In{}, count, stream);
	}

	template <class T>
	static cudaError_t ExclusiveSum(void *storage, size_t &size, T *data, size_t count, cudaStream_t stream)
	{
		return ExclusiveSum(storage, size, data, data, count, stream);
	}

	template <class In, class Out>
	static cudaError_t InclusiveSum(
	    void *storage, size_t &size, const In *in, Out *out, size_t count, cudaStream_t stream)
	{
		return InclusiveScan(storage, size, in, out, detail::Plus{}, count, stream);
	}

	template <class T>
	static cudaError_t InclusiveSum(void *storage, size_t &size, T *data, size_t count, cudaStream_t stream)
	{
		return InclusiveSum(storage, size, data, data, count, stream);
	}
};

} // namespace cub
