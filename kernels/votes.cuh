/* Which rows of the draft are kept or bad, and where each will stand in the batch. */
#pragma once

#include "prefix.cuh"
#include "worker.cuh"

/* Leaves each warp's votes and the tile's counts, from which a kept or bad row's place follows. */
GF_DEVICE void gf_count_verdicts(const gf_kernel_args &args, gf_verdict verdict)
{
	__shared__ uint64_t warp_counts[GF_BLOCK / GF_WARP];
	gf_votes votes = {
	    __ballot_sync(GF_ALL_LANES, verdict == GF_GOOD), __ballot_sync(GF_ALL_LANES, verdict > GF_DROPPED)};
	unsigned filtered = __ballot_sync(GF_ALL_LANES, verdict == GF_FILTERED);
	uint64_t counts = 0;
	if (verdict == GF_BLANK)
		atomicAdd(&args.tally->blank, 1u);
	if (threadIdx.x % GF_WARP == 0) {
		args.votes[gf_thread_number() / GF_WARP] = votes;
		warp_counts[threadIdx.x / GF_WARP] = gf_two_counts(__popc(votes.kept), __popc(votes.bad));
		if (filtered)
			atomicAdd(&args.tally->filtered, (unsigned)__popc(filtered));
	}
	__syncthreads();
	if (threadIdx.x != 0)
		return;
	for (uint64_t of_warp : warp_counts)
		counts += of_warp;
	args.tiles[blockIdx.x] = counts;
	if (counts)
		atomicAdd(&args.tally->stages[args.stage].kept_and_bad, (unsigned long long)counts);
}

/* These two take the number of any thread of the row kernel, even one beyond the rows. If the keys did not fit,
 * no row is either. */
GF_DEVICE bool gf_is_kept(const gf_kernel_args &args, uint32_t number)
{
	return args.votes[number / GF_WARP].kept >> number % GF_WARP & 1 && gf_all_fits(args, *args.tally);
}

GF_DEVICE bool gf_is_bad(const gf_kernel_args &args, uint32_t number)
{
	return args.votes[number / GF_WARP].bad >> number % GF_WARP & 1 && gf_all_fits(args, *args.tally);
}

/* The kept and the bad rows before this one, once the tiles have been scanned. */
GF_DEVICE uint64_t gf_rows_before(const gf_kernel_args &args, uint32_t number)
{
	uint32_t tile = number / GF_BLOCK, lower_lanes = (1u << number % GF_WARP) - 1;
	gf_votes mine = args.votes[number / GF_WARP];
	uint64_t before =
	    args.tiles[tile] + gf_two_counts(__popc(mine.kept & lower_lanes), __popc(mine.bad & lower_lanes));

	for (uint32_t warp = tile * (GF_BLOCK / GF_WARP); warp < number / GF_WARP; warp++)
		before += gf_two_counts(__popc(args.votes[warp].kept), __popc(args.votes[warp].bad));
	return before;
}
