#include "schema/columns.h"

#include <stdio.h>

#include "row/parse.h"
#include "schema/derivation.h"
#include "schema/escapes.h"
#include "schema/paths.h"

enum { LARGEST_NUMBER = 1 << 30, LARGEST_RANGE = 1 << 20, NAMES_SHOWN = 20 };

static const char *const type_words[] = {
    [GF_STR] = "str",
    [GF_NUM] = "num",
    [GF_SIZE] = "size",
    [GF_TIME] = "time",
    [GF_DMY] = "dmy",
    [GF_MDY] = "mdy",
    [GF_EPOCH] = "epoch",
    [GF_MONEY] = "money",
    [GF_EPOCH_MS] = "epochms",
    [GF_EPOCH_US] = "epochus",
    [GF_EPOCH_NS] = "epochns",
    [GF_IP] = "ip",
    [GF_VERSION_TEXT] = "version",
    [GF_FOLD] = "fold",
    [GF_I32] = "i32",
    [GF_I64] = "i64",
    [GF_NET] = "net",
};

/* A length divides the next larger unit. */
#define LENGTH(unit, count, letter) [(unit) + (count)] = (#count letter)
#define DIVISORS_OF_12(unit, letter)                                                                           \
	LENGTH(unit, 1, letter), LENGTH(unit, 2, letter), LENGTH(unit, 3, letter), LENGTH(unit, 4, letter),    \
	    LENGTH(unit, 6, letter), LENGTH(unit, 12, letter)
#define DIVISORS_OF_60(unit, letter)                                                                           \
	DIVISORS_OF_12(unit, letter), LENGTH(unit, 5, letter), LENGTH(unit, 10, letter),                       \
	    LENGTH(unit, 15, letter), LENGTH(unit, 20, letter), LENGTH(unit, 30, letter),                      \
	    LENGTH(unit, 60, letter)

static const char *const period_words[] = {[GF_YEAR] = "year",
    [GF_QUARTER] = "quarter",
    [GF_MONTH] = "month",
    [GF_WEEK] = "week",
    [GF_WHOLE_DAY] = "day",
    [GF_HOUR] = "hour",
    [GF_MINUTE] = "minute",
    [GF_SECOND] = "second",
    DIVISORS_OF_12(GF_HOURS, "h"),
    LENGTH(GF_HOURS, 8, "h"),
    LENGTH(GF_HOURS, 24, "h"),
    DIVISORS_OF_60(GF_MINUTES, "m"),
    DIVISORS_OF_60(GF_SECONDS, "s")};

#define CONTRADICTION "contradicts the word before it"

const char *gf_type_word(enum gf_type type)
{
	return type < sizeof type_words / sizeof *type_words ? type_words[type] : NULL;
}

const char *gf_period_word(enum gf_period period)
{
	return period_words[period];
}

static bool spells(struct gf_text word, const char *known)
{
	return known && gf_same_text(word, gf_text_of(known));
}

/* The word's place in the list, or -1. */
static int find_word(struct gf_text word, const char *const *list, int last)
{
	while (last >= 0 && !spells(word, list[last]))
		last--;
	return last;
}

/* `time` beside another type of time only repeats what that says, as does `str` beside another type of text. */
static bool set_type(struct gf_column_ref *ref, enum gf_type type)
{
	enum gf_type plain = gf_is_time_type(type) ? GF_TIME : GF_STR;
	bool akin = (gf_is_time_type(ref->type) && gf_is_time_type(type)) ||
	    (gf_is_text_type(ref->type) && gf_is_text_type(type));

	if (ref->typed && akin && type == plain)
		return true;
	if (ref->typed && ref->type != type && !(akin && ref->type == plain))
		return false;
	ref->typed = true;
	ref->type = type;
	return true;
}

static const char *apply_direction(struct gf_column_ref *ref, enum gf_direction direction, unsigned takes)
{
	bool contradicts = ref->direction && ref->direction != direction;

	ref->direction = direction;
	if (!(takes & GF_TAKES_DIRECTIONS))
		return "applies only to gtopk's ordering keys";
	return contradicts ? CONTRADICTION : NULL;
}

