#include "capture/launches.hpp"

#include <chrono>
#include <cstdlib>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

#include <unistd.h>

#include "capture/kernels.hpp"
#include "capture/queues.hpp"
#include "capture/snapshot.hpp"

namespace hone::capture {
namespace {

using Timed = detail::LaunchCounts::Timed;

/// After a wait, what other queues have yet to do may stand before what is finished.
constexpr std::size_t max_skipped = 64;

/// A timed launch, or else a snapshot.
struct Unfinished {
    cl_event launch = nullptr;
    Timed* timing = nullptr;
    std::unique_ptr<Snapshot> snapshot;
};
/// Its items can move between lists without an allocation that might fail.
using UnfinishedList = std::list<Unfinished>;

struct Backlog {
    std::mutex mutex;
    UnfinishedList items;
    std::atomic<int> collectors = 0;
    int process = ::getpid();
};
Backlog& backlog = *new Backlog;

void add_to_backlog(UnfinishedList& items)
{
    const std::scoped_lock lock(backlog.mutex);
    backlog.items.splice(backlog.items.end(), items);
}

/// Whether it was finished.
bool collect_item(Unfinished& item)
{
    if (item.snapshot) {
        const bool is_finished = item.snapshot->is_finished();
        if (is_finished)
            item.snapshot->save();
        return is_finished;
    }
    const auto status = ask<cl_int>(&Table::clGetEventInfo, item.launch, CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE)
        return false;
    const auto start =
        ask<cl_ulong>(&Table::clGetEventProfilingInfo, item.launch, CL_PROFILING_COMMAND_START);
    const auto end = ask<cl_ulong>(&Table::clGetEventProfilingInfo, item.launch, CL_PROFILING_COMMAND_END);
    if (status == CL_COMPLETE && end != 0 && end >= start) {
        std::atomic_ref(item.timing->total_ns) += end - start;
        ++std::atomic_ref(item.timing->count);
    }
    real(item.launch).clReleaseEvent(item.launch);
    return true;
}

/// Looks past so many items that are not finished, which bounds the cost of a long backlog.
void collect_backlog(std::size_t max_unfinished)
{
    UnfinishedList items;
    ++backlog.collectors;
    {
        const std::scoped_lock lock(backlog.mutex);
        items.swap(backlog.items);
    }
    std::size_t unfinished = 0;
    for (auto item = items.begin(); item != items.end() && unfinished <= max_unfinished;) {
        if (collect_item(*item)) {
            item = items.erase(item);
        } else {
            ++item;
            ++unfinished;
        }
    }
    if (!items.empty()) {
        const std::scoped_lock lock(backlog.mutex);
        backlog.items.splice(backlog.items.begin(), items);
    }
    --backlog.collectors;
}

void collect_at_exit()
{
    // A forked child has the backlog, but not the driver's threads.
    if (::getpid() != backlog.process)
        return;
    constexpr int max_wait_ms = 10'000;
    for (int waited_ms = 0; backlog.collectors > 0 && waited_ms < max_wait_ms; ++waited_ms)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    collect_backlog(SIZE_MAX);
}

template <auto Entry, class Result, class... Rest>
Result transfer(cl_command_queue queue, cl_mem memory, cl_bool is_blocking, Rest... rest)
{
    const Result result = (real(queue).*Entry)(queue, memory, is_blocking, rest...);
    if (is_blocking != CL_FALSE)
        collect_backlog(max_skipped);
    return result;
}

cl_int finish_queue(cl_command_queue queue)
{
    const cl_int code = real(queue).clFinish(queue);
    collect_backlog(max_skipped);
    return code;
}

cl_int wait_for_events(cl_uint count, const cl_event* events)
{
    const cl_int code = real(events[0]).clWaitForEvents(count, events);
    collect_backlog(max_skipped);
    return code;
}

template <auto... Entries>
void watch_transfers(Hooks& hooks)
{
    (hooks.replace(Entries, transfer<Entries>), ...);
}

/// The program's call.
struct LaunchCall {
    cl_command_queue queue = nullptr;
    cl_kernel kernel = nullptr;
    cl_uint dimensions = 1;
    const std::size_t* offset = nullptr;
    const std::size_t* global = nullptr;
    const std::size_t* local = nullptr;
    cl_uint wait_count = 0;
    const cl_event* waits = nullptr;
    bool is_task = false;

    cl_int enqueue(cl_event* event) const
    {
        return is_task ? real(queue).clEnqueueTask(queue, kernel, wait_count, waits, event)
                       : real(queue).clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                            wait_count, waits, event);
    }

    /// Zero if the driver will refuse the call as it stands.
    [[nodiscard]] std::uint64_t items() const
    {
        const bool is_sound = global != nullptr && dimensions >= 1 && dimensions <= 3 &&
                              (wait_count == 0) == (waits == nullptr);
        return is_sound ? item_count({global, dimensions}) : 0;
    }

