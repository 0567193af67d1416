#include "backend/opencl/event_chain.hpp"

#include "backend/opencl/module.hpp"

namespace hone::detail {

bool is_out_of_order(cl_command_queue queue)
{
    cl_command_queue_properties properties = 0;
    check(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, nullptr),
          "examining a queue");
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
}

void EventChain::follow(cl::Event event)
{
    latest_ = std::move(event);
    waits_ = {&latest_(), latest_() != nullptr ? 1U : 0U};
}

void EventChain::launch(const Kernel& kernel, const Launch& launch, RunPlace place)
{
    if (!place.is_last && !is_out_of_order_)
        is_out_of_order_ = is_out_of_order(queue_);
    const bool needs_event = place.is_last ? keeps_last_ : is_out_of_order_ == true;
    cl_event event = nullptr;
    const cl_int code = enqueue_launch(queue_, kernel, launch, waits_, needs_event ? &event : nullptr);
    if (code != CL_SUCCESS)
        throw ClError(code, "launching '" + launch.kernel + "'");
    if (needs_event || !waits_.empty())
        follow(cl::Event(event));
}

void EventChain::fill(const Argument& argument, void* handle, std::span<const std::byte> element,
                      RunPlace /*place*/)
{
    follow(fill_buffer(queue_, static_cast<cl_mem>(handle), element, 0, argument.size_bytes(), waits_));
}

void EventChain::copy(const Argument& argument, void* from, void* to, RunPlace /*place*/)
{
    follow(copy_memory(queue_, argument, static_cast<cl_mem>(from), static_cast<cl_mem>(to), waits_));
}

void EventChain::read_back(void* handle, std::size_t offset, std::span<std::byte> content)
{
    read_buffer(queue_, static_cast<cl_mem>(handle), offset, content, waits_);
}

cl::Event EventChain::end()
{
    if (latest_() == nullptr)
        clEnqueueMarkerWithWaitList(queue_, static_cast<cl_uint>(waits_.size()),
                                    waits_.empty() ? nullptr : waits_.data(), &latest_());
    return std::move(latest_);
}

void EventChain::fill_scratch(const Argument& argument, const OpenClMemory& memory, const cl::Buffer& content)
{
    if (argument.kind != ArgumentKind::image) {
        follow(fill_buffer(queue_, memory.native(), argument.value, 0, argument.size_bytes(), waits_));
        return;
    }
    const std::array<std::size_t, 3> origin{};
    cl_event event = nullptr;
    check(clEnqueueCopyBufferToImage(queue_, content(), memory.native(), 0, origin.data(),
                                     memory.region().data(), static_cast<cl_uint>(waits_.size()),
                                     waits_.empty() ? nullptr : waits_.data(), &event),
          "filling a scratch image");
    follow(cl::Event(event));
}

}  // namespace hone::detail
