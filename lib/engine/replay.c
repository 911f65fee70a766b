#include "engine/replay.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/pass.h"
#include "format/listing.h"

struct source {
	struct gf_source source;
	const struct gf_replay *replay;
	size_t taken;
};

int gf_identify_file(const struct gf_piece *piece, struct gf_identity *file, struct gf_error *err)
{
	struct stat status = {0};

	if (piece->unread && fstat(piece->extent.fd, &status))
		return gf_fail_errno(err, "%s: cannot read", piece->name);
	*file = gf_identity_of(&status);
	return 0;
}

int gf_replay_note(struct gf_replay *replay, const struct gf_piece *piece, struct gf_identity file,
    uint64_t number, struct gf_error *err)
{
	uint64_t end = piece->extent.offset + piece->extent.size - piece->left_over;
	struct gf_replayed_chunk noted = {piece->chunk, number, piece->input,
	    piece->unread ? end - piece->chunk.size : replay->copies.size, !piece->unread, file};

	noted.chunk.data = NULL;
	if (noted.is_copy && gf_buffer_append(&replay->copies, piece->chunk.data, piece->chunk.size, err))
		return -1;
	return gf_array_push(&replay->chunks, noted, err);
}

void gf_replay_free(struct gf_replay *replay)
{
	gf_array_free(&replay->chunks);
	gf_buffer_free(&replay->copies);
}

/* The piece's extent has the chunk's place in the list. */
static int take(struct gf_source *base, struct gf_step *step, struct gf_error *err)
{
	struct source *source = (struct source *)base;

	(void)err;
	if (source->taken == source->replay->chunks.count)
		return 0;
	const struct gf_replayed_chunk *noted = &source->replay->chunks.items[source->taken];

	step->piece.extent.offset = source->taken++;
	step->piece.chunk = noted->chunk;
	step->number = noted->number;
	step->block_size = noted->chunk.size;
	step->faulty_origin = gf_origin_of(noted->input, 1);
	return 1;
}

/* An input that stays open for the whole run is not looked for by its name. */
static int open_again(const struct gf_input *input, size_t i)
{
	const struct gf_noted_part *part = gf_part_of(input, i);
	int held = input->copies && input->copies[i] >= 0 ? input->copies[i] : part ? part->fd : -1;

	if (held < 0 && strcmp(input->paths[i], "-") == 0)
		held = STDIN_FILENO;
	return held >= 0 ? fcntl(held, F_DUPFD_CLOEXEC, 0)
	                 : open(input->paths[i], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static int read_again(
    const struct gf_input *input, const struct gf_replayed_chunk *noted, uint8_t *out, struct gf_error *err)
{
	const char *name = gf_input_name(input->paths[noted->input - 1]);
	int fd = open_again(input, noted->input - 1), failed;
	struct stat now;

	if (fd < 0 || fstat(fd, &now))
		failed = gf_fail_errno(err, "%s: the GPU failed, and the file cannot be read again", name);
	else if (!gf_same_identity(gf_identity_of(&now), noted->file))
		failed = gf_fail(
		    err, "%s: the GPU failed, and the file has changed since it was read; try again", name);
	else
		failed = gf_read_at(fd, out, noted->chunk.size, noted->offset, name, err);
	if (fd >= 0)
		close(fd);
	return failed;
}

static int load(struct gf_source *base, struct gf_step *step, struct gf_error *err)
{
	const struct gf_replay *replay = ((struct source *)base)->replay;
	const struct gf_replayed_chunk *noted = &replay->chunks.items[step->piece.extent.offset];
	uint8_t *bytes = gf_buffer_room(&step->spilled_rows, noted->chunk.size, err);

	if (!(step->piece.chunk.data = bytes))
		return -1;
	if (!noted->is_copy)
		return read_again(&step->pass->run->reader.input, noted, bytes, err);
	memcpy(bytes, replay->copies.data + noted->offset, noted->chunk.size);
	return 0;
}

int gf_replay_run(const struct gf_replay *replay, struct gf_pass *pass, struct gf_error *err)
{
	struct source source = {{take, load}, replay, 0};

	for (size_t i = 0; i < replay->chunks.count; i++)
		pass->run->job->stats.reread += replay->chunks.items[i].chunk.size;
	pass->source = &source.source;
	pass->is_uncounted = true;
	int failed = gf_pass_run(pass, err);

	pass->source = NULL;
	return failed;
}
