/* The card's description, error codes, and injected failures. */
#include "runtime.h"

#include <atomic>
#include <chrono>
#include <thread>

using namespace simt;

namespace
{

std::atomic<uint64_t> calls;
thread_local cudaError_t last_error;

cudaError_t begin_call_on(int device)
{
	if (cudaError_t error = begin_call())
		return error;
	return device >= 0 && device < settings().card_count ? cudaSuccess : fail(cudaErrorInvalidDevice);
}

} // namespace

cudaError_t simt::fail(cudaError_t error)
{
	return last_error = error;
}

uint64_t simt::calls_made()
{
	return calls;
}

cudaError_t simt::begin_call(cudaError_t injected)
{
	const Settings &asked = settings();
	uint64_t number = ++calls;

	if (number == asked.hang_call)
		std::this_thread::sleep_for(std::chrono::milliseconds(asked.hang_milliseconds));
	if (!asked.card_count)
		return fail(cudaErrorNoDevice);
	if (!asked.fail_call || number < asked.fail_call || (number > asked.fail_call && !asked.fail_sticky))
		return cudaSuccess;
	finish_all_streams(); /* a card that has failed no longer writes to the caller's buffers */
	return fail(asked.fail_sticky ? cudaErrorLaunchFailure : injected);
}

cudaError_t cudaGetDeviceCount(int *count)
{
	if (cudaError_t error = begin_call(cudaErrorInitializationError))
		return error; /* like CUDA without a driver, this leaves the count unwritten */
	*count = settings().card_count;
	return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
	*device = int(usage().card);
	return begin_call();
}

cudaError_t cudaSetDevice(int device)
{
	if (cudaError_t error = begin_call_on(device))
		return error;
	if (settings().cards[device].is_taken)
		return fail(cudaErrorDevicesUnavailable);
	usage().card = uint64_t(device);
	return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned)
{
	return begin_call();
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
	if (cudaError_t error = begin_call_on(device))
		return error;
	const Card &card = settings().cards[device];

	*properties = {"simulated GPU", settings().memory, card.arch / 10, card.arch % 10, card.processors};
	return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
	if (cudaError_t error = begin_call_on(device))
		return error;
	const Card &card = settings().cards[device];
	const struct {
		cudaDeviceAttr attribute;
		int value;
	} known[] = {
	    {cudaDevAttrMaxThreadsPerBlock, max_block_threads},
	    {cudaDevAttrMaxSharedMemoryPerBlock, 48 << 10},
	    {cudaDevAttrWarpSize, warpSize},
	    {cudaDevAttrMultiProcessorCount, card.processors},
	    {cudaDevAttrMaxThreadsPerMultiProcessor, max_block_threads},
	    {cudaDevAttrComputeCapabilityMajor, card.arch / 10},
	    {cudaDevAttrComputeCapabilityMinor, card.arch % 10},
	};

	for (const auto &entry : known) {
		if (entry.attribute == attribute) {
			*value = entry.value;
			return cudaSuccess;
		}
	}
	return fail(cudaErrorInvalidValue);
}

cudaError_t cudaPeekAtLastError(void)
{
	return last_error;
}

cudaError_t cudaGetLastError(void)
{
	cudaError_t error = last_error;

	last_error = cudaSuccess;
	return error;
}

const char *cudaGetErrorString(cudaError_t error)
{
	switch (error) {
	case cudaSuccess: return "no error";
	case cudaErrorInvalidValue: return "invalid argument";
	case cudaErrorMemoryAllocation: return "out of memory";
	case cudaErrorInitializationError: return "initialization error";
	case cudaErrorInvalidConfiguration: return "invalid configuration argument";
	case cudaErrorDevicesUnavailable: return "CUDA-capable device(s) is/are busy or unavailable";
	case cudaErrorNoDevice: return "no CUDA-capable device is detected";
	case cudaErrorInvalidDevice: return "invalid device ordinal";
	case cudaErrorNotReady: return "device not ready";
	case cudaErrorHostMemoryAlreadyRegistered:
		return "part or all of the requested memory range is already mapped";
	case cudaErrorHostMemoryNotRegistered:
		return "pointer does not correspond to a registered memory region";
	case cudaErrorLaunchFailure: return "unspecified launch failure";
	default: return "unknown error";
	}
}
