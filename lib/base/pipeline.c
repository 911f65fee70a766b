#include "base/pipeline.h"

#include <assert.h>
#include <pthread.h>

#include "base/buffer.h"
#include "base/turn.h"

/* A thread has up to SLOTS pieces at once. Each takes memory, so all threads share SPARE_SLOTS for leaving. */
enum { SLOTS = 4, SPARE_SLOTS = 8, MOST_IN_FLIGHT = SLOTS * GF_MAX_THREADS };

/* Where one piece is worked on. It is free again once the turn to commit has passed its ticket. */
struct slot {
	struct gf_ticket ticket;
	struct gf_error err;
	struct slot *next, *next_left;
	bool is_used, has_failed;
	max_align_t state[];
};

struct section {
	struct gf_turn turn;
	_Atomic uint16_t left[MOST_IN_FLIGHT]; /* by a piece's number: that plus 1, once it has gone by */
};

struct gf_pool {
	struct gf_turn taking, committing;
	struct section sections[GF_SECTIONS];
	struct gf_team team;
	pthread_t caller; /* which stays to the end */
	const struct gf_pipeline *pipeline;
	struct gf_error *err;
	_Atomic uint32_t takers, threads, spare_slots;
	_Atomic uint64_t first_failure;

	pthread_mutex_t lock;
	struct slot *slots, *left; /* lists of all, and of the pieces that any thread may commit */

	/* These change only in the turn for taking. */
	uint64_t taken;
	bool ended;
};

bool gf_is_cancelled(const struct gf_ticket *ticket)
{
	return ticket->pool->first_failure < ticket->number;
}

void gf_cancel_later(const struct gf_ticket *ticket)
{
	uint64_t first = ticket->pool->first_failure;

	while (ticket->number < first &&
	    !atomic_compare_exchange_weak(&ticket->pool->first_failure, &first, ticket->number))
		continue;
}

/* Whoever finds that the turn is at a piece which has gone by moves it on. */
void gf_section_leave(struct gf_ticket *ticket)
{
	struct section *section = &ticket->pool->sections[ticket->section++];
	uint32_t next;

	if (ticket->is_in_section)
		gf_span_count(&section->turn.stage, ticket->entered_at);
	ticket->is_in_section = false;
	section->left[ticket->number % MOST_IN_FLIGHT] = (uint16_t)(ticket->number + 1);
	do
		next = section->turn.next;
	while (
	    section->left[next % MOST_IN_FLIGHT] == (uint16_t)(next + 1) && gf_turn_pass(&section->turn, next));
}

static void skip_to(struct gf_ticket *ticket, enum gf_section section)
{
	assert(ticket->section <= section);
	while (ticket->section < section)
		gf_section_leave(ticket);
}

int gf_section_enter(struct gf_ticket *ticket, enum gf_section section)
{
	skip_to(ticket, section);
	gf_turn_await(&ticket->pool->sections[section].turn, (uint32_t)ticket->number);
	ticket->entered_at = ticket->is_in_section ? ticket->entered_at : gf_span_clock();
	ticket->is_in_section = true;
	return gf_is_cancelled(ticket) ? -1 : 0;
}

int gf_await_commit(struct gf_ticket *ticket)
{
	gf_turn_await(&ticket->pool->committing, (uint32_t)ticket->number);
	ticket->first_at = ticket->is_first ? ticket->first_at : gf_span_clock();
	ticket->is_first = true;
	return gf_is_cancelled(ticket) ? -1 : 0;
}

static unsigned most_pieces(const struct gf_pipeline *pipeline)
{
	return pipeline->most_pieces ? pipeline->most_pieces(pipeline->context) : MOST_IN_FLIGHT;
}

/* In the turn for taking, after a piece was found. */
static bool wants_thread(const struct gf_pool *pool)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	/* A small input is one piece and its end, and is done before a thread could start. */
	bool more_may_come = pipeline->take ? pool->taken > 2 : pool->taken < pipeline->count;

	return more_may_come && pool->threads < gf_min(pipeline->threads, GF_MAX_THREADS) &&
	    pool->threads + pool->spare_slots < most_pieces(pipeline);
}

static void note_failure(struct slot *slot)
{
	slot->has_failed = true;
	gf_cancel_later(&slot->ticket);
}

