/*
 * --append. New rows are staged as those of a new directory are, but after a gap for what their part has
 * already. That is then copied in, the other parts are linked, and the directories are swapped.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/delimiters.h"
#include "base/system.h"
#include "file/decode.h"
#include "tools/partition/partitioner.h"

enum { COPY_SIZE = 256 << 10 };

#define HIVE_STEM "/part-"

bool gf_has_old_bytes(const struct gf_partitioner *job)
{
	for (size_t i = 0; i < job->old.manifest.parts.count; i++)
		if (job->old.manifest.parts.items[i].bytes)
			return true;
	return false;
}

int gf_open_old_parts(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_old_parts *old = &job->old;
	const struct gf_directory *directory = &job->files.fanout.directory;

	if (!directory->appends || !directory->has_old_parts)
		return gf_describe_layout(job, err);
	if (gf_manifest_open(&old->manifest, directory->name, err) || gf_describe_layout(job, err) ||
	    gf_check_layout(job, err))
		return -1;
	/* Parts of no bytes have no header and no dialect yet, and are better made again. */
	if (!gf_has_old_bytes(job))
		gf_old_parts_free(old);
	if (!(old->successors = gf_alloc(old->manifest.parts.count + 1, sizeof *old->successors, err)))
		return -1;
	return 0;
}

/* Gives the place for the number of a key's last old part, from 1; or NULL with err set. */
static uint64_t *number_of_key(struct gf_partitioner *job, const char *path, struct gf_error *err)
{
	struct gf_buffer *key = &job->old.key;
	uint8_t *record = gf_read_name(job, path, key, err)
	    ? NULL
	    : gf_keymap_add(&job->old.keys, (struct gf_text){key->data, key->size}, (struct gf_text){0}, err);

	return record ? gf_record_state(record, uint64_t) : NULL;
}

int gf_index_old_parts(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_manifest *manifest = &job->old.manifest;

	if (gf_keymap_open(&job->old.keys, 1, sizeof(uint64_t), err))
		return -1;
	for (size_t i = 0; i < manifest->parts.count; i++) {
		const char *path = manifest->parts.items[i].path;
		char expected[32];
		size_t size = (size_t)snprintf(expected, sizeof expected, "part-%05zu.", i);
		uint64_t *number = job->fixed_parts ? NULL : number_of_key(job, path, err);

		if (job->fixed_parts ? strncmp(path, expected, size) != 0 : !number)
			return gf_fail_other_name(path, err);
		if (number && *number && !job->options->hive)
			return gf_fail(err, "under this key, %s and %s would be one part",
			    manifest->parts.items[*number - 1].path, path);
		if (number)
			*number = i + 1;
	}
	return 0;
}

/* Gives the last old part, or 0, with the key of the job's path or the number of its latest part. */
static int find_old_part(struct gf_partitioner *job, uint32_t *found, struct gf_error *err)
{
	const uint64_t *number =
	    job->fixed_parts ? &job->parts : number_of_key(job, (char *)job->path.data, err);

	*found = number ? (uint32_t)*number : 0;
	return number ? 0 : -1;
}

/* Sets the job's path to the old part's, or under --hive to the next in its folder. */
static int name_successor(struct gf_partitioner *job, const char *path, struct gf_error *err)
{
	const char *stem = job->options->hive ? strrchr(path, '/') : NULL;

	job->path.size = 0;
	if (!stem)
		return gf_buffer_printf(&job->path, err, "%s", path);
	return gf_buffer_printf(&job->path, err, "%.*s" HIVE_STEM "%05llu%s", (int)(stem - path), path,
	    strtoull(stem + strlen(HIVE_STEM), NULL, 10) + 1, job->suffix);
}

void gf_locate_old_part(const struct gf_partitioner *job, const char *path, char whole[2 * PATH_MAX])
{
	snprintf(whole, (size_t)2 * PATH_MAX, "%s/%s", job->files.fanout.directory.name, path);
}

int gf_size_of_old_part(const struct gf_partitioner *job, const struct gf_listed_part *old, bool checks,
    uint64_t *size, struct gf_error *err)
{
	char path[2 * PATH_MAX];
	struct stat status;

	gf_locate_old_part(job, old->path, path);
	if (stat(path, &status))
		return gf_fail_errno(err, "%s: cannot read", path);
	*size = (uint64_t)status.st_size;
	return checks ? gf_check_part_size(path, *size, gf_listed_file_size(old), err) : 0;
}