/* Returns what is wrong with the word, or NULL. */
static const char *apply_word(struct gf_column_ref *ref, struct gf_text word, unsigned takes)
{
	bool icase = spells(word, "icase"), trim = spells(word, "trim");
	int period = find_word(word, period_words, GF_SECONDS + 60);
	int type = icase || trim ? GF_STR : period > 0 ? GF_TIME : find_word(word, type_words, GF_NET);

	if (spells(word, "asc") || spells(word, "desc"))
		return apply_direction(ref, spells(word, "asc") ? GF_ASCENDING : GF_DESCENDING, takes);
	if (type < 0 && word.size > 1 && gf_is_digit(*word.bytes))
		return "is no length that divides the next larger unit, as 10s, 5m and 6h do; write \\: for a colon in a name";
	if (type < 0)
		return "is none of str, icase, trim, num, size, money, time, dmy, mdy, epoch, epochms, epochus, epochns, ip, net, "
		       "version, fold, i32, i64, year, quarter, month, week, day, hour, minute, second, asc and desc; write \\: for a colon in a name";
	if (!(takes & GF_TAKES_TYPES))
		return "does not apply, since this option takes columns only";
	if (type == GF_NET && !(takes & GF_TAKES_NETWORKS))
		return "applies only to the key of a table or a join; use :ip for addresses";
	if (type == GF_FOLD && gf_load_folding())
		return gf_load_folding();
	if (period > 0 && ref->period && ref->period != (enum gf_period)period)
		return CONTRADICTION;
	ref->period = period > 0 ? (enum gf_period)period : ref->period;
	ref->icase |= icase;
	ref->trim |= trim;
	return set_type(ref, type) ? NULL : CONTRADICTION;
}

/* The first column of a range such as 2-, if that is all that the COL is; or 0. */
static uint32_t start_of_open_range(const char *text, size_t size)
{
	char *end;
	unsigned long first = gf_is_digit((uint8_t)*text) ? strtoul(text, &end, 10) : 0;

	return first && first <= LARGEST_NUMBER && *end == '-' && end + 1 == text + size ? (uint32_t)first : 0;
}
/* Reads a number or a range, if that is all that the COL is. */
static bool parse_range(const char *text, size_t size, unsigned long *first, unsigned long *last)
{
	char *end;

	if (!gf_is_digit((uint8_t)*text))
		return false;
	*first = *last = strtoul(text, &end, 10);
	if (*end == '-' && gf_is_digit((uint8_t)end[1]))
		*last = strtoul(end + 1, &end, 10);
	return end == text + size;
}

/* Returns where the COL ends, or NULL with err set. */
static const char *parse_column(struct gf_columns *list, const char *text, struct gf_column_ref *ref,
    const char *option, struct gf_error *err)
{
	unsigned long first, last;
	size_t size = strcspn(text, ",:");

	if (parse_range(text, size, &first, &last)) {
		ref->first = (uint32_t)first;
		ref->last = (uint32_t)last;
		ref->first_digits = (int)strspn(text, "0123456789");
		ref->last_digits = (int)size - ref->first_digits - 1;
		if (first && first <= last && last <= LARGEST_NUMBER && last - first < LARGEST_RANGE)
			return text + size;
		gf_fail_usage(err, "%s: %s is no column; they count from 1, and a range goes upward", option,
		    gf_excerpt(text, size).text);
		return NULL;
	}
	ref->name.start = (uint32_t)list->names.size;
	for (; *text && *text != ',' && *text != ':'; text++, ref->name.size++) {
		if (*text == '\\' && !*++text) {
			gf_fail_usage(err,
			    "%s: a backslash ends the name; write \\\\ for one that is part of it", option);
			return NULL;
		}
		if (gf_buffer_append(&list->names, text, 1, err))
			return NULL;
	}
	list->has_names |= gf_is_name(ref);
	if (ref->name.size == 0)
		gf_fail_usage(err, "%s: a column is missing; give a number, a range or a name", option);
	return ref->name.size ? text : NULL;
}