/* Returns as the pipeline's `take` does, but 0 also if this thread is one too many. */
static int take_in_turn(struct gf_pool *pool, struct slot *slot, int prepared)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	int result = prepared;

	slot->ticket = (struct gf_ticket){.pool = pool, .number = pool->taken};
	if (pool->ended || pool->first_failure != UINT64_MAX)
		return 0;
	if (result == 0 && pool->threads > most_pieces(pipeline) &&
	    !pthread_equal(pthread_self(), pool->caller)) {
		pool->threads--;
		return 0;
	}
	if (result == 0)
		result = pipeline->take ? pipeline->take(pipeline->context, slot->state, &slot->err)
		                        : pool->taken < pipeline->count;
	pool->taken += result != 0;
	pool->ended = result != 1;
	return result;
}

/* Returns false when this thread is done. Otherwise the slot's ticket must go through to the commit. */
static bool take(struct gf_pool *pool, struct slot *slot)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	int result = pipeline->prepare ? pipeline->prepare(pipeline->context, slot->state, &slot->err) : 0;
	uint32_t place = pool->takers++;

	gf_turn_await(&pool->taking, place);
	uint64_t since = gf_span_clock();

	result = take_in_turn(pool, slot, result);
	bool adds_thread = result == 1 && wants_thread(pool);

	pool->threads += adds_thread;
	gf_span_count(&pool->taking.stage, since);
	gf_turn_pass(&pool->taking, place);
	if (result < 0)
		note_failure(slot);
	if (adds_thread)
		gf_team_add(&pool->team);
	return slot->is_used = result != 0;
}

/* Returns whether the work should wait. */
static bool start(struct gf_pool *pool, struct slot *slot)
{
	const struct gf_pipeline *pipeline = pool->pipeline;

	if (slot->has_failed || !pipeline->start)
		return false;
	int result = pipeline->start(pipeline->context, slot->state, &slot->ticket, &slot->err);

	if (result < 0)
		note_failure(slot);
	/* The next piece cannot start before this one has been through these sections. */
	skip_to(&slot->ticket, GF_SECTION_SUBMIT + 1);
	return result > 0;
}

/* The turn has come. */
static void commit(struct gf_pool *pool, struct slot *slot)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	uint64_t number = slot->ticket.number;
	uint64_t since = slot->ticket.is_first ? slot->ticket.first_at : gf_span_clock();

	if (number < pool->first_failure && pipeline->commit &&
	    pipeline->commit(pipeline->context, slot->state, &slot->err))
		note_failure(slot);
	if (number == pool->first_failure) {
		if (pipeline->failed)
			pipeline->failed(pipeline->context, slot->state, &slot->err);
		gf_fail_as(pool->err, &slot->err);
	}
	gf_span_count(&pool->committing.stage, since);
	gf_turn_pass(&pool->committing, (uint32_t)number);
}

/* Whoever leaves a piece or passes the turn calls this next, so one of the two sees what the other has done. */
static void commit_left_pieces(struct gf_pool *pool)
{
	for (;;) {
		pthread_mutex_lock(&pool->lock);
		struct slot **link = &pool->left;

		while (*link && (uint32_t)(*link)->ticket.number != pool->committing.next)
			link = &(*link)->next_left;
		struct slot *slot = *link;

		if (slot)
			*link = slot->next_left;
		pthread_mutex_unlock(&pool->lock);
		if (!slot)
			return;
		commit(pool, slot);
	}
}

static void work_and_commit(struct gf_pool *pool, struct slot *slot)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	uint32_t number = (uint32_t)slot->ticket.number;

	if (!slot->has_failed && pipeline->work(pipeline->context, slot->state, &slot->ticket, &slot->err))
		note_failure(slot);
	skip_to(&slot->ticket, GF_SECTIONS);
	bool is_early = !gf_turn_has_come(&pool->committing, number);

	if (is_early && pipeline->may_leave && pipeline->may_leave(pipeline->context, slot->state)) {
		pthread_mutex_lock(&pool->lock);
		slot->next_left = pool->left;
		pool->left = slot;
		pthread_mutex_unlock(&pool->lock);
	} else {
		gf_turn_await(&pool->committing, number);
		commit(pool, slot);
	}
	if (pipeline->may_leave)
		commit_left_pieces(pool);
}

/* Returns NULL if there is no memory for one. */
static struct slot *add_slot(struct gf_pool *pool)
{
	struct slot *slot = calloc(1, sizeof *slot + pool->pipeline->state_size);

	if (!slot)
		return NULL;
	pthread_mutex_lock(&pool->lock);
	slot->next = pool->slots;
	pool->slots = slot;
	pthread_mutex_unlock(&pool->lock);
	return slot;
}

