/* Any bytes as compressed input: in segments, they must give what one decoder gives. And what we write, we
 * read. */
#include "advice/container.h"
#include "file/prefetch.h"
#include "harness.h"

enum { MOST_DECODED = 2 << 20, LARGEST_WINDOW = 0x68 };

/* A zstd frame may ask for 2 GiB, which is allowed, but is more than the fuzzer gives. */
static bool asks_for_much_memory(struct gf_text input)
{
	for (const uint8_t *at = input.bytes; at + 6 <= input.bytes + input.size; at++)
		if (memcmp(at + 1, "\xb5\x2f\xfd", 3) == 0 &&
		    (at[0] != 0x28 || (at[4] & 0x20 ? at[4] >> 6 > 1 : at[5] > LARGEST_WINDOW)))
			return true;
	return false;
}

static int open_decoded(void *path, size_t input, struct gf_stream **stream, struct gf_error *err)
{
	(void)input;
	*stream = gf_stream_open(&(struct gf_file_source){.path = path}, err);
	return *stream ? gf_decompress(stream, err) : -1;
}

static bool is_file(void *path, size_t input)
{
	(void)path;
	return input == 0;
}

/* Returns whether the stream was read to its end. */
static bool drain(struct gf_stream *stream, struct gf_prefetcher *helper, size_t step, struct gf_buffer *out)
{
	struct gf_error err = {0};
	ssize_t count = 1;

	for (; count > 0 && out->size<MOST_DECODED; out->size += count> 0 ? (size_t)count : 0) {
		EXPECT(gf_buffer_reserve(out, step, &err) == 0);
		if (helper)
			gf_prefetch(helper, NULL);
		count = gf_stream_read_good(stream, out->data + out->size, step, false, &err);
	}
	EXPECT((count < 0) == (*err.what != 0));
	return count == 0;
}

static bool read_alone(const char *path, size_t step, struct gf_buffer *out)
{
	struct gf_stream *stream = NULL;
	bool is_whole = open_decoded((void *)path, 0, &stream, &(struct gf_error){0}) == 0 &&
	    drain(stream, NULL, step, out);

	gf_stream_close(stream);
	return is_whole;
}

static bool read_in_segments(const char *path, struct gf_buffer *out)
{
	struct gf_prefetcher prefetcher;
	struct gf_stream *stream = NULL;
	struct gf_error err = {0};

	gf_prefetcher_open(
	    &prefetcher, (struct gf_prefetch_options){(void *)path, open_decoded, is_file, 2, 2, 64 << 20, 0});
	bool is_open = gf_prefetcher_next(&prefetcher, 0, &stream, &err) == 0;

	/* Looking for a container changes nothing that is read. */
	if (is_open && gf_refuse_container(stream, (struct gf_suspicion){.may_wait = true}, &err))
		EXPECT(*err.what);
	bool is_whole = is_open && drain(stream, &prefetcher, 64 << 10, out);

	gf_stream_close(stream);
	gf_prefetcher_close(&prefetcher);
	return is_whole;
}

static struct gf_text text_in(const struct gf_buffer *buffer)
{
	return (struct gf_text){buffer->data, buffer->size};
}

static void compare_readings(struct gf_text stored, size_t step, const struct gf_text *content)
{
	const char *path = put_file("input", stored);
	struct gf_buffer alone = {0}, split = {0};
	bool is_whole_alone = read_alone(path, step, &alone), is_whole = read_in_segments(path, &split);

	/* A block that misstates its size fails only when it is split off. */
	EXPECT(!is_whole || split.size + step >= MOST_DECODED ||
	    (is_whole_alone && gf_same_text(text_in(&alone), text_in(&split))));
	EXPECT(!content || (is_whole && gf_same_text(*content, text_in(&split))));
	gf_buffer_free(&alone);
	gf_buffer_free(&split);
}

static void append_frames(struct gf_compression how, struct gf_framing *framing, struct gf_text content,
    bool may_go_on, struct gf_buffer *stored)
{
	struct gf_buffer frames = {0};
	struct gf_error err = {0};

	EXPECT(gf_compress(how, content, &frames, &err) == 0 &&
	    gf_buffer_prepend(&frames, gf_frames_opening(how, framing, text_in(&frames), may_go_on), &err) ==
	        0 &&
	    gf_buffer_append(stored, frames.data, frames.size, &err) == 0);
	gf_buffer_free(&frames);
}

/* A cut that leaves the magic bytes must show, wherever it is. */
static void check_cut(const struct gf_buffer *stored, size_t size, size_t step)
{
	struct gf_buffer read = {0};

	if (size < sizeof(uint32_t) || size >= stored->size)
		return;
	const char *path = put_file("input", (struct gf_text){stored->data, size});

	EXPECT(!read_alone(path, step, &read) && !read_in_segments(path, &read));
	gf_buffer_free(&read);
}

static void write_and_read(struct gf_compression how, struct gf_text content, size_t step)
{
	size_t half = content.size / 2;
	struct gf_framing framing = {0};
	struct gf_buffer stored = {0};

	append_frames(how, &framing, (struct gf_text){content.bytes, half}, true, &stored);
	size_t first_end = stored.size;

	append_frames(
	    how, &framing, (struct gf_text){content.bytes + half, content.size - half}, false, &stored);
	struct gf_text ending = gf_frames_ending(how, framing);

	EXPECT(gf_buffer_append(&stored, ending.bytes, ending.size, &(struct gf_error){0}) == 0);
	compare_readings(text_in(&stored), step, &content);
	size_t cuts[] = {first_end, stored.size - ending.size, step / 97 % stored.size};

	check_cut(&stored, cuts[content.size % COUNT(cuts)], step);
	gf_buffer_free(&stored);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct gf_text input = {data, size};
	uint8_t choice = take_byte(&input);
	size_t step = 1 + (size_t)take_byte(&input) * 97;
	struct gf_compression how = {choice & 8 ? &gf_zstd : &gf_gzip, choice % 8};

	if (!asks_for_much_memory(input))
		compare_readings(input, step, NULL);
	if (how.codec->encode)
		write_and_read(how, input, step);
	return 0;
}
