/* What the templates in these headers need from the runtime. Kernels do not call it themselves. */
#pragma once

namespace simt
{

/* A borrowed lambda. The runtime copies its bytes, as CUDA copies a kernel's parameters. */
struct Closure {
	void (*call)(const void *state);
	const void *state;
	size_t size;
};

template <class F> Closure closure_of(const F &lambda)
{
	static_assert(std::is_trivially_copyable_v<F>, "what goes to the device must be trivially copyable");
	return {[](const void *state) { (*static_cast<const F *>(state))(); }, &lambda, sizeof lambda};
}

cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, Closure thread);
void check_kernel_pointer(const void *pointer);

template <class T> void check_parameter([[maybe_unused]] const T &parameter)
{
	if constexpr (std::is_pointer_v<T>)
		check_kernel_pointer((const void *)parameter);
}

/* These three run inside a kernel, and may let other threads run first. */
enum class WarpOp { sync, ballot, match, shuffle };
uint64_t warp_collective(WarpOp op, unsigned mask, uint64_t value, unsigned source_lane, int line);
unsigned block_barrier(bool vote, int line); /* Returns the number of true votes. */
void before_atomic(const void *address, size_t size, bool needs_old_value);

/* CUB's two-step protocol: a null storage asks for the size, and any other queues the work. */
struct Scratch {
	void *storage;
	size_t &size;
};
cudaError_t run_algorithm(Scratch scratch, size_t needed, cudaStream_t stream, Closure work);

/* An algorithm's work declares what it touches, so that it is checked like a kernel. */
void will_read(const void *items, size_t count, size_t item_size);
void will_write(void *items, size_t count, size_t item_size);

struct SortColumn {
	const void *in;
	void *out;
	size_t item_size; /* 0 for the values of a sort that has none */
};

struct SortJob {
	SortColumn keys, values;
	size_t count;
	int begin_bit, end_bit;
	bool is_signed, descending, spoils_input;
};
cudaError_t radix_sort(Scratch scratch, const SortJob &job, cudaStream_t stream);

} // namespace simt