int gf_columns_parse(
    struct gf_columns *list, const char *text, unsigned takes, const char *option, struct gf_error *err)
{
	while (text) {
		struct gf_column_ref ref = {.open_from = takes & GF_TAKES_OPEN_RANGES
		        ? start_of_open_range(text, strcspn(text, ",:"))
		        : 0};
		if (!(text = parse_column(list, text, &ref, option, err)))
			return -1;
		while (*text == ':') {
			size_t size = strcspn(++text, ",:");
			const char *problem =
			    apply_word(&ref, (struct gf_text){(const uint8_t *)text, size}, takes);

			if (problem)
				return gf_fail_usage(
				    err, "%s: %s %s", option, gf_excerpt(text, size).text, problem);
			text += size;
		}
		list->has_types |= ref.typed;
		list->open_ranges += ref.open_from != 0;
		if (gf_array_push(&list->refs, ref, err))
			return -1;
		text = *text ? text + 1 : NULL;
	}
	return 0;
}

int gf_columns_add_name(struct gf_columns *list, struct gf_text name, struct gf_error *err)
{
	struct gf_column_ref ref = {.name = {(uint32_t)list->names.size, (uint32_t)name.size}};

	list->has_names = true;
	return gf_buffer_append(&list->names, name.bytes, name.size, err)
	    ? -1
	    : gf_array_push(&list->refs, ref, err);
}

int gf_columns_add_ref(struct gf_columns *list, const struct gf_columns *from, const struct gf_column_ref *ref,
    struct gf_error *err)
{
	struct gf_column_ref copy = *ref;

	copy.name.start = (uint32_t)list->names.size;
	list->has_names |= gf_is_name(ref);
	list->has_types |= ref->typed;
	list->open_ranges += ref->open_from != 0;
	return gf_buffer_append(&list->names, gf_ref_name(from, ref).bytes, ref->name.size, err)
	    ? -1
	    : gf_array_push(&list->refs, copy, err);
}

void gf_columns_free(struct gf_columns *list)
{
	gf_array_free(&list->refs);
	gf_buffer_free(&list->names);
	*list = (struct gf_columns){0};
}

bool gf_has_name(const struct gf_columns *list, struct gf_text name)
{
	for (size_t i = 0; list && i < list->refs.count; i++)
		if (gf_is_name(&list->refs.items[i]) &&
		    gf_names_alike(gf_ref_name(list, &list->refs.items[i]), name))
			return true;
	return false;
}

uint64_t gf_columns_width(const struct gf_columns *list)
{
	uint64_t width = 0;

	for (size_t i = 0; i < list->refs.count; i++)
		width += list->refs.items[i].last - list->refs.items[i].first + 1;
	return width;
}

const struct gf_column_ref *gf_ref_at(const struct gf_columns *list, uint64_t place, uint64_t count)
{
	uint64_t spare = count - gf_min(gf_columns_width(list), count);

	for (size_t i = 0; i < list->refs.count; i++) {
		const struct gf_column_ref *ref = &list->refs.items[i];
		uint64_t width = ref->last - ref->first + 1 + (ref->open_from ? spare : 0);

		if (place < width)
			return ref;
		place -= width;
	}
	return NULL;
}

uint32_t gf_find_name(const struct gf_schema *schema, struct gf_text name, uint32_t *index)
{
	uint32_t exact = 0, alike = 0;
	struct gf_name_room room;

	for (uint32_t i = 0; i < gf_max(schema->width, schema->name_spans.count); i++) {
		struct gf_text other = gf_column_name(schema, i, &room);

		if (gf_same_text(other, name)) {
			*index = i;
			exact = gf_is_unlisted(schema, i) ? 1 : exact + 1;
		} else if (!exact && gf_names_alike(other, name)) {
			*index = i;
			alike++;
		}
	}
	return exact ? exact : alike;
}

