#include "base/pipeline.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/buffer.h"

enum { MAX_LANES = 3 * GF_MAX_LANES, SPINS = 300, YIELDS = 300 };

/* Lets numbered holders through one at a time. Each has a cache line to itself. */
struct turn {
	_Atomic uint32_t next, sleepers;
	char padding[56];
};

struct gf_crew {
	const struct gf_pipeline *pipeline;
	struct gf_error *err;
	struct turn *lanes;
	struct turn taking, committing;
	_Atomic uint32_t takers;
	_Atomic uint64_t first_failure;
	pthread_mutex_t closing;
	/* These change only in the turn for taking. */
	uint64_t taken;
	bool ended;
	unsigned hired;
	pthread_t threads[GF_MAX_THREADS];
};

/* Turns usually come within microseconds, which is less than it costs to sleep and be woken. */
static void await_turn(struct turn *turn, uint32_t number)
{
	for (int tries = 0; tries < SPINS + YIELDS; tries++) {
		if (atomic_load_explicit(&turn->next, memory_order_acquire) == number)
			return;
		if (tries >= SPINS)
			sched_yield();
#ifdef __x86_64__
		__builtin_ia32_pause();
#endif
	}
	turn->sleepers++;
	for (uint32_t seen; (seen = turn->next) != number;)
		syscall(SYS_futex, &turn->next, FUTEX_WAIT_BITSET_PRIVATE, seen, NULL, NULL, 1u << number % 32);
	turn->sleepers--;
}

static void pass_turn(struct turn *turn)
{
	uint32_t next = ++turn->next;

	if (turn->sleepers)
		syscall(
		    SYS_futex, &turn->next, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, NULL, NULL, 1u << next % 32);
}

int gf_lane_enter(struct gf_ticket *ticket)
{
	await_turn(&ticket->crew->lanes[ticket->lane], (uint32_t)ticket->number);
	ticket->in_lane = true;
	return ticket->crew->first_failure < ticket->number ? -1 : 0;
}

void gf_lane_leave(struct gf_ticket *ticket)
{
	ticket->in_lane = false;
	pass_turn(&ticket->crew->lanes[ticket->lane++]);
}

int gf_await_commit(struct gf_ticket *ticket)
{
	await_turn(&ticket->crew->committing, (uint32_t)ticket->number);
	return ticket->crew->first_failure < ticket->number ? -1 : 0;
}

unsigned gf_lanes_for(unsigned threads)
{
	unsigned lanes = 1;

	while (threads > 1 && lanes < 2 * threads && lanes < GF_MAX_LANES)
		lanes *= 2;
	return lanes;
}

static void *labour(void *argument);

static void hire(struct gf_crew *crew)
{
	if (crew->hired + 1 < crew->pipeline->threads && crew->hired < GF_MAX_THREADS &&
	    pthread_create(&crew->threads[crew->hired], NULL, labour, crew) == 0)
		crew->hired++;
}

/* Returns 1 or -1 with a ticket that must go through to the commit, or 0 when there is no more work. */
static int take(struct gf_crew *crew, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct gf_pipeline *pipeline = crew->pipeline;
	int result = pipeline->prepare ? pipeline->prepare(pipeline->context, state, err) : 0;

	await_turn(&crew->taking, crew->takers++);
	if (crew->ended || crew->first_failure != UINT64_MAX)
		result = 0;
	else if (result == 0)
		result = pipeline->take ? pipeline->take(pipeline->context, state, err)
		                        : crew->taken < pipeline->count;
	*ticket = (struct gf_ticket){.crew = crew, .number = crew->taken};
	crew->taken += result != 0;
	crew->ended = result != 1;
	/* A small input is one piece and its end, and is done before a thread could start. */
	if (result == 1 && crew->taken > (pipeline->take ? 2 : 0) && crew->taken != pipeline->count)
		hire(crew);
	pass_turn(&crew->taking);
	return result;
}

static void note_failure(struct gf_crew *crew, uint64_t number)
{
	uint64_t first = crew->first_failure;

	while (number < first && !atomic_compare_exchange_weak(&crew->first_failure, &first, number))
		continue;
}

static void commit(struct gf_crew *crew, void *state, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct gf_pipeline *pipeline = crew->pipeline;

	while (ticket->lane < pipeline->lanes) {
		if (!ticket->in_lane)
			await_turn(&crew->lanes[ticket->lane], (uint32_t)ticket->number);
		gf_lane_leave(ticket);
	}
	await_turn(&crew->committing, (uint32_t)ticket->number);
	if (ticket->number < crew->first_failure && pipeline->commit &&
	    pipeline->commit(pipeline->context, state, err))
		note_failure(crew, ticket->number);
	if (ticket->number == crew->first_failure) {
		if (pipeline->failed)
			pipeline->failed(pipeline->context, state, err);
		gf_fail_as(crew->err, err);
	}
	pass_turn(&crew->committing);
}

static void see_through(struct gf_crew *crew, void *state)
{
	const struct gf_pipeline *pipeline = crew->pipeline;
	struct gf_error err = {0};
	struct gf_ticket ticket;

	for (int taken; (taken = take(crew, state, &ticket, &err));) {
		if (taken < 0 || pipeline->work(pipeline->context, state, &ticket, &err))
			note_failure(crew, ticket.number);
		commit(crew, state, &ticket, &err);
	}
	pthread_mutex_lock(&crew->closing);
	if (pipeline->close)
		pipeline->close(pipeline->context, state);
	pthread_mutex_unlock(&crew->closing);
}

static void *labour(void *argument)
{
	struct gf_crew *crew = argument;
	void *state = calloc(1, crew->pipeline->state_size + 1);

	if (state)
		see_through(crew, state);
	free(state);
	return NULL;
}

int gf_pipeline_run(const struct gf_pipeline *pipeline, struct gf_error *err)
{
	_Alignas(64) struct turn lanes[MAX_LANES] = {0};
	struct gf_crew crew = {.pipeline = pipeline,
	    .err = err,
	    .lanes = lanes,
	    .first_failure = UINT64_MAX,
	    .closing = PTHREAD_MUTEX_INITIALIZER};
	void *state = gf_alloc(1, pipeline->state_size, err);

	if (!state)
		return -1;
	see_through(&crew, state);
	free(state);
	for (unsigned i = 0; i < crew.hired; i++)
		pthread_join(crew.threads[i], NULL);
	return crew.first_failure == UINT64_MAX ? 0 : -1;
}

struct loop {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	_Atomic size_t next;
};

static void *run_loop(void *argument)
{
	struct loop *loop = argument;

	for (size_t index; (index = loop->next++) < loop->count;)
		loop->work(loop->context, index);
	return NULL;
}

void gf_parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct loop loop = {work, context, count, 0};
	pthread_t helpers[GF_MAX_THREADS];
	unsigned hired = 0;

	while (hired + 1 < threads && hired + 1 < count && hired < GF_MAX_THREADS &&
	    pthread_create(&helpers[hired], NULL, run_loop, &loop) == 0)
		hired++;
	run_loop(&loop);
	while (hired)
		pthread_join(helpers[--hired], NULL);
}
