/* Matrix Market, .npy, cells with their .mtd, and dense text. Whatever can be split must merge again. */
#include "tools/matrix/matrix.h"
#include "harness.h"

static void merge(void)
{
	const char *parts = scratch("parts");
	struct gf_job job = open_job(&parts, "merged", NULL);
	struct gf_error err = {0};

	EXPECT(gf_merge_matrix(&job, parts, &err) == 0);
	close_job(&job, 0, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const formats[] = {
	    "NONE", "ROW_WISE", "COLUMN_BLOCK_WISE_N,2", "BLOCK_WISE_M_N,2,3"};
	struct gf_text input = {data, size};
	struct gf_matrix_job options = {.format = CHOOSE(&input, formats), .max_parts = 8};
	uint8_t choice = take_byte(&input);

	options.cells = choice & 1;
	if (options.cells)
		put_file("input.mtd", take_until(&input, '\f'));
	const char *path = put_file("input", input);
	struct gf_job job = open_job(&path, "parts", NULL);
	struct gf_error err = {0};

	job.input.header = choice & 2;
	job.chunk_size = choice & 4 ? 1 + choice / 8 : 4096;
	int failed = gf_split_matrix(&job, &options, &err);

	close_job(&job, failed, &err);
	if (!failed)
		merge();
	remove_directory("parts");
	return 0;
}
