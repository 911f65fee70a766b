#include "file/fanout.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "base/system.h"
#include "row/hash.h"

enum {
	/* All buffers together should fit the last cache, but not at the price of tiny writes. */
	CACHED_TOTAL = 16 << 20,
	LARGEST_TOTAL = 256 << 20,
	LARGEST_BUFFER = 128 << 10,
	WORTHWHILE_BUFFER = 16 << 10,
	SMALLEST_BUFFER = 128,
	MANY_WRITES = 1024,
	PARTS_AT_ONCE = 8,
	MOVE_SIZE = 256 << 10,
	/* For inputs, locks, scratch files and a GPU's driver. */
	OTHER_DESCRIPTORS = 64,
};

int gf_fanout_open(struct gf_fanout *fanout, struct gf_compression compression, unsigned threads,
    uint64_t memory, struct gf_error *err)
{
	struct rlimit files = {0};
	uint64_t reserved = OTHER_DESCRIPTORS + 2 * (uint64_t)threads;

	getrlimit(RLIMIT_NOFILE, &files);
	fanout->compression = compression;
	fanout->threads = threads;
	fanout->memory = gf_min(memory / 4, LARGEST_TOTAL);
	fanout->kept_open =
	    files.rlim_cur > 2 * reserved ? (uint32_t)gf_min(files.rlim_cur - 2 * reserved, 1 << 16) : 0;
	sem_init(&fanout->spare_descriptors, 0, (unsigned)gf_min(threads, files.rlim_cur / 16 + 1));
	fanout->blocks = gf_alloc(GF_MAX_PARTS / GF_PART_BLOCK, sizeof(struct gf_part *), err);
	return fanout->blocks ? 0 : -1;
}

static void choose_buffer_size(struct gf_fanout *fanout)
{
	uint64_t size =
	    fanout->compression.codec ? LARGEST_BUFFER : gf_min(CACHED_TOTAL / fanout->count, LARGEST_BUFFER);

	size = gf_min(gf_max(size, WORTHWHILE_BUFFER), fanout->memory / fanout->count);
	fanout->buffer_size = gf_max(size, SMALLEST_BUFFER);
}

static int fail_on(
    const struct gf_fanout *fanout, const char *path, const struct gf_error *cause, struct gf_error *err)
{
	return gf_fail(err, "%s/%s%s", fanout->directory.name, path, gf_message(cause).text);
}

int gf_fanout_add(struct gf_fanout *fanout, const char *path, struct gf_error *err)
{
	struct gf_part **block = &fanout->blocks[fanout->count / GF_PART_BLOCK];
	struct gf_error cause = {0};

	if (!*block && !(*block = gf_alloc(GF_PART_BLOCK, sizeof **block, err)))
		return -1;
	int fd = gf_directory_open(&fanout->directory, path, O_WRONLY | O_CREAT | O_EXCL);

	if (fd < 0)
		return errno == EEXIST
		    ? 1
		    : gf_fail_errno(err, "%s/%s: cannot create", fanout->directory.name, path);
	struct gf_part *part = gf_fanout_part(fanout, fanout->count++);

	*part = (struct gf_part){.path = strdup(path), .fd = fd};
	choose_buffer_size(fanout);
	if (fanout->count > fanout->kept_open && gf_close(&part->fd, "", &cause))
		return fail_on(fanout, path, &cause, err);
	return part->path ? 0 : gf_fail_memory(err);
}

int gf_part_set_aside(struct gf_part *part, struct gf_write_queue *queue, struct gf_error *err)
{
	struct gf_queued_write piece = {part, part->pending, part->bytes_set_aside, false};

	if (gf_array_push(queue, piece, err))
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
	if (gf_part_set_aside(part, queue, err))
		return -1;
	queue->items[queue->count - 1].is_followed = true;
	return gf_buffer_reserve(&part->pending, gf_max(size, full), err);
}

int gf_part_lend(
    struct gf_part *part, const uint8_t *bytes, size_t size, struct gf_write_queue *queue, struct gf_error *err)
{
	if (part->pending.size && gf_part_set_aside(part, queue, err))
		return -1;
	struct gf_queued_write piece = {part, {(uint8_t *)bytes, size, 0}, part->bytes_set_aside, false};

	part->bytes_set_aside += size;
	return gf_array_push(queue, piece, err);
}

static void release(struct gf_queued_write *piece)
{
	if (piece->bytes.capacity)
		gf_buffer_free(&piece->bytes);
}

