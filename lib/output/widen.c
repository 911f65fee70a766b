#include "output/widen.h"

#include "output/plain.h"

/* For each field: a packed entry, or else the marks around a name and `null`. Also enough for a line end. */
enum { FIELD_MARGIN = 12 };

enum form { PACKED, DELIMITED, OBJECTS };

/* A copy of what the loop reads, which no store to the output can be taken to change. */
struct widening {
	const struct gf_schema *schema;
	const struct gf_derived_field *fields;
	const struct gf_derived_values *columns;
	uint32_t count;
	struct gf_chunk chunk;
	struct gf_dialect dialect;
};

GF_HD struct gf_text text_at(const struct widening *job, struct gf_span span)
{
	return (struct gf_text){job->chunk.data + span.start, span.size};
}

GF_HD struct gf_text value_of(const struct widening *job, uint32_t place, uint32_t row)
{
	return text_at(job, gf_span_of(job->columns[place].cells[row]));
}

GF_HD uint8_t *pack(const struct widening *job, uint8_t *out, struct gf_span old, uint32_t row)
{
	out = gf_copy_loosely(out, job->chunk.data + old.start, old.size);
	for (uint32_t place = 0; place < job->count; place++)
		out = gf_copy_short(out, value_of(job, place, row));
	for (uint32_t place = 0; place < job->count; place++) {
		uint64_t cell = job->columns[place].cells[row];
		gf_packed_entry entry = gf_size_of(cell) << 2 | gf_tag_of(cell);

		out = mempcpy(out, &entry, sizeof entry);
	}
	return out;
}

/* These return where they end, or NULL if the row is left. */

GF_HD uint8_t *put_value(const struct widening *job, enum form form, uint8_t *out, struct gf_text value)
{
	if (form == DELIMITED)
		return gf_copy_plain(out, value, job->dialect.quotes, false, job->dialect.delimiter);
	return value.size ? gf_copy_short(out, value) : mempcpy(out, "null", strlen("null"));
}

GF_HD uint8_t *put_name(const struct widening *job, uint8_t *out, uint32_t place)
{
	struct gf_span name = job->schema->name_spans.items[job->fields[place].index];

	out = gf_copy_plain(mempcpy(out, ",\"", 2),
	    (struct gf_text){job->schema->names.data + name.start, name.size}, false, true, 0);
	return out ? mempcpy(out, "\":", 2) : NULL;
}

/* Whether the field has a place in the row already. A member that an object lacks is at the row's start. */
GF_HD bool replaces(
    const struct widening *job, enum form form, uint32_t place, struct gf_span old, uint32_t row)
{
	return form == DELIMITED ? job->fields[place].replaces
	                         : gf_span_of(job->columns[place].originals[row]).start != old.start;
}

/* Copies `kept` with the first field in the place of its original, unless either is empty. */
GF_HD uint8_t *put_replaced(
    const struct widening *job, enum form form, uint8_t *out, struct gf_span kept, uint32_t row)
{
	struct gf_span original = gf_span_of(job->columns->originals[row]);
	struct gf_text value = value_of(job, 0, row);
	uint32_t after = original.start + original.size;
	uint8_t *start =
	    gf_copy_loosely(out, job->chunk.data + kept.start, original.size ? original.start - kept.start : 0);

	if (original.size == 0 || !(out = put_value(job, form, start, value)) || out == start)
		return NULL;
	return gf_copy_loosely(out, job->chunk.data + after, kept.start + kept.size - after);
}

GF_HD uint8_t *widen(const struct widening *job, enum form form, uint8_t *out, struct gf_span old, uint32_t row)
{
	const uint8_t *bytes = job->chunk.data + old.start;
	struct gf_span kept = {old.start, old.size - (form == OBJECTS)};
	uint32_t place = replaces(job, form, 0, old, row);

	/* An empty object takes no comma, and blanks may lie around the braces. */
	if (form == OBJECTS &&
	    (*bytes != '{' || bytes[kept.size] != '}' || bytes[gf_pass_json_blanks(bytes, 1, old.size)] != '"'))
		return NULL;
	out = place ? put_replaced(job, form, out, kept, row) : gf_copy_loosely(out, bytes, kept.size);
	for (; out && place < job->count; place++) {
		struct gf_text value = value_of(job, place, row);

		if (replaces(job, form, place, old, row))
			return NULL;
		if (form == DELIMITED)
			*out++ = job->dialect.delimiter;
		else if (job->fields[place].is_from_path && value.size == 0)
			continue;
		else if (!(out = put_name(job, out, place)))
			return NULL;
		out = put_value(job, form, out, value);
	}
	if (out && form == OBJECTS)
		*out++ = '}';
	return out;
}

GF_HD int widen_rows(struct gf_buffer *buffer, const struct widening job, enum form form,
    const struct gf_span *rows, struct gf_span *spans, uint32_t *next, uint32_t end, struct gf_error *err)
{
	size_t margin = (size_t)job.count * FIELD_MARGIN + (form == OBJECTS ? job.schema->names.size : 0);
	uint32_t row = *next;

	for (; row < end && buffer->size <= GF_LONGEST_CELL; row++) {
		struct gf_span old = rows[row];
		size_t size = old.size + margin, start = buffer->size;

		for (uint32_t place = 0; place < job.count; place++)
			size += value_of(&job, place, row).size;
		if (gf_buffer_reserve(buffer, size, err))
			return -1;
		uint8_t *first = buffer->data + start,
		        *out =
		            form == PACKED ? pack(&job, first, old, row) : widen(&job, form, first, old, row);

		if (!out)
			break;
		spans[row] = (struct gf_span){(uint32_t)start, (uint32_t)(out - first)};
		memcpy(out, job.chunk.data + old.start + old.size, 2);
		buffer->size = start + (size_t)(out - first) + gf_size_as_read(&job.chunk, old) - old.size;
	}
	*next = row;
	return 0;
}

/* Each call below is a loop of its own. */
int gf_widen_rows(struct gf_buffer *buffer, const struct gf_schema *schema, const struct gf_derived_rows *from,
    struct gf_span *spans, uint32_t *row, uint32_t end, struct gf_error *err)
{
	const struct gf_derivation *derivation = schema->derivation;
	struct widening job = {schema, derivation->fields.items, from->columns, derivation->printed_count,
	    from->chunk, derivation->input.dialect};

	if (derivation->is_packed)
		return widen_rows(buffer, job, PACKED, from->rows, spans, row, end, err);
	if (job.dialect.format == GF_JSON && !derivation->hides_members)
		return widen_rows(buffer, job, OBJECTS, from->rows, spans, row, end, err);
	if (job.dialect.format == GF_DELIMITED && !gf_is_rare(job.dialect) && !derivation->has_uneven_rows)
		return widen_rows(buffer, job, DELIMITED, from->rows, spans, row, end, err);
	return 0;
}
