#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/children.h"
#include "file/temporary.h"
#include "message.h"
#include "pipes.h"
#include "progress.h"

static void clean_up_and_die(int number)
{
	sigset_t only;

	progress_erase();
	if (!gf_temporaries_abandon())
		return;
	pipes_abandon();
	/* The others may mean something else to a command. */
	gf_children_signal(number == SIGINT || number == SIGHUP || number == SIGQUIT ? number : SIGTERM);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	raise(number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	/* The first process of a container cannot signal itself. */
	_exit(128 + number);
}

/* Only tables and spilled memory are mapped. Tables are replaced by a rename, so another has cut this one. */
static void report_lost_mapping(int number)
{
	static const char message[] =
	    ": the table was truncated while in use, or a disk failed; replace tables with -o or mv\n";

	(void)number;
	pipes_abandon();
	gf_temporaries_abandon();
	(void)!write(STDERR_FILENO, tool_name, strlen(tool_name));
	(void)!write(STDERR_FILENO, message, sizeof message - 1);
	_exit(GF_FAILED);
}

static void handle(int number, void (*handler)(int))
{
	struct sigaction action = {.sa_handler = handler};

	sigfillset(&action.sa_mask);
	sigaction(number, &action, NULL);
}

/* One that is ignored, as under nohup, stays so, and a profiler keeps its own. */
static void catch_if_fatal(int number)
{
	struct sigaction old;

	if (sigaction(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		handle(number, clean_up_and_die);
}

/* Any other status would have a script run the command again, and append its rows twice. */
static void ignore_signals(void)
{
	for (int number = 1; number <= SIGRTMAX; number++)
		signal(number, SIG_IGN);
}

void catch_signals(void)
{
	/* All that end a process, but for those of a crash. */
	static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ, SIGXCPU, SIGUSR1, SIGUSR2,
	    SIGALRM, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGSTKFLT};
	sigset_t pipe_signal;

	for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
		catch_if_fatal(fatal[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		catch_if_fatal(number);
	handle(SIGPIPE, clean_up_and_die);
	handle(SIGBUS, report_lost_mapping);
	gf_temporaries_on_directory(ignore_signals);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&pipe_signal);
	sigaddset(&pipe_signal, SIGPIPE);
	pthread_sigmask(SIG_UNBLOCK, &pipe_signal, NULL);
}

void hold_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && errno == EBADF &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
			_exit(GF_FAILED);
}
