/* Takes the place of the CUDA back end in a build without nvcc. */
#include "device/cuda.h"

bool gf_cuda_built(void)
{
	return false;
}

void gf_cuda_list(struct gf_cards *cards)
{
	*cards = (struct gf_cards){0};
}

struct gf_backend *gf_cuda_open(int device, struct gf_error *err)
{
	gf_fail(err, "cuda:%d: this build has no CUDA back end; build with nvcc, or use --device=cpu", device);
	return NULL;
}
