/*
 * Streams, events and the device thread. Work runs only once somebody waits for it, so a missing
 * synchronisation leaves stale data every time. With an odd seed, some work is started early instead.
 */
#include "runtime.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <pthread.h>
#include <signal.h>
#include <vector>

using namespace simt;

namespace
{

using Clock = std::chrono::steady_clock;
using Lock = std::unique_lock<std::mutex>;
struct Queue;

/* The moment at which a queue has done its first `count` steps. Without a queue, it has always passed. */
struct Point {
	std::shared_ptr<Queue> queue;
	uint64_t count = 0;
};

struct Step {
	Point after;
	std::function<void()> work;
};

struct Queue {
	std::deque<Step> steps;
	uint64_t queued = 0, wanted = 0, done = 0;
	std::condition_variable caught_up;
};

struct Device {
	std::mutex lock; /* guards everything in this file */
	std::condition_variable work_wanted;
	std::vector<std::shared_ptr<Queue>> queues;
	Random random;
	bool started = false;
};

Device &device()
{
	static Device &once = *new Device;

	return once;
}

std::atomic<pthread_t> device_thread;

bool passed(const Point &point)
{
	return !point.queue || point.queue->done >= point.count;
}

Point end_of(const std::shared_ptr<Queue> &queue)
{
	return {queue, queue->queued};
}

/* Lets the device run up to the point, and through whatever that depends on. */
void want(const Point &point)
{
	if (passed(point))
		return;
	Queue &queue = *point.queue;
	while (queue.wanted < point.count)
		want(queue.steps[queue.wanted++ - queue.done].after);
}

void start(const Point &point)
{
	want(point);
	if (!passed(point))
		device().work_wanted.notify_one();
}

void wait_for(Lock &lock, Point point)
{
	start(point);
	usage().waits += !passed(point);
	while (!passed(point))
		point.queue->caught_up.wait(lock);
}

/* Polling is waiting too, or it would never end. */
cudaError_t poll(const Point &point)
{
	start(point);
	return passed(point) ? cudaSuccess : cudaErrorNotReady;
}

std::shared_ptr<Queue> pick_runnable()
{
	auto &queues = device().queues;
	size_t first = device().random.below(queues.size());

	for (size_t i = 0; i < queues.size(); i++) {
		auto &queue = queues[(first + i) % queues.size()];

		if (queue->done < queue->wanted && passed(queue->steps.front().after))
			return queue;
	}
	return nullptr;
}

void run_step(Lock &lock, Queue &queue)
{
	std::function<void()> work = std::move(queue.steps.front().work);

	lock.unlock();
	if (work)
		work();
	lock.lock();
	queue.steps.pop_front();
	if (++queue.done == queue.wanted)
		queue.caught_up.notify_all();
}

void *run_device(void *)
{
	device_thread = pthread_self();
	catch_device_faults();
	for (Lock lock(device().lock);;) {
		if (auto queue = pick_runnable())
			run_step(lock, *queue);
		else
			device().work_wanted.wait(lock);
	}
}

/* The thread takes only the signals that it causes itself. */
bool start_device_thread()
{
	sigset_t blocked, previous;
	pthread_t thread;

	sigfillset(&blocked);
	for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL})
		sigdelset(&blocked, fault);
	pthread_sigmask(SIG_SETMASK, &blocked, &previous);
	bool started = pthread_create(&thread, nullptr, run_device, nullptr) == 0;
	pthread_sigmask(SIG_SETMASK, &previous, nullptr);
	if (started)
		pthread_detach(thread);
	return started;
}

} // namespace

struct CUstream_st {
	std::shared_ptr<Queue> queue = std::make_shared<Queue>();
};

struct CUevent_st {
	bool timed;
	Point point;
	std::shared_ptr<Clock::time_point> time;
};

static const std::shared_ptr<Queue> &queue_of(cudaStream_t stream)
{
	if (!stream)
		die("the default stream is not simulated: name a stream");
	return stream->queue;
}

static Point append(cudaStream_t stream, Step step)
{
	const auto &queue = queue_of(stream);

	queue->steps.push_back(std::move(step));
	queue->queued++;
	if (settings().seed % 2 && device().random.below(2))
		start(end_of(queue));
	return end_of(queue);
}

void simt::enqueue(cudaStream_t stream, std::function<void()> work)
{
	Lock lock(device().lock);

	append(stream, {{}, std::move(work)});
}

void simt::finish_all_streams()
{
	Lock lock(device().lock);
	std::vector<Point> ends;

	for (const auto &queue : device().queues) {
		ends.push_back(end_of(queue));
		start(ends.back());
	}
	for (const Point &end : ends)
		wait_for(lock, end);
}

bool simt::on_device_thread()
{
	return pthread_equal(pthread_self(), device_thread);
}

cudaError_t cudaDeviceSynchronize(void)
{
	finish_all_streams();
	return begin_call();
}

cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
	if (cudaError_t error = begin_call(cudaErrorMemoryAllocation))
		return error;
	Lock lock(device().lock);
	device().started = device().started || start_device_thread();
	if (!device().started)
		return fail(cudaErrorInitializationError);
	*stream = new CUstream_st;
	device().queues.push_back((*stream)->queue);
	return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned)
{
	return cudaStreamCreate(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
	cudaError_t error = begin_call();
	Lock lock(device().lock);
	auto &queues = device().queues;

	wait_for(lock, end_of(queue_of(stream)));
	queues.erase(std::find(queues.begin(), queues.end(), stream->queue));
	delete stream;
	return error;
}

cudaError_t cudaStreamQuery(cudaStream_t stream)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	return poll(end_of(queue_of(stream)));
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	wait_for(lock, end_of(queue_of(stream)));
	return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	append(stream, {event->point, nullptr});
	return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t *event)
{
	return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
	if (cudaError_t error = begin_call(cudaErrorMemoryAllocation))
		return error;
	*event = new CUevent_st{!(flags & cudaEventDisableTiming), {}, nullptr};
	return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
	delete event;
	return begin_call();
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	event->time = std::make_shared<Clock::time_point>();
	event->point = append(stream, {{}, [time = event->time] { *time = Clock::now(); }});
	return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	return poll(event->point);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	wait_for(lock, event->point);
	return cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end)
{
	if (cudaError_t error = begin_call())
		return error;
	Lock lock(device().lock);
	if (!start->timed || !end->timed || !start->time || !end->time)
		die("cudaEventElapsedTime of an event that is untimed or was never recorded");
	if (!passed(start->point) || !passed(end->point))
		return cudaErrorNotReady;
	*milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
	return cudaSuccess;
}
