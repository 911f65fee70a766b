/* Names new parts. No key can leave the directory or share a file, and a name can be read back as its key. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "row/key.h"
#include "schema/period.h"
#include "schema/plan.h"
#include "tools/partition/partitioner.h"

/* A cut name ends in ^ and 16 hex digits. Every other ^ is escaped. */
enum { LONGEST_NAME = 255, HASH_MARK_SIZE = 17, NAMINGS_TRIED = 4 };

#define NO_KEY "_empty"
#define NO_HIVE_KEY "__HIVE_DEFAULT_PARTITION__"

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

static int append_column_name(struct gf_buffer *path, const struct gf_schema *schema,
    const struct gf_column *column, struct gf_error *err)
{
	struct gf_buffer text = {0};
	bool failed = gf_append_key_name(&text, schema, column, err) ||
	    append_escaped(path, (struct gf_text){text.data, text.size}, false, false, err);

	gf_buffer_free(&text);
	return failed ? -1 : gf_buffer_append(path, "=", 1, err);
}

/* Whether the directory that is appended to has the job's path. Returns 1, 0 or -1. */
static int is_old_folder(const struct gf_partitioner *job, struct gf_error *err)
{
	char path[2 * PATH_MAX];

	if (job->old.manifest.parts.count == 0)
		return 0;
	snprintf(path, sizeof path, "%s/%.*s", job->files.fanout.directory.name, (int)job->path.size,
	    job->path.data);
	if (access(path, F_OK) == 0)
		return 1;
	return errno == ENOENT || errno == ENAMETOOLONG ? 0 : gf_fail_errno(err, "%s: cannot read", path);
}

/* DuckDB and Spark read k=-5 as a number, but not k=%2D5. A folder that is already spelled so keeps its rows.
 */
static int unescape_sign(const struct naming *name, size_t value)
{
	struct gf_buffer *path = &name->job->path;
	int is_old = is_old_folder(name->job, name->err);

	if (is_old)
		return -(is_old < 0);
	path->data[value] = '-';
	path->size -= 2;
	memmove(path->data + value + 1, path->data + value + 3, path->size - value - 1);
	return 0;
}

static int append_level(struct naming *name, const struct gf_column *column, size_t room)
{
	struct gf_buffer *path = &name->job->path;
	struct gf_text text = {name->text.data, name->text.size};
	bool hive = name->job->options->hive;
	size_t start = path->size;
	/* DuckDB reads k=NULL, in any case, as null. */
	bool looks_null = hive && gf_is_word(text.bytes, text.bytes + text.size, "null");

	if (hive && append_column_name(path, &name->job->run.reader.schema, column, name->err))
		return -1;
	size_t value = path->size;

	if (text.size ? append_escaped(path, text, looks_null, name->attempt, name->err)
	              : gf_buffer_printf(path, name->err, hive ? NO_HIVE_KEY : NO_KEY))
		return -1;
	/* JSON and logs keep their keys, unless --columns leaves them out. */
	bool may_lose_key =
	    gf_drops_keys(name->job) || (hive && !name->job->options->keep_keys && name->job->run.job->columns);
	/* A name that is cut is no number, and must stay the one by which an append finds its folder. */
	bool is_whole = path->size - start <= room || may_lose_key;

	if (hive && is_whole && text.size && *text.bytes == '-' && !name->attempt && unescape_sign(name, value))
		return -1;
	if (may_lose_key && path->size - start > room)
		return gf_fail(name->err,
		    "the key %s is too long for a folder's name, and --hive keeps it nowhere else; %s",
		    gf_excerpt(text.bytes, text.size).text, gf_keep_keys_advice(name->job));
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
		    (!is_file && gf_buffer_append(&job->path, "/", 1, name->err)))
			return -1;
	}
	return job->options->hive ? gf_buffer_printf(&job->path, name->err, "part-00000") : 0;
}

static int unescape(struct gf_text name, struct gf_buffer *text, struct gf_error *err)
{
	if (!gf_buffer_room(text, name.size, err))
		return -1;
	for (size_t at = 0; at < name.size; at++) {
		bool is_escape = name.bytes[at] == '%' && at + 2 < name.size;
		char digits[3] = {0};

		gf_copy(digits, name.bytes + at + 1, is_escape ? 2 : 0);
		text->data[text->size++] = is_escape ? (uint8_t)strtoul(digits, NULL, 16) : name.bytes[at];
		at += is_escape ? 2 : 0;
	}
	return 0;
}

static void end_key(struct gf_buffer *key, const uint8_t *start, uint8_t *end, bool is_cut)
{
	gf_store64(end, (uint64_t)(end - start) * 2 + is_cut);
	key->size = (size_t)(end + sizeof(uint64_t) - key->data);
}

/* Appends the key that one level of a path stands for, and its size. Returns 1 if it is no such key. */
static int read_value(const struct gf_plan *plan, struct gf_column column, struct gf_text name,
    struct gf_buffer *text, struct gf_buffer *key, struct gf_error *err)
{
	bool is_empty = gf_same_text(name, gf_text_of(NO_KEY)) || gf_same_text(name, gf_text_of(NO_HIVE_KEY)),
	     null;
	bool is_cut = memchr(name.bytes, '^', name.size);

