/* The step of a quickselect. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum gf_pivot_side { GF_UP_TO_PIVOT, GF_ABOVE_PIVOT };

/* Moves the words on one side of the pivot to the front without a branch, and returns how many they are. */
static inline size_t gf_partition_words(uint64_t *words, size_t count, uint64_t pivot, enum gf_pivot_side side)
{
	size_t front = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t word = words[i];

		words[i] = words[front];
		words[front] = word;
		front += side == GF_ABOVE_PIVOT ? word > pivot : word <= pivot;
	}
	return front;
}