static int reopen_and_write(struct gf_fanout *fanout, const struct gf_queued_write *piece, struct gf_error *err)
{
	while (sem_wait(&fanout->spare_descriptors))
		continue;
	int fd = gf_directory_open(&fanout->directory, piece->part->path, O_WRONLY);
	bool failed = fd < 0 ? gf_fail_errno(err, ": cannot open")
	                     : gf_write_at(fd, piece->bytes.data, piece->bytes.size, piece->offset, "", err);

	failed |= gf_close(&fd, "", err) != 0;
	sem_post(&fanout->spare_descriptors);
	return failed ? -1 : 0;
}

static int write_out(struct gf_fanout *fanout, struct gf_queued_write *piece, struct gf_error *err)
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

int gf_queue_write(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	/* Each thread starts at another part, since a file takes one write at a time. */
	size_t first = gf_scale(gf_fold((uintptr_t)queue, GF_HASH_A), queue->count);

	for (size_t i = first; i < first + queue->count; i++) {
		struct gf_queued_write *piece = &queue->items[i % queue->count];

		if (fanout->compression.codec ? gf_compress_in_place(fanout->compression, &piece->bytes, err)
		                              : write_out(fanout, piece, err))
			return -1;
	}
	return 0;
}

int gf_queue_relieve(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	if (fanout->compression.codec || queue->count < MANY_WRITES)
		return 0;
	return gf_queue_write(fanout, queue, err) ? -1 : gf_queue_commit(fanout, queue, err);
}

/* Puts any start mark before a part's first frames. */
static int mark_start(const struct gf_fanout *fanout, struct gf_queued_write *piece, struct gf_error *err)
{
	struct gf_buffer *frames = &piece->bytes;
	struct gf_text mark = gf_frames_opening(fanout->compression, &piece->part->framing,
	    (struct gf_text){frames->data, frames->size}, piece->is_followed);

	return gf_buffer_prepend(frames, mark, err);
}

int gf_queue_commit(struct gf_fanout *fanout, struct gf_write_queue *queue, struct gf_error *err)
{
	for (size_t i = 0; fanout->compression.codec && i < queue->count; i++) {
		struct gf_queued_write *piece = &queue->items[i];

		if (mark_start(fanout, piece, err))
			return -1;
		piece->offset = piece->part->compressed_size;
		piece->part->compressed_size += piece->bytes.size;
		if (write_out(fanout, piece, err))
			return -1;
	}
	queue->count = 0;
	return 0;
}

void gf_queue_free(struct gf_write_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		release(&queue->items[i]);
	gf_array_free(queue);
}

struct part_visit {
	struct gf_fanout *fanout;
	int (*visit)(void *context, uint32_t part, struct gf_buffer *, struct gf_error *err);
	void *context;
};

static int visit_some(void *context, void *text, struct gf_ticket *ticket, struct gf_error *err)
{
	const struct part_visit *each = context;
	uint64_t first = ticket->number * PARTS_AT_ONCE,
	         end = gf_min(first + PARTS_AT_ONCE, each->fanout->count);

	for (uint64_t number = first; number < end; number++) {
		((struct gf_buffer *)text)->size = 0;
		if (each->visit(each->context, (uint32_t)number, text, err))
			return -1;
	}
	return 0;
}

static void free_text(void *context, void *text)
{
	(void)context;
	gf_buffer_free(text);
}

/* A visit may open a file, so no more run at once than there are descriptors to spare. */
int gf_fanout_each(struct gf_fanout *fanout,
    int (*visit)(void *context, uint32_t part, struct gf_buffer *, struct gf_error *err), void *context,
    struct gf_error *err)
{
	int spare;

	sem_getvalue(&fanout->spare_descriptors, &spare);
	struct gf_pipeline visits = {.context = &(struct part_visit){fanout, visit, context},
	    .state_size = sizeof(struct gf_buffer),
	    .threads = (unsigned)spare,
	    .count = (fanout->count + PARTS_AT_ONCE - 1) / PARTS_AT_ONCE,
	    .work = visit_some,
	    .close = free_text};

	return gf_pipeline_run(&visits, err);
}

