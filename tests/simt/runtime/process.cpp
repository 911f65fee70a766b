/* Settings, fatal reports, and what happens at exit. */
#include "runtime.h"

#include <link.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

namespace simt
{
namespace
{

constexpr int bug_status = 70;
const pid_t first_process = getpid();
const void *blamed;
struct sigaction previous_segv;

uint64_t number_from(const char *variable, uint64_t otherwise)
{
	const char *text = getenv(variable);
	char *end;

	if (!text || !*text)
		return otherwise;
	uint64_t value = strtoull(text, &end, 10);
	if (*end) {
		dprintf(STDERR_FILENO, "simt: %s must be a number, not '%s'\n", variable, text);
		_exit(bug_status);
	}
	return value;
}

/* By default one card with few processors, so that grids sized by their number stay small. */
void read_cards(Settings &result)
{
	const char *list = getenv("SIMT_CARDS");
	char *at = const_cast<char *>(list && *list ? list : "90:2");

	for (result.card_count = 0; *at && result.card_count < 8; at += *at == ',') {
		Card &card = result.cards[result.card_count++];

		card.arch = int(strtol(at, &at, 10));
		card.processors = int(strtol(at + (*at == ':'), &at, 10));
		card.is_taken = *at == '!';
		at += card.is_taken;
	}
}

Settings read_settings()
{
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");
	Settings result;

	result.seed = number_from("SIMT_SEED", 0);
	result.fail_call = number_from("SIMT_FAIL_CALL", 0);
	result.fail_sticky = number_from("SIMT_FAIL_STICKY", 0);
	result.hang_call = number_from("SIMT_HANG_CALL", 0);
	result.hang_milliseconds = number_from("SIMT_HANG_MS", UINT32_MAX);
	result.flipped_byte = number_from("SIMT_FLIP_BYTE", UINT64_MAX);
	result.memory = number_from("SIMT_MEMORY", uint64_t(8) << 30);
	result.reports_leaks = number_from("SIMT_LEAKS", 1);
	read_cards(result);
	if (visible && (!*visible || *visible == '-'))
		result.card_count = 0;
	return result;
}

dl_phdr_info main_program()
{
	dl_phdr_info program;
	auto take_first = [](dl_phdr_info *info, size_t, void *out) {
		*static_cast<dl_phdr_info *>(out) = *info;
		return 1;
	};

	dl_iterate_phdr(take_first, &program);
	return program;
}

void print_kernel_position()
{
	uintptr_t code = blamed ? uintptr_t(blamed) - 1 : uintptr_t(running.code);
	char path[4096] = "";

	dprintf(STDERR_FILENO, "simt: in block %u, thread %u", blockIdx.x, threadIdx.x);
	if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
		dprintf(STDERR_FILENO, "; see addr2line -Cfipe %s %#zx", path, code - main_program().dlpi_addr);
	dprintf(STDERR_FILENO, "\n");
}

void on_segv(int, siginfo_t *info, void *)
{
	if (on_device_thread())
		die("the device touched %p: out of bounds, freed, or past its stack", info->si_addr);
	sigaction(SIGSEGV, &previous_segv, nullptr); /* the fault repeats, and takes its usual course */
}

void write_call_count(const char *path)
{
	FILE *file = fopen(path, "w");

	if (!file || fprintf(file, "%ju\n", uintmax_t(calls_made())) < 0 || fclose(file))
		die("%s: %m", path);
}

void write_usage(const char *path)
{
	const Usage &used = usage();
	FILE *file = fopen(path, "w");

	if (!file ||
	    fprintf(file,
	        "host_microseconds %ju\nwaits %ju\nallocations %ju\nbytes_back %ju\npinned %ju\n"
	        "on_card %ju\ncard %ju\n",
	        uintmax_t(user_microseconds() + used.host_microseconds), uintmax_t(used.waits),
	        uintmax_t(used.allocations), uintmax_t(used.bytes_back), uintmax_t(used.most_pinned),
	        uintmax_t(used.most_on_card), uintmax_t(used.card)) < 0 ||
	    fclose(file))
		die("%s: %m", path);
}

/* A destructor runs after the program's own atexit handlers. */
__attribute__((destructor)) void at_exit()
{
	if (getpid() != first_process)
		return;
	if (const char *path = getenv("SIMT_CALLS_FILE"))
		write_call_count(path);
	if (const char *path = getenv("SIMT_USAGE_FILE"))
		write_usage(path);
	if (settings().reports_leaks)
		report_leaks();
}

} // namespace

const Settings &settings()
{
	static const Settings once = read_settings();

	return once;
}

Usage &usage()
{
	static Usage once;

	return once;
}

uint64_t user_microseconds()
{
	rusage used = {};

	getrusage(RUSAGE_THREAD, &used);
	return uint64_t(used.ru_utime.tv_sec) * 1000000 + uint64_t(used.ru_utime.tv_usec);
}

void blame(const void *code)
{
	blamed = code;
}

void die(const char *format, ...)
{
	char message[512];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof message, format, args);
	va_end(args);
	dprintf(STDERR_FILENO, "simt: %s (SIMT_SEED=%ju)\n", message, uintmax_t(settings().seed));
	if (on_device_thread() && running.code)
		print_kernel_position();
	_exit(bug_status);
}

void catch_device_faults()
{
#ifdef __SANITIZE_ADDRESS__
	constexpr bool sanitizer_reports_them = true;
#else
	constexpr bool sanitizer_reports_them = false;
#endif
	static char stack[64 << 10];
	stack_t alternate = {stack, 0, sizeof stack};
	struct sigaction action = {};

	if (sanitizer_reports_them)
		return;
	action.sa_sigaction = on_segv;
	action.sa_flags = SA_SIGINFO | SA_ONSTACK;
	sigaltstack(&alternate, nullptr);
	sigaction(SIGSEGV, &action, &previous_segv);
}

Span thread_local_storage()
{
	dl_phdr_info program = main_program();

	for (int i = 0; i < program.dlpi_phnum; i++)
		if (program.dlpi_phdr[i].p_type == PT_TLS)
			return {static_cast<char *>(program.dlpi_tls_data), program.dlpi_phdr[i].p_memsz};
	return {};
}

} // namespace simt
