#include "op/matrix.h"

int gf_split_matrix(struct gf_job *job, const struct gf_matrix_job *options, struct gf_error *err)
{
	(void)job, (void)options;
	return gf_fail(err, "--matrix is not built yet");
}

int gf_merge_matrix(struct gf_job *job, const char *directory, struct gf_error *err)
{
	(void)job, (void)directory;
	return gf_fail(err, "--merge is not built yet");
}
