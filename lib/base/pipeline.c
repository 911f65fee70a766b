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

/* A thread has up to DESKS pieces in hand. Each takes memory, so all threads share SPARE_DESKS beyond their
 * first. */
enum { DESKS = 4, SPARE_DESKS = 8 };

/* Where one piece is worked on. */
struct desk {
	void *state;
	struct gf_ticket ticket;
	struct gf_error err;
	struct desk *next_left;
	bool is_used; /* it is free again once the turn to commit has passed the ticket */
};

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
	_Atomic uint32_t takers, spare_desks;
	_Atomic uint64_t first_failure;
	pthread_mutex_t closing, leaving;
	struct desk *left; /* a list of the pieces that any thread may commit */
	/* These change only in the turn for taking. */
	uint64_t taken;
	bool ended;
	unsigned hired;
	pthread_t threads[GF_MAX_THREADS];
};

static bool has_reached(uint32_t next, uint32_t number)
{
	return (int32_t)(next - number) >= 0;
}

/* Turns usually come within microseconds, which is less than it costs to sleep and be woken. */
static void await_turn(struct turn *turn, uint32_t number)
{
	for (int tries = 0; tries < SPINS + YIELDS; tries++) {
		if (has_reached(atomic_load_explicit(&turn->next, memory_order_acquire), number))
			return;
		if (tries >= SPINS)
			sched_yield();
#ifdef __x86_64__
		__builtin_ia32_pause();
#endif
	}
	turn->sleepers++;
	for (uint32_t seen; !has_reached(seen = turn->next, number);)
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

/* Linux may leave a new thread waiting behind its maker for some 10 ms, so it is moved off that CPU and set
 * free. */
static bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	cpu_set_t allowed, others;
	int here = sched_getcpu();

	if (pthread_create(thread, NULL, run, argument))
		return false;
	if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed))
		return true;
	others = allowed;
	CPU_CLR(here, &others);
	if (pthread_setaffinity_np(*thread, sizeof others, &others) == 0)
		pthread_setaffinity_np(*thread, sizeof allowed, &allowed);
	return true;
}

static void *labour(void *argument);

static void hire(struct gf_crew *crew)
{
	if (crew->hired + 1 < crew->pipeline->threads && crew->hired < GF_MAX_THREADS &&
	    start_thread(&crew->threads[crew->hired], labour, crew))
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

static void pass_remaining_lanes(struct gf_crew *crew, struct gf_ticket *ticket)
{
	while (ticket->lane < crew->pipeline->lanes) {
		if (!ticket->in_lane)
			await_turn(&crew->lanes[ticket->lane], (uint32_t)ticket->number);
		gf_lane_leave(ticket);
	}
}

/* The turn has come. */
static void commit(struct gf_crew *crew, struct desk *desk)
{
	const struct gf_pipeline *pipeline = crew->pipeline;
	uint64_t number = desk->ticket.number;

	if (number < crew->first_failure && pipeline->commit &&
	    pipeline->commit(pipeline->context, desk->state, &desk->err))
		note_failure(crew, number);
	if (number == crew->first_failure) {
		if (pipeline->failed)
			pipeline->failed(pipeline->context, desk->state, &desk->err);
		gf_fail_as(crew->err, &desk->err);
	}
	pass_turn(&crew->committing);
}

/* Whoever leaves a piece or passes the turn calls this next, so one of the two sees what the other has done. */
static void commit_left_pieces(struct gf_crew *crew)
{
	for (;;) {
		pthread_mutex_lock(&crew->leaving);
		struct desk **link = &crew->left;

		while (*link && (uint32_t)(*link)->ticket.number != crew->committing.next)
			link = &(*link)->next_left;
		struct desk *desk = *link;

		if (desk)
			*link = desk->next_left;
		pthread_mutex_unlock(&crew->leaving);
		if (!desk)
			return;
		commit(crew, desk);
	}
}

static void commit_or_leave(struct gf_crew *crew, struct desk *desk)
{
	const struct gf_pipeline *pipeline = crew->pipeline;
	uint32_t number = (uint32_t)desk->ticket.number;

	pass_remaining_lanes(crew, &desk->ticket);
	if (crew->committing.next != number && pipeline->may_leave &&
	    pipeline->may_leave(pipeline->context, desk->state)) {
		pthread_mutex_lock(&crew->leaving);
		desk->next_left = crew->left;
		crew->left = desk;
		pthread_mutex_unlock(&crew->leaving);
	} else {
		await_turn(&crew->committing, number);
		commit(crew, desk);
	}
	if (pipeline->may_leave)
		commit_left_pieces(crew);
}

static void await_free(struct gf_crew *crew, const struct desk *desk)
{
	if (desk->is_used)
		await_turn(&crew->committing, (uint32_t)desk->ticket.number + 1);
}

/* The first that is free, since it is likeliest to be in the cache; or a new one; or the next to be free. */
static struct desk *choose_desk(struct gf_crew *crew, struct desk *desks)
{
	struct desk *desk = desks, *oldest = desks;

	for (; desk < desks + DESKS && desk->state; desk++) {
		if (desk->is_used && has_reached(crew->committing.next, (uint32_t)desk->ticket.number + 1))
			desk->is_used = false;
		if (!desk->is_used)
			return desk;
		oldest = desk->ticket.number < oldest->ticket.number ? desk : oldest;
	}
	if (desk < desks + DESKS && crew->spare_desks < SPARE_DESKS && crew->spare_desks++ < SPARE_DESKS &&
	    (desk->state = calloc(1, crew->pipeline->state_size + 1)))
		return desk;
	await_free(crew, oldest);
	oldest->is_used = false;
	return oldest;
}

/* Frees `state`. */
static void see_through(struct gf_crew *crew, void *state)
{
	const struct gf_pipeline *pipeline = crew->pipeline;
	struct desk desks[DESKS] = {{.state = state}}, *desk = desks;

	for (int taken; (taken = take(crew, desk->state, &desk->ticket, &desk->err));
	     desk = choose_desk(crew, desks)) {
		desk->is_used = true;
		if (taken < 0 || pipeline->work(pipeline->context, desk->state, &desk->ticket, &desk->err))
			note_failure(crew, desk->ticket.number);
		commit_or_leave(crew, desk);
	}
	for (desk = desks; desk < desks + DESKS && desk->state; desk++) {
		await_free(crew, desk);
		pthread_mutex_lock(&crew->closing);
		if (pipeline->close)
			pipeline->close(pipeline->context, desk->state);
		pthread_mutex_unlock(&crew->closing);
		free(desk->state);
	}
}

static void *labour(void *argument)
{
	struct gf_crew *crew = argument;
	void *state = calloc(1, crew->pipeline->state_size + 1);

	if (state)
		see_through(crew, state);
	return NULL;
}

int gf_pipeline_run(const struct gf_pipeline *pipeline, struct gf_error *err)
{
	_Alignas(64) struct turn lanes[MAX_LANES] = {0};
	struct gf_crew crew = {.pipeline = pipeline,
	    .err = err,
	    .lanes = lanes,
	    .first_failure = UINT64_MAX,
	    .closing = PTHREAD_MUTEX_INITIALIZER,
	    .leaving = PTHREAD_MUTEX_INITIALIZER};
	void *state = gf_alloc(1, pipeline->state_size, err);

	if (!state)
		return -1;
	see_through(&crew, state);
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
	    start_thread(&helpers[hired], run_loop, &loop))
		hired++;
	run_loop(&loop);
	while (hired)
		pthread_join(helpers[--hired], NULL);
}
