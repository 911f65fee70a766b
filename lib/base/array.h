/* Growing arrays of one type. They start as zeros, and GF_SLACK readable bytes follow their items. */
#pragma once

#include "base/buffer.h"

/* The members of such an array, as in `struct GF_ARRAY(int) numbers;`. */
#define GF_ARRAY(type)                                                                                         \
	{                                                                                                      \
		__typeof__(type) *items;                                                                       \
		size_t count, capacity;                                                                        \
	}

struct gf_spans GF_ARRAY(struct gf_span);
struct gf_u32s GF_ARRAY(uint32_t);
struct gf_u64s GF_ARRAY(uint64_t);

/* Returns the items with room for more than `count`, or as they were with err set. */
void *gf_array_grow(void *items, size_t *capacity, size_t count, size_t item_size, struct gf_error *err);

/* These name the array more than once, so it must be free of side effects. */

/* Makes room for `more` items after the last, and one to spare. Returns 0 or -1. */
#define gf_array_reserve(array, more, err)                                                                     \
	__extension__({                                                                                        \
		size_t wanted_ = (array)->count + (more);                                                      \
		if (GF_UNLIKELY(wanted_ >= (array)->capacity))                                                 \
			(array)->items = gf_array_grow((array)->items, &(array)->capacity, wanted_,            \
			    sizeof(__typeof__(*(array)->items)), err);                                         \
		wanted_ < (array)->capacity ? 0 : -1;                                                          \
	})

/* Empties the array and returns room for `size` items, or NULL with err set. */
#define gf_array_room(array, size, err)                                                                        \
	((array)->count = 0, gf_array_reserve(array, size, err) ? NULL : (array)->items)

#define gf_array_push(array, item, err)                                                                        \
	(gf_array_reserve(array, 1, err) ? -1 : ((array)->items[(array)->count++] = (item), 0))

#define gf_array_append(array, from, size, err)                                                                \
	(gf_array_reserve(array, size, err) ? -1                                                               \
	                                    : (gf_copy((array)->items + (array)->count, from,                  \
	                                           (size) * sizeof(__typeof__(*(array)->items))),              \
	                                          (array)->count += (size), 0))

#define gf_array_free(array) (free((array)->items), (void)memset(array, 0, sizeof *(array)))