/* Moves the file's bytes from `at` to `size` along, the last ones first, and writes the text in the gap. */
static int insert_in_file(int fd, uint64_t at, uint64_t size, struct gf_buffer *text, struct gf_error *err)
{
	if (gf_buffer_reserve(text, MOVE_SIZE, err))
		return -1;
	for (uint8_t *block = text->data + text->size; size > at;) {
		size_t count = gf_min(size - at, MOVE_SIZE);

		size -= count;
		if (gf_read_at(fd, block, count, size, "", err) ||
		    gf_write_at(fd, block, count, size + text->size, "", err))
			return -1;
	}
	return gf_write_at(fd, text->data, text->size, at, "", err);
}

static int prepend_on_disk(
    struct gf_fanout *fanout, struct gf_part *part, struct gf_buffer *text, struct gf_error *err)
{
	uint64_t stored = fanout->compression.codec ? part->compressed_size : part->bytes_set_aside;
	const struct gf_codec *codec = fanout->compression.codec;
	uint64_t top = codec && part->framing.has_start_mark ? codec->start_mark.size : 0;
	struct gf_error cause = {0};

	part->bytes_set_aside += text->size;
	if (fanout->compression.codec && gf_compress_in_place(fanout->compression, text, err))
		return -1;
	part->compressed_size += fanout->compression.codec ? text->size : 0;
	int fd = gf_directory_open(&fanout->directory, part->path, O_RDWR);
	int failed =
	    fd < 0 ? gf_fail_errno(&cause, ": cannot open") : insert_in_file(fd, top, stored, text, &cause);

	return gf_close(&fd, "", &cause) || failed ? fail_on(fanout, part->path, &cause, err) : 0;
}

int gf_part_prepend(
    struct gf_fanout *fanout, struct gf_part *part, struct gf_buffer *text, struct gf_error *err)
{
	if (part->bytes_set_aside)
		return prepend_on_disk(fanout, part, text, err);
	if (gf_buffer_append(text, part->pending.data, part->pending.size, err))
		return -1;
	gf_buffer_free(&part->pending);
	return gf_buffer_append(&part->pending, text->data, text->size, err);
}

static int mark_end(const struct gf_fanout *fanout, struct gf_queued_write *last, struct gf_error *err)
{
	if (mark_start(fanout, last, err))
		return -1;
	struct gf_text mark = gf_frames_ending(fanout->compression, last->part->framing);

	return gf_buffer_append(&last->bytes, mark.bytes, mark.size, err);
}

static int write_rest(struct gf_fanout *fanout, struct gf_part *part, struct gf_error *err)
{
	struct gf_write_queue queue = {0};

	if (part->pending.size + gf_frames_ending(fanout->compression, part->framing).size == 0)
		return 0;
	bool failed = gf_part_set_aside(part, &queue, err) || gf_queue_write(fanout, &queue, err) ||
	    (fanout->compression.codec && mark_end(fanout, queue.items, err)) ||
	    gf_queue_commit(fanout, &queue, err);

	gf_queue_free(&queue);
	return failed ? -1 : 0;
}

static int finish_part(void *context, uint32_t number, struct gf_buffer *unused, struct gf_error *err)
{
	struct gf_fanout *fanout = context;
	struct gf_part *part = gf_fanout_part(fanout, number);
	struct gf_error cause = {0};

	(void)unused;
	if (write_rest(fanout, part, err))
		return -1;
	return gf_close(&part->fd, "", &cause) ? fail_on(fanout, part->path, &cause, err) : 0;
}

int gf_fanout_finish(struct gf_fanout *fanout, struct gf_error *err)
{
	return gf_fanout_each(fanout, finish_part, fanout, err);
}

int gf_fanout_write_manifest(
    const struct gf_fanout *fanout, const struct gf_manifest_columns *more, struct gf_error *err)
{
	struct gf_buffer text = {0};
	bool failed = gf_buffer_printf(&text, err, "path\trows\tbytes%s%s\n", more ? more->names : "",
	    fanout->compression.codec ? "\tstored" : "");

	for (uint32_t number = 0; !failed && number < fanout->count; number++) {
		const struct gf_part *part = gf_fanout_part(fanout, number);

		failed = gf_buffer_printf(&text, err, "%s\t%" PRIu64 "\t%" PRIu64, part->path, part->rows,
		             gf_part_size(part)) ||
		    (more && more->append(more->context, number, &text, err)) ||
		    (fanout->compression.codec &&
		        gf_buffer_printf(&text, err, "\t%" PRIu64, part->compressed_size)) ||
		    gf_buffer_append(&text, "\n", 1, err);
	}
	failed = failed || gf_directory_put(&fanout->directory, GF_MANIFEST, &text, err);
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
	gf_directory_discard(&fanout->directory);
}
