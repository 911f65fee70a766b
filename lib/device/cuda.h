/* The CUDA back end, which kernels/ defines. Only one thread may call its driver: see device/guard.h. */
#pragma once

#include "device/backend.h"

#ifdef __cplusplus
extern "C" {
#endif

#define GF_MOST_CARDS 64

struct gf_cards {
	unsigned present, usable;
	int numbers[GF_MOST_CARDS]; /* of the usable ones, the best first */
};

/* Whether the programs were built with it. Never touches the driver. */
bool gf_cuda_built(void);

/* Finds the cards for which the programs have machine code. The driver takes a minute to compile for others. */
void gf_cuda_list(struct gf_cards *);

/* Starts CUDA on the numbered device, which can take seconds. Returns NULL with err set. */
GF_MUST_USE struct gf_backend *gf_cuda_open(int device, struct gf_error *err);

#ifdef __cplusplus
}
#endif
