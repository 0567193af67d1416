#include "runtime/known_answer.hpp"

#include <fmt/format.h>

#include "plan/verify/compare.hpp"
#include "plan/verify/poison.hpp"

namespace hone::detail {
namespace {

constexpr std::string_view checking_answer = "checking a kernel against a known answer";

/// An argument's buffer, of which the host sees the known answer's excerpt.
class ExcerptBuffer {
public:
    ExcerptBuffer(const DeviceContext& device, cl::CommandQueue queue, const Argument& argument,
                  std::vector<ElementRange> excerpt, const Bytes& background)
        : queue_(std::move(queue)), buffer_(make_buffer(device, argument.size_bytes(), argument.name)),
          element_bytes_(argument.type.size_bytes()), ranges_(std::move(excerpt))
    {
        if (argument.size_bytes() == 0)
            return;
        if (ranges_.empty())
            ranges_.push_back({0, element_count(argument.shape)});
        fill_buffer(queue_(), buffer_(), background, 0, argument.size_bytes());
    }

    [[nodiscard]] cl_mem native() const { return buffer_(); }

    void write(const Bytes& content) const
    {
        for (const std::byte* next = content.data(); const auto& [first, count] : ranges_) {
            check(queue_.enqueueWriteBuffer(buffer_, CL_TRUE, first * element_bytes_, count * element_bytes_,
                                            next),
                  checking_answer);
            next += count * element_bytes_;
        }
    }

    [[nodiscard]] Bytes read() const
    {
        Bytes content;
        for (const auto& [first, count] : ranges_) {
            const std::size_t start = content.size();
            content.resize(start + count * element_bytes_);
            check(queue_.enqueueReadBuffer(buffer_, CL_TRUE, first * element_bytes_, count * element_bytes_,
                                           &content[start]),
                  checking_answer);
        }
        return content;
    }

private:
    cl::CommandQueue queue_;
    cl::Buffer buffer_;
    std::size_t element_bytes_;
    std::vector<ElementRange> ranges_;
};

}  // namespace

std::string find_wrong_answer(const KnownAnswer& known, Launcher& launcher, const DeviceContext& device)
{
    cl_int code = CL_SUCCESS;
    const cl::CommandQueue queue(device.context, device.device, 0, &code);
    check(code, checking_answer);
    const Workload workload = known.workload();
    const auto poison_of = [](const Argument& output) {
        return poison_scalar(output.type.scalar, Poison::nan);
    };

    Named<ExcerptBuffer> buffers;
    std::vector<Binding> bindings;
    for (std::size_t index = 0; index < known.plan.arguments.size(); ++index) {
        const Argument& argument = known.plan.arguments[index];
        if (!argument.has_memory() || argument.role == Role::scratch)
            continue;
        const Array* input = workload.inputs.find(argument.name);
        const bool has_own = input == nullptr && !known.output_excerpt.empty();
        const ExcerptBuffer buffer(device, queue, argument, has_own ? known.output_excerpt : known.excerpt,
                                   input != nullptr ? Bytes(size_bytes(argument.type.scalar))
                                                    : poison_of(argument));
        if (input != nullptr)
            buffer.write(input->bytes);
        buffers.set(argument.name, buffer);
        bindings.push_back({index, buffer.native()});
    }
    launcher.launch(queue(), bindings, {}, nullptr);
    check(queue.finish(), checking_answer);

    for (const Argument& argument : known.plan.arguments) {
        const Array* expected = workload.expected.find(argument.name);
        if (expected == nullptr)
            continue;
        const Scalar scalar = argument.type.scalar;
        const Bytes got = buffers.at(argument.name).read(), poison = poison_of(argument);
        const Acceptance acceptance =
            make_acceptance(workload.tolerances.at(argument.name), scalar, *expected);
        if (const std::string mismatch = compare({scalar, got, poison}, *expected, acceptance).mismatch;
            !mismatch.empty())
            return fmt::format("in '{}', {}", argument.name, mismatch);
    }
    return "";
}

}  // namespace hone::detail