    [[nodiscard]] detail::Shape shape(const std::size_t* sides) const
    {
        return sides != nullptr ? detail::Shape(sides, sides + dimensions) : detail::Shape{};
    }
};

cl_int enqueue_counted(const LaunchCall& call, const Tally& tally, cl_event* event)
{
    UnfinishedList timed;
    if (Timed* timing = tally.next_timing())
        quietly([&] { timed.push_back({.timing = timing}); });
    const cl_int code = call.enqueue(timed.empty() ? event : &timed.front().launch);
    if (code != CL_SUCCESS)
        return code;
    tally.count_launch();
    if (timed.empty())
        return code;
    if (event != nullptr)
        real(call.queue).clRetainEvent(*event = timed.front().launch);
    collect_backlog(0);
    add_to_backlog(timed);
    return code;
}

/// The launch also waits for the reads before it. What waits for the launch must also wait for the reads
/// after it, so the program gets the event of a marker that follows those.
cl_int enqueue_recorded(LaunchCall call, const Tally& tally, Snapshot& snapshot, cl_event* event)
{
    const Table& driver = real(call.queue);
    snapshot.read_before({call.waits, call.wait_count});
    if (!snapshot.events().empty()) {
        call.wait_count = static_cast<cl_uint>(snapshot.events().size());
        call.waits = snapshot.events().data();
    }
    cl_event launch = nullptr, marker = nullptr;
    if (const cl_int code = enqueue_counted(call, tally, &launch))
        return code;
    snapshot.read_after(launch);
    if (event != nullptr) {
        const std::span<const cl_event> all = snapshot.events();
        if (driver.clEnqueueMarkerWithWaitList(call.queue, static_cast<cl_uint>(all.size()), all.data(),
                                               &marker) != CL_SUCCESS) {
            *event = launch;
            return CL_SUCCESS;
        }
        quietly([&] { stand_in(marker, launch); });
        *event = marker;
    }
    driver.clReleaseEvent(launch);
    return CL_SUCCESS;
}

cl_int enqueue_watched(const LaunchCall& call, cl_event* event)
{
    Tally* tally = nullptr;
    quietly([&] {
        tally = tally_of(call.kernel,
                         ask<cl_device_id>(&Table::clGetCommandQueueInfo, call.queue, CL_QUEUE_DEVICE));
    });
    if (tally == nullptr)
        return call.enqueue(event);
    // Not earlier, so that it runs before the driver's own handlers.
    [[maybe_unused]] static const int registered = std::atexit(collect_at_exit);
    if (!tally->claim(call.items()))
        return enqueue_counted(call, *tally, event);

    UnfinishedList recorded;
    try {
        collect_backlog(max_skipped);
        recorded.push_back({.snapshot = std::make_unique<Snapshot>(
                                *tally, call.queue, call.kernel,
                                detail::LaunchRecord{call.shape(call.global), call.shape(call.local),
                                                     call.shape(call.offset)})});
    } catch (const std::exception& error) {
        tally->refuse(error.what());
        const cl_int code = enqueue_counted(call, *tally, event);
        if (code != CL_SUCCESS)
            tally->withdraw(call.items());
        return code;
    }
    const cl_int code = enqueue_recorded(call, *tally, *recorded.front().snapshot, event);
    // A program that probes for a size that works launches again at once.
    if (code != CL_SUCCESS)
        tally->withdraw(call.items());
    add_to_backlog(recorded);
    return code;
}

// NOLINTNEXTLINE(readability-function-size): OpenCL sets its parameters
cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const std::size_t* offset,
                     const std::size_t* global, const std::size_t* local, cl_uint wait_count,
                     const cl_event* waits, cl_event* event)
{
    return enqueue_watched({queue, kernel, dimensions, offset, global, local, wait_count, waits}, event);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                    cl_event* event)
{
    constexpr std::size_t one = 1;
    return enqueue_watched({queue, kernel, 1, nullptr, &one, &one, wait_count, waits, true}, event);
}

}  // namespace

void watch_launches(Hooks& hooks)
{
    hooks.replace(&Table::clEnqueueNDRangeKernel, enqueue_range);
    hooks.replace(&Table::clEnqueueTask, enqueue_task);
    hooks.replace(&Table::clFinish, finish_queue);
    hooks.replace(&Table::clWaitForEvents, wait_for_events);
    watch_transfers<&Table::clEnqueueReadBuffer, &Table::clEnqueueReadBufferRect, &Table::clEnqueueReadImage,
                    &Table::clEnqueueMapBuffer, &Table::clEnqueueMapImage>(hooks);
}

}  // namespace hone::capture
