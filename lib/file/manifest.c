#include "file/manifest.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "file/directory.h"

static bool take_count(char **line, uint64_t *count)
{
	char *field = strsep(line, "\t"), *end;

	if (!field || !gf_is_digit((uint8_t)*field))
		return false;
	*count = strtoull(field, &end, 10);
	return !*end;
}

/* gpartition escapes a leading dot, so no name of its own leads out of the directory. */
static bool stays_inside(const char *path)
{
	return *path && *path != '/' && *path != '.' && !strstr(path, "/.");
}

static bool take_layout(char *line, struct gf_part_layout *layout)
{
	layout->mode = strsep(&line, "\t");
	layout->key = strsep(&line, "\t");
	layout->format = strsep(&line, "\t");
	return layout->format;
}

int gf_manifest_open(struct gf_manifest *manifest, const char *directory, struct gf_error *err)
{
	if (gf_manifest_read(directory, &manifest->text, err))
		return -1;
	char *rest = (char *)manifest->text.data;
	const char *names = strsep(&rest, "\n");

	if (strstr(names, "\trow0\t"))
		return gf_fail(
		    err, "%s: these are the parts of a matrix, which gpartition --merge reads", directory);
	while (rest && *rest) {
		char *line = strsep(&rest, "\n");
		struct gf_listed_part part = {.path = strsep(&line, "\t")};
		bool has_layout = manifest->parts.count == 0 && strstr(names, GF_LAYOUT_NAMES);

		if (!rest || !stays_inside(part.path) || !take_count(&line, &part.rows) ||
		    !take_count(&line, &part.bytes) || (has_layout && !take_layout(line, &manifest->layout)))
			return gf_fail(err, "%s/" GF_MANIFEST ":%zu: gpartition did not write this line",
			    directory, manifest->parts.count + 2);
		if (gf_array_push(&manifest->parts, part, err))
			return -1;
	}
	return 0;
}

void gf_manifest_free(struct gf_manifest *manifest)
{
	gf_buffer_free(&manifest->text);
	gf_array_free(&manifest->parts);
	manifest->layout = (struct gf_part_layout){0};
}

int gf_has_manifest(const char *path, struct gf_error *err)
{
	char name[PATH_MAX + sizeof GF_MANIFEST + 1];

	if (!*path || strcmp(path, "-") == 0)
		return 0;
	snprintf(name, sizeof name, "%s/" GF_MANIFEST, path);
	if (access(name, F_OK) == 0)
		return 1;
	/* Whoever opens a wrong path says so, after any fault of the inputs before it. */
	return errno == EIO || errno == ENOMEM ? gf_fail_errno(err, "%s: cannot open", path) : 0;
}

/* Appends the path of each part, with a NUL after it. */
static int list_parts(const char *directory, struct gf_buffer *text, struct gf_error *err)
{
	struct gf_manifest manifest = {0};
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
	bool failed = gf_manifest_open(&manifest, directory, err);

	for (size_t i = 0; !failed && i < manifest.parts.count; i++)
		failed =
		    gf_buffer_printf(text, err, "%s%s%s%c", directory, slash, manifest.parts.items[i].path, 0);
	gf_manifest_free(&manifest);
	return failed ? -1 : 0;
}

int gf_expand_directories(
    const char *const **paths, size_t *count, struct gf_path_list *list, struct gf_error *err)
{
	struct gf_buffer *text = &list->text;
	bool has_directory = false;

	for (size_t i = 0; i < *count; i++) {
		const char *path = (*paths)[i];
		int found = gf_has_manifest(path, err);

		if (found < 0 ||
		    (found ? list_parts(path, text, err) : gf_buffer_append(text, path, strlen(path) + 1, err)))
			return -1;
		has_directory |= found;
	}
	if (!has_directory)
		return 0;
	for (size_t at = 0; at < text->size; at += strlen((char *)text->data + at) + 1)
		if (gf_array_push(&list->paths, (char *)text->data + at, err))
			return -1;
	/* No input at all would mean standard input. */
	if (list->paths.count == 0 && gf_array_push(&list->paths, "/dev/null", err))
		return -1;
	*paths = list->paths.items;
	*count = list->paths.count;
	return 0;
}

void gf_path_list_free(struct gf_path_list *list)
{
	gf_array_free(&list->paths);
	gf_buffer_free(&list->text);
}
