#include "file/blocked.h"

#include "codec/gzip.h"
#include "file/decode.h"

/* A gzip header whose one extra field, BC, holds the member's size less 1. */
enum { FIELD_AT = 10, SIZE_AT = 16, HEADER_SIZE = 18, TRAILER_SIZE = 8 };

static const char header_start[] = "\x1f\x8b\x08\x04", field_start[] = "\6\0BC\2";

/* Returns 1 once `size` bytes are ahead; 0 if the input ends or, without `wait`, pauses first; or -1. */
static int have(struct gf_stream *stream, size_t size, bool wait, struct gf_error *err)
{
	ssize_t count = 1;

	while (count > 0 && gf_stream_ahead_size(stream) < size)
		count = gf_stream_fill(stream, wait, err);
	return count == -1 ? -1 : count > 0;
}

/* The stored size of the next member, all of which is then ahead; 0 if there is no such bgzip member; or -1. */
static ssize_t peek_member(struct gf_stream *stored, bool wait, struct gf_error *err)
{
	int present = have(stored, HEADER_SIZE, wait, err);
	const uint8_t *header = gf_stream_ahead(stored);

	if (present <= 0 || memcmp(header, header_start, 4) != 0 ||
	    memcmp(header + FIELD_AT, field_start, sizeof field_start) != 0)
		return present < 0 ? -1 : 0;
	size_t size = gf_load_prefix(header + SIZE_AT, 2) + 1;

	present = size < HEADER_SIZE + TRAILER_SIZE ? 0 : have(stored, size, wait, err);
	return present > 0 ? (ssize_t)size : present;
}

int gf_is_bgzf(struct gf_stream *stream, struct gf_error *err)
{
	ssize_t size = gf_inflates(stream) ? peek_member(stream->below, true, err) : 0;

	return size < 0 ? -1 : size > 0;
}

/* Returns the size that the members will inflate to, or -1. */
static ssize_t set_members_aside(
    struct gf_stream *stored, struct gf_buffer *packed, size_t room, bool eager, struct gf_error *err)
{
	size_t total = 0;
	ssize_t size;

	while ((size = peek_member(stored, !eager || total == 0, err)) > 0) {
		size_t inflated = gf_load_prefix(gf_stream_ahead(stored) + size - 4, 4);

		if (inflated == 0 || inflated > room - total)
			break;
		if (gf_buffer_append(packed, gf_stream_ahead(stored), (size_t)size, err))
			return -1;
		gf_stream_consume(stored, (size_t)size);
		total += inflated;
	}
	return size < 0 ? -1 : (ssize_t)total;
}

ssize_t gf_bgzf_read(struct gf_stream *stream, struct gf_members *members, uint8_t *out, size_t size,
    bool eager, struct gf_error *err)
{
	ssize_t count = 0;

	if (gf_stream_ahead_size(stream) == 0 && gf_is_between_members(stream))
		count = set_members_aside(stream->below, &members->packed, size, eager, err);
	if (count)
		return count;
	/* A fill stops where a member ends, so reading no further comes back to a place between two. */
	if (gf_stream_peek(stream, 1, err) < 0)
		return -1;
	return gf_stream_read(
	    stream, out, size < gf_stream_ahead_size(stream) ? size : gf_stream_ahead_size(stream), eager, err);
}

int gf_bgzf_inflate(
    struct gf_members *members, uint8_t *out, size_t size, const char *name, struct gf_error *err)
{
	size_t left = members->packed.size, room = size + 1;
	const uint8_t *end = members->packed.data + left;
	const char *problem = NULL;
	bool complete = true;

	members->packed.size = 0;
	if (!members->inflater && !(members->inflater = gf_inflater_new(err)))
		return -1;
	/* The one spare byte shows a member that is longer than it says. */
	while (left && complete && !problem)
		problem =
		    gf_inflate(members->inflater, end - left, &left, out + (size + 1 - room), &room, &complete);
	if (!problem && complete && room == 1)
		return 0;
	return gf_fail(err, "%s: the gzip data is damaged (%s); fetch or write the file again", name,
	    problem ? problem : "bad length");
}

void gf_members_free(struct gf_members *members)
{
	gf_buffer_free(&members->packed);
	gf_inflater_free(members->inflater);
}
