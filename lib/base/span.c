#include "base/span.h"

#include <stdatomic.h>
#include <time.h>

#include "base/buffer.h"

/* A CPU clock costs a system call, which is as much as some stages take. So it is carried on by the wall clock.
 */
enum { LONGEST_CARRY = 50000 };

bool gf_measures_span;

static uint64_t work_before, span_before;
static _Atomic uint64_t left_out, phase_count;
static _Thread_local uint64_t behind; /* how far the span clock is behind the thread's CPU clock */
static _Thread_local uint64_t cpu_time, read_at, latest;
static _Thread_local struct gf_phase *current;

static uint64_t nanoseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t gf_read_span_clock(void)
{
	uint64_t now = nanoseconds(CLOCK_MONOTONIC);

	if (now - read_at > LONGEST_CARRY) {
		cpu_time = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
		read_at = now = nanoseconds(CLOCK_MONOTONIC);
	}
	latest = gf_max(latest, cpu_time + now - read_at);
	return latest - behind;
}

void gf_span_start(void)
{
	gf_measures_span = true;
	work_before = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
	span_before = gf_span_clock();
}

double gf_parallelism(void)
{
	uint64_t span = gf_span_clock() - span_before;
	uint64_t all = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - work_before;

	return span && all > left_out + span ? (double)(all - left_out) / (double)span : 1;
}

void gf_phase_begin(struct gf_phase *phase)
{
	if (!gf_measures_span)
		return;
	*phase = (struct gf_phase){current, ++phase_count, gf_span_clock(), 0};
	current = phase;
}

void gf_phase_join(struct gf_phase *phase)
{
	current = phase;
}

void gf_phase_end(struct gf_phase *phase)
{
	if (!gf_measures_span)
		return;
	behind += gf_span_clock() - (phase->start + phase->longest);
	current = phase->outer;
}

void gf_span_count(struct gf_stage *stage, uint64_t since)
{
	if (!gf_measures_span || !current)
		return;
	uint64_t time = gf_span_clock() - since, longest = __atomic_load_n(&current->longest, __ATOMIC_RELAXED);

	if (stage) {
		time += stage->phase == current->number ? stage->busy : 0;
		*stage = (struct gf_stage){current->number, time};
	}
	while (time > longest &&
	    !__atomic_compare_exchange_n(
	        &current->longest, &longest, time, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
}

void gf_span_leave_out(uint64_t since)
{
	if (!gf_measures_span)
		return;
	/* The thread has probably slept. */
	read_at = 0;
	uint64_t time = gf_span_clock() - since;

	behind += time;
	left_out += time;
}
