#include "progress.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/system.h"
#include "message.h"

enum { BAR_WIDTH = 20, REDRAW_MS = 200, QUIET_MS = 1000, LOG_MS = 5000, LINE_SIZE = 160 };

static struct {
	const struct gf_progress *progress;
	bool running, asked;
	bool in_place;    /* one line is redrawn; otherwise each report is a line */
	bool beside_rows; /* the rows come to the terminal too */
	atomic_bool on_screen;
	double started;
	pthread_t thread;
	sem_t stop;
	int terminal; /* locked while this process has the line */
	int output;   /* keeps the next stage from seeing the end, and printing, until the line is clear */
} bar;

struct amount {
	char text[24];
};

static struct amount in_units(double bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	struct amount amount;
	int unit = 0;

	for (; bytes >= 1024 && unit < 4; unit++)
		bytes /= 1024;
	snprintf(amount.text, sizeof amount.text, "%.*f %s", unit > 0, bytes, units[unit]);
	return amount;
}

static void describe(char line[LINE_SIZE])
{
	double done = (double)bar.progress->done, total = (double)bar.progress->total;
	double rate = done / (gf_seconds() - bar.started + 1e-6);

	if (total == 0 || done > total) {
		snprintf(line, LINE_SIZE, "%s: %s, %s/s", tool_name, in_units(done).text, in_units(rate).text);
		return;
	}
	int filled = (int)(done / total * BAR_WIDTH);
	long left = done > 0 ? (long)((total - done) / rate + 0.5) : 0;

	snprintf(line, LINE_SIZE, "%s: [%-*.*s] %3.0f%% %s, %s/s, %ld:%02ld left", tool_name, BAR_WIDTH, filled,
	    "####################", done / total * 100, in_units(done).text, in_units(rate).text, left / 60,
	    left % 60);
}

static bool in_background(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* A lock belongs to an open file, and the inherited one is shared, so the terminal is opened again. */
static int reopen_terminal(void)
{
	return isatty(STDERR_FILENO) ? open("/proc/self/fd/2", O_WRONLY | O_NOCTTY | O_CLOEXEC) : -1;
}

/* The stages of a pipeline share a terminal, so only the one that holds its lock draws. */
static bool has_the_line(void)
{
	if (!in_background())
		return bar.terminal < 0 || flock(bar.terminal, LOCK_EX | LOCK_NB) == 0;
	bar.on_screen = false;
	flock(bar.terminal, LOCK_UN);
	return false;
}

static bool any_stage_has_the_line(void)
{
	int terminal = reopen_terminal();
	bool taken = terminal >= 0 && !in_background() && flock(terminal, LOCK_SH | LOCK_NB) != 0;

	if (terminal >= 0)
		close(terminal);
	return taken;
}

static void clear_line(void)
{
	(void)!write(STDERR_FILENO, "\r\033[K", 4);
}

static void draw(void)
{
	struct winsize window = {0};
	char line[LINE_SIZE];

	describe(line);
	if (!bar.in_place) {
		fprintf(stderr, "%s\n", line);
	} else if (has_the_line()) {
		ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
		bar.on_screen = true;
		fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : LINE_SIZE, line);
	}
}

static bool stopped_within(long milliseconds)
{
	struct timespec until;

	clock_gettime(CLOCK_REALTIME, &until);
	until.tv_nsec += milliseconds * 1000000;
	until.tv_sec += until.tv_nsec / 1000000000;
	until.tv_nsec %= 1000000000;
	return sem_timedwait(&bar.stop, &until) == 0;
}

static void *keep_drawing(void *unused)
{
	long period = bar.in_place ? REDRAW_MS : LOG_MS;

	if (stopped_within(bar.asked ? period : QUIET_MS))
		return unused;
	/* A stage that can tell the time left gets the first chance at the line. */
	if (bar.in_place && bar.progress->total == 0 && stopped_within(period))
		return unused;
	do
		draw();
	while (!stopped_within(period));
	return unused;
}

void progress_make_way(bool for_good)
{
	/* It stays open, and so locked, until the process ends. */
	int terminal = for_good ? reopen_terminal() : -1;

	bar.beside_rows = true;
	if (terminal >= 0)
		flock(terminal, LOCK_SH | LOCK_NB);
}

void progress_start(const struct gf_progress *progress, bool asked)
{
	bar.progress = progress;
	bar.asked = asked;
	bar.in_place = isatty(STDERR_FILENO) && !bar.beside_rows;
	bar.started = gf_seconds();
	bar.terminal = reopen_terminal();
	bar.output = bar.in_place ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
	sem_init(&bar.stop, 0, 0);
	bar.running = pthread_create(&bar.thread, NULL, keep_drawing, NULL) == 0;
}

void progress_stop(void)
{
	if (!bar.running)
		return;
	sem_post(&bar.stop);
	pthread_join(bar.thread, NULL);
	bar.running = false;
	if (bar.asked)
		draw();
	if (bar.on_screen && bar.asked)
		fputc('\n', stderr);
	else if (bar.on_screen)
		clear_line();
	bar.on_screen = false;
	if (bar.terminal >= 0)
		close(bar.terminal);
	if (bar.output >= 0)
		close(bar.output);
}

void progress_erase(void)
{
	if (atomic_exchange(&bar.on_screen, false) || any_stage_has_the_line())
		clear_line();
}
