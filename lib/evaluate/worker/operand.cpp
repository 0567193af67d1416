#include "evaluate/worker/operand.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "plan/verify/doubts.hpp"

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
                             ArgumentMemory memory, const Workload& workload, DeviceComparer* comparer)
    : device_(device), queue_(queue), memory_(std::move(memory)),
      comparer_(memory_.is_image() ? nullptr : comparer),
      is_random_(std::ranges::count(workload.random_inputs, argument().name) > 0),
      plausible_(plausible_scalar(argument().type.scalar, nullptr))
{
    if (argument().role != Role::input && argument().role != Role::inout)
        return;
    input_ = &workload.inputs.at(argument().name);
    require_same_count(argument(), *input_, "input");
    if (input_->type.scalar != argument().type.scalar) {
        converted_input_ = input_->converted(argument().type.scalar);
        input_ = &converted_input_;
    }
    if (comparer_ != nullptr)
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

void DeviceOperand::expect(const Array& expected, const Tolerance& tolerance)
{
    const Scalar scalar = argument().type.scalar;
    require_same_count(argument(), expected, "reference");
    expected_ = &expected;
    acceptance_ = make_acceptance(tolerance, scalar, expected);
    plausible_ = plausible_scalar(scalar, &expected);
    if (comparer_ != nullptr && comparer_->can_compare(argument(), expected.type))
        device_expected_ = upload(expected);
    if (argument().role == Role::inout)
        if (const auto untouched = compare({scalar, input_->bytes}, expected, acceptance_);
            untouched.mismatch.empty())
            untouched_ulp_ = untouched.errors.ulp;
}

bool DeviceOperand::is_source_damaged()
{
    if (device_input_() == nullptr)
        return false;
    Bytes content(input_->bytes.size());
    check(queue_.enqueueReadBuffer(device_input_, CL_TRUE, 0, content.size(), content.data()),
          "reading a buffer");
    return content != input_->bytes;
}

void DeviceOperand::restore_input()
{
    if (device_input_() != nullptr)
        memory_.copy_from(device_input_);
    else if (input_ != nullptr)
        memory_.write(input_->bytes);
}

void DeviceOperand::rotate_input()
{
    if (is_random_)
        memory_.write_rotated(input_->bytes);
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
    carry_over();
    if (argument().role == Role::output)
        memory_.fill(plausible_);
    else if (argument().role == Role::scratch && argument().value.empty())
        memory_.fill(poison_scalar(argument().type.scalar, Poison::nan));
}

void DeviceOperand::carry_over()
{
    poison_.clear();
    if (argument().role == Role::inout)
        restore_input();
    else if (argument().role == Role::scratch && !argument().value.empty() && !is_table(argument()))
        memory_.fill(argument().value);
}

std::optional<std::size_t> DeviceOperand::find_change(const Bytes& content) const
{
    std::optional<std::size_t> place;
    memory_.view([&](std::span<const std::byte> found) {
        if (!found.empty() && std::memcmp(found.data(), content.data(), found.size()) != 0)
            place = std::ranges::mismatch(found, content).in1 - found.begin();
    });
    return place;
}

std::optional<std::size_t> DeviceOperand::find_change_to_input()
{
    if (device_input_() != nullptr && comparer_->are_equal(memory_, device_input_))
        return std::nullopt;
    return find_change(input_->bytes);
}

std::optional<std::string> DeviceOperand::find_changed_input()
{
    // Timed runs do not restore a table.
    if (is_table(argument()) && find_change(argument().value))
        return fmt::format("changed its table '{}'", argument().name);
    const auto place = argument().role == Role::input ? find_change_to_input() : std::nullopt;
    if (!place)
        return std::nullopt;
    return fmt::format(
        "changed its input '{}' at index {}; if that is meant, give it the role inout or scratch",
        argument().name, *place / argument().type.size_bytes());
}

bool DeviceOperand::is_changed_by_reference() const
{
    return !untouched_ulp_ || *untouched_ulp_ > (is_float(argument().type.scalar) ? 4 : 0);
}

OutputComparison DeviceOperand::compare_result()
{
    constexpr std::size_t max_remembered = 256;
    // An inout cannot be poisoned.
    if (untouched_ulp_ && is_changed_by_reference() && !find_change_to_input())
        return {.mismatch =
                    "nothing was written; that is within the tolerance, but the reference does change it"};
    if (device_expected_() != nullptr)
        if (const auto errors =
                comparer_->pass(memory_, device_expected_, expected_->type.scalar, acceptance_, poison_))
            return {*errors};

    OutputComparison comparison;
    memory_.view([&](std::span<const std::byte> found) {
        const std::uint64_t hash = hash_bytes(found);
        if (const auto known = passed_.find(hash); known != passed_.end()) {
            comparison.errors = known->second;
            return;
        }
        comparison = compare({argument().type.scalar, found, poison_}, *expected_, acceptance_);
        if (comparison.mismatch.empty() && passed_.size() < max_remembered)
            passed_.emplace(hash, comparison.errors);
    });
    return comparison;
}

std::optional<std::string> DeviceOperand::find_doubt() const
{
    const auto doubt = is_changed_by_reference()
                           ? detail::find_doubt(argument().type.scalar, *expected_, acceptance_)
                           : "the reference leaves it as it was, so a kernel that does nothing would pass";
    return doubt ? std::optional(fmt::format("the check of '{}' proves little: {}", argument().name, *doubt))
                 : std::nullopt;
}

Array DeviceOperand::read() const
{
    Array array{argument().type, argument().shape};
    memory_.read(array.bytes);
    return array;
}

}  // namespace hone::detail
