/* The CUDA back end, which kernels/ defines. */
#pragma once

#include "device/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether the programs were built with it. Never touches the driver. */
bool gf_cuda_built(void);

/* Starts CUDA on the numbered device, which can take a second. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *gf_cuda_open(int device, struct gf_error *err);

#ifdef __cplusplus
}
#endif
