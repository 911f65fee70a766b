#include "engine/output_name.h"

#include <stdio.h>

static const struct {
	const char *suffix, *advice;
} unwritten[] = {
    {".parquet", "write .csv, and convert that with DuckDB"},
    {".xlsx", "write .csv, which spreadsheets open"},
    {".zip", "name it .gz or .zst"},
    {".npy", "write .bin, which numpy.fromfile reads, or .csv"},
};

static const char *const row_suffixes[] = {".csv", ".tsv", ".jsonl"};

int gf_open_row_output(
    struct gf_output *out, const struct gf_job *job, const char *also_written, struct gf_error *err)
{
	const char *path = job->output ? job->output : "-";
	struct gf_output_options options = {{gf_codec_for_name(path), job->level}, job->threads, job->sync};

	for (size_t i = 0; i < sizeof unwritten / sizeof *unwritten; i++) {
		const char *suffix = unwritten[i].suffix;

		if (gf_name_has_suffix(path, suffix) && !(also_written && strcmp(suffix, also_written) == 0))
			return gf_fail_usage(
			    err, "%s: rows are not written as %s; %s", path, suffix, unwritten[i].advice);
	}
	return gf_check_compression(options.compression, path, err) ? -1
	                                                            : gf_output_open(out, path, options, err);
}

/* No other name means anything here, so that scripts find their rejects as they always have. */
int gf_open_rejects(struct gf_output *out, const struct gf_job *job, struct gf_error *err)
{
	const char *suffix = strrchr(job->rejects, '.');
	const struct gf_codec *codec = suffix && strcmp(suffix, gf_gzip.suffix) == 0 ? &gf_gzip : NULL;

	return gf_output_open(
	    out, job->rejects, (struct gf_output_options){{codec, 0}, job->threads, job->sync}, err);
}

/* The format that the name of -o says, or NULL. */
static const char *named_format(const struct gf_job *job)
{
	for (size_t i = 0; job->output && i < sizeof row_suffixes / sizeof *row_suffixes; i++)
		if (gf_name_has_suffix(job->output, row_suffixes[i]))
			return row_suffixes[i] + 1;
	return NULL;
}

bool gf_output_name_misleads(const struct gf_job *job, const char *extension)
{
	const char *named = named_format(job);

	for (size_t i = 0; named && i < sizeof row_suffixes / sizeof *row_suffixes; i++)
		if (strcmp(extension, row_suffixes[i] + 1) == 0)
			return strcmp(extension, named) != 0;
	return false;
}

void gf_warn_of_output_name(const struct gf_job *job, const char *extension, bool takes_to)
{
	struct gf_error warning = {0};

	if (!gf_output_name_misleads(job, extension))
		return;
	gf_fail(&warning, "%s: the rows in it are %s, whatever its name says; %s--to=%s converts them",
	    job->output, extension, takes_to ? "" : "a pipe to gpartition ", named_format(job));
	job->warn(gf_message(&warning).text);
}
