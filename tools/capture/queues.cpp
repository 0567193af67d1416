#include "capture/queues.hpp"

#include <algorithm>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace hone::capture {
namespace {

using Properties = std::vector<cl_queue_properties>;

struct StandIn {
    cl_event launch = nullptr;
    std::size_t references = 1;  ///< the program's, to the marker
};

struct Hidden {
    std::mutex mutex;
    /// Those that profile although the program did not ask, with the list of properties that it gave.
    std::unordered_map<cl_command_queue, Properties> queues;
    std::unordered_map<cl_event, StandIn> stand_ins;
};
Hidden& hidden = *new Hidden;

cl_command_queue note_queue(cl_command_queue queue, bool is_hidden, const Properties& given)
{
    quietly([&] {
        const std::scoped_lock lock(hidden.mutex);
        hidden.queues.erase(queue);
        if (is_hidden)
            hidden.queues[queue] = given;
    });
    return queue;
}

std::optional<Properties> given_properties(cl_command_queue queue)
{
    const std::scoped_lock lock(hidden.mutex);
    const auto found = hidden.queues.find(queue);
    return found != hidden.queues.end() ? std::optional(found->second) : std::nullopt;
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                              cl_int* code)
{
    return note_queue(
        real(context).clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, code),
        (flags & CL_QUEUE_PROFILING_ENABLE) == 0, {});
}

cl_command_queue create_queue_with(cl_context context, cl_device_id device,
                                   const cl_queue_properties* properties, cl_int* code)
{
    Properties given, changed{CL_QUEUE_PROPERTIES, 0};
    for (const cl_queue_properties* pair = properties; pair != nullptr && pair[0] != 0; pair += 2) {
        given.insert(given.end(), pair, pair + 2);
        if (pair[0] == CL_QUEUE_PROPERTIES)
            changed[1] = pair[1];
        else
            changed.insert(changed.end(), pair, pair + 2);
    }
    if (properties != nullptr)
        given.push_back(0);
    changed.push_back(0);
    const bool is_hidden = (changed[1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) == 0;
    changed[1] |= CL_QUEUE_PROFILING_ENABLE;
    return note_queue(real(context).clCreateCommandQueueWithProperties(
                          context, device, is_hidden ? changed.data() : properties, code),
                      is_hidden, given);
}

cl_int queue_info(cl_command_queue queue, cl_command_queue_info name, std::size_t room, void* target,
                  std::size_t* size)
{
    const auto given = name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_PROPERTIES_ARRAY
                           ? given_properties(queue)
                           : std::nullopt;
    if (given && name == CL_QUEUE_PROPERTIES_ARRAY) {
        std::size_t bytes = 0;
        if (const cl_int code = real(queue).clGetCommandQueueInfo(queue, name, 0, nullptr, &bytes))
            return code;
        bytes = given->size() * sizeof(cl_queue_properties);
        if (target != nullptr && room < bytes)
            return CL_INVALID_VALUE;
        if (target != nullptr)
            std::ranges::copy(*given, static_cast<cl_queue_properties*>(target));
        if (size != nullptr)
            *size = bytes;
        return CL_SUCCESS;
    }
    const cl_int code = real(queue).clGetCommandQueueInfo(queue, name, room, target, size);
    if (given && code == CL_SUCCESS && target != nullptr)
        *static_cast<cl_command_queue_properties*>(target) &= ~cl_ulong{CL_QUEUE_PROFILING_ENABLE};
    return code;
}

cl_event launch_behind(cl_event event)
{
    const std::scoped_lock lock(hidden.mutex);
    const auto found = hidden.stand_ins.find(event);
    return found != hidden.stand_ins.end() ? found->second.launch : event;
}

cl_int event_info(cl_event event, cl_event_info name, std::size_t room, void* target, std::size_t* size)
{
    return real(event).clGetEventInfo(name == CL_EVENT_COMMAND_TYPE ? launch_behind(event) : event, name,
                                      room, target, size);
}

cl_int event_time(cl_event event, cl_profiling_info name, std::size_t room, void* target, std::size_t* size)
{
    auto* const queue = ask<cl_command_queue>(&Table::clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
    if (queue != nullptr && given_properties(queue))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return real(event).clGetEventProfilingInfo(launch_behind(event), name, room, target, size);
}

cl_int retain_event(cl_event event)
{
    {
        const std::scoped_lock lock(hidden.mutex);
        if (const auto found = hidden.stand_ins.find(event); found != hidden.stand_ins.end())
            ++found->second.references;
    }
    return real(event).clRetainEvent(event);
}

cl_int release_event(cl_event event)
{
    cl_event launch = nullptr;
    {
        const std::scoped_lock lock(hidden.mutex);
        const auto found = hidden.stand_ins.find(event);
        if (found != hidden.stand_ins.end() && --found->second.references == 0)
            launch = hidden.stand_ins.extract(found).mapped().launch;
    }
    if (launch != nullptr)
        real(launch).clReleaseEvent(launch);
    return real(event).clReleaseEvent(event);
}

}  // namespace

void watch_queues(Hooks& hooks)
{
    hooks.replace(&Table::clCreateCommandQueue, create_queue);
    hooks.replace(&Table::clCreateCommandQueueWithProperties, create_queue_with);
    hooks.replace(&Table::clGetCommandQueueInfo, queue_info);
    hooks.replace(&Table::clGetEventInfo, event_info);
    hooks.replace(&Table::clGetEventProfilingInfo, event_time);
    hooks.replace(&Table::clRetainEvent, retain_event);
    hooks.replace(&Table::clReleaseEvent, release_event);
}

void stand_in(cl_event marker, cl_event launch)
{
    real(launch).clRetainEvent(launch);
    const std::scoped_lock lock(hidden.mutex);
    hidden.stand_ins[marker] = {launch};
}

}  // namespace hone::capture
