#include "worker/operand.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

namespace hone::detail {
namespace {

void require_same_count(const Argument& argument, const Array& array, std::string_view what)
{
    const std::uint64_t count = argument.size_bytes() / size_bytes(argument.type.scalar);
    if (array.scalar_count() != count)
        throw InputError(fmt::format("the {} of '{}' has {} values, and the argument has {}", what,
                                     argument.name, array.scalar_count(), count));
}

}  // namespace

DeviceOperand::DeviceOperand(const DeviceContext& device, const cl::CommandQueue& queue,
                             ArgumentMemory memory, const Workload& workload, Screen* screen)
    : device_(device), queue_(queue), memory_(std::move(memory)),
      screen_(memory_.is_image() ? nullptr : screen)
{
    if (argument().role != Role::input && argument().role != Role::inout)
        return;
    input_ = &workload.inputs.at(argument().name);
    require_same_count(argument(), *input_, "input");
    if (input_->type.scalar != argument().type.scalar) {
        converted_input_ = input_->converted(argument().type.scalar);
        input_ = &converted_input_;
    }
    if (screen_ != nullptr)
        device_input_ = upload(*input_);
}

/// Null if the device has no room, since the copy only saves time.
cl::Buffer DeviceOperand::upload(const Array& array) const
{
    cl::Buffer buffer(device_.context, CL_MEM_READ_WRITE, array.bytes.size());
    const bool is_written =
        buffer() != nullptr &&
        queue_.enqueueWriteBuffer(buffer, CL_TRUE, 0, array.bytes.size(), array.bytes.data()) == CL_SUCCESS;
    return is_written ? buffer : cl::Buffer();
}

bool DeviceOperand::is_source_damaged()
{
    if (device_input_() == nullptr)
        return false;
    content_.resize(input_->bytes.size());
    check(queue_.enqueueReadBuffer(device_input_, CL_TRUE, 0, content_.size(), content_.data()),
          "reading a buffer");
    return std::memcmp(content_.data(), input_->bytes.data(), content_.size()) != 0;
}

void DeviceOperand::restore_input()
{
    if (device_input_() != nullptr)
        memory_.copy_from(device_input_);
    else
        memory_.write(input_->bytes);
}

void DeviceOperand::reset(Poison poison)
{
    memory_.restore_guards();
    if (input_ != nullptr) {
        restore_input();
    } else if (is_table(argument())) {
        memory_.write(argument().value);
    } else if (!argument().value.empty()) {
        memory_.fill(argument().value);
    } else {
        const Bytes scalar = poison_scalar(argument().type.scalar, poison);
        memory_.fill(scalar);
        poison_ = poison == Poison::low ? Bytes{} : scalar;
    }
}

void DeviceOperand::rewind()
{
    if (argument().role == Role::inout)
        restore_input();
    else if (argument().role == Role::scratch && !is_table(argument()))
        memory_.fill(argument().value.empty() ? poison_scalar(argument().type.scalar, Poison::nan)
                                              : argument().value);
}

bool DeviceOperand::holds_input()
{
    if (device_input_() != nullptr && screen_->are_equal(memory_, device_input_))
        return true;
    memory_.read(content_);
    return content_.empty() || std::memcmp(content_.data(), input_->bytes.data(), content_.size()) == 0;
}

std::optional<std::string> DeviceOperand::find_changed_input()
{
    // Timed runs do not restore a table.
    if (is_table(argument())) {
        memory_.read(content_);
        if (content_ != argument().value)
            return fmt::format("changed its table '{}'", argument().name);
    }
    if (argument().role != Role::input || holds_input())
        return std::nullopt;
    const auto place =
        static_cast<std::size_t>(std::ranges::mismatch(content_, input_->bytes).in1 - content_.begin());
    return fmt::format(
        "changed its input '{}' at index {}; if that is meant, give it the role inout or scratch",
        argument().name, place / argument().type.size_bytes());
}

OutputComparison DeviceOperand::compare_with(const Array& expected, const Tolerance& tolerance)
{
    if (!acceptance_) {
        require_same_count(argument(), expected, "reference");
        acceptance_ = make_acceptance(tolerance, argument().type.scalar, expected);
        if (screen_ != nullptr && screen_->can_compare(argument(), expected.type))
            device_expected_ = upload(expected);
        if (argument().role == Role::inout) {
            const Scalar scalar = argument().type.scalar;
            const OutputComparison untouched = compare({scalar, input_->bytes}, expected, *acceptance_);
            could_pass_untouched_ =
                untouched.mismatch.empty() && untouched.errors.ulp > (is_float(scalar) ? 4 : 0);
        }
    }
    if (could_pass_untouched_ && holds_input())
        return {.mismatch =
                    "nothing was written; that is within the tolerance, but the reference does change it"};
    if (device_expected_() != nullptr) {
        if (const auto errors =
                screen_->pass(memory_, device_expected_, expected.type.scalar, *acceptance_, poison_))
            return {*errors};
    }
    memory_.read(content_);
    return compare({argument().type.scalar, content_, poison_}, expected, *acceptance_);
}

Array DeviceOperand::read() const
{
    Array array{argument().type, argument().shape};
    memory_.read(array.bytes);
    return array;
}

}  // namespace hone::detail