int gf_close_ranges(
    const char *text, const struct gf_schema *schema, struct gf_buffer *out, struct gf_error *err)
{
	for (const char *at = text, *column = text;; at++) {
		struct gf_text name = {(const uint8_t *)column, (size_t)(at - column)};
		uint32_t first = strchr(",:", *at) ? start_of_open_range(column, name.size) : 0, index;

		if (first && schema->width && !gf_find_name(schema, name, &index) &&
		    gf_buffer_printf(
		        out, err, "%u", (uint32_t)gf_max(first, schema->width - schema->hidden.size)))
			return -1;
		if (gf_buffer_append(out, at, *at == '\\' ? 2 : 1, err))
			return -1;
		if (!*at)
			return 0;
		column = *at == ',' ? at + 1 : column;
		at += *at == '\\';
	}
}

static bool looks_like_sort_key(struct gf_text name)
{
	size_t at = 0;

	while (at < name.size && (gf_is_digit(name.bytes[at]) || (at && name.bytes[at] == '.')))
		at++;
	size_t digits = at;

	while (at < name.size && strchr("bdfghiMnRrV", name.bytes[at]))
		at++;
	return digits && at == name.size && !(at == digits && !memchr(name.bytes, '.', digits));
}

struct hint {
	char text[96];
};

static bool may_be_in_delimiter(uint8_t byte)
{
	return byte && strchr("!#$%&*+,/:;<=>?@^|~", byte);
}

/* The first run of such bytes in the first row, if that could be a delimiter other than the one in use. */
static struct gf_text other_delimiter(const struct gf_schema *schema)
{
	const uint8_t *at = gf_first_row(schema)->data, *end = at + gf_first_row(schema)->size;
	struct gf_text run = {at, 0};

	while (run.bytes < end && !may_be_in_delimiter(*run.bytes))
		run.bytes++;
	while (run.bytes + run.size < end && may_be_in_delimiter(run.bytes[run.size]))
		run.size++;
	bool is_longer = run.size > gf_delimiter_size(schema->dialect) &&
	    memchr(run.bytes, schema->dialect.delimiter, run.size);
	bool is_inner = run.bytes > at && run.bytes + run.size < end;

	run.size =
	    is_inner && run.size <= GF_LONGEST_DELIMITER && (schema->width == 1 || is_longer) ? run.size : 0;
	return run;
}

/* Whether the header has the name when it is read in another dialect. */
static bool would_have(const struct gf_schema *schema, struct gf_dialect dialect, struct gf_text name)
{
	struct gf_schema trial = {.dialect = dialect};
	uint32_t index;
	bool found = schema->header.size &&
	    !gf_schema_set_header(
	        &trial, schema->header.data, (uint32_t)schema->header.size, &(struct gf_error){0}) &&
	    gf_find_name(&trial, name, &index);

	gf_schema_free(&trial);
	return found;
}

static bool hint_at_dialect(const struct gf_schema *schema, struct gf_text name, struct hint *hint)
{
	struct gf_dialect dialect = schema->dialect, quoted = dialect, spaced = dialect, escaped = dialect,
	                  split = dialect;
	struct gf_text other = other_delimiter(schema);
	uint64_t packed = other.size ? gf_load_prefix(other.bytes, other.size) : 0;

	quoted.quotes = spaced.quotes = split.quotes = spaced.skips_spaces = escaped.backslash = true;
	split.delimiter = (uint8_t)packed;
	split.delimiter_rest = packed >> 8;
	if (would_have(schema, quoted, name))
		return snprintf(
		    hint->text, sizeof hint->text, "; the names are quoted, so %s", gf_how_to_quote(dialect));
	if (dialect.format != GF_DELIMITED)
		return false;
	if (would_have(schema, spaced, name))
		return snprintf(hint->text, sizeof hint->text, "; spaces come before the quotes, so add %s",
		    gf_space_options(dialect));
	if (would_have(schema, escaped, name) &&
	    !gf_has_backslash_before_letter((struct gf_text){schema->header.data, schema->header.size}))
		return snprintf(hint->text, sizeof hint->text, "; the names have escapes, so add --backslash");
	if (other.size && would_have(schema, split, name))
		return snprintf(hint->text, sizeof hint->text, "; use -t '%.*s' if that separates the columns",
		    (int)other.size, other.bytes);
	return false;
}

