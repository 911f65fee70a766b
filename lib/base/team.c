#include "base/team.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

struct gf_helper {
	struct gf_helper *next;
	struct gf_team *team; /* NULL tells it to end */
	sem_t called, returned;
	pthread_t thread;
};

/* For the list of idle helpers, and for each team's. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gf_helper *idle;

static void push(struct gf_helper **list, struct gf_helper *helper)
{
	pthread_mutex_lock(&lock);
	helper->next = *list;
	*list = helper;
	pthread_mutex_unlock(&lock);
}

static struct gf_helper *pop(struct gf_helper **list)
{
	pthread_mutex_lock(&lock);
	struct gf_helper *helper = *list;

	if (helper)
		*list = helper->next;
	pthread_mutex_unlock(&lock);
	return helper;
}

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

/* An idle helper takes no signal, so that between phases the main thread can hold them all back. */
static void *help(void *argument)
{
	struct gf_helper *helper = argument;
	sigset_t every, usual;

	sigfillset(&every);
	pthread_sigmask(SIG_BLOCK, &every, &usual);
	for (await(&helper->called); helper->team; await(&helper->called)) {
		pthread_sigmask(SIG_SETMASK, &usual, NULL);
		gf_phase_join(&helper->team->phase);
		helper->team->run(helper->team->context);
		pthread_sigmask(SIG_BLOCK, &every, NULL);
		sem_post(&helper->returned);
	}
	return NULL;
}

static bool create_thread(struct gf_helper *helper)
{
	pthread_attr_t attributes;

	if (pthread_attr_init(&attributes))
		return false;
	pthread_attr_setstacksize(&attributes, GF_STACK_SIZE);
	bool is_created = pthread_create(&helper->thread, &attributes, help, helper) == 0;

	pthread_attr_destroy(&attributes);
	return is_created;
}

/* Linux may leave a new thread behind its maker for some 10 ms, so it is moved off that CPU and set free. */
static void move_away(pthread_t thread)
{
	cpu_set_t allowed, others;
	int here = sched_getcpu();

	if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed))
		return;
	others = allowed;
	CPU_CLR(here, &others);
	if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
		pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

static struct gf_helper *new_helper(void)
{
	struct gf_helper *helper = calloc(1, sizeof *helper);

	if (helper && !sem_init(&helper->called, 0, 0) && !sem_init(&helper->returned, 0, 0) &&
	    create_thread(helper))
		return helper;
	free(helper);
	return NULL;
}

void gf_team_open(struct gf_team *team, void (*run)(void *context), void *context)
{
	*team = (struct gf_team){.run = run, .context = context};
	gf_phase_begin(&team->phase);
}

void gf_team_add(struct gf_team *team)
{
	struct gf_helper *helper = pop(&idle);
	bool is_new = !helper;

	if (is_new && !(helper = new_helper()))
		return;
	pthread_t thread = helper->thread;

	helper->team = team;
	push(&team->helpers, helper);
	sem_post(&helper->called);
	if (is_new)
		move_away(thread);
}

/* A helper lists any that it adds before it returns, so none is missed. */
void gf_team_close(struct gf_team *team)
{
	for (struct gf_helper *helper; (helper = pop(&team->helpers)); push(&idle, helper))
		await(&helper->returned);
	gf_phase_end(&team->phase);
}

void gf_end_helpers(void)
{
	for (struct gf_helper *helper = idle; helper; helper = helper->next) {
		helper->team = NULL;
		sem_post(&helper->called);
	}
	for (struct gf_helper *helper; (helper = pop(&idle)); free(helper))
		pthread_join(helper->thread, NULL);
}
