#include "evaluate/worker/output_check.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/os/command.hpp"
#include "base/text.hpp"

namespace hone::detail {

std::optional<std::string> OutputCheck::find_fault(const Slot& slot)
{
    constexpr std::size_t max_remembered = 4096;
    Named<Array> results;
    std::string key;
    bool is_any_written = false;
    for (const Argument& argument : slot.executor().plan().checked) {
        key += spell_size(argument.shape) + digest(argument.value);
        DeviceOperand* operand = argument.has_memory() ? slot.find(argument.name) : nullptr;
        if (argument.has_memory() && argument.role == Role::input) {
            key += slot.inputs().at(argument.name).key;
        } else if (operand != nullptr) {
            results.set(argument.name, operand->read());
            key += operand->argument().type.name() + digest(results.at(argument.name).bytes);
            // An inout may be right as it is, and only the function can tell.
            is_any_written |= argument.role == Role::inout || (operand->is_result() && !operand->is_poison());
        }
    }
    if (!is_any_written)
        return "no output was written: each still holds the poison that filled it";
    if (accepted_.contains(key))
        return std::nullopt;
    auto fault = call(slot, results);
    if (!fault && accepted_.size() < max_remembered)
        accepted_.insert(key);
    return fault;
}

std::optional<std::string> OutputCheck::find_doubt(const Slot& slot) const
{
    Named<Array> results;
    for (const auto& operand : slot.operands())
        if (const Argument& argument = operand->argument(); operand->is_result())
            results.set(argument.name,
                        {argument.type, argument.shape,
                         repeated(poison_pattern(argument, Poison::nan), argument.size_bytes())});
    if (call(slot, results))
        return std::nullopt;
    return fmt::format(
        "the check '{}' proves little: it accepts outputs that are all NaN or garbage; note that "
        "a comparison with NaN is false, so write !(error <= limit), not error > limit",
        program_.name);
}

std::optional<std::string> OutputCheck::call(const Slot& slot, const Named<Array>& results) const
{
    Command command{{executable_.path()}};
    std::vector<MemoryFile> files;
    for (const Argument& argument : slot.executor().plan().checked) {
        const Input* input = slot.inputs().find(argument.name);
        const Array* array = results.contains(argument.name) ? results.find(argument.name)
                             : input != nullptr              ? input->array.get()
                                                             : nullptr;
        if (!argument.has_memory())
            files.emplace_back(argument.value);
        else if (array == nullptr)
            files.emplace_back(Bytes(argument.size_bytes()));
        else if (array->type.scalar == argument.type.scalar)
            files.emplace_back(array->bytes);
        else
            files.emplace_back(array->converted(argument.type.scalar).bytes);
        command.arguments.push_back(files.back().path());
        command.arguments.push_back(
            std::to_string(argument.has_memory() ? argument.size_bytes() : argument.value.size()));
    }
    auto running =
        std::async(std::launch::async, [&] { return run_command(command, program_.timeout_seconds); });
    while (running.wait_for(std::chrono::seconds(1)) != std::future_status::ready)
        runner_.beat(Phase::working);
    const CommandResult ran = running.get();

    constexpr std::size_t shown_bytes = 1000;
    const std::string printed(trim((ran.out + ran.err).substr(0, shown_bytes)));
    if (ran.exit.code == CheckProgram::accepted)
        return std::nullopt;
    if (ran.exit.code == CheckProgram::machine_failed)
        throw MachineError("cannot pass arrays to the checking function: " + printed);
    const std::string verdict =
        ran.exit.code == CheckProgram::rejected ? "refused the outputs"
        : ran.timed_out ? fmt::format("did not end within its timeout_seconds, {}", program_.timeout_seconds)
                        : "ended with " + ran.exit.to_string() + " on these outputs";
    return fmt::format("the check '{}' {}{}{}", program_.name, verdict, printed.empty() ? "" : ": ", printed);
}

}  // namespace hone::detail
