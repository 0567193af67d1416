#include "routines/expdist/workbench.hpp"

#include <algorithm>

#include "backend/opencl/devices.hpp"
#include "backend/opencl/event_chain.hpp"
#include "backend/opencl/memory.hpp"
#include "backend/opencl/module.hpp"

namespace hone::detail {

ExpDistWorkbench::ExpDistWorkbench(cl_command_queue queue)
    : queue_(queue, true), device_(context_of(queue_)), is_out_of_order_(is_out_of_order(queue))
{
}

ExpDistWorkbench::~ExpDistWorkbench()
{
    // A call that failed half-way may have left uploads running.
    if (!in_flight_.empty())
        queue_.finish();
}

void ExpDistWorkbench::upload(const std::string& name, Bytes content)
{
    const Bytes& kept = in_flight_.emplace_back(std::move(content));
    cl_mem memory = own(name, kept.size());
    keep_order();
    check(clEnqueueWriteBuffer(queue(), memory, CL_FALSE, 0, kept.size(), kept.data(), 0, nullptr, nullptr),
          "copying an input to the device");
}

void ExpDistWorkbench::load(Plan plan, const cl::Program& program)
{
    std::pair key{program(), std::string()};
    for (const Launch& launch : plan.launches)
        key.second += launch.kernel + " ";
    loaded_ = &executors_.try_emplace(key, plan, Modules{module_of(device_, program)}).first->second;
    loaded_->resize(std::move(plan));
}

void ExpDistWorkbench::run()
{
    for (std::size_t index = 0; const Argument& argument : loaded_->plan().arguments) {
        if (argument.has_memory())
            loaded_->bind_memory(index, argument.role == Role::input
                                            ? memory_[argument.name]
                                            : own(argument.name, argument.size_bytes()));
        ++index;
    }
    loaded_->run(*this);
}

Array ExpDistWorkbench::read(const std::string& name, DataType type, Shape shape)
{
    Array array = Array::zeros(type, std::move(shape));
    // The host may be barred from a borrowed buffer.
    cl_mem source = memory_.at(name);
    cl_mem readable = own(name, array.bytes.size());
    keep_order();
    if (readable != source) {
        check(clEnqueueCopyBuffer(queue(), source, readable, 0, 0, array.bytes.size(), 0, nullptr, nullptr),
              "copying an input");
        keep_order();
    }
    check(clEnqueueReadBuffer(queue(), readable, CL_TRUE, 0, array.bytes.size(), array.bytes.data(), 0,
                              nullptr, nullptr),
          "reading from the device");
    in_flight_.clear();
    return array;
}

cl_mem ExpDistWorkbench::own(const std::string& name, std::uint64_t size_bytes)
{
    Owned& owned = owned_[name];
    if (owned.size_bytes < size_bytes) {
        // By at least half, so that clouds that grow slowly seldom allocate.
        const std::uint64_t room =
            std::max(size_bytes, std::min(owned.size_bytes / 2 * 3, device().max_alloc_size));
        owned = {make_buffer(device_, room, name), room};
    }
    return memory_[name] = owned.buffer();
}

// An event for each launch would add a quarter to a small call's time.
void ExpDistWorkbench::launch(const Kernel& kernel, const Launch& launch, RunPlace /*place*/)
{
    keep_order();
    if (const cl_int code = enqueue_launch(queue(), kernel, launch, {}, nullptr); code != CL_SUCCESS)
        throw ClError(code, "launching '" + launch.kernel + "'");
}

void ExpDistWorkbench::keep_order() const
{
    if (is_out_of_order_)
        check(clEnqueueBarrierWithWaitList(queue(), 0, nullptr, nullptr), "enqueuing a barrier");
}

}  // namespace hone::detail