/* A numbered part may yet get no rows, so its size is checked only when the gap is filled. */
static int leave_gap(const struct gf_partitioner *job, struct gf_part *part, const struct gf_listed_part *old,
    struct gf_error *err)
{
	part->rows = old->rows;
	part->bytes_set_aside = old->bytes;
	part->compressed_size = gf_listed_file_size(old);
	return part->compressed_size == GF_UNRECORDED
	    ? gf_size_of_old_part(job, old, false, &part->compressed_size, err)
	    : 0;
}

int gf_add_appended_part(struct gf_partitioner *job, bool *is_continued, struct gf_error *err)
{
	struct gf_old_parts *old = &job->old;
	struct gf_fanout *fanout = &job->files.fanout;
	uint32_t found;

	if (find_old_part(job, &found, err))
		return -1;
	const struct gf_listed_part *listed = found ? &old->manifest.parts.items[found - 1] : NULL;

	if (!listed && old->keys.count > job->options->max_parts)
		return gf_fail_too_many_parts(job, err);
	int result = listed && name_successor(job, listed->path, err)
	    ? -1
	    : gf_fanout_add(fanout, (char *)job->path.data, err);

	if (result || gf_array_push(&old->predecessors, found, err))
		return result ? result : -1;
	old->successors[found] = fanout->count;
	*is_continued = listed && !job->options->hive;
	return *is_continued ? leave_gap(job, gf_fanout_part(fanout, fanout->count - 1), listed, err) : 0;
}

/* The kernel may share the blocks, and where it refuses they are copied here. */
static int copy_bytes(
    int from, int to, uint64_t size, const char *name, struct gf_buffer *room, struct gf_error *err)
{
	uint64_t done = 0;

	for (ssize_t count; done < size && (count = copy_file_range(from, NULL, to, NULL, size - done, 0)) > 0;)
		done += (uint64_t)count;
	for (size_t count; done < size; done += count) {
		count = gf_min(size - done, COPY_SIZE);
		if (!gf_buffer_room(room, count, err) || gf_read_at(from, room->data, count, done, name, err) ||
		    gf_write_at(to, room->data, count, done, name, err))
			return -1;
	}
	return 0;
}

/* Copies an old part to the start of the staged file of its name, which `flags` may create. */
static int copy_part(
    const struct gf_partitioner *job, const char *path, int flags, struct gf_buffer *room, struct gf_error *err)
{
	char name[2 * PATH_MAX];
	struct stat status;

	gf_locate_old_part(job, path, name);
	int from = open(name, O_RDONLY | O_CLOEXEC);
	int to = from < 0 || fstat(from, &status)
	    ? -1
	    : gf_directory_open(&job->files.fanout.directory, path, O_WRONLY | flags);
	bool failed = to < 0 ? gf_fail_errno(err, "%s: cannot copy", name)
	                     : copy_bytes(from, to, (uint64_t)status.st_size, name, room, err);

	if (from >= 0)
		close(from);
	return gf_close(&to, name, err) || failed ? -1 : 0;
}

/* The staged part that goes on where this old one ends, or NULL. */
static const struct gf_part *successor_of(const struct gf_partitioner *job, size_t listed)
{
	uint32_t number = job->old.successors[listed + 1];

	return number ? gf_fanout_part(&job->files.fanout, number - 1) : NULL;
}

static bool has_grown(const struct gf_partitioner *job, size_t listed)
{
	const struct gf_part *part = successor_of(job, listed);

	return part && !job->options->hive && part->rows > job->old.manifest.parts.items[listed].rows;
}

/* An older manifest lacks the stored size, so only decoding shows whether a compressed part is whole. */
static int check_decoded(
    const struct gf_partitioner *job, const struct gf_listed_part *old, struct gf_error *err)
{
	char path[2 * PATH_MAX];

	gf_locate_old_part(job, old->path, path);
	struct gf_stream *stream = gf_stream_open(&(struct gf_file_source){.path = path}, err);
	ssize_t count = !stream || gf_decompress_by_name(&stream, err) ? -1 : 1;

	while (count > 0 && (count = gf_stream_fill(stream, true, err)) > 0)
		gf_stream_consume(stream, gf_stream_ahead_size(stream));
	bool failed = count < 0 || gf_check_part_size(path, stream->produced, old->bytes, err);

	gf_stream_close(stream);
	return failed ? -1 : 0;
}