	if (unescape(is_empty ? (struct gf_text){0} : name, text, err) ||
	    gf_buffer_reserve(
	        key, gf_key_bound(gf_grown_size(&column, (uint32_t)text->size)) + sizeof(size_t), err))
		return -1;
	uint8_t *start = key->data + key->size;
	struct gf_value instant;

	/* Earlier releases named a part 1.2B, which is no size now. The unit adds nothing to the key. */
	if (column.type == GF_SIZE && !is_cut && text->size > 1 &&
	    gf_lower(text->data[text->size - 1]) == 'b' &&
	    (gf_is_digit(text->data[text->size - 2]) || text->data[text->size - 2] == ' '))
		text->size--;

	/* A period is spelled with its first row's offset, and with none if that is 0, whatever the zone. */
	if (column.period && gf_period_is_instant(column.period) && !is_cut &&
	    gf_parse_any_time(&(struct gf_notation){.decimal_mark = '.'}, &(struct gf_column){.type = GF_TIME},
	        text->data, text->data + text->size, &instant)) {
		end_key(key, start, gf_put_integer_key(start, instant.bits, false), false);
		return 0;
	}
	/* Any other period has only one spelling, and a name that was cut cannot be read. */
	column.type = is_cut || column.period || column.type == GF_BYTES ? GF_STR : column.type;
	column.period = GF_NO_PERIOD;
	column.index = GF_WHOLE_ROW;
	uint8_t *end = is_empty ? start
	                        : gf_put_key_column(start, plan, &column, text->data,
	                              (struct gf_span){0, (uint32_t)text->size}, &null);

	if (!end)
		return 1;
	end_key(key, start, end, is_cut);
	return 0;
}

/* Takes COLUMN= off the front of a level, unless it was cut before its end. Returns 1 if it is another's. */
static int pass_column_name(const struct gf_schema *schema, const struct gf_column *column,
    struct gf_text *level, struct gf_buffer *expected, struct gf_error *err)
{
	expected->size = 0;
	if (append_column_name(expected, schema, column, err))
		return -1;
	if (level->size < expected->size || memcmp(level->bytes, expected->data, expected->size) != 0)
		return memchr(level->bytes, '=', level->size) || !memchr(level->bytes, '^', level->size);
	*level = (struct gf_text){level->bytes + expected->size, level->size - expected->size};
	return 0;
}

int gf_fail_other_name(const char *path, struct gf_error *err)
{
	return gf_fail(err, "this mode and key would not name a part %s", gf_excerpt(path, strlen(path)).text);
}

int gf_read_name(
    const struct gf_partitioner *job, const char *path, struct gf_buffer *key, struct gf_error *err)
{
	const struct gf_run *run = &job->run;
	const char *at = path, *end = path + strlen(path) - strlen(job->suffix);
	bool hive = job->options->hive;
	struct gf_buffer text = {0};
	struct gf_plan plan;
	int result = 0;

	gf_plan_start_for_option(&plan);
	gf_plan_set_clock(&plan, &run->job->spelling);
	plan.notation.decimal_mark = run->plan.notation.decimal_mark;
	plan.notation.thousands = run->plan.notation.thousands;
	key->size = 0;
	for (uint32_t i = 0; result == 0 && i < run->plan.key_count; i++) {
		const char *slash = strchr(at, '/');
		struct gf_text level = {(const uint8_t *)at, (size_t)((slash ? slash : end) - at)};

		if (!slash != (i + 1 == run->plan.key_count && !hive))
			result = 1;
		else if (hive)
			result =
			    pass_column_name(&run->reader.schema, &run->plan.columns[i], &level, &text, err);
		result = result ? result : read_value(&plan, run->plan.columns[i], level, &text, key, err);
		at = slash ? slash + 1 : end;
	}
	gf_buffer_free(&text);
	if (result == 0 && hive && (strncmp(at, "part-", 5) != 0 || strchr(at, '/')))
		result = 1;
	return result > 0 ? gf_fail_other_name(path, err) : result;
}

/* Creates the file at the job's path. Returns as gf_fanout_add does. */
static int create_file(struct gf_partitioner *job, struct gf_error *err)
{
	const struct gf_buffer *header = &job->header.line.out;
	bool is_continued = false;

	if (gf_buffer_append(&job->path, job->suffix, strlen(job->suffix) + 1, err))
		return -1;
	job->path.size--;
	int result = job->old.manifest.parts.count
	    ? gf_add_appended_part(job, &is_continued, err)
	    : gf_fanout_add(&job->files.fanout, (char *)job->path.data, err);

	if (result || is_continued || header->size == 0)
		return result;
	return gf_buffer_append(&gf_fanout_part(&job->files.fanout, job->files.fanout.count - 1)->pending,
	    header->data, header->size, err);
}

int gf_fail_too_many_parts(const struct gf_partitioner *job, struct gf_error *err)
{
	return gf_fail(err,
	    "this row starts one part more than --max-parts, %" PRIu64 "; raise it, or check the key",
	    job->options->max_parts);
}

static int count_part(struct gf_partitioner *job, struct gf_error *err)
{
	return job->parts++ == job->options->max_parts ? gf_fail_too_many_parts(job, err) : 0;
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

	if (!copy)
		return -1;
	*(char *)mempcpy(copy, job->path.data, job->path.size) = 0;
	part->name = copy;
	return 0;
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
