#include "cli.h"

#include <inttypes.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/bulk.h"
#include "base/pipeline.h"
#include "base/shortcuts.h"
#include "base/span.h"
#include "base/system.h"
#include "device/cpu/cpu.h"
#include "devices.h"
#include "engine/prune.h"
#include "engine/scratch.h"
#include "machine.h"
#include "message.h"
#include "options.h"
#include "pipes.h"
#include "progress.h"
#include "signals.h"
#include "values.h"

static struct gf_listing inputs;
static double started;
static bool streams;

/* Chunk buffers are freed and made again all the time, and should not go back to the kernel in between. */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

static void apply_defaults(struct gf_job *job)
{
	const char *threads = variable("GFILTERS_THREADS"), *chunk = variable("GFILTERS_CHUNK");
	uint64_t chunk_size = chunk ? parse_size("GFILTERS_CHUNK", chunk) : 0;

	if (!job->threads && threads)
		job->threads = (unsigned)parse_number("GFILTERS_THREADS", threads, 1, GF_MAX_THREADS);
	if (!settings.device)
		settings.device = variable("GFILTERS_DEVICE") ? variable("GFILTERS_DEVICE") : "auto";
	if (strncmp(settings.device, "cuda:", 5) == 0)
		parse_number("--device=cuda", settings.device + 5, 0, INT_MAX);
	else
		parse_choice("--device", settings.device, "auto|cpu|cuda");
	job->chunk_size = chunk_size < GF_LARGEST_CHUNK ? chunk_size : GF_LARGEST_CHUNK;
	if (job->input.max_record > GF_LARGEST_RECORD)
		job->input.max_record = GF_LARGEST_RECORD;
}

static enum gf_pipe_outcome success_of(const struct gf_job *job)
{
	return job->has_empty_input ? GF_PIPE_EMPTY_INPUT : GF_PIPE_WHOLE_INPUT;
}

static void vouch(const struct gf_job *job)
{
	pipes_mark(success_of(job));
}

struct gf_job *cli_parse(const struct cli_tool *tool, int argc, char **argv)
{
	started = gf_seconds();
	tool_name = tool->name;
	streams = tool->streams;
	hold_standard_descriptors();
	catch_signals();
	keep_freed_memory();
	struct gf_job *job = read_options(tool, argc, argv);

	job->warn = say;
	job->vouch = vouch;
	apply_defaults(job);
	if (settings.stats)
		gf_span_start();
	return job;
}

const char *cli_take_operand(struct gf_job *job)
{
	if (job->input.path_count == 0)
		return NULL;
	job->input.path_count--;
	return *job->input.paths++;
}

bool cli_reads_stdin(const struct gf_job *job)
{
	for (size_t i = 0; i < job->input.path_count; i++)
		if (strcmp(job->input.paths[i], "-") == 0)
			return true;
	return job->input.path_count == 0;
}

void cli_need_little(struct gf_job *job)
{
	job->threads = job->threads ? job->threads : 1;
	job->memory = job->memory ? job->memory : UINT64_MAX;
}

int cli_start(struct gf_job *job, struct gf_error *err)
{
	static const char *const standard_input[] = {"-"};
	bool output_is_watched = (!job->output || strcmp(job->output, "-") == 0) && isatty(STDOUT_FILENO);

	if (job->input.path_count == 0) {
		job->input.paths = standard_input;
		job->input.path_count = 1;
	}
	if (output_is_watched)
		progress_make_way(streams && cli_reads_stdin(job));
	if (!job->threads)
		job->threads = usable_cpus();
	job->threads = threads_that_fit(job->threads);
	if (!job->memory)
		job->memory = usable_memory() / 2;
	gf_bulk_set_limit(job->memory);
	gf_scratch_set_limits(job->memory, job->threads);
	spare_address_space();
	if (open_devices(job, settings.device, err) ||
	    (!job->lists_inputs && gf_list_job_inputs(&inputs, job, err)))
		return -1;
	if (settings.progress == PROGRESS_ALWAYS ||
	    (settings.progress == PROGRESS_IF_WATCHED && isatty(STDERR_FILENO) && !output_is_watched))
		progress_start(&job->progress, settings.progress == PROGRESS_ALWAYS);
	return 0;
}

static void print_stats(const struct gf_job *job, const char *on_gpu)
{
	const struct gf_stats *stats = &job->stats;
	char shortcuts[GF_SHORTCUTS * 40] = "", *end = shortcuts;

	for (enum gf_shortcut i = 0; variable("GFILTERS_SHORTCUTS") && i < GF_SHORTCUTS; i++)
		end += sprintf(end, " %s=%" PRIu64, gf_shortcut_name(i), gf_shortcut_count(i));
	fprintf(stderr,
	    "device=%s rows_in=%" PRIu64 " rows_out=%" PRIu64 " bytes_in=%" PRIu64
	    " seconds=%.3f blank=%" PRIu64 " bad=%" PRIu64 " spilled=%" PRIu64 " chunks=%" PRIu64
	    " threads=%u simd=%s gpu_rows=%" PRIu64 " filtered=%" PRIu64 " parallelism=%.1f%s%s\n",
	    stats->gpu_rows || strncmp(settings.device, "cuda", 4) == 0 ? "cuda" : "cpu", stats->rows_in,
	    stats->rows_out, stats->bytes_in, gf_seconds() - started, stats->blank, stats->bad, gf_spilled(),
	    stats->chunks, job->threads, gf_cpu_simd(job->host), stats->gpu_rows, stats->filtered,
	    gf_parallelism(), on_gpu, shortcuts);
}

int cli_finish(struct gf_job *job, bool failed, const struct gf_error *err)
{
	enum gf_status status = !failed ? GF_OK : err->status ? err->status : GF_FAILED;

	struct gpu_stats on_gpu = gpu_stats_of(job, started);

	/* After a failure the pipes stay open until the exit, so that this command's message comes first. */
	if (status == GF_OK || status == GF_NOT_FOUND)
		pipes_end(success_of(job));
	else
		pipes_mark(GF_PIPE_FAILED);
	progress_stop();
	gf_end_helpers();
	close_gpu(job);
	if (status == GF_FAILED || status == GF_BAD_USAGE)
		say(gf_message(err).text);
	else if (settings.stats)
		print_stats(job, on_gpu.text);
	if (job->host)
		job->host->close(job->host);
	return exit_in_time((int)status);
}
