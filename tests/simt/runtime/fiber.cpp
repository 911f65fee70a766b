/* Stacks for the threads of a block, and the switch between them. */
#include "runtime.h"

#include <atomic>
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__) && !defined(SIMT_UCONTEXT)

/* swapcontext makes a system call for the signal mask, which costs far more than the switch itself. */
using Context = void *;
extern "C" void simt_swap_context(Context *save, const Context *load);
asm(R"(
	.pushsection .text
	.globl simt_swap_context
	.type simt_swap_context, @function
simt_swap_context:
	push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
	mov %rsp, (%rdi)
	mov (%rsi), %rsp
	pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
	ret
	.popsection
)");

static void make_context(Context *context, simt::Span stack, void (*entry)())
{
	constexpr int saved_registers = 6;
	void **top = reinterpret_cast<void **>(stack.start + stack.size);

	top[-1] = nullptr; /* where entry's return address would be */
	top[-2] = reinterpret_cast<void *>(entry);
	*context = top - 2 - saved_registers;
}

#else

#include <ucontext.h>

using Context = ucontext_t;
#define simt_swap_context swapcontext

static void make_context(Context *context, simt::Span stack, void (*entry)())
{
	getcontext(context);
	context->uc_stack.ss_sp = stack.start;
	context->uc_stack.ss_size = stack.size;
	makecontext(context, entry, 0);
}

#endif

namespace simt
{

struct Fiber {
	Context context;
	Span stack;
	void (*entry)();
	Fiber *next_idle;
};

namespace
{

/* A guard page and a stack. All are mapped at once, and must leave a program room under `ulimit -v`. */
constexpr size_t slot_size = 128 << 10;
constexpr size_t all_slots_size = max_block_threads * slot_size;

std::atomic<char *> slots;
Fiber fibers[max_block_threads], own_stack;
Fiber *current = &own_stack, *previous, *idle;
unsigned created;

void announce_departure([[maybe_unused]] void **fake_stack)
{
#ifdef __SANITIZE_ADDRESS__
	__sanitizer_start_switch_fiber(fake_stack, current->stack.start, current->stack.size);
#endif
}

void announce_arrival([[maybe_unused]] void *fake_stack)
{
#ifdef __SANITIZE_ADDRESS__
	const void *start;

	__sanitizer_finish_switch_fiber(fake_stack, &start, &previous->stack.size);
	previous->stack.start = static_cast<char *>(const_cast<void *>(start));
#endif
}

void enter_fiber()
{
	announce_arrival(nullptr);
	current->entry();
}

Fiber *create_fiber(void (*entry)())
{
	if (!slots && !(slots = map_zeroes(all_slots_size).start))
		die("no memory for the stacks of a block");
	size_t page = getpagesize();
	size_t stagger = created % 16 * 192; /* or all the stacks' tops would share a few cache sets */
	char *slot = slots + created * slot_size;
	Fiber *fiber = &fibers[created++];

	mprotect(slot, page, PROT_NONE);
	fiber->stack = {slot + page, slot_size - page - stagger};
	fiber->entry = entry;
	make_context(&fiber->context, fiber->stack, enter_fiber);
	return fiber;
}

} // namespace

Fiber *current_fiber()
{
	return current;
}

Fiber *device_fiber()
{
	return &own_stack;
}

Fiber *acquire_fiber(void (*entry)())
{
	Fiber *fiber = idle;

	if (!fiber)
		return create_fiber(entry);
	idle = fiber->next_idle;
	return fiber;
}

void release_fiber(Fiber *fiber)
{
	fiber->next_idle = idle;
	idle = fiber;
}

void switch_to(Fiber *fiber)
{
	void *fake_stack = nullptr;

	if (fiber == current)
		return;
	previous = current;
	current = fiber;
	announce_departure(&fake_stack);
	simt_swap_context(&previous->context, &fiber->context);
	announce_arrival(fake_stack);
}

bool on_fiber()
{
	char *start = slots.load(std::memory_order_relaxed);

	return start && Span{start, all_slots_size}.holds(__builtin_frame_address(0));
}

bool on_current_stack(const void *address)
{
	return current->stack.holds(address);
}

} // namespace simt