static int fill_gap(void *context, uint32_t number, struct gf_buffer *room, struct gf_error *err)
{
	const struct gf_partitioner *job = context;
	uint32_t found = job->old.predecessors.items[number];
	uint64_t size;

	if (!found || !has_grown(job, found - 1))
		return 0;
	const struct gf_listed_part *old = &job->old.manifest.parts.items[found - 1];

	if (gf_listed_file_size(old) == GF_UNRECORDED ? check_decoded(job, old, err)
	                                              : gf_size_of_old_part(job, old, true, &size, err))
		return -1;
	return copy_part(job, old->path, 0, room, err);
}

static int keep_part(
    const struct gf_partitioner *job, size_t listed, struct gf_buffer *room, struct gf_error *err)
{
	const struct gf_directory *directory = &job->files.fanout.directory;
	const char *path = job->old.manifest.parts.items[listed].path;
	bool is_staged = successor_of(job, listed) && !job->options->hive;
	char name[2 * PATH_MAX];

	gf_locate_old_part(job, path, name);
	if ((!is_staged || unlinkat(directory->staged.fd, path, 0) == 0) &&
	    gf_directory_link(directory, name, path) == 0)
		return 0;
	/* Not every file system has hard links, and another user's files may not be linked. */
	if (errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS || errno == EMLINK || errno == EXDEV)
		return copy_part(job, path, O_CREAT | O_EXCL, room, err);
	return gf_fail_errno(err, "%s: cannot keep the part", name);
}

int gf_keep_old_parts(struct gf_partitioner *job, struct gf_error *err)
{
	struct gf_buffer room = {0};
	bool failed = job->old.manifest.parts.count && gf_fanout_each(&job->files.fanout, fill_gap, job, err);

	for (size_t i = 0; !failed && i < job->old.manifest.parts.count; i++)
		failed = !has_grown(job, i) && keep_part(job, i, &room, err);
	gf_buffer_free(&room);
	return failed ? -1 : 0;
}

static struct gf_listed_part listing_of(
    const struct gf_partitioner *job, const struct gf_part *part, uint64_t skip)
{
	uint64_t stored = job->files.fanout.compression.codec ? part->compressed_size : gf_part_size(part);

	return (struct gf_listed_part){part->path, part->rows, gf_part_size(part), stored, skip};
}

/* The lines that --keep-comments puts at the top of each new part. */
static uint64_t count_comments(const struct gf_schema *schema)
{
	struct gf_text comments = {schema->comments.data, schema->comments.size};

	return comments.size ? gf_count_byte(comments, comments.bytes[comments.size - 1]) : 0;
}

/* The files of one key stay together, so the directory reads back as that of one run would. */
int gf_write_part_manifest(const struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_fanout *fanout = &job->files.fanout;
	const struct gf_old_parts *old = &job->old;
	uint64_t comments = count_comments(&job->run.reader.schema);
	struct gf_buffer lines = {0};
	bool failed = false;

	for (size_t i = 0; !failed && i < old->manifest.parts.count; i++) {
		const struct gf_part *next = successor_of(job, i);
		struct gf_listed_part part = old->manifest.parts.items[i];

		failed = gf_manifest_add(&lines, has_grown(job, i) ? listing_of(job, next, part.skip) : part,
		             &job->layout, err) ||
		    (next && job->options->hive &&
		        gf_manifest_add(&lines, listing_of(job, next, comments), &job->layout, err));
	}
	for (uint32_t i = 0; !failed && i < fanout->count; i++)
		if (old->predecessors.count == 0 || old->predecessors.items[i] == 0)
			failed = gf_manifest_add(
			    &lines, listing_of(job, gf_fanout_part(fanout, i), comments), &job->layout, err);
	failed = failed || gf_manifest_start(&lines, err) ||
	    gf_directory_put(&fanout->directory, GF_MANIFEST, &lines, err);
	gf_buffer_free(&lines);
	return failed ? -1 : 0;
}

void gf_old_parts_free(struct gf_old_parts *old)
{
	gf_manifest_free(&old->manifest);
	gf_keymap_free(&old->keys);
	gf_buffer_free(&old->key);
	gf_array_free(&old->predecessors);
	free(old->successors);
	old->successors = NULL;
}
