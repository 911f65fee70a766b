#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

int gf_buffer_grow(struct gf_buffer *buffer, size_t more, struct gf_error *err)
{
	if (more > SIZE_MAX / 4)
		return gf_fail_memory(err);
	size_t capacity = buffer->size + more + 1;

	if (capacity < buffer->capacity * 2)
		capacity = buffer->capacity * 2;
	uint8_t *data = realloc(buffer->data, capacity + GF_SLACK);

	if (!data)
		return gf_fail_memory(err);
	buffer->data = data;
	buffer->capacity = capacity;
	return 0;
}

int gf_buffer_append(struct gf_buffer *buffer, const void *bytes, size_t size, struct gf_error *err)
{
	if (gf_buffer_reserve(buffer, size, err))
		return -1;
	if (size)
		memcpy(buffer->data + buffer->size, bytes, size);
	buffer->size += size;
	return 0;
}

int gf_buffer_printf(struct gf_buffer *buffer, struct gf_error *err, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);

	va_end(arguments);
	if (gf_buffer_reserve(buffer, size, err))
		return -1;
	va_start(arguments, format);
	vsnprintf((char *)buffer->data + buffer->size, size + 1, format, arguments);
	va_end(arguments);
	buffer->size += size;
	return 0;
}

void *gf_buffer_array(struct gf_buffer *buffer, size_t count, size_t item_size, struct gf_error *err)
{
	buffer->size = 0;
	return gf_buffer_reserve(buffer, count * item_size, err) ? NULL : buffer->data;
}

void gf_buffer_free(struct gf_buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct gf_buffer){0};
}

void *gf_alloc(size_t count, size_t item_size, struct gf_error *err)
{
	void *memory = calloc(count ? count : 1, item_size ? item_size : 1);

	if (!memory)
		gf_fail_memory(err);
	return memory;
}