/* Whether a name is more likely arithmetic or a call. A lone hyphen is as likely part of a name. */
static bool looks_like_expression(const struct gf_schema *schema, struct gf_text name)
{
	const uint8_t *hyphen = memchr(name.bytes, '-', name.size);
	uint32_t index;

	for (size_t at = 1; at + 1 < name.size; at++)
		if (name.bytes[at] && strchr("*/+%(<>=", name.bytes[at]))
			return true;
	return hyphen &&
	    gf_find_name(schema, (struct gf_text){name.bytes, (size_t)(hyphen - name.bytes)}, &index);
}

struct gf_advice gf_advise_let(const struct gf_schema *schema, struct gf_text name)
{
	if (!looks_like_expression(schema, name))
		return gf_advice("%s", "");
	/* A comma has ended the name. */
	if (name.size > 200 || memchr(name.bytes, '\'', name.size) ||
	    (memchr(name.bytes, '(', name.size) && !memchr(name.bytes, ')', name.size)))
		return gf_advice("to work a column out, add --let 'value=EXPR', and name it as value here");
	return gf_advice(
	    "to work it out, add --let 'value=%.*s', and name it as value here", (int)name.size, name.bytes);
}

static const char *hint_for(const struct gf_schema *schema, struct gf_text name, struct hint *hint)
{
	if (name.size > 1 && name.bytes[name.size - 1] == '-' && gf_is_digit(name.bytes[name.size - 2]))
		return "; a range cannot be open here";
	if (looks_like_sort_key(name))
		return "; this is not sort's syntax: write -k 2:num for -k2n, and in gtopk -a or :asc for smallest first";
	if (gf_has_header_row(schema) && schema->header.size && hint_at_dialect(schema, name, hint))
		return hint->text;
	if (schema->names.size && memchr(schema->names.data, 0, schema->names.size))
		return *schema->names.data ? "; if the text is UTF-16, add --encoding=UTF-16LE"
		                           : "; if the text is UTF-16, add --encoding=UTF-16BE";
	if (schema->width == 1 && schema->names.size && memchr(schema->names.data, ' ', schema->names.size))
		return "; if blanks separate the columns, add -w";
	return "";
}

/* As when a glob has named the files of a Hive directory. */
static bool is_folder_in(const char *path, struct gf_text name)
{
	for (const char *at = path; at; at = strchr(at, '/'), at += at != NULL)
		if (strlen(at) > name.size && memcmp(at, name.bytes, name.size) == 0 && at[name.size] == '=' &&
		    strchr(at, '/'))
			return true;
	return false;
}

static int fail_missing(const struct gf_lookup *lookup, struct gf_text name, struct gf_error *err)
{
	const struct gf_schema *schema = lookup->schema;
	char names[1400] = "";
	struct gf_name_room room;
	size_t size = 0;
	uint32_t shown = 0;

	for (; shown < schema->width && shown < NAMES_SHOWN &&
	     size + sizeof(struct gf_excerpt) + 2 < sizeof names;
	     shown++) {
		struct gf_text other = gf_column_name(schema, shown, &room);

		size += (size_t)sprintf(
		    names + size, "%s%s", shown ? ", " : "", gf_excerpt(other.bytes, other.size).text);
	}
	return gf_fail_advising(err, gf_advise_let(schema, name),
	    "%s: no column is named %s; the columns are %s%s%s", lookup->where,
	    gf_excerpt(name.bytes, name.size).text, names, shown < schema->width ? ", ..." : "",
	    is_folder_in(lookup->where, name)
	        ? "; for the folder of that name, give the directory above it as the input"
	        : hint_for(schema, name, &(struct hint){""}));
}

