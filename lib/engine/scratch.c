#include "engine/scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/pipeline.h"
#include "base/system.h"
#include "engine/spill.h"

enum { PAGE = 4096, MOST_FILES = 32, DESCRIPTORS_SHARE = 32, SMALL_FILE = 8 << 20 };

/* The kernel writes or frees a file on one thread at a time, so much data is spread over one for each. */
struct file {
	int fd;
	unsigned writers;
	uint64_t size;
	struct gf_u64s free_places; /* their offsets */
};

size_t gf_scratch_block_size = 256 << 10;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct file files[MOST_FILES];
static unsigned file_count, most_files = 1;
static uint64_t block_count;

void gf_scratch_set_limits(uint64_t memory, unsigned threads)
{
	gf_scratch_block_size = gf_spill_block_size(memory);
	most_files = (unsigned)gf_min(threads, MOST_FILES);
}

static bool may_add_file(void)
{
	struct rlimit limit;

	if (file_count < most_files && getrlimit(RLIMIT_NOFILE, &limit) == 0)
		most_files = (unsigned)gf_min(most_files, limit.rlim_cur / DESCRIPTORS_SHARE);
	return file_count < most_files;
}

/* The lowest is best: an idle file; then one with a place to use again; then the smallest. */
static uint64_t cost_of(const struct file *file)
{
	return (uint64_t)file->writers << 52 | (file->free_places.count ? 0 : file->size);
}

static struct file *choose_file(struct gf_error *err)
{
	struct file *best = NULL;

	for (struct file *file = files; file < files + file_count; file++)
		best = !best || cost_of(file) < cost_of(best) ? file : best;
	if (best && (best->size < SMALL_FILE || cost_of(best) == 0 || !may_add_file()))
		return best;
	int fd = gf_open_scratch(best ? &(struct gf_error){0} : err);

	if (fd < 0) {
		most_files = file_count;
		return best;
	}
	files[file_count] = (struct file){.fd = fd};
	return &files[file_count++];
}

/* Returns the file, of which the caller is then a writer, or NULL. */
static struct file *find_place(struct gf_scratch_block *block, struct gf_error *err)
{
	size_t usual = gf_scratch_block_size;

	pthread_mutex_lock(&lock);
	struct file *file = choose_file(err);

	if (file) {
		bool is_reused = block->size <= usual && file->free_places.count;

		block->file = (uint32_t)(file - files);
		block->offset = is_reused ? file->free_places.items[--file->free_places.count] : file->size;
		file->size += is_reused ? 0 : (block->size + usual - 1) / usual * usual;
		file->writers++;
		block_count++;
	}
	pthread_mutex_unlock(&lock);
	return file;
}

int gf_scratch_write(struct gf_scratch_block *written, struct gf_buffer *bytes, struct gf_error *err)
{
	struct gf_scratch_block block = {.size = bytes->size};
	/* Or the kernel might have to read the rest of the last page back. */
	size_t padding = -bytes->size % PAGE;
	struct file *file = gf_buffer_reserve(bytes, padding, err) ? NULL : find_place(&block, err);

	if (!file)
		return -1;
	memset(bytes->data + block.size, 0, padding);
	int failed =
	    gf_write_at(file->fd, bytes->data, block.size + padding, block.offset, gf_scratch_directory(), err);

	pthread_mutex_lock(&lock);
	file->writers--;
	pthread_mutex_unlock(&lock);
	if (failed) {
		gf_scratch_free(block);
		return -1;
	}
	gf_count_spilled(block.size);
	bytes->size = 0;
	*written = block;
	return 0;
}

int gf_scratch_read(struct gf_scratch_block block, struct gf_buffer *bytes, struct gf_error *err)
{
	if (!gf_buffer_room(bytes, block.size, err) ||
	    gf_read_at(
	        files[block.file].fd, bytes->data, block.size, block.offset, gf_scratch_directory(), err))
		return -1;
	bytes->size = block.size;
	return 0;
}

void gf_scratch_expect(struct gf_scratch_block block)
{
	posix_fadvise(files[block.file].fd, (off_t)block.offset, (off_t)block.size, POSIX_FADV_WILLNEED);
}

static void close_file(void *context, size_t index)
{
	(void)context;
	close(files[index].fd);
	gf_array_free(&files[index].free_places);
}

/* A place that there is no memory to list is simply not used again. */
void gf_scratch_free(struct gf_scratch_block block)
{
	struct gf_u64s *places = &files[block.file].free_places;

	if (block.size == 0)
		return;
	pthread_mutex_lock(&lock);
	for (uint64_t at = 0; at < block.size; at += gf_scratch_block_size)
		(void)gf_array_push(places, block.offset + at, &(struct gf_error){0});
	if (--block_count == 0) {
		gf_parallel_for(file_count, file_count, close_file, NULL);
		file_count = 0;
	}
	pthread_mutex_unlock(&lock);
}
