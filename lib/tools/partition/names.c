/* Names new parts. No key can leave the directory or share a file, and a name can be read back as its key. */
#include <inttypes.h>

#include "row/key.h"
#include "schema/period.h"
#include "tools/partition/partitioner.h"

/* A cut name ends in ^ and 16 hex digits. Every other ^ is escaped. */
enum { LONGEST_NAME = 255, HASH_MARK_SIZE = 17, NAMINGS_TRIED = 4 };

struct naming {
	struct gf_partitioner *job;
	struct gf_buffer text;
	/* Above 0, the file system has taken the name for another's: it folds case, or normalises Unicode. */
	unsigned attempt;
	struct gf_error *err;
};

static bool needs_escape(uint8_t byte, bool first, bool cautious)
{
	if (byte < ' ' || byte == 127 || strchr("\"#%'*/:=?\\{[]^", byte) || (first && strchr("._-", byte)))
		return true;
	return cautious && !gf_is_digit(byte);
}

static int append_escaped(
    struct gf_buffer *path, struct gf_text text, bool escape_first, bool cautious, struct gf_error *err)
{
	/* The rest would be cut anyway. */
	for (size_t i = 0; i < text.size && i <= LONGEST_NAME; i++) {
		uint8_t byte = text.bytes[i];

		if (needs_escape(byte, i == 0, cautious) || (i == 0 && escape_first)
		        ? gf_buffer_printf(path, err, "%%%02X", byte)
		        : gf_buffer_append(path, &byte, 1, err))
			return -1;
	}
	return 0;
}

/* Cuts the name that runs from `start` to the path's end, but not within an escape or a UTF-8 character. */
static int cut_to_fit(const struct naming *name, size_t start, size_t room)
{
	struct gf_buffer *path = &name->job->path;
	size_t end = start + room - HASH_MARK_SIZE;

	if (path->size - start <= room)
		return 0;
	for (int back = 0; back < 3 && (path->data[end] & 0xc0) == 0x80; back++)
		end--;
	path->size = path->data[end - 1] == '%' ? end - 1 : path->data[end - 2] == '%' ? end - 2 : end;
	return gf_buffer_printf(path, name->err, "^%016" PRIx64,
	    gf_hash(gf_hasher_for(name->attempt), name->text.data, name->text.size));
}

/* Sets the name's text to the field as it is spelled, or to nothing if it is empty or null. */
static int spell(struct naming *name, const struct gf_column *column, const uint8_t *data, struct gf_span field)
{
	const struct gf_plan *plan = &name->job->run.plan;
	struct gf_value value;

	name->text.size = 0;
	gf_parse_field(plan, column, data, field, &value);
	if (value.kind == GF_IS_NULL || (value.kind == GF_IS_TEXT && value.at == value.end))
		return gf_buffer_reserve(&name->text, 0, name->err);
	struct gf_cell cell = gf_cell_at(&name->job->run.reader.schema, column->index, data, field);
	struct gf_period_room room;

	if (column->period)
		cell = (struct gf_cell){.text = gf_period_text(plan, column, cell.text, &room)};
	return gf_append_value(&name->text, cell, name->err);
}

static int append_column_name(const struct naming *name, const struct gf_column *column)
{
	struct gf_buffer text = {0}, *path = &name->job->path;
	bool failed = gf_append_key_name(&text, &name->job->run.reader.schema, column, name->err) ||
	    append_escaped(path, (struct gf_text){text.data, text.size}, false, false, name->err);

	gf_buffer_free(&text);
	return failed ? -1 : gf_buffer_append(path, "=", 1, name->err);
}

static int append_level(struct naming *name, const struct gf_column *column, size_t room)
{
	struct gf_buffer *path = &name->job->path;
	struct gf_text text = {name->text.data, name->text.size};
	bool hive = name->job->options->hive;
	size_t start = path->size;
	/* DuckDB reads k=NULL, in any case, as null. */
	bool looks_null = hive && gf_is_word(text.bytes, text.bytes + text.size, "null");

	if (hive && append_column_name(name, column))
		return -1;
	if (text.size ? append_escaped(path, text, looks_null, name->attempt, name->err)
	              : gf_buffer_printf(path, name->err, hive ? "__HIVE_DEFAULT_PARTITION__" : "_empty"))
		return -1;
	return cut_to_fit(name, start, room);
}

/* Sets the job's path to the key's, without the suffix. */
static int name_value(struct naming *name, const uint8_t *data, const struct gf_span *fields)
{
	struct gf_partitioner *job = name->job;
	const struct gf_plan *plan = &job->run.plan;

	job->path.size = 0;
	for (uint32_t i = 0; i < plan->key_count; i++) {
		bool is_file = i + 1 == plan->key_count && !job->options->hive;

		if (spell(name, &plan->columns[i], data, fields[i]) ||
		    append_level(name, &plan->columns[i], LONGEST_NAME - (is_file ? strlen(job->suffix) : 0)) ||
		    gf_buffer_printf(&job->path, name->err, "%s", is_file ? "" : "/"))
			return -1;
	}
	return job->options->hive ? gf_buffer_printf(&job->path, name->err, "part-00000") : 0;
}

/* Creates the file at the job's path. Returns as gf_fanout_add does. */
static int create_file(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_buffer *header = &job->header.line.out;
	int result = gf_buffer_printf(&job->path, err, "%s", job->suffix)
	    ? -1
	    : gf_fanout_add(&job->files.fanout, (char *)job->path.data, err);

	if (result || header->size == 0)
		return result;
	return gf_buffer_append(&gf_fanout_part(&job->files.fanout, job->files.fanout.count - 1)->pending,
	    header->data, header->size, err);
}

static int count_part(struct gf_partitioner *job, struct gf_error *err)
{
	if (job->parts++ == job->options->max_parts)
		return gf_fail(err,
		    "this row starts one part more than --max-parts, %" PRIu64 "; raise it, or check the key",
		    job->options->max_parts);
	return 0;
}

static int fail_taken(const struct gf_partitioner *job, struct gf_error *err)
{
	return gf_fail(err, "%s: the file system already has %s", job->files.fanout.directory.name,
	    gf_excerpt(job->path.data, job->path.size).text);
}

int gf_add_numbered_part(struct gf_partitioner *job, struct gf_error *err)
{
	if (count_part(job, err))
		return -1;
	if (!gf_writes_files(job->options))
		return 0;
	job->path.size = 0;
	int result =
	    gf_buffer_printf(&job->path, err, "part-%05" PRIu64, job->parts - 1) ? -1 : create_file(job, err);

	return result > 0 ? fail_taken(job, err) : result;
}

static int keep_name(struct gf_partitioner *job, struct gf_value_part *part, struct gf_error *err)
{
	char *copy = gf_arena_alloc(&job->names, job->path.size + 1, err);

	part->name = copy ? memcpy(copy, job->path.data, job->path.size + 1) : NULL;
	return copy ? 0 : -1;
}

int gf_add_value_part(struct gf_partitioner *job, const uint8_t *data, const struct gf_span *fields,
    struct gf_value_part *part, struct gf_error *err)
{
	struct naming name = {.job = job, .err = err};

	part->number = job->parts;
	int result = count_part(job, err) ? -1 : 1;

	for (; result > 0 && name.attempt < NAMINGS_TRIED; name.attempt++)
		result = name_value(&name, data, fields) ? -1
		    : gf_writes_files(job->options)      ? create_file(job, err)
		                                         : keep_name(job, part, err);
	gf_buffer_free(&name.text);
	return result > 0 ? fail_taken(job, err) : result;
}
