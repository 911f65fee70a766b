/* The CPU back end. */
#pragma once

#include "device/backend.h"

/* `simd` caps the vector level by name, or is NULL. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *gf_cpu_open(unsigned threads, const char *simd, struct gf_error *err);

/* The vector level that this back end chose. */
const char *gf_cpu_simd(const struct gf_backend *);
