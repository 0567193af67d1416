#include "runtime/launcher.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "plan/verify/poison.hpp"

namespace hone::detail {
namespace {

cl::Buffer buffer_of_value(const DeviceContext& device, const Argument& argument)
{
    Bytes content = repeated(argument.value, argument.size_bytes());
    cl_int code = CL_SUCCESS;
    cl::Buffer buffer(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, content.size(), content.data(),
                      &code);
    check(code, fmt::format("allocating '{}'", argument.name));
    return buffer;
}

void check_enqueued(cl_int code, const Launch& launch)
{
    if (code != CL_SUCCESS)
        throw ClError(code, fmt::format("launching '{}'", launch.kernel));
}

}  // namespace

Launcher::Launcher(const DeviceContext& device, Plan plan, std::span<const cl::Program> programs)
    : executable_(device, std::move(plan), programs), bound_in_(executable_.plan().arguments.size())
{
    for (std::size_t index = 0; index < bound_in_.size(); ++index) {
        const Argument& argument = executable_.plan().arguments[index];
        if (!argument.has_memory() || argument.role != Role::scratch)
            continue;
        if (is_table(argument)) {
            executable_.bind(index, tables_.emplace_back(buffer_of_value(device, argument))());
            continue;
        }
        Scratch& scratch = scratch_.emplace_back(Scratch{{device, {}, argument, false}});
        if (scratch.memory.is_image() && !argument.value.empty())
            scratch.content = buffer_of_value(device, argument);
        executable_.bind(index, scratch.memory.handle());
    }
}

void Launcher::launch(cl_command_queue queue, std::span<const Binding> bindings,
                      std::span<const cl_event> after, cl_event* done)
{
    // A kernel's arguments are shared state until it has been enqueued.
    const std::scoped_lock lock(mutex_);
    bind(bindings);
    if (scratch_.empty() && plan().launches.size() == 1)
        check_enqueued(executable_.enqueue(queue, 0, after, done), plan().launches[0]);
    else
        enqueue_chain(queue, after, done);
}

void Launcher::bind(std::span<const Binding> bindings)
{
    const std::vector<Argument>& arguments = plan().arguments;
    ++calls_;
    for (const Binding& binding : bindings) {
        const std::size_t index = binding.argument;
        bound_in_.at(index) = calls_;
        if (arguments[index].has_memory())
            executable_.bind(index, binding.memory);
        else
            executable_.bind(index, binding.value);
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const Argument& argument = arguments[index];
        if (bound_in_[index] == calls_)
            continue;
        if (argument.has_memory() && argument.role != Role::scratch)
            throw InputError(fmt::format("no memory was passed for '{}'", argument.name));
        if (argument.kind == ArgumentKind::value && bound_in_[index] != 0) {
            executable_.bind(index, argument.value);
            bound_in_[index] = 0;
        }
    }
}

// Each step waits for the event of the one before, since the queue may be out of order.
void Launcher::enqueue_chain(cl_command_queue queue, std::span<const cl_event> after, cl_event* done)
{
    waits_.assign(after.begin(), after.end());
    // An event that has failed would fail every later launch too.
    if (last_use_() != nullptr && last_use_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
        waits_.push_back(last_use_());
        // OpenCL lets one queue wait for another only once that one is flushed.
        if (last_queue_() != queue)
            check(last_queue_.flush(), "flushing a queue");
    }

    cl::Event latest;
    const auto follow = [&](cl::Event event) {
        latest = std::move(event);
        waits_.assign(1, latest());
        if (scratch_.empty())
            return;
        last_use_ = latest;
        if (last_queue_() != queue)
            last_queue_ = cl::CommandQueue(queue, true);
    };
    for (const Scratch& scratch : scratch_)
        if (const Argument& argument = scratch.memory.argument();
            !argument.value.empty() && argument.size_bytes() > 0)
            follow(fill(queue, scratch));
    for (std::size_t launch = 0; launch < plan().launches.size(); ++launch) {
        cl_event event = nullptr;
        check_enqueued(executable_.enqueue(queue, launch, waits_, &event), plan().launches[launch]);
        follow(cl::Event(event));
    }
    if (done != nullptr)
        *done = std::exchange(latest(), nullptr);
}

cl::Event Launcher::fill(cl_command_queue queue, const Scratch& scratch) const
{
    const Argument& argument = scratch.memory.argument();
    if (!scratch.memory.is_image())
        return fill_buffer(queue, scratch.memory.handle(), argument.value, 0, argument.size_bytes(), waits_);
    const std::array<std::size_t, 3> origin{};
    std::array<std::size_t, 3> region{1, 1, 1};
    std::copy(argument.shape.rbegin(), argument.shape.rend(), region.begin());
    cl_event event = nullptr;
    check(clEnqueueCopyBufferToImage(queue, scratch.content(), scratch.memory.handle(), 0, origin.data(),
                                     region.data(), static_cast<cl_uint>(waits_.size()),
                                     waits_.empty() ? nullptr : waits_.data(), &event),
          "filling a scratch image");
    return cl::Event(event);
}

}  // namespace hone::detail
