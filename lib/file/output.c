#include "file/output.h"

#include <unistd.h>

#include "base/system.h"

int gf_output_open(struct gf_output *out, const char *path, unsigned flags, struct gf_error *err)
{
	if (!path || strcmp(path, "-") == 0) {
		out->name = "(stdout)";
		out->fd = STDOUT_FILENO;
		out->owns_fd = true;
	} else {
		const struct gf_codec *codec = gf_codec_for_name(path, false);

		out->name = path;
		out->sync = flags & GF_OUTPUT_SYNC;
		out->codec = (flags & GF_OUTPUT_CODEC_BY_NAME) && codec && codec->encode ? codec : NULL;
		if (gf_output_open_path(out, err))
			return -1;
	}
	gf_widen_pipe(out->fd);
	return 0;
}

int gf_output_pack(const struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	return out->codec && bytes->size ? out->codec->encode(bytes, err) : 0;
}

int gf_output_write(struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	size_t size = bytes->size;

	out->written |= size > 0;
	bytes->size = 0;
	return gf_write_all(out->fd, bytes->data, size, out->name, err);
}

int gf_output_put(struct gf_output *out, struct gf_buffer *bytes, struct gf_error *err)
{
	return gf_output_pack(out, bytes, err) || gf_output_write(out, bytes, err) ? -1 : 0;
}

/* A file of no bytes is not valid under any codec. */
static int write_empty_stream(struct gf_output *out, struct gf_error *err)
{
	struct gf_buffer empty = {0};
	bool failed = out->codec->encode(&empty, err) || gf_output_write(out, &empty, err);

	gf_buffer_free(&empty);
	return failed ? -1 : 0;
}

int gf_output_finish(struct gf_output *out, struct gf_error *err)
{
	if (!out->owns_fd)
		return 0;
	if (out->codec && !out->written && write_empty_stream(out, err))
		return -1;
	if (out->sync && out->temporary.exists && fsync(out->fd))
		return gf_fail_errno(err, "%s: cannot sync", out->name);
	out->owns_fd = false;
	return gf_close(&out->fd, out->name, err);
}

int gf_output_commit(struct gf_output *out, struct gf_error *err)
{
	if (gf_output_finish(out, err))
		return -1;
	if (!out->temporary.exists)
		return 0;
	return gf_temporary_publish(&out->temporary, out->target, GF_REPLACE, out->sync, out->name, err);
}

void gf_output_discard(struct gf_output *out)
{
	if (out->owns_fd && out->fd != STDOUT_FILENO)
		close(out->fd);
	out->owns_fd = false;
	gf_temporary_discard(&out->temporary);
}
