#include "file/fanout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "base/system.h"
#include "codec/gzip.h"
#include "row/hash.h"

enum {
	/* All buffers together should fit the last cache, but not at the price of tiny writes. */
	CACHED_TOTAL = 16 << 20,
	LARGEST_TOTAL = 256 << 20,
	LARGEST_BUFFER = 128 << 10,
	WORTHWHILE_BUFFER = 16 << 10,
	SMALLEST_BUFFER = 128,
	MANY_PIECES = 1024,
	/* For inputs, locks, scratch files and a GPU's driver. */
	OTHER_DESCRIPTORS = 64,
};

struct piece {
	struct gf_part *part;
	struct gf_buffer bytes; /* lent, if it has no capacity */
	uint64_t offset;
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

int gf_fanout_open(struct gf_fanout *fanout, const struct gf_directory *directory,
    struct gf_fanout_options options, struct gf_error *err)
{
	struct rlimit files = {0};
	uint64_t reserved = OTHER_DESCRIPTORS + 2 * (uint64_t)options.threads;

	getrlimit(RLIMIT_NOFILE, &files);
	fanout->directory = directory;
	fanout->gzip = options.gzip;
	fanout->threads = options.threads;
	fanout->memory = smaller(options.memory / 4, LARGEST_TOTAL);
	fanout->kept_open =
	    files.rlim_cur > 2 * reserved ? (uint32_t)smaller(files.rlim_cur - 2 * reserved, 1 << 16) : 0;
	sem_init(&fanout->spare_descriptors, 0, (unsigned)smaller(options.threads, files.rlim_cur / 16 + 1));
	fanout->blocks = gf_alloc(GF_MAX_PARTS / GF_PART_BLOCK, sizeof(struct gf_part *), err);
	return fanout->blocks ? 0 : -1;
}

static void choose_buffer_size(struct gf_fanout *fanout)
{
	uint64_t size = fanout->gzip ? LARGEST_BUFFER : smaller(CACHED_TOTAL / fanout->count, LARGEST_BUFFER);

	size = smaller(size > WORTHWHILE_BUFFER ? size : WORTHWHILE_BUFFER, fanout->memory / fanout->count);
	fanout->buffer_size = size > SMALLEST_BUFFER ? size : SMALLEST_BUFFER;
}

static int fail_on(
    const struct gf_fanout *fanout, const char *path, const struct gf_error *cause, struct gf_error *err)
{
	return gf_fail(err, "%s/%s%s", fanout->directory->name, path, cause->message);
}

int gf_fanout_add(struct gf_fanout *fanout, const char *path, struct gf_error *err)
{
	struct gf_part **block = &fanout->blocks[fanout->count / GF_PART_BLOCK];
	struct gf_error cause = {0};

	if (!*block && !(*block = gf_alloc(GF_PART_BLOCK, sizeof **block, err)))
		return -1;
	int fd = gf_directory_open(fanout->directory, path, O_WRONLY | O_CREAT | O_EXCL);

	if (fd < 0)
		return errno == EEXIST
		    ? 1
		    : gf_fail_errno(err, "%s/%s: cannot create", fanout->directory->name, path);
	struct gf_part *part = gf_fanout_part(fanout, fanout->count++);

	*part = (struct gf_part){.path = strdup(path), .fd = fd};
	choose_buffer_size(fanout);
	if (fanout->count > fanout->kept_open && gf_close(&part->fd, "", &cause))
		return fail_on(fanout, path, &cause, err);
	return part->path ? 0 : gf_fail_memory(err);
}

int gf_part_set_aside(struct gf_part *part, struct gf_write_queue *queue, struct gf_error *err)
{
	struct piece piece = {part, part->pending, part->bytes_set_aside};

	if (gf_buffer_append(&queue->pieces, &piece, sizeof piece, err))
		return -1;
	part->bytes_set_aside += part->pending.size;
	part->pending = (struct gf_buffer){0};
	return 0;
}

int gf_part_make_room(struct gf_fanout *fanout, struct gf_part *part, size_t size, struct gf_write_queue *queue,
    struct gf_error *err)
{
	size_t full = fanout->buffer_size;

	/* A part's buffer starts small, since most parts of very many stay small. */
	if (part->pending.size == 0 || part->pending.capacity * 2 <= full)
		return gf_buffer_reserve(&part->pending, size, err);
	return gf_part_set_aside(part, queue, err) ||
	        gf_buffer_reserve(&part->pending, size > full ? size : full, err)
	    ? -1
	    : 0;
}

int gf_part_lend(
    struct gf_part *part, const uint8_t *bytes, size_t size, struct gf_write_queue *queue, struct gf_error *err)
{
	if (part->pending.size && gf_part_set_aside(part, queue, err))
		return -1;
	struct piece piece = {part, {(uint8_t *)bytes, size, 0}, part->bytes_set_aside};

