#include "base/turn.h"

#include <limits.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SPINS = 300, YIELDS = 300 };
/* From linux/futex.h, which musl-gcc lacks. */
enum { FUTEX_WAIT_BITSET_PRIVATE = 128 | 9, FUTEX_WAKE_BITSET_PRIVATE = 128 | 10 };

/* Turns usually come within microseconds, which is less than it costs to sleep and be woken. */
static void spin_or_sleep(struct gf_turn *turn, uint32_t number)
{
	for (int tries = 0; tries < SPINS + YIELDS; tries++) {
		if (gf_turn_has_come(turn, number))
			return;
		if (tries >= SPINS)
			sched_yield();
#ifdef __x86_64__
		__builtin_ia32_pause();
#endif
	}
	turn->sleepers++;
	for (uint32_t seen; (int32_t)((seen = turn->next) - number) < 0;)
		syscall(SYS_futex, &turn->next, FUTEX_WAIT_BITSET_PRIVATE, seen, NULL, NULL, 1u << number % 32);
	turn->sleepers--;
}

void gf_turn_await(struct gf_turn *turn, uint32_t number)
{
	if (gf_turn_has_come(turn, number))
		return;
	uint64_t since = gf_span_clock();

	spin_or_sleep(turn, number);
	gf_span_leave_out(since);
}

bool gf_turn_pass(struct gf_turn *turn, uint32_t number)
{
	uint32_t next = number + 1;

	if (!atomic_compare_exchange_strong(&turn->next, &number, next))
		return false;
	if (turn->sleepers) {
		uint64_t since = gf_span_clock();

		syscall(
		    SYS_futex, &turn->next, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, 1u << next % 32);
		gf_span_leave_out(since);
	}
	return true;
}
