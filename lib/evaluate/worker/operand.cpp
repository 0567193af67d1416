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

/// The first byte that differs from `content`, if any does.
std::optional<std::size_t> find_change(const Memory& memory, const Bytes& content)
{
    std::optional<std::size_t> place;
    memory.view([&](std::span<const std::byte> found) {
        if (!found.empty() && std::memcmp(found.data(), content.data(), found.size()) != 0)
            place = std::ranges::mismatch(found, content).in1 - found.begin();
    });
    return place;
}

}  // namespace

DeviceOperand::DeviceOperand(Backend& backend, const Argument& argument, Start start, bool has_guards,
                             bool compares_on_device)
    : backend_(backend), memory_(backend.allocate(argument, has_guards ? Guards::wanted_bytes : 0)),
      guards_(*memory_),
      comparer_(compares_on_device && argument.kind != ArgumentKind::image ? backend.comparer() : nullptr),
      input_(std::move(start.input)), plausible_(plausible_pattern(argument, nullptr))
{
    // Drivers allocate at first use.
    guards_.restore();
    backend.finish("preparing the buffers");
    if (!input_)
        return;
    require_same_count(argument, *input_, "input");
    if (input_->type.scalar != argument.type.scalar)
        input_ = std::make_shared<const Array>(input_->converted(argument.type.scalar));
    if (start.other_values != nullptr)
        other_values_ = start.other_values->converted(argument.type.scalar).bytes;
    if (comparer_ != nullptr)
        device_input_ = upload(*input_);
}

/// Null if the device has no room, since the copy only saves time.
std::unique_ptr<Memory> DeviceOperand::upload(const Array& array) const
{
    try {
        auto copy = backend_.allocate({.name = argument().name, .type = array.type, .shape = array.shape}, 0);
        copy->write(0, array.bytes);
        backend_.finish("copying an array");
        return copy;
    } catch (const Error&) {
        return nullptr;
    }
}

void DeviceOperand::expect(const Array& expected, const Tolerance& tolerance, const AnswerForm& form,
                           std::optional<std::uint64_t> count)
{
    require_same_count(argument(), expected, "reference");
    expected_ = &expected;
    plausible_ = plausible_pattern(argument(), &expected);
    if (!argument().fields.empty() || form.is_unordered || count || !form.mask.empty()) {
        answer_.emplace(argument(), expected, tolerance, form, count);
    } else {
        acceptance_ = make_acceptance(tolerance, argument().type.scalar, expected);
        if (comparer_ != nullptr && comparer_->can_compare(argument(), expected.type))
            device_expected_ = upload(expected);
    }
    if (argument().role == Role::inout)
        if (const auto untouched = compare_bytes(input_->bytes); untouched.mismatch.empty())
            untouched_ulp_ = untouched.errors.ulp;
}

bool DeviceOperand::is_source_damaged()
{
    return device_input_ && find_change(*device_input_, input_->bytes);
}

void DeviceOperand::restore_input()
{
    if (device_input_)
        memory_->copy_from(*device_input_);
    else if (input_ != nullptr)
        memory_->write(0, input_->bytes);
}

void DeviceOperand::replace_input()
{
    if (other_values_.empty())
        return;
    const std::size_t size = input_->bytes.size();
    // An image is written whole.
    while (argument().kind == ArgumentKind::image && other_values_.size() < size)
        other_values_ = repeated(other_values_, 2 * other_values_.size());
    for (std::size_t at = 0; at < size; at += other_values_.size())
        memory_->write(static_cast<std::ptrdiff_t>(at),
                       std::span(other_values_).first(std::min(other_values_.size(), size - at)));
}

void DeviceOperand::mend()
{
    guards_.restore();
    if (is_table(argument()))
        memory_->write(0, argument().value);
    else if (argument().role == Role::input)
        restore_input();
}

void DeviceOperand::poison(Poison poison)
{
    carry_over();
    if (input_ == nullptr && argument().value.empty()) {
        memory_->fill(pattern_ = poison_pattern(argument(), poison));
        is_poisoned_ = poison != Poison::low;
    }
}

void DeviceOperand::rewind()
{
    carry_over();
    if (argument().role == Role::output)
        memory_->fill(pattern_ = plausible_);
    else if (argument().role == Role::scratch && argument().value.empty())
        memory_->fill(poison_pattern(argument(), Poison::nan));
}