	part->bytes_set_aside += size;
	return gf_buffer_append(&queue->pieces, &piece, sizeof piece, err);
}

static void release(struct piece *piece)
{
	if (piece->bytes.capacity)
		gf_buffer_free(&piece->bytes);
}

static int reopen_and_write(struct gf_fanout *fanout, const struct piece *piece, struct gf_error *err)
{
	while (sem_wait(&fanout->spare_descriptors))
		continue;
	int fd = gf_directory_open(fanout->directory, piece->part->path, O_WRONLY);
	bool failed = fd < 0 ? gf_fail_errno(err, ": cannot open")
	                     : gf_write_at(fd, piece->bytes.data, piece->bytes.size, piece->offset, "", err);

	failed |= gf_close(&fd, "", err) != 0;
	sem_post(&fanout->spare_descriptors);
	return failed ? -1 : 0;
}

static int write_piece(struct gf_fanout *fanout, struct piece *piece, struct gf_error *err)
{
	const struct gf_part *part = piece->part;
	struct gf_error cause;

	cause.status = GF_OK;
	int failed = part->fd < 0
	    ? reopen_and_write(fanout, piece, &cause)
	    : gf_write_at(part->fd, piece->bytes.data, piece->bytes.size, piece->offset, "", &cause);

	release(piece);
	return failed ? fail_on(fanout, part->path, &cause, err) : 0;
}

static struct piece *pieces_end(const struct gf_write_queue *queue)
{
	return queue->pieces.data ? (struct piece *)(queue->pieces.data + queue->pieces.size) : NULL;
}

int gf_queue_write(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	struct piece *pieces = (struct piece *)queue->pieces.data;
	size_t count = queue->pieces.size / sizeof *pieces;
	/* Each thread starts at another part, since a file takes one write at a time. */
	size_t first = gf_scale(gf_fold((uintptr_t)queue, GF_HASH_A), count);

	for (size_t i = first; i < first + count; i++)
		if (fanout->gzip ? gf_gzip(&pieces[i % count].bytes, err)
		                 : write_piece(fanout, &pieces[i % count], err))
			return -1;
	return 0;
}

int gf_queue_relieve(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	if (fanout->gzip || queue->pieces.size < MANY_PIECES * sizeof(struct piece))
		return 0;
	return gf_queue_write(fanout, queue, err) ? -1 : gf_queue_commit(fanout, queue, err);
}

int gf_queue_commit(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	for (struct piece *piece = (struct piece *)queue->pieces.data;
	     fanout->gzip && piece != pieces_end(queue); piece++) {
		piece->offset = piece->part->compressed_size;
		piece->part->compressed_size += piece->bytes.size;
		if (write_piece(fanout, piece, err))
			return -1;
	}
	queue->pieces.size = 0;
	return 0;
}

void gf_queue_free(struct gf_write_queue *queue)
{
	for (struct piece *piece = (struct piece *)queue->pieces.data; piece != pieces_end(queue); piece++)
		release(piece);
	gf_buffer_free(&queue->pieces);
}

enum { PARTS_AT_ONCE = 8 };

static int finish_part(
    struct gf_fanout *fanout, struct gf_part *part, struct gf_write_queue *queue, struct gf_error *err)
{
	struct gf_error cause = {0};

	/* Even an empty part needs a member to be valid gzip. */
	if ((part->pending.size || (fanout->gzip && part->compressed_size == 0)) &&
	    (gf_part_set_aside(part, queue, err) || gf_queue_write(fanout, queue, err) ||
	        gf_queue_commit(fanout, queue, err)))
		return -1;
	return gf_close(&part->fd, "", &cause) ? fail_on(fanout, part->path, &cause, err) : 0;
}

static int finish_some(void *context, void *queue, struct gf_ticket *ticket, struct gf_error *err)
{
	struct gf_fanout *fanout = context;
	uint64_t first = ticket->number * PARTS_AT_ONCE;

	for (uint64_t number = first; number < smaller(first + PARTS_AT_ONCE, fanout->count); number++)
		if (finish_part(fanout, gf_fanout_part(fanout, number), queue, err))
			return -1;
	return 0;
}

static void free_queue(void *context, void *queue)
{
	(void)context;
	gf_queue_free(queue);
}

int gf_fanout_finish(struct gf_fanout *fanout, struct gf_error *err)
{
	return gf_pipeline_run(&(struct gf_pipeline){.context = fanout,
	                           .state_size = sizeof(struct gf_write_queue),
	                           .threads = fanout->threads,
	                           .count = (fanout->count + PARTS_AT_ONCE - 1) / PARTS_AT_ONCE,
	                           .work = finish_some,
	                           .close = free_queue},
	    err);
}

int gf_fanout_write_manifest(
    const struct gf_fanout *fanout, const struct gf_manifest_columns *more, struct gf_error *err)
{
	struct gf_buffer text = {0};
	bool failed = gf_buffer_printf(&text, err, "path\trows\tbytes%s\n", more ? more->names : "");

	for (uint32_t number = 0; !failed && number < fanout->count; number++) {
		const struct gf_part *part = gf_fanout_part(fanout, number);

		failed = gf_buffer_printf(&text, err, "%s\t%" PRIu64 "\t%" PRIu64, part->path, part->rows,
		             gf_part_size(part)) ||
		    (more && more->append(more->context, number, &text, err)) ||
		    gf_buffer_append(&text, "\n", 1, err);
	}
	failed = failed || gf_directory_put(fanout->directory, GF_MANIFEST, &text, err);
	gf_buffer_free(&text);
	return failed ? -1 : 0;
}

void gf_fanout_free(struct gf_fanout *fanout)
{
	for (uint32_t number = 0; number < fanout->count; number++) {
		struct gf_part *part = gf_fanout_part(fanout, number);

		if (part->fd >= 0)
			close(part->fd);
		gf_buffer_free(&part->pending);
		free(part->path);
	}
	for (uint32_t block = 0;
	     fanout->blocks && block < GF_MAX_PARTS / GF_PART_BLOCK && fanout->blocks[block]; block++)
		free(fanout->blocks[block]);
	free(fanout->blocks);
	fanout->blocks = NULL;
	fanout->count = 0;
}
