#include "output/clash.h"

#include "base/vector.h"
#include "format/json.h"

enum { SLOTS = 1 << GF_CLASH_SLOT_BITS };

_Static_assert(4 * GF_MAX_KEY_COLUMNS <= SLOTS, "the names must leave most slots free");

/* The name's slot, or the free one where it would go. */
GF_HD size_t slot_for(const struct gf_added_names *added, struct gf_text name)
{
	size_t at = (gf_load_prefix(name.bytes, name.size) + name.size) * 0x9e3779b97f4a7c15u >>
	    (64 - GF_CLASH_SLOT_BITS);

	for (; GF_UNLIKELY(added->slots[at]); at = (at + 1) % SLOTS) {
		struct gf_span other = added->names.name_spans.items[added->slots[at] - 1];

		if (other.size == name.size &&
		    gf_same_bytes(added->names.names.data + other.start, name.bytes, name.size))
			break;
	}
	return at;
}

static int insert(struct gf_added_names *added, struct gf_text name, struct gf_error *err)
{
	uint16_t *slot = &added->slots[slot_for(added, name)];

	if (*slot)
		return 0;
	added->sizes |= (uint64_t)1 << name.size % 64;
	*slot = (uint16_t)(added->names.name_spans.count + 1);
	return gf_schema_add_name(&added->names, name, err) ? -1 : 1;
}

int gf_add_name(struct gf_added_names *added, struct gf_text name, struct gf_error *err)
{
	struct gf_buffer second = {0};

	if (name.size == 0 || memchr(name.bytes, '\\', name.size))
		return 0;
	int result =
	    gf_buffer_append(&second, name.bytes, name.size, err) || gf_buffer_append(&second, "_2", 2, err)
	    ? -1
	    : insert(added, (struct gf_text){second.data, name.size}, err);

	if (result > 0)
		result = insert(added, (struct gf_text){second.data, second.size}, err);
	gf_buffer_free(&second);
	return result;
}

/* Takes a string at the object's top level, which may be a value. Returns as gf_find_clashes does. */
GF_HD bool note_string(
    const struct gf_added_names *added, struct gf_text object, struct gf_span string, uint64_t *taken)
{
	if (!(added->sizes >> string.size % 64 & 1))
		return true;
	uint32_t number =
	    added->slots[slot_for(added, (struct gf_text){object.bytes + string.start, string.size})];

	if (GF_LIKELY(number == 0) ||
	    object.bytes[gf_pass_json_blanks(
	        object.bytes, string.start + string.size + 1, (uint32_t)object.size)] != ':')
		return true;
	if (number % 2 == 0 || number / 2 >= 64)
		return false;
	*taken |= (uint64_t)1 << number / 2;
	return true;
}

/* For an object with a backslash, which may hide a quote or spell a name in another way. */
GF_HD_COLD bool walk_names(const struct gf_added_names *added, struct gf_text object, uint64_t *taken)
{
	struct gf_name_walk walk = {.row = object};

	for (struct gf_span name; gf_next_name(&walk, &name);)
		if (memchr(object.bytes + name.start, '\\', name.size) ||
		    !note_string(added, object, name, taken))
			return false;
	return true;
}

/* A bit for each of 64 bytes. Brackets come with the two bytes between them in ASCII: the backslash and the
 * bar. */
struct marks {
	uint64_t quotes, brackets;
};

GF_HD struct marks find_marks(const uint8_t *block, size_t size)
{
	uint64_t within = size < 64 ? ((uint64_t)1 << size) - 1 : UINT64_MAX;
	struct marks marks = {0, 0};

#pragma GCC unroll 4
	for (unsigned at = 0; at < 64; at += 16) {
		gf_vector bytes = gf_load_vector(block + at);

		marks.quotes |= (uint64_t)gf_vector_bits(bytes == '"') << at;
		/* This moves {, | and } to the three lowest signed bytes. */
		marks.brackets |=
		    (uint64_t)gf_vector_bits((gf_signed_vector)((bytes | 0x20) + (0x80 - '{')) < INT8_MIN + 3)
		    << at;
	}
	return (struct marks){marks.quotes & within, marks.brackets & within};
}

/* Where the string starts that the last of these quotes opens. */
GF_HD uint32_t last_start(uint64_t openings, uint32_t base, uint32_t earlier)
{
	return openings ? base + 64 - (uint32_t)__builtin_clzll(openings) : earlier;
}

bool gf_find_clashes(const struct gf_added_names *added, struct gf_text object, uint64_t *taken)
{
	uint32_t depth = 0, start = 0;
	uint64_t in_string = 0;

	for (uint32_t base = 0; base < object.size; base += 64) {
		const uint8_t *block = object.bytes + base;
		struct marks marks = find_marks(block, object.size - base);

		in_string = gf_prefix_xor(marks.quotes) ^ -(in_string >> 63);
		uint64_t openings = marks.quotes & in_string;

		for (uint64_t left = (marks.quotes ^ openings) | marks.brackets; left; left &= left - 1) {
			size_t at = gf_lowest_bit(left);

			if (block[at] == '"') {
				if (block[at + 1] != ',' && depth == 1 &&
				    !note_string(added, object,
				        gf_span_between(last_start(openings & (left - 1) & ~left, base, start),
				            base + (uint32_t)at),
				        taken))
					return false;
			} else if (GF_UNLIKELY(block[at] == '\\')) {
				return walk_names(added, object, taken);
			} else if (!(in_string >> at & 1)) {
				depth += gf_opens_json(block[at]) - gf_closes_json(block[at]);
			}
		}
		start = last_start(openings, base, start);
	}
	return true;
}