static bool claim_spare_slot(struct gf_pool *pool)
{
	uint32_t spare = pool->spare_slots;

	return spare < SPARE_SLOTS && pool->threads + spare < most_pieces(pool->pipeline) &&
	    atomic_compare_exchange_strong(&pool->spare_slots, &spare, spare + 1);
}

/* The first that is free, since it is likeliest to be in the cache; or a new one; or the next to be free. */
static struct slot *choose_slot(struct gf_pool *pool, struct slot *slots[SLOTS], bool overlaps)
{
	struct slot *oldest = slots[0];
	unsigned count = 0;

	for (; count < SLOTS && slots[count]; count++) {
		struct slot *slot = slots[count];

		slot->is_used &= !gf_turn_has_come(&pool->committing, (uint32_t)slot->ticket.number + 1);
		if (!slot->is_used)
			return slot;
		oldest = slot->ticket.number < oldest->ticket.number ? slot : oldest;
	}
	bool may_add = (overlaps && count == 1) || (count < SLOTS && claim_spare_slot(pool));

	return may_add && (slots[count] = add_slot(pool)) ? slots[count] : oldest;
}

static void take_pieces(struct gf_pool *pool, struct slot *slot)
{
	struct slot *slots[SLOTS] = {slot}, *waiting = NULL;

	while (take(pool, slot)) {
		uint64_t since = gf_span_clock();
		bool should_wait = start(pool, slot);

		if (waiting)
			work_and_commit(pool, waiting);
		if (!should_wait)
			work_and_commit(pool, slot);
		gf_span_count(NULL, since);
		waiting = should_wait ? slot : NULL;
		slot = choose_slot(pool, slots, should_wait);
		if (slot == waiting) {
			work_and_commit(pool, slot);
			waiting = NULL;
		}
		if (slot->is_used)
			gf_turn_await(&pool->committing, (uint32_t)slot->ticket.number + 1);
	}
	if (waiting)
		work_and_commit(pool, waiting);
}

static void run_thread(void *context)
{
	struct gf_pool *pool = context;
	struct slot *slot = add_slot(pool);

	if (slot)
		take_pieces(pool, slot);
}

static int close_slots(struct gf_pool *pool, struct gf_error *err)
{
	const struct gf_pipeline *pipeline = pool->pipeline;
	bool failed = pool->first_failure != UINT64_MAX;

	for (struct slot *slot; (slot = pool->slots); free(slot)) {
		pool->slots = slot->next;
		if (!failed && pipeline->finish)
			failed = pipeline->finish(pipeline->context, slot->state, err);
		if (pipeline->close)
			pipeline->close(pipeline->context, slot->state);
	}
	return failed ? -1 : 0;
}

int gf_pipeline_run(const struct gf_pipeline *pipeline, struct gf_error *err)
{
	_Alignas(64) struct gf_pool pool = {.pipeline = pipeline,
	    .err = err,
	    .caller = pthread_self(),
	    .threads = 1,
	    .first_failure = UINT64_MAX,
	    .lock = PTHREAD_MUTEX_INITIALIZER};
	struct slot *slot = add_slot(&pool);

	if (!slot)
		return gf_fail_memory(err);
	gf_team_open(&pool.team, run_thread, &pool);
	take_pieces(&pool, slot);
	gf_team_close(&pool.team);
	return close_slots(&pool, err);
}

struct loop {
	void (*work)(void *context, size_t index);
	void *context;
	size_t count;
	_Atomic size_t next;
	_Atomic int missing; /* threads */
	struct gf_team team;
};

/* Each thread calls two more, so that none spends long on it. */
static void run_loop(void *context)
{
	struct loop *loop = context;

	for (int i = 0; i < 2 && loop->next < loop->count && loop->missing-- > 0; i++)
		gf_team_add(&loop->team);
	for (size_t index; (index = loop->next++) < loop->count;) {
		uint64_t since = gf_span_clock();

		loop->work(loop->context, index);
		gf_span_count(NULL, since);
	}
}

void gf_parallel_for(unsigned threads, size_t count, void (*work)(void *context, size_t index), void *context)
{
	struct loop loop = {
	    .work = work, .context = context, .count = count, .missing = (int)gf_min(threads, count) - 1};

	gf_team_open(&loop.team, run_loop, &loop);
	run_loop(&loop);
	gf_team_close(&loop.team);
}