void DeviceOperand::save(Snapshot& snapshot) const
{
    if (!snapshot.memory)
        snapshot.memory = backend_.allocate(argument(), 0);
    snapshot.memory->copy_from(*memory_);
    snapshot.pattern = pattern_;
    backend_.finish("keeping what the set-up wrote");
}

void DeviceOperand::restore(const Snapshot& snapshot)
{
    memory_->copy_from(*snapshot.memory);
    pattern_ = snapshot.pattern;
    is_poisoned_ = false;
}

void DeviceOperand::carry_over()
{
    is_poisoned_ = false;
    if (argument().role == Role::inout)
        restore_input();
    else if (argument().role == Role::scratch && !argument().value.empty() && !is_table(argument()))
        memory_->fill(argument().value);
}

std::optional<std::size_t> DeviceOperand::find_change_to_input()
{
    if (device_input_ && comparer_->are_equal(*memory_, *device_input_))
        return std::nullopt;
    return find_change(*memory_, input_->bytes);
}

std::optional<std::string> DeviceOperand::find_changed_input()
{
    // Timed runs do not restore a table.
    if (is_table(argument()) && find_change(*memory_, argument().value))
        return fmt::format("changed its table '{}'", argument().name);
    const auto place = argument().role == Role::input ? find_change_to_input() : std::nullopt;
    if (!place)
        return std::nullopt;
    return fmt::format(
        "changed its input '{}' at index {}; if that is meant, give it the role inout or scratch",
        argument().name, *place / argument().element_bytes());
}

bool DeviceOperand::is_changed_by_reference() const
{
    const bool has_floats = is_float(argument().type.scalar) || !argument().fields.empty();
    return !untouched_ulp_ || *untouched_ulp_ > (has_floats ? 4 : 0);
}

OutputComparison DeviceOperand::compare_bytes(std::span<const std::byte> found) const
{
    if (answer_)
        return answer_->compare(found, input_ ? input_->bytes : pattern_, is_poisoned_);
    return compare(
        {argument().type.scalar, found, std::span(pattern_).first(is_poisoned_ ? pattern_.size() : 0)},
        *expected_, acceptance_);
}

OutputComparison DeviceOperand::compare_result()
{
    constexpr std::size_t max_remembered = 256;
    // An inout cannot be poisoned.
    if (untouched_ulp_ && is_changed_by_reference() && !find_change_to_input())
        return {.mismatch =
                    "nothing was written; that is within the tolerance, but the reference does change it"};
    if (device_expected_)
        if (const auto errors =
                comparer_->pass(*memory_, *device_expected_, acceptance_, is_poisoned_ ? pattern_ : Bytes{}))
            return {*errors};

    OutputComparison comparison;
    memory_->view([&](std::span<const std::byte> found) {
        // What a mask leaves out must be as it was, so the same bytes can be right once and wrong later.
        const std::uint64_t hash = hash_bytes(found) + (answer_ ? hash_bytes(pattern_) : 0);
        if (const auto known = passed_.find(hash); known != passed_.end()) {
            comparison.errors = known->second;
            return;
        }
        comparison = compare_bytes(found);
        if (comparison.mismatch.empty() && passed_.size() < max_remembered)
            passed_.emplace(hash, comparison.errors);
    });
    return comparison;
}

std::optional<std::string> DeviceOperand::find_doubt() const
{
    auto doubt =
        answer_ ? answer_->find_doubt() : detail::find_doubt(argument().type.scalar, *expected_, acceptance_);
    if (untouched_ulp_)
        doubt = is_changed_by_reference()
                    ? "the reference changes it by less than the tolerance, so a kernel that skips most of "
                      "it would pass"
                    : "the reference leaves it as it was, so a kernel that does nothing would pass";
    return doubt ? std::optional(fmt::format("the check of '{}' proves little: {}", argument().name, *doubt))
                 : std::nullopt;
}

Array DeviceOperand::read() const
{
    Array array = Array::zeros(argument().type, argument().shape);
    memory_->read(0, array.bytes);
    return array;
}

bool DeviceOperand::is_poison() const
{
    return is_poisoned_ && !find_change(*memory_, repeated(pattern_, argument().size_bytes()));
}

}  // namespace hone::detail
