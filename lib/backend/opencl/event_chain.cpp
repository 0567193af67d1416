#include "backend/opencl/event_chain.hpp"

#include "backend/opencl/module.hpp"

namespace hone::detail {

void EventChain::follow(cl::Event event)
{
    latest_ = std::move(event);
    waits_ = {&latest_(), 1};
}

void EventChain::launch(const Kernel& kernel, const Launch& launch, RunPlace place)
{
    cl_event event = nullptr;
    const cl_int code =
        enqueue_launch(queue_, kernel, launch, waits_, keeps_last_ || !place.is_last ? &event : nullptr);
    if (code != CL_SUCCESS)
        throw ClError(code, "launching '" + launch.kernel + "'");
    follow(cl::Event(event));
}

void EventChain::fill(const OpenClMemory& memory, const cl::Buffer& content)
{
    const Argument& argument = memory.argument();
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
