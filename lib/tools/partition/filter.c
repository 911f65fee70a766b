/* --filter: feeds each part to a shell command. The part's name is in the environment, never in the text. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/children.h"
#include "tools/partition/partitioner.h"

struct filters {
	const struct gf_partitioner *job;
	char **environment; /* ours, with GPART first */
	struct gf_buffer variable;
	pid_t *children; /* for each part that has started; 0 once it has ended */
	uint32_t oldest, started, running;
};

static int copy_environment(struct filters *filters, struct gf_error *err)
{
	size_t count = 0, kept = 1;

	while (environ[count])
		count++;
	if (!(filters->environment = gf_alloc(count + 2, sizeof *environ, err)))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (strncmp(environ[i], "GPART=", 6) != 0)
			filters->environment[kept++] = environ[i];
	return 0;
}

static int name_size(const struct filters *filters, const char *path)
{
	return (int)(strlen(path) - strlen(filters->job->suffix));
}

/* Returns an errno value. */
static int spawn(struct filters *filters, int input)
{
	char *arguments[] = {"sh", "-c", (char *)filters->job->options->filter, NULL};
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	filters->environment[0] = (char *)filters->variable.data;
	if (!(code = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO)))
		code = posix_spawn(&filters->children[filters->started], "/bin/sh", &actions, NULL, arguments,
		    filters->environment);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

static int start_next(struct filters *filters, struct gf_error *err)
{
	const char *path = gf_fanout_part(&filters->job->files.fanout, filters->started)->path;

	filters->variable.size = 0;
	if (gf_buffer_printf(&filters->variable, err, "GPART=%.*s", name_size(filters, path), path))
		return -1;
	int input = gf_directory_open(&filters->job->files.fanout.directory, path, O_RDONLY);
	int code = input < 0 ? errno : spawn(filters, input);

	if (input >= 0)
		close(input);
	errno = code;
	if (code)
		return gf_fail_errno(err, "--filter: cannot start the command for %s", path);
	filters->started++;
	filters->running++;
	return 0;
}

/* The commands write to our standard output. If its reader has left, we get what a write of our own would. */
static void pass_on_closed_pipe(int status)
{
	struct pollfd output = {.fd = STDOUT_FILENO};
	int number = WIFEXITED(status) ? WEXITSTATUS(status) - 128 : WTERMSIG(status);

	if (number == SIGPIPE && poll(&output, 1, 0) > 0)
		raise(SIGPIPE);
}

static int await_one(struct filters *filters, struct gf_error *err)
{
	uint32_t part = filters->oldest;
	int status;
	pid_t child = wait(&status);

	if (child < 0 && errno != EINTR) {
		filters->running = 0;
		return gf_fail_errno(err, "--filter: cannot wait for the command");
	}
	while (part < filters->started && filters->children[part] != child)
		part++;
	/* A shell that ran this program in its own place may have left it other children. */
	if (part == filters->started)
		return 0;
	filters->children[part] = 0;
	pass_on_closed_pipe(status);
	filters->running--;
	while (filters->oldest < filters->started && filters->children[filters->oldest] == 0)
		filters->oldest++;
	const char *path = gf_fanout_part(&filters->job->files.fanout, part)->path;

	return status == 0 ? 0
	                   : gf_fail(err, "--filter: the command for %.*s ended with %s %d",
	                         name_size(filters, path), path, WIFEXITED(status) ? "status" : "signal",
	                         WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

int gf_run_filters(const struct gf_partitioner *job, struct gf_error *err)
{
	struct filters filters = {
	    .job = job, .children = gf_alloc(job->files.fanout.count, sizeof(pid_t), err)};
	bool failed = !filters.children || copy_environment(&filters, err);

	gf_children_track(filters.children, job->files.fanout.count);
	/* After a failure no more start, and those that are running may finish. */
	while (filters.running || (!failed && filters.started < job->files.fanout.count)) {
		if (!failed && filters.started < job->files.fanout.count &&
		    filters.running < job->options->jobs)
			failed = start_next(&filters, err);
		else
			failed |= await_one(&filters, err) != 0;
	}
	gf_children_track(NULL, 0);
	free(filters.children);
	free(filters.environment);
	gf_buffer_free(&filters.variable);
	return failed ? -1 : 0;
}
