#include "evaluate/worker/operand_cache.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/wire.hpp"
#include "plan/fill.hpp"

namespace hone::detail {

bool OperandCache::is_compared_on_device(const Argument& argument) const
{
    // A smaller buffer is read back sooner than a kernel could compare it.
    constexpr std::uint64_t min_bytes = 256 << 10;
    return backend_.device().type != "cpu" && argument.size_bytes() >= min_bytes;
}

void OperandCache::prepare_for(std::span<const Argument> results) const
{
    DeviceComparer* comparer = backend_.comparer();
    for (const Argument& result : results) {
        const Array* expected = workload_.expected.find(result.name);
        const Tolerance* tolerance = workload_.tolerances.find(result.name);
        const DataType reference = expected != nullptr ? expected->type : result.type;
        if (comparer != nullptr && is_compared_on_device(result) && is_float(result.type.scalar) &&
            comparer->can_compare(result, reference))
            comparer->prepare(result.type.scalar, reference.scalar,
                              tolerance != nullptr && tolerance->is_pair);
    }
}

Named<Input> OperandCache::inputs_for(const Plan& plan)
{
    constexpr std::uint64_t max_own_bytes = 1 << 30;
    if (own_bytes_ > max_own_bytes) {
        own_inputs_.clear();
        own_bytes_ = 0;
    }
    Named<Input> inputs;
    for (const auto& [name, array] : workload_.inputs)
        inputs.set(name, {{std::shared_ptr<const Array>(), &array}});
    std::string key;
    for (const OwnInput& own : plan.own_inputs) {
        key = digest(key.append(digest(wire::encode(own))));
        std::shared_ptr<const Array>& array = own_inputs_[key];
        if (!array) {
            array = make(own, inputs);
            own_bytes_ += array->bytes.size();
        }
        inputs.set(own.argument.name, {array, key});
    }
    return inputs;
}

std::shared_ptr<const Array> OperandCache::make(const OwnInput& own, const Named<Input>& inputs) const
try {
    const Fill fill = fill_of(own);
    Named<Array> read;
    for (const std::string& name : fill.arrays())
        if (!read.contains(name))
            read.set(name, *inputs.at(name).array);
    const Argument& argument = own.argument;
    return std::make_shared<const Array>(
        fill.make({argument.type, argument.shape}, random_for(workload_.seed, argument.name), read));
} catch (const InputError& error) {
    throw LaunchRefused(DeviceError::Cause::other, error.what());
}

std::shared_ptr<DeviceOperand> OperandCache::operand_for(const Argument& argument, const Named<Input>& inputs)
{
    const Input input =
        argument.role == Role::input || argument.role == Role::inout ? inputs.at(argument.name) : Input{};
    const std::string key =
        fmt::format("{} {} {} {} {} {} {}", argument.name, static_cast<int>(argument.role),
                    argument.type.name(), spell_size(argument.shape), hash_bytes(argument.value),
                    hash_bytes(wire::encode(argument.fields)), input.key);
    std::erase_if(operands_, [](const auto& entry) { return entry.second.expired(); });
    if (const auto known = operands_.find(key); known != operands_.end())
        return known->second.lock();

    // What can change with the configuration goes when no slot uses it.
    const AnswerForm* form = workload_.forms.find(argument.name);
    const bool is_free_result =
        argument.is_result() && (workload_.check || (form != nullptr && form->is_ignored));
    const bool is_lasting = argument.role != Role::scratch && input.key.empty() && !is_free_result;
    std::shared_ptr<DeviceOperand> operand;
    try {
        operand = std::make_shared<DeviceOperand>(
            backend_, argument, DeviceOperand::Start{input.array, workload_.other_values.find(argument.name)},
            has_guards_, is_compared_on_device(argument));
    } catch (const DeviceError& error) {
        // Every configuration needs these, so a shortage is no one configuration's fault.
        if (!is_lasting)
            throw;
        throw MachineError(
            fmt::format("no room for '{}' in the device's free memory: {}", argument.name, error.what()));
    }
    operands_[key] = operand;
    if (is_lasting)
        lasting_operands_.push_back(operand);
    return operand;
}

}  // namespace hone::detail
