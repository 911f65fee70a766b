/* The calls that -fsanitize=thread and -fsanitize=alignment insert come here, instead of to their libraries. */
#include "runtime.h"

using namespace simt;

namespace
{

constexpr Access plain_read = {true, false, false}, plain_write = {false, true, false};
/* volatile is how a kernel says that it means to race. */
constexpr Access volatile_read = {true, false, true}, volatile_write = {false, true, true};

void observe(const void *address, size_t size, Access access, const void *code)
{
	if (on_fiber())
		race_access(address, size, access, code);
	else if (size && !on_device_thread() && region_at(address).space == Space::device)
		die("host code touched device memory at %p", address);
}

} // namespace

#define CALLER __builtin_return_address(0)

#define ACCESS_HOOK(name, size, access)                                                                        \
	void __tsan_##name##size(void *address)                                                                \
	{                                                                                                      \
		observe(address, size, access, CALLER);                                                        \
	}
#define ACCESS_HOOKS(size)                                                                                     \
	ACCESS_HOOK(read, size, plain_read)                                                                    \
	ACCESS_HOOK(write, size, plain_write)                                                                  \
	ACCESS_HOOK(volatile_read, size, volatile_read)                                                        \
	ACCESS_HOOK(volatile_write, size, volatile_write)

/* The host code of a .cu file may use C++ atomics, which the compiler also turns into calls. */
#define UPDATE_HOOK(bits, name, builtin)                                                                       \
	uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *address, uint##bits##_t value, int)        \
	{                                                                                                      \
		return builtin(address, value, __ATOMIC_SEQ_CST);                                              \
	}
#define COMPARE_HOOK(bits, strength)                                                                           \
	bool __tsan_atomic##bits##_compare_exchange_##strength(                                                \
	    uint##bits##_t *address, uint##bits##_t *expected, uint##bits##_t value, int, int)                 \
	{                                                                                                      \
		return __atomic_compare_exchange_n(                                                            \
		    address, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);                      \
	}
#define ATOMIC_HOOKS(bits)                                                                                     \
	uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *address, int)                          \
	{                                                                                                      \
		return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                             \
	}                                                                                                      \
	void __tsan_atomic##bits##_store(uint##bits##_t *address, uint##bits##_t value, int)                   \
	{                                                                                                      \
		__atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                            \
	}                                                                                                      \
	UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                                       \
	UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                                       \
	UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                                       \
	UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                                       \
	UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                                         \
	COMPARE_HOOK(bits, strong)                                                                             \
	COMPARE_HOOK(bits, weak)

extern "C" {

ACCESS_HOOKS(1)
ACCESS_HOOKS(2)
ACCESS_HOOKS(4)
ACCESS_HOOKS(8)
ACCESS_HOOKS(16)
ATOMIC_HOOKS(8)
ATOMIC_HOOKS(32)
ATOMIC_HOOKS(64)

void __tsan_init()
{
}

void __tsan_vptr_update(void *, void *)
{
}

void __tsan_read_range(void *address, size_t size)
{
	observe(address, size, plain_read, CALLER);
}

void __tsan_write_range(void *address, size_t size)
{
	observe(address, size, plain_write, CALLER);
}

[[noreturn]] void __ubsan_handle_type_mismatch_v1_abort(void *, void *address)
{
	blame(CALLER);
	die("misaligned access at %p", address);
}

/* The C library is not instrumented, so simt.mk renames these four in .cu files. */

void *simt_memmove(void *to, const void *from, size_t size)
{
	observe(from, size, plain_read, CALLER);
	observe(to, size, plain_write, CALLER);
	return memmove(to, from, size);
}

void *simt_memcpy(void *to, const void *from, size_t size) noexcept __attribute__((alias("simt_memmove")));

void *simt_memset(void *to, int value, size_t size)
{
	observe(to, size, plain_write, CALLER);
	return memset(to, value, size);
}

int simt_memcmp(const void *a, const void *b, size_t size)
{
	observe(a, size, plain_read, CALLER);
	observe(b, size, plain_read, CALLER);
	return memcmp(a, b, size);
}
}
