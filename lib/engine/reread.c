#include "engine/reread.h"

int gf_note_inputs(const struct gf_input *input, struct gf_noted_inputs *noted, struct gf_error *err)
{
	for (size_t i = 0; i < input->path_count; i++) {
		struct stat status = {0};

		/* Opening it will say what is wrong with one that is missing. */
		if (strcmp(input->paths[i], "-") != 0 && stat(input->paths[i], &status))
			status.st_mode = 0;
		if (gf_array_push(noted, status, err))
			return -1;
	}
	return 0;
}

int gf_check_inputs(const struct gf_input *input, const struct gf_noted_inputs *noted, struct gf_error *err)
{
	const struct stat *before = noted->items;

	for (size_t i = 0; i < noted->count; i++) {
		struct stat now;

		if (!S_ISREG(before[i].st_mode))
			continue;
		if (stat(input->paths[i], &now))
			return gf_fail_errno(err, "%s: cannot read it a second time", input->paths[i]);
		if (now.st_dev != before[i].st_dev || now.st_ino != before[i].st_ino ||
		    now.st_size < before[i].st_size)
			return gf_fail(err,
			    "%s: the file was replaced or cut short while it was being read; try again",
			    input->paths[i]);
	}
	return 0;
}
