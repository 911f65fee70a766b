/* Writes the rows of an access log. */
#include "output/replace.h"

static int put_text(struct gf_line *line, struct gf_text text, struct gf_error *err)
{
	bool needs_quotes = text.size == 0 || *text.bytes == '[';

	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.bytes[i];

		if (line->to.zero_terminated ? byte == 0 : byte == '\n' || byte == '\r')
			return gf_fail(err,
			    "the value %s has a line end, which the output cannot hold; use --to=csv",
			    gf_excerpt(text.bytes, text.size).text);
		needs_quotes |= byte == ' ' || byte == '"' || byte == '\\';
	}
	if (!needs_quotes)
		return gf_line_raw(line, text, err);
	uint8_t *out = gf_line_start_field(line, text.size * 2 + 2, err);

	if (!out)
		return -1;
	*out++ = '"';
	for (size_t i = 0; i < text.size; i++) {
		if (text.bytes[i] == '"' || text.bytes[i] == '\\')
			*out++ = '\\';
		*out++ = text.bytes[i];
	}
	*out++ = '"';
	line->out.size = (size_t)(out - line->out.data);
	return 0;
}

static const struct gf_cell *key_at(
    const struct gf_column *columns, const struct gf_cell *keys, uint32_t count, uint32_t index)
{
	for (uint32_t i = 0; i < count; i++)
		if (columns[i].index == index && keys[i].text.bytes)
			return &keys[i];
	return NULL;
}

/* Keys that are words of the request can stand only in one. */
static int put_own_keys(struct gf_line *line, const struct gf_schema *schema, const struct gf_column *columns,
    const struct gf_cell *keys, uint32_t count, const char *fill, struct gf_error *err)
{
	struct gf_column with_request[GF_MAX_KEY_COLUMNS + 1] = {[0] = {0}};
	struct gf_cell cells[GF_MAX_KEY_COLUMNS + 1];
	struct gf_buffer request = {0};
	bool has_word = false, failed = false;

	for (uint32_t index = GF_LOG_NAMED; !failed && index < GF_LOG_NAMED + GF_LOG_WORDS; index++) {
		const struct gf_cell *word = key_at(columns, keys, count, index);

		has_word |= word != NULL;
		failed = gf_buffer_append(&request, " ", index > GF_LOG_NAMED, err) ||
		    gf_append_value(&request, word ? *word : (struct gf_cell){.text = gf_text_of("-")}, err);
	}
	memcpy(with_request, columns, count * sizeof *columns);
	memcpy(cells, keys, count * sizeof *keys);
	with_request[count].index = GF_LOG_REQUEST;
	cells[count] = (struct gf_cell){.text = {request.data, request.size}};
	failed = failed || gf_text_put_keys(line, schema, with_request, cells, count + has_word, fill, err);
	gf_buffer_free(&request);
	return failed ? -1 : 0;
}

/* A field goes with its brackets or quotes. A word stays within the request's, and a missing one stays away. */
static int replace(struct gf_line *line, const struct gf_replacing *job, struct gf_error *err)
{
	struct gf_buffer *out = &line->out;
	uint32_t at = job->row.start;

	for (uint32_t place, from = at; (place = gf_next_replaced(job, from)) < job->plan->key_count;) {
		struct gf_span key = job->fields[place];
		bool is_word = gf_is_hidden(job->schema, job->plan->columns[place].index);
		bool is_enclosed = !is_word && key.start > job->row.start && job->data[key.start - 1] != ' ';

		from = key.start + 1;
		if (key.start < at || (key.start == job->row.start && key.size == 0))
			continue;
		line->started = false;
		if (gf_buffer_append(out, job->data + at, key.start - is_enclosed - at, err))
			return -1;
		size_t start = out->size;

		if (job->print(job->context, place, err))
			return -1;
		if (is_word && out->size >= start + 2 && out->data[start] == '"') {
			out->size -= 2;
			memmove(out->data + start, out->data + start + 1, out->size - start);
		}
		at = key.start + key.size + is_enclosed;
	}
	return gf_buffer_append(out, job->data + at, job->row.start + job->row.size - at, err);
}

const struct gf_writer gf_log_writer = {.put_text = put_text,
    .put_number = gf_text_put_number,
    .put_fill = gf_text_put_fill,
    .put_cell = gf_line_value,
    .put_keys = gf_text_put_keys,
    .put_own_keys = put_own_keys,
    .replace = replace};