static int fail_past_end(const struct gf_lookup *lookup, uint32_t number, struct gf_error *err)
{
	char name[16];
	struct gf_text digits = {(uint8_t *)name, (size_t)sprintf(name, "%u", number)};
	uint32_t index;

	if (gf_find_name(lookup->schema, digits, &index))
		return gf_fail(err, "%s: there is no column %s, since rows have %u; write '\\%s' for the name",
		    lookup->where, name, lookup->schema->width, name);
	struct gf_text other =
	    gf_first_row(lookup->schema)->size ? other_delimiter(lookup->schema) : (struct gf_text){0};

	if (gf_starts_with_comment(lookup->schema))
		return gf_fail(err, "%s: there is no column %s, since rows have %u; " GF_IF_COMMENT,
		    lookup->where, name, lookup->schema->width);
	/* Data is full of single marks. */
	if (other.size > !lookup->schema->has_names)
		return gf_fail(err,
		    "%s: there is no column %s, since rows have %u; use -t '%.*s' if that separates the columns",
		    lookup->where, name, lookup->schema->width, (int)other.size, other.bytes);
	return gf_fail(err, "%s: there is no column %s, since rows have %u; check the column and the %s",
	    lookup->where, name, lookup->schema->width, gf_is_binary(lookup->schema) ? "layout" : "delimiter");
}

int gf_find_range(const struct gf_columns *list, const struct gf_column_ref *ref,
    const struct gf_lookup *lookup, uint32_t *first, uint32_t *count, struct gf_error *err)
{
	const struct gf_schema *schema = lookup->schema;
	uint32_t width = schema->width, last = ref->open_from ? ref->open_from : ref->last;
	bool may_be_wider = lookup->ragged && !gf_is_binary(schema);
	struct gf_path_room room;

	*count = 1;
	if (schema->dialect.format == GF_JSON)
		return gf_find_path(schema, gf_ref_path(list, ref, &room), first)
		    ? 0
		    : fail_missing(lookup, gf_ref_path(list, ref, &room), err);
	*first = ref->first ? gf_column_index(schema, ref->first) : 0;
	*count += ref->first ? gf_column_index(schema, ref->last) - *first : 0;
	if (schema->dialect.format == GF_LOG && last > GF_MAX_MEMBERS - GF_LOG_WORDS)
		return gf_fail_usage(
		    err, "only the first %d fields of a log can be in use", GF_MAX_MEMBERS - GF_LOG_WORDS);
	if (width == 0 && !(gf_is_name(ref) && schema->hidden.size))
		return 0;
	if (ref->first == 0) {
		struct gf_text name = gf_ref_name(list, ref);
		uint32_t matches = gf_find_name(schema, name, first);

		if (matches > 1)
			return gf_fail(err,
			    "%s: %u columns are named %s; give the one that you mean by its number",
			    lookup->where, matches, gf_excerpt(name.bytes, name.size).text);
		if (matches || !ref->open_from)
			return matches ? 0 : fail_missing(lookup, name, err);
		*first = gf_column_index(schema, ref->open_from);
		*count = *first < width ? width - *first : 1;
	}
	return last > width && !may_be_wider ? fail_past_end(lookup, last, err) : 0;
}

int gf_columns_find(const struct gf_columns *list, const struct gf_lookup *lookup,
    struct gf_column_array *found, struct gf_error *err)
{
	for (size_t i = 0; i < list->refs.count; i++) {
		const struct gf_column_ref *ref = &list->refs.items[i];
		uint32_t first, count;
		if (gf_find_range(list, ref, lookup, &first, &count, err))
			return -1;
		for (uint32_t index = first; index < first + count; index++) {
			struct gf_column column = {.index = index,
			    .type = (uint8_t)(ref->typed ? ref->type : lookup->default_type),
			    .period = (uint8_t)ref->period,
			    .icase = ref->icase,
			    .trim = ref->trim};

			if (count > 1 && gf_is_hidden(lookup->schema, index))
				continue;
			column.source = gf_source_of(gf_derived_at(lookup->schema, index));
			bool is_binary = gf_is_binary(lookup->schema) && !column.source;

			if (is_binary && ref->typed && list->has_types)
				return gf_fail_usage(
				    err, "a binary column has the type of its layout, and takes no other");
			if (is_binary)
				column = *gf_layout_column(lookup->schema, index);
			column.ascending = ref->direction ? ref->direction == GF_ASCENDING : lookup->ascending;
			if (gf_array_push(found, column, err))
				return -1;
		}
	}
	return 0;
}
