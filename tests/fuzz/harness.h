/* What the fuzz targets share. A broken promise aborts, and libFuzzer then saves the input. */
#ifndef GF_FUZZ_HARNESS_H
#define GF_FUZZ_HARNESS_H

#include "engine/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void broken(const char *promise, const char *file, int line);

#define EXPECT(promise) ((promise) ? (void)0 : broken(#promise, __FILE__, __LINE__))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHOOSE(input, array) (array)[take_byte(input) % COUNT(array)]

/* These take from the front of the input, and give 0 or nothing once it has run out. */
uint8_t take_byte(struct gf_text *input);
struct gf_text take_until(struct gf_text *input, uint8_t mark);

/* A copy for free(), followed by exactly `slack` bytes of `filler`, so that reading further is caught. */
uint8_t *padded_copy(struct gf_text, size_t slack, uint8_t filler);

/*
 * Appends each row of the text 1 to 4 times, by turns of two bits of `counts`. Fast paths learn from runs of
 * rows that are alike, which mutation alone almost never makes.
 */
void repeat_rows(struct gf_text, uint8_t terminator, uint8_t counts, struct gf_buffer *out);

/* A path in a private directory. It stays valid for the next seven calls. */
const char *scratch(const char *name);
const char *put_file(const char *name, struct gf_text content);
/* Appends the file, if there is one, and removes it. */
void take_file(const char *name, struct gf_buffer *content);
void remove_directory(const char *name);

/* A job on one thread that reads `*path` and writes the scratch file `output`. */
struct gf_job open_job(const char *const *path, const char *output, const char *simd);
/* Also checks that a failure came with a message. */
void close_job(struct gf_job *, int failed, const struct gf_error *);

#endif
