/* Raw values, row after row, with nothing around them. */
#include "tools/matrix/binary.h"
#include "tools/matrix/formats.h"

int gf_split_raw(struct gf_split *split, struct gf_error *err)
{
	struct gf_schema value = {0};
	int failed = gf_schema_set_layout(&value, split->run.job->input.layout, err);
	struct gf_binary_matrix matrix = {.value_size = value.record_size, .shape_source = "--shape"};

	if (!failed && value.width > 1)
		failed = gf_fail_usage(
		    err, "--binary: a matrix has one type for all its values, as in -b f64 --shape=1000x50");
	gf_schema_free(&value);
	split->parts.extension = "bin";
	return failed ? -1 : gf_split_binary(split, &matrix, err);
}

/* Only the manifest says how large a value is. */
static int join_band(void *context, struct gf_part_reader *readers, uint32_t count, struct gf_error *err)
{
	struct gf_merge *merge = context;
	struct gf_tile first = gf_tile_of(&merge->grid, 0);

	if (first.rows == 0 || first.columns == 0)
		return 0;
	uint64_t value_size = merge->parts.items->bytes / first.rows / first.columns;

	if (value_size == 0)
		return gf_fail_part(readers, err, GF_PART_IS_SHORT);
	return gf_join_binary(merge, readers, count, value_size, err);
}

int gf_merge_raw(struct gf_merge *merge, struct gf_error *err)
{
	return gf_merge_bands(merge, &(struct gf_joining){merge, NULL, join_band}, err);
}
