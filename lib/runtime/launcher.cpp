#include "runtime/launcher.hpp"

#include <utility>

#include <fmt/format.h>

#include "backend/opencl/event_chain.hpp"
#include "backend/opencl/module.hpp"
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

Modules modules_of(const DeviceContext& device, std::span<const cl::Program> programs)
{
    Modules modules;
    for (const cl::Program& program : programs)
        modules.push_back(module_of(device, program));
    return modules;
}

}  // namespace

Launcher::Launcher(const DeviceContext& device, Plan plan, std::span<const cl::Program> programs)
    : programs_(programs.begin(), programs.end()), executor_(std::move(plan), modules_of(device, programs)),
      bound_in_(executor_.plan().arguments.size())
{
    for (std::size_t index = 0; index < bound_in_.size(); ++index) {
        const Argument& argument = executor_.plan().arguments[index];
        if (!argument.has_memory() || argument.role != Role::scratch)
            continue;
        if (is_table(argument)) {
            executor_.bind_memory(index, tables_.emplace_back(buffer_of_value(device, argument))());
            continue;
        }
        Scratch& scratch = scratch_.emplace_back(Scratch{{device, {}, argument, 0}});
        if (argument.kind == ArgumentKind::image && !argument.value.empty())
            scratch.content = buffer_of_value(device, argument);
        executor_.bind_memory(index, scratch.memory.handle());
    }
}

void Launcher::launch(cl_command_queue queue, std::span<const Binding> bindings,
                      std::span<const cl_event> after, cl_event* done)
{
    // A kernel's arguments are shared state until it has been enqueued.
    const std::scoped_lock lock(mutex_);
    bind(bindings);
    // An event that has failed would fail every later launch too.
    if (last_use_() != nullptr && last_use_.getInfo<CL_EVENT_COMMAND_EXECUTION_STATUS>() > CL_COMPLETE) {
        waits_.assign(after.begin(), after.end());
        waits_.push_back(last_use_());
        after = waits_;
        // OpenCL lets one queue wait for another only once that one is flushed.
        if (last_queue_() != queue)
            check(last_queue_.flush(), "flushing a queue");
    }

    EventChain chain(queue, after, done != nullptr || !scratch_.empty() || !plan().steps.empty());
    const auto note_use = [&] {
        last_use_ = chain.end();
        if (last_queue_() != queue)
            last_queue_ = cl::CommandQueue(queue, true);
    };
    try {
        for (const auto& [memory, content] : scratch_)
            if (!memory.argument().value.empty() && memory.argument().size_bytes() > 0)
                chain.fill_scratch(memory, content);
        executor_.run(chain);
    } catch (const Error&) {
        if (!scratch_.empty())
            note_use();
        throw;
    }
    if (!scratch_.empty())
        note_use();
    if (done != nullptr) {
        cl::Event end = scratch_.empty() ? chain.end() : last_use_;
        *done = std::exchange(end(), nullptr);
    }
}

void Launcher::bind(std::span<const Binding> bindings)
{
    const std::vector<Argument>& arguments = plan().arguments;
    ++calls_;
    for (const Binding& binding : bindings) {
        const std::size_t index = binding.argument;
        bound_in_.at(index) = calls_;
        if (arguments[index].has_memory())
            executor_.bind_memory(index, binding.memory);
        else
            executor_.bind_value(index, binding.value);
    }
    for (std::size_t index = 0; index < arguments.size(); ++index) {
        const Argument& argument = arguments[index];
        if (bound_in_[index] == calls_)
            continue;
        if (argument.has_memory() && argument.role != Role::scratch)
            throw InputError(fmt::format("no memory was passed for '{}'", argument.name));
        if (argument.kind == ArgumentKind::value && bound_in_[index] != 0) {
            executor_.bind_value(index, argument.value);
            bound_in_[index] = 0;
        }
    }
}

}  // namespace hone::detail
