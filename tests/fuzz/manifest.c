/* A directory for --merge, --force and as an input. Form feeds separate its files, and the first line of each
 * is its name.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "file/directory.h"
#include "harness.h"
#include "tools/matrix/matrix.h"
#include "tools/partition/partition.h"

static void put_parts(struct gf_text input)
{
	EXPECT(mkdir(scratch("parts"), 0700) == 0);
	while (input.size) {
		struct gf_text content = take_until(&input, '\f'), name = take_until(&content, '\n');
		char path[64];

		snprintf(path, sizeof path, "parts/%.*s", (int)name.size, name.size ? (char *)name.bytes : "");
		const char *stem = path + strlen("parts/");

		if (!strchr(stem, '/') && stem[strspn(stem, ".")])
			put_file(path, content);
	}
}

/* The manifest chooses the dialect, and the lines to skip. */
static void read_as_input(const char *directory)
{
	struct gf_job job = open_job(&directory, "rows", NULL);
	struct gf_error err = {0};

	job.to = GF_TO_CSV;
	close_job(&job,
	    gf_partition(
	        &job, &(struct gf_partition_job){.split = GF_UNSPLIT, .destination = GF_TO_OUTPUT}, &err),
	    &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *copy = padded_copy((struct gf_text){data, size}, 1, 0);
	struct gf_text input = {copy, size};
	bool little_memory = take_byte(&input) & 1;

	put_parts(input);
	const char *parts = scratch("parts");
	struct gf_job job = open_job(&parts, "merged", NULL);
	struct gf_directory replacement = {0};
	struct gf_error err = {0}, refusal = {0};

	job.memory = little_memory ? 1 : job.memory;
	close_job(&job, gf_merge_matrix(&job, parts, &err), &err);
	EXPECT(gf_directory_stage(&replacement, parts, true, false, &refusal) == 0 || *refusal.what);
	gf_directory_discard(&replacement);
	read_as_input(parts);
	remove_directory("parts");
	free(copy);
	return 0;
}
