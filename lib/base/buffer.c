#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

void *gf_array_grow(void *items, size_t *capacity, size_t count, size_t item_size, struct gf_error *err)
{
	size_t wanted = gf_max(count + 1, *capacity * 2);
	void *grown = count < SIZE_MAX / 4 / item_size ? realloc(items, wanted * item_size + GF_SLACK) : NULL;

	if (!grown) {
		gf_fail_memory(err);
		return items;
	}
	*capacity = wanted;
	return grown;
}

int gf_buffer_grow(struct gf_buffer *buffer, size_t more, struct gf_error *err)
{
	size_t size = buffer->size + gf_min(more, SIZE_MAX / 2);

	buffer->data = gf_array_grow(buffer->data, &buffer->capacity, size, 1, err);
	return size < buffer->capacity ? 0 : -1;
}

int gf_buffer_append(struct gf_buffer *buffer, const void *bytes, size_t size, struct gf_error *err)
{
	if (gf_buffer_reserve(buffer, size, err))
		return -1;
	gf_copy(buffer->data + buffer->size, bytes, size);
	buffer->size += size;
	return 0;
}

int gf_buffer_prepend(struct gf_buffer *buffer, struct gf_text text, struct gf_error *err)
{
	if (text.size == 0)
		return 0;
	if (gf_buffer_reserve(buffer, text.size, err))
		return -1;
	memmove(buffer->data + text.size, buffer->data, buffer->size);
	memcpy(buffer->data, text.bytes, text.size);
	buffer->size += text.size;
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

uint8_t *gf_buffer_room(struct gf_buffer *buffer, size_t size, struct gf_error *err)
{
	buffer->size = 0;
	return gf_buffer_reserve(buffer, size, err) ? NULL : buffer->data;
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
