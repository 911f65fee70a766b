/* Output that is made twice: once to learn its size, and once into memory of exactly that size. */
#pragma once

#include "row/bytes.h"

/* Counts what is printed, and writes it unless `out` is NULL. */
struct gf_sink {
	uint8_t *out;
	uint64_t size;
	uint32_t rows;
};

GF_HD void gf_sink_bytes(struct gf_sink *sink, const uint8_t *bytes, size_t size)
{
	uint8_t *out = sink->out ? sink->out + sink->size : NULL;
	size_t done = 0;

	sink->size += size;
	if (!out)
		return;
#ifdef __CUDA_ARCH__
	/* A store costs the same at any width, but must be aligned. The bytes on either side are another
	 * thread's. */
	for (; done < size && (uintptr_t)(out + done) % 8; done++)
		out[done] = bytes[done];
	for (; done + 8 <= size; done += 8)
		*(uint64_t *)(out + done) = gf_load64(bytes + done);
#endif
	for (; done < size; done++)
		out[done] = bytes[done];
}

GF_HD void gf_sink_byte(struct gf_sink *sink, uint8_t byte)
{
	if (sink->out)
		sink->out[sink->size] = byte;
	sink->size++;
}

GF_HD void gf_sink_number(struct gf_sink *sink, uint64_t number)
{
	for (uint64_t rest = number; rest >= 10; rest /= 10)
		sink->size++;
	for (uint64_t at = sink->size++; sink->out; number /= 10) {
		sink->out[at--] = (uint8_t)('0' + number % 10);
		if (number < 10)
			break;
	}
}

GF_HD void gf_sink_varint(struct gf_sink *sink, uint64_t number)
{
	for (; number >= 128; number >>= 7)
		gf_sink_byte(sink, (uint8_t)(number | 128));
	gf_sink_byte(sink, (uint8_t)number);
}
