/*
 * Adds up the user time of each thread as it ends, which the device's never does. Subtracting that one's from
 * the process's would not do: the kernel splits each into user and system time by samples of its own.
 */
#include "runtime.h"

#include <errno.h>
#include <new>
#include <pthread.h>

namespace
{

struct Start {
	void *(*run)(void *);
	void *argument;
};

void *run_and_account(void *start)
{
	Start copy = *static_cast<Start *>(start);

	delete static_cast<Start *>(start);
	void *result = copy.run(copy.argument);

	simt::usage().host_microseconds += simt::user_microseconds();
	return result;
}

} // namespace

/* The linker's names, under --wrap=pthread_create. */
extern "C" {
int create_plainly(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) __asm__(
    "__real_pthread_create");
int create_accounted(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *) __asm__(
    "__wrap_pthread_create");
}

int create_accounted(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	Start *start = new (std::nothrow) Start{run, argument};
	int error = start ? create_plainly(thread, attributes, run_and_account, start) : EAGAIN;

	if (error)
		delete start;
	return error;
}
